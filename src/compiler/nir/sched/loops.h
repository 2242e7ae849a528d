/* SPDX-License-Identifier: MIT */

/* Passes that make a loop's trips cheaper, on NIR in SSA form. See docs/nir.md. */

#ifndef NIR_SCHED_LOOPS_H
#define NIR_SCHED_LOOPS_H

#include "compiler/nir/nir.h"

#ifdef __cplusplus
extern "C" {
#endif

/* False under the policies `stock` and `source`, for which the caller leaves the shader alone. */
bool nir_sched_may_rewrite(const nir_shader *shader);

bool nir_sched_has_loop(nir_function_impl *impl);

/* Where NIR has merged a loop's two tests, it leaves the work between them under an `if`. This
 * asks nir_opt_peephole_select() to flatten that, and returns whether it has asked.
 */
bool nir_sched_ask_to_flatten_tests(nir_shader *shader);

/* Gives each address that moves by the same step on every trip a variable of its own. */
bool nir_sched_step_addresses(nir_shader *shader);

/* Moves a loop's test from its start to its end, and repeats it once before the loop. */
bool nir_sched_rotate_loops(nir_shader *shader);

/* Between the analysis of divergence and nir_convert_from_ssa(), which then needs no copies on the
 * way past a rotated loop or out of a divergent one.
 */
void nir_sched_unite_loop_values(nir_shader *shader);

/* Makes one 32-bit load of the 8-bit or 16-bit loads that are known to share a word. */
bool nir_sched_join_narrow_loads(nir_shader *s);

/* Makes two stores of each that has four words. It also takes NIR that has left SSA form. */
void nir_sched_split_wide_stores(nir_shader *s);

#ifdef __cplusplus
}
#endif

#endif
