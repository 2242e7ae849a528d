/* SPDX-License-Identifier: MIT */

/* The passes on loops. In a debug build the stepping runs under its checker. */

#include <functional>

#include "compiler/nir/sched/compat.h"
#include "compiler/nir/sched/loops.h"
#include "shader.h"

namespace {

/* for (i = 0; i < limit; i++) output(shared[address(i, k)]) for each k below `loads`. */
struct Counted : Shader {
   using Address = std::function<nir_def *(Counted &, nir_def *, unsigned)>;

   explicit Counted(const Address &address, unsigned loads = 1) : Shader(MESA_SHADER_VERTEX)
   {
      stride = input(0);
      nir_def *limit = input(1), *counter = nir_decl_reg(b, 1, 32, 0);
      nir_store_reg(b, number(0), counter);

      loop = nir_push_loop(b);
      nir_def *i = nir_load_reg(b, counter);
      nir_break_if(b, nir_ige(b, i, limit));
      for (unsigned k = 0; k < loads; k++)
         output(&intrinsic(nir_intrinsic_load_shared, {address(*this, i, k)})->def);
      nir_store_reg(b, nir_iadd_imm(b, i, 1), counter);
      nir_pop_loop(b, loop);

      nir_lower_reg_intrinsics_to_ssa(b->shader);
      nir_sched_propagate_copies(b->shader);
   }

   unsigned count_in_loop(const std::function<bool(nir_instr *)> &matches)
   {
      nir_opt_dce(b->shader);
      unsigned count = 0;
      nir_foreach_block_in_cf_node (block, &loop->cf_node) {
         nir_foreach_instr (instr, block)
            count += matches(instr);
      }
      return count;
   }

   nir_def *stride;
   nir_loop *loop;
};

bool
is_product(nir_instr *instr)
{
   return instr->type == nir_instr_type_alu && nir_instr_as_alu(instr)->op == nir_op_imul;
}

bool
is_phi(nir_instr *instr)
{
   return instr->type == nir_instr_type_phi;
}

TEST(Loops, NeighbouringAddressesShareOneStep)
{
   Counted s(
      [](Counted &s, nir_def *i, unsigned k) {
         return nir_ishl_imm(s.b, nir_iadd_imm(s.b, nir_imul(s.b, s.stride, i), k), 2);
      },
      3);
   nir_opt_cse(s.b->shader);
   EXPECT_TRUE(nir_sched_step_addresses(s.b->shader));
   EXPECT_EQ(s.count_in_loop(is_product), 0u);
   EXPECT_EQ(s.count_in_loop(is_phi), 2u);
}

TEST(Loops, ASquareOfTheCounterHasNoFixedStep)
{
   Counted s([](Counted &s, nir_def *i, unsigned) { return nir_imul(s.b, i, i); });
   EXPECT_FALSE(nir_sched_step_addresses(s.b->shader));
}

TEST(Loops, NeitherHasAShiftByTheCounter)
{
   Counted s([](Counted &s, nir_def *i, unsigned) {
      return nir_iadd(s.b, nir_ishl(s.b, s.stride, i), i);
   });
   EXPECT_FALSE(nir_sched_step_addresses(s.b->shader));
}

TEST(Loops, RotationLeavesTheTestLastAndHappensOnce)
{
   Counted s([](Counted &, nir_def *i, unsigned) { return i; });
   EXPECT_TRUE(nir_sched_rotate_loops(s.b->shader));
   EXPECT_EQ(s.loop->cf_node.parent->type, nir_cf_node_if);
   EXPECT_TRUE(exec_list_is_empty(&nir_loop_last_block(s.loop)->instr_list));
   EXPECT_FALSE(nir_sched_rotate_loops(s.b->shader));
}

} /* namespace */
