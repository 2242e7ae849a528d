/* SPDX-License-Identifier: MIT */

/* ir3_sched_before_ra() on SSA. Every schedule also goes through the checker. */

#include <algorithm>
#include <random>

#include "shader.h"

extern "C" {
#include "sched/tiers.h"
}

namespace {

class Ssa : public Shader {
public:
   using Shader::Shader;

   Instr uniform(unsigned n = 0)
   {
      return create_uniform(&builder, n);
   }

   Instr add(Instr a, Instr b)
   {
      return ir3_ADD_F(&builder, a, 0, b, 0);
   }

   Instr chain(Instr value, unsigned length)
   {
      while (length--)
         value = add(value, value);
      return value;
   }

   Instr compare(Instr value)
   {
      Instr condition = ir3_CMPS_F(&builder, value, 0, value, 0);
      condition->dsts[0]->flags |= IR3_REG_PREDICATE;
      return condition;
   }

   Instr lookup(Instr coordinate, unsigned mask = 1)
   {
      return ir3_SAM(&builder, OPC_ISAM, TYPE_F32, mask, {}, nullptr, coordinate, nullptr);
   }

   Instr meta(opc_t opc, const std::vector<Instr> &sources)
   {
      Instr instr = ir3_build_instr(&builder, opc, opc != OPC_END, sources.size());
      if (opc != OPC_END)
         __ssa_dst(instr)->wrmask = opc == OPC_META_COLLECT ? BITFIELD_MASK(sources.size()) : 1;
      for (Instr source : sources)
         __ssa_src(instr, source, 0);
      return instr;
   }

   Instr split(Instr vector, unsigned component)
   {
      Instr instr = meta(OPC_META_SPLIT, {vector});
      instr->split.off = component;
      return instr;
   }

   void end(const std::vector<Instr> &outputs = {})
   {
      meta(OPC_END, outputs)->end.outidxs = rzalloc_array(ir, unsigned, outputs.size() + 1);
   }

   Instr access(Instr instr, unsigned is, unsigned conflicts)
   {
      instr->barrier_class = static_cast<decltype(instr->barrier_class)>(is);
      instr->barrier_conflict = static_cast<decltype(instr->barrier_conflict)>(conflicts);
      return instr;
   }

   Instr store(Instr value)
   {
      return access(ir3_STL(&builder, value, 0, value, 0, value, 0),
                    ir3_instruction::IR3_BARRIER_SHARED_W,
                    ir3_instruction::IR3_BARRIER_SHARED_R | ir3_instruction::IR3_BARRIER_SHARED_W);
   }

   Instr address(Instr index)
   {
      Instr writer = ir3_MOV(&builder, index, TYPE_S16);
      writer->dsts[0]->num = regid(REG_A0, 0);
      return writer;
   }

   /* Ends the block with a branch around `body`, and goes on in the join. */
   template <typename Body> void branch(Instr condition, Body body)
   {
      ir3_BR(&builder, condition, IR3_REG_PREDICATE);
      Block top = block, taken = new_block({top});
      enter(taken);
      body();
      ir3_JUMP(&builder);
      Block last = block;
      enter(new_block({top}));
      ir3_JUMP(&builder);
      enter(new_block({last, block}));
   }

   /* Sums lookups that could all be in flight at once. */
   void sum_lookups(unsigned count)
   {
      Instr coordinate = uniform(), sum = coordinate;
      for (unsigned i = 0; i < count; i++) {
         Instr texel = lookup(coordinate, 0xf);
         for (unsigned c = 0; c < 4; c++)
            sum = add(sum, split(texel, c));
      }
      end({sum});
   }
};

class BeforeRa : public testing::Test, public Ssa {};

TEST_F(BeforeRa, SpendsFreeRegistersOnLatency)
{
   sum_lookups(4);
   const struct ir3_info &info = compile();
   EXPECT_EQ(info.sy, 1);
   EXPECT_EQ(info.max_waves, 16);
}

TEST_F(BeforeRa, BatchesLookupsWithoutLosingDoubleThreadsize)
{
   sum_lookups(64);
   const struct ir3_info &info = compile();
   EXPECT_LE(info.sy, 32);
   EXPECT_TRUE(info.double_threadsize);
   EXPECT_GE(info.max_waves, 10);
}

TEST(Tiers, EndWhereNoWaveOfAForcedDoubleSizeFits)
{
   Shader shader(650);
   shader.variant->shader_options.real_wavesize = IR3_DOUBLE_ONLY;

   const struct ir3_sched_tiers tiers = ir3_sched_list_tiers(shader.variant);
   const unsigned vec4s = tiers.registers[tiers.count - 1] / IR3_HALVES_PER_VEC4;
   EXPECT_GT(ir3_get_reg_dependent_max_waves(shader.compiler, vec4s, true), 0u);
   EXPECT_EQ(ir3_get_reg_dependent_max_waves(shader.compiler, vec4s + 1, true), 0u);
}

TEST_F(BeforeRa, ReordersAnInputThatWouldSpill)
{
   std::vector<Instr> values;
   for (unsigned i = 0; i < 400; i++)
      values.push_back(uniform(i));
   Instr sum = values[0];
   for (Instr value : values)
      sum = add(sum, value);
   end({sum});

   const struct ir3_info &info = compile();
   EXPECT_EQ(info.stp_count, 0u);
   EXPECT_EQ(info.max_waves, 16);
}

TEST(BeforeRaScalar, BatchesNoMoreUniformLoadsThanTheSharedFileHolds)
{
   Ssa shader(750);
   Instr offset = shader.uniform(), sum = offset;
   for (unsigned i = 0; i < 64; i++) {
      Instr load = ir3_LDC(&shader.builder, offset, 0, offset, 0);
      load->dsts[0]->flags |= IR3_REG_SHARED;
      load->dsts[0]->wrmask = 0xf;
      for (unsigned c = 0; c < 4; c++) {
         Instr component = shader.split(load, c);
         component->dsts[0]->flags |= IR3_REG_SHARED;
         sum = shader.add(sum, component);
      }
   }
   shader.end({sum});
   shader.schedule();

   unsigned live = 0, peak = 0;
   foreach_instr (instr, &shader.block->instr_list) {
      live += instr->opc == OPC_LDC ? 4 : 0;
      live -= instr->opc == OPC_ADD_F;
      peak = std::max(peak, live);
   }
   EXPECT_GT(peak, 4u);
   EXPECT_LE(peak, unsigned{SHARED_REG_SIZE});
}

TEST_F(BeforeRa, KeepsAVectorWholeUntilItArrives)
{
   Instr coordinate = uniform();
   Instr first = split(lookup(coordinate, 0xf), 0), second = lookup(coordinate, 0xf);
   end({add(first, split(second, 0))});
   schedule();
   EXPECT_TRUE(precedes(second, first));
}

TEST_F(BeforeRa, ALoadStaysBehindAStoreThatItMayRead)
{
   Instr offset = uniform();
   Instr writer = store(chain(offset, 3));
   Instr load =
      access(ir3_LDL(&builder, offset, 0, offset, 0, offset, 0),
             ir3_instruction::IR3_BARRIER_SHARED_R, ir3_instruction::IR3_BARRIER_SHARED_W);
   Instr unrelated = lookup(offset);
   end({chain(load, 8), chain(unrelated, 8)});
   schedule();
   EXPECT_TRUE(precedes(writer, load));
   EXPECT_TRUE(precedes(unrelated, writer));
}

TEST_F(BeforeRa, ALongRunOfStoresGetsOneDependencyEach)
{
   Instr value = uniform(), last = nullptr;
   for (unsigned i = 0; i < 1000; i++)
      last = store(value);
   end();
   schedule();
   EXPECT_EQ(last->deps_count, 1u);
}

TEST_F(BeforeRa, AKillWaitsForEveryVaryingFetch)
{
   Instr value = uniform();
   Instr kill = ir3_KILL(&builder, compare(value), IR3_REG_PREDICATE);
   Instr fetch = ir3_BARY_F(&builder, value, 0, chain(value, 4), 0);
   end({fetch});
   schedule();
   EXPECT_TRUE(precedes(fetch, kill));
}

TEST_F(BeforeRa, TheFetchesThatALookupNeedsComeFirst)
{
   Instr ij = uniform();
   Instr colour = ir3_BARY_F(&builder, ij, 0, ij, 0);
   Instr coordinate = ir3_BARY_F(&builder, ij, 0, ij, 0);
   end({add(colour, lookup(coordinate))});
   schedule();
   EXPECT_TRUE(precedes(coordinate, colour));
}

TEST_F(BeforeRa, FailsIfAVaryingIsFetchedInABlockAfterAKill)
{
   Instr value = uniform();
   ir3_KILL(&builder, compare(value), IR3_REG_PREDICATE);
   ir3_JUMP(&builder);
   enter(new_block({block}));
   end({ir3_BARY_F(&builder, value, 0, value, 0)});
   EXPECT_NE(ir3_sched_before_ra(ir, context), 0);
}

/* Mesa emits a vote on uniforms before the compare that it reads. */
TEST_F(BeforeRa, TakesAUseThatIsListedBeforeItsDefinition)
{
   Instr condition = compare(uniform());
   Instr vote = ir3_ANY_MACRO(&builder, condition, IR3_REG_PREDICATE);
   ir3_instr_move_after(condition, vote);
   end({vote});
   schedule();
   EXPECT_TRUE(precedes(condition, vote));
}

TEST(BeforeRaShuffled, TakesABlockInAnyOrder)
{
   for (unsigned seed = 0; seed < 50; seed++) {
      Ssa shader;
      Instr value = shader.uniform(), texel = shader.lookup(shader.chain(value, 2), 0xf);
      Instr first = shader.address(shader.split(texel, 0)), second = shader.address(value);
      std::vector<Instr> outputs = {ir3_BARY_F(&shader.builder, value, 0, value, 0)};
      for (Instr address : {first, second, first, second})
         outputs.push_back(create_uniform_indirect(&shader.builder, 0, TYPE_F32, address));
      Instr kill = ir3_KILL(&shader.builder, shader.compare(outputs[1]), IR3_REG_PREDICATE);
      Instr follower = outputs.emplace_back(shader.uniform(1));
      ir3_instr_add_dep(follower, kill);

      std::vector<Instr> listed;
      foreach_instr (instr, &shader.block->instr_list)
         listed.push_back(instr);
      std::shuffle(listed.begin(), listed.end(), std::mt19937(seed));
      list_inithead(&shader.block->instr_list);
      for (Instr instr : listed)
         list_addtail(&instr->node, &shader.block->instr_list);

      shader.end({shader.meta(OPC_META_COLLECT, outputs)});
      shader.schedule();
      ASSERT_TRUE(Ssa::precedes(kill, follower)) << seed;
   }
}

TEST_F(BeforeRa, FailsIfTheDependenciesFormACycle)
{
   Instr first = uniform(), second = chain(first, 2);
   ir3_instr_add_dep(first, second);
   end({second});
   EXPECT_NE(ir3_sched_before_ra(ir, context), 0);
}

TEST_F(BeforeRa, GroupsTheReadersOfEachAddress)
{
   Instr first = address(uniform(0)), second = address(uniform(1));
   std::vector<Instr> values;
   for (unsigned i = 0; i < 6; i++)
      values.push_back(create_uniform_indirect(&builder, 0, TYPE_F32, i % 2 ? second : first));
   end(values);

   const unsigned moves = count(OPC_MOV);
   schedule();
   EXPECT_EQ(count(OPC_MOV), moves);
}

TEST_F(BeforeRa, KeepsAnAddressWriterThatHasNoReader)
{
   Instr read = address(uniform(0)), unread = address(uniform(1));
   Instr reader = create_uniform_indirect(&builder, 0, TYPE_F32, read);
   end({reader});

   const unsigned moves = count(OPC_MOV);
   schedule();
   EXPECT_EQ(count(OPC_MOV), moves);
   EXPECT_TRUE(precedes(unread, read) || precedes(reader, unread));
}

TEST_F(BeforeRa, ClonesAnAddressThatIsNeededAgain)
{
   Instr outer = address(uniform());
   Instr inner = address(create_uniform_indirect(&builder, 0, TYPE_F32, outer));
   Instr value = create_uniform_indirect(&builder, 0, TYPE_F32, inner);

   Instr again = ir3_build_instr(&builder, OPC_ADD_F, 1, 3);
   __ssa_dst(again);
   __ssa_src(again, value, 0);
   ir3_src_create(again, 0, IR3_REG_CONST | IR3_REG_RELATIV);
   ir3_instr_set_address(again, outer);
   end({again});

   const unsigned moves = count(OPC_MOV);
   schedule();
   EXPECT_EQ(count(OPC_MOV), moves + 1);
   EXPECT_NE(again->address->def->instr, outer);
}

TEST_F(BeforeRa, HoistsAConditionIntoTheDelaySlotsOfTheOneBefore)
{
   Block top = block;
   Instr value = uniform(), inner = nullptr;
   branch(compare(value), [&] { branch(inner = compare(value), [] {}); });
   end();
   schedule();
   EXPECT_EQ(inner->block, top);
}

TEST(BeforeRaOnePredicate, LeavesAConditionThatWouldEvictAnother)
{
   Ssa shader(530);
   Block top = shader.block;
   Instr value = shader.uniform(), inner = nullptr;
   shader.branch(shader.compare(value),
                 [&] { shader.branch(inner = shader.compare(value), [] {}); });
   shader.end();
   shader.schedule();
   EXPECT_NE(inner->block, top);
}

TEST_F(BeforeRa, HoistsArithmeticButNoLookupOrStore)
{
   Block top = block;
   Instr value = uniform(), sum = nullptr, texel = nullptr, writer = nullptr;
   branch(compare(value), [&] {
      sum = add(value, value);
      texel = lookup(value);
      writer = store(add(sum, texel));
   });
   end();
   schedule();
   EXPECT_EQ(sum->block, top);
   EXPECT_NE(texel->block, top);
   EXPECT_NE(writer->block, top);
}

TEST_F(BeforeRa, LeavesAPhisSourceInItsBlock)
{
   Block top = block;
   Instr value = uniform(), sum = nullptr;
   branch(compare(value), [&] { sum = add(value, value); });
   Instr phi = meta(OPC_META_PHI, {sum, value});
   end({phi});
   schedule();
   EXPECT_NE(sum->block, top);
}

TEST_F(BeforeRa, KeepsNoMoreConditionsThanThereArePredicates)
{
   Instr value = uniform();
   for (unsigned i = 0; i < 40; i++)
      ir3_KILL(&builder, compare(add(value, uniform(i))), IR3_REG_PREDICATE);
   end();
   schedule();

   unsigned live = 0, peak = 0;
   foreach_instr (instr, &block->instr_list) {
      live += (instr->opc == OPC_CMPS_F) - (instr->opc == OPC_KILL);
      peak = std::max(peak, live);
   }
   EXPECT_EQ(peak, compiler->num_predicates);
}

TEST_F(BeforeRa, HoldsBackASpecialFunctionThatWouldProlongAMoreUrgentWait)
{
   Instr value = uniform();
   Instr urgent = chain(ir3_RSQ(&builder, value, 0), 1);
   Instr idle = ir3_RCP(&builder, chain(value, 2), 0);
   end({chain(urgent, 12), add(idle, idle)});
   schedule();
   EXPECT_TRUE(precedes(urgent, idle));
}

TEST_F(BeforeRa, SplitsAVectorAllAtOnce)
{
   Instr texel = lookup(uniform(), 0xf), early = split(texel, 0);
   Instr reader = chain(early, 1), sum = chain(reader, 8), late = split(texel, 3);
   end({add(sum, late)});
   schedule();
   EXPECT_TRUE(precedes(late, reader));
}

TEST_F(BeforeRa, AHoistedInstructionLeavesItsRepeatGroup)
{
   Block top = block;
   Instr value = uniform(), group[2] = {};
   branch(compare(value), [&] {
      Instr texel = lookup(value);
      group[0] = add(value, value);
      group[1] = add(texel, texel);
      ir3_instr_create_rpt(group, 2);
      store(add(group[0], group[1]));
   });
   end();
   schedule();
   EXPECT_EQ(group[0]->block, top);
   EXPECT_FALSE(ir3_instr_is_rpt(group[0]));
   EXPECT_FALSE(ir3_instr_is_rpt(group[1]));
}

TEST_F(BeforeRa, HoistsNothingIntoABlockWithNoIdleCycle)
{
   Instr value = uniform();
   ir3_JUMP(&builder);
   enter(new_block({block}));
   Instr other = uniform(1);
   end({add(value, other)});
   schedule();
   EXPECT_EQ(other->block, block);
}

TEST(BeforeRaScalar, HoistsScalarArithmeticButNoCopyFromAThread)
{
   Ssa shader(750);
   Block top = shader.block;
   Instr value = shader.uniform(), scalar = nullptr, picked = nullptr;
   shader.branch(shader.compare(value), [&] {
      scalar = create_immed_shared(&shader.builder, 1, true);
      picked = ir3_MOV(&shader.builder, value, TYPE_U32);
      picked->dsts[0]->flags |= IR3_REG_SHARED;
      shader.store(ir3_MAD_F32(&shader.builder, scalar, 0, picked, 0, value, 0));
   });
   shader.end();
   shader.schedule();
   EXPECT_EQ(scalar->block, top);
   EXPECT_NE(picked->block, top);
}

TEST_F(BeforeRa, ComputesARepeatedComponentAgainInsteadOfWaitingToCopyIt)
{
   Instr grey = chain(uniform(), 1);
   end({meta(OPC_META_COLLECT, {grey, grey, grey})});
   const struct ir3_info &info = compile();
   EXPECT_EQ(count(OPC_ADD_F), 3u);
   EXPECT_EQ(info.nops_count, 3);
}

TEST_F(BeforeRa, RecomputesADistantConditionButKeepsANearOne)
{
   Instr value = uniform(), distant = compare(value), near = nullptr;
   branch(distant, [] {});
   for (unsigned i = 0; i < 8; i++)
      branch(near = compare(value), [] {});
   Block near_reader = block;
   branch(near, [] {});
   Block distant_reader = block;
   branch(distant, [] {});
   end();

   schedule();
   EXPECT_EQ(ssa(ir3_block_get_terminator(near_reader)->srcs[0]), near);
   EXPECT_NE(ssa(ir3_block_get_terminator(distant_reader)->srcs[0]), distant);
   EXPECT_EQ(count(OPC_CMPS_F), 10u);
}

TEST_F(BeforeRa, ADeepChainNeedsNoDeepStack)
{
   end({chain(uniform(), 100000)});
   schedule();
   EXPECT_EQ(count(OPC_ADD_F), 100000u);
}

} // namespace
