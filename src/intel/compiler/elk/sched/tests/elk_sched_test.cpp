/* SPDX-License-Identifier: MIT */

/* Schedules programs from fs_builder through elk's own entry points, with the checker on. */

#include <memory>
#include <string>
#include <vector>

#include <gtest/gtest.h>

#include "check/elk_check.h"
#include "compiler/nir/nir_builder.h"
#include "elk_cfg.h"
#include "elk_fs_builder.h"
#include "sched/block.h"
#include "sched/spiller.h"

namespace {

using testing::IsSubstring;

class elk_sched : public testing::Test {
protected:
   void SetUp() override
   {
      unsetenv("MESA_SCHED_POLICY");
      unsetenv("MESA_SCHED_DEBUG");
      memory = ralloc_context(NULL);
      use_generation(7);
   }

   void TearDown() override
   {
      v.reset();
      ralloc_free(memory);
   }

   /* Starts an empty SIMD8 fragment shader. */
   void use_generation(int generation)
   {
      auto *devinfo = rzalloc(memory, intel_device_info);
      devinfo->ver = generation;
      devinfo->verx10 = 10 * generation;
      auto *compiler = rzalloc(memory, elk_compiler);
      compiler->devinfo = devinfo;
      elk_init_isa_info(&compiler->isa, devinfo);

      elk_compile_params params = {};
      params.mem_ctx = memory;
      static const nir_shader_compiler_options options = {};
      nir_shader *nir =
         nir_builder_init_simple_shader(MESA_SHADER_FRAGMENT, &options, "test").shader;
      ralloc_steal(memory, nir);
      v = std::make_unique<elk_fs_visitor>(compiler, &params, nullptr,
                                           &rzalloc(memory, union elk_any_prog_data)->base, nir, 8,
                                           false, false);
      v->first_non_payload_grf = 2;
   }

   elk::fs_builder bld()
   {
      return elk::fs_builder(v.get(), 8).at_end();
   }

   elk_fs_reg temporary(unsigned registers = 1)
   {
      return bld().vgrf(ELK_REGISTER_TYPE_F, registers);
   }

   elk_fs_inst *fresh()
   {
      return bld().MOV(temporary(), elk_imm_f(1));
   }

   elk_fs_inst *add(const elk_fs_reg &a, const elk_fs_reg &b)
   {
      return bld().ADD(temporary(), a, b);
   }

   elk_fs_inst *texture()
   {
      elk_fs_inst *inst = bld().emit(ELK_SHADER_OPCODE_TEX, temporary(4));
      inst->size_written = 4 * REG_SIZE;
      inst->mlen = 1;
      return inst;
   }

   elk_fs_inst *load_constant(const elk_fs_reg &slot)
   {
      return bld().exec_all().group(1, 0).MOV(slot, elk_imm_f(2));
   }

   std::vector<elk_fs_reg> fresh_values(unsigned count)
   {
      std::vector<elk_fs_reg> values;
      while (values.size() < count)
         values.push_back(fresh()->dst);
      return values;
   }

   elk_fs_reg sum(const std::vector<elk_fs_reg> &terms)
   {
      elk_fs_reg total = terms[0];
      for (size_t i = 1; i < terms.size(); i++)
         total = add(total, terms[i])->dst;
      return total;
   }

   void schedule(instruction_scheduler_mode mode)
   {
      if (!v->cfg)
         v->calculate_cfg();
      elk_schedule_snapshot snapshot(v.get());
      v->schedule_instructions_pre_ra(v->prepare_scheduler(memory), mode);
      fault = snapshot.compare().rule;
   }

   unsigned peak_after(instruction_scheduler_mode mode)
   {
      schedule(mode);
      EXPECT_STREQ(fault, nullptr);
      return v->compute_max_register_pressure();
   }

   std::string log_of(const char *debug, instruction_scheduler_mode mode)
   {
      setenv("MESA_SCHED_DEBUG", debug, 1);
      testing::internal::CaptureStderr();
      schedule(mode);
      return testing::internal::GetCapturedStderr();
   }

   static bool precedes(const elk_fs_inst *first, const elk_fs_inst *second)
   {
      for (auto *node = first->next; node; node = node->next) {
         if (node == second)
            return true;
      }
      return false;
   }

   void *memory = nullptr;
   std::unique_ptr<elk_fs_visitor> v;
   const char *fault = nullptr;
};

TEST_F(elk_sched, each_mode_works_to_a_lower_limit)
{
   unsigned last_peak = ELK_MAX_GRF;
   for (auto mode : {SCHEDULE_PRE, SCHEDULE_PRE_NON_LIFO, SCHEDULE_NONE, SCHEDULE_PRE_LIFO}) {
      use_generation(7);
      std::vector<elk_fs_reg> texels;
      while (texels.size() < 50)
         texels.push_back(texture()->dst);
      sum(texels);

      const unsigned peak = peak_after(mode);
      EXPECT_LT(peak, last_peak);
      last_peak = peak;
   }
   EXPECT_LE(last_peak, 9u); /* the first two texels and their sum */
}

TEST_F(elk_sched, spare_registers_hide_latency)
{
   elk_fs_inst *first_use = add(texture()->dst, elk_imm_f(1));
   elk_fs_inst *second = texture();
   add(second->dst, first_use->dst);

   peak_after(SCHEDULE_PRE);
   EXPECT_TRUE(precedes(second, first_use));
}

TEST_F(elk_sched, arithmetic_fills_the_wait_for_a_busy_unit)
{
   elk_fs_inst *first = texture(), *second = texture();
   add(first->dst, second->dst);
   elk_fs_inst *filler = fresh();

   peak_after(SCHEDULE_PRE);
   EXPECT_TRUE(precedes(first, filler));
   EXPECT_TRUE(precedes(filler, second));
}

TEST_F(elk_sched, a_lookup_from_an_earlier_block_is_waited_for_last)
{
   const elk_fs_reg texel = texture()->dst;
   bld().IF(ELK_PREDICATE_NORMAL);
   elk_fs_inst *reader = add(texel, elk_imm_f(1));
   add(reader->dst, elk_imm_f(1));
   elk_fs_inst *filler = fresh();
   bld().emit(ELK_OPCODE_ENDIF);

   peak_after(SCHEDULE_PRE);
   EXPECT_TRUE(precedes(filler, reader));
}

/* Mesa's scheduler expects a texel after 200 cycles, and would put the reader there. */
TEST_F(elk_sched, a_lookup_keeps_its_cover_after_allocation)
{
   const auto grf = [](unsigned nr) { return elk_fs_reg(VGRF, nr, ELK_REGISTER_TYPE_F); };
   texture()->dst = grf(10);
   elk_fs_inst *reader = bld().MOV(grf(20), grf(10)), *last = nullptr;
   for (unsigned i = 0; i < 40; i++)
      last = bld().ADD(grf(30), grf(30), elk_imm_f(1));

   v->grf_used = 31;
   v->calculate_cfg();
   v->schedule_instructions_post_ra();
   EXPECT_TRUE(precedes(last, reader));
}

/* Together they need 126 registers, which is over the first mode's limit. */
TEST_F(elk_sched, chains_that_the_input_has_side_by_side_stay_so)
{
   std::vector<elk_fs_reg> held[2];
   elk_fs_reg tips[2];
   elk_fs_inst *lookups[2][6];
   for (unsigned chain = 0; chain < 2; chain++) {
      held[chain] = fresh_values(59);
      tips[chain] = sum(held[chain]);
   }
   for (unsigned link = 0; link < 6; link++) {
      for (unsigned chain = 0; chain < 2; chain++) {
         elk_fs_inst *lookup = lookups[chain][link] = texture();
         lookup->resize_sources(1);
         lookup->src[0] = tips[chain];
         tips[chain] = lookup->dst;
      }
   }
   for (unsigned chain = 0; chain < 2; chain++) {
      held[chain].insert(held[chain].begin(), tips[chain]);
      sum(held[chain]);
   }

   peak_after(SCHEDULE_PRE);
   EXPECT_TRUE(precedes(lookups[0][0], lookups[1][1]));
   EXPECT_TRUE(precedes(lookups[1][0], lookups[0][1]));
}

TEST_F(elk_sched, one_batch_of_spills_lowers_every_peak)
{
   const std::vector<elk_fs_reg> first = fresh_values(150);
   sum(first);
   sum(fresh_values(150));
   v->calculate_cfg();

   elk_sched_spiller spiller(v.get(), true);
   for (unsigned i = 0; i < 8; i++)
      spiller.note(first[i].nr);
   /* The first sum's total becomes live where only spilled terms die, which costs one more. */
   EXPECT_EQ(spiller.next_batch().size(), 2 * (150u - 126) - 8 + 1);
   EXPECT_EQ(spiller.next_batch().size(), 2u);
}

TEST_F(elk_sched, only_a_lookup_that_a_loop_reads_first_is_awaited)
{
   const elk_fs_reg read_before = texture()->dst, read_inside = texture()->dst;
   const elk_fs_reg read_after = texture()->dst;
   add(read_before, read_before);
   bld().emit(ELK_OPCODE_DO);
   add(read_before, read_inside);
   bld().emit(ELK_OPCODE_WHILE)->predicate = ELK_PREDICATE_NORMAL;
   add(read_after, read_inside);
   v->calculate_cfg();

   elk_sched_program program;
   elk_sched_describe(v.get(), &program);
   EXPECT_EQ(program.blocks[0].awaited, std::vector<uint32_t>{1});
}

TEST_F(elk_sched, a_halt_goes_before_longer_work)
{
   elk_fs_inst *lookup = texture();
   sum({lookup->dst, lookup->dst, lookup->dst});
   elk_fs_inst *halt = bld().emit(ELK_OPCODE_HALT);

   peak_after(SCHEDULE_PRE);
   EXPECT_TRUE(precedes(halt, lookup));
}

TEST_F(elk_sched, a_filter_is_turned_round_so_that_its_texels_die)
{
   std::vector<elk_fs_reg> texels, sums;
   while (texels.size() < 40)
      texels.push_back(texture()->dst);
   while (sums.size() < 36)
      sums.push_back(sum(texels));
   sum(sums);

   EXPECT_LE(peak_after(SCHEDULE_PRE_LIFO), 36u + 9);
}

TEST_F(elk_sched, a_constant_may_pass_the_readers_of_its_neighbour)
{
   const elk_fs_reg pool = temporary();
   load_constant(component(pool, 0));
   elk_fs_inst *slow_reader = add(texture()->dst, component(pool, 0));
   elk_fs_inst *neighbour = load_constant(component(pool, 1));
   add(fresh()->dst, component(pool, 1));

   peak_after(SCHEDULE_PRE);
   EXPECT_TRUE(precedes(neighbour, slow_reader));
}

TEST_F(elk_sched, a_constant_waits_for_the_readers_of_its_own_slot)
{
   const elk_fs_reg slot = component(temporary(), 3);
   load_constant(slot);
   elk_fs_inst *slow_reader = add(texture()->dst, slot);
   elk_fs_inst *reload = load_constant(slot);
   add(fresh()->dst, slot);

   peak_after(SCHEDULE_PRE);
   EXPECT_TRUE(precedes(slow_reader, reload));
}

TEST_F(elk_sched, lifo_consumes_a_send_before_the_next_on_old_generations)
{
   for (int generation : {6, 7}) {
      use_generation(generation);
      elk_fs_inst *first = texture(), *second = texture();
      second->resize_sources(1);
      second->src[0] = first->dst;
      elk_fs_inst *consumer = add(first->dst, elk_imm_f(1));
      add(second->dst, consumer->dst);

      setenv("MESA_SCHED_POLICY", "elk=lifo", 1);
      peak_after(SCHEDULE_PRE);
      EXPECT_EQ(precedes(consumer, second), generation < 7);
   }
}

TEST_F(elk_sched, every_policy_is_legal_and_named_in_the_statistics)
{
   for (const char *policy : {"source", "goodman-hsu", "min-pressure", "critical-path",
                              "nearest-use", "sarkar", "lifo", "random"}) {
      use_generation(7);
      const elk_fs_reg total = sum(fresh_values(10));
      bld().CMP(bld().null_reg_f(), total, texture()->dst, ELK_CONDITIONAL_L);
      set_predicate(ELK_PREDICATE_NORMAL, bld().MOV(total, elk_imm_f(0)));

      setenv("MESA_SCHED_POLICY", policy, 1);
      EXPECT_PRED_FORMAT2(IsSubstring, std::string("policy=") + policy + ":1",
                          log_of("stats", SCHEDULE_PRE));
      EXPECT_STREQ(fault, nullptr) << policy;
      EXPECT_STREQ(elk_sched_mode_name(v.get(), SCHEDULE_PRE, "top-down"), policy);
   }
}

TEST_F(elk_sched, a_chain_is_proved_optimal)
{
   add(add(fresh()->dst, elk_imm_f(1))->dst, elk_imm_f(1));
   EXPECT_PRED_FORMAT2(IsSubstring, "pass=elk blocks=1 optimal=1", log_of("stats", SCHEDULE_NONE));
}

TEST_F(elk_sched, a_trace_shows_the_instructions)
{
   sum(fresh_values(2));
   EXPECT_PRED_FORMAT2(IsSubstring, "add(8) vgrf2", log_of("trace", SCHEDULE_NONE));
}

TEST_F(elk_sched, allocation_is_skipped_only_above_128_live_registers)
{
   for (unsigned count : {128, 129}) {
      use_generation(7);
      sum(fresh_values(count));
      v->calculate_cfg();
      EXPECT_EQ(elk_sched_may_allocate(v.get()), count == 128);
   }
}

TEST_F(elk_sched, values_that_cross_a_branch_are_beyond_any_order)
{
   for (bool branch : {false, true}) {
      use_generation(7);
      const std::vector<elk_fs_reg> values = fresh_values(140);
      if (branch) {
         bld().IF(ELK_PREDICATE_NORMAL);
         bld().emit(ELK_OPCODE_ENDIF);
      }
      sum(values);
      v->calculate_cfg();
      EXPECT_EQ(elk_sched_some_order_may_allocate(v.get()), !branch);
   }
}

#ifndef NDEBUG
TEST_F(elk_sched, the_checker_catches_the_illegal_policy)
{
   sum(fresh_values(50));
   setenv("MESA_SCHED_POLICY", "elk=illegal", 1);
   schedule(SCHEDULE_PRE);
   EXPECT_STREQ(fault, "vgrf-order");
}
#endif

} /* namespace */
