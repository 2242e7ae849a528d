/* SPDX-License-Identifier: MIT */

/* V3D puts a spare thread switch before a fragment shader's writes to the tile buffer, and takes it
 * out again unless the shader spills. Left in, it takes the scoreboard lock in place of the last
 * lookup's switch, so the arithmetic on that lookup's result no longer holds up other fragments.
 */

#ifndef V3D_LOCK_H
#define V3D_LOCK_H

#include "compiler/nir/sched/prices.h"
#include "sched/nir_shader.h"
#include "v3d_compiler.h"

/* In VIR instructions: the switch and its slots are under half a percent of such a shader, and
 * about one percent of one that would hold the lock this long.
 */
#define V3D_LOCK_LONG_SHADER 1024
#define V3D_LOCK_LONG_HOLD   448

static inline bool
v3d_lock_keeps_spare_switch(struct v3d_compile *c, const struct qinst *previous_switch)
{
   /* After a load from the tile buffer, a further switch moves the lock to the very first. */
   if (c->s->info.stage != MESA_SHADER_FRAGMENT || c->emitted_tlb_load)
      return false;

   const unsigned hold = c->last_thrsw->ip - previous_switch->ip;
   return (c->last_thrsw->ip >= V3D_LOCK_LONG_SHADER || hold >= V3D_LOCK_LONG_HOLD) &&
          nir_sched_lock_is_worth_a_switch(hold, c->threads) &&
          !sched_is_stock(SCHED_PASS_NIR, sched_shader_of(c->s));
}

#endif
