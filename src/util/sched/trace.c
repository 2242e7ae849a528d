/* SPDX-License-Identifier: MIT */

/* Replays a block's winning order, for people (trace) and for `mesa-sched explain` (JSON).
 *
 * When a policy won, it is run again to learn which rule decided each step. A search has no one
 * deciding rule, so its steps are described by what they achieve.
 */

#include <inttypes.h>
#include <stdlib.h>

#include "sched/pressure.h"
#include "util/memstream.h"

#include "list/walk.h"
#include "trace.h"

struct replay {
   const struct sched_problem *problem;
   const uint32_t *order;
   const struct sched_graph *graph;
   struct sched_walk *walk;
   struct sched_tracker tracker;
   const char **reasons;
   uint32_t *cycle;
   const struct sched_dep **release; /* by node: the dependency that held it longest */
   uint32_t *pressure;               /* NULL unless the adapter gives its own */
   uint32_t busy_until;
};

struct traced_step {
   uint32_t node;
   uint32_t stall;
   uint32_t pressure;
   const struct sched_dep *release; /* NULL if it depends on nothing */
   const char *reason;
   char *text;
};

static const char *
describe(const struct replay *r, uint32_t node, uint32_t stall)
{
   const struct sched_walk *walk = r->walk;
   if (walk->ready_count == 1)
      return "only candidate";
   if (sched_tracker_growth(&r->tracker, node) < 0)
      return "search: frees registers";

   for (uint32_t slot = 0; slot < walk->ready_count; slot++) {
      const uint32_t rival = walk->ready[slot].node;
      if (r->graph->height[rival] <= r->graph->height[node])
         continue;
      if (!stall && sched_walk_delay(walk, rival))
         return "search: fills a wait on a longer path";
      return "search: scored better ahead of a longer path";
   }
   return "search: longest path";
}

static char *
node_text(const struct sched_problem *problem, uint32_t node)
{
   char *text = NULL;
   size_t size = 0;
   struct u_memstream stream;
   if (!u_memstream_open(&stream, &text, &size))
      abort();
   if (problem->print_node)
      problem->print_node(problem->ctx, node, u_memstream_get(&stream));
   u_memstream_close(&stream);

   /* Mesa's printers end lines and align with tabs. */
   for (size_t i = 0; i < size; i++) {
      if ((unsigned char)text[i] < ' ' || (unsigned char)text[i] > '~')
         text[i] = ' ';
   }
   while (size && text[size - 1] == ' ')
      text[--size] = '\0';
   return text;
}

/* Of dependencies that end together, the one with a latency says more. */
static void
find_releases(const struct replay *r)
{
   for (uint32_t i = 0; i < r->graph->dep_count; i++) {
      const struct sched_dep *dep = &r->graph->deps[i], *known = r->release[dep->after];
      const uint32_t end = r->cycle[dep->before] + dep->latency;
      const uint32_t known_end = known ? r->cycle[known->before] + known->latency : 0;
      if (!known || end > known_end || (end == known_end && dep->latency > known->latency))
         r->release[dep->after] = dep;
   }
}

static struct traced_step
examine(const struct replay *r, uint32_t node)
{
   struct traced_step step = {
      .node = node,
      .stall = sched_excess(r->cycle[node], r->busy_until),
      .pressure = r->pressure ? r->pressure[node]
                              : r->tracker.pressure + sched_tracker_growth(&r->tracker, node),
      .release = r->release[node],
      .text = node_text(r->problem, node),
   };
   step.reason = r->reasons[node] ? r->reasons[node] : describe(r, node, step.stall);

   return step;
}

static void
print_ready(const struct replay *r, const char *separator)
{
   for (uint32_t slot = 0; slot < r->walk->ready_count; slot++)
      fprintf(stderr, "%s%u", slot ? separator : "", r->walk->ready[slot].node);
}

static void
print_text_step(const struct replay *r, const struct traced_step *step)
{
   fprintf(stderr, "  cycle %u pressure %u: candidates ", r->cycle[step->node], step->pressure);
   print_ready(r, " ");
   if (r->walk->waiting.count)
      fprintf(stderr, " and %u more", r->walk->waiting.count);
   fprintf(stderr, "; winner %u (%s)", step->node, step->reason);
   if (step->stall && step->release) {
      fprintf(stderr, " after a stall of %u behind %u", step->stall, step->release->before);
      if (step->release->kind)
         fprintf(stderr, " (%s)", step->release->kind);
   }
   fprintf(stderr, ": %s\n", step->text);
}

static void
print_json_step(const struct replay *r, const struct traced_step *step)
{
   const struct sched_graph *graph = r->graph;
   const uint32_t node = step->node;
   fprintf(stderr, "%s{\"node\": %u, \"text\": \"", r->walk->issued ? ", " : "", node);
   for (const char *c = step->text; *c; c++)
      fprintf(stderr, "%s%c", *c == '"' || *c == '\\' ? "\\" : "", *c);
   fprintf(stderr,
           "\", \"cycle\": %u, \"cycles\": %u, \"stall\": %u, \"pressure\": %u, \"critical\": %s, "
           "\"reason\": \"%s\", \"ready\": [",
           r->cycle[node], graph->nodes[node].cycles, step->stall, step->pressure,
           graph->depth[node] + graph->height[node] == graph->critical_path ? "true" : "false",
           step->reason);
   print_ready(r, ", ");
   if (!step->release)
      fprintf(stderr, "], \"held_by\": null, \"held_until\": null");
   else
      fprintf(stderr, "], \"held_by\": %u, \"held_until\": %u", step->release->before,
              r->cycle[step->release->before] + step->release->latency);
   if (step->release && step->release->kind)
      fprintf(stderr, ", \"held_for\": \"%s\"}", step->release->kind);
   else
      fprintf(stderr, ", \"held_for\": null}");
}

static void
replay(struct replay *r, void (*print)(const struct replay *, const struct traced_step *))
{
   /* Ranked by position, the next node is always in the window. */
   const uint32_t *order = r->order;
   for (uint32_t position = 0; position < r->graph->node_count; position++)
      r->walk->rank[order[position]] = position;
   sched_walk_start(r->walk, false);
   r->tracker = sched_tracker_create(r->walk, r->graph);
   r->busy_until = 0;

   for (uint32_t position = 0; position < r->graph->node_count; position++) {
      const uint32_t node = order[position];
      const struct traced_step step = examine(r, node);
      print(r, &step);
      free(step.text);

      uint32_t slot = 0;
      while (r->walk->ready[slot].node != node)
         slot++;
      sched_tracker_issue(&r->tracker, sched_walk_issue(r->walk, slot));

      /* On a bundle machine nodes take no cycles of their own, but their bundle takes one. */
      const uint32_t cycles = r->graph->nodes[node].cycles;
      r->busy_until = MAX2(r->busy_until, r->cycle[node] + (r->graph->total_cycles ? cycles : 1));
   }
}

void
sched_trace_block(const struct sched_run *run, const struct sched_problem *problem,
                  const struct sched_result *best, enum sched_policy policy, uint64_t bound)
{
   const struct sched_graph *graph = problem->graph;
   void *mem_ctx = ralloc_context(NULL);
   struct sched_lister lister = {mem_ctx, graph, problem->machine, problem->pressure_limit,
                                 run->seed};
   struct replay r = {
      .problem = problem,
      .order = best->order,
      .graph = graph,
      .walk = sched_lister_walk(&lister, false),
      .reasons = rzalloc_array(mem_ctx, const char *, graph->node_count),
      .cycle = ralloc_array(mem_ctx, uint32_t, graph->node_count),
      .release = rzalloc_array(mem_ctx, const struct sched_dep *, graph->node_count),
   };

   if (policy != SCHED_POLICY_BEST)
      sched_list_by_policy(&lister, policy, ralloc_array(mem_ctx, uint32_t, graph->node_count),
                           r.reasons);
   if (problem->issue_cycles)
      problem->issue_cycles(problem->ctx, best->order, r.cycle);
   else
      sched_order_length(graph, problem->machine, best->order, r.cycle);
   find_releases(&r);

   if (problem->pressures) {
      r.pressure = ralloc_array(mem_ctx, uint32_t, graph->node_count);
      problem->pressures(problem->ctx, best->order, r.pressure);
   }

   const char *pass = sched_pass_name(run->pass);
   flockfile(stderr);
   if (run->debug & SCHED_DEBUG_TRACE) {
      fprintf(stderr,
              "sched trace: pass=%s block=%u nodes=%u winner=%s overflow=%" PRIu64 " cost=%" PRIu64
              " bound=%" PRIu64 " origin=%s shader=%s stage=%s ir_block=%u\n",
              pass, run->blocks - 1, graph->node_count, best->winner, best->cost.overflow,
              best->cost.cost, bound, run->shader.internal ? "driver" : "application",
              run->shader.hash, run->shader.stage, run->ir_block);
      replay(&r, print_text_step);
   }
   if (run->debug & SCHED_DEBUG_EXPLAIN) {
      fprintf(
         stderr,
         "sched explain: {\"pass\": \"%s\", \"block\": %u, \"winner\": \"%s\", \"cost\": %" PRIu64
         ", \"bound\": %" PRIu64 ", \"limit\": %u, \"entry_pressure\": %u, "
         "\"shader\": \"%s\", \"stage\": \"%s\", \"ir_block\": %u, \"steps\": [",
         pass, run->blocks - 1, best->winner, best->cost.cost, bound, problem->pressure_limit,
         graph->entry_pressure, run->shader.hash, run->shader.stage, run->ir_block);
      replay(&r, print_json_step);
      fprintf(stderr, "]}\n");
   }
   funlockfile(stderr);
   ralloc_free(mem_ctx);
}
