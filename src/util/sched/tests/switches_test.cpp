/* SPDX-License-Identifier: MIT */

#include <cstdlib>
#include <map>
#include <set>
#include <string>
#include <tuple>

#include "sched/check.h"
#include "sched/fallback.h"
#include "util/sched/configure/sched_config.h"

#include "block.h"

using Settings = std::map<sched_setting, const char *>;

static const sched_shader SHADER = {"7ab0", "FS"};

static sched_options
parsed(const Settings &settings)
{
   sched_options options = {};
   char error[SCHED_OPTIONS_ERROR_SIZE] = "";
   for (const auto &[setting, text] : settings)
      EXPECT_TRUE(sched_options_set(&options, setting, text, true, error)) << error;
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
      const sched_options options =
         parsed({{SCHED_SETTING_DEBUG, "stats,trace"}, {SCHED_SETTING_POLICY, text}});
      EXPECT_EQ(options.debug, (unsigned)(SCHED_DEBUG_STATS | SCHED_DEBUG_TRACE));
      EXPECT_EQ(options.policy[SCHED_PASS_IR3], SCHED_POLICY_RANDOM);
      EXPECT_EQ(options.seed[SCHED_PASS_IR3], 7u);
      EXPECT_EQ(options.policy[SCHED_PASS_IR3_POST], SCHED_POLICY_LIFO);
   }
}

TEST(Options, AnErrorNamesTheWordAndChangesNothing)
{
   const std::string too_long(300, 'a');
   const std::tuple<sched_setting, const char *, const char *> cases[] = {
      {SCHED_SETTING_DEBUG, "trace,chek", "\"chek\""},
      {SCHED_SETTING_POLICY, "lifo,fastest", "\"fastest\""},
      {SCHED_SETTING_POLICY, "illegal", "\"illegal\""},
      {SCHED_SETTING_POLICY, too_long.c_str(), "choose from best"},
      {SCHED_SETTING_POLICY, "ir=best", "\"ir\""},
      {SCHED_SETTING_POLICY, "qpu=", "policy \"\""},
      {SCHED_SETTING_POLICY, "random:-1", "\"-1\""},
      {SCHED_SETTING_POLICY, "random:", "seed \"\""},
      {SCHED_SETTING_POLICY, "random:1x,lifo", "\"1x\""},
      {SCHED_SETTING_POLICY, "random:99999999999999999999", "64-bit"},
      {SCHED_SETTING_SHADER_LO, "0x12", "\"0x12\""},
      {SCHED_SETTING_SHADER_HI, too_long.c_str(), "64 hexadecimal"},
      {SCHED_SETTING_BLOCK_LO, "1,2", "more than one"},
      {SCHED_SETTING_BLOCK_HI, "-1", "\"-1\""},
      {SCHED_SETTING_SOFTPIPE, "ture", "\"ture\""},
   };
   for (const auto &[setting, text, named] : cases) {
      sched_options options = {};
      char error[SCHED_OPTIONS_ERROR_SIZE];
      ASSERT_FALSE(sched_options_set(&options, setting, text, false, error)) << text;
      EXPECT_PRED2(has, error, named);
      EXPECT_EQ(sched_options_cache_key(&options) | options.debug, 0u) << text;
   }
}

TEST(Options, OnlySwitchesThatChangeCodeChangeTheCacheKey)
{
   const auto key = [](const Settings &settings) {
      const sched_options options = parsed(settings);
      return sched_options_cache_key(&options);
   };
   EXPECT_EQ(key({{SCHED_SETTING_DEBUG, "check"},
                  {SCHED_SETTING_POLICY, "best"},
                  {SCHED_SETTING_SOFTPIPE, "False"}}),
             0u);

   std::set<uint64_t> keys = {0};
   for (const char *flag : {"nocheck", "fallback"})
      EXPECT_TRUE(keys.insert(key({{SCHED_SETTING_DEBUG, flag}})).second) << flag;
   for (const char *policy :
        {"lifo", "gp=lifo", "elk=lifo", "stock", "random", "random:1", "best:1"})
      EXPECT_TRUE(keys.insert(key({{SCHED_SETTING_POLICY, policy}})).second) << policy;
   for (int setting = SCHED_SETTING_SHADER_LO; setting < SCHED_SETTING_COUNT; setting++)
      EXPECT_TRUE(keys.insert(key({{(sched_setting)setting, "1"}})).second) << setting;
}

/* Sets variables for as long as it lives. */
struct Environment {
   explicit Environment(const Settings &settings)
   {
      for (const auto &[setting, text] : settings)
         setenv(sched_setting_variable(setting), text, 1);
   }

   ~Environment()
   {
      for (int setting = 0; setting < SCHED_SETTING_COUNT; setting++)
         unsetenv(sched_setting_variable((sched_setting)setting));
   }
};

/* A tree with only the engine gives every pass to stock, whatever the range. */
#if SCHED_HAVE_NIR_SCHEDULER

TEST(Ranges, AShaderOutsideGetsStockAndBoundsMayBePrefixes)
{
   const auto is_stock = [](const char *lo, const char *hi) {
      const Environment set({{SCHED_SETTING_SHADER_LO, lo}, {SCHED_SETTING_SHADER_HI, hi}});
      return sched_is_stock(SCHED_PASS_NIR, SHADER);
   };
   EXPECT_FALSE(is_stock("", ""));
   EXPECT_FALSE(is_stock("7AB0", "7ab0"));
   EXPECT_FALSE(is_stock("7", "7"));
   EXPECT_TRUE(is_stock("7ab1", ""));
   EXPECT_TRUE(is_stock("", "7aa"));
   EXPECT_TRUE(is_stock("8", "6"));
}

TEST(Ranges, ABlockOutsideGetsSourceAndSoDoesTheWholeShader)
{
   /* The first letter of the policy for the whole shader, and then for each of four blocks. */
   const auto policies = [](const char *lo, const char *hi) {
      const Environment set({{SCHED_SETTING_BLOCK_LO, lo}, {SCHED_SETTING_BLOCK_HI, hi}});
      sched_run run;
      sched_run_begin(&run, SCHED_PASS_NIR, SHADER, 4, false);
      std::string letters(1, *sched_policy_name(run.policy));
      for (uint32_t block = 0; block < 4; block++) {
         sched_run_enter_block(&run, block);
         letters += *sched_policy_name(run.policy);
      }
      return letters;
   };
   EXPECT_EQ(policies("", ""), "bbbbb");
   EXPECT_EQ(policies("0", "3"), "bbbbb");
   EXPECT_EQ(policies("0", "18446744073709551615"), "bbbbb");
   EXPECT_EQ(policies("1", "2"), "ssbbs");
   EXPECT_EQ(policies("", "0"), "sbsss");
   EXPECT_EQ(policies("3", "2"), "sssss");
}

#endif

TEST(CheckDeathTest, AFaultNamesItsPassRuleAndShader)
{
   const Environment set(Settings{{SCHED_SETTING_DEBUG, "check"}});
   sched_check *check = sched_check_begin(nullptr, SCHED_PASS_QPU, SHADER);
   EXPECT_DEATH(sched_check_fail(check, "a-rule", "at %d", 3),
                "sched check failed: qpu: a-rule\nat 3\nsched check shader: shader=7ab0 stage=FS");
   ralloc_free(check);
}

TEST(Check, OnlyNocheckTurnsItOff)
{
   const auto is_on = [](const char *flags) {
      const Environment set(Settings{{SCHED_SETTING_DEBUG, flags}});
      return sched_check_is_on();
   };
   EXPECT_TRUE(is_on(""));
   EXPECT_FALSE(is_on("nocheck"));
   EXPECT_TRUE(is_on("nocheck,check"));
}

TEST(Check, AFaultMakesTheNextCompileStockAndUnchecked)
{
   sched_check *check = sched_check_begin(nullptr, SCHED_PASS_QPU, SHADER);
   check->aborts = false;
   EXPECT_FALSE(sched_fallback_begin());

   const bool was_stock = sched_is_stock(SCHED_PASS_NIR, SHADER);
   sched_check_fail(check, "a-rule", "at %d", 3);
   ASSERT_TRUE(sched_fallback_begin());
   EXPECT_TRUE(sched_is_stock(SCHED_PASS_NIR, SHADER));
   EXPECT_FALSE(sched_check_is_on());
   EXPECT_FALSE(sched_fallback_begin());

   sched_fallback_end();
   EXPECT_EQ(sched_is_stock(SCHED_PASS_NIR, SHADER), was_stock);
   EXPECT_TRUE(sched_check_is_on());
   ralloc_free(check);
}

static std::string
output_under(const char *debug)
{
   Block b;
   const Environment set(Settings{{SCHED_SETTING_DEBUG, debug}});
   sched_run_begin(&b.run, SCHED_PASS_GP, SHADER, 3, false);
   b.run.requested = SCHED_POLICY_CRITICAL_PATH;
   sched_run_enter_block(&b.run, 2);

   /* A builder keeps the dependencies for a trace only if its run is traced. */
   b.builder = sched_builder_create(b.mem_ctx, &b.run);
   b.op();
   b.op({b.op({}, 1, 3)});
   sched_problem problem = b.problem();
   problem.print_node = [](void *, uint32_t node, FILE *out) {
      fprintf(out, "op\t\"%u\"\n", node);
   };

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
   EXPECT_PRED2(has, trace, " shader=7ab0 stage=FS ir_block=2\n");
   EXPECT_PRED2(has, trace, "winner 0 (least stall)");
   EXPECT_PRED2(has, trace, "winner 2 (only candidate) after a stall of 1 behind 1");
}

TEST(Debug, StatsGiveCostAndBound)
{
   const std::string stats = output_under("stats");
   EXPECT_PRED2(has, stats, "sched stats: pass=gp blocks=1 optimal=1 cost=4 bound=4 peak=1 work=");
   EXPECT_PRED2(has, stats, " policy=critical-path:1 shader=7ab0 stage=FS ir_blocks=3\n");
}

TEST(Debug, ExplainQuotesItsText)
{
   EXPECT_PRED2(has, output_under("explain"),
                R"({"node": 2, "text": "op \"2\"", "cycle": 3, "cycles": 1, "stall": 1,)");
}
