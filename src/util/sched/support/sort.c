/* SPDX-License-Identifier: MIT */

/* A counting sort on each byte of the keys, lowest first. */

#include "sched/sort.h"

#include <string.h>

#include "util/macros.h"
#include "util/ralloc.h"

/* Up to here, insertion is quicker than clearing and summing the counts. */
#define FEW_ITEMS 32

void
sched_sort(uint32_t *items, uint32_t count, const uint32_t *key)
{
   if (count <= FEW_ITEMS) {
      for (uint32_t i = 1; i < count; i++) {
         const uint32_t item = items[i];
         uint32_t at = i;
         for (; at > 0 && key[items[at - 1]] > key[item]; at--)
            items[at] = items[at - 1];
         items[at] = item;
      }
      return;
   }

   uint32_t key_bits = 0;
   for (uint32_t i = 0; i < count; i++)
      key_bits |= key[items[i]];

   uint32_t *unsorted = ralloc_array(NULL, uint32_t, count);
   for (unsigned shift = 0; shift < 32 && key_bits >> shift; shift += 8) {
      uint32_t next[256 + 1] = {0};
      memcpy(unsorted, items, count * sizeof(*items));
      for (uint32_t i = 0; i < count; i++)
         next[(key[unsorted[i]] >> shift & 0xff) + 1]++;
      for (uint32_t byte = 0; byte < MIN2(key_bits >> shift, 0xff); byte++)
         next[byte + 1] += next[byte];
      for (uint32_t i = 0; i < count; i++)
         items[next[key[unsorted[i]] >> shift & 0xff]++] = unsorted[i];
   }
   ralloc_free(unsorted);
}

void
sched_sort_indices(uint32_t *items, uint32_t count, const uint32_t *key)
{
   for (uint32_t i = 0; i < count; i++)
      items[i] = i;
   sched_sort(items, count, key);
}
