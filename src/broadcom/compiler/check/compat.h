/* SPDX-License-Identifier: MIT */

/* What differs between the supported Mesa releases. */

#ifndef QPU_CHECK_COMPAT_H
#define QPU_CHECK_COMPAT_H

#include "broadcom/qpu/qpu_instr.h"
#include "util/sched/configure/sched_config.h"

/* umul24_rtop0 packs to the bits of umul24: only the compiler tells them apart. */
static inline enum v3d_qpu_mul_op
qc_hardware_mul_op(enum v3d_qpu_mul_op op)
{
#if SCHED_HAVE_QPU_UMUL24_RTOP0
   if (op == V3D_QPU_M_UMUL24_RTOP0)
      return V3D_QPU_M_UMUL24;
#endif
   return op;
}

static inline bool
qc_is_norm_unpack(enum v3d_qpu_mul_op op)
{
#if SCHED_HAVE_QPU_NORM_UNPACKS
   return op == V3D_QPU_M_FUNPACKUNORMLO || op == V3D_QPU_M_FUNPACKUNORMHI ||
          op == V3D_QPU_M_FUNPACKSNORMLO || op == V3D_QPU_M_FUNPACKSNORMHI;
#else
   return false;
#endif
}

#endif
