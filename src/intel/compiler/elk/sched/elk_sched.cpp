/* SPDX-License-Identifier: MIT */

/* What each of the allocator's modes asks of the engine. */

#include "elk_sched.h"

#include <vector>

#include "elk_cfg.h"

/* The search for a low peak stops this far below the limit, which leaves room to hide latency. */
#define HEADROOM 16u
/* The registers of a SIMD16 texel. */
#define LARGEST_RESULT 8
/* The cycles that elk's performance model gives a sampler message. */
#define SAMPLER_LATENCY 750

const char *
elk_sched_mode_name(const char *mode_name)
{
   const sched_policy policy = sched_options_get().policy[SCHED_PASS_ELK];
   return policy == SCHED_POLICY_BEST ? mode_name : sched_policy_name(policy);
}

/* Before gen7 a send's operands go through message registers, so each send unblocks the next. Left
 * to age alone, lifo would issue them all before it consumed any of their results.
 */
uint32_t
elk_sched_node_flags(const elk_fs_visitor *v, const elk_fs_inst *inst)
{
   const bool one_component = inst->size_written <= inst->exec_size * sizeof(float);
   return v->devinfo->ver < 7 && one_component ? SCHED_NODE_PREFER : 0;
}

/* elk's scheduling tables time some sampler messages as plain arithmetic, and on gen5 all of them.
 */
unsigned
elk_sched_latency(const elk_fs_inst *inst, unsigned table_latency)
{
   const bool samples =
      inst->opcode == ELK_SHADER_OPCODE_SEND
         ? inst->sfid == ELK_SFID_SAMPLER
         : inst->opcode >= ELK_SHADER_OPCODE_TEX && inst->opcode <= ELK_SHADER_OPCODE_SAMPLEINFO;
   return samples ? SAMPLER_LATENCY : table_latency;
}

namespace {

struct block_search {
   const elk_fs_visitor *v;
   elk_sched_block *block;
   uint32_t limit;
};

} // namespace

/* The longest path first, but before that whatever leads to a HALT, which may end the thread. */
static uint32_t *
priorities(const elk_sched_block *block)
{
   std::vector<uint8_t> halts(block->graph->node_count);
   for (uint32_t node = 0; node < halts.size(); node++)
      halts[node] = block->insts[node]->opcode == ELK_OPCODE_HALT;
   return sched_urgent_first(block->graph, halts.data(), true);
}

/* First an order that fits, then as much latency hidden as the registers left over allow. */
static void
plan(void *ctx, sched_search *search)
{
   const block_search *s = static_cast<block_search *>(ctx);
   const sched_result *best = sched_search_best(search);
   uint32_t *priority = priorities(s->block);

   sched_search_charge(search, elk_sched_lower_peak(s->block, s->limit - MIN2(s->limit, HEADROOM)));
   sched_try_advance(search, s->block->lowest, priority, "longest-path");

   /* Near the limit, long paths can take the registers that more urgent work needed. A second pass
    * starts from the better order, in which the nodes have less far to overtake.
    */
   if (best->cost.tie + LARGEST_RESULT > s->limit) {
      sched_try_advance(search, s->block->lowest, nullptr, "least-stall");
      sched_try_advance(search, best->order, priority, "second-pass");
   }
   if (best->cost.overflow)
      sched_try_order(search, s->block->lowest, "lowest");
   ralloc_free(priority);
}

static void
print_instruction(void *ctx, uint32_t node, FILE *out)
{
   const block_search *s = static_cast<block_search *>(ctx);
   s->v->dump_instruction(s->block->insts[node], out);
}

/* Even the first is below the 128 registers, because VGRFs are contiguous. Above SIMD8 the
 * allocator needs more slack: most VGRFs are pairs, and a result may not overlap its operands.
 */
static uint32_t
pressure_limit(instruction_scheduler_mode mode, unsigned dispatch_width)
{
   const uint32_t slack = dispatch_width > 8 ? LARGEST_RESULT : 0;
   switch (mode) {
   case SCHEDULE_PRE:
      return 124 - slack;
   case SCHEDULE_PRE_NON_LIFO:
      return 112 - slack;
   case SCHEDULE_NONE:
      return 96 - slack;
   default:
      return 0;
   }
}

void
elk_sched_run(sched_run *run, elk_fs_visitor *v, elk_sched_block *blocks,
              instruction_scheduler_mode mode)
{
   foreach_block (block, v->cfg) {
      block_search s = {v, &blocks[block->num], pressure_limit(mode, v->dispatch_width)};
      if (!s.block->graph)
         continue;

      sched_problem problem = {};
      problem.graph = s.block->graph;
      problem.ctx = &s;
      problem.pressure_limit = s.limit;
      problem.plan = plan;
      problem.budget = UINT64_MAX; /* the plan has a fixed number of linear steps */
      problem.print_node = print_instruction;
      const sched_result result = sched_solve(run, &problem);

      block->instructions.make_empty();
      for (uint32_t step = 0; step < problem.graph->node_count; step++)
         block->instructions.push_tail(s.block->insts[result.order[step]]);
   }
}
