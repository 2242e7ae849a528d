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
#include "sched/pressure.h"
#include "sched/random.h"
#include "sched/sort.h"

/* The longest move below, and how soon after one the machine must have settled. */
#define MAX_REACH 64

/* A move's reach is 2, 4, 8, 16 or 32 places, and twice that around a stall longer than this.
 * Without the scales or without the doubling, a630 is 0.1% slower.
 */
#define REACH_SCALES 5
#define LONG_STALL   8

/* What a stalled node waits for is likely to be within its stall and this many places above it.
 * Without that, shaders are up to 10% longer.
 */
#define CAUSE_REACH 4

/* A bound on sweeps: passing this many places that do not stall is one unit of work. */
#define PLACES_PER_WORK 16

/* How far past itself and its stall a move is expected to win back what it loses. With none,
 * shaders are up to 14% longer.
 */
#define REPAY_REACH 4

/* However long its stalls, a block is given the patience for one cycle in this many nodes. Without
 * that, shaders lose up to half their waves on a530.
 */
#define NODES_PER_STALL 4

struct shift {
   struct sched_lister *lister;
   const struct sched_graph *graph;
   const struct sched_shift *options;
   uint32_t state_words;

   uint32_t *order;
   uint32_t *delay;  /* by place */
   uint64_t *states; /* the machine's, before each place */
   uint32_t deadline[SCHED_MAX_MILESTONES];
   struct sched_tracker tracker; /* it has issued the first `tracked` places */
   uint32_t tracked;
   uint32_t limit;
   uint64_t excess; /* cycles over the lower bound */

   /* The move on trial puts `moved` in the places from `first`. */
   uint32_t first, length;
   uint32_t moved[MAX_REACH + 1];
   uint32_t trial_delay[2 * MAX_REACH + 1];
   uint64_t *trial_states;
   uint32_t *dragged; /* by node: the last move that took it along */
   uint32_t moves;
};

static bool
is_tied(const struct shift *s, struct sched_edges edges, uint32_t node)
{
   sched_foreach_edge (edge, edges, node) {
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
   assert(s->length <= MAX_REACH + 1 && MAX2(from, to) < s->graph->node_count);
   for (uint32_t i = 0; i < s->length; i++) {
      const uint32_t node = s->order[down ? from + i : from - i];
      /* The move stops short of a node with too many edges to look through. */
      if (i && sched_list_length(ties, node) > MAX_REACH) {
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
   if (!down)
      sched_reverse(s->moved, s->length);
   s->lister->work += s->length / 2;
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

/* Outside the move the same nodes have issued in either order, so only its own places can differ in
 * pressure, and the tracker ends in a state that is true of both.
 */
static bool
fits(struct shift *s)
{
   while (s->tracked < s->first)
      sched_tracker_issue(&s->tracker, s->order[s->tracked++]);
   while (s->tracked > s->first)
      sched_tracker_take_back(&s->tracker, s->order[--s->tracked]);

   bool fitting = true;
   for (uint32_t i = 0; i < s->length; i++)
      fitting &= sched_tracker_issue(&s->tracker, s->moved[i]) <= s->limit;
   s->tracked += s->length;
   s->lister->work += s->length;
   return fitting;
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
   const struct sched_machine *machine = s->lister->machine;
   const uint32_t end = MIN2(s->graph->node_count - s->first, s->length + MAX_REACH);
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
      s->trial_delay[count] = machine->issue(machine->ctx, state, node);
      credit += (int64_t)(count < reach ? 0 : s->delay[s->first + count]) - s->trial_delay[count];
      count++;
      settled = count >= s->length && same_state(s, state, old_state);
   }
   s->lister->work += count;

   *gain = credit;
   for (uint32_t i = count; i < reach; i++)
      *gain -= s->delay[s->first + i];
   return *gain >= 0 && (settled || s->first + count == s->graph->node_count) ? count : 0;
}

static void
keep_move(struct shift *s, uint32_t affected)
{
   assert(affected >= s->length && s->first + affected <= s->graph->node_count);
   memcpy(s->order + s->first, s->moved, s->length * sizeof(uint32_t));
   memcpy(s->delay + s->first, s->trial_delay, affected * sizeof(uint32_t));
   memcpy(s->states + (size_t)s->first * s->state_words, s->trial_states,
          (size_t)(affected + 1) * s->state_words * sizeof(uint64_t));
}

/* The ways to shorten the stall at one place. */
enum move_kind {
   SINK_STALLED, /* the stalled node goes down, so that what follows it fills the stall */
   RAISE_FILLER, /* a node from below comes up into the stall */
   RAISE_CAUSE,  /* a node just above, which may be the one waited for, starts sooner */
   SINK_FILLER,  /* a node from above comes down into the stall */
   MOVE_KINDS,
};

/* The chance in one move, cut from separate bits of one random number. */
struct dice {
   enum move_kind kind;
   uint32_t far;  /* a distance below the move's reach */
   uint32_t near; /* one that is also no further than the stall's cause is likely to be */
   bool heads;
};

static struct dice
roll(struct shift *s, uint32_t delay)
{
   const uint64_t bits = sched_random(s->lister->seed, ++s->moves);
   const uint16_t for_far = bits >> 16, for_near = bits >> 32;
   const uint32_t shortest = delay > LONG_STALL ? 4 : 2, doublings = (bits >> 8) % REACH_SCALES;
   const uint32_t reach = shortest << doublings;
   return (struct dice){
      .kind = bits % MOVE_KINDS,
      .far = for_far % reach,
      .near = for_near % MIN2(reach, CAUSE_REACH + delay),
      .heads = bits >> 48 & 1,
   };
}

/* The place with `distance` others between it and `place`. Near an end of the block a distance
 * wraps round, so that no roll is wasted.
 */
static uint32_t
above(uint32_t place, uint32_t distance)
{
   assert(place > 0);
   return place - 1 - distance % place;
}

static uint32_t
below(const struct shift *s, uint32_t place, uint32_t distance)
{
   assert(place + 1 < s->graph->node_count);
   return place + 1 + distance % (s->graph->node_count - 1 - place);
}

/* Puts a random move around the stalled place on trial. Returns false if it would change nothing.
 */
static bool
propose(struct shift *s, uint32_t stall)
{
   const struct dice dice = roll(s, s->delay[stall]);
   const bool from_above = dice.kind == RAISE_CAUSE || dice.kind == SINK_FILLER;
   if (stall == (from_above ? 0 : s->graph->node_count - 1))
      return false;

   switch (dice.kind) {
   case SINK_STALLED:
      return make_move(s, stall, below(s, stall, dice.far));
   case RAISE_FILLER: {
      /* Half of the time it goes on a little, to start its own wait sooner. */
      const uint32_t filler = below(s, stall, dice.far);
      const uint32_t beyond = dice.heads ? 0 : MIN3(dice.near, stall, MAX_REACH - (filler - stall));
      return make_move(s, filler, stall - beyond);
   }
   case RAISE_CAUSE: {
      const uint32_t cause = above(stall, dice.near);
      return cause > 0 && make_move(s, cause, above(cause, dice.far));
   }
   default: {
      const uint32_t filler = above(stall, dice.far);
      return filler < stall - 1 && make_move(s, filler, stall - 1);
   }
   }
}

static bool
try_move(struct shift *s, uint32_t stall)
{
   int64_t gain;
   s->lister->work++;
   if (!propose(s, stall) || !meets_deadlines(s))
      return false;

   const uint32_t affected = time_move(s, stall, &gain);
   if (!affected || (s->limit != SCHED_NONE && !fits(s)))
      return false;
   keep_move(s, affected);
   s->excess -= MIN2(s->excess, (uint64_t)gain);
   return gain > 0;
}

/* Times the whole order once, keeping the machine's state at each place. */
static void
time_order(struct shift *s)
{
   const struct sched_machine *machine = s->lister->machine;
   uint64_t length = s->graph->total_cycles;
   uint64_t *state = memset(s->states, 0, s->state_words * sizeof(*state));
   sched_machine_start(machine, state);

   for (uint32_t place = 0; place < s->graph->node_count; place++) {
      copy_state(s, state + s->state_words, state);
      state += s->state_words;
      s->delay[place] = machine->issue(machine->ctx, state, s->order[place]);
      length += s->delay[place];

      const uint8_t milestone =
         s->options->milestones ? s->options->milestones[s->order[place]] : 0;
      assert(milestone < SCHED_MAX_MILESTONES);
      s->deadline[milestone] = place;
   }
   s->excess = length - MIN2(length, s->options->bound);
}

void
sched_shift_order(struct sched_lister *lister, const struct sched_shift *options, uint64_t budget,
                  uint32_t *order)
{
   assert(lister->machine);
   const uint32_t count = lister->graph->node_count;
   const uint32_t words = DIV_ROUND_UP(lister->machine->state_size, sizeof(uint64_t));
   const size_t trial_places = MIN2(count, 2 * MAX_REACH + 1);
   void *mem_ctx = ralloc_context(NULL);
   struct shift s = {
      .lister = lister,
      .graph = lister->graph,
      .options = options,
      .state_words = words,
      .order = order,
      .delay = ralloc_array(mem_ctx, uint32_t, count),
      .states = ralloc_array(mem_ctx, uint64_t, (size_t)(count + 1) * words),
      .limit = lister->limit,
      .trial_states = ralloc_array(mem_ctx, uint64_t, (trial_places + 1) * words),
      .dragged = rzalloc_array(mem_ctx, uint32_t, count),
   };
   time_order(&s);
   if (s.excess && s.limit != SCHED_NONE) {
      const uint32_t peak = sched_order_pressure(s.graph, order, NULL);
      s.limit = MAX2(s.limit, peak);
      s.tracker = sched_tracker_create(mem_ctx, s.graph);
   }

   /* Sweep the block again and again, with one move at each stall. */
   uint64_t idle = 0;
   for (uint32_t place = 0; lister->work < budget; place = place + 1 < count ? place + 1 : 0) {
      lister->work += place % PLACES_PER_WORK == 0;
      if (!s.excess || idle >= options->patience * MIN2(s.excess, count / NODES_PER_STALL))
         break;
      if (s.delay[place])
         idle = try_move(&s, place) ? 0 : idle + 1;
   }
   assert(sched_order_is_legal(s.graph, order));
   ralloc_free(mem_ctx);
}
