/* SPDX-License-Identifier: MIT */

/* Symbolic values. Equal expressions are one object, so comparing two values compares pointers. */

#ifndef QPU_CHECK_TERM_H
#define QPU_CHECK_TERM_H

#include "qpu_check_instr.h"

enum qc_term_kind {
   QC_TERM_GARBAGE,  /* what a thread switch leaves behind */
   QC_TERM_ENTRY,    /* tag: place; number: block */
   QC_TERM_CONSTANT, /* number: value */
   QC_TERM_UNIFORM,  /* tag: contents; number: data */
   QC_TERM_UNPACK,   /* tag: modifier */
   QC_TERM_ALU,      /* tag: opcode */
   QC_TERM_FLAG,     /* tag: push; number: update */
   QC_TERM_HALF,     /* tag: which half is new; new value, old value */
   QC_TERM_SELECT,   /* flag, value where it is set, value where it is clear */
   QC_TERM_MESSAGE,  /* tag: port or opcode; number: condition and pack */
   QC_TERM_EVENT,    /* tag: history; the history so far, a message, what it must not pass */
   QC_TERM_LOAD,     /* number: which of an event's results */
};

struct qc_term;
typedef const struct qc_term *qc_value;

struct qc_expression {
   qc_value arg[3];
   uint32_t number;
   uint16_t kind, tag;
};

struct qc_term {
   struct qc_expression is;
   unsigned serial;
   bool in_source;
   /* For the binary's own terms: where each was made, and the first such term it rests on. */
   unsigned ip;
   qc_value first_stray;
};

struct qc_terms {
   struct set *table;
   struct linear_ctx *pool;
   qc_value garbage;

   /* Who is asking. */
   bool for_source;
   unsigned ip;
};

void qc_terms_init(struct qc_terms *terms, void *mem_ctx);

qc_value qc_term(struct qc_terms *terms, enum qc_term_kind kind, unsigned tag, uint32_t number,
                 qc_value a, qc_value b, qc_value c);
qc_value qc_constant(struct qc_terms *terms, uint32_t value);

/* These give one term for all the encodings that are known to be equivalent. */
qc_value qc_operation(struct qc_terms *terms, const struct qc_alu *alu, qc_value a, qc_value b,
                      qc_value hidden_input);
qc_value qc_result(qc_value operation);
/* What a flag write depends on. A bitwise operation's zero flag is that of a move of its result. */
qc_value qc_tested(struct qc_terms *terms, const struct qc_alu *alu, qc_value operation);

qc_value qc_select(struct qc_terms *terms, qc_value flag, qc_value if_set, qc_value if_clear);
qc_value qc_replace_half(struct qc_terms *terms, unsigned pack, qc_value half, qc_value old);

#endif
