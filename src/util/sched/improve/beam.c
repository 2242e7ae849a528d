/* SPDX-License-Identifier: MIT */

/* Beam search: grow several partial orders a node at a time, keeping the most promising.
 *
 * Partial orders of one length are compared on pressure over the limit, then on a lower bound for
 * the finished length. Of those that hold the same set of nodes only the best survives. A fork
 * copies a walk, which is linear in the block, so the budget narrows the beam as blocks grow.
 */

#include <string.h>

#include "util/sched/private.h"

#define MAX_WIDTH 256
/* How many finished orders get the adapter's real cost. */
#define FINALISTS 3
/* Copying this many of a walk's counters costs as much as one look at a node. */
#define COUNTERS_PER_WORK 128
#define TYPICAL_READY     6

enum {
   KEY_FORCED,   /* nodes issued while blocked */
   KEY_PEAK,     /* over the limit */
   KEY_PRESSURE, /* over the limit, now */
   KEY_SCATTER,  /* over the limit only: how far ahead of the Sarkar order it has reached */
   KEY_LENGTH,
   KEY_BUSY,    /* the length if no stall is left */
   KEY_URGENCY, /* prefers having issued the nodes with the longest paths */
   KEY_COUNT,
};

struct path {
   struct sched_walk *walk;
   uint64_t node_set; /* a hash */
   uint32_t forced;
   uint32_t scatter;
   uint32_t slack;
};

struct step {
   uint32_t key[KEY_COUNT];
   struct path path; /* with its parent's walk */
   uint32_t slot;
   uint32_t delay;
};

struct beam {
   struct sched_search *search;
   uint32_t width;
   struct path *paths;
   uint32_t path_count;
   struct step *steps; /* best first */
   uint32_t step_count;
   struct sched_walk **spare;
   uint32_t spare_count;
   void *machine_state;
};

static bool
step_less(const struct step *a, const struct step *b)
{
   const unsigned at = sched_first_difference(a->key, b->key, KEY_COUNT);
   return at < KEY_COUNT && a->key[at] < b->key[at];
}

static void
offer(struct beam *beam, const struct step *step)
{
   if (beam->step_count == beam->width && !step_less(step, &beam->steps[beam->width - 1]))
      return;

   uint32_t at = 0;
   while (at < beam->step_count && beam->steps[at].path.node_set != step->path.node_set)
      at++;
   if (at < beam->step_count && !step_less(step, &beam->steps[at]))
      return;
   if (at == beam->step_count)
      at = beam->step_count < beam->width ? beam->step_count++ : at - 1;

   for (; at > 0 && step_less(step, &beam->steps[at - 1]); at--)
      beam->steps[at] = beam->steps[at - 1];
   beam->steps[at] = *step;
}

static uint32_t
cycles_left_after(const struct beam *beam, const struct sched_walk *walk, uint32_t node,
                  uint32_t delay)
{
   const struct sched_machine *machine = walk->machine;
   if (!machine || !machine->remaining)
      return walk->unissued_cycles - walk->graph->nodes[node].cycles;

   memcpy(beam->machine_state, walk->machine_state, machine->state_size);
   machine->issue(walk->ctx, beam->machine_state, node, delay);
   return machine->remaining(walk->ctx, beam->machine_state);
}

/* `rival_height` is the longest path from any other ready node. */
static void
consider(struct beam *beam, const struct path *path, uint32_t slot, uint32_t delay,
         uint32_t rival_height)
{
   const struct sched_walk *walk = path->walk;
   const struct sched_graph *graph = walk->graph;
   const uint32_t node = walk->ready[slot].node, limit = beam->search->limit;
   const bool blocked = delay == SCHED_BLOCKED;
   const uint32_t cycle = walk->time + (blocked ? 0 : delay);
   const uint32_t time = cycle + graph->nodes[node].cycles;

   struct step step = {.path = *path, .slot = slot, .delay = delay};
   step.path.node_set ^= sched_random(0, node);
   step.path.forced += blocked;
   step.path.slack += graph->critical_path - graph->height[node];
   step.key[KEY_FORCED] = step.path.forced;
   if (limit != SCHED_NONE) {
      const uint32_t pressure = walk->pressure + sched_walk_pressure_change(walk, node);
      step.path.scatter += walk->rank[node] - walk->issued;
      step.key[KEY_PEAK] = sched_excess(MAX2(walk->peak_pressure, pressure), limit);
      step.key[KEY_PRESSURE] = sched_excess(pressure, limit);
      step.key[KEY_SCATTER] = pressure > limit ? step.path.scatter : 0;
   }
   step.key[KEY_BUSY] = time + cycles_left_after(beam, walk, node, delay);
   step.key[KEY_LENGTH] = MAX2(MAX2(step.key[KEY_BUSY], walk->finish),
                               MAX2(cycle + graph->height[node], time + rival_height));
   step.key[KEY_URGENCY] = step.path.slack;
   offer(beam, &step);
}

static void
expand(struct beam *beam, const struct path *path)
{
   const struct sched_walk *walk = path->walk;
   uint32_t delays[SCHED_WINDOW], tallest = 0, second = 0, eager = SCHED_NONE;
   bool all_blocked = true;
   for (uint32_t slot = 0; slot < walk->ready_count; slot++) {
      const uint32_t node = walk->ready[slot].node, height = walk->graph->height[node];
      delays[slot] = sched_walk_delay(walk, node);
      all_blocked &= delays[slot] == SCHED_BLOCKED;
      second = MAX2(second, MIN2(tallest, height));
      tallest = MAX2(tallest, height);
      if (!delays[slot] && (walk->graph->nodes[node].flags & SCHED_NODE_EAGER))
         eager = MIN2(eager, slot);
   }

   for (uint32_t slot = 0; slot < walk->ready_count; slot++) {
      if (eager != SCHED_NONE ? slot == eager : all_blocked || delays[slot] != SCHED_BLOCKED) {
         const bool is_tallest = walk->graph->height[walk->ready[slot].node] == tallest;
         consider(beam, path, slot, delays[slot], is_tallest ? second : tallest);
      }
   }
   beam->search->work += walk->ready_count;
}

static uint32_t
copy_work(const struct sched_graph *graph)
{
   return 1 + (3 * graph->node_count + graph->value_count) / COUNTERS_PER_WORK;
}

static bool
is_parent_from(const struct beam *beam, const struct sched_walk *walk, uint32_t first_step)
{
   for (uint32_t i = first_step; i < beam->step_count; i++) {
      if (beam->steps[i].path.walk == walk)
         return true;
   }
   return false;
}

/* Turns the steps into paths. A parent's last child takes over its walk; the others copy it. */
static void
advance(struct beam *beam)
{
   for (uint32_t i = 0; i < beam->path_count; i++) {
      if (!is_parent_from(beam, beam->paths[i].walk, 0))
         beam->spare[beam->spare_count++] = beam->paths[i].walk;
   }

   for (uint32_t i = 0; i < beam->step_count; i++) {
      const struct step *step = &beam->steps[i];
      struct path *path = &beam->paths[i];
      *path = step->path;
      if (is_parent_from(beam, path->walk, i + 1)) {
         path->walk = beam->spare[--beam->spare_count];
         sched_walk_copy(path->walk, step->path.walk);
         beam->search->work += copy_work(path->walk->graph);
      }
      sched_walk_issue(path->walk, step->slot, step->delay);
   }
   beam->path_count = beam->step_count;
}

static const uint32_t *
window_rank(struct sched_search *search, const struct sched_graph *graph, bool backward)
{
   const uint32_t *demand = search->limit != SCHED_NONE ? sched_demand_rank(search) : NULL;
   for (uint32_t node = 0; node < graph->node_count; node++) {
      if (demand)
         search->rank[node] = backward ? graph->node_count - 1 - demand[node] : demand[node];
      else
         search->rank[node] = ~graph->height[node];
   }
   return search->rank;
}

static bool
try_beam(struct sched_search *search, uint32_t width, bool backward)
{
   const uint32_t count = search->problem->graph->node_count;
   if (!count || sched_search_done(search))
      return false;

   const struct sched_walk *model = sched_search_walk(search, backward);
   const uint64_t left = search->budget - MIN2(search->work, search->budget);
   const uint64_t affordable = left / ((uint64_t)count * (TYPICAL_READY + copy_work(model->graph)));
   width = (uint32_t)MAX2(MIN3(width, affordable, MAX_WIDTH), 1);

   linear_ctx *memory = linear_context(search->mem_ctx);
   struct beam beam = {
      .search = search,
      .width = width,
      .paths = linear_zalloc_array(memory, struct path, width),
      .path_count = 1,
      .steps = linear_alloc_array(memory, struct step, width),
      .spare = linear_alloc_array(memory, struct sched_walk *, width),
      .machine_state =
         model->machine ? linear_alloc_child(memory, model->machine->state_size) : NULL,
   };
   while (beam.spare_count < width - 1) {
      beam.spare[beam.spare_count++] =
         sched_walk_create(memory, model->graph, model->machine, model->ctx);
   }
   const uint32_t *rank = window_rank(search, model->graph, backward);
   beam.paths[0].walk = sched_search_walk(search, backward);
   sched_walk_start(beam.paths[0].walk, rank, false);

   for (uint32_t issued = 0; issued < count; issued++) {
      beam.step_count = 0;
      for (uint32_t i = 0; i < beam.path_count; i++) {
         /* Every order ends with the same set, so tell the finalists apart by their parents. */
         if (issued == count - 1)
            beam.paths[i].node_set += i;
         expand(&beam, &beam.paths[i]);
      }
      advance(&beam);
   }

   bool improved = false;
   for (uint32_t i = 0; i < MIN2(beam.path_count, FINALISTS); i++) {
      for (uint32_t step = 0; step < count; step++)
         search->candidate[backward ? count - 1 - step : step] = beam.paths[i].walk->order[step];
      improved |= sched_search_score(search, backward ? "reverse-beam" : "beam", NULL);
      if (sched_search_done(search))
         break;
   }
   linear_free_context(memory);
   return improved;
}

bool
sched_try_beam(struct sched_search *search, uint32_t width)
{
   return try_beam(search, width, false);
}

bool
sched_try_reverse_beam(struct sched_search *search, uint32_t width)
{
   return try_beam(search, width, true);
}
