/* SPDX-License-Identifier: MIT */

/* List scheduling, and the policies that steer it.
 *
 * A policy gives each ready node a key: one number for each of its rules, lower being better. The
 * first rule on which two keys differ decides between them, and is the reason that a trace gives.
 */

#include <assert.h>

#include "util/sched/private.h"

#define POLICY_RULES 5

/* Every policy's own rules sit between the hazard and eagerness rules, and program order. */
enum {
   RULE_BLOCKED,
   RULE_EAGER,
   RULE_OWN,
   RULE_SOURCE = RULE_OWN + POLICY_RULES,
   RULE_COUNT,
};

struct candidate {
   const struct sched_search *search;
   const struct sched_walk *walk;
   uint32_t node;
   uint32_t age;
   uint32_t delay;
};

struct policy {
   void (*key)(const struct candidate *c, uint32_t *key);
   const char *rules[POLICY_RULES];
   bool newest_first;
   bool ignores_eager;
};

static uint32_t
longest_path(const struct candidate *c)
{
   return ~c->walk->graph->height[c->node];
}

static void
critical_path_key(const struct candidate *c, uint32_t *key)
{
   key[0] = c->delay;
   key[1] = longest_path(c);
}

static bool
finishes_partly_used_value(const struct candidate *c)
{
   const struct sched_graph *graph = c->walk->graph;
   sched_foreach_in (value, graph->node_values, c->node) {
      const uint32_t flags = graph->values[*value].flags;
      const uint32_t readers =
         sched_list_length(graph->value_nodes, *value) - !(flags & SCHED_VALUE_LIVE_IN);
      if (readers > 1 && c->walk->touches_left[*value] == 1 && !(flags & SCHED_VALUE_LIVE_OUT))
         return true;
   }
   return false;
}

/* When every choice takes a register, following one expression to its end gives them back soonest.
 */
static void
min_pressure_key(const struct candidate *c, uint32_t *key)
{
   const int32_t change = sched_walk_pressure_change(c->walk, c->node);
   key[0] = change >= 0;
   key[1] = change >= 0 && !finishes_partly_used_value(c);
   key[2] = change > 0;
   key[3] = c->walk->rank[c->node];
}

/* Goodman and Hsu, 1988. */
static void
goodman_hsu_key(const struct candidate *c, uint32_t *key)
{
   if (c->walk->pressure >= c->search->limit) {
      min_pressure_key(c, key);
      if (key[2])
         return;
   }
   key[3] = c->delay;
   key[4] = longest_path(c);
}

/* A vector is partly built once any of its operands exists. */
static bool
feeds_partly_built_vector(const struct candidate *c)
{
   const struct sched_graph *graph = c->walk->graph;
   unsigned looks = SCHED_WINDOW;
   sched_foreach_succ (edge, graph, c->node) {
      const uint32_t operands = graph->preds.start[edge->node + 1] - graph->preds.start[edge->node];
      if ((graph->nodes[edge->node].flags & SCHED_NODE_GATHER) &&
          c->walk->unissued_preds[edge->node] < operands)
         return true;
      if (!--looks)
         break;
   }
   return false;
}

static void
nearest_use_key(const struct candidate *c, uint32_t *key)
{
   const int32_t change = sched_walk_pressure_change(c->walk, c->node);
   key[0] = change < 0 ? 0 : change == 0 ? 1 : 2;
   key[1] = change > 0 && (c->walk->graph->nodes[c->node].flags & SCHED_NODE_OUTPUT);
   key[2] = change > 0 && !feeds_partly_built_vector(c);
   key[3] = c->walk->rank[c->node];
}

static void
lifo_key(const struct candidate *c, uint32_t *key)
{
   key[0] = ~c->age;
   key[1] = !(c->walk->graph->nodes[c->node].flags & SCHED_NODE_PREFER);
   key[2] = longest_path(c);
}

static void
random_key(const struct candidate *c, uint32_t *key)
{
   key[0] = (uint32_t)sched_random(c->search->seed + c->walk->issued, c->walk->rank[c->node]);
}

static void
follow_key(const struct candidate *c, uint32_t *key)
{
   key[0] = c->walk->rank[c->node];
}

static void
newest_key(const struct candidate *c, uint32_t *key)
{
   key[0] = ~c->age;
   key[1] = c->walk->rank[c->node];
}

static void
ranked_key(const struct candidate *c, uint32_t *key)
{
   if (c->search->limit != SCHED_NONE) {
      const int32_t change = sched_walk_pressure_change(c->walk, c->node);
      key[0] = change > 0 && c->walk->pressure + change > c->search->limit;
   }
   key[1] = key[0] ? 0 : c->delay;
   key[2] = c->walk->rank[c->node];
}

#define PRESSURE_RULES "frees registers", "finishes a partly used value", "takes no register"

static const struct policy policies[SCHED_POLICY_COUNT] = {
   [SCHED_POLICY_GOODMAN_HSU] = {goodman_hsu_key,
                                 {PRESSURE_RULES, "least stall or nearest expression",
                                  "longest path"}},
   [SCHED_POLICY_MIN_PRESSURE] = {min_pressure_key, {PRESSURE_RULES, "nearest expression"}},
   [SCHED_POLICY_CRITICAL_PATH] = {critical_path_key, {"least stall", "longest path"}},
   [SCHED_POLICY_NEAREST_USE] = {nearest_use_key,
                                 {"frees or holds registers", "is not just an output",
                                  "finishes a vector", "nearest use"}},
   [SCHED_POLICY_SARKAR] = {follow_key, {"Sethi-Ullman order"}},
   [SCHED_POLICY_LIFO] = {lifo_key,
                          {"unblocked last", "preferred by the back end", "longest path"},
                          .newest_first = true},
   [SCHED_POLICY_RANDOM] = {random_key, {"chance"}, .ignores_eager = true},
   [SCHED_POLICY_ILLEGAL] = {random_key, {"chance"}, .ignores_eager = true},
};

struct choice {
   uint32_t key[RULE_COUNT];
   uint32_t slot;
   uint32_t delay;
};

static struct choice
weigh(const struct sched_search *search, const struct sched_walk *walk, const struct policy *policy,
      uint32_t slot)
{
   const uint32_t node = walk->ready[slot].node;
   const struct candidate c = {search, walk, node, walk->ready[slot].data,
                               sched_walk_delay(walk, node)};
   struct choice choice = {.slot = slot, .delay = c.delay};
   if (walk->ready_count > 1) {
      choice.key[RULE_BLOCKED] = c.delay == SCHED_BLOCKED;
      choice.key[RULE_EAGER] =
         !policy->ignores_eager && !(walk->graph->nodes[node].flags & SCHED_NODE_EAGER);
      policy->key(&c, choice.key + RULE_OWN);
      choice.key[RULE_SOURCE] = walk->graph->source_position[node];
   }
   return choice;
}

/* The rule that parts the winner from its closest rival. */
static const char *
deciding_rule(const struct sched_search *search, const struct sched_walk *walk,
              const struct policy *policy, const struct choice *winner)
{
   if (walk->ready_count == 1)
      return "only candidate";

   unsigned rule = 0;
   for (uint32_t slot = 0; slot < walk->ready_count; slot++) {
      if (slot != winner->slot) {
         const struct choice rival = weigh(search, walk, policy, slot);
         rule = MAX2(rule, sched_first_difference(winner->key, rival.key, RULE_COUNT));
      }
   }

   switch (rule) {
   case RULE_BLOCKED:
      return "the others are blocked";
   case RULE_EAGER:
      return "issues as soon as it is ready";
   case RULE_SOURCE:
      return "program order";
   default:
      return policy->rules[rule - RULE_OWN];
   }
}

/* Leaves the order, in program direction, in search->candidate. */
static void
list_schedule(struct sched_search *search, const struct policy *policy, const uint32_t *rank,
              bool backward, const char **reasons)
{
   struct sched_walk *walk = sched_search_walk(search, backward);
   sched_walk_start(walk, rank, policy->newest_first);

   while (walk->ready_count) {
      struct choice best = weigh(search, walk, policy, 0);
      for (uint32_t slot = 1; slot < walk->ready_count; slot++) {
         const struct choice choice = weigh(search, walk, policy, slot);
         const unsigned rule = sched_first_difference(choice.key, best.key, RULE_SOURCE);
         if (choice.key[rule] < best.key[rule])
            best = choice;
      }

      const uint32_t node = walk->ready[best.slot].node;
      if (reasons)
         reasons[node] = deciding_rule(search, walk, policy, &best);
      search->work += walk->ready_count;
      search->candidate[backward ? walk->graph->node_count - 1 - walk->issued : walk->issued] =
         node;
      sched_walk_issue(walk, best.slot, best.delay);
   }
   assert(walk->issued == walk->graph->node_count);
}

/* Bottom-up, an operand follows its consumer at once, and the operand with the least surplus comes
 * first so that it is evaluated last.
 */
const uint32_t *
sched_demand_rank(struct sched_search *search)
{
   static const struct policy bottom_up = {newest_key, .newest_first = true};
   const struct sched_graph *graph = search->problem->graph;
   if (!search->demand_rank) {
      search->demand_rank = linear_alloc_array(search->memory, uint32_t, graph->node_count);
      sched_register_surplus(graph, search->demand_rank);
      list_schedule(search, &bottom_up, search->demand_rank, true, NULL);
      for (uint32_t step = 0; step < graph->node_count; step++)
         search->demand_rank[search->candidate[step]] = step;
   }
   return search->demand_rank;
}

/* The source position of the first node that takes one of this node's results. */
static uint32_t
nearest_use(const struct sched_graph *graph, uint32_t node)
{
   uint32_t nearest = graph->node_count;
   sched_foreach_in (value, graph->node_values, node) {
      const uint32_t *touchers = graph->value_nodes.items + graph->value_nodes.start[*value];
      if (touchers[0] == node && sched_list_length(graph->value_nodes, *value) > 1 &&
          !(graph->values[*value].flags & SCHED_VALUE_LIVE_IN))
         nearest = MIN2(nearest, graph->source_position[touchers[1]]);
   }

   /* A node with no result in the block is wanted where something waits for it. */
   if (nearest == graph->node_count) {
      sched_foreach_succ (edge, graph, node)
         nearest = MIN2(nearest, graph->source_position[edge->node]);
   }
   return nearest;
}

static const uint32_t *
rank_for(struct sched_search *search, enum sched_policy policy)
{
   if (policy == SCHED_POLICY_SARKAR || policy == SCHED_POLICY_MIN_PRESSURE ||
       (policy == SCHED_POLICY_GOODMAN_HSU && search->limit != SCHED_NONE))
      return sched_demand_rank(search);

   const struct sched_graph *graph = search->problem->graph;
   for (uint32_t node = 0; node < graph->node_count; node++) {
      if (policy == SCHED_POLICY_NEAREST_USE)
         search->rank[node] = nearest_use(graph, node);
      else if (policies[policy].key == random_key)
         search->rank[node] = (uint32_t)sched_random(search->seed + graph->node_count, node);
      else
         search->rank[node] = ~graph->height[node];
   }
   return search->rank;
}

void
sched_run_policy(struct sched_search *search, enum sched_policy policy, const char **reasons)
{
   const struct sched_graph *graph = search->problem->graph;
   assert(policy != SCHED_POLICY_BEST);
   if (policy != SCHED_POLICY_SOURCE) {
      list_schedule(search, &policies[policy], rank_for(search, policy), false, reasons);
      return;
   }

   for (uint32_t step = 0; step < graph->node_count; step++) {
      search->candidate[step] = graph->source_order[step];
      if (reasons)
         reasons[step] = "program order";
   }
}

void
sched_run_ranked(struct sched_search *search, const uint32_t *rank, bool backward)
{
   static const struct policy ranked = {.key = ranked_key};
   list_schedule(search, &ranked, rank, backward, NULL);
}
