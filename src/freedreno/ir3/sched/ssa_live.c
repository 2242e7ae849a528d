/* SPDX-License-Identifier: MIT */

/* Liveness and pressure before register allocation. They guide the search and decide nothing that
 * is legal.
 *
 * One backward pass names the definitions and flags each one's last use in each block. A value that
 * leaves its block is then followed from its uses up to its definition, and loses the flag wherever
 * it lives on. The work is the total length of the live ranges, in blocks, and no sets are kept.
 */

#include "ssa.h"

#include "util/ralloc.h"
#include "util/u_dynarray.h"

/* The last use in a block. A phi uses its source at the end of the predecessor. */
struct use {
   struct ir3_register *src; /* NULL for a phi */
   struct ir3_block *block;
   uint32_t next;
};

struct scan {
   struct ir3_sched_ssa *ssa;
   struct util_dynarray defs;
   struct util_dynarray uses;
   struct ir3_block **stack;
};

/* A stale `name` points at another definition, or at none. */
static struct ir3_sched_def *
def_of(struct scan *scan, struct ir3_register *reg)
{
   struct ir3_sched_ssa *ssa = scan->ssa;
   if (reg->name >= ssa->def_count || ssa->defs[reg->name].reg != reg) {
      *(struct ir3_sched_def *)util_dynarray_grow(&scan->defs, struct ir3_sched_def, 1) =
         (struct ir3_sched_def){
            .reg = reg,
            .size = reg->flags & ssa->other_files ? 0 : reg_size(reg),
            .file = reg->flags & IR3_REG_PREDICATE ? IR3_SSA_PREDICATE : IR3_SSA_GPR,
            .first_use = SCHED_NONE,
         };
      ssa->defs = scan->defs.data;
      reg->name = ssa->def_count++;
   }
   return &ssa->defs[reg->name];
}

static void
add_use(struct scan *scan, struct ir3_sched_def *def, struct ir3_register *src,
        struct ir3_block *block)
{
   *(struct use *)util_dynarray_grow(&scan->uses, struct use, 1) =
      (struct use){src, block, def->first_use};
   def->first_use = util_dynarray_num_elements(&scan->uses, struct use) - 1;
}

static uint32_t
latency(struct ir3_instruction *producer, struct ir3_instruction *reader)
{
   const struct ir3_compiler *compiler = reader->block->shader->compiler;
   if (is_meta(producer))
      return 0;
   if (is_alu(producer) && !is_ss_producer(producer))
      return 1 +
             (is_alu(reader) ? compiler->delay_slots.alu_to_alu : compiler->delay_slots.non_alu);
   return 1 + (is_sy_producer(producer) ? soft_sy_delay(producer, reader->block->shader)
                                        : soft_ss_delay(producer));
}

static void
scan_source(struct scan *scan, struct ir3_instruction *instr, unsigned n, uint32_t height)
{
   struct ir3_register *src = instr->srcs[n];
   struct ir3_sched_def *def = def_of(scan, src->def);
   struct ir3_block *block = instr->block;

   def->unscheduled_uses++;
   src->flags &= ~IR3_REG_KILL;
   if (instr->opc == OPC_META_PHI) {
      def->feeds_phi = true;
      add_use(scan, def, NULL, block->predecessors[n]);
      return;
   }

   const bool local = src->def->instr->block == block;
   if (local)
      def->height = MAX2(def->height, height + latency(src->def->instr, instr));
   if (def->seen_in != block->index + 1) {
      def->seen_in = block->index + 1;
      src->flags |= IR3_REG_KILL;
      add_use(scan, def, src, block);
   }
   if (def->file == IR3_SSA_PREDICATE && src->num != INVALID_REG) {
      def->file = IR3_SSA_P0_X;
      scan->ssa->limit[IR3_SSA_P0_X] = 1;
   }
}

/* Shared registers have a small file of their own, as half ones do before a6xx. It does not limit
 * occupancy until it spills, so its values count only in a block that could fill it.
 */
static void
count_file(struct ir3_sched_ssa *ssa, struct ir3_block *block, unsigned flag)
{
   foreach_instr (instr, &block->instr_list) {
      foreach_dst_if (dst, instr, ir3_sched_is_def) {
         const unsigned file = dst->flags & IR3_REG_SHARED
                                  ? IR3_REG_SHARED
                                  : dst->flags & (IR3_REG_HALF | IR3_REG_PREDICATE);
         if (file == flag)
            ssa->defs[dst->name].size = reg_size(dst);
      }
   }
}

static void
scan_block(struct scan *scan, struct ir3_block *block)
{
   struct ir3_sched_block_info *info = &scan->ssa->blocks[block->index];
   uint32_t shared = 0;

   foreach_instr_rev (instr, &block->instr_list) {
      uint32_t height = 0;
      foreach_dst_if (dst, instr, ir3_sched_is_def) {
         struct ir3_sched_def *def = def_of(scan, dst);
         def->speculable = ir3_sched_can_speculate(instr);
         def->scalar = def->speculable && is_ss_producer(instr);
         height = MAX2(height, def->height);
         if (instr->opc == OPC_META_SPLIT)
            continue;
         info->results += def->size;
         if ((dst->flags & IR3_REG_HALF) && !is_meta(instr))
            info->half_results +=
               dst->flags & (IR3_REG_SHARED | IR3_REG_PREDICATE) ? 0 : reg_size(dst);
         if ((dst->flags & IR3_REG_SHARED) && is_load(instr))
            info->shared_loads += reg_size(dst);
         shared += dst->flags & IR3_REG_SHARED ? reg_size(dst) : 0;
         if (def->file != IR3_SSA_GPR)
            info->peak[def->file]++;
      }
      foreach_src_n (src, n, instr) {
         if (ir3_sched_is_use(src))
            scan_source(scan, instr, n, height);
      }
      info->instr_count += !is_meta(instr);
      info->loads += !is_alu(instr) && is_sy_producer(instr);
   }
   /* The preamble loses its early start if it spills any shared value. */
   info->counts_shared = shared > (block->index < scan->ssa->body_index ? 0 : RA_SHARED_SIZE);
   if (info->counts_shared)
      count_file(scan->ssa, block, IR3_REG_SHARED);
   if (info->half_results > RA_HALF_SIZE)
      count_file(scan->ssa, block, IR3_REG_HALF);
}

/* Predicates are few and mostly live to the terminator, so they count for the whole block. */
static void
mark_live_in(struct scan *scan, const struct ir3_sched_def *def, struct ir3_block *block,
             unsigned *depth)
{
   struct ir3_sched_block_info *info = &scan->ssa->blocks[block->index];
   if (block == def->reg->instr->block || info->walk == scan->ssa->walks)
      return;

   info->walk = scan->ssa->walks;
   info->entry_pressure += def->size;
   if (def->file != IR3_SSA_GPR)
      info->peak[def->file]++;
   assert(*depth < scan->ssa->block_count);
   scan->stack[(*depth)++] = block;
}

static void
follow(struct scan *scan, const struct ir3_sched_def *def)
{
   struct ir3_sched_ssa *ssa = scan->ssa;
   const struct use *uses = scan->uses.data;
   const uint32_t walk = ++ssa->walks;
   unsigned depth = 0;

   for (uint32_t i = def->first_use; i != SCHED_NONE; i = uses[i].next) {
      if (!uses[i].src)
         ssa->blocks[uses[i].block->index].live_out_walk = walk;
      mark_live_in(scan, def, uses[i].block, &depth);
   }
   while (depth) {
      const struct ir3_block *block = scan->stack[--depth];
      for (unsigned i = 0; i < block->predecessors_count; i++) {
         ssa->blocks[block->predecessors[i]->index].live_out_walk = walk;
         mark_live_in(scan, def, block->predecessors[i], &depth);
      }
   }
   for (uint32_t i = def->first_use; i != SCHED_NONE; i = uses[i].next) {
      if (uses[i].src && ssa->blocks[uses[i].block->index].live_out_walk == walk)
         uses[i].src->flags &= ~IR3_REG_KILL;
   }
}

static void
measure_peak(struct ir3_sched_ssa *ssa, struct ir3_block *block)
{
   struct ir3_sched_block_info *info = &ssa->blocks[block->index];
   uint32_t pressure = info->entry_pressure, peak = pressure;

   foreach_instr (instr, &block->instr_list) {
      foreach_src_if (src, instr, ir3_sched_is_use) {
         if (src->flags & IR3_REG_KILL)
            pressure -= ir3_sched_def_size(ssa, src->def);
      }
      foreach_dst_if (dst, instr, ir3_sched_is_def) {
         ssa->defs[dst->name].peak_before = peak;
         if (ssa->defs[dst->name].unscheduled_uses)
            pressure += ir3_sched_def_size(ssa, dst);
      }
      if (instr->opc != OPC_META_SPLIT)
         peak = MAX2(peak, pressure);
   }
   info->peak[IR3_SSA_GPR] = peak;
}

void
ir3_sched_analyze(struct ir3_sched_ssa *ssa)
{
   const unsigned block_count = ssa->block_count;
   ssa->blocks = rzalloc_array(ssa, struct ir3_sched_block_info, block_count);

   struct scan scan = {.ssa = ssa, .stack = ralloc_array(ssa, struct ir3_block *, block_count)};
   util_dynarray_init(&scan.defs, ssa);
   util_dynarray_init(&scan.uses, ssa);

   foreach_block_rev (block, &ssa->ir->block_list)
      scan_block(&scan, block);
   for (uint32_t name = 0; name < ssa->def_count; name++)
      follow(&scan, &ssa->defs[name]);
   foreach_block (block, &ssa->ir->block_list)
      measure_peak(ssa, block);

   ssa->limit[IR3_SSA_PREDICATE] = ssa->ir->compiler->num_predicates - ssa->limit[IR3_SSA_P0_X];
   util_dynarray_fini(&scan.uses);
}

uint32_t
ir3_sched_retire_sources(struct ir3_sched_ssa *ssa, struct ir3_instruction *instr,
                         const struct ir3_block *block)
{
   uint32_t freed = 0;
   foreach_src_if (src, instr, ir3_sched_is_use) {
      struct ir3_sched_def *def = &ssa->defs[src->def->name];
      assert(def->reg == src->def && def->unscheduled_uses > 0);
      if (!--def->unscheduled_uses && !def->feeds_phi &&
          src->def->instr->block->loop_depth >= block->loop_depth)
         freed += def->size;
   }
   return freed;
}
