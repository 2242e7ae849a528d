/* SPDX-License-Identifier: MIT */

/* What shares an instruction, and in which encoding. */

#include "program.h"

class Packing : public Program {
protected:
   /* The thread end gets a block of its own, so that its rules shape nothing here. */
   void schedule()
   {
      enter(vir_new_block(c));
      Program::schedule();
   }
};

FOR_BOTH_VERSIONS(Packing);

TEST_P(Packing, AnEmptyProgramIsTheThreadEnd)
{
   schedule();

   EXPECT_EQ(cycles(), 3);
   EXPECT_EQ(at("thrsw"), 0);
}

TEST_P(Packing, BothAlusAndASignalShareAnInstruction)
{
   vir_FADD_dest(c, rf(10), rf(4), rf(5));
   vir_FMUL_dest(c, rf(11), rf(4), rf(5));
   uniform(rf(12), 0);
   vir_FSUB_dest(c, rf(13), rf(10), rf(11));
   vir_FMAX_dest(c, rf(13), rf(13), rf(12));
   store(rf(13));
   schedule();

   EXPECT_EQ(at("fadd"), 0);
   EXPECT_EQ(at("fmul"), 0);
   EXPECT_EQ(at("ldunif"), 0);
}

TEST_P(Packing, AnIntegerAddMovesToTheMulAlu)
{
   vir_ADD_dest(c, rf(10), rf(4), rf(5));
   vir_XOR_dest(c, rf(11), rf(4), rf(5));
   vir_AND_dest(c, port(V3D_QPU_WADDR_TMUD), rf(10), rf(11));
   schedule();

   EXPECT_EQ(at("; add"), at("xor"));
}

TEST_P(Packing, AMoveMovesToTheAddAlu)
{
   store(rf(4));
   vir_FMUL_dest(c, rf(10), rf(4), rf(5));
   vir_FADD_dest(c, port(V3D_QPU_WADDR_TMUD), rf(10), rf(10));
   schedule();

   EXPECT_EQ(at("tmud"), at("fmul"));
}

TEST_P(Packing, AReusedRegisterOrdersNothing)
{
   vir_FADD_dest(c, rf(10), rf(4), rf(5));
   vir_FSUB_dest(c, rf(11), rf(10), rf(4));
   vir_FMUL_dest(c, rf(10), rf(4), rf(5));
   vir_FMUL_dest(c, rf(12), rf(10), rf(4));
   vir_FMAX_dest(c, port(V3D_QPU_WADDR_TMUD), rf(11), rf(12));
   schedule();

   EXPECT_EQ(all("fmul"), (std::vector<int>{0, 1}));
   EXPECT_EQ(at("fmax"), 2);
}

TEST_P(Packing, FourOperandsFitThroughAccumulators)
{
   vir_FADD_dest(c, rf(10), rf(4), rf(5));
   vir_FMUL_dest(c, rf(11), rf(4), rf(5));
   vir_FSUB_dest(c, rf(12), rf(10), rf(6));
   vir_FMUL_dest(c, rf(13), rf(11), rf(7));
   vir_FMAX_dest(c, port(V3D_QPU_WADDR_TMUD), rf(12), rf(13));
   schedule();

   EXPECT_EQ(at("fsub"), 1);
   EXPECT_EQ(all("fmul").back(), 1);
}

TEST_P(Packing, FourLiveInOperandsPairOnlyWithoutReadPorts)
{
   vir_FADD_dest(c, rf(10), rf(4), rf(5));
   vir_FMUL_dest(c, rf(11), rf(6), rf(7));
   vir_FMAX_dest(c, port(V3D_QPU_WADDR_TMUD), rf(10), rf(11));
   schedule();

   EXPECT_EQ(at("fadd") == at("fmul"), GetParam() == 71);
}

TEST_P(Packing, ACopyOfADyingValueVanishes)
{
   vir_RECIP_dest(c, rf(10), rf(4));
   vir_MOV_dest(c, rf(11), rf(10));
   vir_FADD_dest(c, port(V3D_QPU_WADDR_TMUD), rf(11), rf(11));
   schedule();

   EXPECT_EQ(count("mov") + count("or "), 0);
}

TEST_P(Packing, AnAddressFusesWithItsSum)
{
   vir_ADD_dest(c, rf(10), rf(4), rf(5));
   lookup(rf(10));
   schedule();

   EXPECT_EQ(count("add tmua"), 1);
}

TEST_P(Packing, AConditionalMoveFusesWithItsProducer)
{
   test_zero(rf(4));
   vir_FMUL_dest(c, rf(10), rf(4), rf(5));
   vir_FADD_dest(c, rf(10), rf(10), rf(5));
   vir_MOV_cond(c, V3D_QPU_COND_IFA, rf(6), rf(10));
   store(rf(6));
   schedule();

   EXPECT_EQ(count("fadd.ifa rf6"), 1);
}

TEST_P(Packing, AZeroTestFusesOnlyWithABitwiseOperation)
{
   for (const v3d_qpu_add_op op : {V3D_QPU_A_AND, V3D_QPU_A_FADD}) {
      restart();
      vir_emit_nondef(c, vir_add_inst(op, rf(10), rf(4), rf(5)));
      test_zero(rf(10));
      vir_MOV_cond(c, V3D_QPU_COND_IFA, rf(6), rf(5));
      store(rf(6));
      schedule();

      EXPECT_EQ(at("pushz"), op == V3D_QPU_A_AND ? 0 : 1);
   }
}

TEST_P(Packing, AResultWithASecondReaderKeepsItsMove)
{
   vir_ADD_dest(c, rf(10), rf(4), rf(5));
   store(rf(10));
   lookup(rf(10));
   schedule();

   EXPECT_EQ(count("add tmua"), 0);
   EXPECT_EQ(count("tmua"), 1);
}

TEST_P(Packing, ASmallConstantBecomesAnImmediate)
{
   constant(rf(10), 7);
   vir_XOR_dest(c, port(V3D_QPU_WADDR_TMUD), rf(4), rf(10));
   schedule();

   EXPECT_EQ(at("rf4, 7"), 0);
   EXPECT_EQ(c->num_uniforms, 0u);
}

TEST_P(Packing, ALargeConstantIsLoaded)
{
   constant(rf(10), 1000);
   vir_XOR_dest(c, port(V3D_QPU_WADDR_TMUD), rf(4), rf(10));
   schedule();

   ASSERT_EQ(c->num_uniforms, 1u);
   EXPECT_EQ(c->uniform_data[0], 1000u);
}

/* As immediates, the eight would each keep a uniform out of their instruction. */
TEST_P(Packing, OneLoadServesEveryReaderOfAnImmediate)
{
   for (unsigned i = 0; i < 8; i++) {
      use_immediate(vir_XOR_dest(c, rf(10), rf(4), rf(4)), 5);
      uniform(rf(11), i);
      vir_SMUL24_dest(c, rf(4), rf(10), rf(11));
      uniform(rf(11), 8 + i);
      vir_ADD_dest(c, rf(5), rf(5), rf(11));
   }
   vir_AND_dest(c, port(V3D_QPU_WADDR_TMUD), rf(4), rf(5));
   schedule();

   EXPECT_EQ(c->num_uniforms, 17u);
   EXPECT_LE(at("and"), 19);
}

TEST_P(Packing, AConstantWhoseFieldsAreIdleIsNotLoaded)
{
   for (unsigned i = 0; i < 6; i++)
      use_immediate(vir_XOR_dest(c, rf(4), rf(4), rf(4)), 5 + i % 2);
   store(rf(4));
   schedule();

   EXPECT_EQ(c->num_uniforms, 0u);
}

/* One of the two moves vanishes into the register of the constant, so the load must stay. */
TEST_P(Packing, ALoadThatACopyTookOverStays)
{
   vir_FMUL_dest(c, rf(5), rf(5), rf(5));
   vir_set_pf(c, vir_FCMP_dest(c, vir_nop_reg(), rf(5), rf(5)), V3D_QPU_PF_PUSHZ);
   constant(rf(10), 3);
   vir_MOV_cond(c, V3D_QPU_COND_IFA, rf(6), rf(10));
   constant(rf(10), 3);
   vir_MOV_dest(c, rf(11), rf(10));
   vir_MOV_cond(c, V3D_QPU_COND_IFA, rf(11), rf(5));
   vir_AND_dest(c, port(V3D_QPU_WADDR_TMUD), rf(6), rf(11));
   schedule();

   EXPECT_LE(c->num_uniforms, 1u);
   EXPECT_LE(at("and"), 4);
}

TEST_P(Packing, ZeroIsComputedWhereLoadsAreScarce)
{
   constant(rf(10), 0);
   uniform(rf(11), 0);
   vir_FMAX_dest(c, rf(12), rf(10), rf(11));
   uniform(rf(11), 1);
   vir_FMIN_dest(c, port(V3D_QPU_WADDR_TMUD), rf(12), rf(11));
   schedule();

   EXPECT_EQ(at("sub"), 0);
   EXPECT_EQ(at("fmin"), 2);
}

TEST_P(Packing, VaryingsArriveOneAnInstruction)
{
   c->s->info.stage = MESA_SHADER_FRAGMENT;
   for (unsigned i = 0; i < 4; i++)
      varying(rf(10 + i), rf(20));
   thrsw(true);
   vir_VFPACK_dest(c, port(V3D_QPU_WADDR_TLB), rf(10), rf(11));
   vir_VFPACK_dest(c, port(V3D_QPU_WADDR_TLB), rf(12), rf(13));
   schedule();

   EXPECT_EQ(all("ldvary"), (std::vector<int>{0, 1, 2, 3}));
}

TEST_P(Packing, IndependentWorkHidesTheSfu)
{
   vir_RECIP_dest(c, rf(10), rf(4));
   vir_FADD_dest(c, rf(11), rf(10), rf(4));
   vir_FSUB_dest(c, rf(12), rf(4), rf(5));
   vir_FMAX_dest(c, port(V3D_QPU_WADDR_TMUD), rf(11), rf(12));
   schedule();

   EXPECT_EQ(at("fsub"), at("recip") + 1);
   EXPECT_EQ(c->qpu_inst_stalled_count, 0u);
}

TEST_P(Packing, AnUnavoidableStallIsCounted)
{
   vir_RECIP_dest(c, rf(10), rf(4));
   vir_FADD_dest(c, port(V3D_QPU_WADDR_TMUD), rf(10), rf(4));
   schedule();

   EXPECT_EQ(at("fadd"), at("recip") + 1);
   EXPECT_EQ(c->qpu_inst_stalled_count, 1u);
}
