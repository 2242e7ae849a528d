/* SPDX-License-Identifier: MIT */

/* The packer turns an order of preference into instructions and registers. Any order gives legal
 * code; qpu_search.c looks for one that gives short code.
 */

#ifndef QPU_PACK_H
#define QPU_PACK_H

#include "qpu_bundle.h"

#define QPU_LONG_AGO (-8)

struct qpu_packing {
   struct qpu_bundle *bundles; /* the branch is not one of them */
   int32_t length;
   int32_t branch_tick; /* the branch goes before this bundle */
   int32_t *tick;       /* by operation; negative until it is placed */
   uint8_t *reg;        /* by value */
   uint32_t stalls;
   uint32_t locked_length; /* the instructions after the scoreboard lock */
   struct qpu_hazards hazards;
};

struct qpu_value_state {
   uint32_t uses_left;
   int32_t def_tick; /* QPU_LONG_AGO until it is defined here */
   int32_t write_tick;
};

struct qpu_registers {
   struct qpu_value_state *values;
   uint32_t holder[QPU_REG_COUNT];
   int32_t free_tick[QPU_REG_COUNT];    /* the first instruction that may write it, once unheld */
   uint32_t claimant[QPU_REG_COUNT];    /* the first value of this home that is not defined yet */
   uint32_t claim_start[QPU_REG_COUNT]; /* the source position of its definition */
   uint64_t free_rf;
   uint32_t next_thrsw; /* the source position of the first one not placed */
};

struct qpu_packer {
   const struct qpu_block *block;
   struct qpu_packing *out;
   struct qpu_registers regs;
   int32_t tick; /* of the open bundle */

   /* Operations whose predecessors are all placed, by rank and by source position. */
   const uint32_t *order;
   uint32_t *rank;
   BITSET_WORD *ready_by_rank;
   BITSET_WORD *ready_by_source;
   uint32_t first_rank;
   uint32_t first_source;
   uint32_t *waiting_for;
   int32_t *ready_tick;
   uint32_t *joins;
   uint32_t ops_left;
   int32_t lock_tick;

   bool allow_stall;
   bool hold_for_ldvary;
   bool short_of_registers;
};

/* Registers that an operation will take, and the live values that move to make room for it. */
struct qpu_placement {
   uint8_t dst;
   uint8_t move_count;
   uint8_t taken_accs;
   struct {
      uint32_t value;
      uint8_t reg;
   } moves[3];
};

/* The first member from `from` on; `end` or more if there is none before that. */
static inline uint32_t
qpu_next_set_bit(const BITSET_WORD *set, uint32_t from, uint32_t end)
{
   while (from < end) {
      const BITSET_WORD word = set[from / BITSET_WORDBITS] >> (from % BITSET_WORDBITS);
      if (word)
         return from + ffs(word) - 1;
      from = (from | (BITSET_WORDBITS - 1)) + 1;
   }
   return end;
}

/* qpu_pack.c */
void v3d_sched_init_packer(void *mem_ctx, struct qpu_packer *p, const struct qpu_block *block);
void v3d_sched_init_packing(void *mem_ctx, struct qpu_packing *out, const struct qpu_block *block);
void v3d_sched_pack(struct qpu_packer *p, const uint32_t *order, struct qpu_packing *out);

/* qpu_registers.c */
void v3d_sched_reset_registers(struct qpu_packer *p);
bool v3d_sched_plan_destination(const struct qpu_packer *p, uint32_t node, int32_t tick,
                                unsigned spare, struct qpu_placement *plan);
bool v3d_sched_plan_implicit_load(const struct qpu_packer *p, uint32_t value,
                                  struct qpu_placement *plan);
bool v3d_sched_plan_read_ports(const struct qpu_packer *p, const struct qpu_op *op,
                               struct qpu_placement *plan);
bool v3d_sched_coef_register_is_free(const struct qpu_packer *p, uint32_t coef, int32_t tick);
void v3d_sched_commit_registers(struct qpu_packer *p, uint32_t node, int32_t tick,
                                const struct qpu_placement *plan);
bool v3d_sched_accumulators_are_dead(const struct qpu_packer *p);
void v3d_sched_switch_registers(struct qpu_packer *p);
bool v3d_sched_move_to_accumulator(struct qpu_packer *p, uint32_t value);

/* qpu_slots.c */
uint32_t v3d_sched_tail(const struct qpu_block *block, const struct qpu_op *op);
bool v3d_sched_may_precede_switch(const struct qpu_packer *p, const struct qpu_op *op,
                                  unsigned signals, unsigned dst_reg);
void v3d_sched_place_thrsw(struct qpu_packer *p, const struct qpu_op *op);
void v3d_sched_finish_block(struct qpu_packer *p);

/* qpu_search.c */
const struct qpu_packing *v3d_sched_search(void *mem_ctx, struct sched_run *run,
                                           const struct qpu_block *block);

/* qpu_encode.c: fills `block->ir`. An instruction's `uniform` still indexes the old table. */
void v3d_sched_encode(const struct qpu_block *block, const struct qpu_packing *packing);

/* qpu_link.c: the uniform stream, the branch offsets and Mesa's counts. */
void v3d_sched_link(struct v3d_compile *c);

#endif
