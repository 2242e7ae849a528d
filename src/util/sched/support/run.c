/* SPDX-License-Identifier: MIT */

#include "sched/run.h"

#include <assert.h>
#include <inttypes.h>
#include <stdarg.h>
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
sched_run_begin(struct sched_run *run, enum sched_pass pass, struct sched_shader shader,
                uint32_t ir_blocks, bool trace)
{
   const struct sched_options options = sched_options_get();
   *run = (struct sched_run){
      .pass = pass,
      .shader = shader,
      .requested = sched_options_policy(&options, pass, &shader),
      .seed = options.seed[pass],
      .debug = options.debug | (trace ? SCHED_DEBUG_TRACE : 0),
      .ir_blocks = ir_blocks,
      .block_lo = options.block_lo,
      .block_end = options.block_end ? MIN2(options.block_end, ir_blocks) : ir_blocks,
   };

   run->policy = run->requested;
   if (run->policy != SCHED_POLICY_STOCK && (run->block_lo > 0 || run->block_end < ir_blocks)) {
      run->policy = SCHED_POLICY_SOURCE;
      if (run->block_lo >= run->block_end)
         run->requested = SCHED_POLICY_SOURCE;
   }

   if (run->debug & SCHED_DEBUG_STATS) {
      sample_heap(run);
      run->start_heap = run->peak_heap;
      run->start_ns = thread_time_ns();
   }
}

void
sched_run_enter_block(struct sched_run *run, uint32_t ir_block)
{
   assert(run->requested != SCHED_POLICY_STOCK && ir_block < run->ir_blocks);
   const bool in_range = ir_block >= run->block_lo && ir_block < run->block_end;
   run->ir_block = ir_block;
   run->policy = in_range ? run->requested : SCHED_POLICY_SOURCE;
}

void
sched_note(const struct sched_run *run, const char *kind, const char *format, ...)
{
   if (!sched_run_is_traced(run))
      return;

   va_list arguments;
   va_start(arguments, format);
   flockfile(stderr);
   fprintf(stderr, "sched note: pass=%s kind=%s shader=%s stage=%s ir_block=%u: ",
           sched_pass_name(run->pass), kind, run->shader.hash, run->shader.stage, run->ir_block);
   vfprintf(stderr, format, arguments);
   fputc('\n', stderr);
   funlockfile(stderr);
   va_end(arguments);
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
   if (run->requested == SCHED_POLICY_STOCK)
      fprintf(stderr, "stock:%u", run->ir_blocks);
   for (unsigned i = 0; i < SCHED_MAX_WINNERS && run->winners[i].name; i++)
      fprintf(stderr, "%s%s:%u", i ? "," : "", run->winners[i].name, run->winners[i].blocks);
   fprintf(stderr, " shader=%s stage=%s ir_blocks=%u\n", run->shader.hash, run->shader.stage,
           run->ir_blocks);
   funlockfile(stderr);
}
