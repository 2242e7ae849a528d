/* SPDX-License-Identifier: MIT */

/* Follows one lane through the VIR and the NIR together, over every path that it and its wave can
 * take.
 *
 * A NIR block's *steps* are the instructions that do its work or test its `if`. The lane always has
 * a block to do next. It does that block when the wave comes to its steps, and is idle in all
 * others. Its mask and flag A are followed as numbers, with each outcome of each test in turn.
 */

#include "flow_program.h"

#include "util/ralloc.h"

/* How the lane went at an `if` that all active lanes decide alike, until the wave's next branch. */
enum decision {
   UNDECIDED,
   WENT_ELSE,
   WENT_THEN,
   NUM_DECISIONS,
};

struct lane {
   uint32_t next;             /* a NIR block */
   uint32_t mask, mask_place; /* the latest to be written */
   uint16_t flag, decision;
};

struct span {
   nir_block *block;
   unsigned first, last; /* of its steps */
};

struct node {
   struct util_dynarray entering, leaving;
   unsigned num_followed;
   uint8_t flags_at_branch[NUM_DECISIONS]; /* that any lane can have */
};

struct walk {
   struct flow_check *f;
   struct span *spans;
   struct node *nodes; /* for each block of VIR, and for the end */
   bool has_changed;
};

static bool
is_mask(const struct flow_check *f, unsigned place)
{
   return flow_place(f, place).traits & FLOW_IS_MASK;
}

static bool
tests_mask(const struct flow_check *f, const struct qc_alu *alu)
{
   return alu->num_srcs && alu->dest == QC_NOWHERE &&
          (is_mask(f, alu->src[0].place) || (alu->num_srcs > 1 && is_mask(f, alu->src[1].place)));
}

static bool
is_step(const struct flow_check *f, struct flow_instr *instr)
{
   return !(instr->is.traits & QC_BRANCH) && !tests_mask(f, flow_alu(instr)) &&
          !(flow_place(f, flow_dest(instr)).traits & (FLOW_IS_MASK | FLOW_IS_CONSTANT));
}

static void
add_lane(struct walk *w, struct util_dynarray *lanes, struct lane lane)
{
   util_dynarray_foreach (lanes, struct lane, other) {
      if (!memcmp(other, &lane, sizeof(lane)))
         return;
   }
   *(struct lane *)util_dynarray_grow(lanes, struct lane, 1) = lane;
   w->has_changed = true;
}

/* An endless loop with no steps leaves the lane with a block that never comes. */
static unsigned
first_with_steps(const struct walk *w, nir_block *block)
{
   for (unsigned i = 0; i < w->f->impl->num_blocks && block->successors[0] &&
                        !block->successors[1] && w->spans[block->index].first == FLOW_NONE;
        i++)
      block = block->successors[0];
   return block->index;
}

/* Only a move or an exclusive or, of constants and the mask. */
static bool
compute(const struct flow_check *f, const struct qc_alu *alu, const struct lane *lane,
        uint32_t *result)
{
   bool is_known = alu->op == V3D_QPU_A_MOV || alu->op == V3D_QPU_A_XOR;
   *result = 0;
   for (const struct qc_operand *src = alu->src; src < alu->src + alu->num_srcs; src++) {
      const struct flow_place *place = &f->places[src->place];
      is_known &= src->place == lane->mask_place || (place->traits & FLOW_IS_CONSTANT);
      *result ^= src->place == lane->mask_place ? lane->mask : place->constant;
   }
   return is_known;
}

static enum flow_flag
is_enabled(const struct qc_alu *alu, const struct lane *lane)
{
   if (alu->cond == V3D_QPU_COND_IFA || alu->op == V3D_QPU_A_FLAFIRST)
      return lane->flag;
   if (alu->cond == V3D_QPU_COND_IFNA || alu->op == V3D_QPU_A_FLNAFIRST)
      return flow_not(lane->flag);
   return alu->cond ? FLOW_EITHER : FLOW_SET;
}

/* A lookup does no harm in an idle lane. Mesa masks the tmusf of an image's store or atomic. */
static bool
accesses_memory(const struct qc_alu *alu)
{
   return alu->dest == QC_PORT + V3D_QPU_WADDR_TMUA || alu->dest == QC_PORT + V3D_QPU_WADDR_TMUAU ||
          (alu->dest == QC_PORT + V3D_QPU_WADDR_TMUSF && alu->cond) ||
          alu->op == V3D_QPU_A_STVPMV || alu->op == V3D_QPU_A_STVPMD;
}

static bool
counts_lanes(const struct qc_alu *alu)
{
   return alu->op == V3D_QPU_A_SETMSF || alu->op == V3D_QPU_A_FLAFIRST ||
          alu->op == V3D_QPU_A_FLNAFIRST || alu->op == V3D_QPU_A_BALLOT ||
          alu->op == V3D_QPU_A_BCASTF || alu->op == V3D_QPU_A_ALLEQ || alu->op == V3D_QPU_A_ALLFEQ;
}

static const char *
fault_of_step(const struct flow_check *f, struct flow_instr *instr, const struct lane *lane)
{
   const struct qc_alu *alu = flow_alu(instr);
   const unsigned reg = flow_place(f, flow_dest(instr)).reg;
   const enum flow_flag enabled = is_enabled(alu, lane);

   if (lane->next == instr->owner)
      return enabled != FLOW_SET && (reg != FLOW_NONE || accesses_memory(alu)) ? "flow-lost" : NULL;
   if (enabled == FLOW_CLEAR)
      return NULL;
   if (reg != FLOW_NONE && flow_is_live(f, reg, lane->next))
      return "flow-clobber";
   /* The address is taken from one lane, which may be this one. */
   const bool has_stale_address =
      (instr->is.traits & QC_WRITES_UNIFA) &&
      ((f->places[alu->src[0].place].traits | f->places[alu->src[1].place].traits) & FLOW_STALE);
   return accesses_memory(alu) || counts_lanes(alu) || has_stale_address ? "flow-idle" : NULL;
}

/* `condition` is that of the lane's own block. */
static bool
run(struct flow_check *f, unsigned start, unsigned end, struct lane *lane,
    const struct flow_condition *condition, unsigned which_case)
{
   for (unsigned ip = start; ip < end; ip++) {
      struct flow_instr *instr = &f->code[ip];
      const struct qc_alu *alu = flow_alu(instr);
      uint32_t value;

      if (is_mask(f, flow_dest(instr))) {
         const enum flow_flag enabled = is_enabled(alu, lane);
         if (enabled == FLOW_EITHER || !compute(f, alu, lane, &value) || alu->push || alu->update)
            return flow_fail(f, "flow-mask", ip);
         lane->mask = enabled == FLOW_SET ? value : lane->mask;
         lane->mask_place = enabled == FLOW_SET ? alu->dest : lane->mask_place;
      } else if (tests_mask(f, alu)) {
         if (!compute(f, alu, lane, &value) ||
             (alu->push ? alu->push != V3D_QPU_PF_PUSHZ
                        : !alu->update || alu->update > V3D_QPU_UF_NORZ))
            return flow_fail(f, "flow-mask", ip);
         lane->flag = flow_combine(alu, lane->flag, value ? FLOW_CLEAR : FLOW_SET);
      } else if (is_step(f, instr)) {
         const char *rule = fault_of_step(f, instr, lane);
         if (rule)
            return flow_fail(f, rule, ip);
         if (alu->cond || alu->push || alu->update)
            lane->flag = flow_flag_after(f, ip, condition, which_case, lane->flag);
         lane->decision = UNDECIDED;
      }
   }
   return true;
}

/* To the end of VIR block `b`, with a turn for each way in which the lane can do a NIR block. */
static bool
follow(struct walk *w, unsigned b, unsigned start, struct lane lane)
{
   struct flow_check *f = w->f;
   const struct span *span = &w->spans[lane.next];
   const unsigned end = f->blocks[b].end;

   if (span->first < start || span->first >= end) {
      if (!run(f, start, end, &lane, NULL, 0))
         return false;
      add_lane(w, &w->nodes[b].leaving, lane);
      return true;
   }
   if (span->last >= end)
      return flow_fail(f, "flow-path", span->last);
   if (!run(f, start, span->first, &lane, NULL, 0))
      return false;

   nir_if *branch = nir_block_get_following_if(span->block);
   struct flow_condition *condition = branch ? ralloc(w, struct flow_condition) : NULL;
   if (branch)
      flow_read_condition(f, condition, branch->condition.ssa, lane.next);

   struct util_dynarray outcomes;
   util_dynarray_init(&outcomes, w);
   for (unsigned which_case = 0; which_case < (branch ? 1u << condition->num_leaves : 1);
        which_case++) {
      struct lane after = lane;
      if (!run(f, span->first, span->last + 1, &after, condition, which_case))
         return false;
      const bool goes_else = branch && !flow_is_true(condition, which_case);
      after.next = first_with_steps(w, span->block->successors[goes_else]);
      if (branch && !nir_src_is_divergent(&branch->condition))
         after.decision = goes_else ? WENT_ELSE : WENT_THEN;
      add_lane(w, &outcomes, after);
   }
   ralloc_free(condition);

   util_dynarray_foreach (&outcomes, struct lane, after) {
      if (!follow(w, b, span->last + 1, *after))
         return false;
   }
   util_dynarray_fini(&outcomes);
   return true;
}

/* The flags that the lanes of this lane's wave can have. Lanes that were never started, or have
 * been discarded, decide nothing alike, so a branch must ignore them to count on that.
 */
static enum flow_flag
flags_of_wave(const struct node *node, const struct flow_instr *branch, const struct lane *lane)
{
   unsigned flags = lane->flag;
   for (unsigned decision = 0; !branch->has_steady_flags && decision < NUM_DECISIONS; decision++) {
      if (!decision || !lane->decision || decision == lane->decision ||
          branch->is.branch.msfign != V3D_QPU_MSFIGN_P)
         flags |= node->flags_at_branch[decision];
   }
   return flags;
}

/* A conditional branch goes one way if any lane has a certain flag, and else the other. */
static bool
leave(struct walk *w, unsigned b, struct lane lane)
{
   struct flow_check *f = w->f;
   const struct flow_block *block = &f->blocks[b];
   const struct flow_instr *branch = &f->code[MAX2(block->end, 1) - 1];
   const unsigned cond = branch->is.branch.cond;
   bool may_take = block->target != FLOW_NONE, may_fall = !may_take;

   if (may_take && cond != V3D_QPU_BRANCH_COND_ALWAYS) {
      const bool is_any = cond == V3D_QPU_BRANCH_COND_ANYA || cond == V3D_QPU_BRANCH_COND_ANYNA;
      const enum flow_flag vote =
         cond == V3D_QPU_BRANCH_COND_ANYA || cond == V3D_QPU_BRANCH_COND_ALLNA ? FLOW_SET
                                                                               : FLOW_CLEAR;
      if (cond == V3D_QPU_BRANCH_COND_A0 || cond == V3D_QPU_BRANCH_COND_NA0)
         return flow_fail(f, "flow-path", block->end - 1);

      const unsigned waits_at = w->spans[lane.next].first;
      const bool has_left = waits_at == FLOW_NONE ? lane.next == f->impl->num_blocks
                                                  : waits_at < f->blocks[block->target].start ||
                                                       waits_at >= block->end;
      if (block->target <= b && (!is_any || branch->is.branch.msfign != V3D_QPU_MSFIGN_P ||
                                 (has_left && (lane.flag & vote) && !branch->has_steady_flags)))
         return flow_fail(f, "flow-hang", block->end - 1);

      struct node *node = &w->nodes[b];
      w->has_changed |= (lane.flag & ~node->flags_at_branch[lane.decision]) != 0;
      node->flags_at_branch[lane.decision] |= lane.flag;

      const bool any = flags_of_wave(node, branch, &lane) & vote, none = lane.flag != vote;
      may_take = is_any ? any : none;
      may_fall = is_any ? none : any;
   }

   lane.decision = block->target == FLOW_NONE ? lane.decision : UNDECIDED;
   if (may_take)
      add_lane(w, &w->nodes[block->target].entering, lane);
   if (may_fall)
      add_lane(w, &w->nodes[b + 1].entering, lane);
   return true;
}

static bool
visit(struct walk *w, unsigned b)
{
   struct node *node = &w->nodes[b];
   while (node->num_followed < util_dynarray_num_elements(&node->entering, struct lane)) {
      if (!follow(w, b, w->f->blocks[b].start,
                  *util_dynarray_element(&node->entering, struct lane, node->num_followed++)))
         return false;
   }
   util_dynarray_foreach (&node->leaving, struct lane, lane) {
      if (!leave(w, b, *lane))
         return false;
   }
   return true;
}

static void
find_spans(struct walk *w)
{
   struct flow_check *f = w->f;
   w->spans = ralloc_array(w, struct span, f->impl->num_blocks + 1);
   w->spans[f->impl->num_blocks] = (struct span){f->impl->end_block, FLOW_NONE, FLOW_NONE};
   nir_foreach_block (block, f->impl)
      w->spans[block->index] = (struct span){block, FLOW_NONE, FLOW_NONE};

   for (unsigned ip = 0; ip < f->size; ip++) {
      struct span *span = &w->spans[f->code[ip].owner];
      if (is_step(f, &f->code[ip]))
         *span = (struct span){span->block, MIN2(span->first, ip), ip};
   }
}

bool
flow_check_lanes(struct flow_check *f)
{
   struct walk *w = rzalloc(f->code, struct walk);
   w->f = f;
   find_spans(w);
   w->nodes = rzalloc_array(w, struct node, f->num_blocks + 1);
   for (unsigned b = 0; b <= f->num_blocks; b++) {
      util_dynarray_init(&w->nodes[b].entering, w);
      util_dynarray_init(&w->nodes[b].leaving, w);
   }

   add_lane(
      w, &w->nodes[0].entering,
      (struct lane){first_with_steps(w, nir_start_block(f->impl)), 0, FLOW_NONE, FLOW_EITHER});
   while (w->has_changed) {
      w->has_changed = false;
      for (unsigned b = 0; b < f->num_blocks; b++) {
         if (!visit(w, b))
            return false;
      }
   }

   util_dynarray_foreach (&w->nodes[f->num_blocks].entering, struct lane, lane) {
      if (lane->next != f->impl->num_blocks)
         return flow_fail(f, "flow-path", w->spans[lane->next].first);
   }
   return true;
}
