/* SPDX-License-Identifier: MIT */

/* Runs the checker round nir_schedule, and reports a fault. */

#include "nir_schedule_check.h"

#include "sched/check.h"
#include "sched/fallback.h"
#include "sched/nir_shader.h"
#include "sched/run.h"
#include "util/sched/configure/sched_config.h"
#if SCHED_HAVE_NIR_SCHEDULER
#include "compiler/nir/sched/loops.h"
#include "compiler/nir/sched/motion.h"
#endif

/* V3D's threshold at four threads, which makes the scheduler work for both pressure and time. */
#define SOFTPIPE_THRESHOLD 24
/* So few registers that even a small test has its values sunk and split. */
#define SOFTPIPE_ROOM 3

bool
nir_schedule_checked(nir_shader *shader, const nir_schedule_options *options)
{
   if (sched_fallback_is_due())
      return false;

   struct sched_check *check = sched_check_begin(NULL, SCHED_PASS_NIR, sched_shader_of(shader));
   if (!check) {
      nir_schedule(shader, options);
      return true;
   }

   struct nir_check_snapshot *before = nir_check_take_snapshot(
      shader, options, check->strict ? NIR_CHECK_ANY_CALLER : NIR_CHECK_STOCK);
   nir_schedule(shader, options);

   const struct nir_check_fault fault = nir_check_order(before);
   if (fault.rule) {
      sched_check_fail(check, fault.rule, "in the old order:\n   %s\n   %s",
                       nir_check_show(check, fault.first, "(a lost instruction)"),
                       nir_check_show(check, fault.second, ""));
   }
   ralloc_free(before);
   ralloc_free(check);
   return true;
}

static bool
schedule_for_softpipe(nir_shader *shader)
{
   /* Stock softpipe runs no scheduler, so neither does the policy `stock`. A tree that has only
    * Mesa's scheduler does run it, to put it under the checker.
    */
   if (SCHED_HAVE_NIR_SCHEDULER && sched_is_stock(SCHED_PASS_NIR, sched_shader_of(shader))) {
      struct sched_run run;
      sched_run_begin(&run, SCHED_PASS_NIR, sched_shader_of(shader), sched_nir_blocks(shader),
                      false);
      sched_run_end(&run);
      return false;
   }

   const nir_schedule_options options = {.threshold = SOFTPIPE_THRESHOLD};
#if SCHED_HAVE_NIR_SCHEDULER
   const struct nir_sched_room room = {SCHED_PASS_NIR, SOFTPIPE_ROOM, UINT_MAX};
   const bool sunk = nir_sched_sink(shader, &room);
   nir_schedule_checked(shader, &options);
   /* Both may build vectors, which TGSI lacks. */
   if (nir_sched_split(shader, SOFTPIPE_ROOM) || sunk)
      nir_lower_vec_to_regs(shader, NULL, NULL);
   return true;
#else
   return nir_schedule_checked(shader, &options);
#endif
}

bool
nir_rewrite_loops_for_softpipe(UNUSED nir_shader *shader)
{
#if SCHED_HAVE_NIR_SCHEDULER
   if (!nir_sched_has_loop(nir_shader_get_entrypoint(shader)) || !nir_sched_may_rewrite(shader))
      return false;

   nir_sched_step_addresses(shader);
   nir_sched_rotate_loops(shader);
   nir_sched_unite_loop_values(shader);
   return true;
#else
   return false;
#endif
}

bool
nir_schedule_for_softpipe(nir_shader *shader)
{
   nir_shader *spare = nir_shader_clone(NULL, shader);
   const bool progress = schedule_for_softpipe(shader);
   if (sched_fallback_begin()) {
      /* Stock softpipe runs no scheduler. */
      nir_shader_replace(shader, spare);
      sched_fallback_end();
      return true;
   }
   ralloc_free(spare);
   return progress;
}
