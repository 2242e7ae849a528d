/* SPDX-License-Identifier: MIT */

/* Our fixes of Mesa's allocators. Each test puts the instructions in the order that meets a fault,
 * allocates them, and both proves and executes the result.
 */

#include <map>

#include "shader.h"

namespace {

class Allocated : public Shader, public testing::Test {
protected:
   Allocated() : Shader(750)
   {
   }

   Instr number(unsigned value, bool shared = true)
   {
      return create_immed_shared(&builder, value, shared);
   }

   /* On the scalar ALU, if both are shared. */
   Instr add(Instr a, Instr b)
   {
      return ir3_ADD_U(&builder, a, 0, b, 0);
   }

   /* Overfills a file with values that can be neither demoted nor computed again. They are the
    * powers of two, so their sum is -1.
    */
   Instr crowd(bool shared = true)
   {
      std::vector<Instr> values = {number(1, shared)};
      while (values.size() < (shared ? SHARED_REG_SIZE : GPR_REG_SIZE) + 8)
         values.push_back(add(values.back(), values.back()));
      Instr sum = values.back();
      for (unsigned i = 0; i + 1 < values.size(); i++)
         sum = add(sum, values[i]);
      return sum;
   }

   Instr vector(const std::vector<Instr> &parts)
   {
      Instr collect = ir3_build_instr(&builder, OPC_META_COLLECT, 1, parts.size());
      __ssa_dst(collect)->wrmask = BITFIELD_MASK(parts.size());
      collect->dsts[0]->flags |= parts[0]->dsts[0]->flags & IR3_REG_SHARED;
      for (Instr part : parts)
         __ssa_src(collect, part, 0);
      return collect;
   }

   Instr sevens(unsigned size)
   {
      Instr collect = ir3_build_instr(&builder, OPC_META_COLLECT, 1, size);
      __ssa_dst(collect)->wrmask = BITFIELD_MASK(size);
      collect->dsts[0]->flags |= IR3_REG_SHARED;
      for (unsigned i = 0; i < size; i++)
         ir3_src_create(collect, 0, IR3_REG_IMMED)->uim_val = 7;
      return collect;
   }

   Instr component(Instr whole, unsigned index)
   {
      Instr split = ir3_build_instr(&builder, OPC_META_SPLIT, 1, 1);
      __ssa_dst(split)->flags |= whole->dsts[0]->flags & IR3_REG_SHARED;
      __ssa_src(split, whole, 0);
      split->split.off = index;
      return split;
   }

   /* A subgroup's sum, which is gathered in the register of its first value. */
   Instr reduce(Instr own, Instr first)
   {
      Instr scan = ir3_build_instr(&builder, OPC_SCAN_MACRO, 3, 2);
      scan->cat1.reduce_op = REDUCE_OP_ADD_U;
      __ssa_dst(scan)->flags |= IR3_REG_EARLY_CLOBBER;
      __ssa_dst(scan);
      __ssa_dst(scan)->flags |= IR3_REG_SHARED;
      __ssa_src(scan, own, 0);
      ir3_reg_tie(scan->dsts[2], __ssa_src(scan, first, 0));

      Instr sum = ir3_MOV(&builder, first, TYPE_U32);
      sum->srcs[0]->def = scan->dsts[2];
      return sum;
   }

   /* Reports the value to `run`. */
   void observe(Instr value)
   {
      Instr observer = ir3_NOT_B(&builder, value, 0);
      observer->dsts[0]->flags &= ~IR3_REG_SHARED;

      /* The proof follows only what reaches an effect. */
      Instr store = ir3_STL(&builder, observer, 0, observer, 0, observer, 0);
      store->cat6.type = TYPE_U32;
      store->srcs[2]->flags = IR3_REG_IMMED;
      store->srcs[2]->def = nullptr;
      store->srcs[2]->uim_val = 1;
   }

   void go_on()
   {
      ir3_JUMP(&builder);
      enter(new_block({block}));
   }

   /* The current block becomes the header of a loop, whose other block holds `body`. */
   template <typename Body> void close_loop(Body body)
   {
      Block header = block;
      ir3_GETONE(&builder);
      enter(new_block({header}));
      body();
      ir3_JUMP(&builder);
      link(block, header);
      loop = {header, block};
      enter(new_block({header}));
   }

   /* What is observed, with two trips of the loop. */
   std::vector<unsigned> run()
   {
      ir3_END(&builder);
      const struct ir3_source *source = ir3_source_take(variant);
      EXPECT_EQ(ir3_ra(variant), 0);
      std::vector<Block> path;
      foreach_block (each, &ir->block_list)
         path.push_back(each);
      path.insert(path.end() - 1, loop.begin(), loop.end());
      for (Block each : path) {
         foreach_instr (instr, &each->instr_list)
            execute(instr);
      }
      ir3_lower_subgroups(ir);
      EXPECT_STREQ(prove(source), nullptr);
      return observed;
   }

private:
   unsigned read(const struct ir3_register *src, unsigned step = 0)
   {
      return src->flags & IR3_REG_IMMED ? src->uim_val : registers[src->num + step];
   }

   void execute(Instr instr)
   {
      struct ir3_register **srcs = instr->srcs, **dsts = instr->dsts;
      switch (instr->opc) {
      case OPC_MOV:
         for (unsigned i = 0; i <= instr->repeat; i++)
            registers[dsts[0]->num + i] = read(srcs[0], i);
         break;
      case OPC_ADD_U:
         registers[dsts[0]->num] = read(srcs[0]) + read(srcs[1]);
         break;
      case OPC_SCAN_MACRO:
         registers[dsts[2]->num] += read(srcs[0]);
         break;
      case OPC_SWZ:
         std::swap(registers[dsts[0]->num], registers[dsts[1]->num]);
         break;
      case OPC_STP:
         for (unsigned i = 0; i < read(srcs[2]); i++)
            memory[instr->cat6.dst_offset + 4 * i] = read(srcs[1], i);
         break;
      case OPC_LDP:
         for (unsigned i = 0; i < read(srcs[2]); i++)
            registers[dsts[0]->num + i] = memory[read(srcs[1]) + 4 * i];
         break;
      case OPC_NOT_B:
         observed.push_back(read(srcs[0]));
         break;
      case OPC_STL:
         break;
      default:
         EXPECT_EQ(opc_cat(instr->opc), 0);
      }
   }

   std::vector<Block> loop;
   std::map<unsigned, unsigned> registers, memory;
   std::vector<unsigned> observed;
};

using Values = std::vector<unsigned>;

TEST_F(Allocated, ASharedValueThatWasReloadedInALoopIsBackForTheNextTrip)
{
   Instr value = number(1000);
   go_on();
   observe(value);
   close_loop([&] { observe(add(crowd(), value)); });

   EXPECT_EQ(run(), (Values{1000, 999, 1000, 999}));
}

TEST_F(Allocated, ASharedVectorAndItsPartAreBackForTheNextTrip)
{
   Instr whole = vector({number(1000), number(2000)}), part = component(whole, 1);
   go_on();
   observe(part);
   observe(component(whole, 0));
   close_loop([&] {
      /* These fill the file, and each is dearer to spill. */
      std::vector<Instr> others;
      for (unsigned used = 2; used < SHARED_REG_SIZE; used += 3)
         others.push_back(sevens(3));
      observe(component(sevens(2), 0));
      for (Instr other : others)
         component(other, 0);
   });

   EXPECT_EQ(run(), (Values{2000, 1000, 7, 2000, 1000, 7}));
}

TEST_F(Allocated, ATiedSharedSourceIsReloadedBeforeItIsCopied)
{
   Instr value = number(1000);
   observe(crowd());
   observe(reduce(number(1, false), value));
   observe(value);

   EXPECT_EQ(run(), (Values{-1u, 1001, 1000}));
}

TEST_F(Allocated, AVectorThatIsReloadedForTheNextBlockBringsItsPart)
{
   Instr whole = vector({number(1000, false), number(2000, false)}), part = component(whole, 1);
   observe(crowd(false));
   go_on();
   observe(part);
   observe(component(whole, 0));

   EXPECT_EQ(run(), (Values{-1u, 2000, 1000}));
   EXPECT_GT(count(OPC_LDP), 0u);
}

TEST_F(Allocated, TheSearchForRoomWrapsRoundToTheFirstRegister)
{
   /* Most waves leave 6 vec4s, which are given out in turn. */
   Instr last = nullptr;
   for (unsigned i = 0; i < 22; i++)
      last = number(i, false);
   Instr whole = number(0, false);
   whole->dsts[0]->wrmask = 0xf;

   ASSERT_EQ(ir3_ra(variant), 0);
   ASSERT_EQ(last->dsts[0]->num, regid(5, 1));
   EXPECT_EQ(whole->dsts[0]->num, regid(0, 0));
}

} // namespace
