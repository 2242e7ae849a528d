/* SPDX-License-Identifier: MIT */

/* What an instruction touches besides its SSA operands. */

#ifndef NIR_CHECK_ACCESS_H
#define NIR_CHECK_ACCESS_H

#include "nir_schedule_check.h"

enum nir_check_space {
   NIR_CHECK_REGISTER,    /* one for each decl_reg */
   NIR_CHECK_CALLBACK,    /* one for each class of intrinsic_cb */
   NIR_CHECK_OUTPUT_SLOT, /* one for each component of each output */
   NIR_CHECK_OUTPUTS,
   NIR_CHECK_SHARED_IO,
   NIR_CHECK_LIVE_LANES,
   NIR_CHECK_SHARED,
   NIR_CHECK_SCRATCH,
   NIR_CHECK_BUFFERS, /* SSBOs, global memory and images, which may all alias */
   NIR_CHECK_TEXELS,  /* images as the samplers see them */
   NIR_CHECK_SPACE_COUNT,
};

/* Two accesses to one place commute only if both are READ or both are WRITE_APART. */
enum nir_check_mode {
   NIR_CHECK_READ,
   NIR_CHECK_WRITE,
   NIR_CHECK_WRITE_APART, /* a write whose order against its like is another space's concern */
   NIR_CHECK_MODE_COUNT,
};

struct nir_check_access {
   enum nir_check_space space;
   enum nir_check_mode mode;
   uint32_t place; /* within the space */
};

struct nir_check_accesses {
   unsigned count;
   struct nir_check_access list[NIR_MAX_VEC_COMPONENTS + NIR_CHECK_SPACE_COUNT];
};

void nir_check_list_accesses(const nir_shader *shader, const nir_schedule_options *options,
                             enum nir_check_contract contract, nir_instr *instr,
                             struct nir_check_accesses *out);

#endif
