/* SPDX-License-Identifier: MIT */

/* What the source does, in terms. */

#ifndef QPU_CHECK_SOURCE_H
#define QPU_CHECK_SOURCE_H

#include "qpu_check_machine.h"

struct qc_summary {
   bool is_reached;
   unsigned num_edges; /* that lead here */

   /* For each of the block's live places: a phi, or what every edge brings. */
   qc_value *values;
   /* For each live place of the block that it branches to [0], and of the one that follows [1]. */
   qc_value *leaves[2];

   qc_value histories[QC_PLACE_COUNT - QC_REGISTER_COUNT], branch_flag;
};

static inline bool
qc_is_phi_of(qc_value term, unsigned block)
{
   return term->is.kind == QC_TERM_PHI && term->is.number == block;
}

/* Returns a summary for each block, or NULL after a fault. `start` is what block 0 is given. */
struct qc_summary *qc_run_source(struct qc_machine *m, qc_value **start);

#endif
