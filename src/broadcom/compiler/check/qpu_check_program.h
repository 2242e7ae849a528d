/* SPDX-License-Identifier: MIT */

/* The two programs side by side, as the stages of the checker share them. */

#ifndef QPU_CHECK_PROGRAM_H
#define QPU_CHECK_PROGRAM_H

#include "qpu_check.h"
#include "util/bitset.h"

#define QC_NO_BLOCK (~0u)

struct qc_block {
   unsigned source_start, source_end;
   const struct qc_instr *source_branch; /* or NULL */
   unsigned taken, fallthrough;          /* successors, or QC_NO_BLOCK */
   unsigned loop_end; /* one past the last block that branches back to this one, or 0 */

   /* The source's places that are live here and may have been written. Those that this block's
    * loop writes come first.
    */
   unsigned *live;
   unsigned num_live, num_carried;

   unsigned start, end;
   /* From here to the end, the delay slots repeat the start of the branch's target. */
   unsigned own_end;
   unsigned target_ip;
};

struct qc_program {
   void *mem_ctx;
   const struct v3d_device_info *devinfo;
   const struct qpu_check_source *source;
   const struct qpu_check_binary *binary;

   const struct qc_instr *source_code;
   struct qc_instr *code;
   unsigned *block_of; /* for each instruction of the binary */
   struct qc_block *blocks;
   unsigned num_blocks, size;
   unsigned thread_end_ip;

   struct qpu_check_fault fault;
};

/* Records the fault and returns false, as every stage does when it finds one. */
static inline bool
qc_fail(struct qc_program *p, const char *rule, unsigned ip, const char *detail)
{
   p->fault = (struct qpu_check_fault){rule, detail, ip};
   return false;
}

/* The instructions that can run straight after this one. Returns how many. */
unsigned qc_next_ips(const struct qc_program *p, unsigned ip, unsigned next[2]);

/* The stages, in the order in which they run. */
bool qc_read_layout(struct qc_program *p);
bool qc_check_timing(struct qc_program *p);
bool qc_check_untried(struct qc_program *p);
bool qc_check_dispatch(struct qc_program *p);
void qc_find_live_places(struct qc_program *p);
bool qc_check_meaning(struct qc_program *p);
bool qc_check_stalls(struct qc_program *p);

#endif
