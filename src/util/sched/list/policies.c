/* SPDX-License-Identifier: MIT */

/* List scheduling, and the policies that steer it.
 *
 * A policy gives each ready node a key: one number for each of its rules, lower being better. The
 * first rule on which two keys differ decides between them, and is the reason that a trace gives.
 */

#include "sched/pressure.h"
#include "sched/random.h"

#include "walk.h"

#define POLICY_RULES 5

/* Every policy's own rules sit between eagerness and program order. */
enum {
   RULE_EAGER,
   RULE_OWN,
   RULE_SOURCE = RULE_OWN + POLICY_RULES,
   RULE_COUNT,
};

/* A ready node, in the pass that is weighing it. */
struct candidate {
   const struct sched_lister *lister;
   const struct sched_walk *walk;
   struct sched_tracker tracker;
   uint32_t node;
   uint32_t age;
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
   key[0] = sched_walk_delay(c->walk, c->node);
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
      if (readers > 1 && c->tracker.touches_left[*value] == 1 && !(flags & SCHED_VALUE_LIVE_OUT))
         return true;
   }
   return false;
}

/* When every choice takes a register, following one expression to its end gives them back soonest.
 */
static void
min_pressure_key(const struct candidate *c, uint32_t *key)
{
   const int32_t change = sched_tracker_growth(&c->tracker, c->node);
   key[0] = change >= 0;
   key[1] = change >= 0 && !finishes_partly_used_value(c);
   key[2] = change > 0;
   key[3] = c->walk->rank[c->node];
}

/* Goodman and Hsu, 1988. */
static void
goodman_hsu_key(const struct candidate *c, uint32_t *key)
{
   if (c->tracker.pressure >= c->lister->limit) {
      min_pressure_key(c, key);
      if (key[2])
         return;
   }
   key[3] = sched_walk_delay(c->walk, c->node);
   key[4] = longest_path(c);
}

/* A vector is partly built once any of its operands exists. */
static bool
feeds_partly_built_vector(const struct candidate *c)
{
   const struct sched_graph *graph = c->walk->graph;
   unsigned looks = SCHED_WINDOW;
   sched_foreach_succ (edge, graph, c->node) {
      if ((graph->nodes[edge->node].flags & SCHED_NODE_GATHER) &&
          c->walk->unissued_preds[edge->node] < sched_list_length(graph->preds, edge->node))
         return true;
      if (!--looks)
         break;
   }
   return false;
}

static void
nearest_use_key(const struct candidate *c, uint32_t *key)
{
   const int32_t change = sched_tracker_growth(&c->tracker, c->node);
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
   key[0] = (uint32_t)sched_random(c->lister->seed + c->walk->issued, c->walk->rank[c->node]);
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

struct key {
   uint32_t rules[RULE_COUNT];
};

static struct key
weigh(struct candidate *c, const struct policy *policy, uint32_t slot)
{
   const struct sched_graph *graph = c->walk->graph;
   c->node = c->walk->ready[slot].node;
   c->age = c->walk->ready[slot].data;

   struct key key = {0};
   key.rules[RULE_EAGER] =
      !policy->ignores_eager && !(graph->nodes[c->node].flags & SCHED_NODE_EAGER);
   policy->key(c, key.rules + RULE_OWN);
   key.rules[RULE_SOURCE] = graph->source_position[c->node];
   return key;
}

/* No two nodes agree on the last rule. */
static unsigned
first_difference(const struct key *a, const struct key *b)
{
   unsigned rule = 0;
   while (rule < RULE_SOURCE && a->rules[rule] == b->rules[rule])
      rule++;
   return rule;
}

/* Returns the best slot. `reason` gets the rule that parts it from its closest rival. */
static uint32_t
choose(struct candidate *c, const struct policy *policy, const char **reason)
{
   *reason = "only candidate";
   if (c->walk->ready_count == 1)
      return 0;

   struct key best = weigh(c, policy, 0);
   uint32_t best_slot = 0;
   unsigned closest = 0;
   for (uint32_t slot = 1; slot < c->walk->ready_count; slot++) {
      const struct key key = weigh(c, policy, slot);
      const unsigned rule = first_difference(&key, &best);
      if (key.rules[rule] < best.rules[rule]) {
         /* Keys are in a total order, so the closest rival so far is the old winner. */
         best = key;
         best_slot = slot;
         closest = rule;
      } else {
         closest = MAX2(closest, rule);
      }
   }

   *reason = closest == RULE_EAGER    ? "issues as soon as it is ready"
             : closest == RULE_SOURCE ? "program order"
                                      : policy->rules[closest - RULE_OWN];
   return best_slot;
}

/* The walk's ranks are filled in. */
static void
list_schedule(struct sched_lister *lister, struct sched_walk *walk, const struct policy *policy,
              uint32_t *order, const char **reasons)
{
   const uint32_t count = walk->graph->node_count;
   struct candidate c = {lister, walk, sched_tracker_create(NULL, walk->graph)};
   sched_walk_start(walk, policy->newest_first);

   for (uint32_t step = 0; step < count; step++) {
      const char *reason;
      lister->work += walk->ready_count;
      const uint32_t node = sched_walk_issue(walk, choose(&c, policy, &reason));
      sched_tracker_issue(&c.tracker, node);
      order[walk == lister->backward ? count - 1 - step : step] = node;
      if (reasons)
         reasons[node] = reason;
   }
   assert(walk->ready_count == 0 && walk->waiting.count == 0);
   ralloc_free(c.tracker.touches_left);
}

/* Each node's position in the Sarkar order, which finishes one expression before the next.
 * Bottom-up, an operand follows its consumer at once, and the operand with the least surplus comes
 * first so that it is evaluated last. `scratch` has room for an order.
 */
static const uint32_t *
demand_rank(struct sched_lister *lister, uint32_t *scratch)
{
   static const struct policy bottom_up = {newest_key, .newest_first = true};
   if (!lister->demand_rank) {
      struct sched_walk *walk = sched_lister_walk(lister, true);
      sched_register_surplus(lister->graph, walk->rank);
      list_schedule(lister, walk, &bottom_up, scratch, NULL);
      lister->demand_rank = ralloc_array(walk, uint32_t, lister->graph->node_count);
      for (uint32_t step = 0; step < lister->graph->node_count; step++)
         lister->demand_rank[scratch[step]] = step;
   }
   return lister->demand_rank;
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

void
sched_list_by_policy(struct sched_lister *lister, enum sched_policy policy, uint32_t *order,
                     const char **reasons)
{
   const struct sched_graph *graph = lister->graph;
   if (policy == SCHED_POLICY_SOURCE) {
      for (uint32_t step = 0; step < graph->node_count; step++) {
         order[step] = graph->source_order[step];
         if (reasons)
            reasons[step] = "program order";
      }
      return;
   }

   assert(policies[policy].key);
   const bool by_demand = policy == SCHED_POLICY_SARKAR || policy == SCHED_POLICY_MIN_PRESSURE ||
                          (policy == SCHED_POLICY_GOODMAN_HSU && lister->limit != SCHED_NONE);
   const uint32_t *demand = by_demand ? demand_rank(lister, order) : NULL;
   struct sched_walk *walk = sched_lister_walk(lister, false);
   for (uint32_t node = 0; node < graph->node_count; node++) {
      if (demand)
         walk->rank[node] = demand[node];
      else if (policy == SCHED_POLICY_NEAREST_USE)
         walk->rank[node] = nearest_use(graph, node);
      else if (policies[policy].key == random_key)
         walk->rank[node] = (uint32_t)sched_random(lister->seed + graph->node_count, node);
      else
         walk->rank[node] = ~graph->height[node];
   }
   list_schedule(lister, walk, &policies[policy], order, reasons);
}
