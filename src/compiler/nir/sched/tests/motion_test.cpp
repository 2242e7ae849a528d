/* SPDX-License-Identifier: MIT */

/* Sinking and splitting, and each rule of their checker. */

#include <functional>

#include "compiler/nir/check/nir_motion_check.h"
#include "compiler/nir/sched/motion.h"
#include "shader.h"

namespace {

nir_def *
load(Shader &s)
{
   return &s.intrinsic(nir_intrinsic_load_shared)->def;
}

nir_block *
here(Shader &s)
{
   return nir_cursor_current_block(s.b->cursor);
}

unsigned
count_operations(nir_block *block, nir_op op)
{
   unsigned count = 0;
   nir_foreach_instr (instr, block)
      count += instr->type == nir_instr_type_alu && nir_instr_as_alu(instr)->op == op;
   return count;
}

/* Ten values, which `make` derives from one, and a branch that reads them all with `use`. */
struct Crowd : Shader {
   using Step = std::function<nir_def *(Shader &, nir_def *)>;

   explicit Crowd(const Step &make = multiple, const Step &use = nullptr)
       : Shader(MESA_SHADER_VERTEX)
   {
      nir_def *base = load(*this);
      std::vector<nir_def *> values;
      for (unsigned i = 0; i < 10; i++)
         values.push_back(make(*this, base));
      nir_if *branch = nir_push_if(b, nir_ine_imm(b, base, 0));
      inside = here(*this);
      for (nir_def *value : values)
         output(use ? use(*this, value) : value);
      nir_pop_if(b, branch);
   }

   static nir_def *multiple(Shader &s, nir_def *base)
   {
      return nir_imul(s.b, base, s.number(3));
   }

   bool sink(unsigned registers, const char *policy = "best", unsigned useless = UINT_MAX)
   {
      const nir_sched_room room = {SCHED_PASS_NIR, registers, useless, nullptr};
      setenv("MESA_SCHED_POLICY", policy, true);
      setenv("MESA_SCHED_DEBUG", "check", true);
      const bool progress = nir_sched_sink(b->shader, &room);
      unsetenv("MESA_SCHED_DEBUG");
      unsetenv("MESA_SCHED_POLICY");
      return progress;
   }

   nir_block *inside;
};

/* The rule that `change` breaks, or "". */
std::string
verdict(Shader &s, const std::function<void()> &change)
{
   nir_motion_snapshot *before = nir_motion_take_snapshot(s.b->impl);
   change();
   const char *rule = nir_motion_compare(before).rule;
   ralloc_free(before);
   return rule ? rule : "";
}

nir_src *
stored(Shader &s, nir_def *value)
{
   s.output(value);
   return &nir_instr_as_intrinsic(s.last())->src[0];
}

} /* namespace */

TEST(Sink, GoesOnlyAsFarAsThePressureCallsFor)
{
   for (const unsigned registers : {11u, 6u, 1u}) {
      Crowd s;
      EXPECT_EQ(s.sink(registers), registers < 11);
      const unsigned sunk = 11 - registers;
      EXPECT_EQ(count_operations(s.inside, nir_op_imul), sunk);
      EXPECT_EQ(count_operations(nir_start_block(s.b->impl), nir_op_imul), 10 - sunk);
   }
}

TEST(Sink, ChangesNothingInVainOrUnderStockAndSource)
{
   Crowd s;
   EXPECT_FALSE(s.sink(0, "best", 0));
   EXPECT_FALSE(s.sink(1, "stock"));
   EXPECT_FALSE(s.sink(1, "source"));
   EXPECT_EQ(count_operations(s.inside, nir_op_imul), 0u);
}

TEST(Sink, KeepsWhatADerivativeReads)
{
   Crowd s(Crowd::multiple, [](Shader &s, nir_def *value) { return s.texture(value); });
   EXPECT_FALSE(s.sink(1));
}

TEST(Sink, KeepsWhatReadsARegister)
{
   Crowd s([](Shader &s, nir_def *base) {
      nir_def *reg = nir_decl_reg(s.b, 1, 32, 0);
      nir_store_reg(s.b, base, reg);
      return nir_imul(s.b, nir_load_reg(s.b, reg), base);
   });
   EXPECT_FALSE(s.sink(1));
}

TEST(Sink, KeepsLoadsUnlessIllegalWhichIsCaught)
{
   Crowd s([](Shader &s, nir_def *) { return load(s); });
   EXPECT_FALSE(s.sink(1));
#ifndef NDEBUG
   EXPECT_DEATH(s.sink(1, "illegal"), "sched check failed: nir: motion-anchor");
#endif
}

TEST(Sink, PrefersReadersOutsideLoops)
{
   Crowd s;
   nir_def *base = load(s);
   nir_def *hot = nir_fsin(s.b, base), *cold = nir_fcos(s.b, base);
   std::vector<nir_def *> held;
   for (unsigned i = 0; i < 10; i++)
      held.push_back(load(s));
   nir_loop *loop = nir_push_loop(s.b);
   nir_block *body = here(s);
   s.output(hot);
   nir_break_if(s.b, nir_ine_imm(s.b, load(s), 0));
   nir_pop_loop(s.b, loop);
   for (nir_def *value : held)
      s.output(nir_iadd(s.b, value, base));
   s.output(cold);

   EXPECT_TRUE(s.sink(13));
   EXPECT_EQ(count_operations(body, nir_op_fsin), 0u);
   EXPECT_EQ(count_operations(here(s), nir_op_fcos), 1u);
}

TEST(Sink, TrimsAResultThatIsHeldWhole)
{
   Shader s;
   nir_def *red = s.texture(s.value());
   nir_pop_if(s.b, nir_push_if(s.b, nir_ine_imm(s.b, load(s), 0)));
   s.output(red);
   const nir_sched_room room = {SCHED_PASS_NIR, 2, UINT_MAX, [](nir_instr *instr) {
                                   return instr->type == nir_instr_type_tex ? 4 : -1;
                                }};
   EXPECT_EQ(verdict(s, [&] { EXPECT_TRUE(nir_sched_sink(s.b->shader, &room)); }), "");
   EXPECT_EQ(count_operations(nir_start_block(s.b->impl), nir_op_iand), 1u);
}

TEST(Split, FillsOnceForARunOfUses)
{
   for (const unsigned registers : {16u, 4u}) {
      Shader s(MESA_SHADER_VERTEX);
      nir_def *far = load(s);
      std::vector<nir_def *> near;
      for (unsigned i = 0; i < 4; i++)
         near.push_back(load(s));
      for (nir_def *value : near)
         s.output(value);
      for (unsigned i = 0; i < 5; i++)
         s.output(far, i);

      const unsigned fills = registers == 4;
      EXPECT_EQ(verdict(s, [&] { EXPECT_EQ(nir_sched_split(s.b->shader, registers), fills); }), "");
      EXPECT_EQ(count_operations(here(s), nir_op_iand), fills);
      EXPECT_EQ(list_length(&far->uses), fills ? 2u : 5u);
   }
}

TEST(MotionCheck, AFormulaMayBeRepeatedOrCopiedButNotChanged)
{
   Shader s;
   nir_def *x = load(s), *y = load(s);
   nir_src *use = stored(s, nir_isub(s.b, x, y));
   s.b->cursor = nir_before_instr(s.last());
   const auto reading = [&](const std::function<nir_def *()> &make) {
      return verdict(s, [&] { nir_src_rewrite(use, make()); });
   };
   EXPECT_EQ(reading([&] { return nir_isub(s.b, x, nir_iand(s.b, y, y)); }), "");
   EXPECT_EQ(reading([&] { return nir_isub(s.b, y, x); }), "motion-operand");
   EXPECT_EQ(reading([&] { return nir_isub(s.b, y, nir_iand(s.b, x, y)); }), "motion-operand");
}

TEST(MotionCheck, AnAnchorStaysInItsPlace)
{
   Shader s;
   load(s);
   nir_instr *first = s.last();
   load(s);
   EXPECT_EQ(verdict(s, [&] { nir_instr_move(nir_after_block(here(s)), first); }), "motion-anchor");
   EXPECT_EQ(verdict(s, [&] { load(s); }), "motion-anchor");
}

TEST(MotionCheck, ADefinitionDominatesItsUses)
{
   Shader s;
   nir_def *x = s.value();
   nir_instr *definition = s.last();
   nir_if *branch = nir_push_if(s.b, nir_ine_imm(s.b, load(s), 0));
   nir_block *inside = here(s);
   nir_pop_if(s.b, branch);
   s.output(x);
   EXPECT_EQ(verdict(s, [&] { nir_instr_move(nir_after_block(inside), definition); }),
             "motion-dominance");
}

TEST(MotionCheck, ARegisterIsNotReadAgainAcrossAStore)
{
   Shader s;
   nir_def *reg = nir_decl_reg(s.b, 1, 32, 0);
   nir_store_reg(s.b, s.value(), reg);
   nir_def *old = nir_load_reg(s.b, reg);
   nir_store_reg(s.b, s.value(), reg);
   nir_src *use = stored(s, old);
   s.b->cursor = nir_before_instr(s.last());
   EXPECT_EQ(verdict(s, [&] { nir_src_rewrite(use, nir_load_reg(s.b, reg)); }), "motion-operand");
   EXPECT_EQ(verdict(s, [&] { nir_src_rewrite(use, nir_load_reg(s.b, reg)); }), "");
}

TEST(MotionCheck, NoNewValueLeavesALoop)
{
   Shader s;
   nir_loop *loop = nir_push_loop(s.b);
   nir_def *x = load(s), *result = nir_ineg(s.b, x);
   nir_jump(s.b, nir_jump_break);
   nir_pop_loop(s.b, loop);
   nir_src *use = stored(s, result);
   s.b->cursor = nir_before_instr(s.last());
   EXPECT_EQ(verdict(s, [&] { nir_src_rewrite(use, nir_ineg(s.b, x)); }), "motion-operand");
}

/* phi(start, phi + step), in the loop that the cursor is in. */
static nir_def *
counter(Shader &s, nir_loop *loop, nir_def *start, nir_def *step)
{
   nir_phi_instr *phi = nir_phi_instr_create(s.b->shader);
   nir_def_init(&phi->instr, &phi->def, 1, 32);
   nir_phi_instr_add_src(phi, nir_cf_node_as_block(nir_cf_node_prev(&loop->cf_node)), start);
   nir_phi_instr_add_src(phi, here(s), nir_iadd(s.b, &phi->def, step));
   nir_instr_insert(nir_before_block(here(s)), &phi->instr);
   return &phi->def;
}

TEST(MotionCheck, AnAddressMayBecomeACounterOfItsOwn)
{
   /* base + 4 * stride * i, where i starts at 1. */
   const auto rule = [](unsigned first_trip, unsigned shift, bool varies) {
      Shader s;
      nir_def *base = load(s), *stride = load(s), *one = nir_imm_int(s.b, 1);
      nir_def *start = nir_iadd(s.b, nir_imul_imm(s.b, stride, 4 * first_trip), base);
      nir_def *step = nir_ishl_imm(s.b, stride, shift);
      nir_loop *loop = nir_push_loop(s.b);
      nir_def *scaled = nir_imul(s.b, counter(s, loop, one, one), stride);
      nir_def *fresh = load(s);
      nir_src *use = stored(s, nir_iadd(s.b, base, nir_imul_imm(s.b, scaled, 4)));
      return verdict(s,
                     [&] { nir_src_rewrite(use, counter(s, loop, start, varies ? fresh : step)); });
   };
   EXPECT_EQ(rule(1, 2, false), "");
   EXPECT_EQ(rule(0, 2, false), "motion-operand");
   EXPECT_EQ(rule(1, 3, false), "motion-operand");
   EXPECT_EQ(rule(1, 2, true), "motion-anchor");
}
