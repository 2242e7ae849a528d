/* SPDX-License-Identifier: MIT */

/* The dependencies of a block.
 *
 * Edges follow values, not registers: two values that share a register are kept apart when they
 * are packed (registers.c). The uniform stream orders nothing, since it is written afterwards.
 * A latency of 0 lets both ends share an instruction, which reads before it writes.
 */

#include "analysis.h"
#include "machine.h"

/* Longer than any hazard that the hardware has. */
#define BARRIER_LATENCY 4
/* Vertex outputs beyond this many words stay in order. */
#define VPM_WORDS 256

struct builder {
   struct qpu_sched_block *block;
   struct sched_builder *graph;
   uint32_t node;

   struct sched_resource *values;
   uint32_t last_in_pinned_reg[QPU_REG_COUNT];
   uint32_t coef_reader;

   struct sched_resource tmu_input, tmu_lookup, tmu_config, tmu_output;
   struct sched_resource tlb, msf, flags, rtop, unifa, varyings, everything;
   struct sched_resource vpm;
   uint32_t vpm_word_writer[VPM_WORDS];
};

static void
follow(struct builder *b, struct sched_resource *resource)
{
   sched_read(b->graph, resource, b->node, 1);
}

static void
update(struct builder *b, struct sched_resource *resource, uint32_t after_read_latency)
{
   sched_write(b->graph, resource, b->node, 1, after_read_latency);
}

static uint32_t
result_latency(const struct builder *b, uint32_t value)
{
   const uint32_t writer = sched_resource_writer(&b->values[value]);
   if (writer == SCHED_NONE)
      return 0;

   const struct qpu_sched_op *op = &b->block->ops[writer];
   if (op->coef == value)
      return QPU_COEF_LATENCY;
   if (op->effects & QPU_LATE_RESULT)
      return QPU_LATE_LATENCY;
   /* The packer adds the cycle if it has to issue the move. */
   return !op->is_copy && op->fused_form == SCHED_NONE;
}

static void
order_values(struct builder *b, const struct qpu_sched_op *op)
{
   const struct qpu_sched_block *block = b->block;

   for (unsigned s = 0; s < ARRAY_SIZE(op->src); s++) {
      const uint32_t value = op->src[s];
      if (value == SCHED_NONE)
         continue;

      sched_touch(b->graph, b->node, value);
      if (op->optional_load != SCHED_NONE && block->values[value].def == op->optional_load)
         continue;
      sched_name_deps(b->graph, "an operand");
      sched_read(b->graph, &b->values[value], b->node, result_latency(b, value));

      /* The coefficients take turns in one register. The packer would find that out; the edge lets
       * the priorities know.
       */
      if (qpu_sched_is_coef(block, value)) {
         sched_name_deps(b->graph,
                         "the previous varying's coefficient, which has the same register");
         if (b->coef_reader < block->values[value].def)
            sched_add_dep(b->graph, b->coef_reader, b->node, 1);
         if (block->values[value].last == b->node)
            b->coef_reader = b->node;
      }
   }

   sched_name_deps(b->graph, "an earlier use of the register that it overwrites");
   if (op->dst != SCHED_NONE) {
      const struct qpu_sched_value *value = &block->values[op->dst];

      /* So do the pinned values of one register. */
      if (value->pinned && value->def == b->node) {
         uint32_t *previous = &b->last_in_pinned_reg[value->reserved];
         if (*previous != SCHED_NONE)
            sched_write(b->graph, &b->values[*previous], b->node, 1, 0);
         *previous = op->dst;
      }
      sched_touch(b->graph, b->node, op->dst);
      sched_write(b->graph, &b->values[op->dst], b->node, MIN2(result_latency(b, op->dst), 1), 0);
   }

   if (op->coef != SCHED_NONE) {
      sched_touch(b->graph, b->node, op->coef);
      update(b, &b->values[op->coef], 0);
   }
}

/* A lookup never passes the read of an earlier result, so the FIFOs hold no more than they do in
 * the source order, and batches keep their size.
 */
static void
order_tmu(struct builder *b, uint32_t effects)
{
   sched_name_deps(b->graph, "the order of the TMU's queues");
   if (effects & (QPU_TMU_PARAMETER | QPU_TMU_CONFIG_WRITE))
      follow(b, &b->tmu_input);
   if (effects & (QPU_TMU_DATA | QPU_TMU_LOOKUP | QPU_SYNC | QPU_MSF_WRITE))
      update(b, &b->tmu_input, 1);

   if (effects & (QPU_TMU_CONFIG_SIGNAL | QPU_TMU_CONFIG_WRITE)) {
      follow(b, &b->tmu_lookup);
      update(b, &b->tmu_config, 1);
   }
   if (effects & QPU_TMU_LOOKUP) {
      sched_add_dep(b->graph, sched_resource_writer(&b->tmu_output), b->node, 1);
      update(b, &b->tmu_lookup, 0);
   }

   if (effects & (QPU_TMU_READ | QPU_TMU_WAIT))
      follow(b, &b->tmu_lookup);
   if (effects & (QPU_TMU_READ | QPU_TMU_WAIT | QPU_SYNC))
      update(b, &b->tmu_output, 1);
}

/* The word that a vertex shader's store writes, or SCHED_NONE if only the hardware will know. */
static uint32_t
stored_vpm_word(const struct qpu_sched_block *block, const struct qpu_sched_op *op)
{
   uint32_t word = SCHED_NONE;

   if (op->inst->qpu.alu.add.op != V3D_QPU_A_STVPMV)
      return SCHED_NONE;

   if (op->src_reg[0] == QPU_NO_REG) /* an immediate, or an optional load */
      v3d_qpu_small_imm_unpack(block->target->c->devinfo, op->small_imm, &word);
   else
      qpu_sched_value_is_constant(block, op->src[0], &word);
   return word < VPM_WORDS ? word : SCHED_NONE;
}

/* Inputs and outputs share their memory, so reads never pass writes: a join stands between them.
 * Inside a run, a vertex shader's reads commute, and so do its writes to different words.
 */
static void
order_vpm(struct builder *b, const struct qpu_sched_op *op)
{
   sched_name_deps(b->graph, "the order of VPM accesses");
   if (op->kind == QPU_KIND_JOIN) {
      sched_write(b->graph, &b->vpm, b->node, 1, 1);
      return;
   }

   bool commutes = b->block->target->c->s->info.stage == MESA_SHADER_VERTEX;
   if (op->effects & QPU_VPM_WRITE) {
      const uint32_t word = stored_vpm_word(b->block, op);
      commutes &= word != SCHED_NONE;
      if (commutes) {
         sched_add_dep(b->graph, b->vpm_word_writer[word], b->node, 1);
         b->vpm_word_writer[word] = b->node;
      }
   } else {
      commutes &= op->inst->qpu.alu.add.op == V3D_QPU_A_LDVPMV_IN;
   }

   /* The join has already waited a cycle. */
   const uint32_t previous = sched_resource_writer(&b->vpm);
   const uint32_t latency = previous == SCHED_NONE || b->block->ops[previous].kind != QPU_KIND_JOIN;
   if (commutes)
      sched_read(b->graph, &b->vpm, b->node, latency);
   else
      sched_write(b->graph, &b->vpm, b->node, latency, 1);
}

static void
order_state(struct builder *b, uint32_t effects)
{
   sched_name_deps(b->graph, "the order of tile buffer accesses and discards");
   if (effects & (QPU_TLB | QPU_MSF_WRITE))
      update(b, &b->tlb, 1);
   if (effects & QPU_MSF_READ)
      follow(b, &b->tlb);

   if (effects & QPU_MSF_WRITE)
      update(b, &b->msf, 1);
   if (effects & QPU_LANES_READ)
      follow(b, &b->msf);

   sched_name_deps(b->graph, "the flags");
   if (effects & QPU_FLAGS_WRITE)
      update(b, &b->flags, 0);
   else if (effects & QPU_FLAGS_READ)
      follow(b, &b->flags);

   sched_name_deps(b->graph, "rtop, the top of a product");
   if (effects & QPU_RTOP_WRITE)
      update(b, &b->rtop, 1);
   else if (effects & QPU_RTOP_READ)
      follow(b, &b->rtop);

   if (effects & (QPU_UNIFA_READ | QPU_UNIFA_WRITE)) {
      sched_name_deps(b->graph, "the stream that unifa reads");
      const uint32_t previous = sched_resource_writer(&b->unifa);
      const bool first_load = (effects & QPU_UNIFA_READ) && previous != SCHED_NONE &&
                              (b->block->ops[previous].effects & QPU_UNIFA_WRITE);
      sched_write(b->graph, &b->unifa, b->node, first_load ? QPU_UNIFA_LATENCY : 1, 1);
   }

   sched_name_deps(b->graph, "the order of varyings");
   if (effects & QPU_VARYING)
      update(b, &b->varyings, 1);
}

/* The node stands for the last delay slot, which may hold any of its predecessors. */
static void
order_thread_switch(struct builder *b)
{
   struct sched_resource *const fenced[] = {
      &b->tmu_input, &b->tmu_lookup, &b->tlb, &b->flags, &b->rtop,
   };

   sched_name_deps(b->graph, "work that must precede the thread switch");
   for (unsigned i = 0; i < ARRAY_SIZE(fenced); i++)
      sched_write(b->graph, fenced[i], b->node, 0, 0);
}

static void
order_op(struct builder *b, const struct qpu_sched_op *op)
{
   sched_name_deps(b->graph, "an instruction that is not classified");
   if (op->effects & QPU_BARRIER)
      sched_write(b->graph, &b->everything, b->node, BARRIER_LATENCY, BARRIER_LATENCY);
   else if (b->block->has_barrier)
      sched_read(b->graph, &b->everything, b->node, BARRIER_LATENCY);

   if (op->kind == QPU_KIND_THRSW) {
      order_thread_switch(b);
   } else if (op->kind == QPU_KIND_BRANCH) {
      sched_name_deps(b->graph, "the flags");
      if (!qpu_sched_block_branches_always(b->block))
         follow(b, &b->flags);
   } else {
      order_values(b, op);
      order_tmu(b, op->effects);
      order_state(b, op->effects);
      if (op->effects & (QPU_VPM_READ | QPU_VPM_WRITE | QPU_VPM_WAIT))
         order_vpm(b, op);
   }
}

void
qpu_sched_build_graph(void *mem_ctx, const struct sched_run *run, struct qpu_sched_block *block)
{
   struct builder b = {
      .block = block,
      .graph = sched_builder_create(mem_ctx, run),
      .values = rzalloc_array(mem_ctx, struct sched_resource, block->value_count),
      .coef_reader = SCHED_NONE,
   };
   memset(b.last_in_pinned_reg, 0xff, sizeof(b.last_in_pinned_reg));
   memset(b.vpm_word_writer, 0xff, sizeof(b.vpm_word_writer));

   for (uint32_t v = 0; v < block->value_count; v++) {
      const struct qpu_sched_value *value = &block->values[v];
      if (value->def == SCHED_NONE)
         b.last_in_pinned_reg[value->reserved] = v;
      sched_add_value(b.graph, 1,
                      (value->def == SCHED_NONE ? SCHED_VALUE_LIVE_IN : 0) |
                         (value->last == block->op_count ? SCHED_VALUE_LIVE_OUT : 0));
   }

   for (uint32_t i = 0; i < block->op_count; i++) {
      const struct qpu_sched_op *op = &block->ops[i];
      const uint32_t tail = op->is_optional || op->is_copy || op->computed_form != SCHED_NONE
                               ? 0
                               : qpu_sched_tail(block, op);
      b.node =
         sched_add_node(b.graph, tail != 0, tail, op->kind == QPU_KIND_JOIN ? SCHED_NODE_EAGER : 0);
      order_op(&b, op);
   }
   block->graph = sched_freeze(b.graph);
}
