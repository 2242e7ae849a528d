/* SPDX-License-Identifier: MIT */

/* The orders that are kept, and those that are relaxed. */

#include "program.h"

using Order = Program;
FOR_BOTH_VERSIONS(Order);

static void
long_chain(struct v3d_compile *c, qreg value)
{
   for (unsigned i = 0; i < 5; i++)
      vir_FMUL_dest(c, value, value, value);
}

TEST_P(Order, TheUniformStreamFollowsTheLoads)
{
   uniform(rf(10), 100);
   uniform(rf(11), 200);
   long_chain(c, rf(11));
   vir_FADD_dest(c, port(V3D_QPU_WADDR_TMUD), rf(10), rf(11));
   schedule();

   ASSERT_EQ(c->num_uniforms, 2u);
   EXPECT_EQ(c->uniform_data[0], 200u);
   EXPECT_EQ(c->uniform_data[1], 100u);
}

TEST_P(Order, ParametersCommuteInsideALookup)
{
   /* On the add ALU, since 4.2 writes parameters only from the other. */
   for (unsigned i = 0; i < 5; i++)
      vir_FADD_dest(c, rf(4), rf(4), rf(4));
   vir_MOV_dest(c, port(V3D_QPU_WADDR_TMUT), rf(4));
   vir_MOV_dest(c, port(V3D_QPU_WADDR_TMUB), rf(5));
   vir_MOV_dest(c, port(V3D_QPU_WADDR_TMUS), rf(6));
   schedule();

   EXPECT_LT(at("tmub"), at("tmut"));
   EXPECT_LT(at("tmut"), at("tmus"));
}

TEST_P(Order, ALookupWaitsForEarlierResults)
{
   lookup(rf(4));
   thrsw();
   ldtmu(rf(10));
   lookup(rf(5));
   thrsw(true);
   ldtmu(rf(11));
   vir_FADD_dest(c, port(V3D_QPU_WADDR_TMUD), rf(10), rf(11));
   schedule();

   EXPECT_LT(at("ldtmu"), all("tmua").back());
}

TEST_P(Order, ALookupStaysBelowADiscard)
{
   long_chain(c, rf(4));
   vir_SETMSF_dest(c, vir_nop_reg(), rf(4));
   lookup(rf(5));
   thrsw(true);
   ldtmu(rf(10));
   store(rf(10));
   schedule();

   EXPECT_LT(at("setmsf"), at("tmua"));
}

TEST_P(Order, VertexOutputsCommuteOnlyAtDifferentWords)
{
   for (unsigned second_word : {0, 1}) {
      restart();
      c->s->info.stage = MESA_SHADER_VERTEX;
      long_chain(c, rf(4));
      constant(rf(10), 0);
      vir_STVPMV(c, rf(10), rf(4));
      constant(rf(10), second_word);
      vir_STVPMV(c, rf(10), rf(20));
      schedule();

      EXPECT_EQ(at("rf20") == at("stvpmv"), second_word == 1);
   }
}

TEST_P(Order, AVertexOutputWaitsForEveryInput)
{
   c->s->info.stage = MESA_SHADER_VERTEX;
   long_chain(c, rf(4));
   vir_LDVPMV_IN_dest(c, rf(11), rf(4));
   constant(rf(10), 0);
   vir_STVPMV(c, rf(10), rf(20));
   constant(rf(10), 1);
   vir_STVPMV(c, rf(10), rf(11));
   schedule();

   EXPECT_LT(at("ldvpmv"), at("stvpmv"));
}

TEST_P(Order, GeometryOutputsStayInOrder)
{
   c->s->info.stage = MESA_SHADER_GEOMETRY;
   long_chain(c, rf(4));
   constant(rf(10), 0);
   vir_STVPMV(c, rf(10), rf(4));
   constant(rf(10), 1);
   vir_STVPMV(c, rf(10), rf(20));
   schedule();

   EXPECT_EQ(at("rf20"), all("stvpmv").back());
}

TEST_P(Order, ALoadThroughUnifaWaitsThreeInstructions)
{
   vir_MOV_dest(c, port(V3D_QPU_WADDR_UNIFA), rf(4));
   signal(rf(10))->qpu.sig.ldunifa = true;
   store(rf(10));
   schedule();

   EXPECT_EQ(at("ldunifa"), at(" unifa") + 4);
}

TEST_P(Order, AMultiplyKeepsItsTwoHalvesTogether)
{
   long_chain(c, rf(4));
   vir_MULTOP(c, rf(4), rf(5));
   vir_UMUL24_dest(c, rf(10), rf(4), rf(5));
   vir_MULTOP(c, rf(6), rf(7));
   vir_UMUL24_dest(c, rf(11), rf(6), rf(7));
   vir_XOR_dest(c, port(V3D_QPU_WADDR_TMUD), rf(10), rf(11));
   schedule();

   EXPECT_LT(at("umul24"), all("multop").back());
}

TEST_P(Order, ALiveOutValueKeepsItsRegister)
{
   qblock *next = vir_new_block(c);

   vir_FADD_dest(c, rf(25), rf(4), rf(5));
   enter(next);
   store(rf(25));
   schedule();

   EXPECT_EQ(count("fadd rf25"), 1);
}
