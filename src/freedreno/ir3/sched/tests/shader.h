/* SPDX-License-Identifier: MIT */

/* A fragment shader for a real Adreno, built with Mesa's builders and finished by Mesa's passes. */

#ifndef IR3_SCHED_TESTS_SHADER_H
#define IR3_SCHED_TESTS_SHADER_H

#include <vector>

#include <gtest/gtest.h>

#include "freedreno_common.h"
#include "util/bitset.h"
#include "util/ralloc.h"
#include "util/set.h"
#include "util/u_debug.h"

/* The headers above hold C++, so they must be seen before ir3.h is given C linkage. */
extern "C" {
#include "ir3/ir3.h"
}

#include "ir3/check/tests/reordering.h"
#include "ir3/check/ir3_check.h"
#include "ir3/ir3_compiler.h"
#include "ir3/ir3_sched.h"
#include "ir3/ir3_shader.h"

using Instr = struct ir3_instruction *;
using Block = struct ir3_block *;

/* An allocated operand. */
struct Reg {
   unsigned num;
   unsigned flags = 0;
   unsigned mask = 1;
};

static const Reg CONSTANT = {0, IR3_REG_CONST};
static const Reg P0 = {REG_P0_X, IR3_REG_PREDICATE};

class Shader {
public:
   explicit Shader(unsigned gpu = 630)
   {
      id.gpu_id = gpu == 750 ? 0 : gpu;
      id.chip_id = gpu == 750 ? 0x43051401 : 0;
      struct ir3_compiler_options options = {};
      options.disable_cache = true;
      compiler = ir3_compiler_create(nullptr, &id, fd_dev_info_raw(&id), &options);

      variant = rzalloc(nullptr, struct ir3_shader_variant);
      variant->type = MESA_SHADER_FRAGMENT;
      variant->compiler = compiler;
      variant->mergedregs = compiler->gen >= 6;
      variant->const_state = rzalloc(variant, struct ir3_const_state);
      variant->shader_options.real_wavesize = IR3_SINGLE_OR_DOUBLE;
      ir = variant->ir = ir3_create(compiler, variant);
      enter(new_block());
      context = ir3_sched_context_create(variant, variant, nullptr);
   }
   Shader(const Shader &) = delete;
   ~Shader()
   {
      ralloc_free(variant);
      ir3_compiler_destroy(compiler);
   }

   Block new_block(const std::vector<Block> &predecessors = {})
   {
      Block created = ir3_block_create(ir);
      list_addtail(&created->node, &ir->block_list);
      for (Block from : predecessors)
         link(from, created);
      return created;
   }

   static void link(Block from, Block to)
   {
      from->successors[from->successors[0] != nullptr] = to;
      ir3_block_add_predecessor(to, from);
      ir3_block_link_physical(from, to);
   }

   void enter(Block next)
   {
      block = next;
      builder = ir3_builder_at(ir3_after_block(block));
   }

   /* An instruction after allocation. */
   Instr op(opc_t opc, const std::vector<Reg> &dsts = {}, const std::vector<Reg> &srcs = {})
   {
      Instr instr = ir3_instr_create_at_end(block, opc, dsts.size(), srcs.size());
      for (const Reg &reg : dsts)
         ir3_dst_create(instr, reg.num, reg.flags)->wrmask = reg.mask;
      for (const Reg &reg : srcs)
         ir3_src_create(instr, reg.num, reg.flags)->wrmask = reg.mask;
      if (opc == OPC_MOV)
         instr->cat1.src_type = instr->cat1.dst_type = TYPE_U32;
      return instr;
   }

   /* Each pass is followed by its checker. */
   void schedule()
   {
      struct ir3_snapshot *snapshot = ir3_snapshot_take(ir, IR3_CHECK_BEFORE_RA);
      ir3_sched_add_memory_deps(ir, context);
      ASSERT_EQ(ir3_sched_before_ra(ir, context), 0);
      ASSERT_STREQ(ir3_snapshot_compare(snapshot).rule, nullptr);
   }

   void postschedule()
   {
      struct ir3_snapshot *snapshot = ir3_snapshot_take(
         ir, variant->mergedregs ? IR3_CHECK_AFTER_RA_MERGED : IR3_CHECK_AFTER_RA);
      ir3_sched_after_ra(ir, context);
      ASSERT_STREQ(ir3_snapshot_compare(snapshot).rule, nullptr);
   }

   const struct ir3_info &legalize()
   {
      int max_bary;
      ir3_legalize(ir, variant, &max_bary);
      ir3_collect_info(variant);
      return variant->info;
   }

   /* Finishes allocated code, and names the rule that it breaks. */
   const char *prove(const struct ir3_source *source)
   {
      legalize();
      variant->bin = static_cast<uint32_t *>(ir3_shader_assemble(variant));
      return variant->bin ? ir3_verify(variant, source).rule : "does not assemble";
   }

   /* Everything that Mesa runs from the first scheduler on. */
   const struct ir3_info &compile()
   {
      schedule();
      ir3_cleanup_rpt(ir, variant);
      EXPECT_EQ(ir3_sched_allocate(context), 0);
      postschedule();
      return legalize();
   }

   static bool precedes(Instr first, Instr second)
   {
      foreach_instr (instr, &first->block->instr_list) {
         if (instr == first || instr == second)
            return instr == first && second->block == first->block;
      }
      return false;
   }

   unsigned count(opc_t opc) const
   {
      unsigned found = 0;
      foreach_block (each, &ir->block_list) {
         foreach_instr (instr, &each->instr_list)
            found += instr->opc == opc;
      }
      return found;
   }

   struct fd_dev_id id = {};
   struct ir3_compiler *compiler;
   struct ir3_shader_variant *variant;
   struct ir3 *ir;
   struct ir3_sched_context *context;
   Block block = nullptr;
   struct ir3_builder builder = {};
};

#endif
