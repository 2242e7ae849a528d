/* SPDX-License-Identifier: MIT */

/* Orders the instructions of each NIR block so that they fit the registers, wait for lookups as few
 * times as possible, and leave the back end neighbours that it can pair. See docs/nir.md.
 *
 *    sched/effects.c, graph.c    which orders are legal
 *    sched/roles.c, liveness.c   what takes a register, and for how long
 *    sched/machine.c, timeline.c what takes time
 *    sched/plan.c                the search, with cluster.c, lock.c and address_reuse.c
 *
 * No instruction is added, removed or moved to another block: see sched/motion.h for that.
 */

#include "nir_schedule.h"

#include "sched/block.h"
#include "sched/debug_flag.h"
#include "sched/nir_shader.h"

/* For a caller that gives only a threshold, which by contract is somewhat below its registers. The
 * batch is V3D's queue.
 */
#define REGISTERS_OVER_THRESHOLD 4
#define DEFAULT_BATCH_LOOKUPS    8
#define DEFAULT_BATCH_WORDS      16

static void
schedule_function(struct sched_run *run, nir_function_impl *impl, uint32_t first_block,
                  const nir_schedule_options *options, struct nir_sched_target *target)
{
   struct nir_sched_function *f = nir_sched_function_create(impl, options, target);
   nir_foreach_block_unstructured (block, impl) {
      sched_run_enter_block(run, first_block + block->index);
      struct nir_sched_block *b = nir_sched_block_create(f, block, run);
      if (b)
         nir_sched_commit(b, nir_sched_choose_order(b, run));
      ralloc_free(b);
   }

   nir_sched_preserve_metadata(impl, nir_metadata_live_defs);
   ralloc_free(f);
}

static void
schedule_shader(struct sched_run *run, nir_shader *shader, const nir_schedule_options *options)
{
   struct nir_sched_target generic = {
      .registers = (unsigned)MAX2(options->threshold, 0) + REGISTERS_OVER_THRESHOLD,
      .batch_lookups = DEFAULT_BATCH_LOOKUPS,
      .batch_words = DEFAULT_BATCH_WORDS,
   };
   struct nir_sched_target *target = options->target ? options->target : &generic;
   assert(target->batch_lookups > 0 && target->batch_words > 0);
   target->peak_pressure = target->base_pressure = target->lookups = 0;
   target->excess = target->batches = target->fewest_double_batches = 0;

   uint32_t first_block = 0;
   nir_foreach_function_impl (impl, shader) {
      schedule_function(run, impl, first_block, options, target);
      first_block += impl->num_blocks;
   }
}

NIR_SCHEDULE_RESULT
nir_schedule(nir_shader *shader, const nir_schedule_options *options)
{
   struct sched_run run;
   sched_run_begin(&run, SCHED_PASS_NIR, sched_shader_of(shader), sched_nir_blocks(shader),
                   NIR_DEBUG(SCHEDMSGS));
   if (run.policy == SCHED_POLICY_STOCK)
      nir_schedule_stock(shader, options);
   else
      schedule_shader(&run, shader, options);
   sched_run_end(&run);

   NIR_SCHEDULE_RETURN(true);
}
