/* SPDX-License-Identifier: MIT */

/* The rules that need no values: what one instruction may hold, how far apart two must be on every
 * path, and what may sit in the slots of a thread switch or of the thread end.
 */

#include "qpu_check_program.h"

#include "util/bitscan.h"

#define UNIFA_DELAY    3
#define SFU_PORT_DELAY 2
#define LONGEST_DELAY  UNIFA_DELAY

#define TLB_ACCESS (QC_TLB_READ | QC_TLB_WRITE)
#define SYNC       (QC_SYNC_BY_ADD | QC_SYNC_BY_MUL)

static bool
is_v42(const struct qc_program *p)
{
   return p->devinfo->ver < 71;
}

static bool
peripherals_can_pair(const struct qc_program *p, const struct qc_instr *instr)
{
   /* The ports share one write path with TLB reads and, on 4.2, with TMU reads. */
   const uint32_t on_write_path = QC_TLB_READ | (is_v42(p) ? QC_LDTMU : 0);
   if (instr->num_port_writes + util_bitcount(instr->traits & on_write_path) > 1)
      return false;

   uint32_t exclusive = QC_TMU_WRITE | QC_WRTMUC | QC_SYNC_BY_ADD | QC_TLB_READ | QC_SFU_OP |
                        QC_SFU_PORT | QC_VPM_ACCESS;
   if (is_v42(p))
      exclusive |= QC_TLB_WRITE | QC_LDTMU | QC_TMUWT | QC_VPMWT;

   const uint32_t used = instr->traits & exclusive;
   if (used == (QC_TMU_WRITE | QC_WRTMUC))
      return !(instr->traits & QC_TMUC_WRITE);
   return used == (QC_LDTMU | QC_VPM_ACCESS) || util_bitcount(used) <= 1;
}

static bool
check_registers(struct qc_program *p, unsigned ip)
{
   const struct qc_instr *instr = &p->code[ip];
   const struct qc_alu *add = &instr->alu[0], *mul = &instr->alu[1];

   /* Four threads get half a register file each. */
   const unsigned file_size = p->binary->threads == 4 ? QC_R0 / 2 : QC_R0;
   const unsigned places[] = {add->dest,         mul->dest,         instr->signal_dest,
                              add->src[0].place, add->src[1].place, mul->src[0].place,
                              mul->src[1].place};
   for (unsigned i = 0; i < ARRAY_SIZE(places); i++) {
      if (places[i] >= file_size && places[i] < QC_R0)
         return qc_fail(p, "register-range", ip, "the register belongs to another thread");
   }

   const bool loads_uniform = instr->sig.ldunifrf || instr->sig.ldunifarf;
   if (add->dest == QC_R5 || mul->dest == QC_R5 || (instr->signal_dest == QC_R5 && !loads_uniform))
      return qc_fail(p, "register-class", ip, "r5 cannot hold a value for each lane");
   if ((instr->traits & QC_SFU_OP) && add->dest >= QC_R0 && add->dest <= QC_R5)
      return qc_fail(p, "register-class", ip, "an SFU operation cannot write an accumulator");
   return true;
}

/* Only a test of all or of any lanes consults the sample mask. */
static bool
branch_reads_sample_mask(const struct qc_instr *instr)
{
   return (instr->traits & QC_BRANCH) && instr->branch.msfign != V3D_QPU_MSFIGN_NONE &&
          instr->branch.cond >= V3D_QPU_BRANCH_COND_ALLA;
}

static bool
check_pair(struct qc_program *p, uint32_t earlier, unsigned ip, unsigned distance)
{
   const struct qc_instr *instr = &p->code[ip];
   const unsigned implicit = qc_implicit_place(p->devinfo);

   if ((earlier & QC_WRITES_UNIFA) && (instr->traits & (QC_LDUNIFA | QC_BRANCH)))
      return qc_fail(p, "unifa-delay", ip, "ldunifa or a branch in the three slots after unifa");

   if ((earlier & QC_LDVARY) && distance == 1 &&
       (qc_writes(instr, implicit) || instr->implicit_dest == implicit))
      return qc_fail(p, "ldvary-clash", ip, "writes r5/rf0 just as the previous ldvary does");

   if ((earlier & QC_SETMSF) && distance == 1 && is_v42(p) && branch_reads_sample_mask(instr))
      return qc_fail(p, "setmsf-branch", ip, "the branch reads the mask straight after setmsf");

   if ((earlier & QC_SFU_PORT) && distance <= SFU_PORT_DELAY) {
      const bool writes_r4 = qc_writes(instr, QC_R4) || (instr->traits & QC_SFU_PORT);
      if (qc_reads(instr, QC_R4) || (writes_r4 && distance < SFU_PORT_DELAY))
         return qc_fail(p, "sfu-delay", ip, "uses r4 before the SFU has written it");
   }
   return true;
}

/* A path forks at most once in so few steps, since branches are further apart. */
static bool
check_followers(struct qc_program *p, uint32_t earlier, unsigned ip, unsigned distance)
{
   unsigned next[2];
   const unsigned count = distance <= LONGEST_DELAY ? qc_next_ips(p, ip, next) : 0;

   for (unsigned i = 0; i < count; i++) {
      if (!check_pair(p, earlier, next[i], distance) ||
          !check_followers(p, earlier, next[i], distance + 1))
         return false;
   }
   return true;
}

/* The result lands an instruction late, and only a read waits for it. */
static bool
check_late_result(struct qc_program *p, unsigned ip)
{
   const unsigned result = p->code[ip].alu[0].dest;
   unsigned next[2];

   for (unsigned i = result <= QC_R5 ? qc_next_ips(p, ip, next) : 0; i-- > 0;) {
      const struct qc_instr *follower = &p->code[next[i]];
      if ((qc_writes(follower, result) || follower->implicit_dest == result) &&
          !qc_reads(follower, result))
         return qc_fail(p, p->code[ip].traits & QC_SFU_OP ? "sfu-overwrite" : "ldvpm-overwrite",
                        next[i], "overwrites the previous result, which may land after it");
   }
   return true;
}

/* Slot 0 is the instruction that carries the signal. */
static bool
check_switch_slot(struct qc_program *p, unsigned thrsw_ip, unsigned slot)
{
   const unsigned ip = thrsw_ip + slot;
   const uint32_t traits = p->code[ip].traits;

   if (traits & QC_BRANCH)
      return qc_fail(p, "thrsw-slot", ip, "a branch in the slots of a thrsw");
   if (traits & QC_WRITES_UNIFA)
      return qc_fail(p, "thrsw-slot", ip, "the thread switches within three slots of unifa");
   if (slot > 0 && (traits & (is_v42(p) ? QC_SFU_PORT : QC_SFU_OP)))
      return qc_fail(p, "thrsw-slot", ip, "the SFU's result would reach the next thread");
   if (slot >= (is_v42(p) ? 1 : 2) && (traits & QC_LDVARY))
      return qc_fail(p, "thrsw-slot", ip, "ldvary's late write would reach the next thread");

   /* Blocks are proved as if a pending switch happened at their end. That holds only if the
    * instructions that it really waits for do not care on which side of it they are.
    */
   const uint32_t cares = QC_WRITES_VOLATILE | QC_TMU_WRITE | QC_WRTMUC | QC_LDTMU | QC_TMUWT |
                          QC_SFU_PORT | TLB_ACCESS | SYNC;
   if (p->block_of[ip] != p->block_of[thrsw_ip] && (traits & cares))
      return qc_fail(p, "thrsw-slot", ip, "must follow the switch that the previous block began");
   return true;
}

static bool
check_end_slot(struct qc_program *p, unsigned slot)
{
   const unsigned ip = p->thread_end_ip + slot;
   const struct qc_instr *instr = &p->code[ip];
   const bool alu_writes_rf = instr->alu[0].dest < QC_R0 || instr->alu[1].dest < QC_R0;

   /* This also keeps the TLB's Z write, which takes a uniform, out of the last instruction. */
   if (slot > 0 && (instr->traits & QC_TAKES_UNIFORM))
      return qc_fail(p, "thread-end-slot", ip, "takes a uniform after the thread end");
   if (instr->traits & QC_LDVARY)
      return qc_fail(p, "thread-end-slot", ip, "ldvary at the thread end");
   if (is_v42(p) && (instr->traits & QC_VPMWT))
      return qc_fail(p, "thread-end-slot", ip, "vpmwt at the thread end");
   if (is_v42(p) && slot == QC_THRSW_SLOTS && (instr->traits & QC_TMUWT))
      return qc_fail(p, "thread-end-slot", ip, "tmuwt in the last instruction (GFXH-1625)");
   if (is_v42(p) ? alu_writes_rf || (instr->traits & QC_SIGNAL_WRITES_RF) : alu_writes_rf && !slot)
      return qc_fail(p, "thread-end-slot", ip, "writes the register file at the thread end");

   const unsigned first_payload = is_v42(p) ? 0 : 2, last_payload = is_v42(p) ? 2 : 3;
   for (unsigned rf = first_payload; rf <= last_payload; rf++) {
      if (qc_reads(instr, rf) || qc_writes(instr, rf))
         return qc_fail(p, "thread-end-slot", ip, "uses a register of the next shader's payload");
   }
   return true;
}

static bool
starts_switch(const struct qc_program *p, unsigned ip)
{
   return p->code[ip].switches || ip == p->thread_end_ip;
}

/* On 7.1, an implicit write of rf0 that coincides with a signal's write to the register file is
 * parked, and is lost if the section also ends on a signal's write to the register file.
 */
static bool
check_parked_rf0(struct qc_program *p)
{
   bool parked = false;

   for (unsigned ip = 0; ip < p->size; ip++) {
      const struct qc_instr *instr = &p->code[ip];
      const bool signal_writes = instr->traits & QC_SIGNAL_WRITES_RF;
      const bool lands = instr->implicit_dest == 0 || (ip && (instr[-1].traits & QC_LDVARY));

      /* A new ldvary supersedes whatever lands beside it. */
      if (qc_writes(instr, 0))
         parked = false;
      else if (lands && signal_writes && !(instr->traits & QC_LDVARY))
         parked = true;

      if (ip >= QC_THRSW_SLOTS && starts_switch(p, ip - QC_THRSW_SLOTS)) {
         if (parked && signal_writes)
            return qc_fail(p, "rf0-switch", ip, "this signal's write loses rf0 at the switch");
         parked = false;
      }
   }
   return true;
}

static bool
check_instruction(struct qc_program *p, unsigned ip)
{
   const struct qc_instr *instr = &p->code[ip];

   if (!peripherals_can_pair(p, instr))
      return qc_fail(p, "peripheral-pairing", ip, "these accesses cannot share an instruction");
   if (!check_registers(p, ip))
      return false;

   const uint32_t delayed = instr->traits & (QC_WRITES_UNIFA | QC_LDVARY | QC_SETMSF | QC_SFU_PORT);
   if (delayed && !check_followers(p, delayed, ip, 1))
      return false;
   if ((instr->traits & (QC_SFU_OP | QC_VPM_LOAD)) && !check_late_result(p, ip))
      return false;

   /* Blocks are proved as if ldvary's late write had landed by their end. */
   if ((instr->traits & QC_LDVARY) && ip + 1 < p->size && p->block_of[ip + 1] != p->block_of[ip] &&
       qc_reads(instr + 1, qc_implicit_place(p->devinfo)))
      return qc_fail(p, "ldvary-delay", ip + 1, "reads r5/rf0 before the previous block's ldvary");

   for (unsigned slot = 0; slot <= QC_THRSW_SLOTS && starts_switch(p, ip); slot++) {
      if (!check_switch_slot(p, ip, slot))
         return false;
   }
   return ip < p->thread_end_ip || check_end_slot(p, ip - p->thread_end_ip);
}

bool
qc_check_timing(struct qc_program *p)
{
   for (unsigned ip = 0; ip < p->size; ip++) {
      if (!check_instruction(p, ip))
         return false;
   }
   return is_v42(p) || check_parked_rf0(p);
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
