/* SPDX-License-Identifier: MIT */

/* Lower bounds from the GP's units. An instruction has two multipliers and two adders, and reads
 * one vec4 of uniforms and one of attributes.
 */

#include "bound.h"

#include "sched/model.h"
#include "util/bitset.h"
#include "util/ralloc.h"

/* Vectors past this many share a bit, which only weakens the bound. */
#define TRACKED_VECTORS 512

#define UNITS_OF_A_KIND 2

static uint32_t
multipliers_used(const gpir_node *node)
{
   if (node->op == gpir_op_select || node->op == gpir_op_complex1)
      return UNITS_OF_A_KIND;
   return node->op == gpir_op_mul || node->op == gpir_op_complex2;
}

/* Negations and moves can take either kind of unit. */
static uint32_t
adders_used(const gpir_node *node)
{
   const int *slots = gpir_op_infos[node->op].slots;
   return slots && slots[0] == GPIR_INSTR_SLOT_ADD0 && slots[1] == GPIR_INSTR_SLOT_ADD1;
}

static uint32_t
busiest_unit(const gpir_block *block)
{
   BITSET_DECLARE(uniforms, TRACKED_VECTORS) = {0};
   BITSET_DECLARE(attributes, TRACKED_VECTORS) = {0};
   uint32_t multiplies = 0, adds = 0;

   list_for_each_entry (gpir_node, node, &block->node_list, list) {
      multiplies += multipliers_used(node);
      adds += adders_used(node);
      if (node->op == gpir_op_load_uniform)
         BITSET_SET(uniforms, gpir_node_to_load(node)->index % TRACKED_VECTORS);
      else if (node->op == gpir_op_load_attribute)
         BITSET_SET(attributes, gpir_node_to_load(node)->index % TRACKED_VECTORS);
   }

   const uint32_t uniform_reads = BITSET_COUNT(uniforms);
   const uint32_t attribute_reads = BITSET_COUNT(attributes);
   const uint32_t arithmetic = DIV_ROUND_UP(MAX2(multiplies, adds), UNITS_OF_A_KIND);
   return MAX4(arithmetic, uniform_reads, attribute_reads, !list_is_empty(&block->node_list));
}

uint32_t
gp_bound_block(const struct gp_groups *groups)
{
   const struct sched_graph *graph = groups->operand_graph;
   uint32_t *multipliers = ralloc_array(NULL, uint32_t, graph->node_count);
   uint32_t *adders = ralloc_array(multipliers, uint32_t, graph->node_count);

   for (uint32_t group = 0; group < graph->node_count; group++) {
      /* A complex group begins with its complex2, which takes one multiplier. */
      const gpir_node *head = groups->heads[group];
      multipliers[group] = head->op == gpir_op_complex1 ? 1 : multipliers_used(head);
      adders[group] = adders_used(head);
   }

   const uint32_t by_multipliers = sched_bound_unit(graph, multipliers, UNITS_OF_A_KIND);
   const uint32_t by_adders = sched_bound_unit(graph, adders, UNITS_OF_A_KIND);
   const uint32_t by_count = busiest_unit(groups->block);
   ralloc_free(multipliers);
   return MAX3(by_multipliers, by_adders, by_count);
}

uint32_t
gp_bound_program(const gpir_compiler *comp)
{
   uint32_t bound = 0;
   list_for_each_entry (gpir_block, block, &comp->block_list, list)
      bound += busiest_unit(block);
   return bound;
}
