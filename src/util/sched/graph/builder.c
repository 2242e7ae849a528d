/* SPDX-License-Identifier: MIT */

/* Collects a block in a util/dag, then freezes it into flat arrays.
 *
 * The dag's edges point from consumer to producer, because adding an edge scans those of its
 * source, and a value has any number of consumers. A barrier has any number of producers too, so a
 * node's edges are spread over parts: dag nodes of a bounded size. Edges lead to its first part.
 */

#include <stdio.h>
#include <stdlib.h>

#include "sched/graph.h"
#include "sched/heap.h"
#include "sched/random.h"
#include "util/dag.h"
#include "util/hash_table.h"
#include "util/u_dynarray.h"

#define EDGES_PER_PART 16

struct part {
   struct dag_node dag;
   uint32_t node;
   struct part *previous;
};

struct draft_node {
   struct sched_node info;
   struct part *first, *last;
};

struct touch {
   uint32_t node;
   uint32_t value;
};

/* A resource's readers since its last write. Links count from 1, so that 0 ends the list. */
struct reader {
   uint32_t node;
   uint32_t next;
};

struct sched_builder {
   struct dag *dag;
   linear_ctx *parts;
   struct hash_table_u64 *value_by_key;
   struct util_dynarray nodes, values, touches, readers, named_deps;
   const char *kind;
   bool traced;
   uint32_t edge_count;
   bool has_backward_edge;
   bool drops_edges;
   uint64_t seed;
};

#define APPEND(array, type)        ((type *)util_dynarray_grow(array, type, 1))
#define ELEMENT(array, type, i)    util_dynarray_element(array, type, i)
#define ELEMENT_COUNT(array, type) ((uint32_t)util_dynarray_num_elements(array, type))

struct sched_builder *
sched_builder_create(void *mem_ctx, const struct sched_run *run)
{
   struct sched_builder *b = rzalloc(mem_ctx, struct sched_builder);
   b->dag = dag_create(b);
   b->parts = linear_context(b);
   util_dynarray_init(&b->nodes, b);
   util_dynarray_init(&b->values, b);
   util_dynarray_init(&b->touches, b);
   util_dynarray_init(&b->readers, b);
   util_dynarray_init(&b->named_deps, b);
   b->traced = sched_run_is_traced(run);
   b->drops_edges = run->policy == SCHED_POLICY_ILLEGAL;
   b->seed = run->seed;
   return b;
}

static struct part *
add_part(struct sched_builder *b, uint32_t node, struct part *previous)
{
   struct part *part = linear_zalloc(b->parts, struct part);
   dag_init_node(b->dag, &part->dag);
   part->node = node;
   part->previous = previous;
   return part;
}

uint32_t
sched_add_node(struct sched_builder *b, uint32_t cycles, uint32_t tail, uint32_t flags)
{
   const uint32_t node = ELEMENT_COUNT(&b->nodes, struct draft_node);
   struct part *part = add_part(b, node, NULL);
   *APPEND(&b->nodes, struct draft_node) =
      (struct draft_node){{cycles, MAX2(tail, cycles), flags}, part, part};
   return node;
}

void
sched_name_deps(struct sched_builder *b, const char *kind)
{
   b->kind = kind;
}

void
sched_add_dep(struct sched_builder *b, uint32_t before, uint32_t after, uint32_t latency)
{
   if (before == after || before == SCHED_NONE || after == SCHED_NONE)
      return;
   if (b->drops_edges && (sched_random(b->seed + before, after) & 1))
      return;

   assert(MAX2(before, after) < ELEMENT_COUNT(&b->nodes, struct draft_node));
   struct draft_node *consumer = ELEMENT(&b->nodes, struct draft_node, after);
   if (ELEMENT_COUNT(&consumer->last->dag.edges, struct dag_edge) == EDGES_PER_PART)
      consumer->last = add_part(b, after, consumer->last);
   dag_add_edge_max_data(&consumer->last->dag,
                         &ELEMENT(&b->nodes, struct draft_node, before)->first->dag, latency);
   b->edge_count++;
   b->has_backward_edge |= before > after;
   if (b->traced) {
      *APPEND(&b->named_deps, struct sched_named_dep) =
         (struct sched_named_dep){before, after, latency, b->kind};
   }
}

uint32_t
sched_add_value(struct sched_builder *b, uint32_t size, uint32_t flags)
{
   *APPEND(&b->values, struct sched_value) = (struct sched_value){.size = size, .flags = flags};
   return ELEMENT_COUNT(&b->values, struct sched_value) - 1;
}

uint32_t
sched_value_for(struct sched_builder *b, uint64_t key, uint32_t size, uint32_t flags)
{
   if (!b->value_by_key)
      b->value_by_key = _mesa_hash_table_u64_create(b);

   const uintptr_t found = (uintptr_t)_mesa_hash_table_u64_search(b->value_by_key, key);
   if (found)
      return (uint32_t)(found - 1);

   const uint32_t value = sched_add_value(b, size, flags);
   _mesa_hash_table_u64_insert(b->value_by_key, key, (void *)((uintptr_t)value + 1));
   return value;
}

void
sched_mark_value(struct sched_builder *b, uint32_t value, uint32_t flags)
{
   ELEMENT(&b->values, struct sched_value, value)->flags |= flags;
}

void
sched_add_through_value(struct sched_builder *b, uint32_t entry_pressure)
{
   uint32_t known = 0;
   util_dynarray_foreach (&b->values, struct sched_value, value)
      known += value->flags & SCHED_VALUE_LIVE_IN ? value->size : 0;
   sched_add_value(b, sched_excess(entry_pressure, known),
                   SCHED_VALUE_LIVE_IN | SCHED_VALUE_LIVE_OUT);
}

void
sched_touch(struct sched_builder *b, uint32_t node, uint32_t value)
{
   assert(node < ELEMENT_COUNT(&b->nodes, struct draft_node));
   assert(value < ELEMENT_COUNT(&b->values, struct sched_value));
   *APPEND(&b->touches, struct touch) = (struct touch){.node = node, .value = value};
}

void
sched_read(struct sched_builder *b, struct sched_resource *resource, uint32_t node,
           uint32_t latency)
{
   sched_add_dep(b, sched_resource_writer(resource), node, latency);
   *APPEND(&b->readers, struct reader) = (struct reader){.node = node, .next = resource->readers};
   resource->readers = ELEMENT_COUNT(&b->readers, struct reader);
}

void
sched_write(struct sched_builder *b, struct sched_resource *resource, uint32_t node,
            uint32_t after_write_latency, uint32_t after_read_latency)
{
   sched_add_dep(b, sched_resource_writer(resource), node, after_write_latency);
   for (uint32_t link = resource->readers; link;) {
      const struct reader *reader = ELEMENT(&b->readers, struct reader, link - 1);
      sched_add_dep(b, reader->node, node, after_read_latency);
      link = reader->next;
   }
   *resource = (struct sched_resource){.writer_plus_one = node + 1};
}

/* Lays lists end to end: with each list's length in start[i + 2], this leaves the list's first
 * slot in start[i + 1], and filling the lists through start[i + 1]++ leaves `start` as it should
 * be.
 */
static void
lengths_to_cursors(uint32_t *start, uint32_t count)
{
   for (uint32_t i = 2; i < count + 2; i++)
      start[i] += start[i - 1];
}

static void
freeze_edges(const struct sched_builder *b, struct sched_graph *graph, linear_ctx *memory)
{
   const uint32_t count = graph->node_count;
   uint32_t *pred_start = linear_zalloc_array(memory, uint32_t, count + 1);
   uint32_t *succ_start = linear_zalloc_array(memory, uint32_t, count + 2);
   struct sched_edge *preds = linear_alloc_array(memory, struct sched_edge, b->edge_count);
   uint32_t *slot_plus_one = linear_zalloc_array(b->parts, uint32_t, count);

   uint32_t total = 0;
   for (uint32_t node = 0; node < count; node++) {
      const struct part *part = ELEMENT(&b->nodes, struct draft_node, node)->last;
      for (; part; part = part->previous) {
         util_dynarray_foreach (&part->dag.edges, struct dag_edge, edge) {
            const uint32_t pred = ((const struct part *)edge->child)->node;
            if (slot_plus_one[pred] <= pred_start[node]) {
               preds[total++] = (struct sched_edge){.node = pred};
               slot_plus_one[pred] = total;
               succ_start[pred + 2]++;
            }
            struct sched_edge *frozen = &preds[slot_plus_one[pred] - 1];
            frozen->latency = MAX2(frozen->latency, (uint32_t)edge->data);
         }
      }
      pred_start[node + 1] = total;
   }
   graph->preds = (struct sched_edges){pred_start, preds};

   struct sched_edge *succs = linear_alloc_array(memory, struct sched_edge, total);
   lengths_to_cursors(succ_start, count);
   for (uint32_t node = 0; node < count; node++) {
      sched_foreach_pred (edge, graph, node)
         succs[succ_start[edge->node + 1]++] = (struct sched_edge){node, edge->latency};
   }
   graph->succs = (struct sched_edges){succ_start, succs};
}

/* Takes the dag apart from its heads, which leaves a part behind only if there is a cycle.
 * dag_validate() would recurse as deep as the block, and miss a cycle that no head reaches.
 */
static UNUSED bool
is_acyclic(struct sched_builder *b)
{
   uint32_t parts_left = 0;
   util_dynarray_foreach (&b->nodes, struct draft_node, node) {
      for (struct part *part = node->last; part; part = part->previous, parts_left++) {
         if (part->previous)
            dag_add_edge(&part->previous->dag, &part->dag, 0);
      }
   }
   for (; !list_is_empty(&b->dag->heads); parts_left--)
      dag_prune_head(b->dag, list_first_entry(&b->dag->heads, struct dag_node, link));
   return parts_left == 0;
}

static const uint32_t *
find_source_order(const struct sched_builder *b, const struct sched_graph *graph,
                  linear_ctx *memory)
{
   const uint32_t count = graph->node_count;
   uint32_t *order = linear_alloc_array(memory, uint32_t, count);
   if (!b->has_backward_edge) {
      for (uint32_t node = 0; node < count; node++)
         order[node] = node;
      return order;
   }

   uint32_t *unplaced = linear_alloc_array(b->parts, uint32_t, count);
   struct sched_heap ready = {linear_alloc_array(b->parts, struct sched_heap_item, count), 0};
   for (uint32_t node = 0; node < count; node++) {
      unplaced[node] = sched_list_length(graph->preds, node);
      if (!unplaced[node])
         sched_heap_push_node(&ready, node);
   }

   for (uint32_t step = 0; step < count; step++) {
      if (!ready.count) {
         fprintf(stderr, "sched: the dependencies of a block form a cycle\n");
         abort();
      }
      order[step] = sched_heap_pop(&ready).node;
      sched_foreach_succ (edge, graph, order[step]) {
         if (!--unplaced[edge->node])
            sched_heap_push_node(&ready, edge->node);
      }
   }
   return order;
}

static void
freeze_touches(const struct sched_builder *b, struct sched_graph *graph, linear_ctx *memory)
{
   const uint32_t touch_count = ELEMENT_COUNT(&b->touches, struct touch);
   uint32_t *node_start = linear_zalloc_array(memory, uint32_t, graph->node_count + 2);
   uint32_t *values = linear_alloc_array(memory, uint32_t, touch_count);
   util_dynarray_foreach (&b->touches, struct touch, touch)
      node_start[touch->node + 2]++;
   lengths_to_cursors(node_start, graph->node_count);
   util_dynarray_foreach (&b->touches, struct touch, touch)
      values[node_start[touch->node + 1]++] = touch->value;

   /* Squeeze out repeats. */
   uint32_t *value_start = linear_zalloc_array(memory, uint32_t, graph->value_count + 2);
   uint32_t *toucher_plus_one = linear_zalloc_array(b->parts, uint32_t, graph->value_count);
   uint32_t kept = 0;
   for (uint32_t node = 0, from = 0; node < graph->node_count; node++) {
      for (; from < node_start[node + 1]; from++) {
         const uint32_t value = values[from];
         if (toucher_plus_one[value] != node + 1) {
            toucher_plus_one[value] = node + 1;
            value_start[value + 2]++;
            values[kept++] = value;
         }
      }
      node_start[node + 1] = kept;
   }
   graph->node_values = (struct sched_lists){node_start, values};

   uint32_t *nodes = linear_alloc_array(memory, uint32_t, kept);
   lengths_to_cursors(value_start, graph->value_count);
   for (uint32_t step = 0; step < graph->node_count; step++) {
      sched_foreach_in (value, graph->node_values, graph->source_order[step])
         nodes[value_start[*value + 1]++] = graph->source_order[step];
   }
   graph->value_nodes = (struct sched_lists){value_start, nodes};
}

struct sched_graph *
sched_freeze(struct sched_builder *b)
{
   struct sched_graph *graph = rzalloc(ralloc_parent(b), struct sched_graph);
   linear_ctx *memory = linear_context(graph);
   graph->node_count = ELEMENT_COUNT(&b->nodes, struct draft_node);
   graph->value_count = ELEMENT_COUNT(&b->values, struct sched_value);

   struct sched_node *nodes = linear_alloc_array(memory, struct sched_node, graph->node_count);
   for (uint32_t node = 0; node < graph->node_count; node++)
      nodes[node] = ELEMENT(&b->nodes, struct draft_node, node)->info;
   graph->nodes = nodes;
   ralloc_steal(graph, b->values.data);
   ralloc_steal(graph, b->named_deps.data);
   graph->named_deps = b->named_deps.data;
   graph->named_dep_count = ELEMENT_COUNT(&b->named_deps, struct sched_named_dep);

   freeze_edges(b, graph, memory);
   assert(is_acyclic(b) && "the dependencies of a block form a cycle");
   graph->source_order = find_source_order(b, graph, memory);
   freeze_touches(b, graph, memory);
   sched_graph_measure(graph, b->values.data, memory);
   ralloc_free(b);
   return graph;
}
