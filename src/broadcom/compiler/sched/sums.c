/* SPDX-License-Identifier: MIT */

/* Computes small integers on the mul ALU, in place of loading them.
 *
 * Every VPM access needs its address, so a vertex shader wants more constants than it has signal
 * fields, while its mul ALU is often idle. Zero is any register less itself, and most addresses are
 * the sum or the difference of two others. The operands are whichever integers happen to be in
 * registers as the block is packed, so a sum has no dependency and keeps no value alive for longer.
 */

#include "sums.h"
#include "analysis.h"
#include "machine.h"

static struct qinst *
create_operation(void *mem_ctx, enum v3d_qpu_mul_op opcode)
{
   struct qinst *inst = rzalloc(mem_ctx, struct qinst);
   inst->qpu = v3d_qpu_nop();
   inst->qpu.alu.mul.op = opcode;
   inst->uniform = ~0;
   return inst;
}

static void
add_forms(void *mem_ctx, struct qpu_sched_block *block, struct qpu_sched_op *load)
{
   if (!block->sum) {
      block->sum = create_operation(mem_ctx, V3D_QPU_M_ADD);
      block->difference = create_operation(mem_ctx, V3D_QPU_M_SUB);
   }

   struct qpu_sched_op form = qpu_sched_decode_op(block->target, block->difference, load->node);
   /* For zero. r0 takes no read port, and rf1 has no rule attached to it. */
   form.src_reg[0] = form.src_reg[1] = block->target->has_accumulators ? QPU_FIRST_ACC : 1;
   form.dst = load->dst;

   load->computed_form = qpu_sched_add_form(block, &form);
   for (unsigned i = 1; i < QPU_PACKINGS; i++)
      qpu_sched_add_form(block, &form);
}

static bool
is_sum_of_two(uint64_t integers, unsigned sum)
{
   u_foreach_bit64 (a, integers & BITFIELD64_MASK(sum / 2 + 1)) {
      if (integers & BITFIELD64_BIT(sum - a))
         return true;
   }
   return false;
}

static bool
loads_integer(const struct qpu_sched_block *block, const struct qpu_sched_op *op, uint32_t *integer)
{
   return !op->units && qpu_sched_value_is_constant(block, op->dst, integer) &&
          *integer < QPU_SUM_LIMIT;
}

void
qpu_sched_find_sums(void *mem_ctx, struct qpu_sched_block *block)
{
   struct qpu_sched_op *const end = block->ops + block->op_count;
   uint32_t loads = 0, multiplies = 0, integer;
   uint64_t integers = 0;

   for (const struct qpu_sched_op *op = block->ops; op != end; op++) {
      loads += (op->effects & (QPU_UNIFORM | QPU_UNIFA_READ)) != 0;
      multiplies += (op->units & QPU_UNIT_MUL) != 0;
      if (loads_integer(block, op, &integer) && integer) {
         block->values[op->dst].integer = integer;
         integers |= BITFIELD64_BIT(integer);
      }
   }

   block->is_short_of_signals = loads > multiplies;

   for (struct qpu_sched_op *op = block->ops; op != end; op++) {
      if (loads_integer(block, op, &integer) &&
          (!integer || (block->is_short_of_signals && is_sum_of_two(integers, integer))) &&
          block->values[op->dst].reserved != block->target->implicit_reg)
         add_forms(mem_ctx, block, op);
   }
}

/* The integers that the open bundle can read. It reads before it writes, so those count whose last
 * use it makes.
 */
static uint64_t
integers_at_hand(struct qpu_sched_packer *p)
{
   uint64_t at_hand = 0;

   u_foreach_bit64 (integer, p->regs.integers) {
      const struct qpu_sched_value_state *state = &p->regs.values[p->regs.integer_value[integer]];

      if (!state->uses_left && state->use_tick < p->tick)
         p->regs.integers &= ~BITFIELD64_BIT(integer);
      else if (state->def_tick < p->tick)
         at_hand |= BITFIELD64_BIT(integer);
   }
   return at_hand;
}

/* On 4.2, whether reading `value` in the open bundle takes one more port. */
static bool
needs_port(const struct qpu_sched_packer *p, uint32_t value)
{
   const struct qpu_sched_bundle *bundle = &p->out->bundles[p->tick];

   if (!p->block->target->has_accumulators || !bundle->alu_count)
      return false;

   const struct qpu_sched_op *other = &p->block->ops[bundle->alu[0]];
   return !qpu_sched_is_acc(p->out->reg[value]) && other->src[0] != value && other->src[1] != value;
}

static bool
choose_operands(struct qpu_sched_packer *p, unsigned result, struct qpu_sched_op *form)
{
   const uint64_t at_hand = integers_at_hand(p);
   unsigned fewest_ports = UINT_MAX;

   u_foreach_bit64 (a, at_hand) {
      const unsigned b = a > result ? a - result : result - a;
      if (!(at_hand & BITFIELD64_BIT(b)))
         continue;

      const uint32_t first = p->regs.integer_value[a], second = p->regs.integer_value[b];
      const unsigned ports = needs_port(p, first) + (a != b && needs_port(p, second));
      if (ports < fewest_ports) {
         fewest_ports = ports;
         form->inst = a > result ? p->block->difference : p->block->sum;
         form->src[0] = first;
         form->src[1] = second;
      }
      if (!ports)
         break;
   }
   return fewest_ports != UINT_MAX;
}

uint32_t
qpu_sched_begin_sum(struct qpu_sched_packer *p, const struct qpu_sched_op *load)
{
   if (load->computed_form == SCHED_NONE || (p->out->bundles[p->tick].taken_units & QPU_UNIT_MUL))
      return SCHED_NONE;

   const uint32_t index = load->computed_form + p->out->index;
   const unsigned result = p->block->values[load->dst].integer;
   struct qpu_sched_op *form = &p->block->ops[index];

   if (result && !choose_operands(p, result, form))
      return SCHED_NONE;
   for (unsigned s = 0; result && s < ARRAY_SIZE(form->src); s++)
      p->regs.values[form->src[s]].uses_left++;
   return index;
}

void
qpu_sched_end_sum(struct qpu_sched_packer *p, const struct qpu_sched_op *form, bool placed)
{
   for (unsigned s = 0; s < ARRAY_SIZE(form->src) && form->src[s] != SCHED_NONE; s++) {
      if (placed)
         p->out->summands |= BITFIELD64_BIT(p->block->values[form->src[s]].integer);
      else
         p->regs.values[form->src[s]].uses_left--;
   }
}
