/* SPDX-License-Identifier: MIT */

/* The start and the end of a translation, under its checker. */

#include "compiler/nir/sched/loops.h"
#include "parts.h"

void
v3d_flow_begin(struct v3d_compile *c)
{
   if (!nir_sched_may_rewrite(c->s)) {
      nir_shader_clear_pass_flags(c->s);
      return;
   }

   nir_function_impl *impl = nir_shader_get_entrypoint(c->s);
   v3d_flow_mark_conditions(impl);
   if (!exec_list_is_singular(&impl->body))
      v3d_flow_mark_lanes(impl);

   c->flow = ralloc(c, struct v3d_flow);
   c->flow->check = flow_check_begin(c);
   util_dynarray_init(&c->flow->assumed, c->flow);
}

/* Mesa remembers which boolean the flags hold, but not along which path. */
void
v3d_flow_enter_block(struct v3d_compile *c, nir_block *block)
{
   if (c->flow) {
      c->flags_temp = -1;
      flow_check_block(c->flow->check, block);
   }
}

static bool
tests_mask(const struct qinst *inst)
{
   return inst->qpu.type == V3D_QPU_INSTR_TYPE_ALU && inst->qpu.alu.mul.op == V3D_QPU_M_MOV &&
          inst->qpu.flags.mpf == V3D_QPU_PF_PUSHZ && inst->dst.file == QFILE_NULL;
}

static bool
is_same(struct qreg a, struct qreg b)
{
   return a.file == QFILE_TEMP && b.file == QFILE_TEMP && a.index == b.index;
}

static void
drop_assumed_tests(struct v3d_compile *c)
{
   struct qinst **assumed = util_dynarray_begin(&c->flow->assumed);

   vir_for_each_block (block, c) {
      struct qreg mask = c->undef;

      vir_for_each_inst_safe (inst, block) {
         if (assumed != util_dynarray_end(&c->flow->assumed) && inst == *assumed)
            mask = (*assumed++)->src[0];

         if (tests_mask(inst) && is_same(inst->src[0], mask))
            vir_remove_instruction(c, inst);
         else if (is_same(inst->dst, mask) || v3d_qpu_writes_flags(&inst->qpu))
            mask = c->undef;
      }
   }
   assert(assumed == util_dynarray_end(&c->flow->assumed));
}

void
v3d_flow_end(struct v3d_compile *c)
{
   if (!c->flow)
      return;

   if (c->flow->assumed.size)
      drop_assumed_tests(c);
   flow_check_end(c->flow->check);
   ralloc_free(c->flow);
   c->flow = NULL;
}
