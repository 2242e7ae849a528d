/* SPDX-License-Identifier: MIT */

/* Which of NIR's registers are live on entering each block: backward dataflow to a fixed point. */

#include "parts.h"

static bool
writes_all(nir_intrinsic_instr *store)
{
   const unsigned components = nir_intrinsic_num_components(nir_reg_get_decl(store->src[1].ssa));
   return nir_intrinsic_write_mask(store) == nir_component_mask(components);
}

static void
summarize(const struct v3d_flow_registers *regs, nir_block *block, BITSET_WORD *read,
          BITSET_WORD *written)
{
   nir_foreach_instr_reverse (instr, block) {
      if (instr->type != nir_instr_type_intrinsic)
         continue;

      nir_intrinsic_instr *intr = nir_instr_as_intrinsic(instr);
      if (nir_is_load_reg(intr)) {
         BITSET_SET(read, regs->number[intr->src[0].ssa->index]);
      } else if (intr->intrinsic == nir_intrinsic_store_reg && writes_all(intr)) {
         BITSET_SET(written, regs->number[intr->src[1].ssa->index]);
         BITSET_CLEAR(read, regs->number[intr->src[1].ssa->index]);
      }
   }
}

struct v3d_flow_registers
v3d_flow_find_live_registers(void *mem_ctx, nir_function_impl *impl)
{
   struct v3d_flow_registers regs = {.number = ralloc_array(mem_ctx, unsigned, impl->ssa_alloc)};
   unsigned count = 0;
   nir_foreach_reg_decl (decl, impl)
      regs.number[decl->def.index] = count++;

   nir_metadata_require(impl, nir_metadata_block_index);
   const size_t words = regs.words = BITSET_WORDS(count);
   regs.live_in = rzalloc_array(mem_ctx, BITSET_WORD, words * (impl->num_blocks + 1));
   BITSET_WORD *written = rzalloc_array(mem_ctx, BITSET_WORD, words * impl->num_blocks);
   nir_foreach_block (block, impl)
      summarize(&regs, block, &regs.live_in[words * block->index], &written[words * block->index]);

   for (bool changed = true; changed;) {
      changed = false;
      nir_foreach_block_reverse (block, impl) {
         for (unsigned s = 0; s < 2 && block->successors[s]; s++) {
            for (unsigned w = 0; w < words; w++) {
               const size_t own = words * block->index + w;
               const BITSET_WORD through =
                  regs.live_in[words * block->successors[s]->index + w] & ~written[own];
               changed |= (through & ~regs.live_in[own]) != 0;
               regs.live_in[own] |= through;
            }
         }
      }
   }
   return regs;
}
