/* SPDX-License-Identifier: MIT */

/* As nir_last_first.h, for the builders of VIR that Mesa calls with two emitting arguments. */

#ifndef VIR_LAST_FIRST_H
#define VIR_LAST_FIRST_H

#include "compiler/nir/nir_last_first.h"
#include "v3d_compiler.h"

#define vir_ADD(c, x, y)       LAST_FIRST(vir_ADD, x, y, c)
#define vir_AND(c, x, y)       LAST_FIRST(vir_AND, x, y, c)
#define vir_FADD(c, x, y)      LAST_FIRST(vir_FADD, x, y, c)
#define vir_FSUB(c, x, y)      LAST_FIRST(vir_FSUB, x, y, c)
#define vir_MAX(c, x, y)       LAST_FIRST(vir_MAX, x, y, c)
#define vir_SEL(c, cond, x, y) LAST_FIRST(vir_SEL, x, y, c, cond)
#define vir_SHL(c, x, y)       LAST_FIRST(vir_SHL, x, y, c)
#define vir_UMUL(c, x, y)      LAST_FIRST(vir_UMUL, x, y, c)

#endif
