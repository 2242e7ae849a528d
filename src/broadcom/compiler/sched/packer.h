/* SPDX-License-Identifier: MIT */

/* The state of one packing under way, which the packer's files share. pack.c has the outline. */

#ifndef QPU_SCHED_PACKER_H
#define QPU_SCHED_PACKER_H

#include "compiler/nir/sched/prices.h"
#include "packing.h"
#include "ready.h"

/* The instructions from a lookup to its switch run while the lookup does, and the other threads may
 * have too little work to hide the rest. Up to this many, by a guess, count as if locked.
 */
#define QPU_LOOKUP_COVER 8

/* registers.c defines the words in these three. */
struct qpu_sched_value_state {
   uint32_t uses_left;
   int32_t def_tick; /* QPU_LONG_AGO until it is defined here */
   int32_t write_tick;
   int32_t use_tick;     /* of its latest use */
   uint32_t writer;      /* the effects of its latest write */
   bool is_computed;     /* it came from an ALU */
   bool shares_register; /* with the other side of a copy that was not issued */
};

struct qpu_sched_register {
   uint32_t holder;         /* a value, or SCHED_NONE */
   int32_t free_tick;       /* without a holder: the first instruction that may write it */
   uint32_t claimant;       /* a value, or SCHED_NONE */
   uint32_t claim_position; /* where the claimant is defined, or SCHED_NONE */
};

struct qpu_sched_registers {
   struct qpu_sched_value_state *values;
   struct qpu_sched_register file[QPU_REG_COUNT];
   uint64_t free_rf; /* those of the target's pool that have no holder */
   unsigned free_accs;
   uint64_t integers; /* those that have been defined, and may still be in their registers */
   uint32_t integer_value[QPU_SUM_LIMIT];
   bool implicit_reg_had_coef; /* as its latest holder */
   uint32_t next_thrsw;        /* the position of the first one not placed */
};

struct qpu_sched_packer {
   const struct qpu_sched_block *block;
   struct qpu_sched_packing *out;
   struct qpu_sched_registers regs;
   int32_t tick; /* of the open bundle */

   /* Operations whose predecessors are all placed, by rank and by source position. */
   const uint32_t *order;
   uint32_t *rank;
   struct qpu_sched_ready_word *ready_by_rank;
   struct qpu_sched_ready_word *ready_by_source;
   uint32_t first_rank;
   uint32_t first_source;
   uint32_t *waiting_for;
   int32_t *ready_tick;
   uint32_t *joins;
   bool *load_is_planned; /* by optional load: the backward pass found no room for the immediate */
   uint32_t unplanned_load; /* the first that the open bundle has passed over */
   uint32_t ops_left;
   int32_t lock_tick;
   int32_t lookup_tick; /* of the latest in this thread section, or negative */
   uint8_t late_reg;    /* of the late result in the bundle before the open one */

   /* How many ranks early a uniform may be loaded. Then it holds a register, and cannot use r5. */
   uint32_t uniform_window;
   /* How many instructions before its switch a lookup falls due. */
   uint32_t lookup_lead;
   /* For how many instructions a value may keep an accumulator, for each one that is free. */
   uint32_t accumulator_stay;
   /* The first instruction keeps its signal field for the address of a VPM read. */
   bool opens_with_read;

   bool allow_stall;
   bool hold_for_ldvary;
   bool short_of_registers;
   bool worth_rescanning; /* a candidate was refused for something that a later one can free */
};

static inline bool
qpu_sched_reads_register(const struct qpu_sched_packer *p, const struct qpu_sched_op *op,
                         unsigned reg)
{
   return (op->src[0] != SCHED_NONE && p->out->reg[op->src[0]] == reg) ||
          (op->src[1] != SCHED_NONE && p->out->reg[op->src[1]] == reg);
}

/* The first bundle that lies in no delay slot of an earlier switch or branch. */
static inline int32_t
qpu_sched_first_open_tick(const struct qpu_sched_packer *p)
{
   return MAX2(p->out->hazards.switch_tick, p->block->borrowed);
}

static inline bool
qpu_sched_follows_ldvary(const struct qpu_sched_packer *p)
{
   return p->tick > 0 && (p->out->bundles[p->tick - 1].effects & QPU_VARYING);
}

void qpu_sched_init_packer(void *mem_ctx, struct qpu_sched_packer *p,
                           const struct qpu_sched_block *block);

/* Starts from no operation placed, with `order` as the order of preference. */
void qpu_sched_reset_packer(struct qpu_sched_packer *p, const uint32_t *order,
                            struct qpu_sched_packing *out);

/* Readies the successors of `node`, and places those that emit nothing. */
void qpu_sched_mark_placed(struct qpu_sched_packer *p, uint32_t node, int32_t tick);

#endif
