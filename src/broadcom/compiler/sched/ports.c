/* SPDX-License-Identifier: MIT */

/* Makes room in an instruction by moving a value to a register that costs less to name.
 *
 * On 4.2 an instruction reads at most two registers of the file, and any number of accumulators.
 * There are few of those, so values start in the file, and one moves only when a pair of operations
 * would lack a port. Likewise a uniform load moves to r5 or rf0, which need no address, only when
 * the address is in the way.
 *
 * A move emits nothing. Nothing is encoded until the block is packed, so the value has simply been
 * in its new register since its definition, and that register must have been vacant all the while.
 */

#include "ports.h"

#define READ_PORTS 2

static void
add_move(struct qpu_sched_placement *plan, uint32_t value, unsigned reg)
{
   assert(plan->move_count < ARRAY_SIZE(plan->moves));
   plan->moves[plan->move_count].value = value;
   plan->moves[plan->move_count++].reg = reg;
   if (qpu_sched_is_acc(reg))
      plan->taken_accs |= qpu_sched_acc_bit(reg);
}

bool
qpu_sched_plan_implicit_load(const struct qpu_sched_packer *p, uint32_t value,
                             struct qpu_sched_placement *plan)
{
   const unsigned reg = p->block->target->implicit_reg;

   if (value == SCHED_NONE)
      return false;

   const struct qpu_sched_value *info = &p->block->values[value];
   if (!info->uniform_load || (info->pinned && info->reserved != reg) ||
       !qpu_sched_is_vacant(p, reg, p->tick) || !qpu_sched_honours_claim(p, reg, value))
      return false;

   if (p->regs.values[value].def_tick == QPU_LONG_AGO)
      plan->dst = reg;
   else
      add_move(plan, value, reg);
   return true;
}

/* Of the accumulators that have been vacant since `value` was defined, the one that fell vacant
 * last, which leaves the longer gaps to older values. r5 holds only uniforms, so those prefer it.
 */
static unsigned
find_accumulator(const struct qpu_sched_packer *p, uint32_t value, bool dies_now, unsigned taken)
{
   const struct qpu_sched_value *info = &p->block->values[value];
   const struct qpu_sched_register *file = p->regs.file;
   const bool is_loaded = info->uniform_load && !p->regs.values[value].is_computed;
   const unsigned barred = taken | (is_loaded ? 0 : qpu_sched_acc_bit(QPU_R5));
   unsigned best = QPU_NO_REG;

   if (info->pinned || info->needs_rf || p->regs.values[value].shares_register)
      return QPU_NO_REG;

   u_foreach_bit (acc, p->regs.free_accs & ~barred) {
      const unsigned reg = QPU_FIRST_ACC + acc;
      if (file[reg].free_tick > p->regs.values[value].def_tick ||
          !(dies_now || qpu_sched_honours_claim(p, reg, value)))
         continue;

      if (best == QPU_NO_REG || reg == QPU_R5 || file[reg].free_tick > file[best].free_tick)
         best = reg;
   }
   return best;
}

/* A guess at the instructions until the last use of `value`, at two operations in each. */
static uint32_t
life_ahead(const struct qpu_sched_packer *p, uint32_t value)
{
   return 1 + sched_excess(p->rank[p->block->values[value].last], p->first_rank) / 2;
}

/* For how many instructions the move would keep `reg` from other values, or UINT32_MAX if that is
 * too many. A long stay in one of the last accumulators wins one pair, and loses all that follow.
 */
static uint32_t
move_price(const struct qpu_sched_packer *p, uint32_t value, unsigned reg, bool dies_now,
           unsigned taken)
{
   assert(qpu_sched_is_acc(reg) && p->regs.values[value].def_tick <= p->tick);
   const uint32_t so_far = p->tick - p->regs.values[value].def_tick;

   if (dies_now)
      return reg == QPU_R5 ? 0 : so_far;

   const uint32_t ahead = life_ahead(p, value);
   const unsigned others =
      p->regs.free_accs & ~(taken | qpu_sched_acc_bit(reg) | qpu_sched_acc_bit(QPU_R5));
   const unsigned left = reg == QPU_R5 ? 0 : util_bitcount(others);
   return ahead > p->accumulator_stay * (left + 1) ? UINT32_MAX : so_far + ahead;
}

/* Adds to `list` the operands of `op` that need a port, and returns its new length. */
static unsigned
list_file_operands(const struct qpu_sched_packer *p, const struct qpu_sched_op *op, uint32_t *list,
                   unsigned count)
{
   for (unsigned s = 0; s < ARRAY_SIZE(op->src); s++) {
      bool is_new = op->src[s] != SCHED_NONE && !qpu_sched_is_acc(p->out->reg[op->src[s]]);
      for (unsigned i = 0; i < count; i++)
         is_new &= list[i] != op->src[s];
      if (is_new)
         list[count++] = op->src[s];
   }
   return count;
}

bool
qpu_sched_plan_read_ports(const struct qpu_sched_packer *p, const struct qpu_sched_op *op,
                          struct qpu_sched_placement *plan)
{
   const struct qpu_sched_bundle *bundle = &p->out->bundles[p->tick];
   /* A small immediate comes through a port too. */
   const unsigned ports = READ_PORTS - !!((bundle->signals | op->signals) & QPU_SIG_SMALL_IMM);

   assert(p->block->target->has_accumulators && bundle->alu_count == 1);

   uint32_t operands[2 * ARRAY_SIZE(op->src)];
   unsigned count = list_file_operands(p, &p->block->ops[bundle->alu[0]], operands, 0);
   count = list_file_operands(p, op, operands, count);

   if (count <= ports)
      return true;

   /* Most pairs fail, and most of those because too few operands are young enough to move. */
   int32_t longest_vacant = INT32_MAX;
   u_foreach_bit (acc, p->regs.free_accs & ~qpu_sched_acc_bit(QPU_R5))
      longest_vacant = MIN2(longest_vacant, p->regs.file[QPU_FIRST_ACC + acc].free_tick);

   unsigned too_old = 0;
   for (unsigned i = 0; i < count; i++) {
      too_old += p->regs.values[operands[i]].def_tick < longest_vacant &&
                 !p->block->values[operands[i]].uniform_load;
   }
   if (too_old > ports)
      return false;

   while (count > ports) {
      unsigned best = 0, best_reg = QPU_NO_REG;
      uint32_t best_price = UINT32_MAX;

      for (unsigned i = 0; i < count; i++) {
         const bool dies_now = qpu_sched_ends_value(p, op, operands[i]);
         const unsigned reg = find_accumulator(p, operands[i], dies_now, plan->taken_accs);
         if (reg == QPU_NO_REG)
            continue;

         const uint32_t price = move_price(p, operands[i], reg, dies_now, plan->taken_accs);
         if (price < best_price) {
            best = i;
            best_reg = reg;
            best_price = price;
         }
      }
      if (best_reg == QPU_NO_REG)
         return false;

      add_move(plan, operands[best], best_reg);
      operands[best] = operands[--count];
   }
   return true;
}

bool
qpu_sched_move_to_accumulator(struct qpu_sched_packer *p, uint32_t value)
{
   const unsigned reg = find_accumulator(p, value, true, 0);

   if (reg != QPU_NO_REG)
      qpu_sched_move_value(p, value, reg);
   return reg != QPU_NO_REG;
}
