/* SPDX-License-Identifier: MIT */

/* Sequences that only our scheduler is barred from. */

#include "case.h"

static void
strictly(qpu_check_source &, qpu_check_binary &binary)
{
   binary.strict = true;
}

static void
expect_untried(Gpus gpus, const char *rule, const std::string &source, const std::string &binary)
{
   expect_caught(gpus, rule, source, binary, strictly);
   expect_accepted(gpus, source, binary);
}

static void
expect_tried(Gpus gpus, const std::string &source, const std::string &binary)
{
   expect_caught(gpus, "", source, binary, strictly);
}

TEST(QpuUntried, LateResultsAndStoresInBranchSlots)
{
   for (std::string op :
        {"recip rf5, rf4", "ldvpmv_in rf5, rf4", "stvpmv rf4, rf5", "mov tmud, rf4"}) {
      for (const std::string &slots : {op + " | nop | nop", "nop | nop | " + op})
         expect_untried(BOTH, "untried-slot", op + " | b 1 | --",
                        "{" + op + " | b 1 | nop | nop | nop/b 1 | " + slots + "} | --");
   }
}

TEST(QpuUntried, LdtmuAtTheThreadEnd)
{
   expect_untried(V42, "untried-slot", "ldtmu r1", "ldtmu r1 {|/;} end | nop | nop");
   expect_untried(V42, "untried-slot", "ldtmu r1",
                  "{ldtmu r1 | end | nop | nop/end | nop | ldtmu r1}");
   expect_tried(V71, "ldtmu rf5", "end | nop | ldtmu rf5");
}

TEST(QpuUntried, LoadsInTheLastSlots)
{
   expect_untried(V42, "untried-slot", "ldtmu rf5 | thrsw",
                  "{ldtmu rf5; thrsw | nop | nop/thrsw | nop | ldtmu rf5}");
   expect_untried(V71, "untried-slot", "ldunifarf rf5",
                  "{ldunifarf rf5 | end | nop | nop/end | ldunifarf rf5 | nop}");
}

TEST(QpuUntried, FlagsAtTheThreadEnd)
{
   for (std::string op : {"mov.pushz -, rf4", "stvpmv.ifa rf4, rf5"})
      expect_untried(BOTH, "untried-slot", op, op + " {|/;} end | nop | nop");
}

TEST(QpuUntried, VpmwtInASwitchsSlots)
{
   expect_untried(BOTH, "untried-slot", "vpmwt - | thrsw",
                  "{vpmwt -; thrsw | nop | nop/thrsw | nop | vpmwt -}");
}

TEST(QpuUntried, AUniformIsReadAfterLdvary)
{
   for (Gpus gpu : {V42, V71}) {
      const std::string read = gpu == V42 ? "stvpmv rf4, r5" : "stvpmv rf4, rf0";
      expect_untried(gpu, "untried-uniform-read", "ldunif; u1 | " + read + " | ldvary rf5",
                     "ldunif; u1 | {" + read + "; ldvary rf5/ldvary rf5 | " + read + "} | nop");
      expect_tried(gpu, "ldvary rf6 | " + read + " | ldvary rf5",
                   "ldvary rf6 | ldvary rf5 | " + read);
   }
}

TEST(QpuUntried, PartialWriteOverAnImplicitUniform)
{
   for (std::string load : {"ldunif; u1", "ldunifa"}) {
      for (std::string write : {"mov.ifa rf0, rf4", "fadd rf0.l, rf4, rf5"})
         expect_untried(V71, "untried-rf0-write", load + " | " + write,
                        load + " | nop | {nop/} | " + write);
      for (std::string write : {"mov rf0, rf4", "add.ifa rf0, rf0, rf4"})
         expect_tried(V71, load + " | " + write, load + " | " + write);
   }
}

static void
expect_apart(Gpus gpus, const char *rule, const std::string &first, const std::string &between,
             const std::string &second)
{
   expect_untried(gpus, rule, first + " | " + second,
                  first + " | " + between + "{nop/} | " + second + " | nop | nop | nop");
}

TEST(QpuUntried, FreshResultsIntoPeripherals)
{
   expect_apart(BOTH, "untried-read", "add rf5, rf4, rf4", "", "ldvpmv_in rf6, rf5");
   expect_tried(BOTH, "ldunifrf rf5; u1 | ldvpmv_in rf6, rf5",
                "ldunifrf rf5; u1 | ldvpmv_in rf6, rf5");
   expect_apart(BOTH, "untried-read", "ldunifrf rf5; u1", "", "m:mov tmus, rf5");
   expect_apart(BOTH, "untried-read", "eidx rf5", "", "stvpmv rf4, rf5");
   expect_apart(BOTH, "untried-read", "fdx rf5, rf4", "", "m:mov unifa, rf5");
   expect_apart(BOTH, "untried-read", "recip rf5, rf4", "nop | ", "m:mov tmua, rf5");
   expect_apart(BOTH, "untried-read", "recip rf5, rf4", "nop | ", "fdx rf6, rf5");
}

TEST(QpuUntried, WritesOverUnreadResults)
{
   expect_apart(BOTH, "untried-overwrite", "recip rf5, rf4", "nop | ", "mov.ifa rf5, rf6");
   for (const char *op : {"fdx rf5, rf4", "eidx rf5"})
      expect_apart(BOTH, "untried-overwrite", op, "", "mov.ifa rf5, rf6");
}

TEST(QpuUntried, UnusualOperationsInSlots)
{
   for (std::string op : {"fdx rf5, rf4", "eidx rf5"}) {
      expect_untried(BOTH, "untried-slot", op + " | b 1 | --",
                     "{" + op + " | b 1 | nop | nop | nop/b 1 | " + op + " | nop | nop} | --");
      expect_untried(V71, "untried-slot", op,
                     "{" + op + " | end | nop | nop/end | " + op + " | nop}");
   }
   expect_untried(BOTH, "untried-slot", "eidx rf5 | thrsw",
                  "{thrsw | eidx rf5 | nop/thrsw | nop | eidx rf5}");
}

TEST(QpuUntried, PairsWithTheSampleMask)
{
   expect_untried(BOTH, "untried-pairing", "setmsf -, rf4 | m:mov.ifa rf5, rf4",
                  "setmsf -, rf4 {|/;} m:mov.ifa rf5, rf4 | nop | nop");
   expect_untried(BOTH, "untried-pairing", "msf rf5 | m:mov unifa, rf4",
                  "msf rf5 {|/;} m:mov unifa, rf4 | nop | nop | nop");
}

TEST(QpuUntried, Pairs)
{
   expect_untried(BOTH, "untried-pairing", "thrsw | ldvary rf5 | mov tlb, rf4",
                  "thrsw | thrsw | nop | ldvary rf5 {|/;} mov tlb, rf4 | nop");
   expect_untried(BOTH, "untried-pairing", "ldvary rf5 | mov unifa, rf4",
                  "ldvary rf5 {|/;} mov unifa, rf4 | nop | nop | nop");
   expect_untried(BOTH, "untried-pairing", "barrierid syncb | m:mov unifa, rf4",
                  "barrierid syncb {|/;} m:mov unifa, rf4 | nop | nop | nop");
   expect_untried(V71, "untried-pairing", "stvpmv rf4, rf5 | ldunifa",
                  "stvpmv rf4, rf5 {|/;} ldunifa");
   expect_untried(BOTH, "untried-pairing", "vpmwt - | ldunifrf rf5; u1",
                  "vpmwt - {|/;} ldunifrf rf5; u1");
   expect_untried(
      BOTH, "untried-pairing", "thrsw | add unifa, rf4, rf4 | m:mov tlb, rf4",
      "thrsw | thrsw | nop | add unifa, rf4, rf4 {|/;} m:mov tlb, rf4 | nop | nop | nop");

   for (std::string signal : {"thrsw", "wrtmuc; u1", "ldunif; u1", "ldunifrf rf5; u1", "ldunifa",
                              "ldvary rf5", "ldtmu rf5"})
      expect_untried(BOTH, "untried-pairing", "setmsf -, rf4 | " + signal,
                     "setmsf -, rf4 {|/;} " + signal + " | nop | nop");
}

TEST(QpuUntried, DestinationsOfTheAddAlu)
{
   expect_untried(V42, "untried-destination", "m:mov unifa, rf4",
                  "{m:mov unifa, rf4/or unifa, rf4, rf4} | nop | nop | nop");
   expect_untried(V71, "untried-destination", "m:mov unifa, rf4",
                  "{m/a}:mov unifa, rf4 | nop | nop | nop");
   expect_untried(V42, "untried-destination", "tmuwt rf5", "tmuwt {-/rf5}");
   expect_tried(V71, "tmuwt rf5", "tmuwt rf5");
}

TEST(QpuUntried, ArithmeticIntoAPort)
{
   auto through_move = [](const std::string &op, const std::string &port) {
      return op + " rf6, rf4, rf5 | m:mov " + port + ", rf6";
   };
   auto either = [&](const std::string &op, const std::string &port) {
      return "{" + through_move(op, port) + "/" + op + " " + port + ", rf4, rf5}";
   };

   for (std::string port : {"tmut", "tmuoff", "tmus", "tmuslod", "tmua", "tmud"})
      expect_untried(BOTH, "untried-port-write", through_move("fmul", port), either("fmul", port));
   expect_untried(BOTH, "untried-port-write", through_move("add", "tmus"), either("add", "tmus"));

   expect_tried(BOTH, through_move("add", "tmua"), either("add", "tmua"));
   expect_untried(BOTH, "untried-port-write", "thrsw | " + through_move("fmul", "tlb"),
                  "thrsw | thrsw | nop | " + either("fmul", "tlb"));
   expect_tried(BOTH, "fmul tmut, rf4, rf5", "fmul tmut, rf4, rf5");
}

TEST(QpuUntried, TheAddAluWritesAPort)
{
   expect_untried(V42, "untried-port-write", "m:mov tmut, rf4",
                  "{m:mov tmut, rf4/or tmut, rf4, rf4}");
   expect_untried(V42, "untried-port-write", "m:mov tmus, rf4",
                  "{m:mov tmus, rf4/or tmus, rf4, rf4}");
   expect_untried(V42, "untried-port-write", "thrsw | m:mov tlb, rf4",
                  "thrsw | thrsw | nop | {m:mov tlb, rf4/or tlb, rf4, rf4}");
   expect_tried(V42, "m:mov tmud, rf4", "or tmud, rf4, rf4");
   expect_tried(V42, "or tmut, rf4, rf4", "or tmut, rf4, rf4");
   expect_tried(V71, "m:mov tmut, rf4", "a:mov tmut, rf4");
}
