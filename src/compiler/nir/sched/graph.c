/* SPDX-License-Identifier: MIT */

/* Builds a block's graph in one forward pass. Every edge follows program order. */

#include "util/u_dynarray.h"
#include "block.h"

/* Output slots that are equal modulo this are taken to be the same. */
#define OUTPUT_SLOTS 128

struct callback_class {
   int klass;
   struct sched_resource resource;
};

struct builder {
   struct nir_sched_block *b;
   struct nir_sched_function *f;
   struct sched_builder *graph;
   uint32_t stamp; /* marks function-wide records as this block's */
   uint32_t member_count;
   uint32_t node; /* the one being built */

   struct sched_resource state[NIR_SCHED_STATE_COUNT];
   struct sched_resource output_slots[OUTPUT_SLOTS];
   enum {
      OUTPUTS_IDLE,
      OUTPUTS_BEING_READ,
      OUTPUTS_BEING_STORED
   } output_phase;
   struct util_dynarray callback_classes;
};

static struct sched_resource *
state_resource(struct builder *s, enum nir_sched_state state)
{
   return &s->state[util_logbase2(state)];
}

static struct sched_resource *
register_resource(struct builder *s, nir_def *reg)
{
   struct nir_sched_instr *info = nir_sched_def_info(s->f, reg);
   if (info->resource_block != s->stamp) {
      info->resource_block = s->stamp;
      info->resource = (struct sched_resource){0};
   }
   return &info->resource;
}

static void
read_register(struct builder *s, nir_def *reg)
{
   struct sched_resource *resource = register_resource(s, reg);
   const uint32_t writer = sched_resource_writer(resource);
   sched_name_deps(s->graph, "an operand");
   sched_read(s->graph, resource, s->node, writer == SCHED_NONE ? 0 : s->b->nodes[writer].latency);
}

static bool
depend_on_source(nir_src *src, void *data)
{
   struct builder *s = data;
   nir_instr *producer = nir_sched_producer(src->ssa);
   if (producer->block != s->b->block)
      return true;

   const struct nir_sched_instr *info = nir_sched_info(s->f, producer);
   if (info->role == NIR_SCHED_REG_READ)
      read_register(s, nir_instr_as_intrinsic(producer)->src[0].ssa);
   else if (nir_sched_floats(info))
      nir_foreach_src(producer, depend_on_source, s);
   else if (info->node != SCHED_NONE)
      sched_add_dep(s->graph, info->node, s->node, s->b->nodes[info->node].latency);
   return true;
}

static void
depend_on_callback(struct builder *s, nir_intrinsic_instr *intr)
{
   const nir_schedule_options *options = s->f->options;
   nir_schedule_dependency dependency;
   if (!options->intrinsic_cb ||
       !options->intrinsic_cb(intr, &dependency, options->intrinsic_cb_data))
      return;

   struct callback_class *found = NULL;
   util_dynarray_foreach (&s->callback_classes, struct callback_class, known) {
      if (known->klass == dependency.klass)
         found = known;
   }
   if (!found) {
      found = util_dynarray_grow(&s->callback_classes, struct callback_class, 1);
      *found = (struct callback_class){.klass = dependency.klass};
   }

   sched_name_deps(s->graph, "an order that the back end asks for");
   if (dependency.type == NIR_SCHEDULE_WRITE_DEPENDENCY)
      sched_write(s->graph, &found->resource, s->node, 0, 0);
   else
      sched_read(s->graph, &found->resource, s->node, 0);
}

static void
start_node(struct builder *s, struct nir_sched_node node)
{
   const uint32_t cycles = MAX2(node.slots[NIR_SCHED_ADD], node.slots[NIR_SCHED_MUL]);
   s->node = sched_add_node(s->graph, cycles, cycles, 0);
   node.first = s->member_count;
   s->b->nodes[s->node] = node;
}

/* Reads of the outputs commute, and so do stores to different slots, but the two kinds do not. Both
 * count as readers of the resource, and an empty node writes it whenever the kind changes. That
 * takes one edge for each access, not one for each pair.
 */
static void
enter_output_phase(struct builder *s, struct nir_sched_effects effects)
{
   if (!((effects.reads | effects.writes) & NIR_SCHED_OUTPUTS))
      return;

   const unsigned phase = !(effects.writes & NIR_SCHED_OUTPUTS)       ? OUTPUTS_BEING_READ
                          : effects.output_slot != NIR_SCHED_ANY_SLOT ? OUTPUTS_BEING_STORED
                                                                      : OUTPUTS_IDLE;
   if (phase != OUTPUTS_IDLE && s->output_phase != OUTPUTS_IDLE && phase != s->output_phase) {
      start_node(s, (struct nir_sched_node){0});
      sched_name_deps(s->graph, "the memory that inputs and outputs share");
      sched_write(s->graph, state_resource(s, NIR_SCHED_OUTPUTS), s->node, 0, 0);
   }
   s->output_phase = phase;
}

static void
depend_on_state(struct builder *s, struct nir_sched_effects effects)
{
   sched_name_deps(s->graph, "the order of memory accesses, outputs and discards");
   if (effects.output_slot != NIR_SCHED_ANY_SLOT) {
      sched_write(s->graph, &s->output_slots[effects.output_slot % OUTPUT_SLOTS], s->node, 0, 0);
      effects.writes &= ~NIR_SCHED_OUTPUTS;
      effects.reads |= NIR_SCHED_OUTPUTS;
   }
   u_foreach_bit (i, effects.reads)
      sched_read(s->graph, &s->state[i], s->node, 0);
   u_foreach_bit (i, effects.writes)
      sched_write(s->graph, &s->state[i], s->node, 0, 0);

   /* Legal, but lanes that are about to be discarded would do the lookup too. */
   if (s->b->nodes[s->node].lookup) {
      sched_add_dep(s->graph, sched_resource_writer(state_resource(s, NIR_SCHED_LANES)), s->node,
                    0);
   }
}

static void
touch_value(void *ctx, uint32_t index, uint32_t size)
{
   struct builder *s = ctx;
   struct nir_sched_value *value = &s->f->values[index];
   const uint32_t inside = 2 * s->b->block->index + 1;
   const bool live_in = value->start<inside, live_out = value->end> inside;
   if (live_in && live_out)
      return;

   if (value->local_block != s->stamp) {
      value->local_block = s->stamp;
      value->local_value = sched_add_value(s->graph, size,
                                           (live_in ? SCHED_VALUE_LIVE_IN : 0) |
                                              (live_out ? SCHED_VALUE_LIVE_OUT : 0));
   }
   assert(value->start <= inside && inside <= value->end);
   sched_touch(s->graph, s->node, value->local_value);
}

/* Whether parting the instruction from the one before would make the back end add code. */
static bool
continues_node(const struct builder *s, nir_instr *instr)
{
   if (s->node == SCHED_NONE)
      return false;
   const struct nir_sched_node *node = &s->b->nodes[s->node];

   /* The producer can write straight to the register. */
   nir_intrinsic_instr *intr = nir_sched_as_intrinsic(instr);
   if (intr && intr->intrinsic == nir_intrinsic_store_reg) {
      return nir_sched_producer(intr->src[0].ssa) == s->b->members[s->member_count - 1] &&
             list_is_singular(&intr->src[0].ssa->uses);
   }

   /* The flags already hold the condition. */
   nir_src *condition = nir_sched_condition_of(instr);
   return condition && !intr && !node->drains &&
          node->flags_left == nir_sched_producer(condition->ssa)->index;
}

static void
add_instruction(struct builder *s, nir_instr *instr)
{
   const struct nir_sched_effects effects = nir_sched_effects_of(instr, s->f->shared_io);
   if (continues_node(s, instr)) {
      nir_sched_add_cost(s->f, instr, &s->b->nodes[s->node]);
   } else {
      struct nir_sched_node node = {0};
      nir_sched_add_cost(s->f, instr, &node);
      s->f->target->lookups += node.lookup;
      enter_output_phase(s, effects);
      start_node(s, node);
   }
   s->b->members[s->member_count++] = instr;
   assert(s->b->nodes[s->node].first + s->b->nodes[s->node].count + 1 == s->member_count);
   s->b->nodes[s->node].count++;
   nir_sched_info(s->f, instr)->node = s->node;

   sched_name_deps(s->graph, "an operand");
   nir_foreach_src(instr, depend_on_source, s);
   depend_on_state(s, effects);
   nir_sched_foreach_value(s->f, instr, touch_value, s);

   /* A register is one resource, so direct and indirect accesses to it are ordered alike. */
   nir_intrinsic_instr *intr = nir_sched_as_intrinsic(instr);
   if (!intr)
      return;
   sched_name_deps(s->graph, "an earlier use of the register that it overwrites");
   if (nir_is_load_reg(intr))
      read_register(s, intr->src[0].ssa);
   else if (nir_is_store_reg(intr))
      sched_write(s->graph, register_resource(s, intr->src[1].ssa), s->node, 0, 0);
   depend_on_callback(s, intr);
}

struct nir_sched_block *
nir_sched_block_create(struct nir_sched_function *f, nir_block *block, const struct sched_run *run)
{
   uint32_t members = 0, intrinsics = 0;
   nir_foreach_instr (instr, block) {
      const enum nir_sched_role role = nir_sched_info(f, instr)->role;
      if (role == NIR_SCHED_UNKNOWN)
         return NULL;
      members += role == NIR_SCHED_NODE;
      intrinsics += role == NIR_SCHED_NODE && instr->type != nir_instr_type_alu;
   }
   if (members == 0)
      return NULL;

   struct nir_sched_block *b = rzalloc(f, struct nir_sched_block);
   b->function = f;
   b->block = block;
   b->members = ralloc_array(b, nir_instr *, members);
   /* Anything but arithmetic may start an output phase, with a node of its own. */
   b->nodes = ralloc_array(b, struct nir_sched_node, members + intrinsics);
   /* After a lookup in control flow, V3D adds a last switch of its own. */
   b->ends_fragment = f->fragment && block->cf_node.parent == &f->impl->cf_node &&
                      (!f->last_textured || block->index >= f->last_textured->index);

   struct builder s = {
      .b = b,
      .f = f,
      .graph = sched_builder_create(b, run),
      .stamp = block->index + 1,
      .node = SCHED_NONE,
   };
   util_dynarray_init(&s.callback_classes, b);
   sched_add_value(s.graph, f->blocks[block->index].through,
                   SCHED_VALUE_LIVE_IN | SCHED_VALUE_LIVE_OUT);

   nir_foreach_instr (instr, block) {
      if (nir_sched_info(f, instr)->role == NIR_SCHED_NODE)
         add_instruction(&s, instr);
   }
   b->graph = sched_freeze(s.graph);
   assert(s.member_count == members && b->graph->node_count <= members + intrinsics);
   return b;
}
