/* SPDX-License-Identifier: MIT */

#include "sched/run.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#ifdef __GLIBC__
#include <malloc.h>
#endif

#include "util/macros.h"

/* The clock and the heap are read for the statistics alone: no decision depends on them. */
static int64_t
thread_time_ns(void)
{
   struct timespec now;
   clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
   return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

/* mallinfo2() walks the free lists, so its own time is taken off the run's. */
static void
sample_heap(struct sched_run *run)
{
#if defined(__GLIBC__) && __GLIBC__ * 100 + __GLIBC_MINOR__ >= 233
   const int64_t before = thread_time_ns();
   const struct mallinfo2 heap = mallinfo2();
   run->peak_heap = MAX2(run->peak_heap, heap.uordblks + heap.hblkhd);
   run->start_ns += thread_time_ns() - before;
#endif
}

void
sched_run_begin(struct sched_run *run, enum sched_pass pass, bool trace)
{
   const struct sched_options options = sched_options_get();
   *run = (struct sched_run){
      .pass = pass,
      .policy = options.policy[pass],
      .seed = options.seed[pass],
      .debug = options.debug | (trace ? SCHED_DEBUG_TRACE : 0),
   };

   if (run->debug & SCHED_DEBUG_STATS) {
      sample_heap(run);
      run->start_heap = run->peak_heap;
      run->start_ns = thread_time_ns();
   }
}

/* Small blocks are sampled now and then, to keep the statistics cheap. */
#define ALWAYS_SAMPLED_NODES 64

void
sched_run_record(struct sched_run *run, const struct sched_block_totals *block)
{
   run->blocks++;
   run->optimal_blocks += block->optimal;
   run->cost += block->cost;
   run->bound += block->bound;
   run->work += block->work;
   if (!(run->debug & SCHED_DEBUG_STATS))
      return;

   if (block->nodes >= ALWAYS_SAMPLED_NODES || !(run->blocks & (run->blocks - 1)))
      sample_heap(run);
   run->peak_pressure = MAX2(run->peak_pressure, block->peak_pressure);

   for (unsigned i = 0; i < SCHED_MAX_WINNERS; i++) {
      if (!run->winners[i].name || !strcmp(run->winners[i].name, block->winner)) {
         run->winners[i].name = block->winner;
         run->winners[i].blocks++;
         break;
      }
   }
}

void
sched_run_end(struct sched_run *run)
{
   if (!(run->debug & SCHED_DEBUG_STATS))
      return;

   const int64_t time_us = (thread_time_ns() - run->start_ns) / 1000;
   flockfile(stderr);
   fprintf(stderr,
           "sched stats: pass=%s blocks=%u optimal=%u cost=%" PRIu64 " bound=%" PRIu64
           " peak=%u work=%" PRIu64 " time_us=%" PRId64 " memory_kb=%zu policy=",
           sched_pass_name(run->pass), run->blocks, run->optimal_blocks, run->cost, run->bound,
           run->peak_pressure, run->work, time_us,
           DIV_ROUND_UP(run->peak_heap - run->start_heap, 1024));
   for (unsigned i = 0; i < SCHED_MAX_WINNERS && run->winners[i].name; i++)
      fprintf(stderr, "%s%s:%u", i ? "," : "", run->winners[i].name, run->winners[i].blocks);
   fputc('\n', stderr);
   funlockfile(stderr);
}
