/* SPDX-License-Identifier: MIT */

/* The checker for our translation of control flow from NIR to VIR, which comes before the source of
 * qpu_check.h. It shares no code with the translation: see docs/checker-v3d.md.
 *
 * Between the first call and the last it keeps a tag in each instruction's `ip`.
 */

#ifndef FLOW_CHECK_H
#define FLOW_CHECK_H

#include "broadcom/compiler/v3d_compiler.h"

struct flow_check;

/* NULL when checking is off, which the other calls accept. */
struct flow_check *flow_check_begin(struct v3d_compile *c);

/* What is emitted from now on belongs to this block, or to the `if` after it. */
void flow_check_block(struct flow_check *check, nir_block *block);

/* The flags now meet `cond` in just the lanes where the boolean is true. */
void flow_check_claim(struct flow_check *check, nir_def *boolean, enum v3d_qpu_cond cond);

/* Reports a fault, and frees the check. */
void flow_check_end(struct flow_check *check);

#endif
