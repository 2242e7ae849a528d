/* SPDX-License-Identifier: MIT */

/* Which of the source's places carry a value into each block. A write to some lanes or to one half
 * keeps the old value alive. An error here can fail a proof, but never fake one: a place that is
 * missed at a loop's head is compared on the way back.
 */

#include "qpu_check_program.h"

#include "util/bitset.h"
#include "util/ralloc.h"

/* The sets hold the registers, and then only the temps that some block reads before writing. */
struct liveness {
   unsigned *number_of, *place_of, *overwritten_in;
   unsigned count, words;
   BITSET_WORD *live, *overwritten, *written; /* for each block, or NULL while numbering */
};

static bool
holds_value(unsigned place)
{
   return place < QC_REGISTER_COUNT || (place >= QC_TEMP && place < QC_PORT);
}

static void
note_read(struct liveness *l, unsigned b, unsigned place)
{
   if (!holds_value(place) || l->overwritten_in[place] == b + 1)
      return;

   if (l->live) {
      BITSET_SET(l->live + b * l->words, l->number_of[place] - 1);
   } else if (!l->number_of[place]) {
      l->place_of[l->count] = place;
      l->number_of[place] = ++l->count;
   }
}

static void
note_write(struct liveness *l, unsigned b, unsigned place, bool is_partial)
{
   if (!holds_value(place))
      return;

   if (is_partial)
      note_read(l, b, place);
   else
      l->overwritten_in[place] = b + 1;

   if (l->live && l->number_of[place]) {
      BITSET_SET(l->written + b * l->words, l->number_of[place] - 1);
      if (!is_partial)
         BITSET_SET(l->overwritten + b * l->words, l->number_of[place] - 1);
   }
}

static void
scan(const struct qc_program *p, struct liveness *l)
{
   memset(l->overwritten_in, 0, (QC_TEMP + p->source->num_temps) * sizeof(unsigned));

   for (unsigned b = 0; b < p->num_blocks; b++) {
      /* Every block is taken to use these. No loop may change rtop, which is then known to be 0. */
      note_read(l, b, QC_RTOP);
      for (unsigned place = QC_FLAG_A; place <= QC_UNIFA; place++)
         note_write(l, b, place, true);

      for (unsigned i = p->blocks[b].source_start; i < p->blocks[b].source_end; i++) {
         const struct qc_instr *instr = &p->source_code[i];
         for (const struct qc_alu *alu = instr->alu; alu < instr->alu + 2; alu++) {
            for (unsigned s = 0; s < alu->num_srcs; s++)
               note_read(l, b, alu->src[s].place);
            note_write(l, b, alu->dest, alu->cond || alu->pack);
         }
         note_write(l, b, instr->signal_dest, false);
      }
   }
}

static bool
inherit(struct liveness *l, unsigned b, unsigned successor)
{
   BITSET_WORD grew = 0;

   for (unsigned w = 0; w < l->words && successor != QC_NO_BLOCK; w++) {
      BITSET_WORD *live = &l->live[b * l->words + w];
      const BITSET_WORD out = l->live[successor * l->words + w] & ~l->overwritten[b * l->words + w];
      grew |= out & ~*live;
      *live |= out;
   }
   return grew;
}

/* A temp that is only ever written in part is live back to the start, but holds nothing there. */
static void
list_live_places(struct qc_program *p, struct liveness *l)
{
   BITSET_WORD *defined = rzalloc_array(l, BITSET_WORD, l->words);
   BITSET_WORD *carried = ralloc_array(l, BITSET_WORD, l->words);
   for (unsigned place = 0; place < QC_REGISTER_COUNT; place++) {
      if (l->number_of[place])
         BITSET_SET(defined, l->number_of[place] - 1);
   }

   for (unsigned b = 0; b < p->num_blocks; b++) {
      struct qc_block *block = &p->blocks[b];
      BITSET_WORD *live = l->live + b * l->words;

      for (unsigned w = 0; w < l->words; w++) {
         carried[w] = 0;
         for (unsigned inside = b; inside < block->loop_end; inside++)
            carried[w] |= l->written[inside * l->words + w];
         defined[w] |= carried[w];
         live[w] &= defined[w];
         defined[w] |= l->written[b * l->words + w];
         block->num_live += util_bitcount(live[w]);
      }

      block->live = ralloc_array(p->mem_ctx, unsigned, block->num_live);
      unsigned i, last = block->num_live;
      BITSET_FOREACH_SET (i, live, l->count)
         block->live[BITSET_TEST(carried, i) ? block->num_carried++ : --last] = l->place_of[i];
   }
}

void
qc_find_live_places(struct qc_program *p)
{
   const unsigned num_places = QC_TEMP + p->source->num_temps;
   struct liveness *l = rzalloc(NULL, struct liveness);

   l->number_of = rzalloc_array(l, unsigned, num_places);
   l->place_of = ralloc_array(l, unsigned, num_places);
   l->overwritten_in = ralloc_array(l, unsigned, num_places);
   scan(p, l);

   l->words = BITSET_WORDS(l->count);
   l->live = rzalloc_array(l, BITSET_WORD, (size_t)l->words * p->num_blocks);
   l->overwritten = rzalloc_array(l, BITSET_WORD, (size_t)l->words * p->num_blocks);
   l->written = rzalloc_array(l, BITSET_WORD, (size_t)l->words * p->num_blocks);
   /* In straight code, what was numbered is what is live. */
   if (p->num_blocks > 1 || p->blocks[0].loop_end)
      scan(p, l);
   else
      BITSET_SET_RANGE(l->live, 0, l->count - 1);

   /* One sweep for each level of loop nesting, and one to see that nothing grows. */
   bool grew;
   do {
      grew = false;
      for (unsigned b = p->num_blocks; b-- > 0;) {
         grew |= inherit(l, b, p->blocks[b].taken);
         grew |= inherit(l, b, p->blocks[b].fallthrough);
      }
   } while (grew);

   list_live_places(p, l);
   ralloc_free(l);
}
