/* SPDX-License-Identifier: MIT */

/* One instruction as a line of a trace. Mesa's own printer writes to the log, in colour. */

#include "classify.h"

const char *
ir3_sched_name(struct ir3_instruction *instr)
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
      if (ir3_sched_writes_address(instr))
         return writes_addr1(instr) ? "mova1" : "mova";
      return instr->cat1.src_type == instr->cat1.dst_type ? "mov" : "cov";
   case OPC_CCINV:
      return "ccinv";
   case OPC_READ_GETLAST_MACRO:
      return "read_getlast.macro";
   default:
      return disasm_a3xx_instr_name(instr->opc) ?: "unnamed";
   }
}

static bool
is_compare(opc_t opc)
{
   return opc == OPC_CMPS_F || opc == OPC_CMPS_S || opc == OPC_CMPS_U || opc == OPC_CMPV_F ||
          opc == OPC_CMPV_S || opc == OPC_CMPV_U;
}

/* As the disassembler spells it. */
static void
print_mnemonic(FILE *out, struct ir3_instruction *instr)
{
   static const char *const types[] = {
      [TYPE_F16] = "f16", [TYPE_F32] = "f32", [TYPE_U16] = "u16", [TYPE_U32] = "u32",
      [TYPE_S16] = "s16", [TYPE_S32] = "s32", [TYPE_U8] = "u8",   [TYPE_U8_32] = "u8_32",
   };
   static const char *const conditions[] = {
      [IR3_COND_LT] = "lt", [IR3_COND_LE] = "le", [IR3_COND_GT] = "gt",
      [IR3_COND_GE] = "ge", [IR3_COND_EQ] = "eq", [IR3_COND_NE] = "ne",
   };

   if (instr->flags & IR3_INSTR_SAT)
      fputs("(sat)", out);
   if (instr->repeat)
      fprintf(out, "(rpt%u)", instr->repeat);
   fputs(ir3_sched_name(instr), out);
   if (instr->opc == OPC_MOV && !ir3_sched_writes_address(instr))
      fprintf(out, ".%s%s", types[instr->cat1.src_type], types[instr->cat1.dst_type]);
   else if (is_compare(instr->opc))
      fprintf(out, ".%s", conditions[instr->cat2.condition]);
}

/* `def` is the operand itself, or what it reads. */
static void
print_operand(FILE *out, const struct ir3_register *reg, const struct ir3_register *def)
{
   const char *size = reg->flags & IR3_REG_HALF ? "h" : "";
   const char file = reg->flags & IR3_REG_CONST ? 'c' : 'r';

   if (reg->flags & (IR3_REG_FNEG | IR3_REG_SNEG | IR3_REG_BNOT))
      fputs("(neg)", out);
   if (reg->flags & (IR3_REG_FABS | IR3_REG_SABS))
      fputs("(abs)", out);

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
   const char *separator = " ";

   print_mnemonic(out, instr);
   foreach_dst (dst, instr) {
      fputs(separator, out);
      print_operand(out, dst, dst);
      separator = ", ";
   }
   foreach_src (src, instr) {
      /* After allocation the indexed operand says all that there is to say of its address. */
      if (src == instr->address && !(src->flags & IR3_REG_SSA))
         continue;
      fputs(separator, out);
      print_operand(out, src, src->def);
      separator = ", ";
   }
   if (instr->opc == OPC_META_SPLIT)
      fprintf(out, ", %d", instr->split.off);
}
