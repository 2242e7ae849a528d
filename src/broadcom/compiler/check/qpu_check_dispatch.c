/* SPDX-License-Identifier: MIT */

/* The rules that hold the binary to what the driver tells the hardware about it. */

#include "qpu_check_program.h"

#include "util/macros.h"

/* Exactly one switch is marked as the last, and it runs once. Returns the instruction that follows
 * its slots in `last_section`.
 */
static bool
check_last_switch(struct qc_program *p, unsigned *last_section)
{
   bool is_last = p->binary->starts_in_last_section;

   for (unsigned ip = 0; ip < p->size; ip++) {
      if (!p->code[ip].switches)
         continue;
      if (is_last)
         return qc_fail(p, "last-switch", ip, "a switch in the last thread section");
      is_last = p->code[ip].switches_last;
      *last_section = ip + QC_THRSW_SLOTS + 1;
   }
   if (!is_last)
      return qc_fail(p, "last-switch", p->thread_end_ip, "no switch is marked as the last");

   const unsigned ip = *last_section - QC_THRSW_SLOTS - 1;
   for (unsigned b = 0; b < p->num_blocks && *last_section; b++) {
      const unsigned to = p->blocks[b].taken, home = p->block_of[ip];
      if (to != QC_NO_BLOCK && (b < home ? to > home : to <= home))
         return qc_fail(p, "last-switch", ip, "a branch skips or repeats the last switch");
   }
   return true;
}

/* Reads of the tile buffer wait for the switch that takes the lock, and writes for the last. */
static bool
check_scoreboard(struct qc_program *p, unsigned last_section)
{
   bool is_locked = false;

   for (unsigned ip = 0; ip < p->size; ip++) {
      const bool is_last = last_section && ip >= last_section;
      is_locked |= is_last || (p->binary->locks_on_first_thrsw && ip > QC_THRSW_SLOTS &&
                               p->code[ip - QC_THRSW_SLOTS - 1].switches);
      if (p->code[ip].traits & ((is_locked ? 0 : QC_TLB_READ) | (is_last ? 0 : QC_TLB_WRITE)))
         return qc_fail(p, "scoreboard", ip, "TLB access before the switch that locks it");
   }
   return true;
}

/* A barrier holds each batch's thread until the whole supergroup has arrived. The drivers put a
 * second work group in a supergroup only if that leaves half of the threads free, so it is enough
 * that one fits.
 */
static bool
check_residency(struct qc_program *p)
{
   const unsigned threads = p->binary->threads;
   if (threads != 2 && threads != 4)
      return qc_fail(p, "residency", 0, "the hardware runs two or four threads on a QPU");

   const unsigned batches = DIV_ROUND_UP(p->binary->work_group_size, QC_LANES);
   for (unsigned ip = 0; ip < p->size && batches > p->devinfo->qpu_count * threads; ip++) {
      if (p->code[ip].alu[0].op == V3D_QPU_A_BARRIERID)
         return qc_fail(p, "residency", ip,
                        "the work group has more batches than there are threads");
   }
   return true;
}

bool
qc_check_dispatch(struct qc_program *p)
{
   unsigned last_section = 0;
   return check_residency(p) && check_last_switch(p, &last_section) &&
          check_scoreboard(p, last_section);
}
