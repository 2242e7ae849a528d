/* SPDX-License-Identifier: MIT */

/* What differs between the Mesa releases under the ir3 schedulers. */

#ifndef IR3_SCHED_COMPAT_H
#define IR3_SCHED_COMPAT_H

#include "util/sched/configure/sched_config.h"

#include "ir3.h"

/* Operands that fill an encoding slot and name no storage. */
#if SCHED_HAVE_IR3_REG_DUMMY
#define IR3_SCHED_REG_PLACEHOLDER IR3_REG_DUMMY
#else
#define IR3_SCHED_REG_PLACEHOLDER 0
#endif

/* The ralloc parent of `deps[]`. A linearly allocated instruction is no ralloc context. */
#if SCHED_HAVE_IR3_LINEAR_ALLOCATION
#define ir3_sched_deps_owner(instr) ((instr)->block->shader)
#else
#define ir3_sched_deps_owner(instr) (instr)
#endif

#if SCHED_HAVE_IR3_COMPILER_INFO
#define ir3_sched_wave_granularity(compiler) ((compiler)->info->wave_granularity)
#else
#define ir3_sched_wave_granularity(compiler) ((compiler)->wave_granularity)
#endif

/* Whether Mesa keeps immediates out of the constants. */
#if SCHED_HAVE_IR3_PREAMBLE_IMMEDIATES
#define ir3_sched_lacks_literals(compiler) false
#else
#define ir3_sched_lacks_literals(compiler) ((compiler)->load_shader_consts_via_preamble)
#endif

/* Takes an instruction that will be used again out of its block and its repeat group. */
static inline void
ir3_sched_detach(struct ir3_instruction *instr)
{
   ir3_instr_remove(instr);
#if SCHED_HAVE_IR3_RPT_POINTERS
   instr->rpt_prev = instr->rpt_next = NULL;
#endif
}

#endif
