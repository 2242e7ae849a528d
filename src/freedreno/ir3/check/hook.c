/* SPDX-License-Identifier: MIT */

/* Runs the checker around the compiler's two scheduling passes, and reports a fault. */

#include "ir3/ir3_shader.h"
#include "sched/check.h"
#include "util/log.h"
#include "util/ralloc.h"

#include "snapshot.h"

struct ir3_snapshot *
ir3_check_begin_sched(struct ir3 *ir)
{
   return sched_check_enabled() ? ir3_snapshot_take(ir, IR3_CHECK_BEFORE_RA) : NULL;
}

struct ir3_snapshot *
ir3_check_begin_postsched(struct ir3 *ir, bool merged_registers)
{
   if (!sched_check_enabled())
      return NULL;
   return ir3_snapshot_take(ir, merged_registers ? IR3_CHECK_AFTER_RA_MERGED : IR3_CHECK_AFTER_RA);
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
ir3_check_end(struct ir3_snapshot *snapshot)
{
   if (!snapshot)
      return;

   struct ir3_fault fault = ir3_snapshot_compare(snapshot);
   if (fault.rule) {
      show("the instruction", fault.instr);
      show("the other", fault.other);
      sched_check_fail(snapshot->stage == IR3_CHECK_BEFORE_RA ? "ir3" : "ir3-post", fault.rule,
                       "%s", fault.reason);
   }
   ralloc_free(snapshot);
}

void
ir3_check_binary(const struct ir3_shader_variant *variant)
{
   if (!sched_check_enabled() || !variant->bin)
      return;

   const struct ir3_fault fault = ir3_binary_verify(variant);
   if (fault.rule)
      sched_check_fail("ir3-binary", fault.rule, "%s\n%s", fault.reason,
                       ir3_binary_listing(variant, fault.instr));
}
