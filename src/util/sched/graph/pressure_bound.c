/* SPDX-License-Identifier: MIT */

/* A lower bound on peak pressure, from the nodes of the critical path.
 *
 * When one of them issues, its ancestors have issued and its descendants have not, so a value that
 * both touch is live. A value that only leads to such a use, through arithmetic that could be done
 * at any time, would escape that count. So values are also counted in families, which are connected
 * by the nodes that touch them: between a family's first node and its last, some member is live.
 */

#include "sched/model.h"

/* A value that more nodes touch would join too much into one family. */
#define MAX_FAMILY_TOUCHES 4

struct path {
   const struct sched_graph *graph;
   uint32_t end; /* one past the last step */
   /* By node: its own step or 0, one by which it must have issued, and one by which it cannot. */
   uint32_t *step, *due, *after;
};

/* Live from step `first` to step `last`. */
struct interval {
   uint32_t first, last, size;
};

/* Numbers the nodes of the critical path from 1, leaving 0 elsewhere. Returns how many there are.
 */
static uint32_t
mark_critical_path(const struct sched_graph *graph, uint32_t *step)
{
   uint32_t node = SCHED_NONE, length = 0;
   for (uint32_t n = 0; n < graph->node_count; n++) {
      if (node == SCHED_NONE || graph->height[n] > graph->height[node])
         node = n;
   }
   while (node != SCHED_NONE) {
      step[node] = ++length;
      uint32_t next = SCHED_NONE, longest = 0;
      sched_foreach_succ (edge, graph, node) {
         if (edge->latency + graph->height[edge->node] >= longest) {
            longest = edge->latency + graph->height[edge->node];
            next = edge->node;
         }
      }
      node = next;
   }
   return length;
}

static struct path
find_path(void *mem_ctx, const struct sched_graph *graph)
{
   const uint32_t count = graph->node_count;
   struct path path = {
      .graph = graph,
      .step = rzalloc_array(mem_ctx, uint32_t, count),
      .due = ralloc_array(mem_ctx, uint32_t, count),
      .after = rzalloc_array(mem_ctx, uint32_t, count),
   };
   path.end = mark_critical_path(graph, path.step) + 1;

   for (uint32_t i = 0; i < count; i++) {
      const uint32_t n = graph->source_order[i];
      sched_foreach_pred (edge, graph, n)
         path.after[n] = MAX3(path.after[n], path.after[edge->node], path.step[edge->node]);
   }
   for (uint32_t i = count; i-- > 0;) {
      const uint32_t n = graph->source_order[i];
      path.due[n] = path.step[n] ? path.step[n] : path.end;
      sched_foreach_succ (edge, graph, n)
         path.due[n] = MIN2(path.due[n], path.due[edge->node]);
   }
   return path;
}

static struct interval
interval_of(const struct path *path, uint32_t v)
{
   const struct sched_value *value = &path->graph->values[v];
   struct interval interval = {
      .first = value->flags & SCHED_VALUE_LIVE_IN ? 1 : path->end,
      .last = value->flags & SCHED_VALUE_LIVE_OUT ? path->end - 1 : 0,
      .size = value->size,
   };
   sched_foreach_in (node, path->graph->value_nodes, v) {
      interval.first = MIN2(interval.first, path->due[*node]);
      interval.last = MAX2(interval.last, path->after[*node]);
   }
   return interval;
}

static uint32_t
most_at_once(const struct path *path, const struct interval *intervals)
{
   uint32_t *change = rzalloc_array(NULL, uint32_t, path->end + 1);
   for (uint32_t v = 0; v < path->graph->value_count; v++) {
      if (intervals[v].first <= intervals[v].last) {
         change[intervals[v].first] += intervals[v].size;
         change[intervals[v].last + 1] -= intervals[v].size;
      }
   }

   uint32_t most = 0, live = 0;
   for (uint32_t i = 1; i < path->end; i++) {
      live += change[i];
      most = MAX2(most, live);
   }
   ralloc_free(change);
   return most;
}

/* A node off the path that makes one value from one other adds it to the other's family. */
static void
join_families(void *mem_ctx, const struct path *path, struct interval *intervals)
{
   const struct sched_graph *graph = path->graph;
   uint32_t *founder = ralloc_array(mem_ctx, uint32_t, graph->value_count);
   for (uint32_t v = 0; v < graph->value_count; v++)
      founder[v] = v;

   for (uint32_t i = 0; i < graph->node_count; i++) {
      const uint32_t node = graph->source_order[i];
      uint32_t operand = SCHED_NONE, result = SCHED_NONE, count = 0;
      sched_foreach_in (v, graph->node_values, node) {
         const uint32_t *start = &graph->value_nodes.start[*v];
         if (start[1] - start[0] <= MAX_FAMILY_TOUCHES) {
            *(graph->value_nodes.items[*start] == node ? &result : &operand) = *v;
            count++;
         }
      }
      if (path->step[node] || count != 2 || operand == SCHED_NONE || result == SCHED_NONE)
         continue;

      founder[result] = founder[operand];
      struct interval *family = &intervals[founder[result]];
      family->first = MIN2(family->first, intervals[result].first);
      family->last = MAX2(family->last, intervals[result].last);
      family->size = MIN2(family->size, intervals[result].size);
      intervals[result].size = 0;
   }
}

uint32_t
sched_bound_pressure(const struct sched_graph *graph)
{
   void *mem_ctx = ralloc_context(NULL);
   const struct path path = find_path(mem_ctx, graph);
   struct interval *intervals = ralloc_array(mem_ctx, struct interval, graph->value_count);
   for (uint32_t v = 0; v < graph->value_count; v++)
      intervals[v] = interval_of(&path, v);

   const uint32_t alone = most_at_once(&path, intervals);
   join_families(mem_ctx, &path, intervals);
   const uint32_t in_families = most_at_once(&path, intervals);
   ralloc_free(mem_ctx);
   return MAX3(graph->entry_pressure, alone, in_families);
}
