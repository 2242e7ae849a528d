/* SPDX-License-Identifier: MIT */

/* A partly scheduled block: its clock and its ready nodes. Only the engine includes this. */

#ifndef SCHED_WALK_H
#define SCHED_WALK_H

#include "sched/heap.h"
#include "sched/list.h"

struct sched_walk {
   const struct sched_graph *graph;
   const struct sched_machine *machine;
   /* By node, filled in before the start. Ready nodes of low rank enter the window first; with
    * `newest_first`, among those of one age.
    */
   uint32_t *rank;
   bool newest_first;

   /* An item's `data` is its age: how many nodes had issued when it became ready. */
   uint32_t issued;
   uint32_t ready_count;
   struct sched_heap_item ready[SCHED_WINDOW];
   struct sched_heap waiting;
   uint32_t *unissued_preds;

   /* The clock is the machine's state if there is a machine, and otherwise these two. */
   void *machine_state;
   uint32_t time;
   uint32_t *earliest;
};

/* A backward walk is over the mirror image of the graph, by its latencies alone. */
struct sched_walk *sched_lister_walk(struct sched_lister *lister, bool backward);
void sched_walk_start(struct sched_walk *walk, bool newest_first);
/* Issues ready[slot], and returns its node. */
uint32_t sched_walk_issue(struct sched_walk *walk, uint32_t slot);

static inline uint32_t
sched_walk_delay(const struct sched_walk *walk, uint32_t node)
{
   return walk->machine ? walk->machine->delay(walk->machine->ctx, walk->machine_state, node)
                        : sched_excess(walk->earliest[node], walk->time);
}

#endif
