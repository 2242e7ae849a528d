/* SPDX-License-Identifier: MIT */

/* Runs an adapter's plan: scores each candidate order with the adapter's cost, and keeps the best
 * until it meets the lower bound or the budget is spent.
 */

#include <string.h>

#include "sched/pressure.h"
#include "sched/solve.h"

#include "trace.h"

struct sched_search {
   const struct sched_problem *problem;
   struct sched_lister lister; /* its `work` is the whole search's */
   uint64_t budget;
   struct sched_cost bound;
   uint64_t tolerated; /* overflow */

   size_t order_size; /* in bytes */
   uint32_t *candidate, *best_order;
   struct sched_result best;
   /* The policy that made the best order, so that a trace can run it again. Otherwise `best`. */
   enum sched_policy best_policy;
};

static struct sched_cost
default_cost(const struct sched_search *search)
{
   const struct sched_problem *problem = search->problem;
   const uint32_t pressure = sched_order_pressure(problem->graph, search->candidate, NULL);
   return (struct sched_cost){
      .overflow = sched_excess(pressure, problem->pressure_limit),
      .cost = sched_order_length(problem->graph, problem->machine, search->candidate, NULL),
      .tie = pressure,
   };
}

/* Policies often agree, and realizing an order can be dear. That may rewrite the candidate. */
static struct sched_cost
candidate_cost(struct sched_search *search)
{
   const struct sched_problem *problem = search->problem;
   assert(sched_order_is_legal(problem->graph, search->candidate));
   if (search->best.order && !memcmp(search->candidate, search->best_order, search->order_size))
      return search->best.cost;

   search->lister.work += (uint64_t)MAX2(problem->cost_work, 1) * problem->graph->node_count;
   if (problem->realize && !problem->realize(problem->ctx, search->candidate)) {
      assert(search->best.order);
      return (struct sched_cost){UINT64_MAX, UINT64_MAX, UINT64_MAX};
   }
   struct sched_cost cost =
      problem->cost ? problem->cost(problem->ctx, search->candidate) : default_cost(search);
   cost.overflow -= MIN2(cost.overflow, search->tolerated);
   return cost;
}

static bool
keep_if_best(struct sched_search *search, struct sched_cost cost, const char *name)
{
   if (search->best.order && !sched_cost_less(cost, search->best.cost))
      return false;

   memcpy(search->best_order, search->candidate, search->order_size);
   search->best = (struct sched_result){
      .order = search->best_order,
      .cost = cost,
      .winner = name,
      .optimal = cost.overflow <= search->bound.overflow && cost.cost <= search->bound.cost,
   };
   search->best_policy = SCHED_POLICY_BEST;
   if (search->problem->keep)
      search->problem->keep(search->problem->ctx);
   return true;
}

bool
sched_search_done(const struct sched_search *search)
{
   return search->best.order && (search->best.optimal || search->lister.work >= search->budget);
}

void
sched_search_charge(struct sched_search *search, uint64_t work)
{
   search->lister.work += work;
}

void
sched_search_tolerate(struct sched_search *search, uint64_t overflow)
{
   search->tolerated = overflow;
}

const struct sched_result *
sched_search_best(const struct sched_search *search)
{
   return &search->best;
}

void
sched_try_order(struct sched_search *search, const uint32_t *order, const char *name)
{
   if (sched_search_done(search))
      return;
   memcpy(search->candidate, order, search->order_size);
   keep_if_best(search, candidate_cost(search), name);
}

void
sched_try_policy(struct sched_search *search, enum sched_policy policy)
{
   if (sched_search_done(search))
      return;
   sched_list_by_policy(&search->lister, policy, search->candidate, NULL);
   if (keep_if_best(search, candidate_cost(search), sched_policy_name(policy)))
      search->best_policy = policy;
}

void
sched_try_advance(struct sched_search *search, const uint32_t *base, const uint32_t *priority,
                  const char *name)
{
   if (sched_search_done(search))
      return;
   sched_advance(&search->lister, base, priority, search->candidate);
   keep_if_best(search, candidate_cost(search), name);
}

void
sched_try_shift(struct sched_search *search, const struct sched_shift *shift)
{
   assert(search->best.order);
   if (sched_search_done(search))
      return;
   memcpy(search->candidate, search->best_order, search->order_size);
   sched_shift_order(&search->lister, shift, search->budget, search->candidate);
   keep_if_best(search, candidate_cost(search), "shift");
}

struct sched_result
sched_solve(struct sched_run *run, const struct sched_problem *problem)
{
   const struct sched_graph *graph = problem->graph;
   const uint32_t count = graph->node_count;
   uint32_t *candidate = ralloc_array(NULL, uint32_t, count); /* owns the search's memory */
   struct sched_search search = {
      .problem = problem,
      .lister = {candidate, graph, problem->machine, problem->pressure_limit, run->seed},
      .budget = problem->budget ? problem->budget : (uint64_t)SCHED_DEFAULT_BUDGET * count,
      .bound = problem->bound,
      .order_size = count * sizeof(uint32_t),
      .candidate = candidate,
      .best_order = ralloc_array(graph, uint32_t, count),
   };
   /* A machine may ignore edge latencies, which leaves only the issue cycles certain. */
   if (!problem->cost)
      search.bound.cost = problem->machine ? graph->total_cycles : sched_bound_length(graph);

   if (run->policy != SCHED_POLICY_BEST)
      sched_try_policy(&search, run->policy);
   else if (problem->plan)
      problem->plan(problem->ctx, &search);
   if (!search.best.order)
      sched_try_policy(&search, SCHED_POLICY_SOURCE);
   assert(sched_order_is_legal(graph, search.best.order));

   const bool stats = run->debug & SCHED_DEBUG_STATS;
   const struct sched_block_totals totals = {
      .nodes = count,
      .peak_pressure = stats ? sched_order_pressure(graph, search.best.order, NULL) : 0,
      .cost = search.best.cost.cost,
      .bound = search.bound.cost,
      .work = search.lister.work,
      .optimal = search.best.optimal,
      .winner = search.best.winner,
   };
   sched_run_record(run, &totals);
   if (sched_run_is_traced(run))
      sched_trace_block(run, problem, &search.best, search.best_policy, search.bound.cost);
   ralloc_free(candidate);
   return search.best;
}
