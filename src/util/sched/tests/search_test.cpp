/* SPDX-License-Identifier: MIT */

#include <algorithm>
#include <thread>

#include "block.h"

/* An adapter whose callbacks are lambdas. */
struct Adapter {
   std::function<bool(uint32_t *)> realize;
   std::function<sched_cost(const uint32_t *)> cost;
   std::function<void(sched_search *)> plan;
   unsigned keeps = 0;

   sched_result solve(Block &b, sched_problem problem)
   {
      problem.ctx = this;
      problem.keep = [](void *self) { ((Adapter *)self)->keeps++; };
      if (realize)
         problem.realize = [](void *self, uint32_t *o) { return ((Adapter *)self)->realize(o); };
      if (cost)
         problem.cost = [](const void *self, const uint32_t *o) {
            return ((Adapter *)self)->cost(o);
         };
      if (plan)
         problem.plan = [](void *self, sched_search *s) { ((Adapter *)self)->plan(s); };
      return sched_solve(&b.run, &problem);
   }
};

static void
every_step(sched_search *search)
{
   sched_try_policy(search, SCHED_POLICY_GOODMAN_HSU);
   sched_try_advance(search, sched_search_best(search)->order, nullptr, "advance");
}

TEST(Best, NeverLosesToAPolicy)
{
   for (uint32_t seed = 0; seed < 60; seed++) {
      Block b;
      b.randomise(seed, seed);
      const sched_problem problem = b.problem(seed % 16);
      const sched_result best = sched_solve(&b.run, &problem);
      ASSERT_TRUE(sched_order_is_legal(b.graph(), best.order));
      ASSERT_EQ(best.cost.cost, b.length(b.order_of(best)));
      for (int policy = SCHED_POLICY_SOURCE; policy < SCHED_POLICY_RANDOM; policy++) {
         b.run.policy = (sched_policy)policy;
         sched_cost forced = sched_solve(&b.run, &problem).cost;
         forced.tie = best.cost.tie;
         ASSERT_FALSE(sched_cost_less(forced, best.cost)) << seed << " " << policy;
      }
   }
}

TEST(Best, FollowsTheAdaptersCost)
{
   Block b;
   for (int i = 0; i < 3; i++)
      b.op();
   Adapter adapter;
   adapter.cost = [](const uint32_t *order) { return sched_cost{0, order[0] == 1 ? 0u : 5u, 0}; };
   adapter.plan = [](sched_search *search) {
      for (const Order &order : {Order{0, 1, 2}, Order{2, 1, 0}, Order{1, 0, 2}})
         sched_try_order(search, order.data(), "offered");
   };
   const sched_result result = adapter.solve(b, b.problem());
   EXPECT_EQ(result.order[0], 1u);
   EXPECT_TRUE(result.optimal);
   EXPECT_EQ(adapter.keeps, 2u);
}

TEST(Best, StopsAtTheBound)
{
   Block b;
   b.randomise(2, 50);
   Adapter adapter;
   unsigned calls = 0;
   adapter.cost = [&](const uint32_t *) { return sched_cost{0, 7, calls++}; };
   sched_problem problem = b.problem();
   problem.bound.cost = 7;
   EXPECT_STREQ(adapter.solve(b, problem).winner, "source");
   EXPECT_EQ(calls, 1u);
}

TEST(Best, KeepsTheOrderThatWasRealized)
{
   Block b(SCHED_POLICY_SOURCE);
   b.op();
   b.op();
   Adapter adapter;
   adapter.realize = [](uint32_t *order) {
      std::swap(order[0], order[1]);
      return true;
   };
   EXPECT_EQ(b.order_of(adapter.solve(b, b.problem())), (Order{1, 0}));
}

TEST(Best, AWithdrawnOrderCannotWin)
{
   Block b;
   b.op();
   b.op();
   Adapter adapter;
   adapter.realize = [](uint32_t *order) { return order[0] == 0; };
   adapter.cost = [](const uint32_t *order) { return sched_cost{0, order[1], 0}; };
   adapter.plan = [](sched_search *search) {
      sched_try_order(search, Order{0, 1}.data(), "dearer");
      sched_try_order(search, Order{1, 0}.data(), "withdrawn");
   };
   EXPECT_STREQ(adapter.solve(b, b.problem()).winner, "dearer");
}

TEST(Best, WorkIsLinearInTheBlock)
{
   for (const uint32_t count : {500, 5000}) {
      Block b;
      b.randomise(4, count);
      Adapter adapter;
      adapter.plan = [](sched_search *search) {
         sched_try_policy(search, SCHED_POLICY_MIN_PRESSURE);
         for (unsigned i = 0; i < 1000; i++)
            sched_try_advance(search, sched_search_best(search)->order, nullptr, "advance");
      };
      EXPECT_FALSE(adapter.solve(b, b.problem(4)).optimal);
      EXPECT_LT(b.run.work, (uint64_t)count * SCHED_DEFAULT_BUDGET * 3);
   }
}

TEST(Best, ADeepChainNeedsNoStack)
{
   Block b;
   const uint32_t count = 100000;
   b.op({}, 1, 2);
   for (uint32_t i = 1; i < count; i++)
      b.op({i - 1}, 1, 2);
   EXPECT_EQ(b.length(b.by(SCHED_POLICY_SARKAR)), 2 * count - 1);
}

TEST(Best, WithoutAPlanKeepsTheSourceOrder)
{
   Block b;
   b.randomise(1, 20);
   sched_problem problem = b.problem();
   problem.plan = nullptr;
   EXPECT_EQ(b.order_of(sched_solve(&b.run, &problem)), b.by(SCHED_POLICY_SOURCE));
}

TEST(Search, ToleratedOverflowLetsAShorterOrderWin)
{
   for (const uint64_t tolerated : {2, 3}) {
      Block b;
      b.op();
      b.op();
      Adapter adapter;
      adapter.cost = [](const uint32_t *order) { return sched_cost{3 * order[0], order[1], 0}; };
      adapter.plan = [&](sched_search *search) {
         sched_try_order(search, Order{0, 1}.data(), "fits");
         sched_search_tolerate(search, tolerated);
         sched_try_order(search, Order{1, 0}.data(), "shorter");
      };
      EXPECT_STREQ(adapter.solve(b, b.problem()).winner, tolerated == 3 ? "shorter" : "fits");
   }
}

static uint32_t
digest_of_schedules()
{
   uint32_t digest = 0;
   for (uint32_t seed = 0; seed < 40; seed++) {
      Block b(seed % 4 ? SCHED_POLICY_BEST : SCHED_POLICY_RANDOM);
      b.randomise(seed, 5 * seed);
      Adapter adapter;
      if (seed % 2)
         adapter.plan = every_step;
      for (const uint32_t node : b.order_of(adapter.solve(b, b.problem(seed))))
         digest = digest * 31 + node;
   }
   return digest;
}

/* The portability tests compare the recorded digest between architectures. */
TEST(Search, GivesTheSameSchedulesOnAnyThread)
{
   const uint32_t expected = digest_of_schedules();
   Order digests(4);
   std::vector<std::thread> threads;
   for (uint32_t &digest : digests)
      threads.emplace_back([&digest] { digest = digest_of_schedules(); });
   for (std::thread &thread : threads)
      thread.join();
   EXPECT_EQ(digests, Order(4, expected));
   RecordProperty("digest", std::to_string(expected));
}
