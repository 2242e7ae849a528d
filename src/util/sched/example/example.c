/* SPDX-License-Identifier: MIT */

/* A whole adapter, for a machine with one issue port, eight registers and a slow load. */

#include <stdlib.h>

#include "sched/solve.h"

#define REGISTERS    8
#define LOAD_LATENCY 4

struct instr {
   enum {
      LOAD,
      ADD,
      STORE
   } op;
   uint32_t operand_count;
   uint32_t operands[2]; /* earlier instructions */
   const char *text;
};

static const struct instr block[] = {
   {LOAD, 0, {0}, "a = load"},    {ADD, 2, {0, 0}, "b = a + a"}, {LOAD, 0, {0}, "c = load"},
   {ADD, 2, {1, 2}, "d = b + c"}, {STORE, 1, {3}, "store d"},
};

/* What is legal. Instruction i becomes node i, and its result value i. */
static struct sched_graph *
describe_block(void *mem_ctx, const struct sched_run *run)
{
   struct sched_builder *b = sched_builder_create(mem_ctx, run);
   struct sched_resource memory = {0};

   for (uint32_t i = 0; i < ARRAY_SIZE(block); i++) {
      const uint32_t node = sched_add_node(b, 1, 1, 0);
      sched_touch(b, node, sched_add_value(b, block[i].op == STORE ? 0 : 1, 0));
      sched_name_deps(b, "an operand");
      for (uint32_t s = 0; s < block[i].operand_count; s++) {
         const uint32_t producer = block[i].operands[s];
         sched_add_dep(b, producer, node, block[producer].op == LOAD ? LOAD_LATENCY : 1);
         sched_touch(b, node, producer);
      }

      sched_name_deps(b, "the order of memory accesses");
      if (block[i].op == LOAD)
         sched_read(b, &memory, node, 1);
      else if (block[i].op == STORE)
         sched_write(b, &memory, node, 1, 1);
   }
   return sched_freeze(b);
}

/* What `best` tries: hide latency within the registers, and if that is not optimal, save them. */
static void
plan(void *ctx, struct sched_search *search)
{
   sched_try_policy(search, SCHED_POLICY_GOODMAN_HSU);
   sched_try_policy(search, SCHED_POLICY_SARKAR);
}

static void
print_instr(void *ctx, uint32_t node, FILE *out)
{
   fputs(block[node].text, out);
}

int
main(void)
{
   void *mem_ctx = ralloc_context(NULL);
   struct sched_run run;
   /* A real back end adds its own pass, and names its shader with sched_shader_of(). */
   sched_run_begin(&run, SCHED_PASS_NIR, (struct sched_shader){"", "example"}, 1, false);
   if (run.policy == SCHED_POLICY_STOCK)
      run.requested = SCHED_POLICY_SOURCE; /* It has no scheduler of Mesa's to turn to. */
   sched_run_enter_block(&run, 0);

   const struct sched_problem problem = {
      .graph = describe_block(mem_ctx, &run),
      .pressure_limit = REGISTERS,
      .plan = plan,
      .print_node = print_instr,
   };
   const struct sched_result result = sched_solve(&run, &problem);
   for (uint32_t step = 0; step < problem.graph->node_count; step++)
      puts(block[result.order[step]].text);

   sched_run_end(&run);
   ralloc_free(mem_ctx);

   /* With the second load in the shadow of the first, the block takes 7 cycles instead of 11. */
   return result.optimal && result.cost.cost == 7 ? EXIT_SUCCESS : EXIT_FAILURE;
}
