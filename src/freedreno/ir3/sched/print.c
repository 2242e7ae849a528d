/* SPDX-License-Identifier: MIT */

/* One instruction as a line of a trace. Mesa's own printer writes to the log, in colour. */

#include "classify.h"

static const char *
name_of(const struct ir3_instruction *instr)
{
   switch (instr->opc) {
   case OPC_META_INPUT:
      return "input";
   case OPC_META_PHI:
      return "phi";
   case OPC_META_SPLIT:
      return "split";
   case OPC_META_COLLECT:
      return "collect";
   case OPC_META_TEX_PREFETCH:
      return "prefetch";
   case OPC_MOV:
      return instr->cat1.src_type == instr->cat1.dst_type ? "mov" : "cov";
   default:
      return disasm_a3xx_instr_name(instr->opc);
   }
}

/* `def` is the operand itself, or what it reads. */
static void
print_operand(FILE *out, const struct ir3_register *reg, const struct ir3_register *def)
{
   const char *size = reg->flags & IR3_REG_HALF ? "h" : "";
   const char file = reg->flags & IR3_REG_CONST ? 'c' : 'r';

   if (reg->flags & IR3_REG_IMMED)
      fprintf(out, "%d", reg->iim_val);
   else if ((reg->flags & IR3_REG_SSA) && def)
      fprintf(out, "%sssa_%u", size, def->instr->serialno);
   else if (reg->flags & IR3_REG_SSA)
      fputs("undef", out);
   else if (reg->flags & IR3_REG_RELATIV)
      fprintf(out, "%s%c<a0.x%+d>", size, file, reg->array.offset);
   else if (file == 'r' && reg_num(reg) == REG_A0)
      fprintf(out, "a%u.x", reg_comp(reg));
   else if (reg->flags & IR3_REG_PREDICATE)
      fprintf(out, "p0.%c", "xyzw"[reg_comp(reg)]);
   else
      fprintf(out, "%s%c%u.%c", size, file, reg_num(reg), "xyzw"[reg_comp(reg)]);
}

void
ir3_sched_print(FILE *out, struct ir3_instruction *instr)
{
   const char *name = name_of(instr), *separator = " ";
   if (instr->repeat)
      fprintf(out, "(rpt%u)", instr->repeat);
   fputs(name ? name : "macro", out);

   foreach_dst (dst, instr) {
      fputs(separator, out);
      print_operand(out, dst, dst);
      separator = ", ";
   }
   foreach_src (src, instr) {
      fputs(separator, out);
      print_operand(out, src, src->def);
      separator = ", ";
   }
   if (instr->opc == OPC_META_SPLIT)
      fprintf(out, ", %d", instr->split.off);
}
