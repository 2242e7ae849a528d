/* SPDX-License-Identifier: MIT */

/* The graph of a block in SSA form.
 *
 * The allocator makes most splits and collects free, so the graph looks through them. Each
 * definition is a list of parts: a component's storage and the instruction that fills it. A split
 * picks one part and a collect lists those of its sources, so both latency and pressure reach the
 * real readers. A source that cannot be coalesced costs the collect a move and a new part.
 */

#include "ssa.h"

#include "util/ralloc.h"
#include "util/u_dynarray.h"

struct part {
   uint32_t value;
   struct ir3_register *def;
   /* Set once a vector has taken the register, since it cannot sit in two. */
   bool collected;
};

struct build {
   struct ir3_sched_ssa *ssa;
   struct ir3_sched_block *sb;
   struct ir3_sched_time entry;
   struct util_dynarray parts;
   struct util_dynarray opened; /* the definitions that have parts */
   struct sched_resource address[2];
   struct sched_resource predicates[4]; /* written in turn */
   unsigned predicates_written;
};

static struct part *
part_at(struct build *b, const struct ir3_sched_def *def, unsigned index)
{
   assert(def->graph == b->ssa->graphs && def->part_count > 0);
   return util_dynarray_element(&b->parts, struct part,
                                def->first_part + MIN2(index, def->part_count - 1));
}

static struct ir3_sched_def *
open_def(struct build *b, const struct ir3_register *reg)
{
   struct ir3_sched_def *def = &b->ssa->defs[reg->name];
   def->graph = b->ssa->graphs;
   def->first_part = util_dynarray_num_elements(&b->parts, struct part);
   def->part_count = 0;
   def->dies = !def->unscheduled_uses;
   def->unread = false;
   *(struct ir3_sched_def **)util_dynarray_grow(&b->opened, struct ir3_sched_def *, 1) = def;
   return def;
}

static void
append_part(struct build *b, struct ir3_register *reg, struct part part)
{
   *(struct part *)util_dynarray_grow(&b->parts, struct part, 1) = part;
   b->ssa->defs[reg->name].part_count++;
}

static void
append_new_part(struct build *b, struct ir3_register *reg, uint32_t size)
{
   const uint32_t value = sched_add_value(b->sb->builder, size, 0);
   sched_touch(b->sb->builder, reg->instr->ip, value);
   append_part(b, reg, (struct part){value, reg, reg->instr->opc == OPC_META_COLLECT});
}

/* A value from another block is one part, made when it is first read. */
static struct ir3_sched_def *
parts_of(struct build *b, struct ir3_register *reg)
{
   struct ir3_sched_def *def = &b->ssa->defs[reg->name];
   if (def->graph != b->ssa->graphs) {
      const uint32_t size = ir3_sched_def_size(b->ssa, reg);
      open_def(b, reg);
      append_part(b, reg,
                  (struct part){sched_add_value(b->sb->builder, size, SCHED_VALUE_LIVE_IN), reg});
   }
   return def;
}

static void
add_entry_wait(struct build *b, uint32_t node, struct ir3_sched_wait wait)
{
   ir3_sched_block_hazard(b->sb, node, IR3_BEFORE_BLOCK, IR3_HAZARD_NOPS, wait.nops);
   if (wait.ss)
      ir3_sched_block_hazard(b->sb, node, IR3_BEFORE_BLOCK, IR3_HAZARD_SS, 0);
   if (wait.sy)
      ir3_sched_block_hazard(b->sb, node, IR3_BEFORE_BLOCK, IR3_HAZARD_SY, 0);
}

/* Source `n` of `reader` reads what `def` wrote. */
static void
add_hazards(struct build *b, struct ir3_register *def, struct ir3_instruction *reader, unsigned n)
{
   const uint32_t node = reader->ip;
   struct ir3_instruction *producer = def->instr;
   struct ir3_block *block = b->sb->block;

   if (producer->block != block) {
      add_entry_wait(b, node, ir3_sched_source_wait(b->ssa, def, reader, n, b->entry));
   } else if (producer->opc == OPC_META_PHI) {
      foreach_src_n (src, i, producer) {
         const struct ir3_block *from = block->predecessors[i];
         if (ir3_sched_is_use(src) && from->index < block->index) {
            const struct ir3_sched_time exit = b->ssa->blocks[from->index].exit;
            add_entry_wait(b, node, ir3_sched_source_wait(b->ssa, src->def, reader, n, exit));
         }
      }
   } else {
      if (ir3_sched_access_needs_ss(producer, reader, reader->srcs[n]))
         ir3_sched_block_hazard(b->sb, node, producer->ip, IR3_HAZARD_SS, 0);
      if (ir3_sched_result_needs_sy(producer))
         ir3_sched_block_hazard(b->sb, node, producer->ip, IR3_HAZARD_SY, 0);
      if (b->sb->timing.nodes[producer->ip].ticks && !(def->flags & IR3_REG_SHARED)) {
         const int slots = ir3_sched_delay_slots(def->flags & IR3_REG_HALF, reader, n);
         ir3_sched_block_hazard(b->sb, node, producer->ip, IR3_HAZARD_NOPS, slots);
      }
   }
}

/* All of a lookup's result stays live until its first reader: see ir3_sched_stays_whole(). */
static void
keep_whole(struct build *b, const struct ir3_register *vector, uint32_t reader)
{
   struct ir3_sched_def *def = &b->ssa->defs[vector->name];
   for (unsigned i = 0; def->unread && def->graph == b->ssa->graphs && i < def->part_count; i++)
      sched_touch(b->sb->builder, reader, part_at(b, def, i)->value);
   def->unread = false;
}

static void
read_source(struct build *b, struct ir3_instruction *instr, unsigned n)
{
   const struct ir3_sched_def *def = parts_of(b, instr->srcs[n]->def);
   for (unsigned i = 0; i < def->part_count; i++) {
      const struct part *part = part_at(b, def, i);
      sched_touch(b->sb->builder, instr->ip, part->value);
      add_hazards(b, part->def, instr, n);
      keep_whole(b, part->def, instr->ip);
   }
}

static void
write_results(struct build *b, struct ir3_instruction *instr)
{
   foreach_dst_if (dst, instr, ir3_sched_is_def) {
      const unsigned count = dst->flags & IR3_REG_ARRAY ? 1 : reg_elems(dst);
      open_def(b, dst)->unread = ir3_sched_stays_whole(instr);
      if (count > 1 && ir3_sched_stays_whole(instr))
         b->sb->vectors += ir3_sched_def_size(b->ssa, dst);
      for (unsigned i = 0; i < MAX2(count, 1); i++)
         append_new_part(b, dst, ir3_sched_def_size(b->ssa, dst) / MAX2(count, 1));
   }
}

static bool
is_coalesced(struct build *b, struct ir3_instruction *collect, unsigned n)
{
   struct ir3_register *src = collect->srcs[n];
   if (!ir3_sched_is_use(src) || ((src->flags ^ collect->dsts[0]->flags) & IR3_REG_SHARED))
      return false;

   struct part *part = part_at(b, parts_of(b, src->def), 0);
   const struct ir3_instruction *producer = src->def->instr;
   if (part->collected || (producer->opc == OPC_META_SPLIT && producer->split.off != (int)n))
      return false;
   part->collected = true;
   b->sb->shares_parts |=
      !is_meta(src->def->instr) && b->ssa->defs[src->def->name].unscheduled_uses > 1;
   return true;
}

static void
add_collect(struct build *b, struct ir3_instruction *collect)
{
   struct ir3_register *dst = collect->dsts[0];
   assert(collect->srcs_count <= 32);
   uint32_t moved = 0, kept = 0;

   foreach_src_n (src, n, collect) {
      if (ir3_sched_is_use(src))
         parts_of(b, src->def);
      if (is_coalesced(b, collect, n))
         kept |= BITFIELD_BIT(n);
      else if (ir3_sched_is_use(src) || (src->flags & (IR3_REG_CONST | IR3_REG_IMMED)))
         moved |= BITFIELD_BIT(n);
   }

   struct ir3_sched_node *timed = &b->sb->timing.nodes[collect->ip];
   timed->slots = timed->ticks = util_bitcount(moved);
   if (collect->srcs_count >= 4)
      b->sb->vectors += ir3_sched_def_size(b->ssa, dst);
   ir3_sched_block_add(b->sb, collect->ip, SCHED_NODE_GATHER);

   open_def(b, dst);
   foreach_src_n (src, n, collect) {
      if (kept & BITFIELD_BIT(n)) {
         append_part(b, dst, *part_at(b, parts_of(b, src->def), 0));
      } else {
         append_new_part(b, dst, ir3_sched_def_size(b->ssa, dst) / reg_elems(dst));
         if (ir3_sched_is_use(src))
            read_source(b, collect, n);
      }
   }
}

static void
add_split(struct build *b, struct ir3_instruction *split)
{
   const struct ir3_sched_def *vector = parts_of(b, split->srcs[0]->def);
   const struct part part = *part_at(b, vector, split->split.off);

   ir3_sched_block_add(b->sb, split->ip, 0);
   struct ir3_register *whole = split->srcs[0]->def;
   for (unsigned i = 0; !is_meta(whole->instr) && i < vector->part_count; i++) {
      /* A component that is skipped, or loaded and never read, has its register until the split. */
      if (!is_tex(whole->instr) || !(whole->wrmask & BITFIELD_BIT(i)))
         sched_touch(b->sb->builder, split->ip, part_at(b, vector, i)->value);
   }
   open_def(b, split->dsts[0]);
   append_part(b, split->dsts[0], part);
}

static void
add_address_deps(struct build *b, struct ir3_instruction *instr)
{
   foreach_src_n (src, n, instr) {
      if (src != instr->address)
         continue;
      struct ir3_instruction *writer = src->def->instr;
      sched_name_deps(b->sb->builder, "an address");
      sched_read(b->sb->builder, &b->address[writes_addr1(writer)], instr->ip, 0);
      add_hazards(b, src->def, instr, n);
   }
   sched_name_deps(b->sb->builder,
                   "the previous value of the address register, which holds only one");
   if (ir3_sched_writes_address(instr))
      sched_write(b->sb->builder, &b->address[writes_addr1(instr)], instr->ip, 0, 0);
}

/* The allocator computes an evicted predicate again at its reader, from operands that would stay
 * live until then. So each waits for the readers of the one whose register it could take.
 */
static void
add_predicate_deps(struct build *b, struct ir3_instruction *instr)
{
   const unsigned count = MIN2(b->ssa->ir->compiler->num_predicates, ARRAY_SIZE(b->predicates));

   sched_name_deps(b->sb->builder, "the few predicate registers");
   foreach_src_if (src, instr, ra_reg_is_predicate) {
      for (unsigned i = 0; i < count && src->def->instr->block == instr->block; i++) {
         if (sched_resource_writer(&b->predicates[i]) == src->def->instr->ip)
            sched_read(b->sb->builder, &b->predicates[i], instr->ip, 0);
      }
   }
   if (writes_pred(instr))
      sched_write(b->sb->builder, &b->predicates[b->predicates_written++ % count], instr->ip, 0, 0);
}

static void
add_instr(struct build *b, struct ir3_instruction *instr)
{
   const bool has_def = instr->dsts_count && ir3_sched_is_def(instr->dsts[0]);

   if (instr->opc == OPC_META_COLLECT && has_def && instr->srcs_count) {
      add_collect(b, instr);
   } else if (instr->opc == OPC_META_SPLIT && has_def && ir3_sched_is_use(instr->srcs[0])) {
      add_split(b, instr);
   } else {
      ir3_sched_block_add(b->sb, instr->ip, 0);
      foreach_src_n (src, n, instr) {
         if (instr->opc != OPC_META_PHI && ir3_sched_is_use(src))
            read_source(b, instr, n);
      }
      add_address_deps(b, instr);
      add_predicate_deps(b, instr);
      write_results(b, instr);
   }

   /* The operands alone decide what is legal: the parts only add latency and pressure. */
   sched_name_deps(b->sb->builder, "an operand");
   foreach_src (src, instr) {
      if (instr->opc != OPC_META_PHI && ssa(src) && ssa(src)->block == instr->block)
         sched_add_dep(b->sb->builder, ssa(src)->ip, instr->ip, 0);
      if (ir3_sched_is_use(src) && (src->flags & IR3_REG_KILL))
         parts_of(b, src->def)->dies = true;
   }
}

struct ir3_sched_block *
ir3_sched_ssa_graph(struct ir3_sched_ssa *ssa, struct ir3_block *block)
{
   struct ir3_sched_block *sb = ir3_sched_block_create(ssa->run, block);
   struct build b = {.ssa = ssa, .sb = sb, .entry = ir3_sched_entry_time(ssa, block)};
   util_dynarray_init(&b.parts, sb);
   util_dynarray_init(&b.opened, sb);
   ssa->graphs++;
   sb->sketched = ssa->blocks[block->index].sketched;
   sb->last_original = ssa->last_original;
   sb->timing.entry_ss_left = b.entry.ss_left;
   sb->timing.entry_sy_left = b.entry.sy_left;

   for (uint32_t node = 0; node < sb->exit; node++) {
      ir3_sched_describe(&sb->timing, node, sb->instrs[node]);
      add_instr(&b, sb->instrs[node]);
   }
   ir3_sched_describe(&sb->timing, sb->exit, NULL);
   ir3_sched_block_add(sb, sb->exit, 0);

   util_dynarray_foreach (&b.opened, struct ir3_sched_def *, def) {
      for (unsigned i = 0; !(*def)->dies && i < (*def)->part_count; i++)
         sched_mark_value(sb->builder, part_at(&b, *def, i)->value, SCHED_VALUE_LIVE_OUT);
   }
   sched_add_through_value(sb->builder, ssa->blocks[block->index].entry_pressure);

   util_dynarray_fini(&b.parts);
   util_dynarray_fini(&b.opened);
   ir3_sched_block_freeze(sb);
   return sb;
}
