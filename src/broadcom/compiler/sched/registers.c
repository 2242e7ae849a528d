/* SPDX-License-Identifier: MIT */

/* Gives values their registers while the block is packed, with no way to spill and no way back.
 *
 *    value     one full write of a register in Mesa's code, with its later reads and partial writes
 *    position  an operation's index in the source order
 *    tick      an instruction's index in the packed code
 *    reserved  of a register: set aside for a value; the reservations are a valid allocation for
 *              the source order (values.c)
 *    pinned    of a value: it may live in no other, as when it enters or leaves the block
 *    holder    the value that is in a register now
 *    claimant  the next value, by position, that a register is reserved for and is not defined yet
 *
 * The one rule is that a value may take any register without a holder, provided that its own last
 * use comes no later, by position, than the definition of that register's claimant.
 *
 * So packing cannot deadlock. Take the first unplaced operation of the source order. Whatever holds
 * the register reserved for its result has its last use no later than that operation, and all
 * before it are placed, so it is free or falls free as the operation reads it. For example, with
 *
 *    position 3: last use of a      position 5: defines b, for which rf4 is reserved
 *    position 8: last use of c
 *
 * `a` may borrow rf4 however early it is computed, and `c` may not until `b` has come and gone.
 */

#include "registers.h"
#include "untried.h"

/* Renaming prefers the registers that the thread end does not restrict. */
#define RESTRICTED_RF BITFIELD64_MASK(4)
/* What an optional load leaves to work that must be done. 3 to 12 measure the same. */
#define SPARE_REGISTERS 3

static bool
is_defined(const struct qpu_sched_packer *p, uint32_t value)
{
   return p->regs.values[value].def_tick != QPU_LONG_AGO;
}

/* Passes the claim on `reg` to the first undefined value that it is reserved for, from `value` on.
 */
static void
pass_claim(struct qpu_sched_packer *p, unsigned reg, uint32_t value)
{
   const struct qpu_sched_value *values = p->block->values;

   while (value != SCHED_NONE && is_defined(p, value))
      value = values[value].next_reservation;
   p->regs.file[reg].claimant = value;
   p->regs.file[reg].claim_position = value == SCHED_NONE ? SCHED_NONE : values[value].def;
}

static void
mark_defined(struct qpu_sched_packer *p, uint32_t value, int32_t tick)
{
   const unsigned reserved = p->block->values[value].reserved;

   assert(!is_defined(p, value));
   p->regs.values[value].def_tick = tick;
   if (reserved != QPU_NO_REG && p->regs.file[reserved].claimant == value)
      pass_claim(p, reserved, value);
}

static void
hold(struct qpu_sched_packer *p, unsigned reg, uint32_t value)
{
   assert(p->regs.file[reg].holder == SCHED_NONE);
   assert(!p->block->values[value].pinned || reg == p->block->values[value].reserved);

   p->regs.file[reg].holder = value;
   p->out->reg[value] = reg;
   if (reg == p->block->target->implicit_reg)
      p->regs.implicit_reg_had_coef = qpu_sched_is_coef(p->block, value);

   if (qpu_sched_is_acc(reg))
      p->regs.free_accs &= ~qpu_sched_acc_bit(reg);
   else
      p->regs.free_rf &= ~BITFIELD64_BIT(reg);
}

static void
release(struct qpu_sched_packer *p, unsigned reg, int32_t free_tick)
{
   struct qpu_sched_register *state = &p->regs.file[reg];

   assert(state->holder != SCHED_NONE);
   state->holder = SCHED_NONE;
   if (qpu_sched_is_acc(reg)) {
      /* A move to an accumulator reaches back to the definition, which may be in a borrowed slot.
       */
      state->free_tick = MAX2(free_tick, p->block->borrowed);
      p->regs.free_accs |= qpu_sched_acc_bit(reg);
   } else {
      state->free_tick = free_tick;
      p->regs.free_rf |= BITFIELD64_BIT(reg) & p->block->target->rf_pool;
   }
}

/* An instruction reads before it writes, so the one that makes the last read may reuse the
 * register. A write that nothing reads keeps it until it has settled, for two at least.
 */
static void
release_if_dead(struct qpu_sched_packer *p, uint32_t value, int32_t tick)
{
   const struct qpu_sched_value_state *state = &p->regs.values[value];
   const unsigned reg = p->out->reg[value];

   if (state->uses_left || p->regs.file[reg].holder != value)
      return;

   if (tick <= state->write_tick)
      release(p, reg, state->write_tick + MAX2(qpu_sched_settling_time(state->writer), 2));
   else
      release(
         p, reg,
         MAX2(tick, state->write_tick + (state->writer & QPU_LATE_RESULT ? QPU_LATE_LATENCY : 1)));
}

static uint32_t
find_thrsw(const struct qpu_sched_block *block, uint32_t position)
{
   while (position < block->op_count && block->ops[position].kind != QPU_KIND_THRSW)
      position++;
   return position < block->op_count ? position : SCHED_NONE;
}

void
qpu_sched_reset_registers(struct qpu_sched_packer *p)
{
   const struct qpu_sched_block *block = p->block;
   struct qpu_sched_registers *regs = &p->regs;

   regs->free_rf = block->target->rf_pool;
   regs->free_accs = QPU_ALL_ACCS;
   regs->integers = 0;
   regs->implicit_reg_had_coef = false;
   regs->next_thrsw = find_thrsw(block, 0);

   for (uint32_t v = 0; v < block->value_count; v++) {
      const struct qpu_sched_value *value = &block->values[v];
      regs->values[v] = (struct qpu_sched_value_state){
         .uses_left = value->uses,
         .def_tick = QPU_LONG_AGO,
         .write_tick = QPU_LONG_AGO,
      };
      p->out->reg[v] = value->reserved;
   }

   for (unsigned reg = 0; reg < QPU_REG_COUNT; reg++) {
      regs->file[reg].holder = SCHED_NONE;
      regs->file[reg].free_tick = qpu_sched_is_acc(reg) ? qpu_sched_first_open_tick(p) : 0;
      pass_claim(p, reg, block->first_reservation[reg]);
   }

   /* The values that enter the block come first. */
   for (uint32_t v = 0; v < block->value_count && block->values[v].def == SCHED_NONE; v++)
      hold(p, block->values[v].reserved, v);
}

/* A borrowed delay slot also runs when its branch is taken. */
static bool
taken_branch_needs(const struct qpu_sched_block *block, unsigned reg, int32_t tick)
{
   return tick < block->borrowed && BITSET_TEST(block->lender->branch_target->live_in.bits, reg);
}

/* Whether a partial write could overtake the write before it, which no read makes it wait for. The
 * implicit write of rf0 has a path of its own on 7.1, and is given as long as a late result.
 */
static bool
overtakes_last_write(const struct qpu_sched_packer *p, const struct qpu_sched_op *op, int32_t tick)
{
   const struct qpu_sched_value_state *state = &p->regs.values[op->dst];

   if (op->src[0] == op->dst || op->src[1] == op->dst)
      return false;
   if (p->out->reg[op->dst] == p->block->target->implicit_reg)
      return tick < MAX2(state->write_tick, -1) + qpu_sched_settling_time(QPU_LATE_RESULT);
   return tick < state->write_tick + qpu_sched_settling_time(state->writer);
}

/* Whether `op` may start its value in `reg`. */
static bool
can_take(const struct qpu_sched_packer *p, const struct qpu_sched_op *op, unsigned reg,
         int32_t tick)
{
   const uint32_t holder = p->regs.file[reg].holder;

   return (holder == SCHED_NONE ? qpu_sched_is_vacant(p, reg, tick)
                                : qpu_sched_ends_value(p, op, holder)) &&
          qpu_sched_honours_claim(p, reg, op->dst) && !taken_branch_needs(p->block, reg, tick);
}

static unsigned
first_in_file(const struct qpu_sched_packer *p, const struct qpu_sched_op *op, uint64_t set,
              int32_t tick)
{
   u_foreach_bit64 (reg, set) {
      if (can_take(p, op, reg, tick))
         return reg;
   }
   return QPU_NO_REG;
}

/* The register file comes first, since accumulators are worth more as read ports (ports.c).
 * `unheld` has the registers of the pool that are free, or that `op` frees.
 */
static unsigned
choose_register(const struct qpu_sched_packer *p, const struct qpu_sched_op *op, int32_t tick,
                uint64_t unheld, unsigned taken_accs)
{
   const struct qpu_sched_target *target = p->block->target;
   const struct qpu_sched_value *value = &p->block->values[op->dst];
   const unsigned reserved = value->reserved;
   const bool in_pool = reserved < QPU_RF_COUNT && (target->rf_pool & BITFIELD64_BIT(reserved));

   if (in_pool && can_take(p, op, reserved, tick))
      return reserved;

   unsigned reg = first_in_file(p, op, unheld & ~RESTRICTED_RF, tick);
   /* An optional load has no reservation, and is not worth a scarcer register or a later end. */
   if (reg == QPU_NO_REG && (reserved != QPU_NO_REG || !p->block->ends_program))
      reg = first_in_file(p, op, unheld & RESTRICTED_RF, tick);
   if (reg != QPU_NO_REG || reserved == QPU_NO_REG)
      return reg;

   if (can_take(p, op, reserved, tick))
      return reserved;

   for (reg = QPU_FIRST_ACC; target->has_accumulators && !value->needs_rf && reg < QPU_R5; reg++) {
      if (!(taken_accs & qpu_sched_acc_bit(reg)) && can_take(p, op, reg, tick))
         return reg;
   }

   reg = target->implicit_reg;
   return value->uniform_load && !op->units && can_take(p, op, reg, tick) ? reg : QPU_NO_REG;
}

bool
qpu_sched_plan_destination(const struct qpu_sched_packer *p, const struct qpu_sched_op *op,
                           int32_t tick, struct qpu_sched_placement *plan)
{
   const struct qpu_sched_value *value = &p->block->values[op->dst];

   /* A partial write goes wherever the value already is. */
   if (value->def != op->node) {
      plan->dst = p->out->reg[op->dst];
      return !taken_branch_needs(p->block, plan->dst, tick) && !overtakes_last_write(p, op, tick);
   }

   if (value->pinned) {
      plan->dst = value->reserved;
      return can_take(p, op, value->reserved, tick);
   }

   uint64_t unheld = p->regs.free_rf;
   bool frees_a_register = false;
   for (unsigned s = 0; s < ARRAY_SIZE(op->src); s++) {
      if (op->src[s] != SCHED_NONE && qpu_sched_ends_value(p, op, op->src[s])) {
         frees_a_register = true;
         if (p->out->reg[op->src[s]] < QPU_RF_COUNT)
            unheld |= BITFIELD64_BIT(p->out->reg[op->src[s]]) & p->block->target->rf_pool;
      }
   }
   if (p->block->ops[op->node].is_optional && !frees_a_register &&
       util_bitcount64(p->regs.free_rf) <= SPARE_REGISTERS)
      return false;

   plan->dst = choose_register(p, op, tick, unheld, plan->taken_accs);
   return plan->dst != QPU_NO_REG;
}

bool
qpu_sched_coef_register_is_free(const struct qpu_sched_packer *p, uint32_t coef, int32_t tick)
{
   const unsigned reg = p->block->target->implicit_reg;

   /* Mesa lets an ldvary go before the last read of a coefficient, but never of a uniform. */
   return qpu_sched_is_vacant(p, reg, tick + p->regs.implicit_reg_had_coef) &&
          qpu_sched_honours_claim(p, reg, coef);
}

void
qpu_sched_move_value(struct qpu_sched_packer *p, uint32_t value, unsigned reg)
{
   const unsigned old = p->out->reg[value];

   assert(is_defined(p, value) && !p->regs.values[value].shares_register);
   if (p->regs.file[old].holder == value)
      release(p, old, p->tick);
   hold(p, reg, value);
   release_if_dead(p, value, p->tick);

   /* Only a uniform gets there, and its load no longer needs an address. */
   if (reg == p->block->target->implicit_reg) {
      struct qpu_sched_bundle *load = &p->out->bundles[p->regs.values[value].def_tick];
      load->signals = qpu_sched_without_load_address(load->signals);
   }
}

void
qpu_sched_drop_value(struct qpu_sched_packer *p, uint32_t value)
{
   mark_defined(p, value, p->tick);
}

static void
use(struct qpu_sched_packer *p, uint32_t value, int32_t tick)
{
   assert(p->regs.values[value].uses_left);
   p->regs.values[value].uses_left--;
   p->regs.values[value].use_tick = tick;
   release_if_dead(p, value, tick);
}

void
qpu_sched_drop_use(struct qpu_sched_packer *p, uint32_t value)
{
   if (is_defined(p, value))
      use(p, value, p->tick);
   else
      p->regs.values[value].uses_left--;
}

static void
define(struct qpu_sched_packer *p, uint32_t value, unsigned reg, int32_t tick)
{
   const unsigned integer = p->block->values[value].integer;

   if (integer) {
      p->regs.integers |= BITFIELD64_BIT(integer);
      p->regs.integer_value[integer] = value;
   }
   mark_defined(p, value, tick);
   p->regs.values[value].write_tick = tick;
   hold(p, reg, value);
   release_if_dead(p, value, tick);
}

void
qpu_sched_commit_registers(struct qpu_sched_packer *p, const struct qpu_sched_op *op, int32_t tick,
                           const struct qpu_sched_placement *plan)
{
   for (unsigned i = 0; i < plan->move_count; i++)
      qpu_sched_move_value(p, plan->moves[i].value, plan->moves[i].reg);

   for (unsigned s = 0; s < ARRAY_SIZE(op->src); s++) {
      if (op->src[s] != SCHED_NONE)
         use(p, op->src[s], tick);
   }

   if (op->dst != SCHED_NONE)
      p->regs.values[op->dst].writer = op->effects;

   if (op->dst != SCHED_NONE && p->block->values[op->dst].def == op->node) {
      p->regs.values[op->dst].is_computed = op->units;
      define(p, op->dst, plan->dst, tick);
   } else if (op->dst != SCHED_NONE) {
      p->regs.values[op->dst].write_tick = tick;
      use(p, op->dst, tick);
   }

   if (op->coef != SCHED_NONE)
      define(p, op->coef, p->block->target->implicit_reg, tick + 1);
}

bool
qpu_sched_coalesce(struct qpu_sched_packer *p, const struct qpu_sched_op *copy)
{
   assert(copy->is_copy);
   const struct qpu_sched_value *result = &p->block->values[copy->dst];
   const uint32_t source = copy->src[0];
   const unsigned reg = p->out->reg[source];
   const bool allowed = result->pinned
                           ? reg == result->reserved
                           : reg < QPU_RF_COUNT && reg != p->block->target->implicit_reg;

   if (!allowed || p->regs.file[reg].holder != source || !can_take(p, copy, reg, p->tick))
      return false;

   /* It is the copy's read that makes a later partial write wait for a late result. */
   struct qpu_sched_value_state *from = &p->regs.values[source], *to = &p->regs.values[copy->dst];
   if ((from->writer & QPU_LATE_RESULT) && (result->is_rewritten || result->pinned))
      return false;

   to->writer = from->writer;
   from->shares_register = to->shares_register = true;
   use(p, source, p->tick);
   define(p, copy->dst, reg, p->tick);
   return true;
}

void
qpu_sched_switch_registers(struct qpu_sched_packer *p)
{
   assert(p->regs.free_accs == QPU_ALL_ACCS && "a switch destroys the accumulators");

   for (unsigned reg = QPU_FIRST_ACC; reg < QPU_REG_COUNT; reg++)
      p->regs.file[reg].free_tick = MAX2(p->regs.file[reg].free_tick, p->out->hazards.switch_tick);
   p->regs.next_thrsw = find_thrsw(p->block, p->regs.next_thrsw + 1);
}
