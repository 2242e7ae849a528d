/* SPDX-License-Identifier: MIT */

/* One form for the instructions of V3D 4.2 and 7.1, with muxes, read ports and implicit
 * destinations resolved, so that the rules need not know the encodings.
 */

#ifndef QPU_CHECK_INSTR_H
#define QPU_CHECK_INSTR_H

#include "qpu_check.h"

#define QC_BRANCH_SLOTS 3
#define QC_THRSW_SLOTS  2

/* Everything that holds state. The register file comes first, from 0. */
enum qc_place {
   QC_R0 = 64,
   QC_R4 = QC_R0 + 4,
   QC_R5,
   QC_RTOP, /* the last of what a thread switch always destroys */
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
   QC_VPM,
   QC_VPM_WAITS,
   QC_PLACE_COUNT,

   /* Operands and destinations that hold nothing. */
   QC_NOWHERE = QC_PLACE_COUNT,
   QC_IMMEDIATE,
   QC_PORT, /* plus a magic write address */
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
};

/* An opcode is an add op, or QC_MUL plus a mul op that the add ALU has no name for. */
#define QC_MUL 256

struct qc_operand {
   uint8_t place;
   uint8_t unpack;
   uint32_t immediate;
};

struct qc_alu {
   uint16_t op;
   uint8_t num_srcs, dest, pack, cond, push, update;
   struct qc_operand src[2];
};

struct qc_instr {
   uint32_t traits;
   struct v3d_qpu_sig sig;
   struct qc_alu alu[2];
   uint8_t signal_dest;
   uint8_t implicit_dest; /* of ldunif and ldunifa */
   uint8_t num_uniforms, num_port_writes;
   struct v3d_qpu_branch_instr branch;

   /* Filled in from the instruction's surroundings. */
   struct qpu_check_uniform uniform;
   bool switches, switches_last;
};

/* Both fail on what Mesa's compiler never emits, since its meaning is not modelled. */
bool qc_translate(const struct v3d_device_info *devinfo, const struct v3d_qpu_instr *qpu,
                  struct qc_instr *out);
bool qc_decode(const struct v3d_device_info *devinfo, uint64_t word, struct qc_instr *out);

/* Through an operand, and through a destination field. */
bool qc_reads(const struct qc_instr *instr, unsigned place);
bool qc_writes(const struct qc_instr *instr, unsigned place);

bool qc_is_nop(const struct qc_instr *instr);
bool qc_op_reads_flags(unsigned op);
uint32_t qc_port_traits(unsigned waddr);

/* Where ldunif, ldunifa and ldvary's C coefficient land. */
static inline unsigned
qc_implicit_place(const struct v3d_device_info *devinfo)
{
   return devinfo->ver < 71 ? QC_R5 : 0;
}

#endif
