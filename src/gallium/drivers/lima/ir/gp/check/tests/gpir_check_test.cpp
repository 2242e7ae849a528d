/* SPDX-License-Identifier: MIT */

/* Builds a graph by hand, lowers it as the driver does, and then either plays the ordering pass or
 * runs the real back end and damages its binary.
 */

#include <algorithm>
#include <functional>
#include <stdexcept>
#include <string>
#include <vector>

#include <gtest/gtest.h>

#include "compiler/nir/nir.h"
#include "util/slab.h"
#include "util/u_inlines.h"

extern "C" {
#include "ir/gp/codegen.h"
#include "ir/gp/gpir.h"
#include "lima_context.h"

/* Defined here so that the screen, and with it the rest of the driver, stays out of the link. */
uint32_t lima_debug;
}

#include "ir/gp/check/gpir_check.h"

namespace {

class gp_check : public ::testing::Test {
protected:
   gp_check()
   {
      restart();
   }

   ~gp_check() override
   {
      ralloc_free(program);
   }

   void restart()
   {
      ralloc_free(program);
      program = rzalloc(NULL, struct lima_vs_compiled_shader);
      comp = rzalloc(program, gpir_compiler);
      comp->prog = program;
      list_inithead(&comp->block_list);
      list_inithead(&comp->reg_list);
      block = NULL;
      next_block();
   }

   void next_block()
   {
      gpir_block *created = rzalloc(comp, gpir_block);
      created->comp = comp;
      list_inithead(&created->node_list);
      list_inithead(&created->instr_list);
      list_addtail(&created->list, &comp->block_list);
      if (block)
         block->successors[0] = created;
      block = created;
   }

   gpir_node *emit(gpir_op op, const std::vector<gpir_node *> &inputs = {})
   {
      gpir_node *node = static_cast<gpir_node *>(gpir_node_create(block, op));
      list_addtail(&node->list, &block->node_list);
      for (gpir_node *input : inputs) {
         gpir_node_add_dep(node, input, gpir_dep::GPIR_DEP_INPUT);
         if (node->type == gpir_node_type_alu)
            gpir_node_to_alu(node)->children[gpir_node_to_alu(node)->num_child++] = input;
         else if (node->type == gpir_node_type_store)
            gpir_node_to_store(node)->child = input;
         else
            gpir_node_to_branch(node)->cond = input;
      }
      return node;
   }

   gpir_node *attribute(unsigned component = 0)
   {
      gpir_node *node = emit(gpir_op_load_attribute);
      gpir_node_to_load(node)->component = component;
      return node;
   }

   gpir_node *binary(gpir_op op)
   {
      return emit(op, {attribute(0), attribute(1)});
   }

   gpir_node *output(gpir_node *value, unsigned component = 0)
   {
      gpir_node *node = emit(gpir_op_store_varying, {value});
      gpir_node_to_store(node)->component = component;
      return node;
   }

   gpir_node *load(gpir_reg *reg)
   {
      gpir_node *node = emit(gpir_op_load_reg);
      gpir_node_to_load(node)->reg = reg;
      return node;
   }

   gpir_node *store(gpir_reg *reg, gpir_node *value)
   {
      gpir_node *node = emit(gpir_op_store_reg, {value});
      gpir_node_to_store(node)->reg = reg;
      return node;
   }

   gpir_node *loop_back()
   {
      gpir_node *node = emit(gpir_op_branch_cond, {binary(gpir_op_add)});
      gpir_node_to_branch(node)->dest = block->successors[1] = block;
      return node;
   }

   gpir_node *find(gpir_op op)
   {
      list_for_each_entry (gpir_node, node, &block->node_list, list) {
         if (node->op == op)
            return node;
      }
      return NULL;
   }

   static void move_before(gpir_node *node, gpir_node *next)
   {
      list_del(&node->list);
      list_addtail(&node->list, &next->list);
   }

   void begin()
   {
      ASSERT_TRUE(gpir_pre_rsched_lower_prog(comp));
      snapshot = gpir_snapshot_take(comp);
   }

   static std::string name(const gpir_fault &fault)
   {
      return fault.rule ? fault.rule : "ok";
   }

   std::string order_verdict()
   {
      return name(gpir_snapshot_compare_order(snapshot));
   }

   std::string binary_verdict()
   {
      return name(gpir_snapshot_compare_binary(snapshot));
   }

   void compile()
   {
      begin();
      ASSERT_EQ(order_verdict(), "ok");
      ASSERT_TRUE(gpir_regalloc_prog(comp) && gpir_schedule_prog(comp) && gpir_codegen_prog(comp));
      ASSERT_EQ(binary_verdict(), "ok");
   }

   using bundle = gpir_codegen_instr;

   bundle *first_bundle(const std::function<bool(const bundle &)> &matches)
   {
      bundle *code = static_cast<bundle *>(program->shader);
      bundle *end = code + program->state.shader_size / sizeof(bundle);
      bundle *found = std::find_if(code, end, matches);
      if (found == end)
         throw std::logic_error("the binary has no such bundle");
      return found;
   }

   bundle *register_store()
   {
      return first_bundle([](const bundle &b) {
         return b.store0_src_x != gpir_codegen_store_src_none && !b.store0_varying;
      });
   }

   /* A value that crosses a loop in a register. */
   void compile_three_blocks()
   {
      restart();
      gpir_reg *reg = gpir_create_reg(comp);
      store(reg, binary(gpir_op_mul));
      next_block();
      loop_back();
      next_block();
      output(emit(gpir_op_add, {load(reg), attribute()}));
      compile();
   }

   struct lima_vs_compiled_shader *program = NULL;
   gpir_compiler *comp = NULL;
   gpir_block *block = NULL;
   gpir_snapshot *snapshot = NULL;
};

TEST_F(gp_check, independent_nodes_may_swap)
{
   gpir_node *a = output(binary(gpir_op_add), 0);
   gpir_node *b = output(binary(gpir_op_mul), 1);
   begin();
   move_before(a, b);
   EXPECT_EQ(order_verdict(), "ok");
}

TEST_F(gp_check, node_lost)
{
   gpir_node *last = output(attribute());
   begin();
   list_del(&last->list);
   EXPECT_EQ(order_verdict(), "node-lost");
}

TEST_F(gp_check, node_added)
{
   begin();
   attribute();
   EXPECT_EQ(order_verdict(), "node-added");
}

TEST_F(gp_check, node_changed)
{
   gpir_node *sum = binary(gpir_op_add);
   begin();
   gpir_node_to_alu(sum)->children_negate[1] = true;
   EXPECT_EQ(order_verdict(), "node-changed");
}

TEST_F(gp_check, use_before_definition)
{
   gpir_node *value = attribute(), *use = output(value);
   begin();
   move_before(use, value);
   EXPECT_EQ(order_verdict(), "use-before-definition");
}

TEST_F(gp_check, edge_order)
{
   gpir_node *first = attribute(), *second = attribute();
   begin();
   gpir_node_add_dep(first, second, gpir_dep::GPIR_DEP_WRITE_AFTER_READ);
   EXPECT_EQ(order_verdict(), "edge-order");
}

TEST_F(gp_check, edge_lost)
{
   gpir_node *value = attribute(), *use = output(value);
   begin();
   gpir_node_remove_dep(use, value);
   EXPECT_EQ(order_verdict(), "edge-lost");
}

TEST_F(gp_check, load_before_store)
{
   gpir_reg *reg = gpir_create_reg(comp);
   gpir_node *value = attribute(), *old = load(reg), *write = store(reg, value);
   output(old);
   begin();
   move_before(write, old);
   EXPECT_EQ(order_verdict(), "load-before-store");
}

TEST_F(gp_check, store_order)
{
   for (bool varying : {true, false}) {
      restart();
      gpir_reg *reg = gpir_create_reg(comp);
      gpir_node *value = binary(gpir_op_add);
      gpir_node *first = varying ? output(value) : store(reg, value);
      gpir_node *second = varying ? output(value) : store(reg, value);
      begin();
      move_before(second, first);
      EXPECT_EQ(order_verdict(), "store-order");
   }
}

TEST_F(gp_check, branch_last)
{
   gpir_node *write = output(attribute()), *branch = loop_back();
   begin();
   move_before(write, branch);
   move_before(branch, write);
   EXPECT_EQ(order_verdict(), "branch-last");
}

TEST_F(gp_check, clusters)
{
   const struct {
      gpir_op op, intrude_before;
      const char *verdict;
   } cases[] = {
      {gpir_op_rcp, gpir_op_complex2, "ok"},
      {gpir_op_rcp, gpir_op_rcp_impl, "complex-cluster"},
      {gpir_op_rcp, gpir_op_complex1, "complex-cluster"},
      {gpir_op_exp2, gpir_op_complex2, "complex-cluster"},
      {gpir_op_floor, gpir_op_dummy_f, "two-slot-cluster"},
      {gpir_op_floor, gpir_op_dummy_m, "two-slot-cluster"},
      {gpir_op_log2, gpir_op_postlog2, "postlog2-cluster"},
   };

   for (const auto &c : cases) {
      restart();
      gpir_node *intruder = attribute();
      output(emit(c.op, {binary(gpir_op_add)}));
      begin();
      move_before(intruder, find(c.intrude_before));
      EXPECT_EQ(order_verdict(), c.verdict);
   }
}

TEST_F(gp_check, every_operation_survives_the_back_end)
{
   for (gpir_op op : {gpir_op_add, gpir_op_mul, gpir_op_min, gpir_op_max, gpir_op_lt, gpir_op_ge}) {
      restart();
      output(emit(gpir_op_neg, {binary(op)}));
      compile();
   }
   for (gpir_op op :
        {gpir_op_floor, gpir_op_sign, gpir_op_rcp, gpir_op_rsqrt, gpir_op_exp2, gpir_op_log2}) {
      restart();
      output(emit(op, {binary(gpir_op_add)}));
      compile();
   }
   restart();
   output(emit(gpir_op_select, {attribute(0), attribute(1), attribute(2)}));
   compile();
}

TEST_F(gp_check, a_negated_select_keeps_its_sign)
{
   output(emit(gpir_op_neg, {emit(gpir_op_select, {attribute(0), attribute(1), attribute(2)})}));
   compile();
}

TEST_F(gp_check, copies_of_a_load_are_listed_before_the_store)
{
   gpir_reg *reg = gpir_create_reg(comp);
   gpir_node *old = load(reg);
   store(reg, emit(gpir_op_add, {old, attribute()}));
   output(old);
   compile();
}

TEST_F(gp_check, a_store_waits_for_a_load_even_if_a_value_borrows_the_register)
{
   gpir_reg *reg = gpir_create_reg(comp);
   gpir_node *old = load(reg);
   output(old);
   gpir_node *value = binary(gpir_op_add), *write = store(reg, value);
   begin();
   ASSERT_TRUE(gpir_regalloc_prog(comp));
   ASSERT_EQ(value->value_reg, write->value_reg);

   bool waits = false;
   gpir_node_foreach_pred (write, dep)
      waits |= dep->pred == old;
   EXPECT_TRUE(waits);
}

TEST_F(gp_check, binary_varying)
{
   void (*const damages[])(bundle *) = {
      [](bundle *b) { b->acc_op = gpir_codegen_acc_op_ge; },
      [](bundle *b) { b->acc0_src0_neg = true; },
      [](bundle *b) { b->acc0_src0 = b->acc0_src1; },
      [](bundle *b) { b->acc0_src0 = gpir_codegen_src_p1_attrib_x; },
      [](bundle *b) { b->register0_addr = 1; },
      [](bundle *b) { b->register0_attribute = false; },
      [](bundle *b) { b->store0_addr = 1; },
      [](bundle *b) { b->store0_src_x = gpir_codegen_store_src_acc_1; },
      [](bundle *b) { b->store0_src_y = gpir_codegen_store_src_pass; },
   };

   for (auto damage : damages) {
      restart();
      output(binary(gpir_op_lt));
      compile();
      damage(first_bundle([](const bundle &b) { return b.acc_op == gpir_codegen_acc_op_lt; }));
      EXPECT_EQ(binary_verdict(), "binary-varying");
   }
}

TEST_F(gp_check, complex1_takes_two_cycles)
{
   output(emit(gpir_op_rcp, {binary(gpir_op_add)}));
   compile();
   bundle *issue =
      first_bundle([](const bundle &b) { return b.mul_op == gpir_codegen_mul_op_complex1; });
   ASSERT_EQ(issue[2].acc0_src0, gpir_codegen_src_p2_mul_0);

   std::swap(issue[1], issue[2]);
   issue[1].acc0_src0 = gpir_codegen_src_p1_mul_0;
   EXPECT_EQ(binary_verdict(), "binary-varying");
}

TEST_F(gp_check, binary_register)
{
   compile_three_blocks();
   register_store()->store0_addr ^= 1;
   EXPECT_EQ(binary_verdict(), "binary-register");

   /* A block that the value only passes through overwrites it. */
   compile_three_blocks();
   bundle *branch = first_bundle([](const bundle &b) { return b.branch; });
   branch->store0_src_x = gpir_codegen_store_src_pass;
   branch->store0_addr = register_store()->store0_addr;
   EXPECT_EQ(binary_verdict(), "binary-register");
}

TEST_F(gp_check, a_register_store_takes_three_cycles)
{
   compile_three_blocks();
   bundle *write = register_store();
   std::swap(write[0], write[1]);
   EXPECT_EQ(binary_verdict(), "binary-register");
}

TEST_F(gp_check, binary_branch)
{
   compile_three_blocks();
   first_bundle([](const bundle &b) { return b.branch; })->branch_target++;
   EXPECT_EQ(binary_verdict(), "binary-branch");

   compile_three_blocks();
   first_bundle([](const bundle &b) { return b.branch; })->pass_src = gpir_codegen_src_attrib_w;
   EXPECT_EQ(binary_verdict(), "binary-branch");
}

TEST_F(gp_check, binary_bundle)
{
   compile_three_blocks();
   register_store()->branch = true;
   EXPECT_EQ(binary_verdict(), "binary-bundle");

   compile_three_blocks();
   comp->prog->state.shader_size = 0;
   EXPECT_EQ(binary_verdict(), "binary-bundle");
}

TEST_F(gp_check, an_attribute_shares_no_port_with_a_register)
{
   for (bool is_register : {false, true}) {
      gpir_instr *instr = gpir_instr_create(block);
      gpir_node *first = is_register ? load(gpir_create_reg(comp)) : attribute(0);
      gpir_node *second = attribute(1);
      first->sched.pos = GPIR_INSTR_SLOT_REG0_LOAD0;
      second->sched.pos = GPIR_INSTR_SLOT_REG0_LOAD1;
      ASSERT_TRUE(gpir_instr_try_insert_node(instr, first));
      EXPECT_EQ(gpir_instr_try_insert_node(instr, second), !is_register);
   }
}

} /* namespace */
