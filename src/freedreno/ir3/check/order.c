/* SPDX-License-Identifier: MIT */

/* Every effect of the source is in the program, in an order that no other thread could tell apart.
 *
 * That order comes from the barrier classes, never from deps[], which a scheduler's own first step
 * fills in. A walk in the source's order keeps, for each class, the last address of those that the
 * class has to follow, so the cost is linear although every pair is covered.
 */

#include "proof.h"

/* Orders that ir3 has no class for take the bits above its own. */
enum {
   IR3_CLASS_BITS = 24,
   ORDER_COHERENT_SHARED = 1 << IR3_CLASS_BITS,
   ORDER_COHERENT_IMAGE = 2 << IR3_CLASS_BITS,
   ORDER_COHERENT_BUFFER = 4 << IR3_CLASS_BITS,
   ORDER_CLOSES = 8 << IR3_CLASS_BITS,
   ORDER_BITS = IR3_CLASS_BITS + 4,
};

/* An instruction stays behind each earlier one that `precedes` a class that it `is`. */
struct ordering {
   unsigned is, precedes;
};

/* Two reads of memory that another thread may be writing must not see time run backwards. ir3 does
 * not say which loads are coherent, but those that use the texture cache or ldlw never are.
 */
static unsigned
coherent_read_class(const struct record *record)
{
   if (opc_cat(record->formula.operation.opc) != 6 || record->formula.operation.opc == OPC_LDLW)
      return 0;

   switch (record->barrier_class) {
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
ordering_of(const struct record *record)
{
   /* Arrays are values like any other, so the demands cover them exactly. */
   const unsigned memory =
      BITFIELD_MASK(IR3_CLASS_BITS) & ~(IR3_BARRIER_ARRAY_R | IR3_BARRIER_ARRAY_W);
   const opc_t opc = record->formula.operation.opc;
   struct ordering order = {record->barrier_class & memory, record->barrier_conflict & memory};

   if (order.is & IR3_BARRIER_EVERYTHING)
      order.precedes = memory;
   else if (order.is)
      order.precedes |= IR3_BARRIER_EVERYTHING;

   order.is |= coherent_read_class(record);
   order.precedes |= coherent_read_class(record) | ORDER_CLOSES;
   if (opc == OPC_SHPE || opc == OPC_CHMASK)
      order.is |= ORDER_CLOSES;
   return order;
}

static bool
check_block(struct proof *proof, const struct source_block *block)
{
   unsigned latest[ORDER_BITS] = {0};

   for (unsigned i = block->first_record; i < block->end_record; i++) {
      const struct record *record = record_at(proof->source, i);
      const unsigned position = proof->runs[i].address;
      if (!position && record->kind == RECORD_PINNED)
         return reject_for(proof, NO_ADDRESS, record, "effect-lost", "it is not in the program");
      if (!position)
         continue;

      const struct ordering order = ordering_of(record);
      u_foreach_bit (bit, order.is) {
         if (latest[bit] > position)
            return reject_for(proof, latest[bit] - 1, record, "effect-order",
                              "the source's instruction has overtaken it");
      }
      u_foreach_bit (bit, order.precedes)
         latest[bit] = MAX2(latest[bit], position);
   }
   return true;
}

bool
ir3_check_order(struct proof *proof)
{
   for (unsigned b = 0; b < proof->source->block_count; b++) {
      if (!check_block(proof, &proof->source->blocks[b]))
         return false;
   }
   return true;
}
