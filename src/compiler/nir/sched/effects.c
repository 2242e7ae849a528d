/* SPDX-License-Identifier: MIT */

/* Classifies every instruction by what it reads and writes.
 *
 * NIR's own flags give a sound answer for any intrinsic: one that cannot be eliminated may write
 * anything, one that cannot be reordered may read anything. The cases named here only narrow that,
 * so a new intrinsic is safe without being listed.
 */

#include "function.h"

static struct nir_sched_effects
reading(unsigned state)
{
   return (struct nir_sched_effects){.reads = state, .output_slot = NIR_SCHED_ANY_SLOT};
}

/* A write happens only in the lanes that are alive, so it reads those. */
static struct nir_sched_effects
writing(unsigned state)
{
   return (struct nir_sched_effects){
      .reads = NIR_SCHED_LANES & ~state,
      .writes = state,
      .output_slot = NIR_SCHED_ANY_SLOT,
   };
}

/* All that the intrinsic can touch, if it touches anything. */
static unsigned
state_of_intrinsic(nir_intrinsic_instr *intr)
{
   switch (intr->intrinsic) {
   case nir_intrinsic_load_ssbo:
   case nir_intrinsic_store_ssbo:
   case nir_intrinsic_ssbo_atomic:
   case nir_intrinsic_ssbo_atomic_swap:
   case nir_intrinsic_load_global:
   case nir_intrinsic_store_global:
   case nir_intrinsic_global_atomic:
   case nir_intrinsic_global_atomic_swap:
   case nir_intrinsic_image_load:
   case nir_intrinsic_image_store:
   case nir_intrinsic_image_atomic:
   case nir_intrinsic_image_atomic_swap:
      return NIR_SCHED_BUFFERS;

   case nir_intrinsic_load_shared:
   case nir_intrinsic_store_shared:
   case nir_intrinsic_shared_atomic:
   case nir_intrinsic_shared_atomic_swap:
      return NIR_SCHED_SHARED;

   case nir_intrinsic_load_scratch:
   case nir_intrinsic_store_scratch:
      return NIR_SCHED_SCRATCH;

   case nir_intrinsic_load_output:
   case nir_intrinsic_store_output:
   case nir_intrinsic_load_per_vertex_output:
   case nir_intrinsic_store_per_vertex_output:
      return NIR_SCHED_OUTPUTS;

   case nir_intrinsic_demote:
   case nir_intrinsic_demote_if:
   case nir_intrinsic_terminate:
   case nir_intrinsic_terminate_if:
   case nir_intrinsic_ddx:
   case nir_intrinsic_ddx_coarse:
   case nir_intrinsic_ddx_fine:
   case nir_intrinsic_ddy:
   case nir_intrinsic_ddy_coarse:
   case nir_intrinsic_ddy_fine:
      return NIR_SCHED_LANES;

   default:
      return NIR_SCHED_ALL_STATE;
   }
}

static bool
reads_input(nir_intrinsic_instr *intr)
{
   if (nir_intrinsic_has_io_semantics(intr))
      return true;
   nir_deref_instr *deref =
      nir_intrinsic_infos[intr->intrinsic].num_srcs ? nir_src_as_deref(intr->src[0]) : NULL;
   return deref && nir_deref_mode_may_be(deref, nir_var_shader_in);
}

/* NIR calls these reorderable, but that is a promise about their meaning, not about how a back end
 * computes them: V3D takes the input sample mask and the centroid from the live coverage, and
 * interpolates with derivatives.
 */
static struct nir_sched_effects
effects_of_reorderable(nir_intrinsic_instr *intr, bool shared_io)
{
   const unsigned aliased = shared_io && reads_input(intr) ? NIR_SCHED_OUTPUTS : 0;

   switch (intr->intrinsic) {
   case nir_intrinsic_load_uniform:
   case nir_intrinsic_load_ubo:
   case nir_intrinsic_load_input:
   case nir_intrinsic_load_per_vertex_input:
   case nir_intrinsic_load_front_face:
   case nir_intrinsic_load_user_clip_plane:
   case nir_intrinsic_load_viewport_x_scale:
   case nir_intrinsic_load_viewport_y_scale:
   case nir_intrinsic_load_viewport_z_scale:
   case nir_intrinsic_load_viewport_z_offset:
      return reading(aliased);
   case nir_intrinsic_load_barycentric_centroid:
      return reading(NIR_SCHED_LANES | NIR_SCHED_OUTPUTS);
   default:
      return reading(NIR_SCHED_LANES | aliased);
   }
}

static struct nir_sched_effects
effects_of_intrinsic(nir_intrinsic_instr *intr, bool shared_io)
{
   if (intr->intrinsic == nir_intrinsic_decl_reg || nir_is_load_reg(intr) || nir_is_store_reg(intr))
      return reading(0);
   if (nir_intrinsic_can_reorder(intr))
      return effects_of_reorderable(intr, shared_io);

   const unsigned state = state_of_intrinsic(intr);
   const unsigned access = nir_intrinsic_has_access(intr) ? nir_intrinsic_access(intr) : 0;
   if ((access & ACCESS_VOLATILE) || intr->intrinsic == nir_intrinsic_shader_clock)
      return writing(NIR_SCHED_ALL_STATE);

   /* Two coherent loads must not see another invocation's stores in the opposite order. */
   if ((nir_intrinsic_infos[intr->intrinsic].flags & NIR_INTRINSIC_CAN_ELIMINATE) &&
       !(access & ACCESS_COHERENT))
      return reading(state | NIR_SCHED_LANES);

   struct nir_sched_effects effects = writing(state);
   /* A 64-bit vector may run on into the next slot. */
   if (intr->intrinsic == nir_intrinsic_store_output && nir_src_is_const(intr->src[1]) &&
       nir_src_bit_size(intr->src[0]) <= 32)
      effects.output_slot = nir_intrinsic_base(intr) + (uint32_t)nir_src_as_uint(intr->src[1]);
   return effects;
}

struct nir_sched_effects
nir_sched_effects_of(nir_instr *instr, bool shared_io)
{
   if (instr->type == nir_instr_type_intrinsic)
      return effects_of_intrinsic(nir_instr_as_intrinsic(instr), shared_io);

   /* Implicit derivatives need the lanes, and a lookup above a discard wastes bandwidth. */
   if (instr->type == nir_instr_type_tex) {
      const bool framebuffer = nir_instr_as_tex(instr)->op == nir_texop_txf_ms_fb;
      return reading(NIR_SCHED_BUFFERS | NIR_SCHED_LANES | (framebuffer ? NIR_SCHED_OUTPUTS : 0));
   }

   return nir_sched_is_call(instr) ? writing(NIR_SCHED_ALL_STATE) : reading(0);
}
