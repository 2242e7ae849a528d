/* SPDX-License-Identifier: MIT */

/* A QPU that computes terms instead of numbers. */

#ifndef QPU_CHECK_MACHINE_H
#define QPU_CHECK_MACHINE_H

#include "qpu_check_term.h"
#include "util/bitset.h"

/* Stores to constant VPM rows below this may commute. Any other store is ordered with all. */
#define QC_VPM_ROWS 256

struct qc_state {
   qc_value at[QC_PLACE_COUNT];
};

struct qc_machine {
   const struct v3d_device_info *devinfo;
   struct qc_terms *terms;
   /* The source has no delays: each instruction is complete before the next begins. */
   bool is_source;

   struct qc_state state;
   qc_value branch_flag; /* what the latest conditional branch tested */

   qc_value late_coefficient;
   const struct qc_instr *pending_switch;
   unsigned slots_before_switch;

   /* Stores that have not yet been folded into the VPM's history. */
   BITSET_DECLARE(stored_rows, QC_VPM_ROWS);
   qc_value rows[QC_VPM_ROWS];
};

/* Returns false if the instruction writes one place twice. */
bool qc_execute(struct qc_machine *m, const struct qc_instr *instr);

/* Completes whatever is still in flight, leaving all of the machine's state in m->state. */
void qc_settle(struct qc_machine *m);

#endif
