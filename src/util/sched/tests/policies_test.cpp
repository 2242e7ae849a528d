/* SPDX-License-Identifier: MIT */

#include <set>

#include "block.h"

/* Four pairs of loads, all first in the source, then summed. Two registers hold a pair, and a third
 * the running sum.
 */
static void
sum_of_pairs(Block &b)
{
   for (int i = 0; i < 8; i++)
      b.op({}, 1, 4);
   uint32_t sum = b.op({0, 1});
   for (uint32_t i = 2; i < 8; i += 2)
      sum = b.op({sum, b.op({i, i + 1})});
}

TEST(CriticalPath, StartsTheLongestLatencyFirstAndFillsItsShadow)
{
   Block b;
   b.op();
   b.op({0});
   b.op({}, 1, 3);
   b.op({2});
   EXPECT_EQ(b.by(SCHED_POLICY_CRITICAL_PATH), (Order{2, 0, 1, 3}));
}

TEST(GoodmanHsu, HidesLatencyBelowTheThresholdAndSavesRegistersAbove)
{
   Block b;
   sum_of_pairs(b);
   EXPECT_EQ(b.by(SCHED_POLICY_GOODMAN_HSU, 100), b.by(SCHED_POLICY_CRITICAL_PATH));
   EXPECT_EQ(b.length(b.by(SCHED_POLICY_GOODMAN_HSU, 100)), 15u);
   EXPECT_EQ(b.pressure(b.by(SCHED_POLICY_GOODMAN_HSU, 100)), 8u);
   EXPECT_EQ(b.pressure(b.by(SCHED_POLICY_GOODMAN_HSU, 4)), 4u);
}

TEST(GoodmanHsu, FreesThenFinishesThenHolds)
{
   Block b;
   const uint32_t shared = b.op(), single = b.op(), big = b.op({}, 2);
   const uint32_t gate = b.op({shared}, 0);
   sched_add_dep(b.builder, single, gate, 1);
   sched_add_dep(b.builder, big, gate, 1);
   const uint32_t grows = b.op({gate}), holds = b.op({gate, single});
   const uint32_t finishes = b.op({gate, shared}), frees = b.op({gate, big});
   b.op({grows, holds, finishes, frees});

   for (const sched_policy policy : {SCHED_POLICY_GOODMAN_HSU, SCHED_POLICY_MIN_PRESSURE}) {
      const Order order = b.by(policy, 0);
      EXPECT_EQ(Order(order.begin() + 4, order.end() - 1), (Order{frees, finishes, holds, grows}));
   }
}

TEST(MinPressure, IgnoresTheThreshold)
{
   Block b;
   sum_of_pairs(b);
   EXPECT_EQ(b.pressure(b.by(SCHED_POLICY_MIN_PRESSURE, 100)), 3u);
}

TEST(MinPressure, PacesThousandsOfReadyLoads)
{
   Block b;
   for (int i = 0; i < 3000; i++)
      b.op();
   uint32_t sum = 0;
   for (uint32_t i = 1; i < 3000; i++)
      sum = b.op({sum, i});
   EXPECT_EQ(b.pressure(b.by(SCHED_POLICY_MIN_PRESSURE)), 2u);
}

TEST(NearestUse, TakesTheValueThatIsWantedFirst)
{
   Block b;
   const uint32_t late = b.op(), soon = b.op();
   b.op({b.op({soon}), late});
   EXPECT_EQ(b.by(SCHED_POLICY_NEAREST_USE), (Order{1, 2, 0, 3}));
}

TEST(NearestUse, DelaysOutputs)
{
   Block b;
   const uint32_t output = b.op({}, 1, 1, SCHED_NODE_OUTPUT), other = b.op();
   b.op({output, other});
   EXPECT_EQ(b.by(SCHED_POLICY_NEAREST_USE), (Order{1, 0, 2}));
}

TEST(NearestUse, FinishesAPartlyBuiltVector)
{
   for (const uint32_t flags : {0, (int)SCHED_NODE_GATHER}) {
      Block b;
      const uint32_t x = b.op(), other = b.op({x}), y = b.op();
      b.op({other}, 0);
      b.op({x, y}, 2, 1, flags);
      EXPECT_EQ(b.by(SCHED_POLICY_NEAREST_USE)[1], flags ? y : other);
   }
}

TEST(Sarkar, EvaluatesTheHungrierOperandFirst)
{
   Block b;
   const uint32_t leaf = b.op(), x = b.op(), y = b.op();
   b.op({leaf, b.op({x, y})});
   EXPECT_EQ(b.pressure(b.by(SCHED_POLICY_SOURCE)), 3u);
   EXPECT_EQ(b.by(SCHED_POLICY_SARKAR), (Order{1, 2, 3, 0, 4}));
}

TEST(Sarkar, IsOptimalOnTrees)
{
   for (uint32_t seed = 0; seed < 40; seed++) {
      Block b;
      std::mt19937 generator(seed);
      Order roots;
      for (int i = 0; i < 5; i++)
         roots.push_back(b.op());
      while (roots.size() > 1) {
         Order operands;
         for (uint32_t n = 2 + generator() % 2; n > 0 && !roots.empty(); n--) {
            const auto at = roots.begin() + (int)(generator() % roots.size());
            operands.push_back(*at);
            roots.erase(at);
         }
         roots.push_back(b.op(operands));
      }

      uint32_t least = UINT32_MAX;
      b.for_every_legal_order([&](const Order &o) { least = std::min(least, b.pressure(o)); });
      ASSERT_EQ(b.pressure(b.by(SCHED_POLICY_SARKAR)), least) << seed;
   }
}

TEST(Sarkar, ChargesASharedOperandByTheFraction)
{
   /* Each side has two operands, but the first shares its own, so it needs less and goes last. */
   Block b;
   const uint32_t s = b.op(), t = b.op(), cheap = b.op({s, t});
   const uint32_t x = b.op(), y = b.op(), dear = b.op({x, y});
   b.op({b.op({cheap, dear}), s, t});
   const Order order = b.by(SCHED_POLICY_SARKAR);
   EXPECT_EQ(Order(order.begin(), order.begin() + 3), (Order{x, y, dear}));
}

TEST(Lifo, TakesTheNewestThenTheLongestThenTheFirst)
{
   Block b;
   b.op();
   b.op();
   b.op({}, 1, 9);
   b.op({2});
   b.op({2}, 1, 2);
   b.op({4});
   EXPECT_EQ(b.by(SCHED_POLICY_LIFO), (Order{2, 4, 5, 3, 0, 1}));
}

TEST(Lifo, HonoursTheBackEndsPreferenceWithinAnAge)
{
   Block b;
   b.op({b.op({}, 1, 9)});
   b.op({}, 1, 1, SCHED_NODE_PREFER);
   EXPECT_EQ(b.by(SCHED_POLICY_LIFO), (Order{2, 0, 1}));
}

TEST(Random, DependsOnTheSeedAloneAndReachesEveryOrder)
{
   Block b;
   for (int i = 0; i < 4; i++)
      b.op();
   std::set<Order> seen;
   for (uint32_t seed = 0; seed < 300; seed++) {
      const Order order = b.by(SCHED_POLICY_RANDOM, SCHED_NONE, seed);
      ASSERT_EQ(order, b.by(SCHED_POLICY_RANDOM, SCHED_NONE, seed));
      seen.insert(order);
   }
   EXPECT_EQ(seen.size(), 24u);
}

TEST(Policies, IssueEagerNodesAtOnce)
{
   Block b;
   b.op({b.op({}, 1, 5)});
   const uint32_t eager = b.op({}, 1, 1, SCHED_NODE_EAGER);
   for (int policy = SCHED_POLICY_GOODMAN_HSU; policy < SCHED_POLICY_RANDOM; policy++)
      EXPECT_EQ(b.by((sched_policy)policy)[0], eager) << sched_policy_name((sched_policy)policy);
}

TEST(Policies, AreLegalOnAnyGraph)
{
   for (uint32_t seed = 0; seed < 120; seed++) {
      Block b;
      b.randomise(seed, seed * 3);
      for (int policy = SCHED_POLICY_SOURCE; policy <= SCHED_POLICY_RANDOM; policy++) {
         const Order order = b.by((sched_policy)policy, seed % 20, seed);
         ASSERT_TRUE(sched_order_is_legal(b.graph(), order.data())) << seed << " " << policy;
      }
   }
}
