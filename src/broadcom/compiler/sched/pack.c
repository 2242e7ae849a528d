/* SPDX-License-Identifier: MIT */

/* The packer turns an order of preference into instructions and registers. Any order gives legal
 * code; plan.c looks for one that gives short code.
 *
 * It cannot be the engine's list scheduler, which issues one node at a time. A QPU instruction
 * holds up to four operations, and whether one fits depends on the form that it takes (place.c), on
 * the registers that its neighbours were given (registers.c, ports.c), and on delay slots that
 * reach back over instructions already filled (slots.c).
 *
 * An operation's rank is its place in the order of preference. Each instruction takes the ready
 * operations by rank while they fit. Only a window of ranks is looked at, so a pass is linear in
 * the size of the block.
 */

#include "pack.h"
#include "place.h"
#include "registers.h"
#include "slots.h"

/* How far past the first unplaced operation the packer looks. At 256, a shader is 9% longer. */
#define RANK_WINDOW 96

/* No operation waits for more than four instructions. The rest is for the end of the block. */
#define MAX_BUNDLES(ops) (5 * (ops) + 16)

/* Offers the open bundle a window of one of the ready sets; `order` is NULL for the source order.
 * An operation can free a register, the flags or a successor for another in the same bundle, so the
 * scan may be repeated.
 */
static void
scan(struct qpu_sched_packer *p, const struct qpu_sched_ready_word *ready, const uint32_t *order,
     uint32_t first, uint32_t window)
{
   const struct qpu_sched_bundle *bundle = &p->out->bundles[p->tick];
   const uint32_t end = MIN2(first + window, p->block->op_count);
   bool placed;

   do {
      placed = p->worth_rescanning = false;
      for (uint32_t i = first; (i = qpu_sched_ready_next(ready, i, end, bundle)) < end; i++) {
         const uint32_t node = order ? order[i] : i;
         if (i < first + p->uniform_window || !(p->block->ops[node].signals & QPU_SIG_LDUNIF))
            placed |= qpu_sched_try_place(p, node);
      }
   } while (placed && p->worth_rescanning);
}

static void
fill(struct qpu_sched_packer *p)
{
   p->short_of_registers = false;
   scan(p, p->ready_by_rank, p->order, p->first_rank, RANK_WINDOW);

   /* The source order can always go on, and it frees the registers that the ranks wait for. */
   if (p->short_of_registers || qpu_sched_bundle_is_empty(&p->out->bundles[p->tick]))
      scan(p, p->ready_by_source, NULL, p->first_source, SCHED_WINDOW);
}

static bool
thrsw_is_ready(const struct qpu_sched_packer *p)
{
   const uint32_t node = p->regs.next_thrsw;

   return node != SCHED_NONE && !p->waiting_for[node] && p->tick >= qpu_sched_first_open_tick(p) &&
          p->tick >= p->ready_tick[node] && p->regs.free_accs == QPU_ALL_ACCS;
}

/* A switch fills an idle instruction, but that is not worth moving much work under the lock. */
static bool
locks_too_early(const struct qpu_sched_packer *p)
{
   const uint32_t node = p->regs.next_thrsw;

   return (p->block->ops[node].effects & QPU_LOCKS) && p->lock_tick < 0 &&
          node != p->first_source && p->rank[node] > p->first_rank + 2 * NIR_SCHED_LOCKED_PER_CYCLE;
}

static void
switch_threads(struct qpu_sched_packer *p)
{
   const uint32_t node = p->regs.next_thrsw;

   qpu_sched_place_thrsw(p, &p->block->ops[node]);
   if ((p->block->ops[node].effects & QPU_LOCKS) && p->lock_tick < 0)
      p->lock_tick = p->out->hazards.switch_tick;

   const int32_t last_slot = p->out->hazards.switch_tick - 1;
   if (p->lookup_tick >= 0)
      p->out->uncovered += sched_excess(QPU_LOOKUP_COVER, last_slot - p->lookup_tick);
   p->lookup_tick = -1;

   qpu_sched_mark_placed(p, node, last_slot);
   qpu_sched_switch_registers(p);
}

/* An optional load must not hold the window back until its last reader. */
static bool
is_overtaken(const struct qpu_sched_packer *p, const struct qpu_sched_op *op)
{
   return op->is_optional && p->regs.values[op->dst].uses_left < p->block->values[op->dst].uses;
}

static void
skip_placed(struct qpu_sched_packer *p)
{
   const struct qpu_sched_block *block = p->block;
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
pack_bundle(struct qpu_sched_packer *p)
{
   const struct qpu_sched_bundle *bundle = &p->out->bundles[p->tick];

   skip_placed(p);
   if (thrsw_is_ready(p) && p->rank[p->regs.next_thrsw] <= p->first_rank) {
      switch_threads(p);
      skip_placed(p);
   }

   p->allow_stall = false;
   p->hold_for_ldvary = false;
   fill(p);
   if (!qpu_sched_bundle_is_empty(bundle) || p->tick < p->block->borrowed)
      return;

   if (thrsw_is_ready(p) && !locks_too_early(p)) {
      switch_threads(p);
      skip_placed(p);
      fill(p);
      if (!qpu_sched_bundle_is_empty(bundle))
         return;
   }

   /* A stall costs the cycle that a nop would, and no code. */
   p->allow_stall = true;
   p->hold_for_ldvary = false;
   fill(p);
}

static unsigned
late_result_reg(const struct qpu_sched_block *block, const struct qpu_sched_packing *packing,
                int32_t tick)
{
   const struct qpu_sched_bundle *bundle = &packing->bundles[tick];

   for (unsigned i = 0; (bundle->effects & QPU_LATE_RESULT) && i < bundle->alu_count; i++) {
      const struct qpu_sched_op *op = &block->ops[bundle->alu[i]];
      if ((op->effects & QPU_LATE_RESULT) && op->dst != SCHED_NONE)
         return packing->reg[op->dst];
   }
   return QPU_NO_REG;
}

static uint32_t
count_stalls(const struct qpu_sched_packer *p)
{
   const struct qpu_sched_packing *out = p->out;
   unsigned late_reg = QPU_NO_REG;
   uint32_t stalls = 0;

   for (int32_t tick = 0; tick < out->length; tick++) {
      const struct qpu_sched_bundle *bundle = &out->bundles[tick];
      bool stalled = false;

      for (unsigned i = 0; late_reg != QPU_NO_REG && i < bundle->alu_count; i++)
         stalled |= qpu_sched_reads_register(p, &p->block->ops[bundle->alu[i]], late_reg);
      stalls += stalled && tick != out->branch_tick;
      late_reg = late_result_reg(p->block, out, tick);
   }
   return stalls;
}

void
qpu_sched_pack(struct qpu_sched_packer *p, const uint32_t *order, struct qpu_sched_packing *out)
{
   qpu_sched_reset_packer(p, order, out);
   qpu_sched_reset_registers(p);

   for (; p->ops_left; p->tick++) {
      assert(p->tick + 1 < (int32_t)MAX_BUNDLES(p->block->op_count));
      /* The second signal of the last switch may land in the next bundle. */
      out->bundles[p->tick + 1] = (struct qpu_sched_bundle){0};
      p->unplanned_load = SCHED_NONE;
      pack_bundle(p);
      qpu_sched_offer_leftovers(p);
      qpu_sched_close_bundle(p);
      p->late_reg = late_result_reg(p->block, out, p->tick);
   }

   qpu_sched_finish_block(p);
   out->stalls = count_stalls(p);
   out->locked_length = p->lock_tick < 0 ? 0 : MAX2(out->length - p->lock_tick, 0);
}

void
qpu_sched_hand_over(const struct qpu_sched_block *block, const struct qpu_sched_packing *packing,
                    struct qpu_sched_block *next)
{
   int32_t start = packing->length;

   if (block->branch != SCHED_NONE && !qpu_sched_block_branches_always(block) &&
       !next->is_branch_target && !block->has_barrier && !next->has_barrier) {
      /* A late result from just before the branch has not settled by the first slot. */
      const int32_t branch = packing->branch_tick;
      const bool unsettled = branch > 0 && (packing->bundles[branch - 1].effects & QPU_LATE_RESULT);

      while (start > branch + unsettled && qpu_sched_bundle_is_empty(&packing->bundles[start - 1]))
         start--;
   }

   next->lender = block;
   next->borrowed = packing->length - start;
   next->entry = (struct qpu_sched_hazards){
      .switch_tick = MAX2(packing->hazards.switch_tick - start, QPU_LONG_AGO),
      .unifa_tick = MAX2(packing->hazards.unifa_tick - start, QPU_LONG_AGO),
      .setmsf_tick = MAX2(packing->hazards.setmsf_tick - start, QPU_LONG_AGO),
      .rf0_at_risk = true, /* the next block may be reached from elsewhere too */
   };
}

void
qpu_sched_init_packing(void *mem_ctx, struct qpu_sched_packing *out,
                       const struct qpu_sched_block *block, uint32_t index)
{
   *out = (struct qpu_sched_packing){
      .index = index,
      .bundles = ralloc_array(mem_ctx, struct qpu_sched_bundle, MAX_BUNDLES(block->op_count)),
      .tick = ralloc_array(mem_ctx, int32_t, block->op_count),
      .reg = ralloc_array(mem_ctx, uint8_t, block->value_count),
   };
}
