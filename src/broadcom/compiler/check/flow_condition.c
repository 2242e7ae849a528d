/* SPDX-License-Identifier: MIT */

/* What the flags say of a NIR condition. A test is known by its operation and its operands, so
 * nothing depends on which NIR instruction it was emitted for.
 */

#include "flow_program.h"

static const struct comparison {
   nir_op op;
   unsigned qpu_op, push;
   bool is_swapped, is_inverted;
} comparisons[] = {
   {nir_op_feq32, V3D_QPU_A_FCMP, V3D_QPU_PF_PUSHZ, false, false},
   {nir_op_fneu32, V3D_QPU_A_FCMP, V3D_QPU_PF_PUSHZ, false, true},
   {nir_op_flt32, V3D_QPU_A_FCMP, V3D_QPU_PF_PUSHN, false, false},
   {nir_op_fge32, V3D_QPU_A_FCMP, V3D_QPU_PF_PUSHC, true, false},
   {nir_op_ieq32, V3D_QPU_A_XOR, V3D_QPU_PF_PUSHZ, false, false},
   {nir_op_ine32, V3D_QPU_A_XOR, V3D_QPU_PF_PUSHZ, false, true},
   {nir_op_ilt32, V3D_QPU_A_MIN, V3D_QPU_PF_PUSHC, true, false},
   {nir_op_ige32, V3D_QPU_A_MIN, V3D_QPU_PF_PUSHC, true, true},
   {nir_op_ult32, V3D_QPU_A_SUB, V3D_QPU_PF_PUSHC, false, false},
   {nir_op_uge32, V3D_QPU_A_SUB, V3D_QPU_PF_PUSHC, false, true},
};

static struct flow_operand
operand_of(const struct flow_check *f, nir_scalar value, unsigned owner)
{
   nir_intrinsic_instr *load = nir_load_reg_for_def(value.def);
   if (!load)
      return (struct flow_operand){flow_home(f, value.def, value.comp), 0};
   if (load->instr.block->index != owner)
      return (struct flow_operand){QC_NOWHERE, 0};

   struct flow_operand operand = {flow_home(f, load->src[0].ssa, value.comp), 0};
   for (nir_instr *instr = &load->instr; instr; instr = nir_instr_prev(instr)) {
      nir_intrinsic_instr *store =
         instr->type == nir_instr_type_intrinsic ? nir_instr_as_intrinsic(instr) : NULL;
      operand.version += store && nir_is_store_reg(store) &&
                         store->src[1].ssa == load->src[0].ssa &&
                         (nir_intrinsic_write_mask(store) & BITFIELD_BIT(value.comp));
   }
   return operand;
}

static bool
are_the_same(const struct flow_test *a, const struct flow_test *b)
{
   return a->op == b->op && a->push == b->push && !memcmp(a->src, b->src, sizeof(a->src));
}

static unsigned
num_branches(nir_scalar value)
{
   const nir_op op = nir_scalar_is_alu(value) ? nir_scalar_alu_op(value) : nir_op_mov;
   return op == nir_op_iand || op == nir_op_ior ? 2 : op == nir_op_inot;
}

/* Takes each of the tree's leaves and nodes from what is left. */
static bool
fits(nir_scalar value, int *leaves, int *nodes)
{
   *leaves -= !num_branches(value);
   bool does_fit = --*nodes >= 0 && *leaves >= 0;
   for (unsigned i = 0; does_fit && i < num_branches(value); i++)
      does_fit = fits(nir_scalar_chase_alu_src(value, i), leaves, nodes);
   return does_fit;
}

static void
describe_leaf(const struct flow_check *f, struct flow_condition *condition, nir_scalar value,
              struct flow_node *leaf)
{
   for (unsigned i = 0; nir_scalar_is_alu(value) && i < ARRAY_SIZE(comparisons); i++) {
      const struct comparison *known = &comparisons[i];
      if (known->op != nir_scalar_alu_op(value))
         continue;
      leaf->as_comparison = (struct flow_test){known->qpu_op, known->push, {}, known->is_inverted};
      for (unsigned n = 0; n < 2; n++)
         leaf->as_comparison.src[n ^ known->is_swapped] =
            operand_of(f, nir_scalar_chase_alu_src(value, n), condition->owner);
      condition->has_comparison = true;
   }
}

/* Leaves that no instruction could tell apart share a bit, which is their test's result. */
static unsigned
add_node(const struct flow_check *f, struct flow_condition *condition, nir_scalar value,
         bool is_leaf)
{
   struct flow_node node = {
      .op = is_leaf || !num_branches(value) ? nir_op_mov : nir_scalar_alu_op(value),
      .as_value = {V3D_QPU_A_MOV, V3D_QPU_PF_PUSHZ, {operand_of(f, value, condition->owner)}, true},
   };

   if (node.op == nir_op_mov) {
      describe_leaf(f, condition, value, &node);
      node.leaf = condition->num_leaves;
      for (const struct flow_node *other = condition->nodes;
           other < condition->nodes + condition->num_nodes; other++) {
         if (other->op == nir_op_mov &&
             (node.as_comparison.push ? are_the_same(&node.as_comparison, &other->as_comparison)
                                      : are_the_same(&node.as_value, &other->as_value)))
            node.leaf = other->leaf;
      }
      condition->num_leaves += node.leaf == condition->num_leaves;
   } else {
      for (unsigned i = 0; i < num_branches(value); i++)
         node.src[i] = add_node(f, condition, nir_scalar_chase_alu_src(value, i), false);
   }
   condition->nodes[condition->num_nodes] = node;
   return condition->num_nodes++;
}

void
flow_read_condition(const struct flow_check *f, struct flow_condition *condition, nir_def *root,
                    unsigned owner)
{
   int leaves = FLOW_MOST_LEAVES, nodes = ARRAY_SIZE(condition->nodes);
   condition->num_nodes = condition->num_leaves = 0;
   condition->has_comparison = false;
   condition->owner = owner;
   add_node(f, condition, nir_get_scalar(root, 0), !fits(nir_get_scalar(root, 0), &leaves, &nodes));
}

static bool
evaluate(const struct flow_condition *condition, unsigned index, unsigned which_case)
{
   const struct flow_node *node = &condition->nodes[index];
   if (node->op == nir_op_mov)
      return (which_case >> node->leaf & 1) != node->as_comparison.is_inverted;

   const bool first = evaluate(condition, node->src[0], which_case);
   if (node->op == nir_op_inot)
      return !first;
   return first == (node->op == nir_op_ior) ? first : evaluate(condition, node->src[1], which_case);
}

bool
flow_is_true(const struct flow_condition *condition, unsigned which_case)
{
   return evaluate(condition, condition->num_nodes - 1, which_case);
}

static bool
reads(const struct flow_check *f, unsigned ip, unsigned place, struct flow_operand operand)
{
   if (place != operand.place || place < QC_TEMP)
      return false;

   unsigned version = 0;
   for (unsigned at = ip;
        f->places[place].reg != FLOW_NONE && at-- > 0 && f->code[at].owner == f->code[ip].owner;)
      version += flow_dest(&f->code[at]) == place;
   return version == operand.version;
}

static bool
performs(const struct flow_check *f, unsigned ip, const struct flow_test *test)
{
   const struct qc_alu *alu = flow_alu(&f->code[ip]);
   /* Each test has four updates. */
   const unsigned push =
      alu->push ? alu->push : V3D_QPU_PF_PUSHZ + (alu->update - V3D_QPU_UF_ANDZ) / 4;

   bool does = alu->op == test->op && push == test->push && !alu->cond;
   for (unsigned i = 0; does && i < alu->num_srcs; i++)
      does = !alu->src[i].unpack && reads(f, ip, alu->src[i].place, test->src[i]);
   return does;
}

/* Mesa makes a boolean of the flags as `t = 0; t.cond = ~0; boolean = t`, and may then test those
 * flags in its place.
 */
static bool
materializes(const struct flow_check *f, unsigned ip, const struct flow_test *as_value)
{
   const struct qc_alu *select = flow_alu(&f->code[ip]);
   if (ip + 1 == f->size || select->op != V3D_QPU_A_MOV ||
       !f->places[select->src[0].place].constant)
      return false;

   const struct qc_alu *copy = flow_alu(&f->code[ip + 1]);
   return copy->op == V3D_QPU_A_MOV && f->code[ip + 1].is.defines_ssa &&
          copy->dest == as_value->src[0].place && copy->src[0].place == select->dest;
}

enum flow_flag
flow_combine(const struct qc_alu *alu, enum flow_flag before, enum flow_flag test)
{
   if (alu->push)
      return test;

   /* andz, andnz, nornz and norz, and likewise for the other tests. */
   const unsigned form = (alu->update - V3D_QPU_UF_ANDZ) % 4;
   const enum flow_flag a = form & 2 ? flow_not(before) : before;
   const enum flow_flag b = form & 1 ? flow_not(test) : test;
   return (a & b & FLOW_SET) | ((a | b) & FLOW_CLEAR);
}

enum flow_flag
flow_flag_after(const struct flow_check *f, unsigned ip, const struct flow_condition *condition,
                unsigned which_case, enum flow_flag before)
{
   const struct qc_alu *alu = flow_alu(&f->code[ip]);
   const bool sets_flags = alu->push || alu->update;
   enum flow_flag test = FLOW_EITHER;

   for (unsigned i = 0; condition && i < condition->num_nodes; i++) {
      const struct flow_node *node = &condition->nodes[i];
      if (!sets_flags && alu->cond && before == FLOW_EITHER && materializes(f, ip, &node->as_value))
         return evaluate(condition, i, which_case) == (alu->cond == V3D_QPU_COND_IFA) ? FLOW_SET
                                                                                      : FLOW_CLEAR;
      const struct flow_test *ways[] = {&node->as_value, &node->as_comparison};
      for (unsigned way = 0; sets_flags && way < ARRAY_SIZE(ways); way++) {
         if (performs(f, ip, ways[way]))
            test =
               evaluate(condition, i, which_case) != ways[way]->is_inverted ? FLOW_SET : FLOW_CLEAR;
      }
   }
   return sets_flags ? flow_combine(alu, before, test) : before;
}

static bool
holds(const struct flow_check *f, const struct flow_claim *claim)
{
   struct flow_condition condition;
   const unsigned owner = f->code[claim->ip].owner;
   flow_read_condition(f, &condition, claim->boolean, owner);

   unsigned push = claim->ip;
   while (push && !flow_alu(&f->code[push])->push && f->code[push - 1].owner == owner)
      push--;

   /* iand, ior and inot serve integers too. It takes a comparison to show that these are not. */
   bool does_hold = condition.has_comparison;
   for (unsigned which_case = 0; which_case < 1u << condition.num_leaves; which_case++) {
      enum flow_flag flag = FLOW_EITHER;
      for (unsigned ip = push; ip <= claim->ip; ip++)
         flag = flow_flag_after(f, ip, &condition, which_case, flag);
      const bool is_set = flow_is_true(&condition, which_case) == (claim->cond == V3D_QPU_COND_IFA);
      does_hold &= flag == (is_set ? FLOW_SET : FLOW_CLEAR);
   }
   return does_hold;
}

bool
flow_check_claims(struct flow_check *f)
{
   util_dynarray_foreach (&f->claims, struct flow_claim, claim) {
      if (claim->after || !holds(f, claim))
         return flow_fail(f, "flow-condition", claim->ip);
   }
   return true;
}
