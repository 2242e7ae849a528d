/* SPDX-License-Identifier: MIT */

/* a0.x and a1.x are not allocated, so two values must never be live in one of them at once.
 *
 * Where the ranges overlap, the block is put in a topological order that issues everything it can
 * before it loads another address, and then loads the one that the longest path is waiting for. A
 * value that is needed again after it was displaced gets a clone of its writer. The graph builder
 * then chains the ranges, so no later order can deadlock. O(n log n).
 *
 * The walk is private because the hardware forces those clones, and the engine adds no nodes.
 */

#include "sched/heap.h"

#include "block.h"

#define ADDRESS_REGS 2

struct node {
   uint32_t index;
   uint32_t waiting_for; /* SCHED_NONE once it has issued */
   /* Of a writer: its readers that lack only the address, and its latest load. */
   struct node *first_parked;
   struct ir3_instruction *load;
   bool has_reader;
   /* Of a parked reader. */
   struct node *next_parked;
};

struct walk {
   struct ir3_sched_block *sb;
   struct node *nodes;
   struct sched_heap ready;
   struct sched_heap parked; /* the highest first; some may have issued since */
   struct node *held[ADDRESS_REGS];
   struct list_head output;
};

static bool
ranges_overlap(struct ir3_block *block)
{
   struct ir3_instruction *held[ADDRESS_REGS] = {0};
   foreach_instr (instr, &block->instr_list) {
      struct ir3_instruction *writer = instr->address ? instr->address->def->instr : NULL;
      if (writer && held[writes_addr1(writer)] != writer)
         return true;
      if (ir3_sched_writes_address(instr))
         held[writes_addr1(instr)] = instr;
   }
   return false;
}

/* A clone keeps the `ip` of its original, so this also holds for a redirected reader. */
static struct node *
writer_of(const struct walk *walk, const struct node *node)
{
   const struct ir3_instruction *instr = walk->sb->instrs[node->index];
   return instr && instr->address ? &walk->nodes[instr->address->def->instr->ip] : NULL;
}

static bool
is_held(const struct walk *walk, const struct node *writer)
{
   return walk->held[0] == writer || walk->held[1] == writer;
}

static void
emit(struct walk *walk, struct ir3_instruction *instr, const struct node *writer)
{
   if (writer)
      instr->address->def = writer->load->dsts[0];
   list_addtail(&instr->node, &walk->output);
}

/* A writer may itself read an address, so this loads the innermost one that is missing. */
static void
load_address(struct walk *walk, struct node *writer)
{
   assert(writer && writer->first_parked);
   while (writer_of(walk, writer) && !is_held(walk, writer_of(walk, writer)))
      writer = writer_of(walk, writer);

   struct ir3_instruction *instr = walk->sb->instrs[writer->index];
   if (writer->load) {
      instr = ir3_instr_clone(instr);
      list_del(&instr->node);
   }
   emit(walk, instr, writer_of(walk, writer));
   writer->load = instr;
   walk->held[writes_addr1(instr)] = writer;

   for (struct node *reader = writer->first_parked; reader; reader = reader->next_parked)
      sched_heap_push_node(&walk->ready, reader->index);
   writer->first_parked = NULL;
}

/* The writer that must be emitted before this node can pass, or NULL. A writer passes unseen, and
 * is emitted when a reader needs it. One with no reader is there for its other effects, so it waits
 * for itself.
 */
static struct node *
awaited_writer(const struct walk *walk, struct node *node)
{
   struct ir3_instruction *instr = walk->sb->instrs[node->index];
   if (instr && ir3_sched_writes_address(instr))
      return node->has_reader || node->load ? NULL : node;

   struct node *writer = writer_of(walk, node);
   return writer && !is_held(walk, writer) ? writer : NULL;
}

static void
visit(struct walk *walk, struct node *node)
{
   struct node *writer = awaited_writer(walk, node);
   if (writer) {
      const uint64_t key = (uint64_t)~walk->sb->graph->height[node->index] << 32 | node->index;
      sched_heap_push(&walk->parked, (struct sched_heap_item){key, node->index});
      node->next_parked = writer->first_parked;
      writer->first_parked = node;
      return;
   }

   struct ir3_instruction *instr = walk->sb->instrs[node->index];
   if (instr && !ir3_sched_writes_address(instr))
      emit(walk, instr, writer_of(walk, node));

   node->waiting_for = SCHED_NONE;
   sched_foreach_succ (edge, walk->sb->graph, node->index) {
      if (!--walk->nodes[edge->node].waiting_for)
         sched_heap_push_node(&walk->ready, edge->node);
   }
}

/* Enough to rank the paths: a result's delay, and an address's too if it has to change. */
static uint32_t
rough_latency(struct ir3_instruction *producer, const struct ir3_instruction *reader)
{
   const struct ir3_compiler *compiler = reader->block->shader->compiler;
   const bool new_address =
      reader->address && (!producer->address || producer->address->def != reader->address->def);

   return is_meta(producer) ? 0
                            : 1 + compiler->delay_slots.alu_to_alu +
                                 (new_address ? compiler->delay_slots.non_alu : 0);
}

static struct ir3_sched_block *
build_graph(const struct sched_run *run, struct ir3_block *block)
{
   struct ir3_sched_block *sb = ir3_sched_block_create(run, block);
   for (uint32_t node = 0; node <= sb->exit; node++) {
      struct ir3_instruction *instr = sb->instrs[node];
      ir3_sched_describe(&sb->timing, node, instr);
      ir3_sched_block_add(sb, node, 0);
      if (!instr || instr->opc == OPC_META_PHI)
         continue;
      foreach_src (src, instr) {
         if (ssa(src) && ssa(src)->block == block)
            sched_add_dep(sb->builder, ssa(src)->ip, node, rough_latency(ssa(src), instr));
      }
   }
   ir3_sched_block_freeze(sb);
   return sb;
}

void
ir3_sched_order_addresses(const struct sched_run *run, struct ir3_block *block)
{
   if (!ranges_overlap(block))
      return;

   struct walk walk = {.sb = build_graph(run, block)};
   const struct sched_graph *graph = walk.sb->graph;
   walk.nodes = rzalloc_array(walk.sb, struct node, graph->node_count);
   walk.ready.items = ralloc_array(walk.sb, struct sched_heap_item, graph->node_count);
   walk.parked.items = ralloc_array(walk.sb, struct sched_heap_item, graph->node_count);
   list_inithead(&walk.output);
   list_inithead(&block->instr_list);

   for (uint32_t n = 0; n < graph->node_count; n++) {
      walk.nodes[n].index = n;
      walk.nodes[n].waiting_for = sched_list_length(graph->preds, n);
      if (writer_of(&walk, &walk.nodes[n]))
         writer_of(&walk, &walk.nodes[n])->has_reader = true;
      if (!walk.nodes[n].waiting_for)
         sched_heap_push_node(&walk.ready, n);
   }

   while (walk.ready.count || walk.parked.count) {
      if (walk.ready.count) {
         visit(&walk, &walk.nodes[sched_heap_pop(&walk.ready).node]);
         continue;
      }
      struct node *reader = &walk.nodes[walk.parked.items[0].node];
      if (reader->waiting_for == SCHED_NONE)
         sched_heap_pop(&walk.parked);
      else
         load_address(&walk, awaited_writer(&walk, reader));
   }

   list_replace(&walk.output, &block->instr_list);
   ralloc_free(walk.sb);
}
