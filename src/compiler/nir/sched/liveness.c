/* SPDX-License-Identifier: MIT */

/* Live intervals as a linear allocator sees them: one for each scalar, without holes, over the
 * blocks in program order. One pass finds them, since in structured code a value that enters a loop
 * lives to the end of that loop.
 *
 * These only steer the choice of order. An error here costs registers, never correctness.
 */

#include "function.h"

struct visitor {
   const struct nir_sched_function *f;
   nir_sched_value_cb cb;
   void *ctx;
   const nir_src *condition;
};

static uint32_t
words(unsigned bit_size)
{
   return DIV_ROUND_UP(bit_size, 32);
}

static void
visit_register(const struct visitor *v, nir_def *reg)
{
   nir_intrinsic_instr *decl = nir_reg_get_decl(reg);
   v->cb(v->ctx, nir_sched_def_info(v->f, reg)->value,
         words(nir_intrinsic_bit_size(decl)) * nir_intrinsic_num_components(decl) *
            MAX2(nir_intrinsic_num_array_elems(decl), 1));
}

static void
visit_scalar(const struct visitor *v, nir_def *def, unsigned component)
{
   while (nir_sched_def_info(v->f, def)->role == NIR_SCHED_COPY) {
      const nir_alu_instr *alu = nir_instr_as_alu(nir_sched_producer(def));
      const bool gathers = nir_op_is_vec(alu->op);
      const nir_alu_src *src = &alu->src[gathers ? component : 0];
      def = src->src.ssa;
      component = src->swizzle[gathers ? 0 : component];
   }

   nir_instr *producer = nir_sched_producer(def);
   nir_intrinsic_instr *intr = nir_sched_as_intrinsic(producer);
   const struct nir_sched_instr *info = nir_sched_info(v->f, producer);
   if (info->role == NIR_SCHED_REG_READ)
      visit_register(v, intr->src[0].ssa);
   else if (intr && intr->intrinsic == nir_intrinsic_decl_reg)
      visit_register(v, def);
   else if (info->role != NIR_SCHED_CONSTANT)
      v->cb(v->ctx, info->value + component, words(def->bit_size));
}

static void
visit_components(const struct visitor *v, nir_def *def, unsigned mask)
{
   u_foreach_bit (component, mask)
      visit_scalar(v, def, component);
}

static void
visit_condition(const struct visitor *v, nir_def *def)
{
   nir_instr *producer = nir_sched_producer(def);
   if (!nir_sched_is_repeated_comparison(producer)) {
      visit_components(v, def, nir_component_mask(def->num_components));
      return;
   }
   nir_alu_instr *comparison = nir_instr_as_alu(producer);
   for (unsigned i = 0; i < 2; i++)
      visit_components(v, comparison->src[i].src.ssa, nir_alu_instr_src_read_mask(comparison, i));
}

static bool
visit_source(nir_src *src, void *data)
{
   const struct visitor *v = data;
   if (src == v->condition)
      visit_condition(v, src->ssa);
   else
      visit_components(v, src->ssa, nir_src_components_read(src));
   return true;
}

void
nir_sched_foreach_value(const struct nir_sched_function *f, nir_instr *instr, nir_sched_value_cb cb,
                        void *ctx)
{
   struct visitor v = {f, cb, ctx, nir_sched_condition_of(instr)};
   nir_foreach_src(instr, visit_source, &v);

   nir_def *def = nir_instr_def(instr);
   if (def)
      visit_components(&v, def, nir_component_mask(def->num_components));
}

void
nir_sched_foreach_branch_value(const struct nir_sched_function *f, nir_block *block,
                               nir_sched_value_cb cb, void *ctx)
{
   nir_if *branch = nir_block_get_following_if(block);
   if (branch)
      visit_condition(&(struct visitor){f, cb, ctx, NULL}, branch->condition.ssa);
}

struct walk {
   struct nir_sched_function *f;
   const struct nir_sched_block_info *block;
   uint32_t time;
};

static uint32_t
loop_start(nir_loop *loop)
{
   return 2 * nir_loop_first_block(loop)->index;
}

static uint32_t
loop_end(nir_loop *loop)
{
   return 2 * nir_cf_node_as_block(nir_cf_node_next(&loop->cf_node))->index;
}

static const struct nir_sched_block_info *
block_before(const struct nir_sched_function *f, nir_cf_node *node)
{
   return &f->blocks[nir_cf_node_as_block(nir_cf_node_prev(node))->index];
}

static void
extend(void *ctx, uint32_t index, uint32_t size)
{
   const struct walk *walk = ctx;
   assert(index < walk->f->value_count);
   struct nir_sched_value *value = &walk->f->values[index];
   if (!value->size) {
      value->size = size;
      value->start = index < NIR_SCHED_VARYING_VALUES ? 0 : walk->time;
   }
   value->end = MAX2(value->end, walk->time);

   for (nir_loop *loop = walk->block->loop; loop && value->start < loop_start(loop);
        loop = block_before(walk->f, &loop->cf_node)->loop)
      value->end = MAX2(value->end, loop_end(loop));
}

static void
extend_to_exit(void *ctx, uint32_t index, UNUSED uint32_t size)
{
   const struct walk *walk = ctx;
   walk->f->values[index].end = 2 * walk->f->impl->num_blocks;
}

/* A register that is read before any write holds what the loop's last turn left. */
static void
carry_if_unwritten(const struct walk *walk, nir_def *reg)
{
   nir_loop *loop = walk->block->outermost_loop;
   if (loop && !walk->f->values[nir_sched_def_info(walk->f, reg)->value].size) {
      struct walk entry = {walk->f, walk->block, loop_start(loop) - 1};
      visit_register(&(struct visitor){walk->f, extend, &entry, NULL}, reg);
   }
}

static void
walk_instruction(struct walk *walk, nir_instr *instr)
{
   struct nir_sched_function *f = walk->f;
   nir_sched_foreach_value(f, instr, extend, walk);

   nir_intrinsic_instr *intr = nir_sched_as_intrinsic(instr);
   if (!intr)
      return;

   /* Colours leave the shader together, at its end. */
   if (f->fragment && intr->intrinsic == nir_intrinsic_store_output)
      nir_sched_foreach_value(f, instr, extend_to_exit, walk);

   /* A masked store keeps the other lanes' contents, which may come round any enclosing loop. */
   nir_loop *loop = walk->block->outermost_loop;
   if (nir_is_store_reg(intr) && walk->block->divergent && loop) {
      struct nir_sched_value *reg = &f->values[nir_sched_def_info(f, intr->src[1].ssa)->value];
      if (reg->start == walk->time) {
         reg->start = loop_start(loop);
         reg->end = MAX2(reg->end, loop_end(loop));
      }
   }
}

static struct nir_sched_block_info
describe_block(const struct nir_sched_function *f, nir_block *block)
{
   nir_cf_node *parent = block->cf_node.parent;
   if (parent->type == nir_cf_node_function)
      return (struct nir_sched_block_info){0};

   struct nir_sched_block_info info = *block_before(f, parent);
   if (parent->type == nir_cf_node_if) {
      info.divergent |= nir_cf_node_as_if(parent)->condition.ssa->divergent;
   } else {
      info.loop = nir_cf_node_as_loop(parent);
      info.loop_depth++;
      info.divergent |= nir_loop_is_divergent(info.loop);
      if (!info.outermost_loop)
         info.outermost_loop = info.loop;
   }
   return info;
}

static void
count_values_passing_through(struct nir_sched_function *f)
{
   const uint32_t block_count = f->impl->num_blocks;
   uint32_t *change = rzalloc_array(f, uint32_t, block_count + 1);
   for (uint32_t i = 0; i < f->value_count; i++) {
      const struct nir_sched_value *value = &f->values[i];
      const uint32_t first = DIV_ROUND_UP(value->start, 2), end = value->end / 2;
      if (first < end) {
         change[first] += value->size;
         change[end] -= value->size;
      }
   }

   uint32_t live = 0;
   for (uint32_t b = 0; b < block_count; b++) {
      live += change[b];
      /* The execution mask takes a register too. */
      f->blocks[b].through = live + f->blocks[b].divergent;
   }
   assert(live + change[block_count] == 0);
   ralloc_free(change);
}

struct nir_sched_function *
nir_sched_function_create(nir_function_impl *impl, const nir_schedule_options *options,
                          struct nir_sched_target *target)
{
   const unsigned stage = impl->function->shader->info.stage;
   struct nir_sched_function *f = rzalloc(NULL, struct nir_sched_function);
   f->impl = impl;
   f->options = options;
   f->target = target;
   f->fragment = stage == MESA_SHADER_FRAGMENT;
   f->shared_io = options->stages_with_shared_io_memory & BITFIELD_BIT(stage);

   nir_metadata_require(impl, nir_metadata_block_index);
   nir_sched_assign_roles(f);
   f->values = rzalloc_array(f, struct nir_sched_value, f->value_count);
   f->blocks = rzalloc_array(f, struct nir_sched_block_info, f->impl->num_blocks);

   nir_foreach_block_unstructured (block, f->impl) {
      f->blocks[block->index] = describe_block(f, block);
      struct walk walk = {f, &f->blocks[block->index], 2 * block->index + 1};
      nir_foreach_instr (instr, block) {
         if (nir_sched_info(f, instr)->role == NIR_SCHED_NODE)
            walk_instruction(&walk, instr);
         else if (nir_sched_info(f, instr)->role == NIR_SCHED_REG_READ)
            carry_if_unwritten(&walk, nir_instr_as_intrinsic(instr)->src[0].ssa);
      }
      walk.time++;
      nir_sched_foreach_branch_value(f, block, extend, &walk);
   }
   count_values_passing_through(f);
   return f;
}
