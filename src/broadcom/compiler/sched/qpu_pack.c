/* SPDX-License-Identifier: MIT */

/* List scheduling, one instruction at a time: each takes the ready operations in order of rank
 * while they fit its units, signals, read ports and registers. Only a window of ranks is looked at,
 * so a pass is linear in the size of the block.
 */

#include "qpu_pack.h"

/* How far past the first unplaced operation the packer looks. */
#define RANK_WINDOW   96
#define SOURCE_WINDOW 32
/* Work further ahead than this leaves the last few registers to work that is due. */
#define NEAR_RANKS             12
#define DEFAULT_UNIFORM_WINDOW 16

/* No operation waits for more than four instructions. The rest is for the end of the block. */
#define MAX_BUNDLES(ops) (5 * (ops) + 16)

static void
make_ready(struct qpu_packer *p, uint32_t node)
{
   if (p->block->ops[node].kind == QPU_KIND_PLAIN) {
      qpu_ready_add(p->ready_by_rank, p->rank[node]);
      qpu_ready_add(p->ready_by_source, node);
   }
}

void
v3d_sched_mark_placed(struct qpu_packer *p, uint32_t node, int32_t tick)
{
   const struct qpu_block *block = p->block;
   unsigned join_count = 0;

   qpu_ready_remove(p->ready_by_rank, p->rank[node]);
   qpu_ready_remove(p->ready_by_source, node);

   for (;;) {
      /* The hardware waits for an SFU by itself. */
      const uint32_t max_latency =
         (block->ops[node].effects & QPU_SFU) && !block->has_barrier ? 1 : UINT32_MAX;

      p->out->tick[node] = tick;
      p->ops_left--;

      sched_foreach_succ (edge, block->graph, node) {
         const uint32_t next = edge->node;
         const int32_t ready = tick + (int32_t)MIN2(edge->latency, max_latency);
         p->ready_tick[next] = MAX2(p->ready_tick[next], ready);

         if (--p->waiting_for[next] == 0) {
            make_ready(p, next);
            p->worth_rescanning |= p->ready_tick[next] <= p->tick;
            if (block->ops[next].kind == QPU_KIND_JOIN)
               p->joins[join_count++] = next;
         }
      }

      if (!join_count)
         return;
      node = p->joins[--join_count];
      tick = p->ready_tick[node];
   }
}

/* Offers the open bundle a window of one of the ready sets; `order` is NULL for the source order.
 * An operation can free a register, the flags or a successor for another in the same bundle, so the
 * scan may be repeated.
 */
static void
scan(struct qpu_packer *p, const struct qpu_ready_word *ready, const uint32_t *order,
     uint32_t first, uint32_t window)
{
   const struct qpu_bundle *bundle = &p->out->bundles[p->tick];
   const uint32_t end = MIN2(first + window, p->block->op_count);
   bool placed;

   do {
      placed = p->worth_rescanning = false;
      for (uint32_t i = first; (i = qpu_ready_next(ready, i, end, bundle)) < end; i++) {
         const uint32_t node = order ? order[i] : i;
         if (i < first + p->uniform_window || !(p->block->ops[node].signals & QPU_SIG_LDUNIF))
            placed |=
               v3d_sched_try_place(p, node, i < first + NEAR_RANKS ? 0 : QPU_SPARE_REGISTERS);
      }
   } while (placed && p->worth_rescanning);
}

static void
fill(struct qpu_packer *p)
{
   p->short_of_registers = false;
   scan(p, p->ready_by_rank, p->order, p->first_rank, RANK_WINDOW);

   /* The source order can always go on, and it frees the registers that the ranks wait for. */
   if (p->short_of_registers || qpu_bundle_is_empty(&p->out->bundles[p->tick]))
      scan(p, p->ready_by_source, NULL, p->first_source, SOURCE_WINDOW);
}

static bool
thrsw_is_ready(const struct qpu_packer *p)
{
   const uint32_t node = p->regs.next_thrsw;

   return node != SCHED_NONE && !p->waiting_for[node] && p->tick >= qpu_first_open_tick(p) &&
          p->tick >= p->ready_tick[node] && v3d_sched_accumulators_are_dead(p);
}

/* A switch fills an idle instruction, but that is not worth moving much work under the lock. */
static bool
locks_too_early(const struct qpu_packer *p)
{
   const uint32_t node = p->regs.next_thrsw;

   return (p->block->ops[node].effects & QPU_LOCKS) && p->lock_tick < 0 &&
          node != p->first_source && p->rank[node] > p->first_rank + 2 * QPU_LOCKED_PER_CYCLE;
}

static void
switch_threads(struct qpu_packer *p)
{
   const uint32_t node = p->regs.next_thrsw;

   v3d_sched_place_thrsw(p, &p->block->ops[node]);
   if ((p->block->ops[node].effects & QPU_LOCKS) && p->lock_tick < 0)
      p->lock_tick = p->out->hazards.switch_tick;
   v3d_sched_mark_placed(p, node, p->out->hazards.switch_tick - 1);
   v3d_sched_switch_registers(p);
}

/* An optional load must not hold the window back until its last reader. */
static bool
is_overtaken(const struct qpu_packer *p, const struct qpu_op *op)
{
   return op->is_optional && p->regs.values[op->dst].uses_left < p->block->values[op->dst].uses;
}

static void
skip_placed(struct qpu_packer *p)
{
   const struct qpu_block *block = p->block;
   const int32_t *tick = p->out->tick;

   for (; p->first_rank < block->op_count; p->first_rank++) {
      const uint32_t node = p->order[p->first_rank];
      if (tick[node] < 0 && node != block->branch && !is_overtaken(p, &block->ops[node]))
         break;
   }
   while (p->first_source < block->op_count &&
          (tick[p->first_source] >= 0 || block->ops[p->first_source].is_optional))
      p->first_source++;
}

static void
pack_bundle(struct qpu_packer *p)
{
   const struct qpu_bundle *bundle = &p->out->bundles[p->tick];

   skip_placed(p);
   if (thrsw_is_ready(p) && p->rank[p->regs.next_thrsw] <= p->first_rank) {
      switch_threads(p);
      skip_placed(p);
   }

   p->allow_stall = false;
   p->hold_for_ldvary = false;
   fill(p);
   if (!qpu_bundle_is_empty(bundle) || p->tick < p->block->borrowed)
      return;

   if (thrsw_is_ready(p) && !locks_too_early(p)) {
      switch_threads(p);
      skip_placed(p);
      fill(p);
      if (!qpu_bundle_is_empty(bundle))
         return;
   }

   /* A stall costs the cycle that a nop would, and no code. */
   p->allow_stall = true;
   p->hold_for_ldvary = false;
   fill(p);
}

static unsigned
sfu_result_reg(const struct qpu_block *block, const struct qpu_packing *packing, int32_t tick)
{
   const struct qpu_bundle *bundle = &packing->bundles[tick];

   for (unsigned i = 0; (bundle->effects & QPU_SFU) && i < bundle->alu_count; i++) {
      const struct qpu_op *op = &block->ops[bundle->alu[i]];
      if ((op->effects & QPU_SFU) && op->dst != SCHED_NONE)
         return packing->reg[op->dst];
   }
   return QPU_NO_REG;
}

static uint32_t
count_stalls(const struct qpu_packer *p)
{
   const struct qpu_packing *out = p->out;
   unsigned sfu_reg = p->block->entry.sfu_reg;
   uint32_t stalls = 0;

   for (int32_t tick = 0; tick < out->length; tick++) {
      const struct qpu_bundle *bundle = &out->bundles[tick];
      bool stalled = false;

      for (unsigned i = 0; sfu_reg != QPU_NO_REG && i < bundle->alu_count; i++)
         stalled |= qpu_reads_register(p, &p->block->ops[bundle->alu[i]], sfu_reg);
      stalls += stalled && tick != out->branch_tick;
      sfu_reg = sfu_result_reg(p->block, out, tick);
   }
   return stalls;
}

static void
reset(struct qpu_packer *p, const uint32_t *order, struct qpu_packing *out)
{
   const struct qpu_block *block = p->block;
   const uint32_t *first_pred = block->graph->preds.start;

   p->order = order;
   p->out = out;
   p->tick = p->first_rank = p->first_source = 0;
   p->lock_tick = -1;
   p->ops_left = block->op_count - (block->branch != SCHED_NONE);
   out->length = 0;
   out->branch_tick = -1;
   out->hazards = block->entry;
   out->bundles[0] = (struct qpu_bundle){0};
   v3d_sched_reset_registers(p);
   memset(p->ready_by_rank, 0, qpu_ready_words(block->op_count) * sizeof(*p->ready_by_rank));

   for (uint32_t i = 0; i < block->op_count; i++) {
      p->rank[order[i]] = i;
      qpu_ready_describe(p->ready_by_rank, i, &block->ops[order[i]]);
      p->waiting_for[i] = first_pred[i + 1] - first_pred[i];
      p->ready_tick[i] = 0;
      out->tick[i] = -1;
   }

   for (uint32_t node = 0; node < block->op_count; node++) {
      if (first_pred[node + 1] != first_pred[node])
         continue;
      make_ready(p, node);
      if (block->ops[node].kind == QPU_KIND_JOIN)
         v3d_sched_mark_placed(p, node, 0);
   }
}

void
v3d_sched_pack(struct qpu_packer *p, const uint32_t *order, struct qpu_packing *out)
{
   reset(p, order, out);

   for (; p->ops_left; p->tick++) {
      assert(p->tick + 1 < (int32_t)MAX_BUNDLES(p->block->op_count));
      /* The second signal of the last switch may land in the next bundle. */
      out->bundles[p->tick + 1] = (struct qpu_bundle){0};
      p->unplanned_load = SCHED_NONE;
      pack_bundle(p);
      v3d_sched_offer_leftovers(p);
      v3d_sched_close_bundle(p);
      out->hazards.sfu_reg = sfu_result_reg(p->block, out, p->tick);
   }

   v3d_sched_finish_block(p);
   out->stalls = count_stalls(p);
   out->locked_length = p->lock_tick < 0 ? 0 : MAX2(out->length - p->lock_tick, 0);
}

void
v3d_sched_hand_over(const struct qpu_block *block, const struct qpu_packing *packing,
                    struct qpu_block *next)
{
   int32_t start = packing->length;

   if (block->branch != SCHED_NONE && !qpu_block_branches_always(block) &&
       !next->is_branch_target && !block->has_barrier && !next->has_barrier) {
      while (start > packing->branch_tick && qpu_bundle_is_empty(&packing->bundles[start - 1]))
         start--;
   }

   next->lender = block;
   next->borrowed = packing->length - start;
   next->entry = (struct qpu_hazards){
      .switch_tick = MAX2(packing->hazards.switch_tick - start, QPU_LONG_AGO),
      .unifa_tick = MAX2(packing->hazards.unifa_tick - start, QPU_LONG_AGO),
      .setmsf_tick = MAX2(packing->hazards.setmsf_tick - start, QPU_LONG_AGO),
      .sfu_reg = block->entry.sfu_reg,
      .rf0_at_risk = true, /* the next block may be reached from elsewhere too */
   };
   if (start == packing->branch_tick)
      next->entry.sfu_reg = QPU_NO_REG;
   else if (start)
      next->entry.sfu_reg = sfu_result_reg(block, packing, start - 1);
}

void
v3d_sched_init_packer(void *mem_ctx, struct qpu_packer *p, const struct qpu_block *block)
{
   const uint32_t count = block->op_count;

   *p = (struct qpu_packer){
      .block = block,
      .uniform_window = DEFAULT_UNIFORM_WINDOW,
      .regs.values = ralloc_array(mem_ctx, struct qpu_value_state, block->value_count),
      .rank = ralloc_array(mem_ctx, uint32_t, count),
      .ready_by_rank = ralloc_array(mem_ctx, struct qpu_ready_word, qpu_ready_words(count)),
      .ready_by_source = rzalloc_array(mem_ctx, struct qpu_ready_word, qpu_ready_words(count)),
      .waiting_for = ralloc_array(mem_ctx, uint32_t, count),
      .ready_tick = ralloc_array(mem_ctx, int32_t, count),
      .load_is_planned = rzalloc_array(mem_ctx, bool, count),
      .joins = ralloc_array(mem_ctx, uint32_t, count),
   };
   for (uint32_t node = 0; node < count; node++)
      qpu_ready_describe(p->ready_by_source, node, &block->ops[node]);
}

void
v3d_sched_init_packing(void *mem_ctx, struct qpu_packing *out, const struct qpu_block *block)
{
   *out = (struct qpu_packing){
      .bundles = ralloc_array(mem_ctx, struct qpu_bundle, MAX_BUNDLES(block->op_count)),
      .tick = ralloc_array(mem_ctx, int32_t, block->op_count),
      .reg = ralloc_array(mem_ctx, uint8_t, block->value_count),
   };
}
