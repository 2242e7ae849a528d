/* SPDX-License-Identifier: MIT */

/* Runs the stages of the checker. Each may rely on the ones before it having passed. */

#include "qpu_check_program.h"

#include "util/ralloc.h"

struct qpu_check_fault
qpu_check(const struct qpu_check_source *source, const struct qpu_check_binary *binary)
{
   struct qc_program p = {
      .mem_ctx = ralloc_context(NULL),
      .devinfo = source->devinfo,
      .source = source,
      .binary = binary,
      .source_code = source->instrs,
      .num_blocks = source->num_blocks,
      .size = binary->num_words,
   };

   if (qc_read_layout(&p) && qc_check_timing(&p) && (!binary->strict || qc_check_untried(&p)) &&
       qc_check_dispatch(&p)) {
      qc_find_live_places(&p);
      if (qc_check_meaning(&p))
         qc_check_stalls(&p);
   }

   ralloc_free(p.mem_ctx);
   return p.fault;
}
