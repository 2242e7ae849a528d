/* SPDX-License-Identifier: MIT */

/* Sequences that no known rule forbids, but that no GPU is known to have run. Our scheduler is held
 * to these. Mesa's is not: whatever it emits, boards have run.
 */

#include "qpu_check_program.h"

#define PORT_COUNT 64

/* For each port, the operations that the source itself writes it with. */
struct port_writers {
   BITSET_DECLARE(ops, 2 * QC_MUL);
   bool by_add_alu;
};

static bool
writes_tmu_or_tlb(const struct qc_alu *alu)
{
   return alu->dest >= QC_PORT &&
          (qc_port_traits(alu->dest - QC_PORT) & (QC_TMU_WRITE | QC_TLB_WRITE));
}

static void
find_port_writers(const struct qc_program *p, struct port_writers writers[PORT_COUNT])
{
   for (unsigned i = 0; i < p->blocks[p->num_blocks - 1].source_end; i++) {
      for (unsigned unit = 0; unit < 2; unit++) {
         const struct qc_alu *alu = &p->source_code[i].alu[unit];
         if (writes_tmu_or_tlb(alu)) {
            BITSET_SET(writers[alu->dest - QC_PORT].ops, alu->op);
            writers[alu->dest - QC_PORT].by_add_alu |= unit == 0;
         }
      }
   }
}

/* The add ALU of 4.2 has no mov. */
static bool
is_move(const struct qc_alu *alu)
{
   const struct qc_operand *a = &alu->src[0], *b = &alu->src[1];
   return alu->op == V3D_QPU_A_MOV ||
          (alu->op == V3D_QPU_A_OR && a->place == b->place && a->immediate == b->immediate);
}

static bool
check_port_write(struct qc_program *p, unsigned ip, unsigned unit,
                 const struct port_writers writers[PORT_COUNT])
{
   const struct qc_alu *alu = &p->code[ip].alu[unit];
   const unsigned port = alu->dest - QC_PORT;
   if (!writes_tmu_or_tlb(alu))
      return true;

   const bool is_address = port == V3D_QPU_WADDR_TMUA || port == V3D_QPU_WADDR_TMUAU;
   if (!is_move(alu) && !(is_address && alu->op == V3D_QPU_A_ADD) &&
       !BITSET_TEST(writers[port].ops, alu->op))
      return qc_fail(p, "untried-port-write", ip, "arithmetic goes straight to the TMU or the TLB");

   const bool is_for_memory =
      is_address || port == V3D_QPU_WADDR_TMUD || port == V3D_QPU_WADDR_TMUC;
   if (p->devinfo->ver < 71 && unit == 0 && !is_for_memory && !writers[port].by_add_alu)
      return qc_fail(p, "untried-port-write", ip, "the add ALU writes to a lookup or the TLB");
   return true;
}

static bool
check_add_destination(struct qc_program *p, unsigned ip)
{
   const struct qc_alu *add = &p->code[ip].alu[0];

   if (is_move(add) && add->dest == QC_PORT + V3D_QPU_WADDR_UNIFA)
      return qc_fail(p, "untried-destination", ip, "the add ALU moves into unifa");
   if (p->devinfo->ver < 71 && add->op == V3D_QPU_A_TMUWT && add->dest < QC_R0)
      return qc_fail(p, "untried-destination", ip, "tmuwt writes the register file");
   return true;
}

static bool
check_pairing(struct qc_program *p, unsigned ip)
{
   const struct qc_instr *instr = &p->code[ip];
   const uint32_t signals = QC_TAKES_UNIFORM | QC_LDUNIFA | QC_LDVARY | QC_LDTMU | QC_TLB_READ;

   if ((instr->traits & QC_LDVARY) && (instr->traits & (QC_TLB_WRITE | QC_WRITES_UNIFA)))
      return qc_fail(p, "untried-pairing", ip, "ldvary beside a write of the TLB or unifa");
   if ((instr->traits & QC_SETMSF) && (instr->sig.thrsw || (instr->traits & signals)))
      return qc_fail(p, "untried-pairing", ip, "setmsf beside a signal");
   if ((instr->traits & QC_TLB_WRITE) && (instr->traits & QC_WRITES_UNIFA))
      return qc_fail(p, "untried-pairing", ip, "writes both the TLB and unifa");
   if ((instr->traits & (QC_SYNC_BY_ADD | QC_SYNC_BY_MUL)) && (instr->traits & QC_WRITES_UNIFA))
      return qc_fail(p, "untried-pairing", ip, "a barrier beside a write of unifa");
   if ((instr->traits & QC_VPMWT) && (instr->traits & (QC_TAKES_UNIFORM | QC_LDUNIFA)))
      return qc_fail(p, "untried-pairing", ip, "vpmwt beside a uniform load");
   return true;
}

static bool
uses_flags(const struct qc_alu *alu)
{
   return alu->cond || alu->push || alu->update || qc_op_reads_flags(alu->op);
}

static bool
check_slot(struct qc_program *p, unsigned ip)
{
   const struct qc_block *block = &p->blocks[p->block_of[ip]];
   const struct qc_instr *instr = &p->code[ip];
   const unsigned tmud = QC_PORT + V3D_QPU_WADDR_TMUD;

   if (block->source_branch && ip + QC_BRANCH_SLOTS >= block->end &&
       ((instr->traits & (QC_SFU_OP | QC_VPM_ACCESS | QC_VPMWT)) || instr->alu[0].dest == tmud ||
        instr->alu[1].dest == tmud))
      return qc_fail(p, "untried-slot", ip, "the SFU, the VPM or tmud in a branch slot");

   if (p->devinfo->ver < 71 && ip >= QC_THRSW_SLOTS && p->code[ip - QC_THRSW_SLOTS].switches &&
       (instr->traits & QC_LDTMU))
      return qc_fail(p, "untried-slot", ip, "ldtmu in the last slot of a thrsw");

   for (unsigned slot = 1; slot <= MIN2(ip, QC_THRSW_SLOTS); slot++) {
      if (p->code[ip - slot].switches && (instr->traits & QC_VPMWT))
         return qc_fail(p, "untried-slot", ip, "vpmwt in the slots of a thrsw");
   }

   if (ip < p->thread_end_ip)
      return true;
   if (p->devinfo->ver < 71 && (instr->traits & QC_LDTMU))
      return qc_fail(p, "untried-slot", ip, "ldtmu at the thread end");
   if (ip > p->thread_end_ip && (instr->traits & QC_LDUNIFA))
      return qc_fail(p, "untried-slot", ip, "ldunifa in the slots of the thread end");
   if (uses_flags(&instr->alu[0]) || uses_flags(&instr->alu[1]))
      return qc_fail(p, "untried-slot", ip, "uses the flags at the thread end");
   return true;
}

static bool
writes_part_of_rf0(const struct qc_instr *instr)
{
   for (unsigned unit = 0; unit < 2; unit++) {
      const struct qc_alu *alu = &instr->alu[unit];
      if (alu->dest == 0 && (alu->cond || alu->pack))
         return true;
   }
   return false;
}

static bool
check_implicit_rf0(struct qc_program *p, unsigned ip)
{
   unsigned next[2];

   for (unsigned i = p->code[ip].implicit_dest == 0 ? qc_next_ips(p, ip, next) : 0; i-- > 0;) {
      if (writes_part_of_rf0(&p->code[next[i]]) && !qc_reads(&p->code[next[i]], 0))
         return qc_fail(p, "untried-rf0-write", next[i], "writes part of a uniform just loaded");
   }
   return true;
}

/* The read comes just before ldvary's late write replaces the uniform. */
static bool
check_uniform_under_ldvary(struct qc_program *p, const struct qc_block *block)
{
   const unsigned place = qc_implicit_place(p->devinfo);
   bool holds_uniform = false;

   for (unsigned ip = block->start; ip < block->end; ip++) {
      const struct qc_instr *instr = &p->code[ip];
      const bool follows_ldvary = ip > block->start && (instr[-1].traits & QC_LDVARY);

      if (holds_uniform && follows_ldvary && qc_reads(instr, place))
         return qc_fail(p, "untried-uniform-read", ip, "reads a uniform that ldvary is replacing");
      if (follows_ldvary || qc_writes(instr, place))
         holds_uniform = false;
      holds_uniform |= instr->implicit_dest == place;
   }
   return true;
}

bool
qc_check_untried(struct qc_program *p)
{
   struct port_writers writers[PORT_COUNT] = {0};
   find_port_writers(p, writers);

   for (unsigned ip = 0; ip < p->size; ip++) {
      if (!check_pairing(p, ip) || !check_slot(p, ip) || !check_implicit_rf0(p, ip) ||
          !check_add_destination(p, ip) || !check_port_write(p, ip, 0, writers) ||
          !check_port_write(p, ip, 1, writers))
         return false;
   }
   for (unsigned b = 0; b < p->num_blocks; b++) {
      if (!check_uniform_under_ldvary(p, &p->blocks[b]))
         return false;
   }
   return true;
}
