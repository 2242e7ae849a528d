/* SPDX-License-Identifier: MIT */

/* Connects the checker to Mesa's compiler: copies the program before it is scheduled, collects the
 * packed result, and prints both versions of the block at fault.
 */

#include "qpu_check.h"

#include "broadcom/compiler/v3d_compiler.h"
#include "broadcom/qpu/qpu_disasm.h"
#include "sched/check.h"
#include "sched/nir_shader.h"

static struct qpu_check_uniform
uniform_at(const struct v3d_compile *c, unsigned index)
{
   return (struct qpu_check_uniform){
      .is_constant = c->uniform_contents[index] == QUNIFORM_CONSTANT,
      .contents = c->uniform_contents[index],
      .data = c->uniform_data[index],
   };
}

static struct qpu_check_source *
copy_source(void *mem_ctx, struct v3d_compile *c)
{
   struct qpu_check_source *source = rzalloc(mem_ctx, struct qpu_check_source);
   unsigned *position = rzalloc_array(source, unsigned, c->next_block_index);
   unsigned num_instrs = 0;

   vir_for_each_block (block, c) {
      position[block->index] = source->num_blocks++;
      num_instrs += list_length(&block->instructions);
   }

   struct qpu_check_source_instr *instrs =
      rzalloc_array(source, struct qpu_check_source_instr, num_instrs);
   struct qpu_check_source_block *blocks =
      rzalloc_array(source, struct qpu_check_source_block, source->num_blocks);
   unsigned count = 0;

   vir_for_each_block (block, c) {
      vir_for_each_inst (inst, block) {
         struct qpu_check_source_instr *copy = &instrs[count++];
         copy->qpu = inst->qpu;
         copy->is_last_thrsw = inst->is_last_thrsw;
         copy->ldtmu_count = inst->ldtmu_count;
         if (vir_has_uniform(inst))
            copy->uniform = uniform_at(c, inst->uniform);
      }

      blocks[position[block->index]].end = count;
      if (block->successors[0])
         blocks[position[block->index]].target = position[block->successors[0]->index];
   }

   source->devinfo = c->devinfo;
   source->threads = c->threads;
   source->locks_on_first_thrsw = c->lock_scoreboard_on_first_thrsw;
   source->instrs = instrs;
   source->blocks = blocks;
   return source;
}

struct sched_check *
qpu_check_begin(struct v3d_compile *c)
{
   struct sched_check *check = sched_check_begin(c, SCHED_PASS_QPU, sched_shader_of(c->s));
   if (check) {
      check->ir = c;
      check->snapshot = copy_source(check, c);
   }
   return check;
}

static void
list_instruction(char **text, const char *mark, unsigned number, const char *disassembly)
{
   ralloc_asprintf_append(text, "%2s %4u: %s\n", mark, number, disassembly);
   ralloc_free((char *)disassembly);
}

static const char *
list_block_at_fault(struct qpu_check_source *source, const struct qpu_check_binary *binary,
                    unsigned fault_ip)
{
   unsigned b = 0;
   while (b + 1 < source->num_blocks && binary->block_ends[b] <= fault_ip)
      b++;

   char *text = ralloc_asprintf(source, "block %u before scheduling:\n", b);
   for (unsigned i = b ? source->blocks[b - 1].end : 0; i < source->blocks[b].end; i++)
      list_instruction(&text, "", i, v3d_qpu_decode(source->devinfo, &source->instrs[i].qpu));

   ralloc_strcat(&text, "and after:\n");
   const unsigned end = MIN2(binary->block_ends[b], binary->num_words);
   for (unsigned ip = b ? binary->block_ends[b - 1] : 0; ip < end; ip++) {
      list_instruction(&text, ip == fault_ip ? "=>" : "", ip,
                       v3d_qpu_disasm(source->devinfo, binary->words[ip]));
   }
   return text;
}

void
qpu_check_end(struct sched_check *check)
{
   if (!check)
      return;

   struct v3d_compile *c = check->ir;
   struct qpu_check_source *source = check->snapshot;
   struct qpu_check_uniform *uniforms =
      ralloc_array(source, struct qpu_check_uniform, c->num_uniforms);
   for (unsigned i = 0; i < c->num_uniforms; i++)
      uniforms[i] = uniform_at(c, i);

   unsigned *block_ends = rzalloc_array(source, unsigned, source->num_blocks);
   unsigned b = 0, end = 0;
   vir_for_each_block (block, c) {
      end += list_length(&block->instructions);
      block_ends[MIN2(b, source->num_blocks - 1)] = end;
      b++;
   }

   const struct qpu_check_binary binary = {
      .words = c->qpu_insts,
      .num_words = c->qpu_inst_count,
      .uniforms = uniforms,
      .num_uniforms = c->num_uniforms,
      .block_ends = block_ends,
      .reported_stalls = c->qpu_inst_stalled_count,
      .strict = check->strict,
   };
   const struct qpu_check_fault fault = qpu_check(source, &binary);

   if (fault.rule) {
      sched_check_fail(check, fault.rule, "%s, instruction %u: %s\n%s", vir_get_stage_name(c),
                       fault.ip, fault.detail, list_block_at_fault(source, &binary, fault.ip));
   }
   ralloc_free(check);
}
