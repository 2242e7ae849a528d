/* SPDX-License-Identifier: MIT */

/* What the engine's files share. Adapters use include/sched/ instead. */

#ifndef SCHED_PRIVATE_H
#define SCHED_PRIVATE_H

#include "sched/heap.h"
#include "sched/model.h"
#include "sched/random.h"
#include "sched/solve.h"
#include "util/macros.h"
#include "util/ralloc.h"

/* A walk shows this many ready nodes at a time, which keeps a step's cost constant. */
#define SCHED_WINDOW 32

static inline uint32_t
sched_excess(uint32_t amount, uint32_t limit)
{
   return amount > limit ? amount - limit : 0;
}

static inline uint32_t
sched_list_length(struct sched_lists lists, uint32_t n)
{
   return lists.start[n + 1] - lists.start[n];
}

/* The first place at which two keys differ, or `length`. */
static inline unsigned
sched_first_difference(const uint32_t *a, const uint32_t *b, unsigned length)
{
   unsigned at = 0;
   while (at < length && a[at] == b[at])
      at++;
   return at;
}

/* graph.c: derives positions, depths, heights and totals from the rest. */
void sched_graph_measure(struct sched_graph *graph, linear_ctx *memory);

/* model.c: sched_order_length() on a machine, which may be NULL. */
uint32_t sched_order_time(const struct sched_graph *graph, const struct sched_machine *machine,
                          void *ctx, const uint32_t *order, uint32_t *issue_cycle);

/* walk.c: a partly scheduled block. */
struct sched_walk {
   const struct sched_graph *graph;
   const struct sched_machine *machine;
   void *ctx;
   /* Ready nodes of low rank enter the window first; with `newest_first`, among those of one age.
    */
   const uint32_t *rank;
   bool newest_first;

   uint32_t issued;
   uint32_t time;
   uint32_t finish; /* no completion ends sooner */
   uint32_t unissued_cycles;
   uint32_t pressure;
   uint32_t peak_pressure;

   /* An item's `data` is its age: how many nodes had issued when it became ready. */
   uint32_t ready_count;
   struct sched_heap_item ready[SCHED_WINDOW];
   struct sched_heap waiting;

   uint32_t *order;
   /* These three are one allocation. */
   uint32_t *unissued_preds;
   uint32_t *earliest;
   uint32_t *touches_left;
   void *machine_state;
};

struct sched_walk *sched_walk_create(linear_ctx *memory, const struct sched_graph *graph,
                                     const struct sched_machine *machine, void *ctx);
void sched_walk_start(struct sched_walk *walk, const uint32_t *rank, bool newest_first);
void sched_walk_copy(struct sched_walk *to, const struct sched_walk *from);
/* Issues ready[slot]. `delay` is its sched_walk_delay(). */
void sched_walk_issue(struct sched_walk *walk, uint32_t slot, uint32_t delay);

static inline uint32_t
sched_walk_delay(const struct sched_walk *walk, uint32_t node)
{
   const uint32_t wait = sched_excess(walk->earliest[node], walk->time);
   return walk->machine ? walk->machine->delay(walk->ctx, walk->machine_state, node, wait) : wait;
}

/* The change in pressure from a touch of `value` when `left` touches remain, this one included. */
static inline int32_t
sched_touch_change(const struct sched_graph *graph, uint32_t value, uint32_t left)
{
   const struct sched_value info = graph->values[value];
   const bool starts =
      !(info.flags & SCHED_VALUE_LIVE_IN) && left == sched_list_length(graph->value_nodes, value);
   const bool ends = !(info.flags & SCHED_VALUE_LIVE_OUT) && left == 1;
   return ((int32_t)starts - (int32_t)ends) * (int32_t)info.size;
}

static inline int32_t
sched_walk_pressure_change(const struct sched_walk *walk, uint32_t node)
{
   int32_t change = 0;
   sched_foreach_in (value, walk->graph->node_values, node)
      change += sched_touch_change(walk->graph, *value, walk->touches_left[*value]);
   return change;
}

/* One block's search. What only some steps need is made on first use. */
struct sched_search {
   const struct sched_problem *problem;
   void *mem_ctx;
   linear_ctx *memory;
   uint32_t limit;
   uint64_t seed;
   uint64_t work;
   uint64_t budget;
   struct sched_cost bound;

   struct sched_result best;
   uint32_t *best_order;
   uint32_t *candidate;
   uint32_t refine_rounds;
   /* How a policy made the best order, so that a trace can run it again. Otherwise `best`. */
   enum sched_policy best_policy;
   uint32_t best_limit;

   struct sched_walk *forward;
   struct sched_walk *backward;
   uint32_t *rank;
   uint32_t *demand_rank;
};

/* search.c */
void sched_search_init(struct sched_search *search, const struct sched_problem *problem,
                       uint64_t seed);
struct sched_walk *sched_search_walk(struct sched_search *search, bool backward);
/* Scores search->candidate, which the adapter may rewrite, and keeps it if it is the best. */
bool sched_search_score(struct sched_search *search, const char *name, struct sched_cost *cost);

/* policies.c. Each leaves its order in search->candidate. `reasons`, by node, may be NULL. */
void sched_run_policy(struct sched_search *search, enum sched_policy policy, const char **reasons);
void sched_run_ranked(struct sched_search *search, const uint32_t *rank, bool backward);
/* Each node's position in the Sarkar order, which finishes one expression before the next. */
const uint32_t *sched_demand_rank(struct sched_search *search);

/* register_need.c: by node, how many more registers its evaluation needs than its result holds. */
void sched_register_surplus(const struct sched_graph *graph, uint32_t *surplus);

/* trace.c: MESA_SCHED_DEBUG=trace and explain. */
void sched_trace_block(const struct sched_run *run, struct sched_search *search);

#endif
