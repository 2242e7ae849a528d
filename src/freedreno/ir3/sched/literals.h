/* SPDX-License-Identifier: MIT */

#ifndef IR3_SCHED_LITERALS_H
#define IR3_SCHED_LITERALS_H

#include "context.h"

/* Has the preamble store the immediates that operands could read as constants. Nothing reads them
 * yet, so this can come before the proof takes its source.
 */
void ir3_sched_store_literals(struct ir3_sched_context *ctx);

/* Has those operands read them, and deletes the moves that are left over. */
void ir3_sched_read_literals(struct ir3_sched_context *ctx);

#endif
