/* SPDX-License-Identifier: MIT */

/* The table of terms and the few identities that it knows. All of them are exact on bits: floats
 * are only ever commuted.
 */

#include "qpu_check_term.h"

#include "util/ralloc.h"
#include "util/set.h"

static uint32_t
hash_expression(const void *key)
{
   const struct qc_expression *e = key;
   uint64_t hash = (uint64_t)e->number << 32 | (uint32_t)e->kind << 16 | e->tag;

   for (unsigned i = 0; i < ARRAY_SIZE(e->arg); i++)
      hash =
         (hash ^ hash >> 31 ^ (e->arg[i] ? e->arg[i]->serial : 0)) * UINT64_C(0x9e3779b97f4a7c15);
   return hash >> 32;
}

static bool
same_expression(const void *key_a, const void *key_b)
{
   const struct qc_expression *a = key_a, *b = key_b;
   return a->kind == b->kind && a->tag == b->tag && a->number == b->number &&
          a->arg[0] == b->arg[0] && a->arg[1] == b->arg[1] && a->arg[2] == b->arg[2];
}

void
qc_terms_init(struct qc_terms *terms, void *mem_ctx)
{
   *terms = (struct qc_terms){
      .table = _mesa_set_create(mem_ctx, hash_expression, same_expression),
      .pool = linear_context(mem_ctx),
      .for_source = true,
   };
   terms->garbage = qc_term(terms, QC_TERM_GARBAGE, 0, 0, NULL, NULL, NULL);
}

static struct qc_term *
find(const struct qc_terms *terms, const struct qc_expression *e)
{
   const struct set_entry *entry = _mesa_set_search(terms->table, e);
   return entry ? (struct qc_term *)entry->key : NULL;
}

/* Where the source reads garbage, the binary may read anything. */
static qc_value
find_with_garbage(const struct qc_terms *terms, const struct qc_expression *e)
{
   for (unsigned i = 0; i < ARRAY_SIZE(e->arg); i++) {
      struct qc_expression looser = *e;
      looser.arg[i] = terms->garbage;

      const qc_value term = e->arg[i] ? find(terms, &looser) : NULL;
      if (term && term->in_source)
         return term;
   }
   return NULL;
}

qc_value
qc_term(struct qc_terms *terms, enum qc_term_kind kind, unsigned tag, uint32_t number, qc_value a,
        qc_value b, qc_value c)
{
   const struct qc_expression e = {{a, b, c}, number, kind, tag};
   struct qc_term *term = find(terms, &e);

   if (!terms->for_source && !(term && term->in_source)) {
      const qc_value looser = find_with_garbage(terms, &e);
      if (looser)
         return looser;
   }

   if (!term) {
      term = linear_alloc(terms->pool, struct qc_term);
      *term = (struct qc_term){e, terms->table->entries + 1, false, terms->ip, term};
      for (unsigned i = 0; i < ARRAY_SIZE(e.arg); i++) {
         const qc_value arg = e.arg[i];
         if (arg && !arg->in_source && arg->first_stray->serial < term->first_stray->serial)
            term->first_stray = arg->first_stray;
      }
      _mesa_set_add(terms->table, &term->is);
   }

   term->in_source |= terms->for_source;
   return term;
}

qc_value
qc_constant(struct qc_terms *terms, uint32_t value)
{
   return qc_term(terms, QC_TERM_CONSTANT, 0, value, NULL, NULL, NULL);
}

static bool
is_constant(qc_value value, uint32_t number)
{
   return value && value->is.kind == QC_TERM_CONSTANT && value->is.number == number;
}

enum law {
   COMMUTES = 1 << 0,
   /* Mesa's packer orders these operands itself, to tell two opcodes apart. */
   PACKER_SWAPS = 1 << 1,
   IDEMPOTENT = 1 << 2,
   IGNORES_ZERO = 1 << 3,
   CANCELS = 1 << 4,
};

static unsigned
laws_of(unsigned op)
{
   switch (op) {
   case V3D_QPU_A_FADD:
   case V3D_QPU_A_FADDNF:
   case V3D_QPU_A_FMIN:
   case V3D_QPU_A_FMAX:
      return COMMUTES | PACKER_SWAPS;
   case QC_MUL + V3D_QPU_M_FMUL:
   case QC_MUL + V3D_QPU_M_SMUL24:
   case QC_MUL + V3D_QPU_M_UMUL24:
      return COMMUTES;
   case V3D_QPU_A_AND:
   case V3D_QPU_A_MIN:
   case V3D_QPU_A_MAX:
   case V3D_QPU_A_UMIN:
   case V3D_QPU_A_UMAX:
      return COMMUTES | IDEMPOTENT;
   case V3D_QPU_A_OR:
      return COMMUTES | IDEMPOTENT | IGNORES_ZERO;
   case V3D_QPU_A_ADD:
      return COMMUTES | IGNORES_ZERO;
   case V3D_QPU_A_XOR:
      return COMMUTES | IGNORES_ZERO | CANCELS;
   case V3D_QPU_A_SUB:
      return IGNORES_ZERO | CANCELS;
   case V3D_QPU_A_SHL:
   case V3D_QPU_A_SHR:
   case V3D_QPU_A_ASR:
   case V3D_QPU_A_ROR:
      return IGNORES_ZERO;
   default:
      return 0;
   }
}

static qc_value
move(struct qc_terms *terms, qc_value value)
{
   return qc_term(terms, QC_TERM_ALU, V3D_QPU_A_MOV, 0, value, NULL, NULL);
}

qc_value
qc_operation(struct qc_terms *terms, const struct qc_alu *alu, qc_value a, qc_value b,
             qc_value hidden_input)
{
   unsigned op = alu->op;
   unsigned laws = laws_of(op);

   /* Operations with one result can still differ in their carry. */
   const bool uses_carry = alu->push == V3D_QPU_PF_PUSHC || alu->update >= V3D_QPU_UF_ANDC;
   if (uses_carry && !(laws & PACKER_SWAPS))
      laws = 0;

   if (((laws & IDEMPOTENT) && a == b) || ((laws & IGNORES_ZERO) && is_constant(b, 0)))
      return move(terms, a);
   if ((laws & IGNORES_ZERO) && (laws & COMMUTES) && is_constant(a, 0))
      return move(terms, b);

   if (laws && (op == V3D_QPU_A_ADD || op == V3D_QPU_A_SUB) && a->is.kind == QC_TERM_CONSTANT &&
       b->is.kind == QC_TERM_CONSTANT) {
      const uint32_t x = a->is.number, y = b->is.number;
      return move(terms, qc_constant(terms, op == V3D_QPU_A_ADD ? x + y : x - y));
   }

   /* Two registers of garbage are one term but not one value. */
   if ((laws & CANCELS) && a == b &&
       (a != terms->garbage || alu->src[0].place == alu->src[1].place))
      return move(terms, qc_constant(terms, 0));

   if (!uses_carry && op == V3D_QPU_A_NEG) {
      op = V3D_QPU_A_SUB;
      b = a;
      a = qc_constant(terms, 0);
   } else if (!uses_carry && op == V3D_QPU_A_SHL && is_constant(b, 1)) {
      op = V3D_QPU_A_ADD;
      b = a;
   }

   /* With nothing to order, the packer can only spell fmax as fmin. */
   if (op == V3D_QPU_A_FMAX && a == b)
      op = V3D_QPU_A_FMIN;

   const bool swap = (laws & COMMUTES) && a->serial > b->serial;
   return qc_term(terms, QC_TERM_ALU, op, 0, swap ? b : a, swap ? a : b, hidden_input);
}

qc_value
qc_result(qc_value operation)
{
   return operation->is.tag == V3D_QPU_A_MOV ? operation->is.arg[0] : operation;
}

qc_value
qc_tested(struct qc_terms *terms, const struct qc_alu *alu, qc_value operation)
{
   const unsigned op = operation->is.tag;
   const bool is_bitwise =
      op == V3D_QPU_A_AND || op == V3D_QPU_A_OR || op == V3D_QPU_A_XOR || op == V3D_QPU_A_NOT;
   const bool tests_zero =
      alu->push ? alu->push == V3D_QPU_PF_PUSHZ : alu->update <= V3D_QPU_UF_NORZ;
   return is_bitwise && tests_zero ? move(terms, operation) : operation;
}

qc_value
qc_select(struct qc_terms *terms, qc_value flag, qc_value if_set, qc_value if_clear)
{
   if (if_set->is.kind == QC_TERM_SELECT && if_set->is.arg[0] == flag)
      if_set = if_set->is.arg[1];
   if (if_clear->is.kind == QC_TERM_SELECT && if_clear->is.arg[0] == flag)
      if_clear = if_clear->is.arg[2];
   return qc_term(terms, QC_TERM_SELECT, 0, 0, flag, if_set, if_clear);
}

qc_value
qc_replace_half(struct qc_terms *terms, unsigned pack, qc_value half, qc_value old)
{
   if (old->is.kind != QC_TERM_HALF || old->is.tag == pack || old->is.tag == V3D_QPU_PACK_NONE)
      return qc_term(terms, QC_TERM_HALF, pack, 0, half, old, NULL);

   /* Both halves are now new, in whichever order they came. */
   const qc_value other = old->is.arg[0];
   const bool is_low = pack == V3D_QPU_PACK_L;
   return qc_term(terms, QC_TERM_HALF, V3D_QPU_PACK_NONE, 0, is_low ? half : other,
                  is_low ? other : half, NULL);
}
