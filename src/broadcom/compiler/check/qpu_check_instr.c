/* SPDX-License-Identifier: MIT */

/* Turns Mesa's instructions and packed words into struct qc_instr. */

#include "qpu_check_instr.h"

#include <string.h>

#include "compat.h"
#include "util/macros.h"

#define UNKNOWN_PORT UINT32_MAX

uint32_t
qc_port_traits(unsigned waddr)
{
   switch (waddr) {
   case V3D_QPU_WADDR_TLB:
   case V3D_QPU_WADDR_TLBU:
      return QC_TLB_WRITE;
   case V3D_QPU_WADDR_UNIFA:
      return QC_WRITES_UNIFA;
   case V3D_QPU_WADDR_TMUA:
   case V3D_QPU_WADDR_TMUAU:
   case V3D_QPU_WADDR_TMUS:
   case V3D_QPU_WADDR_TMUSCM:
   case V3D_QPU_WADDR_TMUSF:
   case V3D_QPU_WADDR_TMUSLOD:
      return QC_TMU_WRITE | QC_TMU_LOOKUP;
   case V3D_QPU_WADDR_TMUC:
      return QC_TMU_WRITE | QC_TMUC_WRITE;
   case V3D_QPU_WADDR_TMUD:
      return QC_TMU_WRITE;
   default:
      if (waddr >= V3D_QPU_WADDR_TMUT && waddr <= V3D_QPU_WADDR_TMUOFF)
         return QC_TMU_WRITE;
      if (v3d_qpu_magic_waddr_is_tsy(waddr))
         return QC_SYNC_BY_MUL;
      return v3d_qpu_magic_waddr_is_sfu(waddr) ? QC_SFU_PORT : UNKNOWN_PORT;
   }
}

static bool
translate_dest(const struct v3d_device_info *devinfo, bool magic, unsigned waddr,
               struct qc_instr *instr, uint32_t *dest)
{
   if (!magic) {
      *dest = waddr;
      return waddr < QC_R0;
   }
   if (waddr == V3D_QPU_WADDR_NOP)
      return true;
   if (waddr <= V3D_QPU_WADDR_R5) {
      *dest = QC_R0 + waddr;
      instr->traits |= QC_WRITES_VOLATILE;
      return devinfo->ver < 71;
   }

   const uint32_t traits = qc_port_traits(waddr);
   *dest = QC_PORT + waddr;
   instr->traits |= traits;
   instr->num_port_writes += traits != QC_WRITES_UNIFA;
   instr->num_uniforms += v3d_qpu_magic_waddr_loads_unif(waddr);
   return traits != UNKNOWN_PORT && (traits != QC_SFU_PORT || devinfo->ver < 71);
}

/* The inputs are numbered add a, add b, mul a, mul b. */
static ALWAYS_INLINE bool
translate_operand(const struct v3d_device_info *devinfo, const struct v3d_qpu_instr *qpu,
                  unsigned number, struct qc_operand *out)
{
   const struct v3d_qpu_input *inputs[] = {&qpu->alu.add.a, &qpu->alu.add.b, &qpu->alu.mul.a,
                                           &qpu->alu.mul.b};
   const bool small[] = {qpu->sig.small_imm_a, qpu->sig.small_imm_b, qpu->sig.small_imm_c,
                         qpu->sig.small_imm_d};
   const struct v3d_qpu_input *input = inputs[number];
   bool is_immediate = false;

   out->unpack = input->unpack;
   if (devinfo->ver >= 71) {
      out->place = input->raddr;
      is_immediate = small[number];
   } else if (input->mux == V3D_QPU_MUX_A) {
      out->place = qpu->raddr_a;
   } else if (input->mux == V3D_QPU_MUX_B) {
      out->place = qpu->raddr_b;
      is_immediate = qpu->sig.small_imm_b;
   } else {
      out->place = QC_R0 + input->mux;
   }

   if (!is_immediate)
      return true;

   const unsigned packed = out->place;
   out->place = QC_IMMEDIATE;
   return v3d_qpu_small_imm_unpack(devinfo, packed, &out->immediate);
}

static unsigned
translate_mul_op(enum v3d_qpu_mul_op op)
{
   switch (op) {
   case V3D_QPU_M_NOP:
      return V3D_QPU_A_NOP;
   case V3D_QPU_M_ADD:
      return V3D_QPU_A_ADD;
   case V3D_QPU_M_SUB:
      return V3D_QPU_A_SUB;
   case V3D_QPU_M_MOV:
      return V3D_QPU_A_MOV;
   case V3D_QPU_M_FMOV:
      return V3D_QPU_A_FMOV;
   default:
      return QC_MUL + qc_hardware_mul_op(op);
   }
}

enum op_class {
   UNKNOWN,
   LANEWISE,
   VPM_LOAD,
   OTHER,
};

/* An opcode that is not listed may have state or an order that the machine knows nothing of. */
/* clang-format off */
#define A(name, class) [V3D_QPU_A_##name] = class
#define M(name, class) [QC_MUL + V3D_QPU_M_##name] = class
#define LA(name) A(name, LANEWISE)
#define LM(name) M(name, LANEWISE)
#define VA(name) A(name, VPM_LOAD)
#define OA(name) A(name, OTHER)
static const uint8_t op_classes[2 * QC_MUL] = {
   LA(FADD), LA(FADDNF), LA(VFPACK), LA(ADD), LA(SUB), LA(FSUB), LA(MIN), LA(MAX), LA(UMIN),
   LA(UMAX), LA(SHL), LA(SHR), LA(ASR), LA(ROR), LA(FMIN), LA(FMAX), LA(VFMIN), LA(VFMAX), LA(AND),
   LA(OR), LA(XOR), LA(VADD), LA(VSUB), LA(NOT), LA(NEG), LA(RECIP), LA(RSQRT), LA(EXP), LA(LOG),
   LA(SIN), LA(RSQRT2), LA(FCMP), LA(FROUND), LA(FTOIN), LA(FTRUNC), LA(FTOIZ), LA(FFLOOR),
   LA(FTOUZ), LA(FCEIL), LA(FTOC), LA(ITOF), LA(UTOF), LA(CLZ), LA(FMOV), LA(MOV), LA(VPACK),
   LA(V8PACK), LA(V10PACK), LA(V11FPACK), LA(NOP), LA(TIDX), LA(EIDX), LA(IID), LA(SAMPID),
   LA(FXCD), LA(XCD), LA(FYCD), LA(YCD), LA(REVF), LM(FMUL), LM(VFMUL), LM(SMUL24), LM(FTOUNORM16),
   LM(FTOSNORM16), LM(VFTOUNORM8), LM(VFTOSNORM8), LM(VFTOUNORM10LO), LM(VFTOUNORM10HI),
   VA(LDVPMV_IN), VA(LDVPMV_OUT), VA(LDVPMD_IN), VA(LDVPMD_OUT), VA(LDVPMG_IN), VA(LDVPMG_OUT),
   VA(LDVPMP),
   OA(FDX), OA(FDY), OA(ROT), OA(ROTQ), OA(SHUFFLE), OA(BALLOT), OA(BCASTF), OA(ALLEQ), OA(ALLFEQ),
   OA(FLAPUSH), OA(FLBPUSH), OA(FLAFIRST), OA(FLNAFIRST), OA(VFLA), OA(VFLNA), OA(VFLB), OA(VFLNB),
   OA(MSF), OA(SETMSF), OA(BARRIERID), OA(TMUWT), OA(VPMWT), OA(STVPMV), OA(STVPMD), OA(STVPMP),
   M(MULTOP, OTHER), M(UMUL24, OTHER),
};
/* clang-format on */

bool
qc_op_is_lanewise(unsigned op)
{
   return op_classes[op] == LANEWISE || (op >= QC_MUL && qc_is_norm_unpack(op - QC_MUL));
}

static ALWAYS_INLINE bool
translate_inputs(const struct v3d_device_info *devinfo, const struct v3d_qpu_instr *qpu,
                 unsigned unit, struct qc_instr *out)
{
   struct qc_alu *alu = &out->alu[unit];
   if (alu->push || alu->update || alu->op == QC_MUL + V3D_QPU_M_MULTOP)
      out->traits |= QC_WRITES_VOLATILE;
   return (alu->num_srcs < 1 || translate_operand(devinfo, qpu, 2 * unit, &alu->src[0])) &&
          (alu->num_srcs < 2 || translate_operand(devinfo, qpu, 2 * unit + 1, &alu->src[1]));
}

static bool
translate_alus(const struct v3d_device_info *devinfo, const struct v3d_qpu_instr *qpu,
               struct qc_instr *out)
{
   const struct v3d_qpu_alu_instr *alu = &qpu->alu;
   const struct v3d_qpu_flags *flags = &qpu->flags;
   bool ok = true;

   /* In VIR at least one ALU is idle, and `out` has that already. */
   if (alu->add.op != V3D_QPU_A_NOP || flags->ac || flags->apf || flags->auf) {
      struct qc_alu *add = &out->alu[0];
      if (!op_classes[alu->add.op])
         return false;

      add->op = alu->add.op;
      add->num_srcs = v3d_qpu_add_op_num_src(alu->add.op);
      add->pack = alu->add.output_pack;
      add->cond = flags->ac;
      add->push = flags->apf;
      add->update = flags->auf;
      if (v3d_qpu_add_op_has_dst(alu->add.op))
         ok &= translate_dest(devinfo, alu->add.magic_write, alu->add.waddr, out, &add->dest);
      if (out->traits & QC_SYNC_BY_MUL)
         out->traits ^= QC_SYNC_BY_MUL | QC_SYNC_BY_ADD;
      ok &= translate_inputs(devinfo, qpu, 0, out);

      out->traits |= (alu->add.op == V3D_QPU_A_SETMSF ? QC_SETMSF : 0) |
                     (alu->add.op == V3D_QPU_A_TMUWT ? QC_TMUWT : 0) |
                     (alu->add.op == V3D_QPU_A_VPMWT ? QC_VPMWT : 0) |
                     (v3d_qpu_instr_is_sfu(qpu) ? QC_SFU_OP : 0) |
                     (v3d_qpu_reads_or_writes_vpm(qpu) ? QC_VPM_ACCESS : 0) |
                     (op_classes[alu->add.op] == VPM_LOAD ? QC_VPM_LOAD : 0);
   }

   if (alu->mul.op != V3D_QPU_M_NOP || flags->mc || flags->mpf || flags->muf) {
      struct qc_alu *mul = &out->alu[1];
      if (!op_classes[translate_mul_op(alu->mul.op)] && !qc_is_norm_unpack(alu->mul.op))
         return false;

      mul->op = translate_mul_op(alu->mul.op);
      mul->num_srcs = v3d_qpu_mul_op_num_src(alu->mul.op);
      mul->pack = alu->mul.output_pack;
      mul->cond = flags->mc;
      mul->push = flags->mpf;
      mul->update = flags->muf;
      if (v3d_qpu_mul_op_has_dst(alu->mul.op))
         ok &= translate_dest(devinfo, alu->mul.magic_write, alu->mul.waddr, out, &mul->dest);
      ok &= translate_inputs(devinfo, qpu, 1, out);
   }
   return ok;
}

static bool
translate_signals(const struct v3d_device_info *devinfo, const struct v3d_qpu_instr *qpu,
                  struct qc_instr *out)
{
   static const struct v3d_qpu_sig none;
   const struct v3d_qpu_sig sig = qpu->sig;

   /* NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): at worst it takes the long way. */
   if (!memcmp(&sig, &none, sizeof(none)))
      return true;

   out->sig = sig;
   out->num_uniforms += sig.ldunif + sig.ldunifrf + sig.wrtmuc + sig.ldtlbu;
   out->traits |= (sig.ldvary ? QC_LDVARY : 0) | (sig.ldunifa || sig.ldunifarf ? QC_LDUNIFA : 0) |
                  (sig.wrtmuc ? QC_WRTMUC : 0) | (sig.ldtmu ? QC_LDTMU : 0) |
                  (sig.ldtlb || sig.ldtlbu ? QC_TLB_READ : 0);

   if (sig.ldunif || sig.ldunifa)
      out->implicit_dest = qc_implicit_place(devinfo);
   if (devinfo->ver < 71 && (sig.ldunif || sig.ldunifa || sig.ldvary))
      out->traits |= QC_WRITES_VOLATILE;

   if (v3d_qpu_sig_writes_address(devinfo, &sig)) {
      out->traits |= qpu->sig_magic ? 0 : QC_SIGNAL_WRITES_RF;
      if (!translate_dest(devinfo, qpu->sig_magic, qpu->sig_addr, out, &out->signal_dest))
         return false;
   }

   struct v3d_qpu_sig unknown = sig;
   unknown.thrsw = unknown.ldunif = unknown.ldunifrf = unknown.ldunifa = unknown.ldunifarf = false;
   unknown.ldtmu = unknown.ldvary = unknown.ldtlb = unknown.ldtlbu = unknown.wrtmuc = false;
   unknown.small_imm_a = unknown.small_imm_b = unknown.small_imm_c = unknown.small_imm_d = false;
   /* NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): its members are what is not known. */
   return !memcmp(&unknown, &none, sizeof(none));
}

void
qc_translate(const struct v3d_device_info *devinfo, const struct v3d_qpu_instr *qpu,
             struct qc_instr *out)
{
   const struct qc_alu idle = {.op = V3D_QPU_A_NOP, .dest = QC_NOWHERE};
   *out = (struct qc_instr){
      .alu = {idle, idle},
      .signal_dest = QC_NOWHERE,
      .implicit_dest = QC_NOWHERE,
   };

   if (qpu->type == V3D_QPU_INSTR_TYPE_BRANCH) {
      out->traits = QC_BRANCH | QC_TAKES_UNIFORM;
      out->num_uniforms = 1;
      out->branch = qpu->branch;
      if (qpu->branch.bdi != V3D_QPU_BRANCH_DEST_REL || !qpu->branch.ub ||
          qpu->branch.bdu != V3D_QPU_BRANCH_DEST_REL)
         out->traits |= QC_NOT_MODELLED;
   } else if (!translate_alus(devinfo, qpu, out) || !translate_signals(devinfo, qpu, out)) {
      out->traits |= QC_NOT_MODELLED;
   } else if (out->num_uniforms) {
      out->traits |= QC_TAKES_UNIFORM;
   }
}

/* On 7.1 a one-operand float op keeps its input modifier in the unused second read address. Mesa's
 * unpacker reads too few bits of it for the mul ALU's fmov, and the wrong field for the roundings.
 */
static void
recover_v71_input_modifiers(struct v3d_qpu_alu_instr *alu)
{
   static const enum v3d_qpu_input_unpack modifier[8] = {
      V3D_QPU_UNPACK_ABS,   V3D_QPU_UNPACK_NONE,   V3D_QPU_UNPACK_L,      V3D_QPU_UNPACK_H,
      V3D71_QPU_UNPACK_SAT, V3D71_QPU_UNPACK_NSAT, V3D71_QPU_UNPACK_MAX0,
   };

   if (alu->mul.op == V3D_QPU_M_FMOV)
      alu->mul.a.unpack = modifier[(alu->mul.b.raddr >> 2) & 7];

   switch (alu->add.op) {
   case V3D_QPU_A_FROUND:
   case V3D_QPU_A_FTRUNC:
   case V3D_QPU_A_FFLOOR:
   case V3D_QPU_A_FCEIL:
   case V3D_QPU_A_FDX:
   case V3D_QPU_A_FDY:
      alu->add.a.unpack = modifier[(alu->add.b.raddr >> 2) & 3];
      break;
   default:
      break;
   }
}

void
qc_decode(const struct v3d_device_info *devinfo, uint64_t word, struct qc_instr *out)
{
   struct v3d_qpu_instr qpu = {0};

   if (!v3d_qpu_instr_unpack(devinfo, word, &qpu)) {
      *out = (struct qc_instr){.traits = QC_NOT_MODELLED};
      return;
   }

   if (qpu.type == V3D_QPU_INSTR_TYPE_ALU) {
      /* The unpacker still gives these bits the name that they had on V3D 3.3. */
      if (qpu.alu.add.op == V3D_QPU_A_VDWWT)
         qpu.alu.add.op = V3D_QPU_A_IID;
      if (devinfo->ver >= 71)
         recover_v71_input_modifiers(&qpu.alu);
   }
   qc_translate(devinfo, &qpu, out);
}

bool
qc_reads(const struct qc_instr *instr, unsigned place)
{
   for (unsigned unit = 0; unit < 2; unit++) {
      for (unsigned i = 0; i < instr->alu[unit].num_srcs; i++) {
         if (instr->alu[unit].src[i].place == place)
            return true;
      }
   }
   return false;
}

bool
qc_writes(const struct qc_instr *instr, unsigned place)
{
   return instr->alu[0].dest == place || instr->alu[1].dest == place || instr->signal_dest == place;
}

bool
qc_is_nop(const struct qc_instr *instr)
{
   return !instr->traits && !instr->sig.thrsw && instr->alu[0].op == V3D_QPU_A_NOP &&
          instr->alu[1].op == V3D_QPU_A_NOP;
}

bool
qc_op_reads_flags(unsigned op)
{
   return op == V3D_QPU_A_FLAPUSH || op == V3D_QPU_A_FLBPUSH || op == V3D_QPU_A_FLAFIRST ||
          op == V3D_QPU_A_FLNAFIRST || (op >= V3D_QPU_A_VFLA && op <= V3D_QPU_A_VFLNB);
}
