/* SPDX-License-Identifier: MIT */

/* Holds the cost model to what ir3_legalize() inserts and ir3_collect_info() counts. */

#include <random>

#include "forecast.h"
#include "shader.h"

namespace {

class RandomShader : public Shader {
public:
   RandomShader(unsigned gpu, unsigned seed) : Shader(gpu), generator(seed)
   {
      /* In other stages, Mesa 26.1 marks the last memory access with a nop that no order avoids. */
      variant->type = MESA_SHADER_VERTEX;
   }

   void fill(unsigned count)
   {
      while (count--)
         add_instruction();
   }

   /* An if and its else, each with code of its own. */
   void branch(unsigned count)
   {
      add(OPC_CMPS_F, {P0}, {reg(), reg()});
      fill(below(4));
      add(OPC_BR, {}, {P0});

      Block top = block, left = new_block({top}), right = new_block({top});
      for (Block arm : {left, right}) {
         enter(arm);
         fill(1 + below(count));
         add(OPC_JUMP, {}, {});
      }
      enter(new_block({left, right}));
   }

   unsigned finish()
   {
      add(OPC_END, {}, {reg()});
      forecasts.resize(instrs.size());
      return forecast_waits(ir, variant->mergedregs, forecasts.data());
   }

   void expect_forecast_holds()
   {
      for (size_t i = 0; i < instrs.size(); i++) {
         /* Legalization deletes jumps, and replaces a branch, after it has counted their waits. */
         if (instrs[i]->opc == OPC_JUMP || list_is_empty(&instrs[i]->node))
            continue;
         const struct forecast found = inserted_before(instrs[i]);
         EXPECT_EQ(forecasts[i].nops, found.nops) << "instruction " << i;
         EXPECT_EQ(forecasts[i].ss, found.ss) << "instruction " << i;
         EXPECT_EQ(forecasts[i].sy, found.sy) << "instruction " << i;
      }
   }

   /* Without these, every result of a kind takes as long as every other. */
   bool mixed_latencies = true;
   std::vector<struct forecast> forecasts;

private:
   static struct forecast inserted_before(Instr instr)
   {
      struct forecast found = {};
      found.ss = instr->flags & IR3_INSTR_SS;
      found.sy = instr->flags & IR3_INSTR_SY;
      for (struct list_head *at = instr->node.prev; at != &instr->block->instr_list;
           at = at->prev) {
         Instr earlier = list_entry(at, struct ir3_instruction, node);
         found.nops += is_nop(earlier) ? 1 + earlier->repeat : earlier->nop;
         if (!is_nop(earlier))
            break;
         if (earlier->flags & IR3_INSTR_SS)
            found.ss = true;
      }
      return found;
   }

   unsigned below(unsigned limit)
   {
      return generator() % limit;
   }

   /* Few registers, so that most instructions meet some hazard. */
   Reg reg(unsigned flags = 0, unsigned count = 1)
   {
      return {below(12), flags, BITFIELD_MASK(count)};
   }

   Reg shared()
   {
      return {SHARED_REG_START + below(4), IR3_REG_SHARED};
   }

   Instr add(opc_t opc, const std::vector<Reg> &dsts, const std::vector<Reg> &srcs)
   {
      instrs.push_back(op(opc, dsts, srcs));
      return instrs.back();
   }

   void add_instruction()
   {
      const unsigned count = 2 + below(3);
      switch (below(mixed_latencies ? 14 : 10)) {
      case 0:
         add(OPC_MAD_F32, {reg()}, {reg(), reg(), reg()});
         break;
      case 1:
         add(OPC_SEL_B32, {reg()}, {reg(), reg(), reg()});
         break;
      case 2:
         add(OPC_RSQ, {reg()}, {reg()});
         break;
      case 3:
         add(OPC_ISAM, {reg(0, mixed_latencies ? count : 4)}, {reg(0, 2)});
         break;
      case 4:
         add(OPC_ADD_F, {reg(IR3_REG_HALF)}, {reg(IR3_REG_HALF), reg(IR3_REG_HALF)});
         break;
      case 5:
         add(OPC_MUL_F, {reg(0, count)}, {reg(IR3_REG_R, count), reg()})->repeat = count - 1;
         break;
      case 10:
         add(OPC_LDL, {reg()}, {reg()});
         break;
      case 11:
         add(OPC_STG, {}, {reg(0, 2), reg()});
         break;
      case 12:
         add(OPC_MOV, {shared()}, {compiler->gen >= 7 && below(2) ? shared() : reg()});
         break;
      case 13:
         add(OPC_ADD_U, {compiler->gen >= 7 && below(2) ? shared() : reg()}, {shared(), CONSTANT});
         break;
      default:
         add(OPC_ADD_F, {reg()}, {reg(), below(2) ? reg() : CONSTANT});
      }
   }

   std::mt19937 generator;
   std::vector<Instr> instrs;
};

class Timing : public testing::TestWithParam<unsigned> {};

TEST_P(Timing, NopsAndFlagsAreLegalizations)
{
   for (unsigned seed = 0; seed < 200 && !HasFailure(); seed++) {
      SCOPED_TRACE(seed);
      RandomShader shader(GetParam(), seed);
      shader.fill(60);
      shader.finish();
      shader.legalize();
      shader.expect_forecast_holds();
   }
}

/* Shared registers are left out: they also flow from the end of a `then` to its `else`. */
TEST_P(Timing, NopsAndFlagsAreLegalizationsAcrossBlocks)
{
   for (unsigned seed = 0; seed < 200 && !HasFailure(); seed++) {
      SCOPED_TRACE(seed);
      RandomShader shader(GetParam(), seed);
      shader.mixed_latencies = false;
      for (unsigned i = 0; i < 4; i++) {
         shader.fill(3);
         shader.branch(5);
      }
      shader.fill(5);
      shader.finish();
      shader.legalize();
      shader.expect_forecast_holds();
   }
}

TEST_P(Timing, StallsAreMesasAndTheBoundIsBelowThem)
{
   for (unsigned seed = 0; seed < 200 && !HasFailure(); seed++) {
      SCOPED_TRACE(seed);
      RandomShader shader(GetParam(), seed);
      shader.mixed_latencies = false;
      shader.fill(60);
      const unsigned bound = shader.finish();
      const struct ir3_info &info = shader.legalize();

      unsigned ss = 0, sy = 0;
      for (const struct forecast &wait : shader.forecasts) {
         ss += wait.ss_stall;
         sy += wait.sy_stall;
      }
      EXPECT_EQ(ss, info.sstall);
      EXPECT_EQ(sy, info.systall);
      EXPECT_LE(bound, info.instrs_count + ss + sy);
   }
}

INSTANTIATE_TEST_SUITE_P(Adreno, Timing, testing::Values(307, 530, 630, 750),
                         testing::PrintToStringParamName());

TEST(Stalls, AShortLookupDoesNotHideALongOne)
{
   Shader shader;
   shader.op(OPC_ISAM, {{4, 0, 0xf}}, {{0}});
   shader.op(OPC_ISAM, {{8}}, {{0}});
   shader.op(OPC_END, {}, {{4}});

   struct forecast waits[3];
   forecast_waits(shader.ir, true, waits);
   EXPECT_EQ(waits[2].sy_stall, 38u);
   EXPECT_EQ(shader.legalize().systall, 29);
}

} // namespace
