/* SPDX-License-Identifier: MIT */

/* Classifies each allocated instruction once, so that the rest of the scheduler tests bit masks.
 * An instruction arrives with one job: an ALU operation, a signal, or a branch.
 */

#include "machine.h"
#include "compat.h"
#include "untried.h"

#define SIGNAL_CODES 32

static unsigned
signal_bits(const struct v3d_qpu_sig *sig)
{
   const bool small_imm =
      sig->small_imm_a || sig->small_imm_b || sig->small_imm_c || sig->small_imm_d;

   return (sig->thrsw ? QPU_SIG_THRSW : 0) | (sig->ldunif ? QPU_SIG_LDUNIF : 0) |
          (sig->ldunifrf ? QPU_SIG_LDUNIFRF : 0) | (sig->ldunifa ? QPU_SIG_LDUNIFA : 0) |
          (sig->ldunifarf ? QPU_SIG_LDUNIFARF : 0) | (sig->ldtmu ? QPU_SIG_LDTMU : 0) |
          (sig->ldvary ? QPU_SIG_LDVARY : 0) | (sig->ldtlb || sig->ldtlbu ? QPU_SIG_LDTLB : 0) |
          (sig->wrtmuc ? QPU_SIG_WRTMUC : 0) | (small_imm ? QPU_SIG_SMALL_IMM : 0);
}

/* Returns the index of the first. The link step drops the entries that nothing loads. */
static uint32_t
add_small_constants(struct v3d_compile *c)
{
   const uint32_t first = c->uniform_array_size;

   c->uniform_array_size += QPU_SMALL_IMMEDIATES;
   c->uniform_data = reralloc(c, c->uniform_data, uint32_t, c->uniform_array_size);
   c->uniform_contents =
      reralloc(c, c->uniform_contents, enum quniform_contents, c->uniform_array_size);

   for (unsigned code = 0; code < QPU_SMALL_IMMEDIATES; code++) {
      c->uniform_contents[first + code] = QUNIFORM_CONSTANT;
      v3d_qpu_small_imm_unpack(c->devinfo, code, &c->uniform_data[first + code]);
   }
   return first;
}

void
qpu_sched_init_target(struct qpu_sched_target *target, struct v3d_compile *c)
{
   const bool has_accumulators = c->devinfo->has_accumulators;
   const unsigned rf_count = c->threads == 4 ? QPU_RF_COUNT / 2 : QPU_RF_COUNT;

   *target = (struct qpu_sched_target){
      .c = c,
      .has_accumulators = has_accumulators,
      .implicit_reg = has_accumulators ? QPU_R5 : 0,
      .rf_count = rf_count,
      .rf_pool = BITFIELD64_MASK(rf_count) & ~(uint64_t)(has_accumulators ? 0 : 1),
      .first_small_constant = add_small_constants(c),
   };

   for (unsigned code = 0; code < SIGNAL_CODES; code++) {
      struct v3d_qpu_sig sig;
      if (v3d_qpu_sig_unpack(c->devinfo, code, &sig))
         BITSET_SET(target->encodable_signals, signal_bits(&sig));
   }
}

static uint32_t
add_op_effects(enum v3d_qpu_add_op op)
{
   /* clang-format off */
   switch (op) {
   case V3D_QPU_A_NOP:
   case V3D_QPU_A_FADD: case V3D_QPU_A_FADDNF: case V3D_QPU_A_FSUB: case V3D_QPU_A_FCMP:
   case V3D_QPU_A_FMIN: case V3D_QPU_A_FMAX: case V3D_QPU_A_VFMIN: case V3D_QPU_A_VFMAX:
   case V3D_QPU_A_FROUND: case V3D_QPU_A_FTRUNC: case V3D_QPU_A_FFLOOR: case V3D_QPU_A_FCEIL:
   case V3D_QPU_A_FTOIN: case V3D_QPU_A_FTOIZ: case V3D_QPU_A_FTOUZ: case V3D_QPU_A_FTOC:
   case V3D_QPU_A_ITOF: case V3D_QPU_A_UTOF:
   case V3D_QPU_A_ADD: case V3D_QPU_A_SUB: case V3D_QPU_A_VADD: case V3D_QPU_A_VSUB:
   case V3D_QPU_A_MIN: case V3D_QPU_A_MAX: case V3D_QPU_A_UMIN: case V3D_QPU_A_UMAX:
   case V3D_QPU_A_SHL: case V3D_QPU_A_SHR: case V3D_QPU_A_ASR: case V3D_QPU_A_ROR:
   case V3D_QPU_A_AND: case V3D_QPU_A_OR: case V3D_QPU_A_XOR: case V3D_QPU_A_NOT:
   case V3D_QPU_A_NEG: case V3D_QPU_A_CLZ: case V3D_QPU_A_MOV: case V3D_QPU_A_FMOV:
   case V3D_QPU_A_VFPACK: case V3D_QPU_A_VPACK: case V3D_QPU_A_V8PACK: case V3D_QPU_A_V10PACK:
   case V3D_QPU_A_V11FPACK:
      return 0;

   case V3D_QPU_A_FDX: case V3D_QPU_A_FDY:
      return QPU_DERIVATIVE;

   case V3D_QPU_A_TIDX: case V3D_QPU_A_EIDX: case V3D_QPU_A_IID: case V3D_QPU_A_SAMPID:
   case V3D_QPU_A_XCD: case V3D_QPU_A_YCD: case V3D_QPU_A_FXCD: case V3D_QPU_A_FYCD:
   case V3D_QPU_A_REVF:
      return QPU_THREAD_STATE;

   case V3D_QPU_A_VFLA: case V3D_QPU_A_VFLNA: case V3D_QPU_A_VFLB: case V3D_QPU_A_VFLNB:
   case V3D_QPU_A_FLAFIRST: case V3D_QPU_A_FLNAFIRST:
      return QPU_THREAD_STATE | QPU_FLAGS_READ;

   case V3D_QPU_A_RECIP: case V3D_QPU_A_RSQRT: case V3D_QPU_A_RSQRT2: case V3D_QPU_A_EXP:
   case V3D_QPU_A_LOG: case V3D_QPU_A_SIN:
   case V3D_QPU_A_ROTQ: case V3D_QPU_A_ROT: case V3D_QPU_A_SHUFFLE:
      return QPU_SFU;

   case V3D_QPU_A_BALLOT: case V3D_QPU_A_BCASTF: case V3D_QPU_A_ALLEQ: case V3D_QPU_A_ALLFEQ:
      return QPU_SFU | QPU_LANES_READ;

   case V3D_QPU_A_LDVPMV_IN: case V3D_QPU_A_LDVPMD_IN: case V3D_QPU_A_LDVPMG_IN:
   case V3D_QPU_A_LDVPMV_OUT: case V3D_QPU_A_LDVPMD_OUT: case V3D_QPU_A_LDVPMG_OUT:
   case V3D_QPU_A_LDVPMP:
      return QPU_VPM_READ;

   case V3D_QPU_A_STVPMV: case V3D_QPU_A_STVPMD: case V3D_QPU_A_STVPMP:
      return QPU_VPM_WRITE;
      /* clang-format on */

   case V3D_QPU_A_VPMWT:
      return QPU_VPM_WAIT;
   case V3D_QPU_A_TMUWT:
      return QPU_TMU_WAIT;
   case V3D_QPU_A_BARRIERID:
      return QPU_SYNC;
   case V3D_QPU_A_MSF:
      return QPU_MSF_READ;
   case V3D_QPU_A_SETMSF:
      return QPU_MSF_WRITE;
   default:
      return QPU_BARRIER;
   }
}

static uint32_t
mul_op_effects(enum v3d_qpu_mul_op op)
{
   /* clang-format off */
   switch (op) {
   case V3D_QPU_M_NOP: case V3D_QPU_M_MOV: case V3D_QPU_M_FMOV: case V3D_QPU_M_ADD:
   case V3D_QPU_M_SUB: case V3D_QPU_M_FMUL: case V3D_QPU_M_VFMUL: case V3D_QPU_M_SMUL24:
   case V3D_QPU_M_FTOUNORM16: case V3D_QPU_M_FTOSNORM16: case V3D_QPU_M_VFTOUNORM8:
   case V3D_QPU_M_VFTOSNORM8: case V3D_QPU_M_VFTOUNORM10LO: case V3D_QPU_M_VFTOUNORM10HI:
   CASE_NEWER_PURE_MUL_OPS
      return 0;
      /* clang-format on */

   case V3D_QPU_M_MULTOP:
      return QPU_RTOP_WRITE;
   case V3D_QPU_M_UMUL24: /* it clears rtop */
      return QPU_RTOP_READ | QPU_RTOP_WRITE;
   default:
      return MUL_OP_NEEDS_CLEAR_RTOP(op) ? QPU_RTOP_READ : QPU_BARRIER;
   }
}

uint32_t
qpu_sched_alu_effects(const struct v3d_qpu_instr *qpu)
{
   return add_op_effects(qpu->alu.add.op) | mul_op_effects(qpu->alu.mul.op);
}

static uint32_t
magic_write_effects(enum v3d_qpu_waddr waddr)
{
   /* clang-format off */
   switch (waddr) {
   case V3D_QPU_WADDR_NOP:
      return 0;

   case V3D_QPU_WADDR_TMUT: case V3D_QPU_WADDR_TMUR: case V3D_QPU_WADDR_TMUI:
   case V3D_QPU_WADDR_TMUB: case V3D_QPU_WADDR_TMUDREF: case V3D_QPU_WADDR_TMUOFF:
      return QPU_TMU_PARAMETER;

   case V3D_QPU_WADDR_TMUS: case V3D_QPU_WADDR_TMUSCM: case V3D_QPU_WADDR_TMUSF:
   case V3D_QPU_WADDR_TMUSLOD: case V3D_QPU_WADDR_TMUA: case V3D_QPU_WADDR_TMUAU:
      return QPU_TMU_LOOKUP;

   case V3D_QPU_WADDR_SYNC: case V3D_QPU_WADDR_SYNCB: case V3D_QPU_WADDR_SYNCU:
      return QPU_SYNC;

   case V3D_QPU_WADDR_TLB: case V3D_QPU_WADDR_TLBU:
      return QPU_TLB_WRITE;
      /* clang-format on */

   case V3D_QPU_WADDR_TMUD:
      return QPU_TMU_DATA;
   case V3D_QPU_WADDR_TMUC:
      return QPU_TMU_CONFIG_WRITE;
   case V3D_QPU_WADDR_UNIFA:
      return QPU_UNIFA_WRITE;
   default:
      return QPU_BARRIER;
   }
}

static uint32_t
signal_effects(const struct v3d_qpu_sig *sig)
{
   return (sig->ldunifa || sig->ldunifarf ? QPU_UNIFA_READ : 0) | (sig->ldtmu ? QPU_TMU_READ : 0) |
          (sig->ldvary ? QPU_VARYING : 0) | (sig->ldtlb || sig->ldtlbu ? QPU_TLB_READ : 0) |
          (sig->wrtmuc ? QPU_TMU_CONFIG_SIGNAL : 0) |
          (sig->ldvpm || sig->ucb || sig->rotate ? QPU_BARRIER : 0);
}

/* Each group admits one access an instruction, but for the listed pairs. */
static uint32_t
conflicting_effects(const struct qpu_sched_target *target, uint32_t effects)
{
   const uint32_t vpm = QPU_VPM_READ | QPU_VPM_WRITE;
   const uint32_t tmu_operand = QPU_TMU_WRITE & ~QPU_TMU_CONFIG_WRITE;
   uint32_t shared_port =
      QPU_TMU_WRITE | QPU_TMU_CONFIG_SIGNAL | QPU_SYNC | QPU_TLB_READ | QPU_SFU | vpm;
   if (target->has_accumulators)
      shared_port |= QPU_TMU_READ | QPU_TMU_WAIT | QPU_VPM_WAIT | QPU_TLB_WRITE;

   const uint32_t groups[] = {
      shared_port,
      QPU_TLB | QPU_TMU_WRITE | QPU_SYNC,
      QPU_UNIFORM | QPU_UNIFA_READ,
   };
   const uint32_t pairs[][2] = {
      {QPU_TMU_CONFIG_SIGNAL, tmu_operand},
      {QPU_TMU_READ, vpm},
   };

   uint32_t conflicts = effects & QPU_BARRIER ? QPU_ANYTHING : QPU_BARRIER;
   for (unsigned i = 0; i < ARRAY_SIZE(groups); i++) {
      if (effects & groups[i])
         conflicts |= groups[i];
   }

   const uint32_t accesses = effects & (shared_port | QPU_TLB);
   for (unsigned i = 0; accesses && i < ARRAY_SIZE(pairs); i++) {
      for (unsigned side = 0; side < 2; side++) {
         if (!(accesses & ~pairs[i][side]))
            conflicts &= ~pairs[i][!side];
      }
   }
   return conflicts | qpu_sched_untried_partners(target, effects);
}

static void
decode_destination(const struct qpu_sched_target *target, struct qpu_sched_op *op, bool magic,
                   unsigned waddr)
{
   if (!magic)
      op->dst_reg = waddr;
   else if (target->has_accumulators && waddr <= V3D_QPU_WADDR_R5)
      op->dst_reg = QPU_FIRST_ACC + waddr;
   else
      op->effects |= magic_write_effects(waddr);
}

static void
decode_source(const struct qpu_sched_target *target, struct qpu_sched_op *op, unsigned index,
              const struct v3d_qpu_input *input, bool small_imm_on_v71)
{
   const struct v3d_qpu_instr *qpu = &op->inst->qpu;

   if (!target->has_accumulators) {
      *(small_imm_on_v71 ? &op->small_imm : &op->src_reg[index]) = input->raddr;
   } else if (input->mux == V3D_QPU_MUX_A) {
      op->src_reg[index] = qpu->raddr_a;
   } else if (input->mux == V3D_QPU_MUX_B) {
      *(qpu->sig.small_imm_b ? &op->small_imm : &op->src_reg[index]) = qpu->raddr_b;
   } else {
      op->src_reg[index] = QPU_FIRST_ACC + input->mux - V3D_QPU_MUX_R0;
   }

   if (op->src_reg[index] == QPU_NO_REG)
      op->small_imm_operand = index;
}

static void
decode_flags(struct qpu_sched_op *op, enum v3d_qpu_cond cond, enum v3d_qpu_pf push,
             enum v3d_qpu_uf update)
{
   if (cond != V3D_QPU_COND_NONE) {
      op->flag_use = QPU_FLAGS_CONDITION;
      op->effects |= QPU_FLAGS_READ;
      op->keeps_old_dst = true;
   } else if (push != V3D_QPU_PF_NONE) {
      op->flag_use = QPU_FLAGS_PUSH;
      op->effects |= QPU_FLAGS_WRITE;
   } else if (update != V3D_QPU_UF_NONE) {
      op->flag_use = QPU_FLAGS_UPDATE;
      op->effects |= QPU_FLAGS_READ | QPU_FLAGS_WRITE;
   }
}

static void
decode_add(const struct qpu_sched_target *target, struct qpu_sched_op *op)
{
   const struct v3d_qpu_instr *qpu = &op->inst->qpu;
   const enum v3d_qpu_add_op opcode = qpu->alu.add.op;
   const int sources = v3d_qpu_add_op_num_src(opcode);

   op->effects |= add_op_effects(opcode);
   op->units = QPU_UNIT_ADD;
   if (opcode == V3D_QPU_A_ADD || opcode == V3D_QPU_A_SUB)
      op->units |= QPU_UNIT_MUL;

   if (sources > 0)
      decode_source(target, op, 0, &qpu->alu.add.a, qpu->sig.small_imm_a);
   if (sources > 1)
      decode_source(target, op, 1, &qpu->alu.add.b, qpu->sig.small_imm_b);
   decode_destination(target, op, qpu->alu.add.magic_write, qpu->alu.add.waddr);
   op->keeps_old_dst = qpu->alu.add.output_pack != V3D_QPU_PACK_NONE;
   decode_flags(op, qpu->flags.ac, qpu->flags.apf, qpu->flags.auf);
}

/* 7.1 has both moves on the add ALU. On 4.2 `or x, x` stands in for mov: its result is the same,
 * and so is the zero flag. No GPU has run it into a texture lookup or the tile buffer,
 * nor either GPU a move on the add ALU into unifa.
 */
static bool
mul_op_fits_add_alu(const struct qpu_sched_target *target, const struct qpu_sched_op *op)
{
   const struct v3d_qpu_instr *qpu = &op->inst->qpu;

   if (op->effects & QPU_UNIFA_WRITE)
      return false;
   if (!target->has_accumulators)
      return qpu->alu.mul.op == V3D_QPU_M_MOV || qpu->alu.mul.op == V3D_QPU_M_FMOV;

   if ((op->effects & (QPU_TMU_WRITE | QPU_TLB_WRITE)) &&
       qpu->alu.mul.waddr != V3D_QPU_WADDR_TMUA && qpu->alu.mul.waddr != V3D_QPU_WADDR_TMUD)
      return false;
   return qpu->alu.mul.op == V3D_QPU_M_MOV && qpu->flags.mpf <= V3D_QPU_PF_PUSHZ &&
          qpu->flags.muf <= V3D_QPU_UF_NORZ;
}

static void
decode_mul(const struct qpu_sched_target *target, struct qpu_sched_op *op)
{
   const struct v3d_qpu_instr *qpu = &op->inst->qpu;
   const int sources = v3d_qpu_mul_op_num_src(qpu->alu.mul.op);

   op->effects |= mul_op_effects(qpu->alu.mul.op);

   if (sources > 0)
      decode_source(target, op, 0, &qpu->alu.mul.a, qpu->sig.small_imm_c);
   if (sources > 1)
      decode_source(target, op, 1, &qpu->alu.mul.b, qpu->sig.small_imm_d);
   decode_destination(target, op, qpu->alu.mul.magic_write, qpu->alu.mul.waddr);
   op->keeps_old_dst = qpu->alu.mul.output_pack != V3D_QPU_PACK_NONE;
   decode_flags(op, qpu->flags.mc, qpu->flags.mpf, qpu->flags.muf);
   op->units = QPU_UNIT_MUL | (mul_op_fits_add_alu(target, op) ? QPU_UNIT_ADD : 0);
}

static void
decode_signal(const struct qpu_sched_target *target, struct qpu_sched_op *op)
{
   const struct v3d_qpu_instr *qpu = &op->inst->qpu;

   if (op->signals & QPU_SIGS_WITH_ADDRESS)
      decode_destination(target, op, qpu->sig_magic, qpu->sig_addr);
   else if (op->signals & QPU_SIGS_IMPLICIT_LOAD)
      op->dst_reg = target->implicit_reg;

   /* The form is chosen again, with the register. */
   if ((op->signals & QPU_SIGS_ADDRESSED_LOAD) && op->dst_reg != QPU_NO_REG)
      op->signals >>= 1;

   if (qpu->sig.thrsw) {
      const struct v3d_compile *c = target->c;
      op->kind = QPU_KIND_THRSW;
      if (op->inst->is_last_thrsw)
         op->effects |= QPU_LAST_THRSW;
      if (c->s->info.stage == MESA_SHADER_FRAGMENT &&
          (op->inst->is_last_thrsw || c->lock_scoreboard_on_first_thrsw))
         op->effects |= QPU_LOCKS;
   } else if (!op->signals && !(op->effects & QPU_BARRIER)) {
      op->kind = QPU_KIND_JOIN;
   }
}

struct qpu_sched_op
qpu_sched_blank_op(enum qpu_sched_kind kind, struct qinst *inst, uint32_t node)
{
   return (struct qpu_sched_op){
      .inst = inst,
      .kind = kind,
      .node = node,
      .effects = QPU_ANYTHING,
      .src = {SCHED_NONE, SCHED_NONE},
      .dst = SCHED_NONE,
      .coef = SCHED_NONE,
      .optional_load = SCHED_NONE,
      .producer = SCHED_NONE,
      .immediate_form = SCHED_NONE,
      .fused_form = SCHED_NONE,
      .computed_form = SCHED_NONE,
      .src_reg = {QPU_NO_REG, QPU_NO_REG},
      .dst_reg = QPU_NO_REG,
   };
}

struct qpu_sched_op
qpu_sched_decode_op(const struct qpu_sched_target *target, struct qinst *inst, uint32_t node)
{
   const struct v3d_qpu_instr *qpu = &inst->qpu;
   struct qpu_sched_op op = qpu_sched_blank_op(QPU_KIND_PLAIN, inst, node);

   op.signals = signal_bits(&qpu->sig);
   op.effects |= signal_effects(&qpu->sig) | (vir_has_uniform(inst) ? QPU_UNIFORM : 0) |
                 (inst->is_tlb_z_write ? QPU_TLB_Z_WRITE : 0);

   /* Mesa gives tmuwt a register that nothing reads. On 4.2 no GPU has run it into the file. */
   if (qpu->alu.add.op == V3D_QPU_A_TMUWT) {
      inst->qpu.alu.add.waddr = V3D_QPU_WADDR_NOP;
      inst->qpu.alu.add.magic_write = true;
   }

   if (qpu->alu.add.op != V3D_QPU_A_NOP)
      decode_add(target, &op);
   else if (qpu->alu.mul.op != V3D_QPU_M_NOP)
      decode_mul(target, &op);
   else
      decode_signal(target, &op);

   assert(!(op.effects & QPU_BARRIER) && "the QPU scheduler has not classified this instruction");
   op.conflicts = conflicting_effects(target, op.effects);
   op.untried_producers = qpu_sched_untried_producers(&op);
   return op;
}

/* The branch has already chosen the next uniform, and read the flags and the sample mask. A late
 * result could land in whichever block comes next. No GPU has run a store there, nor a read of the
 * flags after a conditional branch.
 */
uint32_t
qpu_sched_barred_from_branch_slots(const struct qpu_sched_block *block)
{
   return QPU_UNIFORM | QPU_UNIFA_WRITE | QPU_VARYING | QPU_MSF_WRITE | QPU_BARRIER |
          QPU_UNUSUAL_RESULT | QPU_VPM_WRITE | QPU_VPM_WAIT | QPU_TMU_DATA |
          (qpu_sched_block_branches_always(block) ? 0 : QPU_FLAGS_READ | QPU_FLAGS_WRITE);
}

/* The fewest instructions from this operation to the end of its block, itself included. */
uint32_t
qpu_sched_tail(const struct qpu_sched_block *block, const struct qpu_sched_op *op)
{
   const uint32_t branch_length = 1 + QPU_BRANCH_SLOTS;

   if (op->kind == QPU_KIND_JOIN)
      return 0;
   if (op->kind == QPU_KIND_BRANCH)
      return branch_length;

   if (block->branch != SCHED_NONE) {
      if (op->effects & QPU_UNIFA_WRITE)
         return QPU_UNIFA_LATENCY + branch_length;
      if (op->kind == QPU_KIND_THRSW || (op->effects & qpu_sched_barred_from_branch_slots(block)))
         return 1 + branch_length;
   } else if (block->ends_program) {
      if (op->kind == QPU_KIND_THRSW || (op->effects & (QPU_BARRED_FROM_END | QPU_UNIFA_WRITE)) ||
          (block->target->has_accumulators && (op->effects & (QPU_VPM_WAIT | QPU_TMU_READ))))
         return 1 + QPU_THRSW_LENGTH;
      if (op->effects & (QPU_UNIFORM | QPU_UNIFA_READ))
         return QPU_THRSW_LENGTH;
   } else if (op->effects & QPU_UNUSUAL_RESULT) {
      return qpu_sched_settling_time(op->effects);
   }
   return 1;
}

static void
append(struct qpu_sched_block *block, struct qpu_sched_op op)
{
   op.node = block->op_count++;
   block->ops[op.node] = op;
}

void
qpu_sched_decode(void *mem_ctx, struct qpu_sched_block *block)
{
   struct qinst *branch = NULL;
   unsigned capacity = 0;
   uint32_t last_vpm_access = 0;
   uint64_t seen_immediates = 0;

   vir_for_each_inst (inst, block->ir)
      capacity +=
         1 + v3d_qpu_uses_vpm(&inst->qpu) + !!(signal_bits(&inst->qpu.sig) & QPU_SIG_SMALL_IMM);
   block->ops = ralloc_array(mem_ctx, struct qpu_sched_op, capacity);

   vir_for_each_inst (inst, block->ir) {
      if (inst->qpu.type == V3D_QPU_INSTR_TYPE_BRANCH) {
         branch = inst;
         continue;
      }

      const struct qpu_sched_op op = qpu_sched_decode_op(block->target, inst, 0);

      /* A run of VPM reads is ordered against a run of writes through one join, not by an edge for
       * each pair.
       */
      const uint32_t vpm_access = op.effects & (QPU_VPM_READ | QPU_VPM_WRITE);
      if (vpm_access) {
         if (last_vpm_access && vpm_access != last_vpm_access) {
            append(block, qpu_sched_blank_op(QPU_KIND_JOIN, NULL, 0));
            block->ops[block->op_count - 1].effects |= QPU_VPM_WAIT;
         }
         last_vpm_access = vpm_access;
      }

      /* Room for the constant's optional load. */
      if (op.signals == QPU_SIG_SMALL_IMM && !(op.effects & QPU_KEEPS_CONSTANT) &&
          !(seen_immediates & BITFIELD64_BIT(op.small_imm))) {
         append(block, qpu_sched_blank_op(QPU_KIND_JOIN, NULL, 0));
         seen_immediates |= BITFIELD64_BIT(op.small_imm);
      }

      append(block, op);
      block->has_barrier |= (op.effects & QPU_BARRIER) != 0;
   }

   block->branch = branch ? block->op_count : SCHED_NONE;
   if (branch)
      append(block, qpu_sched_blank_op(QPU_KIND_BRANCH, branch, 0));
   list_inithead(&block->ir->instructions);
}
