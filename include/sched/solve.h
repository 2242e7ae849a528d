/* SPDX-License-Identifier: MIT */

/* Choosing an order for a block.
 *
 * The least an adapter gives is a graph. It may add a cost function (what an order really costs), a
 * machine (hazards that edges cannot express) and a plan (where `best` spends its budget).
 */

#ifndef SCHED_SOLVE_H
#define SCHED_SOLVE_H

#include <stdio.h>

#include "sched/graph.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Compared field by field; lower is better. */
struct sched_cost {
   uint64_t overflow; /* how far the order is from fitting, such as pressure over the limit */
   uint64_t cost;     /* what the statistics report against the bound */
   uint64_t tie;      /* any further preference; it has no bound */
};

/* From sched_machine.delay: the node cannot issue now. When every candidate is blocked the engine
 * issues one all the same, and the adapter must repair that, as ir3 does by cloning.
 */
#define SCHED_BLOCKED UINT32_MAX

/* An in-order machine, which takes the place of edge latencies for policies and the beam. Its
 * state is plain bytes, copied with memcpy. Issuing a node moves the clock by the node's delay and
 * then its `cycles`, so a bundle machine can use cycles = 0, with a delay of 0 to join the open
 * bundle and 1 to open the next.
 */
struct sched_machine {
   size_t state_size;
   /* `state` arrives zeroed. May be NULL. */
   void (*start)(void *ctx, void *state);
   /* The cycles lost by issuing the node next. `edge_wait` is what edge latencies alone demand. */
   uint32_t (*delay)(void *ctx, const void *state, uint32_t node, uint32_t edge_wait);
   /* `delay` is what the function above returned, SCHED_BLOCKED included. */
   void (*issue)(void *ctx, void *state, uint32_t node, uint32_t delay);
   /* An estimate of the cycles still to issue, for the beam. NULL: the sum of the nodes' cycles. */
   uint32_t (*remaining)(void *ctx, const void *state);
};

struct sched_search;

struct sched_problem {
   const struct sched_graph *graph;
   void *ctx; /* passed to every callback, the machine's too */
   const struct sched_machine *machine;

   /* goodman-hsu's threshold, and where the beam and the default cost begin to count overflow.
    * 0 makes pressure always matter; SCHED_NONE, never.
    */
   uint32_t pressure_limit;

   /* Scores a legal order. It may rewrite `order` into another legal one, such as the order that
    * its bundler really issued. NULL: overflow is peak pressure over the limit, cost is the length
    * on the machine, tie is peak pressure, and the engine finds `bound` itself.
    */
   struct sched_cost (*cost)(void *ctx, uint32_t *order);
   /* No order may beat either field. The search ends when it reaches both. */
   struct sched_cost bound;
   /* Called straight after `cost` when that order is the best so far, so the adapter can keep what
    * it computed. It is called at least once. May be NULL.
    */
   void (*keep)(void *ctx);

   /* What `best` tries, through the sched_try_* functions. NULL: every policy, then a beam, then
    * refinement. If the plan offers nothing, the source order stands.
    */
   void (*plan)(void *ctx, struct sched_search *search);
   /* Work, in about one unit for each look at a node. 0: SCHED_DEFAULT_BUDGET for each node. */
   uint64_t budget;
   /* The work of `cost`, for each node. 0 counts as 1. */
   uint32_t cost_work;

   /* For traces and `explain`. Prints the instruction on one line. May be NULL. */
   void (*print_node)(void *ctx, uint32_t node, FILE *out);
   /* For traces and `explain`: each node's issue cycle in the kept order. NULL: the machine's. */
   void (*issue_cycles)(void *ctx, const uint32_t *order, uint32_t *cycle);
   /* For traces and `explain`: the pressure after each node. NULL: that of the graph's values. */
   void (*pressures)(void *ctx, const uint32_t *order, uint32_t *after);
};

#define SCHED_DEFAULT_BUDGET 256

struct sched_result {
   const uint32_t *order; /* a ralloc child of the graph */
   struct sched_cost cost;
   const char *winner;
   bool optimal;
};

/* Applies the run's policy. Any policy but `best` gives one order, which is scored once. Each call
 * counts as a block in the run's statistics.
 */
struct sched_result sched_solve(struct sched_run *run, const struct sched_problem *problem);

/* Steps of a plan. Each returns whether it improved on the best order. Once there is a best order,
 * they do nothing if sched_search_done().
 */

/* An order of the adapter's own. It must be legal, and `name` must outlive the run. */
bool sched_try_order(struct sched_search *search, const uint32_t *order, const char *name);
bool sched_try_policy(struct sched_search *search, enum sched_policy policy);
/* List scheduling by the adapter's own priorities, highest first among the nodes that can issue
 * soonest. Over the pressure limit, nodes that add no pressure go first.
 */
bool sched_try_priority(struct sched_search *search, const uint32_t *priority, const char *name);
/* Beam search on pressure over the limit, then on length. The width shrinks to fit the budget. */
bool sched_try_beam(struct sched_search *search, uint32_t width);
/* The same from the end of the block, by edge latencies alone. */
bool sched_try_reverse_beam(struct sched_search *search, uint32_t width);
/* Forward-backward passes and seeded perturbations of the best order, until `patience` rounds in
 * a row gain nothing.
 */
bool sched_try_refine(struct sched_search *search, uint32_t patience);

/* Whether the bound is reached or the budget spent. */
bool sched_search_done(const struct sched_search *search);
void sched_search_charge(struct sched_search *search, uint64_t work);
/* The best so far. Its order is NULL before the first try. */
const struct sched_result *sched_search_best(const struct sched_search *search);
/* The limit that later policies and beams work to. The cost function's is unchanged. */
void sched_search_set_limit(struct sched_search *search, uint32_t pressure_limit);

/* One policy's order, unscored and outside any search. Neither best nor illegal is allowed. */
void sched_order_by_policy(const struct sched_problem *problem, enum sched_policy policy,
                           uint64_t seed, uint32_t *order);

static inline bool
sched_cost_less(struct sched_cost a, struct sched_cost b)
{
   if (a.overflow != b.overflow)
      return a.overflow < b.overflow;
   return a.cost != b.cost ? a.cost < b.cost : a.tie < b.tie;
}

#ifdef __cplusplus
}
#endif

#endif
