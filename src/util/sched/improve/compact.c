/* SPDX-License-Identifier: MIT */

/* A value usually dies only after several nodes have first raised the pressure, so a rule that
 * judges one node at a time never sees the gain. This pass follows a given order, and after each
 * node it goes on an excursion for the values that the node touched: it issues all their remaining
 * users with whatever those need, then does the same for the values that this created. It keeps the
 * excursion up to its lowest point if that is no higher than where it set out, and undoes the rest.
 *
 * Excursions are bounded, so the pass is linear in the size of the graph. It does not see a gain
 * that lies further away; start it from several orders for those.
 */

#include <string.h>

#include "sched/improve.h"
#include "sched/pressure.h"
#include "sched/sort.h"

/* The most nodes in an excursion. With one, shaders of the corpus are up to 10% longer. */
#define MAX_EXCURSION 64

struct compactor {
   const struct sched_graph *graph;
   uint32_t *position; /* by node, in the given order */
   uint32_t *waiting;  /* by node: predecessors not issued */
   bool *issued;
   bool *gathered;
   struct sched_tracker tracker;
   uint32_t *remaining_xor; /* by value: the nodes yet to touch it, so that the last is known */

   uint32_t *out;
   uint32_t count;
   uint32_t *pressure_after; /* by step */
   uint32_t ceiling;         /* the given order's peak, which no excursion may pass */
   uint64_t work;
};

/* Such a node is left to the given order. */
static bool
is_wide(const struct compactor *c, uint32_t node)
{
   return sched_list_length(c->graph->succs, node) > SCHED_WINDOW ||
          sched_list_length(c->graph->preds, node) > SCHED_WINDOW;
}

static void
issue(struct compactor *c, uint32_t node)
{
   assert(!c->issued[node] && !c->waiting[node]);
   c->pressure_after[c->count] = sched_tracker_issue(&c->tracker, node);
   c->out[c->count++] = node;
   c->issued[node] = true;
   sched_foreach_in (v, c->graph->node_values, node)
      c->remaining_xor[*v] ^= node;
   sched_foreach_succ (edge, c->graph, node)
      c->waiting[edge->node]--;
   c->work++;
}

static void
undo_to(struct compactor *c, uint32_t count)
{
   assert(count <= c->count);
   while (c->count > count) {
      const uint32_t node = c->out[--c->count];
      c->issued[node] = false;
      sched_tracker_take_back(&c->tracker, node);
      sched_foreach_in (v, c->graph->node_values, node)
         c->remaining_xor[*v] ^= node;
      sched_foreach_succ (edge, c->graph, node)
         c->waiting[edge->node]++;
   }
}

static void
issue_if_free(struct compactor *c, uint32_t node, uint32_t end)
{
   if (c->count < end && !c->issued[node] && !c->waiting[node] && !is_wide(c, node) &&
       sched_tracker_growth(&c->tracker, node) <= 0)
      issue(c, node);
}

/* Also issues, up to step `end`, the nodes that this makes ready at no cost in pressure. */
static void
issue_with_followers(struct compactor *c, uint32_t node, uint32_t end)
{
   uint32_t step = c->count;
   issue(c, node);
   for (; step < c->count; step++) {
      sched_foreach_in (v, c->graph->node_values, c->out[step]) {
         if (c->tracker.touches_left[*v] == 1)
            issue_if_free(c, c->remaining_xor[*v], end);
      }
      sched_foreach_succ (edge, c->graph, c->out[step])
         issue_if_free(c, edge->node, end);
   }
}

static bool
can_finish(const struct compactor *c, uint32_t value)
{
   return c->tracker.touches_left[value] &&
          !(c->graph->values[value].flags & SCHED_VALUE_LIVE_OUT) &&
          sched_list_length(c->graph->value_nodes, value) <= SCHED_WINDOW;
}

struct cone {
   uint32_t nodes[MAX_EXCURSION];
   uint32_t count, capacity;
};

static bool
gather(struct compactor *c, struct cone *cone, uint32_t node)
{
   if (c->issued[node] || c->gathered[node])
      return true;
   if (cone->count == cone->capacity || is_wide(c, node))
      return false;
   c->gathered[node] = true;
   cone->nodes[cone->count++] = node;
   return true;
}

/* Issues the value's remaining users and their ancestors, if they all fit before step `end`. */
static bool
finish_value(struct compactor *c, uint32_t value, uint32_t end)
{
   assert(c->count <= end && end - c->count <= MAX_EXCURSION);
   struct cone cone;
   cone.count = 0;
   cone.capacity = end - c->count;

   bool fits = true;
   sched_foreach_in (user, c->graph->value_nodes, value)
      fits = fits && gather(c, &cone, *user);
   for (uint32_t i = 0; fits && i < cone.count; i++) {
      sched_foreach_pred (edge, c->graph, cone.nodes[i])
         fits = fits && gather(c, &cone, edge->node);
   }
   for (uint32_t i = 0; i < cone.count; i++)
      c->gathered[cone.nodes[i]] = false;
   c->work += cone.count;
   if (!fits)
      return false;

   sched_sort(cone.nodes, cone.count, c->position);
   for (uint32_t i = 0; i < cone.count; i++) {
      if (!c->issued[cone.nodes[i]])
         issue_with_followers(c, cone.nodes[i], end);
   }
   return true;
}

static void
make_excursion(struct compactor *c, uint32_t value)
{
   const uint32_t start = c->count, end = start + MAX_EXCURSION;
   uint32_t lowest = c->tracker.pressure;
   if (!finish_value(c, value, end))
      return;

   uint32_t failures = 0;
   for (uint32_t step = start; step < c->count && c->tracker.pressure > lowest; step++) {
      sched_foreach_in (v, c->graph->node_values, c->out[step]) {
         if (c->count < end && failures < 2 && can_finish(c, *v))
            failures += !finish_value(c, *v, end);
      }
   }

   uint32_t keep = start;
   for (uint32_t step = start; step < c->count && c->pressure_after[step] <= c->ceiling; step++) {
      if (c->pressure_after[step] <= lowest) {
         lowest = c->pressure_after[step];
         keep = step + 1;
      }
   }
   undo_to(c, keep);
}

uint64_t
sched_compact_order(const struct sched_graph *graph, uint32_t *order)
{
   const uint32_t count = graph->node_count;
   if (count == 0)
      return 0;

   void *mem_ctx = ralloc_context(NULL);
   struct compactor c = {
      .graph = graph,
      .position = ralloc_array(mem_ctx, uint32_t, count),
      .waiting = ralloc_array(mem_ctx, uint32_t, count),
      .issued = rzalloc_array(mem_ctx, bool, count),
      .gathered = rzalloc_array(mem_ctx, bool, count),
      .tracker = sched_tracker_create(mem_ctx, graph),
      .remaining_xor = rzalloc_array(mem_ctx, uint32_t, graph->value_count),
      .out = ralloc_array(mem_ctx, uint32_t, count),
      .pressure_after = ralloc_array(mem_ctx, uint32_t, count),
      .ceiling = sched_order_pressure(graph, order, NULL),
   };
   for (uint32_t i = 0; i < count; i++) {
      c.position[order[i]] = i;
      c.waiting[i] = sched_list_length(graph->preds, i);
      sched_foreach_in (v, graph->node_values, i)
         c.remaining_xor[*v] ^= i;
   }

   uint32_t explored = 0;
   for (uint32_t i = 0; i < count; i++) {
      if (!c.issued[order[i]])
         issue_with_followers(&c, order[i], count);
      for (; explored < c.count; explored++) {
         sched_foreach_in (v, graph->node_values, c.out[explored]) {
            if (can_finish(&c, *v))
               make_excursion(&c, *v);
         }
      }
   }

   assert(c.count == count);
   memcpy(order, c.out, count * sizeof(*order));
   ralloc_free(mem_ctx);
   return c.work;
}
