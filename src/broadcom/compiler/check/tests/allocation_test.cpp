/* SPDX-License-Identifier: MIT */

/* Temps in registers and spill slots, across branches and round loops. */

#include "case.h"

static const std::string slots = " | nop | nop | nop | ", thrsw = " | thrsw | nop | nop | ";
static const std::string base = "ldunifrf rf20; spill_size | tidx rf21 | multop -, rf21, rf20 | "
                                "umul24 rf20, rf21, rf20 | eidx rf21 | shl rf21, rf21, 2 | "
                                "add rf20, rf20, rf21 | ldunifrf rf21; spill_offset | "
                                "add rf20, rf20, rf21 | ";

static std::string
address(const std::string &offset, const std::string &cond = "")
{
   return "ldunifrf rf21; #" + offset + " | add" + cond + " tmuau, rf20, rf21; " +
          (cond.empty() ? "#0xffffff7f" : "#0xffffffff");
}

static std::string
spill(const std::string &reg, const std::string &offset, const std::string &cond = "")
{
   return "mov" + cond + " tmud, " + reg + " | " + address(offset, cond) + thrsw + "tmuwt - | ";
}

static std::string
fill(const std::string &reg, const std::string &offset)
{
   return address(offset) + thrsw + "ldtmu " + reg + " | ";
}

TEST(QpuAllocation, TwoTempsInOneRegister)
{
   expect_caught(BOTH, "dataflow", "not t1, rf4 | clz t2, rf4 | stvpmv t1, t2",
                 "not rf5, rf4 | clz {rf6/rf5}, rf4 | stvpmv rf5, {rf6/rf5}");
   expect_caught(BOTH, "dataflow", "mov t1, rf1 | clz t2, rf4 | stvpmv t1, t2",
                 "clz {rf6/rf1}, rf4 | stvpmv rf1, {rf6/rf1}");
}

TEST(QpuAllocation, BothArmsReachTheJoin)
{
   const std::string test = "mov.pushz -, rf4 | b.anya 2";
   expect_caught(
      BOTH, "dataflow", "not t1, rf4 | " + test + " | -- | clz t1, t1 | -- | stvpmv t1, t1",
      "not rf5, rf4 | " + test + slots + "-- | clz {rf5/rf6}, rf5 | -- | stvpmv rf5, rf5");
}

TEST(QpuAllocation, AValueLivesRoundItsLoop)
{
   expect_caught(BOTH, "dataflow",
                 "not t1, rf4 | -- | stvpmv t1, t1 | clz t2, rf4 | mov.pushz -, t2 | b.anya 1 | --",
                 "not rf5, rf4 | -- | stvpmv rf5, rf5 | clz {rf6/rf5}, rf4 | "
                 "mov.pushz -, {rf6/rf5} | b.anya 1" +
                    slots + "--");
}

/* The first two trips cannot tell these apart. */
TEST(QpuAllocation, LoopValuesThatStartEqual)
{
   expect_caught(BOTH, "dataflow",
                 "mov t1, 0 | mov t2, 0 | mov t3, 0 | -- | stvpmv rf4, t1 | mov t1, t2 | "
                 "mov t2, t3 | not t3, t3 | b 1 | --",
                 "mov rf5, 0 | mov rf6, 0 | mov rf7, 0 | -- | stvpmv rf4, rf5 | mov rf5, rf6 | "
                 "{mov rf6, rf7/} | not rf7, rf7 | b 1" +
                    slots + "--");
}

TEST(QpuAllocation, AnAddressThatStartsConstant)
{
   expect_accepted(BOTH, "mov t1, 2 | -- | stvpmv t1, rf4 | add t1, t1, 1 | b 1 | --",
                   "mov rf5, 2 | -- | stvpmv rf5, rf4 | add rf5, rf5, 1 | b 1" + slots + "--");
}

TEST(QpuAllocation, UndefinedLanesMayHoldAnything)
{
   /* rf5 happens to hold what the source gives t2. */
   const std::string source =
      "mov.pushz -, rf4 | mov.ifa t1, rf6 | mov t2, rf5 | mov.ifa t2, rf6 | "
      "not t1, t1 | stvpmv t1, t2";
   expect_caught(BOTH, "dataflow", source,
                 "mov.pushz -, rf4 | {mov rf7, rf5/} | mov.ifa rf5, rf6 | mov.ifa rf7, rf6 | "
                 "not rf5, rf5 | stvpmv rf5, rf7");
   expect_caught(V42, "dataflow", "stvpmv rf4, 0",
                 thrsw + "xor rf5, r1, {r1/r2} | stvpmv rf4, rf5");
   expect_accepted(BOTH, "vfpack t2, t1, rf4 | stvpmv t2, t2",
                   "vfpack rf5, rf9, rf4 | stvpmv rf5, rf5");
}

TEST(QpuAllocation, OnlyOneRegisterCancels)
{
   expect_accepted(BOTH, "mov t1, rf4 | sub t2, t1, rf4 | stvpmv t2, t2",
                   "sub rf5, rf4, rf4 | stvpmv rf5, rf5");
   expect_caught(BOTH, "dataflow", "sub t3, t1, t2 | stvpmv rf4, 0",
                 "sub rf5, rf6, {rf6/rf7} | stvpmv rf4, rf5");
}

TEST(QpuAllocation, ADefinitionThatABranchSkips)
{
   const std::string test = "mov.pushz -, rf4 | b.anya 2";
   const std::string skipped = test + " | -- | ldunifrf s1; #7 | -- | ";

   expect_caught(BOTH, "dataflow", skipped + "stvpmv rf4, s1",
                 test + slots + "-- | -- | ldunifrf rf5; #{7/8} | stvpmv rf4, rf5");
   expect_accepted(BOTH, skipped + "add s2, s1, 1 | stvpmv s1, s2",
                   test + slots + "-- | mov rf5, 7 | -- | stvpmv rf5, 8");

   /* It does not stand in for the same constant that the source loads on every path. */
   expect_caught(BOTH, "vpm-order", skipped + "stvpmv rf4, s1 | stvpmv rf4, 7",
                 test + slots + "-- | mov rf5, 7 | -- | stvpmv rf4, rf5 | stvpmv rf4, {7/rf5}");
}

TEST(QpuAllocation, SpillsAndFills)
{
   const std::string source = "not t1, rf4 | clz t2, rf4 | -- | stvpmv t1, t2";
   const std::string first = base + "not rf5, rf4 | " + spill("rf5", "0") + "clz rf5, rf4 | ";
   const std::string fills = "-- | " + fill("rf6", "0") + fill("rf7", "64") + "stvpmv rf6, rf7";

   expect_caught(BOTH, "dataflow", source, first + spill("rf5", "{64/0}") + fills);
   expect_caught(BOTH, "dataflow", source, first + "{" + spill("rf5", "64") + "/}" + fills);
   expect_caught(BOTH, "spill-size", source, first + spill("rf5", "{64/128}") + fills);
   expect_caught(BOTH, "spill-size", source, first + spill("rf5", "{64/68}") + fills);
   expect_caught(V42, "dataflow", source,
                 first + spill("rf5", "64") + "-- | " + fill("{rf6/r0}", "0") + fill("rf7", "64") +
                    "stvpmv {rf6/r0}, rf7");
}

TEST(QpuAllocation, ASpillStaysOutOfScratchMemory)
{
   const std::string store = base + "mov tmud, rf4 | mov tmua, rf20" + thrsw + "tmuwt - | ";
   expect_caught(BOTH, "dataflow", store, store + spill("rf5", "{64/0}"),
                 [](auto &s, auto &) { s.scratch_size = 64; });
}

TEST(QpuAllocation, AConditionalSpillKeepsTheOtherLanes)
{
   expect_caught(BOTH, "dataflow",
                 "not t1, rf4 | mov.pushz -, rf4 | clz.ifa t1, rf4 | stvpmv t1, t1",
                 base + "not rf5, rf4 | " + spill("rf5", "0") + "mov.pushz -, rf4 | " +
                    "clz.ifa rf6, rf4 | {" + spill("rf6", "0", ".ifa") + "/" + spill("rf6", "0") +
                    "}" + fill("rf6", "0") + "stvpmv rf6, rf6");
}

TEST(QpuAllocation, ASpillIsOneWholeSequence)
{
   const std::string start = base + "mov tmud, rf4 | " + address("0");
   const std::string lookup = "mov tmus, rf4; words 1" + thrsw;

   expect_caught(BOTH, "spill-sequence", "nop", start + thrsw + "{tmuwt -/nop}");
   expect_caught(BOTH, "spill-sequence", "nop", start + thrsw + "{tmuwt -/} | " + fill("rf5", "0"));
   expect_caught(BOTH, "spill-sequence", "nop", start + "{" + thrsw + "/|} tmuwt -");
   expect_caught(BOTH, "spill-sequence", "nop",
                 base + "mov tmuau, rf20; #0xffffff{7f/ff}" + thrsw + "ldtmu rf5");

   const std::string middle = fill("rf5", "0");
   expect_caught(BOTH, "spill-sequence", "mov tmut, rf4 | " + lookup + "ldtmu rf6",
                 base + "{" + middle + "/} mov tmut, rf4 | {/" + middle + "}" + lookup +
                    "ldtmu rf6");
   expect_caught(BOTH, "spill-sequence", lookup + "ldtmu rf6",
                 base + "{" + middle + "/}" + lookup + "{/" + middle + "} ldtmu rf6");
}
