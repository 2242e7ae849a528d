/* SPDX-License-Identifier: MIT */

/* Saying why a vertex shader was rejected. Mesa links such a program without complaint, so the
 * reason goes to stderr and, as "GP rejected: REASON", to the application's debug callback.
 */

#ifndef GP_SCHED_REPORT_H
#define GP_SCHED_REPORT_H

#include "ir/gp/gpir.h"

struct util_debug_callback;

/* The front end has no translation for `instr`. */
void gp_sched_report_unsupported(const nir_instr *instr, struct util_debug_callback *debug);

/* Scheduling or register allocation failed, and left `comp` as it is. */
void gp_sched_report_rejection(const gpir_compiler *comp, struct util_debug_callback *debug);

#endif
