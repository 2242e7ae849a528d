/* SPDX-License-Identifier: MIT */

/* A QPU that computes terms instead of numbers. It runs the source, and then the binary. */

#ifndef QPU_CHECK_MACHINE_H
#define QPU_CHECK_MACHINE_H

#include "qpu_check_program.h"
#include "qpu_check_term.h"
#include "util/bitset.h"

/* Stores to constant VPM rows below this may commute. Any other store is ordered with all. */
#define QC_VPM_ROWS 256

/* Every block starts and ends with the TMU idle. */
struct qc_tmu {
   unsigned sent;     /* writes since the last switch, but for those of spills and fills */
   unsigned operands; /* written for the next lookup */
   bool is_configured, awaits_barrier;
   unsigned queued; /* words in the output FIFO, or on their way */
   bool result_is_waiting;

   /* A tmud may turn out to be a spill's, which is no part of the history. */
   qc_value data, before_data, after_data;

   /* The spill or fill that is under way. */
   bool is_spilling, has_switched;
   qc_value fill;
};

struct qc_machine {
   struct qc_program *p;
   struct qc_terms terms;

   qc_value *at;         /* for each place */
   qc_value block_start; /* each history begins with it */
   qc_value branch_flag; /* what the block's branch tested */
   qc_value spill_base;
   unsigned num_slots;

   /* The source has no delays: each instruction is complete before the next begins. */
   qc_value late_coefficient;
   unsigned steps_to_switch;
   struct qc_tmu tmu;

   /* Stores that have not yet been folded into the VPM's history. */
   BITSET_DECLARE(stored_rows, QC_VPM_ROWS);
   qc_value rows[QC_VPM_ROWS];
};

void qc_machine_init(struct qc_machine *m, struct qc_program *p);

/* Sets the registers as a thread finds them, and every temp or spill slot to undefined. */
void qc_start_program(struct qc_machine *m);
void qc_start_block(struct qc_machine *m, unsigned block);

/* Runs these instructions, and completes whatever they leave in flight. False after a fault. */
bool qc_run(struct qc_machine *m, const struct qc_instr *code, unsigned start, unsigned end);

#endif
