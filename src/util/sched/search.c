/* SPDX-License-Identifier: MIT */

/* Scores candidate orders with the adapter's cost, and keeps the best until it meets the lower
 * bound or the budget is spent.
 */

#include <assert.h>
#include <string.h>

#include "private.h"

#define DEFAULT_BEAM_WIDTH 8
#define DEFAULT_PATIENCE   8

void
sched_search_init(struct sched_search *search, const struct sched_problem *problem, uint64_t seed)
{
   const uint32_t count = problem->graph->node_count;
   void *mem_ctx = ralloc_context(NULL);
   linear_ctx *memory = linear_context(mem_ctx);
   *search = (struct sched_search){
      .problem = problem,
      .mem_ctx = mem_ctx,
      .memory = memory,
      .limit = problem->pressure_limit,
      .seed = seed,
      .budget = problem->budget ? problem->budget : (uint64_t)SCHED_DEFAULT_BUDGET * count,
      .bound = problem->bound,
      .candidate = linear_alloc_array(memory, uint32_t, count),
      .rank = linear_alloc_array(memory, uint32_t, count),
   };
}

struct sched_walk *
sched_search_walk(struct sched_search *search, bool backward)
{
   const struct sched_problem *problem = search->problem;
   if (backward && !search->backward) {
      const struct sched_graph *mirror = sched_graph_reverse(search->mem_ctx, problem->graph);
      search->backward = sched_walk_create(search->memory, mirror, NULL, NULL);
   } else if (!backward && !search->forward) {
      search->forward =
         sched_walk_create(search->memory, problem->graph, problem->machine, problem->ctx);
   }
   return backward ? search->backward : search->forward;
}

static struct sched_cost
default_cost(const struct sched_problem *problem, const uint32_t *order)
{
   const uint32_t pressure = sched_order_pressure(problem->graph, order, NULL);
   return (struct sched_cost){
      .overflow = sched_excess(pressure, problem->pressure_limit),
      .cost = sched_order_time(problem->graph, problem->machine, problem->ctx, order, NULL),
      .tie = pressure,
   };
}

/* A machine may ignore edge latencies, which leaves only the issue cycles certain. */
static struct sched_cost
default_bound(const struct sched_problem *problem)
{
   const struct sched_graph *graph = problem->graph;
   return (struct sched_cost){
      .overflow = sched_excess(sched_bound_pressure(graph), problem->pressure_limit),
      .cost = problem->machine ? graph->total_cycles : sched_bound_length(graph),
   };
}

bool
sched_search_score(struct sched_search *search, const char *name, struct sched_cost *cost_out)
{
   const struct sched_problem *problem = search->problem;
   const size_t size = problem->graph->node_count * sizeof(uint32_t);
   assert(sched_order_is_legal(problem->graph, search->candidate));

   /* Policies often agree, and an adapter's cost can be dear. */
   struct sched_cost cost = search->best.cost;
   if (!search->best.order || memcmp(search->candidate, search->best_order, size) != 0) {
      cost = problem->cost ? problem->cost(problem->ctx, search->candidate)
                           : default_cost(problem, search->candidate);
      search->work += (uint64_t)MAX2(problem->cost_work, 1) * problem->graph->node_count;
   }
   if (cost_out)
      *cost_out = cost;
   if (search->best.order && !sched_cost_less(cost, search->best.cost))
      return false;

   memcpy(search->best_order, search->candidate, size);
   search->best = (struct sched_result){
      .order = search->best_order,
      .cost = cost,
      .winner = name,
      .optimal = cost.overflow <= search->bound.overflow && cost.cost <= search->bound.cost,
   };
   search->best_policy = SCHED_POLICY_BEST;
   if (problem->keep)
      problem->keep(problem->ctx);
   return true;
}

bool
sched_search_done(const struct sched_search *search)
{
   return search->best.order && (search->best.optimal || search->work >= search->budget);
}

void
sched_search_charge(struct sched_search *search, uint64_t work)
{
   search->work += work;
}

const struct sched_result *
sched_search_best(const struct sched_search *search)
{
   return &search->best;
}

void
sched_search_set_limit(struct sched_search *search, uint32_t pressure_limit)
{
   search->limit = pressure_limit;
}

bool
sched_try_order(struct sched_search *search, const uint32_t *order, const char *name)
{
   if (sched_search_done(search))
      return false;
   memcpy(search->candidate, order, search->problem->graph->node_count * sizeof(uint32_t));
   return sched_search_score(search, name, NULL);
}

bool
sched_try_policy(struct sched_search *search, enum sched_policy policy)
{
   if (sched_search_done(search))
      return false;
   sched_run_policy(search, policy, NULL);
   if (!sched_search_score(search, sched_policy_name(policy), NULL))
      return false;
   search->best_policy = policy;
   search->best_limit = search->limit;
   return true;
}

bool
sched_try_priority(struct sched_search *search, const uint32_t *priority, const char *name)
{
   if (sched_search_done(search))
      return false;
   for (uint32_t node = 0; node < search->problem->graph->node_count; node++)
      search->rank[node] = ~priority[node];
   sched_run_ranked(search, search->rank, false);
   return sched_search_score(search, name, NULL);
}

static void
default_plan(struct sched_search *search)
{
   for (unsigned policy = SCHED_POLICY_SOURCE; policy < SCHED_POLICY_RANDOM; policy++)
      sched_try_policy(search, (enum sched_policy)policy);
   sched_try_beam(search, DEFAULT_BEAM_WIDTH);
   sched_try_refine(search, DEFAULT_PATIENCE);
}

struct sched_result
sched_solve(struct sched_run *run, const struct sched_problem *problem)
{
   struct sched_search search;
   sched_search_init(&search, problem, run->seed);
   search.best_order = ralloc_array(problem->graph, uint32_t, problem->graph->node_count);
   if (!problem->cost)
      search.bound = default_bound(problem);

   if (run->policy != SCHED_POLICY_BEST)
      sched_try_policy(&search, run->policy);
   else if (problem->plan)
      problem->plan(problem->ctx, &search);
   else
      default_plan(&search);
   if (!search.best.order)
      sched_try_policy(&search, SCHED_POLICY_SOURCE);
   assert(sched_order_is_legal(problem->graph, search.best.order));

   const struct sched_block_totals totals = {
      .nodes = problem->graph->node_count,
      .peak_pressure = run->debug & SCHED_DEBUG_STATS
                          ? sched_order_pressure(problem->graph, search.best.order, NULL)
                          : 0,
      .cost = search.best.cost.cost,
      .bound = search.bound.cost,
      .work = search.work,
      .optimal = search.best.optimal,
      .winner = search.best.winner,
   };
   sched_run_record(run, &totals);
   if (run->debug & (SCHED_DEBUG_TRACE | SCHED_DEBUG_EXPLAIN))
      sched_trace_block(run, &search);
   ralloc_free(search.mem_ctx);
   return search.best;
}

void
sched_order_by_policy(const struct sched_problem *problem, enum sched_policy policy, uint64_t seed,
                      uint32_t *order)
{
   struct sched_search search;
   sched_search_init(&search, problem, seed);
   search.candidate = order;
   sched_run_policy(&search, policy, NULL);
   ralloc_free(search.mem_ctx);
}
