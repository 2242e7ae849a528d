/* SPDX-License-Identifier: MIT */

/* Choosing an order for a block.
 *
 * An adapter gives a graph and a plan (where `best` spends its budget). It may add a cost function
 * (what an order really costs) and a machine (waits that edges cannot express).
 */

#ifndef SCHED_SOLVE_H
#define SCHED_SOLVE_H

#include <stdio.h>

#include "sched/improve.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Compared field by field; lower is better. */
struct sched_cost {
   uint64_t overflow; /* how far the order is from fitting, such as pressure over the limit */
   uint64_t cost;     /* what the statistics report against the bound */
   uint64_t tie;      /* any further preference; it has no bound */
};

struct sched_search;

struct sched_problem {
   const struct sched_graph *graph;
   void *ctx; /* passed to every callback below */
   const struct sched_machine *machine;

   /* What the list schedulers and shifts work to, and where the default cost begins to count
    * overflow. 0 makes pressure always matter; SCHED_NONE, never.
    */
   uint32_t pressure_limit;

   /* Works out what the back end would make of a legal order, and leaves that in `ctx` for `cost`.
    * It may rewrite `order` into another legal one, such as the order that its bundler really
    * issued. Returns false to withdraw a candidate, which must not be the first. May be NULL.
    */
   bool (*realize)(void *ctx, uint32_t *order);
   /* Scores the order, and changes nothing. NULL: overflow is peak pressure over the limit, cost is
    * the length on the machine, tie is peak pressure, and the engine finds `bound` itself.
    */
   struct sched_cost (*cost)(const void *ctx, const uint32_t *order);
   /* No order may beat either field. The search ends when it reaches both. */
   struct sched_cost bound;
   /* Called straight after `cost` when that order is the best so far, so the adapter can keep what
    * it realized. It is called at least once. May be NULL.
    */
   void (*keep)(void *ctx);

   /* What `best` tries, through the sched_try_* functions. If there is no plan, or it offers
    * nothing, the source order stands.
    */
   void (*plan)(void *ctx, struct sched_search *search);
   /* Work, in about one unit for each look at a node. 0: SCHED_DEFAULT_BUDGET for each node. */
   uint64_t budget;
   /* The work of `realize` and `cost`, for each node. 0 counts as 1. */
   uint32_t cost_work;

   /* For traces and `explain`. Prints the instruction. Line ends become spaces. May be NULL. */
   void (*print_node)(void *ctx, uint32_t node, FILE *out);
   /* For traces and `explain`: each node's issue cycle in the kept order. NULL: the machine's. */
   void (*issue_cycles)(void *ctx, const uint32_t *order, uint32_t *cycle);
   /* For traces and `explain`: the pressure after each node. NULL: that of the graph's values. */
   void (*pressures)(void *ctx, const uint32_t *order, uint32_t *after);
};

#define SCHED_DEFAULT_BUDGET 256 /* a bound on work: as if each node looked to the horizon */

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

/* Steps of a plan. Once there is a best order, they do nothing if sched_search_done(). */

/* An order of the adapter's own. It must be legal, and `name` must outlive the run. */
void sched_try_order(struct sched_search *search, const uint32_t *order, const char *name);
void sched_try_policy(struct sched_search *search, enum sched_policy policy);
/* See sched_advance(). */
void sched_try_advance(struct sched_search *search, const uint32_t *base, const uint32_t *priority,
                       const char *name);
/* It starts from the best order, so it cannot come first. It needs a machine. */
void sched_try_shift(struct sched_search *search, const struct sched_shift *shift);

/* Whether the bound is reached or the budget spent. */
bool sched_search_done(const struct sched_search *search);
void sched_search_charge(struct sched_search *search, uint64_t work);
/* From now on, this much of a candidate's overflow counts as none. */
void sched_search_tolerate(struct sched_search *search, uint64_t overflow);
/* The best so far. Its order is NULL before the first try. */
const struct sched_result *sched_search_best(const struct sched_search *search);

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
