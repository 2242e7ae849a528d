/* SPDX-License-Identifier: MIT */

/* The packer turns an order of preference into instructions and registers. Any order gives legal
 * code; qpu_search.c looks for one that gives short code.
 */

#ifndef QPU_PACK_H
#define QPU_PACK_H

#include "qpu_ready.h"

#define QPU_LONG_AGO (-8)
/* Overlapping fragments wait while one holds the scoreboard lock. A cycle saved may put at most
 * this many more instructions under it.
 */
#define QPU_LOCKED_PER_CYCLE 4
/* What work that is not due yet, or is optional, leaves free. */
#define QPU_SPARE_REGISTERS 3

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
   bool shares_register; /* with the other side of a copy that was not issued */
};

struct qpu_registers {
   struct qpu_value_state *values;
   uint32_t holder[QPU_REG_COUNT];
   int32_t free_tick[QPU_REG_COUNT];    /* the first instruction that may write it, once unheld */
   uint32_t claimant[QPU_REG_COUNT];    /* the first value of this home that is not defined yet */
   uint32_t claim_start[QPU_REG_COUNT]; /* the source position of its definition */
   uint64_t free_rf;
   unsigned free_accs;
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
   struct qpu_ready_word *ready_by_rank;
   struct qpu_ready_word *ready_by_source;
   uint32_t first_rank;
   uint32_t first_source;
   uint32_t *waiting_for;
   int32_t *ready_tick;
   uint32_t *joins;
   bool *load_is_planned; /* by optional load: the backward pass found no room for the immediate */
   uint32_t unplanned_load; /* the first that the open bundle has passed over */
   uint32_t ops_left;
   int32_t lock_tick;

   /* How many ranks early a uniform may be loaded. Then it holds a register, and cannot use r5. */
   uint32_t uniform_window;

   bool allow_stall;
   bool hold_for_ldvary;
   bool short_of_registers;
   bool worth_rescanning; /* a candidate was refused for something that a later one can free */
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

static inline bool
qpu_reads_register(const struct qpu_packer *p, const struct qpu_op *op, unsigned reg)
{
   return (op->src[0] != SCHED_NONE && p->out->reg[op->src[0]] == reg) ||
          (op->src[1] != SCHED_NONE && p->out->reg[op->src[1]] == reg);
}

/* The first bundle that lies in no delay slot of an earlier switch or branch. */
static inline int32_t
qpu_first_open_tick(const struct qpu_packer *p)
{
   return MAX2(p->out->hazards.switch_tick, p->block->borrowed);
}

static inline bool
qpu_follows_ldvary(const struct qpu_packer *p)
{
   return p->tick > 0 && (p->out->bundles[p->tick - 1].effects & QPU_VARYING);
}

/* qpu_pack.c */
void v3d_sched_init_packer(void *mem_ctx, struct qpu_packer *p, const struct qpu_block *block);
void v3d_sched_init_packing(void *mem_ctx, struct qpu_packing *out, const struct qpu_block *block);
void v3d_sched_pack(struct qpu_packer *p, const uint32_t *order, struct qpu_packing *out);
/* Tells the next block what `packing` leaves it: hazards, and delay slots. */
void v3d_sched_hand_over(const struct qpu_block *block, const struct qpu_packing *packing,
                         struct qpu_block *next);

void v3d_sched_mark_placed(struct qpu_packer *p, uint32_t node, int32_t tick);

/* qpu_place.c: `spare` registers must stay free. */
bool v3d_sched_try_place(struct qpu_packer *p, uint32_t node, unsigned spare);
void v3d_sched_offer_leftovers(struct qpu_packer *p);

/* qpu_registers.c */
void v3d_sched_reset_registers(struct qpu_packer *p);
bool v3d_sched_plan_destination(const struct qpu_packer *p, const struct qpu_op *op, int32_t tick,
                                unsigned spare, struct qpu_placement *plan);
bool v3d_sched_plan_implicit_load(const struct qpu_packer *p, uint32_t value,
                                  struct qpu_placement *plan);
bool v3d_sched_plan_read_ports(const struct qpu_packer *p, const struct qpu_op *op,
                               struct qpu_placement *plan);
bool v3d_sched_coef_register_is_free(const struct qpu_packer *p, uint32_t coef, int32_t tick);
void v3d_sched_commit_registers(struct qpu_packer *p, const struct qpu_op *op, int32_t tick,
                                const struct qpu_placement *plan);
void v3d_sched_drop_value(struct qpu_packer *p, uint32_t value);
void v3d_sched_drop_use(struct qpu_packer *p, uint32_t value);
bool v3d_sched_coalesce(struct qpu_packer *p, const struct qpu_op *op);
bool v3d_sched_accumulators_are_dead(const struct qpu_packer *p);
void v3d_sched_switch_registers(struct qpu_packer *p);
bool v3d_sched_move_to_accumulator(struct qpu_packer *p, uint32_t value);

/* qpu_slots.c */
uint32_t v3d_sched_tail(const struct qpu_block *block, const struct qpu_op *op);
bool v3d_sched_may_precede_switch(const struct qpu_packer *p, const struct qpu_op *op,
                                  unsigned signals, unsigned dst_reg);
void v3d_sched_close_bundle(struct qpu_packer *p);
void v3d_sched_place_thrsw(struct qpu_packer *p, const struct qpu_op *op);
void v3d_sched_finish_block(struct qpu_packer *p);

/* qpu_immediates.c: in the bundles from `from` on. */
void v3d_sched_drop_idle_loads(const struct qpu_block *block, struct qpu_packing *packing,
                               int32_t from);

/* qpu_deadlines.c: borrows the packer's arrays. */
void v3d_sched_find_deadlines(struct qpu_packer *p, const uint32_t *preference,
                              bool shares_constants, uint32_t *deadlines);

/* qpu_search.c */
const struct qpu_packing *v3d_sched_search(void *mem_ctx, struct sched_run *run,
                                           const struct qpu_block *block);

/* qpu_encode.c: fills `block->ir`. An instruction's `uniform` still indexes the old table. */
void v3d_sched_encode(const struct qpu_block *block, const struct qpu_packing *packing);

/* qpu_link.c: the uniform stream, the branch offsets and Mesa's counts. */
void v3d_sched_link(struct v3d_compile *c);

#endif
