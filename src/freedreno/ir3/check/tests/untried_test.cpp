/* SPDX-License-Identifier: MIT */

/* Sequences that only code in our order is barred from. */

#include "assembly_fixture.h"

namespace {

class ir3_untried : public assembly_fixture {
protected:
   std::string strict_verdict(const std::string &text)
   {
      std::vector<instruction> code;
      ir3_shader_variant *variant = assemble(text, code);
      const char *rule = variant ? ir3_verify_strictly(variant, NULL).rule : "does not assemble";
      return rule ? rule : "ok";
   }

   /* "{good/bad}" gives the two versions. */
   void expect_untried(const char *rule, const std::string &text)
   {
      EXPECT_EQ(strict_verdict(choose(text, false)), "ok") << text;
      EXPECT_EQ(strict_verdict(choose(text, true)), rule) << text;
      EXPECT_EQ(verdict(choose(text, true)), "ok") << text;
   }
};

const std::string WRITE = "add.f r0.x, r1.x, r1.x | ";

TEST_F(ir3_untried, a_write_over_a_result_in_flight)
{
   const std::string sample = "sam (f32)(x)r0.x, r4.x, s#0, t#0";

   expect_untried("untried-overwrite", WRITE + "{nop |/}" + WRITE + "nop");
   expect_untried("untried-overwrite",
                  "cmps.f.lt p0.x, r1.x, r1.y | {nop |/} cmps.f.lt p0.x, r1.y, r1.x");
   expect_untried("untried-overwrite", WRITE + "(rpt{2/1})nop |" + sample);
   expect_untried("untried-overwrite", WRITE + "(rpt{5/4})nop | ldg.u32 r0.x, g[r4.x], 1");
   expect_untried("untried-overwrite", WRITE + "(rpt{5/4})nop | hrsq hr0.y, hr8.x");
   expect_untried("untried-overwrite",
                  WRITE + "br p0.x, #to | (rpt5)nop | to: | (rpt{2/1})nop |" + sample);
}

TEST_F(ir3_untried, a_read_of_a_swap_or_at_another_size)
{
   expect_untried("untried-read", WRITE + "(rpt5)nop | {nop |/} add.f hr8.x, hr0.y, hr0.y");
   expect_untried("untried-read",
                  "swz.u32u32 r0.x, r0.y, r0.y, r0.x | (rpt{5/4})nop | rcp r2.x, r0.x");
}

TEST_F(ir3_untried, a_constant_store_as_soon_as_its_address)
{
   expect_untried("untried-read",
                  "mova1 a1.x, 256 | (rpt5)nop | {nop |/} stc.u32 c[a1.x], r0.x, 1");
}

TEST_F(ir3_untried, a_repeated_sfu_over_its_own_source)
{
   expect_untried("untried-repeat", "(rpt1)log2 r0.x, (r)r0.{x/y}");
}

TEST_F(ir3_untried, neighbours)
{
   expect_untried("untried-neighbour", "nop | (sy)(ss)shpe | {nop |/} jump #to | to: | nop");
   expect_untried("untried-neighbour", "{nop |/} stl.u32 l[r0.x], r1.x, 1 | nop");
   expect_untried("untried-neighbour", "nop | stl.u32 l[r0.x], r1.x, 1 {| nop/}");
}

TEST_F(ir3_untried, reconvergence_on_a_load_before_a6xx)
{
   const std::string text = "nop | {(jp)nop |/(jp)}ldg.u32 r0.x, g[r2.x], 1";

   EXPECT_EQ(strict_verdict(choose(text, true)), "ok");
   gpu = A530;
   expect_untried("untried-flag", text);
}

} // namespace
