/* SPDX-License-Identifier: MIT */

#ifndef QPU_SCHED_REGISTERS_H
#define QPU_SCHED_REGISTERS_H

#include "packer.h"

/* What an operation would do to the registers. Planning changes nothing; committing cannot fail. */
struct qpu_sched_placement {
   uint8_t dst;
   uint8_t move_count;
   uint8_t taken_accs; /* by the moves */
   struct {
      uint32_t value;
      uint8_t reg;
   } moves[3]; /* see ports.c */
};

#define QPU_ALL_ACCS BITFIELD_MASK(QPU_REG_COUNT - QPU_FIRST_ACC)

static inline unsigned
qpu_sched_acc_bit(unsigned reg)
{
   assert(qpu_sched_is_acc(reg));
   return 1u << (reg - QPU_FIRST_ACC);
}

/* Whether `op` makes the last use of `value`. */
static inline bool
qpu_sched_ends_value(const struct qpu_sched_packer *p, const struct qpu_sched_op *op,
                     uint32_t value)
{
   const unsigned uses = (op->src[0] == value) + (op->src[1] == value) + (op->dst == value);
   return p->regs.values[value].uses_left == uses;
}

/* Whether `value` would be dead before the claim on `reg` falls due. A thread switch destroys the
 * accumulators, so it counts as a claim on each of them.
 */
static inline bool
qpu_sched_honours_claim(const struct qpu_sched_packer *p, unsigned reg, uint32_t value)
{
   const uint32_t last_use = p->block->values[value].last;

   if (qpu_sched_is_acc(reg) && p->regs.next_thrsw < last_use)
      return false;
   return p->regs.file[reg].claim_position >= last_use || p->regs.file[reg].claimant == value;
}

/* Whether `reg` has no holder, and an instruction at `tick` may write it. */
static inline bool
qpu_sched_is_vacant(const struct qpu_sched_packer *p, unsigned reg, int32_t tick)
{
   return p->regs.file[reg].holder == SCHED_NONE && p->regs.file[reg].free_tick <= tick;
}

void qpu_sched_reset_registers(struct qpu_sched_packer *p);

/* Chooses `plan->dst`. */
bool qpu_sched_plan_destination(const struct qpu_sched_packer *p, const struct qpu_sched_op *op,
                                int32_t tick, struct qpu_sched_placement *plan);

/* For an ldvary at `tick`, which writes its coefficient one instruction later. */
bool qpu_sched_coef_register_is_free(const struct qpu_sched_packer *p, uint32_t coef, int32_t tick);

void qpu_sched_commit_registers(struct qpu_sched_packer *p, const struct qpu_sched_op *op,
                                int32_t tick, const struct qpu_sched_placement *plan);

/* Gives a value that is already defined another register, as if it had always been there. */
void qpu_sched_move_value(struct qpu_sched_packer *p, uint32_t value, unsigned reg);

/* For a result that goes straight to the destination of its move, and so is never defined. */
void qpu_sched_drop_value(struct qpu_sched_packer *p, uint32_t value);

/* For a reader that takes the constant as an immediate. */
void qpu_sched_drop_use(struct qpu_sched_packer *p, uint32_t value);

/* Hands the register of a copy's dying source to its result, if that may live there. */
bool qpu_sched_coalesce(struct qpu_sched_packer *p, const struct qpu_sched_op *copy);

/* For the thread switch that has just been placed. */
void qpu_sched_switch_registers(struct qpu_sched_packer *p);

#endif
