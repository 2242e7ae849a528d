/* SPDX-License-Identifier: MIT */

/* How every back end names its shader to the switches, the traces and the checkers. */

#ifndef SCHED_NIR_SHADER_H
#define SCHED_NIR_SHADER_H

#include <string.h>

#include "compiler/nir/nir.h"
#include "sched/options.h"
#include "util/hex.h"

/* Mesa clears `internal` on two kinds of its own shaders, to have them dumped: those that began as
 * TGSI, such as Gallium's blits and clears, and ir3's stand-in for a missing control shader.
 */
static inline bool
sched_nir_is_internal(const nir_shader *nir)
{
   const char *name = nir->info.name ? nir->info.name : "";
   return nir->info.internal || !strncmp(name, "TTN", 3) || !strcmp(name, "tcs passthrough");
}

/* `nir` is NULL for code that was built by hand, as in a test. */
static inline struct sched_shader
sched_shader_of(const nir_shader *nir)
{
   struct sched_shader shader = {"", "", false};
   if (nir) {
      mesa_bytes_to_hex(shader.hash, nir->info.source_blake3, SCHED_HASH_DIGITS / 2);
      shader.stage = _mesa_shader_stage_to_abbrev(nir->info.stage);
      shader.internal = sched_nir_is_internal(nir);
   }
   return shader;
}

static inline uint32_t
sched_nir_blocks(const nir_shader *nir)
{
   uint32_t count = 0;
   nir_foreach_function_impl (impl, nir) {
      nir_foreach_block_unstructured (block, impl)
         count++;
   }
   return count;
}

#endif
