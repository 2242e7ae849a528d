/* SPDX-License-Identifier: MIT */

/* Which of NIR's passes V3D runs for the sake of loops. */

#include "compiler/nir/sched/loops.h"
#include "parts.h"

static void
fold(nir_shader *s)
{
   NIR_PASS(_, s, nir_sched_propagate_copies);
   NIR_PASS(_, s, nir_opt_constant_folding);
}

/* v3dv's shaders arrive with no loop unrolled, so an array that a short loop indexes would go to
 * scratch memory for good. And the work group's size is not yet seen to be a constant, so an
 * invocation's position would take two long divisions.
 */
void
v3d_flow_find_constants(struct v3d_compile *c)
{
   nir_shader *s = c->s;
   nir_function_impl *impl = nir_shader_get_entrypoint(s);
   const bool indexes_arrays = !exec_list_is_empty(&impl->locals) &&
                               !c->disable_general_tmu_sched && nir_sched_has_loop(impl);
   if ((!indexes_arrays && s->info.stage != MESA_SHADER_COMPUTE) || !nir_sched_may_rewrite(s))
      return;

   fold(s);
   for (bool unrolled = indexes_arrays; unrolled;) {
      unrolled = false;
      NIR_PASS(unrolled, s, nir_opt_loop_unroll);
      if (unrolled) {
         /* If the arrays do not fit, the ladder's next strategy must run. It leaves them be. */
         c->unrolled_any_loops = c->has_general_tmu_load = true;
         v3d_optimize_nir(NULL, s);
      }
   }
}

void
v3d_flow_optimize_loops(struct v3d_compile *c)
{
   nir_shader *s = c->s;
   if (!nir_sched_may_rewrite(s))
      return;

   const bool has_loop = nir_sched_has_loop(nir_shader_get_entrypoint(s));
   const bool joined = nir_sched_join_narrow_loads(s);
   if ((has_loop && nir_sched_ask_to_flatten_tests(s)) || joined)
      v3d_optimize_nir(c, s);
   if (!has_loop)
      return;

   /* Like code motion it spends registers, so the ladder gives up both together. */
   if (!c->disable_gcm)
      NIR_PASS(c->gcm_progress, s, nir_sched_step_addresses);

   bool rotated = false;
   NIR_PASS(rotated, s, nir_sched_rotate_loops);
   if (rotated) {
      NIR_PASS(_, s, nir_sched_propagate_copies);
      NIR_PASS(_, s, nir_opt_cse);
      NIR_PASS(_, s, nir_opt_remove_phis);
   }

   /* A lane that has left a loop must keep its last values. Not every release sees to that. */
   NIR_PASS(_, s, nir_convert_to_lcssa, true, true);
}
