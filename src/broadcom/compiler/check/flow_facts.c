/* SPDX-License-Identifier: MIT */

/* What holds whichever way a lane goes: which temps are the same in all lanes, and where NIR's
 * registers are live.
 */

#include "flow_program.h"

#include "util/hash_table.h"
#include "util/ralloc.h"

unsigned
flow_home(const struct flow_check *f, nir_def *def, unsigned component)
{
   const struct hash_entry *entry = _mesa_hash_table_search(f->c->def_ht, def);
   const struct qreg *home = entry ? (struct qreg *)entry->data + component : NULL;
   return home && home->file == QFILE_TEMP ? QC_TEMP + home->index : QC_NOWHERE;
}

static unsigned
traits_of_result(const struct flow_check *f, struct flow_instr *instr, unsigned rtop)
{
   const struct qc_alu *alu = flow_alu(instr);
   if (instr->is.signal_dest != QC_NOWHERE)
      return instr->is.sig.ldunifrf || instr->is.sig.ldunifarf ? 0 : FLOW_VARIES;

   unsigned traits = alu->op == QC_MUL + V3D_QPU_M_UMUL24          ? rtop
                     : alu->op == QC_MUL + V3D_QPU_M_MULTOP        ? 0
                     : qc_op_is_lanewise(alu->op) && alu->num_srcs ? 0
                                                                   : FLOW_VARIES;
   for (unsigned i = 0; i < alu->num_srcs; i++)
      traits |= f->places[alu->src[i].place].traits;
   return traits & (FLOW_VARIES | FLOW_STALE);
}

/* All lanes run every instruction, so only an operand or a condition can make them differ. */
static bool
spread_traits(struct flow_check *f, const struct flow_block *block)
{
   unsigned flags = FLOW_VARIES, rtop = 0;
   bool has_changed = false;

   for (unsigned ip = block->start; ip < block->end; ip++) {
      struct flow_instr *instr = &f->code[ip];
      const struct qc_alu *alu = flow_alu(instr);
      const unsigned dest = flow_dest(instr), result = traits_of_result(f, instr, rtop);
      instr->has_steady_flags = !(flags & FLOW_VARIES);

      if (dest >= QC_TEMP && dest < QC_PORT) {
         struct flow_place *place = &f->places[dest];
         const bool is_masked = alu->cond && !instr->has_steady_flags && place->reg != FLOW_NONE;
         const unsigned traits =
            place->traits | result | (alu->cond ? flags : 0) | (is_masked ? FLOW_STALE : 0);
         has_changed |= traits != place->traits;
         place->traits = traits;
      }
      if (alu->push || alu->update)
         flags = (result | (alu->push ? 0 : flags)) & FLOW_VARIES;
      if (alu->op == QC_MUL + V3D_QPU_M_MULTOP)
         rtop = result;
   }
   return has_changed;
}

static void
find_traits(struct flow_check *f)
{
   for (unsigned place = 0; place < QC_TEMP + f->c->num_temps; place++)
      f->places[place] = (struct flow_place){place < QC_IMMEDIATE ? FLOW_VARIES : 0, 0, FLOW_NONE};
   util_dynarray_foreach (&f->masks, unsigned, mask)
      f->places[*mask].traits = FLOW_IS_MASK;

   nir_foreach_reg_decl (decl, f->impl) {
      for (unsigned i = 0; i < nir_intrinsic_num_components(decl); i++)
         f->places[flow_home(f, &decl->def, i)].reg = f->num_regs++;
   }

   for (unsigned ip = 0; ip < f->size; ip++) {
      const struct qc_instr *instr = &f->code[ip].is;
      if (instr->sig.ldunifrf && instr->uniform.is_constant && instr->defines_ssa)
         f->places[instr->signal_dest] =
            (struct flow_place){FLOW_IS_CONSTANT, instr->uniform.data, FLOW_NONE};
   }

   for (bool has_changed = true; has_changed;) {
      has_changed = false;
      for (unsigned b = 0; b < f->num_blocks; b++)
         has_changed |= spread_traits(f, &f->blocks[b]);
   }
}

static BITSET_WORD *
live_at(const struct flow_check *f, unsigned nir_block)
{
   return &f->live[(size_t)nir_block * BITSET_WORDS(f->num_regs)];
}

static void
step_back(const struct flow_check *f, nir_intrinsic_instr *intr, BITSET_WORD *live)
{
   if (nir_is_store_reg(intr)) {
      u_foreach_bit (i, nir_intrinsic_write_mask(intr))
         BITSET_CLEAR(live, f->places[flow_home(f, intr->src[1].ssa, i)].reg);
   } else if (nir_is_load_reg(intr)) {
      u_foreach_bit (i, nir_def_components_read(&intr->def))
         BITSET_SET(live, f->places[flow_home(f, intr->src[0].ssa, i)].reg);
   }
}

static void
find_liveness(struct flow_check *f)
{
   const unsigned words = BITSET_WORDS(f->num_regs);
   f->live = rzalloc_array(f->code, BITSET_WORD, (size_t)(f->impl->num_blocks + 2) * words);
   BITSET_WORD *live = live_at(f, f->impl->num_blocks + 1);

   for (bool has_changed = words; has_changed;) {
      has_changed = false;
      nir_foreach_block_reverse (block, f->impl) {
         const nir_block *other = block->successors[block->successors[1] != NULL];
         for (unsigned i = 0; i < words; i++)
            live[i] = live_at(f, block->successors[0]->index)[i] | live_at(f, other->index)[i];
         nir_foreach_instr_reverse (instr, block) {
            if (instr->type == nir_instr_type_intrinsic)
               step_back(f, nir_instr_as_intrinsic(instr), live);
         }
         has_changed |= memcmp(live_at(f, block->index), live, words * sizeof(*live)) != 0;
         memcpy(live_at(f, block->index), live, words * sizeof(*live));
      }
   }
}

void
flow_find_facts(struct flow_check *f)
{
   f->places = ralloc_array(f->code, struct flow_place, QC_TEMP + f->c->num_temps);
   f->num_regs = 0;
   find_traits(f);
   find_liveness(f);
}

bool
flow_is_live(const struct flow_check *f, unsigned reg, unsigned nir_block)
{
   return BITSET_TEST(live_at(f, nir_block), reg);
}
