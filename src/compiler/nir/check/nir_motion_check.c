/* SPDX-License-Identifier: MIT */

/* Checks that a function still does the same after values have been moved, repeated or copied.
 *
 * An instruction is a *formula* if its result follows from its operands alone, wherever it runs.
 * Every other instruction, and every branch, is an *anchor*. Each scalar gets a meaning: a hash of
 * the expression that gives it from the anchors' results. The function is unchanged if it has the
 * same anchors in the same places, each reads the same meanings, and every definition dominates its
 * uses. Dominance is what makes equal expressions equal values in a loop: no operand can be
 * computed anew between a formula and its user without the formula running again.
 *
 * The hash of 32-bit sums and products is the sum or product of the hashes, in each of its halves,
 * so equal polynomials have one meaning. A loop's counter is a formula in the number of the trip.
 */

#include "nir_motion_check.h"

#include "sched/nir_shader.h"
#include "util/u_dynarray.h"

struct anchor {
   const nir_instr *instr; /* NULL for the branch that ends the block */
   const nir_block *block;
   uint64_t reads;
};

struct definition {
   nir_block *block;
   const nir_loop *loop;
   uint32_t position; /* in program order, from 1 */
   uint32_t stores_to_come;
   uint64_t *meanings; /* by component */
};

struct nir_motion_snapshot {
   nir_function_impl *impl;
   struct definition *defs; /* by nir_def.index */
   struct util_dynarray anchors;
   struct nir_check_fault fault;

   /* The reader in hand. */
   const nir_instr *instr;
   uint32_t position;
   uint64_t hash;
};

static uint64_t
mix(uint64_t hash, uint64_t word)
{
   hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
   return (hash ^ hash >> 29) + 1;
}

/* One half is odd, so that no product of unknowns is 0. */
static uint64_t
unknown(uint64_t hash)
{
   return hash | 1;
}

static const nir_loop *
loop_round(nir_cf_node *node)
{
   while (node && node->type != nir_cf_node_loop)
      node = node->parent;
   return node ? nir_cf_node_as_loop(node) : NULL;
}

static bool
is_inside(nir_block *block, const nir_loop *loop)
{
   const nir_loop *round = loop_round(&block->cf_node);
   while (round && round != loop)
      round = loop_round(round->cf_node.parent);
   return round == loop;
}

/* Lanes leave a loop at different times, and a back end need only keep the values that it already
 * had to. So nothing stands in for a value that is read outside its loop.
 */
static uint64_t
meaning_in(const struct nir_motion_snapshot *s, nir_block *reader, nir_def *value,
           unsigned component)
{
   const struct definition *def = &s->defs[value->index];
   const uint64_t meaning = def->meanings[component];
   return is_inside(reader, def->loop) ? meaning : unknown(mix(meaning, (uintptr_t)value));
}

static uint64_t
read_scalar(struct nir_motion_snapshot *s, nir_src *src, unsigned component)
{
   const struct definition *def = &s->defs[src->ssa->index];
   nir_block *reader = nir_src_get_block(src);
   /* A phi reads at the end of a predecessor. */
   const bool at_end = !s->instr || s->instr->type == nir_instr_type_phi;
   if (!def->meanings || component >= src->ssa->num_components ||
       (!at_end && def->position >= s->position) || !nir_block_dominates(def->block, reader)) {
      if (!s->fault.rule)
         s->fault = (struct nir_check_fault){"motion-dominance", s->instr, NULL};
      return 0;
   }
   return meaning_in(s, reader, src->ssa, component);
}

static bool
read_source(nir_src *src, void *data)
{
   struct nir_motion_snapshot *s = data;
   u_foreach_bit (component, nir_src_is_if(src) ? 1 : nir_src_components_read(src))
      s->hash = mix(s->hash, read_scalar(s, src, component));
   return true;
}

static uint64_t
halves(uint32_t high, uint32_t low)
{
   return (uint64_t)high << 32 | low;
}

static uint64_t
sum(uint64_t a, uint64_t b)
{
   return halves((a >> 32) + (b >> 32), a + b);
}

static uint64_t
product(uint64_t a, uint64_t b)
{
   return halves((a >> 32) * (b >> 32), a * b);
}

static uint64_t
multiple(uint64_t a, uint32_t factor)
{
   return product(a, halves(factor, factor));
}

static uint64_t
alu_meaning(struct nir_motion_snapshot *s, nir_alu_instr *alu, unsigned component)
{
   if (nir_op_is_vec(alu->op))
      return read_scalar(s, &alu->src[component].src, alu->src[component].swizzle[0]);

   const nir_op_info *op = &nir_op_infos[alu->op];
   uint64_t hash = mix(mix(mix(1, alu->op), alu->def.bit_size), op->output_size ? component : 0);
   uint64_t first = 0, last = 0;
   for (unsigned i = 0; i < op->num_inputs; i++) {
      for (unsigned c = 0; c < MAX2(op->input_sizes[i], 1); c++) {
         last = read_scalar(s, &alu->src[i].src,
                            alu->src[i].swizzle[op->input_sizes[i] ? c : component]);
         hash = mix(hash, last);
      }
      first = i == 0 ? last : first;
   }
   if (alu->op == nir_op_mov || (alu->op == nir_op_iand && first == last))
      return first;

   switch (alu->def.bit_size == 32 ? alu->op : nir_op_mov) {
   case nir_op_iadd:
      return sum(first, last);
   case nir_op_isub:
      return sum(first, multiple(last, -1));
   case nir_op_ineg:
      return multiple(first, -1);
   case nir_op_imul:
      return product(first, last);
   case nir_op_ishl:
      return nir_src_is_const(alu->src[1].src) ? multiple(first, 1u << (last & 31)) : unknown(hash);
   default:
      return unknown(hash);
   }
}

/* Is it phi(start, phi + step) at a loop's head, with a step that is the same on every trip? */
static bool
is_counter(const struct nir_motion_snapshot *s, nir_phi_instr *phi, nir_src **start,
           nir_scalar *step)
{
   nir_block *head = phi->instr.block;
   const nir_loop *loop = loop_round(&head->cf_node);
   if (!loop || head != nir_loop_first_block((nir_loop *)loop) || phi->def.bit_size != 32 ||
       phi->def.num_components != 1 || exec_list_length(&phi->srcs) != 2)
      return false;

   step->def = NULL;
   nir_foreach_phi_src (src, phi) {
      const nir_scalar next = nir_get_scalar(src->src.ssa, 0);
      if (src->pred->index < head->index) {
         *start = &src->src;
      } else if (nir_scalar_is_alu(next) && nir_scalar_alu_op(next) == nir_op_iadd &&
                 nir_block_dominates(s->defs[next.def->index].block, src->pred)) {
         for (unsigned i = 0; i < 2; i++) {
            if (nir_scalar_chase_alu_src(next, i).def == &phi->def)
               *step = nir_scalar_chase_alu_src(next, !i);
         }
      }
   }
   return step->def &&
          (nir_scalar_is_const(*step) || s->defs[step->def->index].block->index < head->index);
}

static uint64_t
counter_meaning(struct nir_motion_snapshot *s, nir_phi_instr *phi)
{
   nir_src *start = NULL;
   nir_scalar step;
   is_counter(s, phi, &start, &step);

   const uint64_t trip = unknown(mix(2, (uintptr_t)phi->instr.block));
   return sum(read_scalar(s, start, 0),
              nir_scalar_is_const(step)
                 ? multiple(trip, nir_scalar_as_uint(step))
                 : product(trip, meaning_in(s, phi->instr.block, step.def, step.comp)));
}

static bool
is_formula(const struct nir_motion_snapshot *s, nir_instr *instr)
{
   nir_src *start;
   nir_scalar step;
   if (instr->type == nir_instr_type_phi)
      return is_counter(s, nir_instr_as_phi(instr), &start, &step);
   if (instr->type != nir_instr_type_intrinsic) {
      return instr->type == nir_instr_type_alu || instr->type == nir_instr_type_load_const;
   }

   const nir_intrinsic_instr *intr = nir_instr_as_intrinsic(instr);
   switch (intr->intrinsic) {
   /* Constant for the whole draw. */
   case nir_intrinsic_load_uniform:
   case nir_intrinsic_load_ubo:
   case nir_intrinsic_load_viewport_x_scale:
   case nir_intrinsic_load_viewport_y_scale:
   case nir_intrinsic_load_viewport_z_scale:
   case nir_intrinsic_load_viewport_z_offset:
      return true;
   /* Constant for a fragment. Other stages may store their outputs over their inputs. */
   case nir_intrinsic_load_input:
   case nir_intrinsic_load_interpolated_input:
   case nir_intrinsic_load_barycentric_pixel:
      return s->impl->function->shader->info.stage == MESA_SHADER_FRAGMENT;
   /* Every path from a store to a user of this load passes the load again. */
   case nir_intrinsic_load_reg:
      return s->defs[intr->src[0].ssa->index].stores_to_come == 0;
   default:
      return false;
   }
}

static uint64_t
formula_meaning(struct nir_motion_snapshot *s, nir_instr *instr, unsigned component)
{
   const unsigned bit_size = nir_instr_def(instr)->bit_size;
   s->hash = mix(0, bit_size);
   if (instr->type == nir_instr_type_alu)
      return alu_meaning(s, nir_instr_as_alu(instr), component);
   if (instr->type == nir_instr_type_phi)
      return counter_meaning(s, nir_instr_as_phi(instr));
   if (instr->type == nir_instr_type_load_const) {
      const nir_const_value value = nir_instr_as_load_const(instr)->value[component];
      return bit_size == 32 ? halves(value.u32, value.u32)
                            : mix(s->hash, nir_const_value_as_uint(value, bit_size));
   }

   const nir_intrinsic_instr *intr = nir_instr_as_intrinsic(instr);
   s->hash = mix(mix(s->hash, instr->type), intr->intrinsic);
   for (unsigned i = 0; i < nir_intrinsic_infos[intr->intrinsic].num_indices; i++)
      s->hash = mix(s->hash, (uint32_t)intr->const_index[i]);
   nir_foreach_src(instr, read_source, s);
   return unknown(mix(s->hash, component));
}

static void
count_store(struct nir_motion_snapshot *s, nir_instr *instr, int change)
{
   if (instr->type == nir_instr_type_intrinsic && nir_is_store_reg(nir_instr_as_intrinsic(instr)))
      s->defs[nir_instr_as_intrinsic(instr)->src[1].ssa->index].stores_to_come += change;
}

/* What an instruction may need to know of those below it. */
static void
look_ahead(struct nir_motion_snapshot *s)
{
   nir_foreach_block (block, s->impl) {
      nir_foreach_instr (instr, block) {
         const nir_def *def = nir_instr_def(instr);
         if (def)
            s->defs[def->index].block = block;
         count_store(s, instr, 1);
      }
   }
}

static void
define(struct nir_motion_snapshot *s, nir_instr *instr)
{
   nir_def *def = nir_instr_def(instr);
   if (!def)
      return;

   uint64_t *meanings = ralloc_array(s, uint64_t, def->num_components);
   const bool is_anchor = !is_formula(s, instr);
   for (unsigned c = 0; c < def->num_components; c++)
      meanings[c] = is_anchor ? unknown(mix((uintptr_t)instr, c)) : formula_meaning(s, instr, c);

   struct definition *record = &s->defs[def->index];
   *record = (struct definition){instr->block, loop_round(&instr->block->cf_node), s->position,
                                 record->stores_to_come, meanings};
}

static void
note_anchor(struct nir_motion_snapshot *s, nir_instr *instr, nir_block *block)
{
   s->instr = instr;
   s->hash = 0;
   if (instr)
      nir_foreach_src(instr, read_source, s);
   else
      read_source(&nir_block_get_following_if(block)->condition, s);
   struct anchor *anchor = util_dynarray_grow(&s->anchors, struct anchor, 1);
   *anchor = (struct anchor){instr, block, s->hash};
}

struct nir_motion_snapshot *
nir_motion_take_snapshot(nir_function_impl *impl)
{
   struct nir_motion_snapshot *s = rzalloc(NULL, struct nir_motion_snapshot);
   s->impl = impl;
   s->defs = rzalloc_array(s, struct definition, impl->ssa_alloc);
   util_dynarray_init(&s->anchors, s);
   nir_metadata_require(impl, nir_metadata_control_flow);

   look_ahead(s);
   nir_foreach_block (block, impl) {
      nir_foreach_instr (instr, block) {
         s->instr = instr;
         s->position++;
         define(s, instr);
         count_store(s, instr, -1);
      }
   }

   /* In a walk of their own, because a phi may read what is defined further down. */
   s->position = 0;
   look_ahead(s);
   nir_foreach_block (block, impl) {
      nir_foreach_instr (instr, block) {
         s->position++;
         if (!is_formula(s, instr))
            note_anchor(s, instr, block);
         count_store(s, instr, -1);
      }
      if (nir_block_get_following_if(block))
         note_anchor(s, NULL, block);
   }
   return s;
}

struct nir_check_fault
nir_motion_compare(const struct nir_motion_snapshot *before)
{
   struct nir_motion_snapshot *after = nir_motion_take_snapshot(before->impl);
   struct nir_check_fault fault = after->fault;
   if (!fault.rule && after->anchors.size != before->anchors.size)
      fault.rule = "motion-anchor";

   const struct anchor *old = before->anchors.data;
   util_dynarray_foreach (&after->anchors, struct anchor, anchor) {
      if (fault.rule)
         break;
      if (anchor->instr != old->instr || anchor->block != old->block)
         fault = (struct nir_check_fault){"motion-anchor", anchor->instr, NULL};
      else if (anchor->reads != old->reads)
         fault = (struct nir_check_fault){"motion-operand", anchor->instr, NULL};
      old++;
   }
   ralloc_free(after);
   return fault;
}

struct sched_check *
nir_motion_check_begin(nir_function_impl *impl, enum sched_pass pass)
{
   struct sched_check *check =
      sched_check_begin(NULL, pass, sched_shader_of(impl->function->shader));
   if (check) {
      check->snapshot = nir_motion_take_snapshot(impl);
      ralloc_steal(check, check->snapshot);
   }
   return check;
}

void
nir_motion_check_end(struct sched_check *check)
{
   if (!check)
      return;

   const struct nir_check_fault fault = nir_motion_compare(check->snapshot);
   if (fault.rule) {
      sched_check_fail(
         check, fault.rule, "at %s",
         nir_check_show(check, fault.first, "a branch, or an instruction that was added or lost"));
   }
   ralloc_free(check);
}
