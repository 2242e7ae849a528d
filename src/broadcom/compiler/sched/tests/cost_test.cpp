/* SPDX-License-Identifier: MIT */

/* Costs that Mesa does not count, and resources that a greedy choice would waste. */

#include "program.h"

using Cost = Program;
FOR_BOTH_VERSIONS(Cost);

TEST_P(Cost, WorkSeparatesAVpmReadFromItsUse)
{
   c->s->info.stage = MESA_SHADER_VERTEX;
   vir_LDVPMV_IN_dest(c, rf(10), rf(4));
   vir_FMUL_dest(c, rf(10), rf(10), rf(10));
   vir_LDVPMV_IN_dest(c, rf(11), rf(5));
   vir_FMUL_dest(c, rf(11), rf(11), rf(11));
   vir_FMIN_dest(c, rf(12), rf(6), rf(6));
   vir_FADD_dest(c, rf(10), rf(10), rf(11));
   vir_STVPMV(c, rf(12), rf(10));
   schedule();

   ASSERT_EQ(count("fmul"), 2);
   for (unsigned i = 0; i < 2; i++)
      EXPECT_GE(all("fmul")[i], all("ldvpmv")[i] + 2);
}

TEST_P(Cost, VpmAddressesAreSumsOfOthers)
{
   const unsigned words = 12;

   c->s->info.stage = MESA_SHADER_VERTEX;
   for (unsigned word = 0; word < words; word++) {
      constant(rf(4), word);
      vir_LDVPMV_IN_dest(c, rf(10 + word), rf(4));
      uniform(rf(4), word);
      vir_FMUL_dest(c, rf(10 + word), rf(10 + word), rf(4));
   }
   for (unsigned word = 0; word < words; word++) {
      constant(rf(4), word);
      vir_STVPMV(c, rf(4), rf(10 + word));
   }
   schedule();

   EXPECT_GT(count(" add "), 0);
}

TEST_P(Cost, ALookupGoesBeforeWorkThatCanCoverIt)
{
   vir_FMUL_dest(c, rf(4), rf(5), rf(5));
   /* The flags keep this work before the switch, and it fills both ALUs. */
   for (unsigned i = 0; i < 8; i++) {
      vir_set_pf(c, vir_FCMP_dest(c, vir_nop_reg(), rf(5), rf(6)), V3D_QPU_PF_PUSHN);
      vir_set_cond(vir_FMUL_dest(c, rf(10), rf(5), rf(6)), V3D_QPU_COND_IFA);
   }
   lookup(rf(4));
   thrsw(true);
   ldtmu(rf(11));
   vir_FADD_dest(c, port(V3D_QPU_WADDR_TMUD), rf(10), rf(11));
   schedule();

   EXPECT_LT(at("tmua"), at("thrsw"));
}
