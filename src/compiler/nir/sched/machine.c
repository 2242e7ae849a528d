/* SPDX-License-Identifier: MIT */

/* What each instruction costs on a scalar machine with an add unit, a multiply unit, one set of
 * flags and a memory unit that returns lookups in batches. The figures follow the code that V3D
 * emits. They are estimates, and no order is legal or illegal because of them.
 */

#include "block.h"

/* The hardware's, as the QPU scheduler has it, and a cycle to read the result. */
#define SPECIAL_FUNCTION_LATENCY 3
/* Keeps a sum of latencies within 32 bits, whatever the callback returns. */
#define MAX_LATENCY 1024

static void
occupy(struct nir_sched_node *node, unsigned add, unsigned mul, unsigned signal)
{
   node->slots[NIR_SCHED_ADD] += add;
   node->slots[NIR_SCHED_MUL] += mul;
   node->slots[NIR_SCHED_SIGNAL] += signal;
}

static void
need_flags(struct nir_sched_node *node, uint32_t flags)
{
   if (node->flags_left == NIR_SCHED_NO_FLAGS)
      node->flags_needed = flags;
   else if (node->flags_left != flags)
      occupy(node, 1, 0, 0);
   node->flags_left = flags;
}

static void
use_address(struct nir_sched_node *node, uint64_t address)
{
   if (address < NIR_SCHED_LITERAL_COUNT - NIR_SCHED_FIRST_ADDRESS)
      node->literal = NIR_SCHED_FIRST_ADDRESS + address;
   else
      occupy(node, 0, 0, 1);
}

/* Returns the latency. */
static unsigned
add_alu_cost(const struct nir_sched_function *f, nir_alu_instr *alu, struct nir_sched_node *node)
{
   /* A constant is loaded once, so one of its users pays. */
   for (unsigned i = 0; i < nir_op_infos[alu->op].num_inputs; i++) {
      const nir_src *src = &alu->src[i].src;
      if (nir_sched_def_info(f, src->ssa)->role == NIR_SCHED_CONSTANT &&
          src->ssa->uses.next == &src->use_link)
         occupy(node, 0, 0, 1);
   }

   if (nir_sched_is_comparison(&alu->instr)) {
      occupy(node, 1, 1, 0);
      node->flags_left = alu->instr.index;
      return 2;
   }
   if (nir_op_is_vec_or_mov(alu->op))
      return 1;

   switch (nir_sched_unpacks_half(alu->op) ? nir_op_fabs : alu->op) {
   case nir_op_fmul:
   case nir_op_fabs:
   case nir_op_fsat:
      occupy(node, 0, 1, 0);
      return 1;
   case nir_op_imul:
   case nir_op_bcsel:
   case nir_op_b32csel:
      occupy(node, 0, 2, 0);
      return 2;
   case nir_op_frcp:
   case nir_op_frsq:
   case nir_op_fexp2:
   case nir_op_flog2:
      occupy(node, 1, 0, 0);
      return SPECIAL_FUNCTION_LATENCY;
   case nir_op_fsin:
   case nir_op_fcos:
      occupy(node, 6, 1, 0);
      node->literal = NIR_SCHED_INVERSE_PI;
      return 4 + SPECIAL_FUNCTION_LATENCY;
   case nir_op_fneg:
      occupy(node, 1, 0, 0);
      node->literal = NIR_SCHED_SIGN_BIT;
      return 1;
   case nir_op_fsign:
      occupy(node, 0, 5, 0);
      node->flags_left = NIR_SCHED_SCRATCH_FLAGS;
      return 5;
   default:
      occupy(node, 1, 0, 0);
      return 1;
   }
}

static void
add_lookup_cost(struct nir_sched_node *node, unsigned operands, unsigned result_words)
{
   node->lookup = true;
   node->result_words = result_words;
   occupy(node, 0, operands, result_words + 1);
}

static void
add_texture_cost(nir_tex_instr *tex, struct nir_sched_node *node)
{
   if (tex->op == nir_texop_txs || tex->op == nir_texop_query_levels ||
       tex->op == nir_texop_texture_samples) {
      occupy(node, tex->def.num_components, 0, tex->def.num_components);
      return;
   }
   unsigned operands = 0;
   for (unsigned i = 0; i < tex->num_srcs; i++)
      operands += nir_src_num_components(tex->src[i].src);
   add_lookup_cost(node, operands, util_bitcount(nir_def_components_read(&tex->def)));
}

/* A load whose address is the same in every lane reads a stream, without the memory unit. */
static bool
add_stream_cost(nir_intrinsic_instr *intr, struct nir_sched_node *node)
{
   const nir_src *offset = nir_get_io_offset_src(intr);
   if (offset->ssa->divergent || (intr->intrinsic == nir_intrinsic_load_ssbo &&
                                  !(nir_intrinsic_access(intr) & ACCESS_NON_WRITEABLE)))
      return false;

   occupy(node, 0, 0, intr->def.num_components);
   node->stream_start = node->stream_end = UINT32_MAX;
   if (intr->intrinsic == nir_intrinsic_load_ubo && nir_src_is_const(intr->src[0]) &&
       nir_src_is_const(*offset)) {
      node->stream_start =
         (uint32_t)(((nir_src_as_uint(intr->src[0]) + 1) << 24) + nir_src_as_uint(*offset));
      node->stream_end = node->stream_start + 4 * intr->def.num_components;
   }
   return true;
}

static void
add_intrinsic_cost(const struct nir_sched_function *f, nir_intrinsic_instr *intr,
                   struct nir_sched_node *node)
{
   const bool masked = f->blocks[intr->instr.block->index].divergent;
   const unsigned results = nir_intrinsic_dest_components(intr);
   const unsigned base = nir_intrinsic_has_base(intr) ? nir_intrinsic_base(intr) : 0;

   switch (intr->intrinsic) {
   case nir_intrinsic_store_reg:
      occupy(node, 0, node->count == 0, 0);
      if (masked)
         need_flags(node, NIR_SCHED_EXECUTION_FLAGS);
      break;
   case nir_intrinsic_store_output:
      if (!f->fragment) {
         occupy(node, 1, 0, 0);
         use_address(node, nir_src_is_const(intr->src[1]) ? base : UINT64_MAX);
      }
      break;
   case nir_intrinsic_load_input:
      occupy(node, results, 0, results - 1);
      use_address(node, base < f->target->input_count
                           ? f->target->input_addresses[base] + nir_intrinsic_component(intr)
                           : UINT64_MAX);
      break;

   case nir_intrinsic_barrier:
   case nir_intrinsic_demote:
   case nir_intrinsic_demote_if:
   case nir_intrinsic_terminate:
   case nir_intrinsic_terminate_if:
      occupy(node, 1, 0, 0);
      node->drains = true;
      break;

   case nir_intrinsic_load_uniform:
   case nir_intrinsic_load_ubo:
   case nir_intrinsic_load_ssbo:
      if (add_stream_cost(intr, node))
         break;
      FALLTHROUGH;
   case nir_intrinsic_store_ssbo:
   case nir_intrinsic_ssbo_atomic:
   case nir_intrinsic_ssbo_atomic_swap:
   case nir_intrinsic_load_global:
   case nir_intrinsic_load_global_constant:
   case nir_intrinsic_store_global:
   case nir_intrinsic_global_atomic:
   case nir_intrinsic_global_atomic_swap:
   case nir_intrinsic_load_shared:
   case nir_intrinsic_store_shared:
   case nir_intrinsic_shared_atomic:
   case nir_intrinsic_shared_atomic_swap:
   case nir_intrinsic_load_scratch:
   case nir_intrinsic_store_scratch:
   case nir_intrinsic_image_load:
   case nir_intrinsic_image_store:
   case nir_intrinsic_image_atomic:
   case nir_intrinsic_image_atomic_swap:
      add_lookup_cost(node, results ? 1 : 1 + intr->num_components, results);
      if (masked)
         need_flags(node, NIR_SCHED_EXECUTION_FLAGS);
      break;

   default:
      occupy(node, MAX2(results, 1), 0, 0);
      break;
   }
}

void
nir_sched_add_cost(const struct nir_sched_function *f, nir_instr *instr,
                   struct nir_sched_node *node)
{
   const nir_src *condition = nir_sched_condition_of(instr);
   if (condition)
      need_flags(node, nir_sched_producer(condition->ssa)->index);

   unsigned latency = 1;
   if (instr->type == nir_instr_type_alu)
      latency = add_alu_cost(f, nir_instr_as_alu(instr), node);
   else if (instr->type == nir_instr_type_tex)
      add_texture_cost(nir_instr_as_tex(instr), node);
   else if (instr->type == nir_instr_type_intrinsic)
      add_intrinsic_cost(f, nir_instr_as_intrinsic(instr), node);

   const nir_schedule_options *options = f->options;
   if (options->instr_delay_cb) {
      const unsigned delay = options->instr_delay_cb(instr, options->instr_delay_cb_data);
      latency = CLAMP(delay, latency, MAX_LATENCY);
   }
   node->latency = MAX2(node->latency, latency);
}
