/* SPDX-License-Identifier: MIT */

/* What differs between the Mesa releases that the QPU scheduler builds on. */

#ifndef QPU_SCHED_COMPAT_H
#define QPU_SCHED_COMPAT_H

#include "util/sched/configure/sched_config.h"

#if SCHED_HAVE_QPU_NORM_UNPACKS
#define CASE_NEWER_PURE_MUL_OPS                                                                    \
   case V3D_QPU_M_FUNPACKUNORMLO:                                                                  \
   case V3D_QPU_M_FUNPACKUNORMHI:                                                                  \
   case V3D_QPU_M_FUNPACKSNORMLO:                                                                  \
   case V3D_QPU_M_FUNPACKSNORMHI:
#else
#define CASE_NEWER_PURE_MUL_OPS
#endif

#if SCHED_HAVE_QPU_UMUL24_RTOP0
#define MUL_OP_NEEDS_CLEAR_RTOP(op) ((op) == V3D_QPU_M_UMUL24_RTOP0)
#else
#define MUL_OP_NEEDS_CLEAR_RTOP(op) false
#endif

#endif
