/* SPDX-License-Identifier: MIT */

/* The orders inside a block that no operand expresses. They hold before and after allocation.
 *
 * Memory order comes from the barrier classes, never from deps[], which a scheduler's own first
 * step fills in. A walk in the input's order keeps, for each class, the instruction now placed last
 * among those that the class has to follow, so the cost is linear although every pair is covered.
 */

#include "util/bitscan.h"
#include "util/ralloc.h"

#include "cells.h"
#include "snapshot.h"

/* Orders that ir3 has no class for take the bits above its own. */
enum {
   IR3_CLASS_BITS = 24,
   ORDER_COHERENT_SHARED = 1 << IR3_CLASS_BITS,
   ORDER_COHERENT_IMAGE = 2 << IR3_CLASS_BITS,
   ORDER_COHERENT_BUFFER = 4 << IR3_CLASS_BITS,
   ORDER_RELOAD = 8 << IR3_CLASS_BITS,
   ORDER_SPILL = 16 << IR3_CLASS_BITS,
   ORDER_FETCH = 32 << IR3_CLASS_BITS,
   ORDER_BITS = IR3_CLASS_BITS + 6,
};

/* An instruction stays behind each earlier one that `precedes` a class that it `is`. */
struct ordering {
   unsigned is, precedes;
};

/* Two reads of memory that another thread may be writing must not see time run backwards. ir3 does
 * not say which loads are coherent, but those that use the texture cache or ldlw never are.
 */
static unsigned
coherent_read_class(struct ir3_instruction *instr)
{
   if (!is_mem(instr) || instr->opc == OPC_LDLW)
      return 0;

   switch ((unsigned)instr->barrier_class) {
   case IR3_BARRIER_SHARED_R:
      return ORDER_COHERENT_SHARED;
   case IR3_BARRIER_IMAGE_R:
      return ORDER_COHERENT_IMAGE;
   case IR3_BARRIER_BUFFER_R:
      return ORDER_COHERENT_BUFFER;
   default:
      return 0;
   }
}

static struct ordering
ordering_of(const struct ir3_snapshot *s, struct ir3_instruction *instr)
{
   /* Arrays are values like any other, so the dataflow rules cover them exactly. */
   const unsigned memory =
      BITFIELD_MASK(IR3_CLASS_BITS) & ~(IR3_BARRIER_ARRAY_R | IR3_BARRIER_ARRAY_W);
   struct ordering order = {instr->barrier_class & memory, instr->barrier_conflict & memory};

   if (order.is & IR3_BARRIER_EVERYTHING)
      order.precedes = memory;
   else if (order.is)
      order.precedes |= IR3_BARRIER_EVERYTHING;

   order.is |= coherent_read_class(instr);
   order.precedes |= coherent_read_class(instr);

   /* The allocator's spill slots are apart from the shader's own private memory. */
   if (instr->opc == OPC_STP && !instr->barrier_class)
      order = (struct ordering){ORDER_SPILL, ORDER_SPILL | ORDER_RELOAD};
   else if (instr->opc == OPC_LDP && !instr->barrier_class)
      order = (struct ordering){ORDER_RELOAD, ORDER_SPILL};

   if (s->stage != IR3_CHECK_BEFORE_RA) {
      if (is_kill_or_demote(instr))
         order.precedes |= ORDER_FETCH;
      else if ((is_tex(instr) || is_mem(instr)) && !is_input(instr))
         order.is |= ORDER_FETCH;
   }
   return order;
}

static const char *
rule_of_class(unsigned class)
{
   if (class == ORDER_FETCH)
      return "fetch-after-kill";
   if (class & (ORDER_SPILL | ORDER_RELOAD))
      return "spill-order";
   return class >> IR3_CLASS_BITS ? "coherent-read-order" : "memory-order";
}

static bool
check_memory(struct ir3_snapshot *s, const struct block_record *block)
{
   const struct instr_record *latest[ORDER_BITS] = {0};

   for (unsigned i = block->first; i < block->end; i++) {
      struct instr_record *record = &s->records[i];
      struct ordering order = ordering_of(s, &record->was);

      u_foreach_bit (bit, order.is) {
         if (latest[bit] && latest[bit]->new_position > record->new_position)
            return reject(s, rule_of_class(1u << bit), "it overtook the other", record->instr,
                          latest[bit]->instr);
      }
      u_foreach_bit (bit, order.precedes) {
         if (!latest[bit] || latest[bit]->new_position < record->new_position)
            latest[bit] = record;
      }
   }
   return true;
}

/* stc's first operand is the low byte of its destination, and a1 holds the rest. */
static unsigned
first_const_stored(struct ir3_instruction *stc)
{
   unsigned low = stc->srcs[0]->uim_val;
   if (!stc->address || !stc->address->def)
      return low;
   return low + stc->address->def->instr->srcs[0]->uim_val;
}

static bool
check_constants(struct ir3_snapshot *s)
{
   const struct instr_record **stores = NULL;

   for (unsigned i = 0; i < s->input_count; i++) {
      struct instr_record *record = &s->records[i];
      struct ir3_instruction *instr = &record->was;

      if (stores && record->new_block != NOWHERE) {
         foreach_src (src, instr) {
            if ((src->flags & (IR3_REG_CONST | IR3_REG_RELATIV)) != IR3_REG_CONST)
               continue;
            u_foreach_bit (element, src->wrmask) {
               const struct instr_record *store = stores[(src->num + element) % CONST_COUNT];
               if (store && store->new_position > record->new_position)
                  return reject(s, "const-order", "it reads a constant before the other stores it",
                                record->instr, store->instr);
            }
         }
      }

      if (instr->opc == OPC_STC) {
         if (!stores)
            stores = rzalloc_array(s, const struct instr_record *, CONST_COUNT);
         for (int element = 0; element < instr->cat6.iim_val; element++)
            stores[(first_const_stored(instr) + element) % CONST_COUNT] = record;
      }
   }
   return true;
}

/* The hardware fills these registers, in this order, before the first instruction runs. */
static unsigned
head_rank(struct ir3_instruction *instr)
{
   switch (instr->opc) {
   case OPC_META_PHI:
   case OPC_META_INPUT:
      return 0;
   case OPC_META_TEX_PREFETCH:
      return 1;
   case OPC_PUSH_CONSTS_LOAD_MACRO:
      return 2;
   default:
      return 3;
   }
}

static bool
closes_block(struct ir3_instruction *instr)
{
   return is_terminator(instr) || instr->opc == OPC_END || instr->opc == OPC_CHMASK ||
          instr->opc == OPC_CHSH || instr->opc == OPC_SHPE;
}

static bool
check_placement(struct ir3_snapshot *s, unsigned b)
{
   struct ir3_instruction *previous = NULL, *kill = NULL;
   const struct instr_record *closer = NULL;

   foreach_instr (instr, &s->blocks[b].block->instr_list) {
      const struct instr_record *record = record_of(s, instr);

      if (previous && head_rank(previous) > head_rank(instr))
         return reject(s, "block-head", "it belongs before the other", instr, previous);

      /* Records are in the input's order. */
      if (closer && (record->old_block != b || record < closer))
         return reject(s, "block-tail", "it belongs before the other", instr, closer->instr);

      /* A wave that dies before its last varying fetch never releases the varyings. */
      if (kill && is_input(instr))
         return reject(s, "varying-before-kill", "it fetches a varying after a kill", instr, kill);

      previous = instr;
      if (closes_block(instr))
         closer = record;
      if (is_kill_or_demote(instr))
         kill = instr;
   }
   return true;
}

bool
ir3_check_order(struct ir3_snapshot *s)
{
   for (unsigned b = 0; b < s->block_count; b++) {
      if (!check_placement(s, b) || !check_memory(s, &s->blocks[b]))
         return false;
   }
   return check_constants(s);
}
