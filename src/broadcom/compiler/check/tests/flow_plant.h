/* SPDX-License-Identifier: MIT */

/* With V3D_PLANT_FLOW_FAULTS=true, a debug build breaks the checker's copy of the VIR in each of
 * these ways in turn, and prints "planted KIND: RULE" for bin/tests/test_v3d_proof.py.
 */

#ifndef FLOW_PLANT_H
#define FLOW_PLANT_H

#include "../flow_program.h"
#include "util/u_debug.h"

static inline const char *
flow_break(const struct flow_check *f, struct flow_instr *instr, unsigned way)
{
   struct qc_alu *alu = flow_alu(instr);
   const struct flow_place dest = flow_place(f, alu->dest);
   const bool is_guarded = alu->cond && (dest.reg != FLOW_NONE || alu->dest >= QC_PORT);

   if ((instr->is.traits & QC_BRANCH) && instr->is.branch.cond != V3D_QPU_BRANCH_COND_ALWAYS) {
      /* To the same test of the other flag: anya and anyna, alla and allna. */
      const unsigned sum = V3D_QPU_BRANCH_COND_ANYA + V3D_QPU_BRANCH_COND_ANYNA;
      instr->is.branch.cond = sum - instr->is.branch.cond;
      return way ? NULL : "inverted-branch";
   }
   if (is_guarded || (alu->cond && (dest.traits & FLOW_IS_MASK))) {
      alu->cond = way ? V3D_QPU_COND_NONE : V3D_QPU_COND_IFA + V3D_QPU_COND_IFNA - alu->cond;
      return !is_guarded ? "wrong-mask" : way ? "unguarded" : "inverted-guard";
   }
   if (alu->update) {
      alu->update = V3D_QPU_UF_ANDZ + ((alu->update - V3D_QPU_UF_ANDZ) ^ (1 + way));
      return "wrong-update";
   }
   return NULL;
}

static inline void
flow_plant_faults(struct flow_check *f)
{
   if (!debug_get_bool_option("V3D_PLANT_FLOW_FAULTS", false))
      return;

   for (unsigned i = 0; i < 2 * f->size; i++) {
      const struct flow_instr right = f->code[i / 2];
      const char *kind = flow_break(f, &f->code[i / 2], i % 2);
      if (kind)
         fprintf(stderr, "planted %s: %s\n", kind, flow_is_right(f) ? "ok" : f->rule);
      f->code[i / 2] = right;
   }
}

#endif
