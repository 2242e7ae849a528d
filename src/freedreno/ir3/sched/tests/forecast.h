/* SPDX-License-Identifier: MIT */

/* The cost model's view of an allocated shader, for tests in C++, which cannot include the model.
 */

#ifndef IR3_SCHED_TESTS_FORECAST_H
#define IR3_SCHED_TESTS_FORECAST_H

#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

struct ir3;

struct forecast {
   unsigned nops;
   unsigned ss_stall;
   unsigned sy_stall;
   bool ss;
   bool sy;
};

/* Fills an entry for each instruction, in the present order. Returns the sum of the blocks' lower
 * bounds.
 */
unsigned forecast_waits(struct ir3 *ir, bool merged, struct forecast *waits);

#ifdef __cplusplus
}
#endif

#endif
