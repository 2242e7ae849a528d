/* SPDX-License-Identifier: MIT */

/* Slot k holds the pressure just before the node at base position k, and the slot at the cursor is
 * the present. Issuing a node early lengthens the values it starts and shortens those it ends, each
 * by one range addition in a tree of maxima.
 */

#include "sched/profile.h"

#include "util/macros.h"
#include "util/ralloc.h"
#include "util/u_dynarray.h"
#include "util/u_math.h"

struct span {
   /* The base positions that touch the value are touches[begin] to touches[end - 1], ascending. The
    * last one is not issued yet.
    */
   uint32_t begin, end;
   bool started;
};

struct saved_span {
   uint32_t value;
   struct span span;
};

struct addition {
   uint32_t first, last;
   int32_t amount;
};

struct sched_profile {
   const struct sched_graph *graph;
   uint32_t *position; /* by node */
   bool *issued;       /* by position */
   uint32_t cursor;    /* the first position not issued */
   uint32_t *touches;
   struct span *spans;
   uint32_t *remaining; /* by value: nodes yet to touch it */

   /* Slot k is leaf leaves + k. `highest` includes `added` at and below its own tree node. */
   uint32_t leaves;
   int32_t *highest;
   int32_t *added;

   bool tentative;
   struct util_dynarray saved_spans, additions;
};

static void
add_to_subtree(struct sched_profile *p, uint32_t i, int32_t amount)
{
   p->highest[i] += amount;
   p->added[i] += amount;
}

static void
recompute(struct sched_profile *p, uint32_t i)
{
   p->highest[i] = MAX2(p->highest[2 * i], p->highest[2 * i + 1]) + p->added[i];
}

static void
add_to_slots(struct sched_profile *p, uint32_t first, uint32_t last, int32_t amount)
{
   if (p->tentative) {
      *(struct addition *)util_dynarray_grow(&p->additions, struct addition, 1) =
         (struct addition){first, last, amount};
   }

   uint32_t left = p->leaves + first, right = p->leaves + last;
   add_to_subtree(p, left, amount);
   if (right != left)
      add_to_subtree(p, right, amount);
   for (; left > 1; left /= 2, right /= 2) {
      if (left / 2 != right / 2) {
         if (left % 2 == 0)
            add_to_subtree(p, left + 1, amount);
         if (right % 2 == 1)
            add_to_subtree(p, right - 1, amount);
         recompute(p, right / 2);
      }
      recompute(p, left / 2);
   }
}

static int32_t
highest_slot(const struct sched_profile *p, uint32_t first, uint32_t last)
{
   uint32_t left = p->leaves + first, right = p->leaves + last;
   int32_t left_peak = p->highest[left], right_peak = p->highest[right];
   for (; left > 1; left /= 2, right /= 2) {
      if (left / 2 != right / 2) {
         if (left % 2 == 0)
            left_peak = MAX2(left_peak, p->highest[left + 1]);
         if (right % 2 == 1)
            right_peak = MAX2(right_peak, p->highest[right - 1]);
      }
      left_peak += p->added[left / 2];
      right_peak += p->added[right / 2];
   }
   return MAX2(left_peak, right_peak);
}

struct sched_profile *
sched_profile_create(void *mem_ctx, const struct sched_graph *graph, const uint32_t *base)
{
   const uint32_t count = graph->node_count;
   struct sched_profile *p = rzalloc(mem_ctx, struct sched_profile);
   p->graph = graph;
   p->position = ralloc_array(p, uint32_t, count);
   p->issued = rzalloc_array(p, bool, count + 1);
   p->touches = ralloc_array(p, uint32_t, graph->value_nodes.start[graph->value_count]);
   p->spans = ralloc_array(p, struct span, graph->value_count);
   p->remaining = ralloc_array(p, uint32_t, graph->value_count);
   p->leaves = util_next_power_of_two(count + 1);
   p->highest = rzalloc_array(p, int32_t, 2 * p->leaves);
   p->added = rzalloc_array(p, int32_t, 2 * p->leaves);
   util_dynarray_init(&p->saved_spans, p);
   util_dynarray_init(&p->additions, p);

   for (uint32_t v = 0; v < graph->value_count; v++) {
      const uint32_t begin = graph->value_nodes.start[v];
      p->spans[v] = (struct span){begin, begin, graph->values[v].flags & SCHED_VALUE_LIVE_IN};
      p->remaining[v] = graph->value_nodes.start[v + 1] - begin;
   }

   int32_t *slots = p->highest + p->leaves;
   slots[0] = (int32_t)graph->entry_pressure;
   for (uint32_t i = 0; i < count; i++) {
      p->position[base[i]] = i;
      slots[i + 1] = slots[i];
      sched_foreach_in (v, graph->node_values, base[i]) {
         struct span *span = &p->spans[*v];
         const struct sched_value *value = &graph->values[*v];
         if (span->end == span->begin && !span->started)
            slots[i + 1] += (int32_t)value->size;
         p->touches[span->end++] = i;
         if (span->end - span->begin == p->remaining[*v] && !(value->flags & SCHED_VALUE_LIVE_OUT))
            slots[i + 1] -= (int32_t)value->size;
      }
   }
   for (uint32_t i = p->leaves - 1; i > 0; i--)
      recompute(p, i);
   return p;
}

int32_t
sched_profile_growth(const struct sched_profile *p, uint32_t node)
{
   int32_t growth = 0;
   sched_foreach_in (v, p->graph->node_values, node) {
      const struct sched_value *value = &p->graph->values[*v];
      if (!p->spans[*v].started)
         growth += (int32_t)value->size;
      if (p->remaining[*v] == 1 && !(value->flags & SCHED_VALUE_LIVE_OUT))
         growth -= (int32_t)value->size;
   }
   return growth;
}

uint32_t
sched_profile_peak_before(const struct sched_profile *p, uint32_t node)
{
   return (uint32_t)highest_slot(p, p->cursor, p->position[node]);
}

void
sched_profile_issue(struct sched_profile *p, uint32_t node)
{
   const uint32_t position = p->position[node];
   p->issued[position] = true;
   while (p->issued[p->cursor])
      p->cursor++;

   sched_foreach_in (v, p->graph->node_values, node) {
      const struct sched_value *value = &p->graph->values[*v];
      struct span *span = &p->spans[*v];
      if (p->tentative) {
         *(struct saved_span *)util_dynarray_grow(&p->saved_spans, struct saved_span, 1) =
            (struct saved_span){*v, *span};
      }

      const uint32_t first = p->touches[span->begin], last = p->touches[span->end - 1];
      if (!span->started && first >= p->cursor)
         add_to_slots(p, p->cursor, first, (int32_t)value->size);
      span->started = true;
      p->remaining[*v]--;

      if (last != position)
         continue;
      while (span->end > span->begin && p->issued[p->touches[span->end - 1]])
         span->end--;
      const uint32_t dead = p->remaining[*v] ? p->touches[span->end - 1] + 1 : p->cursor;
      if (!(value->flags & SCHED_VALUE_LIVE_OUT) && dead <= last)
         add_to_slots(p, dead, last, -(int32_t)value->size);
   }
}

bool
sched_profile_try_issue(struct sched_profile *p, const uint32_t *nodes, uint32_t count,
                        uint32_t limit)
{
   const uint32_t cursor = p->cursor, last = p->position[nodes[count - 1]];
   util_dynarray_clear(&p->saved_spans);
   util_dynarray_clear(&p->additions);

   int32_t now = highest_slot(p, cursor, cursor), peak = now;
   const int32_t allowed = MAX2((int32_t)MIN2(limit, INT32_MAX), highest_slot(p, cursor, last));
   uint32_t done = 0;
   p->tentative = true;
   for (; done < count && peak <= allowed; done++) {
      now += sched_profile_growth(p, nodes[done]);
      peak = MAX2(peak, now);
      sched_profile_issue(p, nodes[done]);
   }
   p->tentative = false;
   if (peak <= allowed && (p->cursor > last || highest_slot(p, p->cursor, last) <= allowed))
      return true;

   util_dynarray_foreach (&p->additions, struct addition, addition)
      add_to_slots(p, addition->first, addition->last, -addition->amount);
   util_dynarray_foreach_reverse (&p->saved_spans, struct saved_span, saved) {
      p->spans[saved->value] = saved->span;
      p->remaining[saved->value]++;
   }
   for (uint32_t i = 0; i < done; i++)
      p->issued[p->position[nodes[i]]] = false;
   p->cursor = cursor;
   return false;
}
