/* SPDX-License-Identifier: MIT */

/* For the tests of one scheduling pass, whose IR is never assembled and so cannot be proved. Each
 * instruction gets a hash of all that flows into it, which a pass must not change.
 */

#ifndef IR3_CHECK_REORDERING_H
#define IR3_CHECK_REORDERING_H

#include <map>
#include <unordered_map>
#include <vector>

#include "ir3/check/ir3_check.h"

enum ir3_check_stage {
   IR3_CHECK_BEFORE_RA,
   IR3_CHECK_AFTER_RA,
   IR3_CHECK_AFTER_RA_MERGED
};

struct ir3_snapshot {
   using file = std::map<unsigned, uint64_t>;

   ir3_snapshot(struct ir3 *ir, ir3_check_stage stage) : ir(ir), stage(stage)
   {
      std::map<ir3_block *, file> exits;
      foreach_block (block, &ir->block_list) {
         file &cells = exits[block];
         if (block->predecessors_count == 1)
            cells = exits[block->predecessors[0]];
         foreach_instr (instr, &block->instr_list)
            run(instr, cells);
      }
   }

   static uint64_t mix(uint64_t hash, uint64_t value)
   {
      hash = (hash ^ value) * 0x9e3779b97f4a7c15ull + 1;
      return hash ^ hash >> 32;
   }

   std::vector<unsigned> cells_of(ir3_register *reg) const
   {
      std::vector<unsigned> cells;
      if (reg->flags & (IR3_REG_CONST | IR3_REG_IMMED))
         return cells;

      const bool is_apart = (reg->flags & IR3_REG_HALF) && stage != IR3_CHECK_AFTER_RA_MERGED;
      for (unsigned i = 0; i < post_ra_reg_elems(reg) * reg_elem_size(reg); i++) {
         const unsigned num = post_ra_reg_num(reg);
         if ((reg->flags & IR3_REG_RELATIV) || (reg->wrmask >> i / reg_elem_size(reg) & 1))
            cells.push_back(num * reg_elem_size(reg) + i + 1024 * (is_apart + 2 * (num >= 192)));
      }
      return cells;
   }

   /* Before allocation `cells` is NULL. A clone has the hash of its original. */
   uint64_t hash_of(ir3_instruction *instr, file *cells)
   {
      if (hashes.count(instr))
         return hashes[instr];

      uint64_t &hash = hashes[instr] = mix(instr->opc, is_alu(instr) ? 0 : instr->serialno);
      foreach_src (src, instr) {
         if (src->flags & (IR3_REG_CONST | IR3_REG_IMMED))
            hash = mix(mix(hash, src->num), src->uim_val);
         else if (!cells && ssa(src) && instr->opc != OPC_META_PHI)
            hash = mix(hash_of(ssa(src), NULL), hash);
         for (unsigned cell : cells ? cells_of(src) : std::vector<unsigned>())
            hash = mix(hash, cells->count(cell) ? cells->at(cell) : cell);
      }
      return hash;
   }

   void run(ir3_instruction *instr, file &cells)
   {
      const uint64_t hash = hash_of(instr, stage == IR3_CHECK_BEFORE_RA ? NULL : &cells);

      if (stage == IR3_CHECK_BEFORE_RA) {
         foreach_src (src, instr) {
            ir3_instruction *def = instr->opc == OPC_META_PHI ? NULL : ssa(src);
            const bool is_address = def && (writes_addr0(def) || writes_addr1(def));
            reads_too_early |= def && !positions.count(def);
            reads_too_early |= is_address && cells[writes_addr1(def)] != def->serialno;
         }
         if (writes_addr0(instr) || writes_addr1(instr))
            cells[writes_addr1(instr)] = instr->serialno;
      } else if (!is_same_type_mov(instr) || cells_of(instr->dsts[0]) != cells_of(instr->srcs[0])) {
         foreach_dst (dst, instr) {
            for (unsigned cell : cells_of(dst))
               cells[cell] = mix(hash, cell);
         }
      }
      order.push_back(instr);
      positions[instr] = order.size();
   }

   const char *broken_rule() const
   {
      const ir3_snapshot now(ir, stage);
      size_t latest[32] = {0}; /* by barrier class */

      for (ir3_instruction *instr : order) {
         if (!now.positions.count(instr) && !is_alu(instr) && !is_sfu(instr) && !is_nop(instr))
            return "effect-lost";
         if (!now.positions.count(instr))
            continue;
         if (now.reads_too_early || now.hashes.at(instr) != hashes.at(instr))
            return "wrong-value";

         u_foreach_bit (bit, is_alu(instr) ? 0 : instr->barrier_class) {
            if (latest[bit] > now.positions.at(instr))
               return "effect-order";
         }
         u_foreach_bit (bit, is_alu(instr) ? 0 : instr->barrier_conflict)
            latest[bit] = MAX2(latest[bit], now.positions.at(instr));
      }
      return NULL;
   }

   struct ir3 *ir;
   ir3_check_stage stage;
   bool reads_too_early = false;
   std::vector<ir3_instruction *> order;
   std::unordered_map<ir3_instruction *, uint64_t> hashes;
   std::unordered_map<ir3_instruction *, size_t> positions;
};

inline ir3_snapshot *
ir3_snapshot_take(struct ir3 *ir, ir3_check_stage stage)
{
   return new ir3_snapshot(ir, stage);
}

/* Frees the snapshot. */
inline ir3_fault
ir3_snapshot_compare(ir3_snapshot *snapshot)
{
   const ir3_fault fault = {snapshot->broken_rule(), NULL, 0, NULL};
   delete snapshot;
   return fault;
}

#endif
