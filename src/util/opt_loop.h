/* SPDX-License-Identifier: MIT */

#ifndef UTIL_OPT_LOOP_H
#define UTIL_OPT_LOOP_H

#include <assert.h>
#include <stdbool.h>

/* Real shaders take a dozen trips. A chain of constants that each decide the next link takes one a
 * link, so the limit is far above that.
 */
#define OPT_LOOP_MAX_TRIPS 1024

/* The condition of a loop that runs passes until none makes progress. Two passes that undo each
 * other would keep it going for ever. The shader is valid after every trip, so a release build goes
 * on with what it has. `trips` starts at 0.
 */
static inline bool
opt_loop_again(bool progress, unsigned *trips)
{
   if (!progress)
      return false;

   ++*trips;
   assert(*trips < OPT_LOOP_MAX_TRIPS && "passes of an optimization loop undo each other");
   return *trips < OPT_LOOP_MAX_TRIPS;
}

#endif
