/* SPDX-License-Identifier: MIT */

/* Local search on a finished order.
 *
 * A move takes one node near a stall a short way up or down, and drags along the nodes between that
 * it is tied to, so every move is legal. The machine's state is kept for each place, so a move is
 * timed from where it starts only until the state is what it was before. Moves that lose nothing
 * are kept, which lets the search cross plateaus. A move's cost does not depend on the block's
 * size.
 */

#include <string.h>

#include "sched/improve.h"

#include "util/sched/private.h"

/* The longest move. Most are far shorter. */
#define MAX_REACH 64

/* A move is given up if the machine has not settled this many places after it. */
#define MAX_TRAIL 96

/* How far past itself and its stall a move is expected to win back what it loses. */
#define REPAY_REACH 4

/* However long its stalls, a block is given the patience for one cycle in this many nodes. */
#define NODES_PER_STALL 4

struct shift {
   struct sched_search *search;
   const struct sched_graph *graph;
   const struct sched_shift *options;
   uint32_t state_words;

   uint32_t *order;
   uint32_t *delay;                    /* by place */
   uint32_t *pressure;                 /* after each place */
   uint64_t *states;                   /* before each place */
   uint32_t *first_touch, *last_touch; /* by value, as places */
   uint32_t deadline[SCHED_MAX_MILESTONES];
   uint32_t limit;
   uint64_t excess; /* cycles over the lower bound */

   /* The move on trial puts `moved` in the places from `first`. */
   uint32_t first, length;
   uint32_t moved[MAX_REACH + 1];
   uint32_t moved_pressure[MAX_REACH + 1];
   uint32_t trial_delay[MAX_REACH + 1 + MAX_TRAIL];
   uint64_t *trial_states;
   uint32_t *dragged; /* by node: the last move that took it along */
   uint32_t *touches; /* by value: zero between moves */
   uint32_t moves;
};

static bool
is_tied(const struct shift *s, struct sched_edges edges, uint32_t node)
{
   sched_foreach_edge_(edge, edges, node)
   {
      if (s->dragged[edge->node] == s->moves)
         return true;
   }
   return false;
}

/* Takes the node at `from` past the one at `to`. Returns false if nothing would change. */
static bool
make_move(struct shift *s, uint32_t from, uint32_t to)
{
   const bool down = to > from;
   const struct sched_edges ties = down ? s->graph->preds : s->graph->succs;
   uint32_t group[MAX_REACH + 1], group_count = 0, passed = 0;

   s->first = MIN2(from, to);
   s->length = MAX2(from, to) - s->first + 1;
   for (uint32_t i = 0; i < s->length; i++) {
      const uint32_t node = s->order[down ? from + i : from - i];
      /* The move stops short of a node with too many edges to look through. */
      if (i && ties.start[node + 1] - ties.start[node] > MAX_REACH) {
         s->length = i;
         s->first = down ? from : from - i + 1;
         break;
      }
      if (!i || is_tied(s, ties, node)) {
         s->dragged[node] = s->moves;
         group[group_count++] = node;
      } else {
         s->moved[passed++] = node;
      }
   }

   memcpy(s->moved + passed, group, group_count * sizeof(uint32_t));
   for (uint32_t i = 0; !down && i < s->length / 2; i++) {
      const uint32_t node = s->moved[i];
      s->moved[i] = s->moved[s->length - 1 - i];
      s->moved[s->length - 1 - i] = node;
   }
   s->search->work += s->length / 2;
   return passed;
}

static bool
meets_deadlines(const struct shift *s)
{
   for (uint32_t i = 0; s->options->milestones && i < s->length; i++) {
      const uint8_t milestone = s->options->milestones[s->moved[i]];
      if (milestone && s->first + i > s->deadline[milestone])
         return false;
   }
   return true;
}

static bool
is_moved(const struct shift *s, uint32_t place)
{
   return place - s->first < s->length;
}

/* Fills `moved_pressure`. Outside the move, the same nodes have issued, so nothing changes. */
static bool
fits(struct shift *s)
{
   const struct sched_graph *graph = s->graph;
   const uint32_t started = 1u << 31;

   for (uint32_t i = 0; i < s->length; i++) {
      sched_foreach_in (value, graph->node_values, s->moved[i])
         s->touches[*value]++;
   }

   uint32_t pressure = s->first ? s->pressure[s->first - 1] : graph->entry_pressure;
   uint32_t peak = 0;
   for (uint32_t i = 0; i < s->length; i++) {
      sched_foreach_in (value, graph->node_values, s->moved[i]) {
         const uint32_t size = graph->values[*value].size;
         if (!(s->touches[*value] & started) && is_moved(s, s->first_touch[*value]))
            pressure += size;
         s->touches[*value] = (s->touches[*value] - 1) | started;
         if (s->touches[*value] == started) {
            s->touches[*value] = 0;
            pressure -= is_moved(s, s->last_touch[*value]) ? size : 0;
         }
      }
      s->moved_pressure[i] = pressure;
      peak = MAX2(peak, pressure);
   }
   s->search->work += s->length;
   return peak <= s->limit;
}

static inline void
copy_state(const struct shift *s, uint64_t *to, const uint64_t *from)
{
   for (uint32_t i = 0; i < s->state_words; i++)
      to[i] = from[i];
}

static inline bool
same_state(const struct shift *s, const uint64_t *a, const uint64_t *b)
{
   uint64_t difference = 0;
   for (uint32_t i = 0; i < s->state_words; i++)
      difference |= a[i] ^ b[i];
   return !difference;
}

/* Returns how many places the move affects, or 0 if it loses. */
static uint32_t
time_move(struct shift *s, uint32_t stall, int64_t *gain)
{
   const uint32_t end = MIN2(s->graph->node_count - s->first, s->length + MAX_TRAIL);
   const uint64_t *old_state = s->states + (size_t)s->first * s->state_words;
   uint64_t *state = s->trial_states;
   uint32_t count = 0;
   bool settled = false;

   /* Most moves lose. Give one up as soon as it has lost more than the stalls in reach hold. */
   const uint32_t reach =
      MIN2(end, MAX2(s->length, sched_excess(stall + 1, s->first)) + REPAY_REACH);
   int64_t credit = 0;
   for (uint32_t i = 0; i < reach; i++)
      credit += s->delay[s->first + i];

   copy_state(s, state, old_state);
   while (count < end && !settled && credit >= 0) {
      const uint32_t node = count < s->length ? s->moved[count] : s->order[s->first + count];
      copy_state(s, state + s->state_words, state);
      state += s->state_words;
      old_state += s->state_words;
      s->trial_delay[count] = s->options->step(s->search->problem->ctx, state, node);
      credit += (int64_t)(count < reach ? 0 : s->delay[s->first + count]) - s->trial_delay[count];
      count++;
      settled = count >= s->length && same_state(s, state, old_state);
   }
   s->search->work += count;

   *gain = credit;
   for (uint32_t i = count; i < reach; i++)
      *gain -= s->delay[s->first + i];
   return *gain >= 0 && (settled || s->first + count == s->graph->node_count) ? count : 0;
}

static void
keep_move(struct shift *s, uint32_t affected)
{
   memcpy(s->order + s->first, s->moved, s->length * sizeof(uint32_t));
   memcpy(s->delay + s->first, s->trial_delay, affected * sizeof(uint32_t));
   memcpy(s->states + (size_t)s->first * s->state_words, s->trial_states,
          (size_t)(affected + 1) * s->state_words * sizeof(uint64_t));
   if (s->limit != SCHED_NONE)
      memcpy(s->pressure + s->first, s->moved_pressure, s->length * sizeof(uint32_t));

   for (uint32_t i = 0; s->limit != SCHED_NONE && i < s->length; i++) {
      const uint32_t back = s->length - 1 - i;
      sched_foreach_in (value, s->graph->node_values, s->moved[i]) {
         if (is_moved(s, s->last_touch[*value]))
            s->last_touch[*value] = s->first + i;
      }
      sched_foreach_in (value, s->graph->node_values, s->moved[back]) {
         if (is_moved(s, s->first_touch[*value]))
            s->first_touch[*value] = s->first + back;
      }
   }
}

/* The stalled node goes down, something below it comes up, or something above it moves either way
 * to put more between it and what it waits for.
 */
static bool
propose(struct shift *s, uint32_t stall)
{
   const uint64_t dice = sched_random(s->search->seed, ++s->moves);
   const uint32_t reach = MIN2(2u << (dice >> 8) % 5 << (s->delay[stall] > 8), MAX_REACH);
   const uint32_t far = 1 + (uint32_t)(dice >> 16 & 0xffff) % reach;
   const uint32_t near = (uint32_t)(dice >> 32 & 0xffff) % MIN2(reach, 4 + s->delay[stall]);
   const uint32_t above = stall, below = s->graph->node_count - 1 - stall;

   switch (dice % 4) {
   case 0:
      return below && make_move(s, stall, stall + 1 + (far - 1) % below);
   case 1: {
      const uint32_t from = below ? stall + 1 + (far - 1) % below : stall;
      const uint32_t back = dice >> 48 & 1 ? 0 : MIN3(near, above, MAX_REACH - (from - stall));
      return below && make_move(s, from, stall - back);
   }
   case 2: {
      const uint32_t from = above ? stall - 1 - near % above : 0;
      return from && make_move(s, from, from - 1 - (far - 1) % from);
   }
   default: {
      const uint32_t from = above ? stall - 1 - (far - 1) % above : 0;
      return stall - from > 1 && make_move(s, from, stall - 1);
   }
   }
}

static bool
try_move(struct shift *s, uint32_t stall)
{
   int64_t gain;
   s->search->work++;
   if (!propose(s, stall) || !meets_deadlines(s))
      return false;

   const uint32_t affected = time_move(s, stall, &gain);
   if (!affected || (s->limit != SCHED_NONE && !fits(s)))
      return false;
   keep_move(s, affected);
   s->excess -= MIN2(s->excess, (uint64_t)gain);
   return gain > 0;
}

static void
start_pressure(struct shift *s)
{
   const struct sched_graph *graph = s->graph;
   linear_ctx *memory = s->search->memory;

   s->pressure = linear_alloc_array(memory, uint32_t, graph->node_count);
   s->first_touch = linear_alloc_array(memory, uint32_t, graph->value_count);
   s->last_touch = linear_alloc_array(memory, uint32_t, graph->value_count);
   s->touches = linear_zalloc_array(memory, uint32_t, graph->value_count);
   s->limit = MAX2(s->limit, sched_order_pressure(graph, s->order, s->pressure));

   for (uint32_t value = 0; value < graph->value_count; value++)
      s->first_touch[value] = s->last_touch[value] = SCHED_NONE;
   for (uint32_t place = 0; place < graph->node_count; place++) {
      sched_foreach_in (value, graph->node_values, s->order[place]) {
         if (!(graph->values[*value].flags & SCHED_VALUE_LIVE_IN))
            s->first_touch[*value] = MIN2(s->first_touch[*value], place);
         if (!(graph->values[*value].flags & SCHED_VALUE_LIVE_OUT))
            s->last_touch[*value] = place;
      }
   }
}

static void
start(struct shift *s)
{
   const struct sched_problem *problem = s->search->problem;
   const uint32_t count = s->graph->node_count;
   const size_t size = s->state_words * sizeof(uint64_t);
   linear_ctx *memory = s->search->memory;

   memcpy(s->order, s->search->best_order, count * sizeof(uint32_t));
   s->delay = linear_alloc_array(memory, uint32_t, count);
   s->dragged = linear_zalloc_array(memory, uint32_t, count);
   s->states = linear_alloc_child_array(memory, size, count + 1);
   s->trial_states =
      linear_alloc_child_array(memory, size, MIN2(count, ARRAY_SIZE(s->trial_delay)) + 1);

   uint64_t length = s->graph->total_cycles;
   uint64_t *state = memset(s->states, 0, size);
   if (problem->machine->start)
      problem->machine->start(problem->ctx, state);
   for (uint32_t place = 0; place < count; place++) {
      state = memcpy(state + s->state_words, state, size);
      s->delay[place] = s->options->step(problem->ctx, state, s->order[place]);
      length += s->delay[place];
      if (s->options->milestones)
         s->deadline[s->options->milestones[s->order[place]]] = place;
   }
   s->excess = length - MIN2(length, s->options->bound);
   if (s->excess && s->limit != SCHED_NONE)
      start_pressure(s);
}

bool
sched_try_shift(struct sched_search *search, const struct sched_shift *options)
{
   const struct sched_problem *problem = search->problem;
   const bool improved = !search->best.order && sched_try_policy(search, SCHED_POLICY_SOURCE);
   if (sched_search_done(search))
      return improved;

   struct shift s = {
      .search = search,
      .graph = problem->graph,
      .options = options,
      .state_words = DIV_ROUND_UP(problem->machine->state_size, sizeof(uint64_t)),
      .order = search->candidate,
      .limit = search->limit,
   };
   start(&s);

   const uint32_t count = s.graph->node_count;
   uint64_t idle = 0;
   for (uint32_t place = 0; search->work < search->budget;
        place = place + 1 < count ? place + 1 : 0) {
      search->work += place % 16 == 0;
      if (!s.excess || idle >= options->patience * MIN2(s.excess, count / NODES_PER_STALL))
         break;
      if (s.delay[place])
         idle = try_move(&s, place) ? 0 : idle + 1;
   }
   return sched_search_score(search, "shift", NULL) || improved;
}
