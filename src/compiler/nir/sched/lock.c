/* SPDX-License-Identifier: MIT */

/* A fragment shader's last thread switch locks the tile against other fragments until the shader
 * ends. All that depends on the last batch of lookups runs under that lock. So this looks for the
 * shortest such *critical section*: the best last batch, with all that depends on it.
 */

#include "block.h"

/* The last lookups of the block that may end it, one for each bit of a mask. */
#define CANDIDATES 32

/* Of a lookup, only the loads of its results follow the switch. */
static uint32_t
locked_length(const struct nir_sched_node *node)
{
   return node->lookup ? node->result_words : nir_sched_node_length(node);
}

static uint32_t
length_of(const struct nir_sched_block *b, const uint32_t *follows, uint32_t lookups)
{
   uint32_t length = 0;
   for (uint32_t n = 0; n < b->graph->node_count; n++)
      length += follows[n] & lookups ? locked_length(&b->nodes[n]) : 0;
   return length;
}

struct nir_sched_critical_section
nir_sched_find_critical_section(const struct nir_sched_block *b)
{
   const struct sched_graph *graph = b->graph;
   struct nir_sched_critical_section section = {.tolerated = UINT32_MAX};
   if (!b->ends_fragment)
      return section;

   /* By node: the candidates at or before it, by some path. Every edge follows the numbering. */
   uint32_t *follows = rzalloc_array(b, uint32_t, graph->node_count);
   uint32_t count = 0, first = 0;
   for (uint32_t n = graph->node_count; n-- > 0 && count < CANDIDATES;) {
      if (b->nodes[n].lookup)
         follows[first = n] = BITFIELD_BIT(count++);
   }
   if (!count)
      return section;

   uint32_t length[CANDIDATES] = {0}, awaited = 0;
   for (uint32_t n = first; n < graph->node_count; n++) {
      uint32_t earlier = 0;
      sched_foreach_pred (edge, graph, n)
         earlier |= follows[edge->node];
      awaited |= b->nodes[n].lookup ? earlier : 0;
      follows[n] |= earlier;
      u_foreach_bit (i, follows[n])
         length[i] += locked_length(&b->nodes[n]);
   }

   const uint32_t ends = BITFIELD_MASK(count) & ~awaited;
   assert(ends & 1 /* no lookup follows the last */);
   uint32_t best = 0;
   u_foreach_bit (i, ends)
      best = length[i] < length[best] ? i : best;
   section.tolerated = nir_sched_tolerated_lock(length[best]);

   uint32_t chosen = BITFIELD_BIT(best);
   u_foreach_bit (i, ends & ~chosen) {
      if (length[i] <= section.tolerated &&
          length_of(b, follows, chosen | BITFIELD_BIT(i)) <= section.tolerated)
         chosen |= BITFIELD_BIT(i);
   }
   for (uint32_t n = first; n < graph->node_count; n++)
      follows[n] = (follows[n] & chosen) != 0;
   section.member = follows;
   return section;
}
