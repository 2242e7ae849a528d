/* SPDX-License-Identifier: MIT */

#include "shader_fixture.h"

namespace {

class ir3_before_ra : public shader_fixture {
protected:
   instruction value(opc_t opc, const std::vector<instruction> &sources = {}, unsigned flags = 0)
   {
      instruction instr = emit(opc);
      ir3_dst_create(instr, INVALID_REG, IR3_REG_SSA | flags)->instr = instr;
      for (instruction source : sources)
         __ssa_src(instr, source, 0);
      return instr;
   }

   instruction address(unsigned component, instruction index)
   {
      instruction mov = value(OPC_MOV, {index}, IR3_REG_HALF);
      mov->dsts[0]->num = regid(REG_A0, component);
      return mov;
   }

   instruction indexed(instruction address)
   {
      instruction mov = value(OPC_MOV);
      ir3_src_create(mov, 0, IR3_REG_CONST | IR3_REG_RELATIV);
      ir3_instr_set_address(mov, address);
      return mov;
   }

   /* Puts a clone of the reader's first operand directly before it. */
   static instruction clone_for(instruction reader)
   {
      instruction clone = ir3_instr_clone(reader->srcs[0]->def->instr);
      move_before(clone, reader);
      reader->srcs[0]->def = clone->dsts[0];
      return clone;
   }

   void begin()
   {
      shader_fixture::begin(IR3_CHECK_BEFORE_RA);
   }
};

TEST_F(ir3_before_ra, use_before_definition)
{
   instruction def = value(OPC_ADD_F), use = value(OPC_MUL_F, {def});
   begin();
   move_before(use, def);
   EXPECT_EQ(verdict(), "use-before-definition");
   EXPECT_EQ(fault.instr, use);
   EXPECT_EQ(fault.other, def);
}

TEST_F(ir3_before_ra, operand_changed)
{
   instruction a = value(OPC_ADD_F), b = value(OPC_MIN_F), use = value(OPC_MUL_F, {a});
   begin();
   use->srcs[0]->def = b->dsts[0];
   EXPECT_EQ(verdict(), "operand-changed");
}

TEST_F(ir3_before_ra, address_overlap)
{
   for (unsigned second_register : {0, 1}) {
      restart();
      instruction index = value(OPC_ADD_U);
      instruction use = indexed(address(0, index));
      instruction second = address(second_register, value(OPC_SUB_U));
      instruction second_use = indexed(second);
      begin();
      move_before(use, second_use);
      EXPECT_EQ(verdict(), second_register ? "ok" : "address-overlap");
   }
}

TEST_F(ir3_before_ra, a_clone_must_equal_its_original)
{
   for (bool faithful : {true, false}) {
      restart();
      instruction i = value(OPC_ADD_U), j = value(OPC_SUB_U);
      instruction first = address(0, i);
      indexed(first);
      instruction late_use = indexed(first);
      indexed(address(0, j));
      begin();

      instruction clone = ir3_instr_clone(first);
      clone->srcs[0]->def = (faithful ? i : j)->dsts[0];
      late_use->address->def = clone->dsts[0];
      move_to(late_use, block);
      EXPECT_EQ(verdict(), faithful ? "ok" : "operand-changed");
   }
}

TEST_F(ir3_before_ra, a_deleted_address_write_must_be_unread)
{
   instruction write = address(0, value(OPC_ADD_U));
   indexed(write);
   begin();
   list_delinit(&write->node);
   EXPECT_EQ(verdict(), "use-before-definition");
}

TEST_F(ir3_before_ra, a_chain_of_clones_must_compute_from_the_same_values)
{
   for (bool faithful : {true, false}) {
      restart();
      instruction a = value(OPC_ADD_F), b = value(OPC_MIN_F);
      instruction inner = value(OPC_MUL_F, {a}), outer = value(OPC_MAX_F, {inner});
      make_diamond();
      block = left;
      instruction reader = value(OPC_STG, {outer});
      begin();
      clone_for(clone_for(reader))->srcs[0]->def = (faithful ? a : b)->dsts[0];
      list_delinit(&outer->node);
      EXPECT_EQ(verdict(), faithful ? "ok" : "operand-changed");
   }
}

TEST_F(ir3_before_ra, a_clone_must_be_the_same_operation)
{
   instruction reader = value(OPC_STG, {value(OPC_ADD_F)});
   begin();
   clone_for(reader)->opc = OPC_MUL_F;
   EXPECT_EQ(verdict(), "instruction-added");
}

TEST_F(ir3_before_ra, a_clone_stands_for_one_original)
{
   instruction first = value(OPC_STG, {value(OPC_MOV, {value(OPC_ADD_F)})});
   instruction second = value(OPC_STG, {value(OPC_MOV, {value(OPC_MUL_F)})});
   begin();
   second->srcs[0]->def = clone_for(first)->dsts[0];
   EXPECT_EQ(verdict(), "operand-changed");
}

TEST_F(ir3_before_ra, clone_effect)
{
   instruction reader = value(OPC_STG, {value(OPC_LDG)});
   begin();
   clone_for(reader);
   EXPECT_EQ(verdict(), "clone-effect");
}

TEST_F(ir3_before_ra, a_clone_obeys_the_rules_of_motion)
{
   for (unsigned loop_depth : {0, 1}) {
      restart();
      block->loop_depth = loop_depth;
      instruction sum = value(OPC_ADD_U, {value(OPC_MOV, {}, IR3_REG_SHARED)});
      make_diamond();
      block = left;
      instruction reader = value(OPC_SAM, {sum});
      begin();
      clone_for(reader);
      EXPECT_EQ(verdict(), loop_depth ? "motion-shared" : "motion-neighbours");
   }
}

TEST_F(ir3_before_ra, address_block)
{
   instruction index = value(OPC_ADD_U);
   make_diamond();
   block = left;
   instruction write = address(0, index);
   indexed(write);
   begin();
   move_to(write, top);
   EXPECT_EQ(verdict(), "address-block");
}

TEST_F(ir3_before_ra, arithmetic_may_rise_as_far_as_its_operands)
{
   instruction operand = value(OPC_ADD_F);
   make_diamond();
   block = join;
   instruction moved = value(OPC_MUL_F, {operand});
   value(OPC_SAM, {moved});
   begin();
   move_to(moved, top);
   EXPECT_EQ(verdict(), "ok");
}

TEST_F(ir3_before_ra, motion_must_keep_dominance)
{
   make_diamond();
   block = join;
   instruction moved = value(OPC_MUL_F);
   value(OPC_ADD_F, {moved});
   begin();
   move_to(moved, left);
   EXPECT_EQ(verdict(), "use-before-definition");
}

TEST_F(ir3_before_ra, nothing_that_varies_leaves_a_loop)
{
   instruction start = value(OPC_MOV);
   struct ir3_block *preheader = block;
   block = new_block({preheader});
   link(block, block);
   instruction phi = value(OPC_META_PHI, {start}), next = value(OPC_ADD_U, {phi});
   __ssa_src(phi, next, 0);

   begin();
   EXPECT_EQ(verdict(), "ok");
   begin();
   move_to(next, preheader);
   EXPECT_EQ(verdict(), "use-before-definition");
}

TEST_F(ir3_before_ra, a_phi_reads_at_the_end_of_its_predecessor)
{
   for (bool own_side : {true, false}) {
      restart();
      instruction a = value(OPC_ADD_F), b = value(OPC_MUL_F);
      make_diamond();
      block = join;
      value(OPC_META_PHI, {a, b});
      begin();
      move_to(a, own_side ? left : right);
      EXPECT_EQ(verdict(), own_side ? "ok" : "use-before-definition");
   }
}

TEST_F(ir3_before_ra, motion_neighbours)
{
   for (opc_t reader : {OPC_SAM, OPC_STG}) {
      restart();
      instruction coordinate = value(OPC_ADD_F);
      make_diamond();
      block = left;
      instruction collect = value(OPC_META_COLLECT, {coordinate});
      value(reader, {collect});
      begin();
      move_before(coordinate, collect);
      EXPECT_EQ(verdict(), reader == OPC_SAM ? "motion-neighbours" : "ok");
   }
}

TEST_F(ir3_before_ra, motion_shared)
{
   instruction moved = value(OPC_ADD_U, {value(OPC_MOV, {}, IR3_REG_SHARED)});
   make_diamond();
   begin();
   move_to(moved, join);
   EXPECT_EQ(verdict(), "motion-shared");
}

TEST_F(ir3_before_ra, reading_the_first_active_thread_is_an_effect)
{
   instruction varying = value(OPC_ADD_U);
   make_diamond();
   block = left;
   instruction read_first = value(OPC_MOV, {varying}, IR3_REG_SHARED);
   begin();
   move_to(read_first, top);
   EXPECT_EQ(verdict(), "motion-effect");
}

} /* namespace */
