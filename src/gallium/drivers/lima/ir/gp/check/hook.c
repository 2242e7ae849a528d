/* SPDX-License-Identifier: MIT */

/* Runs the checker from gpir_compile_nir, and reports a fault. */

#include "sched/check.h"
#include "sched/nir_shader.h"

#include "../gpir.h"
#include "gpir_check.h"

static void
report(const struct sched_check *check, struct gpir_fault fault)
{
   if (fault.rule)
      sched_check_fail(check, fault.rule, "%s", fault.detail);
}

struct sched_check *
gpir_check_begin(struct gpir_compiler *comp)
{
   struct sched_check *check = sched_check_begin(comp, SCHED_PASS_GP, sched_shader_of(comp->nir));
   if (check) {
      check->snapshot = gpir_snapshot_take(comp);
      ralloc_steal(check, check->snapshot);
   }
   return check;
}

void
gpir_check_order(struct sched_check *check)
{
   if (check)
      report(check, gpir_snapshot_compare_order(check->snapshot));
}

void
gpir_check_end(struct sched_check *check)
{
   if (check)
      report(check, gpir_snapshot_compare_binary(check->snapshot));
   ralloc_free(check);
}
