/* SPDX-License-Identifier: MIT */

/* Keeps track of which operations are placed, and which are ready. */

#include "packer.h"

static void
make_ready(struct qpu_sched_packer *p, uint32_t node)
{
   if (p->block->ops[node].kind == QPU_KIND_PLAIN) {
      qpu_sched_ready_add(p->ready_by_rank, p->rank[node]);
      qpu_sched_ready_add(p->ready_by_source, node);
   }
}

void
qpu_sched_mark_placed(struct qpu_sched_packer *p, uint32_t node, int32_t tick)
{
   const struct qpu_sched_block *block = p->block;
   unsigned join_count = 0;

   assert(p->out->tick[node] < 0 && tick >= 0 && p->ops_left);
   qpu_sched_ready_remove(p->ready_by_rank, p->rank[node]);
   qpu_sched_ready_remove(p->ready_by_source, node);

   for (;;) {
      /* The hardware waits for a late result by itself. */
      const uint32_t max_latency =
         (block->ops[node].effects & QPU_LATE_RESULT) && !block->has_barrier ? 1 : UINT32_MAX;

      p->out->tick[node] = tick;
      p->ops_left--;

      sched_foreach_succ (edge, block->graph, node) {
         const uint32_t next = edge->node;
         const int32_t ready = tick + (int32_t)MIN2(edge->latency, max_latency);
         p->ready_tick[next] = MAX2(p->ready_tick[next], ready);

         assert(p->waiting_for[next]);
         if (--p->waiting_for[next] == 0) {
            make_ready(p, next);
            p->worth_rescanning |= p->ready_tick[next] <= p->tick;
            if (block->ops[next].kind == QPU_KIND_JOIN)
               p->joins[join_count++] = next;
         }
      }

      if (!join_count)
         return;
      node = p->joins[--join_count];
      tick = p->ready_tick[node];
   }
}

void
qpu_sched_reset_packer(struct qpu_sched_packer *p, const uint32_t *order,
                       struct qpu_sched_packing *out)
{
   const struct qpu_sched_block *block = p->block;
   const uint32_t *first_pred = block->graph->preds.start;

   p->order = order;
   p->out = out;
   p->tick = p->first_rank = p->first_source = 0;
   p->lock_tick = p->lookup_tick = -1;
   p->late_reg = QPU_NO_REG;
   p->ops_left = block->op_count - (block->branch != SCHED_NONE);
   out->length = 0;
   out->summands = 0;
   out->uncovered = 0;
   out->branch_tick = -1;
   out->hazards = block->entry;
   out->bundles[0] = (struct qpu_sched_bundle){0};
   memset(p->ready_by_rank, 0, qpu_sched_ready_words(block->op_count) * sizeof(*p->ready_by_rank));

   for (uint32_t i = 0; i < block->op_count; i++) {
      p->rank[order[i]] = i;
      qpu_sched_ready_describe(p->ready_by_rank, i, &block->ops[order[i]]);
      p->waiting_for[i] = first_pred[i + 1] - first_pred[i];
      p->ready_tick[i] = 0;
      out->tick[i] = -1;
   }

   for (uint32_t node = 0; node < block->op_count; node++) {
      if (first_pred[node + 1] != first_pred[node])
         continue;
      make_ready(p, node);
      if (block->ops[node].kind == QPU_KIND_JOIN)
         qpu_sched_mark_placed(p, node, 0);
   }
}

void
qpu_sched_init_packer(void *mem_ctx, struct qpu_sched_packer *p,
                      const struct qpu_sched_block *block)
{
   const uint32_t count = block->op_count;

   *p = (struct qpu_sched_packer){
      .block = block,
      .regs.values = ralloc_array(mem_ctx, struct qpu_sched_value_state, block->value_count),
      .rank = ralloc_array(mem_ctx, uint32_t, count),
      .ready_by_rank =
         ralloc_array(mem_ctx, struct qpu_sched_ready_word, qpu_sched_ready_words(count)),
      .ready_by_source =
         rzalloc_array(mem_ctx, struct qpu_sched_ready_word, qpu_sched_ready_words(count)),
      .waiting_for = ralloc_array(mem_ctx, uint32_t, count),
      .ready_tick = ralloc_array(mem_ctx, int32_t, count),
      .load_is_planned = rzalloc_array(mem_ctx, bool, count),
      .joins = ralloc_array(mem_ctx, uint32_t, count),
   };
   for (uint32_t node = 0; node < count; node++)
      qpu_sched_ready_describe(p->ready_by_source, node, &block->ops[node]);
}
