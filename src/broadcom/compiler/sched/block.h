/* SPDX-License-Identifier: MIT */

/* A block of allocated QPU code as the scheduler sees it: operations, which take part of an
 * instruction each, and the values that flow between them. docs/v3d.md has the whole design.
 */

#ifndef QPU_SCHED_BLOCK_H
#define QPU_SCHED_BLOCK_H

#include "broadcom/compiler/v3d_compiler.h"
#include "sched/graph.h"
#include "util/bitset.h"

/* One numbering for both register files: rf0 to rf63, then r0 to r5. */
#define QPU_RF_COUNT         64
#define QPU_FIRST_ACC        QPU_RF_COUNT
#define QPU_R5               (QPU_FIRST_ACC + 5)
#define QPU_REG_COUNT        (QPU_R5 + 1)
#define QPU_NO_REG           0xff
#define QPU_NO_OPERAND       2
#define QPU_SMALL_IMMEDIATES 48
#define QPU_THRSW_LENGTH     3 /* the signal and its delay slots */
#define QPU_BRANCH_SLOTS     3
#define QPU_UNIFA_LATENCY    4    /* from a write of unifa to a load through it */
#define QPU_LONG_AGO         (-8) /* a tick that no rule reaches back to */
#define QPU_LATE_LATENCY     2    /* see QPU_LATE_RESULT */
#define QPU_COEF_LATENCY     2    /* from ldvary to a read of its C coefficient */

#define QPU_SUM_LIMIT 64 /* a constant below this may be computed: see sums.c */
#define QPU_PACKINGS  2  /* the best so far, and the one in hand */

/* An operation can have an immediate form or two computed ones, and each pair two fused ones. */
#define QPU_FORMS_PER_OP 3

struct qpu_sched_reg_set {
   BITSET_DECLARE(bits, QPU_REG_COUNT);
};

enum qpu_sched_kind {
   QPU_KIND_PLAIN,  /* an ALU operation or a signal, which may share an instruction */
   QPU_KIND_THRSW,  /* takes no unit; its delay slots are filled from both sides */
   QPU_KIND_BRANCH, /* placed last, then moved up over its delay slots */
   QPU_KIND_JOIN,   /* only orders other operations, and emits nothing */
};

enum qpu_sched_unit {
   QPU_UNIT_ADD = 1 << 0,
   QPU_UNIT_MUL = 1 << 1,
};

enum qpu_sched_flag_use {
   QPU_FLAGS_NONE,
   QPU_FLAGS_CONDITION,
   QPU_FLAGS_PUSH,
   QPU_FLAGS_UPDATE,
};

enum qpu_sched_signal {
   QPU_SIG_THRSW = 1 << 0,
   QPU_SIG_LDUNIF = 1 << 1,
   QPU_SIG_LDUNIFRF = 1 << 2,
   QPU_SIG_LDUNIFA = 1 << 3,
   QPU_SIG_LDUNIFARF = 1 << 4,
   QPU_SIG_LDTMU = 1 << 5,
   QPU_SIG_LDVARY = 1 << 6,
   QPU_SIG_LDTLB = 1 << 7,
   QPU_SIG_WRTMUC = 1 << 8,
   QPU_SIG_SMALL_IMM = 1 << 9,
   QPU_SIG_COMBINATIONS = 1 << 10,
};

/* The forms of a uniform load. The implicit ones write r5 or rf0; the addressed ones are each one
 * bit above them.
 */
#define QPU_SIGS_IMPLICIT_LOAD  (QPU_SIG_LDUNIF | QPU_SIG_LDUNIFA)
#define QPU_SIGS_ADDRESSED_LOAD (QPU_SIG_LDUNIFRF | QPU_SIG_LDUNIFARF)
/* These keep their destination in the field that otherwise holds conditions and flag writes. */
#define QPU_SIGS_WITH_ADDRESS                                                                      \
   (QPU_SIGS_ADDRESSED_LOAD | QPU_SIG_LDTMU | QPU_SIG_LDVARY | QPU_SIG_LDTLB)

/* What an operation does besides computing a register. Dependencies, pairing and delay slots are
 * all decided from these.
 */
enum qpu_sched_effect {
   QPU_TMU_PARAMETER = 1 << 0, /* these commute inside a lookup */
   QPU_TMU_DATA = 1 << 1,
   QPU_TMU_LOOKUP = 1 << 2, /* the write that ends a lookup */
   QPU_TMU_CONFIG_WRITE = 1 << 3,
   QPU_TMU_CONFIG_SIGNAL = 1 << 4,
   QPU_TMU_READ = 1 << 5,
   QPU_TMU_WAIT = 1 << 6,
   QPU_VPM_READ = 1 << 7,
   QPU_VPM_WRITE = 1 << 8,
   QPU_VPM_WAIT = 1 << 9,
   QPU_TLB_READ = 1 << 10,
   QPU_TLB_WRITE = 1 << 11,
   QPU_TLB_Z_WRITE = 1 << 12,
   QPU_SYNC = 1 << 13,
   QPU_SFU = 1 << 14,
   QPU_UNIFORM = 1 << 15, /* takes a word of the uniform stream */
   QPU_UNIFA_WRITE = 1 << 16,
   QPU_UNIFA_READ = 1 << 17,
   QPU_VARYING = 1 << 18,
   QPU_FLAGS_READ = 1 << 19,
   QPU_FLAGS_WRITE = 1 << 20,
   QPU_RTOP_READ = 1 << 21,
   QPU_RTOP_WRITE = 1 << 22,
   QPU_MSF_READ = 1 << 23,
   QPU_MSF_WRITE = 1 << 24,
   QPU_LANES_READ = 1 << 25, /* a subgroup operation, which sees the discarded lanes */
   QPU_LOCKS = 1 << 26,      /* the thread switch that takes the scoreboard lock */
   QPU_LAST_THRSW = 1 << 27,
   QPU_BARRIER = 1 << 28,  /* not classified: issues alone, and nothing passes it */
   QPU_ANYTHING = 1 << 29, /* set on every operation, for a barrier to conflict with */
   QPU_DERIVATIVE = 1 << 30,
   QPU_THREAD_STATE = 1u << 31, /* copies an index, a position or the flags to a register */
};

#define QPU_TMU_WRITE (QPU_TMU_PARAMETER | QPU_TMU_DATA | QPU_TMU_LOOKUP | QPU_TMU_CONFIG_WRITE)
#define QPU_TLB       (QPU_TLB_READ | QPU_TLB_WRITE)
/* The result lands after the next instruction has issued. The hardware makes that instruction wait
 * if it reads the register, but not if it only writes it. Mesa gives a VPM read no latency and
 * counts no stall for it, but its code seldom relies on that, so a stall is priced for both.
 */
#define QPU_LATE_RESULT (QPU_SFU | QPU_VPM_READ)
/* These keep the constant operand that Mesa gave them. For setmsf it is an immediate, and no GPU
 * has run the pairs that an idle signal field would allow.
 */
#define QPU_KEEPS_CONSTANT (QPU_UNIFORM | QPU_MSF_WRITE | QPU_BARRIER)

struct qpu_sched_op {
   struct qinst *inst;         /* NULL for a join that the scheduler added */
   uint32_t effects;           /* enum qpu_sched_effect */
   uint32_t conflicts;         /* the effects that cannot share its instruction */
   uint32_t untried_producers; /* see untried.h */

   /* Values, or SCHED_NONE. `coef` is the one that ldvary leaves in r5 or rf0. */
   uint32_t src[2];
   uint32_t dst;
   uint32_t coef;

   uint32_t node;          /* its position in the source order */
   uint32_t optional_load; /* of the small constant that it reads */
   uint32_t producer; /* for a move and for its fused form: the operation that can do its work */

   /* Other ways to issue it, which are stored after the block's operations; or SCHED_NONE. */
   uint32_t immediate_form; /* without the optional load */
   uint32_t fused_form;     /* together with the move that reads its result */
   uint32_t computed_form;  /* of a load, on the mul ALU: the first of one for each packing */

   uint16_t
      signals;    /* enum qpu_sched_signal; a uniform load into a register has its implicit form */
   uint8_t kind;  /* enum qpu_sched_kind */
   uint8_t units; /* enum qpu_sched_unit: the ALUs that have an encoding for it */
   uint8_t flag_use; /* enum qpu_sched_flag_use */
   uint8_t small_imm;
   uint8_t small_imm_operand;

   /* The allocator's registers, or QPU_NO_REG. */
   uint8_t src_reg[2];
   uint8_t dst_reg;
   bool is_optional;
   bool is_copy; /* a plain move, which needs no instruction if both values get one register */
   bool keeps_old_dst; /* a conditional or half-register write */
};

/* One full write of a register, with the partial writes and the reads that follow it. */
struct qpu_sched_value {
   uint32_t def;  /* SCHED_NONE if live-in */
   uint32_t last; /* the last operation to touch it; the operation count if live-out */
   uint32_t uses; /* reads and writes after `def`; being live-out counts as one */
   uint32_t next_reservation;
   /* The reservations are a valid allocation for the source order. An optional load's value has
    * none. */
   uint8_t reserved;
   uint8_t integer;   /* what it holds, if that is a constant below QPU_SUM_LIMIT; otherwise 0 */
   bool pinned;       /* it may live only in its reserved register */
   bool needs_rf;     /* one of its writers cannot address an accumulator */
   bool is_rewritten; /* a partial write follows the first */
   bool uniform_load; /* its one writer has an implicit form */
};

struct qpu_sched_target {
   struct v3d_compile *c;
   bool has_accumulators; /* 4.2; otherwise 7.1 */
   uint8_t implicit_reg;  /* r5 or rf0 */
   uint8_t rf_count;
   uint64_t rf_pool;              /* the registers that renaming hands out */
   uint32_t first_small_constant; /* their place in the table of uniforms, by immediate code */
   BITSET_DECLARE(encodable_signals, QPU_SIG_COMBINATIONS);
};

/* Timing that the previous block hands on. Ticks count from this block's first bundle. */
struct qpu_sched_hazards {
   int32_t switch_tick; /* the first instruction of the latest thread section */
   int32_t unifa_tick;
   int32_t setmsf_tick;
   bool rf0_at_risk; /* 7.1: in this section, rf0 was written beside another signal's result */
};

struct qpu_sched_block {
   const struct qpu_sched_target *target;
   struct qblock *ir;
   struct qpu_sched_op *ops;
   uint32_t op_count;
   uint32_t form_count;
   uint32_t branch; /* an operation, or SCHED_NONE */
   const struct qpu_sched_block *branch_target;
   bool ends_program;
   bool has_barrier;
   bool is_branch_target;
   bool is_short_of_signals; /* it has more uniform loads than work for the mul ALU */

   struct qpu_sched_reg_set live_in;
   struct qpu_sched_reg_set live_out;
   struct qpu_sched_value *values;
   uint32_t value_count;
   uint32_t first_reservation[QPU_REG_COUNT];
   struct qinst *sum, *difference; /* the instructions of all computed forms */

   const struct sched_graph *graph; /* its nodes are the operations */
   struct qpu_sched_hazards entry;

   /* Its first bundles may be the idle delay slots of the conditional branch that falls through to
    * it. They also run when that branch is taken.
    */
   int32_t borrowed;
   const struct qpu_sched_block *lender;
};

static inline bool
qpu_sched_is_acc(unsigned reg)
{
   return reg >= QPU_FIRST_ACC && reg < QPU_REG_COUNT;
}

/* The signals, with a uniform load in its implicit form. */
static inline unsigned
qpu_sched_without_load_address(unsigned signals)
{
   return (signals & ~QPU_SIGS_ADDRESSED_LOAD) | (signals & QPU_SIGS_ADDRESSED_LOAD) >> 1;
}

static inline bool
qpu_sched_block_branches_always(const struct qpu_sched_block *block)
{
   return block->branch != SCHED_NONE &&
          block->ops[block->branch].inst->qpu.branch.cond == V3D_QPU_BRANCH_COND_ALWAYS;
}

static inline bool
qpu_sched_loads_constant(const struct v3d_compile *c, const struct qinst *inst)
{
   return (inst->qpu.sig.ldunif || inst->qpu.sig.ldunifrf) &&
          c->uniform_contents[inst->uniform] == QUNIFORM_CONSTANT;
}

static inline bool
qpu_sched_is_coef(const struct qpu_sched_block *block, uint32_t value)
{
   const uint32_t def = block->values[value].def;
   return def != SCHED_NONE && block->ops[def].coef == value;
}

static inline uint32_t
qpu_sched_add_form(struct qpu_sched_block *block, const struct qpu_sched_op *form)
{
   assert(block->op_count + block->form_count < QPU_FORMS_PER_OP * block->op_count);
   const uint32_t index = block->op_count + block->form_count++;
   block->ops[index] = *form;
   return index;
}

/* Whether the operation may need no place in an instruction. */
static inline bool
qpu_sched_may_vanish(const struct qpu_sched_op *op)
{
   return op->is_copy || op->producer != SCHED_NONE;
}

#endif
