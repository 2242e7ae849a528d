/* SPDX-License-Identifier: MIT */

#ifndef IR3_CHECK_COMPAT_H
#define IR3_CHECK_COMPAT_H

#include "sched/version.h"

#include "ir3/ir3.h"

/* Operand flags that mean "names no register". */
#if MESA_SCHED_BASE >= 2601
#define IR3_CHECK_NO_REGISTER (IR3_REG_CONST | IR3_REG_IMMED | IR3_REG_RT | IR3_REG_DUMMY)
#else
#define IR3_CHECK_NO_REGISTER (IR3_REG_CONST | IR3_REG_IMMED | IR3_REG_RT)
#endif

#endif
