/* SPDX-License-Identifier: MIT */

/* Rules of later Mesa releases that are tested on IR built here. Those that a shader shows are in
 * bin/tests/test_mesa_fixes.py.
 */

#include <algorithm>

#include "shader.h"

namespace {

class Constants : public Shader, public testing::Test {
protected:
   Instr immediate(Instr user, unsigned value)
   {
      ir3_src_create(user, 0, IR3_REG_IMMED)->uim_val = value;
      return user;
   }

   Instr address(unsigned component, unsigned value)
   {
      Instr writer = ir3_build_instr(&builder, OPC_MOV, 1, 1);
      __ssa_dst(writer)->num = regid(REG_A0, component);
      return immediate(writer, value);
   }

   /* Two constants, stored as Mesa 25.0 does it: with no `cat6.dst_offset`. */
   Instr store(unsigned first)
   {
      Instr high = first > UINT8_MAX ? address(1, first & ~UINT8_MAX) : nullptr;
      Instr stc = immediate(ir3_build_instr(&builder, OPC_STC, 0, 2), first & UINT8_MAX);
      stc->cat6.iim_val = 2;
      if (high)
         ir3_instr_set_address(stc, high);
      return stc;
   }

   Instr read(unsigned constant)
   {
      return create_uniform(&builder, constant);
   }

   static bool follows(Instr later, Instr earlier)
   {
      return std::count(later->deps, later->deps + later->deps_count, earlier);
   }
};

TEST_F(Constants, AReadFollowsTheStoreOfItsConstantAlone)
{
   Instr low = store(10), high = store(266);
   Instr reads_low = read(11), reads_high = read(266), reads_neither = read(0);
   ir3_sched_add_memory_deps(ir, context);

   EXPECT_TRUE(follows(reads_low, low));
   EXPECT_FALSE(follows(reads_low, high));
   EXPECT_TRUE(follows(reads_high, high));
   EXPECT_FALSE(follows(reads_high, low));
   EXPECT_EQ(reads_neither->deps_count, 0u);
   EXPECT_FALSE(follows(high, low));
}

TEST_F(Constants, AnIndexedReadFollowsEveryStore)
{
   Instr first = store(10), second = store(20);
   Instr indexed = create_uniform_indirect(&builder, 0, TYPE_U32, address(0, 1));
   ir3_sched_add_memory_deps(ir, context);

   EXPECT_TRUE(follows(indexed, first));
   EXPECT_TRUE(follows(indexed, second));
}

TEST(RayIntersection, ItsSourcesAreReusedOnlyAfterSy)
{
   Shader shader(750);
   shader.variant->type = MESA_SHADER_VERTEX;
   shader.op(OPC_RAY_INTERSECTION, {{20, 0, 0x1f}}, {{0, 0, 0x3}, {2}, {4, 0, 0xff}, {12}});
   Instr reuse = shader.op(OPC_MOV, {{5}}, {CONSTANT});
   shader.op(OPC_END);
   shader.legalize();

   EXPECT_TRUE(reuse->flags & IR3_INSTR_SY);
}

TEST(LateSource, OnlyMadReadsItsThirdSourceLate)
{
   for (opc_t opc : {OPC_MAD_F32, OPC_SEL_B32}) {
      Shader shader(750);
      Instr producer = shader.op(OPC_ADD_F, {{2}}, {{0}, {1}});
      shader.op(opc, {{3}}, {{0}, {1}, {2}});
      shader.op(OPC_END);
      shader.legalize();

      EXPECT_EQ(producer->nop, opc == OPC_MAD_F32 ? 1 : 2);
   }
}

TEST(DoubleThreadsize, ForcingItLeavesHalfOfTheFile)
{
   /* This GPU's file is 64 vec4s, and the values need 34. */
   Shader shader(650);
   shader.variant->shader_options.real_wavesize = IR3_DOUBLE_ONLY;

   std::vector<Instr> values;
   for (unsigned i = 0; i < 34 * 4; i++) {
      Instr constant = create_uniform(&shader.builder, i);
      values.push_back(ir3_ADD_F(&shader.builder, constant, 0, constant, 0));
   }
   Instr sum = values[0];
   for (Instr value : values)
      sum = ir3_ADD_F(&shader.builder, sum, 0, value, 0);
   ir3_END(&shader.builder);

   ASSERT_EQ(ir3_ra(shader.variant), 0);
   EXPECT_STREQ(shader.prove(nullptr), nullptr);
   EXPECT_LT(shader.variant->info.max_reg, 32);
}

} // namespace
