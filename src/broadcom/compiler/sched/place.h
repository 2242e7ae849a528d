/* SPDX-License-Identifier: MIT */

#ifndef QPU_SCHED_PLACE_H
#define QPU_SCHED_PLACE_H

#include "packer.h"

/* Puts `node` in the open bundle if it fits there. */
bool qpu_sched_try_place(struct qpu_sched_packer *p, uint32_t node);

/* Gives the open bundle's signal field, if it stayed idle, to an optional load. */
void qpu_sched_offer_leftovers(struct qpu_sched_packer *p);

#endif
