/* SPDX-License-Identifier: MIT */

/* Searches for the order of one block, scoring each candidate with the real back end.
 *
 * A candidate is a policy's order, packed into a timetable and sorted by it. The order decides the
 * false dependencies that register allocation adds, and the timetable gives the final scheduler its
 * priorities, so the two agree. A trial costs more than compiling the block, so a block that fits
 * gets few. The later recipes are for one that does not.
 */

#include "block.h"

#include "sched/pressure.h"
#include "util/ralloc.h"

/* The most trials before a rescue. A fourth gains nothing on the corpus, and a long block's third
 * gains 2% of one shader.
 */
#define NORMAL_TRIALS 3
/* The bound leaves out moves, so it is seldom reached. A block within this share of it for each
 * trial so far gets no other. That costs 0.3% on the corpus, and saves a fifth of the pass's time.
 */
#define BOUND_SHARE 7
/* Up to this size a block always gets its second trial, since one instruction is a large share.
 * Without that, shaders are up to 8% longer.
 */
#define SHORT_BLOCK_NODES 200
/* A bound on a rescue's trials for one block. One that is a small part of what each trial copies
 * gets that share of them.
 */
#define RESCUE_TRIALS 20
/* A trial's work for each group, in the engine's unit. */
#define TRIAL_WORK 256

/* Timetables are made backwards and forwards in turn, each from the order of the last, and the
 * final one forwards. With no passes the final scheduler keeps its own priorities.
 *
 * Each recipe is unlike those before it, so that a block that defeats one is unlikely to defeat the
 * next. The later ones favour low pressure.
 */
static const struct recipe {
   enum sched_policy policy;
   unsigned passes;
} recipes[] = {
   {SCHED_POLICY_SOURCE, 3},        {SCHED_POLICY_SARKAR, 0},      {SCHED_POLICY_SOURCE, 2},
   {SCHED_POLICY_CRITICAL_PATH, 1}, {SCHED_POLICY_SOURCE, 1},      {SCHED_POLICY_SOURCE, 0},
   {SCHED_POLICY_NEAREST_USE, 3},   {SCHED_POLICY_GOODMAN_HSU, 1}, {SCHED_POLICY_SARKAR, 2},
   {SCHED_POLICY_MIN_PRESSURE, 0},  {SCHED_POLICY_NEAREST_USE, 0},
};

struct candidate {
   unsigned passes;
   uint32_t *time; /* by group, after any pass */
};

struct block_search {
   const struct gp_sched_groups *groups;
   enum gp_sched_effort effort;
   uint32_t bound;

   struct candidate candidate;
   struct candidate best;
   struct gp_sched_trial trial; /* the latest, or an estimate in its place */
   uint32_t trials;
   uint32_t limit; /* a trial longer than this cannot win */
};

static void
commit(const struct block_search *s, const uint32_t *order, const struct candidate *candidate)
{
   gp_sched_groups_commit(s->groups, order, candidate->passes ? candidate->time : NULL);
}

static bool
try_out(void *ctx, uint32_t *order)
{
   struct block_search *s = ctx;
   const struct gp_sched_groups *groups = s->groups;

   uint32_t estimate = 0;
   for (unsigned left = s->candidate.passes; left; left--)
      estimate =
         gp_sched_timetable(groups, left % 2 ? GP_FORWARD : GP_BACKWARD, order, s->candidate.time);
   if (s->effort == GP_EFFORT_GUESS) {
      s->trial =
         (struct gp_sched_trial){.completed = true, .instructions = MAX2(estimate, s->bound)};
      return true;
   }

   assert(s->limit > 0 && s->limit <= GP_TRIAL_INSTRUCTIONS);
   commit(s, order, &s->candidate);
   ralloc_free(s->trial.copy);
   s->trial = gp_sched_trial_run(groups->block->comp, groups->block, s->limit);
   s->trials++;
   return true;
}

static struct sched_cost
score(const void *ctx, const uint32_t *order)
{
   const struct block_search *s = ctx;

   /* Of two orders that fail, the one with fewer live values is nearer to working. */
   return (struct sched_cost){
      .overflow = s->trial.completed ? 0 : 1 + sched_order_pressure(s->groups->graph, order, NULL),
      .cost = s->trial.instructions,
   };
}

static void
keep(void *ctx)
{
   struct block_search *s = ctx;

   s->best.passes = s->candidate.passes;
   memcpy(s->best.time, s->candidate.time, s->groups->graph->node_count * sizeof(uint32_t));
   if (s->trial.completed)
      s->limit = s->trial.instructions - 1;

   gpir_compiler *comp = s->groups->block->comp;
   ralloc_free(comp->trial);
   comp->trial = s->trial.copy;
   s->trial.copy = NULL;
}

static bool
wants_another(const struct block_search *s, const struct sched_cost *best)
{
   const uint64_t nodes = (uint64_t)(s->trials + 1) * s->trial.nodes_copied;

   if (!s->trials)
      return false;
   if (s->effort == GP_EFFORT_RESCUE)
      return best->overflow || nodes <= (uint64_t)RESCUE_TRIALS * s->groups->node_count;
   if (best->overflow || best->cost > GP_MAX_INSTRUCTIONS)
      return s->trials < NORMAL_TRIALS;

   /* A program of several blocks is compiled once more as a whole. */
   const uint32_t spent = s->trials + !list_is_singular(&s->groups->block->comp->block_list);
   const bool is_short = s->groups->node_count <= SHORT_BLOCK_NODES;
   if (spent == 1 && is_short)
      return true;
   return s->trials < NORMAL_TRIALS - !is_short &&
          best->cost > s->bound + s->bound * spent / BOUND_SHARE;
}

/* Mesa's own priorities often beat a timetable on a short block, and seldom on a long one. */
static const struct recipe *
recipe_for(const struct block_search *s, unsigned turn)
{
   const bool swapped = s->groups->node_count > SHORT_BLOCK_NODES && (turn == 1 || turn == 2);
   return &recipes[swapped ? 3 - turn : turn];
}

static void
plan(void *ctx, struct sched_search *search)
{
   struct block_search *s = ctx;
   const struct sched_cost *best = &sched_search_best(search)->cost;

   for (unsigned i = 0; i < ARRAY_SIZE(recipes); i++) {
      const struct recipe *recipe = recipe_for(s, i);
      s->candidate.passes = recipe->passes;
      sched_try_policy(search, recipe->policy);
      if (!wants_another(s, best))
         return;
   }
}

static void
print_group(void *ctx, uint32_t group, FILE *out)
{
   gp_sched_print_group(out, ((struct block_search *)ctx)->groups, group);
}

static void
issue_cycles(void *ctx, const uint32_t *order, uint32_t *cycle)
{
   const struct block_search *s = ctx;
   if (!s->best.passes)
      sched_order_length(s->groups->graph, NULL, order, cycle);
   else
      memcpy(cycle, s->best.time, s->groups->graph->node_count * sizeof(*cycle));
}

struct sched_cost
gp_sched_search_block(struct sched_run *run, gpir_block *block, enum gp_sched_effort effort,
                      uint32_t *group_of)
{
   struct gp_sched_groups *groups = gp_sched_groups_create(NULL, run, block, group_of);
   const uint32_t count = groups->graph->node_count;
   struct block_search s = {
      .groups = groups,
      .effort = effort,
      .bound = gp_sched_bound_block(groups),
      .candidate.time = rzalloc_array(groups, uint32_t, count),
      .best.time = ralloc_array(groups, uint32_t, count),
      .limit = GP_TRIAL_INSTRUCTIONS,
   };

   const struct sched_problem problem = {
      .graph = groups->graph,
      .ctx = &s,
      .pressure_limit = GPIR_VALUE_REG_NUM,
      .realize = try_out,
      .cost = score,
      .bound = {.cost = s.bound},
      .keep = keep,
      .plan = plan,
      .budget = (uint64_t)TRIAL_WORK * count * RESCUE_TRIALS,
      .cost_work = TRIAL_WORK,
      .print_node = print_group,
      .issue_cycles = issue_cycles,
   };

   const struct sched_result result = sched_solve(run, &problem);
   commit(&s, result.order, &s.best);
   ralloc_free(s.trial.copy);
   ralloc_free(groups);
   return result.cost;
}
