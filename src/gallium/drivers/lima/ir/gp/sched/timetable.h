/* SPDX-License-Identifier: MIT */

#ifndef GP_SCHED_TIMETABLE_H
#define GP_SCHED_TIMETABLE_H

#include "groups.h"

enum gp_direction {
   GP_FORWARD,  /* as early as possible, from the start of the order */
   GP_BACKWARD, /* as late as possible, from its end */
};

/* Gives each group an instruction, in `time`, and sorts the legal `order` by it. Returns the
 * number of instructions.
 */
uint32_t gp_timetable(const struct gp_groups *groups, enum gp_direction direction, uint32_t *order,
                      uint32_t *time);

#endif
