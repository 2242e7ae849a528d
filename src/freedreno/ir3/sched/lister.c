/* SPDX-License-Identifier: MIT */

/* List scheduling for a machine whose waits are for all results of a kind. A load or a special
 * function that could issue at once still delays the readers of those in flight, so it is held back
 * behind them if their path is the longer.
 */

#include "lister.h"

/* One that lengthens the wait by less than this part of its latency joins the batch all the same.
 * Without that, there are a tenth more (sy) waits, for the same cycles.
 */
#define BATCH_DIVISOR 4

struct state {
   /* The longest paths that start at the next wait of each kind. */
   uint32_t after_ss, after_sy;
   struct ir3_sched_clock clock;
};

static void
start(void *ctx, void *data)
{
   struct state *state = data;
   ir3_sched_clock_start(&((const struct ir3_sched_block *)ctx)->timing, &state->clock);
}

/* Just enough to lose to the readers, who have `left` to wait. */
static uint32_t
held_for(uint32_t left, uint32_t after_wait, uint32_t latency, uint32_t height)
{
   return after_wait && latency > left + latency / BATCH_DIVISOR &&
                latency + after_wait > left + height
             ? left + 1
             : 0;
}

static uint32_t
delay(void *ctx, const void *data, uint32_t node)
{
   const struct ir3_sched_block *sb = ctx;
   const struct state *s = data;
   const struct ir3_sched_node *timed = &sb->timing.nodes[node];
   const struct ir3_sched_wait wait = ir3_sched_clock_wait(&sb->timing, &s->clock, node);
   uint32_t own = ir3_sched_wait_cycles(wait);

   /* Of two waits, the one with the longer path behind it comes first, and has the other's work to
    * fill its delay slots. A prefetch's is a guess, which is left to the search.
    */
   if (s->clock.only_prefetches)
      own -= wait.sy_stall;
   else if (wait.sy_stall && !wait.ss && s->after_sy > s->after_ss &&
            s->clock.ss_left > IR3_MAX_DELAY_SLOTS / 2)
      own = MIN2(own, s->clock.ss_left - 1u);
   if (!timed->tag)
      return own;

   const uint32_t height = sb->graph->height[node];
   return MAX3(own, held_for(s->clock.ss_left, s->after_ss, timed->ss_latency, height),
               held_for(s->clock.sy_left, s->after_sy, timed->sy_latency, height));
}

static uint32_t
issue(void *ctx, void *data, uint32_t node)
{
   const struct ir3_sched_block *sb = ctx;
   struct state *s = data;
   const struct ir3_sched_node *timed = &sb->timing.nodes[node];
   const struct ir3_sched_wait wait = ir3_sched_clock_step(&sb->timing, &s->clock, node);
   const uint32_t after = sched_excess(sb->graph->height[node], timed->slots);

   s->after_ss = wait.ss ? 0 : s->after_ss;
   s->after_sy = wait.sy ? 0 : s->after_sy;
   if (timed->ss_latency)
      s->after_ss = MAX2(s->after_ss, sched_excess(after, timed->ss_latency));
   if (timed->sy_latency && timed->slots)
      s->after_sy = MAX2(s->after_sy, sched_excess(after, timed->sy_latency));
   return ir3_sched_wait_cycles(wait);
}

struct ir3_sched_lister *
ir3_sched_lister_of(struct ir3_sched_block *sb, uint32_t pressure_limit)
{
   if (!sb->lister) {
      struct ir3_sched_lister *l = sb->lister = rzalloc(sb, struct ir3_sched_lister);
      const size_t size = offsetof(struct state, clock) + ir3_sched_clock_size(&sb->timing);
      l->machine = (struct sched_machine){sb, size, start, delay, issue};
      l->engine = (struct sched_lister){sb, sb->graph, &l->machine};
   }
   sb->lister->engine.limit = pressure_limit;
   return sb->lister;
}

void
ir3_sched_list_early(struct ir3_sched_lister *l, const uint32_t *base, uint32_t *order)
{
   const struct ir3_sched_block *sb = l->machine.ctx;
   if (sb->has_urgent && !l->by_height)
      l->by_height = sched_urgent_first(sb->graph, sb->urgency, true);
   sched_advance(&l->engine, base, sb->has_urgent ? l->by_height : sb->graph->height, order);
}

void
ir3_sched_list_unhurried(struct ir3_sched_lister *l, const uint32_t *base, uint32_t *order)
{
   sched_advance(&l->engine, base, l->engine.graph->height, order);
}

static const uint32_t *
by_urgency(struct ir3_sched_lister *l)
{
   const struct ir3_sched_block *sb = l->machine.ctx;
   if (sb->has_urgent && !l->by_urgency)
      l->by_urgency = sched_urgent_first(sb->graph, sb->urgency, false);
   return l->by_urgency;
}

void
ir3_sched_list_in_order(struct ir3_sched_lister *l, const uint32_t *base, uint32_t *order)
{
   sched_advance(&l->engine, base, by_urgency(l), order);
}

void
ir3_sched_list_late(struct ir3_sched_lister *l, const uint32_t *base, uint32_t *order)
{
   struct ir3_sched_block *sb = l->machine.ctx;
   const struct sched_graph *graph = sb->graph;

   if (!l->late) {
      l->late = ralloc_array(sb, uint32_t, 2 * graph->node_count);
      l->by_depth = l->late + graph->node_count;
      const uint32_t *urgency = by_urgency(l);
      for (uint32_t node = 0; node < graph->node_count; node++)
         l->by_depth[node] = INT32_MAX - (urgency ? urgency[node] : 0) + graph->depth[node];
   }
   sched_retreat(&l->engine, base, l->by_depth, l->late);
   ir3_sched_list_in_order(l, l->late, order);
}
