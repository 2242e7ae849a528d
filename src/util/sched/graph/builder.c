/* SPDX-License-Identifier: MIT */

/* Collects a block as lists of nodes, dependencies and touches, then freezes it into flat arrays.
 */

#include <stdio.h>
#include <stdlib.h>

#include "sched/graph.h"
#include "sched/heap.h"
#include "sched/random.h"
#include "util/dag.h"
#include "util/hash_table.h"
#include "util/u_dynarray.h"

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
   struct hash_table_u64 *value_by_key;
   struct util_dynarray nodes, values, deps, touches, readers;
   const char *kind;
   bool traced;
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
   util_dynarray_init(&b->nodes, b);
   util_dynarray_init(&b->values, b);
   util_dynarray_init(&b->touches, b);
   util_dynarray_init(&b->readers, b);
   util_dynarray_init(&b->deps, b);
   b->traced = sched_run_is_traced(run);
   b->drops_edges = run->policy == SCHED_POLICY_ILLEGAL;
   b->seed = run->seed;
   return b;
}

uint32_t
sched_add_node(struct sched_builder *b, uint32_t cycles, uint32_t tail, uint32_t flags)
{
   *APPEND(&b->nodes, struct sched_node) = (struct sched_node){cycles, MAX2(tail, cycles), flags};
   return ELEMENT_COUNT(&b->nodes, struct sched_node) - 1;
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

   assert(MAX2(before, after) < ELEMENT_COUNT(&b->nodes, struct sched_node));
   *APPEND(&b->deps, struct sched_dep) = (struct sched_dep){before, after, latency, b->kind};
   b->has_backward_edge |= before > after;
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
   assert(value < ELEMENT_COUNT(&b->values, struct sched_value));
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
   assert(node < ELEMENT_COUNT(&b->nodes, struct sched_node));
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
freeze_edges(struct sched_builder *b, struct sched_graph *graph, linear_ctx *memory)
{
   const uint32_t count = graph->node_count;
   uint32_t *pred_start = linear_zalloc_array(memory, uint32_t, count + 2);
   struct sched_edge *preds =
      linear_alloc_array(memory, struct sched_edge, ELEMENT_COUNT(&b->deps, struct sched_dep));

   util_dynarray_foreach (&b->deps, struct sched_dep, dep)
      pred_start[dep->after + 2]++;
   lengths_to_cursors(pred_start, count);
   util_dynarray_foreach (&b->deps, struct sched_dep, dep)
      preds[pred_start[dep->after + 1]++] = (struct sched_edge){dep->before, dep->latency};

   /* Squeeze out repeats. */
   uint32_t *succ_start = linear_zalloc_array(memory, uint32_t, count + 2);
   uint32_t *slot_plus_one = rzalloc_array(b, uint32_t, count);
   uint32_t total = 0;
   for (uint32_t node = 0, from = 0; node < count; node++) {
      for (; from < pred_start[node + 1]; from++) {
         const struct sched_edge edge = preds[from];
         uint32_t *slot = &slot_plus_one[edge.node];
         if (*slot > pred_start[node]) {
            preds[*slot - 1].latency = MAX2(preds[*slot - 1].latency, edge.latency);
         } else {
            preds[total++] = edge;
            *slot = total;
            succ_start[edge.node + 2]++;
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

/* Takes a util/dag apart from its heads, which leaves a node behind only if there is a cycle.
 * dag_validate() would recurse as deep as the block, and miss a cycle that no head reaches.
 */
static UNUSED bool
is_acyclic(struct sched_builder *b, const struct sched_graph *graph)
{
   struct dag *dag = dag_create(b);
   struct dag_node *nodes = rzalloc_array(dag, struct dag_node, graph->node_count);
   for (uint32_t node = 0; node < graph->node_count; node++)
      dag_init_node(dag, &nodes[node]);

   /* dag_add_edge() would search for repeats, which is quadratic at a barrier. */
   for (uint32_t node = 0; node < graph->node_count; node++) {
      sched_foreach_succ (edge, graph, node) {
         APPEND(&nodes[node].edges, struct dag_edge)->child = &nodes[edge->node];
         nodes[edge->node].parent_count++;
         list_delinit(&nodes[edge->node].link);
      }
   }

   uint32_t left = graph->node_count;
   for (; !list_is_empty(&dag->heads); left--)
      dag_prune_head(dag, list_first_entry(&dag->heads, struct dag_node, link));
   return left == 0;
}

static const uint32_t *
find_source_order(struct sched_builder *b, const struct sched_graph *graph, linear_ctx *memory)
{
   const uint32_t count = graph->node_count;
   uint32_t *order = linear_alloc_array(memory, uint32_t, count);
   if (!b->has_backward_edge) {
      for (uint32_t node = 0; node < count; node++)
         order[node] = node;
      return order;
   }

   uint32_t *unplaced = ralloc_array(b, uint32_t, count);
   struct sched_heap ready = {ralloc_array(b, struct sched_heap_item, count), 0};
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
freeze_touches(struct sched_builder *b, struct sched_graph *graph, linear_ctx *memory)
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
   uint32_t *toucher_plus_one = rzalloc_array(b, uint32_t, graph->value_count);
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
   graph->node_count = ELEMENT_COUNT(&b->nodes, struct sched_node);
   graph->value_count = ELEMENT_COUNT(&b->values, struct sched_value);

   graph->nodes = b->nodes.data;
   ralloc_steal(graph, b->nodes.data);
   ralloc_steal(graph, b->values.data);
   if (b->traced) {
      graph->deps = b->deps.data;
      graph->dep_count = ELEMENT_COUNT(&b->deps, struct sched_dep);
      ralloc_steal(graph, b->deps.data);
   }

   freeze_edges(b, graph, memory);
   assert(is_acyclic(b, graph) && "the dependencies of a block form a cycle");
   graph->source_order = find_source_order(b, graph, memory);
   freeze_touches(b, graph, memory);
   sched_graph_measure(graph, b->values.data, memory);
   ralloc_free(b);
   return graph;
}
