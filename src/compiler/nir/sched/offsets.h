/* SPDX-License-Identifier: MIT */

/* The offset of a memory access as a sum, by which neighbouring accesses are recognised. */

#ifndef NIR_SCHED_OFFSETS_H
#define NIR_SCHED_OFFSETS_H

#include "compat.h"

#define NIR_SCHED_MAX_TERMS 8

/* constant + the sum of factor * value, modulo 2^32. */
struct nir_sched_sum {
   uint32_t constant;
   unsigned count;
   struct {
      nir_scalar value;
      uint32_t factor;
   } terms[NIR_SCHED_MAX_TERMS];
};

/* The 32-bit offset in bytes of a load or store of a buffer or shared memory; otherwise NULL. */
nir_src *nir_sched_offset_of(nir_instr *instr);

struct nir_sched_sum nir_sched_sum_of(nir_def *offset);

/* Whether they differ by their constants alone. */
bool nir_sched_same_terms(const struct nir_sched_sum *a, const struct nir_sched_sum *b);

#endif
