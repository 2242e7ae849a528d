/* SPDX-License-Identifier: MIT */

/* One group as a line of a trace, spelt as the disassembler would. The hardware has no opcodes for
 * loads and stores: an operation names a load as its operand, and a store follows its result.
 */

#include "block.h"

static const char *
mnemonic_of(gpir_op op)
{
   switch (op) {
   case gpir_op_neg:
      return "mov";
   case gpir_op_select:
      return "sel";
   case gpir_op_rcp_impl:
      return "rcp";
   case gpir_op_rsqrt_impl:
      return "rsqrt";
   case gpir_op_exp2_impl:
      return "exp2";
   case gpir_op_log2_impl:
      return "log2";
   default:
      return gpir_op_infos[op].name;
   }
}

/* Registers are not allocated yet, so each has a number of its own and no component. */
static void
print_operand(FILE *out, const gpir_node *node)
{
   if (node->op == gpir_op_dummy_m)
      node = gpir_node_to_alu(node)->children[0];

   const gpir_load_node *load = gpir_node_to_load(node);
   if (node->type != gpir_node_type_load)
      fprintf(out, "ssa_%d", node->index);
   else if (node->op == gpir_op_load_reg)
      fprintf(out, "$%d", load->reg->index);
   else if (node->op == gpir_op_load_attribute)
      fprintf(out, "a%u.%c", load->index, "xyzw"[load->component]);
   else
      fprintf(out, "t[%u].%c", load->index, "xyzw"[load->component]);
}

static void
print_operation(FILE *out, const gpir_node *node)
{
   const gpir_alu_node *alu = gpir_node_to_alu(node);
   fprintf(out, "%s %sssa_%d", mnemonic_of(node->op), alu->dest_negate ? "-" : "", node->index);
   for (int i = 0; i < alu->num_child; i++) {
      fputs(alu->children_negate[i] != (node->op == gpir_op_neg) ? " -" : " ", out);
      print_operand(out, alu->children[i]);
   }
}

static void
print_store(FILE *out, const gpir_node *node)
{
   const gpir_store_node *store = gpir_node_to_store(node);
   fputs("(store) ", out);
   print_operand(out, store->child);
   if (node->op == gpir_op_store_reg)
      fprintf(out, "/$%d", store->reg->index);
   else
      fprintf(out, "/v%u.%c", store->index, "xyzw"[store->component]);
}

void
gp_sched_print_group(FILE *out, const struct gp_sched_groups *groups, uint32_t group)
{
   const gpir_node *head = groups->heads[group];
   const char *separator = "";

   for (uint32_t i = groups->start[group]; i < groups->start[group + 1]; i++) {
      const gpir_node *node = groups->nodes[i];
      if (node->op == gpir_op_dummy_f || node->op == gpir_op_dummy_m ||
          (node->type == gpir_node_type_load && node != head))
         continue;

      fputs(separator, out);
      separator = "; ";
      if (node->type == gpir_node_type_alu) {
         print_operation(out, node);
      } else if (node->type == gpir_node_type_store) {
         print_store(out, node);
      } else if (node->type == gpir_node_type_branch) {
         fputs("branch ", out);
         print_operand(out, gpir_node_to_branch(node)->cond);
      } else {
         fputs("(load) ", out);
         print_operand(out, node);
      }
   }
}
