/* SPDX-License-Identifier: MIT */

/* The binary against what the driver tells the hardware. */

#include "case.h"

static const std::string end = " | end | nop | nop", last = "thrsw | thrsw | nop | ";

TEST(QpuDispatch, OneSwitchIsTheLast)
{
   expect_caught(BOTH, "last-switch", "nop", "thrsw | {thrsw/nop} | nop" + end);
   expect_caught(BOTH, "last-switch", "nop", "thrsw | {nop/thrsw} | nop | " + last + end);
   EXPECT_EQ(verdict(V42, "nop", last, [](auto &, auto &b) { b.starts_in_last_section = true; }),
             "last-switch");
   EXPECT_EQ(verdict(V42, "nop", "nop", [](auto &, auto &b) { b.starts_in_last_section = false; }),
             "last-switch");
}

TEST(QpuDispatch, TheLastSwitchRunsOnce)
{
   const std::string slots = " | nop | nop | nop | -- | ";
   expect_caught(BOTH, "last-switch", "b.anya 2 | -- | --",
                 "b.anya 2" + slots + "{-- | " + last + "/" + last + "--}" + end);
   expect_caught(BOTH, "last-switch", "-- | b.anya 1 | --",
                 "{" + last + "--/-- | " + last + "} | b.anya 1" + slots + end);
}

TEST(QpuDispatch, TlbWaitsForTheScoreboard)
{
   const auto on_first = [](auto &, auto &b) { b.locks_on_first_thrsw = true; };
   const std::string first = "thrsw | nop | nop | ";

   expect_caught(BOTH, "scoreboard", "mov tlb, rf4", "thrsw | thrsw | {nop/} | mov tlb, rf4");
   expect_caught(BOTH, "scoreboard", "ldtlb rf4", "thrsw | nop | {nop/} | ldtlb rf4", on_first);
   EXPECT_EQ(verdict(V42, "ldtlb rf4", first + "ldtlb rf4"), "scoreboard");
   EXPECT_EQ(verdict(V42, "mov tlb, rf4", first + "mov tlb, rf4", on_first), "scoreboard");
}

/* Eight QPUs of two threads hold the 16 batches of the largest group that the drivers allow. */
TEST(QpuDispatch, AWorkGroupWithABarrierIsResident)
{
   const auto judge = [](const std::string &op, unsigned threads, unsigned size) {
      return verdict(V42, op + " | thrsw", op + " | " + last, [=](auto &, auto &b) {
         b.threads = threads;
         b.work_group_size = size;
      });
   };

   EXPECT_EQ(judge("barrierid syncb", 2, 256), "");
   EXPECT_EQ(judge("barrierid syncb", 2, 257), "residency");
   EXPECT_EQ(judge("barrierid syncb", 4, 257), "");
   EXPECT_EQ(judge("nop", 2, 257), "");
   EXPECT_EQ(judge("nop", 1, 16), "residency");
}
