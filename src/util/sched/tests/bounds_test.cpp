/* SPDX-License-Identifier: MIT */

#include "block.h"
#include "sched/estimate.h"

TEST(Bounds, HoldAgainstExhaustiveSearch)
{
   const uint32_t graphs = 400;
   uint32_t tight_lengths = 0;
   for (uint32_t seed = 0; seed < graphs; seed++) {
      Block b;
      b.randomise(seed, 1 + seed % 7);
      uint32_t length = UINT32_MAX;
      b.for_every_legal_order(
         [&](const Order &order) { length = std::min(length, b.length(order)); });
      ASSERT_LE(sched_bound_length(b.graph()), length) << seed;
      tight_lengths += sched_bound_length(b.graph()) == length;

      const sched_problem problem = b.problem();
      const sched_result result = sched_solve(&b.run, &problem);
      ASSERT_TRUE(!result.optimal || result.cost.cost == length) << seed;
   }

   /* A bound of zero would also hold. */
   EXPECT_GT(tight_lengths, graphs * 3 / 4);
}

/* In-order issue, two nodes a cycle. */
static uint32_t
dual_issue_length(const sched_graph *graph, const Order &order)
{
   Order cycle(order.size());
   uint32_t now = 0, used = 0, length = 0;
   for (const uint32_t node : order) {
      uint32_t earliest = now + (used == 2);
      sched_foreach_pred (edge, graph, node)
         earliest = std::max(earliest, cycle[edge->node] + edge->latency);
      used = earliest == now ? used + 1 : 1;
      cycle[node] = now = earliest;
      length = std::max(length, now + std::max(graph->nodes[node].tail, 1u));
   }
   return length;
}

TEST(Bounds, HoldForAUnitWithTwoSlots)
{
   for (uint32_t seed = 0; seed < 200; seed++) {
      Block b;
      b.randomise(seed, 1 + seed % 7);
      uint32_t length = UINT32_MAX;
      b.for_every_legal_order([&](const Order &order) {
         length = std::min(length, dual_issue_length(b.graph(), order));
      });
      ASSERT_LE(sched_bound_unit(b.graph(), Order(7, 1).data(), 2), length) << seed;
   }
}

TEST(Bounds, SeeABottleneckThatPathAndTotalMiss)
{
   Block b;
   const uint32_t load = b.op({}, 1, 10);
   for (int i = 0; i < 5; i++)
      b.op({load});
   EXPECT_EQ(b.graph()->critical_path, 11u);
   EXPECT_EQ(sched_bound_length(b.graph()), 15u);
   EXPECT_EQ(sched_bound_unit(b.graph(), Order(6, 1).data(), 2), 13u);
}

TEST(Estimate, SharesWaitsAmongWaves)
{
   sched_work work = {20, 0, 0, 0};
   sched_work_add(&work, {8, 4, 4, 16}, 10);
   const auto cycles = [&](uint32_t waves, uint32_t size) {
      return double(sched_estimate(work, {waves, size})) / SCHED_TICKS_PER_CYCLE;
   };
   EXPECT_EQ(cycles(1, 1), 100 + 40 + 160);
   EXPECT_EQ(cycles(4, 1), 100 + (40 + 160) / 4);
   /* Twice the invocations share each wait for memory, and each cycle of fp16. */
   EXPECT_EQ(cycles(4, 2), 60 + 40 / 2 + (40 + 160 / 2) / 4);
}
