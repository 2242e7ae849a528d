/* SPDX-License-Identifier: MIT */

#include "elk_sched_constants.h"

#include <unordered_map>
#include <unordered_set>

#define DWORD 4
/* The latency that elk gives an ALU result. */
#define LOAD_LATENCY 16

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

/* Whether elk has no reason but `vgrf` to order `inst` against the load of a constant. */
static bool
only_shares(const elk_fs_inst *inst, unsigned vgrf)
{
   if (inst->is_control_flow() || inst->has_side_effects() || is_architecture_register(inst->dst))
      return false;

   bool shares = inst->dst.file == VGRF && inst->dst.nr == vgrf;
   for (unsigned i = 0; i < inst->sources; i++) {
      if (is_architecture_register(inst->src[i]))
         return false;
      shares |= inst->src[i].file == VGRF && inst->src[i].nr == vgrf;
   }
   return shares;
}

bool
elk_sched_is_constant_edge(const elk_fs_inst *a, const elk_fs_inst *b)
{
   return (loads_constant(a) && only_shares(b, a->dst.nr)) ||
          (loads_constant(b) && only_shares(a, b->dst.nr));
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
            sched_read(b, dword, node, LOAD_LATENCY);
      }
   };

   for (unsigned node = 0; node < count && !pools.empty(); node++) {
      const elk_fs_inst *inst = insts[node];
      for (int i = 0; i < inst->sources; i++)
         access(node, inst->src[i], inst->size_read(i), false);
      access(node, inst->dst, inst->size_written, true);
   }
}
