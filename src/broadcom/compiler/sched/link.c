/* SPDX-License-Identifier: MIT */

/* The steps that need the whole scheduled program: the uniform stream, branch offsets, the spare
 * delay slots of unconditional branches, and the counts that Mesa reports.
 */

#include "commit.h"
#include "machine.h"
#include "untried.h"

static bool
is_branch(const struct qinst *inst)
{
   return inst->qpu.type == V3D_QPU_INSTR_TYPE_BRANCH;
}

static struct qinst *
next_in_block(const struct qblock *block, const struct qinst *inst)
{
   return inst->link.next == &block->instructions ? NULL
                                                  : list_entry(inst->link.next, struct qinst, link);
}

/* Each instruction that takes a uniform takes the next word of one stream. */
static void
lay_out(struct v3d_compile *c)
{
   uint32_t count = 0;
   vir_for_each_inst_inorder (inst, c)
      count += vir_has_uniform(inst);

   enum quniform_contents *contents = ralloc_array(c, enum quniform_contents, count);
   uint32_t *data = ralloc_array(c, uint32_t, count);
   uint32_t address = 0, word = 0;

   vir_for_each_block (block, c) {
      block->start_qpu_ip = address;
      block->start_uniform = word;
      block->branch_qpu_ip = ~0u;

      vir_for_each_inst (inst, block) {
         if (is_branch(inst)) {
            block->branch_qpu_ip = address;
            block->branch_uniform = word;
         }
         if (vir_has_uniform(inst)) {
            contents[word] = c->uniform_contents[inst->uniform];
            data[word] = c->uniform_data[inst->uniform];
            inst->uniform = word++;
         }
         address++;
      }
      block->end_qpu_ip = address - 1;
   }

   c->num_uniforms = word;
   c->uniform_contents = contents;
   c->uniform_data = data;
   c->uniform_array_size = word;
   c->qpu_inst_count = address;
}

static bool
has_unusual_result(const struct qinst *inst)
{
   return qpu_sched_alu_effects(&inst->qpu) & QPU_UNUSUAL_RESULT;
}

/* Only instructions with no timing rule of their own are copied. Mesa's validator reads straight
 * on past a branch, and would take a copied multop for one whose result a later switch destroys.
 */
static bool
can_run_early(const struct v3d_device_info *devinfo, const struct qinst *inst)
{
   const struct v3d_qpu_instr *qpu = &inst->qpu;

   return !is_branch(inst) && inst->uniform == ~0 && !qpu->sig.thrsw && !qpu->sig.ldvary &&
          !v3d_qpu_writes_unifa(devinfo, qpu) && !has_unusual_result(inst) &&
          !v3d_qpu_uses_vpm(qpu) && !v3d_qpu_writes_tmu(devinfo, qpu) && !inst->is_tlb_z_write &&
          qpu->alu.add.op != V3D_QPU_A_SETMSF && qpu->alu.mul.op != V3D_QPU_M_MULTOP;
}

/* Copies the target's first instructions over the nops that end `block`. Returns how many. */
static unsigned
fill_from_target(const struct v3d_compile *c, struct qblock *block, struct qinst *branch)
{
   const struct qblock *target = block->successors[0];
   struct qinst *slot = NULL;
   unsigned copied = 0;

   if (list_is_empty(&target->instructions) || target == block)
      return 0;

   /* A result from just before the branch may not have settled by the first slot. */
   struct qinst *kept = branch;
   if (branch->link.prev != &block->instructions &&
       has_unusual_result(list_entry(branch->link.prev, struct qinst, link)))
      kept = next_in_block(block, branch);

   for (struct qinst *inst = kept; (inst = next_in_block(block, inst));)
      slot = !v3d_qpu_is_nop(&inst->qpu) ? NULL : slot ? slot : inst;

   for (struct qinst *inst = list_first_entry(&target->instructions, struct qinst, link);
        slot && inst && can_run_early(c->devinfo, inst); inst = next_in_block(target, inst)) {
      slot->qpu = inst->qpu;
      slot = next_in_block(block, slot);
      copied++;
   }
   return copied;
}

/* Both offsets count from where the hardware stands once the branch and its slots have issued. */
static void
aim_branch(struct v3d_compile *c, struct qblock *block, struct qinst *branch)
{
   const struct qblock *target = block->successors[0];
   uint32_t address = target->start_qpu_ip;

   assert(block->end_qpu_ip == block->branch_qpu_ip + QPU_BRANCH_SLOTS);
   assert(vir_has_uniform(branch));

   if (branch->qpu.branch.cond == V3D_QPU_BRANCH_COND_ALWAYS)
      address += fill_from_target(c, block, branch);

   branch->qpu.branch.offset = (address - (block->end_qpu_ip + 1)) * (uint32_t)sizeof(uint64_t);
   c->uniform_data[branch->uniform] =
      (target->start_uniform - (branch->uniform + 1)) * (uint32_t)sizeof(uint32_t);
}

static bool
stalls_after(const struct v3d_device_info *devinfo, const struct qinst *first,
             const struct qinst *second)
{
   if (is_branch(second) || !v3d_qpu_instr_is_sfu(&first->qpu) || first->qpu.alu.add.magic_write)
      return false;

   const struct v3d_qpu_instr *qpu = &second->qpu;
   const unsigned reg = first->qpu.alu.add.waddr;
   if (!devinfo->has_accumulators)
      return v3d71_qpu_reads_raddr(qpu, reg);

   return (qpu->raddr_a == reg && v3d_qpu_uses_mux(qpu, V3D_QPU_MUX_A)) ||
          (qpu->raddr_b == reg && !qpu->sig.small_imm_b && v3d_qpu_uses_mux(qpu, V3D_QPU_MUX_B));
}

/* Counted on the final code. No branch slot holds an SFU, so address order shows every stall. */
static uint32_t
count_stalls(struct v3d_compile *c)
{
   const struct qinst *previous = NULL;
   uint32_t stalls = 0;

   vir_for_each_inst_inorder (inst, c) {
      stalls += previous && stalls_after(c->devinfo, previous, inst);
      previous = inst;
   }
   return stalls;
}

void
qpu_sched_link(struct v3d_compile *c)
{
   lay_out(c);

   vir_for_each_block (block, c) {
      if (block->branch_qpu_ip == ~0u)
         continue;

      struct qinst *inst = list_last_entry(&block->instructions, struct qinst, link);
      while (!is_branch(inst))
         inst = list_entry(inst->link.prev, struct qinst, link);
      aim_branch(c, block, inst);
   }

   c->qpu_inst_stalled_count = count_stalls(c);
}
