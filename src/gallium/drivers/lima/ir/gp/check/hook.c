/* SPDX-License-Identifier: MIT */

/* Runs the checker from gpir_compile_nir, and reports a fault. */

#include <stddef.h>

#include "sched/check.h"

#include "gpir_check.h"

static void
report(struct gpir_fault fault)
{
   if (fault.rule)
      sched_check_fail("gp", fault.rule, "%s", fault.detail);
}

struct gpir_snapshot *
gpir_check_begin(struct gpir_compiler *comp)
{
   return sched_check_enabled() ? gpir_snapshot_take(comp) : NULL;
}

void
gpir_check_order(struct gpir_snapshot *snapshot)
{
   if (snapshot)
      report(gpir_snapshot_compare_order(snapshot));
}

void
gpir_check_binary(struct gpir_snapshot *snapshot)
{
   if (snapshot)
      report(gpir_snapshot_compare_binary(snapshot));
}
