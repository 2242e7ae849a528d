/* SPDX-License-Identifier: MIT */

/* The proof for V3D: that the packed words do what the VIR did as it came from NIR, break no timing
 * rule, and fit the hardware as dispatched. It shares no code with the schedulers or the register
 * allocator, and takes no hint from them: see docs/checker-v3d.md.
 */

#ifndef QPU_CHECK_H
#define QPU_CHECK_H

#ifdef __cplusplus
extern "C" {
#endif

#include "qpu_check_instr.h"

struct qpu_check_source_block {
   unsigned end;    /* one past its last instruction */
   unsigned target; /* the block that its branch goes to, if it has a branch */
};

/* One operation an instruction, with no delays and no slots. */
struct qpu_check_source {
   const struct v3d_device_info *devinfo;
   const struct qc_instr *instrs;
   const struct qpu_check_source_block *blocks;
   unsigned num_blocks, num_temps;
   unsigned scratch_size; /* bytes of each thread's spill memory that are the source's own */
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

   /* What the driver tells the hardware. */
   unsigned threads, spill_size, work_group_size;
   bool locks_on_first_thrsw, starts_in_last_section;
};

struct qpu_check_fault {
   const char *rule; /* NULL if nothing is wrong */
   const char *detail;
   unsigned ip; /* in the binary */
};

struct qpu_check_fault qpu_check(const struct qpu_check_source *source,
                                 const struct qpu_check_binary *binary);

struct v3d_compile;

/* The hooks that sched/check.h describes, which keep their check in the compile: before the first
 * pass on VIR, and once an attempt has been chosen. A check that aborts ends as soon as its attempt
 * is packed, ahead of Mesa's validator.
 */
void qpu_check_begin(struct v3d_compile *c);
void qpu_check_packed(struct v3d_compile *c);
void qpu_check_end(struct v3d_compile *c);

#ifdef __cplusplus
}
#endif

#endif
