/* SPDX-License-Identifier: MIT */

/* Describes each instruction as reads and writes of named state. An intrinsic that is not listed
 * here is judged by NIR's own flags: free if it can be reordered, a reader of all memory if it can
 * be eliminated, and a writer of all memory otherwise. Addresses are never compared, except the
 * constant slots of output stores.
 */

#include "nir_check_access.h"

struct describer {
   struct nir_check_accesses *out;
   bool any_caller;
   bool io_is_shared;
};

static void
touch_place(struct describer *d, enum nir_check_space space, uint32_t place,
            enum nir_check_mode mode)
{
   assert(d->out->count < ARRAY_SIZE(d->out->list));
   d->out->list[d->out->count++] = (struct nir_check_access){space, mode, place};
}

static void
touch(struct describer *d, enum nir_check_space space, enum nir_check_mode mode)
{
   touch_place(d, space, 0, mode);
}

/* For the orderings that Mesa's own pass does not keep. */
static void
touch_for_any_caller(struct describer *d, enum nir_check_space space, enum nir_check_mode mode)
{
   if (d->any_caller)
      touch(d, space, mode);
}

static void
describe_output_store(struct describer *d, nir_intrinsic_instr *store)
{
   const bool plain = store->intrinsic == nir_intrinsic_store_output;

   touch(d, NIR_CHECK_LIVE_LANES, NIR_CHECK_READ);
   if (d->io_is_shared && (plain || d->any_caller))
      touch(d, NIR_CHECK_SHARED_IO, NIR_CHECK_WRITE_APART);

   /* Mesa's pass orders plain stores with each other only as a side effect of shared I/O. */
   if (!d->any_caller && !(plain && d->io_is_shared))
      return;

   if (!plain || !nir_src_is_const(store->src[1]) || nir_src_bit_size(store->src[0]) > 32) {
      touch(d, NIR_CHECK_OUTPUTS, NIR_CHECK_WRITE);
      return;
   }

   const uint32_t slot = nir_intrinsic_base(store) + nir_src_as_uint(store->src[1]);
   touch(d, NIR_CHECK_OUTPUTS, NIR_CHECK_WRITE_APART);
   u_foreach_bit (channel, nir_intrinsic_write_mask(store)) {
      touch_place(d, NIR_CHECK_OUTPUT_SLOT, slot * 4 + nir_intrinsic_component(store) + channel,
                  NIR_CHECK_WRITE);
   }
}

static void
describe_barrier(struct describer *d, const nir_intrinsic_instr *barrier)
{
   const nir_variable_mode modes = nir_intrinsic_memory_modes(barrier);

   touch(d, NIR_CHECK_LIVE_LANES, NIR_CHECK_READ);
   touch(d, NIR_CHECK_BUFFERS, NIR_CHECK_WRITE);
   if (modes & nir_var_mem_shared)
      touch(d, NIR_CHECK_SHARED, NIR_CHECK_WRITE);
   if (modes & nir_var_shader_out)
      touch_for_any_caller(d, NIR_CHECK_OUTPUTS, NIR_CHECK_WRITE);
}

static bool
is_volatile(const nir_intrinsic_instr *intr)
{
   return nir_intrinsic_has_access(intr) && (nir_intrinsic_access(intr) & ACCESS_VOLATILE);
}

static void
describe_by_flags(struct describer *d, nir_intrinsic_instr *intr)
{
   if (!is_volatile(intr) && nir_intrinsic_can_reorder(intr))
      return;

   const bool writes = !(nir_intrinsic_infos[intr->intrinsic].flags & NIR_INTRINSIC_CAN_ELIMINATE);
   const enum nir_check_mode mode = writes || is_volatile(intr) ? NIR_CHECK_WRITE : NIR_CHECK_READ;

   touch(d, NIR_CHECK_LIVE_LANES, NIR_CHECK_READ);
   touch(d, NIR_CHECK_BUFFERS, mode);

   if (nir_intrinsic_has_image_dim(intr)) {
      if (writes)
         touch_for_any_caller(d, NIR_CHECK_TEXELS, NIR_CHECK_WRITE_APART);
      return;
   }

   /* A variable that is still reached through a deref may live anywhere. */
   const nir_deref_instr *deref =
      nir_intrinsic_infos[intr->intrinsic].num_srcs ? nir_src_as_deref(intr->src[0]) : NULL;
   if (deref && (deref->modes & nir_var_mem_shared))
      touch_for_any_caller(d, NIR_CHECK_SHARED, mode);
   if (deref && (deref->modes & nir_var_shader_out))
      touch_for_any_caller(d, NIR_CHECK_OUTPUTS, mode);
}

static void
describe_intrinsic(struct describer *d, nir_intrinsic_instr *intr)
{
   switch (intr->intrinsic) {
   case nir_intrinsic_decl_reg:
      break;

   case nir_intrinsic_load_reg:
   case nir_intrinsic_load_reg_indirect:
      if (d->any_caller || intr->intrinsic == nir_intrinsic_load_reg)
         touch_place(d, NIR_CHECK_REGISTER, intr->src[0].ssa->index, NIR_CHECK_READ);
      break;

   case nir_intrinsic_store_reg:
   case nir_intrinsic_store_reg_indirect:
      if (d->any_caller || intr->intrinsic == nir_intrinsic_store_reg)
         touch_place(d, NIR_CHECK_REGISTER, intr->src[1].ssa->index, NIR_CHECK_WRITE);
      break;

   case nir_intrinsic_load_input:
   case nir_intrinsic_load_per_vertex_input:
   case nir_intrinsic_load_per_primitive_input:
      touch(d, NIR_CHECK_SHARED_IO, NIR_CHECK_READ);
      break;

   case nir_intrinsic_store_output:
   case nir_intrinsic_store_per_vertex_output:
   case nir_intrinsic_store_per_primitive_output:
      describe_output_store(d, intr);
      break;

   case nir_intrinsic_load_output:
   case nir_intrinsic_load_per_vertex_output:
   case nir_intrinsic_load_per_primitive_output:
      touch_for_any_caller(d, NIR_CHECK_OUTPUTS, NIR_CHECK_READ);
      break;

   case nir_intrinsic_emit_vertex:
   case nir_intrinsic_emit_vertex_with_counter:
      touch_for_any_caller(d, NIR_CHECK_OUTPUTS, NIR_CHECK_WRITE);
      describe_by_flags(d, intr);
      break;

   case nir_intrinsic_demote:
   case nir_intrinsic_demote_if:
   case nir_intrinsic_terminate:
   case nir_intrinsic_terminate_if:
      touch(d, NIR_CHECK_LIVE_LANES, NIR_CHECK_WRITE);
      break;

   /* NIR calls these constant, but V3D reads both from the mask that a discard clears. */
   case nir_intrinsic_load_helper_invocation:
   case nir_intrinsic_load_sample_mask_in:
      touch(d, NIR_CHECK_LIVE_LANES, NIR_CHECK_READ);
      break;

   case nir_intrinsic_ddx:
   case nir_intrinsic_ddx_coarse:
   case nir_intrinsic_ddx_fine:
   case nir_intrinsic_ddy:
   case nir_intrinsic_ddy_coarse:
   case nir_intrinsic_ddy_fine:
      touch_for_any_caller(d, NIR_CHECK_LIVE_LANES, NIR_CHECK_READ);
      break;

   case nir_intrinsic_load_shared:
   case nir_intrinsic_load_shared2_amd:
      touch(d, NIR_CHECK_SHARED, NIR_CHECK_READ);
      break;

   case nir_intrinsic_store_shared:
   case nir_intrinsic_store_shared2_amd:
   case nir_intrinsic_shared_atomic:
   case nir_intrinsic_shared_atomic_swap:
   case nir_intrinsic_shared_append_amd:
   case nir_intrinsic_shared_consume_amd:
      touch(d, NIR_CHECK_SHARED, NIR_CHECK_WRITE);
      break;

   case nir_intrinsic_load_scratch:
      touch(d, NIR_CHECK_SCRATCH, NIR_CHECK_READ);
      break;

   case nir_intrinsic_store_scratch:
      touch(d, NIR_CHECK_SCRATCH, NIR_CHECK_WRITE);
      break;

   case nir_intrinsic_barrier:
      describe_barrier(d, intr);
      break;

   /* Constant for the whole draw, whatever their access flags say. */
   case nir_intrinsic_load_uniform:
   case nir_intrinsic_load_ubo:
      break;

   default:
      describe_by_flags(d, intr);
      break;
   }
}

void
nir_check_list_accesses(const nir_shader *shader, const nir_schedule_options *options,
                        enum nir_check_contract contract, nir_instr *instr,
                        struct nir_check_accesses *out)
{
   struct describer d = {
      .out = out,
      .any_caller = contract == NIR_CHECK_ANY_CALLER,
      .io_is_shared = options->stages_with_shared_io_memory & BITFIELD_BIT(shader->info.stage),
   };
   out->count = 0;

   if (instr->type == nir_instr_type_tex) {
      touch(&d, NIR_CHECK_LIVE_LANES, NIR_CHECK_READ);
      touch(&d, NIR_CHECK_TEXELS, NIR_CHECK_READ);
   } else if (instr->type == nir_instr_type_call) {
      for (enum nir_check_space space = NIR_CHECK_OUTPUTS; space < NIR_CHECK_SPACE_COUNT; space++)
         touch(&d, space, NIR_CHECK_WRITE);
   } else if (instr->type == nir_instr_type_intrinsic) {
      nir_intrinsic_instr *intr = nir_instr_as_intrinsic(instr);
      nir_schedule_dependency dep;

      if (options->intrinsic_cb && options->intrinsic_cb(intr, &dep, options->intrinsic_cb_data)) {
         touch_place(&d, NIR_CHECK_CALLBACK, dep.klass,
                     dep.type == NIR_SCHEDULE_READ_DEPENDENCY ? NIR_CHECK_READ : NIR_CHECK_WRITE);
      }
      describe_intrinsic(&d, intr);
   }
}
