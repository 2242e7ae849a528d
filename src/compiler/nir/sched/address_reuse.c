/* SPDX-License-Identifier: MIT */

/* A vertex shader loads all its inputs and then stores its outputs, over the same words. Each
 * access needs its address as a literal, and such shaders are often bound by loading literals and
 * uniforms. A store that closely follows the load of its word reuses that load's address.
 *
 * So this picks pairs of a load and a store, and moves everything that need not lie between them
 * out of the way, to before the first load or after the last store. The choice is greedy: the pairs
 * with the least work between them go first, while the stretch stays within the back end's reach.
 */

#include "sched/sort.h"
#include "block.h"

/* In a longer block, parting work that would have paired loses more than a few addresses save. With
 * no limit, a shader is 11% longer; without the step, v3d42 is 0.3% slower.
 */
#define MAX_NODES (3 * NIR_SCHED_LITERAL_REACH)

/* Sets of addresses. */
struct reach {
   uint32_t loads;  /* at or before the node, by some path */
   uint32_t stores; /* at or after it */
};

static uint32_t
address_of(const struct nir_sched_block *b, uint32_t n, nir_intrinsic_op access)
{
   const struct nir_sched_node *node = &b->nodes[n];
   if (node->literal < NIR_SCHED_FIRST_ADDRESS ||
       nir_instr_as_intrinsic(b->members[node->first])->intrinsic != access)
      return 0;
   return BITFIELD_BIT(node->literal - NIR_SCHED_FIRST_ADDRESS);
}

/* Returns the addresses that are loaded and later stored. */
static uint32_t
find_reach(const struct nir_sched_block *b, const uint32_t *order, struct reach *reach)
{
   const struct sched_graph *graph = b->graph;
   for (uint32_t i = 0; i < graph->node_count; i++) {
      reach[order[i]].loads = address_of(b, order[i], nir_intrinsic_load_input);
      sched_foreach_pred (edge, graph, order[i])
         reach[order[i]].loads |= reach[edge->node].loads;
   }

   uint32_t pairs = 0;
   for (uint32_t i = graph->node_count; i-- > 0;) {
      reach[order[i]].stores = address_of(b, order[i], nir_intrinsic_store_output);
      sched_foreach_succ (edge, graph, order[i])
         reach[order[i]].stores |= reach[edge->node].stores;
      pairs |= reach[order[i]].loads & reach[order[i]].stores;
   }
   return pairs;
}

static bool
lies_between(struct reach reach, uint32_t pairs)
{
   return (reach.loads & pairs) && (reach.stores & pairs);
}

/* The instructions from the first load of the pairs to the last store, less that store's own. */
static uint32_t
stretch(const struct nir_sched_block *b, const struct reach *reach, uint32_t pairs)
{
   uint32_t length = util_bitcount(pairs);
   for (uint32_t n = 0; n < b->graph->node_count; n++) {
      if (lies_between(reach[n], pairs))
         length += nir_sched_node_length(&b->nodes[n]);
   }
   return length - 1;
}

static uint32_t
choose_pairs(const struct nir_sched_block *b, const struct reach *reach, uint32_t candidates)
{
   uint32_t chosen = 0;
   while (candidates) {
      uint32_t best = 0, shortest = UINT32_MAX;
      u_foreach_bit (address, candidates) {
         const uint32_t pairs = chosen | BITFIELD_BIT(address);
         const uint32_t length = stretch(b, reach, pairs);
         /* No one pair spans the other pairs' stores too. */
         if (length > NIR_SCHED_LITERAL_REACH + util_bitcount(chosen)) {
            candidates &= ~BITFIELD_BIT(address);
         } else if (length < shortest) {
            shortest = length;
            best = BITFIELD_BIT(address);
         }
      }
      chosen |= best;
      candidates &= ~best;
   }
   return chosen;
}

bool
nir_sched_reuse_addresses(const struct nir_sched_block *b, uint32_t *order)
{
   if (!b->function->target->input_count || b->graph->node_count > MAX_NODES)
      return false;

   const uint32_t count = b->graph->node_count;
   struct reach *reach = ralloc_array(NULL, struct reach, count);
   const uint32_t pairs = choose_pairs(b, reach, find_reach(b, order, reach));

   /* Three parts, each in its old order: what the stores need but the loads do not feed, the
    * stretch, and the rest. No edge leads from a later part to an earlier one.
    */
   uint32_t *part = ralloc_array(reach, uint32_t, count);
   for (uint32_t n = 0; n < count; n++)
      part[n] = !(reach[n].stores & pairs) ? 2 : lies_between(reach[n], pairs);
   sched_sort(order, count, part);
   assert(sched_order_is_legal(b->graph, order));
   ralloc_free(reach);
   return pairs != 0;
}
