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

#endif

#endif
