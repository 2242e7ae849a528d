/* SPDX-License-Identifier: MIT */

/* What differs between the Mesa releases under the ir3 schedulers. */

#ifndef IR3_SCHED_COMPAT_H
#define IR3_SCHED_COMPAT_H

#include "sched/version.h"

/* Operands that fill an encoding slot and name no storage. */
#if MESA_SCHED_BASE >= 2601
#define IR3_SCHED_REG_PLACEHOLDER IR3_REG_DUMMY
#else
#define IR3_SCHED_REG_PLACEHOLDER 0
#endif

#if MESA_SCHED_BASE >= 2601
#define ir3_sched_max_waves(compiler) ((compiler)->info->max_waves)
#else
#define ir3_sched_max_waves(compiler) ((compiler)->max_waves)
#endif

#endif
