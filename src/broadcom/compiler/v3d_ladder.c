/* SPDX-License-Identifier: MIT */

/* What V3D's ladder of compile strategies and the NIR scheduler tell each other.
 *
 * The scheduler learns the real size of the register file and of the TMU's queue. The ladder learns
 * the pressure of the scheduled shader: it generates no code for an attempt that cannot be the one
 * it keeps, and lets none spill that need not. Nothing here writes to the compile but its NIR:
 * vir.c carries out each request.
 */

#include "v3d_ladder.h"

#include "compiler/nir/check/nir_schedule_check.h"
#include "compiler/nir/sched/loops.h"
#include "compiler/nir/sched/motion.h"
#include "compiler/nir/sched/offsets.h"
#include "compiler/nir/sched/prices.h"
#include "sched/nir_shader.h"

/* The hardware's. The accumulators are r0 to r4: only a uniform can use r5. */
#define REGISTERS_AT_TWO_THREADS 64
#define ACCUMULATORS             5
#define TMU_FIFO_WORDS           16
/* Of the three instructions of a switch, those that a run of lookups typically leaves empty. */
#define IDLE_SWITCH_SLOTS 1

/* In the VPM, system values come first and attributes follow, as wide as they are used. */
static void
locate_inputs(struct v3d_ladder *ladder, const struct v3d_compile *c)
{
   unsigned widths[ARRAY_SIZE(ladder->input_addresses)] = {0};
   nir_foreach_shader_in_variable(var, c->s)
   {
      const unsigned end = var->data.location_frac + glsl_get_components(var->type);
      if (var->data.driver_location < ARRAY_SIZE(widths))
         widths[var->data.driver_location] = MAX2(widths[var->data.driver_location], end);
   }

   unsigned address = BITSET_TEST(c->s->info.system_values_read, SYSTEM_VALUE_INSTANCE_ID) +
                      BITSET_TEST(c->s->info.system_values_read, SYSTEM_VALUE_BASE_INSTANCE) +
                      BITSET_TEST(c->s->info.system_values_read, SYSTEM_VALUE_VERTEX_ID);
   for (unsigned i = 0; i < ARRAY_SIZE(widths); i++) {
      ladder->input_addresses[i] = address;
      address += widths[i];
   }
   ladder->target.input_addresses = ladder->input_addresses;
   ladder->target.input_count = ARRAY_SIZE(widths);
}

/* The words that the instruction puts in the TMU's input FIFO, if they can be over four. */
static unsigned
operand_words(nir_instr *instr)
{
   if (instr->type == nir_instr_type_tex) {
      const nir_tex_instr *tex = nir_instr_as_tex(instr);
      unsigned words = 0;
      for (unsigned i = 0; i < tex->num_srcs; i++) {
         if (tex->src[i].src_type == nir_tex_src_coord)
            words += tex->coord_components;
         else
            words +=
               tex->src[i].src_type != nir_tex_src_offset || !nir_src_is_const(tex->src[i].src);
      }
      return words;
   }
   if (instr->type != nir_instr_type_intrinsic)
      return 0;

   const nir_intrinsic_instr *intr = nir_instr_as_intrinsic(instr);
   switch (intr->intrinsic) {
   case nir_intrinsic_store_ssbo:
   case nir_intrinsic_store_global:
   case nir_intrinsic_store_shared:
   case nir_intrinsic_store_scratch:
      return 1 + util_bitcount(nir_intrinsic_write_mask(intr));
   case nir_intrinsic_image_store:
      return nir_image_intrinsic_coord_components(intr) + nir_intrinsic_src_components(intr, 3);
   case nir_intrinsic_image_atomic_swap:
      return nir_image_intrinsic_coord_components(intr) + 2;
   default:
      return 0;
   }
}

/* V3D halves the threads on meeting a lookup too long for one thread's share of the FIFO. To do so
 * at the start gives the whole shader the registers and the batches of two threads.
 */
static unsigned
possible_threads(struct v3d_ladder *ladder, const struct v3d_compile *c)
{
   nir_foreach_block (block, nir_shader_get_entrypoint(c->s)) {
      nir_foreach_instr (instr, block) {
         if (c->threads == 2 || operand_words(instr) <= TMU_FIFO_WORDS / c->threads)
            continue;

         ladder->has_wide_stores =
            !ladder->keeps_wide_stores && nir_sched_offset_of(instr) && nir_sched_may_rewrite(c->s);
         if (!ladder->has_wide_stores)
            return 2;
      }
   }
   return c->threads;
}

static unsigned
capacity(const struct nir_sched_target *target)
{
   return target->registers + target->accumulators;
}

static void
describe_target(struct v3d_ladder *ladder, const struct v3d_compile *c, unsigned threads)
{
   assert(threads == 2 || threads == 4);
   const unsigned registers = REGISTERS_AT_TWO_THREADS * 2 / threads;
   if (registers != ladder->target.registers)
      ladder->overflowed_excess = 0;

   ladder->target = (struct nir_sched_target){
      .registers = registers,
      .accumulators = c->devinfo->has_accumulators ? ACCUMULATORS : 0,
      .threads = threads,
      .batch_lookups = c->disable_tmu_pipelining ? 1 : MAX_TMU_QUEUE_SIZE,
      .batch_words = TMU_FIFO_WORDS / threads,
   };
   if (c->max_tmu_spills == 0)
      ladder->target.useless_pressure = capacity(&ladder->target) + 1;
   if (c->s->info.stage == MESA_SHADER_VERTEX)
      locate_inputs(ladder, c);
}

unsigned
v3d_ladder_begin(struct v3d_ladder *ladder, const struct v3d_compile *c,
                 nir_schedule_options *options)
{
   ladder->has_wide_stores = false;
   ladder->stock = sched_is_stock(SCHED_PASS_NIR, sched_shader_of(c->s));
   if (ladder->stock)
      return c->threads;

   describe_target(ladder, c, possible_threads(ladder, c));
   options->target = &ladder->target;
   return ladder->target.threads;
}

static uint64_t
time_of_batches(uint64_t batches, unsigned threads)
{
   const struct sched_work work = {
      .issue = batches * IDLE_SWITCH_SLOTS,
      .memory = batches * NIR_SCHED_LOOKUP_LATENCY,
   };
   return sched_estimate(work, (struct sched_occupancy){threads, 1});
}

/* Half the threads hide half as much, but each has twice the FIFO. */
static bool
four_threads_pay(const struct nir_sched_target *target)
{
   return target->peak_pressure < target->registers &&
          time_of_batches(target->batches, 4) <= time_of_batches(target->fewest_double_batches, 2);
}

static void
settle_wide_stores(struct v3d_ladder *ladder, const struct v3d_compile *c,
                   const nir_schedule_options *options)
{
   if (four_threads_pay(&ladder->target)) {
      nir_sched_split_wide_stores(c->s);
   } else {
      ladder->has_wide_stores = false;
      ladder->keeps_wide_stores = true;
      describe_target(ladder, c, 2);
      NIR_PASS(_, c->s, nir_schedule_checked, options);
   }
}

static void
sink(const struct v3d_compile *c, const nir_schedule_options *options)
{
   const struct nir_sched_target *target = options->target;
   const struct nir_sched_room room = {
      .pass = SCHED_PASS_NIR,
      .registers = target->registers - NIR_SCHED_WORKING_ROOM,
      .useless_pressure = c->max_tmu_spills == 0 ? capacity(target) : UINT_MAX,
   };
   bool sunk = false;
   NIR_PASS(sunk, c->s, nir_sched_sink, &room);
   if (sunk)
      NIR_PASS(_, c->s, nir_schedule_checked, options);
}

unsigned
v3d_ladder_revise(struct v3d_ladder *ladder, const struct v3d_compile *c,
                  const nir_schedule_options *options)
{
   if (ladder->stock)
      return c->threads;

   if (ladder->has_wide_stores)
      settle_wide_stores(ladder, c, options);
   if (ladder->target.peak_pressure > capacity(&ladder->target))
      sink(c, options);
   return ladder->target.threads;
}

static bool
may_fit(const struct v3d_ladder *ladder, unsigned peak)
{
   return ladder->target.peak_pressure <= peak &&
          (!ladder->overflowed_excess || ladder->target.excess < ladder->overflowed_excess);
}

/* Where it may, the allocator spills a long-lived value to memory sooner than reload a much-used
 * uniform. Forbidding that to a shader that fits makes it reload them all first. Until an attempt
 * has compiled, this wants a margin, and the last one takes no chance at all.
 *
 * Accumulators do not count as room. Instructions pair through them, so a shader that fits only by
 * filling them loses more than a few spills would cost.
 */
static bool
should_forbid_spills(const struct v3d_ladder *ladder, const struct v3d_compile *c)
{
   if (c->max_tmu_spills == 0 || ladder->needs_spills)
      return false;
   if (ladder->compiled)
      return may_fit(ladder, ladder->target.registers);
   return !c->fallback_scheduler && may_fit(ladder, ladder->target.registers - 1);
}

static bool
is_futile(const struct v3d_ladder *ladder, const struct v3d_compile *c)
{
   if (c->max_tmu_spills == 0)
      return !may_fit(ladder, capacity(&ladder->target));
   return ladder->compiled && ladder->target.excess > 0 &&
          ladder->target.excess >= ladder->compiled_excess;
}

static enum v3d_ladder_request
choose_request(const struct v3d_ladder *ladder, const struct v3d_compile *c)
{
   const struct nir_sched_target *target = &ladder->target;
   if (should_forbid_spills(ladder, c))
      return V3D_LADDER_FORBID_SPILLS;
   if (is_futile(ladder, c))
      return V3D_LADDER_STOP;
   if (c->max_tmu_spills == 0 || target->peak_pressure <= target->registers)
      return V3D_LADDER_GO_ON;

   const unsigned fills = nir_sched_split(c->s, target->registers - NIR_SCHED_WORKING_ROOM);
   if (fills)
      nir_trivialize_registers(c->s);

   /* The allocator moves a fill to before the TMU sequence that it falls in, and cannot spill the
    * result. With more fills than lookups, a long sequence has too many of those, and saves little.
    */
   return fills > target->lookups && target->lookups > MAX_TMU_QUEUE_SIZE
             ? V3D_LADDER_NO_TMU_PIPELINING
             : V3D_LADDER_GO_ON;
}

enum v3d_ladder_request
v3d_ladder_prepare(struct v3d_ladder *ladder, const struct v3d_compile *c)
{
   const struct nir_sched_target *target = &ladder->target;
   ladder->request = ladder->stock ? V3D_LADDER_GO_ON : choose_request(ladder, c);
   ladder->retry_lookups = ladder->request == V3D_LADDER_STOP && target->lookups > 0 &&
                           target->base_pressure <= capacity(target);
   assert(ladder->request != V3D_LADDER_STOP || ladder->compiled || !c->fallback_scheduler);
   return ladder->request;
}

void
v3d_ladder_end(struct v3d_ladder *ladder, const struct v3d_compile *c)
{
   assert(ladder->request != V3D_LADDER_STOP);
   const uint64_t excess = ladder->target.excess;
   if (c->compilation_result == V3D_COMPILATION_SUCCEEDED) {
      ladder->compiled_excess = ladder->compiled ? MIN2(ladder->compiled_excess, excess) : excess;
      ladder->compiled = true;
   } else if (c->max_tmu_spills == 0) {
      /* The next strategy differs least from this one, so it gets the two threads. */
      ladder->keeps_wide_stores |= ladder->has_wide_stores;
      ladder->retry_lookups |= ladder->has_wide_stores;
      ladder->overflowed_excess = excess;
      ladder->needs_spills |= ladder->request == V3D_LADDER_FORBID_SPILLS;
   }
}
