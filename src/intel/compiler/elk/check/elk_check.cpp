/* SPDX-License-Identifier: MIT */

/* Walks the input's order with each instruction's new position in hand.
 *
 * For every cell it keeps the last writer and, of the readers so far, the one now placed last. An
 * access that is now placed before one of those that it conflicts with is a fault. Every write
 * counts as partial, so writers always keep their order. Linear in the registers accessed.
 */

#include "elk_check.h"

#include <unordered_map>

#include "util/hash_table.h"

#include "../elk_cfg.h"
#include "footprint.h"

namespace {

constexpr elk_schedule_fault NO_FAULT = {};

/* An earlier instruction of the input. Positions start at 1, so the blank one is before all. */
struct placed {
   const elk_fs_inst *inst;
   unsigned position;

   void keep_later(const placed &other)
   {
      if (other.position > position)
         *this = other;
   }
};

class order_walk {
public:
   explicit order_walk(const elk_fs_visitor *shader)
       : footprint(shader), writers(footprint.cell_count()), readers(footprint.cell_count())
   {
   }

   elk_schedule_fault step(const placed &current)
   {
      elk_schedule_fault fault = check_barriers(current);
      return fault.rule ? fault : check_cells(current);
   }

private:
   elk_schedule_fault check_barriers(const placed &current);
   elk_schedule_fault check_cells(const placed &current);

   elk_footprint footprint;
   std::vector<placed> writers, readers;
   placed anything = {}, barrier = {}, cross_channel = {};
};

elk_schedule_fault
order_walk::check_barriers(const placed &current)
{
   bool is_barrier = elk_check_is_barrier(current.inst);
   const placed &bound = is_barrier ? anything : barrier;
   if (bound.position > current.position)
      return {"barrier-order", "it overtook the other", current.inst, bound.inst};

   /* A halt disables channels, whose values the other would then miss. */
   if (current.inst->opcode == ELK_OPCODE_HALT && cross_channel.position > current.position)
      return {"halt-order", "it overtook the other", current.inst, cross_channel.inst};

   anything.keep_later(current);
   if (is_barrier)
      barrier = current;
   if (elk_check_reads_other_channels(current.inst))
      cross_channel.keep_later(current);
   return NO_FAULT;
}

elk_schedule_fault
order_walk::check_cells(const placed &current)
{
   footprint.describe(current.inst);

   for (unsigned cell : footprint.reads) {
      if (writers[cell].position > current.position)
         return {footprint.rule(cell), "it reads before the other writes", current.inst,
                 writers[cell].inst};
      readers[cell].keep_later(current);
   }

   for (unsigned cell : footprint.writes) {
      if (readers[cell].position > current.position)
         return {footprint.rule(cell), "it writes before the other reads", current.inst,
                 readers[cell].inst};
      if (writers[cell].position > current.position)
         return {footprint.rule(cell), "it writes before the other writes", current.inst,
                 writers[cell].inst};
      writers[cell] = current;
   }
   return NO_FAULT;
}

/* Everything but the list links. The padding is hashed too, which is harmless as nothing writes it.
 */
unsigned
digest_of(const elk_fs_inst *inst)
{
   const char *first = reinterpret_cast<const char *>(&inst->prev + 1);
   const char *end = reinterpret_cast<const char *>(inst + 1);
   return _mesa_hash_data_with_seed(inst->src, inst->sources * sizeof(*inst->src),
                                    _mesa_hash_data(first, end - first));
}

} /* namespace */

elk_schedule_snapshot::elk_schedule_snapshot(const elk_fs_visitor *shader) : shader(shader)
{
   foreach_block (block, shader->cfg) {
      foreach_inst_in_block (elk_fs_inst, inst, block)
         entries.push_back({inst, digest_of(inst)});
      block_ends.push_back(entries.size());
   }
}

elk_schedule_fault
elk_schedule_snapshot::locate(std::vector<unsigned> &positions) const
{
   if (block_ends.size() != unsigned(shader->cfg->num_blocks))
      return {"control-flow", "the number of blocks changed", NULL, NULL};

   std::unordered_map<const elk_fs_inst *, unsigned> index_of(entries.size());
   for (unsigned i = 0; i < entries.size(); i++)
      index_of[entries[i].inst] = i;

   unsigned position = 0, first = 0, b = 0;
   foreach_block (block, shader->cfg) {
      unsigned end = block_ends[b++];

      foreach_inst_in_block (elk_fs_inst, inst, block) {
         auto found = index_of.find(inst);
         if (found == index_of.end() || found->second < first || found->second >= end)
            return {"instruction-added", "it was not in this block", inst, NULL};
         if (digest_of(inst) != entries[found->second].digest)
            return {"instruction-changed", "it differs from the input", inst, NULL};
         positions[found->second] = ++position;
      }

      for (; first < end; first++) {
         if (!positions[first])
            return {"instruction-lost", "it is no longer in its block", entries[first].inst, NULL};
      }
   }
   return NO_FAULT;
}

elk_schedule_fault
elk_schedule_snapshot::compare() const
{
   std::vector<unsigned> positions(entries.size());
   elk_schedule_fault fault = locate(positions);
   if (fault.rule)
      return fault;

   /* Blocks keep their ranges of positions, so one walk serves them all. */
   order_walk walk(shader);
   for (unsigned i = 0; i < entries.size() && !fault.rule; i++)
      fault = walk.step({entries[i].inst, positions[i]});
   return fault;
}
