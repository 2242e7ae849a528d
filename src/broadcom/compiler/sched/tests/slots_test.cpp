/* SPDX-License-Identifier: MIT */

/* The delay slots of thread switches, of the thread end and of branches. */

#include "program.h"

class Slots : public Program {
protected:
   /* Skips the block that follows, unless a lane of rf4 is zero. Returns where both ways meet. */
   qblock *begin_if()
   {
      qblock *after = vir_new_block(c);
      test_zero(rf(4));
      branch(V3D_QPU_BRANCH_COND_ALLNA, after);
      enter(vir_new_block(c));
      return after;
   }
};

FOR_BOTH_VERSIONS(Slots);

TEST_P(Slots, ASwitchRidesOnEarlierWork)
{
   vir_FADD_dest(c, rf(10), rf(4), rf(5));
   vir_FSUB_dest(c, rf(10), rf(10), rf(5));
   vir_ADD_dest(c, rf(10), rf(10), rf(5));
   lookup(rf(10));
   thrsw(true);
   ldtmu(rf(10));
   store(rf(10));
   schedule();

   EXPECT_EQ(at("thrsw"), 0);
   EXPECT_EQ(at("ldtmu"), 3);
}

TEST_P(Slots, LaterWorkFillsASwitch)
{
   lookup(rf(4));
   thrsw(true);
   ldtmu(rf(10));
   vir_FADD_dest(c, rf(11), rf(4), rf(5));
   vir_FSUB_dest(c, rf(11), rf(11), rf(5));
   vir_FMAX_dest(c, rf(11), rf(11), rf(5));
   vir_FMIN_dest(c, port(V3D_QPU_WADDR_TMUD), rf(10), rf(11));
   schedule();

   EXPECT_EQ(at("ldtmu"), 3);
   EXPECT_LT(at("fmax"), 3);
}

TEST_P(Slots, TheLastSwitchIsDoubledAndLocksTheTileBuffer)
{
   c->s->info.stage = MESA_SHADER_FRAGMENT;
   thrsw(true);
   vir_MOV_dest(c, port(V3D_QPU_WADDR_TLB), rf(4));
   schedule();

   EXPECT_EQ(all("thrsw"), (std::vector<int>{0, 1, 3}));
   EXPECT_EQ(at("tlb"), 3);
}

/* The wait for unifa leaves idle instructions, which the switch could fill. */
TEST_P(Slots, TheLockIsNotTakenEarlyToSaveACycle)
{
   c->s->info.stage = MESA_SHADER_FRAGMENT;
   vir_MOV_dest(c, port(V3D_QPU_WADDR_UNIFA), rf(4));
   for (unsigned i = 0; i < 300; i++) {
      signal(rf(10))->qpu.sig.ldunifa = true;
      vir_FADD_dest(c, rf(5), rf(5), rf(10));
   }
   thrsw(true);
   vir_MOV_dest(c, port(V3D_QPU_WADDR_TLB), rf(5));
   schedule();

   EXPECT_GT(at("thrsw"), 290);
}

TEST_P(Slots, TheThreadEndRidesOnTheLastWork)
{
   for (unsigned i = 0; i < 3; i++)
      store(rf(4 + i));
   schedule();

   EXPECT_EQ(cycles(), 3);
}

TEST_P(Slots, TheThreadEndAvoidsThePayloadRegisters)
{
   store(rf(2));
   schedule();

   EXPECT_LT(at("tmud"), at("thrsw"));
}

TEST_P(Slots, EarlierWorkFillsABranch)
{
   for (unsigned i = 0; i < 4; i++)
      vir_FADD_dest(c, rf(10), rf(10), rf(4));
   qblock *after = begin_if();
   store(rf(5));
   enter(after);
   store(rf(10));
   schedule();

   EXPECT_EQ(all("fadd"), (std::vector<int>{0, 2, 3, 4}));
   EXPECT_EQ(at("allna"), 1);
}

TEST_P(Slots, PureWorkFromTheFallThroughFillsABranch)
{
   qblock *after = begin_if();
   vir_FADD_dest(c, rf(10), rf(5), rf(5));
   vir_FSUB_dest(c, rf(10), rf(10), rf(5));
   vir_FMAX_dest(c, port(V3D_QPU_WADDR_TMUD), rf(10), rf(5));
   enter(after);
   schedule();

   EXPECT_EQ(at("fadd"), at("allna") + 1);
   EXPECT_EQ(at("fsub"), at("allna") + 2);
   EXPECT_EQ(at("tmud"), at("allna") + 4);
}

TEST_P(Slots, ABranchSlotSparesWhatTheTargetReads)
{
   qblock *after = begin_if();
   vir_FADD_dest(c, rf(10), rf(5), rf(5));
   enter(after);
   store(rf(10));
   schedule();

   EXPECT_EQ(at("fadd"), at("allna") + 4);
}

TEST_P(Slots, AConditionalBranchSlotLeavesTheFlagsAlone)
{
   qblock *after = begin_if();
   test_zero(rf(20));
   vir_MOV_cond(c, V3D_QPU_COND_IFA, rf(10), rf(5));
   enter(after);
   store(rf(10));
   schedule();

   EXPECT_EQ(at("rf20"), at("allna") + 4);
}

TEST_P(Slots, ALoopHeadLendsNothingToTheBranchAboveIt)
{
   qblock *after = begin_if();
   qblock *loop = c->cur_block;
   vir_FADD_dest(c, rf(10), rf(5), rf(5));
   vir_FSUB_dest(c, rf(5), rf(10), rf(6));
   test_zero(rf(5));
   branch(V3D_QPU_BRANCH_COND_ANYA, loop);
   enter(after);
   schedule();

   EXPECT_EQ(at("fadd"), at("allna") + 4);
}

TEST_P(Slots, AJumpRunsTheStartOfItsTarget)
{
   qblock *otherwise = begin_if();
   qblock *after = vir_new_block(c);
   branch(V3D_QPU_BRANCH_COND_ALWAYS, after);
   enter(otherwise);
   store(rf(5));
   enter(after);
   for (unsigned i = 0; i < 8; i++)
      vir_FADD_dest(c, rf(6), rf(6), rf(6));
   store(rf(6));
   schedule();

   EXPECT_EQ(count("fadd"), 8 + 3);
}

TEST_P(Slots, ABranchMovesTheUniformPointer)
{
   qblock *after = begin_if();
   for (unsigned i = 0; i < 3; i++) {
      uniform(rf(10), i);
      store(rf(10));
   }
   enter(after);
   schedule();

   ASSERT_EQ(c->num_uniforms, 4u);
   EXPECT_EQ(c->uniform_data[0], 3 * sizeof(uint32_t));
}
