/* SPDX-License-Identifier: MIT */

/* One form for the instructions of VIR, V3D 4.2 and 7.1, with muxes, read ports and implicit
 * destinations resolved, so that the rules need not know the encodings.
 */

#ifndef QPU_CHECK_INSTR_H
#define QPU_CHECK_INSTR_H

#include "broadcom/common/v3d_device_info.h"
#include "broadcom/qpu/qpu_instr.h"

#define QC_LANES        16
#define QC_BRANCH_SLOTS 3
#define QC_THRSW_SLOTS  2

/* Everything that holds state. The register file comes first, from 0. */
enum qc_place {
   QC_R0 = 64,
   QC_R4 = QC_R0 + 4,
   QC_R5,
   QC_RTOP,
   QC_FLAG_A,
   QC_FLAG_B,
   QC_UNIFA,
   QC_REGISTER_COUNT,

   /* Each of these holds the history of one kind of side effect. */
   QC_SECTION = QC_REGISTER_COUNT, /* thread switches */
   QC_VARYINGS,
   QC_TMU_SEQUENCE, /* data, lookups, and what no TMU write may pass: setmsf and barriers */
   QC_TMU_LOOKUPS,
   QC_TMU_CONFIG,
   QC_TMU_RESULTS,
   QC_TMU_PARAMETER, /* one each for tmut to tmuoff */
   QC_TLB = QC_TMU_PARAMETER + V3D_QPU_WADDR_TMUOFF - V3D_QPU_WADDR_TMUT + 1,
   QC_SAMPLE_MASK,
   QC_COVERAGE, /* what msf may not pass: setmsf, and writes of the TLB */
   QC_VPM,
   QC_VPM_WAITS,
   QC_PLACE_COUNT,

   QC_NOWHERE = QC_PLACE_COUNT, /* as an operand, it is undefined */
   QC_IMMEDIATE,
   QC_TEMP, /* plus the number of a temp in the source, or of a spill slot in the binary */
   QC_PORT = 1 << 30, /* plus a magic write address */
};

enum qc_trait {
   QC_BRANCH = 1 << 0,
   QC_TAKES_UNIFORM = 1 << 1,
   QC_LDVARY = 1 << 2,
   QC_LDUNIFA = 1 << 3,
   QC_WRITES_UNIFA = 1 << 4,
   QC_SETMSF = 1 << 5,
   QC_SFU_OP = 1 << 6,
   QC_SFU_PORT = 1 << 7,
   QC_TMU_WRITE = 1 << 8,
   QC_TMUC_WRITE = 1 << 9,
   QC_TMU_LOOKUP = 1 << 10,
   QC_WRTMUC = 1 << 11,
   QC_LDTMU = 1 << 12,
   QC_TMUWT = 1 << 13,
   QC_TLB_READ = 1 << 14,
   QC_TLB_WRITE = 1 << 15,
   QC_VPM_ACCESS = 1 << 16,
   QC_VPMWT = 1 << 17,
   QC_SYNC_BY_ADD = 1 << 18,
   QC_SYNC_BY_MUL = 1 << 19,
   QC_SIGNAL_WRITES_RF = 1 << 20,
   QC_WRITES_VOLATILE = 1 << 21, /* an accumulator, the flags or rtop */
   QC_VPM_LOAD = 1 << 22,
   QC_NOT_MODELLED = 1 << 23,
};

/* An opcode is an add op, or QC_MUL plus a mul op that the add ALU has no name for. */
#define QC_MUL 256

/* The contents of the two uniforms that locate spill memory. Any other is a quniform_contents. */
#define QC_SPILL_OFFSET 0x10000
#define QC_SPILL_SIZE   0x10001

struct qpu_check_uniform {
   bool is_constant; /* then data is its value */
   uint32_t contents, data;
};

struct qc_operand {
   uint32_t place, immediate;
   uint8_t unpack;
};

struct qc_alu {
   uint32_t dest;
   uint16_t op;
   uint8_t num_srcs, pack, cond, push, update;
   struct qc_operand src[2];
};

struct qc_instr {
   uint32_t traits;
   struct v3d_qpu_sig sig;
   struct qc_alu alu[2];
   uint32_t signal_dest;
   uint8_t implicit_dest; /* of ldunif and ldunifa */
   uint8_t num_uniforms, num_port_writes;
   struct v3d_qpu_branch_instr branch;

   /* Filled in from the instruction's surroundings. */
   struct qpu_check_uniform uniform;
   bool switches, switches_last;

   /* Only in the source. */
   uint8_t words;    /* that a lookup returns */
   bool defines_ssa; /* nothing else writes its temp */
};

/* Both give QC_NOT_MODELLED to what Mesa's compiler never emits, and to what a later Mesa adds. */
void qc_translate(const struct v3d_device_info *devinfo, const struct v3d_qpu_instr *qpu,
                  struct qc_instr *out);
void qc_decode(const struct v3d_device_info *devinfo, uint64_t word, struct qc_instr *out);
struct qinst;
struct v3d_compile;
void qc_from_vir(const struct v3d_compile *c, struct qinst *inst, struct qc_instr *out);

/* Through an operand, and through a destination field. */
bool qc_reads(const struct qc_instr *instr, unsigned place);
bool qc_writes(const struct qc_instr *instr, unsigned place);

bool qc_is_nop(const struct qc_instr *instr);
bool qc_op_reads_flags(unsigned op);
/* Each lane of the result depends only on that lane of the operands, and there is no effect. */
bool qc_op_is_lanewise(unsigned op);
uint32_t qc_port_traits(unsigned waddr);

/* Where ldunif, ldunifa and ldvary's C coefficient land. */
static inline unsigned
qc_implicit_place(const struct v3d_device_info *devinfo)
{
   return devinfo->ver < 71 ? QC_R5 : 0;
}

#endif
