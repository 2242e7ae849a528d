/* SPDX-License-Identifier: MIT */

#ifndef NIR_SCHED_DEBUG_FLAG_H
#define NIR_SCHED_DEBUG_FLAG_H

/* NIR_DEBUG=schedmsgs. Mesa hands out its own flags from bit 0 upwards. */
#define NIR_DEBUG_SCHEDMSGS (1u << 30)

#endif
