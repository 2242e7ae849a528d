/* SPDX-License-Identifier: MIT */

/* Runs the binary to a fixed point, and compares each block's effects with the source's.
 *
 * Each register and spill slot holds the names of the source's values that are in it. On an edge it
 * gains the name of each phi whose operand it holds, and a block starts with the names that all its
 * edges bring. Names are only ever lost, so a loop is run again until its head loses none, and a
 * fault that is met on the way is final. Nothing says where a value should be: a wrong register
 * shows as an effect or a branch whose term the source does not have.
 */

#include "qpu_check_source.h"

#include "util/ralloc.h"

struct entry {
   qc_value *values; /* for each register and spill slot, or NULL until an edge is followed */
   bool has_changed;
};

struct prover {
   struct qc_program *p;
   struct qc_machine m;
   const struct qc_summary *summaries;
   struct entry *entries;
   unsigned num_values;

   /* While an edge is followed: by each term's serial, the list of the phis that it feeds, plus 1.
    */
   unsigned *first_phi, *next_phi;
};

static qc_value *
value_at(const struct prover *v, unsigned i)
{
   return &v->m.at[i < QC_REGISTER_COUNT ? i : QC_TEMP + i - QC_REGISTER_COUNT];
}

static const char *
rule_of_history(unsigned place)
{
   switch (place) {
   case QC_SECTION:
      return "thread-section";
   case QC_VARYINGS:
      return "varying-order";
   case QC_TLB:
      return "tlb-order";
   case QC_SAMPLE_MASK:
   case QC_COVERAGE:
      return "sample-mask-order";
   case QC_VPM:
   case QC_VPM_WAITS:
      return "vpm-order";
   default:
      return "tmu-order";
   }
}

/* Blames the instruction that first made something which the source never makes. */
static bool
blame(struct qc_program *p, qc_value stray)
{
   if (stray->is.kind != QC_TERM_EVENT)
      return qc_fail(p, "dataflow", stray->ip, "uses inputs that no source instruction uses");

   /* Only the TMU's accesses are fenced by both a section and a history. */
   const bool is_tmu_fence = stray->is.tag == QC_SECTION && stray->is.arg[2];
   const unsigned history = is_tmu_fence ? QC_TMU_SEQUENCE : stray->is.tag;
   return qc_fail(p, rule_of_history(history), stray->ip,
                  "the source has no such access at this point");
}

static bool
compare_effects(struct prover *v, unsigned b)
{
   unsigned wrong_place = QC_NOWHERE;
   qc_value stray = NULL;

   for (unsigned place = QC_REGISTER_COUNT; place < QC_PLACE_COUNT; place++) {
      qc_value got = v->m.at[place];
      if (qc_has_name(got, v->summaries[b].histories[place - QC_REGISTER_COUNT]))
         continue;

      wrong_place = MIN2(wrong_place, place);
      got = got->names[0];
      if (!got->in_source && (!stray || got->first_stray->serial < stray->serial))
         stray = got->first_stray;
   }

   if (stray)
      return blame(v->p, stray);
   return wrong_place == QC_NOWHERE ||
          qc_fail(v->p, rule_of_history(wrong_place), MAX2(v->p->blocks[b].end, 1) - 1,
                  "the block lacks an access, or misplaces one");
}

/* A phi that is undefined on the way into a loop may be anywhere that the loop writes. Leaving it
 * out of the rest of the register file keeps the first trip's sets small.
 */
static uint64_t
registers_left_alone(const struct qc_program *p, const struct qc_block *block)
{
   if (!block->loop_end)
      return 0;

   uint64_t written = 1; /* rf0 has implicit writes */
   for (unsigned ip = block->start; ip < p->blocks[block->loop_end - 1].end; ip++) {
      const struct qc_instr *instr = &p->code[ip];
      const unsigned dests[] = {instr->alu[0].dest, instr->alu[1].dest, instr->signal_dest};
      for (unsigned i = 0; i < ARRAY_SIZE(dests); i++)
         written |= dests[i] < QC_R0 ? BITFIELD64_BIT(dests[i]) : 0;
   }
   return ~written;
}

static void
gather_phis(struct prover *v, unsigned to, qc_value operand)
{
   for (unsigned i = operand->in_source ? v->first_phi[operand->serial] : 0; i;
        i = v->next_phi[i - 1])
      qc_gather(&v->m.terms, v->summaries[to].values[i - 1]);
}

static void
arrive_first(struct prover *v, unsigned to, const qc_value *brought)
{
   const struct qc_block *block = &v->p->blocks[to];
   struct qc_terms *terms = &v->m.terms;
   const uint64_t left_alone = registers_left_alone(v->p, block);

   for (unsigned i = 0; i < block->num_live; i++) {
      if (qc_is_phi_of(v->summaries[to].values[i], to)) {
         v->next_phi[i] = v->first_phi[brought[i]->serial];
         v->first_phi[brought[i]->serial] = i + 1;
      }
   }

   for (unsigned i = 0; i < v->num_values; i++) {
      qc_value value = *value_at(v, i);
      qc_foreach_name(name, value)
      {
         if (name != terms->undefined)
            gather_phis(v, to, name);
      }
      if (i >= QC_R0 || !(left_alone & BITFIELD64_BIT(i)))
         gather_phis(v, to, terms->undefined);

      if (terms->gathered.size) {
         qc_foreach_name(name, value) qc_gather(terms, name);
         value = qc_gathered(terms);
      }
      v->entries[to].values[i] = value;
   }

   for (unsigned i = 0; i < block->num_live; i++)
      v->first_phi[brought[i]->serial] = 0;
}

static void
arrive_again(struct prover *v, unsigned to, const qc_value *brought)
{
   struct entry *entry = &v->entries[to];

   for (unsigned i = 0; i < v->num_values; i++) {
      qc_value value = *value_at(v, i), before = entry->values[i];
      if (value == before && before->num_names == 1 && !qc_is_phi_of(before, to))
         continue;

      qc_foreach_name(name, before)
      {
         if (qc_is_phi_of(name, to) ? qc_has_name(value, brought[name->is.tag])
                                    : value == before || qc_has_name(value, name))
            qc_gather(&v->m.terms, name);
      }

      qc_value after = qc_gathered(&v->m.terms);
      if (after->num_names < before->num_names || (after->num_names == 1 && after != before)) {
         entry->values[i] = after;
         entry->has_changed = true;
      }
   }
}

static void
follow_edge(struct prover *v, unsigned to, const qc_value *brought)
{
   if (to == QC_NO_BLOCK)
      return;

   struct entry *entry = &v->entries[to];
   const bool is_first = !entry->values;
   if (is_first)
      entry->values = linear_alloc_array(v->m.terms.pool, qc_value, v->num_values);

   if (v->summaries[to].num_edges == 1 && !v->p->blocks[to].loop_end) {
      for (unsigned i = 0; i < v->num_values; i++)
         entry->values[i] = *value_at(v, i);
   } else if (is_first) {
      arrive_first(v, to, brought);
   } else {
      arrive_again(v, to, brought);
   }
}

static bool
prove_block(struct prover *v, unsigned b)
{
   struct qc_program *p = v->p;
   const struct qc_block *block = &p->blocks[b];
   const struct qc_summary *summary = &v->summaries[b];

   v->entries[b].has_changed = false;
   for (unsigned i = 0; i < v->num_values; i++)
      *value_at(v, i) = v->entries[b].values[i];
   qc_start_block(&v->m, b);

   if (!qc_run(&v->m, p->code, block->start, block->own_end) || !compare_effects(v, b))
      return false;

   if (summary->branch_flag && !qc_has_name(v->m.branch_flag, summary->branch_flag)) {
      qc_value flag = v->m.branch_flag->names[0];
      return flag->in_source ? qc_fail(p, "branch-condition", block->end - 1 - QC_BRANCH_SLOTS,
                                       "the branch tests the wrong flags")
                             : blame(p, flag->first_stray);
   }
   follow_edge(v, block->taken, summary->leaves[0]);

   /* The copied slots belong to the target when the branch is taken, and must be harmless if not.
    */
   if (block->fallthrough != QC_NO_BLOCK && block->own_end < block->end &&
       (!qc_run(&v->m, p->code, block->own_end, block->end) || !compare_effects(v, b)))
      return false;
   follow_edge(v, block->fallthrough, summary->leaves[1]);
   return true;
}

bool
qc_check_meaning(struct qc_program *p)
{
   struct prover *v = rzalloc(p->mem_ctx, struct prover);
   qc_value *start;

   v->p = p;
   qc_machine_init(&v->m, p);
   v->summaries = qc_run_source(&v->m, &start);
   if (!v->summaries)
      return false;

   v->entries = rzalloc_array(v, struct entry, p->num_blocks);
   v->num_values = QC_REGISTER_COUNT + v->m.num_slots;
   v->first_phi = rzalloc_array(v, unsigned, v->m.terms.count);
   v->next_phi = ralloc_array(v, unsigned, QC_TEMP + p->source->num_temps);

   v->m.terms.for_source = false;
   qc_start_program(&v->m);
   follow_edge(v, 0, start);

   for (unsigned b = 0; b < p->num_blocks;) {
      if (v->entries[b].values && !prove_block(v, b))
         return false;

      const unsigned head = p->blocks[b++].taken;
      if (head < b && p->blocks[head].loop_end == b && v->entries[head].has_changed)
         b = head;
   }
   return true;
}
