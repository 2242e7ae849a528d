/* SPDX-License-Identifier: MIT */

#include <array>
#include <numeric>
#include <random>

#include "shader_fixture.h"

namespace {

struct operand {
   operand(unsigned num, unsigned flags = 0, unsigned mask = 1) : num(num), flags(flags), mask(mask)
   {
   }
   unsigned num, flags, mask;
};

const operand DISCARD(INVALID_REG), PREDICATE(REG_P0_X, IR3_REG_PREDICATE);
const operand ADDRESS(regid(REG_A0, 0), IR3_REG_HALF), SHARED(SHARED_REG_START, IR3_REG_SHARED);

operand
half(unsigned num)
{
   return operand(num, IR3_REG_HALF);
}

class ir3_after_ra : public shader_fixture {
protected:
   instruction op(operand dst, const std::vector<operand> &sources = {}, opc_t opc = OPC_ADD_F)
   {
      instruction instr = emit(opc);
      ir3_dst_create(instr, dst.num, dst.flags)->wrmask = dst.mask;
      for (const operand &src : sources)
         ir3_src_create(instr, src.num, src.flags)->wrmask = src.mask;
      return instr;
   }

   instruction read(operand src, opc_t opc = OPC_ADD_F)
   {
      return op(DISCARD, {src}, opc);
   }

   static void make_indexed(struct ir3_register *reg, unsigned base, unsigned size)
   {
      reg->flags |= IR3_REG_RELATIV;
      reg->array.base = base;
      reg->size = size;
   }

   void begin(ir3_check_stage stage = IR3_CHECK_AFTER_RA_MERGED)
   {
      shader_fixture::begin(stage);
   }

   std::string swapped(instruction first, instruction second,
                       ir3_check_stage stage = IR3_CHECK_AFTER_RA_MERGED)
   {
      begin(stage);
      move_before(second, first);
      std::string result = verdict();
      restart();
      return result;
   }

   std::string write_then_read(operand written, operand src,
                               ir3_check_stage stage = IR3_CHECK_AFTER_RA_MERGED)
   {
      instruction first = op(written);
      return swapped(first, read(src), stage);
   }
};

TEST_F(ir3_after_ra, register_read_in_every_file)
{
   for (operand reg : {operand(5), half(5), PREDICATE, ADDRESS, SHARED}) {
      EXPECT_EQ(write_then_read(reg, reg), "register-read");
      instruction first = read(reg);
      EXPECT_EQ(swapped(first, op(reg)), "register-read");
   }
}

TEST_F(ir3_after_ra, half_registers_alias_only_in_a_merged_file)
{
   EXPECT_EQ(write_then_read(half(5), 2), "register-read");
   EXPECT_EQ(write_then_read(half(5), 2, IR3_CHECK_AFTER_RA), "ok");
   EXPECT_EQ(write_then_read(half(5), half(4)), "ok");
   EXPECT_EQ(write_then_read(half(5), 5), "ok");
}

TEST_F(ir3_after_ra, write_masks_have_holes)
{
   EXPECT_EQ(write_then_read(operand(4, 0, 0x5), 6), "register-read");
   EXPECT_EQ(write_then_read(operand(4, 0, 0x5), 5), "ok");
}

TEST_F(ir3_after_ra, an_indexed_access_touches_its_whole_array)
{
   for (unsigned element : {11, 12}) {
      instruction write = op(element), use = read(0);
      make_indexed(use->srcs[0], 8, 4);
      EXPECT_EQ(swapped(write, use), element == 11 ? "register-read" : "ok");
   }

   instruction direct = op(9), indexed = op(0);
   make_indexed(indexed->dsts[0], 8, 4);
   EXPECT_EQ(swapped(direct, indexed), "register-read");
}

TEST_F(ir3_after_ra, block_exit_counts_live_registers_only)
{
   for (unsigned read_later : {3, 4}) {
      make_diamond();
      block = join;
      read(read_later);
      block = left;
      instruction first = op(3);
      EXPECT_EQ(swapped(first, op(3)), read_later == 3 ? "block-exit" : "ok");
   }
}

TEST_F(ir3_after_ra, block_exit_follows_back_edges)
{
   struct ir3_block *header = block = new_block({block});
   read(3);
   block = new_block({header});
   link(block, header);
   instruction first = op(3);
   EXPECT_EQ(swapped(first, op(3)), "block-exit");
}

TEST_F(ir3_after_ra, shared_registers_are_always_live)
{
   instruction first = op(SHARED);
   EXPECT_EQ(swapped(first, op(SHARED)), "block-exit");
}

TEST_F(ir3_after_ra, only_a_true_self_move_may_be_deleted)
{
   for (unsigned src_flags : {unsigned(IR3_REG_R), 0u, unsigned(IR3_REG_R | IR3_REG_FNEG)}) {
      restart();
      instruction mov = op(operand(4, 0, 0x3), {operand(4, src_flags)}, OPC_MOV);
      mov->repeat = 1;
      read(4);
      begin();
      list_delinit(&mov->node);
      EXPECT_EQ(verdict(), src_flags == IR3_REG_R ? "ok" : "instruction-lost");
   }
}

TEST_F(ir3_after_ra, a_hoisted_result_must_be_dead_on_the_other_path)
{
   const char *verdicts[] = {"ok", "register-read", "block-exit"};
   for (unsigned live_in = 0; live_in < 3; live_in++) {
      restart();
      make_diamond();
      block = left;
      instruction moved = op(3, {1});
      read(3);
      block = live_in == 1 ? right : join;
      read(live_in ? 3 : 1);
      begin();
      move_to(moved, top);
      EXPECT_EQ(verdict(), verdicts[live_in]);
   }
}

TEST_F(ir3_after_ra, motion_region)
{
   make_diamond();
   block = join;
   instruction moved = op(3, {1});
   begin();
   move_to(moved, top);
   EXPECT_EQ(verdict(), "motion-region");
}

TEST_F(ir3_after_ra, shared_and_address_registers_stay_in_their_block)
{
   for (bool shared : {true, false}) {
      restart();
      make_diamond();
      block = left;
      instruction moved = shared ? op(3, {SHARED}) : op(ADDRESS, {1});
      begin();
      move_to(moved, top);
      EXPECT_EQ(verdict(), shared ? "motion-shared" : "address-block");
   }
}

TEST_F(ir3_after_ra, motion_neighbours)
{
   instruction coordinate = op(3);
   make_diamond();
   block = left;
   instruction derivative = read(3, OPC_DSX);
   begin();
   move_before(coordinate, derivative);
   EXPECT_EQ(verdict(), "motion-neighbours");
}

TEST_F(ir3_after_ra, no_register_may_be_renamed)
{
   for (unsigned num : {3, 9}) {
      restart();
      instruction def = op(3), use = read(3);
      begin();
      def->dsts[0]->num = use->srcs[0]->num = num;
      EXPECT_EQ(verdict(), num == 3 ? "ok" : "instruction-changed");
   }
}

/* Runs a block on numbers. Returns what each instruction read, by serial number. */
std::vector<uint32_t>
interpret(struct ir3_block *block)
{
   std::array<uint32_t, 16> halves;
   std::iota(halves.begin(), halves.end(), 1000);
   std::vector<uint32_t> seen(block->shader->instr_count + 1);

   foreach_instr (instr, &block->instr_list) {
      uint32_t &digest = seen[instr->serialno];
      foreach_src (src, instr) {
         for (unsigned i = 0; i < reg_size(src); i++)
            digest = digest * 1000003 + halves[src->num * reg_elem_size(src) + i];
      }
      struct ir3_register *dst = instr->dsts[0];
      for (unsigned i = 0; i < reg_size(dst); i++)
         halves[dst->num * reg_elem_size(dst) + i] = instr->serialno * 2 + i;
   }
   return seen;
}

TEST_F(ir3_after_ra, agrees_with_an_interpreter_on_random_moves)
{
   std::mt19937 random(1);
   auto any_register = [&] { return random() % 2 ? half(random() % 16) : operand(random() % 8); };
   unsigned accepted = 0;
   const unsigned rounds = 2000;

   for (unsigned round = 0; round < rounds; round++) {
      restart();
      std::array<instruction, 8> code;
      for (instruction &instr : code)
         instr = op(any_register(), {any_register(), any_register()});
      std::vector<uint32_t> before = interpret(block);

      begin();
      unsigned moved = random() % code.size(), next = random() % code.size();
      if (moved != next)
         move_before(code[moved], code[next]);

      bool same = interpret(block) == before;
      ASSERT_EQ(verdict(), same ? "ok" : "register-read") << "round " << round;
      accepted += same;
   }
   EXPECT_GT(accepted, rounds / 10);
   EXPECT_LT(accepted, rounds - rounds / 10);
}

} /* namespace */
