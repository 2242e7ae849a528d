/* SPDX-License-Identifier: MIT */

/* Looks for the order of preference that packs a block shortest.
 *
 * A backward pass fills instructions from the end of the block, by their encoding alone, and so
 * finds how late each operation can be with the units, the signal field and the delay slots as
 * scarce as they are. Those deadlines are the packer's ranks. Each packing then gives the next
 * backward pass its priorities (forward-backward improvement, Li and Willis, 1992), with seeded
 * noise, until the lower bound or the budget is reached.
 */

#include "broadcom/qpu/qpu_disasm.h"
#include "qpu_pack.h"
#include "sched/model.h"
#include "sched/solve.h"
#include "util/rand_xor.h"

#define MAX_PASSES      12
#define BACKWARD_WINDOW 96
/* How many instructions the noise can move a priority by. */
#define NOISE 4
/* The engine's units of work for each operation of one pass. */
#define PASS_WORK 16

struct search {
   const struct qpu_block *block;
   struct qpu_packer packer;
   struct qpu_packing packings[2];
   struct qpu_packing *latest, *best;
   uint64_t random[2];

   uint32_t *keys;
   uint32_t *buckets;
   uint32_t bucket_count;
   uint32_t *sorted;
   uint32_t *deadlines;
};

/* Counting sort, so equal keys stay in source order. */
static void
sort_by_keys(struct search *s, uint32_t *order)
{
   const uint32_t count = s->block->op_count;
   uint32_t limit = 0;

   for (uint32_t node = 0; node < count; node++)
      limit = MAX2(limit, s->keys[node] + 2);
   if (limit > s->bucket_count) {
      s->bucket_count = 2 * limit;
      s->buckets = reralloc(s, s->buckets, uint32_t, s->bucket_count);
   }

   memset(s->buckets, 0, limit * sizeof(*s->buckets));
   for (uint32_t node = 0; node < count; node++)
      s->buckets[s->keys[node] + 1]++;
   for (uint32_t key = 1; key < limit; key++)
      s->buckets[key] += s->buckets[key - 1];
   for (uint32_t node = 0; node < count; node++)
      order[s->buckets[s->keys[node]]++] = node;
}

static bool
fits_backward(const struct qpu_block *block, const struct qpu_bundle *bundle,
              const struct qpu_op *op)
{
   const unsigned signals = bundle->signals | op->signals;

   return qpu_bundle_admits(block, bundle, op) &&
          !((signals & QPU_SIG_LDVARY) && (signals & QPU_SIG_LDUNIF)) &&
          qpu_signals_encode(block->target, signals,
                             bundle->uses_flags || op->flag_use != QPU_FLAGS_NONE);
}

/* Fills `deadlines`, taking operations from the end of `sorted` first. It borrows the packer's
 * arrays, with time running backward.
 */
static void
pack_backward(struct search *s)
{
   const struct qpu_block *block = s->block;
   const struct sched_graph *graph = block->graph;
   const uint32_t count = block->op_count;
   struct qpu_packer *p = &s->packer;

   for (uint32_t rank = 0; rank < count; rank++) {
      const uint32_t node = s->sorted[count - 1 - rank];
      p->rank[node] = rank;
      p->waiting_for[node] = graph->succs.start[node + 1] - graph->succs.start[node];
      p->ready_tick[node] = MAX2(graph->nodes[node].tail, 1) - 1;
      if (!p->waiting_for[node])
         BITSET_SET(p->ready_by_rank, rank);
   }

   uint32_t left = count, first = 0;
   for (int32_t tick = 0; left; tick++) {
      struct qpu_bundle bundle = {0};

      first = qpu_next_set_bit(p->ready_by_rank, first, count);
      const uint32_t end = MIN2(first + BACKWARD_WINDOW, count);

      for (uint32_t rank = first; rank < end;
           rank = qpu_next_set_bit(p->ready_by_rank, rank, end)) {
         const uint32_t node = s->sorted[count - 1 - rank];
         const struct qpu_op *op = &block->ops[node];

         if (p->ready_tick[node] > tick ||
             (op->kind == QPU_KIND_PLAIN && !fits_backward(block, &bundle, op))) {
            rank++;
            continue;
         }

         if (op->kind == QPU_KIND_PLAIN)
            qpu_bundle_add(&bundle, op, node, op->signals);
         BITSET_CLEAR(p->ready_by_rank, rank);
         s->deadlines[--left] = node;

         sched_foreach_pred (edge, graph, node) {
            const uint32_t pred = edge->node;
            p->ready_tick[pred] = MAX2(p->ready_tick[pred], tick + (int32_t)edge->latency);
            if (--p->waiting_for[pred] == 0) {
               BITSET_SET(p->ready_by_rank, p->rank[pred]);
               first = MIN2(first, p->rank[pred]);
               if (p->ready_tick[pred] <= tick)
                  rank = MIN2(rank, p->rank[pred]);
            }
         }

         /* The branch takes an instruction to itself. */
         if (op->kind == QPU_KIND_BRANCH)
            break;
      }
   }
}

static bool
try_keys(struct search *s, struct sched_search *search, const char *name)
{
   sort_by_keys(s, s->sorted);
   pack_backward(s);
   return sched_try_order(search, s->deadlines, name);
}

static void
plan(void *ctx, struct sched_search *search)
{
   struct search *s = ctx;
   const struct qpu_block *block = s->block;

   for (uint32_t node = 0; node < block->op_count; node++)
      s->keys[node] = block->graph->depth[node];
   try_keys(s, search, "deadline");

   if (!sched_search_done(search)) {
      for (uint32_t node = 0; node < block->op_count; node++)
         s->keys[node] = node;
      try_keys(s, search, "source-deadline");
   }

   for (unsigned pass = 2; pass < MAX_PASSES && !sched_search_done(search); pass++) {
      const struct qpu_packing *from = s->best;
      const unsigned noise = pass == 2 ? 1 : 2 * NOISE;
      for (uint32_t node = 0; node < block->op_count; node++)
         s->keys[node] = 2 * from->tick[node] + (uint32_t)rand_xorshift128plus(s->random) % noise;
      try_keys(s, search, "forward-backward");
   }
}

static struct sched_cost
score(void *ctx, uint32_t *order)
{
   struct search *s = ctx;
   const struct qpu_block *block = s->block;

   s->latest = &s->packings[s->best == &s->packings[0]];
   v3d_sched_pack(&s->packer, order, s->latest);

   for (uint32_t node = 0; node < block->op_count; node++)
      s->keys[node] = s->latest->tick[node];
   sort_by_keys(s, order);

   return (struct sched_cost){
      .cost = s->latest->length + (block->branch != SCHED_NONE) + s->latest->stalls,
      .tie = s->latest->locked_length,
   };
}

static void
keep(void *ctx)
{
   struct search *s = ctx;
   s->best = s->latest;
}

static uint32_t
lower_bound(struct search *s)
{
   const struct qpu_block *block = s->block;
   enum {
      ADD,
      MUL,
      EITHER,
      UNIFORM,
      RESOURCES
   };
   uint32_t bound = 0;

   for (unsigned resource = 0; resource < RESOURCES; resource++) {
      for (uint32_t node = 0; node < block->op_count; node++) {
         const struct qpu_op *op = &block->ops[node];
         /* Two small immediates share an instruction on 4.2, if they are equal. */
         const unsigned small_imm_share = block->target->has_accumulators ? 1 : 2;
         const uint32_t halves[RESOURCES] = {
            [ADD] = op->units == QPU_UNIT_ADD ? 2 : 0,
            [MUL] = op->units == QPU_UNIT_MUL ? 2 : 0,
            [EITHER] = op->units != 0,
            [UNIFORM] = op->kind == QPU_KIND_PLAIN && !op->units &&
                              (op->effects & (QPU_UNIFORM | QPU_UNIFA_READ))
                           ? 2
                        : op->signals & QPU_SIG_SMALL_IMM ? small_imm_share
                                                          : 0,
         };
         s->keys[node] = halves[resource];
      }
      bound = MAX2(bound, sched_bound_unit(block->graph, s->keys, 2));
   }
   return bound;
}

static void
print_op(void *ctx, uint32_t node, FILE *out)
{
   const struct search *s = ctx;
   const struct qpu_op *op = &s->block->ops[node];

   if (!op->inst) {
      fputs("(VPM reads and writes stay in order)", out);
      return;
   }

   const char *text = v3d_qpu_decode(s->block->target->c->devinfo, &op->inst->qpu);
   fputs(text, out);
   ralloc_free((void *)text);
}

static void
issue_cycles(void *ctx, const uint32_t *order, uint32_t *cycle)
{
   const struct search *s = ctx;
   const struct qpu_packing *best = s->best;

   for (uint32_t node = 0; node < s->block->op_count; node++) {
      const bool in_branch_slot = best->branch_tick >= 0 && best->tick[node] >= best->branch_tick &&
                                  node != s->block->branch;
      cycle[node] = best->tick[node] + in_branch_slot;
   }
}

const struct qpu_packing *
v3d_sched_search(void *mem_ctx, struct sched_run *run, const struct qpu_block *block)
{
   const uint32_t count = block->op_count;
   struct search *s = rzalloc(mem_ctx, struct search);

   s->block = block;
   s->keys = ralloc_array(s, uint32_t, count);
   s->sorted = ralloc_array(s, uint32_t, count);
   s->deadlines = ralloc_array(s, uint32_t, count);
   s_rand_xorshift128plus(s->random, false);
   v3d_sched_init_packer(s, &s->packer, block);
   for (unsigned i = 0; i < ARRAY_SIZE(s->packings); i++)
      v3d_sched_init_packing(s, &s->packings[i], block);

   const struct sched_problem problem = {
      .graph = block->graph,
      .ctx = s,
      .pressure_limit = block->target->rf_count,
      .cost = score,
      .bound = {.cost = lower_bound(s)},
      .keep = keep,
      .plan = plan,
      .budget = (uint64_t)MAX_PASSES * PASS_WORK * (count + 1),
      .cost_work = PASS_WORK,
      .print_node = print_op,
      .issue_cycles = issue_cycles,
   };
   sched_solve(run, &problem);
   return s->best;
}
