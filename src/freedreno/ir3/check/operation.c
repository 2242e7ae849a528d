/* SPDX-License-Identifier: MIT */

#include "operation.h"

#define SOURCE_MODIFIERS (IR3_REG_FNEG | IR3_REG_FABS | IR3_REG_SNEG | IR3_REG_SABS | IR3_REG_BNOT)

/* Flags that say how an instruction is issued, or that passes use for their own notes. */
#define INCIDENTAL_FLAGS                                                                           \
   (IR3_INSTR_SS | IR3_INSTR_SY | IR3_INSTR_JP | IR3_INSTR_EQ | IR3_INSTR_UL | IR3_INSTR_U |       \
    IR3_INSTR_MARK | IR3_INSTR_UNUSED | IR3_INSTR_NEEDS_HELPERS)

static void
describe_arithmetic(const struct ir3_instruction *instr, struct operation *operation)
{
   const unsigned category = opc_cat(instr->opc);
   /* An immediate of a float operation is an index into a table, and not its own value. */
   const bool has_table = category != 1 && !ir3_cat2_int(instr->opc);
   const unsigned kept = SOURCE_MODIFIERS | IR3_REG_RELATIV | (has_table ? IR3_REG_IMMED : 0);

   operation->flags = instr->flags & IR3_INSTR_SAT;
   for (unsigned n = 0; n < MIN2(instr->srcs_count, 3); n++) {
      if (!is_old_array(instr, instr->srcs[n]))
         operation->options[n] = instr->srcs[n]->flags & kept;
   }

   if (instr->opc == OPC_MOV || ir3_check_is_movs(instr))
      operation->options[3] =
         instr->cat1.src_type | instr->cat1.dst_type << 8 | instr->cat1.round << 16;
   else if (category == 2)
      operation->options[3] = instr->cat2.condition;
   else if (category == 3)
      operation->options[3] = instr->cat3.signedness | instr->cat3.packed << 8;
}

struct operation
ir3_check_operation(const struct ir3_instruction *instr)
{
   struct operation operation = {.opc = instr->opc};
   const unsigned category = opc_cat(instr->opc);
   const struct ir3_register *dst = instr->dsts_count ? instr->dsts[0] : NULL;

   if (dst && (dst->flags & IR3_REG_PREDICATE)) {
      operation.modifiers = IR3_REG_PREDICATE;
   } else if (dst) {
      /* On a varying fetch, (ei) does not change the result. */
      const bool is_fetch = is_input((struct ir3_instruction *)instr);
      operation.modifiers =
         dst->flags & (IR3_REG_HALF | IR3_REG_RELATIV | (is_fetch ? 0 : IR3_REG_EI));
   }

   if (category == 0) {
      operation.options[0] = instr->srcs_count > 0 && instr->cat0.inv1;
      operation.options[1] = instr->srcs_count > 1 && instr->cat0.inv2;
      if (instr->opc == OPC_END || instr->opc == OPC_CHMASK)
         operation.options[0] = operation.options[1] = 0;
   } else if (category <= 4) {
      describe_arithmetic(instr, &operation);
   } else {
      operation.flags = instr->flags & ~INCIDENTAL_FLAGS;
      memcpy(operation.options, &instr->cat5, sizeof(operation.options));
      if (dst && (dst->flags & IR3_REG_RT))
         operation.modifiers = dst->num;
   }
   return operation;
}

struct operation
ir3_check_arithmetic(opc_t opc, bool half)
{
   return (struct operation){.opc = opc, .modifiers = half ? IR3_REG_HALF : 0};
}

struct operation
ir3_check_conversion(bool from_half, bool to_half)
{
   struct operation operation = ir3_check_arithmetic(OPC_MOV, to_half);
   operation.options[3] = (from_half ? TYPE_U16 : TYPE_U32) | (to_half ? TYPE_U16 : TYPE_U32) << 8;
   return operation;
}

struct operation
ir3_check_prefetch(unsigned tex, unsigned samp, unsigned bases, bool half)
{
   return (struct operation){.opc = OPC_META_TEX_PREFETCH, .options = {tex, samp, bases, half}};
}

int
ir3_check_copied_part(const struct ir3_instruction *instr)
{
   const opc_t opc = instr->opc;
   if (opc != OPC_MOV && opc != OPC_ABSNEG_F && opc != OPC_ABSNEG_S && opc != OPC_SHR_B &&
       opc != OPC_ASHR_B)
      return -1;

   const unsigned dst = instr->dsts[0]->flags, src = instr->srcs[0]->flags;
   if ((instr->flags & IR3_INSTR_SAT) || (dst & (IR3_REG_RELATIV | IR3_REG_PREDICATE)) ||
       (src & (IR3_REG_RELATIV | SOURCE_MODIFIERS)))
      return -1;

   if (opc == OPC_MOV) {
      const type_t from = instr->cat1.src_type, to = instr->cat1.dst_type;
      /* Constants have 32 bits, and reading one as an f16 converts it. */
      if (instr->cat1.round || (from == TYPE_F16 && (src & IR3_REG_CONST)) ||
          is_half_type(to) != !!(dst & IR3_REG_HALF))
         return -1;
      /* An 8-bit value is the low byte of a half register, and the rest means nothing. */
      const bool keeps_low_bits = (from == TYPE_U16 || from == TYPE_S16) &&
                                  (to == TYPE_U16 || to == TYPE_S16 || to == TYPE_U8);
      return from == to || keeps_low_bits || (from == TYPE_U32 && to == TYPE_U16) ? 0 : -1;
   }

   if (src & (IR3_REG_CONST | IR3_REG_IMMED))
      return -1;
   if (opc == OPC_ABSNEG_F || opc == OPC_ABSNEG_S)
      return (dst ^ src) & IR3_REG_HALF ? -1 : 0;

   const struct ir3_register *shift = instr->srcs[1];
   const bool is_16 =
      (shift->flags & (IR3_REG_IMMED | SOURCE_MODIFIERS)) == IR3_REG_IMMED && shift->uim_val == 16;
   return is_16 && (dst & ~src & IR3_REG_HALF) ? 1 : -1;
}

struct cell_range
ir3_check_note_stores(struct constants *constants, const struct ir3_instruction *instr, symbol a1)
{
   const struct cell_range range =
      stored_constants(instr, is_immediate(a1) ? (uint16_t)a1 : UNKNOWN_VALUE);
   for (unsigned i = 0; i < range.count; i++)
      BITSET_SET(constants->stored, range.first + i);
   constants->past_preamble |= instr->opc == OPC_SHPE;
   return range;
}

void
ir3_check_push_literal(struct util_dynarray *symbols, const struct constants *constants,
                       const struct ir3_register *reg, unsigned element, bool half)
{
   enum {
      LOW,
      HIGH,
      NARROWED,
      FIRST_CONSTANT = 1 << 16
   };

   if (reg->flags & IR3_REG_IMMED) {
      push_symbol(symbols, immediate(reg->uim_val + element));
      if (!half)
         push_symbol(symbols, immediate((reg->uim_val + element) >> 16));
      return;
   }

   const bool is_indexed = reg->flags & IR3_REG_RELATIV;
   const uint16_t num = (is_indexed ? reg->array.offset : reg->num) + element;
   const symbol *known = constants->immediates && constants->past_preamble && !is_indexed && !half
                            ? constants->immediates[num % CONST_COUNT]
                            : NULL;
   if (known && known[0]) {
      push_symbol(symbols, known[0]);
      push_symbol(symbols, known[1]);
      return;
   }

   const bool is_stored =
      is_indexed ? constants->past_preamble : BITSET_TEST(constants->stored, num % CONST_COUNT);
   const symbol name = immediate(num) + FIRST_CONSTANT * (1 + is_stored + 2 * is_indexed);

   /* The three ways to read it: narrowed to a half, or whole, as a low and a high part. */
   push_symbol(symbols, name + FIRST_CONSTANT * 8 * (half ? NARROWED : LOW));
   if (!half)
      push_symbol(symbols, name + FIRST_CONSTANT * 8 * HIGH);
}
