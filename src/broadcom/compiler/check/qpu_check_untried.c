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
uses_flags(const struct qc_alu *alu)
{
   return alu->cond || alu->push || alu->update || qc_op_reads_flags(alu->op);
}

static bool
reads_flags(const struct qc_alu *alu)
{
   return alu->cond || alu->update || qc_op_reads_flags(alu->op);
}

static bool
reads_thread_state(const struct qc_alu *alu)
{
   /* clang-format off */
   switch (alu->op) {
   case V3D_QPU_A_TIDX: case V3D_QPU_A_EIDX: case V3D_QPU_A_IID: case V3D_QPU_A_SAMPID:
   case V3D_QPU_A_XCD: case V3D_QPU_A_YCD: case V3D_QPU_A_FXCD: case V3D_QPU_A_FYCD:
   case V3D_QPU_A_REVF:
      return true;
   default:
      return qc_op_reads_flags(alu->op);
   }
   /* clang-format on */
}

static bool
is_derivative(const struct qc_alu *alu)
{
   return alu->op == V3D_QPU_A_FDX || alu->op == V3D_QPU_A_FDY;
}

static bool
reads_rtop(const struct qc_alu *alu)
{
   return alu->op == QC_MUL + V3D_QPU_M_UMUL24;
}

/* A derivative, a wide product, or a read of the thread's state or of its sample mask. */
static bool
is_unusual(const struct qc_instr *instr)
{
   return is_derivative(&instr->alu[0]) || reads_thread_state(&instr->alu[0]) ||
          instr->alu[0].op == V3D_QPU_A_MSF || reads_rtop(&instr->alu[1]);
}

static bool
uses_rtop(const struct qc_instr *instr)
{
   return reads_rtop(&instr->alu[1]) || instr->alu[1].op == QC_MUL + V3D_QPU_M_MULTOP;
}

static bool
check_pairing(struct qc_program *p, unsigned ip)
{
   const struct qc_instr *instr = &p->code[ip];
   const struct qc_alu *add = &instr->alu[0];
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
   if (p->devinfo->ver >= 71 && instr->sig.ldunifa &&
       ((instr->traits & (QC_VPM_ACCESS | QC_VPM_LOAD)) == QC_VPM_ACCESS ||
        reads_rtop(&instr->alu[1])))
      return qc_fail(p, "untried-pairing", ip, "ldunifa into rf0 beside umul24 or a VPM store");
   if ((instr->traits & QC_SETMSF) && reads_flags(&instr->alu[1]))
      return qc_fail(p, "untried-pairing", ip, "setmsf beside a read of the flags");
   if (add->op == V3D_QPU_A_MSF &&
       (uses_rtop(instr) || (instr->traits & (QC_WRITES_UNIFA | QC_LDUNIFA))))
      return qc_fail(p, "untried-pairing", ip, "msf beside a wide product or a use of unifa");
   if (reads_thread_state(add) && (instr->traits & (QC_LDUNIFA | QC_TLB_WRITE | QC_TMU_LOOKUP)) &&
       add->dest < QC_PORT)
      return qc_fail(p, "untried-pairing", ip,
                     "an index or a position beside a peripheral's access");
   if (p->devinfo->ver < 71 && uses_rtop(instr) && add->dest >= QC_PORT &&
       ((instr->traits & QC_TLB_WRITE) || add->dest == QC_PORT + V3D_QPU_WADDR_TMUD))
      return qc_fail(p, "untried-pairing", ip, "a wide product beside a write of tmud or the TLB");
   return true;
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

   if (block->source_branch && ip + QC_BRANCH_SLOTS >= block->end &&
       (is_unusual(instr) || (block->fallthrough != QC_NO_BLOCK &&
                              (reads_flags(&instr->alu[0]) || reads_flags(&instr->alu[1])))))
      return qc_fail(p, "untried-slot", ip,
                     "more than plain arithmetic on an ALU in a branch slot");

   if (ip >= QC_THRSW_SLOTS && p->code[ip - QC_THRSW_SLOTS].switches &&
       reads_thread_state(&instr->alu[0]))
      return qc_fail(p, "untried-slot", ip, "an index or a position in the last slot of a thrsw");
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
   if (is_unusual(instr) || uses_rtop(instr))
      return qc_fail(p, "untried-slot", ip, "more than plain arithmetic at the thread end");
   if (p->devinfo->ver >= 71 && ip == p->thread_end_ip && (instr->traits & QC_TMUWT))
      return qc_fail(p, "untried-slot", ip, "tmuwt beside the thread end");
   return true;
}

/* Where a register's new value comes from. */
enum origin {
   FROM_ARITHMETIC = 1 << 0,
   FROM_UNIFORMS = 1 << 1,
   FROM_UNIFA = 1 << 2,
   FROM_TMU_OR_TLB = 1 << 3,
   FROM_VARYING = 1 << 4,
   /* No GPU has overwritten these unread while they were fresh. */
   FROM_PRODUCT = 1 << 5,
   FROM_DERIVATIVE = 1 << 6,
   FROM_STATE = 1 << 7,
   FROM_SFU_OR_VPM = 1 << 8,
};

static enum origin
origin_of(const struct qc_instr *instr, unsigned place)
{
   const struct qc_alu *add = &instr->alu[0];

   if (add->dest == place) {
      if (instr->traits & (QC_SFU_OP | QC_VPM_LOAD))
         return FROM_SFU_OR_VPM;
      if (reads_thread_state(add) || add->op == V3D_QPU_A_MSF)
         return FROM_STATE;
      return is_derivative(add) ? FROM_DERIVATIVE : FROM_ARITHMETIC;
   }
   if (instr->alu[1].dest == place)
      return reads_rtop(&instr->alu[1]) ? FROM_PRODUCT : FROM_ARITHMETIC;
   if (instr->implicit_dest == place || instr->sig.ldunifrf || instr->sig.ldunifarf)
      return instr->traits & QC_LDUNIFA ? FROM_UNIFA : FROM_UNIFORMS;
   return instr->traits & QC_LDVARY ? FROM_VARYING : FROM_TMU_OR_TLB;
}

/* The origins that have never fed this operation while their result was fresh. */
static unsigned
untried_origins(const struct qc_instr *instr, unsigned unit)
{
   const struct qc_alu *alu = &instr->alu[unit];
   const unsigned port = alu->dest - QC_PORT;
   const uint32_t traits = (alu->dest >= QC_PORT ? qc_port_traits(port) : 0) |
                           (unit ? 0 : instr->traits & (QC_VPM_ACCESS | QC_VPM_LOAD | QC_SETMSF));
   const bool is_address = port == V3D_QPU_WADDR_TMUA || port == V3D_QPU_WADDR_TMUAU;

   if (traits & QC_VPM_LOAD)
      return ~(unsigned)FROM_UNIFORMS;
   if (traits & (QC_WRITES_UNIFA | QC_SETMSF))
      return ~(unsigned)(FROM_UNIFORMS | FROM_ARITHMETIC);
   if (traits & QC_TMU_LOOKUP)
      return FROM_STATE | FROM_SFU_OR_VPM | FROM_DERIVATIVE | FROM_UNIFA |
             (is_address ? 0 : FROM_UNIFORMS);
   if (traits & (QC_VPM_ACCESS | QC_TLB_WRITE))
      return FROM_STATE | FROM_VARYING;
   if (reads_rtop(alu))
      return FROM_UNIFORMS;
   return is_derivative(alu) ? FROM_SFU_OR_VPM : 0;
}

/* What `user` does to the result that the instruction `distance` before it left in `place`. */
static bool
check_use(struct qc_program *p, const struct qc_instr *producer, unsigned place, unsigned user,
          unsigned distance)
{
   const struct qc_instr *instr = &p->code[user];
   const enum origin origin = origin_of(producer, place);
   const bool is_fresh = distance == 1 || origin == FROM_SFU_OR_VPM;

   for (unsigned unit = 0; unit < 2; unit++) {
      const struct qc_alu *alu = &instr->alu[unit];

      for (unsigned i = 0; is_fresh && i < alu->num_srcs; i++) {
         if (alu->src[i].place == place && (origin & untried_origins(instr, unit)))
            return qc_fail(p, "untried-read", user, "no GPU has read such a result so soon");
      }
      if (producer->implicit_dest == place && alu->dest == place && (alu->cond || alu->pack) &&
          !qc_reads(instr, place))
         return qc_fail(p, "untried-rf0-write", user, "writes part of a uniform just loaded");
   }

   if (is_fresh && origin >= FROM_PRODUCT && !qc_reads(instr, place) &&
       (qc_writes(instr, place) || instr->implicit_dest == place))
      return qc_fail(p, "untried-overwrite", user, "no GPU has overwritten such a result so soon");
   return true;
}

/* Follows each result for two instructions, or until one of them touches it. */
static bool
check_results(struct qc_program *p, unsigned ip)
{
   const struct qc_instr *producer = &p->code[ip];
   const unsigned places[] = {producer->alu[0].dest, producer->alu[1].dest, producer->signal_dest,
                              producer->implicit_dest};
   unsigned first[2], second[2];
   const unsigned ways = qc_next_ips(p, ip, first);

   for (unsigned n = 0; n < ARRAY_SIZE(places); n++) {
      for (unsigned i = 0; places[n] <= QC_R5 && i < ways; i++) {
         const struct qc_instr *next = &p->code[first[i]];
         if (!check_use(p, producer, places[n], first[i], 1))
            return false;
         if (qc_reads(next, places[n]) || qc_writes(next, places[n]) ||
             next->implicit_dest == places[n])
            continue;

         for (unsigned j = qc_next_ips(p, first[i], second); j-- > 0;) {
            if (!check_use(p, producer, places[n], second[j], 2))
               return false;
         }
      }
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
      if (!check_pairing(p, ip) || !check_slot(p, ip) || !check_results(p, ip) ||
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
