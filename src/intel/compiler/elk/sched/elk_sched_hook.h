/* SPDX-License-Identifier: MIT */

/* Exports elk's dependency graph, which it leaves intact. elk's scheduler classes are private to
 * elk_schedule_instructions.cpp, so these are templates, instantiated there.
 */

#ifndef ELK_SCHED_HOOK_H
#define ELK_SCHED_HOOK_H

#include "block.h"

/* Before allocation elk gives every result a latency of 1, so ask for the one it uses after. */
template <typename Node>
unsigned
elk_sched_table_latency(const elk_fs_visitor *v, const Node &node)
{
   Node probe = Node();
   probe.inst = node.inst;
   if (v->devinfo->ver < 6)
      probe.set_latency_gfx4();
   else
      probe.set_latency_gfx7(&v->compiler->isa);
   return probe.latency;
}

template <typename Scheduler>
elk_sched_block
elk_sched_export_block(void *mem_ctx, const sched_run *run, const Scheduler &elk,
                       elk_bblock_t *block)
{
   const auto *nodes = elk.nodes + block->start_ip;
   const unsigned count = block->end_ip - block->start_ip + 1;
   if (count <= 1u + block->start()->is_control_flow() + block->end()->is_control_flow())
      return {};

   elk_fs_inst **insts = ralloc_array(mem_ctx, elk_fs_inst *, count);
   sched_builder *b = sched_builder_create(mem_ctx, run);

   for (unsigned n = 0; n < count; n++) {
      insts[n] = static_cast<elk_fs_inst *>(nodes[n].inst);
      sched_add_node(b, nodes[n].issue_time, nodes[n].issue_time,
                     elk_sched_node_flags(elk.v, insts[n]));
   }

   for (unsigned n = 0; n < count; n++) {
      const unsigned result_ready =
         nodes[n].issue_time +
         elk_sched_latency(insts[n], elk_sched_table_latency(elk.v, nodes[n]));
      for (int i = 0; i < nodes[n].children_count; i++) {
         const auto &edge = nodes[n].children[i];
         const bool waits_for_result = edge.effective_latency == nodes[n].latency;
         const unsigned child = edge.n - nodes;
         assert(n < child && child < count);
         sched_name_deps(b, waits_for_result ? "an operand, or a result that it overwrites"
                                             : "the order of register, flag and memory accesses");
         if (!elk_sched_is_constant_edge(insts[n], insts[child]))
            sched_add_dep(b, n, child, waits_for_result ? result_ready : 0);
      }
   }

   sched_name_deps(b, "a promoted constant");
   elk_sched_order_constants(b, insts, count);
   elk_sched_add_values(b, elk.v, insts, count,
                        {elk.livein[block->num], elk.liveout[block->num],
                         elk.hw_liveout[block->num], unsigned(elk.reg_pressure_in[block->num])});
   return {insts, sched_freeze(b), {}};
}

/* The first mode exports the graphs, and the later ones reuse them. */
template <typename Scheduler>
void
elk_sched_hook(sched_run *run, elk_fs_visitor *v, Scheduler *elk, instruction_scheduler_mode mode)
{
   if (!elk->exported) {
      elk->exported = ralloc_array(elk->mem_ctx, elk_sched_block, v->cfg->num_blocks);
      foreach_block (block, v->cfg) {
         sched_run_enter_block(run, block->num);
         elk->exported[block->num] = elk_sched_export_block(elk->mem_ctx, run, *elk, block);
      }
   }

   elk_sched_run(run, v, elk->exported, mode);
}

#endif
