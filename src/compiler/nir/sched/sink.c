/* SPDX-License-Identifier: MIT */

/* Lowers the pressure from block to block, which no order of a block can change.
 *
 * A value that is cheap to compute from what is live anyway is *sunk*: each later block that reads
 * it computes it again. A result that the back end holds whole is *trimmed*: later blocks read
 * copies of the components that they need. The values that cost the least for each register go
 * first, by the loop depth of their readers, and only until every block's entry fits.
 *
 * nir_opt_sink() moves a value to one place and never into a loop, so it cannot free a register
 * there, and it does not look at pressure.
 */

#include "sched/solve.h"
#include "sched/sort.h"
#include "motion.h"
#include "rewrite.h"

/* The most instructions to compute a value again, which also bounds the recursion. */
#define MAX_RECIPE 6
#define NO_RECIPE  (MAX_RECIPE + 1)

enum treatment {
   KEPT,
   SUNK,
   TRIMMED,
};

struct result {
   nir_def *def;
   uint32_t end;      /* the time of its last component's last use */
   uint32_t recipe;   /* instructions */
   uint32_t readers;  /* the weights of the later blocks that read it */
   uint32_t seen;     /* one more than the last block that read it */
   unsigned held;     /* see nir_sched_room.footprint */
   bool lanes_shared; /* a reader looks at other lanes, which may not run where it does */
   enum treatment treatment;
   nir_def *again; /* its latest repetition */
};

struct sinker {
   struct nir_sched_rewriter rewriter; /* first, for the cast */
   struct nir_sched_function *f;
   const struct nir_sched_room *room;
   struct result *results; /* by nir_instr.index */
   uint32_t *owner;        /* by value: its result, or 0 */
   nir_scalar *copies;     /* by value */
   int32_t *pressure;      /* by block, on entry */
   uint32_t crowded;       /* the blocks where that is too high */
   uint64_t work;
   bool reckless; /* the policy `illegal`: any load is taken to be constant */

   /* For callbacks. */
   nir_block *block;
   nir_instr *instr;
   uint32_t end, strangers;
};

static struct result *
result_of(const struct sinker *s, nir_def *def)
{
   return &s->results[nir_sched_producer(def)->index];
}

static nir_block *
block_of(const struct result *result)
{
   return nir_sched_producer(result->def)->block;
}

static uint32_t
weight(const struct sinker *s, const nir_block *block)
{
   return sched_loop_weight(s->f->blocks[block->index].loop_depth);
}

/* Whether it gives the same result at any place, and takes about one instruction. */
static bool
is_cheap(const struct sinker *s, nir_instr *instr)
{
   nir_intrinsic_instr *intr = nir_sched_as_intrinsic(instr);
   if (!intr)
      return instr->type == nir_instr_type_alu;
   if (s->reckless)
      return true;
   if (intr->intrinsic == nir_intrinsic_load_ubo)
      return nir_src_is_const(intr->src[0]) && nir_src_is_const(intr->src[1]);
   if (intr->intrinsic != nir_intrinsic_load_interpolated_input || !s->f->fragment)
      return false;
   const nir_intrinsic_instr *weights = nir_src_as_intrinsic(intr->src[0]);
   return weights && weights->intrinsic == nir_intrinsic_load_barycentric_pixel;
}

static bool
reads_own_lane_only(nir_instr *instr)
{
   if (!instr || instr->type == nir_instr_type_alu)
      return true;
   if (instr->type == nir_instr_type_tex)
      return !nir_tex_instr_has_implicit_derivative(nir_instr_as_tex(instr));

   nir_intrinsic_instr *intr = nir_sched_as_intrinsic(instr);
   return intr && (nir_is_store_reg(intr) || nir_sched_condition_of(instr) ||
                   nir_intrinsic_has_io_semantics(intr) || nir_intrinsic_has_access(intr) ||
                   nir_intrinsic_has_align_mul(intr));
}

/* Changes the pressure at each entry to a block after time `from`, up to time `to`. */
static void
change_pressure(struct sinker *s, uint32_t from, uint32_t to, int32_t change)
{
   const int32_t limit = (int32_t)s->room->registers;
   for (uint32_t b = from / 2 + 1; b <= to / 2 && b < s->f->impl->num_blocks; b++, s->work++) {
      s->crowded += (s->pressure[b] + change > limit) - (s->pressure[b] > limit);
      s->pressure[b] += change;
   }
}

static bool
crosses_crowd(struct sinker *s, const struct result *result)
{
   const uint32_t end = MIN2(result->end / 2 + 1, s->f->impl->num_blocks);
   for (uint32_t b = block_of(result)->index + 1; b < end; b++, s->work++) {
      if (s->pressure[b] > (int32_t)s->room->registers)
         return true;
   }
   return false;
}

/* Returns whether any block is crowded. */
static bool
measure_pressure(struct sinker *s)
{
   struct nir_sched_function *f = s->f;
   nir_foreach_block (block, f->impl) {
      nir_foreach_instr (instr, block) {
         const struct nir_sched_instr *info = nir_sched_info(f, instr);
         struct result *result = &s->results[instr->index];
         nir_def *def = nir_instr_def(instr);
         /* A constant is free only where its reader can hold it, and always free to repeat. */
         if (instr->type == nir_instr_type_load_const)
            *result = (struct result){.def = def, .treatment = SUNK};
         if (!def || (info->role != NIR_SCHED_NODE && info->role != NIR_SCHED_VARYING))
            continue;

         const int footprint = s->room->footprint ? s->room->footprint(instr) : -1;
         struct nir_sched_value *values = &f->values[info->value];
         *result = (struct result){.def = def, .recipe = NO_RECIPE, .held = MAX2(footprint, 0)};
         for (unsigned c = 0; c < def->num_components; c++) {
            values[c].size = footprint < 0 ? values[c].size : 0;
            s->owner[info->value + c] = info->role == NIR_SCHED_NODE ? instr->index : 0;
            result->end = MAX2(result->end, values[c].end);
         }
         if (result->held) {
            s->pressure[block->index + 1] += (int32_t)result->held;
            s->pressure[MAX2(result->end / 2, block->index) + 1] -= (int32_t)result->held;
         }
      }
   }
   for (uint32_t v = 0; v < f->value_count; v++) {
      s->pressure[f->values[v].start / 2 + 1] += (int32_t)f->values[v].size;
      s->pressure[f->values[v].end / 2 + 1] -= (int32_t)f->values[v].size;
   }
   for (uint32_t b = 1; b < f->impl->num_blocks; b++) {
      s->pressure[b] += s->pressure[b - 1];
      s->crowded += s->pressure[b] > (int32_t)s->room->registers;
   }
   return s->crowded > 0;
}

static uint32_t
peak_pressure(const struct sinker *s)
{
   int32_t peak = 0;
   for (uint32_t b = 0; b < s->f->impl->num_blocks; b++)
      peak = MAX2(peak, s->pressure[b]);
   return (uint32_t)peak;
}

static struct result *
owner_of(const struct sinker *s, uint32_t value)
{
   return s->owner[value] ? &s->results[s->owner[value]] : NULL;
}

static void
note_read(void *ctx, uint32_t value, UNUSED uint32_t size)
{
   struct sinker *s = ctx;
   struct result *result = owner_of(s, value);
   if (!result || block_of(result) == s->block)
      return;

   if (!nir_sched_reaches(s->f, block_of(result), s->block))
      result->recipe = NO_RECIPE;
   result->lanes_shared |= !reads_own_lane_only(s->instr);
   if (result->seen != s->block->index + 1)
      result->readers += weight(s, s->block);
   result->seen = s->block->index + 1;
}

/* To keep one operand alive instead gains nothing at first, but its next reader's sinking does. */
static void
add_ingredient(void *ctx, uint32_t value, UNUSED uint32_t size)
{
   struct sinker *s = ctx;
   struct result *result = &s->results[s->instr->index], *operand = owner_of(s, value);
   if (operand == result || (!s->f->values[value].size && !(operand && operand->held)))
      return;

   if (operand && operand->recipe < NO_RECIPE)
      result->recipe += operand->recipe;
   else if (s->f->values[value].end < result->end &&
            (s->strangers++ || (operand && list_is_singular(&operand->def->uses))))
      result->recipe = NO_RECIPE;
}

/* A register may have changed by the time of the reader. */
static bool
is_lasting(nir_src *src, void *data)
{
   const struct sinker *s = data;
   return nir_sched_def_info(s->f, src->ssa)->role != NIR_SCHED_REG_READ &&
          nir_sched_reaches(s->f, nir_sched_producer(src->ssa)->block, s->block);
}

static void
find_recipes(struct sinker *s)
{
   nir_foreach_block (block, s->f->impl) {
      s->block = block;
      nir_foreach_instr (instr, block) {
         if (nir_sched_info(s->f, instr)->role != NIR_SCHED_NODE)
            continue;
         s->instr = instr;
         s->strangers = 0;
         struct result *result = &s->results[instr->index];
         if (result->def && !result->held && is_cheap(s, instr) &&
             nir_foreach_src(instr, is_lasting, s))
            result->recipe = 1;
         nir_sched_foreach_value(s->f, instr, note_read, s);
         if (result->recipe == 1)
            nir_sched_foreach_value(s->f, instr, add_ingredient, s);
      }
      s->instr = NULL;
      nir_sched_foreach_branch_value(s->f, block, note_read, s);
   }
}

static bool
can_sink(const struct result *result)
{
   return result && result->recipe < NO_RECIPE && !result->lanes_shared;
}

static void sink(struct sinker *s, struct result *result, uint32_t end);

/* The value must now be at hand until s->end. */
static void
supply(void *ctx, uint32_t index, UNUSED uint32_t size)
{
   struct sinker *s = ctx;
   struct result *operand = owner_of(s, index);
   struct nir_sched_value *value = &s->f->values[index];
   if (operand == &s->results[s->instr->index] || value->end >= s->end)
      return;

   if (can_sink(operand)) {
      sink(s, operand, s->end);
   } else if (operand && operand->held && operand->treatment == KEPT) {
      change_pressure(s, operand->end, s->end, (int32_t)operand->held);
      operand->end = MAX2(operand->end, s->end);
   } else {
      change_pressure(s, value->end, s->end, (int32_t)value->size);
   }
   value->end = s->end;
}

static void
sink(struct sinker *s, struct result *result, uint32_t end)
{
   nir_instr *instr = nir_sched_producer(result->def), *outer = s->instr;
   assert(can_sink(result) && !result->held);
   const uint32_t outer_end = s->end;
   struct nir_sched_value *values = &s->f->values[nir_sched_info(s->f, instr)->value];
   for (unsigned c = 0; c < result->def->num_components && result->treatment == KEPT; c++)
      change_pressure(s, values[c].start, values[c].end, -(int32_t)values[c].size);
   result->treatment = SUNK;

   s->instr = instr;
   s->end = result->end = MAX2(result->end, end);
   nir_sched_foreach_value(s->f, instr, supply, s);
   s->instr = outer;
   s->end = outer_end;
}

static void
trim(struct sinker *s, struct result *result)
{
   struct nir_sched_value *values = &s->f->values[nir_sched_def_info(s->f, result->def)->value];
   assert(result->held && result->treatment == KEPT);
   const uint32_t start = 2 * block_of(result)->index + 1;
   change_pressure(s, start, result->end, -(int32_t)result->held);
   for (unsigned c = 0; c < result->def->num_components; c++) {
      values[c].size = 1;
      change_pressure(s, start, values[c].end, 1);
   }
   result->treatment = TRIMMED;
}

/* What it adds to the running time, for each register that it frees. */
static uint32_t
price(const struct sinker *s, const struct result *result)
{
   return result->held ? weight(s, block_of(result)) : result->recipe * result->readers;
}

static void
choose_treatments(struct sinker *s, uint32_t instr_count)
{
   uint32_t *candidates = ralloc_array(s->f, uint32_t, instr_count);
   uint32_t *prices = ralloc_array(s->f, uint32_t, instr_count), count = 0;
   for (uint32_t i = 0; i < instr_count; i++) {
      const struct result *result = &s->results[i];
      if (result->readers && (can_sink(result) || (result->held && !result->lanes_shared))) {
         candidates[count++] = i;
         prices[i] = price(s, result);
      }
   }
   sched_sort(candidates, count, prices);

   for (uint32_t i = 0;
        i < count && s->crowded && s->work < (uint64_t)SCHED_DEFAULT_BUDGET * instr_count; i++) {
      struct result *result = &s->results[candidates[i]];
      if (result->treatment != KEPT || !crosses_crowd(s, result))
         continue;
      if (result->held)
         trim(s, result);
      else
         sink(s, result, 0);
   }
}

static nir_scalar
substitute(struct nir_sched_rewriter *r, nir_scalar original)
{
   struct sinker *s = (struct sinker *)r;
   struct result *result = result_of(s, original.def);
   if (result->treatment == KEPT || block_of(result) == s->block)
      return (nir_scalar){0};

   if (result->treatment == TRIMMED) {
      nir_scalar *copy = &s->copies[nir_sched_def_info(s->f, original.def)->value + original.comp];
      if (!copy->def)
         *copy = nir_sched_copy(r, original, nir_after_block_before_jump(block_of(result)));
      return *copy;
   }

   if (!result->again || nir_sched_producer(result->again)->block != s->block)
      result->again = nir_sched_repeat(r, nir_sched_producer(original.def));
   return nir_get_scalar(result->again, original.comp);
}

static unsigned
sink_function(struct nir_sched_function *f, const struct sched_run *run, const void *room)
{
   if (f->impl->num_blocks == 1)
      return 0;

   const uint32_t instr_count = nir_impl_last_block(f->impl)->end_ip;
   struct sinker s = {
      .rewriter = {f, nir_builder_create(f->impl), substitute},
      .f = f,
      .room = room,
      .reckless = run->policy == SCHED_POLICY_ILLEGAL,
      .results = rzalloc_array(f, struct result, instr_count),
      .owner = rzalloc_array(f, uint32_t, f->value_count),
      .pressure = rzalloc_array(f, int32_t, f->impl->num_blocks + 2),
   };
   if (!measure_pressure(&s))
      return 0;

   nir_metadata_require(f->impl, nir_metadata_control_flow);
   find_recipes(&s);
   const uint32_t before = peak_pressure(&s);
   choose_treatments(&s, instr_count);
   const uint32_t after = peak_pressure(&s);
   if (after > s.room->useless_pressure || after >= before)
      return 0;

   /* From the end, so that what is computed again still has its first operands. */
   s.copies = rzalloc_array(f, nir_scalar, f->value_count);
   nir_foreach_block_reverse (block, f->impl) {
      s.block = block;
      nir_foreach_instr (instr, block) {
         /* A trimmed result's copies are new, and so have no number. */
         if (instr->index && nir_sched_info(f, instr)->role == NIR_SCHED_NODE)
            nir_sched_rewrite_reader(&s.rewriter, block, instr);
      }
      nir_sched_rewrite_reader(&s.rewriter, block, NULL);
   }
   return 1;
}

bool
nir_sched_sink(nir_shader *shader, const struct nir_sched_room *room)
{
   return nir_sched_rewrite_shader(shader, room->pass, sink_function, room);
}
