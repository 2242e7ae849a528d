/* SPDX-License-Identifier: MIT */

/* Runs the proof round the back end, and reports a fault. */

#include "freedreno/isa/ir3-isa.h"
#include "ir3/ir3_shader.h"
#include "sched/check.h"
#include "sched/fallback.h"
#include "sched/nir_shader.h"
#include "util/bitset.h"
#include "util/log.h"
#include "util/memstream.h"
#include "util/ralloc.h"

#include "compat.h"
#include "ir3_check.h"
#include "tests/plant.h"

#define LISTED_INSTRUCTIONS 40

/* The check has to outlive the function that starts it, so it comes between the variant and its IR
 * in ralloc's tree.
 */
void
ir3_check_begin(struct ir3_shader_variant *v, const nir_shader *nir)
{
   struct sched_check *check = sched_check_begin(v, SCHED_PASS_IR3, sched_shader_of(nir));
   if (check) {
      check->snapshot = ir3_source_take(v);
      ralloc_steal(check, v->ir);
   }
}

static struct sched_check *
check_of(const struct ir3_shader_variant *v)
{
   void *parent = ralloc_parent(v->ir);
   return parent == v ? NULL : parent;
}

static void
show(const char *label, struct ir3_instruction *instr)
{
   struct log_stream *stream = mesa_log_streame();
   mesa_log_stream_printf(stream, "%s: ", label);
   ir3_print_instr_stream(stream, instr);
   mesa_log_stream_destroy(stream);
}

static struct ir3_instruction *
first_early_reader(struct ir3 *ir)
{
   BITSET_WORD *is_defined = rzalloc_array(ir, BITSET_WORD, BITSET_WORDS(ir->instr_count + 1));

   foreach_block (block, &ir->block_list) {
      foreach_instr (instr, &block->instr_list) {
         for (unsigned n = 0; n < instr->srcs_count && instr->opc != OPC_META_PHI; n++) {
            const struct ir3_instruction *def = ssa(instr->srcs[n]);
            if (def && !BITSET_TEST(is_defined, def->serialno))
               return instr;
         }
         BITSET_SET(is_defined, instr->serialno);
      }
   }
   return NULL;
}

bool
ir3_check_schedule(const struct ir3_shader_variant *v)
{
   const struct sched_check *check = check_of(v);
   struct ir3_instruction *reader = check ? first_early_reader(v->ir) : NULL;
   if (!reader)
      return ir3_check_terminators(v);

   if (check->aborts)
      show("the instruction", reader);
   sched_check_fail(check, "use-before-definition", "it comes before a value that it reads");
   return false;
}

bool
ir3_check_terminators(const struct ir3_shader_variant *v)
{
   const struct sched_check *check = check_of(v);

   foreach_block (block, &v->ir->block_list) {
      if (check && block->successors[0] && !ir3_block_get_terminator(block)) {
         sched_check_fail(check, "control-flow", "a block does not end in its branch");
         return false;
      }
   }
   return true;
}

static void
report(const struct sched_check *check, const struct ir3_shader_variant *v, struct ir3_fault fault)
{
   struct u_memstream stream;
   char *listing = NULL;
   size_t size;

   if (check->aborts && fault.expected)
      show("the source's instruction", fault.expected);

   if (check->aborts && fault.address < v->info.sizedwords / 2 &&
       u_memstream_open(&stream, &listing, &size)) {
      const unsigned first = fault.address - MIN2(fault.address, LISTED_INSTRUCTIONS - 1);
      struct isa_decode_options options = {.gpu_id = v->compiler->gen * 100};
      fprintf(u_memstream_get(&stream), "\ninstructions %u to %u, of which the last is at fault:\n",
              first, fault.address);
      ir3_isa_disasm(v->bin + 2 * first, (fault.address + 1 - first) * sizeof(uint64_t),
                     u_memstream_get(&stream), &options);
      u_memstream_close(&stream);
   }

   sched_check_fail(check, fault.rule, "%s%s", fault.reason, listing ? listing : "");
   free(listing);
}

void
ir3_check_end(struct ir3_shader_variant *v)
{
   struct sched_check *check = check_of(v);
   if (!check)
      return;

   if (v->bin && !sched_fallback_is_due()) {
      const struct ir3_fault fault =
         (check->strict ? ir3_verify_strictly : ir3_verify)(v, check->snapshot);
      if (fault.rule)
         report(check, v, fault);
#if MESA_DEBUG
      else
         ir3_plant_faults(v, check->snapshot);
#endif
   }
   ralloc_steal(v, v->ir);
   ralloc_free(check);
}
