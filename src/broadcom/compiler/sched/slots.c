/* SPDX-License-Identifier: MIT */

/* Delay slots. A thread switch, the thread end and a branch are each placed once the work before
 * them is packed, as far back in it as their rules allow.
 */

#include "slots.h"
#include "immediates.h"
#include "machine.h"
#include "ports.h"
#include "untried.h"

#define LAST_SLOT (QPU_THRSW_LENGTH - 1)

/* What must not start in the delay slots of a switch that is already placed: the switch would lose
 * its result, wait for it, or count it to the wrong side.
 */
#define NEEDS_NEW_SECTION                                                                          \
   (QPU_TMU_WRITE | QPU_TMU_CONFIG_SIGNAL | QPU_TMU_READ | QPU_TMU_WAIT | QPU_TLB | QPU_SYNC |     \
    QPU_FLAGS_WRITE | QPU_RTOP_WRITE | QPU_MSF_WRITE)

/* On 7.1, when an implicit write of rf0 lands beside a signal's write to the register file, rf0
 * does not survive a switch whose last slot has such a signal too.
 */
void
qpu_sched_close_bundle(struct qpu_sched_packer *p)
{
   struct qpu_sched_hazards *hazards = &p->out->hazards;
   const unsigned signals = p->out->bundles[p->tick].signals;

   if (p->tick == hazards->switch_tick)
      hazards->rf0_at_risk = false;
   if ((signals & QPU_SIGS_WITH_ADDRESS) && !(signals & QPU_SIG_LDVARY) &&
       ((signals & QPU_SIGS_IMPLICIT_LOAD) || qpu_sched_follows_ldvary(p)))
      hazards->rf0_at_risk = true;
}

/* The rules for any instruction from a thrsw signal (slot 0) to the switch. */
static bool
fits_switch_slot(const struct qpu_sched_packer *p, uint32_t effects, unsigned signals, int slot)
{
   if (effects &
       (QPU_UNIFA_WRITE | QPU_VPM_WAIT | QPU_BARRIER | (slot == LAST_SLOT ? QPU_THREAD_STATE : 0)))
      return false;
   if (p->block->target->has_accumulators)
      return slot == 0 || !(effects & (QPU_VARYING | (slot == LAST_SLOT ? QPU_TMU_READ : 0)));

   if (slot == LAST_SLOT && ((effects & QPU_VARYING) ||
                             (p->out->hazards.rf0_at_risk && (signals & QPU_SIGS_WITH_ADDRESS))))
      return false;
   return slot == 0 || !(effects & QPU_SFU);
}

/* Whether `op` may join the open bundle, which lies before a switch that is already placed. */
bool
qpu_sched_may_precede_switch(const struct qpu_sched_packer *p, const struct qpu_sched_op *op,
                             unsigned signals, unsigned dst_reg)
{
   const struct qpu_sched_target *target = p->block->target;
   const int slot = QPU_THRSW_LENGTH - (p->out->hazards.switch_tick - p->tick);

   assert(slot >= 0 && slot <= LAST_SLOT);
   if ((op->effects & NEEDS_NEW_SECTION) || qpu_sched_is_acc(dst_reg) ||
       (target->has_accumulators && (op->effects & QPU_VARYING)))
      return false;
   if (!target->has_accumulators && slot == LAST_SLOT && (signals & QPU_SIGS_WITH_ADDRESS) &&
       qpu_sched_follows_ldvary(p))
      return false;
   return fits_switch_slot(p, op->effects, signals, slot);
}

static bool
takes_thrsw(const struct qpu_sched_packer *p, int32_t tick)
{
   const struct qpu_sched_bundle *bundle = &p->out->bundles[tick];

   return !(bundle->effects & QPU_MSF_WRITE) &&
          qpu_sched_signals_encode(p->block->target, bundle->signals | QPU_SIG_THRSW, false);
}

static bool
switch_can_start_at(const struct qpu_sched_packer *p, int32_t start, bool doubled)
{
   for (int32_t tick = start; tick < p->tick; tick++) {
      const struct qpu_sched_bundle *bundle = &p->out->bundles[tick];
      if (!fits_switch_slot(p, bundle->effects, bundle->signals, tick - start))
         return false;
   }
   return takes_thrsw(p, start) && (!doubled || takes_thrsw(p, start + 1));
}

void
qpu_sched_place_thrsw(struct qpu_sched_packer *p, const struct qpu_sched_op *op)
{
   struct qpu_sched_packing *out = p->out;
   /* The hardware knows the last switch of a program by a second signal. */
   const bool doubled = (op->effects & QPU_LAST_THRSW) != 0;

   assert(qpu_sched_bundle_is_empty(&out->bundles[p->tick]) &&
          p->tick >= qpu_sched_first_open_tick(p));

   int32_t start = MAX2(p->tick - QPU_THRSW_LENGTH, qpu_sched_first_open_tick(p));
   while (!switch_can_start_at(p, start, doubled))
      start++;

   for (int32_t tick = start; tick <= start + doubled; tick++)
      out->bundles[tick].signals |= QPU_SIG_THRSW;
   out->length = MAX2(out->length, start + 1 + doubled);
   out->hazards.switch_tick = start + QPU_THRSW_LENGTH;
}

static void
pad_to(struct qpu_sched_packing *out, int32_t length)
{
   for (; out->length < length; out->length++)
      out->bundles[out->length] = (struct qpu_sched_bundle){0};
}

static void
place_branch(struct qpu_sched_packer *p)
{
   struct qpu_sched_packing *out = p->out;
   const uint32_t barred = qpu_sched_barred_from_branch_slots(p->block);

   int32_t start = MAX3(out->length - QPU_BRANCH_SLOTS, qpu_sched_first_open_tick(p),
                        out->hazards.unifa_tick + QPU_UNIFA_LATENCY);

   /* A branch that ignores discarded lanes must not directly follow a change to them. */
   const struct v3d_qpu_branch_instr *branch = &p->block->ops[p->block->branch].inst->qpu.branch;
   if (branch->msfign != V3D_QPU_MSFIGN_NONE)
      start = MAX2(start, out->hazards.setmsf_tick + 2);

   for (int32_t tick = MAX2(start - 1, 0); tick < out->length; tick++) {
      const uint32_t effects = out->bundles[tick].effects;
      if (effects & QPU_VARYING)
         start = MAX2(start, tick + QPU_COEF_LATENCY);
      else if (effects & barred)
         start = MAX2(start, tick + 1);
   }

   out->branch_tick = start;
   out->tick[p->block->branch] = start;
   pad_to(out, start + QPU_BRANCH_SLOTS);
}

/* The next thread's payload may already be arriving in the first registers. */
static bool
is_payload_reg(const struct qpu_sched_packer *p, uint32_t value)
{
   if (value == SCHED_NONE)
      return false;

   const unsigned reg = p->out->reg[value];
   return p->block->target->has_accumulators ? reg <= 2 : reg == 2 || reg == 3;
}

static bool
op_fits_end_slot(struct qpu_sched_packer *p, uint32_t node, int slot)
{
   const struct qpu_sched_op *op = &p->block->ops[node];

   if (is_payload_reg(p, op->src[0]) || is_payload_reg(p, op->src[1]))
      return false;
   if (op->dst == SCHED_NONE || qpu_sched_is_acc(p->out->reg[op->dst]))
      return true;

   if (p->block->target->has_accumulators)
      return qpu_sched_move_to_accumulator(p, op->dst);
   return !is_payload_reg(p, op->dst) && !(slot == 0 && op->units);
}

static bool
fits_end_slot(struct qpu_sched_packer *p, const struct qpu_sched_bundle *bundle, int slot)
{
   const struct qpu_sched_target *target = p->block->target;
   const uint32_t barred = QPU_BARRED_FROM_END |
                           (target->has_accumulators ? QPU_TMU_READ
                            : slot == 0              ? QPU_TMU_WAIT
                                                     : 0) |
                           (slot > 0 ? QPU_UNIFORM | QPU_UNIFA_READ : 0) |
                           (slot == LAST_SLOT ? QPU_TLB_Z_WRITE | QPU_TMU_WAIT : 0);

   if ((bundle->effects & barred) || !fits_switch_slot(p, bundle->effects, bundle->signals, slot))
      return false;

   for (unsigned i = 0; i < bundle->alu_count; i++) {
      if (!op_fits_end_slot(p, bundle->alu[i], slot))
         return false;
   }
   for (unsigned i = 0; i < bundle->signal_count; i++) {
      if (!op_fits_end_slot(p, bundle->signal[i], slot))
         return false;
   }
   return true;
}

/* Whether the bundles from `start` on can fill the thread end's slots from `first_slot` on. */
static bool
end_can_start_at(struct qpu_sched_packer *p, int32_t start, int first_slot)
{
   if (start < qpu_sched_first_open_tick(p))
      return false;

   /* An instruction of its own would delay the last read of a pipelined coefficient. */
   if (first_slot > 0 ? start > 0 && (p->out->bundles[start - 1].effects & QPU_VARYING)
                      : !takes_thrsw(p, start))
      return false;

   for (int32_t tick = start; tick < p->out->length; tick++) {
      if (!fits_end_slot(p, &p->out->bundles[tick], first_slot + tick - start))
         return false;
   }
   return true;
}

/* The signal rides on an instruction if it can, and otherwise gets its own, before the last two. */
static void
place_thread_end(struct qpu_sched_packer *p)
{
   struct qpu_sched_packing *out = p->out;

   pad_to(out, out->hazards.switch_tick);

   int32_t start = out->length - QPU_THRSW_LENGTH;
   for (; start < out->length; start++) {
      if (end_can_start_at(p, start, 0))
         break;

      if (out->length - start <= LAST_SLOT && end_can_start_at(p, start, 1)) {
         memmove(&out->bundles[start + 1], &out->bundles[start],
                 (out->length - start) * sizeof(*out->bundles));
         out->bundles[start] = (struct qpu_sched_bundle){0};
         out->length++;
         break;
      }
   }

   pad_to(out, start + QPU_THRSW_LENGTH);
   out->bundles[start].signals |= QPU_SIG_THRSW;
}

void
qpu_sched_finish_block(struct qpu_sched_packer *p)
{
   struct qpu_sched_packing *out = p->out;

   pad_to(out, p->block->borrowed);

   /* Every result has settled before the next block. */
   const bool falls_into_next = p->block->branch == SCHED_NONE && !p->block->ends_program;
   for (int32_t tick = MAX2(out->length - QPU_THRSW_LENGTH, 0); tick < out->length; tick++) {
      if (out->bundles[tick].effects & QPU_BARRIER)
         pad_to(out, tick + QPU_UNIFA_LATENCY);
      if (out->bundles[tick].effects & QPU_VARYING)
         pad_to(out, tick + QPU_COEF_LATENCY);
      if (falls_into_next)
         pad_to(out, tick + qpu_sched_settling_time(out->bundles[tick].effects));
   }

   if (p->block->branch != SCHED_NONE) {
      qpu_sched_drop_idle_loads(p->block, out, out->length - QPU_BRANCH_SLOTS);
      place_branch(p);
   } else if (p->block->ends_program) {
      qpu_sched_drop_idle_loads(p->block, out, out->length - LAST_SLOT);
      place_thread_end(p);
   }
}
