/* SPDX-License-Identifier: MIT */

/* Runs the checker round each order that the allocator tries and the one after it, and reports a
 * fault. */

#include "sched/check.h"
#include "sched/nir_shader.h"

#include "../elk_fs.h"
#include "elk_check.h"

sched_check *
elk_check_begin(const elk_fs_visitor *shader)
{
   /* Gen8 keeps Mesa's scheduler, and these rules are not tested on it. */
   if (shader->devinfo->ver >= 8)
      return NULL;

   sched_check *check = sched_check_begin(NULL, SCHED_PASS_ELK, sched_shader_of(shader->nir));
   /* Only the order is proved here, and Mesa's own has nothing to fall back to. */
   if (check && !check->strict && !check->aborts) {
      ralloc_free(check);
      return nullptr;
   }
   if (check)
      check->snapshot = new elk_schedule_snapshot(shader);
   return check;
}

static void
show(const elk_fs_visitor *shader, const char *label, const elk_fs_inst *inst)
{
   if (inst) {
      fprintf(stderr, "%s: ", label);
      shader->dump_instruction(inst);
   }
}

void
elk_check_end(sched_check *check)
{
   if (!check)
      return;

   const auto *snapshot = static_cast<elk_schedule_snapshot *>(check->snapshot);
   const elk_schedule_fault fault = snapshot->compare();
   if (fault.rule) {
      if (check->aborts) {
         show(snapshot->shader, "the instruction", fault.inst);
         show(snapshot->shader, "the other", fault.other);
      }
      sched_check_fail(check, fault.rule, "%s", fault.reason);
   }
   delete snapshot;
   ralloc_free(check);
}
