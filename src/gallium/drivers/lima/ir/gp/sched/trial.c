/* SPDX-License-Identifier: MIT */

/* Trials. The back end rewrites what it compiles, so each trial gets a deep copy. The copy keeps
 * the order of every list, because the final scheduler breaks ties by it, and so compiles exactly
 * as the original will. Of the blocks that are not on trial it keeps the register loads and stores
 * alone, which is all that allocation reads of them.
 *
 * A search would favour a back-end fault that drops work or an ordering, since the code comes out
 * shorter. So a trial counts only if it passes is_sound().
 *
 * The program is not compiled once more if its last trial covered all of it.
 */

#include "block.h"

#include "c11/threads.h"
#include "util/hash_table.h"
#include "util/ralloc.h"

struct gp_sched_copy {
   gpir_compiler *comp;
   gpir_node **nodes; /* by gpir_node::index */
   struct hash_table *blocks;
   uint32_t node_count;
   uint32_t effects;
};

static thread_local bool in_trial;

bool
gp_sched_in_trial(void)
{
   return in_trial;
}

static bool
has_effect(const gpir_node *node)
{
   return node->type == gpir_node_type_store || node->type == gpir_node_type_branch;
}

/* The final scheduler's own loads and stores name a physical register, and no gpir_reg. */
static bool
is_spill(const gpir_node *node)
{
   return node->op == gpir_op_store_reg && !gpir_node_to_store(node)->reg;
}

static bool
is_fill(const gpir_node *node)
{
   return node->op == gpir_op_load_reg && !gpir_node_to_load(node)->reg;
}

static gpir_node *
copy_node(struct gp_sched_copy *copy, gpir_block *block, const gpir_node *node)
{
   static const size_t sizes[] = {
      [gpir_node_type_alu] = sizeof(gpir_alu_node),
      [gpir_node_type_const] = sizeof(gpir_const_node),
      [gpir_node_type_load] = sizeof(gpir_load_node),
      [gpir_node_type_store] = sizeof(gpir_store_node),
      [gpir_node_type_branch] = sizeof(gpir_branch_node),
   };

   gpir_node *twin = memcpy(gpir_alloc(copy->comp, sizes[node->type]), node, sizes[node->type]);
   twin->block = block;
   list_inithead(&twin->pred_list);
   list_inithead(&twin->succ_list);
   list_addtail(&twin->list, &block->node_list);
   copy->node_count++;
   return twin;
}

/* An operand that was not copied becomes a node that no block lists. */
static void
redirect(const struct gp_sched_copy *copy, gpir_node **operand)
{
   gpir_node **twin = &copy->nodes[(*operand)->index];
   if (!*twin)
      *twin = &rzalloc(copy->comp, gpir_alu_node)->node;
   *operand = *twin;
}

static void
redirect_operands(const struct gp_sched_copy *copy, gpir_node *twin)
{
   if (twin->type == gpir_node_type_alu) {
      gpir_alu_node *alu = gpir_node_to_alu(twin);
      for (int i = 0; i < alu->num_child; i++)
         redirect(copy, &alu->children[i]);
   } else if (twin->type == gpir_node_type_store) {
      redirect(copy, &gpir_node_to_store(twin)->child);
   } else if (twin->type == gpir_node_type_branch) {
      redirect(copy, &gpir_node_to_branch(twin)->cond);
   }
}

static void
copy_edges(const struct gp_sched_copy *copy, const gpir_block *block)
{
   list_for_each_entry (gpir_node, node, &block->node_list, list) {
      gpir_node_foreach_succ (node, dep) {
         gpir_dep *twin = gpir_alloc(copy->comp, sizeof(*twin));
         twin->type = dep->type;
         twin->pred = copy->nodes[node->index];
         twin->succ = copy->nodes[dep->succ->index];
         list_addtail(&twin->succ_link, &twin->pred->succ_list);
         list_addtail(&twin->pred_link, &twin->succ->pred_list);
      }
   }

   /* Each edge is now in both of its lists, but the predecessor lists are in the wrong order. */
   list_for_each_entry (gpir_node, node, &block->node_list, list) {
      gpir_node *twin = copy->nodes[node->index];
      if (list_is_singular(&node->pred_list))
         continue;

      gpir_node_foreach_pred (node, dep) {
         gpir_node_foreach_pred (twin, twin_dep) {
            if (twin_dep->pred->index == dep->pred->index) {
               list_del(&twin_dep->pred_link);
               list_addtail(&twin_dep->pred_link, &twin->pred_list);
               break;
            }
         }
      }
   }
}

static gpir_block *
twin_block(const struct gp_sched_copy *copy, const gpir_block *block)
{
   return block ? _mesa_hash_table_search(copy->blocks, block)->data : NULL;
}

static struct gp_sched_copy
copy_program(gpir_compiler *comp, const gpir_block *only)
{
   struct gp_sched_copy copy = {.comp = rzalloc(NULL, gpir_compiler)};
   copy.nodes = rzalloc_array(copy.comp, gpir_node *, comp->cur_index);
   copy.blocks = _mesa_pointer_hash_table_create(copy.comp);
   copy.comp->cur_index = comp->cur_index;
   copy.comp->cur_reg = comp->cur_reg;
   list_inithead(&copy.comp->block_list);
   list_inithead(&copy.comp->reg_list);

   list_for_each_entry (gpir_block, block, &comp->block_list, list) {
      gpir_block *twin = rzalloc(copy.comp, gpir_block);
      twin->comp = copy.comp;
      list_inithead(&twin->node_list);
      list_inithead(&twin->instr_list);
      list_addtail(&twin->list, &copy.comp->block_list);
      _mesa_hash_table_insert(copy.blocks, block, twin);

      const bool whole = !only || block == only;
      list_for_each_entry (gpir_node, node, &block->node_list, list) {
         if (whole || node->op == gpir_op_load_reg || node->op == gpir_op_store_reg)
            copy.nodes[node->index] = copy_node(&copy, twin, node);
         copy.effects += whole && has_effect(node);
      }
      if (whole)
         copy_edges(&copy, block);
   }

   list_for_each_entry (gpir_block, block, &comp->block_list, list) {
      gpir_block *twin = twin_block(&copy, block);
      for (unsigned i = 0; i < ARRAY_SIZE(block->successors); i++)
         twin->successors[i] = twin_block(&copy, block->successors[i]);
      list_for_each_entry (gpir_node, node, &twin->node_list, list)
         redirect_operands(&copy, node);
   }
   return copy;
}

/* Every store and branch was placed, and no register is overwritten before the block reads the
 * value that it had on entry.
 */
static bool
is_sound(const struct gp_sched_copy *copy)
{
   uint32_t effects = 0;

   list_for_each_entry (gpir_block, block, &copy->comp->block_list, list) {
      /* Instructions are numbered from the end of the block. */
      int first_write[GPIR_PHYSICAL_REG_NUM] = {0};

      list_for_each_entry (gpir_node, node, &block->node_list, list) {
         effects += has_effect(node) && !is_spill(node);
         if (node->op == gpir_op_store_reg) {
            const gpir_store_node *store = gpir_node_to_store(node);
            int *first = &first_write[store->index * 4 + store->component];
            *first = MAX2(*first, node->sched.instr->index);
         }
      }

      list_for_each_entry (gpir_node, node, &block->node_list, list) {
         const gpir_load_node *load = gpir_node_to_load(node);
         if (node->op == gpir_op_load_reg && !is_fill(node) &&
             first_write[load->index * 4 + load->component] > node->sched.instr->index)
            return false;
      }
   }

   return effects == copy->effects;
}

struct gp_sched_trial
gp_sched_trial_run(gpir_compiler *comp, const gpir_block *block, uint32_t limit)
{
   const struct gp_sched_copy copy = copy_program(comp, block);
   struct gp_sched_trial trial = {.nodes_copied = copy.node_count};

   assert(!in_trial);
   in_trial = true;
   if (gpir_regalloc_prog(copy.comp)) {
      if (block) {
         list_inithead(&copy.comp->block_list);
         list_addtail(&twin_block(&copy, block)->list, &copy.comp->block_list);
      }

      /* The final scheduler stops when its count passes the hardware's limit. */
      const int first_count = GP_MAX_INSTRUCTIONS - (int)limit;
      copy.comp->num_instr = first_count;
      trial.completed = gpir_schedule_prog(copy.comp) && is_sound(&copy);
      trial.instructions = copy.comp->num_instr - first_count;
   }
   in_trial = false;

   /* A dump should show the allocator and the final scheduler at work on the real program. */
   if (trial.completed && (!block || list_is_singular(&comp->block_list)) && !gpir_is_dumped()) {
      trial.copy = ralloc_memdup(comp, &copy, sizeof(copy));
      ralloc_steal(trial.copy, copy.comp);
   } else {
      ralloc_free(copy.comp);
   }
   return trial;
}

void
gp_sched_adopt_trial(gpir_compiler *comp)
{
   list_for_each_entry (gpir_block, block, &comp->block_list, list) {
      gpir_block *twin = twin_block(comp->trial, block);
      list_splicetail(&twin->instr_list, &block->instr_list);
      comp->num_instr += twin->sched.instr_index;

      /* The checker reads the allocation off the program's own loads. */
      list_for_each_entry (gpir_node, node, &block->node_list, list) {
         if (node->op == gpir_op_load_reg) {
            const gpir_load_node *placed = gpir_node_to_load(comp->trial->nodes[node->index]);
            gpir_node_to_load(node)->index = placed->index;
            gpir_node_to_load(node)->component = placed->component;
         }
      }
   }
}
