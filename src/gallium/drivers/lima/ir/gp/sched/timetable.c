/* SPDX-License-Identifier: MIT */

/* A quick model of the GP's instruction word, to plan when each group should issue.
 *
 * Groups are taken in a given order, and each goes into the first instruction that its operands
 * allow and that has room. The model knows the multipliers, the adders, and the ports that move one
 * vector at a time. It leaves out the moves and spills that carry values between instructions, so
 * its length is an estimate and only a trial gives the cost.
 */

#include "timetable.h"

#include "sched/sort.h"
#include "trial.h"

#define UNITS_OF_A_KIND 2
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

static struct row
demand_of(const struct gp_groups *groups, uint32_t group)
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

   if (head->op == gpir_op_select || head->op == gpir_op_complex1) {
      row.multipliers = UNITS_OF_A_KIND;
   } else if (head->op == gpir_op_mul) {
      row.multipliers = 1;
   } else if (head->type == gpir_node_type_alu) {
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
gp_timetable(const struct gp_groups *groups, enum gp_direction direction, uint32_t *order,
             uint32_t *time)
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
   ralloc_free(rows);
   return last + 1;
}
