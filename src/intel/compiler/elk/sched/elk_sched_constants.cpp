/* SPDX-License-Identifier: MIT */

#include "elk_sched_constants.h"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#define DWORD 4

/* It touches its destination and nothing else: no flag, accumulator or execution mask. */
static bool
loads_constant(const elk_fs_inst *inst)
{
   return inst->opcode == ELK_OPCODE_MOV && inst->exec_size == 1 && inst->force_writemask_all &&
          inst->dst.file == VGRF && inst->src[0].file == IMM && !inst->predicate &&
          !inst->conditional_mod && !inst->writes_accumulator;
}

static bool
is_architecture_register(const elk_fs_reg &reg)
{
   return reg.file == ARF && !reg.is_null();
}

bool
elk_sched_is_constant_edge(const elk_fs_inst *reader, const elk_fs_inst *load)
{
   if (!loads_constant(load))
      return false;

   /* elk orders each of these against everything. */
   if (reader->is_control_flow() || reader->has_side_effects() ||
       is_architecture_register(reader->dst) ||
       std::any_of(reader->src, reader->src + reader->sources, is_architecture_register))
      return false;

   const auto in_pool = [&](const elk_fs_reg &reg) {
      return reg.file == VGRF && reg.nr == load->dst.nr;
   };
   return !in_pool(reader->dst) && std::any_of(reader->src, reader->src + reader->sources, in_pool);
}

void
elk_sched_order_constants(sched_builder *b, elk_fs_inst *const *insts, unsigned count)
{
   std::unordered_set<unsigned> pools;
   for (unsigned node = 0; node < count; node++) {
      if (loads_constant(insts[node]))
         pools.insert(insts[node]->dst.nr);
   }

   std::unordered_map<uint64_t, sched_resource> dwords;
   const auto access = [&](unsigned node, const elk_fs_reg &reg, unsigned bytes, bool write) {
      if (reg.file != VGRF || !pools.count(reg.nr))
         return;

      for (unsigned i = reg.offset / DWORD; i < DIV_ROUND_UP(reg.offset + bytes, DWORD); i++) {
         sched_resource *dword = &dwords[uint64_t(reg.nr) << 32 | i];
         if (write)
            sched_write(b, dword, node, 0, 0);
         else
            sched_read(b, dword, node, 0);
      }
   };

   for (unsigned node = 0; node < count && !pools.empty(); node++) {
      const elk_fs_inst *inst = insts[node];
      for (int i = 0; i < inst->sources; i++)
         access(node, inst->src[i], inst->size_read(i), false);
      access(node, inst->dst, inst->size_written, true);
   }
}
