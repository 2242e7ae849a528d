/* SPDX-License-Identifier: MIT */

/* ir3_sched_after_ra() on allocated code. Every schedule also goes through the checker. */

#include <cstdlib>
#include <string>

#include "shader.h"

namespace {

class AfterRa : public testing::Test, public Shader {
protected:
   Instr add(unsigned dst, unsigned src)
   {
      return op(OPC_ADD_F, {{dst}}, {{src}, CONSTANT});
   }

   const struct ir3_info &finish()
   {
      op(OPC_END);
      postschedule();
      return legalize();
   }
};

TEST_F(AfterRa, InterleavesChainsToFillDelaySlots)
{
   for (unsigned chain = 0; chain < 4; chain++) {
      for (unsigned link = 0; link < 3; link++)
         add(chain, chain);
   }
   EXPECT_EQ(finish().nops_count, 0);
}

TEST_F(AfterRa, IssuesLookupsTogetherAndWaitsOnce)
{
   for (unsigned i = 1; i <= 3; i++) {
      op(OPC_ISAM, {{4 * i}}, {{0}});
      add(4 * i + 1, 4 * i);
   }
   EXPECT_EQ(finish().sy, 1);
}

TEST_F(AfterRa, HidesASpecialFunctionBehindOtherWork)
{
   for (unsigned i = 0; i < 10; i++)
      add(10 + i, 10 + i);
   op(OPC_RSQ, {{1}}, {{0}});
   add(2, 1);
   EXPECT_EQ(finish().sstall, 0);
}

TEST_F(AfterRa, WritesAHalfRegisterOnlyAfterTheFullOneOverItIsRead)
{
   op(OPC_RSQ, {{4}}, {{5}});
   Instr reader = op(OPC_ADD_F, {{8}}, {{0}, {4}});
   Instr overlapping = op(OPC_ADD_F, {{1, IR3_REG_HALF}}, {CONSTANT, CONSTANT});
   Instr apart = op(OPC_ADD_F, {{2, IR3_REG_HALF}}, {CONSTANT, CONSTANT});
   finish();
   EXPECT_TRUE(precedes(reader, overlapping));
   EXPECT_TRUE(precedes(apart, reader));
}

TEST(AfterRaSplitFiles, HalfRegistersAreIndependentBeforeA6xx)
{
   Shader shader(530);
   shader.op(OPC_RSQ, {{4}}, {{5}});
   Instr reader = shader.op(OPC_ADD_F, {{8}}, {{0}, {4}});
   Instr half = shader.op(OPC_ADD_F, {{1, IR3_REG_HALF}}, {CONSTANT, CONSTANT});
   shader.op(OPC_END);
   shader.postschedule();
   EXPECT_TRUE(Shader::precedes(half, reader));
}

TEST_F(AfterRa, AnIndexedReadHoldsItsWholeArray)
{
   op(OPC_RSQ, {{0}}, {{1}});
   Instr reader = op(OPC_ADD_F, {{2}}, {{8, IR3_REG_RELATIV}, {0}});
   reader->srcs[0]->array.base = 8;
   reader->srcs[0]->size = 4;
   Instr inside = add(11, 20), outside = add(12, 20);
   op(OPC_END);
   postschedule();
   EXPECT_TRUE(precedes(reader, inside));
   EXPECT_TRUE(precedes(outside, reader));
}

TEST_F(AfterRa, DeletesSelfMovesButNotBroadcasts)
{
   op(OPC_MOV, {{0}}, {{0}});
   Instr broadcast = op(OPC_MOV, {{4, 0, 0x3}}, {{4}});
   broadcast->repeat = 1;
   finish();
   EXPECT_EQ(count(OPC_MOV), 1u);
   EXPECT_FALSE(list_is_empty(&broadcast->node));
}

TEST_F(AfterRa, ALookupStaysBehindAKill)
{
   op(OPC_CMPS_F, {P0}, {{0}, CONSTANT});
   Instr kill = op(OPC_KILL, {}, {P0});
   Instr lookup = op(OPC_ISAM, {{4}}, {{1}});
   add(5, 4);
   finish();
   EXPECT_TRUE(precedes(kill, lookup));
}

TEST_F(AfterRa, CoversAResultThatTheBlockBeforeLeftInFlight)
{
   add(0, 0);
   op(OPC_JUMP);
   enter(new_block({block}));
   Instr reader = add(1, 0);
   for (unsigned i = 0; i < 3; i++)
      add(4 + i, 4 + i);
   EXPECT_EQ(finish().nops_count, 0);
   EXPECT_EQ(list_entry(reader->node.next, struct ir3_instruction, node)->opc, OPC_END);
}

TEST_F(AfterRa, TracesEachInstructionOnceInPlainText)
{
   add(5, 2);
   setenv("MESA_SCHED_DEBUG", "trace", 1);
   testing::internal::CaptureStderr();
   finish();
   const std::string trace = testing::internal::GetCapturedStderr();
   unsetenv("MESA_SCHED_DEBUG");

   EXPECT_NE(trace.find(": add.f r1.y, r0.z, c0.x\n"), std::string::npos) << trace;
   EXPECT_EQ(trace.find("add.f"), trace.rfind("add.f")) << trace;
}

} // namespace
