/* SPDX-License-Identifier: MIT */

#include <algorithm>
#include <numeric>

#include "sched/sort.h"
#include "block.h"

static Order
preds_of(const sched_graph *graph, uint32_t node)
{
   Order preds;
   sched_foreach_pred (edge, graph, node)
      preds.push_back(edge->node);
   std::sort(preds.begin(), preds.end());
   return preds;
}

TEST(Graph, MeasuresPaths)
{
   Block b;
   b.op({}, 1, 4);
   b.op();
   b.op({0, 1}, 1, 2);
   b.op({2});
   const sched_graph *graph = b.graph();
   EXPECT_EQ(Order(graph->depth, graph->depth + 4), (Order{0, 0, 4, 6}));
   EXPECT_EQ(Order(graph->height, graph->height + 4), (Order{7, 4, 3, 1}));
   EXPECT_EQ(graph->critical_path, 7u);
   EXPECT_EQ(b.length({0, 1, 2, 3}), 7u);
   EXPECT_EQ(b.length({1, 0, 2, 3}), 8u);
}

TEST(Graph, RepeatedEdgesKeepTheLargestLatencyAtAnyFanIn)
{
   Block b;
   for (int i = 0; i <= 100; i++)
      b.op();
   for (const uint32_t latency : {1, 7, 3}) {
      for (uint32_t node = 0; node <= 100; node++)
         sched_add_dep(b.builder, node, 100, latency);
   }
   EXPECT_EQ(preds_of(b.graph(), 100).size(), 100u);
   sched_foreach_pred (edge, b.graph(), 100)
      EXPECT_EQ(edge->latency, 7u);
}

TEST(Graph, ReadsOfAResourceCommuteAndWritesDoNot)
{
   Block b;
   sched_resource resource = {};
   sched_write(b.builder, &resource, b.op(), 1, 0);
   sched_read(b.builder, &resource, b.op(), 1);
   sched_read(b.builder, &resource, b.op(), 1);
   sched_write(b.builder, &resource, b.op(), 1, 0);
   sched_write(b.builder, &resource, b.op(), 1, 0);
   EXPECT_EQ(preds_of(b.graph(), 2), (Order{0}));
   EXPECT_EQ(preds_of(b.graph(), 3), (Order{0, 1, 2}));
   EXPECT_EQ(preds_of(b.graph(), 4), (Order{3}));
}

TEST(Graph, AnEdgeAgainstProgramOrderMovesOnlyItsConsumer)
{
   Block b;
   for (int i = 0; i < 4; i++)
      b.op();
   sched_add_dep(b.builder, 2, 0, 1);
   EXPECT_EQ(b.by(SCHED_POLICY_SOURCE), (Order{1, 2, 0, 3}));
}

TEST(GraphDeathTest, ACycleIsNamed)
{
   Block b;
   b.op({b.op()});
   sched_add_dep(b.builder, 1, 0, 1);
   EXPECT_DEATH(b.graph(), "form a cycle");
}

TEST(GraphDeathTest, TheDagFindsACycleThroughAWideNode)
{
   Block b;
   Order operands;
   for (int i = 0; i < 40; i++)
      operands.push_back(b.op());
   sched_add_dep(b.builder, b.op({b.op(operands)}), 39, 1);
   EXPECT_DEATH(b.graph(), MESA_DEBUG ? "is_acyclic" : "form a cycle");
}

TEST(Graph, TheThroughValueMakesUpTheEntryPressure)
{
   Block b;
   sched_touch(b.builder, b.op({}, 0), sched_add_value(b.builder, 3, SCHED_VALUE_LIVE_IN));
   sched_add_through_value(b.builder, 10);
   uint32_t after;
   EXPECT_EQ(sched_order_pressure(b.graph(), Order{0}.data(), &after), 10u);
   EXPECT_EQ(after, 7u);
}

TEST(Sort, MatchesAStableSortAtAnySizeAndKeyWidth)
{
   std::mt19937 generator(1);
   for (uint32_t count = 0; count < 200; count++) {
      Order key(count), sorted(count), expected(count);
      for (uint32_t &each : key)
         each = generator() >> count % 32;
      std::iota(expected.begin(), expected.end(), 0);
      std::stable_sort(expected.begin(), expected.end(),
                       [&](uint32_t a, uint32_t b) { return key[a] < key[b]; });
      sched_sort_indices(sorted.data(), count, key.data());
      ASSERT_EQ(sorted, expected) << count;
   }
}

TEST(Graph, KeysFindTheirValues)
{
   Block b;
   for (int pass = 0; pass < 2; pass++) {
      for (uint32_t key = 0; key < 50; key++)
         EXPECT_EQ(sched_value_for(b.builder, key, 1, 0), key);
   }
}

TEST(Graph, PressureFollowsLiveness)
{
   Block b;
   b.op({}, 4);
   b.op({0, 0}, 2);
   b.op({1}, 1);
   sched_mark_value(b.builder, 2, SCHED_VALUE_LIVE_OUT);
   sched_touch(b.builder, 1, sched_add_value(b.builder, 8, SCHED_VALUE_LIVE_IN));
   sched_add_value(b.builder, 16, SCHED_VALUE_LIVE_IN | SCHED_VALUE_LIVE_OUT);

   Order after(3);
   EXPECT_EQ(sched_order_pressure(b.graph(), Order{0, 1, 2}.data(), after.data()), 28u);
   EXPECT_EQ(after, (Order{28, 18, 17}));
   EXPECT_EQ(b.graph()->entry_pressure, 24u);
}

TEST(Graph, IllegalOrdersAreRecognised)
{
   Block b;
   b.op({b.op()});
   EXPECT_TRUE(sched_order_is_legal(b.graph(), Order{0, 1}.data()));
   for (const Order &order : {Order{1, 0}, Order{0, 0}, Order{0, 2}})
      EXPECT_FALSE(sched_order_is_legal(b.graph(), order.data()));
}

TEST(Graph, TheMirrorImageHasTheSamePressure)
{
   for (uint32_t seed = 0; seed < 100; seed++) {
      Block b;
      b.randomise(seed, 30);
      Order order = b.by(SCHED_POLICY_RANDOM, SCHED_NONE, seed);
      const uint32_t forward = b.pressure(order);
      const sched_graph *mirror = sched_graph_reverse(b.mem_ctx, b.graph());
      std::reverse(order.begin(), order.end());
      ASSERT_TRUE(sched_order_is_legal(mirror, order.data())) << seed;
      ASSERT_EQ(sched_order_pressure(mirror, order.data(), nullptr), forward) << seed;
   }
}

TEST(Graph, TheIllegalPolicyLosesEdges)
{
   Block b(SCHED_POLICY_ILLEGAL);
   uint32_t last = b.op();
   for (int i = 0; i < 40; i++)
      last = b.op({last});
   EXPECT_LT(b.graph()->preds.start[41], 40u);
}
