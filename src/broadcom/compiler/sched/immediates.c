/* SPDX-License-Identifier: MIT */

/* Takes back the optional loads that turned out to gain nothing. The packer loads a small constant
 * whenever a signal field is idle, before it knows whether the readers' fields will be idle too. A
 * load costs a word of the uniform stream at every draw, and cannot sit in most delay slots.
 */

#include "immediates.h"

/* Where the packing names the form that `node` took; NULL for a copy that vanished. */
static uint32_t *
find_form(const struct qpu_sched_block *block, struct qpu_sched_packing *packing, uint32_t node)
{
   struct qpu_sched_bundle *bundle = &packing->bundles[packing->tick[node]];

   for (unsigned i = 0; i < bundle->alu_count; i++) {
      const struct qpu_sched_op *op = &block->ops[bundle->alu[i]];
      if (op->node == node || op->producer == node)
         return &bundle->alu[i];
   }
   return NULL;
}

/* On 4.2 the immediate takes one of the two read ports. */
static bool
leaves_a_read_port(const struct qpu_sched_block *block, const struct qpu_sched_packing *packing,
                   const struct qpu_sched_bundle *bundle, uint32_t value)
{
   uint64_t read = 0;

   for (unsigned i = 0; i < bundle->alu_count; i++) {
      for (unsigned s = 0; s < ARRAY_SIZE(block->ops->src); s++) {
         const uint32_t operand = block->ops[bundle->alu[i]].src[s];
         if (operand != SCHED_NONE && operand != value && packing->reg[operand] < QPU_RF_COUNT)
            read |= BITFIELD64_BIT(packing->reg[operand]);
      }
   }
   return util_is_power_of_two_or_zero64(read);
}

static bool
can_take_immediate(const struct qpu_sched_block *block, struct qpu_sched_packing *packing,
                   uint32_t reader, uint32_t value)
{
   const int32_t tick = packing->tick[reader];
   const struct qpu_sched_bundle *bundle = &packing->bundles[tick];
   const uint32_t *form = find_form(block, packing, reader);

   if (!form || block->ops[*form].signals)
      return form != NULL;

   const struct qpu_sched_op *op = &block->ops[*form];
   const struct qpu_sched_op *other =
      &block->ops[bundle->alu[form == bundle->alu && bundle->alu_count > 1]];
   if ((other != op && other->optional_load == op->optional_load) ||
       (bundle->signals & QPU_SIG_SMALL_IMM) ||
       !qpu_sched_signals_encode(block->target, bundle->signals | QPU_SIG_SMALL_IMM,
                                 bundle->uses_flags))
      return false;

   if (block->target->has_accumulators)
      return leaves_a_read_port(block, packing, bundle, value);
   return !(qpu_sched_looks_like_rf0(block->target, QPU_SIG_SMALL_IMM, op->small_imm) && tick > 0 &&
            (bundle[-1].effects & QPU_VARYING));
}

static bool
take_immediates(const struct qpu_sched_block *block, struct qpu_sched_packing *packing,
                const struct qpu_sched_op *load)
{
   const struct sched_lists touching = block->graph->value_nodes;

   if (packing->summands & BITFIELD64_BIT(block->values[load->dst].integer))
      return false;

   sched_foreach_in (node, touching, load->dst) {
      if (*node != load->node && !can_take_immediate(block, packing, *node, load->dst))
         return false;
   }

   sched_foreach_in (node, touching, load->dst) {
      uint32_t *form = find_form(block, packing, *node);
      if (*node == load->node || block->ops[*form].signals)
         continue;

      struct qpu_sched_bundle *bundle = &packing->bundles[packing->tick[*node]];
      assert(block->ops[*form].immediate_form != SCHED_NONE);
      *form = block->ops[*form].immediate_form;
      bundle->signals |= QPU_SIG_SMALL_IMM;
      bundle->small_imm = block->ops[*form].small_imm;
   }
   return true;
}

/* It goes backward, since a load that is taken back leaves its field to an immediate. */
void
qpu_sched_drop_idle_loads(const struct qpu_sched_block *block, struct qpu_sched_packing *packing,
                          int32_t from)
{
   for (int32_t tick = packing->length - 1; tick >= MAX2(from, 0); tick--) {
      struct qpu_sched_bundle *bundle = &packing->bundles[tick];

      for (unsigned i = 0; i < bundle->signal_count; i++) {
         const struct qpu_sched_op *op = &block->ops[bundle->signal[i]];
         if (op->is_optional && take_immediates(block, packing, op)) {
            bundle->signal[i] = bundle->signal[--bundle->signal_count];
            bundle->signals &= ~(QPU_SIG_LDUNIF | QPU_SIG_LDUNIFRF);
            bundle->effects &= ~QPU_UNIFORM;
            break;
         }
      }
   }
}
