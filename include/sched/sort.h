/* SPDX-License-Identifier: MIT */

/* The schedulers' one sort. It is stable, so a legal order that is sorted by issue time stays legal
 * across edges of no latency, and no result depends on the C library.
 */

#ifndef SCHED_SORT_H
#define SCHED_SORT_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Sorts `items` by rising key[item], in linear time. Small keys are the fastest. */
void sched_sort(uint32_t *items, uint32_t count, const uint32_t *key);

/* The same for the items 0 to count - 1, which it first writes to `items`. */
void sched_sort_indices(uint32_t *items, uint32_t count, const uint32_t *key);

static inline void
sched_reverse(uint32_t *items, uint32_t count)
{
   for (uint32_t i = 0; i < count / 2; i++) {
      const uint32_t item = items[i];
      items[i] = items[count - 1 - i];
      items[count - 1 - i] = item;
   }
}

#ifdef __cplusplus
}
#endif

#endif
