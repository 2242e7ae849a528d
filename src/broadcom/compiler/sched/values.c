/* SPDX-License-Identifier: MIT */

/* Recovers the values of a block from its registers, and reserves a register for each.
 *
 * The reservations promise that the source order can always go on (see registers.c). Mesa's
 * allocator spreads values over all the registers, which would leave none unreserved, so the
 * values that stay inside the block are packed into few registers by a first-fit linear scan. If
 * that does not fit around the pinned values, the allocator's choice stands.
 */

#include "analysis.h"

/* The last three instructions of a program cannot use some registers below this. */
#define FIRST_UNRESTRICTED_RF 4

static uint32_t
add_value(struct qpu_sched_block *block, uint32_t def, unsigned reg, bool pinned)
{
   block->values[block->value_count] = (struct qpu_sched_value){
      .def = def,
      .last = def == SCHED_NONE ? 0 : def,
      .reserved = reg,
      .pinned = pinned || block->has_barrier,
   };
   return block->value_count++;
}

static uint32_t
use_value(struct qpu_sched_block *block, uint32_t value, uint32_t position)
{
   if (value != SCHED_NONE) {
      assert(position >= block->values[value].last);
      block->values[value].last = position;
      block->values[value].uses++;
   }
   return value;
}

static void
find_destination(struct qpu_sched_block *block, uint32_t *in_reg, uint32_t position)
{
   struct qpu_sched_op *op = &block->ops[position];
   const bool extends = op->keeps_old_dst && in_reg[op->dst_reg] != SCHED_NONE;

   if (extends)
      use_value(block, in_reg[op->dst_reg], position);
   else
      in_reg[op->dst_reg] = add_value(block, position, op->dst_reg, op->keeps_old_dst);
   op->dst = in_reg[op->dst_reg];

   /* Mesa never gives r5 to ldunifa, so neither do we. */
   const unsigned implicit =
      block->target->has_accumulators ? QPU_SIG_LDUNIF : QPU_SIGS_IMPLICIT_LOAD;
   struct qpu_sched_value *value = &block->values[op->dst];
   value->uniform_load = (op->signals & implicit) != 0;
   value->is_rewritten = extends;
   value->needs_rf |= (op->effects & QPU_LATE_RESULT) != 0;
}

static void
recover_values(struct qpu_sched_block *block)
{
   const unsigned implicit_reg = block->target->implicit_reg;
   uint32_t in_reg[QPU_REG_COUNT];

   for (unsigned reg = 0; reg < QPU_REG_COUNT; reg++) {
      const bool live = BITSET_TEST(block->live_in.bits, reg);
      in_reg[reg] = live ? add_value(block, SCHED_NONE, reg, true) : SCHED_NONE;
   }

   for (uint32_t i = 0; i < block->op_count; i++) {
      struct qpu_sched_op *op = &block->ops[i];

      for (unsigned s = 0; s < ARRAY_SIZE(op->src); s++) {
         if (op->src_reg[s] != QPU_NO_REG)
            op->src[s] = use_value(block, in_reg[op->src_reg[s]], i);
         /* No GPU has run a wide product straight from an implicit load. */
         if (op->src[s] != SCHED_NONE && (op->effects & QPU_RTOP_READ))
            block->values[op->src[s]].uniform_load = false;
      }
      if (op->dst_reg != QPU_NO_REG)
         find_destination(block, in_reg, i);
      if (op->effects & QPU_VARYING)
         op->coef = in_reg[implicit_reg] = add_value(block, i, implicit_reg, true);

      for (unsigned reg = QPU_FIRST_ACC; op->kind == QPU_KIND_THRSW && reg < QPU_REG_COUNT; reg++)
         in_reg[reg] = SCHED_NONE;
   }

   unsigned reg;
   BITSET_FOREACH_SET (reg, block->live_out.bits, QPU_REG_COUNT) {
      if (use_value(block, in_reg[reg], block->op_count) != SCHED_NONE)
         block->values[in_reg[reg]].pinned = true;
   }
}

static bool
stays_put(const struct qpu_sched_block *block, const struct qpu_sched_value *value, bool rf_only)
{
   return value->pinned ||
          (!rf_only && (value->reserved >= QPU_RF_COUNT ||
                        !(block->target->rf_pool & BITFIELD64_BIT(value->reserved))));
}

/* Chains, for each register, the values defined in the block that `stays_put` there; or all of
 * them.
 */
static void
chain_reservations(struct qpu_sched_block *block, bool all, bool rf_only)
{
   for (unsigned reg = 0; reg < QPU_REG_COUNT; reg++)
      block->first_reservation[reg] = SCHED_NONE;

   for (uint32_t v = block->value_count; v-- > 0;) {
      struct qpu_sched_value *value = &block->values[v];
      if (value->def == SCHED_NONE)
         break;
      if (value->reserved != QPU_NO_REG && (all || stays_put(block, value, rf_only))) {
         value->next_reservation = block->first_reservation[value->reserved];
         block->first_reservation[value->reserved] = v;
      }
   }
}

/* With `rf_only`, values also leave the accumulators and the implicit register. */
static bool
pack_reservations(struct qpu_sched_block *block, bool rf_only, uint8_t *chosen)
{
   const struct qpu_sched_target *target = block->target;
   uint32_t *next_fixed = block->first_reservation;
   uint32_t busy_until[QPU_REG_COUNT] = {0};

   chain_reservations(block, false, rf_only);

   for (uint32_t v = 0; v < block->value_count; v++) {
      const struct qpu_sched_value *value = &block->values[v];
      unsigned reserved = chosen[v] = value->reserved;

      if (reserved == QPU_NO_REG)
         continue;

      if (!stays_put(block, value, rf_only)) {
         unsigned tried = 0;
         for (; tried < target->rf_count; tried++) {
            reserved = (tried + FIRST_UNRESTRICTED_RF) & (target->rf_count - 1);
            if (busy_until[reserved] <= value->def &&
                (target->rf_pool & BITFIELD64_BIT(reserved)) &&
                (next_fixed[reserved] == SCHED_NONE ||
                 block->values[next_fixed[reserved]].def >= MAX2(value->last, value->def + 1)))
               break;
         }
         if (tried == target->rf_count)
            return false;
      } else if (value->def != SCHED_NONE) {
         next_fixed[reserved] = value->next_reservation;
      }

      chosen[v] = reserved;
      busy_until[reserved] = value->last;
   }

   for (uint32_t v = 0; v < block->value_count; v++)
      block->values[v].reserved = chosen[v];
   return true;
}

void
qpu_sched_find_values(void *mem_ctx, struct qpu_sched_block *block)
{
   unsigned capacity = BITSET_COUNT(block->live_in.bits) + QPU_SMALL_IMMEDIATES;
   for (uint32_t i = 0; i < block->op_count; i++)
      capacity += block->ops[i].effects & QPU_VARYING ? 2 : 1;
   block->values = ralloc_array(mem_ctx, struct qpu_sched_value, capacity);

   ralloc_steal(mem_ctx, block->ops);
   block->ops =
      reralloc(mem_ctx, block->ops, struct qpu_sched_op, QPU_FORMS_PER_OP * block->op_count);

   recover_values(block);
}

void
qpu_sched_reserve_registers(void *mem_ctx, struct qpu_sched_block *block)
{
   uint8_t *chosen = ralloc_array(mem_ctx, uint8_t, block->value_count);

   if (!pack_reservations(block, true, chosen))
      pack_reservations(block, false, chosen);
   chain_reservations(block, true, false);
}
