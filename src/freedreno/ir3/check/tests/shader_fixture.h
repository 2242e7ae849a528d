/* SPDX-License-Identifier: MIT */

/* Builds real ir3 by hand. A test snapshots it, plays the scheduler, and asks for the verdict. */

#ifndef IR3_CHECK_SHADER_FIXTURE_H
#define IR3_CHECK_SHADER_FIXTURE_H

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
#include "ir3/ir3_shader.h"

using instruction = struct ir3_instruction *;

class shader_fixture : public ::testing::Test {
protected:
   shader_fixture()
   {
      variant = rzalloc(NULL, struct ir3_shader_variant);
      restart();
   }

   ~shader_fixture() override
   {
      ralloc_free(variant);
   }

   void restart()
   {
      ir = ir3_create(NULL, variant);
      block = new_block();
   }

   struct ir3_block *new_block(const std::vector<struct ir3_block *> &predecessors = {})
   {
      struct ir3_block *created = ir3_block_create(ir);
      list_addtail(&created->node, &ir->block_list);
      for (struct ir3_block *from : predecessors)
         link(from, created);
      return created;
   }

   static void link(struct ir3_block *from, struct ir3_block *to)
   {
      from->successors[from->successors[0] != NULL] = to;
      ir3_block_add_predecessor(to, from);
   }

   /* Hangs an if, its else and their join below the current block. */
   void make_diamond()
   {
      top = block;
      left = new_block({top});
      right = new_block({top});
      join = new_block({left, right});
   }

   instruction emit(opc_t opc)
   {
      return ir3_instr_create_at_end(block, opc, 2, 4);
   }

   static instruction classify(instruction instr, unsigned is, unsigned conflicts)
   {
      instr->barrier_class = static_cast<decltype(instr->barrier_class)>(is);
      instr->barrier_conflict = static_cast<decltype(instr->barrier_conflict)>(conflicts);
      return instr;
   }

   static void move_to(instruction instr, struct ir3_block *to)
   {
      list_del(&instr->node);
      list_addtail(&instr->node, &to->instr_list);
      instr->block = to;
   }

   static void move_before(instruction instr, instruction next)
   {
      ir3_instr_move_before(instr, next);
      instr->block = next->block;
   }

   void begin(enum ir3_check_stage stage)
   {
      snapshot = ir3_snapshot_take(ir, stage);
   }

   std::string verdict()
   {
      fault = ir3_snapshot_compare(snapshot);
      return fault.rule ? fault.rule : "ok";
   }

   struct ir3_shader_variant *variant;
   struct ir3 *ir = NULL;
   struct ir3_block *block = NULL, *top = NULL, *left = NULL, *right = NULL, *join = NULL;
   struct ir3_snapshot *snapshot = NULL;
   struct ir3_fault fault = {};
};

#endif
