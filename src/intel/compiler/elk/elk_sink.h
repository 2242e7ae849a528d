/* SPDX-License-Identifier: MIT */

/* Describes a fragment shader's registers at SIMD16 to nir_sched_sink(). */

#ifndef ELK_SINK_H
#define ELK_SINK_H

#include "compiler/nir/sched/motion.h"
#include "sched/block.h"

/* A scalar takes two registers at SIMD16. */
#define ELK_SINK_REGISTERS_PER_SCALAR 2
/* A message returns four components to one VGRF, however few are read. */
#define ELK_SINK_MESSAGE_SCALARS 4

static inline int
elk_sink_footprint(nir_instr *instr)
{
   if (instr->type == nir_instr_type_tex)
      return ELK_SINK_MESSAGE_SCALARS;
   if (instr->type != nir_instr_type_intrinsic)
      return -1;

   /* What is in the payload is counted there. */
   const nir_intrinsic_instr *intr = nir_instr_as_intrinsic(instr);
   switch (intr->intrinsic) {
   case nir_intrinsic_load_barycentric_pixel:
   case nir_intrinsic_load_input:
      return 0;
   case nir_intrinsic_load_ubo:
      return nir_src_is_const(intr->src[1]) ? 0
             : intr->def.bit_size == 32     ? ELK_SINK_MESSAGE_SCALARS
                                            : -1;
   default:
      return -1;
   }
}

/* Call it once SIMD16 has failed, since pressure in NIR is only an estimate of the back end's. The
 * SIMD8 compile shows the payload, and pays nothing. Returns whether SIMD16 is worth another try.
 */
static inline bool
elk_sink_for_simd16(nir_shader *nir, elk_fs_visitor *v8)
{
   /* Before gen6, each instruction carries a note on its booleans, which a clone would lack. */
   if (v8->devinfo->ver < 6 || elk_sched_is_stock(v8))
      return false;

   /* After the two headers, the thread's own payload doubles. Constants and attributes do not. */
   const int payload = v8->first_non_payload_grf + v8->payload().num_regs - 2;
   const int scalars = (ELK_MAX_GRF - payload) / ELK_SINK_REGISTERS_PER_SCALAR;
   if (scalars <= NIR_SCHED_WORKING_ROOM)
      return false;

   const nir_sched_room room = {SCHED_PASS_ELK, unsigned(scalars - NIR_SCHED_WORKING_ROOM),
                                unsigned(scalars), elk_sink_footprint};
   if (!nir_sched_sink(nir, &room))
      return false;
   nir_trivialize_registers(nir);
   v8->max_dispatch_width = 16; /* what was too full for SIMD16 is for SIMD32 */
   return true;
}

#endif
