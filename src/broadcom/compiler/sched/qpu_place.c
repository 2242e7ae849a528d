/* SPDX-License-Identifier: MIT */

/* Whether one ready operation can join the open bundle, and in which form. Everything is planned
 * before anything changes, so a refusal leaves no trace.
 */

#include "qpu_pack.h"

/* `form` is an operation, or its immediate form. */
static void
place(struct qpu_packer *p, uint32_t form, int32_t tick, unsigned signals,
      const struct qpu_placement *plan)
{
   const struct qpu_op *op = &p->block->ops[form];
   struct qpu_packing *out = p->out;

   if (form == op->immediate_form) {
      v3d_sched_drop_value(p, p->block->ops[op->optional_load].dst);
      v3d_sched_mark_placed(p, op->optional_load, tick);
   }

   v3d_sched_commit_registers(p, op, tick, plan);
   qpu_bundle_add(&out->bundles[tick], op, form, signals);
   out->length = MAX2(out->length, tick + 1);

   if (op->effects & QPU_UNIFA_WRITE)
      out->hazards.unifa_tick = tick;
   if (op->effects & QPU_MSF_WRITE)
      out->hazards.setmsf_tick = tick;
   /* The edges of a copy assume that it vanishes. */
   if (op->is_copy) {
      sched_foreach_succ (edge, p->block->graph, op->node) {
         const struct qpu_op *next = &p->block->ops[edge->node];
         if (next->src[0] == op->dst || next->src[1] == op->dst || next->dst == op->dst)
            p->ready_tick[edge->node] = MAX2(p->ready_tick[edge->node], tick + 1);
      }
   }
   v3d_sched_mark_placed(p, op->node, tick);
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
       (op->dst != SCHED_NONE && !v3d_sched_plan_destination(p, op, tick, 0, &plan)))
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
   if (reader < p->block->op_count && p->waiting_for[reader] <= 1 /* its multiply */ &&
       qpu_signals_encode(target, bundle->signals | QPU_SIG_LDVARY, bundle->uses_flags))
      p->hold_for_ldvary = true;
}

static bool
is_too_soon(const struct qpu_packer *p, const struct qpu_op *op)
{
   const struct qpu_hazards *hazards = &p->out->hazards;

   if ((op->effects & QPU_UNIFA_READ) && p->tick < hazards->unifa_tick + QPU_UNIFA_LATENCY)
      return true;
   if (!p->allow_stall && qpu_reads_register(p, op, hazards->sfu_reg))
      return true;
   return looks_like_rf0(p->block->target, op->signals, op->small_imm) && qpu_follows_ldvary(p);
}

/* The signal field of the open bundle, as `op` would find it. */
struct field {
   unsigned signals;
   bool uses_flags;
};

/* A uniform load that is already in the bundle gives up its address if that makes room. */
static bool
plan_signals(const struct qpu_packer *p, const struct qpu_op *op, struct field *field,
             struct qpu_placement *plan)
{
   const struct qpu_target *target = p->block->target;
   const struct qpu_bundle *bundle = &p->out->bundles[p->tick];

   field->signals = bundle->signals | (p->hold_for_ldvary ? QPU_SIG_LDVARY : 0);
   field->uses_flags = bundle->uses_flags || op->flag_use != QPU_FLAGS_NONE;
   if (qpu_signals_encode(target, field->signals | op->signals, field->uses_flags))
      return true;

   const unsigned addressed = field->signals & QPU_SIGS_ADDRESSED_LOAD;
   field->signals ^= addressed | addressed >> 1;
   return addressed && !(op->effects & QPU_VARYING) &&
          qpu_signals_encode(target, field->signals | op->signals, field->uses_flags) &&
          v3d_sched_plan_implicit_load(p, p->block->ops[bundle->signal[0]].dst, plan);
}

/* A uniform load prefers its addressed form, which leaves r5 or rf0 to one that has no choice. */
static bool
plan_result(struct qpu_packer *p, const struct qpu_op *op, struct field field, unsigned spare,
            struct qpu_placement *plan)
{
   const struct qpu_target *target = p->block->target;
   const unsigned addressed = (op->signals & QPU_SIGS_IMPLICIT_LOAD) << 1;

   if (addressed && !qpu_signals_encode(target, field.signals | addressed, field.uses_flags))
      return v3d_sched_plan_implicit_load(p, op->dst, plan);

   if (!v3d_sched_plan_destination(p, op, p->tick, spare, plan)) {
      p->short_of_registers = true;
      return false;
   }
   return plan->dst != target->implicit_reg || (!plan->move_count && op->coef == SCHED_NONE);
}

static bool
try_open_bundle(struct qpu_packer *p, uint32_t form, unsigned spare)
{
   const struct qpu_target *target = p->block->target;
   const struct qpu_op *op = &p->block->ops[form];
   const struct qpu_bundle *bundle = &p->out->bundles[p->tick];
   struct qpu_placement plan = {.dst = QPU_NO_REG};
   struct field field;

   if (!qpu_bundle_admits(p->block, bundle, op) || is_too_soon(p, op) ||
       !plan_signals(p, op, &field, &plan))
      return false;

   if (op->dst != SCHED_NONE && !plan_result(p, op, field, spare, &plan)) {
      p->worth_rescanning = true;
      return false;
   }

   const bool addressed =
      (op->signals & QPU_SIGS_IMPLICIT_LOAD) && plan.dst != target->implicit_reg;
   const unsigned signals = op->signals << addressed;

   if (p->tick < p->out->hazards.switch_tick &&
       !v3d_sched_may_precede_switch(p, op, signals, plan.dst))
      return false;
   if (target->has_accumulators && op->units && bundle->alu_count &&
       !v3d_sched_plan_read_ports(p, op, &plan))
      return false;

   place(p, form, p->tick, signals, &plan);
   return true;
}

static bool
try_ldvary(struct qpu_packer *p, uint32_t node, unsigned spare)
{
   const struct qpu_bundle *bundle = &p->out->bundles[p->tick];

   if (try_pipelined_ldvary(p, node))
      return true;
   if (v3d_sched_coef_register_is_free(p, p->block->ops[node].coef, p->tick) &&
       !(bundle->signals & QPU_SIGS_IMPLICIT_LOAD))
      return try_open_bundle(p, node, spare);

   consider_hold_for_ldvary(p, bundle);
   p->worth_rescanning = true;
   return false;
}

/* The load's reader takes the constant as an immediate instead, if it can go now. */
static bool
try_skipping_load(struct qpu_packer *p, const struct qpu_op *load, unsigned spare)
{
   const uint32_t reader = p->block->values[load->dst].last;

   return !p->out->bundles[p->tick].alu_count && !p->waiting_for[reader] &&
          p->ready_tick[reader] <= p->tick &&
          try_open_bundle(p, p->block->ops[reader].immediate_form, spare);
}

bool
v3d_sched_try_place(struct qpu_packer *p, uint32_t node, unsigned spare)
{
   const struct qpu_op *op = &p->block->ops[node];

   if (p->ready_tick[node] > p->tick)
      return false;
   if (op->effects & QPU_VARYING)
      return try_ldvary(p, node, spare);
   if (op->is_optional && try_skipping_load(p, op, spare))
      return true;

   if (op->optional_load != SCHED_NONE) {
      const int32_t load_tick = p->out->tick[op->optional_load];
      if (load_tick < 0)
         return try_open_bundle(p, op->immediate_form, spare);
      if (load_tick == p->tick)
         return false;
   }

   if (op->is_copy && v3d_sched_coalesce(p, op)) {
      v3d_sched_mark_placed(p, node, p->tick);
      return true;
   }
   return try_open_bundle(p, node, spare);
}
