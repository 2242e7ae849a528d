/* SPDX-License-Identifier: MIT */

/* A cell is one 32-byte register, one byte of the flags, or the accumulator. The hardware registers
 * come first, and each VGRF then has as many cells as it needs, however large it is.
 *
 * A write leaves the other bytes of its register alone. That matters where scalars share a
 * register, as promoted constants do, so a VGRF with a scalar writer has a cell for every byte.
 *
 * After allocation a VGRF's number is that of its first hardware register.
 */

#include "footprint.h"

#include <algorithm>

#include "util/bitscan.h"

#include "../elk_cfg.h"

enum {
   ACCUMULATOR_CELL = 0,
   FLAG_CELLS = ACCUMULATOR_CELL + 1,
   MRF_CELLS = FLAG_CELLS + 32,
   FIXED_CELLS = MRF_CELLS + 2 * ELK_MAX_MRF_ALL,
   VGRF_CELLS = FIXED_CELLS + 2 * ELK_MAX_GRF,
};

elk_footprint::elk_footprint(const elk_fs_visitor *shader)
    : shader(shader), cell_size(shader->alloc.count, REG_SIZE), first_vgrf_cell(1, VGRF_CELLS)
{
   if (shader->grf_used)
      return;

   foreach_block_and_inst (block, elk_fs_inst, inst, shader->cfg) {
      if (inst->dst.file == VGRF && inst->exec_size == 1)
         cell_size[inst->dst.nr] = 1;
   }

   for (unsigned nr = 0; nr < shader->alloc.count; nr++) {
      unsigned cells = shader->alloc.sizes[nr] * REG_SIZE / cell_size[nr];
      first_vgrf_cell.push_back(first_vgrf_cell.back() + cells);
   }
}

unsigned
elk_footprint::cell_count() const
{
   return first_vgrf_cell.back();
}

const char *
elk_footprint::rule(unsigned cell)
{
   if (cell >= VGRF_CELLS)
      return "vgrf-order";
   if (cell >= FIXED_CELLS)
      return "fixed-grf-order";
   if (cell >= MRF_CELLS)
      return "mrf-order";
   return cell >= FLAG_CELLS ? "flag-order" : "accumulator-order";
}

/* A region that runs past the end of its file, or of its VGRF, holds nothing of anyone else's. */
static void
add_range(std::vector<unsigned> &cells, unsigned first, unsigned count, unsigned limit)
{
   for (unsigned cell = first; cell < MIN2(first + count, limit); cell++)
      cells.push_back(cell);
}

void
elk_footprint::add_operand(std::vector<unsigned> &cells, const elk_fs_reg &reg, unsigned registers,
                           unsigned bytes) const
{
   unsigned skipped = reg.offset / REG_SIZE;

   /* elk's sizes include the gap after a strided region's last element, which is not touched. */
   bytes -= MIN2(bytes, reg_padding(reg));

   if (reg.file == FIXED_GRF || (reg.file == VGRF && shader->grf_used))
      add_range(cells, FIXED_CELLS + reg.nr + skipped, registers, VGRF_CELLS);
   else if (reg.file == VGRF && cell_size[reg.nr] == 1)
      add_range(cells, first_vgrf_cell[reg.nr] + reg.offset, bytes, first_vgrf_cell[reg.nr + 1]);
   else if (reg.file == VGRF)
      add_range(cells, first_vgrf_cell[reg.nr] + skipped, registers, first_vgrf_cell[reg.nr + 1]);
   else if (reg.is_accumulator())
      cells.push_back(ACCUMULATOR_CELL);
}

static void
add_message_write(std::vector<unsigned> &cells, const elk_fs_inst *inst, unsigned m0)
{
   unsigned first = m0 + (inst->dst.nr & ~ELK_MRF_COMPR4) + inst->dst.offset / REG_SIZE;

   /* COMPR4 sends the upper eight channels four registers on instead of one. */
   if ((inst->dst.nr & ELK_MRF_COMPR4) && inst->exec_size == 16) {
      add_range(cells, first, 1, VGRF_CELLS);
      add_range(cells, first + 4, 1, VGRF_CELLS);
   } else {
      add_range(cells, first, regs_written(inst), VGRF_CELLS);
   }
}

void
elk_footprint::describe(const elk_fs_inst *inst)
{
   reads.clear();
   writes.clear();

   for (unsigned i = 0; i < inst->sources; i++) {
      if (inst->src[i].file != BAD_FILE && inst->src[i].file != IMM)
         add_operand(reads, inst->src[i], regs_read(inst, i), inst->size_read(i));
   }

   /* From gen7 on, the message registers are the last of the general ones. */
   const unsigned m0 =
      shader->devinfo->ver >= 7 && shader->grf_used ? FIXED_CELLS + GFX7_MRF_HACK_START : MRF_CELLS;
   if (inst->dst.file == MRF)
      add_message_write(writes, inst, m0);
   else if (inst->dst.file != BAD_FILE && inst->dst.file != IMM)
      add_operand(writes, inst->dst, regs_written(inst), inst->size_written);

   if (inst->base_mrf >= 0 && inst->mlen) {
      add_range(reads, m0 + inst->base_mrf, inst->mlen, VGRF_CELLS);
      add_range(writes, m0 + inst->base_mrf, inst->implied_mrf_writes(), VGRF_CELLS);
   }

   u_foreach_bit (byte, inst->flags_read(shader->devinfo))
      reads.push_back(FLAG_CELLS + byte);
   u_foreach_bit (byte, inst->flags_written(shader->devinfo))
      writes.push_back(FLAG_CELLS + byte);

   if (inst->reads_accumulator_implicitly())
      reads.push_back(ACCUMULATOR_CELL);
   if (inst->writes_accumulator_implicitly(shader->devinfo))
      writes.push_back(ACCUMULATOR_CELL);
}

/* The address, mask, state and control registers affect instructions that do not name them. */
static bool
is_machine_state(const elk_fs_reg &reg)
{
   return reg.file == ARF && !reg.is_null() && !reg.is_accumulator();
}

bool
elk_check_is_barrier(const elk_fs_inst *inst)
{
   bool touches_state = is_machine_state(inst->dst);
   for (unsigned i = 0; i < inst->sources; i++)
      touches_state |= is_machine_state(inst->src[i]);

   return touches_state || inst->has_side_effects() || inst->is_control_flow() ||
          inst->opcode == ELK_SHADER_OPCODE_HALT_TARGET;
}

bool
elk_check_reads_other_channels(const elk_fs_inst *inst)
{
   switch (inst->opcode) {
   case ELK_FS_OPCODE_LOAD_LIVE_CHANNELS:
   case ELK_SHADER_OPCODE_BROADCAST:
   case ELK_SHADER_OPCODE_CLUSTER_BROADCAST:
   case ELK_SHADER_OPCODE_FIND_LAST_LIVE_CHANNEL:
   case ELK_SHADER_OPCODE_FIND_LIVE_CHANNEL:
   case ELK_SHADER_OPCODE_READ_SR_REG:
   case ELK_SHADER_OPCODE_SHUFFLE:
      return true;
   default:
      /* A stride of zero gives every channel the value of one. */
      return std::any_of(inst->src, inst->src + inst->sources,
                         [](const elk_fs_reg &src) { return src.file == VGRF && !src.stride; });
   }
}
