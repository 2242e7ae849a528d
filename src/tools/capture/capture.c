/* SPDX-License-Identifier: MIT */

#include "capture.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <search.h>
#include <sys/mman.h>
#include <unistd.h>

struct counter {
   char name[NAME_SIZE];
   _Atomic uint64_t *value;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Atomic uint64_t *busy_since;

void *
capture_allocated(void *pointer)
{
   if (!pointer)
      errx(2, "out of memory");
   return pointer;
}

char *
capture_path(const char *format, ...)
{
   char name[64], *path;
   va_list args;
   va_start(args, format);
   vsnprintf(name, sizeof(name), format, args);
   va_end(args);

   const char *directory = getenv("MESA_CAPTURE_DIR");
   if (!directory || asprintf(&path, "%s/%s", directory, name) < 0)
      errx(2, "MESA_CAPTURE_DIR is not set");
   return path;
}

static int
open_file(char *path, int flags)
{
   const int file = open(path, flags | O_RDWR | O_CREAT | O_CLOEXEC, 0644);
   if (file < 0)
      err(2, "cannot write %s", path);
   free(path);
   return file;
}

static _Atomic uint64_t *
map_number(char *path)
{
   const int file = open_file(path, 0);
   void *number = posix_fallocate(file, 0, sizeof(uint64_t)) != 0
                     ? MAP_FAILED
                     : mmap(NULL, sizeof(uint64_t), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
   if (number == MAP_FAILED)
      errx(2, "cannot make a counter in MESA_CAPTURE_DIR");
   close(file);
   return number;
}

static void
start(void)
{
   const int log = open_file(capture_path("%d.log", getpid()), O_APPEND);
   dup2(log, STDERR_FILENO);
   close(log);
   busy_since = map_number(capture_path("%d.busy", getpid()));
}

void *
capture_driver_symbol(const char *library, const char *symbol)
{
   static pthread_once_t once = PTHREAD_ONCE_INIT;
   pthread_once(&once, start);

   void *driver = dlopen(library, RTLD_LAZY);
   void *address = driver ? dlsym(driver, symbol) : NULL;
   if (!address)
      errx(2, "%s", dlerror());
   return address;
}

void
capture_enter(void)
{
   pthread_mutex_lock(&lock);
   *busy_since = (uint64_t)cpu_seconds(CLOCK_MONOTONIC);
}

void
capture_leave(void)
{
   *busy_since = 0;
   pthread_mutex_unlock(&lock);
}

static int
compare_names(const void *one, const void *other)
{
   return strcmp(one, other);
}

_Atomic uint64_t *
capture_draws(const char *name)
{
   static void *counters;
   struct counter **found = tfind(name, &counters, compare_names);
   if (found)
      return (*found)->value;

   struct counter *counter = capture_allocated(malloc(sizeof(*counter)));
   snprintf(counter->name, NAME_SIZE, "%s", name);
   counter->value = map_number(capture_path("%s.draws", name));
   capture_allocated(tsearch(counter, &counters, compare_names));
   return counter->value;
}

/* FNV-1a. */
uint64_t
capture_hash(uint64_t hash, const void *data, size_t size)
{
   for (size_t i = 0; i < size; i++)
      hash = (hash ^ ((const uint8_t *)data)[i]) * UINT64_C(0x100000001b3);
   return hash;
}

void
capture_name(char name[NAME_SIZE], uint64_t hash)
{
   snprintf(name, NAME_SIZE, "%012" PRIx64, hash >> 16);
}

bool
capture_is_function(const char *asked, const char *name)
{
   const size_t length = strlen(name);
   return !strncmp(asked, name, length) &&
          asked[length + strspn(asked + length, "ABCDEFGHIJKLMNOPQRSTUVWXYZ")] == '\0';
}
