/* SPDX-License-Identifier: MIT */

/* The policies, the statistics and the cost of the search, on generated blocks. */

#include <random>

#include "program.h"

class Search : public Program {
protected:
   /* Arithmetic, selects and lookups that keep `live` registers in use to the end. */
   void generate(unsigned seed, unsigned steps, unsigned live);
   /* Schedules the program, and returns what `switches` made the scheduler print. */
   std::string report(const char *switches);
};

FOR_BOTH_VERSIONS(Search);

void
Search::generate(unsigned seed, unsigned steps, unsigned live)
{
   std::minstd_rand random(seed + 1);
   const qreg scratch = rf(31);

   restart();
   for (unsigned step = 0; step < steps; step++) {
      const qreg a = rf(1 + random() % live), b = rf(1 + random() % live);
      const qreg dst = rf(1 + random() % live);

      switch (random() % 8) {
      case 0:
         uniform(scratch, random() % 16);
         vir_FMUL_dest(c, dst, a, scratch);
         break;
      case 1:
         constant(scratch, random() % 3);
         vir_ADD_dest(c, dst, a, scratch);
         break;
      case 2:
         test_zero(a);
         vir_FSUB_dest(c, scratch, a, b);
         vir_MOV_cond(c, V3D_QPU_COND_IFA, dst, scratch);
         break;
      case 3:
         vir_RECIP_dest(c, dst, a);
         break;
      case 4:
         lookup(a);
         thrsw();
         ldtmu(dst);
         break;
      case 5:
         vir_FMUL_dest(c, dst, a, b);
         break;
      case 6:
         vir_MOV_dest(c, dst, a);
         break;
      default:
         vir_FADD_dest(c, dst, a, b);
      }
   }

   thrsw(true);
   for (unsigned i = 0; i < live; i++)
      store(rf(1 + i));
}

std::string
Search::report(const char *switches)
{
   setenv("MESA_SCHED_DEBUG", switches, 1);
   testing::internal::CaptureStderr();
   schedule();
   return testing::internal::GetCapturedStderr();
}

static long
field(const std::string &stats, const std::string &name)
{
   return std::stol(stats.substr(stats.find(" " + name + "=") + name.size() + 2));
}

TEST_P(Search, EveryPolicyIsLegalAndKeepsToTheBound)
{
   for (const std::string policy : {"best", "source", "goodman-hsu", "min-pressure",
                                    "critical-path", "nearest-use", "sarkar", "lifo", "random"}) {
      setenv("MESA_SCHED_POLICY", ("qpu=" + policy).c_str(), 1);

      for (unsigned seed = 0; seed < 30; seed++) {
         generate(seed, 2 + 2 * seed, 1 + seed);
         const std::string stats = report("check,stats");

         EXPECT_EQ(field(stats, "cost"), cycles());
         EXPECT_LE(field(stats, "bound"), cycles());
         EXPECT_TRUE(policy == "best" || stats.find("policy=" + policy) != std::string::npos);
      }
   }
}

TEST_P(Search, BestBeatsTheSourceOrder)
{
   int total[2] = {};

   for (unsigned best = 0; best < 2; best++) {
      setenv("MESA_SCHED_POLICY", best ? "best" : "source", 1);
      for (unsigned seed = 0; seed < 20; seed++) {
         generate(seed, 60, 12);
         schedule();
         total[best] += cycles();
      }
   }
   EXPECT_LT(total[1], total[0]);
}

TEST_P(Search, TheSameInputGivesTheSameCode)
{
   generate(1, 200, 20);
   schedule();
   const std::vector<std::string> first = code;

   generate(1, 200, 20);
   schedule();
   EXPECT_EQ(code, first);
}

TEST_P(Search, AChainIsProvedOptimal)
{
   for (unsigned i = 0; i < 10; i++)
      vir_FADD_dest(c, rf(4), rf(4), rf(5));
   for (unsigned i = 0; i < 4; i++)
      store(rf(4));

   EXPECT_EQ(field(report("check,stats"), "optimal"), 1);
}

TEST_P(Search, TheTraceNamesTheInstructions)
{
   vir_FMAX_dest(c, port(V3D_QPU_WADDR_TMUD), rf(4), rf(5));

   EXPECT_NE(report("check,trace").find("fmax tmud, rf4, rf5"), std::string::npos);
}

TEST_P(Search, WorkGrowsLinearly)
{
   generate(1, 400, 30);
   const long small = field(report("check,stats"), "work");
   generate(1, 4000, 30);

   EXPECT_LE(field(report("check,stats"), "work"), 12 * small);
}

#if MESA_DEBUG
TEST_P(Search, TheCheckerCatchesTheIllegalPolicy)
{
   setenv("MESA_SCHED_POLICY", "qpu=illegal", 1);

   for (unsigned seed = 0; seed < 8; seed++) {
      generate(seed, 100, 4 + 3 * seed);
      EXPECT_DEATH(schedule(), "sched check failed: qpu");
   }
}
#endif
