/* SPDX-License-Identifier: MIT */

/* One instruction being filled, and the rules of its encoding that do not depend on registers. */

#ifndef QPU_SCHED_BUNDLE_H
#define QPU_SCHED_BUNDLE_H

#include "block.h"

/* No encoding has more than two signals besides thrsw and a small immediate. */
#define QPU_BUNDLE_SIGNALS 2

struct qpu_sched_bundle {
   uint32_t alu[2]; /* operations, in the order they joined */
   uint32_t signal[QPU_BUNDLE_SIGNALS];
   uint32_t effects;
   uint16_t signals;
   uint8_t alu_count;
   uint8_t signal_count;
   uint8_t small_imm;
   uint8_t taken_units; /* the ALUs that no later operation can have */
   bool uses_flags;
};

static inline bool
qpu_sched_bundle_is_empty(const struct qpu_sched_bundle *bundle)
{
   return !bundle->alu_count && !bundle->signal_count;
}

/* The one field for both ALUs' conditions and flag writes has few combinations. */
static inline bool
qpu_sched_alus_pair(const struct qpu_sched_op *add, const struct qpu_sched_op *mul)
{
   if (!(add->units & QPU_UNIT_ADD) || !(mul->units & QPU_UNIT_MUL))
      return false;

   return add->flag_use == QPU_FLAGS_NONE || mul->flag_use <= QPU_FLAGS_CONDITION ||
          (add->flag_use == QPU_FLAGS_CONDITION && mul->flag_use == QPU_FLAGS_PUSH);
}

/* Everything but the signal field. */
static inline bool
qpu_sched_bundle_admits(const struct qpu_sched_block *block, const struct qpu_sched_bundle *bundle,
                        const struct qpu_sched_op *op)
{
   if (op->conflicts & bundle->effects)
      return false;
   if (!op->units)
      return !(op->signals & bundle->signals);
   if (!(op->units & ~bundle->taken_units))
      return false;
   if (!bundle->alu_count)
      return true;

   /* 4.2 reads its small immediate through a port that both ALUs see. */
   if ((op->signals & bundle->signals & QPU_SIG_SMALL_IMM) &&
       !(block->target->has_accumulators && op->small_imm == bundle->small_imm))
      return false;

   const struct qpu_sched_op *other = &block->ops[bundle->alu[0]];
   return qpu_sched_alus_pair(op, other) || qpu_sched_alus_pair(other, op);
}

static inline bool
qpu_sched_signals_encode(const struct qpu_sched_target *target, unsigned signals, bool uses_flags)
{
   return BITSET_TEST(target->encodable_signals, signals) &&
          !(uses_flags && (signals & QPU_SIGS_WITH_ADDRESS));
}

/* Mesa takes the small immediate 0 for a read of rf0, which must not directly follow ldvary. */
static inline bool
qpu_sched_looks_like_rf0(const struct qpu_sched_target *target, unsigned signals,
                         unsigned small_imm)
{
   return !target->has_accumulators && (signals & QPU_SIG_SMALL_IMM) && small_imm == 0;
}

/* `signals` are the operation's, in the form it takes. */
static inline void
qpu_sched_bundle_add(struct qpu_sched_bundle *bundle, const struct qpu_sched_op *op, uint32_t node,
                     unsigned signals)
{
   bundle->effects |= op->effects;
   bundle->signals |= signals;

   if (!op->units) {
      assert(bundle->signal_count < QPU_BUNDLE_SIGNALS);
      bundle->signal[bundle->signal_count++] = node;
      return;
   }

   if (bundle->alu_count)
      bundle->taken_units = QPU_UNIT_ADD | QPU_UNIT_MUL;
   else if (op->units != (QPU_UNIT_ADD | QPU_UNIT_MUL))
      bundle->taken_units = op->units;

   assert(bundle->alu_count < ARRAY_SIZE(bundle->alu));
   bundle->alu[bundle->alu_count++] = node;
   bundle->uses_flags |= op->flag_use != QPU_FLAGS_NONE;
   if (signals & QPU_SIG_SMALL_IMM)
      bundle->small_imm = op->small_imm;
}

#endif
