/* SPDX-License-Identifier: MIT */

/* Finds what the idle lanes of masked flow do not need.
 *
 * An idle lane resumes at an `else`, after an `if` or a loop, or at a loop's head. A store may
 * overwrite its part of a register that is live at none of those. A register whose stores all do
 * so, with steady values, is steady; an `if` on a steady value idles no lane, which frees further
 * stores. Every uniform register is assumed steady, and the walk is repeated until none is refuted.
 */

#include "parts.h"

struct v3d_flow_jumps
v3d_flow_count_jumps(nir_cf_node *node)
{
   struct v3d_flow_jumps jumps = {0};

   nir_foreach_block_in_cf_node (block, node) {
      if (!nir_block_ends_in_jump(block))
         continue;

      const nir_cf_node *owner = &block->cf_node;
      while (owner != node && owner->type != nir_cf_node_loop)
         owner = owner->parent;
      if (owner == node)
         ++*(nir_block_ends_in_break(block) ? &jumps.breaks : &jumps.continues);
   }
   return jumps;
}

/* These write no flag. */
static bool
is_move(nir_instr *instr)
{
   if (instr->type == nir_instr_type_alu)
      return nir_op_is_vec_or_mov(nir_instr_as_alu(instr)->op);
   if (instr->type != nir_instr_type_intrinsic)
      return instr->type == nir_instr_type_load_const;
   return nir_is_load_reg(nir_instr_as_intrinsic(instr)) ||
          nir_is_store_reg(nir_instr_as_intrinsic(instr));
}

nir_jump_instr *
v3d_flow_exit_of(nir_if *nif)
{
   if (!exec_list_is_singular(&nif->then_list) || !nir_cf_list_is_empty_block(&nif->else_list))
      return NULL;

   nir_foreach_instr (instr, nir_if_first_then_block(nif)) {
      if (!is_move(instr))
         return instr->type == nir_instr_type_jump ? nir_instr_as_jump(instr) : NULL;
   }
   return NULL;
}

bool
v3d_flow_ends_trip(nir_if *nif)
{
   nir_cf_node *after = nir_cf_node_next(&nif->cf_node);
   const nir_jump_instr *jump = v3d_flow_exit_of(nif);

   return jump && jump->type == nir_jump_break && after->parent->type == nir_cf_node_loop &&
          nir_cf_node_is_last(after) &&
          exec_list_is_empty(&nir_cf_node_as_block(after)->instr_list);
}

static bool
is_steady(nir_src *src, UNUSED void *data)
{
   return v3d_flow_is(nir_sched_producer(src->ssa), V3D_FLOW_STEADY);
}

bool
v3d_flow_is_steady_if(nir_if *nif)
{
   if (!is_steady(&nif->condition, NULL))
      return false;

   const struct v3d_flow_jumps jumps = v3d_flow_count_jumps(&nif->cf_node);
   return !jumps.breaks && !jumps.continues;
}

/* A stack of the blocks at which lanes may be waiting. */
struct waiting {
   const nir_block *block;
   const struct waiting *outer;
};

struct place {
   const struct waiting *waiting;
   bool masked;
   bool maybe_deserted;          /* the code may run with no lane active */
   const nir_cf_node *ends_mask; /* the loop after which no masked work is left, or NULL */
};

struct walk {
   struct v3d_flow_registers regs;
   bool reads_idle_lanes; /* a derivative in masked flow does, so they keep their values */
   bool refuted;
};

static void
set_mark(nir_instr *instr, enum v3d_flow_mark mark, bool holds)
{
   instr->pass_flags = (instr->pass_flags & ~mark) | (holds ? mark : 0);
}

static void
mark_store(struct walk *w, nir_intrinsic_instr *store, struct place place)
{
   const unsigned reg = w->regs.number[store->src[1].ssa->index];
   bool unmasked = !(place.waiting && w->reads_idle_lanes);
   for (const struct waiting *at = place.waiting; at && unmasked; at = at->outer)
      unmasked = !BITSET_TEST(&w->regs.live_in[(size_t)w->regs.words * at->block->index], reg);
   set_mark(&store->instr, V3D_FLOW_UNMASKED, unmasked);

   if (is_steady(&store->src[1], NULL) && !(unmasked && is_steady(&store->src[0], NULL))) {
      set_mark(nir_sched_producer(store->src[1].ssa), V3D_FLOW_STEADY, false);
      w->refuted = true;
   }
}

static void
mark_intrinsic(struct walk *w, nir_intrinsic_instr *intr, struct place place)
{
   switch (intr->intrinsic) {
   case nir_intrinsic_store_reg:
      mark_store(w, intr, place);
      break;
   case nir_intrinsic_load_reg:
      set_mark(&intr->instr, V3D_FLOW_STEADY, is_steady(&intr->src[0], NULL));
      break;

   /* At a constant offset these come from a stream, which gives every lane the same word. */
   case nir_intrinsic_load_uniform:
   case nir_intrinsic_load_ubo:
      set_mark(&intr->instr, V3D_FLOW_STEADY, nir_src_is_const(*nir_get_io_offset_src(intr)));
      FALLTHROUGH;
   case nir_intrinsic_load_ssbo:
      set_mark(&intr->instr, V3D_FLOW_STREAMED,
               !place.maybe_deserted && is_steady(nir_get_io_offset_src(intr), NULL));
      break;
   default:
      break;
   }
}

static bool
takes_derivative(nir_instr *instr)
{
   if (instr->type == nir_instr_type_tex)
      return nir_tex_instr_has_implicit_derivative(nir_instr_as_tex(instr));
   if (instr->type != nir_instr_type_intrinsic)
      return false;

   switch (nir_instr_as_intrinsic(instr)->intrinsic) {
   case nir_intrinsic_ddx:
   case nir_intrinsic_ddx_coarse:
   case nir_intrinsic_ddx_fine:
   case nir_intrinsic_ddy:
   case nir_intrinsic_ddy_coarse:
   case nir_intrinsic_ddy_fine:
      return true;
   default:
      return false;
   }
}

static void
mark_block(struct walk *w, nir_block *block, struct place place)
{
   nir_foreach_instr (instr, block) {
      if (place.waiting && !w->reads_idle_lanes && takes_derivative(instr))
         w->reads_idle_lanes = w->refuted = true;

      if (instr->type == nir_instr_type_intrinsic)
         mark_intrinsic(w, nir_instr_as_intrinsic(instr), place);
      else if (instr->type == nir_instr_type_alu || instr->type == nir_instr_type_load_const)
         set_mark(instr, V3D_FLOW_STEADY, nir_foreach_src(instr, is_steady, NULL));
   }
}

static void mark_list(struct walk *w, struct exec_list *list, struct place place);

static const nir_block *
block_after(nir_cf_node *node)
{
   return nir_cf_node_as_block(nir_cf_node_next(node));
}

/* A branch skips a masked `if`'s first side with any work in it, when no lane takes that. */
static void
mark_if(struct walk *w, nir_if *nif, struct place place)
{
   if (place.masked ? v3d_flow_is_steady_if(nif) : !nir_src_is_divergent(&nif->condition)) {
      mark_list(w, &nif->then_list, place);
      mark_list(w, &nif->else_list, place);
      return;
   }

   const struct waiting at_else = {nir_if_first_else_block(nif), place.waiting};
   const struct waiting at_end = {block_after(&nif->cf_node), place.waiting};
   const bool only_else = nir_cf_list_is_empty_block(&nif->then_list);
   const nir_cf_node *last = NULL;
   if (!place.masked && (only_else || nir_cf_list_is_empty_block(&nif->else_list))) {
      nir_block *end = only_else ? nir_if_last_else_block(nif) : nir_if_last_then_block(nif);
      last = exec_list_is_empty(&end->instr_list) ? nir_cf_node_prev(&end->cf_node) : NULL;
   }
   mark_list(w, &nif->then_list, (struct place){&at_else, true, false, last});
   mark_list(w, &nif->else_list, (struct place){&at_end, true, !only_else, last});
}

/* Returns whether the loop's lanes stay together. */
static bool
mark_breaks(nir_loop *loop, struct v3d_flow_jumps jumps, bool ends_mask)
{
   bool lockstep = false;

   foreach_list_typed(nir_cf_node, node, node, &loop->body)
   {
      nir_if *nif = node->type == nir_cf_node_if ? nir_cf_node_as_if(node) : NULL;
      nir_jump_instr *jump = nif && !jumps.continues ? v3d_flow_exit_of(nif) : NULL;
      if (jump) {
         lockstep = jumps.breaks == 1 && !nir_loop_is_divergent(loop) && v3d_flow_ends_trip(nif);
         set_mark(&jump->instr, V3D_FLOW_LOCKSTEP, lockstep);
         set_mark(&jump->instr, V3D_FLOW_ALL_WAIT, ends_mask);
      }
   }
   return lockstep;
}

static void
mark_loop(struct walk *w, nir_loop *loop, struct place place)
{
   const struct waiting at_end = {block_after(&loop->cf_node), place.waiting};
   const struct waiting at_head = {nir_loop_first_block(loop), &at_end};

   if (place.masked || nir_loop_is_divergent(loop)) {
      const struct v3d_flow_jumps jumps = v3d_flow_count_jumps(&loop->cf_node);
      if (!mark_breaks(loop, jumps, !place.masked || place.ends_mask == &loop->cf_node))
         place.waiting = jumps.continues ? &at_head : &at_end;
      place.masked = true;
   }
   mark_list(w, &loop->body, place);
}

static void
mark_list(struct walk *w, struct exec_list *list, struct place place)
{
   foreach_list_typed(nir_cf_node, node, node, list)
   {
      if (node->type == nir_cf_node_block) {
         mark_block(w, nir_cf_node_as_block(node), place);
      } else if (node->type == nir_cf_node_loop) {
         mark_loop(w, nir_cf_node_as_loop(node), place);
      } else {
         mark_if(w, nir_cf_node_as_if(node), place);
         if (place.masked && !place.maybe_deserted) {
            const struct v3d_flow_jumps jumps = v3d_flow_count_jumps(node);
            place.maybe_deserted = jumps.breaks || jumps.continues;
         }
      }
   }
}

void
v3d_flow_mark_lanes(nir_function_impl *impl)
{
   void *mem_ctx = ralloc_context(NULL);
   struct walk w = {v3d_flow_find_live_registers(mem_ctx, impl)};
   nir_foreach_reg_decl (decl, impl)
      set_mark(&decl->instr, V3D_FLOW_STEADY, !nir_intrinsic_divergent(decl));

   do {
      w.refuted = false;
      mark_list(&w, &impl->body, (struct place){0});
   } while (w.refuted);
   ralloc_free(mem_ctx);
}
