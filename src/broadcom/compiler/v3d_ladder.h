/* SPDX-License-Identifier: MIT */

/* What V3D's ladder of compile strategies and the NIR scheduler tell each other.
 *
 * The scheduler learns the real size of the register file and of the TMU's queue. The ladder learns
 * the pressure of the scheduled shader: it generates no code for an attempt that cannot be the one
 * it keeps, and lets none spill that need not. Mesa's own scheduler reports no pressure, so under
 * the policy `stock` none of this happens.
 */

#ifndef V3D_LADDER_H
#define V3D_LADDER_H

#include "compiler/nir/check/nir_schedule_check.h"
#include "compiler/nir/sched/motion.h"
#include "compiler/nir/sched/target.h"
#include "sched/nir_shader.h"
#include "v3d_compiler.h"

#define V3D_LADDER_REGISTERS_AT_TWO_THREADS 64
/* r0 to r4. Only a uniform can use r5. */
#define V3D_LADDER_ACCUMULATORS   5
#define V3D_LADDER_TMU_FIFO_WORDS 16
/* How far the scheduler's estimate may be above the truth. */
#define V3D_LADDER_ESTIMATE_SLACK 1
/* What a block needs for its own work, and a shader that spills for its addresses and fills. */
#define V3D_LADDER_WORKING_ROOM 12
#define V3D_LADDER_SPILL_ROOM   6

/* Starts zeroed, and lasts for all attempts at one shader. */
struct v3d_ladder {
   bool stock;
   struct nir_sched_target target;
   unsigned input_addresses[V3D_MAX_VS_INPUTS / 4];

   /* The lowest excess with which this many registers have proved too few, or 0. */
   uint64_t overflowed_excess;
   /* The lowest excess among the attempts that compiled, with spills. */
   bool compiled;
   uint64_t compiled_excess;
   bool gambling;    /* this attempt is forbidden the spills that its strategy allows */
   bool gamble_lost; /* an earlier one was, and failed */
};

/* In the VPM, system values come first and attributes follow, as wide as they are used. */
static inline void
v3d_ladder_locate_inputs(struct v3d_ladder *ladder, const struct v3d_compile *c)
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
static inline unsigned
v3d_ladder_operand_words(nir_instr *instr)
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
 * now gives the whole shader the registers and the batches of two threads.
 */
static inline void
v3d_ladder_settle_threads(struct v3d_compile *c)
{
   nir_foreach_block (block, nir_shader_get_entrypoint(c->s)) {
      nir_foreach_instr (instr, block) {
         if (c->threads > 2 &&
             v3d_ladder_operand_words(instr) > V3D_LADDER_TMU_FIFO_WORDS / c->threads)
            c->threads = 2;
      }
   }
}

static inline unsigned
v3d_ladder_capacity(const struct v3d_ladder *ladder)
{
   return ladder->target.registers + ladder->target.accumulators;
}

static inline void
v3d_ladder_describe(struct v3d_ladder *ladder, struct v3d_compile *c, nir_schedule_options *options)
{
   ladder->stock = sched_is_stock(SCHED_PASS_NIR, sched_shader_of(c->s));
   if (ladder->stock)
      return;

   v3d_ladder_settle_threads(c);
   const unsigned registers = V3D_LADDER_REGISTERS_AT_TWO_THREADS * 2 / MAX2(c->threads, 2);
   if (registers != ladder->target.registers)
      ladder->overflowed_excess = 0;

   ladder->target = (struct nir_sched_target){
      .registers = registers,
      .accumulators = c->devinfo->has_accumulators ? V3D_LADDER_ACCUMULATORS : 0,
      .batch_lookups = c->disable_tmu_pipelining ? 1 : MAX_TMU_QUEUE_SIZE,
      .batch_words = V3D_LADDER_TMU_FIFO_WORDS / c->threads,
   };
   if (c->max_tmu_spills == 0)
      ladder->target.useless_pressure = v3d_ladder_capacity(ladder) + V3D_LADDER_ESTIMATE_SLACK + 1;
   if (c->s->info.stage == MESA_SHADER_VERTEX)
      v3d_ladder_locate_inputs(ladder, c);
   options->target = &ladder->target;

   /* The scheduler sorts these loads as far as there is room, where V3D's pass would overflow. */
   c->disable_constant_ubo_load_sorting = true;
}

static inline bool
v3d_ladder_may_fit(const struct v3d_ladder *ladder, unsigned peak)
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
static inline bool
v3d_ladder_should_forbid_spills(const struct v3d_ladder *ladder, const struct v3d_compile *c)
{
   if (ladder->gamble_lost)
      return false;
   if (ladder->compiled)
      return v3d_ladder_may_fit(ladder, ladder->target.registers);
   return !c->fallback_scheduler && v3d_ladder_may_fit(ladder, ladder->target.registers - 1);
}

static inline bool
v3d_ladder_attempt_is_futile(const struct v3d_ladder *ladder, const struct v3d_compile *c)
{
   if (c->max_tmu_spills == 0)
      return !v3d_ladder_may_fit(ladder, v3d_ladder_capacity(ladder) + V3D_LADDER_ESTIMATE_SLACK);
   return ladder->compiled && ladder->target.excess > 0 &&
          ladder->target.excess >= ladder->compiled_excess;
}

/* Decides whether to generate code for the scheduled shader, and whether it may then spill. */
static inline bool
v3d_ladder_admit(struct v3d_ladder *ladder, struct v3d_compile *c)
{
   ladder->gambling = c->max_tmu_spills != 0 && v3d_ladder_should_forbid_spills(ladder, c);
   if (ladder->gambling)
      c->max_tmu_spills = 0;
   return !v3d_ladder_attempt_is_futile(ladder, c);
}

static inline void
v3d_ladder_record(struct v3d_ladder *ladder, const struct v3d_compile *c)
{
   const uint64_t excess = ladder->target.excess;
   if (c->compilation_result == V3D_COMPILATION_SUCCEEDED) {
      ladder->compiled_excess = ladder->compiled ? MIN2(ladder->compiled_excess, excess) : excess;
      ladder->compiled = true;
   } else if (c->max_tmu_spills == 0) {
      ladder->overflowed_excess = excess;
      ladder->gamble_lost |= ladder->gambling;
   }
}

/* The allocator moves a fill to before the TMU sequence that it falls in, and cannot spill the
 * result. With more fills than lookups, a long sequence has too many of those, and saves little.
 */
static inline void
v3d_ladder_prepare_to_spill(const struct v3d_ladder *ladder, struct v3d_compile *c)
{
   if (c->max_tmu_spills == 0 || ladder->target.peak_pressure <= ladder->target.registers)
      return;

   const unsigned fills = nir_sched_split(c->s, ladder->target.registers - V3D_LADDER_SPILL_ROOM);
   if (fills)
      nir_trivialize_registers(c->s);
   if (fills > ladder->target.lookups && ladder->target.lookups > MAX_TMU_QUEUE_SIZE)
      c->disable_tmu_pipelining = true;
}

/* Mesa tries the strategies that change only how lookups are scheduled if code generation has met
 * such lookups. Without code, they are worth trying if the order of lowest pressure might fit.
 */
static inline void
v3d_ladder_stop(const struct v3d_ladder *ladder, struct v3d_compile *c)
{
   c->compilation_result = V3D_COMPILATION_FAILED_REGISTER_ALLOCATION;
   c->has_general_tmu_load = c->pipelined_any_tmu =
      ladder->target.lookups > 0 &&
      ladder->target.base_pressure <= v3d_ladder_capacity(ladder) + V3D_LADDER_ESTIMATE_SLACK;
}

/* For a shader that no order fits: trades arithmetic for registers across blocks. */
static inline void
v3d_ladder_relieve(struct v3d_ladder *ladder, struct v3d_compile *c,
                   const nir_schedule_options *options)
{
   const unsigned capacity = v3d_ladder_capacity(ladder);
   if (ladder->stock || ladder->target.peak_pressure <= capacity)
      return;

   const struct nir_sched_room room = {
      .pass = SCHED_PASS_NIR,
      .registers = ladder->target.registers - V3D_LADDER_WORKING_ROOM,
      .useless_pressure = c->max_tmu_spills == 0 ? capacity : UINT_MAX,
   };
   bool sunk = false;
   NIR_PASS(sunk, c->s, nir_sched_sink, &room);
   if (sunk)
      NIR_PASS(_, c->s, nir_schedule_checked, options);
}

static inline void
v3d_ladder_finish_attempt(struct v3d_ladder *ladder, struct v3d_compile *c)
{
   if (ladder->stock) {
      v3d_nir_to_vir(c);
   } else if (v3d_ladder_admit(ladder, c)) {
      v3d_ladder_prepare_to_spill(ladder, c);
      v3d_nir_to_vir(c);
      v3d_ladder_record(ladder, c);
   } else {
      v3d_ladder_stop(ladder, c);
   }
}

#endif
