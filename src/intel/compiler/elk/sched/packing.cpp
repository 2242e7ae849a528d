/* SPDX-License-Identifier: MIT */

#include "packing.h"

#include <algorithm>
#include <bitset>

#include "block.h"
#include "elk_cfg.h"
#include "util/register_allocate.h"
#include "util/register_allocate_internal.h"

/* A bound on work. Four times as many save 1% of the spills of generated shaders. */
#define MAX_ROUNDS 8

namespace {

using register_set = std::bitset<ELK_MAX_GRF>;

struct packing {
   const ra_graph *g;
   std::vector<unsigned> reg;      /* by node, or NO_REG */
   std::vector<register_set> held; /* by node */

   const ra_class *class_of(unsigned node) const
   {
      return g->regs->classes[g->nodes[node].klass];
   }

   unsigned size(unsigned node) const
   {
      return class_of(node)->contig_len;
   }

   void assign(unsigned node, unsigned first)
   {
      reg[node] = first;
      held[node] =
         first == NO_REG ? register_set() : ~register_set() >> (ELK_MAX_GRF - size(node)) << first;
   }

   bool place(unsigned node, unsigned below);
};

/* In the highest place under `below` where it fits, or else the highest of all. The payload takes
 * the low registers.
 */
bool
packing::place(unsigned node, unsigned below)
{
   register_set taken;
   const ra_list &neighbours = g->nodes[node].adjacency;
   for (unsigned i = 0; i < neighbours.size; i++)
      taken |= held[neighbours.elems[i]];

   register_set fits = ~taken;
   for (unsigned r = 1; r < size(node); r++)
      fits &= fits >> 1;

   for (const unsigned end : {below, unsigned(ELK_MAX_GRF)}) {
      for (int r = int(end - size(node)); r >= 0 && fits.any(); r--) {
         if (fits[r] && BITSET_TEST(class_of(node)->regs, r)) {
            assign(node, r);
            return true;
         }
      }
   }
   return false;
}

/* Mesa offers the registers that are free, so a wrong packing could not become wrong code. */
unsigned
select_packed(unsigned node, BITSET_WORD *offered, void *data)
{
   const unsigned reg = static_cast<packing *>(data)->reg[node];
   assert(BITSET_TEST(offered, reg));
   return BITSET_TEST(offered, reg) ? reg : __bitset_ffs(offered, BITSET_WORDS(ELK_MAX_GRF)) - 1;
}

} // namespace

/* A result wider than one register may not overlap its operands, though they end there. */
bool
elk_sched_may_pack(const elk_fs_visitor *v)
{
   if (elk_sched_is_stock(v))
      return true;

   const std::vector<int> pressure = elk_sched_pressure_after(v);
   const elk::fs_live_variables &live = v->live_analysis.require();
   int ip = 0;
   foreach_block_and_inst (block, elk_fs_inst, inst, v->cfg) {
      int needed = pressure[ip];
      if (inst->dst.file == VGRF && inst->dst.component_size(inst->exec_size) > REG_SIZE) {
         for (const elk_fs_reg *src = inst->src; src < inst->src + inst->sources; src++) {
            const auto same = [&](const elk_fs_reg &r) {
               return r.file == VGRF && r.nr == src->nr;
            };
            if (src->file == VGRF && live.vgrf_start[src->nr] < ip &&
                live.vgrf_end[src->nr] == ip &&
                std::none_of<const elk_fs_reg *>(inst->src, src, same))
               needed += int(v->alloc.sizes[src->nr]);
         }
      }
      if (needed > ELK_MAX_GRF)
         return false;
      ip++;
   }
   return true;
}

bool
elk_sched_pack(const elk_fs_visitor *v, ra_graph *g, const elk::fs_live_variables &live,
               unsigned first_vgrf_node, const int *spill_ips)
{
   if (elk_sched_is_stock(v))
      return false;

   const auto start = [&](unsigned node) {
      const int vgrf = int(node - first_vgrf_node);
      assert(vgrf >= 0);
      return vgrf < live.num_vgrfs ? live.vgrf_start[vgrf] : spill_ips[vgrf - live.num_vgrfs];
   };
   assert(g->regs->count == ELK_MAX_GRF);
   packing p = {g, std::vector<unsigned>(g->count), std::vector<register_set>(g->count)};
   std::vector<unsigned> order;
   for (unsigned node = 0; node < g->count; node++) {
      p.assign(node, g->nodes_extra[node].forced_reg);
      if (p.reg[node] == NO_REG)
         order.push_back(node);
   }
   std::stable_sort(order.begin(), order.end(), [&](unsigned a, unsigned b) {
      return p.size(a) != p.size(b) ? p.size(a) > p.size(b) : start(a) < start(b);
   });

   /* What finds no place goes first in the next round. */
   for (int round = 0; round < MAX_ROUNDS; round++) {
      for (const unsigned node : order)
         p.assign(node, NO_REG);

      bool complete = true;
      for (const unsigned node : order)
         complete &= p.place(node, ELK_MAX_GRF);

      if (complete) {
         /* A register that is used again at once makes a fill wait for the one before it. */
         std::stable_sort(order.begin(), order.end(),
                          [&](unsigned a, unsigned b) { return start(a) < start(b); });
         unsigned last = 0;
         for (const unsigned node : order) {
            p.place(node, last);
            last = p.reg[node];
         }

         ra_set_select_reg_callback(g, select_packed, &p);
         const bool allocated = ra_allocate(g);
         ra_set_select_reg_callback(g, nullptr, nullptr);
         return allocated;
      }
      std::stable_partition(order.begin(), order.end(),
                            [&](unsigned node) { return p.reg[node] == NO_REG; });
   }
   return false;
}
