/* SPDX-License-Identifier: MIT */

/* What the adapter adds to elk's own graph: values, and freedom for the loads of promoted
 * constants.
 *
 * elk packs eight constants into a register, each loaded by its own one-channel MOV, and tracks
 * dependencies by whole register. Each load therefore follows every read of the constants before
 * it, which can fix the order of a whole block. Those reads are of other bytes, so the edges are
 * false. The adapter drops them, and orders every access to such a VGRF again, by dword.
 *
 * The edges that leave a load stay. They cost no pressure, and the hardware does wait for them.
 */

#include "block.h"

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

/* Register pressure as elk's allocator sees it. A VGRF takes all of its registers from its first
 * write to its last read, however little of it is in use. A payload register is taken from entry
 * until its last read.
 */
void
elk_sched_add_values(sched_builder *b, const elk_fs_visitor *v, elk_fs_inst *const *insts,
                     unsigned count, const elk_sched_liveness &liveness)
{
   const auto touch_value = [&](uint32_t node, uint64_t key, unsigned size, bool in, bool out) {
      const uint32_t flags = (in ? SCHED_VALUE_LIVE_IN : 0) | (out ? SCHED_VALUE_LIVE_OUT : 0);
      sched_touch(b, node, sched_value_for(b, key, size, flags));
   };
   const auto touch = [&](uint32_t node, const elk_fs_reg &reg, unsigned registers) {
      if (reg.file == VGRF) {
         touch_value(node, ELK_MAX_GRF + reg.nr, v->alloc.sizes[reg.nr],
                     BITSET_TEST(liveness.vgrf_in, reg.nr), BITSET_TEST(liveness.vgrf_out, reg.nr));
      } else if (reg.file == FIXED_GRF) {
         const unsigned end = MIN2(reg.nr + registers, unsigned(v->first_non_payload_grf));
         for (unsigned grf = reg.nr; grf < end; grf++)
            touch_value(node, grf, 1, true, BITSET_TEST(liveness.payload_out, grf));
      }
   };

   for (unsigned node = 0; node < count; node++) {
      const elk_fs_inst *inst = insts[node];
      touch(node, inst->dst, regs_written(inst));
      for (unsigned i = 0; i < inst->sources; i++)
         touch(node, inst->src[i], regs_read(inst, i));
   }
   sched_add_through_value(b, liveness.entry_pressure);
}
