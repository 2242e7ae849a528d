/* SPDX-License-Identifier: MIT */

#ifndef IR3_SCHED_UNTRIED_H
#define IR3_SCHED_UNTRIED_H

#include "ir3_shader.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Parts with nops the neighbours that stock's code lacks. It runs inside legalization, once the
 * branches are final and before the alias tables are aligned.
 */
void ir3_sched_pad_untried(struct ir3 *ir, bool merged);

/* False where both passes are Mesa's own, whose code is the measure of what has been tried. */
bool ir3_sched_needs_padding(const nir_shader *nir);

/* ir3_legalize(), with ir3_sched_pad_untried() if `pad_untried`. */
bool ir3_legalize_padded(struct ir3 *ir, struct ir3_shader_variant *so, int *max_bary,
                         bool pad_untried);

#ifdef __cplusplus
}
#endif

#endif
