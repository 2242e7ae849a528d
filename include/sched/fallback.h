/* SPDX-License-Identifier: MIT */

/* What follows a failed proof: the code is thrown away, and the shader compiled again under the
 * policy `stock`. Each back end ends a compile like this:
 *
 *    if (sched_fallback_begin()) {
 *       discard(code);
 *       code = compile(shader);
 *       sched_fallback_end();
 *    }
 *
 * A compile stays on one thread, and Mesa's passes hand no context down to ours, so the state is
 * the thread's.
 */

#ifndef SCHED_FALLBACK_H
#define SCHED_FALLBACK_H

#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

void sched_fallback_request(void);

/* Whether a proof of this compile has failed. Its IR may then be malformed, so a later pass that
 * relies on it must not run.
 */
bool sched_fallback_is_due(void);

/* False, and nothing else, unless a fallback is due. */
bool sched_fallback_begin(void);
bool sched_fallback_is_running(void);
void sched_fallback_end(void);

#ifdef __cplusplus
}
#endif

#endif
