/* SPDX-License-Identifier: MIT */

/* A quick model of the GP's instruction word, for lower bounds and for timetables. An instruction
 * has two multipliers and two adders, and reads one vec4 of uniforms and one of attributes.
 *
 * A timetable is no walk of the engine's, since those units and ports let a group go back into an
 * earlier instruction. Groups are taken in a given order, and each goes into the first instruction
 * that its operands allow and that has room. The model knows the multipliers, the adders, and the
 * ports that move one vector at a time. It leaves out the moves and spills that carry values
 * between instructions, so its length is an estimate and only a trial gives the cost.
 */

#include "block.h"

#include "sched/sort.h"
#include "util/bitset.h"

#define UNITS_OF_A_KIND 2
/* Vectors past this many share a bit, which only weakens the bound. */
#define TRACKED_VECTORS 512
/* The most instructions that a group, with the wait for its operands, adds to a timetable. */
#define MAX_GROUP_SPAN 6
/* How far behind the newest instruction a group may land. It keeps the work linear. */
#define MAX_BACKFILL GP_MAX_INSTRUCTIONS

/* What an instruction has one of. Users must agree on its setting. */
enum port {
   PORT_UNIFORM,
   PORT_ATTRIBUTE,
   PORT_STORE_XY,
   PORT_STORE_ZW,
   PORT_ADDER_OPCODE,
   PORT_COUNT,
};

struct row {
   uint8_t multipliers;
   uint8_t adders;
   uint16_t ports[PORT_COUNT]; /* the setting plus one, or 0 if unused */
};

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
gp_sched_bound_block(const struct gp_sched_groups *groups)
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
gp_sched_bound_program(const gpir_compiler *comp)
{
   uint32_t bound = 0;
   list_for_each_entry (gpir_block, block, &comp->block_list, list)
      bound += busiest_unit(block);
   return bound;
}

static struct row
demand_of(const struct gp_sched_groups *groups, uint32_t group)
{
   const gpir_node *head = groups->heads[group];
   struct row row = {0};

   for (uint32_t i = groups->start[group]; i < groups->start[group + 1]; i++) {
      const gpir_node *node = groups->nodes[i];
      if (node->op == gpir_op_load_uniform)
         row.ports[PORT_UNIFORM] = gpir_node_to_load(node)->index + 1;
      else if (node->op == gpir_op_load_attribute)
         row.ports[PORT_ATTRIBUTE] = gpir_node_to_load(node)->index + 1;
   }

   row.multipliers = multipliers_used(head);
   if (head->type == gpir_node_type_alu && !row.multipliers) {
      row.adders = 1;
      row.ports[PORT_ADDER_OPCODE] = head->op == gpir_op_neg ? gpir_op_add : head->op;
   } else if (head->op == gpir_op_store_varying) {
      const gpir_store_node *store = gpir_node_to_store(head);
      row.ports[PORT_STORE_XY + store->component / 2] = store->index + 1;
   }
   return row;
}

static bool
take_room(struct row *row, const struct row *demand)
{
   if (row->multipliers + demand->multipliers > UNITS_OF_A_KIND ||
       row->adders + demand->adders > UNITS_OF_A_KIND)
      return false;
   for (unsigned port = 0; port < PORT_COUNT; port++) {
      if (row->ports[port] && demand->ports[port] && row->ports[port] != demand->ports[port])
         return false;
   }

   row->multipliers += demand->multipliers;
   row->adders += demand->adders;
   for (unsigned port = 0; port < PORT_COUNT; port++)
      row->ports[port] |= demand->ports[port];
   return true;
}

uint32_t
gp_sched_timetable(const struct gp_sched_groups *groups, enum gp_sched_direction direction,
                   uint32_t *order, uint32_t *time)
{
   const struct sched_graph *graph = groups->graph;
   const uint32_t count = graph->node_count;
   const bool backward = direction == GP_BACKWARD;
   const struct sched_edges waits_for = backward ? graph->succs : graph->preds;
   struct row *rows = rzalloc_array(NULL, struct row, (count + 1) * MAX_GROUP_SPAN);
   uint32_t last = 0;

   for (uint32_t step = 0; step < count; step++) {
      const uint32_t group = order[backward ? count - 1 - step : step];
      const struct row demand = demand_of(groups, group);

      uint32_t first = last > MAX_BACKFILL ? last - MAX_BACKFILL : 0;
      if (backward)
         first = MAX2(first, graph->nodes[group].tail - 1);
      sched_foreach_edge (edge, waits_for, group)
         first = MAX2(first, time[edge->node] + edge->latency);

      while (!take_room(&rows[first], &demand))
         first++;
      assert(first < (count + 1) * MAX_GROUP_SPAN);
      time[group] = first;
      last = MAX2(last, time[group]);
   }

   for (uint32_t group = 0; backward && group < count; group++)
      time[group] = last - time[group];
   sched_sort(order, count, time);
   assert(sched_order_is_legal(graph, order));
   ralloc_free(rows);
   return last + 1;
}
