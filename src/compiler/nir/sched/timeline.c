/* SPDX-License-Identifier: MIT */

/* Nodes start in order, each when its operands are ready and the units it needs are free, so two
 * neighbours share a cycle when they use different units. The later scheduler does better than
 * this, but only near the order that it is given: register allocation has fixed the rest.
 */

#include "timeline.h"

/* The hardware's wait from writing the stream's address to reading its first word. */
#define STREAM_SEEK_CYCLES 3
#define DEFAULT_THREADS    4

void
nir_sched_timeline_init(struct nir_sched_timeline *t, void *mem_ctx,
                        const struct nir_sched_block *block)
{
   *t = (struct nir_sched_timeline){
      .block = block,
      .operands_ready = rzalloc_array(mem_ctx, uint32_t, block->graph->node_count),
      .awaited_batch = rzalloc_array(mem_ctx, uint32_t, block->graph->node_count),
      .batch = 1,
   };
}

bool
nir_sched_timeline_waits(const struct nir_sched_timeline *t, uint32_t n)
{
   if (t->batch_lookups == 0)
      return false;

   const struct nir_sched_node *node = &t->block->nodes[n];
   const struct nir_sched_target *target = t->block->function->target;
   if (node->drains || t->awaited_batch[n] == t->batch)
      return true;
   return node->lookup && (t->batch_lookups >= target->batch_lookups ||
                           t->batch_words + node->result_words > target->batch_words);
}

uint32_t
nir_sched_timeline_start(const struct nir_sched_timeline *t, uint32_t n)
{
   uint32_t start = MAX2(t->now, t->operands_ready[n]);
   for (unsigned unit = 0; unit < NIR_SCHED_UNIT_COUNT; unit++) {
      if (t->block->nodes[n].slots[unit])
         start = MAX2(start, t->unit_free[unit]);
   }
   return start;
}

static uint32_t
stream_cycles(const struct nir_sched_timeline *t, const struct nir_sched_node *node)
{
   return nir_sched_continues_stream(node, t->stream) ? (node->stream_start - t->stream) / 4
                                                      : STREAM_SEEK_CYCLES;
}

void
nir_sched_timeline_issue(struct nir_sched_timeline *t, uint32_t n)
{
   const struct nir_sched_node *node = &t->block->nodes[n];
   if (nir_sched_timeline_waits(t, n)) {
      t->batch++;
      assert(t->emitted >= t->batch_words);
      t->switched_at = t->emitted - t->batch_words;
      t->batch_lookups = t->batch_words = 0;
   }

   t->now = nir_sched_timeline_start(t, n);
   uint32_t setup = 0;
   if (node->flags_needed && node->flags_needed != t->flags) {
      setup = 1;
      t->unit_free[NIR_SCHED_ADD] = MAX2(t->unit_free[NIR_SCHED_ADD], t->now) + 1;
   }
   if (node->flags_left)
      t->flags = node->flags_left;
   if (node->stream_start) {
      setup += stream_cycles(t, node);
      t->stream = node->stream_end;
   }
   for (unsigned unit = 0; unit < NIR_SCHED_UNIT_COUNT; unit++) {
      if (node->slots[unit])
         t->unit_free[unit] = t->now + setup + node->slots[unit];
   }

   if (node->literal && !nir_sched_timeline_has_literal(t, n)) {
      t->literal_expiry[node->literal] = ++t->emitted + NIR_SCHED_LITERAL_REACH;
      t->unit_free[NIR_SCHED_SIGNAL] = MAX2(t->unit_free[NIR_SCHED_SIGNAL], t->now) + 1;
      t->overhead++;
   }
   t->emitted += setup + nir_sched_node_length(node);
   t->overhead += setup;

   t->batch_lookups += node->lookup;
   t->batch_words += node->result_words;
   sched_foreach_succ (edge, t->block->graph, n) {
      uint32_t *ready = &t->operands_ready[edge->node];
      *ready = MAX2(*ready, t->now + setup + edge->latency);
      if (node->lookup && edge->latency)
         t->awaited_batch[edge->node] = t->batch;
   }
}

uint32_t
nir_sched_timeline_cycles(const struct nir_sched_timeline *t)
{
   uint32_t end = t->now;
   for (unsigned unit = 0; unit < NIR_SCHED_UNIT_COUNT; unit++)
      end = MAX2(end, t->unit_free[unit]);
   return end;
}

static uint64_t
switch_cost(const struct nir_sched_block *block)
{
   const unsigned threads = block->function->target->threads;
   return nir_sched_switch_cost(threads ? threads : DEFAULT_THREADS);
}

uint64_t
nir_sched_timeline_cost(const struct nir_sched_timeline *t)
{
   return t->overhead + nir_sched_timeline_batches(t) * switch_cost(t->block);
}

uint32_t
nir_sched_fewest_batches(const struct nir_sched_block *block, unsigned batch_words)
{
   uint32_t *earliest = rzalloc_array(block, uint32_t, block->graph->node_count);
   uint32_t lookups = 0, words = 0, chain = 0;

   for (uint32_t n = 0; n < block->graph->node_count; n++) {
      const struct nir_sched_node *node = &block->nodes[n];
      lookups += node->lookup;
      words += MIN2(node->result_words, batch_words);
      chain = MAX2(chain, earliest[n] + node->lookup);
      sched_foreach_succ (edge, block->graph, n) {
         const bool waits = node->lookup && edge->latency;
         earliest[edge->node] = MAX2(earliest[edge->node], earliest[n] + waits);
      }
   }
   return MAX3(chain, DIV_ROUND_UP(lookups, block->function->target->batch_lookups),
               DIV_ROUND_UP(words, batch_words));
}

uint64_t
nir_sched_timeline_bound(const struct nir_sched_block *block)
{
   uint64_t literals = 0;
   bool has_lookup = false;
   for (uint32_t n = 0; n < block->graph->node_count; n++) {
      const struct nir_sched_node *node = &block->nodes[n];
      has_lookup |= node->lookup;
      if (node->literal)
         literals |= BITFIELD64_BIT(node->literal);
   }
   const uint32_t switches =
      has_lookup ? nir_sched_fewest_batches(block, block->function->target->batch_words) : 0;
   return util_bitcount64(literals) + switches * switch_cost(block);
}
