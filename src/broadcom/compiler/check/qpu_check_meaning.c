/* SPDX-License-Identifier: MIT */

/* Runs each block of the source and of the binary, once, and compares what they leave on each edge.
 *
 * A block that several edges reach starts from fresh symbols, the same for both programs, and each
 * of those edges must bring equal values in every live register. By induction over any path the
 * programs then agree. A block with one predecessor just continues from that predecessor's two
 * states, so pure work may move between them. Histories must be equal on every edge.
 */

#include "qpu_check_machine.h"
#include "qpu_check_program.h"

#include "util/ralloc.h"

struct state_pair {
   struct qc_state source, binary;
};

struct prover {
   struct qc_program *p;
   struct qc_terms terms;
   struct qc_machine source, binary;
   struct state_pair **inherited; /* for each block, or NULL */
};

static const char *
rule_of_place(unsigned place)
{
   if (place < QC_UNIFA)
      return "live-out";

   switch (place) {
   case QC_UNIFA:
      return "unifa-order";
   case QC_SECTION:
      return "thread-section";
   case QC_VARYINGS:
      return "varying-order";
   case QC_TLB:
      return "tlb-order";
   case QC_SAMPLE_MASK:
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
   return qc_fail(p, rule_of_place(history), stray->ip,
                  "the source has no such access at this point");
}

static bool
compare(struct prover *v, const struct qc_block *block, const BITSET_WORD *live)
{
   unsigned wrong_place = QC_NOWHERE;
   qc_value stray = NULL;

   for (unsigned place = 0; place < QC_PLACE_COUNT; place++) {
      const qc_value wanted = v->source.state.at[place], got = v->binary.state.at[place];
      const bool matters = place >= QC_REGISTER_COUNT || (live && BITSET_TEST(live, place));
      if (!matters || got == wanted || wanted == v->terms.garbage)
         continue;

      wrong_place = MIN2(wrong_place, place);
      if (!got->in_source && (!stray || got->first_stray->serial < stray->serial))
         stray = got->first_stray;
   }

   if (wrong_place == QC_NOWHERE)
      return true;
   if (stray)
      return blame(v->p, stray);
   return qc_fail(v->p, rule_of_place(wrong_place), MAX2(block->end, 1) - 1,
                  wrong_place < QC_REGISTER_COUNT ? "the block leaves a live register wrong"
                                                  : "the block lacks an access, or misplaces one");
}

static bool
follow_edge(struct prover *v, unsigned from, unsigned to)
{
   const struct qc_block *block = &v->p->blocks[from];

   if (to == QC_NO_BLOCK)
      return true;
   if (to <= from || v->p->blocks[to].num_predecessors > 1)
      return compare(v, block, v->p->blocks[to].live_in);

   v->inherited[to] = ralloc(v->inherited, struct state_pair);
   *v->inherited[to] = (struct state_pair){v->source.state, v->binary.state};
   return compare(v, block, NULL);
}

static void
enter_block(struct prover *v, unsigned b)
{
   v->source.branch_flag = v->binary.branch_flag = NULL;

   if (v->inherited[b]) {
      v->source.state = v->inherited[b]->source;
      v->binary.state = v->inherited[b]->binary;
      ralloc_free(v->inherited[b]);
      return;
   }

   /* A dead register may hold anything, and the source cannot tell. */
   v->terms.for_source = true;
   for (unsigned place = 0; place < QC_PLACE_COUNT; place++) {
      const bool is_live =
         place >= QC_REGISTER_COUNT || BITSET_TEST(v->p->blocks[b].live_in, place);
      v->source.state.at[place] =
         is_live ? qc_term(&v->terms, QC_TERM_ENTRY, place, b, NULL, NULL, NULL) : v->terms.garbage;
   }
   if (v->p->rtop_is_clear_between_blocks)
      v->source.state.at[QC_RTOP] = qc_constant(&v->terms, 0);
   v->binary.state = v->source.state;
}

static bool
run_binary(struct prover *v, unsigned start, unsigned end)
{
   for (unsigned ip = start; ip < end; ip++) {
      v->terms.ip = ip;
      if (!qc_execute(&v->binary, &v->p->code[ip]))
         return qc_fail(v->p, "write-conflict", ip, "two writes to one register or one queue");
   }
   qc_settle(&v->binary);
   return true;
}

static bool
prove_block(struct prover *v, unsigned b)
{
   struct qc_program *p = v->p;
   const struct qc_block *block = &p->blocks[b];

   enter_block(v, b);
   for (unsigned i = block->source_start; i < block->source_end; i++) {
      if (!qc_execute(&v->source, &p->source_code[i]))
         return qc_fail(p, "write-conflict", block->start, "the source writes one place twice");
   }
   qc_settle(&v->source);

   if (!run_binary(v, block->start, block->own_end))
      return false;

   const qc_value flag = v->binary.branch_flag;
   if (flag != v->source.branch_flag) {
      return flag->in_source ? qc_fail(p, "branch-condition", block->end - 1 - QC_BRANCH_SLOTS,
                                       "the branch tests the wrong flags")
                             : blame(p, flag->first_stray);
   }

   if (block->taken == QC_NO_BLOCK && block->fallthrough == QC_NO_BLOCK)
      return compare(v, block, NULL);

   /* The copied slots belong to the target when the branch is taken, and must be harmless if not.
    */
   return follow_edge(v, b, block->taken) &&
          (block->fallthrough == QC_NO_BLOCK ||
           (run_binary(v, block->own_end, block->end) && follow_edge(v, b, block->fallthrough)));
}

bool
qc_check_meaning(struct qc_program *p)
{
   struct prover *v = rzalloc(p->mem_ctx, struct prover);

   v->p = p;
   v->inherited = rzalloc_array(v, struct state_pair *, p->num_blocks);
   qc_terms_init(&v->terms, v);
   v->source.devinfo = v->binary.devinfo = p->devinfo;
   v->source.terms = v->binary.terms = &v->terms;
   v->source.is_source = true;

   for (unsigned b = 0; b < p->num_blocks; b++) {
      if (!prove_block(v, b))
         return false;
   }
   return true;
}
