/* SPDX-License-Identifier: MIT */

/* Builds shaders for the NIR scheduler's tests, with Mesa's builder. */

#ifndef NIR_SCHED_TESTS_SHADER_H
#define NIR_SCHED_TESTS_SHADER_H

#include <cstdlib>
#include <string>
#include <vector>

#include <gtest/gtest.h>

#include "compiler/nir/check/nir_schedule_check.h"
#include "compiler/nir/sched/target.h"
#include "nir_builder.h"

class Shader {
public:
   explicit Shader(decltype(MESA_SHADER_FRAGMENT) stage = MESA_SHADER_FRAGMENT)
   {
      glsl_type_singleton_init_or_ref();
      builder = nir_builder_init_simple_shader(stage, &compiler_options, "test");
      options.threshold = 24;
   }
   Shader(const Shader &) = delete;
   ~Shader()
   {
      ralloc_free(b->shader);
      glsl_type_singleton_decref();
   }

   /* Each builder below leaves the instruction that it is named for as last(). */
   nir_instr *last()
   {
      return nir_block_last_instr(nir_cursor_current_block(b->cursor));
   }

   nir_def *number(int value = 0)
   {
      return nir_imm_int(b, value);
   }

   /* A value that takes a register, and that nothing orders. */
   nir_def *value()
   {
      return nir_u2f32(b, number(++values));
   }

   /* Any intrinsic, with 32-bit scalar operands and zero for each index that may be zero. */
   nir_intrinsic_instr *intrinsic(nir_intrinsic_op op, const std::vector<nir_def *> &sources = {})
   {
      const nir_intrinsic_info &info = nir_intrinsic_infos[op];
      nir_intrinsic_instr *intr = nir_intrinsic_instr_create(b->shader, op);
      if (info.has_dest) {
         nir_def_init(&intr->instr, &intr->def, std::max<unsigned>(info.dest_components, 1), 32);
         intr->num_components = info.dest_components == 0;
      }
      for (unsigned i = 0; i < info.num_srcs; i++) {
         nir_def *source = i < sources.size()
                              ? sources[i]
                              : nir_imm_zero(b, std::max<int>(info.src_components[i], 1), 32);
         intr->src[i] = nir_src_for_ssa(source);
         if (info.src_components[i] == 0)
            intr->num_components = source->num_components;
      }
      if (nir_intrinsic_has_write_mask(intr))
         nir_intrinsic_set_write_mask(intr, nir_component_mask(intr->num_components));
      nir_builder_instr_insert(b, &intr->instr);
      return intr;
   }

   nir_def *input(unsigned slot)
   {
      nir_intrinsic_instr *load = intrinsic(nir_intrinsic_load_input);
      nir_intrinsic_set_base(load, slot);
      return &load->def;
   }

   void output(nir_def *def, unsigned slot = 0)
   {
      nir_intrinsic_set_base(intrinsic(nir_intrinsic_store_output, {def}), slot);
   }

   /* Of the four components, this one alone is read. */
   nir_def *texture(nir_def *coordinate)
   {
      nir_tex_instr *tex = nir_tex_instr_create(b->shader, 1);
      tex->op = nir_texop_tex;
      tex->sampler_dim = GLSL_SAMPLER_DIM_1D;
      tex->dest_type = nir_type_float32;
      tex->coord_components = 1;
      tex->src[0] = nir_tex_src_for_ssa(nir_tex_src_coord, coordinate);
      nir_def_init(&tex->instr, &tex->def, 4, 32);
      nir_builder_instr_insert(b, &tex->instr);
      last_texture = &tex->instr;
      return nir_channel(b, &tex->def, 0);
   }

   void use_target(unsigned registers, unsigned batch_words = 4)
   {
      target.registers = registers;
      target.batch_lookups = 8;
      target.batch_words = batch_words;
      options.target = &target;
   }

   /* The independent checker passes judgement on every order that a test produces. */
   void schedule(const std::string &policy = "best")
   {
      nir_check_snapshot *snapshot =
         nir_check_take_snapshot(b->shader, &options, NIR_CHECK_ANY_CALLER);
      setenv("MESA_SCHED_POLICY", policy.c_str(), true);
      nir_schedule(b->shader, &options);
      unsetenv("MESA_SCHED_POLICY");
      EXPECT_STREQ(nir_check_order(snapshot).rule, nullptr) << policy;
      ralloc_free(snapshot);
      nir_index_instrs(b->impl);
   }

   /* Whether any of many random orders puts `second` first. */
   bool can_swap(nir_instr *first, nir_instr *second)
   {
      for (unsigned seed = 0; seed < 48; seed++) {
         schedule("random:" + std::to_string(seed));
         if (second->index < first->index)
            return true;
      }
      return false;
   }

   unsigned count_instructions()
   {
      unsigned count = 0;
      nir_foreach_block (block, b->impl)
         count += exec_list_length(&block->instr_list);
      return count;
   }

   nir_builder *const b = &builder;
   nir_schedule_options options = {};
   nir_sched_target target = {};
   nir_instr *last_texture = nullptr;

private:
   nir_shader_compiler_options compiler_options = {};
   nir_builder builder;
   int values = 0;
};

#endif
