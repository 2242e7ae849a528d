/* SPDX-License-Identifier: MIT */

/* Fills instructions from the end of the block, by their encoding alone and with no thought for
 * registers. That finds how late each operation can be, with the ALUs, the signal field and the
 * delay slots as scarce as they are. The engine's walk issues one node at a time, so it cannot
 * show that. Ticks here count backward from the last instruction.
 */

#include "deadlines.h"
#include "machine.h"

struct pass {
   struct qpu_sched_packer *p;
   const uint32_t *preference;
   uint32_t *deadlines;
   uint32_t left;
   uint32_t first_rank;
   int32_t tick;
   struct qpu_sched_bundle bundle;
   unsigned thrsw_ticks; /* bit n: the bundle n ticks on carries a thrsw signal */
};

/* A copy is expected to vanish if it is the last reader of a value that can be renamed. */
static bool
takes_room(const struct qpu_sched_block *block, const struct qpu_sched_op *op)
{
   if (!op->is_copy || op->optional_load != SCHED_NONE)
      return op->kind == QPU_KIND_PLAIN;
   return block->values[op->src[0]].last != op->node || block->values[op->dst].pinned;
}

static bool
fits(const struct pass *pass, const struct qpu_sched_op *op)
{
   const struct qpu_sched_block *block = pass->p->block;
   const struct qpu_sched_bundle *bundle = &pass->bundle;
   const unsigned signals = bundle->signals | op->signals;

   if (!takes_room(block, op))
      return true;

   return qpu_sched_bundle_admits(block, bundle, op) &&
          !((signals & QPU_SIG_LDVARY) && (signals & QPU_SIG_LDUNIF)) &&
          qpu_sched_signals_encode(block->target, signals,
                                   bundle->uses_flags || op->flag_use != QPU_FLAGS_NONE);
}

/* Returns the rank of `node` if it can now join the open bundle. */
static uint32_t
release(struct pass *pass, uint32_t node, int32_t tick)
{
   struct qpu_sched_packer *p = pass->p;

   p->ready_tick[node] = MAX2(p->ready_tick[node], tick);
   assert(p->waiting_for[node] > 0);
   if (--p->waiting_for[node])
      return SCHED_NONE;

   qpu_sched_ready_add(p->ready_by_rank, p->rank[node]);
   pass->first_rank = MIN2(pass->first_rank, p->rank[node]);
   return p->ready_tick[node] <= pass->tick ? p->rank[node] : SCHED_NONE;
}

/* Takes the operation out of the graph. Returns the lowest rank that this lets join the bundle. */
static uint32_t
retire(struct pass *pass, uint32_t node, uint32_t fused_producer)
{
   const struct qpu_sched_block *block = pass->p->block;
   /* An early lookup would draw the switch up with it, and so put more work under the lock. */
   const bool wants_cover =
      block->ops[node].kind == QPU_KIND_THRSW && !(block->ops[node].effects & QPU_LOCKS);
   uint32_t resume = SCHED_NONE;

   assert(pass->left);
   pass->deadlines[--pass->left] = node;

   sched_foreach_pred (edge, block->graph, node) {
      if (edge->node == fused_producer)
         continue;

      const struct qpu_sched_op *pred = &block->ops[edge->node];
      const bool takes_a_cycle =
         pred->fused_form != SCHED_NONE || (pred->is_copy && takes_room(block, pred));
      const uint32_t latency = wants_cover && (pred->effects & QPU_TMU_LOOKUP)
                                  ? pass->p->lookup_lead
                                  : MAX2(edge->latency, takes_a_cycle);
      const uint32_t released = release(pass, edge->node, pass->tick + (int32_t)latency);
      resume = MIN2(resume, released);
   }
   return resume;
}

/* Returns NULL if no form fits. */
static const struct qpu_sched_op *
choose_form(const struct pass *pass, const struct qpu_sched_op *op)
{
   const struct qpu_sched_block *block = pass->p->block;

   if (op->optional_load != SCHED_NONE && !pass->p->load_is_planned[op->optional_load] &&
       fits(pass, &block->ops[op->immediate_form]))
      return &block->ops[op->immediate_form];
   if (op->computed_form != SCHED_NONE && fits(pass, &block->ops[op->computed_form]))
      return &block->ops[op->computed_form];
   return fits(pass, op) ? op : NULL;
}

/* Returns the rank that the scan goes on from. */
static uint32_t
try_place(struct pass *pass, uint32_t rank)
{
   struct qpu_sched_packer *p = pass->p;
   const struct qpu_sched_block *block = p->block;
   const uint32_t node = pass->preference[block->op_count - 1 - rank];
   const struct qpu_sched_op *op = NULL;
   uint32_t producer = block->ops[node].producer;

   if (p->ready_tick[node] > pass->tick)
      return rank + 1;

   if (producer != SCHED_NONE && p->waiting_for[producer] == 1 &&
       p->ready_tick[producer] <= pass->tick)
      op = choose_form(pass, &block->ops[block->ops[producer].fused_form]);
   if (!op) {
      producer = SCHED_NONE;
      op = choose_form(pass, &block->ops[node]);
   }
   if (!op)
      return rank + 1;

   qpu_sched_ready_remove(p->ready_by_rank, rank);
   if (takes_room(block, op))
      qpu_sched_bundle_add(&pass->bundle, op, node, op->signals);
   else if (op->kind == QPU_KIND_THRSW)
      pass->thrsw_ticks |= op->effects & QPU_LAST_THRSW ? BITFIELD_RANGE(QPU_THRSW_LENGTH - 2, 2)
                                                        : BITFIELD_BIT(QPU_THRSW_LENGTH - 1);

   uint32_t resume = retire(pass, node, producer);
   if (producer != SCHED_NONE) {
      const uint32_t released = retire(pass, producer, SCHED_NONE);
      resume = MIN2(resume, released);
   }

   if (op->optional_load != SCHED_NONE) {
      const uint32_t load = op->optional_load;

      p->load_is_planned[load] |= !op->signals;
      if (p->load_is_planned[load])
         release(pass, load, pass->tick + 1);
      else if (!--p->waiting_for[load])
         pass->deadlines[--pass->left] = load;
   }

   /* The branch takes an instruction to itself. */
   return op->kind == QPU_KIND_BRANCH ? block->op_count : MIN2(resume, rank + 1);
}

/* Operations late in `preference` are placed first. `deadlines` gets a legal order. */
void
qpu_sched_find_deadlines(struct qpu_sched_packer *p, const uint32_t *preference,
                         uint32_t *deadlines)
{
   const struct qpu_sched_block *block = p->block;
   const struct sched_graph *graph = block->graph;
   const uint32_t count = block->op_count;
   struct pass pass = {
      .p = p,
      .preference = preference,
      .deadlines = deadlines,
      .left = count,
      .thrsw_ticks = block->ends_program ? BITFIELD_BIT(QPU_THRSW_LENGTH - 1) : 0,
   };

   memset(p->ready_by_rank, 0, qpu_sched_ready_words(count) * sizeof(*p->ready_by_rank));
   for (uint32_t rank = 0; rank < count; rank++) {
      const uint32_t node = preference[count - 1 - rank];
      const struct qpu_sched_op *op = &block->ops[node];

      p->rank[node] = rank;
      p->load_is_planned[node] =
         block->is_short_of_signals && op->is_optional &&
         (block->values[op->dst].uses > 1 || op->computed_form != SCHED_NONE);
      p->waiting_for[node] = graph->succs.start[node + 1] - graph->succs.start[node] +
                             (op->is_optional ? block->values[op->dst].uses : 0);
      p->ready_tick[node] =
         MAX2(op->is_optional ? qpu_sched_tail(block, op) : graph->nodes[node].tail, 1) - 1;
      qpu_sched_ready_describe(p->ready_by_rank, rank, op);
      if (!p->waiting_for[node])
         qpu_sched_ready_add(p->ready_by_rank, rank);
   }

   for (; pass.left; pass.tick++, pass.thrsw_ticks >>= 1) {
      pass.bundle = (struct qpu_sched_bundle){.signals = pass.thrsw_ticks & 1 ? QPU_SIG_THRSW : 0};
      pass.first_rank =
         qpu_sched_ready_next(p->ready_by_rank, pass.first_rank, count, &pass.bundle);

      const uint32_t end = MIN2(pass.first_rank + SCHED_HORIZON, count);
      uint32_t rank = pass.first_rank;
      while ((rank = qpu_sched_ready_next(p->ready_by_rank, rank, end, &pass.bundle)) < end)
         rank = try_place(&pass, rank);
   }
}
