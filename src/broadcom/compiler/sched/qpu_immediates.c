/* SPDX-License-Identifier: MIT */

/* Finds the constants that have two encodings.
 *
 * A uniform load and a small immediate use the same field of an instruction. The load can use a
 * field that is idle earlier; the immediate needs no register and no earlier instruction. Mesa
 * chooses before scheduling, by shader stage. Where it chose a load that has one reader, the packer
 * chooses again for each.
 */

#include "qpu_block.h"

bool
v3d_sched_value_is_constant(const struct qpu_block *block, uint32_t value, uint32_t *constant)
{
   if (value == SCHED_NONE || !block->values[value].uniform_load)
      return false;

   const struct qinst *load = block->ops[block->values[value].def].inst;
   if (!qpu_loads_constant(block->target->c, load))
      return false;

   *constant = block->target->c->uniform_data[load->uniform];
   return true;
}

static bool
can_take_immediate(const struct qpu_op *op)
{
   return op->units && !op->signals && !(op->effects & (QPU_UNIFORM | QPU_BARRIER));
}

void
v3d_sched_find_immediates(struct qpu_block *block)
{
   uint32_t next_form = block->op_count;

   for (uint32_t node = 0; node < block->op_count; node++) {
      struct qpu_op *op = &block->ops[node];

      for (unsigned s = 0; s < ARRAY_SIZE(op->src) && can_take_immediate(op); s++) {
         uint32_t constant, code;
         if (!v3d_sched_value_is_constant(block, op->src[s], &constant) ||
             block->values[op->src[s]].uses != 1 || block->values[op->src[s]].pinned ||
             !v3d_qpu_small_imm_pack(block->target->c->devinfo, constant, &code))
            continue;

         op->optional_load = block->values[op->src[s]].def;
         op->immediate_form = next_form++;
         block->ops[op->optional_load].is_optional = true;

         struct qpu_op *form = &block->ops[op->immediate_form];
         *form = *op;
         form->src[s] = SCHED_NONE;
         form->src_reg[s] = QPU_NO_REG;
         form->signals = QPU_SIG_SMALL_IMM;
         form->small_imm = code;
         break;
      }
   }
}
