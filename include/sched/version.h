/* SPDX-License-Identifier: MIT */

/* The Mesa release under the overlay, as major * 100 + minor. Only compat.h files test it. */

#ifndef SCHED_VERSION_H
#define SCHED_VERSION_H

/* The patches for a later base define this. */
#ifndef MESA_SCHED_BASE
#define MESA_SCHED_BASE 2500
#endif

#endif
