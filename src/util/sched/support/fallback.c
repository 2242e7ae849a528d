/* SPDX-License-Identifier: MIT */

#include "sched/fallback.h"

#include <assert.h>

#include "c11/threads.h"

enum fallback {
   NOT_NEEDED,
   DUE,
   RUNNING
};

static thread_local enum fallback fallback;

void
sched_fallback_request(void)
{
   assert(fallback != RUNNING && "stock's code is used whatever a proof would say");
   fallback = DUE;
}

bool
sched_fallback_is_due(void)
{
   return fallback == DUE;
}

bool
sched_fallback_begin(void)
{
   if (fallback != DUE)
      return false;
   fallback = RUNNING;
   return true;
}

bool
sched_fallback_is_running(void)
{
   return fallback == RUNNING;
}

void
sched_fallback_end(void)
{
   assert(fallback == RUNNING);
   fallback = NOT_NEEDED;
}
