/* SPDX-License-Identifier: MIT */

/* Runs each block of the source once, in order, and so puts it in SSA form. A live place gets a phi
 * where two edges bring it different terms, and at the head of each loop that writes it.
 */

#include "qpu_check_source.h"

#include "util/ralloc.h"

static qc_value
phi(struct qc_machine *m, unsigned b, unsigned index)
{
   return qc_term(&m->terms, QC_TERM_PHI, index, b, NULL, NULL, NULL);
}

/* Returns what the edge brings, or NULL if it comes back to a block that did not expect that. */
static qc_value *
follow_edge(struct qc_machine *m, struct qc_summary *summary, unsigned to, bool goes_back)
{
   const struct qc_block *block = &m->p->blocks[to];
   qc_value *brought = linear_alloc_array(m->terms.pool, qc_value, 2 * block->num_live);

   if (!summary->is_reached && goes_back)
      return NULL;
   if (!summary->is_reached)
      summary->values = brought + block->num_live;

   for (unsigned i = 0; i < block->num_live; i++) {
      qc_value *value = &summary->values[i];
      brought[i] = m->at[block->live[i]];

      if (!summary->is_reached) {
         *value = i < block->num_carried ? phi(m, to, i) : brought[i];
      } else if (*value != brought[i] && !qc_is_phi_of(*value, to)) {
         if (goes_back)
            return NULL;
         *value = phi(m, to, i);
      }
   }

   summary->is_reached = true;
   summary->num_edges++;
   return brought;
}

/* A branch skips a block when no lane is active in it, so a temp's one definition need not come
 * before its use on every path. On such a path no lane needs the value. So the phi means the
 * definition, and the binary may load a uniform again, or read what the temp was a copy of.
 */
static void
enter_block(struct qc_machine *m, const struct qc_summary *summary, unsigned b,
            const qc_value *definitions)
{
   const struct qc_block *block = &m->p->blocks[b];

   qc_start_block(m, b);
   for (unsigned i = 0; i < block->num_live; i++) {
      const unsigned place = block->live[i];
      m->at[place] = summary->values[i];
      if (definitions[place] && qc_is_phi_of(m->at[place], b))
         qc_alias(m->at[place], definitions[place]);
   }
}

static void
note_definitions(const struct qc_machine *m, const struct qc_block *block, qc_value *definitions)
{
   for (unsigned i = block->source_start; i < block->source_end; i++) {
      const struct qc_instr *instr = &m->p->source_code[i];
      const unsigned temp = MAX3(instr->alu[0].dest, instr->alu[1].dest, instr->signal_dest);
      if (instr->defines_ssa && m->at[temp] != m->terms.undefined)
         definitions[temp] = m->at[temp];
   }
}

struct qc_summary *
qc_run_source(struct qc_machine *m, qc_value **start)
{
   struct qc_program *p = m->p;
   struct qc_summary *summaries = rzalloc_array(p->mem_ctx, struct qc_summary, p->num_blocks);
   qc_value *definitions = rzalloc_array(p->mem_ctx, qc_value, QC_TEMP + p->source->num_temps);

   qc_start_program(m);
   *start = follow_edge(m, &summaries[0], 0, false);

   for (unsigned b = 0; b < p->num_blocks; b++) {
      const struct qc_block *block = &p->blocks[b];
      struct qc_summary *summary = &summaries[b];
      if (!summary->is_reached)
         continue;

      enter_block(m, summary, b, definitions);
      m->terms.ip = block->start;
      if (!qc_run(m, p->source_code, block->source_start, block->source_end))
         return NULL;
      if (b + 1 < p->num_blocks)
         note_definitions(m, block, definitions);
      memcpy(summary->histories, m->at + QC_REGISTER_COUNT, sizeof(summary->histories));
      summary->branch_flag = m->branch_flag;

      for (unsigned edge = 0; edge < 2; edge++) {
         const unsigned to = edge ? block->fallthrough : block->taken;
         if (to == QC_NO_BLOCK)
            continue;

         summary->leaves[edge] = follow_edge(m, &summaries[to], to, to <= b);
         if (!summary->leaves[edge]) {
            qc_fail(p, "block-layout", block->start, "the source has a loop that is not modelled");
            return NULL;
         }
      }
   }
   return summaries;
}
