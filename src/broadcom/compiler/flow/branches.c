/* SPDX-License-Identifier: MIT */

/* Emits the loops, and the shapes of `if`, that need less than Mesa's general code. */

#include "parts.h"

/* Says that flag A already holds the lanes that are to run. Mesa's code tests the mask before each
 * masked write; v3d_flow_end() drops those tests from here on, until the flag or the mask changes.
 */
static void
assume_mask(struct v3d_compile *c)
{
   struct qinst *test = v3d_flow_test_mask(c);
   *(struct qinst **)util_dynarray_grow(&c->flow->assumed, struct qinst *, 1) = test;
}

static void
idle_lanes(struct v3d_compile *c, enum v3d_qpu_cond cond, const struct qblock *until)
{
   vir_MOV_cond(c, cond, c->execute, vir_uniform_ui(c, until->index));
}

static void
fall_into(struct v3d_compile *c, struct qblock *block)
{
   vir_link_blocks(c->cur_block, block);
   vir_set_emit_block(c, block);
}

/* Lanes that were discarded or never dispatched do not keep a loop going. */
static void
branch_back(struct v3d_compile *c, enum v3d_qpu_cond cond)
{
   const bool when_set = cond == V3D_QPU_COND_IFA;
   struct qinst *branch =
      vir_BRANCH(c, when_set ? V3D_QPU_BRANCH_COND_ANYA : V3D_QPU_BRANCH_COND_ANYNA);

   branch->qpu.branch.msfign = V3D_QPU_MSFIGN_P;
   vir_link_blocks(c->cur_block, c->loop_cont_block);
}

static bool
has_moves(nir_jump_instr *jump)
{
   return nir_instr_prev(&jump->instr) != NULL;
}

static void
emit_moves(struct v3d_compile *c, nir_jump_instr *jump)
{
   v3d_flow_enter_block(c, jump->instr.block);
   nir_foreach_instr (instr, jump->instr.block) {
      if (instr != &jump->instr)
         ntq_emit_instr(c, instr);
   }
}

/* All lanes leave together, so the break is the back branch not being taken. */
static void
emit_last_test(struct v3d_compile *c, nir_if *nif, nir_jump_instr *jump)
{
   if (vir_in_nonuniform_control_flow(c)) {
      v3d_flow_select_lanes(c, nif->condition, false);
      branch_back(c, V3D_QPU_COND_IFA);
   } else {
      branch_back(c, v3d_qpu_cond_invert(ntq_emit_bool_to_cond(c, nif->condition)));
   }

   if (has_moves(jump)) {
      fall_into(c, vir_new_block(c));
      emit_moves(c, jump);
   }
   vir_link_blocks(c->cur_block, c->loop_break_block);
   c->cur_block->branch_emitted = true;
}

static void
emit_masked_exit(struct v3d_compile *c, nir_if *nif, nir_jump_instr *jump)
{
   const struct qblock *target =
      jump->type == nir_jump_break ? c->loop_break_block : c->loop_cont_block;

   if (v3d_flow_is(&jump->instr, V3D_FLOW_ALL_WAIT) && !has_moves(jump)) {
      v3d_flow_select_lanes(c, nif->condition, false);
      idle_lanes(c, V3D_QPU_COND_IFNA, target);
      assume_mask(c);
   } else {
      v3d_flow_select_lanes(c, nif->condition, true);
      assume_mask(c);
      emit_moves(c, jump);
      idle_lanes(c, V3D_QPU_COND_IFA, target);
   }
}

/* `body` is the side that runs when the condition is `wanted`. The other is empty. */
static void
emit_masked_side(struct v3d_compile *c, nir_if *nif, struct exec_list *body, bool wanted)
{
   const bool starts_mask = !vir_in_nonuniform_control_flow(c);
   struct qblock *inside = vir_new_block(c), *after = vir_new_block(c);
   enum v3d_qpu_cond skips = V3D_QPU_COND_IFA;

   if (starts_mask) {
      skips = ntq_emit_bool_to_cond(c, nif->condition);
      skips = wanted ? v3d_qpu_cond_invert(skips) : skips;
      c->execute = vir_MOV(c, vir_uniform_ui(c, 0));
   } else {
      v3d_flow_select_lanes(c, nif->condition, !wanted);
   }
   idle_lanes(c, skips, after);
   if (skips == V3D_QPU_COND_IFA)
      v3d_flow_test_mask(c);

   vir_BRANCH(c, V3D_QPU_BRANCH_COND_ALLNA);
   vir_link_blocks(c->cur_block, after);
   fall_into(c, inside);
   assume_mask(c);
   ntq_emit_cf_list(c, body);

   fall_into(c, after);
   if (starts_mask)
      c->execute = c->undef;
   else
      ntq_activate_execute_for_block(c);
}

/* Mesa's code would branch to the `else` and jump over it. */
static void
emit_uniform_else(struct v3d_compile *c, nir_if *nif)
{
   struct qblock *inside = vir_new_block(c), *after = vir_new_block(c);
   const bool when_set = ntq_emit_bool_to_cond(c, nif->condition) == V3D_QPU_COND_IFA;
   struct qinst *branch =
      vir_BRANCH(c, when_set ? V3D_QPU_BRANCH_COND_ALLA : V3D_QPU_BRANCH_COND_ALLNA);

   branch->qpu.branch.msfign = V3D_QPU_MSFIGN_P;
   vir_link_blocks(c->cur_block, after);
   fall_into(c, inside);
   ntq_emit_cf_list(c, &nif->else_list);
   fall_into(c, after);
}

bool
v3d_flow_emit_if(struct v3d_compile *c, nir_if *nif)
{
   if (!c->flow)
      return false;

   const bool masked = vir_in_nonuniform_control_flow(c);
   const bool together =
      masked ? v3d_flow_is_steady_if(nif) : !nir_src_is_divergent(&nif->condition);
   const bool only_else = nir_cf_list_is_empty_block(&nif->then_list);
   nir_jump_instr *jump = v3d_flow_exit_of(nif);

   if (jump && (masked ? v3d_flow_is(&jump->instr, V3D_FLOW_LOCKSTEP) : v3d_flow_ends_trip(nif)))
      emit_last_test(c, nif, jump);
   else if (jump && masked)
      emit_masked_exit(c, nif, jump);
   else if (together && only_else && !nir_block_ends_in_jump(nir_if_last_else_block(nif)))
      emit_uniform_else(c, nif);
   else if (together)
      ntq_emit_uniform_if(c, nif);
   else if (only_else || nir_cf_list_is_empty_block(&nif->else_list))
      emit_masked_side(c, nif, only_else ? &nif->else_list : &nif->then_list, !only_else);
   else
      return false;
   return true;
}

static bool
ends_mask(nir_loop *loop)
{
   nir_cf_node *last = nir_cf_node_prev(&nir_loop_last_block(loop)->cf_node);
   const nir_jump_instr *jump =
      last && last->type == nir_cf_node_if ? v3d_flow_exit_of(nir_cf_node_as_if(last)) : NULL;
   return jump && v3d_flow_is(&jump->instr, V3D_FLOW_ALL_WAIT);
}

/* Flag A holds the mask on both ways into the loop's head. */
bool
v3d_flow_emit_loop(struct v3d_compile *c, nir_loop *loop)
{
   const bool starts_mask = !vir_in_nonuniform_control_flow(c);
   if ((starts_mask && !nir_loop_is_divergent(loop)) || !c->flow ||
       v3d_flow_count_jumps(&loop->cf_node).continues)
      return false;

   if (starts_mask)
      c->execute = vir_MOV(c, vir_uniform_ui(c, 0));
   v3d_flow_test_mask(c);

   c->loop_cont_block = vir_new_block(c);
   c->loop_break_block = vir_new_block(c);
   fall_into(c, c->loop_cont_block);
   assume_mask(c);
   ntq_emit_cf_list(c, &loop->body);

   const bool lockstep = c->cur_block->branch_emitted;
   if (lockstep) {
      vir_set_emit_block(c, c->loop_break_block);
   } else {
      v3d_flow_test_mask(c);
      branch_back(c, V3D_QPU_COND_IFA);
      fall_into(c, c->loop_break_block);
   }

   if (starts_mask)
      c->execute = c->undef;
   else if (!lockstep && !ends_mask(loop))
      ntq_activate_execute_for_block(c);
   return true;
}
