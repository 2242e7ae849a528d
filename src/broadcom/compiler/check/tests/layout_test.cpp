/* SPDX-License-Identifier: MIT */

/* Blocks, branches, thread sections and the uniform stream. */

#include "case.h"

static const std::string diamond = "mov.pushz -, rf4 | b.anya 2 | -- | ldunifrf rf5; u1 | -- | "
                                   "add rf6, rf5, rf7 | ldunifrf rf8; u2 | stvpmv rf6, rf8";
static const std::string diamond_tail = " | -- | ldunifrf rf5; u1 | -- | "
                                        "add rf6, rf5, rf7 | ldunifrf rf8; u2 | stvpmv rf6, rf8";

TEST(QpuLayout, Encoding)
{
   expect_caught(BOTH, "encoding", "nop", "{nop/raw 0x0}");
   expect_caught(BOTH, "encoding", "nop", "mov {-/tmul}, rf4");
   expect_caught(V71, "encoding", "nop", "mov {rf5/r1}, rf4");
   EXPECT_EQ(verdict(V42, "setrevf -, rf4", "nop"), "encoding");
}

TEST(QpuLayout, AnOpcodeOfALaterMesaFails)
{
   v3d_device_info devinfo = {};
   devinfo.ver = 71;

   Assembly source = assemble_source(devinfo, "nop");
   source.instrs[0].qpu.alu.add.op = v3d_qpu_add_op(V3D_QPU_A_SHUFFLE + 1);
   EXPECT_EQ(verdict(devinfo, source, assemble_binary(devinfo, "nop")), "encoding");
}

TEST(QpuLayout, BlocksTileTheBinary)
{
   static const unsigned too_short[] = {3};
   EXPECT_EQ(verdict(V42, "nop", "nop", [](auto &, auto &b) { b.block_ends = too_short; }),
             "block-layout");
}

TEST(QpuLayout, ThreadEndHasTwoSlots)
{
   expect_caught(BOTH, "thread-end", "nop", "nop | end | nop | {nop/}");
   expect_caught(BOTH, "thread-end", "nop | -- | nop", "{-- | end/end | --} | nop | nop");
}

TEST(QpuLayout, ThreadSwitchesDoNotOverlap)
{
   expect_caught(BOTH, "thrsw-spacing", "thrsw | thrsw",
                 "thrsw | nop | {nop/} | thrsw | nop | nop");
   expect_caught(BOTH, "thrsw-spacing", "thrsw", "thrsw | thrsw | {nop/} | end | nop | nop");
}

TEST(QpuLayout, BranchHasThreeSlots)
{
   expect_caught(BOTH, "branch-position", "b 1 | --", "b 1 | nop | nop | {nop/} | --");
   expect_caught(BOTH, "branch-position", "b 1 | --", "b 1 | nop | nop | nop | {/nop} | --");
   expect_caught(BOTH, "branch-position", "b 1 | --", "b 1 | nop | nop | {nop/b 1} | --");
   expect_caught(BOTH, "branch-position", "nop | --", "{nop/b 1} | nop | nop | nop | --");
}

TEST(QpuLayout, BranchKeepsItsCondition)
{
   const std::string slots = " | nop | nop | nop" + diamond_tail;
   expect_caught(BOTH, "branch-condition", diamond, "mov.pushz -, rf4 | b.{anya/alla} 2" + slots);
   expect_caught(BOTH, "branch-condition", diamond, "mov.pushz -, rf4 | b.anya{/.p} 2" + slots);
   expect_caught(BOTH, "branch-condition", diamond,
                 "{mov.pushz -, rf4 | b.anya 2/b.anya 2 | mov.pushz -, rf4} | nop | nop | {nop/}" +
                    diamond_tail);
}

TEST(QpuLayout, BranchSlots)
{
   for (std::string op : {"ldunifrf rf5; u1", "mov unifa, rf4", "ldvary rf5", "thrsw"}) {
      expect_caught(BOTH, "branch-slot", op + " | b 1 | --",
                    "{" + op + "/} | nop | nop | nop | b 1 | {nop/" + op + "} | nop | nop | --");
   }
}

TEST(QpuLayout, BranchLandsAtItsBlock)
{
   expect_caught(BOTH, "branch-target", diamond,
                 "mov.pushz -, rf4 | b.anya {2/1} | nop | nop | nop" + diamond_tail);
   expect_caught(BOTH, "branch-target", diamond,
                 "mov.pushz -, rf4 | b.anya 2 1 | {add rf6, rf5, rf7/nop} | nop | nop" +
                    diamond_tail);
}

TEST(QpuLayout, CopiedSlotsEndTheBlock)
{
   expect_caught(BOTH, "branch-target", "mov rf5, rf4 | b 1 | -- | not rf6, rf5 | stvpmv rf6, rf6",
                 "b 1 1 | {mov rf5, rf4 | not rf6, rf5/not rf6, rf5 | mov rf5, rf4} | nop | -- | "
                 "not rf6, rf5 | stvpmv rf6, rf6");
}

TEST(QpuLayout, CopiedSlotsAlsoRunWhenTheBranchIsNotTaken)
{
   const std::string tail = " | -- | nop | -- | add rf5, rf5, rf7 | stvpmv rf5, rf5";
   expect_caught(BOTH, "dataflow", "mov.pushz -, rf4 | b.anya 2" + tail,
                 "mov.pushz -, rf4 | {b.anya 2 | nop/b.anya 2 1 | add rf5, rf5, rf7} | nop | nop" +
                    tail);
}

TEST(QpuLayout, BranchMovesTheUniformPointer)
{
   expect_caught(BOTH, "branch-uniform", diamond,
                 "mov.pushz -, rf4 | b.anya 2 0 {0/-1} | nop | nop | nop" + diamond_tail);
}

TEST(QpuLayout, UniformStreamIsReadExactly)
{
   expect_caught(BOTH, "uniform-count", "ldunif; u1", "ldunif{; u1/}");
   expect_caught(BOTH, "uniform-count", "nop", "nop{/; u1}");
}

TEST(QpuLayout, OneUniformAnInstruction)
{
   expect_caught(BOTH, "one-uniform", "ldunif; u1 | mov tmuau, rf4; u2",
                 "ldunif; u1 {|/;} mov tmuau, rf4; u2");
   expect_caught(BOTH, "one-uniform", "ldunifa | mov tmuau, rf4; u2",
                 "ldunifa {|/;} mov tmuau, rf4; u2");
}
