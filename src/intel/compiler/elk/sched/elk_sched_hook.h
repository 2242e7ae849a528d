/* SPDX-License-Identifier: MIT */

/* Exports elk's dependency graph, which it leaves intact. elk's scheduler classes are private to
 * elk_schedule_instructions.cpp, so these are templates, instantiated there.
 */

#ifndef ELK_SCHED_HOOK_H
#define ELK_SCHED_HOOK_H

#include "block.h"

/* elk's own latencies only tell which edges may wait for a result. */
template <typename Scheduler>
sched_graph *
elk_sched_export_graph(const sched_run *run, const Scheduler &elk, elk_bblock_t *bblock,
                       const elk_sched_block *block)
{
   const auto *nodes = elk.nodes + bblock->start_ip;
   elk_fs_inst *const *insts = block->insts.data();
   const unsigned count = block->insts.size();
   if (count <= 1u + bblock->start()->is_control_flow() + bblock->end()->is_control_flow())
      return NULL;

   sched_builder *b = sched_builder_create(elk.mem_ctx, run);
   for (unsigned n = 0; n < count; n++) {
      sched_add_node(b, block->steps[n].issue, elk_sched_latency(block, n, SCHED_NONE),
                     elk_sched_node_flags(elk.v, insts[n]));
   }

   for (unsigned n = 0; n < count; n++) {
      for (int i = 0; i < nodes[n].children_count; i++) {
         const auto &edge = nodes[n].children[i];
         const bool waits_for_result = edge.effective_latency == nodes[n].latency;
         const unsigned child = edge.n - nodes;
         assert(n < child && child < count);
         sched_name_deps(b, waits_for_result ? "an operand, or a result that it overwrites"
                                             : "the order of register, flag and memory accesses");
         if (elk.post_reg_alloc || !elk_sched_is_constant_edge(insts[n], insts[child]))
            sched_add_dep(b, n, child, waits_for_result ? elk_sched_latency(block, n, child) : 0);
      }
   }

   if (!elk.post_reg_alloc) {
      const int num = bblock->num;
      sched_name_deps(b, "a promoted constant");
      elk_sched_order_constants(b, insts, count);
      elk_sched_add_values(b, elk.v, insts, count,
                           {elk.livein[num], elk.liveout[num], elk.hw_liveout[num],
                            unsigned(elk.reg_pressure_in[num])});
   }
   return sched_freeze(b);
}

/* A scheduler's first mode exports the graphs, and the later ones reuse them. */
template <typename Scheduler>
void
elk_sched_hook(sched_run *run, elk_fs_visitor *v, Scheduler *elk, instruction_scheduler_mode mode)
{
   if (!elk->exported) {
      elk->exported = new (elk->mem_ctx) elk_sched_program();
      elk_sched_describe(v, elk->exported);
      foreach_block (bblock, v->cfg) {
         elk_sched_block *block = &elk->exported->blocks[bblock->num];
         sched_run_enter_block(run, bblock->num);
         block->graph = elk_sched_export_graph(run, *elk, bblock, block);
      }
   }

   elk_sched_run(run, v, elk->exported, mode);
}

#endif
