/* SPDX-License-Identifier: MIT */

/* Runs the stages of the proof, and checks that the GPU can hold the waves that it needs. */

#include "ir3/ir3_shader.h"
#include "util/ralloc.h"

#include "proof.h"

/* Before a6xx, in vec4s. Half registers have their own numbers there, but share the storage. */
#define EARLY_FILE_SIZE 64

/* A barrier opens only when every wave of its work group has reached it, so all must be resident.
 */
static bool
check_residency(struct program *p)
{
   const struct ir3_shader_variant *v = p->variant;
   const struct ir3_compiler *compiler = v->compiler;
   const bool is_compute = v->type == MESA_SHADER_COMPUTE || v->type == MESA_SHADER_KERNEL;
   const unsigned size = v->info.double_threadsize ? 2 : 1;
   const unsigned full = v->info.max_reg + 1, half = v->info.max_half_reg + 1;

   /* The file is divided among groups of `wave_granularity` waves. */
   unsigned groups = 1;
   if (is_compute && v->has_barrier && !v->local_size_variable) {
      groups = DIV_ROUND_UP(v->local_size[0] * v->local_size[1] * v->local_size[2],
                            size * IR3_CHECK_WAVES(compiler)->threadsize_base *
                               IR3_CHECK_WAVES(compiler)->wave_granularity);
   }

   const unsigned share = size * groups, both = full + DIV_ROUND_UP(half, 2);
   if (full * share > compiler->reg_size_vec4 || full > GPR_REG_SIZE / 4 ||
       (compiler->gen < 6 && is_compute && share > 1 && both * share > EARLY_FILE_SIZE))
      return reject_at(p, NO_ADDRESS, "residency",
                       "the waves that must run together need more registers than the GPU has");
   return true;
}

static bool
prove(struct program *p, const struct ir3_source *source)
{
   const struct ir3_shader_variant *v = p->variant;
   struct proof *proof = rzalloc(p, struct proof);
   proof->p = p;
   proof->source = source;
   proof->constants.immediates = source->immediates;
   proof->half_cells = FULL_CELLS + 8 * (v->info.max_reg + 1);
   proof->spill_cells = proof->half_cells + 4 * (v->info.max_half_reg + 1);
   proof->cell_count =
      proof->spill_cells + (MAX2(v->pvtmem_size, source->private_size) - source->private_size) / 2;
   if (!v->info.stp_count && !v->info.ldp_count)
      proof->cell_count = proof->spill_cells;

   const size_t cells = (size_t)source->block_count * proof->cell_count;
   proof->exits = calloc(2 * cells, sizeof(symbol));
   proof->asked = proof->exits + cells;
   proof->runs = rzalloc_array(proof, struct run, record_count(source));
   util_dynarray_init(&proof->terms, proof);
   util_dynarray_init(&proof->symbols, proof);
   util_dynarray_init(&proof->demands, proof);
   reserve(&proof->terms, record_count(source) * sizeof(struct term));
   reserve(&proof->symbols, record_count(source) * TYPICAL_SYMBOLS * sizeof(symbol));

   const bool holds = ir3_check_paths(proof) && ir3_check_settle(proof) && ir3_check_order(proof);
   free(proof->exits);
   return holds;
}

static struct ir3_fault
verify(const struct ir3_shader_variant *variant, const struct ir3_source *source, bool strict)
{
   if (source && source->defect)
      return (struct ir3_fault){"source", source->defect, NO_ADDRESS, NULL};

   struct program *p = rzalloc(NULL, struct program);
   p->variant = variant;
   util_dynarray_init(&p->accesses, p);
   util_dynarray_init(&p->wave_edges, p);

   ir3_check_decode(p);
   if (ir3_check_encoding(p) && ir3_check_layout(p) && check_residency(p) &&
       (!source || prove(p, source)) && ir3_check_hazards(p) && strict)
      ir3_check_untried(p);

   const struct ir3_fault fault = p->fault;
   ralloc_free(p);
   return fault;
}

struct ir3_fault
ir3_verify(const struct ir3_shader_variant *variant, const struct ir3_source *source)
{
   return verify(variant, source, false);
}

struct ir3_fault
ir3_verify_strictly(const struct ir3_shader_variant *variant, const struct ir3_source *source)
{
   return verify(variant, source, true);
}
