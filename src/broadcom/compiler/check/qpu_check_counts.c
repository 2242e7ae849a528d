/* SPDX-License-Identifier: MIT */

/* The rules that count: words in the TMU's output FIFO, and stalls. They run last, and rely on the
 * binary making the source's lookups in the source's order.
 */

#include "qpu_check_program.h"

#include "util/bitscan.h"
#include "util/ralloc.h"

#define TMU_FIFO_WORDS 16 /* shared between the threads */

/* Lists the words that each lookup returns, last lookup first. A spill claims a word that it never
 * returns, so no lookup is granted more than the ldtmus after it have left.
 */
static unsigned
list_lookup_words(const struct qc_program *p, uint8_t *words)
{
   unsigned count = 0, unclaimed = 0;

   for (unsigned i = p->blocks[p->num_blocks - 1].source_end; i-- > 0;) {
      const struct qc_instr *instr = &p->source_code[i];
      unclaimed += !!(instr->traits & QC_LDTMU);
      if (!(instr->traits & QC_TMU_LOOKUP))
         continue;

      const uint32_t claim = p->source->instrs[i].ldtmu_count;
      const bool is_general = qc_writes(instr, QC_PORT + V3D_QPU_WADDR_TMUA) ||
                              qc_writes(instr, QC_PORT + V3D_QPU_WADDR_TMUAU);
      words[count] = MIN2(is_general ? claim : (unsigned)util_bitcount(claim), unclaimed);
      unclaimed -= words[count++];
   }
   return count;
}

bool
qc_check_tmu_fifo(struct qc_program *p)
{
   uint8_t *words = ralloc_array(p->mem_ctx, uint8_t, p->blocks[p->num_blocks - 1].source_end);
   unsigned lookups_left = list_lookup_words(p, words);
   const int capacity = TMU_FIFO_WORDS / (int)p->source->threads;
   int queued = 0;
   bool result_is_waiting = false;

   for (unsigned ip = 0; ip < p->size; ip++) {
      const bool is_copy = ip >= p->blocks[p->block_of[ip]].own_end;
      const uint32_t traits = is_copy ? 0 : p->code[ip].traits;
      const int taken = !!(traits & QC_LDTMU);

      /* An ldtmu makes room for a lookup beside it only if it cannot stall, which is known only
       * of the first one after a switch.
       */
      if (traits & QC_TMU_LOOKUP) {
         queued += words[--lookups_left];
         if (queued - (result_is_waiting ? taken : 0) > capacity)
            return qc_fail(p, "tmu-fifo", ip, "the lookup can overflow the TMU's output FIFO");
      }

      queued -= taken;
      result_is_waiting &= !taken;
      result_is_waiting |= ip >= QC_THRSW_SLOTS && p->code[ip - QC_THRSW_SLOTS].switches;
   }
   return true;
}

/* Reading an SFU result in the very next instruction stalls. Copies in delay slots are counted
 * where they came from. Mesa's scheduler counts no stall across a branch, and ours makes none.
 */
bool
qc_check_stalls(struct qc_program *p)
{
   unsigned stalls = 0;

   for (unsigned ip = 0; ip < p->size; ip++) {
      const struct qc_block *block = &p->blocks[p->block_of[ip]];
      const unsigned result = p->code[ip].alu[0].dest;
      if (!(p->code[ip].traits & QC_SFU_OP) || result >= QC_R0 || ip >= block->own_end)
         continue;
      if (block->source_branch && ip + 1 == block->own_end)
         continue;

      unsigned next[2];
      bool stalled = false;
      for (unsigned i = qc_next_ips(p, ip, next); i-- > 0;)
         stalled |= qc_reads(&p->code[next[i]], result);

      if (stalled && ++stalls > p->binary->reported_stalls)
         return qc_fail(p, "stall-count", ip, "more stalls than the scheduler reported");
   }
   return true;
}
