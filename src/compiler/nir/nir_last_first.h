/* SPDX-License-Identifier: MIT */

/* C leaves open the order in which a call's arguments are evaluated. gcc takes the last first on
 * x86-64, and the first first on ARM. Where two of them each emit an instruction, a board would
 * then compile a shader to other code than was measured and proved on a PC.
 *
 * In a file that includes this, the builders below take the last first from there on, on
 * every machine.
 */

#ifndef NIR_LAST_FIRST_H
#define NIR_LAST_FIRST_H

#include "nir_builder.h"

/* Calls the function with the leading arguments, then x and y. */
#define LAST_FIRST(function, x, y, ...)                                                            \
   ({                                                                                              \
      __typeof__(y) last_ = (y);                                                                   \
      __typeof__(x) first_ = (x);                                                                  \
      (function)(__VA_ARGS__, first_, last_);                                                      \
   })

#define nir_fadd(b, x, y)               LAST_FIRST(nir_fadd, x, y, b)
#define nir_fdiv(b, x, y)               LAST_FIRST(nir_fdiv, x, y, b)
#define nir_feq(b, x, y)                LAST_FIRST(nir_feq, x, y, b)
#define nir_fmax(b, x, y)               LAST_FIRST(nir_fmax, x, y, b)
#define nir_fmin(b, x, y)               LAST_FIRST(nir_fmin, x, y, b)
#define nir_fmul(b, x, y)               LAST_FIRST(nir_fmul, x, y, b)
#define nir_fsub(b, x, y)               LAST_FIRST(nir_fsub, x, y, b)
#define nir_iadd(b, x, y)               LAST_FIRST(nir_iadd, x, y, b)
#define nir_iand(b, x, y)               LAST_FIRST(nir_iand, x, y, b)
#define nir_imul(b, x, y)               LAST_FIRST(nir_imul, x, y, b)
#define nir_ior(b, x, y)                LAST_FIRST(nir_ior, x, y, b)
#define nir_pack_32_2x16_split(b, x, y) LAST_FIRST(nir_pack_32_2x16_split, x, y, b)
#define nir_vec2(b, x, y)               LAST_FIRST(nir_vec2, x, y, b)

#define nir_a_minus_bc(b, w, x, y) LAST_FIRST(nir_a_minus_bc, x, y, b, w)
#define nir_bcsel(b, w, x, y)      LAST_FIRST(nir_bcsel, x, y, b, w)
#define nir_ffma(b, w, x, y)       LAST_FIRST(nir_ffma, x, y, b, w)
#define nir_ffma_imm1(b, w, x, y)  LAST_FIRST(nir_ffma_imm1, x, y, b, w)
#define nir_vec3(b, w, x, y)       LAST_FIRST(nir_vec3, x, y, b, w)

#define nir_vec4(b, v, w, x, y)                                                                    \
   ({                                                                                              \
      nir_def *fourth_ = (y), *third_ = (x), *second_ = (w);                                       \
      (nir_vec4)(b, v, second_, third_, fourth_);                                                  \
   })

/* A binary search, over the `count` channels from `first`. */
static inline nir_def *
nir_search_channels(nir_builder *b, nir_def *const *channels, unsigned first, unsigned count,
                    nir_def *index)
{
   if (count == 1)
      return channels[first];
   unsigned half = count / 2;
   nir_def *upper = nir_search_channels(b, channels, first + half, count - half, index);
   nir_def *lower = nir_search_channels(b, channels, first, half, index);
   return nir_bcsel(b, nir_ilt_imm(b, index, first + half), lower, upper);
}

/* Mesa's own is inline in nir_builder.h, ahead of these macros. */
static inline nir_def *
nir_vector_extract_last_first(nir_builder *b, nir_def *vector, nir_def *index)
{
   if (nir_src_is_const(nir_src_for_ssa(index)))
      return nir_vector_extract(b, vector, index);
   nir_def *channels[NIR_MAX_VEC_COMPONENTS] = {NULL};
   for (unsigned number = 0; number < vector->num_components; number++)
      channels[number] = nir_channel(b, vector, number);
   return nir_search_channels(b, channels, 0, vector->num_components, index);
}

#define nir_vector_extract nir_vector_extract_last_first

#endif
