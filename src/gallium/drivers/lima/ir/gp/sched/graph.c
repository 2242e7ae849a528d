/* SPDX-License-Identifier: MIT */

/* Builds the engine's graph for one GP block.
 *
 * Register allocation turns the order into false dependencies, and the final scheduler deadlocks
 * if one of them lands inside a sequence that the hardware runs at fixed distances. So the engine
 * orders groups, never single nodes:
 *
 *    loads, [preexp2, complex2, *_impl,] HEAD, [dummy_f, dummy_m, [postlog2]]
 */

#include "block.h"

#include "sched/sort.h"

/* The next block may read a register, so none is stored in a block's last two instructions. */
#define STORE_REG_TAIL 3
/* The store unit addresses sixteen vectors. */
#define VARYING_COMPONENTS 64

/* The parts of a group, in the order they are listed. */
enum part {
   PART_LOAD,
   PART_PREEXP2,
   PART_COMPLEX_INPUT,
   PART_HEAD,
   PART_DUMMY_F,
   PART_DUMMY_M,
   PART_POSTLOG2,
   PART_COUNT,
};

/* The keys of sched_value_for(). */
enum value_kind {
   VALUE_RESULT,
   VALUE_REGISTER_IN,
   VALUE_REGISTER_OUT,
};

/* Numbers what a store writes: registers, then varyings. */
static uint32_t
destination(const gpir_node *node)
{
   const gpir_store_node *store = gpir_node_to_store(node);
   if (node->op == gpir_op_store_reg)
      return store->reg->index;
   return node->block->comp->cur_reg + (store->index * 4 + store->component) % VARYING_COMPONENTS;
}

void
gp_sched_order_stores(gpir_compiler *comp)
{
   gpir_node **first_store = rzalloc_array(NULL, gpir_node *, comp->cur_reg + VARYING_COMPONENTS);
   gpir_node **next_store = rzalloc_array(first_store, gpir_node *, comp->cur_index);

   list_for_each_entry (gpir_block, block, &comp->block_list, list) {
      list_for_each_entry_rev (gpir_node, node, &block->node_list, list) {
         if (node->op != gpir_op_store_reg && node->op != gpir_op_store_varying)
            continue;

         gpir_node **first = &first_store[destination(node)];
         if (*first && (*first)->block == block) {
            next_store[node->index] = *first;
            gpir_node_add_dep(*first, node, GPIR_DEP_WRITE_AFTER_READ);
         }
         *first = node;
      }

      /* A load stands for the value on entry even where lowering listed a copy after the store. */
      list_for_each_entry (gpir_node, node, &block->node_list, list) {
         if (node->op != gpir_op_load_reg)
            continue;

         for (gpir_node *store = first_store[gpir_node_to_load(node)->reg->index];
              store && store->block == block; store = next_store[store->index])
            gpir_node_add_dep(store, node, GPIR_DEP_WRITE_AFTER_READ);
      }
   }

   ralloc_free(first_store);
}

static gpir_node *
first_user(gpir_node *node)
{
   gpir_node_foreach_succ (node, dep) {
      if (dep->type == GPIR_DEP_INPUT)
         return dep->succ;
   }
   return NULL;
}

/* Lowering gives each user its own load. One that a store must wait for cannot join a register
 * store or the branch: two registers that swap would each wait for the other.
 */
static bool
load_joins_user(gpir_node *load)
{
   const gpir_node *user = first_user(load);
   if (!user)
      return false;

   return list_is_singular(&load->succ_list) ||
          (user->op != gpir_op_store_reg && user->type != gpir_node_type_branch);
}

static enum part
part_of(gpir_node *node)
{
   if (node->type == gpir_node_type_load)
      return load_joins_user(node) ? PART_LOAD : PART_HEAD;

   switch (node->op) {
   case gpir_op_preexp2:
      return PART_PREEXP2;
   case gpir_op_dummy_f:
      return PART_DUMMY_F;
   case gpir_op_dummy_m:
      return PART_DUMMY_M;
   case gpir_op_postlog2:
      return PART_POSTLOG2;
   default:
      return gpir_op_infos[node->op].schedule_first && node->type == gpir_node_type_alu
                ? PART_COMPLEX_INPUT
                : PART_HEAD;
   }
}

static gpir_node *
head_of(gpir_node *node)
{
   for (enum part part; (part = part_of(node)) != PART_HEAD;)
      node = part >= PART_DUMMY_M ? gpir_node_to_alu(node)->children[0] : first_user(node);
   return node;
}

/* Whether this file knows all that orders the node. The front end emits no temporaries. */
static bool
is_classified(const gpir_node *node)
{
   return gpir_op_infos[node->op].slots || node->op == gpir_op_dummy_f ||
          node->op == gpir_op_dummy_m;
}

/* Instructions from a group's first ALU operation until its result can be read. */
static uint32_t
group_latency(const struct gp_sched_groups *groups, uint32_t group)
{
   const gpir_node *head = groups->heads[group];
   if (head->type != gpir_node_type_alu)
      return 0;

   uint32_t latency = head->op == gpir_op_complex1 ? 3 : 1;
   for (uint32_t i = groups->start[group]; i < groups->start[group + 1]; i++)
      latency +=
         groups->nodes[i]->op == gpir_op_preexp2 || groups->nodes[i]->op == gpir_op_postlog2;
   return latency;
}

static uint32_t
form_groups(struct gp_sched_groups *groups, uint32_t *group_of)
{
   const struct list_head *list = &groups->block->node_list;
   uint32_t count = 0;

   list_for_each_entry (gpir_node, node, list, list) {
      if (part_of(node) == PART_HEAD) {
         group_of[node->index] = count;
         groups->heads[count++] = node;
      }
   }

   /* List the nodes by group, then part. */
   gpir_node **listed = ralloc_array(NULL, gpir_node *, groups->node_count);
   uint32_t *key = ralloc_array(listed, uint32_t, 2 * groups->node_count);
   uint32_t *sorted = key + groups->node_count, i = 0;
   list_for_each_entry (gpir_node, node, list, list) {
      group_of[node->index] = group_of[head_of(node)->index];
      key[i] = group_of[node->index] * PART_COUNT + part_of(node);
      listed[i++] = node;
   }
   sched_sort_indices(sorted, groups->node_count, key);

   assert(i == groups->node_count);
   groups->start[0] = 0;
   for (i = 0; i < groups->node_count; i++) {
      groups->nodes[i] = listed[sorted[i]];
      groups->start[key[sorted[i]] / PART_COUNT + 1] = i + 1;
   }
   ralloc_free(listed);
   return count;
}

static void
touch(struct sched_builder *b, uint32_t group, enum value_kind kind, uint32_t index)
{
   const uint32_t flags = kind == VALUE_REGISTER_IN    ? SCHED_VALUE_LIVE_IN
                          : kind == VALUE_REGISTER_OUT ? SCHED_VALUE_LIVE_OUT
                                                       : 0;
   sched_touch(b, group, sched_value_for(b, (uint64_t)kind << 32 | (index + 1), 1, flags));
}

static void
add_inputs(struct sched_builder *b, const struct gp_sched_groups *groups, const uint32_t *group_of,
           gpir_node *node, bool operands_only)
{
   const uint32_t group = group_of[node->index];

   if (node->op == gpir_op_load_reg)
      touch(b, group, VALUE_REGISTER_IN, gpir_node_to_load(node)->reg->index);
   if (node->op == gpir_op_store_reg)
      touch(b, group, VALUE_REGISTER_OUT, gpir_node_to_store(node)->reg->index);

   gpir_node_foreach_pred (node, dep) {
      const uint32_t producer = group_of[dep->pred->index];
      if (producer == group)
         continue;

      sched_name_deps(b, dep->type == GPIR_DEP_INPUT
                            ? "an operand"
                            : "an earlier use of the register that it overwrites");
      if (dep->type == GPIR_DEP_INPUT) {
         /* A store shares an instruction with the operation that it stores. */
         const uint32_t latency = group_latency(groups, producer);
         sched_add_dep(b, producer, group,
                       latency - (latency && node->type == gpir_node_type_store));
         touch(b, producer, VALUE_RESULT, producer);
         touch(b, group, VALUE_RESULT, producer);
      } else if (!operands_only) {
         sched_add_dep(b, producer, group, 0);
      }
   }
}

static struct sched_graph *
build_graph(struct gp_sched_groups *groups, const struct sched_run *run, const uint32_t *group_of,
            uint32_t count, bool operands_only)
{
   struct sched_builder *b = sched_builder_create(groups, run);
   for (uint32_t group = 0; group < count; group++) {
      const gpir_op op = groups->heads[group]->op;
      const uint32_t tail = op == gpir_op_store_reg ? STORE_REG_TAIL : group_latency(groups, group);
      sched_add_node(b, 1, MAX2(tail, 1), op == gpir_op_store_varying ? SCHED_NODE_OUTPUT : 0);
   }

   struct sched_resource barrier = {0};
   for (uint32_t group = 0; group < count; group++) {
      bool classified = true;
      for (uint32_t i = groups->start[group]; i < groups->start[group + 1]; i++) {
         classified &= is_classified(groups->nodes[i]);
         add_inputs(b, groups, group_of, groups->nodes[i], operands_only);
      }

      assert(classified);
      sched_name_deps(b, "work that must precede the branch");
      if (!classified || groups->heads[group]->type == gpir_node_type_branch)
         sched_write(b, &barrier, group, 0, 0);
      else
         sched_read(b, &barrier, group, 0);
   }

   return sched_freeze(b);
}

static bool
loads_registers(const gpir_block *block)
{
   list_for_each_entry (gpir_node, node, &block->node_list, list) {
      if (node->op == gpir_op_load_reg)
         return true;
   }
   return false;
}

struct gp_sched_groups *
gp_sched_groups_create(void *mem_ctx, const struct sched_run *run, gpir_block *block,
                       uint32_t *group_of)
{
   struct gp_sched_groups *groups = rzalloc(mem_ctx, struct gp_sched_groups);
   groups->block = block;
   groups->node_count = list_length(&block->node_list);
   groups->nodes = ralloc_array(groups, gpir_node *, groups->node_count);
   groups->heads = ralloc_array(groups, gpir_node *, groups->node_count);
   groups->start = ralloc_array(groups, uint32_t, groups->node_count + 1);
   const uint32_t count = form_groups(groups, group_of);

   groups->graph = build_graph(groups, run, group_of, count, false);
   groups->operand_graph =
      loads_registers(block) ? build_graph(groups, run, group_of, count, true) : groups->graph;
   return groups;
}
