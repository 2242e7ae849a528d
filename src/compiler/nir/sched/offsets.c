/* SPDX-License-Identifier: MIT */

#include "offsets.h"

/* Bounds the work on one offset. What lies beyond stays a term. */
#define MAX_OPERATIONS 32

nir_src *
nir_sched_offset_of(nir_instr *instr)
{
   if (instr->type != nir_instr_type_intrinsic)
      return NULL;

   nir_intrinsic_instr *intr = nir_instr_as_intrinsic(instr);
   switch (intr->intrinsic) {
   case nir_intrinsic_load_ubo:
   case nir_intrinsic_load_ssbo:
   case nir_intrinsic_store_ssbo:
   case nir_intrinsic_load_shared:
   case nir_intrinsic_store_shared:
   case nir_intrinsic_load_global:
   case nir_intrinsic_store_global:
      return nir_src_bit_size(*nir_get_io_offset_src(intr)) == 32 ? nir_get_io_offset_src(intr)
                                                                  : NULL;
   default:
      return NULL;
   }
}

static bool
add_term(struct nir_sched_sum *sum, nir_scalar value, uint32_t factor)
{
   unsigned i = 0;
   while (i < sum->count && !nir_scalar_equal(sum->terms[i].value, value))
      i++;
   if (i == NIR_SCHED_MAX_TERMS)
      return false;

   sum->count = MAX2(sum->count, i + 1);
   sum->terms[i].value = value;
   sum->terms[i].factor += factor;
   return true;
}

/* Returns false if there are too many terms. */
static bool
expand(struct nir_sched_sum *sum, nir_scalar value, uint32_t factor, unsigned *operations)
{
   if (nir_scalar_is_const(value)) {
      sum->constant += factor * (uint32_t)nir_scalar_as_uint(value);
      return true;
   }

   const nir_op op = nir_scalar_is_alu(value) ? nir_scalar_alu_op(value) : nir_op_mov;
   if ((op != nir_op_iadd && op != nir_op_imul && op != nir_op_ishl) ||
       ++*operations > MAX_OPERATIONS)
      return add_term(sum, value, factor);

   const nir_scalar a = nir_scalar_chase_alu_src(value, 0), b = nir_scalar_chase_alu_src(value, 1);
   if (op == nir_op_iadd)
      return expand(sum, a, factor, operations) && expand(sum, b, factor, operations);
   if (nir_scalar_is_const(b)) {
      const uint32_t by = nir_scalar_as_uint(b);
      return expand(sum, a, op == nir_op_imul ? factor * by : factor << (by % 32), operations);
   }
   return add_term(sum, value, factor);
}

struct nir_sched_sum
nir_sched_sum_of(nir_def *offset)
{
   const nir_scalar whole = nir_get_scalar(offset, 0);
   struct nir_sched_sum sum = {0};
   unsigned operations = 0;

   if (!expand(&sum, whole, 1, &operations))
      sum = (struct nir_sched_sum){.count = 1, .terms = {{whole, 1}}};
   return sum;
}

bool
nir_sched_same_terms(const struct nir_sched_sum *a, const struct nir_sched_sum *b)
{
   unsigned matches = 0;
   for (unsigned i = 0; i < a->count; i++) {
      for (unsigned j = 0; j < b->count; j++) {
         matches += nir_scalar_equal(a->terms[i].value, b->terms[j].value) &&
                    a->terms[i].factor == b->terms[j].factor;
      }
   }
   return matches == a->count && matches == b->count;
}
