/* SPDX-License-Identifier: MIT */

/* Each value adds its size to the growth of the first node that will touch it, and takes it off
 * that of the last. Issuing a node early only moves those two marks, and the pressure ahead is a
 * running sum of the growths.
 */

#include "sched/pressure.h"

static void
forget_outlook(struct sched_profile *p)
{
   p->horizon = p->next[p->now.graph->node_count];
   p->horizon_pressure = p->front_pressure;
   p->peak_before[p->horizon] = p->now.pressure;
}

struct sched_profile *
sched_profile_create(void *mem_ctx, const struct sched_graph *graph, const uint32_t *base,
                     bool exact)
{
   const uint32_t count = graph->node_count, *start = graph->value_nodes.start;
   struct sched_profile *p = ralloc(mem_ctx, struct sched_profile);
   *p = (struct sched_profile){
      .now = sched_tracker_create(p, graph),
      .exact = exact,
      .place = ralloc_array(p, uint32_t, count),
      .issued = rzalloc_array(p, bool, count + 1),
      .front_pressure = graph->entry_pressure,
      .next = ralloc_array(p, uint32_t, count + 1),
      .previous = ralloc_array(p, uint32_t, count + 1),
      .growth = rzalloc_array(p, int32_t, count),
      .touchers = ralloc_array(p, uint32_t, start[graph->value_count]),
      .last_toucher = ralloc_array(p, uint32_t, graph->value_count),
      .peak_before = ralloc_array(p, uint32_t, count + 1),
   };
   for (uint32_t value = 0; value < graph->value_count; value++)
      p->last_toucher[value] = start[value] - 1;

   for (uint32_t place = 0; place < count; place++) {
      const uint32_t node = base[place];
      p->place[node] = place;
      p->previous[node] = place ? base[place - 1] : count;
      p->next[p->previous[node]] = node;
      sched_foreach_in (value, graph->node_values, node) {
         const uint32_t at = ++p->last_toucher[*value];
         p->touchers[at] = node;
         p->growth[node] += sched_touch_growth(&graph->values[*value], start[*value + 1] - at);
      }
   }
   p->previous[count] = count ? base[count - 1] : count;
   p->next[p->previous[count]] = count;
   forget_outlook(p);
   return p;
}

/* The highest pressure from now until the node's turn, or any on the way that is over `enough`. */
static uint32_t
peak_before(struct sched_profile *p, uint32_t node, uint32_t enough)
{
   assert(!p->issued[node]);
   while (p->place[p->horizon] < p->place[node]) {
      const uint32_t peak = p->peak_before[p->horizon];
      if (peak > enough)
         return peak;
      p->horizon_pressure += p->growth[p->horizon];
      p->horizon = p->next[p->horizon];
      p->peak_before[p->horizon] = MAX2(peak, p->horizon_pressure);
   }
   return p->peak_before[node];
}

/* Going early adds at most the node's present growth to each pressure on the way. */
bool
sched_profile_fits(struct sched_profile *p, uint32_t node, uint32_t limit)
{
   const int32_t growth = sched_tracker_growth(&p->now, node);
   return growth <= 0 ||
          (uint64_t)peak_before(p, node, sched_excess(limit, growth)) + growth <= limit;
}

static void
stop_counting(struct sched_profile *p, uint32_t node)
{
   assert(p->issued[node] && p->next[p->previous[node]] == node);
   p->next[p->previous[node]] = p->next[node];
   p->previous[p->next[node]] = p->previous[node];
}

/* For a node that is about to issue in the tracker. */
static void
move_marks(struct sched_profile *p, uint32_t node)
{
   const struct sched_graph *graph = p->now.graph;
   sched_foreach_in (value, graph->node_values, node) {
      const struct sched_value info = graph->values[*value];
      if (p->now.touches_left[*value] == info.starts_at)
         p->growth[p->touchers[graph->value_nodes.start[*value]]] -= (int32_t)info.size;

      uint32_t *last = &p->last_toucher[*value];
      if (p->touchers[*last] == node && p->now.touches_left[*value] > 1 && info.frees) {
         while (p->issued[p->touchers[*last]])
            --*last;
         p->growth[p->touchers[*last]] -= (int32_t)info.frees;
      }
   }
}

void
sched_profile_issue(struct sched_profile *p, uint32_t node)
{
   assert(!p->issued[node]);
   p->issued[node] = true;
   if (p->exact) {
      move_marks(p, node);
      stop_counting(p, node);
   }

   const uint32_t before = p->now.pressure, head = p->now.graph->node_count;
   const int32_t growth = (int32_t)(sched_tracker_issue(&p->now, node) - before);
   p->front_pressure += growth;
   p->growth[node] -= growth;
   for (; p->issued[p->next[head]]; stop_counting(p, p->next[head]))
      p->front_pressure += p->growth[p->next[head]];

   assert(p->exact ? p->front_pressure == p->now.pressure : p->front_pressure >= p->now.pressure);
   forget_outlook(p);
}

/* The growth of a group is no bound on what it adds further on, so this plays the stretch through
 * on the tracker: the group first, then the nodes that it overtakes.
 */
bool
sched_profile_try_issue(struct sched_profile *p, const uint32_t *nodes, uint32_t count,
                        uint32_t limit)
{
   assert(p->exact && count > 0);
   const uint32_t last = nodes[count - 1], old_peak = peak_before(p, last, UINT32_MAX);
   const uint32_t allowed = MAX2(limit, old_peak), first = p->next[p->now.graph->node_count];

   bool fits = true;
   for (uint32_t i = 0; i < count; i++) {
      assert(!i || p->place[nodes[i - 1]] < p->place[nodes[i]]);
      fits &= sched_tracker_issue(&p->now, nodes[i]) <= allowed;
   }
   uint32_t end = first, passed = 0;
   for (; fits && end != last; end = p->next[end]) {
      if (end == nodes[passed])
         passed++;
      else
         fits = sched_tracker_issue(&p->now, end) <= allowed;
   }

   for (uint32_t node = first; node != end; node = p->next[node])
      sched_tracker_take_back(&p->now, node);
   for (uint32_t i = passed; i < count; i++)
      sched_tracker_take_back(&p->now, nodes[i]);

   for (uint32_t i = 0; fits && i < count; i++)
      sched_profile_issue(p, nodes[i]);
   return fits;
}
