/* SPDX-License-Identifier: MIT */

#ifndef ELK_FALLBACK_H
#define ELK_FALLBACK_H

#include "../elk_compiler.h"
#include "compiler/nir/nir.h"
#include "sched/check.h"
#include "sched/fallback.h"

/* Runs one of elk's compiles, and again from the same inputs if its proof fails. */
template <typename Params>
const unsigned *
elk_compile_with_fallback(const unsigned *(*compile)(const elk_compiler *, Params *),
                          const elk_compiler *compiler, Params *params)
{
   /* A fragment shader is lowered in place. A compute shader is cloned for each width. */
   nir_shader *spare = params->base.nir;
   if (spare->info.stage == MESA_SHADER_FRAGMENT && sched_check_is_on())
      spare = nir_shader_clone(params->base.mem_ctx, spare);
   auto prog_data = *params->prog_data;

   const unsigned *code = compile(compiler, params);
   if (sched_fallback_begin()) {
      /* The compile may have moved this array, to add to its end. */
      prog_data.base.param = params->prog_data->base.param;
      *params->prog_data = prog_data;
      params->base.nir = spare;
      params->base.error_str = nullptr;
      code = compile(compiler, params);
      sched_fallback_end();
   }
   return code;
}

#endif
