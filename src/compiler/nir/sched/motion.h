/* SPDX-License-Identifier: MIT */

/* Passes for a shader whose pressure no order of its blocks can bring down. Each takes NIR that
 * has left SSA form, runs its own checker, and does nothing under the policies `stock` and
 * `source`.
 */

#ifndef NIR_SCHED_MOTION_H
#define NIR_SCHED_MOTION_H

#include "compiler/nir/nir.h"
#include "sched/options.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The scalars to leave a block for its own work, and for the addresses and fills of spills. With
 * none, a regression that spills on V3D is 5% longer; 6 to 12 measure the same.
 */
#define NIR_SCHED_WORKING_ROOM 8

struct nir_sched_room {
   /* The pass whose policy applies. */
   enum sched_pass pass;
   /* How many scalars may be live from one block to the next. */
   unsigned registers;
   /* Nothing changes if more than this would still be. */
   unsigned useless_pressure;
   /* The registers that a result takes while any of it is live, or -1 if its components come and go
    * one by one. May be NULL.
    */
   int (*footprint)(nir_instr *instr);
};

/* Computes values again where they are used, in place of keeping them across blocks. */
bool nir_sched_sink(nir_shader *shader, const struct nir_sched_room *room);

/* For an allocator that fills a spilled value at each of its uses: copies values, so that what it
 * spills is written once and read once for each run of uses. The shader must be in its final order.
 * Returns how many fills it expects, and changes nothing if that is none.
 */
unsigned nir_sched_split(nir_shader *shader, unsigned registers);

#ifdef __cplusplus
}
#endif

#endif
