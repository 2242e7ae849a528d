/* SPDX-License-Identifier: MIT */

/* Looks for the order of preference that packs a block shortest.
 *
 * Each pass turns priorities into deadlines (deadlines.c), and packs by those. The best packing
 * so far, with seeded noise, gives later passes their priorities: forward-backward improvement (Li
 * and Willis, 1992). The search ends at the lower bound, or when too little is left to win. The
 * engine runs it and keeps the winner, but its own orders know nothing of pairing.
 */

#include "plan.h"
#include "deadlines.h"
#include "immediates.h"
#include "pack.h"
#include "sched/sort.h"
#include "broadcom/qpu/qpu_disasm.h"
#include "sched/model.h"
#include "sched/random.h"
#include "sched/solve.h"

enum basis {
   BASIS_SOURCE, /* the order that the registers are known to suffice for */
   BASIS_DEPTH,  /* the earliest cycle that latencies allow */
   BASIS_BEST,
};

/* The passes differ in each choice that no block-wide rule gets right. One uniform window for all
 * costs 0.3% on v3d42, and one stay makes a shader 6% longer.
 */
static const struct {
   const char *name;
   enum basis basis;
   unsigned noise; /* in instructions */
   unsigned uniform_window;
   unsigned accumulator_stay;
} passes[] = {
   /* clang-format off */
   {"source-deadline",  BASIS_SOURCE,  0,  8,  8},
   {"depth-deadline",   BASIS_DEPTH,   0, 16,  4},
   {"forward-backward", BASIS_BEST,   16, 32, 10},
   {"forward-backward", BASIS_BEST,    1, 32,  4},
   {"forward-backward", BASIS_BEST,   32, 16, 16},
   {"forward-backward", BASIS_BEST,    6, 32,  6},
   {"forward-backward", BASIS_BEST,    8, 32, 10},
   {"forward-backward", BASIS_BEST,    1, 32,  4},
   /* clang-format on */
};

/* The engine's units of work for each operation of one pass. */
#define PASS_WORK 16
/* The passes that do not start from an earlier one. They make each lookup due this many
 * instructions before its switch; a later pass must win enough cycles to give those up. With no
 * lead, shaders move by up to 8% either way.
 */
#define CERTAIN_PASSES 2
#define LOOKUP_LEAD    3
/* The later passes together pack at most this many operations for each cycle over the bound. That
 * costs 0.14% on the corpus, and saves 3% of the back end's time.
 */
#define OPS_PER_CYCLE 96
/* Further passes are for small blocks. For all, they would gain 0.1% for 5% more time; for none,
 * short shaders are up to an eighth longer.
 */
#define LARGE_BLOCK_PASSES 5
#define SMALL_BLOCK_OPS    320

struct search {
   const struct qpu_sched_block *block;
   struct qpu_sched_packer packer;
   struct qpu_sched_packing packings[QPU_PACKINGS];
   struct qpu_sched_packing *latest, *best;
   uint32_t bound;

   uint32_t *keys;
   uint32_t *sorted;
   uint32_t *deadlines;
};

static uint32_t
priority(const struct search *s, unsigned pass, uint32_t node)
{
   switch (passes[pass].basis) {
   case BASIS_SOURCE:
      return node;
   case BASIS_DEPTH:
      return s->block->graph->depth[node];
   default:
      return 2 * s->best->tick[node] + (sched_random(pass, node) >> 40) % (2 * passes[pass].noise);
   }
}

/* A pass costs time by the operation, and can win no more than the distance to the bound. */
static bool
is_worth_a_pass(const struct search *s, const struct sched_search *search, unsigned pass)
{
   if (sched_search_done(search))
      return false;
   if (pass < CERTAIN_PASSES)
      return true;

   assert(sched_search_best(search)->cost.cost > s->bound);
   const uint64_t gap = sched_search_best(search)->cost.cost - s->bound;
   const uint64_t work = (uint64_t)(pass - CERTAIN_PASSES + 1) * s->block->op_count;
   return work <= gap * OPS_PER_CYCLE && (pass < LARGE_BLOCK_PASSES || work <= SMALL_BLOCK_OPS);
}

static bool
can_open_with_read(const struct qpu_sched_block *block)
{
   for (uint32_t node = 0; node < block->op_count; node++) {
      const struct qpu_sched_op *op = &block->ops[node];
      if ((op->effects & QPU_VPM_READ) && op->optional_load != SCHED_NONE &&
          !sched_list_length(block->graph->preds, node))
         return true;
   }
   return false;
}

static void
set_up_packer(struct search *s, unsigned pass)
{
   s->packer.uniform_window = passes[pass].uniform_window;
   s->packer.accumulator_stay = passes[pass].accumulator_stay;
   /* That wins or loses an instruction, as the signal field is idle later or not. */
   s->packer.opens_with_read = pass == ARRAY_SIZE(passes) - 1 && can_open_with_read(s->block);
}

static void
plan(void *ctx, struct sched_search *search)
{
   struct search *s = ctx;

   for (unsigned i = 0; i < ARRAY_SIZE(passes) && is_worth_a_pass(s, search, i); i++) {
      for (uint32_t node = 0; node < s->block->op_count; node++)
         s->keys[node] = priority(s, i, node);

      s->packer.lookup_lead = passes[i].basis == BASIS_BEST ? 0 : LOOKUP_LEAD;
      sched_sort_indices(s->sorted, s->block->op_count, s->keys);
      qpu_sched_find_deadlines(&s->packer, s->sorted, s->deadlines);
      set_up_packer(s, i);
      sched_try_order(search, s->deadlines, passes[i].name);
   }
}

static uint32_t
cycles(const struct qpu_sched_block *block, const struct qpu_sched_packing *packing)
{
   return packing->length - block->borrowed + (block->branch != SCHED_NONE) + packing->stalls;
}

/* What Mesa does not count, in fractions of a cycle. */
static uint32_t
hidden_cost(const struct qpu_sched_packing *packing)
{
   return packing->locked_length + packing->uncovered;
}

/* A shorter packing is refused if this is higher. */
static uint32_t
weighted_cycles(const struct qpu_sched_block *block, const struct qpu_sched_packing *packing)
{
   return NIR_SCHED_LOCKED_PER_CYCLE * cycles(block, packing) + hidden_cost(packing);
}

static bool
pack(void *ctx, uint32_t *order)
{
   struct search *s = ctx;
   const struct qpu_sched_block *block = s->block;

   s->latest = &s->packings[s->best == &s->packings[0]];
   qpu_sched_pack(&s->packer, order, s->latest);

   for (uint32_t node = 0; node < block->op_count; node++) {
      assert(s->latest->tick[node] >= 0);
      s->keys[node] = s->latest->tick[node];
   }
   sched_sort_indices(order, block->op_count, s->keys);
   return !s->best || weighted_cycles(block, s->latest) <= weighted_cycles(block, s->best);
}

static struct sched_cost
score(const void *ctx, UNUSED const uint32_t *order)
{
   const struct search *s = ctx;
   return (struct sched_cost){.cost = cycles(s->block, s->latest), .tie = hidden_cost(s->latest)};
}

static void
keep(void *ctx)
{
   struct search *s = ctx;
   s->best = s->latest;
}

enum resource {
   RESOURCE_ADD,
   RESOURCE_MUL,
   RESOURCE_EITHER_ALU,
   RESOURCE_CONSTANT, /* a uniform load and a small immediate never share an instruction */
   RESOURCE_COUNT,
};

/* In halves of an instruction. */
static unsigned
demand(const struct qpu_sched_target *target, const struct qpu_sched_op *op, enum resource resource)
{
   const unsigned units = qpu_sched_may_vanish(op) ? 0 : op->units;

   switch (resource) {
   case RESOURCE_ADD:
      return units == QPU_UNIT_ADD ? 2 : 0;
   case RESOURCE_MUL:
      return units == QPU_UNIT_MUL ? 2 : 0;
   case RESOURCE_EITHER_ALU:
      return units != 0;
   default:
      if (op->computed_form != SCHED_NONE)
         return 0;
      /* 4.2 can give one small immediate to both ALUs. */
      if (op->is_optional || (op->signals & QPU_SIG_SMALL_IMM))
         return target->has_accumulators ? 1 : 2;
      return !op->units && (op->effects & (QPU_UNIFORM | QPU_UNIFA_READ)) ? 2 : 0;
   }
}

/* Only a resource that is nearly the busiest is likely to give the bound, and worth the time. */
static uint32_t
lower_bound(struct search *s)
{
   const struct qpu_sched_block *block = s->block;
   uint32_t total[RESOURCE_COUNT] = {0}, busiest = 0, bound = 0;

   for (unsigned resource = 0; resource < RESOURCE_COUNT; resource++) {
      for (uint32_t node = 0; node < block->op_count; node++)
         total[resource] += demand(block->target, &block->ops[node], resource);
      busiest = MAX2(busiest, total[resource]);
   }

   for (unsigned resource = 0; resource < RESOURCE_COUNT; resource++) {
      if (total[resource] < busiest - busiest / 8)
         continue;
      for (uint32_t node = 0; node < block->op_count; node++)
         s->keys[node] = demand(block->target, &block->ops[node], resource);
      bound = MAX2(bound, sched_bound_unit(block->graph, s->keys, 2));
   }
   return bound - MIN2(bound, (uint32_t)block->borrowed);
}

static void
print_op(void *ctx, uint32_t node, FILE *out)
{
   const struct search *s = ctx;
   const struct qpu_sched_op *op = &s->block->ops[node];

   if (!op->inst) {
      fputs(op->effects & QPU_VPM_WAIT ? "(VPM reads and writes stay in order)"
                                       : "(a repeated constant)",
            out);
      return;
   }

   const char *text = v3d_qpu_decode(s->block->target->c->devinfo, &op->inst->qpu);
   fputs(text, out);
   ralloc_free((void *)text);
}

static void
issue_cycles(void *ctx, const uint32_t *order, uint32_t *cycle)
{
   const struct search *s = ctx;
   const struct qpu_sched_packing *best = s->best;

   for (uint32_t node = 0; node < s->block->op_count; node++) {
      const bool in_branch_slot = best->branch_tick >= 0 && best->tick[node] >= best->branch_tick &&
                                  node != s->block->branch;
      cycle[node] = best->tick[node] + in_branch_slot;
   }
}

const struct qpu_sched_packing *
qpu_sched_search(void *mem_ctx, struct sched_run *run, const struct qpu_sched_block *block)
{
   const uint32_t count = block->op_count;
   struct search *s = rzalloc(mem_ctx, struct search);

   s->block = block;
   s->keys = ralloc_array(s, uint32_t, count);
   s->sorted = ralloc_array(s, uint32_t, count);
   s->deadlines = ralloc_array(s, uint32_t, count);
   qpu_sched_init_packer(s, &s->packer, block);
   set_up_packer(s, 0); /* for a named policy */
   for (unsigned i = 0; i < ARRAY_SIZE(s->packings); i++)
      qpu_sched_init_packing(s, &s->packings[i], block, i);

   s->bound = lower_bound(s);

   const struct sched_problem problem = {
      .graph = block->graph,
      .ctx = s,
      .pressure_limit = block->target->rf_count,
      .realize = pack,
      .cost = score,
      .bound = {.cost = s->bound},
      .keep = keep,
      .plan = plan,
      .budget = (uint64_t)ARRAY_SIZE(passes) * PASS_WORK * (count + 1),
      .cost_work = PASS_WORK,
      .print_node = print_op,
      .issue_cycles = issue_cycles,
   };
   ASSERTED const struct sched_result result = sched_solve(run, &problem);
   assert(result.cost.cost >= problem.bound.cost);

   qpu_sched_drop_idle_loads(block, s->best, 0);
   return s->best;
}
