/* SPDX-License-Identifier: MIT */

/* The schedulers' one source of chance: SplitMix64 (Steele, Lea and Flood, 2014).
 *
 * It has no state. A choice hashes its own place, such as a node or the number of a move, so it
 * does not depend on how many choices came before it.
 */

#ifndef SCHED_RANDOM_H
#define SCHED_RANDOM_H

#include <stdint.h>

/* Number `index` of the sequence that `seed` names. All 64 bits are well mixed. */
static inline uint64_t
sched_random(uint64_t seed, uint64_t index)
{
   uint64_t x = seed * UINT64_C(0xd1342543de82ef95) + (index + 1) * UINT64_C(0x9e3779b97f4a7c15);
   x = (x ^ (x >> 30)) * UINT64_C(0xbf58476d1ce4e5b9);
   x = (x ^ (x >> 27)) * UINT64_C(0x94d049bb133111eb);
   return x ^ (x >> 31);
}

#endif
