/* SPDX-License-Identifier: MIT */

/* Ends a program that is about to use a driver from outside MESA_GUARD_DIR, which holds the build
 * that was asked for. It is an auditor of the dynamic linker (see rtld-audit(7)), so it sees every
 * route to one: a missing interface, a loader's fallback, or a script that resets the library path.
 */

#include <fnmatch.h>
#include <limits.h>
#include <link.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* musl has no auditors. */
#ifdef __GLIBC__

#define EXIT_REFUSED 2

#if __ELF_NATIVE_CLASS == 64
#define la_symbind la_symbind64
#else
#define la_symbind la_symbind32
#endif

static const char *directory;
static bool has_glvnd;

static bool
is_ours(const char *path, const char *name)
{
   char ours[PATH_MAX];
   struct stat one, other;
   snprintf(ours, sizeof(ours), "%s/%s", directory, name);
   return !stat(ours, &one) && !stat(path, &other) && one.st_dev == other.st_dev &&
          one.st_ino == other.st_ino;
}

static bool
matches(const char *name, const char *const *patterns)
{
   while (*patterns && fnmatch(*patterns, name, 0) != 0)
      patterns++;
   return *patterns;
}

_Noreturn static void
refuse(const char *deed, const char *object)
{
   dprintf(STDERR_FILENO,
           "mesa-sched: error: the program was stopped as it %s %s, which is not of the build in "
           "%s. %s\n",
           deed, object, directory,
           has_glvnd ? "Does it, or a script that starts it, replace LD_LIBRARY_PATH?"
                     : "That build has only EGL or only Vulkan; --desktop has every interface");
   _exit(EXIT_REFUSED);
}

unsigned
la_version(unsigned version)
{
   directory = getenv("MESA_GUARD_DIR");
   if (directory) {
      char vendor[PATH_MAX];
      directory = strdup(directory); /* a program that sets its title overwrites the environment */
      snprintf(vendor, sizeof(vendor), "%s/libEGL_mesa.so.0", directory);
      has_glvnd = access(vendor, F_OK) == 0;
   }
   return version < LAV_CURRENT ? version : LAV_CURRENT;
}

unsigned
la_objopen(struct link_map *map, Lmid_t namespace, uintptr_t *cookie)
{
   static const char *const drivers[] = {"libEGL_*", "libGLX_*",    "libgallium*", "*_dri.so",
                                         "*_gbm.so", "libvulkan_*", "libOSMesa*",  NULL};
   static const char *const dispatchers[] = {"libGL.so*", "libOpenGL.so*", "libGLESv*", NULL};

   (void)namespace;
   (void)cookie;
   const char *name = basename(map->l_name);
   if (!directory)
      return 0;
   if (matches(name, drivers) && !is_ours(map->l_name, name) &&
       strcmp(name, "libGLX_capture.so.0") != 0)
      refuse("loaded", map->l_name);

   /* glvnd's functions know nothing of a context that it did not make, and do nothing. */
   if (has_glvnd)
      return 0;
   return matches(name, dispatchers) && !is_ours(map->l_name, name) ? LA_FLG_BINDTO
                                                                    : LA_FLG_BINDFROM;
}

uintptr_t
la_symbind(ElfW(Sym) * symbol, unsigned index, uintptr_t *from, uintptr_t *to, unsigned *flags,
           const char *name)
{
   (void)index;
   (void)from;
   (void)flags;
   const char *path = ((const struct link_map *)*to)->l_name;
   if (fnmatch("gl[A-WYZ]*", name, 0) == 0 && !is_ours(path, basename(path)))
      refuse("took an OpenGL function from", path);
   return symbol->st_value;
}

#endif
