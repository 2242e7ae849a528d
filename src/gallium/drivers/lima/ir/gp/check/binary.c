/* SPDX-License-Identifier: MIT */

/* A symbolic Mali GP: it decodes 128-bit bundles and runs them on terms.
 *
 * Each bundle loads three vectors, runs six units, and stores up to four of their results. A unit
 * reads this bundle's loads or the results of the last two bundles. A read that the pipeline cannot
 * serve yields junk, which shows up when the block's effects are compared with the graph's.
 * Temporaries and indexed loads, which gpir never emits, are junk too.
 */

#include "binary.h"

/* A register written by bundle n can first be loaded by bundle n + 3. */
#define STORE_LATENCY 3

/* Numbered as a store's source field numbers them. */
enum unit {
   ADD0 = gpir_codegen_store_src_acc_0,
   ADD1 = gpir_codegen_store_src_acc_1,
   MUL0 = gpir_codegen_store_src_mul_0,
   MUL1 = gpir_codegen_store_src_mul_1,
   PASS = gpir_codegen_store_src_pass,
   COMPLEX = gpir_codegen_store_src_complex,
   UNIT_COUNT,
};

struct cycle {
   gpir_term port0[4];
   gpir_term results[UNIT_COUNT];
   gpir_term complex1; /* takes the place of MUL0's result one cycle late */
};

struct core {
   struct gpir_terms *terms;
   struct gpir_effects *effects;
   const gpir_codegen_instr *code;
   int time;
   int readable_at[GPIR_PHYSICAL_REG_NUM];
   struct cycle now, one_ago, two_ago;
};

void
gpir_effects_init(struct gpir_terms *terms, struct gpir_effects *effects)
{
   *effects = (struct gpir_effects){.target = NONE};
   for (unsigned reg = 0; reg < GPIR_PHYSICAL_REG_NUM; reg++)
      effects->registers[reg] = gpir_term_leaf(terms, gpir_op_load_reg, reg);
}

static gpir_term
load_register(const struct core *core, unsigned reg)
{
   return core->time >= core->readable_at[reg] ? core->effects->registers[reg] : GPIR_JUNK;
}

static gpir_term
fetch(struct core *core, gpir_codegen_src src)
{
   const gpir_codegen_instr *code = core->code;
   unsigned component = src % 4;

   switch (src - component) {
   case gpir_codegen_src_attrib_x:
      return core->now.port0[component];
   case gpir_codegen_src_p1_attrib_x:
      return core->one_ago.port0[component];
   case gpir_codegen_src_register_x:
      return load_register(core, 4 * code->register1_addr + component);
   case gpir_codegen_src_load_x:
      if (code->load_offset != gpir_codegen_load_off_none)
         return GPIR_JUNK;
      return gpir_term_leaf(core->terms, gpir_op_load_uniform, 4 * code->load_addr + component);
   case gpir_codegen_src_p1_acc_0:
      return core->one_ago.results[ADD0 + component];
   case gpir_codegen_src_p2_acc_0:
      if (ADD0 + component == MUL0 && core->two_ago.complex1 != GPIR_JUNK)
         return core->two_ago.complex1;
      return core->two_ago.results[ADD0 + component];
   }

   if (src == gpir_codegen_src_p1_pass)
      return core->one_ago.results[PASS];
   if (src == gpir_codegen_src_p2_pass)
      return core->two_ago.results[PASS];
   return src == gpir_codegen_src_p1_complex ? core->one_ago.results[COMPLEX] : GPIR_JUNK;
}

/* As a second operand, the complex unit's code stands for the operation's identity element. */
static gpir_term
fetch_second(struct core *core, gpir_codegen_src src)
{
   return src == gpir_codegen_src_ident ? GPIR_JUNK : fetch(core, src);
}

static gpir_term
apply(struct core *core, gpir_op op, unsigned count, gpir_term a, gpir_term b, gpir_term c)
{
   return gpir_term_apply(core->terms, op, (gpir_term[]){a, b, c}, count);
}

static gpir_term
multiply(struct core *core, gpir_codegen_src a, gpir_codegen_src b, bool negate)
{
   gpir_term product = b == gpir_codegen_src_ident
                          ? gpir_term_copy(core->terms, fetch(core, a))
                          : apply(core, gpir_op_mul, 2, fetch(core, a), fetch(core, b), GPIR_JUNK);
   return gpir_term_negate(product, negate);
}

static void
run_multipliers(struct core *core)
{
   const gpir_codegen_instr *code = core->code;
   gpir_term *results = core->now.results;
   gpir_term a = fetch(core, code->mul0_src0), b = fetch_second(core, code->mul0_src1);
   gpir_term c = fetch(core, code->mul1_src0), d = fetch_second(core, code->mul1_src1);

   switch (code->mul_op) {
   case gpir_codegen_mul_op_mul:
      results[MUL0] = multiply(core, code->mul0_src0, code->mul0_src1, code->mul0_neg);
      results[MUL1] = multiply(core, code->mul1_src0, code->mul1_src1, code->mul1_neg);
      break;
   case gpir_codegen_mul_op_complex2:
      if (a == b && !code->mul0_neg)
         results[MUL0] = apply(core, gpir_op_complex2, 1, a, GPIR_JUNK, GPIR_JUNK);
      results[MUL1] = multiply(core, code->mul1_src0, code->mul1_src1, code->mul1_neg);
      break;
   case gpir_codegen_mul_op_complex1:
      if (a == c && !code->mul0_neg && !code->mul1_neg)
         core->now.complex1 = apply(core, gpir_op_complex1, 3, a, b, d);
      break;
   case gpir_codegen_mul_op_select:
      if (!code->mul0_neg && !code->mul1_neg)
         results[MUL0] = apply(core, gpir_op_select, 3, b, c, a);
      break;
   }
}

/* The two adders share one opcode. */
static gpir_term
add(struct core *core, gpir_codegen_src src_a, bool negate_a, gpir_codegen_src src_b, bool negate_b)
{
   static const gpir_op ops[8] = {
      [gpir_codegen_acc_op_add] = gpir_op_add,   [gpir_codegen_acc_op_floor] = gpir_op_floor,
      [gpir_codegen_acc_op_sign] = gpir_op_sign, [gpir_codegen_acc_op_ge] = gpir_op_ge,
      [gpir_codegen_acc_op_lt] = gpir_op_lt,     [gpir_codegen_acc_op_min] = gpir_op_min,
      [gpir_codegen_acc_op_max] = gpir_op_max,
   };
   gpir_op op = ops[core->code->acc_op];
   gpir_term a = gpir_term_negate(fetch(core, src_a), negate_a);

   /* Only -0 is neutral: -0 + 0 is 0. */
   if (op == gpir_op_add && src_b == gpir_codegen_src_ident && negate_b)
      return gpir_term_copy(core->terms, a);

   bool unary = op == gpir_op_floor || op == gpir_op_sign;
   return apply(core, op, unary ? 1 : 2, a, gpir_term_negate(fetch_second(core, src_b), negate_b),
                GPIR_JUNK);
}

/* An opcode with no entry gives gpir_op_unsupported, which no graph contains. */
static gpir_term
run_unary(struct core *core, gpir_op op, gpir_codegen_src src)
{
   gpir_term a = fetch(core, src);
   return op == gpir_op_mov ? gpir_term_copy(core->terms, a)
                            : apply(core, op, 1, a, GPIR_JUNK, GPIR_JUNK);
}

static void
run_units(struct core *core)
{
   static const gpir_op complex_ops[16] = {
      [gpir_codegen_complex_op_exp2] = gpir_op_exp2_impl,
      [gpir_codegen_complex_op_log2] = gpir_op_log2_impl,
      [gpir_codegen_complex_op_rsqrt] = gpir_op_rsqrt_impl,
      [gpir_codegen_complex_op_rcp] = gpir_op_rcp_impl,
      [gpir_codegen_complex_op_pass] = gpir_op_mov,
   };
   static const gpir_op pass_ops[8] = {
      [gpir_codegen_pass_op_pass] = gpir_op_mov,
      [gpir_codegen_pass_op_preexp2] = gpir_op_preexp2,
      [gpir_codegen_pass_op_postlog2] = gpir_op_postlog2,
   };
   const gpir_codegen_instr *code = core->code;
   gpir_term *results = core->now.results;

   for (unsigned component = 0; component < 4; component++) {
      unsigned location = 4 * code->register0_addr + component;
      core->now.port0[component] =
         code->register0_attribute ? gpir_term_leaf(core->terms, gpir_op_load_attribute, location)
                                   : load_register(core, location);
   }

   run_multipliers(core);
   results[ADD0] =
      add(core, code->acc0_src0, code->acc0_src0_neg, code->acc0_src1, code->acc0_src1_neg);
   results[ADD1] =
      add(core, code->acc1_src0, code->acc1_src0_neg, code->acc1_src1, code->acc1_src1_neg);
   results[COMPLEX] = run_unary(core, complex_ops[code->complex_op], code->complex_src);
   results[PASS] = run_unary(core, pass_ops[code->pass_op], code->pass_src);
}

static void
store(struct core *core, gpir_codegen_store_src src, bool varying, unsigned location)
{
   if (src == gpir_codegen_store_src_none)
      return;

   gpir_term value = gpir_term_copy(core->terms, core->now.results[src]);
   if (varying) {
      core->effects->varyings[location] = value;
      core->effects->varyings_stored |= BITFIELD64_BIT(location);
   } else {
      core->effects->registers[location] = value;
      core->readable_at[location] = core->time + STORE_LATENCY;
   }
}

const char *
gpir_run_bundles(struct gpir_terms *terms, const gpir_codegen_instr *bundles, int count,
                 struct gpir_effects *effects, int *faulty)
{
   struct core core = {.terms = terms, .effects = effects};

   for (; core.time < count; core.time++) {
      const gpir_codegen_instr *code = core.code = &bundles[core.time];
      core.two_ago = core.one_ago;
      core.one_ago = core.now;
      core.now = (struct cycle){0};
      *faulty = core.time;

      if (code->store0_temporary || code->store1_temporary)
         return "it stores a temporary";
      if (code->branch && core.time + 1 < count)
         return "it branches before the end of its block";

      run_units(&core);
      store(&core, code->store0_src_x, code->store0_varying, 4 * code->store0_addr);
      store(&core, code->store0_src_y, code->store0_varying, 4 * code->store0_addr + 1);
      store(&core, code->store1_src_z, code->store1_varying, 4 * code->store1_addr + 2);
      store(&core, code->store1_src_w, code->store1_varying, 4 * code->store1_addr + 3);

      if (code->branch) {
         effects->condition = core.now.results[PASS];
         effects->target = code->branch_target + (code->branch_target_lo ? 0 : 256);
      }
   }

   /* The next block may load any register in its first bundle. */
   for (unsigned reg = 0; reg < GPIR_PHYSICAL_REG_NUM; reg++)
      effects->registers[reg] = load_register(&core, reg);
   return NULL;
}
