/* SPDX-License-Identifier: MIT */

/* The search for a block's order of lowest peak pressure.
 *
 * No one starting order is best on every block, so several are tried in turn, and each is compacted
 * in both directions. The search stops at its goal, and a later mode resumes it for a lower one.
 */

#include "elk_sched.h"

#include <algorithm>
#include <numeric>
#include <vector>

#include "sched/pressure.h"

using node_order = std::vector<uint32_t>;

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
order_by_wide_results(const elk_sched_block *block, node_order &order)
{
   const sched_graph *graph = block->graph;
   const uint32_t count = graph->node_count;

   /* A place is the last wide result that a node needs, then the node that it is placed with. */
   std::vector<std::pair<uint32_t, uint32_t>> place(count);
   for (uint32_t node = 0; node < count; node++) {
      place[node] = {has_wide_result(block->insts[node]) ? node + 1 : 0, node};
      sched_foreach_pred (edge, graph, node)
         place[node].first = MAX2(place[node].first, place[edge->node].first);
   }

   for (uint32_t node = count; node-- > 0;) {
      if (place[node].first)
         continue;

      place[node].first = SCHED_NONE;
      sched_foreach_succ (edge, graph, node)
         place[node] = std::min(place[node], place[edge->node]);
   }

   std::iota(order.begin(), order.end(), 0);
   std::stable_sort(order.begin(), order.end(),
                    [&](uint32_t a, uint32_t b) { return place[a] < place[b]; });
}

template <sched_policy policy>
static void
order_by_policy(const elk_sched_block *block, node_order &order)
{
   sched_lister lister = {ralloc_context(nullptr), block->graph};
   sched_list_by_policy(&lister, policy, order.data(), nullptr);
   ralloc_free(lister.mem_ctx);
}

static void (*const starting_orders[])(const elk_sched_block *, node_order &) = {
   order_by_policy<SCHED_POLICY_SOURCE>,
   order_by_policy<SCHED_POLICY_SARKAR>,
   order_by_wide_results,
   order_by_policy<SCHED_POLICY_LIFO>,
};

static void
offer(elk_sched_block *block, const uint32_t *order)
{
   const uint32_t peak = sched_order_pressure(block->graph, order, nullptr);
   if (peak < block->lowest_peak) {
      block->lowest_peak = peak;
      std::copy_n(order, block->graph->node_count, block->lowest);
   }
}

/* Sinks groups of nodes towards their users, then brings forward those that free registers. */
static uint64_t
compact(elk_sched_block *block, const sched_graph *mirror, node_order &order)
{
   std::reverse(order.begin(), order.end());
   uint64_t work = sched_compact_order(mirror, order.data());
   std::reverse(order.begin(), order.end());
   offer(block, order.data());

   work += sched_compact_order(block->graph, order.data());
   offer(block, order.data());
   return work;
}

uint64_t
elk_sched_lower_peak(elk_sched_block *block, uint32_t goal)
{
   const sched_graph *graph = block->graph;
   if (!block->lowest) {
      block->lowest = ralloc_array(graph, uint32_t, graph->node_count);
      block->lowest_peak = SCHED_NONE;
      offer(block, graph->source_order);
   }
   if (block->lowest_peak <= goal || block->attempts == ARRAY_SIZE(starting_orders))
      return 0;

   goal = MAX2(goal, sched_bound_pressure(graph));
   sched_graph *mirror = sched_graph_reverse(nullptr, graph);
   node_order order(graph->node_count);
   uint64_t work = 0;
   while (block->lowest_peak > goal && block->attempts < ARRAY_SIZE(starting_orders)) {
      starting_orders[block->attempts++](block, order);
      offer(block, order.data());
      work += graph->node_count + compact(block, mirror, order);
   }
   ralloc_free(mirror);
   return work;
}
