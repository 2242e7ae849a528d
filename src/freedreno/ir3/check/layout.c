/* SPDX-License-Identifier: MIT */

/* Recovers the paths through the finished program, and checks the rules that depend only on which
 * instruction stands where.
 */

#include "program.h"

#include "ir3/ir3_shader.h"
#include "util/hash_table.h"
#include "util/ralloc.h"

#define CACHE_LINE_INSTRUCTIONS 16

/* What Mesa emits on the GPUs that need them: (rpt4)nop and (rpt6)nop. */
#define NOPS_AFTER_ELSE  5
#define NOPS_AFTER_PREDE 7

static opc_t
opcode_at(const struct program *p, unsigned address)
{
   return p->ops[address].instr->opc;
}

static bool
ends_program(opc_t opc)
{
   return opc == OPC_END || opc == OPC_CHSH;
}

static bool
check_end(struct program *p)
{
   for (unsigned a = 0; a < p->size; a++) {
      if (ends_program(opcode_at(p, a)) != (a + 1 == p->size))
         return reject_at(p, a, "end", "end or chsh must be the last instruction, and only that");
   }

   if (p->variant->compiler->gen == 5 && (p->ops[p->size - 1].flags & IR3_INSTR_JP))
      return reject_at(p, p->size - 1, "end-reconvergence", "a5xx ignores (jp) on end");
   return true;
}

/* Mesa follows a kill in a loop with a branch to the end on the same condition. */
static bool
only_killed_threads_take(const struct program *p, unsigned address)
{
   const struct ir3_instruction *branch = p->ops[address].instr;
   if (branch->opc != OPC_BR || !address)
      return false;

   unsigned previous = address - 1;
   while (previous && opcode_at(p, previous) == OPC_NOP)
      previous--;

   const struct ir3_instruction *kill = p->ops[previous].instr;
   return kill->opc == OPC_KILL && kill->block == branch->block &&
          kill->srcs[0]->num == branch->srcs[0]->num && kill->cat0.inv1 == branch->cat0.inv1;
}

/* A block whose successors are both elsewhere ends in two branches, and takes one or the other. */
static bool
completes_previous_branch(const struct program *p, unsigned address)
{
   const struct ir3_instruction *second = p->ops[address].instr;
   const struct ir3_instruction *first = address ? p->ops[address - 1].instr : NULL;

   bool is_opposite =
      first && first->block == second->block && opposite_branch(first->opc) == second->opc;
   for (unsigned n = 0; is_opposite && n < second->srcs_count; n++) {
      is_opposite =
         first->srcs[n]->num == second->srcs[n]->num &&
         (n ? first->cat0.inv2 != second->cat0.inv2 : first->cat0.inv1 != second->cat0.inv1);
   }
   return is_opposite;
}

static bool
link_branch(struct program *p, unsigned address)
{
   struct op *op = &p->ops[address];
   const unsigned target = target_of(p, address);

   if (target >= p->size || target != address_of(p, op->instr->cat0.target))
      return reject_at(p, address, "branch-target", "it does not land at the start of its block");

   if (op->instr->opc == OPC_JUMP || completes_previous_branch(p, address))
      op->next[0] = target;
   else if (!only_killed_threads_take(p, address))
      op->next[1] = target;
   else if (!(p->ops[target].flags & IR3_INSTR_JP))
      return reject_at(p, target, "reconvergence", "killed threads wait here, but it has no (jp)");
   return true;
}

/* A jump may stand before the nops, but not among them. */
static bool
is_followed_by_nops(const struct program *p, unsigned address, unsigned wanted)
{
   unsigned a = address + 1, nops = 0;
   if (opcode_at(p, a) == OPC_JUMP)
      a = p->ops[a].next[0];
   for (; nops < wanted && opcode_at(p, a) == OPC_NOP; a++)
      nops += p->ops[a].cycles;
   return nops >= wanted;
}

/* The wave runs both sides, but each thread takes part in only one. */
static bool
link_predicated_sides(struct program *p, unsigned start, unsigned middle, unsigned end)
{
   const struct ir3_compiler *compiler = p->variant->compiler;

   p->ops[start].next[1] = middle == NO_ADDRESS ? end : middle + 1;
   if (middle != NO_ADDRESS) {
      p->ops[middle].next[0] = end;
      if (IR3_CHECK_GPU(compiler)->predtf_nop_quirk &&
          !is_followed_by_nops(p, middle, NOPS_AFTER_ELSE))
         return reject_at(p, middle, "predication-nops", "this GPU needs more nops after it");
   }

   if (IR3_CHECK_GPU(compiler)->prede_nop_quirk && !is_followed_by_nops(p, end, NOPS_AFTER_PREDE))
      return reject_at(p, end, "predication-nops", "this GPU needs more nops after it");
   return true;
}

static bool
link_predication(struct program *p)
{
   unsigned start = NO_ADDRESS, middle = NO_ADDRESS;

   for (unsigned a = 0; a < p->size; a++) {
      const struct ir3_instruction *instr = p->ops[a].instr;

      if (start == NO_ADDRESS) {
         if (instr->opc == OPC_PREDE)
            return reject_at(p, a, "predication", "no predt or predf comes before it");
         if (starts_predication(instr))
            start = a;
      } else if (starts_predication(instr)) {
         if (middle != NO_ADDRESS || instr->opc == opcode_at(p, start))
            return reject_at(p, a, "predication", "this side has already run");
         middle = a;
      } else if (instr->opc == OPC_PREDE) {
         if (!link_predicated_sides(p, start, middle, a))
            return false;
         start = middle = NO_ADDRESS;
      } else if (is_branch(instr) || ends_program(instr->opc)) {
         return reject_at(p, a, "predication", "it comes before prede");
      } else if (is_alias(instr, ALIAS_TEX)) {
         return reject_at(p, a, "alias-predicated", "it comes before prede");
      }
   }
   return true;
}

static bool
link_threads(struct program *p)
{
   for (unsigned a = 0; a < p->size; a++) {
      struct op *op = &p->ops[a];
      op->next[0] = a + 1 < p->size ? a + 1 : NO_ADDRESS;
      op->next[1] = NO_ADDRESS;
      if (is_branch(op->instr) && !link_branch(p, a))
         return false;
   }
   return link_predication(p);
}

/* The wave always runs the threads with the lowest address. So threads can be waiting at a (jp)
 * only from the first branch to it, or from the top of a loop that goes round before reaching it.
 * Returns that first address for each (jp).
 */
static unsigned *
find_waiting_ranges(struct program *p)
{
   unsigned *since = ralloc_array(p, unsigned, p->size);

   for (unsigned a = 0; a < p->size; a++)
      since[a] = a ? a - 1 : 0;
   for (unsigned a = 0; a < p->size; a++) {
      if (is_branch(p->ops[a].instr))
         since[target_of(p, a)] = MIN2(since[target_of(p, a)], a);
   }

   for (unsigned point = 0; point < p->size; point++) {
      for (unsigned a = point; (p->ops[point].flags & IR3_INSTR_JP) && a-- > since[point];) {
         if (is_branch(p->ops[a].instr))
            since[point] = MIN2(since[point], target_of(p, a));
      }
   }
   return since;
}

/* The code does not show which branches diverge, so the wave's edges are Mesa's, less those to a
 * point at which no thread can be waiting yet.
 */
static bool
link_wave(struct program *p)
{
   const unsigned *waiting_since = find_waiting_ranges(p);

   foreach_block (block, &p->variant->ir->block_list) {
      const unsigned start = address_of(p, block), size = list_length(&block->instr_list);

      if (block->reconvergence_point && start < p->size && !(p->ops[start].flags & IR3_INSTR_JP))
         return reject_at(p, start, "reconvergence", "threads wait here, but it has no (jp)");

      for (unsigned i = 0; size && i < block->physical_successors_count; i++) {
         const unsigned to = address_of(p, block->physical_successors[i]);
         const unsigned from = start + size - 1;
         if (to < p->size && from < to && from >= waiting_since[to]) {
            *(struct wave_edge *)util_dynarray_grow(&p->wave_edges, struct wave_edge, 1) =
               (struct wave_edge){from, to};
         }
      }
   }
   return true;
}

static bool
check_alias_table(struct program *p, unsigned first)
{
   const struct ir3_instruction *head = p->ops[first].instr;
   unsigned user = first;
   while (is_alias(p->ops[user].instr, ALIAS_TEX))
      user++;

   if (!is_tex(p->ops[user].instr) || user - first != head->cat7.alias_table_size_minus_one + 1)
      return reject_at(p, first, "alias-table", "the lookup must directly follow the whole table");
   if (first / CACHE_LINE_INSTRUCTIONS != user / CACHE_LINE_INSTRUCTIONS)
      return reject_at(p, first, "alias-cache-line", "its lookup is in the next cache line");
   if (first && is_alias(p->ops[first - 1].instr, ALIAS_RT))
      return reject_at(p, first, "alias-rt", "it directly follows an alias.rt");
   return true;
}

static bool
check_aliases(struct program *p)
{
   bool in_table = false;

   for (unsigned a = 0; a < p->size; a++) {
      const struct ir3_instruction *instr = p->ops[a].instr;

      if (is_alias(instr, ALIAS_RT) && a >= p->preamble_end)
         return reject_at(p, a, "alias-rt", "it is outside the preamble");
      if (is_alias(instr, ALIAS_TEX) && !in_table && !check_alias_table(p, a))
         return false;
      in_table = is_alias(instr, ALIAS_TEX);
   }
   return true;
}

static bool
check_varyings(struct program *p)
{
   unsigned last_fetch = NO_ADDRESS;
   bool released = false, killed = false;

   for (unsigned a = 0; a < p->size; a++) {
      struct ir3_instruction *instr = p->ops[a].instr;
      killed |= is_kill_or_demote(instr);
      if (!is_input(instr))
         continue;

      if (released)
         return reject_at(p, a, "varying-release", "it fetches a varying after (ei)");
      released = releases_varyings(instr);
      if (released && killed)
         return reject_at(p, a, "varying-release", "the wave can die before this (ei)");
      if (released && instr->opc == OPC_FLAT_B && p->variant->compiler->gen == 7)
         return reject_at(p, a, "varying-release", "a7xx needs its (ei) on a bary.f");
      last_fetch = a;
   }

   /* Later GPUs release the varyings at the end by themselves. */
   if (last_fetch != NO_ADDRESS && !released && p->variant->compiler->gen < 5)
      return reject_at(p, last_fetch, "varying-release", "the last fetch has no (ei)");
   return true;
}

bool
ir3_check_layout(struct program *p)
{
   if (!p->size)
      return reject_at(p, 0, "end", "the program is empty");
   return check_end(p) && link_threads(p) && link_wave(p) && check_aliases(p) && check_varyings(p);
}
