/* SPDX-License-Identifier: MIT */

/* The state, other than SSA values and registers, that an instruction reads or writes. */

#ifndef NIR_SCHED_EFFECTS_H
#define NIR_SCHED_EFFECTS_H

#include "nir.h"

enum nir_sched_state {
   NIR_SCHED_BUFFERS = 1 << 0, /* SSBOs, global memory, images and textures, which may alias */
   NIR_SCHED_SHARED = 1 << 1,
   NIR_SCHED_SCRATCH = 1 << 2,
   NIR_SCHED_LANES = 1 << 3, /* which invocations are alive, and which are helpers */
   NIR_SCHED_OUTPUTS = 1 << 4,
   NIR_SCHED_ALL_STATE = (1 << 5) - 1,
};

#define NIR_SCHED_STATE_COUNT 5
#define NIR_SCHED_ANY_SLOT    UINT32_MAX

struct nir_sched_effects {
   unsigned reads, writes; /* enum nir_sched_state */
   /* The one output slot written, when it is known. */
   uint32_t output_slot;
};

/* `shared_io`: the stage keeps its inputs and outputs in the same memory. */
struct nir_sched_effects nir_sched_effects_of(nir_instr *instr, bool shared_io);

#endif
