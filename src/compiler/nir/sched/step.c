/* SPDX-License-Identifier: MIT */

/* Strength reduction of addresses (Cocke and Kennedy, 1977).
 *
 * A *counter* is a phi at a loop's head that gains an invariant on each trip. An offset that is
 * made of counters by sums, and by products and shifts with invariants, is start + trips * step,
 * exactly so modulo 2^32. It becomes a counter itself, which the accesses at a constant distance
 * from it share.
 */

#include "compiler/nir/check/nir_motion_check.h"
#include "loops.h"
#include "nir_builder.h"
#include "offsets.h"

/* Each takes a register or two. */
#define MAX_POINTERS 8
/* Bounds the work on one offset, and the recursion. */
#define MAX_OPERATIONS 24
#define NOT_STEPPED    UINT16_MAX

struct pointer {
   struct nir_sched_sum sum;
   nir_def *def;
};

struct stepper {
   nir_loop *loop;
   nir_block *before, *head, *last;
   nir_builder b;
   struct pointer pointers[MAX_POINTERS];
   unsigned pointer_count;
};

static bool
is_invariant(const struct stepper *s, nir_scalar value)
{
   return nir_scalar_is_const(value) ||
          nir_sched_producer(value.def)->block->index < s->head->index;
}

static nir_scalar
phi_source(nir_scalar phi, nir_block *from)
{
   nir_phi_instr *instr = nir_instr_as_phi(nir_sched_producer(phi.def));
   return nir_get_scalar(nir_phi_get_src_from_block(instr, from)->src.ssa, phi.comp);
}

/* What a counter gains on each trip; no def if the value is not one. */
static nir_scalar
increment_of(const struct stepper *s, nir_scalar value)
{
   const nir_instr *instr = nir_sched_producer(value.def);
   if (instr->type != nir_instr_type_phi || instr->block != s->head)
      return (nir_scalar){0};

   const nir_scalar next = phi_source(value, s->last);
   for (unsigned i = 0; i < 2; i++) {
      if (nir_scalar_is_alu(next) && nir_scalar_alu_op(next) == nir_op_iadd &&
          nir_scalar_equal(nir_scalar_chase_alu_src(next, i), value) &&
          is_invariant(s, nir_scalar_chase_alu_src(next, !i)))
         return nir_scalar_chase_alu_src(next, !i);
   }
   return (nir_scalar){0};
}

/* The operations that the value takes on each trip, or at least NOT_STEPPED. */
static unsigned
cost_of(const struct stepper *s, nir_scalar value, unsigned *operations)
{
   if (is_invariant(s, value) || increment_of(s, value).def)
      return 0;
   if (!nir_scalar_is_alu(value) || ++*operations > MAX_OPERATIONS)
      return NOT_STEPPED;

   const nir_op op = nir_scalar_alu_op(value);
   if (op == nir_op_ineg)
      return 1 + cost_of(s, nir_scalar_chase_alu_src(value, 0), operations);
   if (op != nir_op_iadd && op != nir_op_imul && op != nir_op_ishl)
      return NOT_STEPPED;

   const nir_scalar a = nir_scalar_chase_alu_src(value, 0), b = nir_scalar_chase_alu_src(value, 1);
   if (op != nir_op_iadd && !is_invariant(s, b) && !(op == nir_op_imul && is_invariant(s, a)))
      return NOT_STEPPED;
   return 1 + (op == nir_op_imul) + cost_of(s, a, operations) + cost_of(s, b, operations);
}

/* A constant may be defined inside the loop. */
static nir_def *
read_invariant(struct stepper *s, nir_scalar value)
{
   return nir_scalar_is_const(value) ? nir_imm_int(&s->b, (int)nir_scalar_as_uint(value))
                                     : nir_channel(&s->b, value.def, value.comp);
}

/* Leaves out what nir_opt_algebraic would, which has had its turn. */
static nir_def *
combine(struct stepper *s, nir_op op, nir_def *a, nir_def *b)
{
   const nir_scalar x = nir_get_scalar(a, 0), y = nir_get_scalar(b, 0);
   if (!nir_scalar_is_const(y) && (op == nir_op_ishl || !nir_scalar_is_const(x)))
      return nir_build_alu2(&s->b, op, a, b);

   const nir_scalar other = nir_scalar_is_const(y) ? x : y;
   uint32_t constant = nir_scalar_as_uint(nir_scalar_is_const(y) ? y : x);
   if (op == nir_op_ishl)
      constant = 1u << (constant % 32);

   if (nir_scalar_is_const(other)) {
      const uint32_t value = nir_scalar_as_uint(other);
      return nir_imm_int(&s->b, (int)(op == nir_op_iadd ? value + constant : value * constant));
   }
   return op == nir_op_iadd ? nir_iadd_imm(&s->b, other.def, constant)
                            : nir_imul_imm(&s->b, other.def, constant);
}

struct line {
   nir_def *start, *step;
};

static struct line
line_of(struct stepper *s, nir_scalar value)
{
   if (is_invariant(s, value))
      return (struct line){read_invariant(s, value), nir_imm_int(&s->b, 0)};
   if (!nir_scalar_is_alu(value)) {
      nir_def *start = read_invariant(s, phi_source(value, s->before));
      return (struct line){start, read_invariant(s, increment_of(s, value))};
   }

   const nir_op op = nir_scalar_alu_op(value);
   struct line a = line_of(s, nir_scalar_chase_alu_src(value, 0));
   if (op == nir_op_ineg) {
      nir_def *start = nir_ineg(&s->b, a.start);
      return (struct line){start, nir_ineg(&s->b, a.step)};
   }

   const nir_scalar second = nir_scalar_chase_alu_src(value, 1);
   const struct line b = line_of(s, second);
   nir_def *start = combine(s, op, a.start, b.start);
   if (op == nir_op_iadd)
      return (struct line){start, combine(s, op, a.step, b.step)};
   return (struct line){start, is_invariant(s, second) ? combine(s, op, a.step, b.start)
                                                       : combine(s, op, a.start, b.step)};
}

/* If the trip ends with its test, the step goes before that. */
static nir_cursor
end_of_work(const struct stepper *s)
{
   nir_cf_node *previous = nir_cf_node_prev(&s->last->cf_node);
   if (exec_list_is_empty(&s->last->instr_list) && previous && previous->type == nir_cf_node_if &&
       nir_block_ends_in_break(nir_if_last_then_block(nir_cf_node_as_if(previous))))
      return nir_before_cf_node(previous);
   return nir_after_block(s->last);
}

static nir_def *
create_pointer(struct stepper *s, nir_def *offset)
{
   s->b.cursor = nir_after_block(s->before);
   const struct line line = line_of(s, nir_get_scalar(offset, 0));

   nir_phi_instr *phi = nir_phi_instr_create(s->b.shader);
   nir_def_init(&phi->instr, &phi->def, 1, 32);
   s->b.cursor = end_of_work(s);
   nir_phi_instr_add_src(phi, s->before, line.start);
   nir_phi_instr_add_src(phi, s->last, nir_iadd(&s->b, &phi->def, line.step));
   nir_instr_insert_before_block(s->head, &phi->instr);
   return &phi->def;
}

/* A new counter takes one operation itself. */
static bool
step_access(struct stepper *s, nir_instr *access, nir_src *offset)
{
   unsigned operations = 0;
   const unsigned cost = cost_of(s, nir_get_scalar(offset->ssa, 0), &operations);
   if (cost < 2 || cost >= NOT_STEPPED)
      return false;

   const struct nir_sched_sum sum = nir_sched_sum_of(offset->ssa);
   struct pointer *pointer = s->pointers, *end = s->pointers + s->pointer_count;
   while (pointer < end && !nir_sched_same_terms(&pointer->sum, &sum))
      pointer++;
   if (pointer == s->pointers + MAX_POINTERS)
      return false;
   if (pointer == end)
      s->pointers[s->pointer_count++] = (struct pointer){sum, create_pointer(s, offset->ssa)};

   s->b.cursor = nir_before_instr(access);
   nir_src_rewrite(offset, nir_iadd_imm(&s->b, pointer->def, sum.constant - pointer->sum.constant));
   return true;
}

static bool
has_one_back_edge(nir_loop *loop)
{
   nir_foreach_block_in_cf_node (block, &loop->cf_node) {
      if (block->successors[0] == nir_loop_first_block(loop) && nir_block_ends_in_jump(block))
         return false;
   }
   return !nir_block_ends_in_jump(nir_loop_last_block(loop));
}

/* Only what runs on every trip is worth a step on every trip. */
static bool
step_loop(nir_function_impl *impl, nir_loop *loop)
{
   struct stepper s = {
      .loop = loop,
      .before = nir_cf_node_as_block(nir_cf_node_prev(&loop->cf_node)),
      .head = nir_loop_first_block(loop),
      .last = nir_loop_last_block(loop),
      .b = nir_builder_create(impl),
   };
   bool progress = false;

   if (nir_block_ends_in_jump(s.before) || !has_one_back_edge(loop))
      return false;

   foreach_list_typed(nir_cf_node, node, node, &loop->body)
   {
      if (node->type != nir_cf_node_block)
         continue;
      nir_foreach_instr (instr, nir_cf_node_as_block(node)) {
         nir_src *offset = nir_sched_offset_of(instr);
         progress |= offset && step_access(&s, instr, offset);
      }
   }
   return progress;
}

bool
nir_sched_step_addresses(nir_shader *shader)
{
   bool progress = false;

   nir_foreach_function_impl (impl, shader) {
      struct sched_check *check = nir_motion_check_begin(impl, SCHED_PASS_NIR);
      nir_metadata_require(impl, nir_metadata_block_index);
      nir_foreach_block (block, impl) {
         nir_cf_node *next = nir_cf_node_next(&block->cf_node);
         if (next && next->type == nir_cf_node_loop)
            progress |= step_loop(impl, nir_cf_node_as_loop(next));
      }
      nir_motion_check_end(check);
      nir_sched_keep_only_metadata(impl, nir_metadata_control_flow);
   }
   return progress;
}
