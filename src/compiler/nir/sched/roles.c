/* SPDX-License-Identifier: MIT */

/* Decides which instructions float, and numbers the values.
 *
 * Floating is legal for any back end: only an instruction without effects floats, and its users
 * take over its dependencies. It is also an accurate model of a scalar back end that propagates
 * copies, has source modifiers and keeps conditions in flags.
 */

#include "function.h"

/* Bounds the recursion, and the operands, behind any one source. */
#define MAX_FLOAT_DEPTH      4
#define MAX_FLOAT_COMPONENTS 4

nir_src *
nir_sched_condition_of(nir_instr *instr)
{
   if (instr->type == nir_instr_type_alu) {
      nir_alu_instr *alu = nir_instr_as_alu(instr);
      return alu->op == nir_op_b32csel || alu->op == nir_op_bcsel ? &alu->src[0].src : NULL;
   }
   nir_intrinsic_instr *intr = nir_sched_as_intrinsic(instr);
   if (intr && (intr->intrinsic == nir_intrinsic_terminate_if ||
                intr->intrinsic == nir_intrinsic_demote_if))
      return &intr->src[0];
   return NULL;
}

bool
nir_sched_is_comparison(const nir_instr *instr)
{
   if (instr->type != nir_instr_type_alu)
      return false;
   const nir_op_info *op = &nir_op_infos[nir_instr_as_alu(instr)->op];
   return op->num_inputs == 2 && nir_alu_type_get_base_type(op->output_type) == nir_type_bool;
}

static bool
is_not_reg_load(nir_src *src, UNUSED void *data)
{
   nir_intrinsic_instr *intr = nir_src_as_intrinsic(*src);
   return !intr || !nir_is_load_reg(intr);
}

/* A register may have changed by the time of the user. */
bool
nir_sched_is_repeated_comparison(nir_instr *instr)
{
   return nir_sched_is_comparison(instr) && nir_foreach_src(instr, is_not_reg_load, NULL);
}

static bool
only_used_as_condition(nir_def *def)
{
   nir_foreach_use (use, def) {
      if (nir_sched_condition_of(nir_src_parent_instr(use)) != use)
         return false;
   }
   return true;
}

static bool
takes_source_modifiers(nir_instr *user)
{
   if (user->type != nir_instr_type_alu)
      return nir_sched_as_intrinsic(user) &&
             nir_instr_as_intrinsic(user)->intrinsic == nir_intrinsic_store_output;

   switch (nir_instr_as_alu(user)->op) {
   case nir_op_fadd:
   case nir_op_fsub:
   case nir_op_fmul:
   case nir_op_fmin:
   case nir_op_fmax:
   case nir_op_feq32:
   case nir_op_fneu32:
   case nir_op_flt32:
   case nir_op_fge32:
   case nir_op_vec4:
      return true;
   default:
      return false;
   }
}

static bool
is_source_modifier(nir_alu_instr *alu)
{
   if (alu->op != nir_op_fabs && !nir_sched_unpacks_half(alu->op))
      return false;

   nir_foreach_use (use, &alu->def) {
      if (!takes_source_modifiers(nir_src_parent_instr(use)))
         return false;
   }
   return true;
}

static enum nir_sched_role
role_of_alu(nir_alu_instr *alu)
{
   if (alu->def.num_components > MAX_FLOAT_COMPONENTS ||
       !nir_foreach_src(&alu->instr, is_not_reg_load, NULL))
      return NIR_SCHED_NODE;
   if (nir_op_is_vec_or_mov(alu->op) || is_source_modifier(alu) || nir_sched_selects_half(alu))
      return NIR_SCHED_COPY;
   if (nir_sched_is_comparison(&alu->instr) && only_used_as_condition(&alu->def))
      return NIR_SCHED_CONDITION;
   return NIR_SCHED_NODE;
}

/* The value of the first component that a load_input reads. */
static uint64_t
varying_value(nir_intrinsic_instr *intr)
{
   return ((uint32_t)nir_intrinsic_base(intr) + nir_src_as_uint(intr->src[0])) * 4 +
          nir_intrinsic_component(intr);
}

static enum nir_sched_role
role_of_intrinsic(const struct nir_sched_function *f, nir_intrinsic_instr *intr)
{
   if (intr->intrinsic == nir_intrinsic_decl_reg)
      return NIR_SCHED_HEAD;

   nir_schedule_dependency dependency;
   const struct nir_sched_effects effects = nir_sched_effects_of(&intr->instr, f->shared_io);
   if (effects.reads || effects.writes ||
       (f->options->intrinsic_cb &&
        f->options->intrinsic_cb(intr, &dependency, f->options->intrinsic_cb_data)))
      return NIR_SCHED_NODE;

   switch (intr->intrinsic) {
   case nir_intrinsic_load_reg:
      return NIR_SCHED_REG_READ;
   case nir_intrinsic_load_uniform:
      return nir_src_is_const(intr->src[0]) ? NIR_SCHED_CONSTANT : NIR_SCHED_NODE;
   case nir_intrinsic_load_viewport_x_scale:
   case nir_intrinsic_load_viewport_y_scale:
   case nir_intrinsic_load_viewport_z_scale:
   case nir_intrinsic_load_viewport_z_offset:
      return NIR_SCHED_CONSTANT;
   case nir_intrinsic_load_input:
      return f->fragment && nir_src_is_const(intr->src[0]) &&
                   varying_value(intr) <= NIR_SCHED_VARYING_VALUES - NIR_MAX_VEC_COMPONENTS
                ? NIR_SCHED_VARYING
                : NIR_SCHED_NODE;
   default:
      return NIR_SCHED_NODE;
   }
}

static enum nir_sched_role
role_of(const struct nir_sched_function *f, nir_instr *instr)
{
   switch (instr->type) {
   case nir_instr_type_alu:
      return role_of_alu(nir_instr_as_alu(instr));
   case nir_instr_type_intrinsic:
      return role_of_intrinsic(f, nir_instr_as_intrinsic(instr));
   case nir_instr_type_load_const:
   case nir_instr_type_undef:
      return NIR_SCHED_CONSTANT;
   case nir_instr_type_tex:
   case nir_instr_type_deref:
      return NIR_SCHED_NODE;
   case nir_instr_type_phi:
      return NIR_SCHED_HEAD;
   case nir_instr_type_jump:
      return NIR_SCHED_JUMP;
   default:
      if (nir_sched_is_call(instr) || nir_sched_is_annotation(instr))
         return NIR_SCHED_NODE;
      assert(!"nir_schedule: unclassified instruction type");
      return NIR_SCHED_UNKNOWN;
   }
}

struct depth_search {
   const struct nir_sched_function *f;
   unsigned deepest;
};

static bool
find_deepest(nir_src *src, void *data)
{
   struct depth_search *search = data;
   search->deepest = MAX2(search->deepest, nir_sched_def_info(search->f, src->ssa)->float_depth);
   return true;
}

static void
assign_role(struct nir_sched_function *f, nir_instr *instr)
{
   struct nir_sched_instr *info = nir_sched_info(f, instr);
   info->role = role_of(f, instr);
   info->node = SCHED_NONE;

   if (nir_sched_floats(info)) {
      struct depth_search search = {f, 0};
      nir_foreach_src(instr, find_deepest, &search);
      if (search.deepest < MAX_FLOAT_DEPTH)
         info->float_depth = search.deepest + 1;
      else
         info->role = NIR_SCHED_NODE;
   }

   if (instr->type == nir_instr_type_tex)
      f->last_textured = instr->block;

   const nir_def *def = nir_instr_def(instr);
   if (info->role == NIR_SCHED_VARYING) {
      info->value = (uint32_t)varying_value(nir_instr_as_intrinsic(instr));
   } else if (def && info->role != NIR_SCHED_CONSTANT && info->role != NIR_SCHED_COPY) {
      info->value = f->value_count;
      f->value_count += def->num_components;
   }
}

/* Whether the load has users, and all come before the instruction numbered `limit`. */
static bool
is_used_before(nir_intrinsic_instr *load, uint32_t limit)
{
   nir_block *block = load->instr.block;
   nir_foreach_use_including_if (use, &load->def) {
      if (nir_src_is_if(use)) {
         if (nir_src_parent_if(use) != nir_block_get_following_if(block) || limit < block->end_ip)
            return false;
      } else {
         /* A store of the value back to its own register is numbered `limit`. */
         const nir_instr *user = nir_src_parent_instr(use);
         if (user->block != block || user->type == nir_instr_type_phi || user->index > limit)
            return false;
      }
   }
   return !nir_def_is_unused(&load->def);
}

/* A load whose value outlives the register's contents is a real copy. */
static void
find_register_copies(struct nir_sched_function *f, nir_block *block)
{
   nir_foreach_instr_reverse (instr, block) {
      nir_intrinsic_instr *intr = nir_sched_as_intrinsic(instr);
      struct nir_sched_instr *info = nir_sched_info(f, instr);
      if (intr && nir_is_store_reg(intr)) {
         nir_sched_def_info(f, intr->src[1].ssa)->next_store = instr->index;
      } else if (info->role == NIR_SCHED_REG_READ) {
         /* One noted in an earlier block has a lower number. */
         const uint32_t store = nir_sched_def_info(f, intr->src[0].ssa)->next_store;
         if (!is_used_before(intr, store > instr->index ? store : block->end_ip))
            info->role = NIR_SCHED_NODE;
      }
   }
}

void
nir_sched_assign_roles(struct nir_sched_function *f)
{
   f->instrs = rzalloc_array(f, struct nir_sched_instr, nir_index_instrs(f->impl));
   f->value_count = NIR_SCHED_VARYING_VALUES;

   nir_foreach_block_unstructured (block, f->impl) {
      nir_foreach_instr (instr, block)
         assign_role(f, instr);
      find_register_copies(f, block);
   }
}
