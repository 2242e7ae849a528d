/* SPDX-License-Identifier: MIT */

/* Checks a program in Mesa's assembly language, with "|" between instructions. */

#ifndef IR3_CHECK_ASSEMBLY_FIXTURE_H
#define IR3_CHECK_ASSEMBLY_FIXTURE_H

#include <algorithm>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include <gtest/gtest.h>

#include "freedreno_common.h"
#include "util/bitset.h"
#include "util/ralloc.h"
#include "util/set.h"
#include "util/u_debug.h"

/* ir3.h declares no linkage of its own. What it includes for C++ is included above. */
extern "C" {
#include "ir3/ir3.h"
}

#include "ir3/check/ir3_check.h"
#include "ir3/ir3_assembler.h"
#include "ir3/ir3_compiler.h"
#include "ir3/ir3_shader.h"

using instruction = struct ir3_instruction *;

const fd_dev_id A307 = {307, 0}, A530 = {530, 0}, A630 = {630, 0}, A660 = {660, 0};
const fd_dev_id A730 = {730, 0x07030001};

/* The assembler leaves out what only the compiler knows. Every array has four elements. */
inline void
complete(instruction instr)
{
   bool is_indexed = false;
   if (is_store(instr))
      instr->dsts_count = 0;
   if (instr->opc == OPC_SWZ || instr->opc == OPC_GAT || instr->opc == OPC_SCT)
      instr->repeat = instr->opc == OPC_SWZ ? 1 : 3;

   for (unsigned i = 0; i < instr->dsts_count + instr->srcs_count; i++) {
      ir3_register *reg =
         i < instr->dsts_count ? instr->dsts[i] : instr->srcs[i - instr->dsts_count];
      if (reg->flags & IR3_REG_RELATIV) {
         reg->array.base = reg->array.offset;
         reg->size = 4;
         is_indexed = true;
      } else if (!(reg->flags & (IR3_REG_CONST | IR3_REG_IMMED))) {
         if (reg->num >= SHARED_REG_START && reg->num < NONGPR_REG_START)
            reg->flags |= IR3_REG_SHARED;
         if (reg_num(reg) == REG_P0)
            reg->flags |= IR3_REG_PREDICATE;
      }
      if (instr->repeat && (i < instr->dsts_count || (reg->flags & IR3_REG_R)))
         reg->wrmask = BITFIELD_MASK(instr->repeat + 1);
   }
   if (instr->opc == OPC_BARY_F)
      instr->srcs[1]->wrmask = 0x3;
   if (is_indexed)
      ir3_src_create(instr, regid(REG_A0, 0), IR3_REG_HALF);
}

inline bool
has_target(instruction instr)
{
   return is_flow(instr) && instr->cat0.target_label;
}

/* The assembler makes one block of the whole program. */
inline void
split_into_blocks(struct ir3 *ir, const std::vector<instruction> &code, bool divergent,
                  bool pairs_branches)
{
   std::map<unsigned, ir3_block *> blocks = {{0, NULL}};
   for (unsigned a = 0; a < code.size(); a++) {
      if (!has_target(code[a]))
         continue;
      blocks[a + code[a]->cat0.immed] = NULL;
      if (!pairs_branches || !has_target(code[a + 1]))
         blocks[a + 1] = NULL;
   }

   list_inithead(&ir->block_list);
   for (auto &entry : blocks) {
      entry.second = ir3_block_create(ir);
      entry.second->divergent_condition = divergent;
      list_addtail(&entry.second->node, &ir->block_list);
   }

   for (unsigned a = 0; a < code.size(); a++) {
      ir3_block *block = code[a]->block = std::prev(blocks.upper_bound(a))->second;
      list_addtail(&code[a]->node, &block->instr_list);

      unsigned successors = 0;
      if (has_target(code[a]))
         block->successors[successors++] = code[a]->cat0.target = blocks[a + code[a]->cat0.immed];
      if (blocks.count(a + 1) && code[a]->opc != OPC_JUMP)
         block->successors[successors] = blocks[a + 1];
   }

   foreach_block (block, &ir->block_list) {
      for (ir3_block *successor : block->successors) {
         if (successor)
            ir3_block_add_predecessor(successor, block);
      }
   }
}

inline std::string
choose(std::string text, bool bad)
{
   for (size_t open; (open = text.find('{')) != std::string::npos;) {
      const size_t slash = text.find('/', open), close = text.find('}', open);
      const size_t from = bad ? slash : open, to = bad ? close : slash;
      text.replace(open, close - open + 1, text.substr(from + 1, to - from - 1));
   }
   return text;
}

class assembly_fixture : public ::testing::Test {
protected:
   ~assembly_fixture() override
   {
      for (ir3_shader *shader : shaders)
         ir3_shader_destroy(shader);
      for (auto &entry : compilers)
         ir3_compiler_destroy(entry.second);
   }

   ir3_shader_variant *assemble(std::string text, std::vector<instruction> &code)
   {
      std::replace(text.begin(), text.end(), '|', '\n');
      text += adds_end ? "\nend\n" : "\n";

      ir3_compiler_options options = {};
      options.disable_cache = true;
      ir3_compiler *&compiler = compilers[gpu.gpu_id];
      if (!compiler)
         compiler = ir3_compiler_create(NULL, &gpu, fd_dev_info_raw(&gpu), &options);

      ir3_kernel_info info = {};
      FILE *file = fmemopen(&text[0], text.size(), "r");
      ir3_shader *shader = ir3_parse_asm(compiler, &info, file);
      fclose(file);
      if (!shader)
         return NULL;
      shaders.push_back(shader);

      ir3_shader_variant *variant = shader->variants;
      foreach_instr (instr, &ir3_start_block(variant->ir)->instr_list) {
         complete(instr);
         code.push_back(instr);
      }
      split_into_blocks(variant->ir, code, divergent, pairs_branches);
      ir3_calc_reconvergence(variant);
      return variant;
   }

   std::string verdict(const std::string &text)
   {
      std::vector<instruction> code;
      ir3_shader_variant *variant = assemble(text, code);
      if (!variant)
         return "does not assemble";
      if (adjust)
         adjust(variant, code);

      const ir3_fault fault = ir3_verify(variant, NULL);
      return fault.rule ? fault.rule : "ok";
   }

   std::map<unsigned, ir3_compiler *> compilers;
   std::vector<ir3_shader *> shaders;
   fd_dev_id gpu = A630;
   bool divergent = false, adds_end = true;
   bool pairs_branches = false; /* two branches in a row end one block */
   std::function<void(ir3_shader_variant *, const std::vector<instruction> &)> adjust;
};

#endif
