/* SPDX-License-Identifier: MIT */

/* The proof that the program reads the values that the source did.
 *
 * Each block of the source is a stretch of the program. paths.c finds the stretches, and checks
 * that the branches join them as the source's edges do. execute.c runs each stretch once, on
 * symbols. An effect then demands that each cell which it reads hold a certain value of the source,
 * and demands.c follows every demand back, through the terms and the edges, until it is met.
 */

#ifndef IR3_CHECK_PROOF_H
#define IR3_CHECK_PROOF_H

#include "program.h"
#include "source.h"

/* On what a cell holds: it has been in a shared register, so it is the same in all threads. */
#define VIA_SHARED SYMBOL_FLAG

/* Arithmetic in the program. Only a demand says which value of the source it is meant to be. */
struct term {
   struct formula formula;
   unsigned address, block;
   unsigned proved; /* the first record that it was asked to equal */
};

struct proof {
   struct program *p;
   const struct ir3_source *source;

   /* The cells of cells.h less the registers that the variant does not ask for, then the spill
    * slots. Each block has a row of them in `exits` and in `asked`.
    */
   unsigned half_cells, spill_cells, cell_count;
   symbol *exits; /* 0 where the block leaves a cell alone */
   symbol *asked; /* the first value that was demanded of the cell at the block's start */
   struct hash_table_u64 *also_asked;

   struct util_dynarray terms, symbols, demands;

   struct run {
      unsigned address; /* the last at which the record was found, plus one */
      uint16_t count, dst;
   } * runs;

   /* Where execution is. */
   unsigned block, address;
   symbol *cells;
   struct constants constants;
};

static inline struct term *
term_at(const struct proof *proof, unsigned index)
{
   return util_dynarray_element(&proof->terms, struct term, index);
}

static inline symbol
content_of(const symbol *cells, unsigned cell)
{
   return cells[cell] ? cells[cell] : make_symbol(SYMBOL_INHERITED, cell, 0);
}

/* Records the fault and returns false. */
static inline bool
reject_for(struct proof *proof, unsigned address, const struct record *record, const char *rule,
           const char *reason)
{
   proof->p->fault = (struct ir3_fault){rule, reason, address, record ? record->instr : NULL};
   return false;
}

/* Every function below returns false on the first fault. */

/* demands.c. The word at proof->address needs `content`, of proof->block, to be `value`. */
bool ir3_check_demand(struct proof *proof, symbol content, symbol value);
/* The same for each operand of the record, of the symbols from `first` on. */
bool ir3_check_demand_operands(struct proof *proof, const struct record *record, unsigned first);
bool ir3_check_settle(struct proof *proof);

/* execute.c */
void ir3_check_push_operands(struct proof *proof, const struct ir3_instruction *instr,
                             unsigned element);
void ir3_check_push_result(struct proof *proof, const struct ir3_register *dst);
symbol ir3_check_add_term(struct proof *proof, struct operation operation, unsigned first_operand);
bool ir3_check_write_result(struct proof *proof, const struct ir3_register *dst, symbol first);
bool ir3_check_load_inputs(struct proof *proof);
bool ir3_check_execute(struct proof *proof, unsigned address);

/* paths.c */
bool ir3_check_paths(struct proof *proof);

/* order.c */
bool ir3_check_order(struct proof *proof);

#endif
