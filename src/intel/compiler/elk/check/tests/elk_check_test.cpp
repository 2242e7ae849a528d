/* SPDX-License-Identifier: MIT */

/* Builds real elk instructions, then plays the scheduler. */

#include <functional>
#include <memory>
#include <string>

#include <gtest/gtest.h>

#include "compiler/elk/elk_cfg.h"
#include "compiler/elk/elk_fs_builder.h"
#include "compiler/nir/nir_builder.h"

#include "compiler/elk/check/elk_check.h"

namespace {

class elk_check : public ::testing::Test {
protected:
   elk_check()
   {
      params.mem_ctx = ralloc_context(NULL);
      devinfo.ver = 6;
      devinfo.verx10 = 60;
      compiler.devinfo = &devinfo;
      nir = nir_builder_init_simple_shader(MESA_SHADER_FRAGMENT, &options, "test").shader;
      ralloc_steal(params.mem_ctx, nir);
      restart();
   }

   ~elk_check() override
   {
      shader.reset();
      ralloc_free(params.mem_ctx);
   }

   void restart()
   {
      shader.reset(new elk_fs_visitor(&compiler, &params, NULL, &data.base, nir, 16, false, false));
   }

   elk::fs_builder at_end(unsigned width = 8)
   {
      return elk::fs_builder(shader.get(), width).at_end();
   }

   elk_fs_reg vgrf(unsigned registers = 1)
   {
      return at_end().vgrf(ELK_REGISTER_TYPE_F, registers);
   }

   elk_fs_inst *write(const elk_fs_reg &reg, unsigned width = 8)
   {
      return at_end(width).MOV(reg, elk_imm_f(1));
   }

   elk_fs_inst *read(const elk_fs_reg &reg)
   {
      return at_end().MOV(vgrf(), reg);
   }

   elk_fs_inst *send(unsigned base_mrf, unsigned length)
   {
      elk_fs_inst *inst = at_end().emit(ELK_SHADER_OPCODE_TEX, vgrf());
      inst->base_mrf = base_mrf;
      inst->mlen = length;
      return inst;
   }

   std::string verdict_after(const std::function<void()> &schedule)
   {
      shader->calculate_cfg();
      elk_schedule_snapshot snapshot(shader.get());
      schedule();
      const char *rule = snapshot.compare().rule;
      restart();
      return rule ? rule : "ok";
   }

   /* elk's own list operations would also renumber the blocks. */
   static void unlink(elk_fs_inst *inst)
   {
      inst->prev->next = inst->next;
      inst->next->prev = inst->prev;
   }

   static void link_before(elk_fs_inst *inst, elk_fs_inst *next)
   {
      inst->prev = next->prev;
      inst->next = next;
      inst->prev->next = next->prev = inst;
   }

   /* The verdict on moving the last of some instructions before the first. */
   std::string hoisted(std::initializer_list<elk_fs_inst *> code)
   {
      return verdict_after([&] {
         unlink(code.end()[-1]);
         link_before(code.end()[-1], *code.begin());
      });
   }

   struct intel_device_info devinfo = {};
   struct elk_compiler compiler = {};
   struct elk_compile_params params = {};
   union elk_any_prog_data data = {};
   nir_shader_compiler_options options = {};
   nir_shader *nir;
   std::unique_ptr<elk_fs_visitor> shader;
};

TEST_F(elk_check, independent_instructions_may_swap)
{
   elk_fs_reg x = vgrf();
   EXPECT_EQ(hoisted({read(x), read(x)}), "ok");
}

TEST_F(elk_check, instruction_lost)
{
   elk_fs_inst *inst = write(vgrf());
   EXPECT_EQ(verdict_after([&] { unlink(inst); }), "instruction-lost");
}

TEST_F(elk_check, instruction_added)
{
   elk_fs_inst *inst = write(vgrf());
   elk_fs_inst copy(*inst);
   EXPECT_EQ(verdict_after([&] { link_before(&copy, inst); }), "instruction-added");
}

TEST_F(elk_check, nothing_changes_block)
{
   EXPECT_EQ(hoisted({write(vgrf()), at_end().IF(ELK_PREDICATE_NORMAL),
                      at_end().emit(ELK_OPCODE_ENDIF), write(vgrf())}),
             "instruction-added");
}

TEST_F(elk_check, control_flow)
{
   write(vgrf());
   EXPECT_EQ(verdict_after([&] { shader->cfg->num_blocks--; }), "control-flow");
}

TEST_F(elk_check, instruction_changed)
{
   elk_fs_inst *inst = read(vgrf());
   EXPECT_EQ(verdict_after([&] { inst->saturate = true; }), "instruction-changed");
   inst = read(vgrf());
   EXPECT_EQ(verdict_after([&] { inst->src[0].negate = true; }), "instruction-changed");
}

TEST_F(elk_check, vgrf_order)
{
   elk_fs_reg x = vgrf();
   EXPECT_EQ(hoisted({write(x), read(x)}), "vgrf-order");
   x = vgrf();
   EXPECT_EQ(hoisted({read(x), write(x)}), "vgrf-order");
   x = vgrf();
   EXPECT_EQ(hoisted({write(x), write(x)}), "vgrf-order");
}

TEST_F(elk_check, a_large_vgrf_is_tracked_by_register)
{
   for (unsigned reg : {21, 22}) {
      elk_fs_reg x = vgrf(32);
      EXPECT_EQ(
         hoisted({write(byte_offset(x, 20 * REG_SIZE), 16), read(byte_offset(x, reg * REG_SIZE))}),
         reg == 21 ? "vgrf-order" : "ok");
   }
}

TEST_F(elk_check, scalars_that_share_a_register_are_independent)
{
   elk_fs_reg x = vgrf();
   EXPECT_EQ(hoisted({write(component(x, 3), 1), read(component(x, 2))}), "ok");
   x = vgrf();
   EXPECT_EQ(hoisted({write(component(x, 3), 1), read(component(x, 3))}), "vgrf-order");
   x = vgrf();
   EXPECT_EQ(hoisted({write(component(x, 7), 1), read(x)}), "vgrf-order");
}

TEST_F(elk_check, a_strided_region_ends_at_its_last_element)
{
   for (unsigned offset : {REG_SIZE, REG_SIZE - 4}) {
      elk_fs_reg x = vgrf(2);
      write(component(x, 0), 1);
      EXPECT_EQ(
         hoisted({read(subscript(x, ELK_REGISTER_TYPE_UW, 1)), write(byte_offset(x, offset), 1)}),
         offset == REG_SIZE ? "ok" : "vgrf-order");
   }
}

TEST_F(elk_check, fixed_grf_order)
{
   EXPECT_EQ(hoisted({read(elk_vec8_grf(2, 0)), write(elk_vec8_grf(2, 0))}), "fixed-grf-order");
   EXPECT_EQ(hoisted({read(elk_vec8_grf(2, 0)), write(elk_vec8_grf(3, 0))}), "ok");
}

TEST_F(elk_check, mrf_order)
{
   EXPECT_EQ(hoisted({write(elk_fs_reg(MRF, 3)), send(2, 2)}), "mrf-order");
   EXPECT_EQ(hoisted({send(2, 2), write(elk_fs_reg(MRF, 3))}), "mrf-order");
   EXPECT_EQ(hoisted({send(2, 2), write(elk_fs_reg(MRF, 4))}), "ok");
   EXPECT_EQ(hoisted({write(elk_fs_reg(MRF, 1), 16), send(2, 1)}), "mrf-order");
   EXPECT_EQ(hoisted({write(elk_fs_reg(MRF, 1 | ELK_MRF_COMPR4), 16), send(5, 1)}), "mrf-order");
   EXPECT_EQ(hoisted({write(elk_fs_reg(MRF, 1 | ELK_MRF_COMPR4), 16), send(2, 1)}), "ok");

   /* The generator writes a message's header itself. */
   elk_fs_inst *first = send(2, 2), *with_header = send(3, 1);
   with_header->header_size = 1;
   EXPECT_EQ(hoisted({first, with_header}), "mrf-order");
}

TEST_F(elk_check, flag_order)
{
   for (unsigned flag : {0, 1}) {
      elk_fs_inst *compare = at_end().CMP(vgrf(), vgrf(), vgrf(), ELK_CONDITIONAL_L);
      elk_fs_inst *use = set_predicate(ELK_PREDICATE_NORMAL, write(vgrf()));
      use->flag_subreg = flag;
      EXPECT_EQ(hoisted({compare, use}), flag ? "ok" : "flag-order");
   }
}

TEST_F(elk_check, accumulator_order)
{
   EXPECT_EQ(hoisted({write(elk_acc_reg(8)), at_end().MAC(vgrf(), vgrf(), vgrf())}),
             "accumulator-order");

   /* Before gen6, most arithmetic overwrites it. */
   EXPECT_EQ(hoisted({read(elk_acc_reg(8)), at_end().ADD(vgrf(), vgrf(), vgrf())}), "ok");
   devinfo.ver = 5;
   EXPECT_EQ(hoisted({read(elk_acc_reg(8)), at_end().ADD(vgrf(), vgrf(), vgrf())}),
             "accumulator-order");
}

TEST_F(elk_check, barrier_order)
{
   for (enum elk_opcode opcode : {ELK_SHADER_OPCODE_MEMORY_FENCE, ELK_SHADER_OPCODE_HALT_TARGET}) {
      EXPECT_EQ(hoisted({write(vgrf()), at_end().emit(opcode)}), "barrier-order");
      EXPECT_EQ(hoisted({at_end().emit(opcode), write(vgrf())}), "barrier-order");
   }
   EXPECT_EQ(hoisted({write(vgrf()), write(elk_address_reg(0), 1)}), "barrier-order");
}

TEST_F(elk_check, halt_order)
{
   EXPECT_EQ(hoisted({read(component(vgrf(), 0)), at_end().emit(ELK_OPCODE_HALT)}), "halt-order");
   EXPECT_EQ(hoisted({read(vgrf()), at_end().emit(ELK_OPCODE_HALT)}), "ok");
}

TEST_F(elk_check, after_allocation_registers_are_compared_by_number)
{
   const auto grf = [](unsigned nr) { return elk_fs_reg(VGRF, nr, ELK_REGISTER_TYPE_F); };
   for (unsigned nr : {11, 12}) {
      shader->grf_used = 13;
      EXPECT_EQ(hoisted({write(grf(10), 16), write(grf(nr))}), nr == 11 ? "fixed-grf-order" : "ok");
   }

   for (int generation : {6, 7}) {
      devinfo.ver = generation;
      shader->grf_used = ELK_MAX_GRF;
      EXPECT_EQ(hoisted({write(elk_fs_reg(MRF, 1, ELK_REGISTER_TYPE_F)), write(grf(113))}),
                generation == 7 ? "fixed-grf-order" : "ok");
   }
}

} /* namespace */
