/* SPDX-License-Identifier: MIT */

#include "report.h"

#include "block.h"
#include "sched/nir_shader.h"
#include "util/ralloc.h"
#include "util/u_debug.h"

/* Frees `reason`. */
static void
report(struct util_debug_callback *debug, char *reason)
{
   gpir_error("GP rejected: %s\n", reason);
   util_debug_message(debug, SHADER_INFO, "GP rejected: %s", reason);
   ralloc_free(reason);
}

void
gp_sched_report_unsupported(const nir_instr *instr, struct util_debug_callback *debug)
{
   const char *what = instr->type == nir_instr_type_tex ? "texture lookups" : "undefined values";

   if (instr->type == nir_instr_type_alu) {
      what = nir_op_infos[nir_instr_as_alu(instr)->op].name;
   } else if (instr->type == nir_instr_type_intrinsic) {
      const nir_intrinsic_op op = nir_instr_as_intrinsic(instr)->intrinsic;
      what = op == nir_intrinsic_load_uniform ? "indirect indexing of uniforms"
                                              : nir_intrinsic_infos[op].name;
   }

   report(debug, ralloc_asprintf(NULL, "the back end does not support %s", what));
}

void
gp_sched_report_rejection(const gpir_compiler *comp, struct util_debug_callback *debug)
{
   const int needed = comp->num_instr;
   char *reason;

   if (needed == 0) {
      reason = ralloc_asprintf(NULL,
                               "too many values are live at once; the limit is %d, of which %d "
                               "can cross a branch",
                               GPIR_PHYSICAL_REG_NUM + GPIR_VALUE_REG_NUM, GPIR_PHYSICAL_REG_NUM);
   } else if (needed <= GP_MAX_INSTRUCTIONS) {
      reason = ralloc_strdup(NULL, "the final scheduler broke a dependency in every order tried");
   } else if (sched_is_stock(SCHED_PASS_GP, sched_shader_of(comp->nir))) {
      reason = ralloc_asprintf(NULL, "in stock's order it passes the limit of %d instructions",
                               GP_MAX_INSTRUCTIONS);
   } else if (needed > GP_TRIAL_INSTRUCTIONS || gp_sched_bound_program(comp) == (uint32_t)needed) {
      reason = ralloc_asprintf(NULL, "it needs at least %d instructions; the limit is %d", needed,
                               GP_MAX_INSTRUCTIONS);
   } else {
      reason = ralloc_asprintf(NULL, "the best order found needs %d instructions; the limit is %d",
                               needed, GP_MAX_INSTRUCTIONS);
   }

   report(debug, reason);
}
