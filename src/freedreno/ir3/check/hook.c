/* SPDX-License-Identifier: MIT */

/* Runs the checker around the compiler's two scheduling passes, and reports a fault. */

#include "sched/check.h"
#include "sched/nir_shader.h"
#include "util/log.h"
#include "util/ralloc.h"

#include "compat.h"
#include "ir3/ir3_shader.h"
#include "snapshot.h"

struct sched_check *
ir3_check_begin(enum sched_pass pass, struct ir3_shader_variant *v, const nir_shader *nir)
{
   struct sched_check *check = sched_check_begin(v->ir, pass, sched_shader_of(nir));
   if (!check)
      return NULL;

   if (pass == SCHED_PASS_IR3) {
      check->snapshot = ir3_snapshot_take(v->ir, IR3_CHECK_BEFORE_RA);
   } else {
      check->snapshot =
         ir3_snapshot_take(v->ir, v->mergedregs ? IR3_CHECK_AFTER_RA_MERGED : IR3_CHECK_AFTER_RA);
      if (IR3_CHECK_STOCK_LOSES_WAITS && !check->strict)
         ir3_check_allow_lost_waits(check->snapshot);
   }
   ralloc_steal(check, check->snapshot);
   return check;
}

static void
show(const char *label, struct ir3_instruction *instr)
{
   if (!instr)
      return;

   struct log_stream *stream = mesa_log_streame();
   mesa_log_stream_printf(stream, "%s (serial %u): ", label, instr->serialno);
   ir3_print_instr_stream(stream, instr);
   mesa_log_stream_destroy(stream);
}

void
ir3_check_end(struct sched_check *check)
{
   if (!check)
      return;

   struct ir3_fault fault = ir3_snapshot_compare(check->snapshot);
   if (fault.rule) {
      if (check->aborts) {
         show("the instruction", fault.instr);
         show("the other", fault.other);
      }
      sched_check_fail(check, fault.rule, "%s", fault.reason);
   }
   ralloc_free(check);
}

void
ir3_check_binary(const struct ir3_shader_variant *variant, const nir_shader *nir)
{
   struct sched_check *check = sched_check_begin(NULL, SCHED_PASS_IR3_POST, sched_shader_of(nir));
   if (check && variant->bin) {
      check->name = "ir3-binary";
      const struct ir3_fault fault = ir3_binary_verify(variant);
      if (fault.rule)
         sched_check_fail(check, fault.rule, "%s\n%s", fault.reason,
                          ir3_binary_listing(variant, fault.instr));
   }
   ralloc_free(check);
}
