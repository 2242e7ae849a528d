/* SPDX-License-Identifier: MIT */

/* The rules for the order of each block's node list. Every one is a single walk over the nodes or
 * the edges.
 */

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "util/hash_table.h"
#include "util/ralloc.h"

#include "snapshot.h"

bool
gpir_check_reject(struct gpir_snapshot *s, const char *rule, const char *format, ...)
{
   va_list arguments;
   va_start(arguments, format);
   s->fault.rule = rule;
   vsnprintf(s->fault.detail, sizeof(s->fault.detail), format, arguments);
   va_end(arguments);
   return false;
}

static bool
reject_pair(struct gpir_snapshot *s, const char *rule, int node, const char *relation, int other)
{
   return gpir_check_reject(s, rule, "%s %d %s %s %d", gpir_op_infos[s->nodes[node].was.op].name,
                            node, relation, gpir_op_infos[s->nodes[other].was.op].name, other);
}

static int
block_index(const struct gpir_snapshot *s, const gpir_block *block)
{
   const struct hash_entry *entry = block ? _mesa_hash_table_search(s->by_block, block) : NULL;
   return entry ? (struct block_record *)entry->data - s->blocks : NONE;
}

static struct operation
describe(const struct gpir_snapshot *s, gpir_node *node)
{
   struct operation operation = {node->op, {NONE, NONE, NONE}, 0, NONE, NONE};

   if (node->type == gpir_node_type_alu) {
      gpir_alu_node *alu = gpir_node_to_alu(node);
      operation.negated = alu->dest_negate ? RESULT_NEGATED : 0;
      for (int i = 0; i < alu->num_child; i++) {
         operation.operands[i] = alu->children[i]->index;
         operation.negated |= alu->children_negate[i] << i;
      }
   } else if (node->type == gpir_node_type_load) {
      gpir_load_node *load = gpir_node_to_load(node);
      operation.location =
         node->op == gpir_op_load_reg ? load->reg->index : (int)(4 * load->index + load->component);
   } else if (node->type == gpir_node_type_store) {
      gpir_store_node *store = gpir_node_to_store(node);
      operation.operands[0] = store->child->index;
      operation.location = node->op == gpir_op_store_reg
                              ? store->reg->index
                              : (int)(4 * store->index + store->component);
   } else if (node->type == gpir_node_type_branch) {
      operation.operands[0] = gpir_node_to_branch(node)->cond->index;
      operation.target = block_index(s, gpir_node_to_branch(node)->dest);
   }
   return operation;
}

struct gpir_snapshot *
gpir_snapshot_take(gpir_compiler *comp)
{
   struct gpir_snapshot *s = rzalloc(comp, struct gpir_snapshot);
   s->comp = comp;
   s->index_count = comp->cur_index;
   s->nodes = rzalloc_array(s, struct node_record, s->index_count);
   s->old_order = ralloc_array(s, int, s->index_count);
   s->new_order = ralloc_array(s, int, s->index_count);
   s->blocks = ralloc_array(s, struct block_record, list_length(&comp->block_list));
   s->by_block = _mesa_pointer_hash_table_create(s);
   util_dynarray_init(&s->edges, s);

   list_for_each_entry (gpir_block, block, &comp->block_list, list) {
      s->blocks[s->block_count].block = block;
      _mesa_hash_table_insert(s->by_block, block, &s->blocks[s->block_count++]);
   }

   int position = 0;
   for (int b = 0; b < s->block_count; b++) {
      struct block_record *record = &s->blocks[b];
      for (int i = 0; i < 2; i++)
         record->successors[i] = block_index(s, record->block->successors[i]);

      record->first = position;
      list_for_each_entry (gpir_node, node, &record->block->node_list, list) {
         s->nodes[node->index] = (struct node_record){node, describe(s, node), b, position, NONE};
         s->old_order[position++] = node->index;
         gpir_node_foreach_pred (node, dep) {
            struct edge_record *edge = util_dynarray_grow(&s->edges, struct edge_record, 1);
            *edge = (struct edge_record){dep->pred->index, node->index};
         }
      }
      record->end = position;
   }
   return s;
}

static bool
locate_nodes(struct gpir_snapshot *s, int b)
{
   const struct block_record *block = &s->blocks[b];
   int position = block->first;

   list_for_each_entry (gpir_node, node, &block->block->node_list, list) {
      struct node_record *record = node->index < s->index_count ? &s->nodes[node->index] : NULL;
      if (!record || record->node != node || record->block != b)
         return gpir_check_reject(s, "node-added", "node %d was not in block %d", node->index, b);

      struct operation now = describe(s, node);
      if (memcmp(&now, &record->was, sizeof(now)) != 0)
         return gpir_check_reject(s, "node-changed", "node %d differs from the input", node->index);

      record->new_position = position;
      s->new_order[position++] = node->index;
   }

   for (position = block->first; position < block->end; position++) {
      if (s->nodes[s->old_order[position]].new_position == NONE)
         return gpir_check_reject(s, "node-lost", "node %d is gone", s->old_order[position]);
   }
   return true;
}

static bool
precedes(const struct gpir_snapshot *s, int first, int second)
{
   return s->nodes[first].new_position < s->nodes[second].new_position;
}

static bool
check_operands(struct gpir_snapshot *s, int node)
{
   for (int i = 0; i < 3; i++) {
      int operand = s->nodes[node].was.operands[i];
      if (operand != NONE && !precedes(s, operand, node))
         return reject_pair(s, "use-before-definition", node, "comes before", operand);
   }

   /* The final scheduler follows the edges, so one that points backwards would deadlock it. */
   gpir_node_foreach_pred (s->nodes[node].node, dep) {
      if (dep->pred->index >= s->index_count || s->nodes[dep->pred->index].node != dep->pred)
         return gpir_check_reject(s, "node-added", "node %d depends on a stranger", node);
      if (!precedes(s, dep->pred->index, node))
         return reject_pair(s, "edge-order", node, "comes before", dep->pred->index);
   }
   return true;
}

static bool
check_edges_survive(struct gpir_snapshot *s)
{
   int *last_succ = ralloc_array(s, int, s->index_count);
   memset(last_succ, NONE, s->index_count * sizeof(int));
   int succ = NONE;

   util_dynarray_foreach (&s->edges, struct edge_record, edge) {
      if (edge->succ != succ) {
         succ = edge->succ;
         gpir_node_foreach_pred (s->nodes[succ].node, dep)
            last_succ[dep->pred->index] = succ;
      }
      if (last_succ[edge->pred] != succ)
         return reject_pair(s, "edge-lost", succ, "no longer depends on", edge->pred);
   }
   return true;
}

/* `stored` maps each register, and then each varying, to the latest store met in the new order. */
static bool
check_stores(struct gpir_snapshot *s, int node, int *stored)
{
   const struct node_record *record = &s->nodes[node];
   int op = record->was.op;
   if (op != gpir_op_load_reg && op != gpir_op_store_reg && op != gpir_op_store_varying)
      return true;

   int *latest =
      &stored[record->was.location + (op == gpir_op_store_varying ? s->comp->cur_reg : 0)];
   if (*latest != NONE && s->nodes[*latest].block == record->block) {
      /* A load means the value at the start of the block, wherever the input lists it. */
      if (op == gpir_op_load_reg)
         return reject_pair(s, "load-before-store", node, "comes after", *latest);
      if (record->old_position < s->nodes[*latest].old_position)
         return reject_pair(s, "store-order", node, "comes after", *latest);
   }
   if (op != gpir_op_load_reg)
      *latest = node;
   return true;
}

static bool
is_within(const struct gpir_snapshot *s, int first, int second, int distance)
{
   return s->nodes[second].new_position - s->nodes[first].new_position <= distance;
}

/* The allocator reserves bypass slots on the understanding that these groups are unbroken. */
static bool
check_group(struct gpir_snapshot *s, int node)
{
   const struct operation *operation = &s->nodes[node].was;
   const int *operands = operation->operands;

   if (operation->op == gpir_op_complex1) {
      bool has_preexp2 = s->nodes[operands[2]].was.op == gpir_op_preexp2;
      for (int i = 0; i < 2 + has_preexp2; i++) {
         if (!is_within(s, operands[i], node, 2 + has_preexp2))
            return reject_pair(s, "complex-cluster", operands[i], "is parted from", node);
      }
   } else if (operation->op == gpir_op_dummy_m) {
      /* dummy_f only claims a second slot, so it may also come earlier. */
      if (!is_within(s, operands[0], node, precedes(s, operands[0], operands[1]) ? 2 : 1))
         return reject_pair(s, "two-slot-cluster", operands[0], "is parted from", node);
   } else if (operation->op == gpir_op_postlog2 && !is_within(s, operands[0], node, 1)) {
      return reject_pair(s, "postlog2-cluster", node, "is parted from", operands[0]);
   }
   return true;
}

static bool
check_block(struct gpir_snapshot *s, const struct block_record *block, int *stored)
{
   for (int position = block->first; position < block->end; position++) {
      int node = s->new_order[position];
      if (s->nodes[node].was.target != NONE && position + 1 < block->end)
         return reject_pair(s, "branch-last", node, "comes before", s->new_order[position + 1]);
      if (!check_operands(s, node) || !check_stores(s, node, stored) || !check_group(s, node))
         return false;
   }
   return true;
}

struct gpir_fault
gpir_snapshot_compare_order(struct gpir_snapshot *s)
{
   int location_count = s->comp->cur_reg + GP_VARYING_COUNT;
   int *stored = ralloc_array(s, int, location_count);
   memset(stored, NONE, location_count * sizeof(int));

   for (int b = 0; b < s->block_count; b++) {
      if (!locate_nodes(s, b) || !check_block(s, &s->blocks[b], stored))
         return s->fault;
   }
   check_edges_survive(s);
   return s->fault;
}
