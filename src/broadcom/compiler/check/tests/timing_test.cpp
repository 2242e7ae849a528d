/* SPDX-License-Identifier: MIT */

/* Pairing, distances, slots and counts. */

#include "case.h"

static const std::string lock = "thrsw | ", locked = "thrsw | thrsw | nop | ";

static void
expect_apart(Gpus gpus, const std::string &a, const std::string &b)
{
   expect_caught(gpus, "peripheral-pairing", lock + a + " | " + b,
                 locked + a + " {|/;} " + b + " | nop | nop");
}

static void
expect_paired(Gpus gpus, const std::string &a, const std::string &b)
{
   expect_accepted(gpus, lock + a + " | " + b, locked + a + " ; " + b);
}

TEST(QpuTiming, PeripheralsThatCannotPair)
{
   expect_apart(BOTH, "add tmut, rf4, rf4", "mov tmur, rf5");
   expect_apart(BOTH, "recip rf6, rf4", "mov tmut, rf5");
   expect_apart(BOTH, "stvpmv rf4, rf4", "mov tmut, rf5");
   expect_apart(BOTH, "wrtmuc; u1", "mov tmuc, rf5");
   expect_apart(BOTH, "wrtmuc; u1", "recip rf6, rf4");
   expect_apart(BOTH, "ldtlb rf6", "mov tlb, rf5");
   expect_apart(BOTH, "add tlb, rf4, rf4", "mov tmut, rf5");
   expect_apart(BOTH, "barrierid syncb", "wrtmuc; u1");
   expect_apart(V42, "ldtmu rf6", "mov tmut, rf5");
   expect_apart(V42, "ldtmu rf6", "recip rf7, rf5");
   expect_apart(V42, "tmuwt rf6", "mov tlb, rf5");
   expect_apart(V42, "vpmwt -", "ldtmu rf6");
}

TEST(QpuTiming, PeripheralsThatCanPair)
{
   expect_paired(BOTH, "wrtmuc; u1", "mov tmus, rf5");
   expect_paired(BOTH, "ldtmu rf6", "stvpmv rf4, rf5");
   expect_paired(V71, "ldtmu rf6", "mov tmut, rf5");
   expect_paired(V71, "recip rf6, rf4", "mov tlb, rf5");
}

TEST(QpuTiming, RegisterFileIsSharedBetweenThreads)
{
   const std::string source = "not rf5, rf4 | stvpmv rf5, rf5";
   expect_caught(BOTH, "register-range", source,
                 "not {rf31/rf32}, rf4 | stvpmv {rf31, rf31/rf32, rf32}");
   EXPECT_EQ(verdict(V71, source, "not rf63, rf4 | stvpmv rf63, rf63",
                     [](auto &, auto &b) { b.threads = 2; }),
             "");
}

TEST(QpuTiming, RegisterClasses)
{
   expect_caught(V42, "register-class", "not rf5, rf4 | stvpmv rf4, rf5",
                 "not {r4/r5}, rf4 | stvpmv rf4, {r4/r5}");
   expect_caught(V42, "register-class", "ldtmu rf5", "ldtmu {r4/r5}");
   expect_caught(V42, "register-class", "recip rf5, rf4", "recip {rf6/r1}, rf4");
}

TEST(QpuTiming, UnifaDelay)
{
   expect_caught(BOTH, "unifa-delay", "mov unifa, rf4 | ldunifarf rf5",
                 "mov unifa, rf4 | nop | nop | {nop/} | ldunifarf rf5");
   expect_caught(BOTH, "unifa-delay", "ldunifrf unifa; u1 | -- | ldunifa",
                 "ldunifrf unifa; u1 | nop | -- | nop | {nop/} | ldunifa");
   expect_caught(BOTH, "unifa-delay", "mov unifa, rf4 | b 1 | --",
                 "mov unifa, rf4 | nop | nop | {nop/} | b 1 | nop | nop | nop | --");
}

TEST(QpuTiming, LdvaryWritesLate)
{
   expect_caught(BOTH, "ldvary-clash", "ldvary rf4 | ldunif; u1",
                 "ldvary rf4 | {nop/} | ldunif; u1");
   expect_caught(V71, "ldvary-clash", "ldvary rf4 | mov rf0, rf5",
                 "ldvary rf4 | {nop/} | mov rf0, rf5");
   expect_caught(V42, "ldvary-delay", "ldvary rf4 | -- | stvpmv rf4, r5",
                 "ldvary rf4 | -- | {nop/} | stvpmv rf4, r5");
   expect_caught(V71, "ldvary-delay", "ldvary rf4 | -- | stvpmv rf4, rf0",
                 "ldvary rf4 | -- | {nop/} | stvpmv rf4, rf0");
}

TEST(QpuTiming, SfuPortDelay)
{
   expect_caught(V42, "sfu-delay", "mov recip, rf4 | stvpmv rf4, r4",
                 "mov recip, rf4 | nop | {nop/} | stvpmv rf4, r4");
   expect_caught(V42, "sfu-delay", "mov recip, rf4 | mov r4, rf5",
                 "mov recip, rf4 | {nop/} | mov r4, rf5");
}

static void
expect_late_result(const char *rule, const std::string &op)
{
   const std::string late = op + " rf5, rf4";

   for (std::string write :
        {"a:not rf5, rf6", "m:mov rf5, rf6", "m:mov.ifa rf5, rf6", "ldunifrf rf5; u1", "ldtmu rf5"})
      expect_caught(BOTH, rule, late + " | " + write, late + " | {nop/} | " + write);
   expect_caught(V71, rule, op + " rf0, rf4 | ldunif; u1", op + " rf0, rf4 | {nop/} | ldunif; u1");

   /* Into a block that follows, and then on each side of a branch. */
   expect_caught(BOTH, rule, late + " | -- | not rf5, rf6", late + " | -- | {nop/} | not rf5, rf6");
   const std::string slots = "b.anya 2 | nop | {" + late + " | nop/nop | " + late + "}";
   for (std::string sides : {" | -- | not rf5, rf6 | -- | nop", " | -- | nop | -- | not rf5, rf6"})
      expect_caught(BOTH, rule, late + " | b.anya 2" + sides, slots + sides);

   const std::string reads = late + " | not rf5, rf5";
   EXPECT_EQ(verdict(V42, reads, reads, [](auto &, auto &b) { b.reported_stalls = 1; }), "");
}

TEST(QpuTiming, LateResultsAreNotOverwritten)
{
   expect_late_result("sfu-overwrite", "recip");
   expect_late_result("ldvpm-overwrite", "ldvpmv_in");
}

TEST(QpuTiming, BranchAfterSetmsf)
{
   const std::string source = "setmsf -, rf4 | b.anya.p 1 | --";
   const std::string binary = "setmsf -, rf4 | {nop/} | b.anya.p 1 | nop | nop | nop | --";
   expect_caught(V42, "setmsf-branch", source, binary);
   expect_accepted(V71, source, binary);
}

TEST(QpuTiming, DistancesFollowTakenBranches)
{
   expect_caught(V42, "sfu-delay", "mov recip, rf4 | b 2 | -- | nop | -- | stvpmv rf4, r4",
                 "b 2 | {mov recip, rf4 | nop/nop | mov recip, rf4} | nop | -- | nop | nop | -- | "
                 "stvpmv rf4, r4");
}

TEST(QpuTiming, ThreadSwitchSlots)
{
   expect_caught(BOTH, "thrsw-slot", "thrsw | b 1 | --",
                 "thrsw | nop | {nop/} | b 1 | nop | nop | nop | --");
   expect_caught(BOTH, "thrsw-slot", "mov unifa, rf4 | thrsw",
                 "mov unifa, rf4 {|/;} thrsw | nop | nop");
   expect_caught(V42, "thrsw-slot", "mov recip, rf4 | thrsw",
                 "{mov recip, rf4; thrsw | nop/thrsw | mov recip, rf4} | nop");
   expect_caught(V71, "thrsw-slot", "recip rf5, rf4 | thrsw",
                 "{recip rf5, rf4; thrsw | nop/thrsw | recip rf5, rf4} | nop");
   expect_caught(V42, "thrsw-slot", "ldvary rf4 | thrsw",
                 "{ldvary rf4; thrsw | nop/thrsw | ldvary rf4} | nop");
   expect_caught(V71, "thrsw-slot", "ldvary rf4 | thrsw",
                 "thrsw | {ldvary rf4 | nop/nop | ldvary rf4}");
}

TEST(QpuTiming, SwitchThatFinishesInTheNextBlock)
{
   for (std::string op : {"mov.pushz -, rf4", "multop -, rf4, rf5", "ldtmu rf4", "mov tmut, rf4",
                          "wrtmuc; u1", "barrierid syncb"})
      expect_caught(BOTH, "thrsw-slot", "thrsw | -- | " + op + " | thrsw",
                    "thrsw | -- | nop | {nop/} | " + op);
   expect_caught(V42, "thrsw-slot", "thrsw | -- | not r1, rf4",
                 "thrsw | nop | -- | not {rf5/r1}, rf4");
}

/* The operation is legal one instruction before the slot. */
static void
expect_barred_from_end_slot(Gpus gpus, const std::string &op, unsigned slot)
{
   const std::string placed[] = {op + " | end | nop | nop", op + "; end | nop | nop",
                                 "end | " + op + " | nop", "end | nop | " + op};
   expect_caught(gpus, "thread-end-slot", op, "{" + placed[slot] + "/" + placed[slot + 1] + "}");
}

TEST(QpuTiming, ThreadEndSlots)
{
   expect_barred_from_end_slot(BOTH, "ldunif; u1", 1);
   expect_barred_from_end_slot(V42, "ldvary r1", 0);
   expect_barred_from_end_slot(V71, "ldvary rf4", 0);
   expect_barred_from_end_slot(V42, "vpmwt -", 0);
   expect_barred_from_end_slot(V42, "tmuwt -", 2);
   expect_barred_from_end_slot(BOTH, "not rf5, rf4", 0);
   expect_barred_from_end_slot(BOTH, "mov rf5, rf4", 0);
   expect_barred_from_end_slot(V42, "ldtmu rf5", 0);
   expect_barred_from_end_slot(V42, "stvpmv rf0, rf4", 0);
   expect_barred_from_end_slot(BOTH, "stvpmv rf4, rf2", 0);
   expect_barred_from_end_slot(V71, "stvpmv rf3, rf4", 0);
   expect_barred_from_end_slot(V71, "ldtmu rf3", 0);
   expect_caught(V42, "thread-end-slot", "not rf5, rf4", "end | nop | not {r1/rf5}, rf4");
   expect_accepted(V71, "not rf5, rf4", "end | nop | not rf5, rf4");
}

TEST(QpuTiming, ParkedRf0IsLostAtASwitch)
{
   expect_caught(V71, "rf0-switch", "ldtmu rf4 | ldunif; u1 | ldunifrf rf5; u2 | thrsw",
                 "ldtmu rf4 {|/;} ldunif; u1 | thrsw | nop | ldunifrf rf5; u2");
   expect_caught(V71, "rf0-switch", "ldvary rf4 | ldunifrf rf5; u2 | thrsw",
                 "{ldvary rf4; thrsw | nop/thrsw | ldvary rf4} | ldunifrf rf5; u2");
}

TEST(QpuTiming, TmuOutputFifo)
{
   const std::string four = " | ldtmu rf6 | ldtmu rf7 | ldtmu rf8 | ldtmu rf9";
   const std::string source_tail = " | mov tmus, rf5; words 4 | thrsw" + four;
   const std::string binary_tail = " mov tmus, rf5 | thrsw | nop | nop" + four;

   expect_caught(V71, "tmu-fifo",
                 "mov tmua, rf4; words 2 | thrsw | ldtmu rf6 | ldtmu rf7" + source_tail,
                 "mov tmua, rf4; thrsw | nop | nop | ldtmu rf6 | ldtmu rf7 {|/;}" + binary_tail);

   /* The first ldtmu after a switch cannot stall, and a store returns nothing. */
   expect_accepted(V71, "mov tmua, rf4; words 1 | thrsw | ldtmu rf6" + source_tail,
                   "mov tmua, rf4; thrsw | nop | nop | ldtmu rf6;" + binary_tail);
   expect_accepted(BOTH, "mov tmua, rf4 | thrsw | tmuwt -" + source_tail,
                   "mov tmua, rf4; thrsw | nop | nop | tmuwt - |" + binary_tail);
}

TEST(QpuTiming, TmuInputFifo)
{
   const std::string three = "mov tmud, rf4 | mov tmud, rf4 | mov tmud, rf4 | ",
                     store = "mov tmua, rf5";
   const std::string wide = three + "mov tmud, rf4 | " + store;

   expect_accepted(BOTH, three + store, three + store);
   EXPECT_EQ(verdict(V42, wide, wide), "tmu-fifo");
   EXPECT_EQ(verdict(V42, wide, wide, [](auto &, auto &b) { b.threads = 2; }), "");
}

TEST(QpuTiming, StallsAreReported)
{
   const std::string stalls = "recip rf5, rf4 | not rf6, rf5";
   expect_caught(BOTH, "stall-count", stalls, "recip rf5, rf4 | {nop/} | not rf6, rf5");
   EXPECT_EQ(verdict(V42, stalls, stalls, [](auto &, auto &b) { b.reported_stalls = 1; }), "");

   const std::string source = "recip rf5, rf4 | b 2 | -- | nop | -- | not rf6, rf5";
   const std::string binary = "b 2 | nop | nop | recip rf5, rf4 | -- | nop | -- | not rf6, rf5";
   expect_accepted(V42, source, binary);
}
