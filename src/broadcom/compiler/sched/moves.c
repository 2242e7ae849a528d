/* SPDX-License-Identifier: MIT */

/* Finds the moves that may need no place in an instruction.
 *
 * A copy vanishes if both of its values get one register. Any move vanishes if it is the one reader
 * of a pure operation and is due when that issues: the operation's fused form then writes the
 * move's destination, under the move's condition.
 */

#include "analysis.h"

#define FUSIBLE_EFFECTS (QPU_ANYTHING | QPU_TMU_LOOKUP | QPU_FLAGS_READ | QPU_FLAGS_WRITE)

static bool
moves_whole_value(const struct qpu_sched_op *op)
{
   if (op->src[0] == SCHED_NONE)
      return false;

   const struct v3d_qpu_alu_instr *alu = &op->inst->qpu.alu;
   return alu->mul.op == V3D_QPU_M_MOV && alu->mul.a.unpack == V3D_QPU_UNPACK_NONE &&
          alu->mul.output_pack == V3D_QPU_PACK_NONE;
}

static bool
is_copy(const struct qpu_sched_block *block, const struct qpu_sched_op *move)
{
   const struct qpu_sched_value *source = &block->values[move->src[0]];
   return move->dst != SCHED_NONE && move->effects == QPU_ANYTHING &&
          !qpu_sched_is_coef(block, move->src[0]) && source->last < block->op_count;
}

/* A bitwise operation's zero flag depends on nothing but its result. */
static bool
sets_same_flag(const struct qpu_sched_op *producer, const struct qpu_sched_op *move)
{
   const enum v3d_qpu_add_op op = producer->inst->qpu.alu.add.op;
   const struct v3d_qpu_flags *flags = &move->inst->qpu.flags;

   return (op == V3D_QPU_A_AND || op == V3D_QPU_A_OR || op == V3D_QPU_A_XOR ||
           op == V3D_QPU_A_NOT) &&
          flags->mpf <= V3D_QPU_PF_PUSHZ && flags->muf <= V3D_QPU_UF_NORZ;
}

/* Mesa's own code sends the TMU nothing but moves, and sums as addresses. */
static bool
sums_an_address(const struct qpu_sched_op *producer, const struct qpu_sched_op *move)
{
   return producer->inst->qpu.alu.add.op == V3D_QPU_A_ADD &&
          move->inst->qpu.alu.mul.waddr == V3D_QPU_WADDR_TMUA;
}

static struct qpu_sched_op *
find_fusible_producer(const struct qpu_sched_block *block, const struct qpu_sched_op *move)
{
   const struct qpu_sched_value *source = &block->values[move->src[0]];

   if ((move->effects & ~FUSIBLE_EFFECTS) || source->def == SCHED_NONE || source->uses != 1 ||
       source->pinned)
      return NULL;

   struct qpu_sched_op *producer = &block->ops[source->def];
   if (!producer->units || producer->effects != QPU_ANYTHING || producer->is_copy)
      return NULL;
   if ((move->effects & QPU_TMU_LOOKUP) && !sums_an_address(producer, move))
      return NULL;
   return !(move->effects & QPU_FLAGS_WRITE) || sets_same_flag(producer, move) ? producer : NULL;
}

static void
add_fused_form(void *mem_ctx, struct qpu_sched_block *block, struct qpu_sched_op *producer,
               struct qpu_sched_op *move)
{
   const struct v3d_qpu_instr *from = &move->inst->qpu;
   struct qinst *inst = ralloc(mem_ctx, struct qinst);

   assert(producer->node < move->node && producer->fused_form == SCHED_NONE);
   *inst = *producer->inst;
   inst->ldtmu_count = move->inst->ldtmu_count;
   vir_set_cond(inst, from->flags.mc);
   if (vir_is_add(inst)) {
      inst->qpu.flags.apf = from->flags.mpf;
      inst->qpu.flags.auf = from->flags.muf;
      inst->qpu.alu.add.waddr = from->alu.mul.waddr;
      inst->qpu.alu.add.magic_write = from->alu.mul.magic_write;
   } else {
      inst->qpu.alu.mul.waddr = from->alu.mul.waddr;
      inst->qpu.alu.mul.magic_write = from->alu.mul.magic_write;
   }

   struct qpu_sched_op form = *producer;
   form.inst = inst;
   form.node = move->node;
   form.dst = move->dst;
   form.effects = move->effects;
   form.conflicts = move->conflicts;
   form.untried_producers = move->untried_producers;
   form.flag_use = move->flag_use;
   form.producer = move->producer = producer->node;
   form.immediate_form = qpu_sched_add_immediate_form(block, &form);
   producer->fused_form = qpu_sched_add_form(block, &form);
}

void
qpu_sched_find_moves(void *mem_ctx, const struct sched_run *run, struct qpu_sched_block *block)
{
   /* Fusing relies on the edge between the pair, which this policy may drop. */
   const bool may_fuse = run->policy != SCHED_POLICY_ILLEGAL;

   for (uint32_t node = 0; node < block->op_count; node++) {
      struct qpu_sched_op *op = &block->ops[node];

      if (moves_whole_value(op)) {
         op->is_copy = is_copy(block, op);

         struct qpu_sched_op *producer = find_fusible_producer(block, op);
         if (producer && may_fuse)
            add_fused_form(mem_ctx, block, producer, op);
      }
      op->immediate_form = qpu_sched_add_immediate_form(block, op);
   }
}
