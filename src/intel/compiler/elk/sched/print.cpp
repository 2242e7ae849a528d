/* SPDX-License-Identifier: MIT */

/* One instruction as a line of a trace. Many of elk's opcodes are virtual and appear in no
 * disassembly, so the hardware instruction that does their work is put before them.
 */

#include "block.h"

/* NULL for a hardware opcode, and for one that becomes nothing or a sequence with no main part. */
static const char *
generated_mnemonic(const intel_device_info *devinfo, const elk_fs_inst *inst)
{
   if (inst->is_math())
      return devinfo->ver >= 6 ? "math" : "send";

   switch (inst->opcode) {
   case ELK_FS_OPCODE_FB_WRITE:
   case ELK_FS_OPCODE_REP_FB_WRITE:
      return devinfo->ver >= 6 ? "sendc" : "send";
   case ELK_SHADER_OPCODE_SEND:
      return inst->check_tdr ? "sendc" : NULL;
   case ELK_FS_OPCODE_UNIFORM_PULL_CONSTANT_LOAD:
   case ELK_SHADER_OPCODE_GFX7_SCRATCH_READ:
   case ELK_SHADER_OPCODE_BARRIER:
   case ELK_SHADER_OPCODE_MEMORY_FENCE:
   case ELK_SHADER_OPCODE_INTERLOCK:
   case ELK_CS_OPCODE_CS_TERMINATE:
      return "send";
   case ELK_FS_OPCODE_LINTERP:
      return devinfo->has_pln ? "pln" : "mac";
   case ELK_FS_OPCODE_DDX_COARSE:
   case ELK_FS_OPCODE_DDX_FINE:
   case ELK_FS_OPCODE_DDY_COARSE:
   case ELK_FS_OPCODE_DDY_FINE:
   case ELK_FS_OPCODE_SET_SAMPLE_ID:
      return "add";
   case ELK_FS_OPCODE_PIXEL_X:
   case ELK_FS_OPCODE_PIXEL_Y:
      return inst->src[1].file == BAD_FILE ? "mov" : "add";
   case ELK_FS_OPCODE_LOAD_LIVE_CHANNELS:
   case ELK_SHADER_OPCODE_BROADCAST:
   case ELK_SHADER_OPCODE_CLUSTER_BROADCAST:
   case ELK_SHADER_OPCODE_MOV_INDIRECT:
   case ELK_SHADER_OPCODE_MOV_RELOC_IMM:
   case ELK_SHADER_OPCODE_QUAD_SWIZZLE:
   case ELK_SHADER_OPCODE_READ_SR_REG:
   case ELK_SHADER_OPCODE_SEL_EXEC:
   case ELK_SHADER_OPCODE_SHUFFLE:
      return "mov";
   case ELK_SHADER_OPCODE_FIND_LIVE_CHANNEL:
      return "fbl";
   case ELK_SHADER_OPCODE_FIND_LAST_LIVE_CHANNEL:
      return "lzd";
   default:
      return inst->mlen ? "send" : NULL;
   }
}

void
elk_sched_print(FILE *out, const elk_fs_visitor *v, const elk_fs_inst *inst)
{
   if (const char *mnemonic = generated_mnemonic(v->devinfo, inst))
      fprintf(out, "%s: ", mnemonic);
   else if (inst->opcode >= NUM_ELK_OPCODES && inst->opcode != ELK_SHADER_OPCODE_SEND)
      fputs("(virtual) ", out);
   v->dump_instruction(inst, out);
}
