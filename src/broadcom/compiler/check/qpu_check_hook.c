/* SPDX-License-Identifier: MIT */

/* Connects the checker to Mesa's compiler: copies the VIR, collects the packed result, and prints
 * both versions of the block at fault.
 */

#include "qpu_check.h"

#include "broadcom/compiler/v3d_compiler.h"
#include "broadcom/qpu/qpu_disasm.h"
#include "sched/check.h"
#include "sched/nir_shader.h"
#include "util/os_misc.h"

/* What both drivers advertise. */
#define LARGEST_WORK_GROUP 256

static struct qpu_check_uniform
uniform_at(const struct v3d_compile *c, unsigned index)
{
   const unsigned contents = c->uniform_contents[index];
   return (struct qpu_check_uniform){
      .is_constant = contents == QUNIFORM_CONSTANT,
      .contents = contents == QUNIFORM_SPILL_OFFSET            ? QC_SPILL_OFFSET
                  : contents == QUNIFORM_SPILL_SIZE_PER_THREAD ? QC_SPILL_SIZE
                                                               : contents,
      .data = c->uniform_data[index],
   };
}

static unsigned
place_of(struct qreg reg, struct qc_instr *instr)
{
   if (reg.file == QFILE_TEMP)
      return QC_TEMP + reg.index;
   if (reg.file == QFILE_REG && reg.index < QC_R0)
      return reg.index;
   if (reg.file == QFILE_MAGIC && reg.index <= V3D_QPU_WADDR_R5)
      return QC_R0 + reg.index;

   instr->traits |= reg.file == QFILE_NULL ? 0 : QC_NOT_MODELLED;
   return QC_NOWHERE;
}

/* VIR keeps its operands beside the instruction, and lets ldunif write anywhere. */
void
qc_from_vir(const struct v3d_compile *c, struct qinst *inst, struct qc_instr *out)
{
   struct v3d_qpu_instr qpu = inst->qpu;
   const bool is_magic = inst->dst.file == QFILE_MAGIC;
   const bool is_add = vir_is_add(inst), is_mul = vir_is_mul(inst);

   qpu.sig.ldunifrf |= qpu.sig.ldunif;
   qpu.sig.ldunifarf |= qpu.sig.ldunifa;
   qpu.sig.ldunif = qpu.sig.ldunifa = false;
   qpu.sig_magic = true;
   qpu.sig_addr = is_magic ? inst->dst.index : V3D_QPU_WADDR_NOP;
   if (is_add)
      qpu.alu.add.waddr = qpu.sig_addr;
   else if (is_mul)
      qpu.alu.mul.waddr = qpu.sig_addr;
   qc_translate(c->devinfo, &qpu, out);

   struct qc_alu *alu = &out->alu[is_mul];
   for (unsigned i = 0; i < alu->num_srcs; i++) {
      const bool is_immediate = inst->src[i].file == QFILE_SMALL_IMM;
      alu->src[i].place = is_immediate ? QC_IMMEDIATE : place_of(inst->src[i], out);
      alu->src[i].immediate = is_immediate ? inst->src[i].index : 0;
   }
   if (!is_magic)
      *(is_add || is_mul ? &alu->dest : &out->signal_dest) = place_of(inst->dst, out);

   /* The count is a mask of components for textures and images. */
   const bool is_general =
      qpu.sig_addr == V3D_QPU_WADDR_TMUA || qpu.sig_addr == V3D_QPU_WADDR_TMUAU;
   out->words = is_general ? inst->ldtmu_count : util_bitcount(inst->ldtmu_count);
   out->switches = qpu.sig.thrsw;
   out->defines_ssa = inst->dst.file == QFILE_TEMP && c->defs[inst->dst.index] == inst;
   if (vir_has_uniform(inst))
      out->uniform = uniform_at(c, inst->uniform);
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

   struct qc_instr *instrs = ralloc_array(source, struct qc_instr, num_instrs);
   struct qpu_check_source_block *blocks =
      rzalloc_array(source, struct qpu_check_source_block, source->num_blocks);
   unsigned count = 0;

   vir_for_each_block (block, c) {
      vir_for_each_inst (inst, block)
         qc_from_vir(c, inst, &instrs[count++]);

      blocks[position[block->index]].end = count;
      if (block->successors[0])
         blocks[position[block->index]].target = position[block->successors[0]->index];
   }

   source->devinfo = c->devinfo;
   source->instrs = instrs;
   source->blocks = blocks;
   source->num_temps = c->num_temps;
   source->scratch_size = c->spill_size;
   return source;
}

void
qpu_check_begin(struct v3d_compile *c)
{
   c->check = sched_check_begin(c, SCHED_PASS_QPU, sched_shader_of(c->s));
   if (c->check)
      c->check->snapshot = copy_source(c->check, c);
}

/* V3D_DEBUG=vir shows the source, as "pre-opt VIR". */
static const char *
list_block_at_fault(const struct v3d_compile *c, const struct qpu_check_binary *binary,
                    unsigned fault_ip)
{
   char *text = NULL;
   unsigned start = 0, end = 0;

   vir_for_each_block (block, c) {
      if (text && end > fault_ip)
         break;
      text = ralloc_asprintf(c->check, "block %d:\n", block->index);
      start = end;
      end += list_length(&block->instructions);
   }

   for (unsigned ip = start; ip < MIN2(end, binary->num_words); ip++) {
      const char *disassembly = v3d_qpu_disasm(c->devinfo, binary->words[ip]);
      ralloc_asprintf_append(&text, "%2s %4u: %s\n", ip == fault_ip ? "=>" : "", ip, disassembly);
      ralloc_free((char *)disassembly);
   }
   return text;
}

/* Appends both programs to a file, for tests/plant.cpp. */
static void
save_programs(const struct qpu_check_source *source, const struct qpu_check_binary *binary)
{
   const char *path = MESA_DEBUG ? os_get_option("MESA_SCHED_QPU_PROGRAMS") : NULL;
   FILE *file = path ? fopen(path, "ab") : NULL;
   if (!file)
      return;

#define SAVE(array, count) fwrite(array, sizeof(*(array)), count, file)
   SAVE(source, 1);
   SAVE(binary, 1);
   SAVE(source->devinfo, 1);
   SAVE(source->blocks, source->num_blocks);
   SAVE(source->instrs, source->blocks[source->num_blocks - 1].end);
   SAVE(binary->block_ends, source->num_blocks);
   SAVE(binary->words, binary->num_words);
   SAVE(binary->uniforms, binary->num_uniforms);
   fclose(file);
}

static unsigned
work_group_size(const struct shader_info *info)
{
   if (info->stage != MESA_SHADER_COMPUTE)
      return 0;
   return info->workgroup_size_variable
             ? LARGEST_WORK_GROUP
             : info->workgroup_size[0] * info->workgroup_size[1] * info->workgroup_size[2];
}

void
qpu_check_packed(struct v3d_compile *c)
{
   if (c->check && c->check->aborts)
      qpu_check_end(c);
}

void
qpu_check_end(struct v3d_compile *c)
{
   struct sched_check *check = c->check;
   if (!check || c->compilation_result != V3D_COMPILATION_SUCCEEDED || !sched_check_is_on())
      return;

   const struct qpu_check_source *source = check->snapshot;
   struct qpu_check_uniform *uniforms =
      ralloc_array(check, struct qpu_check_uniform, c->num_uniforms);
   for (unsigned i = 0; i < c->num_uniforms; i++)
      uniforms[i] = uniform_at(c, i);

   unsigned *block_ends = rzalloc_array(check, unsigned, source->num_blocks);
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
      .threads = c->threads,
      .spill_size = c->spill_size,
      .work_group_size = work_group_size(&c->s->info),
      .locks_on_first_thrsw = c->lock_scoreboard_on_first_thrsw,
      .starts_in_last_section = !c->last_thrsw,
   };
   save_programs(source, &binary);

   const struct qpu_check_fault fault = qpu_check(source, &binary);
   if (fault.rule) {
      sched_check_fail(check, fault.rule, "%s, instruction %u: %s\n%s", vir_get_stage_name(c),
                       fault.ip, fault.detail,
                       check->aborts ? list_block_at_fault(c, &binary, fault.ip) : "");
   }
   ralloc_free(check);
   c->check = NULL;
}
