/* SPDX-License-Identifier: MIT */

/* The checker for QPU schedules: it proves that a packed binary does what the unscheduled program
 * does and breaks no timing rule. It shares no code with any scheduler: see docs/checker-v3d.md.
 */

#ifndef QPU_CHECK_H
#define QPU_CHECK_H

#ifdef __cplusplus
extern "C" {
#endif

#include "broadcom/common/v3d_device_info.h"
#include "broadcom/qpu/qpu_instr.h"

struct qpu_check_uniform {
   bool is_constant; /* then data is its value */
   uint32_t contents, data;
};

struct qpu_check_source_instr {
   struct v3d_qpu_instr qpu;
   struct qpu_check_uniform uniform;
   bool is_last_thrsw;
   uint32_t ldtmu_count; /* as in qinst: a component mask for textures and images */
};

struct qpu_check_source_block {
   unsigned end;    /* one past its last instruction */
   unsigned target; /* the block that its branch goes to, if it has a branch */
};

/* The program after register allocation: one operation an instruction, no delays, no slots. */
struct qpu_check_source {
   const struct v3d_device_info *devinfo;
   unsigned threads;
   bool locks_on_first_thrsw;
   const struct qpu_check_source_instr *instrs;
   const struct qpu_check_source_block *blocks;
   unsigned num_blocks;
};

struct qpu_check_binary {
   const uint64_t *words;
   unsigned num_words;
   const struct qpu_check_uniform *uniforms;
   unsigned num_uniforms;
   /* One for each source block. Only a hint: wrong ends can fail a proof but never fake one. */
   const unsigned *block_ends;
   unsigned reported_stalls;
   bool strict; /* our scheduler made it, so it may hold no sequence that is untried */
};

struct qpu_check_fault {
   const char *rule; /* NULL if nothing is wrong */
   const char *detail;
   unsigned ip; /* in the binary */
};

struct qpu_check_fault qpu_check(const struct qpu_check_source *source,
                                 const struct qpu_check_binary *binary);

struct sched_check;
struct v3d_compile;

/* The hooks that sched/check.h describes: before scheduling, and once the code is packed. */
struct sched_check *qpu_check_begin(struct v3d_compile *c);
void qpu_check_end(struct sched_check *check);

#ifdef __cplusplus
}
#endif

#endif
