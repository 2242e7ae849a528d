/* SPDX-License-Identifier: MIT */

/* Liveness, pressure and timing across blocks, before register allocation. All of it guides the
 * search and none of it decides what is legal.
 */

#include "ssa.h"

#include "util/ralloc.h"

#include "ir3_ra.h"

bool
ir3_ssa_is_def(const struct ir3_register *dst)
{
   return ra_reg_is_dst(dst) || ra_reg_is_predicate(dst);
}

bool
ir3_ssa_is_use(const struct ir3_register *src)
{
   return (src->flags & IR3_REG_SSA) && src->def && ir3_ssa_is_def(src->def);
}

enum ir3_ssa_file
ir3_ssa_file(const struct ir3_ssa *ssa, const struct ir3_register *def)
{
   if (!(def->flags & IR3_REG_PREDICATE))
      return IR3_SSA_GPR;
   return ssa->defs[def->name].needs_p0_x ? IR3_SSA_P0_X : IR3_SSA_PREDICATE;
}

/* Shared registers have a file of their own, which does not limit occupancy. */
uint32_t
ir3_ssa_size(const struct ir3_register *def)
{
   return def->flags & (IR3_REG_SHARED | IR3_REG_PREDICATE) ? 0 : reg_size(def);
}

bool
ir3_ssa_live_out(const struct ir3_ssa *ssa, const struct ir3_block *block,
                 const struct ir3_register *def)
{
   return BITSET_TEST(ssa->live->live_out[block->index], def->name) && !ssa->defs[def->name].dead;
}

static void
add_pressure(const struct ir3_ssa *ssa, const struct ir3_register *def, uint32_t *pressure)
{
   const enum ir3_ssa_file file = ir3_ssa_file(ssa, def);
   pressure[file] += file == IR3_SSA_GPR ? ir3_ssa_size(def) : 1;
}

static void
add_live_ins(const struct ir3_ssa *ssa, const struct ir3_block *block, uint32_t *pressure)
{
   unsigned name;
   BITSET_FOREACH_SET (name, ssa->live->live_in[block->index], ssa->live->definitions_count) {
      if (!ssa->defs[name].dead)
         add_pressure(ssa, ssa->live->definitions[name], pressure);
   }
}

uint32_t
ir3_ssa_entry_pressure(const struct ir3_ssa *ssa, const struct ir3_block *block)
{
   uint32_t pressure[IR3_SSA_FILES] = {0};
   add_live_ins(ssa, block, pressure);
   return pressure[IR3_SSA_GPR];
}

/* Predicates are few and mostly live to the terminator, so they are counted as never dying. */
static void
measure_block(struct ir3_ssa *ssa, struct ir3_block *block)
{
   struct ir3_ssa_block *info = &ssa->blocks[block->index];
   uint32_t pressure[IR3_SSA_FILES] = {0};
   add_live_ins(ssa, block, pressure);
   uint32_t peak = info->entry_pressure = info->most_pressure = pressure[IR3_SSA_GPR];

   foreach_instr (instr, &block->instr_list) {
      info->instr_count += !is_meta(instr);
      foreach_src_if (src, instr, ir3_ssa_is_use) {
         if (instr->opc != OPC_META_PHI && (src->flags & IR3_REG_FIRST_KILL))
            pressure[IR3_SSA_GPR] -= ir3_ssa_size(src->def);
      }
      foreach_dst_if (dst, instr, ir3_ssa_is_def) {
         if (!(dst->flags & IR3_REG_UNUSED))
            add_pressure(ssa, dst, pressure);
         if (instr->opc != OPC_META_SPLIT)
            info->most_pressure += ir3_ssa_size(dst);
      }
      if (instr->opc != OPC_META_SPLIT)
         peak = MAX2(peak, pressure[IR3_SSA_GPR]);
   }
   memcpy(info->peak, pressure, sizeof(pressure));
   info->peak[IR3_SSA_GPR] = peak;
}

static uint32_t
latency(struct ir3_register *def, struct ir3_instruction *reader, unsigned n)
{
   struct ir3_instruction *producer = def->instr;
   if (is_meta(producer))
      return 0;
   if (is_sy_producer(producer))
      return 1 + soft_sy_delay(producer, producer->block->shader);
   if (is_ss_producer(producer))
      return 1 + soft_ss_delay(producer);
   return 1 + MAX2(ir3_sched_delay_slots(def->flags & IR3_REG_HALF, reader, n), 0);
}

static void
note_uses(struct ir3_ssa *ssa, struct ir3_instruction *instr)
{
   const bool has_def = instr->dsts_count && ir3_ssa_is_def(instr->dsts[0]);
   const uint32_t height = has_def ? ssa->defs[instr->dsts[0]->name].height : 0;

   foreach_src_n (src, n, instr) {
      if (!ir3_ssa_is_use(src))
         continue;
      struct ir3_ssa_def *def = &ssa->defs[src->def->name];
      def->unscheduled_uses++;
      if (instr->opc == OPC_META_PHI)
         def->feeds_phi = true;
      else if (src->def->instr->block == instr->block)
         def->height = MAX2(def->height, height + latency(src->def, instr, n));

      if ((src->flags & IR3_REG_PREDICATE) && src->num != INVALID_REG) {
         def->needs_p0_x = true;
         ssa->limit[IR3_SSA_P0_X] = 1;
      }
   }
}

void
ir3_ssa_analyze(struct ir3_ssa *ssa)
{
   ir3_calc_dominance(ssa->ir);
   ssa->live = ir3_calc_liveness_for(ssa, ssa->ir, ir3_ssa_is_use, ir3_ssa_is_def);
   ssa->defs = rzalloc_array(ssa, struct ir3_ssa_def, ssa->live->definitions_count);
   ssa->blocks = rzalloc_array(ssa, struct ir3_ssa_block, ssa->live->block_count);
   ssa->body_index = ir3_after_preamble(ssa->ir)->index;

   foreach_block (block, &ssa->ir->block_list) {
      foreach_instr_rev (instr, &block->instr_list)
         note_uses(ssa, instr);
   }
   ssa->limit[IR3_SSA_PREDICATE] = ssa->ir->compiler->num_predicates - ssa->limit[IR3_SSA_P0_X];

   foreach_block (block, &ssa->ir->block_list)
      measure_block(ssa, block);
}

struct ir3_ssa_time
ir3_ssa_entry_time(const struct ir3_ssa *ssa, const struct ir3_block *block)
{
   struct ir3_ssa_time entry = {0};
   bool first = true;

   for (unsigned i = 0; i < block->predecessors_count; i++) {
      if (block->predecessors[i]->index >= block->index)
         continue;
      const struct ir3_ssa_time exit = ssa->blocks[block->predecessors[i]->index].exit;
      entry = first ? exit
                    : (struct ir3_ssa_time){
                         .tick = MIN2(entry.tick, exit.tick),
                         .ss_from = MIN2(entry.ss_from, exit.ss_from),
                         .sy_from = MIN2(entry.sy_from, exit.sy_from),
                         .ss_left = MAX2(entry.ss_left, exit.ss_left),
                         .sy_left = MAX2(entry.sy_left, exit.sy_left),
                      };
      first = false;
   }
   return entry;
}

struct ir3_wait
ir3_ssa_wait(const struct ir3_ssa *ssa, struct ir3_register *def, struct ir3_instruction *reader,
             unsigned n, struct ir3_ssa_time now)
{
   if (def->instr->opc == OPC_META_SPLIT && ir3_ssa_is_use(def->instr->srcs[0]))
      def = def->instr->srcs[0]->def;

   struct ir3_instruction *producer = def->instr;
   const struct ir3_ssa_def *info = &ssa->defs[def->name];
   struct ir3_wait wait = {0};
   if (!info->serial)
      return wait;

   wait.ss =
      info->serial >= now.ss_from && ir3_sched_access_needs_ss(producer, reader, reader->srcs[n]);
   wait.sy = info->serial >= now.sy_from && ir3_sched_result_needs_sy(producer);
   if (is_alu(producer) && !(def->flags & IR3_REG_SHARED) && now.tick >= info->end_tick) {
      const int64_t slots = ir3_sched_delay_slots(def->flags & IR3_REG_HALF, reader, n);
      wait.nops = MAX2(slots - (now.tick - info->end_tick), 0);
   }
   return wait;
}
