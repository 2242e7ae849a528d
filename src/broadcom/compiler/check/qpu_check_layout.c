/* SPDX-License-Identifier: MIT */

/* Decodes the binary and recovers its shape: its thread sections, which uniform each
 * instruction takes, and where each branch lands. Fails if that is not the shape of the source.
 */

#include "qpu_check_program.h"

#include "util/ralloc.h"

static bool
read_source(struct qc_program *p)
{
   const struct qpu_check_source *source = p->source;

   for (unsigned b = 0; b < p->num_blocks; b++) {
      struct qc_block *block = &p->blocks[b];
      block->source_start = b ? source->blocks[b - 1].end : 0;
      block->source_end = source->blocks[b].end;

      for (unsigned i = block->source_start; i < block->source_end; i++) {
         const struct qc_instr *instr = &p->source_code[i];
         if (instr->traits & QC_NOT_MODELLED)
            return qc_fail(p, "encoding", 0, "the source has an instruction that is not modelled");
         if (instr->traits & QC_BRANCH)
            block->source_branch = instr;
      }

      const struct qc_instr *branch = block->source_branch;
      const bool jumps_always = branch && branch->branch.cond == V3D_QPU_BRANCH_COND_ALWAYS;
      block->taken = branch ? source->blocks[b].target : QC_NO_BLOCK;
      block->fallthrough = jumps_always || b + 1 == p->num_blocks ? QC_NO_BLOCK : b + 1;

      if (block->taken <= b)
         p->blocks[block->taken].loop_end = b + 1;
   }
   return true;
}

static bool
read_binary(struct qc_program *p)
{
   p->code = ralloc_array(p->mem_ctx, struct qc_instr, p->size);
   p->block_of = ralloc_array(p->mem_ctx, unsigned, p->size);

   for (unsigned ip = 0; ip < p->size; ip++) {
      qc_decode(p->devinfo, p->binary->words[ip], &p->code[ip]);
      if (p->code[ip].traits & QC_NOT_MODELLED)
         return qc_fail(p, "encoding", ip, "not an instruction that the compiler can emit");
   }

   for (unsigned b = 0; b < p->num_blocks; b++) {
      struct qc_block *block = &p->blocks[b];
      block->start = b ? p->blocks[b - 1].end : 0;
      block->end = block->own_end = p->binary->block_ends[b];

      if (block->end < block->start || block->end > p->size ||
          (b + 1 == p->num_blocks && block->end != p->size))
         return qc_fail(p, "block-layout", block->start, "the blocks do not tile the binary");
      for (unsigned ip = block->start; ip < block->end; ip++)
         p->block_of[ip] = b;
   }
   return true;
}

/* A thrsw in the first slot of another is no second switch: it marks the first as the last. */
static bool
read_thread_sections(struct qc_program *p)
{
   const struct qc_block *last_block = &p->blocks[p->num_blocks - 1];

   if (last_block->end - last_block->start <= QC_THRSW_SLOTS ||
       !p->code[p->size - 1 - QC_THRSW_SLOTS].sig.thrsw)
      return qc_fail(p, "thread-end", p->size, "the last block must end in a thrsw and two slots");
   p->thread_end_ip = p->size - 1 - QC_THRSW_SLOTS;

   for (unsigned ip = 0; ip <= p->thread_end_ip; ip++) {
      struct qc_instr *instr = &p->code[ip];
      if (!instr->sig.thrsw)
         continue;

      instr->switches = ip != p->thread_end_ip;
      instr->switches_last = instr[1].sig.thrsw;
      if (instr[2].sig.thrsw || (instr[1].sig.thrsw && ip + 1 >= p->thread_end_ip))
         return qc_fail(p, "thrsw-spacing", ip, "another thrsw comes before this one happens");
      ip += QC_THRSW_SLOTS;
   }
   return true;
}

static bool
slots_repeat_target(const struct qc_program *p, const struct qc_block *block, unsigned from,
                    unsigned count)
{
   const uint64_t *words = p->binary->words;
   const unsigned target_start = p->blocks[block->taken].start;

   for (unsigned i = 0; from + i < block->end; i++) {
      if (i < count ? words[from + i] != words[target_start + i] : !qc_is_nop(&p->code[from + i]))
         return false;
   }
   return true;
}

/* A branch may skip the first instructions of its target if its own slots end with them. */
static bool
read_branch_target(struct qc_program *p, struct qc_block *block, unsigned ip)
{
   const struct qc_block *target = &p->blocks[block->taken];

   block->target_ip = block->end + (int32_t)p->code[ip].branch.offset / (int32_t)sizeof(uint64_t);
   const unsigned skipped = block->target_ip - target->start;
   if (skipped > QC_BRANCH_SLOTS || block->target_ip > target->end ||
       block->target_ip > p->thread_end_ip)
      return qc_fail(p, "branch-target", ip, "the branch does not land at its block");
   if (!skipped)
      return true;

   for (unsigned from = block->end - skipped; from > ip; from--) {
      if (slots_repeat_target(p, block, from, skipped)) {
         block->own_end = from;
         return true;
      }
   }
   return qc_fail(p, "branch-target", ip, "the branch skips instructions that its slots lack");
}

static bool
read_branches(struct qc_program *p, struct qc_block *block)
{
   const struct qc_instr *wanted = block->source_branch;

   if (wanted && block->end - block->start <= QC_BRANCH_SLOTS)
      return qc_fail(p, "branch-position", block->start, "no room for a branch and three slots");

   const unsigned branch_ip = block->end - 1 - QC_BRANCH_SLOTS;
   for (unsigned ip = block->start; ip < block->end; ip++) {
      if (!!(p->code[ip].traits & QC_BRANCH) != (wanted && ip == branch_ip))
         return qc_fail(p, "branch-position", ip, "a block's one branch is fourth from its end");
   }
   if (!wanted)
      return true;

   const struct v3d_qpu_branch_instr *branch = &p->code[branch_ip].branch;
   if (branch->cond != wanted->branch.cond || branch->msfign != wanted->branch.msfign)
      return qc_fail(p, "branch-condition", branch_ip, "the branch has another condition");

   for (unsigned ip = branch_ip + 1; ip < block->end; ip++) {
      const struct qc_instr *slot = &p->code[ip];
      if (slot->sig.thrsw || (slot->traits & (QC_TAKES_UNIFORM | QC_WRITES_UNIFA | QC_LDVARY)))
         return qc_fail(p, "branch-slot", ip, "thrsw, ldvary, unifa or a uniform in a branch slot");
   }
   return read_branch_target(p, block, branch_ip);
}

/* The stream is laid out in address order, so the pointer is right on every path if each branch
 * moves it to where falling through to the target would have left it.
 */
static bool
read_uniform_stream(struct qc_program *p)
{
   unsigned *pointer = ralloc_array(p->mem_ctx, unsigned, p->size);
   unsigned used = 0;

   for (unsigned ip = 0; ip < p->size; ip++) {
      struct qc_instr *instr = &p->code[ip];
      if (instr->num_uniforms + !!(instr->traits & QC_LDUNIFA) > 1)
         return qc_fail(p, "one-uniform", ip, "two uniform reads in one instruction");

      pointer[ip] = used;
      if (instr->num_uniforms && used == p->binary->num_uniforms)
         return qc_fail(p, "uniform-count", ip, "reads past the end of the uniform stream");
      if (instr->num_uniforms)
         instr->uniform = p->binary->uniforms[used++];
   }
   if (used != p->binary->num_uniforms)
      return qc_fail(p, "uniform-count", p->size, "part of the uniform stream is never read");

   for (const struct qc_block *block = p->blocks; block < p->blocks + p->num_blocks; block++) {
      if (!block->source_branch)
         continue;

      const unsigned ip = block->end - 1 - QC_BRANCH_SLOTS;
      const struct qpu_check_uniform jump = p->code[ip].uniform;
      if (!jump.is_constant || jump.data != (pointer[block->target_ip] - pointer[ip] - 1) * 4)
         return qc_fail(p, "branch-uniform", ip,
                        "the uniform pointer misses the target's uniforms");
   }
   return true;
}

bool
qc_read_layout(struct qc_program *p)
{
   p->blocks = rzalloc_array(p->mem_ctx, struct qc_block, p->num_blocks);

   if (!read_source(p) || !read_binary(p) || !read_thread_sections(p))
      return false;

   for (unsigned b = 0; b < p->num_blocks; b++) {
      if (!read_branches(p, &p->blocks[b]))
         return false;
   }
   return read_uniform_stream(p);
}

unsigned
qc_next_ips(const struct qc_program *p, unsigned ip, unsigned next[2])
{
   const struct qc_block *block = &p->blocks[p->block_of[ip]];
   const bool leaves = ip + 1 == block->end;
   unsigned count = 0;

   if (!leaves || block->fallthrough != QC_NO_BLOCK)
      next[count++] = ip + 1;
   if (leaves && block->taken != QC_NO_BLOCK)
      next[count++] = block->target_ip;
   return count;
}
