/* SPDX-License-Identifier: MIT */

#include <gtest/gtest.h>

#include "util/opt_loop.h"

/* The trips of a loop whose passes make progress on the first `useful` of them. */
static unsigned
trips_taken(unsigned useful)
{
   unsigned taken = 0, trips = 0;
   do {
      taken++;
   } while (opt_loop_again(taken <= useful, &trips));
   return taken;
}

TEST(OptLoop, EndsAfterATripWithNoProgress)
{
   EXPECT_EQ(trips_taken(0), 1u);
   EXPECT_EQ(trips_taken(OPT_LOOP_MAX_TRIPS - 1), unsigned(OPT_LOOP_MAX_TRIPS));
}

TEST(OptLoopDeathTest, EndsThoughThereIsAlwaysProgress)
{
   EXPECT_DEBUG_DEATH(EXPECT_EQ(trips_taken(UINT32_MAX), unsigned(OPT_LOOP_MAX_TRIPS)),
                      "undo each other");
}
