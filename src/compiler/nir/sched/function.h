/* SPDX-License-Identifier: MIT */

/* What the scheduler knows about a whole function before it orders any block. */

#ifndef NIR_SCHED_FUNCTION_H
#define NIR_SCHED_FUNCTION_H

#include "sched/graph.h"
#include "compat.h"
#include "target.h"

/* Many instructions cost nothing where they stand, because the back end folds them into their users
 * or moves them there. These *float*: they are not nodes, and go directly before their first user.
 */
enum nir_sched_role {
   NIR_SCHED_NODE,
   NIR_SCHED_HEAD, /* phis and register declarations, which open the block */
   NIR_SCHED_JUMP,
   NIR_SCHED_UNKNOWN, /* its block is left as it is */

   NIR_SCHED_CONSTANT,  /* or uniform: the allocator can reload it, so it is no pressure */
   NIR_SCHED_VARYING,   /* names a value that is live from the start of the shader */
   NIR_SCHED_COPY,      /* a move, vector or source modifier */
   NIR_SCHED_CONDITION, /* a comparison, which each of its users repeats */
   NIR_SCHED_REG_READ,  /* a load_reg whose users can all read the register itself */
};

/* Values below this are the fragment shader's input components. */
#define NIR_SCHED_VARYING_VALUES 256

struct nir_sched_instr {
   uint8_t role;        /* enum nir_sched_role */
   uint8_t float_depth; /* the longest chain of floating instructions that ends here */
   bool placed;
   uint32_t value; /* that of its first component; a register is one value */
   uint32_t node;

   /* For a decl_reg. */
   uint32_t next_store;
   uint32_t resource_block;
   struct sched_resource resource;
};

/* Time runs through the blocks in program order: 2b on entering block b, 2b + 1 inside it. */
struct nir_sched_value {
   uint32_t start, end;
   uint32_t size; /* 0 until something touches it */
   uint32_t local_block, local_value;
};

struct nir_sched_block_info {
   nir_loop *loop, *outermost_loop;
   uint32_t loop_depth;
   bool divergent;   /* some lanes may be masked off */
   uint32_t through; /* registers in use from its entry to its exit */
};

struct nir_sched_function {
   nir_function_impl *impl;
   const nir_schedule_options *options;
   struct nir_sched_target *target;
   bool fragment, shared_io;

   struct nir_sched_instr *instrs; /* by nir_instr.index */
   struct nir_sched_value *values;
   uint32_t value_count;
   struct nir_sched_block_info *blocks;
   const nir_block *last_textured; /* the last block with a texture, or NULL */
};

static inline struct nir_sched_instr *
nir_sched_info(const struct nir_sched_function *f, const nir_instr *instr)
{
   return &f->instrs[instr->index];
}

static inline struct nir_sched_instr *
nir_sched_def_info(const struct nir_sched_function *f, nir_def *def)
{
   return nir_sched_info(f, nir_sched_producer(def));
}

static inline bool
nir_sched_floats(const struct nir_sched_instr *info)
{
   return info->role >= NIR_SCHED_CONSTANT;
}

static inline nir_intrinsic_instr *
nir_sched_as_intrinsic(nir_instr *instr)
{
   return instr->type == nir_instr_type_intrinsic ? nir_instr_as_intrinsic(instr) : NULL;
}

/* effects.c: the state, other than SSA values and registers, that an instruction reads or writes */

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

/* roles.c */

/* Fills `instrs` and `value_count`. */
void nir_sched_assign_roles(struct nir_sched_function *f);

/* The boolean that the instruction selects or discards by, or NULL. */
nir_src *nir_sched_condition_of(nir_instr *instr);

bool nir_sched_is_comparison(const nir_instr *instr);

/* Whether the users of this condition compare its operands afresh. */
bool nir_sched_is_repeated_comparison(nir_instr *instr);

/* liveness.c */

/* Assigns the roles and finds the intervals. Free it with ralloc_free(). */
struct nir_sched_function *nir_sched_function_create(nir_function_impl *impl,
                                                     const nir_schedule_options *options,
                                                     struct nir_sched_target *target);

typedef void (*nir_sched_value_cb)(void *ctx, uint32_t value, uint32_t size);

/* Each value that the instruction reads or writes, seen through those that float. */
void nir_sched_foreach_value(const struct nir_sched_function *f, nir_instr *instr,
                             nir_sched_value_cb cb, void *ctx);

/* The same for the branch that follows the block, if there is one. */
void nir_sched_foreach_branch_value(const struct nir_sched_function *f, nir_block *block,
                                    nir_sched_value_cb cb, void *ctx);

#endif
