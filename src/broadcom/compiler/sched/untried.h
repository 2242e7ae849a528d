/* SPDX-License-Identifier: MIT */

/* Neighbours that break no known rule, but that stock's code lacks, so that no GPU is known to have
 * run them. docs/census.md says how they are found.
 */

#ifndef QPU_SCHED_UNTRIED_H
#define QPU_SCHED_UNTRIED_H

#include "packer.h"

/* Results that no GPU has had overwritten unread as early as that of arithmetic. They stay out of a
 * branch's slots and the end of a block, where the next instruction is not known.
 */
#define QPU_UNUSUAL_RESULT                                                                         \
   (QPU_LATE_RESULT | QPU_DERIVATIVE | QPU_THREAD_STATE | QPU_MSF_READ | QPU_RTOP_READ)

/* The instructions from an operation until its result is certainly in its register. */
static inline int32_t
qpu_sched_settling_time(uint32_t effects)
{
   return 1 + !!(effects & QPU_UNUSUAL_RESULT) + !!(effects & QPU_LATE_RESULT);
}

/* The effects that have never shared an instruction with these. */
uint32_t qpu_sched_untried_partners(const struct qpu_sched_target *target, uint32_t effects);

/* The operations whose result `op` has never read before it settled, as effects. QPU_ANYTHING here
 * stands for plain arithmetic.
 */
uint32_t qpu_sched_untried_producers(const struct qpu_sched_op *op);

/* Whether the open bundle is too early for `op` to read an operand, by the above. */
bool qpu_sched_read_is_untried(const struct qpu_sched_packer *p, const struct qpu_sched_op *op);

#endif
