/* SPDX-License-Identifier: MIT */

/* What differs between the Mesa releases that the NIR scheduler builds in. */

#ifndef NIR_SCHED_COMPAT_H
#define NIR_SCHED_COMPAT_H

#include "nir.h"
#include "sched/version.h"

#if MESA_SCHED_BASE >= 2601

#define NIR_SCHEDULE_RESULT           bool
#define NIR_SCHEDULE_RETURN(progress) return progress

static inline nir_instr *
nir_sched_producer(nir_def *def)
{
   return nir_def_instr(def);
}

static inline void
nir_sched_preserve_metadata(nir_function_impl *impl)
{
   nir_progress(true, impl,
                nir_metadata_control_flow | nir_metadata_live_defs | nir_metadata_divergence);
}

static inline bool
nir_sched_is_call(const nir_instr *instr)
{
   return instr->type == nir_instr_type_call || instr->type == nir_instr_type_cmat_call;
}

static inline bool
nir_sched_is_annotation(UNUSED const nir_instr *instr)
{
   return false;
}

static inline bool
nir_sched_unpacks_half(nir_op op)
{
   return op == nir_op_f2f32;
}

static inline bool
nir_sched_only_feeds(nir_def *def, nir_op op)
{
   nir_foreach_use_including_if (use, def) {
      if (nir_src_is_if(use) || nir_src_parent_instr(use)->type != nir_instr_type_alu ||
          nir_instr_as_alu(nir_src_parent_instr(use))->op != op)
         return false;
   }
   return true;
}

/* A half float is read as f2f32(u2u16(x)) or f2f32(u2u16(x >> 16)). V3D folds the inner steps. */
static inline bool
nir_sched_selects_half(nir_alu_instr *alu)
{
   if (alu->op == nir_op_u2u16)
      return nir_sched_only_feeds(&alu->def, nir_op_f2f32);
   return alu->op == nir_op_ushr && nir_src_is_const(alu->src[1].src) &&
          nir_alu_src_as_uint(alu->src[1]) == 16 && nir_sched_only_feeds(&alu->def, nir_op_u2u16);
}

#else

#define NIR_SCHEDULE_RESULT           void
#define NIR_SCHEDULE_RETURN(progress) return

static inline nir_instr *
nir_sched_producer(nir_def *def)
{
   return def->parent_instr;
}

/* Divergence is not metadata here: it lives in the definitions, which do not change. */
static inline void
nir_sched_preserve_metadata(nir_function_impl *impl)
{
   nir_metadata_preserve(impl, nir_metadata_control_flow | nir_metadata_live_defs);
}

static inline bool
nir_sched_is_call(const nir_instr *instr)
{
   return instr->type == nir_instr_type_call;
}

static inline bool
nir_sched_is_annotation(const nir_instr *instr)
{
   return instr->type == nir_instr_type_debug_info;
}

static inline bool
nir_sched_unpacks_half(nir_op op)
{
   return op == nir_op_unpack_half_2x16_split_x || op == nir_op_unpack_half_2x16_split_y;
}

static inline bool
nir_sched_selects_half(UNUSED nir_alu_instr *alu)
{
   return false;
}

#endif

#endif
