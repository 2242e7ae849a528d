/* SPDX-License-Identifier: MIT */

/* The Mesa release under the overlay, as major * 100 + minor. Only compat.h files test it. */

#ifndef SCHED_VERSION_H
#define SCHED_VERSION_H

#include "util/macros.h"

/* Mesa gives its version to C only as a string, and a new compiler flag would rebuild every file
 * between stock and ours. The later release spells this macro in capitals.
 */
#ifdef UNREACHABLE
#define MESA_SCHED_BASE 2601
#else
#define MESA_SCHED_BASE 2500
#endif

#endif
