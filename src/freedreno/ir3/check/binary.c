/* SPDX-License-Identifier: MIT */

/* Runs the stages of the checker of finished programs, and lists the code at a fault. */

#include "binary.h"

#include "freedreno/isa/ir3-isa.h"
#include "ir3/ir3_shader.h"
#include "util/memstream.h"
#include "util/ralloc.h"

#define LISTED_INSTRUCTIONS 40

struct ir3_fault
ir3_binary_verify(const struct ir3_shader_variant *variant)
{
   struct binary *b = rzalloc(NULL, struct binary);
   b->variant = variant;
   util_dynarray_init(&b->accesses, b);
   util_dynarray_init(&b->wave_edges, b);

   ir3_check_decode(b);
   if (ir3_check_layout(b))
      ir3_check_hazards(b);

   const struct ir3_fault fault = b->fault;
   ralloc_free(b);
   return fault;
}

static unsigned
find_address(struct ir3 *ir, const struct ir3_instruction *wanted)
{
   unsigned address = 0;
   foreach_block (block, &ir->block_list) {
      foreach_instr (instr, &block->instr_list) {
         if (instr == wanted)
            return address;
         address++;
      }
   }
   return address;
}

const char *
ir3_binary_listing(const struct ir3_shader_variant *variant, const struct ir3_instruction *instr)
{
   const unsigned last = find_address(variant->ir, instr);
   const unsigned first = last - MIN2(last, LISTED_INSTRUCTIONS - 1);
   struct isa_decode_options options = {.gpu_id = variant->compiler->gen * 100};
   struct u_memstream stream;
   char *text;
   size_t size;

   if (!u_memstream_open(&stream, &text, &size))
      return "";
   ir3_isa_disasm(variant->bin + 2 * first, (last + 1 - first) * sizeof(uint64_t),
                  u_memstream_get(&stream), &options);
   u_memstream_close(&stream);

   const char *listing = ralloc_asprintf(
      variant->ir, "instructions %u to %u, of which the last is at fault:\n%s", first, last, text);
   free(text);
   return listing;
}
