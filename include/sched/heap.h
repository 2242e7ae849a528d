/* SPDX-License-Identifier: MIT */

/* A binary min-heap of nodes, in storage that the caller provides. */

#ifndef SCHED_HEAP_H
#define SCHED_HEAP_H

#include <assert.h>
#include <stdint.h>

struct sched_heap_item {
   uint64_t key;
   uint32_t node;
   uint32_t data;
};

struct sched_heap {
   struct sched_heap_item *items;
   uint32_t count;
};

static inline void
sched_heap_push(struct sched_heap *heap, struct sched_heap_item item)
{
   uint32_t at = heap->count++;
   for (; at > 0 && item.key < heap->items[(at - 1) / 2].key; at = (at - 1) / 2)
      heap->items[at] = heap->items[(at - 1) / 2];
   heap->items[at] = item;
}

/* For a heap that gives the lowest node first. */
static inline void
sched_heap_push_node(struct sched_heap *heap, uint32_t node)
{
   sched_heap_push(heap, (struct sched_heap_item){.key = node, .node = node});
}

static inline struct sched_heap_item
sched_heap_pop(struct sched_heap *heap)
{
   assert(heap->count > 0);
   const struct sched_heap_item top = heap->items[0];
   const struct sched_heap_item last = heap->items[--heap->count];
   uint32_t at = 0;
   for (uint32_t child = 1; child < heap->count; at = child, child = 2 * at + 1) {
      if (child + 1 < heap->count && heap->items[child + 1].key < heap->items[child].key)
         child++;
      if (last.key <= heap->items[child].key)
         break;
      heap->items[at] = heap->items[child];
   }
   heap->items[at] = last;
   return top;
}

#endif
