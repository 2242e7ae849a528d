/* SPDX-License-Identifier: MIT */

/* A block as the engine sees it: nodes, dependencies and values.
 *
 * Nodes and values are dense indices, in the order they were added, so an adapter keeps its own
 * data in parallel arrays. Add nodes in program order.
 *
 * Time. A node occupies the issue port for `cycles`. An edge of latency L means that its consumer
 * issues at least L cycles after its producer *issued*: back to back is 1, and 0 only orders.
 *
 * Pressure. A value is live from the first node that touches it (from entry, if live-in) until the
 * last one has issued (to the end, if live-out), with no holes. Pressure is the sum of the live
 * sizes between nodes, in the adapter's own unit. Touching a value adds no dependency.
 */

#ifndef SCHED_GRAPH_H
#define SCHED_GRAPH_H

#include "sched/run.h"
#include "util/macros.h"
#include "util/ralloc.h"

#ifdef __cplusplus
extern "C" {
#endif

#define SCHED_NONE UINT32_MAX

/* What keeps a step's cost constant: the most candidates or neighbours that it weighs, and the most
 * places that it looks along an order. Neither is fitted to any one step.
 */
#define SCHED_WINDOW  32
#define SCHED_HORIZON 256

enum sched_node_flags {
   /* Every policy but source and random issues it as soon as it is ready: meta instructions. */
   SCHED_NODE_EAGER = 1 << 0,
   /* Builds a vector from its operands. nearest-use finishes one that is partly built. */
   SCHED_NODE_GATHER = 1 << 1,
   /* Its result only leaves the shader. nearest-use delays it. */
   SCHED_NODE_OUTPUT = 1 << 2,
   /* lifo takes it before others of its age. */
   SCHED_NODE_PREFER = 1 << 3,
};

enum sched_value_flags {
   SCHED_VALUE_LIVE_IN = 1 << 0,
   SCHED_VALUE_LIVE_OUT = 1 << 1,
};

struct sched_node {
   uint32_t cycles;
   /* The block lasts at least this long after the node issues; never less than `cycles`. */
   uint32_t tail;
   uint32_t flags; /* enum sched_node_flags */
};

struct sched_value {
   uint32_t size;
   uint32_t flags; /* enum sched_value_flags */
   /* For the tracker: how many touches are left when one starts it, and what the last one frees. */
   uint32_t starts_at;
   uint32_t frees;
};

struct sched_edge {
   uint32_t node;
   uint32_t latency;
};

/* The edges of node n are edges[start[n]] to edges[start[n + 1] - 1], one for each neighbour. */
struct sched_edges {
   const uint32_t *start;
   const struct sched_edge *edges;
};

/* Lists of indices, laid out like sched_edges, without repeats. */
struct sched_lists {
   const uint32_t *start;
   const uint32_t *items;
};

/* One call that made or lengthened an edge. */
struct sched_dep {
   uint32_t before, after, latency;
   const char *kind;
};

struct sched_graph {
   uint32_t node_count;
   uint32_t value_count;
   const struct sched_node *nodes;
   const struct sched_value *values;
   struct sched_edges preds;
   struct sched_edges succs;
   struct sched_lists node_values; /* the values that a node touches */
   struct sched_lists value_nodes; /* the nodes that touch a value, in source order */

   /* The order of addition, changed only where an edge points against it. */
   const uint32_t *source_order;
   const uint32_t *source_position;
   const uint32_t *depth;  /* the earliest cycle that latencies allow */
   const uint32_t *height; /* the cycles from its issue to the end of the block, at least */

   uint32_t critical_path;
   uint32_t total_cycles;
   uint32_t entry_pressure;

   /* Only when the run is traced. */
   const struct sched_dep *deps;
   uint32_t dep_count;
};

#define sched_foreach_edge(edge, list, n)                                                          \
   for (const struct sched_edge *edge = (list).edges + (list).start[n],                            \
                                *edge##_end = (list).edges + (list).start[(n) + 1];                \
        edge != edge##_end; edge++)
#define sched_foreach_pred(edge, graph, n) sched_foreach_edge (edge, (graph)->preds, n)
#define sched_foreach_succ(edge, graph, n) sched_foreach_edge (edge, (graph)->succs, n)

/* `item` points at each index in turn: sched_foreach_in (value, graph->node_values, node) */
#define sched_foreach_in(item, lists, n)                                                           \
   for (const uint32_t *item = (lists).items + (lists).start[n],                                   \
                       *item##_end = (lists).items + (lists).start[(n) + 1];                       \
        item != item##_end; item++)

/* The length of list `n`, in sched_lists or sched_edges. */
#define sched_list_length(lists, n) ((lists).start[(n) + 1] - (lists).start[n])

static inline uint32_t
sched_excess(uint32_t amount, uint32_t limit)
{
   return amount > limit ? amount - limit : 0;
}

struct sched_builder;

/* The builder and its graph are ralloc children of `mem_ctx`. */
struct sched_builder *sched_builder_create(void *mem_ctx, const struct sched_run *run);

uint32_t sched_add_node(struct sched_builder *b, uint32_t cycles, uint32_t tail, uint32_t flags);

/* For traces: what kind of dependency the following calls add, in words that can follow "held back
 * by". `kind` must outlive the graph.
 */
void sched_name_deps(struct sched_builder *b, const char *kind);

/* A repeated edge keeps the largest latency. A self edge, or an end of SCHED_NONE, is ignored. */
void sched_add_dep(struct sched_builder *b, uint32_t before, uint32_t after, uint32_t latency);

uint32_t sched_add_value(struct sched_builder *b, uint32_t size, uint32_t flags);

/* The value for `key`, an IR pointer or index, added with `size` and `flags` when it is new. */
uint32_t sched_value_for(struct sched_builder *b, uint64_t key, uint32_t size, uint32_t flags);

void sched_mark_value(struct sched_builder *b, uint32_t value, uint32_t flags);

/* After the other values: adds one for all that passes through the block untouched, such that the
 * live-in values come to `entry_pressure`.
 */
void sched_add_through_value(struct sched_builder *b, uint32_t entry_pressure);

/* The node reads or writes the value. */
void sched_touch(struct sched_builder *b, uint32_t node, uint32_t value);

/* Something that nodes read and write in program order: a register, a memory, a FIFO. Starts
 * zeroed. Ordering through one costs one edge a read and, amortised, two a write.
 */
struct sched_resource {
   uint32_t writer_plus_one;
   uint32_t readers;
};

/* The last writer, or SCHED_NONE. */
static inline uint32_t
sched_resource_writer(const struct sched_resource *resource)
{
   return resource->writer_plus_one - 1;
}

void sched_read(struct sched_builder *b, struct sched_resource *resource, uint32_t node,
                uint32_t latency);
void sched_write(struct sched_builder *b, struct sched_resource *resource, uint32_t node,
                 uint32_t after_write_latency, uint32_t after_read_latency);

/* Frees the builder. The edges must not form a cycle. */
struct sched_graph *sched_freeze(struct sched_builder *b);

/* For the builder: takes the values, and derives positions, paths and totals from the rest. */
void sched_graph_measure(struct sched_graph *graph, struct sched_value *values, linear_ctx *memory);

/* The same block run from its end, for bottom-up work: edges and liveness point the other way. */
struct sched_graph *sched_graph_reverse(void *mem_ctx, const struct sched_graph *graph);

#ifdef __cplusplus
}
#endif

#endif
