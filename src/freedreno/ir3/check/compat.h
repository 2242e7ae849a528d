/* SPDX-License-Identifier: MIT */

#ifndef IR3_CHECK_COMPAT_H
#define IR3_CHECK_COMPAT_H

#include "util/sched/configure/sched_config.h"

#include "ir3/ir3.h"

/* Operand flags that mean "names no register". */
#if SCHED_HAVE_IR3_REG_DUMMY
#define IR3_CHECK_NO_REGISTER (IR3_REG_CONST | IR3_REG_IMMED | IR3_REG_RT | IR3_REG_DUMMY)
#else
#define IR3_CHECK_NO_REGISTER (IR3_REG_CONST | IR3_REG_IMMED | IR3_REG_RT)
#endif

/* The flag of a predicate that the scalar ALU writes. */
#if SCHED_HAVE_IR3_REG_UNIFORM
#define IR3_CHECK_UNIFORM IR3_REG_UNIFORM
#else
#define IR3_CHECK_UNIFORM 0
#endif

/* Where a compiler keeps the GPU's features and quirks. */
#if SCHED_HAVE_IR3_COMPILER_INFO
#define IR3_CHECK_WAVES(compiler) ((compiler)->info)
#define IR3_CHECK_GPU(compiler)   (&(compiler)->info->props)
#else
#define IR3_CHECK_WAVES(compiler) (compiler)
#define IR3_CHECK_GPU(compiler)   (compiler)
#endif

#if SCHED_HAVE_IR3_MOVS
#define ir3_check_is_movs(instr) ((instr)->opc == OPC_MOVS)
#else
#define ir3_check_is_movs(instr) false
#endif

#endif
