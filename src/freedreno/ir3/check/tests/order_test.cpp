/* SPDX-License-Identifier: MIT */

/* The rules that both passes share. */

#include "shader_fixture.h"

namespace {

using classes = struct ir3_instruction; /* C++ scopes the barrier classes inside it. */

class ir3_order : public shader_fixture, public ::testing::WithParamInterface<ir3_check_stage> {
protected:
   void begin()
   {
      shader_fixture::begin(GetParam());
   }

   /* The verdict on swapping the block's last two instructions. */
   std::string swapped()
   {
      instruction second = list_last_entry(&block->instr_list, struct ir3_instruction, node);
      instruction first = list_entry(second->node.prev, struct ir3_instruction, node);
      begin();
      move_before(second, first);
      std::string result = verdict();
      restart();
      return result;
   }

   std::string swapped(opc_t first, opc_t second)
   {
      emit(first);
      emit(second);
      return swapped();
   }

   instruction load(opc_t opc = OPC_LDIB)
   {
      return classify(emit(opc), classes::IR3_BARRIER_BUFFER_R, classes::IR3_BARRIER_BUFFER_W);
   }

   instruction store()
   {
      return classify(emit(OPC_STIB), classes::IR3_BARRIER_BUFFER_W,
                      classes::IR3_BARRIER_BUFFER_R | classes::IR3_BARRIER_BUFFER_W);
   }

   instruction store_shared()
   {
      return classify(emit(OPC_STL), classes::IR3_BARRIER_SHARED_W,
                      classes::IR3_BARRIER_SHARED_R | classes::IR3_BARRIER_SHARED_W);
   }

   instruction barrier()
   {
      return classify(emit(OPC_BAR), classes::IR3_BARRIER_EVERYTHING, 0);
   }

   void store_then_read_const(unsigned stored, unsigned read)
   {
      instruction stc = emit(OPC_STC);
      ir3_src_create(stc, 0, IR3_REG_IMMED)->uim_val = stored;
      stc->cat6.iim_val = 2;
      ir3_src_create(emit(OPC_ADD_F), read, IR3_REG_CONST);
   }
};

TEST_P(ir3_order, unrelated_instructions_may_swap)
{
   EXPECT_EQ(swapped(OPC_ADD_F, OPC_MUL_F), "ok");
}

TEST_P(ir3_order, instruction_lost)
{
   instruction add = emit(OPC_ADD_F);
   begin();
   list_delinit(&add->node);
   EXPECT_EQ(verdict(), "instruction-lost");
   EXPECT_EQ(fault.instr, add);
}

TEST_P(ir3_order, instruction_added)
{
   instruction add = emit(OPC_ADD_F);
   begin();
   ir3_instr_clone(add);
   EXPECT_EQ(verdict(), "instruction-added");
}

TEST_P(ir3_order, instruction_changed)
{
   void (*const changes[])(instruction) = {
      [](instruction instr) { instr->opc = OPC_CMPS_U; },
      [](instruction instr) { instr->flags |= IR3_INSTR_SAT; },
      [](instruction instr) { instr->flags &= ~IR3_INSTR_SS; },
      [](instruction instr) { instr->repeat++; },
      [](instruction instr) { instr->cat2.condition = decltype(instr->cat2)::IR3_COND_NE; },
      [](instruction instr) { instr->srcs[0]->uim_val ^= 1u << 31; },
      [](instruction instr) { instr->srcs[1]->num++; },
      [](instruction instr) { instr->srcs[1]->flags |= IR3_REG_FNEG; },
   };

   for (auto change : changes) {
      restart();
      instruction compare = emit(OPC_CMPS_F);
      compare->flags |= IR3_INSTR_SS;
      ir3_src_create(compare, 0, IR3_REG_IMMED);
      ir3_src_create(compare, 4, IR3_REG_CONST);
      begin();
      change(compare);
      EXPECT_EQ(verdict(), "instruction-changed");
   }
}

TEST_P(ir3_order, control_flow)
{
   make_diamond();
   begin();
   std::swap(top->successors[0], top->successors[1]);
   EXPECT_EQ(verdict(), "control-flow");
}

TEST_P(ir3_order, block_pointer)
{
   instruction add = emit(OPC_ADD_F);
   make_diamond();
   begin();
   add->block = left;
   EXPECT_EQ(verdict(), "block-pointer");
}

TEST_P(ir3_order, block_head)
{
   EXPECT_EQ(swapped(OPC_META_INPUT, OPC_META_INPUT), "ok");
   EXPECT_EQ(swapped(OPC_META_PHI, OPC_ADD_F), "block-head");
   EXPECT_EQ(swapped(OPC_META_INPUT, OPC_META_TEX_PREFETCH), "block-head");
   EXPECT_EQ(swapped(OPC_META_TEX_PREFETCH, OPC_PUSH_CONSTS_LOAD_MACRO), "block-head");
   EXPECT_EQ(swapped(OPC_PUSH_CONSTS_LOAD_MACRO, OPC_ADD_F), "block-head");
}

TEST_P(ir3_order, block_tail)
{
   for (opc_t closer : {OPC_JUMP, OPC_BR, OPC_END, OPC_CHMASK, OPC_CHSH, OPC_SHPE})
      EXPECT_EQ(swapped(OPC_ADD_F, closer), "block-tail");
   EXPECT_EQ(swapped(OPC_CHMASK, OPC_CHSH), "block-tail");
}

TEST_P(ir3_order, varying_before_kill)
{
   for (opc_t fetch : {OPC_BARY_F, OPC_FLAT_B, OPC_LDLV}) {
      EXPECT_EQ(swapped(fetch, OPC_KILL), "varying-before-kill");
      EXPECT_EQ(swapped(fetch, OPC_DEMOTE), "varying-before-kill");
   }
}

TEST_P(ir3_order, fetch_after_kill)
{
   EXPECT_EQ(swapped(OPC_KILL, OPC_SAM),
             GetParam() == IR3_CHECK_BEFORE_RA ? "ok" : "fetch-after-kill");
}

TEST_P(ir3_order, memory_order)
{
   load(), store();
   EXPECT_EQ(swapped(), "memory-order");
   store(), load();
   EXPECT_EQ(swapped(), "memory-order");
   store(), store();
   EXPECT_EQ(swapped(), "memory-order");
   load(), barrier();
   EXPECT_EQ(swapped(), "memory-order");
   barrier(), store_shared();
   EXPECT_EQ(swapped(), "memory-order");
   store(), store_shared();
   EXPECT_EQ(swapped(), "ok");
}

TEST_P(ir3_order, memory_order_covers_more_than_neighbours)
{
   instruction first = load(OPC_ISAM);
   load(OPC_ISAM);
   instruction write = store();
   begin();
   move_to(first, block);
   EXPECT_EQ(verdict(), "memory-order");
   EXPECT_EQ(fault.instr, write);
   EXPECT_EQ(fault.other, first);
}

TEST_P(ir3_order, coherent_read_order)
{
   load(), load();
   EXPECT_EQ(swapped(), "coherent-read-order");
   load(OPC_ISAM), load(OPC_ISAM);
   EXPECT_EQ(swapped(), "ok");
}

TEST_P(ir3_order, spill_order)
{
   EXPECT_EQ(swapped(OPC_STP, OPC_LDP), "spill-order");
   EXPECT_EQ(swapped(OPC_LDP, OPC_STP), "spill-order");
   EXPECT_EQ(swapped(OPC_STP, OPC_STP), "spill-order");
   EXPECT_EQ(swapped(OPC_LDP, OPC_LDP), "ok");
}

TEST_P(ir3_order, const_order)
{
   store_then_read_const(8, 9);
   EXPECT_EQ(swapped(), "const-order");
   store_then_read_const(8, 10);
   EXPECT_EQ(swapped(), "ok");
}

TEST_P(ir3_order, motion_effect)
{
   for (opc_t opc : {OPC_SAM, OPC_DSX, OPC_LDG, OPC_BARY_F, OPC_KILL, OPC_MOVMSK}) {
      restart();
      make_diamond();
      block = left;
      instruction instr = emit(opc);
      begin();
      move_to(instr, top);
      EXPECT_EQ(verdict(), "motion-effect");
   }
}

TEST_P(ir3_order, motion_preamble)
{
   instruction shps = emit(OPC_SHPS);
   make_diamond();
   block = join;
   instruction add = emit(OPC_ADD_F);
   begin();
   move_before(add, shps);
   EXPECT_EQ(verdict(), "motion-preamble");
}

INSTANTIATE_TEST_SUITE_P(stages, ir3_order,
                         ::testing::Values(IR3_CHECK_BEFORE_RA, IR3_CHECK_AFTER_RA_MERGED));

} /* namespace */
