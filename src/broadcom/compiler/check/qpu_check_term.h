/* SPDX-License-Identifier: MIT */

/* Symbolic values. Equal expressions are one term, so comparing two terms compares pointers.
 *
 * A place of the source holds one term. A place of the binary holds a set of *names*: terms that
 * it equals in every lane and bit where the term is defined. There is more than one where the
 * source has two values that happen to be equal, or one that is partly undefined.
 */

#ifndef QPU_CHECK_TERM_H
#define QPU_CHECK_TERM_H

#include "qpu_check_instr.h"
#include "util/u_dynarray.h"

enum qc_term_kind {
   QC_TERM_UNDEFINED, /* a name of every value */
   QC_TERM_SET,       /* of names, which is no name itself */
   QC_TERM_ENTRY,    /* tag: a register at the start, or a history at the start of block `number` */
   QC_TERM_PHI,      /* tag: index among the live places of block `number` */
   QC_TERM_CONSTANT, /* number: value */
   QC_TERM_UNIFORM,  /* tag: contents; number: data */
   QC_TERM_UNPACK,   /* tag: modifier */
   QC_TERM_ALU,      /* tag: opcode; its operands, and what else it reads */
   QC_TERM_OFFSET,   /* number: what is added */
   QC_TERM_TEST,     /* like ALU, but its flags; number: whether that is the carry */
   QC_TERM_FLAG,     /* tag: push; number: update */
   QC_TERM_HALF,     /* tag: which half is new; new value, old value */
   QC_TERM_SELECT,   /* flag, value where it is set, value where it is clear */
   QC_TERM_MESSAGE,  /* tag: port or opcode; number: condition and pack */
   QC_TERM_EVENT,    /* tag: history; the history so far, a message, what it must not pass */
   QC_TERM_LOAD,     /* number: which of an event's results */
   QC_TERM_KINDS,
};

typedef struct qc_term *qc_value;

struct qc_expression {
   qc_value arg[3];
   uint32_t number, tag, kind;
};

struct qc_term {
   struct qc_expression is;
   qc_value *names, self; /* a term's only name is itself */
   unsigned num_names, serial, stamp;

   bool in_source;
   uint8_t words; /* that a lookup's event returns */

   /* Some terms are another wherever they are defined. That one lists them, since they name it. */
   qc_value meaning, aliases, next_alias;

   /* For the binary's own terms: where each was made, and the first such term it rests on. */
   unsigned ip;
   qc_value first_stray;
};

struct qc_terms {
   struct linear_ctx *pool;
   qc_value *table;
   unsigned size, count;
   qc_value undefined;
   uint8_t undefined_args[QC_TERM_KINDS]; /* which the source ever leaves so, as a mask */

   struct util_dynarray gathered;
   unsigned stamp;

   /* Who is asking. All of the source comes first. */
   bool for_source;
   unsigned ip;
};

#define qc_foreach_name(name, value)                                                               \
   for (qc_value *next_ = (value)->names, *end_ = next_ + (value)->num_names, name;                \
        next_ < end_ && (name = *next_, true); next_++)

void qc_terms_init(struct qc_terms *terms, void *mem_ctx, unsigned num_instrs);

/* For the binary, it tries every choice of names, and keeps the terms that the source has. */
qc_value qc_term(struct qc_terms *terms, enum qc_term_kind kind, unsigned tag, uint32_t number,
                 qc_value a, qc_value b, qc_value c);
qc_value qc_constant(struct qc_terms *terms, uint32_t value);

/* The old value, with the new one in the lanes where the flag is `when`. */
qc_value qc_select(struct qc_terms *terms, qc_value flag, bool when, qc_value value, qc_value old);
/* What the value is in just those lanes. */
qc_value qc_within(struct qc_terms *terms, qc_value flag, bool when, qc_value value);

/* What an operation gives when both operands are one register, or NULL if nothing simpler. */
qc_value qc_with_itself(struct qc_terms *terms, unsigned op, qc_value a);

void qc_alias(qc_value alias, qc_value meaning);
bool qc_has_name(qc_value value, qc_value name);

/* These make one value of some names and all their aliases. */
void qc_gather(struct qc_terms *terms, qc_value name);
qc_value qc_gathered(struct qc_terms *terms);

#endif
