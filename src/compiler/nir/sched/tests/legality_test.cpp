/* SPDX-License-Identifier: MIT */

/* Which instructions may pass each other, found by trying random orders. */

#include <random>

#include "shader.h"

namespace {

#define OP(name) nir_intrinsic_##name
/* Stands for a texture lookup in the tables. */
const nir_intrinsic_op TEXTURE = nir_num_intrinsics;

nir_instr *
emit(Shader &s, nir_intrinsic_op op)
{
   if (op != TEXTURE)
      return &s.intrinsic(op)->instr;
   s.texture(s.number());
   return s.last_texture;
}

const char *
name(nir_intrinsic_op op)
{
   return op == TEXTURE ? "tex" : nir_intrinsic_infos[op].name;
}

void
expect_swaps(bool expected, const std::vector<std::pair<nir_intrinsic_op, nir_intrinsic_op>> &pairs)
{
   for (auto [a, b] : pairs) {
      for (unsigned direction = 0; direction < 2; direction++, std::swap(a, b)) {
         Shader s;
         nir_instr *first = emit(s, a), *second = emit(s, b);
         EXPECT_EQ(s.can_swap(first, second), expected) << name(a) << " then " << name(b);
      }
   }
}

} /* namespace */

TEST(Legality, ConflictingAccessesKeepTheirOrder)
{
   expect_swaps(false, {
                          {OP(load_shared), OP(store_shared)},
                          {OP(load_shared), OP(shared_atomic)},
                          {OP(store_shared), OP(shared_atomic_swap)},
                          {OP(load_shared), OP(barrier)},
                          {OP(load_scratch), OP(store_scratch)},
                          {OP(load_ssbo), OP(store_ssbo)},
                          {OP(load_ssbo), OP(image_store)},
                          {OP(load_global), OP(ssbo_atomic)},
                          {OP(atomic_counter_read), OP(atomic_counter_inc)},
                          {TEXTURE, OP(image_store)},
                          {TEXTURE, OP(barrier)},
                          {TEXTURE, OP(load_tlb_color_brcm)},
                          {OP(store_output), OP(store_output)},
                          {OP(store_output), OP(load_output)},
                          {OP(store_output), OP(emit_vertex)},
                          {OP(store_output), OP(store_per_vertex_output)},
                          {OP(emit_vertex), OP(end_primitive)},
                          {OP(shader_clock), OP(load_ssbo)},
                       });
}

TEST(Legality, NothingThatSeesTheLanesCrossesADiscard)
{
   for (const nir_intrinsic_op discard : {OP(terminate), OP(demote_if)}) {
      for (const nir_intrinsic_op other :
           {TEXTURE, OP(ddx), OP(ddy_fine), OP(store_output), OP(store_ssbo), OP(load_ssbo),
            OP(store_scratch), OP(load_helper_invocation), OP(load_sample_mask_in), OP(ballot),
            OP(load_interpolated_input), OP(load_barycentric_centroid), OP(terminate_if)})
         expect_swaps(false, {{discard, other}});
   }
}

TEST(Legality, IndependentAccessesMayPass)
{
   expect_swaps(true, {
                         {OP(load_ssbo), OP(load_ssbo)},
                         {OP(load_shared), OP(store_ssbo)},
                         {OP(store_scratch), OP(store_shared)},
                         {OP(load_ubo), OP(store_ssbo)},
                         {TEXTURE, OP(image_load)},
                         {TEXTURE, OP(store_shared)},
                         {OP(ddx), OP(store_output)},
                      });
}

TEST(Legality, VolatileAndCoherentLoadsKeepTheirOrder)
{
   for (const gl_access_qualifier access : {ACCESS_VOLATILE, ACCESS_COHERENT}) {
      Shader s;
      nir_intrinsic_instr *first = s.intrinsic(OP(load_ssbo)), *second = s.intrinsic(OP(load_ssbo));
      nir_intrinsic_set_access(first, access);
      nir_intrinsic_set_access(second, access);
      EXPECT_FALSE(s.can_swap(&first->instr, &second->instr));
   }
}

TEST(Legality, OutputStoresPassOnlyWhenTheirSlotsAreKnownToDiffer)
{
   for (const bool indirect : {false, true}) {
      Shader s(MESA_SHADER_VERTEX);
      s.output(s.number(), 3);
      nir_instr *first = s.last();
      s.intrinsic(OP(store_output), {s.number(), indirect ? s.value() : s.number(2)});
      EXPECT_EQ(s.can_swap(first, s.last()), !indirect);
   }
}

TEST(Legality, InputsOrderWithOutputsOnlyWhereTheyShareMemory)
{
   for (const bool shared : {false, true}) {
      for (const bool store_first : {false, true}) {
         Shader s(MESA_SHADER_VERTEX);
         s.options.stages_with_shared_io_memory = shared ? 1u << MESA_SHADER_VERTEX : 0;
         nir_instr *first = emit(s, store_first ? OP(store_output) : OP(load_input));
         nir_instr *second = emit(s, store_first ? OP(load_input) : OP(store_output));
         EXPECT_EQ(s.can_swap(first, second), !shared);
      }
   }
}

TEST(Legality, TheCallbackAddsToTheBuiltInOrder)
{
   const auto callback = [](nir_intrinsic_instr *intr, nir_schedule_dependency *dependency,
                            void *) {
      dependency->klass = intr->intrinsic == OP(load_ssbo) ? 7 : 1;
      dependency->type = intr->intrinsic == OP(load_ubo)
                            ? nir_schedule_dependency::NIR_SCHEDULE_WRITE_DEPENDENCY
                            : nir_schedule_dependency::NIR_SCHEDULE_READ_DEPENDENCY;
      return true;
   };
   const auto swaps = [&](nir_intrinsic_op a, nir_intrinsic_op b) {
      Shader s;
      s.options.intrinsic_cb = callback;
      nir_instr *first = emit(s, a), *second = emit(s, b);
      return s.can_swap(first, second);
   };
   EXPECT_FALSE(swaps(OP(load_uniform), OP(load_ubo)));
   EXPECT_FALSE(swaps(OP(load_ubo), OP(load_input)));
   EXPECT_FALSE(swaps(OP(load_shared), OP(store_shared)));
   EXPECT_TRUE(swaps(OP(load_uniform), OP(load_input)));
   EXPECT_TRUE(swaps(OP(load_ssbo), OP(load_ubo)));
}

TEST(Legality, IndirectRegisterAccessOrdersWithDirect)
{
   Shader s;
   nir_def *array = nir_decl_reg(s.b, 1, 32, 4);
   s.intrinsic(OP(store_reg_indirect), {s.value(), array, s.value()});
   nir_instr *indirect_store = s.last();
   s.intrinsic(OP(store_reg), {s.value(), array});
   nir_instr *store = s.last();
   s.intrinsic(OP(load_reg_indirect), {array, s.value()});
   nir_instr *indirect_load = s.last();

   EXPECT_FALSE(s.can_swap(indirect_store, store));
   EXPECT_FALSE(s.can_swap(store, indirect_load));
}

TEST(Legality, ALoadWhoseRegisterIsOverwrittenStaysBeforeTheStore)
{
   Shader s;
   nir_def *reg = nir_decl_reg(s.b, 1, 32, 0);
   nir_def *old = nir_load_reg(s.b, reg);
   nir_instr *load = s.last();
   nir_store_reg(s.b, s.value(), reg);
   nir_instr *store = s.last();
   s.output(old);
   EXPECT_FALSE(s.can_swap(load, store));
}

TEST(Legality, PhisStayFirstAndJumpsLast)
{
   Shader s;
   nir_push_loop(s.b);
   nir_push_if(s.b, nir_flt(s.b, s.value(), s.value()));
   nir_def *then_value = s.value();
   nir_push_else(s.b, nullptr);
   nir_def *else_value = s.value();
   nir_pop_if(s.b, nullptr);
   nir_def *merged = nir_if_phi(s.b, then_value, else_value);
   nir_instr *phi = s.last();
   nir_fadd(s.b, s.value(), merged);
   s.number();
   nir_jump(s.b, nir_jump_break);
   nir_instr *jump = s.last();
   nir_pop_loop(s.b, nullptr);

   for (unsigned seed = 0; seed < 8; seed++) {
      s.schedule("random:" + std::to_string(seed));
      EXPECT_EQ(nir_block_first_instr(phi->block), phi);
      EXPECT_EQ(nir_block_last_instr(phi->block), jump);
      nir_validate_shader(s.b->shader, "after scheduling");
   }
}

/* No intrinsic with a side effect may go unclassified, whatever a release adds. */
TEST(Legality, EverySideEffectOrdersWithADiscard)
{
   for (unsigned i = 0; i < nir_num_intrinsics; i++) {
      const nir_intrinsic_op op = static_cast<nir_intrinsic_op>(i);
      if ((nir_intrinsic_infos[op].flags & NIR_INTRINSIC_CAN_ELIMINATE) || op == OP(store_reg) ||
          op == OP(store_reg_indirect))
         continue;
      Shader s;
      nir_instr *first = emit(s, op), *second = emit(s, OP(terminate));
      EXPECT_FALSE(s.can_swap(first, second)) << name(op);
   }
}

static void
emit_random_code(Shader &s, std::mt19937 &generator, const std::vector<nir_def *> &registers,
                 std::vector<nir_def *> values, unsigned depth)
{
   const std::vector<nir_intrinsic_op> others = {
      OP(load_shared), OP(store_shared), OP(load_ssbo),    OP(store_ssbo),   OP(load_ubo),
      OP(load_input),  OP(load_output),  OP(load_uniform), OP(terminate_if), OP(ddx),
      OP(barrier),     OP(image_store),  OP(emit_vertex),
   };
   const auto any = [&](const auto &from) { return from[generator() % from.size()]; };

   for (unsigned steps = generator() % 80; steps > 0; steps--) {
      nir_def *x = generator() % 2 ? values.back() : any(values), *y = any(values),
              *z = any(values);
      const unsigned kind = generator() % 40;
      if (kind < 8) {
         values.push_back(kind % 2 ? nir_fadd(s.b, x, y) : nir_fmul(s.b, x, y));
      } else if (kind < 11) {
         nir_def *condition = nir_flt(s.b, x, y);
         values.push_back(nir_bcsel(s.b, condition, y, z));
         values.push_back(nir_bcsel(s.b, condition, values.back(), x));
      } else if (kind < 15) {
         values.push_back(nir_fabs(s.b, nir_channel(s.b, nir_vec2(s.b, x, y), kind % 2)));
      } else if (kind < 20) {
         values.push_back(nir_load_reg(s.b, any(registers)));
      } else if (kind < 25) {
         nir_store_reg(s.b, x, any(registers));
      } else if (kind < 29) {
         values.push_back(s.texture(x));
      } else if (kind < 32) {
         s.output(x, kind % 3);
      } else if (kind < 38 || depth == 0) {
         nir_intrinsic_instr *intr = s.intrinsic(any(others));
         if (nir_intrinsic_infos[intr->intrinsic].has_dest)
            values.push_back(&intr->def);
      } else {
         nir_loop *loop = kind % 2 ? nir_push_loop(s.b) : nullptr;
         nir_push_if(s.b, nir_flt(s.b, x, y));
         emit_random_code(s, generator, registers, values, depth - 1);
         if (loop)
            nir_jump(s.b, nir_jump_break);
         nir_pop_if(s.b, nullptr);
         if (loop)
            nir_pop_loop(s.b, loop);
      }
   }
}

TEST(Legality, RandomShadersPassTheCheckerUnderEveryPolicy)
{
   for (unsigned seed = 0; seed < 150 && !HasFailure(); seed++) {
      for (const char *policy : {"best", "min-pressure", "sarkar", "critical-path", "random"}) {
         SCOPED_TRACE(seed);
         Shader s(seed % 2 ? MESA_SHADER_FRAGMENT : MESA_SHADER_VERTEX);
         s.options.stages_with_shared_io_memory = 1u << MESA_SHADER_VERTEX;
         s.options.threshold = static_cast<int>(seed % 20) - 1;
         s.options.fallback = seed % 7 == 0;
         std::mt19937 generator(seed);
         emit_random_code(s, generator, {nir_decl_reg(s.b, 1, 32, 0), nir_decl_reg(s.b, 1, 32, 0)},
                          {s.value(), s.number()}, 2);

         const unsigned count = s.count_instructions();
         s.schedule(policy);
         EXPECT_EQ(s.count_instructions(), count);
      }
   }
}
