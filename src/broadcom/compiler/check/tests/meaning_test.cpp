/* SPDX-License-Identifier: MIT */

/* Values and side effects. stvpmv serves to make a value visible. */

#include "case.h"

static const std::string lock = "thrsw | ", locked = "thrsw | thrsw | nop | ";

static void
expect_ordered(const char *rule, const std::string &a, const std::string &b, Gpus gpus = BOTH)
{
   expect_caught(gpus, rule, lock + a + " | " + b,
                 locked + "{" + a + " | " + b + "/" + b + " | " + a + "}");
}

static void
expect_free(const std::string &a, const std::string &b)
{
   expect_accepted(BOTH, lock + a + " | " + b, locked + b + " | " + a);
}

/* Both leave their result in rf9. */
static void
expect_same(Gpus gpus, const std::string &a, const std::string &b)
{
   expect_accepted(gpus, a + " | stvpmv rf9, rf9", b + " | stvpmv rf9, rf9");
}

static void
expect_different(Gpus gpus, const std::string &a, const std::string &b)
{
   expect_caught(gpus, "dataflow", a + " | stvpmv rf9, rf9",
                 "{" + a + "/" + b + "} | stvpmv rf9, rf9");
}

TEST(QpuMeaning, RegisterOrder)
{
   expect_different(BOTH, "not rf5, rf4 | clz rf9, rf5", "clz rf9, rf5 | not rf5, rf4");
   expect_different(BOTH, "clz rf9, rf5 | not rf5, rf4", "not rf5, rf4 | clz rf9, rf5");
   expect_different(BOTH, "not rf9, rf4 | clz rf9, rf5", "clz rf9, rf5 | not rf9, rf4");
   expect_different(BOTH, "mov rf5, rf4 | clz rf9, rf5", "mov rf5, rf4; clz rf9, rf5");
   expect_same(BOTH, "clz rf9, rf5 | mov rf5, rf4", "clz rf9, rf5; mov rf5, rf4");
}

TEST(QpuMeaning, TwoWritesToOnePlace)
{
   expect_caught(BOTH, "write-conflict", "not rf5, rf4 | mov rf5, rf4",
                 "not rf5, rf4 {|/;} mov rf5, rf4");
   expect_caught(BOTH, "write-conflict", "mov tmua, rf4 | setmsf -, rf4",
                 "mov tmua, rf4 {|/;} setmsf -, rf4");
   expect_caught(V71, "write-conflict", "tmuwt - | ldtmu rf4", "tmuwt - {|/;} ldtmu rf4");
}

TEST(QpuMeaning, RenamedRegisters)
{
   expect_same(BOTH, "not rf5, rf4 | clz rf9, rf5", "not rf6, rf4 | clz rf9, rf6");
   expect_same(BOTH, "not rf5, rf4 | mov rf9, rf5", "not rf9, rf4");
   expect_same(V42, "ldunifrf rf5; u1 | clz rf9, rf5", "ldunif; u1 | clz rf9, r5");
   expect_same(V71, "ldunifrf rf5; u1 | clz rf9, rf5", "ldunif; u1 | clz rf9, rf0");
}

TEST(QpuMeaning, EquivalentEncodings)
{
   expect_same(BOTH, "add rf9, rf4, rf5", "m:add rf9, rf5, rf4");
   expect_same(BOTH, "sub rf9, rf4, 3", "m:sub rf9, rf4, 3");
   expect_same(BOTH, "fmax rf9, rf5, rf4", "fmax rf9, rf4, rf5");
   expect_same(BOTH, "mov rf9, rf4", "or rf9, rf4, rf4");
   expect_same(BOTH, "shr rf9, rf4, 0", "xor rf9, 0, rf4");
   expect_same(BOTH, "mov rf9, 0", "xor rf9, rf4, rf4");
   expect_same(BOTH, "neg rf9, rf4", "m:sub rf9, 0, rf4");
   expect_same(BOTH, "shl rf9, rf4, 1", "m:add rf9, rf4, rf4");
   expect_same(BOTH, "ldunifrf rf9; #3", "mov rf9, 3");
   expect_same(V71, "fmov rf9, rf4.sat", "a:fmov rf9, rf4.sat");
}

TEST(QpuMeaning, SumsOfConstants)
{
   const std::string loads = "ldunifrf rf4; #5 | ldunifrf rf5; #2 | ";

   expect_same(BOTH, "ldunifrf rf9; #7", loads + "m:add rf9, rf4, rf5");
   expect_same(BOTH, "ldunifrf rf9; #3", loads + "m:sub rf9, rf4, rf5");
   expect_different(BOTH, "ldunifrf rf9; #3", loads + "m:sub rf9, rf5, rf4");
   expect_different(BOTH, "ldunifrf rf9; #7", loads + "m:add rf9, rf4, rf4");
   expect_different(BOTH, loads + "add.pushc -, rf4, rf5 | vfla rf9", "mov.pushc -, 7 | vfla rf9");
}

TEST(QpuMeaning, WhatThePassesOnVirAssume)
{
   expect_same(BOTH, "fmov t1, rf4.abs | fadd rf9, t1, rf5", "fadd rf9, rf4.abs, rf5");
   expect_same(BOTH, "ldunifrf t1; #16 | shr t2, rf4, t1 | fmov rf9, t2.l", "fmov rf9, rf4.h");

   const std::string low = " | and rf7, rf4, rf6 | fmov rf9, rf7.l";
   expect_same(BOTH, "ldunifrf rf6; #65535" + low, "fmov rf9, rf4.l");
   expect_different(BOTH, "ldunifrf rf6; #32767" + low, "fmov rf9, rf4.l");

   const std::string test = "mov.pushz -, rf4 | ";
   const std::string mask = test + "mov rf6, 0 | mov.ifa rf6, -1 | and rf9, rf6, rf5";
   expect_same(BOTH, mask, test + "mov rf9, 0 | mov.ifa rf9, rf5");
   expect_different(BOTH, mask, test + "mov rf9, 0 | mov.ifna rf9, rf5");

   const std::string pack = "ldunifrf t1; #0x3f800000 | vfpack rf9, t1, 0 | stvpmv rf9, rf9";
   expect_caught(BOTH, "dataflow", pack, "ldunifrf rf9; #{0x3c00/0x3c000000} | stvpmv rf9, rf9");
}

TEST(QpuMeaning, EncodingsThatOnlyLookEquivalent)
{
   expect_different(BOTH, "sub rf9, rf4, rf5", "sub rf9, rf5, rf4");
   expect_different(BOTH, "shl rf9, 0, rf4", "mov rf9, rf4");
   expect_different(BOTH, "mov rf9, rf4", "fmov rf9, rf4");
   expect_different(BOTH, "fmov rf9, rf4", "fmax rf9, rf4, rf4");
   expect_different(BOTH, "fmin rf9, rf4, rf5", "fmax rf9, rf4, rf5");
   expect_different(BOTH, "add rf9, rf4, 3", "add rf9, rf4, 2");
   expect_different(BOTH, "min.pushc -, rf4, rf5 | mov.ifa rf9, rf6",
                    "min.pushc -, rf5, rf4 | mov.ifa rf9, rf6");
   expect_different(BOTH, "mov.pushz -, rf4 | mov.ifa rf9, rf6",
                    "fmov.pushz -, rf4 | mov.ifa rf9, rf6");
}

TEST(QpuMeaning, PackAndUnpack)
{
   expect_different(BOTH, "fadd rf9, rf4.abs, rf5", "fadd rf9, rf4, rf5.abs");
   expect_different(BOTH, "ffloor rf9, rf4.l", "ffloor rf9, rf4");
   expect_different(V71, "fmov rf9, rf4.sat", "fmov rf9, rf4.abs");
   expect_different(BOTH, "fmov rf9.l, rf4", "fmov rf9.h, rf4");
   expect_different(BOTH, "not rf9, rf5 | fmov rf9.l, rf4", "fmov rf9.l, rf4");
   expect_same(BOTH, "fmov rf9.l, rf4 | fmov rf9.h, rf5", "fmov rf9.h, rf5 | fmov rf9.l, rf4");
   expect_different(BOTH, "fmov rf9.l, rf4 | fmov rf9.h, rf5", "fmov rf9.l, rf5 | fmov rf9.h, rf4");
}

TEST(QpuMeaning, FlagsAndConditionalWrites)
{
   const std::string z = "mov.pushz -, rf4 | ", n = "mov.pushn -, rf5 | ";
   const std::string use_z = z + "mov.ifa rf7, rf6 | ", use_n = n + "mov.ifa rf8, rf6 | ";

   expect_same(BOTH, use_z + use_n + "sub rf9, rf7, rf8", use_n + use_z + "sub rf9, rf7, rf8");
   expect_different(BOTH, z + n + "mov.ifa rf9, rf6", n + z + "mov.ifa rf9, rf6");
   expect_different(BOTH, z + n + "mov.ifb rf9, rf6", n + "mov.ifb rf9, rf6");
   expect_different(BOTH, z + "mov.ifa rf9, rf6", z + "mov.ifna rf9, rf6");
   expect_different(BOTH, z + "mov.andz -, rf5 | vfla rf9", z + "vfla rf9 | mov.andz -, rf5");
   expect_different(BOTH, z + "not rf9, rf5 | mov.ifa rf9, rf6", z + "mov.ifa rf9, rf6");
   expect_same(BOTH, z + "not rf9, rf5 | mov.ifa rf9, rf6", z + "mov rf9, rf6 | not.ifna rf9, rf5");
   expect_caught(BOTH, "dataflow", z + "mov.ifa tmua, rf6", z + "mov{.ifa/} tmua, rf6");
}

TEST(QpuMeaning, Rtop)
{
   const std::string top_a = "multop -, rf4, rf5 | ", low_a = "umul24 rf7, rf4, rf5 | ";
   const std::string top_b = "multop -, rf4, rf6 | ", low_b = "umul24 rf8, rf4, rf6 | ";
   const std::string use = "sub rf9, rf7, rf8";

   expect_same(BOTH, top_a + low_a + top_b + low_b + use, top_b + low_b + top_a + low_a + use);
   expect_different(BOTH, top_a + low_a + top_b + low_b + use, top_a + top_b + low_a + low_b + use);

   /* A lone umul24 needs a clear rtop, here and in the next block. */
   expect_same(BOTH, top_a + low_a + low_b + use, low_b + top_a + low_a + use);
   expect_different(BOTH, top_a + low_a + low_b + use, top_a + low_b + low_a + use);
   expect_different(BOTH, top_a + low_a + "-- | umul24 rf9, rf4, rf6",
                    top_a + "-- | umul24 rf9, rf4, rf6");
}

TEST(QpuMeaning, UniformStream)
{
   const std::string source = "ldunifrf rf4; u1 | ldunifrf rf5; u2 | sub rf9, rf4, rf5";
   expect_same(BOTH, source, "ldunifrf rf5; u2 | ldunifrf rf4; u1 | sub rf9, rf4, rf5");
   expect_different(BOTH, source, "ldunifrf rf4; u2 | ldunifrf rf5; u1 | sub rf9, rf4, rf5");
   expect_different(BOTH, "ldunifrf rf9; u1", "ldunifrf rf9; #1");
   expect_caught(BOTH, "dataflow", "mov tmuau, rf4; u1", "mov tmuau, rf4; {u1/u2}");
}

TEST(QpuMeaning, Unifa)
{
   const std::string set = "mov unifa, rf4 | nop | nop | nop | ", use = " | stvpmv rf5, rf6";
   expect_different(BOTH, set + "ldunifarf rf5 | ldunifarf rf9",
                    set + "ldunifarf rf9 | ldunifarf rf5");
   expect_caught(BOTH, "unifa-order", set + "ldunifarf rf5" + use,
                 "{" + set + "ldunifarf rf5/ldunifarf rf5 | " + set + "}" + use);
   expect_same(BOTH, "add unifa, rf4, rf5 | ldunifarf rf6 | ldunifarf rf9",
               "add rf6, rf5, 4 | add unifa, rf4, rf6 | nop | nop | nop | ldunifarf rf9");
}

TEST(QpuMeaning, OnlyABitwiseZeroTestFoldsIntoItsProducer)
{
   const std::string use = " | mov.ifa rf9, rf6";
   expect_same(BOTH, "and rf7, rf4, rf5 | mov.pushz -, rf7" + use, "and.pushz -, rf4, rf5" + use);
   expect_different(BOTH, "and rf7, rf4, rf5 | mov.pushc -, rf7" + use,
                    "and.pushc -, rf4, rf5" + use);
   expect_different(BOTH, "fadd rf7, rf4, rf5 | mov.pushz -, rf7" + use,
                    "fadd.pushz -, rf4, rf5" + use);
}

TEST(QpuMeaning, Varyings)
{
   expect_different(BOTH, "ldvary rf9 | ldvary rf5", "ldvary rf5 | ldvary rf9");
   expect_caught(BOTH, "varying-order", "ldvary rf4 | ldvary rf5", "ldvary rf4 | {ldvary rf5/}");

   for (const auto &[gpu, c] : {std::pair<Gpus, std::string>{V42, "r5"}, {V71, "rf0"}}) {
      const std::string first = "fadd rf6, rf4, " + c, second = "fadd rf7, rf5, " + c;
      const std::string use = " | stvpmv rf6, rf7";
      const std::string source = "ldvary rf4 | " + first + " | ldvary rf5 | " + second + use;

      expect_caught(gpu, "dataflow", source,
                    "ldvary rf4 | {nop/} | " + first + " | ldvary rf5 | nop | " + second + use);
      expect_caught(gpu, "dataflow", source,
                    "ldvary rf4 | ldvary rf5 | {/nop} | " + first + " | " + second + use);
   }
}

TEST(QpuMeaning, ThreadSwitchDestroysAccumulatorsAndRtop)
{
   const std::string thrsw = " | thrsw | nop | nop | ";
   expect_different(V42, "not rf5, rf4" + thrsw + "mov rf9, rf5",
                    "not r1, rf4" + thrsw + "mov rf9, r1");
   expect_different(BOTH, "nop" + thrsw + "multop -, rf4, rf5 | umul24 rf9, rf4, rf5",
                    "multop -, rf4, rf5" + thrsw + "umul24 rf9, rf4, rf5");

   /* Nothing is lost until the slots are over. */
   expect_same(V42, "not r1, rf4 | mov rf9, r1 | thrsw", "thrsw | not r1, rf4 | mov rf9, r1");
   expect_different(V42, "thrsw | nop | nop | not r1, rf4 | mov rf9, r1",
                    "thrsw | nop | not r1, rf4 | mov rf9, r1");
}

TEST(QpuMeaning, FlagsSurviveAThreadSwitch)
{
   const std::string push = "mov.pushz -, rf4 | ", thrsw = "thrsw | nop | nop | ";
   const std::string use = "mov.ifa rf9, rf5";

   expect_same(BOTH, push + use, push + thrsw + use);
   expect_different(BOTH, push + thrsw + use, push + thrsw + "mov.pushn -, rf6 | " + use);
}

TEST(QpuMeaning, ThreadSections)
{
   const std::string lookup = "mov tmua, rf4 | ", thrsw = "thrsw | nop | nop | ";

   expect_caught(BOTH, "thread-section", lookup + "thrsw", lookup + "{thrsw/nop} | nop | nop");
   expect_accepted(BOTH, "thrsw", "nop");
   expect_accepted(BOTH, "nop", thrsw);

   for (std::string op : {"mov tmua, rf4", "mov tmut, rf4", "wrtmuc; u1", "ldtmu rf4", "tmuwt -",
                          "barrierid syncb"}) {
      const bool is_fenced_alone = op == "mov tmua, rf4" || op == "barrierid syncb";
      const char *rule = is_fenced_alone ? "thread-section" : "tmu-order";
      expect_caught(BOTH, rule, lookup + op + " | thrsw", lookup + "thrsw | nop | {/nop} | " + op);
      expect_caught(BOTH, "tmu-order", lookup + "thrsw | " + op + " | thrsw",
                    lookup + "thrsw | nop | {nop/} | " + op + " | nop | " + thrsw);
   }
   expect_caught(BOTH, "thread-section", "thrsw | ldtlb rf5 | " + lookup + "thrsw",
                 thrsw + lookup + "thrsw | thrsw | {/nop} | ldtlb rf5",
                 [](auto &, auto &b) { b.locks_on_first_thrsw = true; });
}

TEST(QpuMeaning, TmuOrder)
{
   for (std::string part : {"mov tmut, rf5", "mov tmud, rf5", "mov tmuc, rf5", "wrtmuc; u1",
                            "mov tmua, rf5", "ldtmu rf5", "tmuwt -", "mov syncb, rf5"}) {
      expect_ordered("tmu-order", part, "mov tmus, rf4");
      expect_ordered("tmu-order", "mov tmus, rf4", part);
   }
   expect_ordered("tmu-order", "mov tmud, rf4", "mov tmud, rf5");
   expect_ordered("tmu-order", "wrtmuc; u1", "wrtmuc; u2");
   expect_ordered("tmu-order", "ldtmu rf4", "tmuwt -");
   expect_ordered("tmu-order", "ldtmu rf4", "mov syncb, rf5");
   expect_ordered("tmu-order", "mov tmua, rf4", "setmsf -, rf5");
   expect_ordered("tmu-order", "setmsf -, rf5", "mov tmut, rf4");
   expect_different(BOTH, "ldtmu rf9 | ldtmu rf5", "ldtmu rf5 | ldtmu rf9");

   expect_free("mov tmut, rf4", "mov tmur, rf5");
   expect_free("mov tmut, rf4", "wrtmuc; u1");
   expect_free("ldtmu rf5", "mov tmut, rf4");
}

TEST(QpuMeaning, TlbAndSampleMaskOrder)
{
   expect_ordered("tlb-order", "mov tlb, rf4", "mov tlb, rf5");
   expect_ordered("tlb-order", "ldtlb rf6", "mov tlb, rf5");
   expect_ordered("tlb-order", "setmsf -, rf4", "mov tlb, rf5");
   expect_ordered("sample-mask-order", "setmsf -, rf4", "msf rf5 | stvpmv rf5, rf5");
   expect_ordered("sample-mask-order", "msf rf5 | stvpmv rf5, rf5", "mov tlb, rf4");
   expect_free("ldtlb rf6", "msf rf5 | stvpmv rf5, rf5");
   expect_ordered("sample-mask-order", "setmsf -, rf4", "ballot rf5, rf4 | nop | stvpmv rf5, rf5",
                  V71);
}

TEST(QpuMeaning, VpmOrder)
{
   expect_ordered("vpm-order", "stvpmv 1, rf4", "stvpmv 1, rf5");
   expect_ordered("vpm-order", "stvpmv 1, rf4", "stvpmv rf6, rf5");
   expect_ordered("vpm-order", "stvpmv 1, rf4", "stvpmd 2, rf5");
   expect_ordered("vpm-order", "stvpmv 1, rf4", "vpmwt - | nop");
   expect_ordered("vpm-order", "ldvpmv_in rf5, 1 | mov tlb, rf5", "stvpmv 2, rf4");
   expect_caught(BOTH, "vpm-order", "stvpmv 1, rf4", "{stvpmv 1, rf4/nop}");

   expect_free("stvpmv 1, rf4", "stvpmv 2, rf5");
   expect_same(BOTH, "ldvpmv_in rf4, 1 | ldvpmv_in rf5, 2 | sub rf9, rf4, rf5",
               "ldvpmv_in rf5, 2 | ldvpmv_in rf4, 1 | sub rf9, rf4, rf5");
}

TEST(QpuMeaning, WhatKeepsARegisterLive)
{
   const std::string loop = " | b 1 | --", slots = " | b 1 | nop | nop | nop | --";
   const std::pair<std::string, std::string> writers_and_readers[] = {
      {"not rf5, rf4", "mov.ifa rf5, rf6 | stvpmv rf5, rf5"},
      {"not rf5, rf4", "fmov rf5.l, rf6 | stvpmv rf5, rf5"},
      {"mov.pushz -, rf4", "mov.ifa tmua, rf6"},
      {"mov.pushz -, rf4", "mov.pushn -, rf5 | mov.ifb tmua, rf6"},
   };
   for (const auto &[writer, reader] : writers_and_readers) {
      expect_caught(BOTH, "dataflow", writer + " | -- | " + reader + loop,
                    "{" + writer + "/nop} | -- | " + reader + slots);
   }
}

TEST(QpuMeaning, OnlyPureWorkMovesIntoAPredecessor)
{
   const std::string test = "mov.pushz -, rf4 | b.anya 2 | ";
   expect_caught(BOTH, "vpm-order", test + "-- | not rf5, rf4 | stvpmv rf5, rf5 | --",
                 test +
                    "not rf5, rf4 | {nop/stvpmv rf5, rf5} | nop | -- | {stvpmv rf5, rf5/} | --");
}
