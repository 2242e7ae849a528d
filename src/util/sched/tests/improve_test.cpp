/* SPDX-License-Identifier: MIT */

/* The searches that keep to a pressure limit. */

#include <algorithm>

#include "sched/improve.h"

#include "block.h"

namespace {

/* A machine on which a result is ready three issue slots after it is made. Its state is the last
 * three slots' nodes, plus one, the latest first.
 */
struct Pipeline {
   static constexpr uint32_t DEPTH = 3;

   static uint32_t delay(void *ctx, const void *state, uint32_t node)
   {
      const uint32_t *recent = static_cast<const uint32_t *>(state);
      uint32_t wait = 0;
      sched_foreach_pred (edge, static_cast<Pipeline *>(ctx)->graph, node) {
         const uint32_t age = std::find(recent, recent + DEPTH, edge->node + 1) - recent;
         wait = std::max(wait, DEPTH - age);
      }
      return wait;
   }

   static uint32_t issue(void *ctx, void *state, uint32_t node)
   {
      uint32_t *recent = static_cast<uint32_t *>(state);
      const uint32_t wait = delay(ctx, state, node);
      for (uint32_t slot = 0; slot <= wait; slot++) {
         std::copy_backward(recent, recent + DEPTH - 1, recent + DEPTH);
         recent[0] = slot == wait ? node + 1 : 0;
      }
      return wait;
   }

   static void plan(void *ctx, sched_search *search)
   {
      const Pipeline *pipeline = static_cast<Pipeline *>(ctx);
      const sched_shift shift = {pipeline->milestones, pipeline->graph->total_cycles, 200};
      sched_try_policy(search, SCHED_POLICY_SOURCE);
      sched_try_shift(search, &shift);
   }

   Order shift(Block &block, uint32_t limit = SCHED_NONE)
   {
      const sched_machine machine = {this, DEPTH * sizeof(uint32_t), nullptr, delay, issue};
      sched_problem problem = block.problem(limit);
      graph = problem.graph;
      problem.ctx = this;
      problem.machine = &machine;
      problem.plan = plan;
      problem.budget = 100000;

      const sched_result result = sched_solve(&block.run, &problem);
      cost = result.cost.cost;
      return block.order_of(result);
   }

   const sched_graph *graph = nullptr;
   const uint8_t *milestones = nullptr;
   uint64_t cost = 0;
};

/* Four chains of three nodes, one after the other. Only the last result of each takes no room. */
void
add_chains(Block &block)
{
   for (uint32_t chain = 0; chain < 4; chain++)
      block.op({block.op({block.op({}, 1, 4)}, 1, 4)}, 0);
}

Order
advance(Block &block, uint32_t limit)
{
   sched_lister lister = {block.mem_ctx, block.graph(), nullptr, limit};
   Order order(lister.graph->node_count);
   sched_advance(&lister, lister.graph->source_order, lister.graph->height, order.data());
   return order;
}

TEST(Advance, InterleavesAsManyChainsAsTheLimitAllows)
{
   Block block;
   add_chains(block);
   EXPECT_EQ(block.length(advance(block, SCHED_NONE)), 12u);

   const Order tight = advance(block, 2);
   EXPECT_EQ(block.pressure(tight), 2u);
   EXPECT_LT(block.length(tight), block.length(block.by(SCHED_POLICY_SOURCE)));
}

TEST(Retreat, LeavesWhatNothingWaitsForUntilItFillsAStall)
{
   Block block;
   const uint32_t idle = block.op({}, 1, 1);
   block.op({idle, block.op({block.op({}, 1, 4)}, 1, 4)}, 0);

   sched_lister lister = {block.mem_ctx, block.graph(), nullptr, SCHED_NONE};
   Order order(4);
   sched_retreat(&lister, lister.graph->source_order, lister.graph->depth, order.data());
   EXPECT_EQ(order, (Order{1, 2, idle, 3}));
}

TEST(Advance, PrioritiesYieldToStalls)
{
   Block block;
   block.op({block.op({}, 1, 3)});
   block.op();
   block.op();
   sched_lister lister = {block.mem_ctx, block.graph(), nullptr, SCHED_NONE};
   Order order(4);
   sched_advance(&lister, lister.graph->source_order, Order{9, 8, 1, 2}.data(), order.data());
   EXPECT_EQ(order, (Order{0, 3, 2, 1}));
}

TEST(Advance, WhatAnUrgentNodeWaitsForOutranksALongerPath)
{
   Block block;
   const uint32_t slow = block.op({}, 1, 50), feeder = block.op();
   block.op({slow});
   block.op({feeder});
   const uint8_t urgency[] = {0, 0, 0, 1};
   const uint32_t *priority = sched_urgent_first(block.graph(), urgency, true);
   EXPECT_GT(priority[feeder], priority[slow]);
   EXPECT_GT(priority[slow], priority[2]);
}

TEST(Shift, FindsTheOrderWithoutStalls)
{
   Block block;
   add_chains(block);
   Pipeline pipeline;
   pipeline.shift(block);
   EXPECT_EQ(pipeline.cost, 12u);
}

TEST(Shift, NeverDelaysAMilestone)
{
   Block block;
   add_chains(block);
   uint8_t milestones[12] = {};
   milestones[2] = 1;
   Pipeline pipeline;
   pipeline.milestones = milestones;
   EXPECT_EQ(pipeline.shift(block)[2], 2u);
}

TEST(Improve, BothAreLegalAndNeverAddPressureOverTheLimit)
{
   for (uint32_t seed = 0; seed < 100; seed++) {
      Block block;
      block.randomise(seed, 10 + seed);
      const uint32_t before = block.pressure(block.by(SCHED_POLICY_SOURCE));
      const uint32_t limit = before + seed % 5 - std::min(before, 2u);

      for (const Order &order : {advance(block, limit), Pipeline().shift(block, limit)}) {
         EXPECT_TRUE(sched_order_is_legal(block.graph(), order.data())) << seed;
         EXPECT_LE(block.pressure(order), std::max(limit, before)) << seed;
      }
   }
}

} // namespace
