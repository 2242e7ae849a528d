/* SPDX-License-Identifier: MIT */

/* Splits the live ranges of a shader that must spill.
 *
 * The allocator spills a whole value: after each write, and with a fill before each read. It takes
 * those that are long and seldom touched. So this plays the shader through with the registers that
 * there are, evicting the value whose next use is furthest off (Belady, 1966). An evicted value
 * gets a *spill copy*, which is written once, and each run of uses after an eviction reads a copy
 * of that. The spill copies are then what the allocator spills.
 */

#include "util/u_dynarray.h"
#include "motion.h"
#include "rewrite.h"

struct touch {
   uint32_t value;
   uint32_t next; /* of the same value, or SCHED_NONE */
   nir_block *block;
   nir_instr *instr; /* NULL for the branch that follows the block */
   bool reloads;     /* the value was evicted before this */
};

struct range {
   nir_scalar origin;   /* a result or a decl_reg; no def if the value cannot be split */
   uint32_t next, last; /* touches */
   bool resident, evicted;

   nir_cursor spill_place;
   bool spill_is_copy;
   nir_scalar spill, name; /* no def until the first reload */
};

struct splitter {
   struct nir_sched_rewriter rewriter; /* first, for the cast */
   struct nir_sched_function *f;
   struct range *ranges; /* by value */
   struct util_dynarray touches;
   uint32_t *block_start; /* by block, and one more: its first touch */
   unsigned fills;
   struct touch at; /* the reader in hand */
};

static struct touch *
touch_at(const struct splitter *s, uint32_t index)
{
   return util_dynarray_element(&s->touches, struct touch, index);
}

static uint32_t
touch_count(const struct splitter *s)
{
   return util_dynarray_num_elements(&s->touches, struct touch);
}

static void
add_touch(void *ctx, uint32_t value, UNUSED uint32_t size)
{
   struct splitter *s = ctx;
   struct range *range = &s->ranges[value];
   struct touch *last = range->last == SCHED_NONE ? NULL : touch_at(s, range->last);
   if (last && last->instr == s->at.instr && last->block == s->at.block)
      return;

   *(last ? &last->next : &range->next) = range->last = touch_count(s);
   s->at.value = value;
   struct touch *touch = util_dynarray_grow(&s->touches, struct touch, 1);
   *touch = s->at;
}

/* A register's spill copy needs a block that follows all its stores and leads to all its loads. */
static void
describe_register(struct splitter *s, nir_intrinsic_instr *decl)
{
   if (nir_intrinsic_num_components(decl) != 1 || nir_intrinsic_num_array_elems(decl) ||
       nir_intrinsic_bit_size(decl) != 32)
      return;

   nir_block *block = NULL;
   uint32_t last_store = 0;
   nir_foreach_use (use, &decl->def) {
      nir_instr *access = nir_src_parent_instr(use);
      if (nir_is_store_reg(nir_instr_as_intrinsic(access)))
         last_store = MAX2(last_store, access->block->index);
      else if (nir_sched_info(s->f, access)->role == NIR_SCHED_REG_READ)
         block = nir_dominance_lca(block, access->block);
      else
         return;
   }
   if (!block || block->index <= last_store)
      return;
   while (block->imm_dom->index > last_store)
      block = block->imm_dom;

   struct range *range = &s->ranges[nir_sched_info(s->f, &decl->instr)->value];
   range->origin = nir_get_scalar(&decl->def, 0);
   range->spill_place = nir_after_phis(block);
   range->spill_is_copy = true;
}

/* A back end may look at what made one of these, such as barycentrics, and not at its value. */
static bool
is_handle(nir_instr *instr)
{
   const nir_intrinsic_instr *intr = nir_sched_as_intrinsic(instr);
   return instr->type == nir_instr_type_deref ||
          (intr && nir_intrinsic_infos[intr->intrinsic].dest_components > 1);
}

static void
describe_results(struct splitter *s, nir_instr *instr)
{
   const struct nir_sched_instr *info = nir_sched_info(s->f, instr);
   nir_intrinsic_instr *intr = nir_sched_as_intrinsic(instr);
   nir_def *def = nir_instr_def(instr);
   if (intr && intr->intrinsic == nir_intrinsic_decl_reg) {
      describe_register(s, intr);
   } else if (def && def->bit_size == 32 && !is_handle(instr) &&
              (info->role == NIR_SCHED_NODE || info->role == NIR_SCHED_VARYING)) {
      for (unsigned c = 0; c < def->num_components; c++) {
         struct range *range = &s->ranges[info->value + c];
         if (!range->origin.def) {
            range->origin = nir_get_scalar(def, c);
            range->spill_place = nir_after_block_before_jump(instr->block);
         }
      }
   }
}

static void
list_touches(struct splitter *s)
{
   for (uint32_t value = 0; value < s->f->value_count; value++)
      s->ranges[value] = (struct range){.next = SCHED_NONE, .last = SCHED_NONE};

   nir_foreach_block (block, s->f->impl) {
      s->block_start[block->index] = touch_count(s);
      s->at = (struct touch){.next = SCHED_NONE, .block = block};
      nir_foreach_instr (instr, block) {
         describe_results(s, instr);
         s->at.instr = instr;
         if (nir_sched_info(s->f, instr)->role == NIR_SCHED_NODE)
            nir_sched_foreach_value(s->f, instr, add_touch, s);
      }
      s->at.instr = NULL;
      nir_sched_foreach_branch_value(s->f, block, add_touch, s);
   }
   s->block_start[s->f->impl->num_blocks] = touch_count(s);
}

/* One with no touch to come may still be wanted: on a loop's next turn, or as a colour. */
static uint32_t
next_need(const struct splitter *s, uint32_t value)
{
   const uint32_t next = s->ranges[value].next;
   return next != SCHED_NONE ? next : s->block_start[s->f->values[value].end / 2];
}

/* Takes the dead out of `residents`, or failing that the one that is wanted last. */
static uint32_t
make_room(struct splitter *s, uint32_t *residents, uint32_t count, uint32_t now)
{
   uint32_t kept = 0, furthest = 0;
   for (uint32_t i = 0; i < count; i++) {
      const uint32_t need = next_need(s, residents[i]);
      if (need <= now)
         continue;
      residents[kept] = residents[i];
      if (need > next_need(s, residents[furthest]))
         furthest = kept;
      kept++;
   }
   if (kept < count)
      return kept;

   struct range *victim = &s->ranges[residents[furthest]];
   assert(victim->resident);
   victim->resident = false;
   if (victim->next != SCHED_NONE)
      victim->evicted = touch_at(s, victim->next)->reloads = true;
   residents[furthest] = residents[--count];
   return count;
}

static void
find_evictions(struct splitter *s, uint32_t registers)
{
   uint32_t *residents = ralloc_array(s->f, uint32_t, registers), count = 0;
   /* Fragment inputs come first, as they are live from entry. */
   for (uint32_t i = 0; i < NIR_SCHED_VARYING_VALUES + touch_count(s); i++) {
      const bool entering = i < NIR_SCHED_VARYING_VALUES;
      const uint32_t now = sched_excess(i, NIR_SCHED_VARYING_VALUES);
      const uint32_t value = entering ? i : touch_at(s, now)->value;
      struct range *range = &s->ranges[value];
      if (!range->resident && range->next != SCHED_NONE) {
         if (count == registers)
            count = make_room(s, residents, count, now);
         assert(count < registers);
         residents[count++] = value;
         range->resident = true;
      }
      if (!entering)
         range->next = touch_at(s, now)->next;
   }
}

static nir_cursor
before(const struct touch *touch)
{
   return touch->instr ? nir_before_instr(touch->instr) : nir_after_block(touch->block);
}

static bool
has_name(const struct splitter *s, const struct range *range, nir_block *block)
{
   return range->name.def &&
          nir_sched_reaches(s->f, nir_sched_producer(range->name.def)->block, block);
}

/* Settles what the value is called at this touch. */
static void
choose_name(struct splitter *s, const struct touch *touch)
{
   struct range *range = &s->ranges[touch->value];
   if (!range->evicted || !range->origin.def)
      return;
   nir_block *spill_block = nir_cursor_current_block(range->spill_place);
   nir_instr *origin = nir_sched_producer(range->origin.def);
   if (touch->instr == origin || !nir_sched_reaches(s->f, spill_block, touch->block))
      return;

   /* A value that goes unread until its eviction is spilled as it is. Any other is copied late,
    * so as not to wait for a lookup.
    */
   if (!range->spill.def && !touch->reloads) {
      if (touch->block == origin->block)
         range->spill_place = before(touch);
      range->spill_is_copy = true;
      return;
   }
   if (!range->spill.def)
      range->spill = range->spill_is_copy
                        ? nir_sched_copy(&s->rewriter, range->origin, range->spill_place)
                        : range->origin;
   else if (!touch->reloads && has_name(s, range, touch->block))
      return;

   const struct touch *next = touch->next == SCHED_NONE ? NULL : touch_at(s, touch->next);
   const bool shared = next && !next->reloads && nir_sched_reaches(s->f, touch->block, next->block);
   s->fills++;
   range->name = shared ? nir_sched_copy(&s->rewriter, range->spill, before(touch)) : range->spill;
}

static nir_scalar
substitute(struct nir_sched_rewriter *r, nir_scalar original)
{
   const struct splitter *s = (struct splitter *)r;
   const struct range *range =
      &s->ranges[nir_sched_def_info(s->f, original.def)->value + original.comp];
   const bool renamed = range->origin.def == original.def && range->name.def != original.def &&
                        has_name(s, range, s->at.block);
   return renamed ? range->name : (nir_scalar){0};
}

static unsigned
split_function(struct nir_sched_function *f, UNUSED const struct sched_run *run,
               const void *registers)
{
   nir_metadata_require(f->impl, nir_metadata_control_flow);
   struct splitter s = {
      .rewriter = {f, nir_builder_create(f->impl), substitute},
      .f = f,
      .ranges = ralloc_array(f, struct range, f->value_count),
      .block_start = ralloc_array(f, uint32_t, f->impl->num_blocks + 1),
   };
   util_dynarray_init(&s.touches, f);
   list_touches(&s);
   find_evictions(&s, *(const unsigned *)registers);

   bool named = false;
   for (uint32_t i = 0; i < touch_count(&s); i++) {
      s.at = *touch_at(&s, i);
      choose_name(&s, &s.at);
      named |= s.ranges[s.at.value].name.def != NULL;

      const struct touch *next = i + 1 < touch_count(&s) ? touch_at(&s, i + 1) : NULL;
      if (!named || (next && next->instr == s.at.instr && next->block == s.at.block))
         continue;
      nir_sched_rewrite_reader(&s.rewriter, s.at.block, s.at.instr);
      named = false;
   }
   return s.fills;
}

unsigned
nir_sched_split(nir_shader *shader, unsigned registers)
{
   assert(registers > 0);
   return nir_sched_rewrite_shader(shader, SCHED_PASS_NIR, split_function, &registers);
}
