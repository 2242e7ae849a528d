/* SPDX-License-Identifier: MIT */

/* Two idioms of Mesa's fresh VIR that need no AND. The end-to-end proof knows both identities, and
 * Mesa's passes clear away what this leaves unused.
 */

#include "compiler/nir/sched/loops.h"
#include "parts.h"

static struct qinst *
definition(const struct v3d_compile *c, struct qreg reg)
{
   return reg.file == QFILE_TEMP ? c->defs[reg.index] : NULL;
}

static bool
is_constant(const struct v3d_compile *c, struct qreg reg, uint32_t *value)
{
   const struct qinst *load = definition(c, reg);
   if (!load || !load->qpu.sig.ldunif || c->uniform_contents[load->uniform] != QUNIFORM_CONSTANT)
      return false;

   *value = c->uniform_data[load->uniform];
   return true;
}

static bool
equals(const struct v3d_compile *c, struct qreg reg, uint32_t wanted)
{
   uint32_t value;
   return is_constant(c, reg, &value) && value == wanted;
}

/* If `*reg` is `op x, constant` and x is written once, replaces it by x. */
static bool
look_through(const struct v3d_compile *c, struct qreg *reg, enum v3d_qpu_add_op op,
             uint32_t constant)
{
   const struct qinst *inst = definition(c, *reg);
   if (!inst || inst->qpu.alu.add.op != op || !equals(c, inst->src[1], constant) ||
       !definition(c, inst->src[0]))
      return false;

   *reg = inst->src[0];
   return true;
}

/* A half float is read from either half of a word as it is. */
static void
read_half_in_place(const struct v3d_compile *c, struct qinst *widen)
{
   if (look_through(c, &widen->src[0], V3D_QPU_A_AND, 0xffff) &&
       look_through(c, &widen->src[0], V3D_QPU_A_SHR, 16))
      vir_set_unpack(widen, 0, V3D_QPU_UNPACK_H);
}

static bool
is_move(const struct qinst *inst, struct qreg to, enum v3d_qpu_cond cond)
{
   return inst->qpu.type == V3D_QPU_INSTR_TYPE_ALU && inst->qpu.alu.mul.op == V3D_QPU_M_MOV &&
          inst->qpu.flags.mc == cond && inst->dst.file == QFILE_TEMP && inst->dst.index == to.index;
}

static struct qinst *
previous(const struct qinst *inst)
{
   return list_entry(inst->link.prev, struct qinst, link);
}

/* t = 0; t.cond = ~0; boolean = t; ...; boolean & constant. The select can write the constant. */
static void
select_constant(struct v3d_compile *c, struct qinst *mask, const uint32_t *uses)
{
   struct qinst *boolean = definition(c, mask->src[0]);
   uint32_t constant;
   if (!boolean || boolean->qpu.alu.mul.op != V3D_QPU_M_MOV || uses[mask->src[0].index] != 1 ||
       boolean->src[0].file != QFILE_TEMP || definition(c, boolean->src[0]) ||
       !is_constant(c, mask->src[1], &constant) || boolean->ip < 2)
      return;

   struct qinst *set = previous(boolean), *clear = previous(set);
   if (uses[boolean->src[0].index] != 1 || set->qpu.flags.mc == V3D_QPU_COND_NONE ||
       !is_move(set, boolean->src[0], set->qpu.flags.mc) || !equals(c, set->src[0], UINT32_MAX) ||
       !is_move(clear, boolean->src[0], V3D_QPU_COND_NONE) || !equals(c, clear->src[0], 0))
      return;

   struct qinst *load = vir_add_inst(V3D_QPU_A_NOP, c->undef, c->undef, c->undef);
   load->qpu.sig.ldunif = true;
   load->uniform = (int)vir_get_uniform_index(c, QUNIFORM_CONSTANT, constant);
   c->cursor = vir_before_inst(clear);
   set->src[0] = vir_emit_def(c, load);

   mask->qpu.alu.add.op = V3D_QPU_A_NOP;
   mask->qpu.alu.mul.op = V3D_QPU_M_MOV;
   mask->qpu.flags.mc = mask->qpu.flags.ac;
   mask->qpu.flags.ac = V3D_QPU_COND_NONE;
   mask->src[1] = c->undef;
}

static uint32_t *
count_uses(struct v3d_compile *c)
{
   uint32_t *uses = rzalloc_array(c, uint32_t, c->num_temps);

   vir_for_each_block (block, c) {
      int position = 0;
      vir_for_each_inst (inst, block) {
         inst->ip = position++;
         for (int i = 0; i < vir_get_nsrc(inst); i++) {
            if (inst->src[i].file == QFILE_TEMP)
               uses[inst->src[i].index]++;
         }
      }
   }
   return uses;
}

void
v3d_flow_simplify(struct v3d_compile *c)
{
   if (!nir_sched_may_rewrite(c->s))
      return;

   uint32_t *uses = NULL;
   vir_for_each_inst_inorder (inst, c) {
      const struct v3d_qpu_instr *qpu = &inst->qpu;
      if (qpu->type != V3D_QPU_INSTR_TYPE_ALU)
         continue;

      if (qpu->alu.mul.op == V3D_QPU_M_FMOV && qpu->alu.mul.a.unpack == V3D_QPU_UNPACK_L) {
         read_half_in_place(c, inst);
      } else if (qpu->alu.add.op == V3D_QPU_A_AND && !v3d_qpu_writes_flags(qpu)) {
         uses = uses ? uses : count_uses(c);
         select_constant(c, inst, uses);
      }
   }
   ralloc_free(uses);
}
