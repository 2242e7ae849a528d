/* SPDX-License-Identifier: MIT */

/* Each test builds real NIR, sees it accepted as it stands, then makes one change. */

#include <functional>
#include <gtest/gtest.h>

#include "../nir_schedule_check.h"
#include "compiler/nir/nir_builder.h"

class NirCheck : public testing::Test {
protected:
   using Action = std::function<void()>;

   void SetUp() override
   {
      glsl_type_singleton_init_or_ref();
      builder = nir_builder_init_simple_shader(MESA_SHADER_FRAGMENT, &compiler_options, "test");
      zero = nir_imm_int(b, 0);
      one = nir_imm_int(b, 1);
      coord = nir_imm_ivec4(b, 0, 0, 0, 0);
      unknown = nir_load_uniform(b, 1, 32, zero);
      reg = nir_decl_reg(b, 1, 32, 4);
   }

   void TearDown() override
   {
      ralloc_free(b->shader);
      glsl_type_singleton_decref();
   }

   /* Returns the rule that the change breaks, or "". */
   std::string verdict(const Action &change)
   {
      nir_check_snapshot *snapshot = nir_check_take_snapshot(b->shader, &options, contract);
      EXPECT_EQ(nir_check_order(snapshot).rule, nullptr);
      change();
      const nir_check_fault fault = nir_check_order(snapshot);
      ralloc_free(snapshot);
      return fault.rule ? fault.rule : "";
   }

   nir_instr *last()
   {
      return nir_block_last_instr(nir_cursor_current_block(b->cursor));
   }

   static void hoist(nir_instr *instr, nir_instr *above)
   {
      exec_node_remove(&instr->node);
      exec_node_insert_node_before(&above->node, &instr->node);
   }

   std::string swap(const Action &emit_first, const Action &emit_second)
   {
      b->cursor = nir_after_impl(b->impl);
      emit_first();
      nir_instr *first = last();
      emit_second();
      nir_instr *second = last();
      return verdict([&] { hoist(second, first); });
   }

   /* The rule must hold whichever of the two came first. */
   std::string cross(const Action &x, const Action &y)
   {
      const std::string forward = swap(x, y), backward = swap(y, x);
      return forward == backward ? forward : forward + " but " + backward;
   }

   Action store_output(nir_def *offset, unsigned base = 0, unsigned component = 0)
   {
      return [this, offset, base, component] {
         nir_intrinsic_instr *store = nir_store_output(b, one, offset);
         nir_intrinsic_set_base(store, base);
         nir_intrinsic_set_component(store, component);
      };
   }

   Action barrier(nir_variable_mode modes)
   {
      return [this, modes] { nir_intrinsic_set_memory_modes(nir_barrier(b), modes); };
   }

   const Action tex = [this] {
      nir_tex_instr *instr = nir_tex_instr_create(b->shader, 0);
      nir_def_init(&instr->instr, &instr->def, 4, 32);
      nir_builder_instr_insert(b, &instr->instr);
   };
   const Action discard = [this] { nir_terminate(b); };
   const Action load_reg = [this] { nir_load_reg(b, reg); };
   const Action store_reg = [this] { nir_store_reg(b, one, reg); };
   const Action store_reg_indirect = [this] { nir_store_reg_indirect(b, one, reg, unknown); };
   const Action load_input = [this] { nir_load_input(b, 1, 32, zero); };
   const Action load_ubo = [this] { nir_load_ubo(b, 1, 32, zero, zero); };
   const Action load_ssbo = [this] { nir_load_ssbo(b, 1, 32, zero, zero); };
   const Action store_ssbo = [this] { nir_store_ssbo(b, one, zero, zero); };
   const Action load_shared = [this] { nir_load_shared(b, 1, 32, zero); };
   const Action store_shared = [this] { nir_store_shared(b, one, zero); };
   const Action store_image = [this] { nir_image_store(b, zero, coord, zero, coord, zero); };
   const Action emit_vertex = [this] { nir_emit_vertex(b); };
   const Action derivative = [this] { nir_ddx(b, unknown); };

   const nir_shader_compiler_options compiler_options = {};
   nir_schedule_options options = {};
   nir_check_contract contract = NIR_CHECK_ANY_CALLER;
   nir_builder builder, *const b = &builder;
   nir_def *zero, *one, *coord, *unknown, *reg;
};

TEST_F(NirCheck, InstructionsAreNeitherLostNorAddedNorMovedAway)
{
   load_ubo();
   EXPECT_EQ(verdict([&] { nir_instr_remove(last()); }), "permutation");

   b->cursor = nir_after_impl(b->impl);
   EXPECT_EQ(verdict(load_ubo), "permutation");

   nir_instr *load = last();
   nir_pop_if(b, nir_push_if(b, nir_imm_true(b)));
   EXPECT_EQ(verdict([&] { nir_instr_move(nir_after_impl(b->impl), load); }), "permutation");
}

TEST_F(NirCheck, InstructionsAreUnchanged)
{
   nir_def *sum = nir_iadd(b, unknown, one);
   nir_alu_instr *alu = nir_instr_as_alu(last());
   EXPECT_EQ(verdict([&] { nir_src_rewrite(&alu->src[1].src, zero); }), "unchanged");
   EXPECT_EQ(verdict([&] { alu->op = nir_op_isub; }), "unchanged");
   EXPECT_EQ(verdict([&] { sum->divergent = !sum->divergent; }), "unchanged");
}

TEST_F(NirCheck, DefinitionsPrecedeUses)
{
   nir_def *value;
   const Action define = [&] { value = nir_inot(b, unknown); };
   EXPECT_EQ(swap(define, [&] { nir_inot(b, unknown); }), "");
   EXPECT_EQ(swap(define, [&] { nir_inot(b, value); }), "def-before-use");
}

TEST_F(NirCheck, JumpsStayLast)
{
   nir_push_loop(b);
   load_ubo();
   nir_instr *load = last();
   nir_jump(b, nir_jump_break);
   EXPECT_EQ(verdict([&] { hoist(last(), load); }), "jump-last");
}

TEST_F(NirCheck, PhisStayFirst)
{
   nir_pop_if(b, nir_push_if(b, nir_imm_true(b)));
   EXPECT_EQ(swap([&] { nir_if_phi(b, zero, one); }, load_ubo), "phis-first");
}

TEST_F(NirCheck, Registers)
{
   nir_def *other = nir_decl_reg(b, 1, 32, 0);
   EXPECT_EQ(cross(load_reg, store_reg), "register-order");
   EXPECT_EQ(cross(store_reg, store_reg), "register-order");
   EXPECT_EQ(cross(load_reg, store_reg_indirect), "register-order");
   EXPECT_EQ(cross(load_reg, load_reg), "");
   EXPECT_EQ(cross(store_reg, [&] { nir_store_reg(b, one, other); }), "");
}

TEST_F(NirCheck, AWriteMayPassNoneOfSeveralReads)
{
   load_reg();
   nir_instr *first = last();
   load_reg();
   nir_instr *second = last();
   store_reg();
   nir_instr *store = last();

   EXPECT_EQ(verdict([&] {
                hoist(second, first);
                hoist(store, first);
             }),
             "register-order");
}

TEST_F(NirCheck, CallbackAddsToTheBuiltInRules)
{
   options.intrinsic_cb = [](nir_intrinsic_instr *intr, nir_schedule_dependency *dep, void *) {
      const bool writes = intr->intrinsic == nir_intrinsic_store_shared;
      dep->klass = intr->intrinsic == nir_intrinsic_load_ubo || writes ? 7 : 8;
      dep->type = writes ? dep->NIR_SCHEDULE_WRITE_DEPENDENCY : dep->NIR_SCHEDULE_READ_DEPENDENCY;
      return true;
   };
   EXPECT_EQ(cross(load_ubo, store_shared), "callback-order");
   EXPECT_EQ(cross(load_ubo, load_ubo), "");
   EXPECT_EQ(cross(load_input, store_shared), "");
   EXPECT_EQ(cross(load_shared, store_shared), "shared-order");
}

TEST_F(NirCheck, SharedInputAndOutputMemory)
{
   options.stages_with_shared_io_memory = 1 << MESA_SHADER_VERTEX;
   EXPECT_EQ(cross(load_input, store_output(zero)), "");
   options.stages_with_shared_io_memory = 1 << MESA_SHADER_FRAGMENT;
   EXPECT_EQ(cross(load_input, store_output(zero)), "shared-io-order");
   EXPECT_EQ(cross(store_output(one), store_output(zero)), "");
}

TEST_F(NirCheck, Outputs)
{
   EXPECT_EQ(cross(store_output(zero, 1), store_output(one, 0)), "output-order");
   EXPECT_EQ(cross(store_output(zero), store_output(unknown, 4)), "output-order");
   EXPECT_EQ(cross(store_output(zero), emit_vertex), "output-order");
   EXPECT_EQ(cross(store_output(zero), [&] { nir_load_output(b, 1, 32, zero); }), "output-order");
   EXPECT_EQ(cross(store_output(zero), barrier(nir_var_shader_out)), "output-order");
   EXPECT_EQ(cross(store_output(zero), store_output(zero, 0, 1)), "");
}

TEST_F(NirCheck, Discards)
{
   const Action helper = [&] { nir_load_helper_invocation(b, 1); };
   for (const Action &action : {tex, derivative, helper, store_output(zero), store_ssbo, load_ssbo})
      EXPECT_EQ(cross(discard, action), "discard-order");
   EXPECT_EQ(cross(discard, load_ubo), "");
}

TEST_F(NirCheck, SharedMemory)
{
   EXPECT_EQ(cross(load_shared, store_shared), "shared-order");
   EXPECT_EQ(cross(load_shared, [&] { nir_shared_atomic(b, 32, zero, one); }), "shared-order");
   EXPECT_EQ(cross(load_shared, barrier(nir_var_mem_shared)), "shared-order");
   EXPECT_EQ(cross(load_shared, load_shared), "");
   EXPECT_EQ(cross(store_shared, store_ssbo), "");
}

TEST_F(NirCheck, Scratch)
{
   const Action store = [&] { nir_store_scratch(b, one, zero); };
   EXPECT_EQ(cross([&] { nir_load_scratch(b, 1, 32, zero); }, store), "scratch-order");
   EXPECT_EQ(cross(store_ssbo, store), "");
}

TEST_F(NirCheck, BuffersAndImages)
{
   const Action load_volatile = [&] {
      load_ssbo();
      nir_intrinsic_set_access(nir_instr_as_intrinsic(last()), ACCESS_VOLATILE);
   };
   EXPECT_EQ(cross(load_ssbo, store_ssbo), "memory-order");
   EXPECT_EQ(cross(load_ssbo, store_image), "memory-order");
   EXPECT_EQ(cross(load_ssbo, barrier(nir_var_mem_ssbo)), "memory-order");
   EXPECT_EQ(cross(load_volatile, load_volatile), "memory-order");
   EXPECT_EQ(cross(tex, store_image), "texture-order");
   EXPECT_EQ(cross(load_ssbo, load_ssbo), "");
}

TEST_F(NirCheck, MesasOwnPassPromisesLess)
{
   contract = NIR_CHECK_STOCK;
   EXPECT_EQ(cross(load_reg, store_reg_indirect), "");
   EXPECT_EQ(cross(store_output(zero), emit_vertex), "");
   EXPECT_EQ(cross(tex, store_image), "");
   EXPECT_EQ(cross(derivative, discard), "");
   EXPECT_EQ(cross(tex, discard), "discard-order");
}
