/* SPDX-License-Identifier: MIT */

/* Sequences that break no known rule, but that no GPU is known to have run. In each program the
 * sequence would be the shortest code.
 */

#include "program.h"

class Untried : public Program {
protected:
   /* Each kind of operation whose result lands late, by its mnemonic. */
   static constexpr const char *late_operations[] = {"recip", "ldvpm"};

   void late_result(const std::string &mnemonic, qreg dst)
   {
      if (mnemonic == "recip")
         vir_RECIP_dest(c, dst, rf(4));
      else
         vir_LDVPMV_IN_dest(c, dst, rf(4));
   }

   /* Keeps the thread end's rules from shaping the code. */
   void schedule_before_end()
   {
      enter(vir_new_block(c));
      schedule();
   }
};

FOR_BOTH_VERSIONS(Untried);

TEST_P(Untried, ASelectWaitsForALateResult)
{
   for (const char *mnemonic : late_operations) {
      restart();
      test_zero(rf(5));
      late_result(mnemonic, rf(10));
      vir_MOV_cond(c, V3D_QPU_COND_IFA, rf(10), rf(5));
      store(rf(10));
      schedule_before_end();

      EXPECT_GE(at(".ifa"), at(mnemonic) + 3);
   }
}

TEST_P(Untried, ACopyStaysBetweenALateResultAndASelect)
{
   for (const char *mnemonic : late_operations) {
      restart();
      test_zero(rf(5));
      late_result(mnemonic, rf(11));
      vir_MOV_dest(c, rf(10), rf(11));
      vir_MOV_cond(c, V3D_QPU_COND_IFA, rf(10), rf(5));
      store(rf(10));
      schedule_before_end();

      /* The store and the copy. */
      EXPECT_EQ(count("mov ") + count("or "), 2);
   }
}

TEST_P(Untried, ASelectWaitsForALateResultOfTheBlockBefore)
{
   for (const char *mnemonic : late_operations) {
      restart();
      test_zero(rf(5));
      late_result(mnemonic, rf(10));
      enter(vir_new_block(c));
      vir_MOV_cond(c, V3D_QPU_COND_IFA, rf(10), rf(5));
      store(rf(10));
      schedule_before_end();

      EXPECT_GE(at(".ifa"), at(mnemonic) + 3);
   }
}

TEST_P(Untried, ALateResultThatNothingReadsKeepsItsRegisterForAnInstruction)
{
   for (const char *mnemonic : late_operations) {
      restart();
      late_result(mnemonic, rf(4));
      vir_FADD_dest(c, rf(4), rf(5), rf(5));
      enter(vir_new_block(c));
      store(rf(4));
      schedule_before_end();

      EXPECT_FALSE(count(std::string(mnemonic) + (mnemonic[0] == 'l' ? "v_in rf4" : " rf4")) &&
                   at("fadd") == at(mnemonic) + 1);
   }
}

TEST_P(Untried, NoBranchSlotHoldsALateResult)
{
   for (const char *mnemonic : late_operations) {
      restart();
      qblock *after = vir_new_block(c);
      test_zero(rf(5));
      late_result(mnemonic, rf(10));
      late_result(mnemonic, rf(11));
      branch(V3D_QPU_BRANCH_COND_ALLNA, after);
      enter(vir_new_block(c));
      late_result(mnemonic, rf(12));
      store(rf(12));
      enter(after);
      store(rf(10));
      store(rf(11));
      schedule();

      ASSERT_EQ(count(mnemonic), 3);
      EXPECT_LT(all(mnemonic)[1], at("allna"));
      EXPECT_GT(all(mnemonic)[2], at("allna") + 3);
   }
}

TEST_P(Untried, AFloatResultReachesTheTmuThroughAMove)
{
   for (const v3d_qpu_waddr waddr : {V3D_QPU_WADDR_TMUT, V3D_QPU_WADDR_TMUD, V3D_QPU_WADDR_TMUS}) {
      restart();
      vir_FMUL_dest(c, rf(10), rf(4), rf(5));
      vir_MOV_dest(c, port(waddr), rf(10));
      schedule_before_end();

      EXPECT_EQ(count("fmul tmu"), 0);
      EXPECT_EQ(count("mov tmu"), 1);
   }
}

TEST_P(Untried, OnlyAMoveWritesATextureCoordinate)
{
   vir_MOV_dest(c, port(V3D_QPU_WADDR_TMUT), rf(4));
   vir_FMUL_dest(c, rf(10), rf(4), rf(4));
   vir_MOV_dest(c, port(V3D_QPU_WADDR_TMUS), rf(10));
   schedule_before_end();

   EXPECT_EQ(count("mov tmut"), 1);
}

TEST_P(Untried, AVaryingDoesNotShareWithATileWrite)
{
   c->s->info.stage = MESA_SHADER_FRAGMENT;
   thrsw(true);
   enter(vir_new_block(c));
   vir_MOV_dest(c, port(V3D_QPU_WADDR_TLB), rf(4));
   varying(rf(10), rf(20));
   vir_MOV_dest(c, port(V3D_QPU_WADDR_TLB), rf(10));
   schedule();

   EXPECT_NE(at("ldvary"), at("tlb"));
}

TEST_P(Untried, ABarrierDoesNotShareWithAWriteOfUnifa)
{
   vir_BARRIERID_dest(c, port(V3D_QPU_WADDR_SYNCB));
   vir_MOV_dest(c, port(V3D_QPU_WADDR_UNIFA), rf(4));
   schedule_before_end();

   EXPECT_NE(at("barrierid"), at(" unifa"));
}

TEST_P(Untried, ASwitchDoesNotRideOnADiscard)
{
   c->s->info.stage = MESA_SHADER_FRAGMENT;
   vir_SETMSF_dest(c, vir_nop_reg(), rf(4));
   lookup(rf(5));
   thrsw(true);
   ldtmu(rf(10));
   vir_MOV_dest(c, port(V3D_QPU_WADDR_TLB), rf(10));
   schedule();

   EXPECT_NE(at("setmsf"), at("thrsw"));
}

TEST_P(Untried, TheThreadEndFollowsTheLastLookupResultOn42)
{
   lookup(rf(4));
   thrsw(true);
   ldtmu(rf(10));
   store(rf(10));
   schedule();

   EXPECT_EQ(at("ldtmu") < all("thrsw").back(), GetParam() == 42);
}

TEST_P(Untried, AWaitWritesNoRegister)
{
   lookup(rf(4));
   vir_TMUWT_dest(c, rf(10));
   schedule_before_end();

   EXPECT_EQ(count("tmuwt -"), 1);
}

TEST_P(Untried, ASumDoesNotFeedAVpmReadAtOnce)
{
   vir_ADD_dest(c, rf(10), rf(4), rf(5));
   vir_LDVPMV_IN_dest(c, rf(11), rf(10));
   store(rf(11));
   schedule_before_end();

   EXPECT_GE(at("ldvpmv"), at("add ") + 2);
}
