/* SPDX-License-Identifier: MIT */

/* Computes logic on comparisons in flag A, with no boolean in a register.
 *
 * The first comparison pushes the flag, and each further one updates it by AND or NOR. So a chain
 * can take in any conjunction of comparisons or their negations, and by De Morgan any disjunction.
 * Of a pair like (a | b) & (c | d), one side goes through a register.
 */

#include "parts.h"

/* Bounds the recursion, and the checker's cases: eight comparisons and the logic between them. */
#define MAX_TREE_SIZE 15

static nir_alu_instr *
absorbed(nir_def *def)
{
   nir_instr *instr = nir_sched_producer(def);
   return v3d_flow_is(instr, V3D_FLOW_ABSORBED) ? nir_instr_as_alu(instr) : NULL;
}

static bool
is_logic(const nir_alu_instr *alu)
{
   return alu->op == nir_op_iand || alu->op == nir_op_ior || alu->op == nir_op_inot;
}

static unsigned
tree_size(const nir_alu_instr *alu)
{
   unsigned size = 1;
   for (unsigned i = 0; is_logic(alu) && i < nir_op_infos[alu->op].num_inputs; i++)
      size += tree_size(nir_instr_as_alu(nir_sched_producer(alu->src[i].src.ssa)));
   return size;
}

static bool
is_condition(const nir_alu_instr *alu)
{
   /* clang-format off */
   switch (alu->op) {
   case nir_op_feq32: case nir_op_fneu32: case nir_op_fge32: case nir_op_flt32:
   case nir_op_ieq32: case nir_op_ine32: case nir_op_ige32: case nir_op_ilt32:
   case nir_op_uge32: case nir_op_ult32:
      return true;
   case nir_op_iand: case nir_op_ior:
      if (!v3d_flow_is(nir_sched_producer(alu->src[1].src.ssa), V3D_FLOW_CONDITION))
         return false;
      FALLTHROUGH;
   case nir_op_inot:
      return v3d_flow_is(nir_sched_producer(alu->src[0].src.ssa), V3D_FLOW_CONDITION) &&
             tree_size(alu) <= MAX_TREE_SIZE;
   default:
      return false;
   }
   /* clang-format on */
}

/* Whether "the condition is `wanted`" needs only updates of the flag. */
static bool
is_conjunction(nir_def *def, bool wanted)
{
   const nir_alu_instr *alu = absorbed(def);
   if (!alu || !is_logic(alu))
      return true;
   if (alu->op == nir_op_inot)
      return is_conjunction(alu->src[0].src.ssa, !wanted);
   return (alu->op == nir_op_iand) == wanted && is_conjunction(alu->src[0].src.ssa, wanted) &&
          is_conjunction(alu->src[1].src.ssa, wanted);
}

/* `timing` is by the index of a result: when a condition is emitted, and when a declared register
 * is next written. Time counts backward, from 1 at the function's end.
 */
static bool
keeps_operands_until(const nir_alu_instr *alu, const unsigned *timing, unsigned time)
{
   for (unsigned i = 0; i < nir_op_infos[alu->op].num_inputs; i++) {
      const nir_intrinsic_instr *load = nir_load_reg_for_def(alu->src[i].src.ssa);
      if (load && timing[load->src[0].ssa->index] > time)
         return false;
   }
   return true;
}

/* When the condition's one reader would compute it; 0 if there is no such reader. */
static unsigned
time_of_reader(nir_alu_instr *alu, const unsigned *timing, unsigned block_end)
{
   if (!list_is_singular(&alu->def.uses))
      return 0;

   nir_src *use = list_first_entry(&alu->def.uses, nir_src, use_link);
   if (nir_src_is_if(use)) {
      const bool follows = nir_src_parent_if(use) == nir_block_get_following_if(alu->instr.block);
      return follows ? block_end : 0;
   }

   nir_instr *reader = nir_src_parent_instr(use);
   if (reader->block != alu->instr.block || !v3d_flow_is(reader, V3D_FLOW_CONDITION) ||
       !is_logic(nir_instr_as_alu(reader)))
      return 0;
   return timing[nir_instr_as_alu(reader)->def.index];
}

/* A register is written where the stored value is computed, which may be well before the store. */
static void
absorb(nir_block *block, unsigned *timing, unsigned *now)
{
   const unsigned block_end = ++*now;

   nir_foreach_instr_reverse (instr, block) {
      nir_def *def = nir_instr_def(instr);
      if (!def)
         continue;

      ++*now;
      if (v3d_flow_is(instr, V3D_FLOW_CONDITION)) {
         nir_alu_instr *alu = nir_instr_as_alu(instr);
         const unsigned later = time_of_reader(alu, timing, block_end);
         timing[def->index] = *now;
         if (later && keeps_operands_until(alu, timing, later)) {
            instr->pass_flags |= V3D_FLOW_ABSORBED;
            timing[def->index] = later;
         }
      }

      const nir_intrinsic_instr *store = nir_store_reg_for_def(def);
      if (store)
         timing[store->src[1].ssa->index] = *now;
   }
}

static void
cut_unchainable(nir_block *block)
{
   nir_foreach_instr (instr, block) {
      nir_alu_instr *alu = v3d_flow_is(instr, V3D_FLOW_CONDITION) ? nir_instr_as_alu(instr) : NULL;
      if (alu && (alu->op == nir_op_iand || alu->op == nir_op_ior) &&
          !is_conjunction(alu->src[0].src.ssa, alu->op == nir_op_iand) &&
          !is_conjunction(alu->src[1].src.ssa, alu->op == nir_op_iand))
         absorbed(alu->src[1].src.ssa)->instr.pass_flags &= ~V3D_FLOW_ABSORBED;
   }
}

void
v3d_flow_mark_conditions(nir_function_impl *impl)
{
   bool has_reader = !exec_list_is_singular(&impl->body);

   nir_foreach_block (block, impl) {
      nir_foreach_instr (instr, block) {
         instr->pass_flags = 0;
         if (instr->type == nir_instr_type_alu && is_condition(nir_instr_as_alu(instr))) {
            instr->pass_flags = V3D_FLOW_CONDITION;
            has_reader |= is_logic(nir_instr_as_alu(instr));
         }
      }
   }
   if (!has_reader)
      return;

   unsigned *timing = rzalloc_array(NULL, unsigned, impl->ssa_alloc);
   unsigned now = 0;
   nir_foreach_block_reverse (block, impl) {
      absorb(block, timing, &now);
      cut_unchainable(block);
   }
   ralloc_free(timing);
}

static enum v3d_qpu_cond
when(enum v3d_qpu_cond when_true, bool wanted)
{
   return wanted ? when_true : v3d_qpu_cond_invert(when_true);
}

/* Turns the push that was just emitted into an update. Lanes for which `so_far` held before it, and
 * `also` would after it, get flag A.
 */
static void
conjoin(struct v3d_compile *c, enum v3d_qpu_cond so_far, enum v3d_qpu_cond also)
{
   static const enum v3d_qpu_uf updates[][2][2] = {
      [V3D_QPU_PF_PUSHZ] = {{V3D_QPU_UF_NORZ, V3D_QPU_UF_NORNZ},
                            {V3D_QPU_UF_ANDNZ, V3D_QPU_UF_ANDZ}},
      [V3D_QPU_PF_PUSHN] = {{V3D_QPU_UF_NORN, V3D_QPU_UF_NORNN},
                            {V3D_QPU_UF_ANDNN, V3D_QPU_UF_ANDN}},
      [V3D_QPU_PF_PUSHC] = {{V3D_QPU_UF_NORC, V3D_QPU_UF_NORNC},
                            {V3D_QPU_UF_ANDNC, V3D_QPU_UF_ANDC}},
   };
   struct qinst *inst = list_last_entry(&c->cur_block->instructions, struct qinst, link);
   const enum v3d_qpu_pf push = vir_is_add(inst) ? inst->qpu.flags.apf : inst->qpu.flags.mpf;

   assert(push != V3D_QPU_PF_NONE);
   vir_set_pf(c, inst, V3D_QPU_PF_NONE);
   vir_set_uf(c, inst, updates[push][so_far == V3D_QPU_COND_IFA][also == V3D_QPU_COND_IFA]);
}

static enum v3d_qpu_cond
push_leaf(struct v3d_compile *c, nir_def *def)
{
   enum v3d_qpu_cond when_true = V3D_QPU_COND_IFNA;

   if (absorbed(def)) {
      ntq_emit_comparison(c, absorbed(def), &when_true);
   } else {
      const struct qreg boolean = ntq_get_src(c, nir_src_for_ssa(def), 0);
      vir_set_pf(c, vir_MOV_dest(c, vir_nop_reg(), boolean), V3D_QPU_PF_PUSHZ);
   }
   return when_true;
}

/* Leaves flag A set where `so_far` held and the condition is `wanted`. */
static void
update(struct v3d_compile *c, enum v3d_qpu_cond so_far, nir_def *def, bool wanted)
{
   const nir_alu_instr *alu = absorbed(def);

   assert(is_conjunction(def, wanted));
   if (!alu || !is_logic(alu)) {
      conjoin(c, so_far, when(push_leaf(c, def), wanted));
   } else if (alu->op == nir_op_inot) {
      update(c, so_far, alu->src[0].src.ssa, !wanted);
   } else {
      update(c, so_far, alu->src[0].src.ssa, wanted);
      update(c, V3D_QPU_COND_IFA, alu->src[1].src.ssa, wanted);
   }
}

/* `alu` is the logic that defines `def`, or NULL to look that up. */
static enum v3d_qpu_cond
push(struct v3d_compile *c, nir_def *def, const nir_alu_instr *alu)
{
   alu = alu ? alu : absorbed(def);
   if (!alu || !is_logic(alu))
      return push_leaf(c, def);
   if (alu->op == nir_op_inot)
      return when(push(c, alu->src[0].src.ssa, NULL), false);

   const bool wanted = alu->op == nir_op_iand;
   const unsigned last = is_conjunction(alu->src[1].src.ssa, wanted);
   update(c, when(push(c, alu->src[!last].src.ssa, NULL), wanted), alu->src[last].src.ssa, wanted);
   return when(V3D_QPU_COND_IFA, wanted);
}

/* Collecting a lookup's results may test the mask, which must not happen inside a chain. */
static void
await_operands(struct v3d_compile *c, const nir_alu_instr *alu)
{
   for (unsigned i = 0; i < nir_op_infos[alu->op].num_inputs; i++) {
      if (absorbed(alu->src[i].src.ssa))
         await_operands(c, absorbed(alu->src[i].src.ssa));
      else
         ntq_get_src(c, alu->src[i].src, alu->src[i].swizzle[0]);
   }
}

static bool
is_root(nir_instr *instr)
{
   if (!v3d_flow_is(instr, V3D_FLOW_CONDITION))
      return false;

   const nir_alu_instr *alu = nir_instr_as_alu(instr);
   return absorbed(alu->src[0].src.ssa) ||
          (alu->op != nir_op_inot && absorbed(alu->src[1].src.ssa));
}

bool
v3d_flow_emit_alu(struct v3d_compile *c, nir_alu_instr *alu)
{
   if (v3d_flow_is(&alu->instr, V3D_FLOW_ABSORBED))
      return true;
   if (!is_root(&alu->instr))
      return false;

   await_operands(c, alu);
   const enum v3d_qpu_cond when_true = push(c, &alu->def, alu);
   flow_check_claim(c->flow->check, &alu->def, when_true);
   ntq_store_def(c, &alu->def, 0, ntq_emit_cond_to_bool(c, when_true));
   return true;
}

bool
v3d_flow_emit_test(struct v3d_compile *c, nir_def *condition, enum v3d_qpu_cond *when_true)
{
   if (absorbed(condition)) {
      assert(!c->tmu.flush_count && "only a branch absorbs a root, after its block's lookups");
      *when_true = push(c, condition, NULL);
      return true;
   }
   if (!is_root(nir_sched_producer(condition)))
      return false;

   /* Mesa would look for the root's operands, which no register holds. */
   const bool in_flags = c->flags_temp == (int)ntq_get_src(c, nir_src_for_ssa(condition), 0).index;
   *when_true = in_flags ? c->flags_cond : push_leaf(c, condition);
   return true;
}

/* The mask goes first where it can, since the flag may hold it already. */
void
v3d_flow_select_lanes(struct v3d_compile *c, nir_src condition, bool wanted)
{
   if (absorbed(condition.ssa) && is_conjunction(condition.ssa, wanted)) {
      v3d_flow_test_mask(c);
      update(c, V3D_QPU_COND_IFA, condition.ssa, wanted);
   } else {
      const enum v3d_qpu_cond so_far = when(ntq_emit_bool_to_cond(c, condition), wanted);
      v3d_flow_test_mask(c);
      conjoin(c, so_far, V3D_QPU_COND_IFA);
   }
}
