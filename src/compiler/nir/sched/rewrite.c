/* SPDX-License-Identifier: MIT */

/* A reader may see a value through instructions that float. Those are free, so each reader gets its
 * own, made from the substitutes. The recursion is as deep as a chain of them, which is bounded.
 */

#include "rewrite.h"

#include "compiler/nir/check/nir_motion_check.h"
#include "sched/fallback.h"
#include "sched/nir_shader.h"

bool
nir_sched_reaches(const struct nir_sched_function *f, nir_block *source, nir_block *block)
{
   nir_loop *loop = f->blocks[source->index].loop;
   return nir_block_dominates(source, block) &&
          (!loop || block->index <= nir_loop_last_block(loop)->index);
}

nir_scalar
nir_sched_copy(struct nir_sched_rewriter *r, nir_scalar from, nir_cursor cursor)
{
   nir_builder b = nir_builder_at(cursor);
   nir_def *source = from.def;
   nir_intrinsic_instr *decl = nir_sched_as_intrinsic(nir_sched_producer(source));
   if (decl && decl->intrinsic == nir_intrinsic_decl_reg) {
      source = nir_load_reg(&b, source);
      source->divergent = nir_intrinsic_divergent(decl);
   }

   /* A back end would see through a move. */
   nir_alu_instr *alu = nir_alu_instr_create(r->b.shader, nir_op_iand);
   for (unsigned i = 0; i < 2; i++) {
      alu->src[i].src = nir_src_for_ssa(source);
      alu->src[i].swizzle[0] = from.comp;
   }
   nir_def_init(&alu->instr, &alu->def, 1, source->bit_size);
   alu->def.divergent = source->divergent;
   nir_builder_instr_insert(&b, &alu->instr);
   alu->instr.index = 0;
   return nir_get_scalar(&alu->def, 0);
}

struct reader {
   struct nir_sched_rewriter *r;
   const nir_src *condition;
   bool changed;
};

static bool rewrite_source(nir_src *src, void *data);

static nir_def *
repeat(struct nir_sched_rewriter *r, nir_instr *instr, bool *changed)
{
   nir_instr *clone = nir_instr_clone(r->b.shader, instr);
   nir_instr_def(clone)->divergent = nir_instr_def(instr)->divergent;
   nir_instr_insert(r->b.cursor, clone);

   struct reader reader = {r, nir_sched_condition_of(clone)};
   r->b.cursor = nir_before_instr(clone);
   nir_foreach_src(clone, rewrite_source, &reader);
   r->b.cursor = nir_after_instr(clone);
   *changed = reader.changed;
   return nir_instr_def(clone);
}

nir_def *
nir_sched_repeat(struct nir_sched_rewriter *r, nir_instr *instr)
{
   bool changed;
   return repeat(r, instr, &changed);
}

static nir_scalar
substitute(struct nir_sched_rewriter *r, nir_scalar scalar, bool is_condition)
{
   const nir_scalar same = {0};
   nir_instr *producer = nir_sched_producer(scalar.def);
   const enum nir_sched_role role = nir_sched_info(r->f, producer)->role;
   if (role == NIR_SCHED_HEAD ||
       !nir_sched_reaches(r->f, producer->block, nir_cursor_current_block(r->b.cursor)))
      return same;
   if (role == NIR_SCHED_REG_READ)
      return r->substitute(r, nir_get_scalar(nir_instr_as_intrinsic(producer)->src[0].ssa, 0));
   if (role != NIR_SCHED_COPY && !(is_condition && nir_sched_is_repeated_comparison(producer)))
      return r->substitute(r, scalar);

   const nir_alu_instr *alu = nir_instr_as_alu(producer);
   if (nir_op_is_vec_or_mov(alu->op)) {
      const bool gathers = nir_op_is_vec(alu->op);
      const nir_alu_src *src = &alu->src[gathers ? scalar.comp : 0];
      return substitute(r, nir_get_scalar(src->src.ssa, src->swizzle[gathers ? 0 : scalar.comp]),
                        false);
   }

   bool changed;
   nir_def *clone = repeat(r, producer, &changed);
   return changed ? nir_get_scalar(clone, scalar.comp) : same;
}

static bool
rewrite_source(nir_src *src, void *data)
{
   struct reader *reader = data;
   const unsigned read = nir_src_is_if(src) ? 1 : nir_src_components_read(src);
   nir_scalar parts[NIR_MAX_VEC_COMPONENTS];
   unsigned changed = 0;
   u_foreach_bit (c, read) {
      parts[c] = substitute(reader->r, nir_get_scalar(src->ssa, c), src == reader->condition);
      if (parts[c].def)
         changed |= BITFIELD_BIT(c);
      else
         parts[c] = nir_get_scalar(src->ssa, c);
   }
   if (!changed)
      return true;
   reader->changed = true;

   const nir_scalar first = parts[ffs(read) - 1];
   if (!nir_src_is_if(src) && nir_src_parent_instr(src)->type == nir_instr_type_alu &&
       util_bitcount(read) == 1) {
      nir_alu_src *operand = container_of(src, nir_alu_src, src);
      memset(operand->swizzle, first.comp, sizeof(operand->swizzle));
      nir_src_rewrite(src, first.def);
      return true;
   }

   /* To name a component that nothing reads would make a lookup return it. */
   bool whole = first.def->num_components == src->ssa->num_components, divergent = false;
   for (unsigned c = 0; c < src->ssa->num_components; c++) {
      if (!(read & BITFIELD_BIT(c)))
         parts[c] = first;
      whole &= parts[c].def == first.def && parts[c].comp == c;
      divergent |= parts[c].def->divergent;
   }
   nir_def *def =
      whole ? first.def : nir_vec_scalars(&reader->r->b, parts, src->ssa->num_components);
   def->divergent = divergent;
   nir_src_rewrite(src, def);
   return true;
}

void
nir_sched_rewrite_reader(struct nir_sched_rewriter *r, nir_block *block, nir_instr *instr)
{
   if (instr) {
      r->b.cursor = nir_before_instr(instr);
      nir_foreach_src(instr, rewrite_source, &(struct reader){r, nir_sched_condition_of(instr)});
   } else if (nir_block_get_following_if(block)) {
      nir_src *condition = &nir_block_get_following_if(block)->condition;
      r->b.cursor = nir_after_block(block);
      rewrite_source(condition, &(struct reader){r, condition});
   }
}

/* Unlike nir_opt_dce() this frees nothing, so code made from the shader may still point into it. */
static void
remove_unused(nir_function_impl *impl)
{
   nir_foreach_block_reverse (block, impl) {
      nir_foreach_instr_reverse_safe (instr, block) {
         nir_intrinsic_instr *intr = nir_sched_as_intrinsic(instr);
         const bool pure =
            intr ? nir_is_load_reg(intr) || nir_intrinsic_can_reorder(intr)
                 : instr->type == nir_instr_type_alu || instr->type == nir_instr_type_load_const;
         if (pure && nir_instr_def(instr) && nir_def_is_unused(nir_instr_def(instr)))
            nir_instr_remove(instr);
      }
   }
}

unsigned
nir_sched_rewrite_shader(nir_shader *shader, enum sched_pass pass, nir_sched_rewrite_cb rewrite,
                         const void *ctx)
{
   struct sched_run run;
   sched_run_begin(&run, pass, sched_shader_of(shader), sched_nir_blocks(shader), false);
   if (run.policy == SCHED_POLICY_STOCK || run.policy == SCHED_POLICY_SOURCE ||
       sched_fallback_is_due())
      return 0;

   const nir_schedule_options options = {0};
   unsigned total = 0;
   nir_foreach_function_impl (impl, shader) {
      struct sched_check *check = nir_motion_check_begin(impl, pass);
      struct nir_sched_function *f = nir_sched_function_create(impl, &options, NULL);
      const unsigned changes = rewrite(f, &run, ctx);
      ralloc_free(f);
      nir_motion_check_end(check);

      if (changes) {
         remove_unused(impl);
         nir_sched_preserve_metadata(impl, nir_metadata_none);
      }
      total += changes;
   }
   return total;
}
