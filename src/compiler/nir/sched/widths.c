/* SPDX-License-Identifier: MIT */

/* Gives memory accesses the widths that suit V3D. NIR's own passes do the rewriting. */

#include "loops.h"
#include "offsets.h"

#define WORD_BYTES 4

static bool
is_narrow_load(nir_instr *instr)
{
   const nir_def *result = nir_sched_offset_of(instr) ? nir_instr_def(instr) : NULL;
   return result && result->bit_size < 32;
}

static bool
has_narrow_load(nir_shader *s)
{
   nir_foreach_block (block, nir_shader_get_entrypoint(s)) {
      nir_foreach_instr (instr, block) {
         if (is_narrow_load(instr))
            return true;
      }
   }
   return false;
}

/* From the start of a word, and within it: so no byte is read from another word than before. */
static bool
fills_one_word(unsigned align_mul, unsigned align_offset, unsigned bit_size, unsigned components,
               int64_t hole, nir_intrinsic_instr *low, UNUSED nir_intrinsic_instr *high,
               UNUSED void *data)
{
   return is_narrow_load(&low->instr) && bit_size == low->def.bit_size && hole <= 0 &&
          components * bit_size <= 32 && nir_combined_align(align_mul, align_offset) >= WORD_BYTES;
}

static nir_mem_access_size_align
as_it_is(uint8_t bytes, uint8_t bit_size)
{
   return (nir_mem_access_size_align){
      .num_components = bytes * 8 / bit_size,
      .bit_size = bit_size,
      .align = 1,
   };
}

static nir_mem_access_size_align
load_as_word(nir_intrinsic_op op, uint8_t bytes, uint8_t bit_size, UNUSED uint32_t align_mul,
             UNUSED uint32_t align_offset, UNUSED bool offset_is_const,
             UNUSED enum gl_access_qualifier access, UNUSED const void *data)
{
   if (!nir_intrinsic_infos[op].has_dest || bit_size == 32 || bytes * 8 == bit_size)
      return as_it_is(bytes, bit_size);
   return (nir_mem_access_size_align){.num_components = 1, .bit_size = 32, .align = WORD_BYTES};
}

/* NIR's vectorizer never makes a word of two halves. It does make a pair, which is then lowered. */
bool
nir_sched_join_narrow_loads(nir_shader *s)
{
   const nir_variable_mode modes = nir_var_mem_ssbo | nir_var_mem_ubo;
   const nir_load_store_vectorize_options join = {.modes = modes, .callback = fills_one_word};
   const nir_lower_mem_access_bit_sizes_options widen = {.modes = modes, .callback = load_as_word};
   bool joined = false;

   if (has_narrow_load(s))
      NIR_PASS(joined, s, nir_opt_load_store_vectorize, &join);
   if (joined) {
      NIR_PASS(_, s, nir_lower_mem_access_bit_sizes, &widen);
      NIR_PASS(_, s, nir_lower_pack);
   }
   return joined;
}

static nir_mem_access_size_align
store_in_halves(nir_intrinsic_op op, uint8_t bytes, uint8_t bit_size, UNUSED uint32_t align_mul,
                UNUSED uint32_t align_offset, UNUSED bool offset_is_const,
                UNUSED enum gl_access_qualifier access, UNUSED const void *data)
{
   const bool is_wide = !nir_intrinsic_infos[op].has_dest && bytes == 4 * WORD_BYTES;
   return as_it_is(is_wide ? bytes / 2 : bytes, bit_size);
}

void
nir_sched_split_wide_stores(nir_shader *s)
{
   const nir_lower_mem_access_bit_sizes_options split = {
      .modes = nir_var_mem_ssbo | nir_var_mem_shared | nir_var_mem_global,
      .callback = store_in_halves,
   };
   NIR_PASS(_, s, nir_lower_mem_access_bit_sizes, &split);
   NIR_PASS(_, s, nir_lower_alu_to_scalar, NULL, NULL);
}
