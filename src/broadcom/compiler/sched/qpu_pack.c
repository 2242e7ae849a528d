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
#define NEAR_RANKS      12
#define SPARE_REGISTERS 3
/* A uniform that is loaded early holds a register, and cannot use r5 or an accumulator. */
#define UNIFORM_WINDOW 16

/* No operation waits for more than four instructions. The rest is for the end of the block. */
#define MAX_BUNDLES(ops) (5 * (ops) + 16)

static void
make_ready(struct qpu_packer *p, uint32_t node)
{
   if (p->block->ops[node].kind == QPU_KIND_PLAIN) {
      BITSET_SET(p->ready_by_rank, p->rank[node]);
      BITSET_SET(p->ready_by_source, node);
   }
}

static void
mark_placed(struct qpu_packer *p, uint32_t node, int32_t tick)
{
   const struct qpu_block *block = p->block;
   unsigned join_count = 0;

   BITSET_CLEAR(p->ready_by_rank, p->rank[node]);
   BITSET_CLEAR(p->ready_by_source, node);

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

static void
place(struct qpu_packer *p, uint32_t node, int32_t tick, unsigned signals,
      const struct qpu_placement *plan)
{
   const struct qpu_op *op = &p->block->ops[node];
   struct qpu_packing *out = p->out;

   v3d_sched_commit_registers(p, node, tick, plan);
   qpu_bundle_add(&out->bundles[tick], op, node, signals);
   out->length = MAX2(out->length, tick + 1);

   if (op->effects & QPU_UNIFA_WRITE)
      out->hazards.unifa_tick = tick;
   if (op->effects & QPU_MSF_WRITE)
      out->hazards.setmsf_tick = tick;
   mark_placed(p, node, tick);
}

static bool
reads_register(const struct qpu_packer *p, const struct qpu_op *op, unsigned reg)
{
   return (op->src[0] != SCHED_NONE && p->out->reg[op->src[0]] == reg) ||
          (op->src[1] != SCHED_NONE && p->out->reg[op->src[1]] == reg);
}

/* Mesa takes the small immediate 0 for a read of rf0, which must not directly follow ldvary. */
static bool
looks_like_rf0(const struct qpu_target *target, unsigned signals, unsigned small_imm)
{
   return !target->has_accumulators && (signals & QPU_SIG_SMALL_IMM) && small_imm == 0;
}

/* The coefficient lands one instruction late, so an ldvary can go one instruction before the last
 * read of the previous one. That gives one varying an instruction.
 */
static bool
try_pipelined_ldvary(struct qpu_packer *p, uint32_t node)
{
   const struct qpu_target *target = p->block->target;
   const struct qpu_op *op = &p->block->ops[node];
   const int32_t tick = p->tick - 1;

   if (tick < MAX2(p->ready_tick[node], p->out->hazards.switch_tick))
      return false;

   const struct qpu_bundle *bundle = &p->out->bundles[tick];
   struct qpu_placement plan = {.dst = QPU_NO_REG};
   if (!qpu_bundle_admits(p->block, bundle, op) ||
       !qpu_signals_encode(target, bundle->signals | op->signals, bundle->uses_flags) ||
       looks_like_rf0(target, bundle[1].signals, bundle[1].small_imm) ||
       !v3d_sched_coef_register_is_free(p, op->coef, tick) ||
       (op->dst != SCHED_NONE && !v3d_sched_plan_destination(p, node, tick, 0, &plan)))
      return false;

   place(p, node, tick, op->signals, &plan);
   return true;
}

/* Keeps the signal field of the open bundle for an ldvary that the next one can pipeline. */
static void
consider_hold_for_ldvary(struct qpu_packer *p, const struct qpu_bundle *bundle)
{
   const struct qpu_target *target = p->block->target;
   const uint32_t holder = p->regs.holder[target->implicit_reg];

   if (p->allow_stall || holder == SCHED_NONE || p->regs.values[holder].uses_left != 1 ||
       p->regs.values[holder].write_tick > p->tick)
      return;

   const uint32_t reader = p->block->values[holder].last;
   if (reader < p->block->op_count && p->waiting_for[reader] <= 1 &&
       qpu_signals_encode(target, bundle->signals | QPU_SIG_LDVARY, bundle->uses_flags))
      p->hold_for_ldvary = true;
}

static uint32_t
addressed_load_value(const struct qpu_block *block, const struct qpu_bundle *bundle)
{
   return bundle->signals & QPU_SIGS_ADDRESSED_LOAD ? block->ops[bundle->signal[0]].dst
                                                    : SCHED_NONE;
}

static bool
try_place(struct qpu_packer *p, uint32_t node, unsigned spare)
{
   const struct qpu_block *block = p->block;
   const struct qpu_target *target = block->target;
   const struct qpu_op *op = &block->ops[node];
   const struct qpu_hazards *hazards = &p->out->hazards;
   const struct qpu_bundle *bundle = &p->out->bundles[p->tick];

   if (p->ready_tick[node] > p->tick)
      return false;

   if (op->effects & QPU_VARYING) {
      if (try_pipelined_ldvary(p, node))
         return true;
      if (!v3d_sched_coef_register_is_free(p, op->coef, p->tick) ||
          (bundle->signals & QPU_SIGS_IMPLICIT_LOAD)) {
         consider_hold_for_ldvary(p, bundle);
         return false;
      }
   }

   if (!qpu_bundle_admits(block, bundle, op))
      return false;

   /* The implicit form of a uniform load is the more sociable one, so it is tested first. */
   const bool uses_flags = bundle->uses_flags || op->flag_use != QPU_FLAGS_NONE;
   const unsigned held = p->hold_for_ldvary ? QPU_SIG_LDVARY : 0;
   unsigned others = bundle->signals | held;
   struct qpu_placement plan = {.dst = QPU_NO_REG};

   if (!qpu_signals_encode(target, others | op->signals, uses_flags)) {
      const unsigned addressed = others & QPU_SIGS_ADDRESSED_LOAD;
      others ^= addressed | addressed >> 1;
      if (!addressed || (op->effects & QPU_VARYING) ||
          !qpu_signals_encode(target, others | op->signals, uses_flags) ||
          !v3d_sched_plan_implicit_load(p, addressed_load_value(block, bundle), &plan))
         return false;
   }

   if (((op->effects & QPU_UNIFA_READ) && p->tick < hazards->unifa_tick + QPU_UNIFA_LATENCY) ||
       (!p->allow_stall && reads_register(p, op, hazards->sfu_reg)) ||
       (p->tick > 0 && (bundle[-1].effects & QPU_VARYING) &&
        looks_like_rf0(target, op->signals, op->small_imm)))
      return false;

   unsigned signals = op->signals;
   if (op->dst != SCHED_NONE) {
      const unsigned addressed = (signals & QPU_SIGS_IMPLICIT_LOAD) << 1;

      if (addressed && !qpu_signals_encode(target, others | addressed, uses_flags)) {
         if (!v3d_sched_plan_implicit_load(p, op->dst, &plan))
            return false;
      } else if (!v3d_sched_plan_destination(p, node, p->tick, spare, &plan)) {
         p->short_of_registers = true;
         return false;
      } else if (plan.dst == target->implicit_reg && (plan.move_count || op->coef != SCHED_NONE)) {
         return false;
      }

      if (addressed && (plan.dst != target->implicit_reg))
         signals = addressed;
   }

   if (p->tick < hazards->switch_tick && !v3d_sched_may_precede_switch(p, op, signals, plan.dst))
      return false;
   if (target->has_accumulators && op->units && bundle->alu_count &&
       !v3d_sched_plan_read_ports(p, op, &plan))
      return false;

   place(p, node, p->tick, signals, &plan);
   return true;
}

static bool
is_full(const struct qpu_packer *p)
{
   const struct qpu_bundle *bundle = &p->out->bundles[p->tick];

   const unsigned sociable = QPU_SIG_THRSW | QPU_SIG_LDTMU | QPU_SIG_LDVARY | QPU_SIG_WRTMUC;

   return bundle->alu_count == 2 && (bundle->signals & ~sociable);
}

static bool
fill_by_rank(struct qpu_packer *p)
{
   const uint32_t first = p->first_rank;
   const uint32_t end = MIN2(first + RANK_WINDOW, p->block->op_count);
   bool placed = false;

   for (uint32_t rank = qpu_next_set_bit(p->ready_by_rank, first, end); rank < end && !is_full(p);
        rank = qpu_next_set_bit(p->ready_by_rank, rank + 1, end)) {
      const uint32_t node = p->order[rank];
      if ((p->block->ops[node].signals & QPU_SIG_LDUNIF) && rank >= first + UNIFORM_WINDOW)
         continue;
      placed |= try_place(p, node, rank < first + NEAR_RANKS ? 0 : SPARE_REGISTERS);
   }
   return placed;
}

/* The source order can always go on, and it frees the registers that the ranks wait for. */
static bool
fill_by_source(struct qpu_packer *p)
{
   const uint32_t first = p->first_source;
   const uint32_t end = MIN2(first + SOURCE_WINDOW, p->block->op_count);
   bool placed = false;

   for (uint32_t node = qpu_next_set_bit(p->ready_by_source, first, end); node < end && !is_full(p);
        node = qpu_next_set_bit(p->ready_by_source, node + 1, end))
      placed |= try_place(p, node, node < first + NEAR_RANKS ? 0 : SPARE_REGISTERS);
   return placed;
}

/* An operation can free a register, the flags or a successor for another in the same bundle, so
 * the scan is repeated.
 */
static void
fill(struct qpu_packer *p)
{
   p->short_of_registers = false;
   while (fill_by_rank(p)) {
   }

   if (p->short_of_registers || qpu_bundle_is_empty(&p->out->bundles[p->tick])) {
      while (fill_by_source(p)) {
      }
   }
}

static bool
thrsw_is_ready(const struct qpu_packer *p)
{
   const uint32_t node = p->regs.next_thrsw;

   return node != SCHED_NONE && !p->waiting_for[node] && p->tick >= p->out->hazards.switch_tick &&
          p->tick >= p->ready_tick[node] && v3d_sched_accumulators_are_dead(p);
}

static void
switch_threads(struct qpu_packer *p)
{
   const uint32_t node = p->regs.next_thrsw;

   v3d_sched_place_thrsw(p, &p->block->ops[node]);
   if ((p->block->ops[node].effects & QPU_LOCKS) && p->lock_tick < 0)
      p->lock_tick = p->out->hazards.switch_tick;
   mark_placed(p, node, p->out->hazards.switch_tick - 1);
   v3d_sched_switch_registers(p);
}

static void
skip_placed(struct qpu_packer *p)
{
   const struct qpu_block *block = p->block;
   const int32_t *tick = p->out->tick;

   while (p->first_rank < block->op_count &&
          (tick[p->order[p->first_rank]] >= 0 || p->order[p->first_rank] == block->branch))
      p->first_rank++;
   while (p->first_source < block->op_count && tick[p->first_source] >= 0)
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
   if (!qpu_bundle_is_empty(bundle))
      return;

   if (thrsw_is_ready(p)) {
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
sfu_result_reg(const struct qpu_packer *p, const struct qpu_bundle *bundle)
{
   for (unsigned i = 0; (bundle->effects & QPU_SFU) && i < bundle->alu_count; i++) {
      const struct qpu_op *op = &p->block->ops[bundle->alu[i]];
      if ((op->effects & QPU_SFU) && op->dst != SCHED_NONE)
         return p->out->reg[op->dst];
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
         stalled |= reads_register(p, &p->block->ops[bundle->alu[i]], sfu_reg);
      stalls += stalled && tick != out->branch_tick;
      sfu_reg = sfu_result_reg(p, bundle);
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

   for (uint32_t i = 0; i < block->op_count; i++) {
      p->rank[order[i]] = i;
      p->waiting_for[i] = first_pred[i + 1] - first_pred[i];
      p->ready_tick[i] = 0;
      out->tick[i] = -1;
   }

   for (uint32_t node = 0; node < block->op_count; node++) {
      if (first_pred[node + 1] != first_pred[node])
         continue;
      make_ready(p, node);
      if (block->ops[node].kind == QPU_KIND_JOIN)
         mark_placed(p, node, 0);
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
      pack_bundle(p);
      out->hazards.sfu_reg = sfu_result_reg(p, &out->bundles[p->tick]);
   }

   v3d_sched_finish_block(p);
   out->stalls = count_stalls(p);
   out->locked_length = p->lock_tick < 0 ? 0 : MAX2(out->length - p->lock_tick, 0);

   struct qpu_hazards *next = &out->hazards;
   next->switch_tick = MAX2(next->switch_tick - out->length, QPU_LONG_AGO);
   next->unifa_tick = MAX2(next->unifa_tick - out->length, QPU_LONG_AGO);
   next->setmsf_tick = MAX2(next->setmsf_tick - out->length, QPU_LONG_AGO);
   next->sfu_reg =
      out->length ? sfu_result_reg(p, &out->bundles[out->length - 1]) : p->block->entry.sfu_reg;
}

void
v3d_sched_init_packer(void *mem_ctx, struct qpu_packer *p, const struct qpu_block *block)
{
   const uint32_t count = block->op_count;

   *p = (struct qpu_packer){
      .block = block,
      .regs.values = ralloc_array(mem_ctx, struct qpu_value_state, block->value_count),
      .rank = ralloc_array(mem_ctx, uint32_t, count),
      .ready_by_rank = rzalloc_array(mem_ctx, BITSET_WORD, BITSET_WORDS(count)),
      .ready_by_source = rzalloc_array(mem_ctx, BITSET_WORD, BITSET_WORDS(count)),
      .waiting_for = ralloc_array(mem_ctx, uint32_t, count),
      .ready_tick = ralloc_array(mem_ctx, int32_t, count),
      .joins = ralloc_array(mem_ctx, uint32_t, count),
   };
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
