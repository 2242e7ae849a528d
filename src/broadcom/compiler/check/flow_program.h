/* SPDX-License-Identifier: MIT */

/* The NIR and its VIR side by side, as the parts of flow_check.h share them. */

#ifndef FLOW_PROGRAM_H
#define FLOW_PROGRAM_H

#include "flow_check.h"
#include "qpu_check_instr.h"
#include "util/bitset.h"
#include "util/u_dynarray.h"

#define FLOW_NONE        (~0u)
#define FLOW_MOST_LEAVES 8

/* What one lane's flag may be. */
enum flow_flag {
   FLOW_CLEAR = 1 << 0,
   FLOW_SET = 1 << 1,
   FLOW_EITHER = FLOW_CLEAR | FLOW_SET,
};

enum flow_trait {
   FLOW_VARIES = 1 << 0, /* from lane to lane */
   FLOW_STALE = 1 << 1,  /* in a lane that is idle */
   FLOW_IS_MASK = 1 << 2,
   FLOW_IS_CONSTANT = 1 << 3,
};

struct flow_place {
   uint8_t traits;
   uint32_t constant;
   unsigned reg; /* the number of the NIR register's component that it holds, or FLOW_NONE */
};

struct flow_instr {
   struct qc_instr is;
   unsigned owner; /* the index of a NIR block */
   bool has_steady_flags;
};

struct flow_block {
   unsigned start, end;
   unsigned target; /* of its branch */
};

struct flow_claim {
   nir_def *boolean;
   enum v3d_qpu_cond cond;
   const struct qinst *after;
   unsigned ip;
};

struct flow_check {
   struct v3d_compile *c;
   struct sched_check *check;
   nir_function_impl *impl;
   unsigned owner;
   struct util_dynarray masks, claims;

   struct flow_instr *code;
   struct flow_block *blocks;
   struct flow_place *places;
   unsigned size, num_blocks, num_regs;
   BITSET_WORD *live; /* the registers at the start of each NIR block */

   const char *rule;
   unsigned fault_ip;
};

static inline bool
flow_fail(struct flow_check *f, const char *rule, unsigned ip)
{
   f->rule = rule;
   f->fault_ip = ip;
   return false;
}

/* An instruction of VIR has at most one operation. */
static inline struct qc_alu *
flow_alu(struct flow_instr *instr)
{
   return &instr->is.alu[instr->is.alu[1].op != V3D_QPU_A_NOP];
}

static inline unsigned
flow_dest(struct flow_instr *instr)
{
   return instr->is.signal_dest != QC_NOWHERE ? instr->is.signal_dest : flow_alu(instr)->dest;
}

/* All traits of a port or a register of the hardware are unknown, so it varies. */
static inline struct flow_place
flow_place(const struct flow_check *f, unsigned place)
{
   return place < QC_PORT ? f->places[place] : (struct flow_place){FLOW_VARIES, 0, FLOW_NONE};
}

static inline enum flow_flag
flow_not(enum flow_flag flag)
{
   return flag == FLOW_EITHER ? flag : flag ^ FLOW_EITHER;
}

/* flow_check.c */

bool flow_is_right(struct flow_check *f);

/* flow_facts.c */

/* The temp that Mesa keeps a value or a register in, or QC_NOWHERE. */
unsigned flow_home(const struct flow_check *f, nir_def *def, unsigned component);
void flow_find_facts(struct flow_check *f);
bool flow_is_live(const struct flow_check *f, unsigned reg, unsigned nir_block);

/* flow_condition.c */

struct flow_operand {
   unsigned place;
   unsigned version; /* of a register: how often the block has written it */
};

/* One way in which an instruction can test a node. */
struct flow_test {
   unsigned op, push;
   struct flow_operand src[2];
   bool is_inverted;
};

/* A tree of iand, ior and inot. A *case* has a bit for the truth of each leaf. */
struct flow_condition {
   struct flow_node {
      nir_op op; /* nir_op_mov for a leaf */
      uint8_t src[2], leaf;
      struct flow_test as_value, as_comparison;
   } nodes[4 * FLOW_MOST_LEAVES];
   unsigned num_nodes, num_leaves, owner;
   bool has_comparison;
};

void flow_read_condition(const struct flow_check *f, struct flow_condition *condition,
                         nir_def *root, unsigned owner);
bool flow_is_true(const struct flow_condition *condition, unsigned which_case);

/* Flag A after an instruction that sets it, or that shows what it is. With no condition, every
 * test may go either way.
 */
enum flow_flag flow_flag_after(const struct flow_check *f, unsigned ip,
                               const struct flow_condition *condition, unsigned which_case,
                               enum flow_flag before);
/* The same where the result of the test is known. */
enum flow_flag flow_combine(const struct qc_alu *alu, enum flow_flag before, enum flow_flag test);
bool flow_check_claims(struct flow_check *f);

/* flow_lane.c */

bool flow_check_lanes(struct flow_check *f);

#endif
