/* SPDX-License-Identifier: MIT */

/* What differs between the Mesa releases that the NIR scheduler builds in. */

#ifndef NIR_SCHED_COMPAT_H
#define NIR_SCHED_COMPAT_H

#include "nir.h"
#include "util/sched/configure/sched_config.h"

#if SCHED_HAVE_NIR_SCHEDULE_PROGRESS
#define NIR_SCHEDULE_RESULT           bool
#define NIR_SCHEDULE_RETURN(progress) return progress
#else
#define NIR_SCHEDULE_RESULT           void
#define NIR_SCHEDULE_RETURN(progress) return
#endif

/* Where divergence is not metadata it lives in the definitions, which do not change. */
#if SCHED_HAVE_NIR_DIVERGENCE_METADATA
#define NIR_SCHED_DIVERGENCE nir_metadata_divergence
#else
#define NIR_SCHED_DIVERGENCE nir_metadata_none
#endif

#if SCHED_HAVE_NIR_OPT_COPY_PROP
#define nir_sched_propagate_copies nir_opt_copy_prop
#else
#define nir_sched_propagate_copies nir_copy_prop
#endif

static inline nir_instr *
nir_sched_producer(nir_def *def)
{
#if SCHED_HAVE_NIR_DEF_INSTR
   return nir_def_instr(def);
#else
   return def->parent_instr;
#endif
}

static inline void
nir_sched_keep_only_metadata(nir_function_impl *impl, nir_metadata kept)
{
#if SCHED_HAVE_NIR_PROGRESS
   nir_progress(true, impl, kept);
#else
   nir_metadata_preserve(impl, kept);
#endif
}

/* Keeps that of control flow and divergence, and `also`. */
static inline void
nir_sched_preserve_metadata(nir_function_impl *impl, nir_metadata also)
{
   nir_sched_keep_only_metadata(impl, nir_metadata_control_flow | NIR_SCHED_DIVERGENCE | also);
}

static inline bool
nir_sched_is_call(const nir_instr *instr)
{
#if SCHED_HAVE_NIR_CMAT_CALL
   if (instr->type == nir_instr_type_cmat_call)
      return true;
#endif
   return instr->type == nir_instr_type_call;
}

static inline bool
nir_sched_is_annotation(UNUSED const nir_instr *instr)
{
#if SCHED_HAVE_NIR_DEBUG_INFO_INSTR
   return instr->type == nir_instr_type_debug_info;
#else
   return false;
#endif
}

#if SCHED_HAVE_NIR_UNPACK_HALF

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

#else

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

#endif

#endif
