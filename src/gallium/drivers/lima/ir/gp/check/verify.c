/* SPDX-License-Identifier: MIT */

/* Compares what each block of the binary does with what the input graph says that it should.
 *
 * Both are evaluated to terms over the uniforms, the attributes and the registers at the start of
 * the block. They must agree on the varyings, on the branch, and on every register that holds a
 * value which a later block may read. By induction over the blocks that a vertex runs through, the
 * outputs are then equal. Register allocation is covered too: if two live values shared a register,
 * storing one would change the other.
 */

#include <string.h>

#include "util/bitset.h"
#include "util/ralloc.h"

#include "lima_context.h"

#include "binary.h"

/* Sets of virtual registers. */
struct block_sets {
   BITSET_WORD *stored, *live_in, *live_out;
   BITSET_WORD *defined; /* stored on some path to the end of the block */
};

struct verifier {
   struct gpir_snapshot *s;
   struct gpir_terms *terms;
   struct block_sets *sets;
   int *physical;     /* by virtual register */
   gpir_term *values; /* by node index */
   gpir_term *stored; /* by virtual register, in the current block */
};

static bool
merge(BITSET_WORD *into, const BITSET_WORD *from, const BITSET_WORD *except, unsigned words)
{
   bool grew = false;
   for (unsigned w = 0; w < words; w++) {
      BITSET_WORD added = from[w] & ~into[w] & ~(except ? except[w] : 0);
      into[w] |= added;
      grew |= added != 0;
   }
   return grew;
}

/* The back end never frees a load, so the allocation can be read off the loads. */
static void
scan_block(struct verifier *v, int b, unsigned words)
{
   struct block_sets *sets = &v->sets[b];
   BITSET_WORD *storage = rzalloc_array(v->sets, BITSET_WORD, 4 * words);
   *sets = (struct block_sets){storage, storage + words, storage + 2 * words, storage + 3 * words};

   for (int position = v->s->blocks[b].first; position < v->s->blocks[b].end; position++) {
      const struct node_record *record = &v->s->nodes[v->s->new_order[position]];
      int reg = record->was.location;

      if (record->was.op == gpir_op_load_reg) {
         const gpir_load_node *load = gpir_node_to_load(record->node);
         v->physical[reg] = 4 * load->index + load->component;
         BITSET_SET(sets->live_in, reg);
      } else if (record->was.op == gpir_op_store_reg) {
         BITSET_SET(sets->stored, reg);
         BITSET_SET(sets->defined, reg);
      }
   }
}

static void
find_live_registers(struct verifier *v)
{
   unsigned words = BITSET_WORDS(v->s->comp->cur_reg);
   for (int b = 0; b < v->s->block_count; b++)
      scan_block(v, b, words);

   /* Liveness flows up and definitions flow down, so sweep each way in turn. */
   for (bool grew = true; grew;) {
      grew = false;
      for (int down = 0, up = v->s->block_count - 1; up >= 0; down++, up--) {
         for (int i = 0; i < 2; i++) {
            int next = v->s->blocks[down].successors[i];
            if (next != NONE)
               grew |= merge(v->sets[next].defined, v->sets[down].defined, NULL, words);

            next = v->s->blocks[up].successors[i];
            if (next != NONE)
               merge(v->sets[up].live_out, v->sets[next].live_in, NULL, words);
         }
         grew |= merge(v->sets[up].live_in, v->sets[up].live_out, v->sets[up].stored, words);
      }
   }
}

static gpir_term
evaluate(struct verifier *v, const struct operation *operation, struct gpir_effects *effects)
{
   gpir_term operands[3] = {GPIR_JUNK};
   unsigned count = 0;
   for (; count < 3 && operation->operands[count] != NONE; count++) {
      operands[count] =
         gpir_term_negate(v->values[operation->operands[count]], operation->negated & (1 << count));
   }

   switch (operation->op) {
   case gpir_op_load_reg:
      return gpir_term_leaf(v->terms, operation->op, v->physical[operation->location]);
   case gpir_op_load_uniform:
   case gpir_op_load_attribute:
      return gpir_term_leaf(v->terms, operation->op, operation->location);
   case gpir_op_store_reg:
      return v->stored[operation->location] = operands[0];
   case gpir_op_store_varying:
      effects->varyings_stored |= BITFIELD64_BIT(operation->location);
      return effects->varyings[operation->location] = operands[0];
   case gpir_op_branch_cond:
      effects->target = v->s->blocks[operation->target].block->instr_offset;
      return effects->condition = operands[0];
   case gpir_op_mov:
   case gpir_op_dummy_m:
      return operands[0];
   case gpir_op_neg:
      return gpir_term_negate(operands[0], true);
   default:
      return gpir_term_apply(v->terms, operation->op, operands, count);
   }
}

static bool
compare_effects(struct verifier *v, int b, const struct gpir_effects *expected,
                const struct gpir_effects *found)
{
   for (unsigned i = 0; i < GP_VARYING_COUNT; i++) {
      if (found->varyings[i] != expected->varyings[i] ||
          ((found->varyings_stored ^ expected->varyings_stored) & BITFIELD64_BIT(i)))
         return gpir_check_reject(v->s, "binary-varying", "block %d gets varying %u.%c wrong", b,
                                  i / 4, "xyzw"[i % 4]);
   }

   if (found->target != expected->target || found->condition != expected->condition)
      return gpir_check_reject(v->s, "binary-branch", "block %d gets its branch's %s wrong", b,
                               found->target != expected->target ? "target" : "condition");

   const struct block_sets *sets = &v->sets[b];
   for (int reg = 0; reg < v->s->comp->cur_reg; reg++) {
      if (!BITSET_TEST(sets->live_out, reg) || !BITSET_TEST(sets->defined, reg))
         continue;

      int home = v->physical[reg];
      if (home < 0 || home >= GPIR_PHYSICAL_REG_NUM ||
          found->registers[home] !=
             (BITSET_TEST(sets->stored, reg) ? v->stored[reg] : expected->registers[home]))
         return gpir_check_reject(v->s, "binary-register",
                                  "block %d does not leave register %d's value in $%d.%c", b, reg,
                                  home / 4, "xyzw"[home & 3]);
   }
   return true;
}

static bool
check_block(struct verifier *v, int b)
{
   struct gpir_snapshot *s = v->s;
   struct gpir_effects expected;
   gpir_effects_init(v->terms, &expected);
   struct gpir_effects found = expected;

   for (int position = s->blocks[b].first; position < s->blocks[b].end; position++) {
      int node = s->new_order[position];
      const struct operation *operation = &s->nodes[node].was;
      v->values[node] =
         gpir_term_negate(evaluate(v, operation, &expected), operation->negated & RESULT_NEGATED);
   }

   const gpir_codegen_instr *bundles = s->comp->prog->shader;
   int first = s->blocks[b].block->instr_offset, faulty;
   int size = s->comp->prog->state.shader_size / sizeof(*bundles);
   int end = b + 1 < s->block_count ? s->blocks[b + 1].block->instr_offset : size;
   if (first < 0 || first > end || end > size)
      return gpir_check_reject(s, "binary-bundle", "block %d lies outside the binary", b);

   const char *problem = gpir_run_bundles(v->terms, bundles + first, end - first, &found, &faulty);
   if (problem)
      return gpir_check_reject(s, "binary-bundle", "bundle %d: %s", first + faulty, problem);
   return compare_effects(v, b, &expected, &found);
}

struct gpir_fault
gpir_snapshot_compare_binary(struct gpir_snapshot *s)
{
   void *memory = ralloc_context(s);
   struct verifier v = {
      .s = s,
      .terms = gpir_terms_create(memory),
      .sets = ralloc_array(memory, struct block_sets, s->block_count),
      .physical = ralloc_array(memory, int, s->comp->cur_reg),
      .values = ralloc_array(memory, gpir_term, s->index_count),
      .stored = ralloc_array(memory, gpir_term, s->comp->cur_reg),
   };
   s->fault.rule = NULL;
   find_live_registers(&v);

   for (int b = 0; b < s->block_count; b++) {
      if (!check_block(&v, b))
         break;
   }
   ralloc_free(memory);
   return s->fault;
}
