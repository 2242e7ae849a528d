/* SPDX-License-Identifier: MIT */

/* Whether one ready operation can join the open bundle, and in which form. Everything is planned
 * before anything changes, so a refusal leaves no trace.
 */

#include "place.h"
#include "ports.h"
#include "registers.h"
#include "slots.h"
#include "sums.h"
#include "untried.h"

/* What may run in a borrowed delay slot, and so on a path that does not need it. */
#define HARMLESS_EFFECTS QPU_ANYTHING

/* The edges to and from a move that may vanish assume that it does. */
static void
delay_readers(struct qpu_sched_packer *p, const struct qpu_sched_op *op, int32_t tick)
{
   sched_foreach_succ (edge, p->block->graph, op->node) {
      const struct qpu_sched_op *next = &p->block->ops[edge->node];
      if (next->src[0] == op->dst || next->src[1] == op->dst || next->dst == op->dst)
         p->ready_tick[edge->node] = MAX2(p->ready_tick[edge->node], tick + 1);
   }
}

static void
take_immediate(struct qpu_sched_packer *p, uint32_t load)
{
   const uint32_t value = p->block->ops[load].dst;

   qpu_sched_drop_use(p, value);
   if (!p->regs.values[value].uses_left && p->out->tick[load] < 0)
      qpu_sched_mark_placed(p, load, p->tick);
}

/* `form` is an operation, or one of its other forms. */
static void
place(struct qpu_sched_packer *p, uint32_t form, int32_t tick, unsigned signals,
      const struct qpu_sched_placement *plan)
{
   const struct qpu_sched_op *op = &p->block->ops[form];
   const struct qpu_sched_op *original = &p->block->ops[op->node];
   struct qpu_sched_packing *out = p->out;

   assert(tick <= p->tick && p->ready_tick[op->node] <= tick);
   assert(qpu_sched_bundle_admits(p->block, &out->bundles[tick], op));

   if (op->optional_load != SCHED_NONE && (signals & QPU_SIG_SMALL_IMM))
      take_immediate(p, op->optional_load);
   if (op->producer != SCHED_NONE && op != original) {
      qpu_sched_drop_value(p, original->src[0]);
      qpu_sched_mark_placed(p, op->producer, tick);
   }

   qpu_sched_commit_registers(p, op, tick, plan);
   qpu_sched_bundle_add(&out->bundles[tick], op, form, signals);
   out->length = MAX2(out->length, tick + 1);

   if (op->effects & QPU_UNIFA_WRITE)
      out->hazards.unifa_tick = tick;
   if (op->effects & QPU_TMU_LOOKUP)
      p->lookup_tick = tick;
   if (op->effects & QPU_MSF_WRITE)
      out->hazards.setmsf_tick = tick;
   if (original->is_copy || original->fused_form != SCHED_NONE)
      delay_readers(p, op, tick);
   qpu_sched_mark_placed(p, op->node, tick);
}

/* The coefficient lands one instruction late, so an ldvary can go one instruction before the last
 * read of the previous one. That gives one varying an instruction.
 */
static bool
try_pipelined_ldvary(struct qpu_sched_packer *p, uint32_t node)
{
   const struct qpu_sched_target *target = p->block->target;
   const struct qpu_sched_op *op = &p->block->ops[node];
   const int32_t tick = p->tick - 1;

   if (tick < MAX2(p->ready_tick[node], qpu_sched_first_open_tick(p)))
      return false;

   const struct qpu_sched_bundle *bundle = &p->out->bundles[tick];
   struct qpu_sched_placement plan = {.dst = QPU_NO_REG};
   if (!qpu_sched_bundle_admits(p->block, bundle, op) ||
       !qpu_sched_signals_encode(target, bundle->signals | op->signals, bundle->uses_flags) ||
       qpu_sched_looks_like_rf0(target, bundle[1].signals, bundle[1].small_imm) ||
       !qpu_sched_coef_register_is_free(p, op->coef, tick) ||
       (op->dst != SCHED_NONE && !qpu_sched_plan_destination(p, op, tick, &plan)))
      return false;

   place(p, node, tick, op->signals, &plan);
   return true;
}

/* Keeps the signal field of the open bundle for an ldvary that the next one can pipeline. */
static void
consider_hold_for_ldvary(struct qpu_sched_packer *p, const struct qpu_sched_bundle *bundle)
{
   const struct qpu_sched_target *target = p->block->target;
   const uint32_t holder = p->regs.file[target->implicit_reg].holder;

   if (p->allow_stall || holder == SCHED_NONE || p->regs.values[holder].uses_left != 1 ||
       p->regs.values[holder].write_tick > p->tick)
      return;

   const uint32_t reader = p->block->values[holder].last;
   if (reader < p->block->op_count && p->waiting_for[reader] <= 1 /* its multiply */ &&
       qpu_sched_signals_encode(target, bundle->signals | QPU_SIG_LDVARY, bundle->uses_flags))
      p->hold_for_ldvary = true;
}

static bool
is_too_soon(const struct qpu_sched_packer *p, const struct qpu_sched_op *op)
{
   const struct qpu_sched_hazards *hazards = &p->out->hazards;

   if (p->tick < p->block->borrowed && (op->effects & ~HARMLESS_EFFECTS))
      return true;
   if ((op->effects & QPU_UNIFA_READ) && p->tick < hazards->unifa_tick + QPU_UNIFA_LATENCY)
      return true;
   if (op->untried_producers && qpu_sched_read_is_untried(p, op))
      return true;
   if (!p->allow_stall && qpu_sched_reads_register(p, op, p->late_reg))
      return true;
   return qpu_sched_looks_like_rf0(p->block->target, op->signals, op->small_imm) &&
          qpu_sched_follows_ldvary(p);
}

/* The signal field of the open bundle, as `op` would find it. */
struct field {
   unsigned signals;
   bool uses_flags;
};

/* A uniform load that is already in the bundle gives up its address if that makes room. */
static bool
plan_signals(const struct qpu_sched_packer *p, const struct qpu_sched_op *op, struct field *field,
             struct qpu_sched_placement *plan)
{
   const struct qpu_sched_target *target = p->block->target;
   const struct qpu_sched_bundle *bundle = &p->out->bundles[p->tick];

   field->signals = bundle->signals | (p->hold_for_ldvary ? QPU_SIG_LDVARY : 0);
   field->uses_flags = bundle->uses_flags || op->flag_use != QPU_FLAGS_NONE;
   if (qpu_sched_signals_encode(target, field->signals | op->signals, field->uses_flags))
      return true;

   const bool addressed = (field->signals & QPU_SIGS_ADDRESSED_LOAD) != 0;
   field->signals = qpu_sched_without_load_address(field->signals);
   return addressed && !(op->effects & QPU_VARYING) &&
          qpu_sched_signals_encode(target, field->signals | op->signals, field->uses_flags) &&
          qpu_sched_plan_implicit_load(p, p->block->ops[bundle->signal[0]].dst, plan);
}

/* A uniform load prefers its addressed form, which leaves r5 or rf0 to one that has no choice. */
static bool
plan_result(struct qpu_sched_packer *p, const struct qpu_sched_op *op, struct field field,
            struct qpu_sched_placement *plan)
{
   const struct qpu_sched_target *target = p->block->target;
   const unsigned addressed = (op->signals & QPU_SIGS_IMPLICIT_LOAD) << 1;

   if (addressed && !qpu_sched_signals_encode(target, field.signals | addressed, field.uses_flags))
      return qpu_sched_plan_implicit_load(p, op->dst, plan);

   if (!qpu_sched_plan_destination(p, op, p->tick, plan)) {
      p->short_of_registers = true;
      return false;
   }
   if (qpu_sched_is_acc(plan->dst) && (plan->taken_accs & BITFIELD_BIT(plan->dst - QPU_FIRST_ACC)))
      return false;
   return plan->dst != target->implicit_reg || (!plan->move_count && op->coef == SCHED_NONE);
}

static bool
try_open_bundle(struct qpu_sched_packer *p, uint32_t form)
{
   const struct qpu_sched_target *target = p->block->target;
   const struct qpu_sched_op *op = &p->block->ops[form];
   const struct qpu_sched_bundle *bundle = &p->out->bundles[p->tick];
   struct qpu_sched_placement plan = {.dst = QPU_NO_REG};
   struct field field;

   if (!qpu_sched_bundle_admits(p->block, bundle, op) || is_too_soon(p, op) ||
       !plan_signals(p, op, &field, &plan))
      return false;
   if (target->has_accumulators && op->units && bundle->alu_count &&
       !qpu_sched_plan_read_ports(p, op, &plan))
      return false;

   if (op->dst != SCHED_NONE && !plan_result(p, op, field, &plan)) {
      p->worth_rescanning = true;
      return false;
   }

   const bool addressed =
      (op->signals & QPU_SIGS_IMPLICIT_LOAD) && plan.dst != target->implicit_reg;
   const unsigned signals = op->signals << addressed;

   if (p->tick < p->out->hazards.switch_tick &&
       !qpu_sched_may_precede_switch(p, op, signals, plan.dst))
      return false;

   place(p, form, p->tick, signals, &plan);
   return true;
}

static bool
try_ldvary(struct qpu_sched_packer *p, uint32_t node)
{
   const struct qpu_sched_bundle *bundle = &p->out->bundles[p->tick];

   if (try_pipelined_ldvary(p, node))
      return true;
   if (qpu_sched_coef_register_is_free(p, p->block->ops[node].coef, p->tick) &&
       !(bundle->signals & QPU_SIGS_IMPLICIT_LOAD))
      return try_open_bundle(p, node);

   consider_hold_for_ldvary(p, bundle);
   p->worth_rescanning = true;
   return false;
}

/* With the small constant, if it has one, from its register or else as an immediate. */
static bool
try_either_form(struct qpu_sched_packer *p, uint32_t form)
{
   const struct qpu_sched_op *op = &p->block->ops[form];
   const uint32_t constant =
      op->optional_load == SCHED_NONE ? SCHED_NONE : op->src[op->small_imm_operand];
   const int32_t load_tick = constant == SCHED_NONE ? 0 : p->regs.values[constant].def_tick;

   if (constant == SCHED_NONE || (load_tick != QPU_LONG_AGO && load_tick < p->tick)) {
      if (op->is_copy && qpu_sched_coalesce(p, op)) {
         qpu_sched_mark_placed(p, op->node, p->tick);
         return true;
      }
      if (try_open_bundle(p, form))
         return true;
   }

   return constant != SCHED_NONE &&
          (load_tick == QPU_LONG_AGO || p->block->values[constant].uses > 1) &&
          try_open_bundle(p, op->immediate_form);
}

static bool
try_operation(struct qpu_sched_packer *p, const struct qpu_sched_op *op)
{
   if (op->fused_form != SCHED_NONE) {
      const uint32_t move = p->block->ops[op->fused_form].node;
      if (p->waiting_for[move] == 1 && p->ready_tick[move] <= p->tick &&
          try_either_form(p, op->fused_form))
         return true;
   }
   return try_either_form(p, op->node);
}

static bool
try_computed(struct qpu_sched_packer *p, const struct qpu_sched_op *load)
{
   const uint32_t form = qpu_sched_begin_sum(p, load);
   if (form == SCHED_NONE)
      return false;

   const bool placed = try_open_bundle(p, form);
   qpu_sched_end_sum(p, &p->block->ops[form], placed);
   return placed;
}

static bool
try_load(struct qpu_sched_packer *p, const struct qpu_sched_op *load)
{
   return try_computed(p, load) || try_open_bundle(p, load->node);
}

void
qpu_sched_offer_leftovers(struct qpu_sched_packer *p)
{
   const uint32_t node = p->unplanned_load;

   if (node != SCHED_NONE && p->out->tick[node] < 0 &&
       !qpu_sched_bundle_is_empty(&p->out->bundles[p->tick]))
      try_load(p, &p->block->ops[node]);
}

static bool
try_optional_load(struct qpu_sched_packer *p, const struct qpu_sched_op *load)
{
   if (p->load_is_planned[load->node]) {
      if (try_computed(p, load))
         return true;
      if (load->computed_form == SCHED_NONE)
         return try_open_bundle(p, load->node);
   }

   if (p->unplanned_load == SCHED_NONE)
      p->unplanned_load = load->node;
   return false;
}

bool
qpu_sched_try_place(struct qpu_sched_packer *p, uint32_t node)
{
   const struct qpu_sched_op *op = &p->block->ops[node];

   if (p->ready_tick[node] > p->tick)
      return false;
   if (p->opens_with_read && p->tick == 0 && !op->units &&
       qpu_sched_bundle_is_empty(p->out->bundles))
      return false;
   if (op->effects & QPU_VARYING)
      return try_ldvary(p, node);
   if (op->is_optional)
      return try_optional_load(p, op);
   return op->units ? try_operation(p, op) : try_load(p, op);
}
