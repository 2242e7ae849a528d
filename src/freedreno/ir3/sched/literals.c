/* SPDX-License-Identifier: MIT */

/* Immediates as constants, where the driver uploads none.
 *
 * Most immediates fit no operand, so Mesa reads them from constants that the driver uploads. From
 * the a750 on only the preamble writes constants, and Mesa 25.0 spends a move and a register on
 * each instead. A shader that has a preamble gets them stored there, after all its other constants.
 */

#include "literals.h"

#include "classify.h"
#include "compat.h"

/* The 32-bit immediate that a move gives the operand, or NULL. */
static const struct ir3_register *
literal_of(struct ir3_register *src)
{
   struct ir3_instruction *mov = ssa(src);
   if (!mov || mov->opc != OPC_MOV || !is_same_type_mov(mov) ||
       (src->flags & (IR3_REG_HALF | IR3_REG_ARRAY | IR3_REG_PREDICATE)))
      return NULL;
   return mov->srcs[0]->flags == IR3_REG_IMMED ? mov->srcs[0] : NULL;
}

static unsigned
as_constant(const struct ir3_register *src)
{
   return (src->flags & ~(IR3_REG_SSA | IR3_REG_SHARED)) | IR3_REG_CONST;
}

static bool
takes_constant(struct ir3_instruction *instr, unsigned n)
{
   return literal_of(instr->srcs[n]) && ir3_valid_flags(instr, n, as_constant(instr->srcs[n]));
}

static bool
is_arithmetic(struct ir3_instruction *instr)
{
   return (opc_cat(instr->opc) == 2 || opc_cat(instr->opc) == 3) && ir3_sched_can_speculate(instr);
}

/* Only the first factor of a mad can be a constant. */
static void
put_literal_first(struct ir3_instruction *mad)
{
   if (!literal_of(mad->srcs[1]) || literal_of(mad->srcs[0]))
      return;
   SWAP(mad->srcs[0], mad->srcs[1]);
   if (!takes_constant(mad, 0) || !ir3_valid_flags(mad, 1, mad->srcs[1]->flags))
      SWAP(mad->srcs[0], mad->srcs[1]);
}

static unsigned
index_of(const struct ir3_sched_context *ctx, uint32_t value)
{
   unsigned index = 0;
   while (index < ctx->literal_count && ctx->literals[index] != value)
      index++;
   return index;
}

static unsigned
first_constant(const struct ir3_shader_variant *v)
{
   return 4 * ir3_const_state(v)->allocs.max_const_offset_vec4;
}

/* An stc has eight bits for its destination, and takes the rest from a1. */
static void
store(struct ir3_builder *b, struct ir3_block *block, const uint32_t *values, unsigned count,
      unsigned constant, struct ir3_instruction **page)
{
   struct ir3_instruction *vector = ir3_build_instr(b, OPC_META_COLLECT, 1, count);
   __ssa_dst(vector)->flags |= IR3_REG_SHARED;
   vector->dsts[0]->wrmask = BITFIELD_MASK(count);
   for (unsigned i = 0; i < count; i++)
      ir3_src_create(vector, 0, IR3_REG_IMMED)->uim_val = values[i];

   if (constant > UINT8_MAX && (!*page || !(constant & UINT8_MAX))) {
      *page = create_immed_typed(b, constant & ~UINT8_MAX, TYPE_U16);
      (*page)->dsts[0]->num = regid(REG_A0, 1);
   }

   struct ir3_instruction *stc = ir3_build_instr(b, OPC_STC, 0, 3);
   ir3_src_create(stc, 0, IR3_REG_IMMED)->uim_val = constant & UINT8_MAX;
   __ssa_src(stc, vector, 0);
   stc->cat6.iim_val = count;
   stc->cat6.type = TYPE_U32;
   stc->barrier_conflict = IR3_BARRIER_CONST_W;
   if (*page) {
      ir3_instr_set_address(stc, *page);
      stc->flags |= IR3_INSTR_A1EN;
   }
   array_insert(block, block->keeps, stc);
}

#define foreach_body_instr(instr, ir)                                                              \
   list_for_each_entry_from (struct ir3_block, body, &ir3_after_preamble(ir)->node,                \
                             &(ir)->block_list, node)                                              \
      foreach_instr (instr, &body->instr_list)

void
ir3_sched_store_literals(struct ir3_sched_context *ctx)
{
   struct ir3_shader_variant *v = ctx->v;
   if (!ir3_sched_lacks_literals(v->compiler) || !ir3_has_preamble(v->ir))
      return;

   /* The binning variant runs with the other's count of constants. */
   const unsigned first = first_constant(v);
   const unsigned end = 4 * (v->binning_pass ? v->nonbinning->constlen : ir3_max_const(v));
   if (end <= first)
      return;

   ctx->literals = ralloc_array(ctx, uint32_t, end - first);
   foreach_body_instr(instr, v->ir)
   {
      if (!is_arithmetic(instr))
         continue;
      if (is_mad(instr->opc))
         put_literal_first(instr);

      for (unsigned n = 0; n < instr->srcs_count; n++) {
         if (!takes_constant(instr, n))
            continue;
         const uint32_t value = literal_of(instr->srcs[n])->uim_val;
         if (index_of(ctx, value) == ctx->literal_count && first + ctx->literal_count < end)
            ctx->literals[ctx->literal_count++] = value;
      }
   }

   struct ir3_instruction *shpe = ir3_find_shpe(v->ir), *page = NULL;
   struct ir3_builder b = ir3_builder_at(ir3_before_instr(shpe));
   for (unsigned i = 0; i < ctx->literal_count; i += 4) {
      store(&b, shpe->block, ctx->literals + i, MIN2(ctx->literal_count - i, 4), first + i, &page);
      v->constlen = MAX2(v->constlen, (first + i) / 4 + 1);
   }
}

void
ir3_sched_read_literals(struct ir3_sched_context *ctx)
{
   if (!ctx->literal_count)
      return;

   foreach_body_instr(instr, ctx->v->ir)
   {
      for (unsigned n = 0; n < instr->srcs_count; n++) {
         struct ir3_register *src = instr->srcs[n];
         if (!literal_of(src) || !is_arithmetic(instr) || !takes_constant(instr, n))
            continue;
         const unsigned index = index_of(ctx, literal_of(src)->uim_val);
         if (index < ctx->literal_count) {
            *src = (struct ir3_register){
               .flags = as_constant(src), .wrmask = 1, .num = first_constant(ctx->v) + index};
         }
      }
   }
   ir3_dce(ctx->v->ir, ctx->v);
}
