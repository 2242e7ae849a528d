/* SPDX-License-Identifier: MIT */

/* Writes a packing back as Mesa instructions, with the registers and the ALUs that it chose. */

#include "commit.h"

struct encoder {
   const struct qpu_sched_block *block;
   const struct qpu_sched_packing *packing;
   struct v3d_qpu_instr *qpu;
   unsigned ports_used;
};

/* The fields that the two ALUs have in common. */
struct alu_fields {
   struct v3d_qpu_input input[2];
   unsigned input_count;
   uint8_t waddr;
   bool magic_write;
   enum v3d_qpu_output_pack pack;
   enum v3d_qpu_cond cond;
   enum v3d_qpu_pf push;
   enum v3d_qpu_uf update;
};

static struct alu_fields
read_alu(const struct v3d_qpu_instr *qpu)
{
   if (qpu->alu.add.op != V3D_QPU_A_NOP) {
      return (struct alu_fields){
         {qpu->alu.add.a, qpu->alu.add.b},
         v3d_qpu_add_op_num_src(qpu->alu.add.op),
         qpu->alu.add.waddr,
         qpu->alu.add.magic_write,
         qpu->alu.add.output_pack,
         qpu->flags.ac,
         qpu->flags.apf,
         qpu->flags.auf,
      };
   }
   return (struct alu_fields){
      {qpu->alu.mul.a, qpu->alu.mul.b},
      v3d_qpu_mul_op_num_src(qpu->alu.mul.op),
      qpu->alu.mul.waddr,
      qpu->alu.mul.magic_write,
      qpu->alu.mul.output_pack,
      qpu->flags.mc,
      qpu->flags.mpf,
      qpu->flags.muf,
   };
}

static void
encode_destination(const struct encoder *e, const struct qpu_sched_op *op, uint8_t *waddr,
                   bool *magic)
{
   if (op->dst == SCHED_NONE)
      return;

   const unsigned reg = e->packing->reg[op->dst];
   assert(reg < e->block->target->rf_count || qpu_sched_is_acc(reg));
   *magic = qpu_sched_is_acc(reg);
   *waddr = *magic ? V3D_QPU_WADDR_R0 + reg - QPU_FIRST_ACC : reg;
}

/* Port B is the one that can carry a small immediate, so registers take port A first. */
static enum v3d_qpu_mux
choose_mux(struct encoder *e, const struct qpu_sched_op *op, unsigned reg)
{
   if (qpu_sched_is_acc(reg))
      return V3D_QPU_MUX_R0 + reg - QPU_FIRST_ACC;

   if (reg == QPU_NO_REG) {
      e->qpu->sig.small_imm_b = true;
      e->qpu->raddr_b = op->small_imm;
      return V3D_QPU_MUX_B;
   }

   if (!e->ports_used++)
      e->qpu->raddr_a = reg;
   if (e->qpu->raddr_a == reg)
      return V3D_QPU_MUX_A;

   assert(!e->qpu->sig.small_imm_b && "three operands need the two read ports");
   e->qpu->raddr_b = reg;
   return V3D_QPU_MUX_B;
}

/* On 7.1, `small_imm` says which input is one. */
static struct alu_fields
rename_alu(struct encoder *e, const struct qpu_sched_op *op, bool small_imm[2])
{
   struct alu_fields alu = read_alu(&op->inst->qpu);

   for (unsigned s = 0; s < alu.input_count; s++) {
      const unsigned reg = op->src[s] == SCHED_NONE ? op->src_reg[s] : e->packing->reg[op->src[s]];

      if (e->block->target->has_accumulators) {
         alu.input[s].mux = choose_mux(e, op, reg);
      } else {
         small_imm[s] = reg == QPU_NO_REG;
         alu.input[s].raddr = small_imm[s] ? op->small_imm : reg;
      }
   }
   encode_destination(e, op, &alu.waddr, &alu.magic_write);
   return alu;
}

static void
encode_add(struct encoder *e, const struct qpu_sched_op *op)
{
   const struct v3d_qpu_alu_instr *source = &op->inst->qpu.alu;
   struct v3d_qpu_instr *qpu = e->qpu;
   bool small_imm[2] = {false, false};
   struct alu_fields alu = rename_alu(e, op, small_imm);

   assert(op->units & QPU_UNIT_ADD);
   if (source->add.op != V3D_QPU_A_NOP) {
      qpu->alu.add.op = source->add.op;
   } else if (e->block->target->has_accumulators) {
      assert(source->mul.op == V3D_QPU_M_MOV);
      qpu->alu.add.op = V3D_QPU_A_OR;
      alu.input[1] = alu.input[0];
   } else {
      qpu->alu.add.op = source->mul.op == V3D_QPU_M_MOV ? V3D_QPU_A_MOV : V3D_QPU_A_FMOV;
   }

   qpu->alu.add.a = alu.input[0];
   qpu->alu.add.b = alu.input[1];
   qpu->alu.add.waddr = alu.waddr;
   qpu->alu.add.magic_write = alu.magic_write;
   qpu->alu.add.output_pack = alu.pack;
   qpu->flags.ac = alu.cond;
   qpu->flags.apf = alu.push;
   qpu->flags.auf = alu.update;
   qpu->sig.small_imm_a |= small_imm[0];
   qpu->sig.small_imm_b |= small_imm[1];
}

static void
encode_mul(struct encoder *e, const struct qpu_sched_op *op)
{
   const struct v3d_qpu_alu_instr *source = &op->inst->qpu.alu;
   struct v3d_qpu_instr *qpu = e->qpu;
   bool small_imm[2] = {false, false};
   const struct alu_fields alu = rename_alu(e, op, small_imm);

   assert(op->units & QPU_UNIT_MUL);
   if (source->add.op == V3D_QPU_A_NOP)
      qpu->alu.mul.op = source->mul.op;
   else
      qpu->alu.mul.op = source->add.op == V3D_QPU_A_ADD ? V3D_QPU_M_ADD : V3D_QPU_M_SUB;

   qpu->alu.mul.a = alu.input[0];
   qpu->alu.mul.b = alu.input[1];
   qpu->alu.mul.waddr = alu.waddr;
   qpu->alu.mul.magic_write = alu.magic_write;
   qpu->alu.mul.output_pack = alu.pack;
   qpu->flags.mc = alu.cond;
   qpu->flags.mpf = alu.push;
   qpu->flags.muf = alu.update;
   qpu->sig.small_imm_c |= small_imm[0];
   qpu->sig.small_imm_d |= small_imm[1];
}

/* An operation changes ALU only when the pair needs it to. */
static void
encode_alus(struct encoder *e, const struct qpu_sched_bundle *bundle)
{
   if (!bundle->alu_count)
      return;

   const struct qpu_sched_op *first = &e->block->ops[bundle->alu[0]];
   const struct qpu_sched_op *second =
      bundle->alu_count > 1 ? &e->block->ops[bundle->alu[1]] : NULL;
   bool first_adds = first->inst->qpu.alu.add.op != V3D_QPU_A_NOP;

   if (second &&
       !(first_adds ? qpu_sched_alus_pair(first, second) : qpu_sched_alus_pair(second, first)))
      first_adds = !first_adds;

   assert(!second ||
          (first_adds ? qpu_sched_alus_pair(first, second) : qpu_sched_alus_pair(second, first)));

   const struct qpu_sched_op *add = first_adds ? first : second;
   const struct qpu_sched_op *mul = first_adds ? second : first;
   if (add)
      encode_add(e, add);
   if (mul)
      encode_mul(e, mul);
}

static void
encode_signals(struct encoder *e, const struct qpu_sched_bundle *bundle)
{
   struct v3d_qpu_instr *qpu = e->qpu;

   qpu->sig.thrsw = (bundle->signals & QPU_SIG_THRSW) != 0;
   qpu->sig.ldunif = (bundle->signals & QPU_SIG_LDUNIF) != 0;
   qpu->sig.ldunifrf = (bundle->signals & QPU_SIG_LDUNIFRF) != 0;
   qpu->sig.ldunifa = (bundle->signals & QPU_SIG_LDUNIFA) != 0;
   qpu->sig.ldunifarf = (bundle->signals & QPU_SIG_LDUNIFARF) != 0;
   qpu->sig.ldtmu = (bundle->signals & QPU_SIG_LDTMU) != 0;
   qpu->sig.ldvary = (bundle->signals & QPU_SIG_LDVARY) != 0;
   qpu->sig.wrtmuc = (bundle->signals & QPU_SIG_WRTMUC) != 0;

   for (unsigned i = 0; i < bundle->signal_count; i++) {
      const struct qpu_sched_op *op = &e->block->ops[bundle->signal[i]];
      const struct v3d_qpu_instr *source = &op->inst->qpu;

      qpu->sig.ldtlb |= source->sig.ldtlb;
      qpu->sig.ldtlbu |= source->sig.ldtlbu;

      if ((op->signals & QPU_SIGS_WITH_ADDRESS) || (bundle->signals & QPU_SIGS_ADDRESSED_LOAD)) {
         qpu->sig_addr = source->sig_addr;
         qpu->sig_magic = source->sig_magic;
         encode_destination(e, op, &qpu->sig_addr, &qpu->sig_magic);
      }
   }
}

static struct qinst *
encode_bundle(const struct qpu_sched_block *block, const struct qpu_sched_packing *packing,
              const struct qpu_sched_bundle *bundle)
{
   struct qinst *inst = vir_add_inst(V3D_QPU_A_NOP, vir_nop_reg(), vir_nop_reg(), vir_nop_reg());
   struct encoder e = {.block = block, .packing = packing, .qpu = &inst->qpu};

   encode_alus(&e, bundle);
   encode_signals(&e, bundle);

   for (unsigned i = 0; i < (unsigned)bundle->alu_count + bundle->signal_count; i++) {
      const uint32_t node =
         i < bundle->alu_count ? bundle->alu[i] : bundle->signal[i - bundle->alu_count];
      const struct qpu_sched_op *op = &block->ops[node];

      if (op->effects & QPU_UNIFORM)
         inst->uniform = op->inst->uniform;
      if (op->effects & QPU_BARRIER)
         inst->qpu = op->inst->qpu;
      inst->is_tlb_z_write |= op->inst->is_tlb_z_write;
      inst->ldtmu_count += op->inst->ldtmu_count;
   }
   return inst;
}

void
qpu_sched_commit(const struct qpu_sched_block *block, const struct qpu_sched_packing *packing)
{
   assert(packing->length >= block->borrowed);
   for (int32_t tick = 0; tick < block->borrowed; tick++) {
      struct qinst *nop = list_last_entry(&block->lender->ir->instructions, struct qinst, link);
      assert(v3d_qpu_is_nop(&nop->qpu) && "only an idle slot can be lent");
      list_del(&nop->link);
      free(nop);
   }

   for (int32_t tick = 0; tick < packing->length; tick++) {
      struct list_head *list = &(tick < block->borrowed ? block->lender : block)->ir->instructions;

      if (tick == packing->branch_tick)
         list_addtail(&block->ops[block->branch].inst->link, list);
      list_addtail(&encode_bundle(block, packing, &packing->bundles[tick])->link, list);
   }

   for (uint32_t node = 0; node < block->op_count; node++) {
      if (node != block->branch)
         free(block->ops[node].inst);
   }
}
