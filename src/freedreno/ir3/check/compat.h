/* SPDX-License-Identifier: MIT */

#ifndef IR3_CHECK_COMPAT_H
#define IR3_CHECK_COMPAT_H

#include "sched/version.h"

#include "ir3/ir3.h"

/* IR3_CHECK_NO_REGISTER: the operand flags that mean "names no register".
 * IR3_CHECK_UNIFORM: the flag of a predicate that the scalar ALU writes.
 * IR3_CHECK_GPU: where a compiler keeps the GPU's features and quirks.
 */
#if MESA_SCHED_BASE >= 2601
#define IR3_CHECK_NO_REGISTER    (IR3_REG_CONST | IR3_REG_IMMED | IR3_REG_RT | IR3_REG_DUMMY)
#define IR3_CHECK_UNIFORM        IR3_REG_UNIFORM
#define IR3_CHECK_GPU(compiler)  (&(compiler)->info->props)
#define ir3_check_is_movs(instr) ((instr)->opc == OPC_MOVS)
#else
#define IR3_CHECK_NO_REGISTER    (IR3_REG_CONST | IR3_REG_IMMED | IR3_REG_RT)
#define IR3_CHECK_UNIFORM        0
#define IR3_CHECK_GPU(compiler)  (compiler)
#define ir3_check_is_movs(instr) false
#endif

#endif
