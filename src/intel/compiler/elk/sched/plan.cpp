/* SPDX-License-Identifier: MIT */

/* What each of the allocator's modes asks of the engine. */

#include "block.h"

#include <algorithm>
#include <tuple>
#include <vector>

#include "dev/intel_debug.h"
#include "elk_cfg.h"
#include "sched/pressure.h"
#include "sched/sort.h"

/* The search for a low peak stops two SIMD16 texels below the limit, as room to hide latency. */
#define HEADROOM 16u
/* The registers of a SIMD16 texel. */
#define LARGEST_RESULT 8

bool
elk_sched_is_stock(const elk_fs_visitor *v)
{
   return v->devinfo->ver >= 8 || sched_is_stock(SCHED_PASS_ELK, sched_shader_of(v->nir));
}

bool
elk_sched_begin(sched_run *run, const elk_fs_visitor *v)
{
   sched_run_begin(run, SCHED_PASS_ELK, sched_shader_of(v->nir), v->cfg->num_blocks, false);
   if (elk_sched_is_stock(v))
      run->requested = run->policy = SCHED_POLICY_STOCK;
   return run->policy != SCHED_POLICY_STOCK;
}

const char *
elk_sched_mode_name(const elk_fs_visitor *v, instruction_scheduler_mode mode,
                    const char *stock_name)
{
   if (elk_sched_is_stock(v))
      return stock_name;
   const sched_policy policy = sched_options_get().policy[SCHED_PASS_ELK];
   if (policy != SCHED_POLICY_BEST)
      return sched_policy_name(policy);

   switch (mode) {
   case SCHEDULE_PRE:
      return "latency";
   case SCHEDULE_PRE_NON_LIFO:
      return "fit";
   case SCHEDULE_NONE:
      return "tight-fit";
   default:
      return "lowest";
   }
}

namespace {

struct block_search {
   elk_fs_visitor *v;
   elk_sched_block *block;
   sched_machine machine;
   instruction_scheduler_mode mode;
   uint32_t limit;
   uint64_t work; /* before the search */
};

} // namespace

/* A sampler message returns four components, and all of them stay until the last is read. */
static bool
has_wide_result(const elk_fs_inst *inst)
{
   return inst->dst.file == VGRF && inst->mlen &&
          inst->size_written > MAX2(inst->exec_size * sizeof(float), REG_SIZE);
}

/* Takes the wide results in program order, and after each does all the work that it makes possible.
 * Work that needs none of them waits for its first user.
 *
 * A filter whose every sum reads every texel is written sum by sum, with all the texels live. This
 * turns it round, so that the sums are live and the texels are not.
 */
static void
order_by_wide_results(void *ctx, uint32_t *order)
{
   const elk_sched_block *block = static_cast<elk_sched_block *>(ctx);
   const sched_graph *graph = block->graph;
   const uint32_t count = graph->node_count;

   /* A node's place is the last wide result that it needs, then the node that it goes with. */
   std::vector<uint32_t> needs(count), goes_with(count);
   for (uint32_t node = 0; node < count; node++) {
      needs[node] = has_wide_result(block->insts[node]) ? node + 1 : 0;
      goes_with[node] = node;
      sched_foreach_pred (edge, graph, node)
         needs[node] = MAX2(needs[node], needs[edge->node]);
   }

   for (uint32_t node = count; node-- > 0;) {
      if (needs[node])
         continue;

      needs[node] = count + 1;
      sched_foreach_succ (edge, graph, node) {
         if (std::tie(needs[edge->node], goes_with[edge->node]) <
             std::tie(needs[node], goes_with[node])) {
            needs[node] = needs[edge->node];
            goes_with[node] = goes_with[edge->node];
         }
      }
   }
   sched_sort_indices(order, count, goes_with.data());
   sched_sort(order, count, needs.data());
}

/* Returns the work done. */
static uint64_t
lower_peak(elk_sched_block *block, uint32_t goal)
{
   static const sched_start starts[] = {
      {SCHED_POLICY_SOURCE, nullptr},
      {SCHED_POLICY_SARKAR, nullptr},
      {SCHED_POLICY_BEST, order_by_wide_results},
   };
   sched_lowest &lowest = block->lowest;
   if (!lowest.order) {
      lowest = sched_lowest_create(block->graph);
      lowest.ctx = block;
      lowest.compacts = true;
   }
   return sched_lower(&lowest, starts, ARRAY_SIZE(starts), goal);
}

/* The longest path first, but before that whatever leads to a HALT, which may end the thread. */
static uint32_t *
priorities(const elk_sched_block *block)
{
   std::vector<uint8_t> halts(block->graph->node_count);
   for (uint32_t node = 0; node < halts.size(); node++)
      halts[node] = block->insts[node]->opcode == ELK_OPCODE_HALT;
   return sched_urgent_first(block->graph, halts.data(), true);
}

/* Even the first is below the 128 registers, because VGRFs are contiguous. */
static uint32_t
pressure_limit(instruction_scheduler_mode mode)
{
   switch (mode) {
   case SCHEDULE_PRE:
      return 124;
   case SCHEDULE_PRE_NON_LIFO:
      return 112;
   case SCHEDULE_NONE:
      return 96;
   case SCHEDULE_POST:
      return SCHED_NONE;
   default:
      return 0;
   }
}

static sched_cost
score(const void *ctx, const uint32_t *order)
{
   const block_search *s = static_cast<const block_search *>(ctx);
   const sched_graph *graph = s->block->graph;
   const uint32_t peak = s->limit == SCHED_NONE ? 0 : sched_order_pressure(graph, order, nullptr);
   std::vector<uint32_t> issued(graph->node_count);
   const uint32_t length = sched_order_length(graph, &s->machine, order, issued.data());

   uint32_t wait_in_loop = 0;
   for (const uint32_t node : s->block->awaited) {
      wait_in_loop = MAX2(wait_in_loop, sched_excess(issued[node] + graph->nodes[node].tail,
                                                     issued[order[graph->node_count - 1]]));
   }
   return {sched_excess(peak, s->limit), length + (sched_loop_weight(1) - 1) * wait_in_loop, peak};
}

/* A low order leaves to the last a message that only a later loop reads. This begins with those. */
static void
try_awaited_first(const elk_sched_block *block, sched_search *search)
{
   const uint32_t count = block->graph->node_count;
   std::vector<uint8_t> awaited(count);
   for (const uint32_t node : block->awaited)
      awaited[node] = 1;
   uint32_t *urgency = sched_urgent_first(block->graph, awaited.data(), false);

   const uint32_t *best = sched_search_best(search)->order;
   std::vector<uint32_t> base(best, best + count);
   std::stable_partition(base.begin(), base.end(), [&](uint32_t node) { return urgency[node]; });
   sched_try_advance(search, base.data(), urgency, "awaited-first");
   ralloc_free(urgency);
}

/* The order that was allocated stands unless it can be bettered. */
static void
plan_after_allocation(void *ctx, sched_search *search)
{
   const elk_sched_block *block = static_cast<block_search *>(ctx)->block;
   sched_try_order(search, block->graph->source_order, "allocated");
   if (!sched_search_done(search))
      sched_try_advance(search, block->graph->source_order, priorities(block), "longest-path");
}

/* The lowest order runs independent chains one after another, such as the halves of SIMD32, and a
 * node cannot overtake a whole chain. The input may have them side by side. If it is the faster as
 * it stands, it may use the registers that the mode before this one had.
 */
static void
try_from_input(const block_search *s, sched_search *search, const uint32_t *priority, uint32_t peak)
{
   const sched_graph *graph = s->block->graph;
   if (peak > s->limit) {
      const uint32_t room = s->mode == SCHEDULE_PRE ? ELK_MAX_GRF
                            : s->limit              ? s->limit + HEADROOM
                                                    : 0;
      if (peak > room || sched_order_length(graph, &s->machine, graph->source_order, nullptr) >=
                            sched_search_best(search)->cost.cost)
         return;
      sched_search_tolerate(search, peak - s->limit);
   }
   sched_try_advance(search, graph->source_order, priority, "from-input");
}

/* SIMD32 pays by having more work in flight. It has no room for that if SIMD16 comes near the limit
 * even in the input order, or with its lookups alone. Finding that out would double the compile.
 */
static void
rule_out_simd32(elk_fs_visitor *v)
{
   if (v->stage == MESA_SHADER_FRAGMENT && v->dispatch_width == 16 && v->max_dispatch_width > 16 &&
       !INTEL_DEBUG(DEBUG_DO32))
      v->limit_dispatch_width(16, "SIMD16 already fills the registers.\n");
}

/* Whether they cannot all be in flight at once, and the block is an eighth longer than its longest
 * chain. Lookups that wait for each other leave SIMD32 its room.
 */
static bool
lookups_fill_the_registers(const block_search *s, uint64_t length)
{
   const uint32_t chain = s->block->graph->critical_path;
   if (length <= chain + chain / 8)
      return false;

   uint32_t registers = 0;
   for (const elk_fs_inst *inst : s->block->insts)
      registers += has_wide_result(inst) ? regs_written(inst) : 0;
   return registers + HEADROOM > s->limit;
}

/* Finds an order that fits. A block that has none will be spilled down from its peak, and a lower
 * limit would only keep its lookups from overlapping.
 */
static void
find_room(block_search *s)
{
   s->work = lower_peak(s->block, sched_excess(s->limit, HEADROOM));
   if (s->block->lowest.peak > ELK_MAX_GRF)
      s->limit = s->block->lowest.peak;
}

/* Hides as much latency as the registers that the lowest order leaves over allow. */
static void
plan(void *ctx, sched_search *search)
{
   block_search *s = static_cast<block_search *>(ctx);
   const sched_result *best = sched_search_best(search);
   uint32_t *priority = priorities(s->block);

   sched_search_charge(search, s->work);
   sched_try_advance(search, s->block->lowest.order, priority, "longest-path");

   /* Near the limit, long paths can take the registers that more urgent work needed. A second pass
    * starts from the better order, in which the nodes have less far to overtake.
    */
   if (best->cost.tie + LARGEST_RESULT > s->limit) {
      sched_try_advance(search, s->block->lowest.order, nullptr, "least-stall");
      sched_try_advance(search, best->order, priority, "second-pass");

      const sched_graph *graph = s->block->graph;
      const uint32_t input_peak = sched_order_pressure(graph, graph->source_order, nullptr);
      if (input_peak + HEADROOM + LARGEST_RESULT > s->limit ||
          lookups_fill_the_registers(s, best->cost.cost))
         rule_out_simd32(s->v);
      if (s->block->lowest.peak < input_peak)
         try_from_input(s, search, priority, input_peak);
   }
   if (!s->block->awaited.empty())
      try_awaited_first(s->block, search);
   if (best->cost.overflow)
      sched_try_order(search, s->block->lowest.order, "lowest");
   ralloc_free(priority);
}

static void
print_instruction(void *ctx, uint32_t node, FILE *out)
{
   const block_search *s = static_cast<block_search *>(ctx);
   elk_sched_print(out, s->v, s->block->insts[node]);
}

static const uint32_t *
solve(sched_run *run, block_search *s)
{
   const sched_graph *graph = s->block->graph;
   sched_problem problem = {};
   problem.graph = graph;
   problem.ctx = s;
   problem.machine = &s->machine;
   problem.pressure_limit = s->limit;
   problem.cost = score;
   problem.bound.cost = MAX2(graph->critical_path, graph->total_cycles);
   problem.plan = s->mode == SCHEDULE_POST ? plan_after_allocation : plan;
   problem.budget = UINT64_MAX; /* the plan has a fixed number of linear steps */
   problem.print_node = print_instruction;
   return sched_solve(run, &problem).order;
}

void
elk_sched_run(sched_run *run, elk_fs_visitor *v, elk_sched_program *program,
              instruction_scheduler_mode mode)
{
   sched_note(run, "width", "SIMD%u, mode %s", v->dispatch_width,
              mode == SCHEDULE_POST ? "after-allocation" : elk_sched_mode_name(v, mode, ""));
   program->now = 0;
   program->free_at.assign(program->local_cell.size(), 0);

   foreach_block (bblock, v->cfg) {
      elk_sched_block *block = &program->blocks[bblock->num];
      const uint32_t *order = nullptr;
      if (block->graph) {
         block_search s = {v, block, elk_sched_machine(block), mode, pressure_limit(mode), 0};
         if (mode != SCHEDULE_POST && run->policy == SCHED_POLICY_BEST)
            find_room(&s);
         sched_run_enter_block(run, bblock->num);
         order = solve(run, &s);
         elk_sched_commit(bblock, block, order);
      }
      if (bblock != v->cfg->last_block())
         elk_sched_pass_through(block, order);
   }
}
