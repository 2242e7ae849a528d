/* SPDX-License-Identifier: MIT */

/* Decodes the operands of each word, and compares them with those of its instruction. The assembler
 * cuts a number down to its field in silence, and takes one size for all sources from the first.
 * The positions of the fields are those of src/freedreno/isa.
 */

#include "ir3/ir3_shader.h"

#include "program.h"

#define NEGATES  (IR3_REG_FNEG | IR3_REG_SNEG | IR3_REG_BNOT)
#define ABSOLUTE (IR3_REG_FABS | IR3_REG_SABS)
#define ORIGIN   (IR3_REG_CONST | IR3_REG_IMMED | IR3_REG_RELATIV)

static inline unsigned
field(uint64_t word, unsigned low, unsigned size)
{
   return (word >> low) & BITFIELD64_MASK(size);
}

static inline int
signed_field(uint64_t word, unsigned low, unsigned size)
{
   return util_sign_extend(field(word, low, size), size);
}

static inline bool
has(const struct ir3_register *reg, unsigned flags)
{
   return reg->flags & flags;
}

static inline bool
names(uint64_t word, unsigned low, const struct ir3_register *reg)
{
   return !has(reg, ORIGIN) && field(word, low, 8) == reg->num;
}

static bool
reads(const struct ir3_instruction *instr, unsigned num)
{
   for (unsigned n = 0; n < instr->srcs_count; n++) {
      if (!has(instr->srcs[n], ORIGIN) && instr->srcs[n]->num == num)
         return true;
   }
   return false;
}

/* The low 13 bits of a source of cat1 to cat4, unless it is an immediate. */
static inline bool
is_source(unsigned bits, const struct ir3_instruction *instr, const struct ir3_register *src)
{
   if (field(bits, 12, 1))
      return (src->flags & ORIGIN) == IR3_REG_CONST && field(bits, 0, 11) == src->num;
   if (!field(bits, 11, 1))
      return names(bits, 0, src);
   return has(src, IR3_REG_RELATIV) && has(src, IR3_REG_CONST) == field(bits, 10, 1) &&
          signed_field(bits, 0, 10) == src->array.offset && reads(instr, regid(REG_A0, 0));
}

static bool
is_flow_word(uint64_t word, const struct ir3_instruction *instr)
{
   if (field(word, 40, 3) != instr->repeat ||
       (is_branch(instr) && signed_field(word, 0, 32) != instr->cat0.immed))
      return false;
   if (instr->opc == OPC_END || instr->opc == OPC_CHMASK || !instr->srcs_count)
      return true;
   if (starts_predication(instr))
      return instr->srcs[0]->num == regid(REG_P0, 0);

   return instr->srcs[0]->num == regid(REG_P0, field(word, 53, 2)) &&
          field(word, 52, 1) == !!instr->cat0.inv1 &&
          (instr->srcs_count == 1 || (instr->srcs[1]->num == regid(REG_P0, field(word, 46, 2)) &&
                                      field(word, 45, 1) == !!instr->cat0.inv2));
}

static bool
is_move_word(uint64_t word, const struct ir3_instruction *instr)
{
   const struct ir3_register *dst = instr->dsts[0],
                             *src = instr->srcs_count ? instr->srcs[0] : NULL;

   if (instr->opc == OPC_MOVMSK)
      return names(word, 32, dst) && BITFIELD_MASK(field(word, 40, 2) + 1) == dst->wrmask;
   if (field(word, 46, 3) != instr->cat1.dst_type || field(word, 50, 3) != instr->cat1.src_type ||
       (!has(src, IR3_REG_CONST | IR3_REG_IMMED) &&
        has(src, IR3_REG_HALF) != is_half_type(instr->cat1.src_type)) ||
       (dst->num < NONGPR_REG_START &&
        has(dst, IR3_REG_HALF) != is_half_type(instr->cat1.dst_type)))
      return false;
   if (instr->opc == OPC_SWZ)
      return names(word, 0, src) && names(word, 8, instr->srcs[1]) && names(word, 32, dst) &&
             names(word, 16, instr->dsts[1]);
   if (instr->opc != OPC_MOV)
      return names(word, 0, src) && names(word, 32, dst);

   const bool is_indexed = field(word, 49, 1);
   if (is_indexed ? !has(dst, IR3_REG_RELATIV) || (int)field(word, 32, 8) != dst->array.offset ||
                       !reads(instr, regid(REG_A0, 0))
                  : !names(word, 32, dst))
      return false;
   if (field(word, 40, 2) != instr->repeat ||
       (instr->repeat && field(word, 43, 1) != has(src, IR3_REG_R)))
      return false;

   if (!field(word, 54, 1))
      return is_source(field(word, 0, 12) | field(word, 53, 1) << 12, instr, src);
   return has(src, IR3_REG_IMMED) &&
          !field(word ^ src->uim_val, 0, is_half_type(instr->cat1.src_type) ? 16 : 32);
}

/* Without a repeat, the (r) bits of the first two sources count nops. */
static bool
repeats_as_told(uint64_t word, const struct ir3_instruction *instr, unsigned r_bits)
{
   if (field(word, 40, 2) != instr->repeat)
      return false;
   if (!instr->repeat)
      return (r_bits & 3) >= instr->nop;

   for (unsigned n = 0; n < MIN2(instr->srcs_count, 3); n++) {
      if (has(instr->srcs[n], IR3_REG_R) != field(r_bits, n, 1))
         return false;
   }
   return true;
}

static unsigned
operand_count(const struct ir3_instruction *instr)
{
   unsigned count = 0;
   while (count < instr->srcs_count && !is_reg_a0(instr->srcs[count]))
      count++;
   return count;
}

/* cat2, and cat4, which has one source. */
static bool
is_arithmetic_word(uint64_t word, const struct ir3_instruction *instr)
{
   const struct ir3_register *dst = instr->dsts[0];
   const bool half = !field(word, 52, 1);

   for (unsigned n = 0; n < MIN2(operand_count(instr), 2); n++) {
      const struct ir3_register *src = instr->srcs[n];
      const unsigned bits = field(word, 16 * n, 16), origin = field(bits, 11, 3);
      const int value = origin == 4 ? signed_field(bits, 0, 11) : (int)field(bits, 0, 10);
      const bool is_immediate = origin == 4 || origin == 5;

      if (field(bits, 14, 1) != has(src, NEGATES) || field(bits, 15, 1) != has(src, ABSOLUTE) ||
          (!has(src, IR3_REG_CONST | IR3_REG_IMMED) && has(src, IR3_REG_HALF) != half) ||
          (is_immediate ? !has(src, IR3_REG_IMMED) || field(value ^ src->uim_val, 0, half ? 16 : 32)
                        : !is_source(bits, instr, src)))
         return false;
   }

   /* A uniform predicate is written under the number of a0. */
   const unsigned num = field(word, 32, 8) + (has(dst, IR3_CHECK_UNIFORM) ? 4 : 0);
   return num == dst->num && !has(dst, ORIGIN) &&
          (num >= NONGPR_REG_START || has(dst, IR3_REG_HALF) == (half ^ field(word, 46, 1))) &&
          (instr->opc == OPC_FLAT_B || field(word, 53, 6) == opc_op(instr->opc)) &&
          repeats_as_told(word, instr, field(word, 43, 1) | field(word, 51, 1) << 1);
}

static bool
is_three_source_word(uint64_t word, const struct ir3_instruction *instr)
{
   for (unsigned n = 0; n < 3; n += 2) {
      const struct ir3_register *src = instr->srcs[n];
      const unsigned bits = field(word, 8 * n, 13);
      if (!has(src, IR3_REG_IMMED) ? !is_source(bits, instr, src)
                                   : field(bits, 12, 1) && field(bits, 0, 12) != src->uim_val)
         return false;
   }
   return names(word, 47, instr->srcs[1]) && names(word, 32, instr->dsts[0]) &&
          repeats_as_told(word, instr,
                          field(word, 43, 1) | field(word, 15, 1) << 1 | field(word, 29, 1) << 2);
}

/* Where each source's register is, or 0. A source that is tied to the result is read from there. */
struct fields {
   uint8_t of_source[5];
};

#define RESULT 32

static struct fields
memory_fields(opc_t opc, unsigned gen)
{
   switch (opc) {
   case OPC_LDG:
   case OPC_LDG_A:
   case OPC_LDL:
   case OPC_LDLW:
   case OPC_LDP:
      return (struct fields){{14, 1}};
   case OPC_LDG_K:
      return (struct fields){{0, 14}};
   case OPC_STG:
      return (struct fields){{41, 0, 1}};
   case OPC_STG_A:
      return (struct fields){{41, 32, 0, 0, 1}};
   case OPC_STL:
   case OPC_STLW:
   case OPC_STP:
   case OPC_STC:
      return (struct fields){{41, 1}};
   case OPC_LDC:
   case OPC_LDC_K:
   case OPC_RESINFO:
      return (struct fields){{41, 24}};
   case OPC_LDGB:
   case OPC_LDIB:
      return gen >= 6 ? (struct fields){{41, 24}} : (struct fields){{41, 14, 24}};
   case OPC_STGB:
   case OPC_STIB:
      return gen >= 6 ? (struct fields){{41, 24, 0, 32}} : (struct fields){{41, 1, 24, 32}};
   case OPC_SHFL:
      return (struct fields){{1, 24}};
   case OPC_RAY_INTERSECTION:
      return (struct fields){{14, 1, 24, 41, RESULT}};
   default:
      if (is_bindless_atomic(opc))
         return (struct fields){{41, 24, RESULT}};
      if (is_global_a3xx_atomic(opc))
         return (struct fields){{41, 14, 24, 1}};
      return is_atomic(opc) ? (struct fields){{14, 24}} : (struct fields){{0}};
   }
}

static bool
has_its_registers(uint64_t word, const struct ir3_instruction *instr, struct fields fields)
{
   const bool uses_a1 = (instr->flags & IR3_INSTR_A1EN) || instr->opc == OPC_LDC_K;

   for (unsigned n = 0; n < MIN2(instr->srcs_count, ARRAY_SIZE(fields.of_source)); n++) {
      const struct ir3_register *src = instr->srcs[n];
      if (fields.of_source[n] && !has(src, IR3_CHECK_NO_REGISTER) && src != instr->address &&
          !names(word, fields.of_source[n], src))
         return false;
   }
   return (!instr->dsts_count || names(word, RESULT, instr->dsts[0])) &&
          (!uses_a1 || !instr->address || reads(instr, regid(REG_A0, 1)));
}

static bool
is_lookup_word(uint64_t word, const struct ir3_instruction *instr)
{
   /* The IR may have sources that the hardware has no use for. */
   const opc_t opc = instr->opc;
   const bool has_none = opc == OPC_GETBUF || opc == OPC_GETINFO || opc == OPC_RGETINFO;
   const bool has_two = (instr->flags & IR3_INSTR_O) || opc == OPC_ISAML || opc == OPC_SAMB ||
                        opc == OPC_SAML || opc == OPC_QUAD_SHUFFLE_BRCST;
   const uint8_t first = has_none ? 0 : 1, second = has_two ? 9 : 0;

   struct fields fields = {{first, opc == OPC_BRCST_ACTIVE ? RESULT : second}};
   if (instr->flags & IR3_INSTR_S2EN)
      fields = (struct fields){{21, first, second}};
   return has_its_registers(word, instr, fields) &&
          (!instr->dsts_count || field(word, 40, 4) == instr->dsts[0]->wrmask);
}

static bool
is_memory_word(uint64_t word, const struct ir3_instruction *instr, unsigned gen)
{
   /* These write as many registers as the word says, with no mask. */
   const opc_t opc = instr->opc;
   const bool is_global = opc == OPC_LDG || opc == OPC_LDG_A;
   if ((is_global || opc == OPC_LDP || opc == OPC_LDL || opc == OPC_LDLW || opc == OPC_LDLV) &&
       (BITFIELD_MASK(MIN2(field(word, 24, is_global ? 3 : 8), 16)) & ~instr->dsts[0]->wrmask))
      return false;

   if (instr->opc == OPC_LDP || instr->opc == OPC_STP) {
      const bool is_offset_right =
         instr->opc == OPC_LDP
            ? signed_field(word, 1, 13) == instr->srcs[1]->iim_val
            : signed_field(word, 9, 5) * 256 + (int)field(word, 32, 8) == instr->cat6.dst_offset;
      if (!is_offset_right || field(word, 24, 8) != instr->srcs[2]->uim_val ||
          field(word, 49, 3) != instr->cat6.type)
         return false;
   }
   return has_its_registers(word, instr, memory_fields(instr->opc, gen));
}

static bool
is_alias_word(uint64_t word, const struct ir3_instruction *instr)
{
   const struct ir3_register *src = instr->srcs[0];
   const bool half = !field(word, 50, 1);

   if (field(word, 32, 8) != instr->dsts[0]->num || half != has(src, IR3_REG_HALF))
      return false;
   if (field(word, 52, 1))
      return has(src, IR3_REG_IMMED) && !field(word ^ src->uim_val, 0, half ? 16 : 32);
   return is_source(field(word, 0, 11) | field(word, 51, 1) << 12, instr, src);
}

static bool
is_word_of(uint64_t word, const struct ir3_instruction *instr, unsigned gen)
{
   if (field(word, 61, 3) != opc_cat(instr->opc))
      return false;

   switch (opc_cat(instr->opc)) {
   case 0:
      return is_flow_word(word, instr);
   case 1:
      return is_move_word(word, instr);
   case 2:
   case 4:
      return is_arithmetic_word(word, instr);
   case 3:
      return is_three_source_word(word, instr);
   case 5:
      return is_lookup_word(word, instr);
   case 6:
      return is_memory_word(word, instr, gen);
   default:
      return instr->opc != OPC_ALIAS || is_alias_word(word, instr);
   }
}

bool
ir3_check_encoding(struct program *p)
{
   const uint32_t *bin = p->variant->bin;

   for (unsigned a = 0; a < p->size; a++) {
      const uint64_t word = (uint64_t)bin[2 * a + 1] << 32 | bin[2 * a];
      if (!is_word_of(word, p->ops[a].instr, p->variant->compiler->gen))
         return reject_at(p, a, "encoding", "the word does not say what the compiler meant");
   }
   return true;
}
