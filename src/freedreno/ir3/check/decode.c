/* SPDX-License-Identifier: MIT */

/* Says of each instruction which cells it reads and writes, in which cycle, and for how long it
 * goes on using them. This is the checker's whole model of the execution units.
 */

#include "program.h"

#include "ir3/ir3_shader.h"
#include "util/hash_table.h"
#include "util/ralloc.h"

/* Bits of an instruction's upper word. */
#define SS_BIT BITFIELD_BIT(44 - 32)
#define UL_BIT BITFIELD_BIT(45 - 32)
#define JP_BIT BITFIELD_BIT(59 - 32)
#define SY_BIT BITFIELD_BIT(60 - 32)

struct decoder {
   struct program *p;
   unsigned address;
   unsigned a1; /* a1 is written and used in one stretch of code, so address order finds it */
};

static unsigned
encoded_flags(uint32_t upper_word)
{
   const unsigned category = upper_word >> 29;
   const bool has_ss = category != 5 && category != 6;
   const bool has_ul = category >= 1 && category <= 4;

   return (has_ss && (upper_word & SS_BIT) ? IR3_INSTR_SS : 0) |
          (has_ul && (upper_word & UL_BIT) ? IR3_INSTR_UL : 0) |
          (upper_word & JP_BIT ? IR3_INSTR_JP : 0) | (upper_word & SY_BIT ? IR3_INSTR_SY : 0);
}

static bool
has_uniform_result(const struct ir3_instruction *instr)
{
   return instr->dsts_count &&
          (is_shared_register(instr->dsts[0]) || (instr->dsts[0]->flags & IR3_CHECK_UNIFORM));
}

static enum unit
unit_of(const struct ir3_compiler *compiler, struct ir3_instruction *instr)
{
   if (!is_alu(instr))
      return UNIT_OTHER;
   if (!has_uniform_result(instr) || !IR3_CHECK_GPU(compiler)->has_scalar_alu)
      return UNIT_VECTOR_ALU;

   /* What collects a value from the threads has to run where they are. */
   if (instr->opc == OPC_MOVMSK || ir3_check_is_movs(instr))
      return UNIT_VECTOR_ALU;
   if (instr->opc != OPC_MOV)
      return UNIT_SCALAR_ALU;
   const struct ir3_register *src = instr->srcs[0];
   const bool is_uniform =
      is_shared_register(src) || (src->flags & (IR3_REG_CONST | IR3_REG_IMMED));
   return is_uniform ? UNIT_SCALAR_ALU : UNIT_VECTOR_ALU;
}

/* Nothing says how long the other units, or a plain branch, keep the next instruction waiting. */
static unsigned
cycles_of(const struct op *op)
{
   struct ir3_instruction *instr = op->instr;
   const bool is_plain_branch = instr->opc == OPC_JUMP || instr->opc == OPC_BR ||
                                instr->opc == OPC_BRAA || instr->opc == OPC_BRAO;
   const bool counts = op->unit == UNIT_VECTOR_ALU || (is_flow(instr) && !is_plain_branch);
   return (counts ? 1 + instr->repeat : 0) + instr->nop;
}

static void
classify_flights(const struct decoder *d, struct op *op)
{
   const struct ir3_shader_variant *variant = d->p->variant;
   struct ir3_instruction *instr = op->instr;

   if (op->unit == UNIT_SCALAR_ALU) {
      /* A uniform predicate is read as a vector, so nothing forwards it. */
      op->result_flights = !is_shared_register(instr->dsts[0]) ? RESULT_UNTIL_SS
                           : is_half(instr)                    ? SCALAR_HALF_RESULT
                                                               : SCALAR_FULL_RESULT;
      op->source_flights = SCALAR_SOURCE;
      return;
   }

   const bool sets_early_a1 = variant->compiler->gen >= 7 && variant->early_preamble &&
                              d->address < d->p->preamble_end && writes_addr1(instr);
   const bool is_short = is_sfu(instr) || is_local_mem_load(instr) || instr->opc == OPC_SHFL ||
                         has_uniform_result(instr) || sets_early_a1;
   const bool stores_constants = instr->opc == OPC_STC || instr->opc == OPC_STSC;
   const bool is_long = is_tex(instr) || instr->opc == OPC_LDC_K ||
                        (is_load(instr) && !is_local_mem_load(instr)) ||
                        (is_atomic(instr->opc) && !is_local_atomic(instr->opc));

   if (is_short || stores_constants || instr->opc == OPC_RESINFO || is_local_atomic(instr->opc))
      op->result_flights |= RESULT_UNTIL_SS;
   if (is_long)
      op->result_flights |= RESULT_UNTIL_SY;

   if (instr->opc == OPC_RAY_INTERSECTION)
      op->source_flights = SOURCE_UNTIL_SY;
   else if (is_short || stores_constants || is_store(instr))
      op->source_flights = SOURCE_UNTIL_SS;
   else if (is_tex(instr) || is_mem(instr))
      op->source_flights = SOURCE_UNTIL_EITHER;
}

static void
add_access(struct decoder *d, struct access access)
{
   *(struct access *)util_dynarray_grow(&d->p->accesses, struct access, 1) = access;
}

/* `access` brings the cycle, the size and the direction. */
static void
add_register(struct decoder *d, unsigned num, struct access access)
{
   if (num >= INVALID_REG)
      return;
   access.cells = cells_of(num, access.half, d->p->variant->mergedregs);
   add_access(d, access);
}

static void
add_constants(struct decoder *d, struct cell_range constants, bool is_write)
{
   constants.first += CONST_CELLS;
   if (constants.count)
      add_access(d, (struct access){.cells = constants, .is_write = is_write});
}

static void
add_element(struct decoder *d, const struct ir3_register *reg, unsigned element,
            struct access access)
{
   unsigned num = reg->num + element;
   const bool may_be_alias = !access.is_write && !(reg->flags & IR3_CHECK_NO_REGISTER);
   const struct ir3_register *alias =
      may_be_alias ? find_alias(d->p, d->address, num, access.half) : NULL;
   if (alias) {
      reg = alias;
      num = alias->num;
   }

   if (reg->flags & IR3_REG_CONST)
      add_constants(d, constant_range(num, 1), false);
   else if (!(reg->flags & IR3_CHECK_NO_REGISTER))
      add_register(d, num, access);
}

/* The index is unknown, so any element may be the first that is read, or the last that is written.
 */
static void
add_indexed(struct decoder *d, struct op *op, const struct ir3_register *reg, struct access access)
{
   op->is_indexed = true;
   add_register(d, regid(REG_A0, 0), (struct access){.half = true});

   if (reg->flags & IR3_REG_CONST) {
      add_constants(d, constant_range(UNKNOWN_VALUE, 0), false);
      return;
   }
   access.cycle += access.is_write ? op->instr->repeat : 0;
   for (unsigned i = 0; i < reg->size; i++)
      add_register(d, reg->array.base + i, access);
}

/* Cycles from the start of the instruction until it first touches this operand. */
static unsigned
operand_cycle(const struct decoder *d, const struct ir3_instruction *instr, unsigned n, bool is_dst)
{
   if (instr->opc == OPC_SWZ || instr->opc == (is_dst ? OPC_SCT : OPC_GAT))
      return n;
   if (!is_dst && n == 2 && (is_mad(instr->opc) || is_madsh(instr->opc)))
      return d->p->variant->compiler->gen == 7 ? 1 : 2;
   return 0;
}

static void
add_operand(struct decoder *d, struct op *op, unsigned n, bool is_dst)
{
   struct ir3_instruction *instr = op->instr;
   const struct ir3_register *reg = is_dst ? instr->dsts[n] : instr->srcs[n];
   struct access access = {
      .cycle = operand_cycle(d, instr, n, is_dst),
      .half = reg->flags & IR3_REG_HALF,
      .is_write = is_dst,
   };

   if (reg->flags & IR3_REG_RELATIV) {
      add_indexed(d, op, reg, access);
   } else if ((!is_alu(instr) && !is_sfu(instr)) || (!is_dst && is_barycentrics(instr, n))) {
      u_foreach_bit (element, reg->wrmask)
         add_element(d, reg, element, access);
   } else {
      /* A repeated instruction steps through its result and its (r) sources, one a cycle. */
      const bool is_shuffle =
         instr->opc == OPC_SWZ || instr->opc == OPC_GAT || instr->opc == OPC_SCT;
      const bool steps = is_shuffle ? instr->opc == (is_dst ? OPC_GAT : OPC_SCT)
                                    : is_dst || (reg->flags & IR3_REG_R);
      for (unsigned element = 0; element <= (steps ? instr->repeat : 0); element++, access.cycle++)
         add_element(d, reg, element, access);
   }
}

static void
add_accesses(struct decoder *d, struct op *op)
{
   struct ir3_instruction *instr = op->instr;

   /* The bary.f that only carries (ei) computes nothing, so it may read anything. */
   if (is_alias(instr, ALIAS_TEX) ||
       (instr->opc == OPC_BARY_F && instr->dsts[0]->num == INVALID_REG))
      return;

   for (unsigned n = 0; n < instr->srcs_count; n++)
      add_operand(d, op, n, false);
   if (starts_predication(instr))
      add_register(d, regid(REG_P0, 0), (struct access){0});
   if ((instr->flags & IR3_INSTR_A1EN) || instr->opc == OPC_LDC_K)
      add_register(d, regid(REG_A0, 1), (struct access){.half = true});

   for (unsigned n = 0; n < instr->dsts_count; n++)
      add_operand(d, op, n, true);
   add_constants(d, stored_constants(instr, d->a1), true);

   if (writes_addr1(instr))
      d->a1 = instr->srcs[0]->flags & IR3_REG_IMMED ? instr->srcs[0]->uim_val : UNKNOWN_VALUE;
}

static void
list_instructions(struct program *p)
{
   struct list_head *blocks = &p->variant->ir->block_list;
   unsigned size = 0;

   foreach_block (block, blocks)
      size += list_length(&block->instr_list);
   p->ops = rzalloc_array(p, struct op, size);
   p->block_address = _mesa_pointer_hash_table_create(p);

   foreach_block (block, blocks) {
      _mesa_hash_table_insert(p->block_address, block, (void *)(uintptr_t)p->size);
      foreach_instr (instr, &block->instr_list) {
         p->ops[p->size++].instr = instr;
         if (instr->opc == OPC_SHPE)
            p->preamble_end = p->size;
      }
   }
}

void
ir3_check_decode(struct program *p)
{
   list_instructions(p);
   reserve(&p->accesses, p->size * TYPICAL_SYMBOLS * sizeof(struct access));

   for (struct decoder d = {p, 0, UNKNOWN_VALUE}; d.address < p->size; d.address++) {
      struct op *op = &p->ops[d.address];
      op->flags = encoded_flags(p->variant->bin[2 * d.address + 1]);
      op->unit = unit_of(p->variant->compiler, op->instr);
      op->cycles = cycles_of(op);
      classify_flights(&d, op);

      op->first_access = util_dynarray_num_elements(&p->accesses, struct access);
      add_accesses(&d, op);
      op->end_access = util_dynarray_num_elements(&p->accesses, struct access);
   }
}
