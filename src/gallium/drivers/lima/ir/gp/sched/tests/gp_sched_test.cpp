/* SPDX-License-Identifier: MIT */

/* Compiles vertex shaders from nir_builder through the whole GP back end. The checkers are on, so
 * every program that compiles has also been shown to compute its input.
 */

#include <functional>
#include <regex>
#include <string>
#include <vector>

#include <gtest/gtest.h>

#include "compiler/nir/nir_builder.h"
#include "util/slab.h"
#include "util/u_debug.h"
#include "util/u_inlines.h"

extern "C" {
#include "ir/lima_ir.h"
#include "lima_context.h"

/* The screen would define this, and bring in the rest of the driver. */
uint32_t lima_debug;
}

namespace {

using testing::IsSubstring;
using shader_source = std::function<void(nir_builder *)>;

struct outcome {
   bool compiled;
   std::string message; /* what the application is told */
   std::string log;     /* stderr */

   int instructions() const
   {
      return number(message, "(\\d+) inst,");
   }

   int stat(const std::string &name) const
   {
      return number(log, " " + name + "=(\\d+)");
   }

   static int number(const std::string &text, const std::string &pattern)
   {
      std::smatch match;
      EXPECT_TRUE(std::regex_search(text, match, std::regex(pattern))) << text;
      return match.empty() ? -1 : std::stoi(match[1]);
   }
};

void
record_message(void *data, unsigned *, enum util_debug_type, const char *format, va_list args)
{
   char text[256];
   vsnprintf(text, sizeof(text), format, args);
   static_cast<outcome *>(data)->message += text;
}

outcome
compile_aloud(const shader_source &source, const char *policy, const char *debug)
{
   static const nir_shader_compiler_options options = {};
   setenv("MESA_SCHED_POLICY", policy, 1);
   setenv("MESA_SCHED_DEBUG", debug, 1);
   glsl_type_singleton_init_or_ref();

   nir_builder b = nir_builder_init_simple_shader(MESA_SHADER_VERTEX, &options, "test");
   b.shader->num_uniforms = 64;
   source(&b);

   outcome result = {};
   util_debug_callback callback = {};
   callback.debug_message = record_message;
   callback.data = &result;
   result.compiled =
      gpir_compile_nir(rzalloc(b.shader, struct lima_vs_compiled_shader), b.shader, &callback);

   ralloc_free(b.shader);
   glsl_type_singleton_decref();
   return result;
}

outcome
compile(const shader_source &source, const char *policy = "best", const char *debug = "check,stats")
{
   testing::internal::CaptureStderr();
   outcome result = compile_aloud(source, policy, debug);
   result.log = testing::internal::GetCapturedStderr();
   return result;
}

/* The back end takes scalars, and offsets that have been lowered to floats. */
nir_intrinsic_instr *
last_intrinsic(nir_builder *b)
{
   return nir_instr_as_intrinsic(b->cursor.instr);
}

nir_def *
attribute(nir_builder *b, unsigned scalar)
{
   nir_def *value = nir_load_input(b, 1, 32, nir_imm_float(b, 0));
   nir_intrinsic_set_base(last_intrinsic(b), scalar / 4);
   nir_intrinsic_set_component(last_intrinsic(b), scalar % 4);
   return value;
}

nir_def *
uniform(nir_builder *b, unsigned scalar)
{
   return nir_load_uniform(b, 1, 32, nir_imm_float(b, scalar));
}

void
output(nir_builder *b, nir_def *value, unsigned scalar = 0)
{
   nir_store_output(b, value, nir_imm_float(b, 0));
   nir_intrinsic_set_base(last_intrinsic(b), scalar / 4);
   nir_intrinsic_set_component(last_intrinsic(b), scalar % 4);
}

shader_source
squarings(unsigned count)
{
   return [=](nir_builder *b) {
      nir_def *value = attribute(b, 0);
      for (unsigned i = 0; i < count; i++)
         value = nir_fmul(b, value, value);
      output(b, value);
   };
}

/* Every product is written before the first sum, but none need wait for its own. */
shader_source
products_then_sum(unsigned count)
{
   return [=](nir_builder *b) {
      std::vector<nir_def *> products;
      for (unsigned i = 0; i < count; i++)
         products.push_back(nir_fmul(b, attribute(b, i % 4), uniform(b, i)));

      nir_def *sum = attribute(b, 0);
      for (nir_def *product : products)
         sum = nir_fadd(b, sum, product);
      output(b, sum);
   };
}

/* A chain whose links are then summed from the last, so all are live at once in any order. */
shader_source
there_and_back(unsigned count)
{
   return [=](nir_builder *b) {
      std::vector<nir_def *> links = {attribute(b, 0)};
      for (unsigned i = 0; i < count; i++)
         links.push_back(nir_fmul(b, links.back(), uniform(b, i)));

      nir_def *sum = links.back();
      for (unsigned i = count; i-- > 1;)
         sum = nir_fadd(b, sum, links[i]);
      output(b, sum);
   };
}

/* A matrix product, then every kind of operation that expands to a cluster of nodes. */
void
lighting(nir_builder *b)
{
   for (unsigned row = 0; row < 4; row++) {
      nir_def *sum = nir_fmul(b, attribute(b, 0), uniform(b, row));
      for (unsigned column = 1; column < 4; column++)
         sum = nir_fadd(b, sum, nir_fmul(b, attribute(b, column), uniform(b, 4 * column + row)));
      output(b, sum, row);

      nir_def *power = nir_fexp2(b, nir_fmul(b, nir_flog2(b, sum), uniform(b, 16)));
      nir_def *lit = nir_slt(b, sum, uniform(b, 17));
      output(b, nir_fcsel(b, lit, power, nir_frcp(b, nir_frsq(b, sum))), 4 + row);
   }
}

/* Each load of a register must precede the store to it, though that store feeds from the other. */
void
swapping_loop(nir_builder *b)
{
   nir_def *x = nir_decl_reg(b, 1, 32, 0), *y = nir_decl_reg(b, 1, 32, 0);
   nir_store_reg(b, attribute(b, 0), x);
   nir_store_reg(b, attribute(b, 1), y);

   nir_push_loop(b);
   nir_def *old_x = nir_load_reg(b, x), *old_y = nir_load_reg(b, y);
   nir_store_reg(b, old_y, x);
   nir_store_reg(b, old_x, y);
   nir_push_if(b, nir_slt(b, old_x, nir_fmul(b, old_y, uniform(b, 0))));
   nir_jump(b, nir_jump_break);
   nir_pop_if(b, NULL);
   nir_pop_loop(b, NULL);

   output(b, nir_fadd(b, nir_load_reg(b, x), nir_load_reg(b, y)));
}

class gp_policy : public testing::TestWithParam<const char *> {};

TEST_P(gp_policy, reports_the_real_length_and_a_bound_below_it)
{
   const outcome result = compile(lighting, GetParam());
   ASSERT_TRUE(result.compiled) << result.log;
   EXPECT_EQ(result.stat("cost"), result.instructions());
   EXPECT_GT(result.stat("bound"), 10);
   EXPECT_LE(result.stat("bound"), compile(lighting).instructions());
}

TEST_P(gp_policy, keeps_loads_before_stores_in_a_loop)
{
   const outcome result = compile(swapping_loop, GetParam());
   ASSERT_TRUE(result.compiled) << result.log;
   EXPECT_LE(result.stat("bound"), result.instructions());
}

TEST_P(gp_policy, keeps_the_last_store_to_a_varying_last)
{
   const auto overwrite = [](nir_builder *b) {
      output(b, nir_frcp(b, attribute(b, 0)));
      output(b, nir_fadd(b, attribute(b, 1), uniform(b, 0)));
   };
   EXPECT_TRUE(compile(overwrite, GetParam()).compiled);
}

INSTANTIATE_TEST_SUITE_P(gp_sched, gp_policy,
                         testing::Values("best", "source", "goodman-hsu", "min-pressure",
                                         "critical-path", "nearest-use", "sarkar", "lifo",
                                         "random:1", "random:2", "random:3"));

TEST(gp_sched, a_chain_is_proved_optimal)
{
   const outcome result = compile(squarings(20));
   EXPECT_EQ(result.instructions(), 20);
   EXPECT_EQ(result.stat("bound"), 20);
   EXPECT_EQ(result.stat("optimal"), 1);
}

TEST(gp_sched, the_limit_is_exactly_512_instructions)
{
   EXPECT_EQ(compile(squarings(512)).instructions(), 512);

   const outcome result = compile(squarings(513));
   EXPECT_FALSE(result.compiled);
   EXPECT_PRED_FORMAT2(IsSubstring, "513 instructions; the limit is 512", result.message);
}

TEST(gp_sched, too_much_arithmetic_is_rejected_without_a_search)
{
   const outcome result = compile(squarings(20000));
   EXPECT_FALSE(result.compiled);
   EXPECT_PRED_FORMAT2(IsSubstring, "needs at least 10000 instructions", result.message);
   EXPECT_EQ(result.log.find(" blocks=1"), std::string::npos);
}

TEST(gp_sched, fits_a_shader_that_is_written_with_too_many_live_values)
{
   const outcome result = compile(products_then_sum(120));
   ASSERT_TRUE(result.compiled) << result.log;
   EXPECT_LE(result.instructions(), 125);
}

TEST(gp_sched, says_when_no_order_has_few_enough_live_values)
{
   const outcome result = compile(there_and_back(90));
   EXPECT_FALSE(result.compiled);
   EXPECT_PRED_FORMAT2(IsSubstring, "GP rejected: too many values are live", result.message);
}

TEST(gp_sched, names_an_unsupported_operation)
{
   const outcome result = compile([](nir_builder *b) { output(b, nir_fsin(b, attribute(b, 0))); });
   EXPECT_FALSE(result.compiled);
   EXPECT_EQ(result.message, "GP rejected: the back end does not support fsin");
}

TEST(gp_sched, counts_spills_and_fills)
{
   EXPECT_PRED_FORMAT2(IsSubstring, " 0:0 spills:fills", compile(squarings(20)).message);

   const outcome result = compile(there_and_back(40));
   const int spills = outcome::number(result.message, "(\\d+):\\d+ spills");
   EXPECT_GE(spills, 40 - 11); /* the bypass network holds 11 */
   EXPECT_GE(outcome::number(result.message, ":(\\d+) spills"), spills);
}

TEST(gp_sched, a_trace_is_the_same_every_time)
{
   const std::string trace = compile(lighting, "best", "trace").log;
   EXPECT_PRED_FORMAT2(IsSubstring, "complex1", trace);
   EXPECT_EQ(compile(lighting, "best", "trace").log, trace);
}

/* Under a dump the program is compiled once more, in place of keeping its trial. */
TEST(gp_sched, a_dump_shows_one_compile_which_is_as_long_as_the_trial)
{
   for (const auto source : {lighting, swapping_loop}) {
      const std::string kept = compile(source).message;
      lima_debug = LIMA_DEBUG_GP;
      testing::internal::CaptureStdout();
      EXPECT_EQ(compile(source).message, kept);
      const std::string dump = testing::internal::GetCapturedStdout();
      lima_debug = 0;

      EXPECT_PRED_FORMAT2(IsSubstring, "== regalloc ==", dump);
      EXPECT_EQ(dump.find("== regalloc =="), dump.rfind("== regalloc =="));
   }
}

#ifndef NDEBUG
TEST(gp_sched, the_checker_catches_the_illegal_policy)
{
   EXPECT_DEATH(compile_aloud(lighting, "illegal", "check"), "sched check failed: gp: ");
}
#endif

} /* namespace */
