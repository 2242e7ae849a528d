/* SPDX-License-Identifier: MIT */

/* What instructions cost: a scoreboard, with the timings of elk's performance model.
 *
 * Each register, flag and unit is a cell, with the time at which it is free. An instruction waits
 * for all of its cells, and then holds those that it writes. That gives two waits that edges
 * cannot: for a unit that is still busy with another message, and for a lookup from an earlier
 * block.
 */

#include "block.h"

#include <algorithm>

#include "elk_cfg.h"
#include "util/bitscan.h"

enum {
   UNIT_CELLS = 0,
   ACCUMULATOR_CELL = UNIT_CELLS + ELK_SCHED_UNITS,
   FLAG_CELLS,
   MRF_CELLS = FLAG_CELLS + 32,
   GRF_CELLS = MRF_CELLS + 2 * ELK_MAX_MRF_ALL,
   VGRF_CELLS = GRF_CELLS + 2 * ELK_MAX_GRF,
};

/* Before gen7 a send's operands go through message registers, so each send unblocks the next. Left
 * to age alone, lifo would issue them all before it consumed any of their results.
 */
uint32_t
elk_sched_node_flags(const elk_fs_visitor *v, const elk_fs_inst *inst)
{
   const bool one_component = inst->size_written <= inst->exec_size * sizeof(float);
   return v->devinfo->ver < 7 && one_component ? SCHED_NODE_PREFER : 0;
}

namespace {

/* Lists the cells of one block's instructions, numbered from 0 in the order that they appear. */
class cell_lister {
public:
   cell_lister(const elk_fs_visitor *v, elk_sched_program *program, elk_sched_block *block)
       : v(v), program(program), block(block)
   {
   }

   void add_instruction(const elk_fs_inst *inst);

private:
   void add(unsigned first, unsigned count, int hold);
   void add_operand(const elk_fs_reg &reg, unsigned count, int hold, int accumulator_hold);

   const elk_fs_visitor *const v;
   elk_sched_program *const program;
   elk_sched_block *const block;
};

void
cell_lister::add(unsigned first, unsigned count, int hold)
{
   for (unsigned cell = first; cell < first + count; cell++) {
      assert(cell < program->local_cell.size());
      uint32_t &local = program->local_cell[cell];
      if (local >= block->cells.size() || block->cells[local] != cell) {
         local = block->cells.size();
         block->cells.push_back(cell);
      }
      block->uses.push_back({local, uint32_t(hold)});
   }
}

void
cell_lister::add_operand(const elk_fs_reg &reg, unsigned count, int hold, int accumulator_hold)
{
   const unsigned skipped = reg.offset / REG_SIZE;
   if (reg.file == VGRF && !v->grf_used) {
      const unsigned first = program->first_cell[reg.nr] + skipped;
      add(first, MIN2(count, sched_excess(program->first_cell[reg.nr + 1], first)), hold);
   } else if (reg.file == VGRF || reg.file == FIXED_GRF) {
      add(GRF_CELLS + reg.nr + skipped, count, hold);
   } else if (reg.file == MRF) {
      add(MRF_CELLS + (reg.nr & ~ELK_MRF_COMPR4) + skipped, count, hold);
   } else if (reg.is_accumulator()) {
      add(ACCUMULATOR_CELL, 1, accumulator_hold);
   }
}

void
cell_lister::add_instruction(const elk_fs_inst *inst)
{
   const elk_sched_timing timing = elk_sched_timing_of(v, inst);
   block->steps.push_back({uint32_t(block->uses.size()), uint32_t(timing.issue)});
   assert(timing.unit < ELK_SCHED_UNITS);
   add(UNIT_CELLS + timing.unit, 1, timing.busy);

   const bool sends_registers = inst->is_send_from_grf();
   for (unsigned i = 0; i < inst->sources; i++) {
      if (inst->src[i].file != IMM && inst->src[i].file != BAD_FILE)
         add_operand(inst->src[i], regs_read(inst, i),
                     sends_registers && inst->is_payload(i) ? timing.payload : 0, 0);
   }
   if (inst->base_mrf >= 0)
      add(MRF_CELLS + inst->base_mrf, inst->mlen, timing.payload);
   add(ACCUMULATOR_CELL, inst->reads_accumulator_implicitly(), 0);
   u_foreach_bit (flag, inst->flags_read(v->devinfo))
      add(FLAG_CELLS + flag, 1, 0);

   if (inst->dst.file != BAD_FILE)
      add_operand(inst->dst, regs_written(inst), timing.result, timing.accumulator);
   add(ACCUMULATOR_CELL, inst->writes_accumulator_implicitly(v->devinfo), timing.accumulator);
   u_foreach_bit (flag, inst->flags_written(v->devinfo))
      add(FLAG_CELLS + flag, 1, timing.flag);
}

} // namespace

/* The performance model charges a wait inside a loop to every trip. */
static void
find_awaited(const elk_fs_visitor *v, elk_sched_program *program)
{
   std::vector<uint32_t> next_depth(program->local_cell.size()); /* of each cell's next user */
   uint32_t depth = 0;
   bool loop_follows = false;
   foreach_block_reverse (bblock, v->cfg) {
      elk_sched_block *block = &program->blocks[bblock->num];
      depth += bblock->end()->opcode == ELK_OPCODE_WHILE;
      loop_follows |= depth > 0;

      for (uint32_t node = block->insts.size(); loop_follows && node-- > 0;) {
         bool awaited = false;
         for (uint32_t i = block->steps[node].unit + 1; i < block->steps[node + 1].unit; i++) {
            uint32_t &next = next_depth[block->cells[block->uses[i].cell]];
            awaited |= block->uses[i].hold && next > depth;
            next = depth;
         }
         if (awaited && block->insts[node]->mlen)
            block->awaited.push_back(node);
      }
      depth -= bblock->start()->opcode == ELK_OPCODE_DO;
   }
   assert(depth == 0);
}

void
elk_sched_describe(const elk_fs_visitor *v, elk_sched_program *program)
{
   program->first_cell.assign(1, VGRF_CELLS);
   for (unsigned vgrf = 0; vgrf < v->alloc.count && !v->grf_used; vgrf++)
      program->first_cell.push_back(program->first_cell.back() + v->alloc.sizes[vgrf]);
   program->local_cell.resize(program->first_cell.back());
   program->blocks.resize(v->cfg->num_blocks);

   foreach_block (bblock, v->cfg) {
      elk_sched_block *block = &program->blocks[bblock->num];
      const unsigned count = bblock->end_ip - bblock->start_ip + 1;
      block->program = program;
      block->insts.reserve(count);
      block->steps.reserve(count + 1);

      cell_lister lister(v, program, block);
      foreach_inst_in_block (elk_fs_inst, inst, bblock) {
         block->insts.push_back(inst);
         lister.add_instruction(inst);
      }
      block->steps.push_back({uint32_t(block->uses.size()), 0});
   }
   find_awaited(v, program);
}

unsigned
elk_sched_latency(const elk_sched_block *block, uint32_t before, uint32_t after)
{
   const elk_sched_use *uses = block->uses.data();
   const auto waits_for = [&](uint32_t cell) {
      return after == SCHED_NONE ||
             std::any_of(uses + block->steps[after].unit, uses + block->steps[after + 1].unit,
                         [&](const elk_sched_use &use) { return use.cell == cell; });
   };

   unsigned latency = 0;
   for (uint32_t i = block->steps[before].unit + 1; i < block->steps[before + 1].unit; i++) {
      if (uses[i].hold > latency && waits_for(uses[i].cell))
         latency = uses[i].hold;
   }
   return block->steps[before].issue + latency;
}

/* The machine's state is a time for each of the block's cells, and then the clock. */
static void
start(void *ctx, void *state)
{
   const elk_sched_block *block = static_cast<elk_sched_block *>(ctx);
   const elk_sched_program *program = block->program;
   for (uint32_t i = 0; i < block->cells.size(); i++) {
      static_cast<uint32_t *>(state)[i] =
         sched_excess(program->free_at[block->cells[i]], program->now);
   }
}

/* The unit is not needed until the instruction has been through the front end. */
static uint32_t
delay(void *ctx, const void *state, uint32_t node)
{
   const elk_sched_block *block = static_cast<elk_sched_block *>(ctx);
   const uint32_t *free_at = static_cast<const uint32_t *>(state);
   const elk_sched_step *step = &block->steps[node];

   uint32_t time = sched_excess(free_at[block->uses[step->unit].cell], step->issue);
   for (uint32_t i = step->unit + 1; i < step[1].unit; i++)
      time = MAX2(time, free_at[block->uses[i].cell]);
   return sched_excess(time, free_at[block->cells.size()]);
}

static uint32_t
issue(void *ctx, void *state, uint32_t node)
{
   const elk_sched_block *block = static_cast<elk_sched_block *>(ctx);
   uint32_t *free_at = static_cast<uint32_t *>(state), &now = free_at[block->cells.size()];
   const elk_sched_step *step = &block->steps[node];

   const uint32_t stall = delay(ctx, state, node);
   now += stall + step->issue;
   for (uint32_t i = step->unit; i < step[1].unit; i++)
      free_at[block->uses[i].cell] = now + block->uses[i].hold;
   return stall;
}

sched_machine
elk_sched_machine(elk_sched_block *block)
{
   return {block, (block->cells.size() + 1) * sizeof(uint32_t), start, delay, issue};
}

void
elk_sched_pass_through(elk_sched_block *block, const uint32_t *order)
{
   std::vector<uint32_t> state(1 + block->cells.size());
   start(block, state.data());
   for (uint32_t step = 0; step < block->insts.size(); step++)
      issue(block, state.data(), order ? order[step] : step);

   elk_sched_program *program = block->program;
   for (uint32_t i = 0; i < block->cells.size(); i++)
      program->free_at[block->cells[i]] = program->now + state[i];
   program->now += state.back();
}
