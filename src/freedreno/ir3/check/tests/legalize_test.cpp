/* SPDX-License-Identifier: MIT */

/* Whatever order a scheduler chooses, ir3_legalize must make it legal. These programs have no nops
 * or waits, and so few registers that they meet hazards which real shaders seldom do. As in the
 * compiler, every block but the last ends in a branch.
 */

#include <random>

#include "assembly_fixture.h"

namespace {

class ir3_legalized : public assembly_fixture {
protected:
   ir3_legalized()
   {
      adjust = [](ir3_shader_variant *variant, const std::vector<instruction> &) {
         int last_varying;
         ir3_legalize_relative(variant->ir);
         ir3_legalize(variant->ir, variant, &last_varying);
         variant->bin = static_cast<uint32_t *>(ir3_shader_assemble(variant));
      };
   }

   std::string any_of(const std::vector<std::string> &choices)
   {
      return choices[random() % choices.size()];
   }

   /* F, H and S stand for any full, half and shared register. */
   std::string any_instruction()
   {
      std::vector<std::string> forms = {
         "add.f F, F, F",
         "add.f H, H, H",
         "mad.f32 F, F, F, F",
         "(rpt1)add.f r0.x, (r)r0.y, F",
         "cov.f16f32 F, H",
         "cmps.s.eq p0.x, F, 0",
         "rcp F, F",
         "sam (f32)(xy)F, F, s#0, t#0",
         "ldl.u32 F, l[F], 1",
         "stl.u32 l[F], F, 1",
         "bar.g",
         "mova a0.x, H | add.f F, c<a0.x + 4>, F",
      };
      if (gpu.gpu_id >= 600)
         forms.insert(forms.end(), {"mov.u32u32 S, F", "mov.u32u32 F, S", "mov.u32u32 S, S",
                                    "rcp F, S", "ldc.offset0.1.imm S, 0, 0"});
      if (gpu.gpu_id >= 650)
         forms.insert(forms.end(), {"add.u S, S, S", "mova a0.x, H | add.u S, c<a0.x + 4>, S"});

      std::string text;
      for (char c : any_of(forms)) {
         text += c == 'F'   ? any_of({"r0.x", "r0.y", "r0.z"})
                 : c == 'H' ? any_of({"hr0.x", "hr0.y", "hr0.z"})
                 : c == 'S' ? any_of({"r48.x", "r48.y"})
                            : std::string(1, c);
      }
      return text + " | ";
   }

   std::string any_code(unsigned depth)
   {
      std::string text;
      for (unsigned count = random() % 4; count--;)
         text += depth && random() % 2 ? any_construct(depth - 1) : any_instruction();
      return text;
   }

   std::string any_construct(unsigned depth)
   {
      const std::string n = std::to_string(labels++);
      const std::string first = any_code(depth), second = any_code(depth);
      if (random() % 2)
         return "br p0.x, #else" + n + " | " + first + "jump #join" + n + " | else" + n + ": | " +
                second + "jump #join" + n + " | join" + n + ": | ";
      return "jump #loop" + n + " | loop" + n + ": | " + first + "br p0.x, #stay" + n +
             " | jump #exit" + n + " | stay" + n + ": | " + second + "jump #loop" + n + " | exit" +
             n + ": | ";
   }

   std::mt19937 random;
   unsigned labels = 0;
};

TEST_F(ir3_legalized, a_lookup_leaves_the_other_file_its_delay)
{
   gpu = A530;
   EXPECT_EQ(verdict("add.f hr0.x, hr4.x, hr4.x | sam (f32)(x)r0.x, r1.x, s#0, t#0 | "
                     "add.f hr4.x, hr0.x, hr0.x"),
             "ok");
}

TEST_F(ir3_legalized, a_repeated_fetch_reads_both_barycentrics_at_once)
{
   EXPECT_EQ(verdict("mul.f r0.y, r1.x, r1.x | (rpt1)bary.f r2.x, (r)0, r0.x"), "ok");
}

TEST_F(ir3_legalized, mova_waits_for_the_scalar_alu_of_an_earlier_block)
{
   gpu = A660;
   EXPECT_EQ(verdict("mova a0.x, hr0.x | add.u r48.x, c<a0.x + 4>, r48.y | jump #next | "
                     "next: | mova a0.x, hr0.y"),
             "ok");
}

TEST_F(ir3_legalized, an_else_waits_for_the_shared_registers_of_its_if)
{
   divergent = true;
   for (std::string use :
        {"rcp r0.x, r48.x", "ldc.offset0.1.imm r48.x, 0, 0", "sam (f32)(x)r0.x, r48.x, s#0, t#0"})
      EXPECT_EQ(verdict("br p0.x, #else | " + use +
                        " | jump #join | "
                        "else: | mov.u32u32 r48.x, r1.x | jump #join | join: | "),
                "ok")
         << use;
}

TEST_F(ir3_legalized, only_mad_reads_its_third_source_late)
{
   gpu = A730;
   EXPECT_EQ(verdict("add.f r0.x, r1.x, r1.x | sel.b32 r2.x, r1.x, r1.x, r0.x"), "ok");
}

TEST_F(ir3_legalized, the_sources_of_a_ray_are_kept_until_its_result)
{
   gpu = A730;
   EXPECT_EQ(verdict("ray_intersection r8.x, [r0.x], r2.x, r4.x, r6.x | add.f r2.x, r1.z, r1.z"),
             "ok");
}

TEST_F(ir3_legalized, random_programs)
{
   for (const fd_dev_id &each : {A530, A630, A660, A730}) {
      gpu = each;
      for (unsigned seed = 0; seed < 200; seed++) {
         random.seed(seed);
         divergent = seed % 4;
         const std::string text = any_code(2 + seed % 2);
         ASSERT_EQ(verdict(text), "ok") << "a" << gpu.gpu_id << ", seed " << seed << ": " << text;
      }
   }
}

} /* namespace */
