/* SPDX-License-Identifier: MIT */

/* Gives values their registers while the block is packed.
 *
 * A value may take any free register that no undefined value has as its home before the value's
 * own last use, in source positions. So the first unplaced operation of the source order always
 * finds its home free, and packing cannot deadlock or need a spill.
 *
 * 4.2 has two read ports for the register file and few accumulators. Values start in the register
 * file, and one is moved to an accumulator, back to its definition, only when an instruction would
 * otherwise run out of ports. A uniform load is moved to r5 or rf0 in the same way.
 */

#include "qpu_pack.h"

#define READ_PORTS 2
#define ALL_ACCS   BITFIELD_MASK(QPU_REG_COUNT - QPU_FIRST_ACC)
#define R5_BIT     BITFIELD_BIT(QPU_R5 - QPU_FIRST_ACC)
/* Renaming prefers the registers that the thread end does not restrict. */
#define RESTRICTED_RF BITFIELD64_MASK(4)

static void
set_claimant(struct qpu_packer *p, unsigned reg, uint32_t value)
{
   const struct qpu_value *values = p->block->values;

   while (value != SCHED_NONE && p->regs.values[value].def_tick != QPU_LONG_AGO)
      value = values[value].next_in_home;
   p->regs.claimant[reg] = value;
   p->regs.claim_start[reg] = value == SCHED_NONE ? SCHED_NONE : values[value].def;
}

static void
hold(struct qpu_packer *p, unsigned reg, uint32_t value)
{
   p->regs.holder[reg] = value;
   p->out->reg[value] = reg;
   if (reg < QPU_RF_COUNT)
      p->regs.free_rf &= ~BITFIELD64_BIT(reg);
   else
      p->regs.free_accs &= ~BITFIELD_BIT(reg - QPU_FIRST_ACC);
}

static void
release(struct qpu_packer *p, unsigned reg, int32_t free_tick)
{
   p->regs.holder[reg] = SCHED_NONE;
   /* A move to an accumulator reaches back to the definition, which may be in a borrowed slot. */
   p->regs.free_tick[reg] = qpu_is_acc(reg) ? MAX2(free_tick, p->block->borrowed) : free_tick;
   if (reg < QPU_RF_COUNT)
      p->regs.free_rf |= BITFIELD64_BIT(reg) & p->block->target->rf_pool;
   else
      p->regs.free_accs |= BITFIELD_BIT(reg - QPU_FIRST_ACC);
}

static void
release_if_dead(struct qpu_packer *p, uint32_t value, int32_t tick)
{
   const struct qpu_value_state *state = &p->regs.values[value];
   const unsigned reg = p->out->reg[value];

   if (!state->uses_left && p->regs.holder[reg] == value)
      release(p, reg, MAX2(tick, state->write_tick + 1));
}

static uint32_t
find_thrsw(const struct qpu_block *block, uint32_t position)
{
   while (position < block->op_count && block->ops[position].kind != QPU_KIND_THRSW)
      position++;
   return position < block->op_count ? position : SCHED_NONE;
}

void
v3d_sched_reset_registers(struct qpu_packer *p)
{
   const struct qpu_block *block = p->block;
   struct qpu_registers *regs = &p->regs;

   regs->free_rf = block->target->rf_pool;
   regs->free_accs = ALL_ACCS;
   regs->next_thrsw = find_thrsw(block, 0);
   memset(regs->holder, 0xff, sizeof(regs->holder));

   for (uint32_t v = 0; v < block->value_count; v++) {
      const struct qpu_value *value = &block->values[v];
      regs->values[v] = (struct qpu_value_state){value->uses, QPU_LONG_AGO, QPU_LONG_AGO, false};
      p->out->reg[v] = value->home;
      if (value->def == SCHED_NONE)
         hold(p, value->home, v);
   }

   for (unsigned reg = 0; reg < QPU_REG_COUNT; reg++) {
      regs->free_tick[reg] = qpu_is_acc(reg) ? qpu_first_open_tick(p) : 0;
      set_claimant(p, reg, block->first_in_home[reg]);
   }
}

/* Whether `value` could stay in `reg` until its last use. */
static bool
is_unclaimed(const struct qpu_packer *p, unsigned reg, uint32_t value)
{
   const uint32_t last = p->block->values[value].last;

   if (qpu_is_acc(reg) && p->regs.next_thrsw < last)
      return false;
   return p->regs.claim_start[reg] >= last || p->regs.claimant[reg] == value;
}

static uint32_t
uses_after(const struct qpu_packer *p, const struct qpu_op *op, uint32_t value)
{
   return p->regs.values[value].uses_left - (op->src[0] == value) - (op->src[1] == value) -
          (op->dst == value);
}

static bool
taken_branch_needs(const struct qpu_block *block, unsigned reg, int32_t tick)
{
   return tick < block->borrowed && BITSET_TEST(block->lender->branch_target->live_in.bits, reg);
}

/* An operation may overwrite an operand that it is the last to read. */
static bool
can_write(const struct qpu_packer *p, const struct qpu_op *op, unsigned reg, int32_t tick)
{
   const uint32_t holder = p->regs.holder[reg];

   if (holder == SCHED_NONE ? p->regs.free_tick[reg] > tick : uses_after(p, op, holder) != 0)
      return false;
   return is_unclaimed(p, reg, op->dst) && !taken_branch_needs(p->block, reg, tick);
}

static bool
choose_rf(const struct qpu_packer *p, const struct qpu_op *op, uint64_t candidates, int32_t tick,
          struct qpu_placement *plan)
{
   u_foreach_bit64 (reg, candidates) {
      if (can_write(p, op, reg, tick)) {
         plan->dst = reg;
         return true;
      }
   }
   return false;
}

static bool
choose_acc(const struct qpu_packer *p, const struct qpu_op *op, int32_t tick,
           struct qpu_placement *plan)
{
   u_foreach_bit (acc, ALL_ACCS & ~R5_BIT & ~plan->taken_accs) {
      plan->dst = QPU_FIRST_ACC + acc;
      if (can_write(p, op, plan->dst, tick))
         return true;
   }
   return false;
}

/* An operation that would leave fewer than `spare` registers free is refused. */
bool
v3d_sched_plan_destination(const struct qpu_packer *p, const struct qpu_op *op, int32_t tick,
                           unsigned spare, struct qpu_placement *plan)
{
   const struct qpu_target *target = p->block->target;
   const struct qpu_value *value = &p->block->values[op->dst];

   if (value->def != op->node) {
      plan->dst = p->out->reg[op->dst];
      return !taken_branch_needs(p->block, plan->dst, tick);
   }

   plan->dst = value->home;
   if (value->pinned)
      return can_write(p, op, value->home, tick);

   uint64_t dying = 0;
   bool frees_a_register = false;
   for (unsigned s = 0; s < ARRAY_SIZE(op->src); s++) {
      if (op->src[s] != SCHED_NONE && !uses_after(p, op, op->src[s])) {
         frees_a_register = true;
         if (p->out->reg[op->src[s]] < QPU_RF_COUNT)
            dying |= BITFIELD64_BIT(p->out->reg[op->src[s]]) & target->rf_pool;
      }
   }
   if (spare && !frees_a_register && util_bitcount64(p->regs.free_rf) <= spare)
      return false;

   const bool home_in_pool =
      value->home < QPU_RF_COUNT && (target->rf_pool & BITFIELD64_BIT(value->home));
   const uint64_t candidates = p->regs.free_rf | dying;
   if ((home_in_pool && can_write(p, op, value->home, tick)) ||
       choose_rf(p, op, candidates & ~RESTRICTED_RF, tick, plan) ||
       choose_rf(p, op, candidates & RESTRICTED_RF, tick, plan))
      return true;

   if (value->home == QPU_NO_REG)
      return false;
   if (can_write(p, op, value->home, tick))
      return true;

   if (target->has_accumulators && !value->needs_rf && choose_acc(p, op, tick, plan))
      return true;

   plan->dst = target->implicit_reg;
   return value->uniform_load && can_write(p, op, plan->dst, tick);
}

static void
add_move(struct qpu_placement *plan, uint32_t value, unsigned reg)
{
   assert(plan->move_count < ARRAY_SIZE(plan->moves));
   plan->moves[plan->move_count].value = value;
   plan->moves[plan->move_count++].reg = reg;
   if (qpu_is_acc(reg))
      plan->taken_accs |= 1 << (reg - QPU_FIRST_ACC);
}

/* Whether the uniform load of `value` can write the implicit register in the open bundle. */
bool
v3d_sched_plan_implicit_load(const struct qpu_packer *p, uint32_t value, struct qpu_placement *plan)
{
   const unsigned reg = p->block->target->implicit_reg;

   if (value == SCHED_NONE)
      return false;

   const struct qpu_value *info = &p->block->values[value];
   if (!info->uniform_load || (info->pinned && info->home != reg) ||
       p->regs.holder[reg] != SCHED_NONE || p->regs.free_tick[reg] > p->tick ||
       !is_unclaimed(p, reg, value))
      return false;

   if (p->regs.values[value].def_tick == QPU_LONG_AGO)
      plan->dst = reg;
   else
      add_move(plan, value, reg);
   return true;
}

/* The accumulator that has been free since `value` was defined and wastes the least time before. */
static unsigned
find_accumulator(const struct qpu_packer *p, uint32_t value, bool dies_now, unsigned taken)
{
   const struct qpu_value *info = &p->block->values[value];
   const int32_t def_tick = p->regs.values[value].def_tick;
   unsigned best = QPU_NO_REG;

   if (info->pinned || info->needs_rf || p->regs.values[value].shares_register)
      return QPU_NO_REG;

   u_foreach_bit (acc, p->regs.free_accs & ~taken & ~(info->uniform_load ? 0 : R5_BIT)) {
      const unsigned reg = QPU_FIRST_ACC + acc;
      if (p->regs.free_tick[reg] > def_tick || !(dies_now || is_unclaimed(p, reg, value)))
         continue;

      if (best == QPU_NO_REG || reg == QPU_R5 || p->regs.free_tick[reg] > p->regs.free_tick[best])
         best = reg;
   }
   return best;
}

static unsigned
list_rf_operands(const struct qpu_packer *p, const struct qpu_op *op, uint32_t *list,
                 unsigned count)
{
   for (unsigned s = 0; s < ARRAY_SIZE(op->src); s++) {
      bool is_new = op->src[s] != SCHED_NONE && !qpu_is_acc(p->out->reg[op->src[s]]);
      for (unsigned i = 0; i < count; i++)
         is_new &= list[i] != op->src[s];
      if (is_new)
         list[count++] = op->src[s];
   }
   return count;
}

/* For 4.2: fits `op` beside the ALU operation that the open bundle has. */
bool
v3d_sched_plan_read_ports(const struct qpu_packer *p, const struct qpu_op *op,
                          struct qpu_placement *plan)
{
   const struct qpu_bundle *bundle = &p->out->bundles[p->tick];
   const unsigned ports = READ_PORTS - !!((bundle->signals | op->signals) & QPU_SIG_SMALL_IMM);

   uint32_t operands[4];
   unsigned count = list_rf_operands(p, &p->block->ops[bundle->alu[0]], operands, 0);
   count = list_rf_operands(p, op, operands, count);

   while (count > ports) {
      unsigned best = 0, best_reg = QPU_NO_REG;
      uint32_t best_span = UINT32_MAX;

      for (unsigned i = 0; i < count; i++) {
         const uint32_t value = operands[i];
         const bool dies_now = !uses_after(p, op, value);
         const unsigned reg = find_accumulator(p, value, dies_now, plan->taken_accs);
         if (reg == QPU_NO_REG)
            continue;

         /* How long the accumulator is lost to others, at two operations an instruction. */
         uint32_t span = p->tick - p->regs.values[value].def_tick;
         if (!dies_now) {
            const uint32_t last_rank = p->rank[p->block->values[value].last];
            span += 1 + (last_rank - MIN2(last_rank, p->first_rank)) / 2;
         }
         if (reg == QPU_R5 && dies_now)
            span = 0;

         if (span < best_span) {
            best = i;
            best_reg = reg;
            best_span = span;
         }
      }
      if (best_reg == QPU_NO_REG)
         return false;

      add_move(plan, operands[best], best_reg);
      operands[best] = operands[--count];
   }
   return true;
}

/* An ldvary at `tick` writes its coefficient one instruction later. */
bool
v3d_sched_coef_register_is_free(const struct qpu_packer *p, uint32_t coef, int32_t tick)
{
   const unsigned reg = p->block->target->implicit_reg;

   return p->regs.holder[reg] == SCHED_NONE && p->regs.free_tick[reg] <= tick + 1 &&
          is_unclaimed(p, reg, coef);
}

static void
move_value(struct qpu_packer *p, uint32_t value, unsigned reg)
{
   const unsigned old = p->out->reg[value];

   if (p->regs.holder[old] == value)
      release(p, old, p->tick);
   hold(p, reg, value);
   release_if_dead(p, value, p->tick);

   if (reg == p->block->target->implicit_reg) {
      struct qpu_bundle *load = &p->out->bundles[p->regs.values[value].def_tick];
      const unsigned addressed = load->signals & QPU_SIGS_ADDRESSED_LOAD;
      load->signals ^= addressed | addressed >> 1;
   }
}

static void
withdraw_claim(struct qpu_packer *p, uint32_t value, int32_t tick)
{
   const unsigned home = p->block->values[value].home;

   p->regs.values[value].def_tick = tick;
   if (home != QPU_NO_REG && p->regs.claimant[home] == value)
      set_claimant(p, home, value);
}

/* For a result that goes straight to the destination of its move. */
void
v3d_sched_drop_value(struct qpu_packer *p, uint32_t value)
{
   withdraw_claim(p, value, p->tick);
}

/* For a reader that takes the constant as an immediate. */
void
v3d_sched_drop_use(struct qpu_packer *p, uint32_t value)
{
   p->regs.values[value].uses_left--;
   if (p->regs.values[value].def_tick != QPU_LONG_AGO)
      release_if_dead(p, value, p->tick);
}

static void
define(struct qpu_packer *p, uint32_t value, unsigned reg, int32_t tick)
{
   withdraw_claim(p, value, tick);
   p->regs.values[value].write_tick = tick;
   hold(p, reg, value);
   release_if_dead(p, value, tick);
}

void
v3d_sched_commit_registers(struct qpu_packer *p, const struct qpu_op *op, int32_t tick,
                           const struct qpu_placement *plan)
{
   for (unsigned i = 0; i < plan->move_count; i++)
      move_value(p, plan->moves[i].value, plan->moves[i].reg);

   for (unsigned s = 0; s < ARRAY_SIZE(op->src); s++) {
      if (op->src[s] != SCHED_NONE) {
         p->regs.values[op->src[s]].uses_left--;
         release_if_dead(p, op->src[s], tick);
      }
   }

   if (op->dst != SCHED_NONE && p->block->values[op->dst].def == op->node) {
      define(p, op->dst, plan->dst, tick);
   } else if (op->dst != SCHED_NONE) {
      p->regs.values[op->dst].uses_left--;
      p->regs.values[op->dst].write_tick = tick;
      release_if_dead(p, op->dst, tick);
   }

   if (op->coef != SCHED_NONE)
      define(p, op->coef, p->block->target->implicit_reg, tick + 1);
}

/* Hands the register of a copy's dying source to its result, if that may live there. */
bool
v3d_sched_coalesce(struct qpu_packer *p, const struct qpu_op *op)
{
   const struct qpu_value *result = &p->block->values[op->dst];
   const unsigned reg = p->out->reg[op->src[0]];
   const bool allowed = result->pinned
                           ? reg == result->home
                           : reg < QPU_RF_COUNT && reg != p->block->target->implicit_reg;

   if (!allowed || p->regs.holder[reg] != op->src[0] || !can_write(p, op, reg, p->tick))
      return false;

   const struct qpu_placement plan = {.dst = reg};
   v3d_sched_commit_registers(p, op, p->tick, &plan);
   p->regs.values[op->src[0]].shares_register = p->regs.values[op->dst].shares_register = true;
   return true;
}

bool
v3d_sched_accumulators_are_dead(const struct qpu_packer *p)
{
   return p->regs.free_accs == ALL_ACCS;
}

void
v3d_sched_switch_registers(struct qpu_packer *p)
{
   for (unsigned reg = QPU_FIRST_ACC; reg < QPU_REG_COUNT; reg++)
      p->regs.free_tick[reg] = MAX2(p->regs.free_tick[reg], p->out->hazards.switch_tick);
   p->regs.next_thrsw = find_thrsw(p->block, p->regs.next_thrsw + 1);
}

/* For a value that is dead by the open bundle. */
bool
v3d_sched_move_to_accumulator(struct qpu_packer *p, uint32_t value)
{
   const unsigned reg = find_accumulator(p, value, true, 0);

   if (reg != QPU_NO_REG)
      move_value(p, value, reg);
   return reg != QPU_NO_REG;
}
