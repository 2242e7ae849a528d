/* SPDX-License-Identifier: MIT */

/* What the pressure model counts, and what the best policy makes of it. */

#include <set>

#include "compiler/nir/sched/debug_flag.h"
#include "shader.h"

namespace {

nir_def *
sum(Shader &s, const std::vector<nir_def *> &terms)
{
   nir_def *total = terms[0];
   for (size_t i = 1; i < terms.size(); i++)
      total = nir_fadd(s.b, total, terms[i]);
   return total;
}

template <typename Make>
std::vector<nir_def *>
several(unsigned count, Make make)
{
   std::vector<nir_def *> defs;
   for (unsigned i = 0; i < count; i++)
      defs.push_back(make(i));
   return defs;
}

unsigned
source_pressure(Shader &s)
{
   s.use_target(64);
   s.schedule("source");
   return s.target.peak_pressure;
}

/* As V3D emits them: a batch ends when it is full, or when anything reads one of its results. */
unsigned
count_batches(Shader &s)
{
   std::set<nir_def *> outstanding;
   unsigned batches = 0;
   nir_foreach_instr (instr, nir_start_block(s.b->impl)) {
      const auto is_back = [](nir_src *src, void *set) {
         return static_cast<std::set<nir_def *> *>(set)->count(src->ssa) == 0;
      };
      const bool lookup = instr->type == nir_instr_type_tex;
      if (!nir_foreach_src(instr, is_back, &outstanding) ||
          (lookup && outstanding.size() == s.target.batch_words))
         outstanding.clear();
      if (lookup) {
         batches += outstanding.empty();
         outstanding.insert(nir_instr_def(instr));
      }
   }
   return batches;
}

} /* namespace */

TEST(Pressure, ConstantsAndCopiesTakeNoRegister)
{
   Shader s;
   nir_def *x = s.value();
   s.output(sum(s, several(20, [&](unsigned i) { return i % 2 ? s.number(i) : nir_mov(s.b, x); })));
   EXPECT_EQ(source_pressure(s), 2u);
}

TEST(Pressure, FragmentInputsAreLiveFromEntryButVertexInputsAreNot)
{
   for (const bool fragment : {false, true}) {
      Shader s(fragment ? MESA_SHADER_FRAGMENT : MESA_SHADER_VERTEX);
      nir_def *total = s.input(0);
      for (unsigned i = 1; i < 10; i++)
         total = nir_fadd(s.b, total, s.input(i));
      s.output(total);
      EXPECT_EQ(source_pressure(s), fragment ? 10u : 2u);
   }
}

TEST(Pressure, ColoursAreLiveToTheEndButVertexOutputsAreNot)
{
   for (const bool fragment : {false, true}) {
      Shader s(fragment ? MESA_SHADER_FRAGMENT : MESA_SHADER_VERTEX);
      for (unsigned i = 0; i < 6; i++)
         s.output(s.value(), i);
      EXPECT_EQ(source_pressure(s), fragment ? 6u : 1u);
   }
}

TEST(Pressure, ASelectKeepsTheOperandsOfItsComparisonAlive)
{
   Shader s;
   nir_def *condition = nir_flt(s.b, s.value(), s.value());
   s.output(nir_bcsel(s.b, condition, s.value(), s.value()));
   EXPECT_EQ(source_pressure(s), 4u);
}

TEST(Pressure, AValueUsedInALoopLivesToItsEnd)
{
   for (const bool in_loop : {false, true}) {
      Shader s(MESA_SHADER_VERTEX);
      const auto outer = several(5, [&](unsigned) { return s.value(); });
      nir_loop *loop = in_loop ? nir_push_loop(s.b) : nullptr;
      s.output(sum(s, outer));
      s.output(sum(s, several(3, [&](unsigned) { return s.value(); })));
      if (loop) {
         nir_jump(s.b, nir_jump_break);
         nir_pop_loop(s.b, loop);
         nir_divergence_analysis(s.b->shader);
      }
      EXPECT_EQ(source_pressure(s), in_loop ? 8u : 5u);
   }
}

TEST(Pressure, ResultsTakeNoRegisterUntilTheyArrive)
{
   Shader s(MESA_SHADER_VERTEX);
   const auto results = several(4, [&](unsigned) { return s.texture(s.number()); });
   s.output(sum(s, several(6, [&](unsigned) { return s.value(); })));
   s.output(sum(s, results));
   EXPECT_EQ(source_pressure(s), 6u);
}

TEST(Best, SinksValuesThatTheSourceComputesTooEarly)
{
   Shader s;
   s.output(sum(s, several(100, [&](unsigned) { return s.value(); })));
   s.use_target(32);
   s.schedule();
   EXPECT_LT(s.target.peak_pressure, 32u);
   EXPECT_EQ(s.target.excess, 0u);
}

TEST(Best, InterleavesCallsThatShareTheirOperands)
{
   Shader s;
   const auto shared = several(100, [&](unsigned) { return s.value(); });
   for (unsigned call = 0; call < 4; call++) {
      nir_def *result = s.value();
      for (nir_def *operand : shared)
         result = nir_fmul(s.b, result, operand);
      s.output(result, call);
   }
   s.use_target(32);
   s.schedule();
   EXPECT_EQ(s.target.excess, 0u);
}

TEST(Best, ReportsPressureThatNoOrderAvoids)
{
   Shader s;
   nir_def *x = s.value();
   auto chain = several(50, [&](unsigned) { return x = nir_fmul(s.b, x, x); });
   s.output(sum(s, {chain.rbegin(), chain.rend()}));
   s.use_target(32);
   s.schedule();
   EXPECT_EQ(s.target.peak_pressure, 50u);
   EXPECT_GT(s.target.excess, 0u);
}

TEST(Best, LeavesTheRestOfAUselessShaderAlone)
{
   for (const unsigned useless : {0u, 40u}) {
      Shader s(MESA_SHADER_VERTEX);
      nir_def *x = s.value();
      auto chain = several(50, [&](unsigned) { return x = nir_fmul(s.b, x, x); });
      nir_pop_if(s.b, nir_push_if(s.b, nir_flt(s.b, sum(s, {chain.rbegin(), chain.rend()}), x)));
      s.output(sum(s, several(100, [&](unsigned) { return s.value(); })));
      nir_divergence_analysis(s.b->shader);
      s.target.useless_pressure = useless;
      s.use_target(32);
      s.schedule();
      EXPECT_EQ(s.target.peak_pressure >= 100, useless != 0);
   }
}

TEST(Best, ReadsAUniformBufferInOrderAsFarAsThereIsRoom)
{
   for (const unsigned registers : {32u, 8u}) {
      Shader s;
      nir_def *x = s.value();
      for (unsigned word = 8; word-- > 0;) {
         nir_intrinsic_instr *load =
            s.intrinsic(nir_intrinsic_load_ubo, {s.number(), s.number(4 * word)});
         nir_intrinsic_set_align(load, 4, 0);
         x = nir_fmul(s.b, x, &load->def);
      }
      s.output(x);
      nir_divergence_analysis(s.b->shader);
      s.use_target(registers);
      s.schedule();

      unsigned seeks = 0, next = UINT_MAX;
      nir_foreach_instr (instr, nir_start_block(s.b->impl)) {
         if (instr->type == nir_instr_type_intrinsic &&
             nir_instr_as_intrinsic(instr)->intrinsic == nir_intrinsic_load_ubo) {
            const unsigned offset = nir_src_as_uint(nir_instr_as_intrinsic(instr)->src[1]);
            seeks += offset != next;
            next = offset + 4;
         }
      }
      EXPECT_EQ(seeks == 1, registers == 32) << seeks;
      EXPECT_LT(seeks, 8u);
      EXPECT_EQ(s.target.excess, 0u);
   }
}

TEST(Best, StoresAVertexOutputSoonAfterLoadingItsWord)
{
   Shader s(MESA_SHADER_VERTEX);
   nir_def *copied = s.input(0);
   nir_instr *load = s.last();
   nir_def *x = s.input(1);
   for (unsigned i = 0; i < 50; i++)
      x = nir_fmul(s.b, x, x);
   s.output(x, 1);
   s.output(copied, 0);
   nir_instr *store = s.last();

   const unsigned addresses[] = {0, 1};
   s.target.input_addresses = addresses;
   s.target.input_count = 2;
   s.options.stages_with_shared_io_memory = 1 << MESA_SHADER_VERTEX;
   s.use_target(32);
   s.schedule();
   EXPECT_LT(store->index - load->index, 10u);
}

TEST(Best, FallbackMinimisesPressureEvenWhenThereIsRoom)
{
   Shader s;
   s.output(sum(s, several(12, [&](unsigned) { return s.texture(s.value()); })));
   s.options.fallback = true;
   s.use_target(64);
   s.schedule();
   EXPECT_EQ(s.target.peak_pressure, 2u);
}

TEST(Best, FillsEveryBatch)
{
   for (const unsigned words : {4u, 8u}) {
      Shader s(MESA_SHADER_VERTEX);
      nir_def *total = s.value();
      for (unsigned i = 0; i < 64; i++)
         total = nir_fadd(s.b, total, s.texture(nir_fsin(s.b, s.value())));
      s.output(total);
      s.use_target(32, words);
      ASSERT_EQ(count_batches(s), 64u);
      s.schedule();
      EXPECT_EQ(count_batches(s), 64 / words);
      EXPECT_EQ(s.target.excess, 0u);
   }
}

TEST(Best, SpendsABatchToKeepLongWorkFromUnderTheLock)
{
   for (const unsigned length : {2u, 40u}) {
      for (const bool fragment : {false, true}) {
         Shader s(fragment ? MESA_SHADER_FRAGMENT : MESA_SHADER_VERTEX);
         nir_def *late = s.texture(s.value()), *x = s.texture(s.value());
         for (unsigned i = 0; i < length; i++)
            x = nir_fmul(s.b, x, x);
         s.output(nir_fmul(s.b, x, late));
         s.use_target(32);
         s.schedule();
         EXPECT_EQ(count_batches(s), fragment && length == 40 ? 2u : 1u);
      }
   }
}

TEST(Best, StartsDependentLookupsFirst)
{
   Shader s;
   auto terms = several(3, [&](unsigned) { return s.texture(s.value()); });
   terms.push_back(s.texture(s.texture(s.texture(s.value()))));
   s.output(sum(s, terms));
   s.use_target(32, 2);
   s.schedule();
   EXPECT_EQ(count_batches(s), 3u);
}

TEST(Best, GivesUpBatchingBeforeItOverflows)
{
   Shader s;
   nir_def *total = s.value();
   for (unsigned i = 0; i < 32; i++)
      total = nir_fadd(s.b, total, s.texture(s.value()));
   s.output(total);
   s.use_target(8, 8);
   s.schedule();
   EXPECT_EQ(s.target.excess, 0u);
   EXPECT_GT(count_batches(s), 4u);
   EXPECT_LT(count_batches(s), 32u);
}

TEST(Best, NoPolicyAddsRegisterCopies)
{
   for (const char *policy : {"best", "critical-path", "random:1", "random:2", "random:3"}) {
      Shader s;
      const auto registers = several(6, [&](unsigned) { return nir_decl_reg(s.b, 1, 32, 0); });
      for (unsigned i = 0; i < 30; i++) {
         nir_def *x = nir_load_reg(s.b, registers[i % 6]);
         nir_def *y = nir_load_reg(s.b, registers[i * i % 5]);
         nir_store_reg(s.b, nir_fadd(s.b, x, y), registers[i * 5 % 6]);
      }
      const unsigned count = s.count_instructions();
      s.schedule(policy);
      nir_trivialize_registers(s.b->shader);
      EXPECT_EQ(s.count_instructions(), count) << policy;
   }
}

TEST(Best, TheDelayCallbackIsHeardThroughATarget)
{
   Shader s;
   nir_def *quick = nir_fadd(s.b, s.value(), s.number());
   nir_instr *quick_instr = s.last();
   nir_def *slow = nir_fsub(s.b, s.number(), s.number());
   nir_instr *slow_instr = s.last();
   s.output(nir_fmul(s.b, quick, slow));

   s.options.instr_delay_cb = [](nir_instr *instr, void *slowest) {
      return instr == slowest ? 50u : 1u;
   };
   s.options.instr_delay_cb_data = slow_instr;
   s.use_target(32);
   s.schedule();
   EXPECT_LT(slow_instr->index, quick_instr->index);
}

TEST(Best, KeepsDivergence)
{
   Shader s;
   nir_def *varying = nir_fadd(s.b, s.input(0), s.value()), *uniform = s.value();
   s.output(nir_fmul(s.b, varying, uniform));
   nir_divergence_analysis(s.b->shader);
   s.schedule();
   EXPECT_TRUE(varying->divergent);
   EXPECT_FALSE(uniform->divergent);
}

/* Any recursion by depth would overflow the stack here. */
TEST(Best, HandlesVeryLongChainsOfCopies)
{
   Shader s;
   nir_def *x = s.value();
   for (unsigned i = 0; i < 200000; i++)
      x = nir_channel(s.b, nir_vec2(s.b, x, x), 1);
   s.output(x);
   s.use_target(32);
   nir_schedule(s.b->shader, &s.options);
   EXPECT_LE(s.target.peak_pressure, 2u);
}

#ifndef NDEBUG
TEST(Trace, SchedmsgsPrintsTheInstructions)
{
   Shader s;
   s.output(nir_fsin(s.b, s.value()));
   nir_debug |= NIR_DEBUG_SCHEDMSGS;
   testing::internal::CaptureStderr();
   s.schedule();
   const std::string trace = testing::internal::GetCapturedStderr();
   nir_debug &= ~NIR_DEBUG_SCHEDMSGS;
   EXPECT_NE(trace.find("fsin"), std::string::npos) << trace;
}
#endif
