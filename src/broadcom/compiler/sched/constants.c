/* SPDX-License-Identifier: MIT */

/* Lets the packer choose how each small constant reaches its readers.
 *
 * A small immediate takes the signal field of its reader's instruction. A load takes the field of
 * any earlier instruction, once for all readers, and a register. Mesa chooses before scheduling, by
 * shader stage. Here each small constant of a block gets one optional load, and each of its readers
 * a second form with the immediate. No reader waits for the load, so no register is reserved for
 * it.
 */

#include "analysis.h"
#include "machine.h"

struct small_constant {
   uint32_t load; /* the operation that becomes its optional load */
   uint32_t value;
};

bool
qpu_sched_value_is_constant(const struct qpu_sched_block *block, uint32_t value, uint32_t *constant)
{
   if (value == SCHED_NONE || block->values[value].def == SCHED_NONE ||
       block->values[value].is_rewritten)
      return false;

   const struct qinst *load = block->ops[block->values[value].def].inst;
   if (!qpu_sched_loads_constant(block->target->c, load))
      return false;

   *constant = block->target->c->uniform_data[load->uniform];
   return true;
}

/* Returns the one operand that is, or could be, a small immediate; or QPU_NO_OPERAND. */
static unsigned
find_small_operand(const struct qpu_sched_block *block, const struct qpu_sched_op *op,
                   uint32_t *code)
{
   if (!op->units || (op->effects & QPU_KEEPS_CONSTANT))
      return QPU_NO_OPERAND;

   if (op->signals) {
      *code = op->small_imm;
      return op->small_imm_operand;
   }

   for (unsigned s = 0; s < ARRAY_SIZE(op->src); s++) {
      uint32_t constant;
      if (qpu_sched_value_is_constant(block, op->src[s], &constant) &&
          v3d_qpu_small_imm_pack(block->target->c->devinfo, constant, code))
         return s;
   }
   return QPU_NO_OPERAND;
}

/* Leaves `op` ordering and emitting nothing. */
static void
retire_load(struct qpu_sched_block *block, struct qpu_sched_op *op)
{
   block->values[op->dst].reserved = QPU_NO_REG;
   free(op->inst);
   *op = qpu_sched_blank_op(QPU_KIND_JOIN, NULL, op->node);
}

static void
create_load(struct qpu_sched_block *block, struct small_constant *constant, unsigned code)
{
   struct qinst *inst = vir_add_inst(V3D_QPU_A_NOP, vir_nop_reg(), vir_nop_reg(), vir_nop_reg());
   inst->qpu.sig.ldunif = true;
   inst->uniform = (int)(block->target->first_small_constant + code);

   constant->value = block->value_count++;
   block->values[constant->value] =
      (struct qpu_sched_value){.def = constant->load, .reserved = QPU_NO_REG};

   assert(block->ops[constant->load].kind == QPU_KIND_JOIN);
   struct qpu_sched_op *load = &block->ops[constant->load];
   *load = qpu_sched_decode_op(block->target, inst, constant->load);
   load->dst = constant->value;
   load->is_optional = true;
}

static void
add_reader(struct qpu_sched_block *block, struct qpu_sched_op *op, unsigned operand, unsigned code,
           const struct small_constant *constant)
{
   op->optional_load = constant->load;
   op->small_imm = code;
   op->small_imm_operand = operand;
   op->signals = 0;
   op->src[operand] = constant->value;
   op->src_reg[operand] = QPU_NO_REG;

   struct qpu_sched_value *value = &block->values[constant->value];
   value->last = op->node;
   /* A constant with several readers would keep r5 or rf0 from the loads between them. */
   value->uniform_load = !value->uses++;
}

void
qpu_sched_find_constants(void *mem_ctx, struct qpu_sched_block *block)
{
   struct small_constant constants[QPU_SMALL_IMMEDIATES];
   uint32_t *takers = rzalloc_array(mem_ctx, uint32_t, block->value_count);
   uint8_t *operands = ralloc_array(mem_ctx, uint8_t, block->op_count);
   uint32_t *codes = ralloc_array(mem_ctx, uint32_t, block->op_count);

   memset(constants, 0xff, sizeof(constants));
   for (uint32_t node = 0; node < block->op_count; node++) {
      const struct qpu_sched_op *op = &block->ops[node];

      operands[node] = find_small_operand(block, op, &codes[node]);
      if (operands[node] != QPU_NO_OPERAND && !op->signals)
         takers[op->src[operands[node]]]++;
   }

   for (uint32_t node = 0; node < block->op_count; node++) {
      struct qpu_sched_op *op = &block->ops[node];
      if (operands[node] == QPU_NO_OPERAND)
         continue;

      /* The decoder has left room before the first reader of each of Mesa's immediates. */
      uint32_t room = node - 1;
      if (!op->signals) {
         const uint32_t loaded = op->src[operands[node]];
         if (takers[loaded] != block->values[loaded].uses || block->values[loaded].pinned)
            continue;

         room = block->values[loaded].def;
         if (block->values[loaded].reserved != QPU_NO_REG)
            retire_load(block, &block->ops[room]);
      }

      assert(codes[node] < QPU_SMALL_IMMEDIATES && room < node);
      struct small_constant *constant = &constants[codes[node]];
      if (constant->load == SCHED_NONE) {
         constant->load = room;
         create_load(block, constant, codes[node]);
      }
      add_reader(block, op, operands[node], codes[node], constant);
   }
}

uint32_t
qpu_sched_add_immediate_form(struct qpu_sched_block *block, const struct qpu_sched_op *op)
{
   if (op->optional_load == SCHED_NONE)
      return SCHED_NONE;

   struct qpu_sched_op form = *op;
   form.src[op->small_imm_operand] = SCHED_NONE;
   form.signals = QPU_SIG_SMALL_IMM;
   return qpu_sched_add_form(block, &form);
}
