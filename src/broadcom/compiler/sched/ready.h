/* SPDX-License-Identifier: MIT */

/* The operations whose predecessors are all placed, as a bit set in order of preference. Beside it
 * lies what each operation needs, so that a scan skips, a word at a time, those that the bundle has
 * no room for.
 */

#ifndef QPU_SCHED_READY_H
#define QPU_SCHED_READY_H

#include "bundle.h"

#define QPU_READY_WORD_BITS 64

struct qpu_sched_ready_word {
   uint64_t ready;
   /* By the ALUs that it can use. With none, it is a load from a uniform stream. */
   uint64_t needs[(QPU_UNIT_ADD | QPU_UNIT_MUL) + 1];
};

static inline size_t
qpu_sched_ready_words(uint32_t count)
{
   return count / QPU_READY_WORD_BITS + 1;
}

static inline void
qpu_sched_ready_describe(struct qpu_sched_ready_word *set, uint32_t index,
                         const struct qpu_sched_op *op)
{
   const uint64_t takes_part =
      op->units ? !op->is_copy
                : (op->effects & (QPU_UNIFORM | QPU_UNIFA_READ)) && op->computed_form == SCHED_NONE;
   set[index / QPU_READY_WORD_BITS].needs[op->units] |= takes_part << (index % QPU_READY_WORD_BITS);
}

static inline void
qpu_sched_ready_add(struct qpu_sched_ready_word *set, uint32_t index)
{
   set[index / QPU_READY_WORD_BITS].ready |= UINT64_C(1) << (index % QPU_READY_WORD_BITS);
}

static inline void
qpu_sched_ready_remove(struct qpu_sched_ready_word *set, uint32_t index)
{
   set[index / QPU_READY_WORD_BITS].ready &= ~(UINT64_C(1) << (index % QPU_READY_WORD_BITS));
}

/* The first candidate for `bundle` from `from` on; `end` or more if there is none before that. */
static inline uint32_t
qpu_sched_ready_next(const struct qpu_sched_ready_word *set, uint32_t from, uint32_t end,
                     const struct qpu_sched_bundle *bundle)
{
   const bool no_load =
      (bundle->effects & (QPU_UNIFORM | QPU_UNIFA_READ)) || (bundle->signals & QPU_SIG_SMALL_IMM);

   while (from < end) {
      const struct qpu_sched_ready_word *word = &set[from / QPU_READY_WORD_BITS];
      uint64_t barred = no_load ? word->needs[0] : 0;

      if (bundle->taken_units)
         barred |= word->needs[bundle->taken_units];
      if (bundle->alu_count == 2)
         barred |= word->needs[QPU_UNIT_ADD] | word->needs[QPU_UNIT_MUL];

      const uint64_t candidates = (word->ready & ~barred) >> (from % QPU_READY_WORD_BITS);
      if (candidates)
         return from + ffsll(candidates) - 1;
      from = (from | (QPU_READY_WORD_BITS - 1)) + 1;
   }
   return end;
}

#endif
