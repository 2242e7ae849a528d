/* SPDX-License-Identifier: MIT */

/* Turns the allocator's liveness into ranges of slots, with a guess at where the waits will be. */

#include "ranges.h"

#include "classify.h"

/* The longest that a source is taken to be in flight when no wait follows. With no limit, a shader
 * is 10% longer.
 */
#define MAX_FLIGHT 32

enum wait {
   SS,
   SY,
   WAITS,
};

struct next_waits {
   uint32_t slot[WAITS];
};

struct scan {
   linear_ctx *memory;
   bool merged;
   struct ir3_sched_lifetime *lifetimes;
   uint32_t *opened, *landed; /* by name: of the range that is open */
};

static uint32_t
number_slots(struct ir3 *ir)
{
   uint32_t slots = 0;
   foreach_block (block, &ir->block_list) {
      slots++;
      foreach_instr (instr, &block->instr_list)
         instr->ip = slots++;
   }
   return slots;
}

/* Of a vector, only the first component is followed. */
static struct ir3_instruction *
true_producer(struct ir3_instruction *instr)
{
   if (instr->opc == OPC_META_COLLECT && instr->srcs_count && ssa(instr->srcs[0]))
      instr = ssa(instr->srcs[0]);
   return instr->opc == OPC_META_SPLIT && ssa(instr->srcs[0]) ? ssa(instr->srcs[0]) : instr;
}

static void
wait_at(struct next_waits *next, enum wait kind, uint32_t *waited, uint32_t slot)
{
   for (; *waited < slot; ++*waited)
      next[*waited].slot[kind] = slot;
}

/* By slot, in address order. */
static struct next_waits *
find_waits(linear_ctx *memory, struct ir3 *ir, uint32_t slots)
{
   struct next_waits *next = linear_alloc_array(memory, struct next_waits, slots);
   uint32_t waited[WAITS] = {0};

   foreach_block (block, &ir->block_list) {
      foreach_instr (instr, &block->instr_list) {
         if (is_meta(instr))
            continue;
         foreach_src_if (src, instr, ra_reg_is_src) {
            struct ir3_instruction *producer = true_producer(src->def->instr);
            if (producer->ip >= waited[SS] && ir3_sched_result_needs_ss(producer))
               wait_at(next, SS, &waited[SS], instr->ip);
            if (producer->ip >= waited[SY] && ir3_sched_result_needs_sy(producer))
               wait_at(next, SY, &waited[SY], instr->ip);
         }
      }
   }
   wait_at(next, SS, &waited[SS], slots);
   wait_at(next, SY, &waited[SY], slots);
   return next;
}

static void
end_range(struct scan *s, const struct ir3_register *def, uint32_t end)
{
   if ((def->flags & IR3_REG_SHARED) || (!s->merged && (def->flags & IR3_REG_HALF)))
      return;

   struct ir3_sched_lifetime *lifetime = &s->lifetimes[def->name];
   const uint32_t start = s->opened[def->name];
   assert(start <= end);
   if (!lifetime->last || lifetime->last->end != start) {
      struct ir3_sched_range *range = linear_alloc(s->memory, struct ir3_sched_range);
      *range = (struct ir3_sched_range){.start = start, .earlier = lifetime->last};
      lifetime->last = range;
   }
   lifetime->last->end = end;
   lifetime->last->landed = MAX2(end, s->landed[def->name]);
   lifetime->area += (end - start) * reg_size(def);
}

static void
scan_instr(struct scan *s, struct ir3_instruction *instr, uint32_t entry, struct next_waits next)
{
   const uint32_t slot = instr->ip;
   const bool loads = ir3_sched_result_needs_sy(instr);
   const uint32_t sources_read = MIN3(next.slot[SS], next.slot[loads ? SY : SS], slot + MAX_FLIGHT);

   foreach_src_if (src, instr, ra_reg_is_src) {
      const unsigned name = src->def->name;
      if (is_war_hazard_producer(instr))
         s->landed[name] = MAX2(s->landed[name], sources_read);
      /* Inside the vector that it is copied to, it might have to change places with another part.
       */
      if (instr->opc == OPC_META_COLLECT && src->def->merge_set != instr->dsts[0]->merge_set)
         s->landed[name] = MAX2(s->landed[name], slot + 1);
      if (instr->opc != OPC_META_PHI && (src->flags & IR3_REG_FIRST_KILL)) {
         s->lifetimes[name].heir =
            instr->dsts_count && ra_reg_is_dst(instr->dsts[0]) ? instr->dsts[0] : NULL;
         end_range(s, src->def, slot);
      }
   }

   ra_foreach_dst(dst, instr)
   {
      const bool at_entry = ir3_sched_place(instr) <= IR3_PLACE_PREFETCH;
      s->opened[dst->name] = at_entry ? entry : slot - !!(dst->flags & IR3_REG_EARLY_CLOBBER);
      if (loads)
         s->landed[dst->name] = next.slot[SY];
      if (dst->flags & IR3_REG_UNUSED)
         end_range(s, dst, slot + 1);
   }
}

struct ir3_sched_lifetime *
ir3_sched_find_lifetimes(void *mem_ctx, const struct ir3_shader_variant *v,
                         const struct ir3_liveness *live, uint32_t *slot_count)
{
   const unsigned names = live->definitions_count;
   linear_ctx *memory = linear_context(mem_ctx);
   struct scan s = {
      .memory = memory,
      .merged = v->mergedregs,
      .lifetimes = linear_zalloc_array(memory, struct ir3_sched_lifetime, names),
      .opened = linear_zalloc_array(memory, uint32_t, names),
      .landed = linear_zalloc_array(memory, uint32_t, names),
   };
   *slot_count = number_slots(v->ir);
   const struct next_waits *next = find_waits(memory, v->ir, *slot_count);

   uint32_t slot = 0;
   unsigned name;
   foreach_block (block, &v->ir->block_list) {
      const uint32_t entry = slot++;
      BITSET_FOREACH_SET (name, live->live_in[block->index], names)
         s.opened[name] = entry;
      foreach_instr (instr, &block->instr_list)
         scan_instr(&s, instr, entry, next[slot++]);
      BITSET_FOREACH_SET (name, live->live_out[block->index], names)
         end_range(&s, live->definitions[name], slot);
   }
   return s.lifetimes;
}
