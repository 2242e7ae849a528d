/* SPDX-License-Identifier: MIT */

/* Interns expressions in a hash table, so that comparing two takes constant time. */

#include <string.h>

#include "util/hash_table.h"
#include "util/ralloc.h"
#include "util/u_dynarray.h"

#include "terms.h"

struct expression {
   uint32_t op;
   uint32_t operands[3];
};

struct gpir_terms {
   linear_ctx *arena;
   struct hash_table *numbers;
   struct util_dynarray expressions; /* pointers, from number 1 */
};

DERIVE_HASH_TABLE(expression)

struct gpir_terms *
gpir_terms_create(void *parent)
{
   struct gpir_terms *terms = ralloc(parent, struct gpir_terms);
   terms->arena = linear_context(terms);
   terms->numbers = expression_table_create(terms);
   util_dynarray_init(&terms->expressions, terms);
   return terms;
}

static gpir_term
intern(struct gpir_terms *terms, struct expression expression)
{
   struct hash_entry *entry = _mesa_hash_table_search(terms->numbers, &expression);
   if (!entry) {
      struct expression *key = linear_alloc(terms->arena, struct expression);
      *key = expression;
      *(struct expression **)util_dynarray_grow(&terms->expressions, struct expression *, 1) = key;
      uintptr_t number = util_dynarray_num_elements(&terms->expressions, struct expression *);
      entry = _mesa_hash_table_insert(terms->numbers, key, (void *)number);
   }
   return (uintptr_t)entry->data << 1;
}

static const struct expression *
expression_of(const struct gpir_terms *terms, gpir_term term)
{
   return *util_dynarray_element(&terms->expressions, struct expression *, (term >> 1) - 1);
}

gpir_term
gpir_term_leaf(struct gpir_terms *terms, gpir_op op, unsigned location)
{
   return intern(terms, (struct expression){op, {location}});
}

gpir_term
gpir_term_apply(struct gpir_terms *terms, gpir_op op, const gpir_term *operands, unsigned count)
{
   struct expression expression = {.op = op};
   bool negative = false;

   for (unsigned i = 0; i < count; i++) {
      if (operands[i] == GPIR_JUNK)
         return GPIR_JUNK;
      bool moves_out = op == gpir_op_mul && (operands[i] & 1);
      expression.operands[i] = gpir_term_negate(operands[i], moves_out);
      negative ^= moves_out;
   }

   if (op == gpir_op_mul || op == gpir_op_add) {
      gpir_term a = expression.operands[0], b = expression.operands[1];
      expression = (struct expression){op, {MIN2(a, b), MAX2(a, b)}};
   }
   return gpir_term_negate(intern(terms, expression), negative);
}

gpir_term
gpir_term_copy(const struct gpir_terms *terms, gpir_term term)
{
   if (term == GPIR_JUNK)
      return term;

   const struct expression *expression = expression_of(terms, term);
   bool wide = expression->op == gpir_op_complex1 &&
               expression_of(terms, expression->operands[0])->op == gpir_op_log2_impl;
   return wide ? GPIR_JUNK : term;
}
