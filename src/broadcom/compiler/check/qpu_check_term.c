/* SPDX-License-Identifier: MIT */

/* The table of terms and the few identities that it knows. All of them are exact on bits, and
 * floats are only commuted, but for what Mesa's passes on VIR assume of fmov and vfpack.
 */

#include "qpu_check_term.h"

#include "util/half_float.h"
#include "util/ralloc.h"
#include "util/u_math.h"

static qc_value *
slot_of(const struct qc_terms *terms, const struct qc_expression *e)
{
   uint64_t hash = (uint64_t)e->number << 32 ^ e->kind << 24 ^ e->tag;
   for (unsigned i = 0; i < ARRAY_SIZE(e->arg); i++)
      hash = (hash ^ hash >> 31 ^ (uintptr_t)e->arg[i]) * UINT64_C(0x9e3779b97f4a7c15);

   for (unsigned i = hash >> 32;; i++) {
      qc_value *slot = &terms->table[i & (terms->size - 1)];
      const struct qc_expression *is = *slot ? &(*slot)->is : NULL;
      if (!is || (is->arg[0] == e->arg[0] && is->arg[1] == e->arg[1] && is->arg[2] == e->arg[2] &&
                  is->number == e->number && is->tag == e->tag && is->kind == e->kind))
         return slot;
   }
}

static void
resize(struct qc_terms *terms, unsigned size)
{
   qc_value *old = terms->table;
   const unsigned old_size = terms->size;

   terms->table = rzalloc_array(terms->gathered.mem_ctx, qc_value, size);
   terms->size = size;
   for (unsigned i = 0; i < old_size; i++) {
      if (old[i])
         *slot_of(terms, &old[i]->is) = old[i];
   }
   ralloc_free(old);
}

static qc_value
intern(struct qc_terms *terms, const struct qc_expression *e)
{
   qc_value *slot = slot_of(terms, e);
   if (*slot)
      return *slot;

   qc_value term = *slot = linear_alloc(terms->pool, struct qc_term);
   *term = (struct qc_term){
      .is = *e,
      .names = &term->self,
      .self = term,
      .num_names = 1,
      .serial = terms->count++,
      .in_source = terms->for_source,
      .ip = terms->ip,
      .first_stray = term,
   };
   for (unsigned i = 0; i < ARRAY_SIZE(e->arg) && !terms->for_source; i++) {
      qc_value arg = e->arg[i];
      if (arg && !arg->in_source && arg->first_stray->serial < term->first_stray->serial)
         term->first_stray = arg->first_stray;
   }

   if (terms->count > terms->size / 2)
      resize(terms, terms->size * 4);
   return term;
}

#define INTERN(kind, tag, number, a, b, c)                                                         \
   intern(terms, &(struct qc_expression){{a, b, c}, number, tag, QC_TERM_##kind})
#define CONSTANT(number) INTERN(CONSTANT, 0, number, NULL, NULL, NULL)

void
qc_terms_init(struct qc_terms *terms, void *mem_ctx, unsigned num_instrs)
{
   const linear_opts chunks = {.min_buffer_size = 128 * sizeof(struct qc_term)};

   *terms = (struct qc_terms){
      .pool = linear_context_with_opts(mem_ctx, &chunks),
      .stamp = 1,
      .for_source = true,
   };
   util_dynarray_init(&terms->gathered, mem_ctx);
   resize(terms, util_next_power_of_two(2 * num_instrs + QC_PLACE_COUNT));
   terms->undefined = INTERN(UNDEFINED, 0, 0, NULL, NULL, NULL);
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

static const uint8_t laws_of[2 * QC_MUL] = {
   [V3D_QPU_A_FADD] = COMMUTES | PACKER_SWAPS,
   [V3D_QPU_A_FADDNF] = COMMUTES | PACKER_SWAPS,
   [V3D_QPU_A_FMIN] = COMMUTES | PACKER_SWAPS,
   [V3D_QPU_A_FMAX] = COMMUTES | PACKER_SWAPS,
   [QC_MUL + V3D_QPU_M_FMUL] = COMMUTES,
   [QC_MUL + V3D_QPU_M_SMUL24] = COMMUTES,
   [QC_MUL + V3D_QPU_M_UMUL24] = COMMUTES,
   [V3D_QPU_A_AND] = COMMUTES | IDEMPOTENT,
   [V3D_QPU_A_MIN] = COMMUTES | IDEMPOTENT,
   [V3D_QPU_A_MAX] = COMMUTES | IDEMPOTENT,
   [V3D_QPU_A_UMIN] = COMMUTES | IDEMPOTENT,
   [V3D_QPU_A_UMAX] = COMMUTES | IDEMPOTENT,
   [V3D_QPU_A_OR] = COMMUTES | IDEMPOTENT | IGNORES_ZERO,
   [V3D_QPU_A_ADD] = COMMUTES,
   [V3D_QPU_A_XOR] = COMMUTES | IGNORES_ZERO | CANCELS,
   [V3D_QPU_A_SUB] = CANCELS,
   [V3D_QPU_A_SHL] = IGNORES_ZERO,
   [V3D_QPU_A_SHR] = IGNORES_ZERO,
   [V3D_QPU_A_ASR] = IGNORES_ZERO,
   [V3D_QPU_A_ROR] = IGNORES_ZERO,
};

static qc_value
commute(struct qc_terms *terms, struct qc_expression e)
{
   qc_value a = e.arg[0], b = e.arg[1];

   /* With nothing to order, the packer can only spell fmax as fmin. */
   if (e.tag == V3D_QPU_A_FMAX && a == b)
      e.tag = V3D_QPU_A_FMIN;

   /* Operations with one result can still differ in their carry. */
   if ((laws_of[e.tag] & (e.number ? PACKER_SWAPS : COMMUTES)) && a->serial > b->serial) {
      e.arg[0] = b;
      e.arg[1] = a;
   }
   return intern(terms, &e);
}

/* Moves the term's constant part to `offset`, and returns the rest, if there is any. */
static qc_value
split_offset(qc_value term, uint32_t *offset)
{
   if (term->is.kind != QC_TERM_CONSTANT && term->is.kind != QC_TERM_OFFSET)
      return term;
   *offset += term->is.number;
   return term->is.arg[0];
}

/* Constants go to the outside of a sum, however it was grouped. */
static qc_value
sum(struct qc_terms *terms, qc_value a, qc_value b)
{
   uint32_t offset = 0;
   a = split_offset(a, &offset);
   b = split_offset(b, &offset);

   if (a && b)
      a = commute(terms, (struct qc_expression){{a, b}, 0, V3D_QPU_A_ADD, QC_TERM_ALU});
   else if (!a && !b)
      return CONSTANT(offset);
   return offset ? INTERN(OFFSET, 0, offset, a ? a : b, NULL, NULL) : a ? a : b;
}

static qc_value
arm(qc_value term, qc_value flag, bool when)
{
   const bool selects = term->is.kind == QC_TERM_SELECT && term->is.arg[0] == flag;
   return selects ? term->is.arg[when ? 1 : 2] : term;
}

/* All ones where a flag has one value, and zero where it has the other. */
static bool
is_boolean(qc_value term)
{
   if (term->is.kind != QC_TERM_SELECT)
      return false;
   const bool is_inverted = is_constant(term->is.arg[1], 0);
   return is_constant(term->is.arg[1 + is_inverted], ~0u) &&
          is_constant(term->is.arg[2 - is_inverted], 0);
}

static qc_value
masked(struct qc_terms *terms, qc_value boolean, qc_value value)
{
   qc_value flag = boolean->is.arg[0], set = boolean->is.arg[1], clear = boolean->is.arg[2];
   return INTERN(SELECT, 0, 0, flag, is_constant(set, 0) ? set : arm(value, flag, true),
                 is_constant(clear, 0) ? clear : arm(value, flag, false));
}

static qc_value
unpack(struct qc_terms *terms, const struct qc_expression *e)
{
   const struct qc_expression *word = &e->arg[0]->is;
   if (e->tag != V3D_QPU_UNPACK_L || word->kind != QC_TERM_ALU)
      return intern(terms, e);

   if (word->tag == V3D_QPU_A_SHR && is_constant(word->arg[1], 16))
      return INTERN(UNPACK, V3D_QPU_UNPACK_H, 0, word->arg[0], NULL, NULL);
   for (unsigned i = 0; word->tag == V3D_QPU_A_AND && i < 2; i++) {
      if (is_constant(word->arg[i], 0xffff))
         return unpack(terms, &(struct qc_expression){{word->arg[!i]}, 0, e->tag, e->kind});
   }
   return intern(terms, e);
}

static qc_value
operate(struct qc_terms *terms, const struct qc_expression *e)
{
   qc_value a = e->arg[0], b = e->arg[1];
   const unsigned op = e->tag, laws = laws_of[op];

   if (op == V3D_QPU_A_ADD || (op == V3D_QPU_A_SHL && is_constant(b, 1)))
      return sum(terms, a, op == V3D_QPU_A_ADD ? b : a);
   if (op == V3D_QPU_A_SUB && b->is.kind == QC_TERM_CONSTANT)
      return sum(terms, a, CONSTANT(-b->is.number));
   if (op == V3D_QPU_A_NEG)
      return INTERN(ALU, V3D_QPU_A_SUB, 0, CONSTANT(0), a, NULL);
   if (((laws & IDEMPOTENT) && a == b) || ((laws & IGNORES_ZERO) && is_constant(b, 0)))
      return a;
   if ((laws & IGNORES_ZERO) && (laws & COMMUTES) && is_constant(a, 0))
      return b;
   if (op == V3D_QPU_A_AND && is_boolean(a) != is_boolean(b))
      return is_boolean(a) ? masked(terms, a, b) : masked(terms, b, a);
   if (op == V3D_QPU_A_VFPACK && a->is.kind == QC_TERM_CONSTANT && b->is.kind == QC_TERM_CONSTANT) {
      return CONSTANT((uint32_t)_mesa_float_to_half(uif(b->is.number)) << 16 |
                      _mesa_float_to_half(uif(a->is.number)));
   }

   /* Mesa takes fmov for a copy. That is not so for an integer, so the source must have it too. */
   qc_value term = commute(terms, *e);
   return op == V3D_QPU_A_FMOV && term->in_source ? a : term;
}

/* One term for all the expressions that are known to be equal. */
static qc_value
simplify(struct qc_terms *terms, const struct qc_expression *e)
{
   qc_value a = e->arg[0], b = e->arg[1];

   switch (e->kind) {
   case QC_TERM_ALU:
      return operate(terms, e);
   case QC_TERM_TEST:
      return commute(terms, *e);
   case QC_TERM_SELECT:
      return INTERN(SELECT, 0, 0, a, arm(b, a, true), arm(e->arg[2], a, false));
   case QC_TERM_UNPACK:
      return unpack(terms, e);
   case QC_TERM_HALF:
      if (b->is.kind != QC_TERM_HALF || b->is.tag == e->tag || b->is.tag == V3D_QPU_PACK_NONE)
         return intern(terms, e);

      /* Both halves are now new, in whichever order they came. */
      b = b->is.arg[0];
      return e->tag == V3D_QPU_PACK_L ? INTERN(HALF, V3D_QPU_PACK_NONE, 0, a, b, NULL)
                                      : INTERN(HALF, V3D_QPU_PACK_NONE, 0, b, a, NULL);
   default:
      return intern(terms, e);
   }
}

void
qc_alias(qc_value alias, qc_value meaning)
{
   alias->meaning = meaning->meaning ? meaning->meaning : meaning;
   alias->next_alias = meaning->aliases;
   meaning->aliases = alias;
}

bool
qc_has_name(qc_value value, qc_value name)
{
   qc_foreach_name(each, value)
   {
      if (each == name)
         return true;
   }
   return name->is.kind == QC_TERM_UNDEFINED;
}

void
qc_gather(struct qc_terms *terms, qc_value name)
{
   if (name->stamp != terms->stamp && name != terms->undefined)
      *(qc_value *)util_dynarray_grow(&terms->gathered, qc_value, 1) = name;
   name->stamp = terms->stamp;
}

qc_value
qc_gathered(struct qc_terms *terms)
{
   struct util_dynarray *names = &terms->gathered;
   unsigned count = 0;

   for (; count < util_dynarray_num_elements(names, qc_value); count++) {
      qc_value alias = (*util_dynarray_element(names, qc_value, count))->aliases;
      for (; alias; alias = alias->next_alias)
         qc_gather(terms, alias);
   }

   qc_value value = count ? *(qc_value *)names->data : terms->undefined;
   if (count > 1) {
      value = linear_zalloc_child(terms->pool, sizeof(*value) + names->size);
      value->is.kind = QC_TERM_SET;
      value->names = memcpy(value + 1, names->data, names->size);
      value->num_names = count;
   }
   util_dynarray_clear(names);
   terms->stamp++;
   return value;
}

/* An identity may hold for what an operand means, and Mesa's passes then use it. */
static qc_value
source_term(struct qc_terms *terms, struct qc_expression *e)
{
   qc_value term = simplify(terms, e);
   bool has_alias = false;

   for (unsigned i = 0; i < ARRAY_SIZE(e->arg); i++) {
      if (e->arg[i] == terms->undefined) {
         terms->undefined_args[e->kind] |= e->kind == QC_TERM_SELECT ? 1 << i : 7;
      } else if (e->arg[i] && e->arg[i]->meaning) {
         e->arg[i] = e->arg[i]->meaning;
         has_alias = true;
      }
   }

   if (has_alias && !term->meaning && (e->kind == QC_TERM_ALU || e->kind == QC_TERM_UNPACK)) {
      qc_value meant = simplify(terms, e);
      if (meant->is.kind != term->is.kind || meant->is.tag != term->is.tag)
         qc_alias(term, meant);
   }
   return term;
}

/* The binary reaches the source's sums by other steps, and has addresses of its own. */
static bool
may_lead_to_source(const struct qc_terms *terms, qc_value term)
{
   return term->in_source || term->is.kind == QC_TERM_CONSTANT ||
          (term->is.kind == QC_TERM_OFFSET && term->is.arg[0]->in_source &&
           term->is.arg[0] != terms->undefined);
}

/* Gathers what the source has, and returns the first choice, whether it has that or not. */
static qc_value
try_names(struct qc_terms *terms, const struct qc_expression *values, struct qc_expression *e,
          unsigned i)
{
   if (i == ARRAY_SIZE(e->arg)) {
      qc_value term = simplify(terms, e);
      if (may_lead_to_source(terms, term))
         qc_gather(terms, term);
      return term;
   }
   if (!values->arg[i])
      return try_names(terms, values, e, i + 1);

   qc_value first = NULL;
   qc_foreach_name(name, values->arg[i])
   {
      e->arg[i] = name;
      qc_value term = try_names(terms, values, e, i + 1);
      first = first ? first : term;
   }
   if ((terms->undefined_args[e->kind] & 1 << i) && e->arg[i] != terms->undefined) {
      e->arg[i] = terms->undefined;
      try_names(terms, values, e, i + 1);
   }
   return first;
}

qc_value
qc_term(struct qc_terms *terms, enum qc_term_kind kind, unsigned tag, uint32_t number, qc_value a,
        qc_value b, qc_value c)
{
   struct qc_expression values = {{a, b, c}, number, tag, kind};
   if (terms->for_source)
      return source_term(terms, &values);

   qc_value first;
   if (terms->undefined_args[kind] || terms->gathered.size || (a && a->num_names > 1) ||
       (b && b->num_names > 1) || (c && c->num_names > 1)) {
      struct qc_expression choice = values;
      first = try_names(terms, &values, &choice, 0);
   } else {
      first = simplify(terms, &values);
      if (!first->aliases)
         return first;
   }

   if (!terms->gathered.size)
      qc_gather(terms, first);
   return qc_gathered(terms);
}

qc_value
qc_constant(struct qc_terms *terms, uint32_t value)
{
   return qc_term(terms, QC_TERM_CONSTANT, 0, value, NULL, NULL, NULL);
}

/* Two registers with one name would not cancel, since they differ wherever it is undefined. */
qc_value
qc_with_itself(struct qc_terms *terms, unsigned op, qc_value a)
{
   if (!(laws_of[op] & CANCELS))
      return laws_of[op] & IDEMPOTENT ? a : NULL;
   if (terms->for_source)
      return CONSTANT(0);

   qc_gather(terms, CONSTANT(0));
   return qc_term(terms, QC_TERM_ALU, op, 0, a, a, NULL);
}

qc_value
qc_select(struct qc_terms *terms, qc_value flag, bool when, qc_value value, qc_value old)
{
   /* A spill will store just the new lanes, under names that the source may not give them here. */
   if (flag->num_names > 1 || value->num_names > 1) {
      qc_foreach_name(f, flag)
      {
         for (unsigned i = 0; i < value->num_names; i++) {
            qc_value part = arm(value->names[i], f, when), none = terms->undefined;
            if (part->in_source)
               qc_gather(terms, INTERN(SELECT, 0, 0, f, when ? part : none, when ? none : part));
         }
      }
   }
   return qc_term(terms, QC_TERM_SELECT, 0, 0, flag, when ? value : old, when ? old : value);
}

qc_value
qc_within(struct qc_terms *terms, qc_value flag, bool when, qc_value value)
{
   if (terms->for_source)
      return arm(value, flag, when);
   if (value->num_names == 1 && value->is.kind != QC_TERM_SELECT)
      return value;

   qc_foreach_name(name, value)
   {
      if (name->is.kind == QC_TERM_SELECT && qc_has_name(flag, name->is.arg[0]))
         qc_gather(terms, arm(name, name->is.arg[0], when));
      qc_gather(terms, name);
   }
   return qc_gathered(terms);
}
