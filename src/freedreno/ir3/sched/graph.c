/* SPDX-License-Identifier: MIT */

/* The dependencies that hold before and after register allocation alike: the fixed ends of a
 * block, `deps[]`, and the rules around a kill. Each costs a constant number of edges a node.
 */

#include "block.h"

void
ir3_sched_partition(struct ir3_block *block)
{
   struct list_head parts[IR3_PLACE_COUNT];
   for (unsigned part = 0; part < IR3_PLACE_COUNT; part++)
      list_inithead(&parts[part]);
   foreach_instr_safe (instr, &block->instr_list) {
      assert(instr->ip < IR3_PLACE_COUNT);
      list_addtail(&instr->node, &parts[instr->ip]);
   }
   list_inithead(&block->instr_list);
   for (unsigned part = 0; part < IR3_PLACE_COUNT; part++)
      list_splicetail(&parts[part], &block->instr_list);
}

static uint8_t
prefetch_left(struct ir3_block *block)
{
   struct ir3_block *start = ir3_start_block(block->shader);
   uint8_t left = 0;

   if (block != start && block == ir3_after_preamble(block->shader)) {
      foreach_instr (instr, &start->instr_list) {
         if (instr->opc == OPC_META_TEX_PREFETCH)
            left = MAX2(left, soft_sy_delay(instr, block->shader));
      }
   }
   return left;
}

struct ir3_sched_block *
ir3_sched_block_create(const struct sched_run *run, struct ir3_block *block)
{
   struct ir3_sched_block *sb = rzalloc(NULL, struct ir3_sched_block);
   sb->block = block;
   foreach_instr (instr, &block->instr_list) {
      instr->ip = ir3_sched_place(instr);
      sb->exit++;
   }
   ir3_sched_partition(block);

   sb->instrs = ralloc_array(sb, struct ir3_instruction *, sb->exit + 1);
   sb->timing.nodes = ralloc_array(sb, struct ir3_sched_node, sb->exit + 1);
   sb->urgency = rzalloc_array(sb, uint8_t, sb->exit + 1);
   sb->builder = sched_builder_create(sb, run);
   sb->timing.entry_prefetch_left = prefetch_left(block);
   sb->last_pinned = sb->last_kill = SCHED_NONE;

   uint32_t node = 0;
   foreach_instr (instr, &block->instr_list) {
      instr->ip = node++;
      sb->instrs[instr->ip] = instr;
   }
   sb->instrs[sb->exit] = NULL;
   return sb;
}

static void
order_after(struct ir3_sched_block *sb, uint32_t before, uint32_t node)
{
   sched_add_dep(sb->builder, before, node, 0);
}

static void
add_pin_deps(struct ir3_sched_block *sb, uint32_t node)
{
   struct ir3_instruction *instr = sb->instrs[node];
   assert(!instr || ir3_sched_is_classified(instr));

   sched_name_deps(sb->builder, "what must open or close the block");
   order_after(sb, sb->last_pinned, node);
   if (instr && ir3_sched_place(instr) == IR3_PLACE_BODY && ir3_sched_is_classified(instr))
      return;

   for (uint32_t n = sb->last_pinned == SCHED_NONE ? 0 : sb->last_pinned + 1; n < node; n++)
      order_after(sb, n, node);
   sb->last_pinned = node;
}

/* The GPU locks up if a fragment dies before its last varying fetch. A lookup behind a kill stays
 * there, because the kill may make it needless.
 */
static void
add_kill_deps(struct ir3_sched_block *sb, uint32_t node)
{
   struct ir3_instruction *instr = sb->instrs[node];

   sched_name_deps(sb->builder, "the order of varying fetches, discards and lookups");
   if (is_kill_or_demote(instr)) {
      for (uint32_t n = sb->first_unkilled; n < node; n++) {
         if (is_input(sb->instrs[n]))
            order_after(sb, n, node);
      }
      if (sb->last_kill == SCHED_NONE)
         sb->urgency[node] = IR3_URGENT_KILL;
      order_after(sb, sb->last_kill, node);
      sb->last_kill = sb->first_unkilled = node;
   } else if (is_input(instr)) {
      sb->urgency[node] = IR3_URGENT_INPUT;
   } else if (ir3_sched_is_lookup(instr)) {
      order_after(sb, sb->last_kill, node);
   }
}

void
ir3_sched_block_add(struct ir3_sched_block *sb, uint32_t node, uint32_t flags)
{
   const uint32_t slots = sb->timing.nodes[node].slots;
   ASSERTED const uint32_t added =
      sched_add_node(sb->builder, slots, slots, flags | (slots ? 0 : SCHED_NODE_EAGER));
   assert(added == node);
   add_pin_deps(sb, node);

   struct ir3_instruction *instr = sb->instrs[node];
   if (!instr) {
      /* Whatever is still in flight, some successor will wait for. */
      sb->timing.nodes[node].waits_for_all = sb->block->successors[0] != NULL;
      return;
   }

   add_kill_deps(sb, node);
   sb->has_urgent |= sb->urgency[node];
   sched_name_deps(sb->builder, "the order of memory accesses and barriers");
   for (unsigned i = 0; i < instr->deps_count; i++) {
      /* An entry may be empty, deleted, or in another block. */
      const struct ir3_instruction *dep = instr->deps[i];
      if (dep && dep->ip < sb->exit && sb->instrs[dep->ip] == dep)
         order_after(sb, dep->ip, node);
   }
}

void
ir3_sched_block_hazard(struct ir3_sched_block *sb, uint32_t node, uint32_t producer,
                       enum ir3_sched_hazard_kind kind, int ticks)
{
   ir3_sched_add_hazard(&sb->timing, node, producer, kind, ticks);
   if (producer == IR3_BEFORE_BLOCK)
      return;

   static const char *const kinds[] = {
      [IR3_HAZARD_NOPS] = "an operand's delay slots",
      [IR3_HAZARD_SS] = "an (ss) wait",
      [IR3_HAZARD_SY] = "an (sy) wait",
      [IR3_HAZARD_SS_UNLESS_SY] = "a load that still reads the register",
   };
   sched_name_deps(sb->builder, kinds[kind]);

   assert(producer < node && node < sb->exit);
   const struct ir3_sched_node *timed = &sb->timing.nodes[producer];
   const int wait = kind == IR3_HAZARD_NOPS                 ? ticks
                    : kind == IR3_HAZARD_SS                 ? timed->ss_latency
                    : kind == IR3_HAZARD_SY && timed->slots ? timed->sy_latency
                                                            : 0;
   sched_add_dep(sb->builder, producer, node, timed->slots + MAX2(wait, 0));
}

void
ir3_sched_block_freeze(struct ir3_sched_block *sb)
{
   sb->graph = sched_freeze(sb->builder);
   sb->builder = NULL;
}
