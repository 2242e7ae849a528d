/* SPDX-License-Identifier: MIT */

/* The tables of untried neighbours. Where stock has only some of a row, the whole row is avoided.
 */

#include "untried.h"

#define PRODUCERS                                                                                  \
   (QPU_UNUSUAL_RESULT | QPU_UNIFORM | QPU_UNIFA_READ | QPU_TMU_READ | QPU_TLB_READ | QPU_VARYING)

uint32_t
qpu_sched_untried_partners(const struct qpu_sched_target *target, uint32_t effects)
{
   const uint32_t pairs[][2] = {
      {QPU_VARYING, QPU_TLB_WRITE | QPU_UNIFA_WRITE},
      {QPU_MSF_WRITE, QPU_VARYING | QPU_TMU_READ | QPU_UNIFORM | QPU_UNIFA_READ | QPU_FLAGS_READ},
      {QPU_UNIFA_WRITE, QPU_TLB_WRITE | QPU_SYNC | QPU_MSF_READ},
      {QPU_VPM_WAIT, QPU_UNIFORM | QPU_UNIFA_READ},
      {QPU_UNIFA_READ,
       QPU_MSF_READ | (target->has_accumulators ? 0 : QPU_VPM_WRITE | QPU_RTOP_READ)},
      {QPU_THREAD_STATE, QPU_UNIFA_READ | QPU_TLB_WRITE | QPU_TMU_LOOKUP},
      {QPU_RTOP_READ | QPU_RTOP_WRITE,
       QPU_MSF_READ | (target->has_accumulators ? QPU_TLB_WRITE | QPU_TMU_DATA : 0)},
   };
   uint32_t partners = 0;

   for (unsigned i = 0; i < ARRAY_SIZE(pairs); i++) {
      for (unsigned side = 0; side < 2; side++) {
         if (effects & pairs[i][side])
            partners |= pairs[i][!side];
      }
   }
   return partners;
}

static bool
writes_address(const struct qpu_sched_op *op)
{
   const struct v3d_qpu_alu_instr *alu = &op->inst->qpu.alu;
   const unsigned port = alu->add.op != V3D_QPU_A_NOP ? alu->add.waddr : alu->mul.waddr;

   return port == V3D_QPU_WADDR_TMUA || port == V3D_QPU_WADDR_TMUAU;
}

uint32_t
qpu_sched_untried_producers(const struct qpu_sched_op *op)
{
   const uint32_t state = QPU_THREAD_STATE | QPU_MSF_READ;

   if (op->effects & QPU_VPM_READ)
      return (PRODUCERS | QPU_ANYTHING) & ~QPU_UNIFORM;
   if (op->effects & (QPU_UNIFA_WRITE | QPU_MSF_WRITE))
      return PRODUCERS & ~QPU_UNIFORM;
   if (op->effects & QPU_TMU_LOOKUP)
      return state | QPU_LATE_RESULT | QPU_DERIVATIVE | QPU_UNIFA_READ |
             (writes_address(op) ? 0 : QPU_UNIFORM);
   if (op->effects & (QPU_VPM_WRITE | QPU_TLB_WRITE))
      return state | QPU_VARYING;
   if (op->effects & QPU_RTOP_READ)
      return QPU_UNIFORM;
   return op->effects & QPU_DERIVATIVE ? QPU_LATE_RESULT : 0;
}

bool
qpu_sched_read_is_untried(const struct qpu_sched_packer *p, const struct qpu_sched_op *op)
{
   const bool follows_a_block = p->tick == 0 && (p->block->lender || p->block->is_branch_target);

   for (unsigned s = 0; s < ARRAY_SIZE(op->src); s++) {
      if (op->src[s] == SCHED_NONE)
         continue;

      const struct qpu_sched_value_state *state = &p->regs.values[op->src[s]];
      const uint32_t producer =
         state->writer & PRODUCERS ? state->writer & PRODUCERS : QPU_ANYTHING;

      /* A block may end with any result that is not unusual. */
      if (state->write_tick == QPU_LONG_AGO
             ? follows_a_block && (op->untried_producers & ~QPU_UNUSUAL_RESULT)
             : (producer & op->untried_producers) &&
                  p->tick <=
                     state->write_tick + (producer & QPU_LATE_RESULT ? QPU_LATE_LATENCY : 1))
         return true;
   }
   return false;
}
