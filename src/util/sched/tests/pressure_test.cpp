/* SPDX-License-Identifier: MIT */

/* The pressure profile, compaction and slides, against the engine's plain model of an order. */

#include <algorithm>

#include "block.h"

namespace {

bool
contains(const Order &order, uint32_t node)
{
   return std::find(order.begin(), order.end(), node) != order.end();
}

/* The pressure before each node of `base` that is not issued, if they follow `issued` in turn. */
std::vector<std::pair<uint32_t, uint32_t>>
pressure_ahead(Block &block, const Order &base, const Order &issued)
{
   Order whole = issued;
   std::copy_if(base.begin(), base.end(), std::back_inserter(whole),
                [&](uint32_t node) { return !contains(issued, node); });
   Order before(whole.size() + 1, block.graph()->entry_pressure);
   sched_order_pressure(block.graph(), whole.data(), before.data() + 1);

   std::vector<std::pair<uint32_t, uint32_t>> ahead;
   for (size_t i = issued.size(); i < whole.size(); i++)
      ahead.emplace_back(whole[i], before[i]);
   return ahead;
}

} /* namespace */

TEST(Tracker, TakesNodesBackInAnyOrder)
{
   for (uint32_t seed = 0; seed < 60; seed++) {
      Block block;
      block.randomise(seed, 20);
      Order order = block.by(SCHED_POLICY_SOURCE), after(20);
      sched_order_pressure(block.graph(), order.data(), after.data());

      sched_tracker tracker = sched_tracker_create(block.mem_ctx, block.graph());
      for (const uint32_t node : order)
         sched_tracker_issue(&tracker, node);
      std::shuffle(order.begin() + 10, order.end(), std::mt19937(seed));
      for (uint32_t step = 10; step < 20; step++)
         sched_tracker_take_back(&tracker, order[step]);
      ASSERT_EQ(tracker.pressure, after[9]) << seed;
   }
}

TEST(Profile, MatchesTheModelThroughIssuesAndRefusals)
{
   unsigned refused = 0, granted = 0;
   for (uint32_t seed = 0; seed < 60; seed++) {
      Block block;
      block.randomise(seed, 1 + seed);
      const Order base = block.by(SCHED_POLICY_SOURCE);
      sched_profile *profile =
         sched_profile_create(block.mem_ctx, block.graph(), base.data(), true);
      std::mt19937 generator(seed);

      Order issued;
      while (issued.size() < base.size()) {
         const auto ahead = pressure_ahead(block, base, issued);
         uint32_t peak = 0;
         Order group;
         for (const auto &[node, pressure] : ahead) {
            peak = std::max(peak, pressure);
            const int32_t growth = sched_tracker_growth(&profile->now, node);
            ASSERT_TRUE(sched_profile_fits(profile, node, peak + std::max(growth, 0))) << seed;
            ASSERT_TRUE(growth <= 0 || !sched_profile_fits(profile, node, peak + growth - 1))
               << seed;
            if (group.size() < 3 && generator() % 8 == 0)
               group.push_back(node);
         }

         if (group.empty()) {
            sched_profile_issue(profile, ahead[0].first);
            issued.push_back(ahead[0].first);
         } else if (sched_profile_try_issue(profile, group.data(), group.size(),
                                            generator() % 30)) {
            issued.insert(issued.end(), group.begin(), group.end());
            granted++;
         } else {
            refused++;
         }
      }
   }
   EXPECT_GT(refused, 50u);
   EXPECT_GT(granted, 50u);
}

TEST(Profile, OneThatIsNotExactNeverPromisesTooMuch)
{
   unsigned loose = 0;
   for (uint32_t seed = 0; seed < 40; seed++) {
      Block block;
      block.randomise(seed, 1 + seed);
      const Order base = block.by(SCHED_POLICY_SOURCE);
      sched_profile *profile =
         sched_profile_create(block.mem_ctx, block.graph(), base.data(), false);

      Order issued;
      for (const uint32_t next : block.by(SCHED_POLICY_RANDOM, SCHED_NONE, seed)) {
         uint32_t peak = 0;
         for (const auto &[node, pressure] : pressure_ahead(block, base, issued)) {
            peak = std::max(peak, pressure);
            const int32_t growth = sched_tracker_growth(&profile->now, node);
            ASSERT_TRUE(growth <= 0 || !sched_profile_fits(profile, node, peak + growth - 1))
               << seed;
            loose += growth > 0 && !sched_profile_fits(profile, node, peak + growth);
         }
         sched_profile_issue(profile, next);
         issued.push_back(next);
      }
   }
   EXPECT_GT(loose, 0u);
}

TEST(Profile, RefusesWhatFitsNowButNotLater)
{
   Block block;
   const uint32_t wide = block.op({}, 4);
   block.op({wide}, 0);
   const uint32_t late = block.op({}, 2);
   block.op({late}, 0);
   const Order base = block.by(SCHED_POLICY_SOURCE);
   sched_profile *profile = sched_profile_create(block.mem_ctx, block.graph(), base.data(), true);

   EXPECT_EQ(sched_tracker_growth(&profile->now, late), 2);
   EXPECT_FALSE(sched_profile_try_issue(profile, &late, 1, 5));
   EXPECT_TRUE(sched_profile_try_issue(profile, &late, 1, 6));
}

TEST(Compact, FinishesAValueThatNoSingleNodeFrees)
{
   /* Eight values, each with two users that meet again. The given order starts all eight first. */
   Block block;
   Order values;
   for (unsigned i = 0; i < 8; i++)
      values.push_back(block.op({}, 2));
   for (const uint32_t value : values) {
      const uint32_t left = block.op({value}), right = block.op({value});
      block.op({left, right}, 0);
   }

   Order order = block.by(SCHED_POLICY_SOURCE);
   ASSERT_EQ(block.pressure(order), 17u);
   sched_compact_order(block.graph(), order.data());
   EXPECT_EQ(block.pressure(order), 3u);
}

TEST(Compact, StaysLegalAndLowersRandomOrders)
{
   uint64_t before = 0, after = 0;
   for (uint32_t seed = 0; seed < 100; seed++) {
      Block block;
      block.randomise(seed, 3 * seed);
      Order order = block.by(SCHED_POLICY_RANDOM, SCHED_NONE, seed);
      before += block.pressure(order);
      sched_compact_order(block.graph(), order.data());
      ASSERT_TRUE(sched_order_is_legal(block.graph(), order.data())) << "seed " << seed;
      after += block.pressure(order);
   }
   EXPECT_LT(after, before);
}

TEST(Compact, WorkIsLinearWhenOneValueHasEveryUser)
{
   const auto work = [](uint32_t count) {
      Block block;
      const uint32_t shared = block.op();
      uint32_t last = block.op();
      for (uint32_t i = 0; i < count; i++)
         last = block.op({last, shared});
      Order order = block.by(SCHED_POLICY_SOURCE);
      return sched_compact_order(block.graph(), order.data());
   };
   EXPECT_LE(work(10000), 11 * work(1000));
}

TEST(Slide, MovesABumpFromAHighStretchToALowOne)
{
   Block block;
   const uint32_t shared = block.op({});
   const uint32_t wide = block.op({shared}, 8);
   const uint32_t bump = block.op({shared}, 4);
   const uint32_t result = block.op({bump});
   block.op({wide, shared, result}, 0);

   Order order = block.by(SCHED_POLICY_SOURCE);
   ASSERT_EQ(block.pressure(order), 13u);
   sched_slide_order(block.graph(), order.data(), 6);
   EXPECT_EQ(block.pressure(order), 10u);
}

TEST(Slide, StaysLegalAndNeverRaisesItsPrice)
{
   unsigned gains = 0;
   for (uint32_t seed = 1; seed < 100; seed++) {
      Block block;
      block.randomise(seed, 3 * seed);
      Order order = block.by(SCHED_POLICY_RANDOM, SCHED_NONE, seed);
      const uint32_t goal = block.pressure(order) / 2;
      const auto price = [&] {
         Order after(order.size());
         sched_order_pressure(block.graph(), order.data(), after.data());
         uint64_t sum = 0;
         for (const uint32_t pressure : after) {
            const uint64_t over = std::max(pressure, goal) - goal;
            sum += pressure + over * over * over;
         }
         return sum;
      };

      const uint64_t before = price();
      sched_slide_order(block.graph(), order.data(), goal);
      ASSERT_TRUE(sched_order_is_legal(block.graph(), order.data())) << "seed " << seed;
      ASSERT_LE(price(), before) << "seed " << seed;
      gains += price() < before;
   }
   EXPECT_GT(gains, 80u);
}

TEST(Lowest, StopsAtItsGoalAndGoesOnForALowerOne)
{
   /* Eight loads and then their sum. The adapter's start holds four of them at a time. */
   Block block;
   for (unsigned i = 0; i < 8; i++)
      block.op();
   for (uint32_t i = 1, sum = 0; i < 8; i++)
      sum = block.op({sum, i});
   const auto by_halves = [](void *, uint32_t *order) {
      const uint32_t halves[] = {0, 1, 2, 3, 8, 9, 10, 4, 5, 6, 11, 12, 13, 7, 14};
      std::copy(std::begin(halves), std::end(halves), order);
   };
   const sched_start starts[] = {{SCHED_POLICY_BEST, by_halves}, {SCHED_POLICY_SARKAR, nullptr}};

   sched_lowest lowest = sched_lowest_create(block.graph());
   for (const auto &[goal, peak] : {std::pair{8u, 8u}, {5u, 4u}, {4u, 4u}, {0u, 2u}}) {
      sched_lower(&lowest, starts, 2, goal);
      EXPECT_EQ(lowest.peak, peak) << goal;
      EXPECT_EQ(sched_order_pressure(block.graph(), lowest.order, nullptr), peak) << goal;
   }
}

TEST(Lowest, CompactionAndSlidesEachLowerWhatTheStepBeforeLeft)
{
   uint64_t source = 0, compacted = 0, slid = 0;
   for (uint32_t seed = 1; seed < 30; seed++) {
      Block block;
      block.randomise(seed, 5 * seed);
      sched_lowest lowest = sched_lowest_create(block.graph());
      lowest.compacts = true;
      lowest.weighs_excess = seed % 2;
      source += lowest.peak;

      const sched_start start = {SCHED_POLICY_SOURCE, nullptr};
      sched_lower(&lowest, &start, 1, 0);
      compacted += lowest.peak;
      sched_lower_by_slides(&lowest, 0, 0);
      slid += lowest.peak;
      ASSERT_TRUE(sched_order_is_legal(block.graph(), lowest.order)) << seed;
      ASSERT_EQ(sched_order_pressure(block.graph(), lowest.order, nullptr), lowest.peak) << seed;
   }
   EXPECT_LT(compacted, source);
   EXPECT_LT(slid, compacted);
}
