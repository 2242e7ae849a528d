/* SPDX-License-Identifier: MIT */

/* What one variant's passes share. */

#ifndef IR3_SCHED_CONTEXT_H
#define IR3_SCHED_CONTEXT_H

#include "ir3_shader.h"

struct ir3_sched_context {
   struct ir3_shader_variant *v;
   const nir_shader *nir;
   uint32_t *literals; /* that the preamble stores */
   unsigned literal_count;
   /* By block, the cost that the first pass foresaw. NULL unless its policy is `best`. */
   uint32_t *forecasts;
   uint32_t cycles; /* their sum, after the preamble */
   bool spills;     /* it found no order that fits the file */
};

#endif
