/* SPDX-License-Identifier: MIT */

/* Compiles .shader_test files and prints what the driver's compiler says about them.
 *
 * Given paths, it prints a shader-db log, in path order however many threads compile.
 *
 * With --serve it is a worker for `mesa-sched run`: see common/serve.h. A file's records
 * are any of "message", "linked", "skipped", "failed" and "refused".
 */

#include <err.h>
#include <errno.h>
#include <ftw.h>
#include <getopt.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>

#include "../common/gl.h"
#include "../common/serve.h"

#define MAX_THREADS          256
#define MAX_OPEN_DIRECTORIES 32

static const char usage[] = "usage: mesa-sched-runner [--threads N] FILE_OR_DIRECTORY...\n"
                            "       mesa-sched-runner --serve";

struct job {
   char *path;
   char *log; /* set once the file is compiled */
};

/* Global because nftw() passes no pointer to its callback. */
static struct {
   struct job *jobs;
   size_t count, capacity;
   atomic_size_t num_taken;

   pthread_mutex_t print_lock;
   size_t num_printed;
} queue = {.print_lock = PTHREAD_MUTEX_INITIALIZER};

struct worker {
   pthread_t thread;
   char *path; /* as it is printed */
   FILE *log;
   unsigned num_shaders;
   double seconds;
   bool refused_a_file;
};

static void *
allocated(void *pointer)
{
   if (!pointer)
      errx(2, "out of memory");
   return pointer;
}

/* A copy in which each character that a terminal would obey is escaped. */
static char *
printable(const char *path)
{
   char *text = allocated(calloc(strlen(path) + 1, sizeof("\\xff"))), *end = text;
   for (const unsigned char *at = (const unsigned char *)path; *at; at++) {
      const bool is_c1 = at[0] == 0xc2 && at[1] >= 0x80 && at[1] < 0xa0; /* in UTF-8 */
      at += is_c1;
      end += sprintf(end, is_c1 || *at < ' ' || *at == 0x7f ? "\\x%02x" : "%c", *at);
   }
   return text;
}

static struct gl_compiler *
create_compiler(compile_listener listener, void *data)
{
   struct gl_compiler *compiler = gl_compiler_create(listener, data);
   if (!compiler)
      errx(2, "the driver gives no OpenGL context");
   return compiler;
}

static void
compile_path(struct gl_compiler *compiler, const char *path, compile_listener listener, void *data)
{
   struct shader_file file;
   if (shader_file_load(&file, path))
      gl_compiler_compile(compiler, &file);
   else
      listener(data, COMPILE_REFUSED, file.error);
   shader_file_finish(&file);
}

static void
send_event(void *data, enum compile_event event, const char *text)
{
   (void)data;
   send_record(compile_event_names[event], "%s", text);
}

static double
compile_timed(void *compiler, const char *path)
{
   const double start = cpu_seconds(CLOCK_PROCESS_CPUTIME_ID);
   compile_path(compiler, path, send_event, NULL);
   return cpu_seconds(CLOCK_PROCESS_CPUTIME_ID) - start;
}

static void
serve(void)
{
   buffer_by_line();
   struct gl_compiler *compiler = create_compiler(send_event, NULL);
   serve_paths(gl_compiler_renderer(compiler), compile_timed, compiler);
   gl_compiler_destroy(compiler);
}

static void
log_event(void *data, enum compile_event event, const char *text)
{
   struct worker *worker = data;

   worker->refused_a_file |= event == COMPILE_REFUSED;
   if (event == COMPILE_MESSAGE) {
      fprintf(worker->log, "%s - %.*s\n", worker->path, line_length(text), text);
      worker->num_shaders += strstr(text, " shader: ") != NULL;
   } else if (event != COMPILE_LINKED) {
      fprintf(worker->log, "%s - %s: %.*s\n", worker->path, compile_event_names[event],
              line_length(text), text);
   }
}

/* Hands in a file's log, and prints every log whose turn has come. */
static void
finish_job(struct job *job, char *log)
{
   pthread_mutex_lock(&queue.print_lock);
   job->log = log;
   for (; queue.num_printed < queue.count && queue.jobs[queue.num_printed].log;
        queue.num_printed++) {
      fputs(queue.jobs[queue.num_printed].log, stdout);
      free(queue.jobs[queue.num_printed].log);
   }
   fflush(stdout);
   pthread_mutex_unlock(&queue.print_lock);
}

static void *
work(void *data)
{
   struct worker *worker = data;
   struct gl_compiler *compiler = create_compiler(log_event, worker);
   const double start = cpu_seconds(CLOCK_THREAD_CPUTIME_ID);

   for (size_t i = queue.num_taken++; i < queue.count; i = queue.num_taken++) {
      char *log;
      size_t length;
      worker->path = printable(queue.jobs[i].path);
      worker->log = allocated(open_memstream(&log, &length));
      compile_path(compiler, queue.jobs[i].path, log_event, worker);
      free(worker->path);
      fclose(worker->log);
      finish_job(&queue.jobs[i], allocated(log));
   }

   worker->seconds = cpu_seconds(CLOCK_THREAD_CPUTIME_ID) - start;
   gl_compiler_destroy(compiler);
   return NULL;
}

static int
queue_file(const char *path, const struct stat *status, int type, struct FTW *place)
{
   (void)status;
   if (type == FTW_DNR)
      errx(2, "%s: cannot read the directory", printable(path));

   /* A file named on the command line may have any suffix. */
   const char *suffix = strrchr(path, '.');
   if (type == FTW_D || (place->level > 0 && (!suffix || strcmp(suffix, ".shader_test") != 0)))
      return 0;

   if (queue.count == queue.capacity) {
      queue.capacity = 2 * queue.capacity + 64;
      queue.jobs = allocated(realloc(queue.jobs, queue.capacity * sizeof(*queue.jobs)));
   }
   queue.jobs[queue.count++] = (struct job){.path = allocated(strdup(path))};
   return 0;
}

static int
compare_jobs(const void *a, const void *b)
{
   return strcmp(((const struct job *)a)->path, ((const struct job *)b)->path);
}

/* False if a file could not be read. */
static bool
print_log(char **paths, int num_paths, int num_threads)
{
   for (int i = 0; i < num_paths; i++) {
      if (nftw(paths[i], queue_file, MAX_OPEN_DIRECTORIES, 0) != 0)
         err(2, "%s", printable(paths[i]));
   }
   if (!queue.count)
      errx(2, "no .shader_test files under the given paths");
   qsort(queue.jobs, queue.count, sizeof(*queue.jobs), compare_jobs);

   /* The first worker is this thread, so that `ulimit -s` and a debugger see the compiler. */
   struct worker *workers = allocated(calloc((size_t)num_threads, sizeof(*workers)));
   for (int i = 1; i < num_threads; i++) {
      errno = pthread_create(&workers[i].thread, NULL, work, &workers[i]);
      if (errno)
         err(2, "cannot start a thread");
   }
   work(&workers[0]);
   for (int i = 1; i < num_threads; i++)
      pthread_join(workers[i].thread, NULL);

   bool all_read = true;
   for (int i = 0; i < num_threads; i++) {
      all_read &= !workers[i].refused_a_file;
      printf("Thread %d took %.3f seconds and compiled %u shaders\n", i, workers[i].seconds,
             workers[i].num_shaders);
   }
   free(workers);
   return all_read;
}

static int
parse_thread_count(const char *text)
{
   char *end;
   const long count = strtol(text, &end, 10);
   if (*end || count < 1 || count > MAX_THREADS)
      errx(2, "%s: --threads takes a number from 1 to %d", text, MAX_THREADS);
   return (int)count;
}

int
main(int argc, char **argv)
{
   static const struct option options[] = {
      {"threads", required_argument, NULL, 't'},
      {"serve", no_argument, NULL, 's'},
      {"help", no_argument, NULL, 'h'},
      {0},
   };
   int num_threads = 1;
   bool serving = false;

   for (int option; (option = getopt_long(argc, argv, "h", options, NULL)) != -1;) {
      if (option == 't') {
         num_threads = parse_thread_count(optarg);
      } else if (option == 's') {
         serving = true;
      } else if (option == 'h') {
         puts(usage);
         return 0;
      } else {
         errx(2, "bad option: %s", usage);
      }
   }
   if (serving == (optind < argc))
      errx(2, "give either paths or --serve: %s", usage);

   const char *problem = gl_driver_open(true);
   if (problem)
      errx(2, "%s", problem);

   bool all_read = true;
   if (serving)
      serve();
   else
      all_read = print_log(argv + optind, argc - optind, num_threads);

   if (fflush(stdout) != 0 || ferror(stdout))
      err(2, "cannot write the log");
   return all_read ? 0 : 1;
}
