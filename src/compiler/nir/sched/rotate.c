/* SPDX-License-Identifier: MIT */

/* With its test at the end, a trip is one block with one branch, and no trip is begun in vain. The
 * rewrite is Mesa's own, which by itself takes only loops whose first test is a constant.
 */

#include "compat.h"
#include "loops.h"
#include "nir_builder.h"
#include "nir_loop_analyze.h"
#include "sched/fallback.h"
#include "sched/nir_shader.h"
#include "util/u_dynarray.h"

/* The test is repeated, so it may be about as long as the branch and the masking that it saves. */
#define MAX_TEST_LENGTH 12

bool
nir_sched_may_rewrite(const nir_shader *shader)
{
   const struct sched_options options = sched_options_get();
   const struct sched_shader name = sched_shader_of(shader);
   const enum sched_policy policy = sched_options_policy(&options, SCHED_PASS_NIR, &name);

   return policy != SCHED_POLICY_STOCK && policy != SCHED_POLICY_SOURCE && !sched_fallback_is_due();
}

static nir_loop *
loop_before(nir_block *block)
{
   nir_cf_node *previous = nir_cf_node_prev(&block->cf_node);
   return previous && previous->type == nir_cf_node_loop ? nir_cf_node_as_loop(previous) : NULL;
}

bool
nir_sched_has_loop(nir_function_impl *impl)
{
   nir_foreach_block (block, impl) {
      if (loop_before(block))
         return true;
   }
   return false;
}

/* Flattened, it runs once more than it must, and saves about a tenth of this on every trip. */
#define MAX_FLAT_LENGTH 96

static bool
is_constant(nir_src *src, UNUSED void *data)
{
   return nir_src_is_const(*src);
}

/* Of a uniform that the shader names, and so is there on any path. */
static nir_intrinsic_instr *
as_fixed_load(nir_instr *instr)
{
   if (instr->type != nir_instr_type_intrinsic || !nir_foreach_src(instr, is_constant, NULL))
      return NULL;

   nir_intrinsic_instr *intr = nir_instr_as_intrinsic(instr);
   return intr->intrinsic == nir_intrinsic_load_uniform || intr->intrinsic == nir_intrinsic_load_ubo
             ? intr
             : NULL;
}

static bool
is_short_arithmetic(struct exec_list *list)
{
   if (!exec_list_is_singular(list))
      return false;

   unsigned length = 0;
   nir_foreach_instr (
      instr, nir_cf_node_as_block(exec_node_data(nir_cf_node, exec_list_get_head(list), node))) {
      if (instr->type == nir_instr_type_alu)
         length++;
      else if (instr->type != nir_instr_type_load_const && !as_fixed_load(instr))
         return false;
   }
   return length <= MAX_FLAT_LENGTH;
}

static nir_def *
without_negation(nir_def *condition)
{
   const nir_scalar value = nir_get_scalar(condition, 0);
   const bool negated = nir_scalar_is_alu(value) && nir_scalar_alu_op(value) == nir_op_inot;
   return negated ? nir_scalar_chase_alu_src(value, 0).def : condition;
}

/* if (!a) { work; } if (a || b) break; */
static bool
is_merged_test(nir_if *work)
{
   nir_if *test =
      nir_block_get_following_if(nir_cf_node_as_block(nir_cf_node_next(&work->cf_node)));
   if (!test || !nir_block_ends_in_break(nir_if_last_then_block(test)) ||
       work->control != nir_selection_control_none)
      return false;

   const nir_scalar either = nir_get_scalar(test->condition.ssa, 0);
   if (!nir_scalar_is_alu(either) || nir_scalar_alu_op(either) != nir_op_ior)
      return false;

   const nir_def *first = without_negation(work->condition.ssa);
   return (without_negation(nir_scalar_chase_alu_src(either, 0).def) == first ||
           without_negation(nir_scalar_chase_alu_src(either, 1).def) == first) &&
          is_short_arithmetic(&work->then_list) && is_short_arithmetic(&work->else_list);
}

static void
ask_to_flatten(nir_if *nif)
{
   nif->control = nir_selection_control_flatten;
   nir_foreach_block_in_cf_node (block, &nif->cf_node) {
      nir_foreach_instr (instr, block) {
         nir_intrinsic_instr *load = as_fixed_load(instr);
         if (load && nir_intrinsic_has_access(load))
            nir_intrinsic_set_access(load, nir_intrinsic_access(load) | ACCESS_CAN_SPECULATE);
      }
   }
}

bool
nir_sched_ask_to_flatten_tests(nir_shader *shader)
{
   bool asked = false;

   nir_foreach_function_impl (impl, shader) {
      nir_foreach_block (block, impl) {
         nir_if *nif = nir_block_get_following_if(block);
         if (nif && is_merged_test(nif)) {
            ask_to_flatten(nif);
            asked = true;
         }
      }
   }
   return asked;
}

static bool
is_worth_rotating(nir_loop *loop)
{
   nir_block *last = nir_loop_last_block(loop);
   nir_cf_node *before_last = nir_cf_node_prev(&last->cf_node);
   if (exec_list_is_empty(&last->instr_list) && before_last &&
       before_last->type == nir_cf_node_if &&
       nir_block_ends_in_break(nir_if_last_then_block(nir_cf_node_as_if(before_last))))
      return false;

   unsigned length = 0;
   nir_foreach_instr (instr, nir_loop_first_block(loop)) {
      if (instr->type == nir_instr_type_tex ||
          (instr->type == nir_instr_type_intrinsic &&
           !nir_intrinsic_can_reorder(nir_instr_as_intrinsic(instr))))
         return false;
      length += instr->type != nir_instr_type_phi && instr->type != nir_instr_type_load_const;
   }
   return length <= MAX_TEST_LENGTH;
}

/* Inner loops end first, so they are taken first. */
static bool
rotate_function(nir_function_impl *impl)
{
   struct util_dynarray loops;
   bool progress = false;

   util_dynarray_init(&loops, NULL);
   nir_foreach_block (block, impl) {
      if (loop_before(block) && is_worth_rotating(loop_before(block)))
         *(nir_loop **)util_dynarray_grow(&loops, nir_loop *, 1) = loop_before(block);
   }

   util_dynarray_foreach (&loops, nir_loop *, loop) {
      if (nir_loop_peel_initial_break(*loop)) {
         nir_sched_keep_only_metadata(impl, nir_metadata_none);
         /* Its stores to registers would hide the shape of an outer loop. */
         nir_lower_reg_intrinsics_to_ssa_impl(impl);
         progress = true;
      }
   }
   util_dynarray_fini(&loops);

   if (!progress)
      nir_sched_preserve_metadata(impl, nir_metadata_all);
   return progress;
}

bool
nir_sched_rotate_loops(nir_shader *shader)
{
   bool progress = false;
   nir_foreach_function_impl (impl, shader)
      progress |= rotate_function(impl);
   return progress;
}

static nir_def *
last_trip_value(nir_def *def)
{
   nir_instr *instr = nir_sched_producer(def);
   if (instr->type != nir_instr_type_phi || !exec_list_is_singular(&nir_instr_as_phi(instr)->srcs))
      return def;

   nir_phi_src *src =
      exec_node_data(nir_phi_src, nir_instr_as_phi(instr)->srcs.head_sentinel.next, node);
   return src->src.ssa;
}

/* The phi at the loop's head that takes `value` round to the next trip, or NULL. */
static nir_phi_instr *
carrier_of(nir_loop *loop, nir_def *value)
{
   nir_foreach_use (use, value) {
      nir_instr *user = nir_src_parent_instr(use);
      if (user->type == nir_instr_type_phi && user->block == nir_loop_first_block(loop))
         return nir_instr_as_phi(user);
   }
   return NULL;
}

/* A counter is uniform inside a divergent loop and not after it, which would take two registers.
 * To call a value divergent is always safe.
 */
static void
unite_exits(nir_loop *loop, nir_block *after)
{
   nir_foreach_phi (phi, after) {
      nir_foreach_phi_src (src, phi) {
         nir_phi_instr *carrier = phi->def.divergent ? carrier_of(loop, src->src.ssa) : NULL;
         if (carrier && nir_sched_producer(src->src.ssa)->type == nir_instr_type_alu)
            carrier->def.divergent = src->src.ssa->divergent = true;
      }
   }
}

/* One copy before the first test serves both the loop and the way past it. */
static void
unite_entries(nir_loop *loop, nir_if *guard)
{
   nir_builder b = nir_builder_at(nir_before_cf_node(&guard->cf_node));
   nir_block *before_loop = nir_cf_node_as_block(nir_cf_node_prev(&loop->cf_node));

   nir_foreach_phi (phi, nir_cf_node_as_block(nir_cf_node_next(&guard->cf_node))) {
      nir_phi_src *skipped = nir_phi_get_src_from_block(phi, nir_if_last_then_block(guard));
      nir_phi_src *looped = nir_phi_get_src_from_block(phi, nir_if_last_else_block(guard));
      nir_def *first = skipped->src.ssa;
      if (first->num_components > 1)
         continue;

      nir_phi_instr *carrier = carrier_of(loop, last_trip_value(looped->src.ssa));
      nir_phi_src *entry = carrier ? nir_phi_get_src_from_block(carrier, before_loop) : NULL;
      const bool is_shared = entry && entry->src.ssa == first;
      if (first->divergent == phi->def.divergent && !nir_src_is_const(skipped->src) &&
          list_length(&first->uses) == 1 + is_shared)
         continue;

      nir_alu_instr *copy = nir_alu_instr_create(b.shader, nir_op_mov);
      copy->src[0].src = nir_src_for_ssa(first);
      nir_def_init(&copy->instr, &copy->def, 1, first->bit_size);
      nir_builder_instr_insert(&b, &copy->instr);
      copy->def.divergent = phi->def.divergent;

      nir_src_rewrite(&skipped->src, &copy->def);
      if (is_shared && (carrier->def.divergent || !phi->def.divergent))
         nir_src_rewrite(&entry->src, &copy->def);
   }
}

static nir_if *
guard_of(nir_loop *loop)
{
   if (loop->cf_node.parent->type != nir_cf_node_if)
      return NULL;

   nir_if *nif = nir_cf_node_as_if(loop->cf_node.parent);
   const bool guards = nir_cf_list_is_empty_block(&nif->then_list) &&
                       nir_cf_node_next(&loop->cf_node) == &nir_if_last_else_block(nif)->cf_node &&
                       !nir_block_ends_in_jump(nir_if_last_else_block(nif));
   return guards ? nif : NULL;
}

void
nir_sched_unite_loop_values(nir_shader *shader)
{
   nir_foreach_function_impl (impl, shader) {
      if (!nir_sched_has_loop(impl) || !nir_sched_may_rewrite(shader))
         continue;

      nir_foreach_block (block, impl) {
         nir_loop *loop = loop_before(block);
         if (loop && nir_loop_is_divergent(loop))
            unite_exits(loop, block);
         if (loop && guard_of(loop))
            unite_entries(loop, guard_of(loop));
      }
      nir_sched_preserve_metadata(impl, nir_metadata_none);
   }
}
