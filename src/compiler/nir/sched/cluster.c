/* SPDX-License-Identifier: MIT */

/* Turns an order that fits the registers into a faster one that still does.
 *
 * It is a list scheduler that follows the base order and takes nodes out of turn only when the
 * pressure profile allows. It does so for three gains. On issuing a lookup it fills the batch,
 * pulling up later lookups with all that they need, since each batch costs a thread switch. On
 * issuing a load from a stream it brings that load's neighbours along, since each seek stalls.
 * Otherwise it picks, from a window of the base order, the node that can start soonest, which pairs
 * the two ALUs.
 *
 * The engine's sched_advance() keeps the same promise but moves one node at a time. This search is
 * private because V3D's memory unit and uniform stream pay only for whole groups. Its windows are
 * bounded, so the work is linear in the block.
 */

#include "sched/pressure.h"
#include "sched/sort.h"
#include "timeline.h"

/* How many nodes to put between a lookup and the wait for it, if there are any. With none, lookups
 * have 4% less cover.
 */
#define COVER_NODES 8

/* The loads that read on from each other in a stream, or SCHED_NONE. */
struct neighbours {
   uint32_t before, after;
};

struct clusterer {
   const struct nir_sched_block *block;
   const struct sched_graph *graph;
   struct nir_sched_cluster_options options;
   struct sched_profile *profile;
   struct nir_sched_timeline timeline;

   /* The lookups not yet issued, in base order, are among lookups[first_lookup] onwards. */
   uint32_t *lookups, first_lookup, lookup_count;
   uint32_t *waiting; /* predecessors not issued; SCHED_NONE once it has issued itself */
   uint32_t *leisure; /* UINT32_MAX less the longest chain of dependent lookups from the node */
   uint32_t *seen;    /* the last search to reach the node */
   uint32_t search;
   uint32_t since_lookup;
   uint32_t unheld_lookups, unheld_batch; /* how many are to come, and the last one's batch */
   struct neighbours *in_stream;          /* by node */
   uint32_t next_in_stream;               /* the load that reads on from the last one issued */

   uint32_t *order;
   uint32_t issued;
   uint64_t work;
};

static bool
is_held(const struct clusterer *c, uint32_t node)
{
   return c->options.held && c->options.held[node] &&
          (c->unheld_lookups || c->unheld_batch == c->timeline.batch);
}

/* The profile must have issued the node already. */
static void
emit(struct clusterer *c, uint32_t node)
{
   assert(!c->waiting[node] && c->profile->issued[node]);
   nir_sched_timeline_issue(&c->timeline, node);
   c->order[c->issued++] = node;
   c->waiting[node] = SCHED_NONE;
   sched_foreach_succ (edge, c->graph, node)
      c->waiting[edge->node]--;

   if (c->options.held && c->block->nodes[node].lookup && !c->options.held[node]) {
      assert(c->unheld_lookups > 0);
      c->unheld_lookups--;
      c->unheld_batch = c->timeline.batch;
   }
   if (c->block->nodes[node].stream_start)
      c->next_in_stream = c->in_stream[node].after;
   c->since_lookup = c->block->nodes[node].lookup ? 0 : c->since_lookup + 1;
   while (c->first_lookup < c->lookup_count &&
          c->waiting[c->lookups[c->first_lookup]] == SCHED_NONE)
      c->first_lookup++;
}

/* Issues the lookup and its ancestors, if they fit and none of them closes the batch. */
static void
try_to_join_batch(struct clusterer *c, uint32_t lookup)
{
   if (nir_sched_timeline_waits(&c->timeline, lookup) || is_held(c, lookup))
      return;

   assert(c->block->nodes[lookup].lookup && c->waiting[lookup] != SCHED_NONE);
   uint32_t cone[SCHED_HORIZON], count = 1, edges = 0;
   cone[0] = lookup;
   c->search++;
   for (uint32_t i = 0; i < count; i++) {
      sched_foreach_pred (edge, c->graph, cone[i]) {
         const uint32_t pred = edge->node;
         c->work++;
         if (++edges > 4 * SCHED_HORIZON)
            return;
         if (c->waiting[pred] == SCHED_NONE || c->seen[pred] == c->search)
            continue;
         if (count == SCHED_HORIZON || c->block->nodes[pred].lookup ||
             nir_sched_timeline_waits(&c->timeline, pred))
            return;
         c->seen[pred] = c->search;
         cone[count++] = pred;
      }
   }

   sched_sort(cone, count, c->profile->place);
   if (sched_profile_try_issue(c->profile, cone, count, c->options.lookup_limit)) {
      for (uint32_t i = 0; i < count; i++)
         emit(c, cone[i]);
   }
}

/* Lookups that others wait for go first, so that those others can share the next batch. */
static void
fill_batch(struct clusterer *c)
{
   uint32_t candidates[SCHED_WINDOW], count = 0, i = c->first_lookup;
   for (; i < c->lookup_count && count < SCHED_WINDOW; i++) {
      if (c->waiting[c->lookups[i]] != SCHED_NONE)
         candidates[count++] = c->lookups[i];
   }
   /* Closing the gaps keeps the next search short. */
   c->first_lookup = i - count;
   memcpy(c->lookups + c->first_lookup, candidates, count * sizeof(*candidates));

   sched_sort(candidates, count, c->leisure);
   for (i = 0; i < count; i++)
      try_to_join_batch(c, candidates[i]);
}

static struct neighbours *
find_stream_neighbours(void *mem_ctx, const struct nir_sched_block *b)
{
   struct neighbours *neighbours = ralloc_array(mem_ctx, struct neighbours, b->graph->node_count);
   uint32_t *loads = ralloc_array(mem_ctx, uint32_t, b->graph->node_count);
   uint32_t *address = ralloc_array(mem_ctx, uint32_t, b->graph->node_count);
   uint32_t count = 0;
   for (uint32_t n = 0; n < b->graph->node_count; n++) {
      neighbours[n] = (struct neighbours){SCHED_NONE, SCHED_NONE};
      address[n] = b->nodes[n].stream_start;
      if (address[n])
         loads[count++] = n;
   }

   sched_sort(loads, count, address);
   for (uint32_t i = 1; i < count; i++) {
      const uint32_t before = loads[i - 1], after = loads[i];
      if (nir_sched_continues_stream(&b->nodes[after], b->nodes[before].stream_end)) {
         neighbours[before].after = after;
         neighbours[after].before = before;
      }
   }
   return neighbours;
}

/* Issues a load out of turn in the profile, if its turn is near that of `due`. */
static bool
reserve_load(struct clusterer *c, uint32_t load, uint32_t due)
{
   if (load == SCHED_NONE || c->waiting[load] || nir_sched_timeline_waits(&c->timeline, load) ||
       c->profile->place[load] > c->profile->place[due] + SCHED_WINDOW ||
       !sched_profile_fits(c->profile, load, c->options.stream_limit))
      return false;
   sched_profile_issue(c->profile, load);
   return true;
}

/* Saves seeks around a load that the profile has issued: reads on in the stream that it is about to
 * leave, and enters its own as far back as there is room for.
 */
static void
prepare_stream(struct clusterer *c, uint32_t load)
{
   uint32_t first = load;
   while (reserve_load(c, c->in_stream[first].before, load))
      first = c->in_stream[first].before;

   while (c->next_in_stream != first && reserve_load(c, c->next_in_stream, load))
      emit(c, c->next_in_stream);
   for (; first != load; first = c->in_stream[first].after)
      emit(c, first);
}

/* Lower is better. */
static uint64_t
rank(const struct clusterer *c, uint32_t n, bool postpone_switch)
{
   const struct nir_sched_timeline *t = &c->timeline;
   const struct nir_sched_node *node = &c->block->nodes[n];

   uint32_t delay = nir_sched_timeline_start(t, n) - t->now;
   if (node->flags_needed && node->flags_needed == t->flags)
      delay = 0;
   else if (node->flags_left)
      delay += 1;
   if (node->stream_start && !nir_sched_continues_stream(node, t->stream))
      delay += 1;

   if (nir_sched_timeline_has_literal(t, n))
      delay = 0;

   const bool waits = nir_sched_timeline_waits(t, n);
   const uint32_t urgency = c->graph->height[n];
   return (uint64_t)(waits && (postpone_switch || node->lookup)) << 63 | (uint64_t)delay << 32 |
          (UINT32_MAX - urgency);
}

static uint32_t
choose(struct clusterer *c)
{
   const uint32_t end = c->graph->node_count;
   const bool batch_open = c->timeline.batch_lookups > 0;
   /* The last thread switch locks the tile against other fragments, so all that can go before it
    * should.
    */
   const bool final_batch =
      batch_open && c->block->ends_fragment && c->first_lookup == c->lookup_count;
   const bool postpone_switch = final_batch || c->since_lookup < COVER_NODES;

   /* The base order's own next node is always ready, and always fits. */
   uint32_t node = c->profile->next[end], best = node;
   assert(node != end && !c->waiting[node]);
   uint64_t best_rank = rank(c, best, postpone_switch);
   for (uint32_t looked = 1; (node = c->profile->next[node]) != end; looked++) {
      const bool stuck = final_batch && best_rank >> 63;
      if (looked >= (stuck ? SCHED_HORIZON : c->options.window))
         break;
      c->work++;

      if (c->waiting[node] || is_held(c, node))
         continue;
      const uint64_t node_rank = rank(c, node, postpone_switch);
      if (node_rank < best_rank && sched_profile_fits(c->profile, node, c->options.pair_limit)) {
         best = node;
         best_rank = node_rank;
      }
   }
   return best;
}

uint64_t
nir_sched_cluster(const struct nir_sched_block *b, const uint32_t *base,
                  struct nir_sched_cluster_options options, uint32_t *order)
{
   const struct sched_graph *graph = b->graph;
   const uint32_t count = graph->node_count;
   void *mem_ctx = ralloc_context(NULL);
   struct clusterer c = {
      .block = b,
      .graph = graph,
      .options = options,
      .profile = sched_profile_create(mem_ctx, graph, base, true),
      .waiting = ralloc_array(mem_ctx, uint32_t, count),
      .lookups = ralloc_array(mem_ctx, uint32_t, count),
      .leisure = ralloc_array(mem_ctx, uint32_t, count),
      .seen = rzalloc_array(mem_ctx, uint32_t, count),
      .in_stream = find_stream_neighbours(mem_ctx, b),
      .next_in_stream = SCHED_NONE,
      .order = order,
   };
   nir_sched_timeline_init(&c.timeline, mem_ctx, b);

   for (uint32_t i = 0; i < count; i++) {
      if (b->nodes[base[i]].lookup) {
         c.lookups[c.lookup_count++] = base[i];
         c.unheld_lookups += options.held && !options.held[base[i]];
      }
   }
   for (uint32_t i = count; i-- > 0;) {
      const uint32_t node = base[i];
      c.waiting[node] = sched_list_length(graph->preds, node);
      c.leisure[node] = UINT32_MAX;
      sched_foreach_succ (edge, graph, node) {
         const bool new_batch = b->nodes[node].lookup && edge->latency;
         c.leisure[node] = MIN2(c.leisure[node], c.leisure[edge->node] - new_batch);
      }
   }

   while (c.issued < count) {
      const uint32_t node = choose(&c), batch = c.timeline.batch;
      sched_profile_issue(c.profile, node);
      if (b->nodes[node].stream_start)
         prepare_stream(&c, node);
      emit(&c, node);
      /* The held lookups go as soon as they may, so that the rest of the work covers them. */
      const bool releases =
         c.timeline.batch > batch && batch == c.unheld_batch && !c.unheld_lookups;
      if (b->nodes[node].lookup || releases)
         fill_batch(&c);
   }

   ralloc_free(mem_ctx);
   assert(c.first_lookup == c.lookup_count && !c.unheld_lookups);
   return c.work + count;
}
