/* SPDX-License-Identifier: MIT */

#include <cstdlib>
#include <set>
#include <string>

#include "sched/check.h"

#include "block.h"

static sched_options
parsed(const char *debug, const char *policy)
{
   sched_options options;
   char error[SCHED_OPTIONS_ERROR_SIZE] = "";
   EXPECT_TRUE(sched_options_parse(&options, debug, policy, error)) << error;
   return options;
}

static bool
has(const std::string &text, const char *part)
{
   return text.find(part) != std::string::npos;
}

TEST(Options, ANamedPassOverridesTheDefaultInEitherOrder)
{
   for (const char *text : {"random:7,ir3-post=lifo", " ir3-post=lifo, random:7,\r\n"}) {
      const sched_options options = parsed("stats,trace", text);
      EXPECT_EQ(options.debug, (unsigned)(SCHED_DEBUG_STATS | SCHED_DEBUG_TRACE));
      EXPECT_EQ(options.policy[SCHED_PASS_IR3], SCHED_POLICY_RANDOM);
      EXPECT_EQ(options.seed[SCHED_PASS_IR3], 7u);
      EXPECT_EQ(options.policy[SCHED_PASS_IR3_POST], SCHED_POLICY_LIFO);
   }
}

TEST(Options, ErrorsNameTheWord)
{
   const char *const cases[][3] = {
      {"trace,chek", "", "\"chek\""},   {"", "fastest", "\"fastest\""},
      {"", "ir=best", "\"ir\""},        {"", "qpu=", "policy \"\""},
      {"", "random:-1", "\"-1\""},      {"", "random:", "seed \"\""},
      {"", "random:1x,lifo", "\"1x\""}, {"", "random:99999999999999999999", "64-bit"},
   };
   for (const auto &bad : cases) {
      sched_options options;
      char error[SCHED_OPTIONS_ERROR_SIZE];
      ASSERT_FALSE(sched_options_parse(&options, bad[0], bad[1], error)) << bad[2];
      EXPECT_PRED2(has, error, bad[2]);
   }
}

TEST(Options, OnlySwitchesThatChangeCodeChangeTheCacheKey)
{
   const auto key = [](const char *debug, const char *policy) {
      const sched_options options = parsed(debug, policy);
      return sched_options_cache_key(&options);
   };
   EXPECT_EQ(key(nullptr, nullptr), 0u);
   EXPECT_EQ(key("check", "best"), 0u);
   std::set<uint64_t> keys = {0};
   for (const char *policy : {"lifo", "gp=lifo", "elk=lifo", "random", "random:1", "best:1"})
      EXPECT_TRUE(keys.insert(key(nullptr, policy)).second) << policy;
}

TEST(OptionsDeathTest, ABadVariableEndsTheProcess)
{
   setenv("MESA_SCHED_POLICY", "fastest", 1);
   EXPECT_EXIT(sched_options_get(), testing::ExitedWithCode(EXIT_FAILURE), "fastest");
   unsetenv("MESA_SCHED_POLICY");
}

TEST(CheckDeathTest, AFaultNamesItsPassAndRule)
{
   EXPECT_DEATH(sched_check_fail("qpu", "a-rule", "at %d", 3),
                "sched check failed: qpu: a-rule\nat 3");
}

static std::string
output_under(const char *debug)
{
   Block b;
   b.op();
   b.op({b.op({}, 1, 3)});
   sched_problem problem = b.problem();
   problem.print_node = [](void *, uint32_t node, FILE *out) {
      fprintf(out, "op\t\"%u\"\n", node);
   };

   setenv("MESA_SCHED_DEBUG", debug, 1);
   sched_run_begin(&b.run, SCHED_PASS_GP, false);
   unsetenv("MESA_SCHED_DEBUG");
   b.run.policy = SCHED_POLICY_CRITICAL_PATH;
   testing::internal::CaptureStderr();
   sched_solve(&b.run, &problem);
   sched_run_end(&b.run);
   return testing::internal::GetCapturedStderr();
}

TEST(Debug, IsSilentByDefault)
{
   EXPECT_EQ(output_under(""), "");
}

TEST(Debug, TraceGivesCandidatesWinnerAndRule)
{
   const std::string trace = output_under("trace");
   EXPECT_PRED2(has, trace, "candidates 0 1; winner 1 (longest path): op \"1\"\n");
   EXPECT_PRED2(has, trace, "winner 0 (least stall)");
   EXPECT_PRED2(has, trace, "winner 2 (only candidate) after a stall of 1 behind 1");
}

TEST(Debug, StatsGiveCostAndBound)
{
   const std::string stats = output_under("stats");
   EXPECT_PRED2(has, stats, "sched stats: pass=gp blocks=1 optimal=1 cost=4 bound=4 peak=1 work=");
   EXPECT_PRED2(has, stats, " policy=critical-path:1\n");
}

TEST(Debug, ExplainQuotesItsText)
{
   EXPECT_PRED2(has, output_under("explain"),
                R"({"node": 2, "text": "op \"2\"", "cycle": 3, "cycles": 1, "stall": 1,)");
}
