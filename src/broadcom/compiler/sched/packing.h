/* SPDX-License-Identifier: MIT */

/* A block as instructions and registers. A tick is an index into its bundles. */

#ifndef QPU_SCHED_PACKING_H
#define QPU_SCHED_PACKING_H

#include "bundle.h"

struct qpu_sched_packing {
   struct qpu_sched_bundle *bundles; /* the branch is not one of them */
   int32_t length;
   int32_t branch_tick; /* the branch goes before this bundle */
   int32_t *tick;       /* by operation; negative until it is placed */
   uint8_t *reg;        /* by value */
   uint64_t summands;   /* the integers that computed forms read */
   uint32_t index;      /* which of each load's computed forms it uses */
   uint32_t stalls;
   uint32_t locked_length; /* the instructions after the scoreboard lock */
   uint32_t uncovered;     /* over its switches, what each lacks of QPU_LOOKUP_COVER */
   struct qpu_sched_hazards hazards;
};

#endif
