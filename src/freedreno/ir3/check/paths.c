/* SPDX-License-Identifier: MIT */

/* Runs the stretch of the program that stands for each block of the source, and checks that a
 * thread leaves it for the block that the source names, under the same condition.
 *
 * Legalization removes blocks that only jump, so two addresses are the same place if nothing but
 * nops and forward jumps lie between them and the same instruction, their landing.
 */

#include "util/hash_table.h"
#include "util/ralloc.h"

#include "proof.h"

struct walk {
   struct proof *proof;
   const struct op *ops;
   unsigned *landing;         /* by address */
   unsigned *loop_end;        /* by address: a getone that branches back to here, or 0 */
   unsigned *starts, *places; /* by block: its first address, and the landing of that */
   unsigned end;              /* of the current stretch */
};

static const struct record *
branch_record(const struct walk *w, unsigned address)
{
   const struct ir3_source *source = w->proof->source;
   const unsigned tag = w->ops[address].instr->line;
   const bool is_tagged =
      tag < record_count(source) && record_at(source, tag)->kind == RECORD_BRANCH;
   return is_tagged ? record_at(source, tag) : NULL;
}

/* No living thread could tell if it were gone. An alias.tex acts through its lookup. */
static bool
is_idle(const struct walk *w, unsigned address)
{
   const struct op *op = &w->ops[address];
   switch (op->instr->opc) {
   case OPC_NOP:
   case OPC_PREDE:
   case OPC_LOCK:
   case OPC_UNLOCK:
      return true;
   case OPC_BR:
      return !op->instr->line && op->next[0] == address + 1 && op->next[1] == NO_ADDRESS;
   default:
      return is_alias(op->instr, ALIAS_TEX);
   }
}

/* The second of predt and predf sends the threads of the first side to the end. */
static bool
is_jump(const struct op *op)
{
   return op->instr->opc == OPC_JUMP ||
          (starts_predication(op->instr) && op->next[1] == NO_ADDRESS);
}

static void
find_landings(struct walk *w)
{
   for (unsigned a = w->proof->p->size; a--;) {
      const struct op *op = &w->ops[a];
      const bool passes = is_idle(w, a) || (is_jump(op) && op->next[0] > a);
      w->landing[a] = passes ? w->landing[op->next[0]] : a;
      if (op->instr->opc == OPC_GETONE && target_of(w->proof->p, a) <= a)
         w->loop_end[target_of(w->proof->p, a)] = a;
   }
}

static bool
reject_path(struct walk *w, unsigned address)
{
   return reject_at(w->proof->p, address, "control-flow", "it does not go where the source does");
}

static bool
find_stretches(struct walk *w)
{
   const struct program *p = w->proof->p;
   const struct ir3_source *source = w->proof->source;

   w->starts[source->block_count] = p->size;
   for (unsigned b = source->block_count; b--;) {
      const struct source_block *block = &source->blocks[b];
      const struct ir3_block *next = block->block->successors[0];
      unsigned start = address_of(p, block->block);

      /* A block that opens with a scan may have lost the empty part before it. */
      if (start == NO_ADDRESS && next && !_mesa_hash_table_search(source->block_index, next))
         start = address_of(p, next);
      w->starts[b] = MIN2(start, w->starts[b + 1]);

      if (w->starts[b] < w->starts[b + 1]) {
         w->places[b] = w->landing[start];
         continue;
      }
      const unsigned first = block->successors[0], second = block->successors[1];
      if (first == NO_BLOCK || first <= b ||
          (second != NO_BLOCK && (second <= b || w->places[second] != w->places[first])))
         return reject_path(w, w->starts[b]);
      w->places[b] = w->places[first];
   }
   return w->places[0] == w->landing[0] || reject_path(w, 0);
}

static unsigned
skip_nops(const struct walk *w, unsigned address, int step)
{
   while (address && w->ops[address].instr->opc == OPC_NOP)
      address += step;
   return address;
}

static bool
has_plain_result(const struct walk *w, unsigned address)
{
   const struct ir3_instruction *instr = w->ops[address].instr;
   return !instr->line && (is_repeatable(instr) || instr->opc == OPC_MOVMSK) &&
          !(instr->dsts[0]->flags & IR3_REG_RELATIV);
}

/* `branch` skips `write` if its condition, which is inverted, holds. */
static bool
run_guarded_write(struct walk *w, unsigned branch, unsigned write)
{
   struct proof *proof = w->proof;
   const struct ir3_instruction *guard = w->ops[branch].instr, *instr = w->ops[write].instr;
   if (guard->srcs_count && (guard->srcs_count > 1 || !guard->cat0.inv1))
      return reject_path(w, branch);

   const unsigned earlier = symbol_count(&proof->symbols);
   ir3_check_push_operands(proof, guard, 0);
   const unsigned old = symbol_count(&proof->symbols);
   ir3_check_push_result(proof, instr->dsts[0]);
   const unsigned end = symbol_count(&proof->symbols);
   if (!ir3_check_execute(proof, write))
      return false;

   const unsigned operands = symbol_count(&proof->symbols);
   for (unsigned i = earlier; i < old; i++)
      push_symbol(&proof->symbols, *symbols_at(&proof->symbols, i));
   ir3_check_push_result(proof, instr->dsts[0]);
   /* One thread's value is chosen, so the threads need not agree on it. */
   for (unsigned i = operands; i < symbol_count(&proof->symbols); i++)
      *symbols_at(&proof->symbols, i) &= ~VIA_SHARED;
   for (unsigned i = old; i < end; i++)
      push_symbol(&proof->symbols, *symbols_at(&proof->symbols, i));

   return ir3_check_write_result(
      proof, instr->dsts[0],
      ir3_check_add_term(proof, guarded_write(guard->opc, instr->opc), operands));
}

/* A thread runs [first, end) with what the others have left in a shared register, and then `store`
 * replaces that. In a scan by clusters it runs them several times, so they must not feed
 * themselves.
 */
static bool
run_turns(struct walk *w, unsigned first, unsigned end, unsigned store, bool by_clusters)
{
   struct proof *proof = w->proof;
   if (!has_plain_result(w, store) || end > store)
      return reject_path(w, store);
   const struct ir3_register *shared = w->ops[store].instr->dsts[0];
   if (!is_shared_register(shared) || (shared->flags & IR3_REG_HALF) || shared->wrmask != 1)
      return reject_path(w, store);

   proof->address = store;
   const unsigned operands = symbol_count(&proof->symbols);
   ir3_check_push_result(proof, shared);
   ir3_check_push_result(proof, shared);
   const symbol scan = ir3_check_add_term(proof, scan_in_turns(by_clusters), operands);
   const symbol unknown =
      ir3_check_add_term(proof, (struct operation){0}, symbol_count(&proof->symbols));

   for (unsigned a = skip_nops(w, first, 1); a < end; a = skip_nops(w, a + 1, 1)) {
      if (!has_plain_result(w, a) || is_shared_register(w->ops[a].instr->dsts[0]))
         return reject_path(w, a);
      if (by_clusters && !ir3_check_write_result(proof, w->ops[a].instr->dsts[0], unknown))
         return false;
   }

   ir3_check_write_result(proof, shared, scan);
   for (unsigned a = skip_nops(w, first, 1); a < end; a = skip_nops(w, a + 1, 1)) {
      if (!ir3_check_execute(proof, a))
         return false;
   }
   if (!ir3_check_execute(proof, store))
      return false;

   ir3_check_push_result(proof, shared);
   for (unsigned i = 2; i--;) {
      const symbol replacement = util_dynarray_pop(&proof->symbols, symbol);
      *symbols_at(&proof->symbols, operands + 2 + i) = replacement & ~VIA_SHARED;
   }
   return ir3_check_write_result(proof, shared, scan + 2);
}

/* Runs the code of a subgroup macro, and moves *address past it. It has one of these shapes:
 *
 *    branch after; write; after:
 *    top: getone again; body; store; jump after; again: jump top; after:
 *    top: body; getlast after; store; getone top; after:
 */
static bool
run_macro(struct walk *w, unsigned *address)
{
   const struct program *p = w->proof->p;
   const unsigned top = *address;

   if (w->loop_end[top]) {
      const unsigned store = skip_nops(w, w->loop_end[top] - 1, -1);
      const unsigned getlast = skip_nops(w, store - !!store, -1);
      *address = w->loop_end[top] + 1;
      if (*address > w->end || getlast < top || w->ops[getlast].instr->opc != OPC_GETLAST ||
          w->landing[target_of(p, getlast)] != w->landing[*address])
         return reject_path(w, top);
      return run_turns(w, top, getlast, store, true);
   }

   const unsigned target = target_of(p, top), write = skip_nops(w, top + 1, 1);
   *address = write + 1;
   if (write < w->end && has_plain_result(w, write) && w->landing[target] == w->landing[write + 1])
      return run_guarded_write(w, top, write);

   const unsigned again = skip_nops(w, target, 1);
   *address = skip_nops(w, target - !!target, -1);
   if (w->ops[top].instr->opc != OPC_GETONE || target <= top + 2 || again >= w->end ||
       w->ops[again].instr->opc != OPC_JUMP || w->landing[target_of(p, again)] != top ||
       w->ops[*address].instr->opc != OPC_JUMP || target_of(p, *address) <= again)
      return reject_path(w, top);
   const unsigned store = skip_nops(w, *address - 1, -1);
   return run_turns(w, top + 1, store, store, false);
}

/* Which successor a taken branch stands for, or -1 if it is neither the source's nor its inverse.
 */
static int
side_taken(const struct ir3_instruction *branch, const struct operation *original)
{
   struct operation operation = ir3_check_operation(branch);
   /* These have no inverse, and branch when their condition fails. */
   const bool skips = branch->opc == OPC_GETONE || branch->opc == OPC_GETLAST ||
                      branch->opc == OPC_SHPS || starts_predication(branch);
   if (is_same_operation(&operation, original))
      return skips;

   operation.opc = opposite_branch(branch->opc);
   operation.options[0] ^= 1;
   operation.options[1] ^= branch->srcs_count > 1;
   return !skips && is_same_operation(&operation, original) ? 1 : -1;
}

/* Follows a thread that the source sends to this successor, from the end of the block's work. */
static bool
check_exit(struct walk *w, unsigned address, unsigned side)
{
   struct proof *proof = w->proof;
   const struct source_block *block = &proof->source->blocks[proof->block];
   unsigned a = address;

   for (bool has_left = false; a < w->end && !has_left;) {
      const struct op *op = &w->ops[a];
      const struct record *record = branch_record(w, a);
      unsigned target = op->next[0];

      if (record && record->block == proof->block && op->instr->opc != OPC_JUMP) {
         const int taken = side_taken(op->instr, &record->formula.operation);
         const unsigned first = symbol_count(&proof->symbols);
         if (taken < 0)
            return reject_path(w, a);

         proof->address = a;
         ir3_check_push_operands(proof, op->instr, 0);
         if (!ir3_check_demand_operands(proof, record, first))
            return false;
         has_left = is_jump(op) || (unsigned)taken == side;
         if (!is_jump(op))
            target = is_branch(op->instr) ? target_of(proof->p, a) : op->next[1];
      } else if (is_jump(op)) {
         has_left = true;
      } else if (!is_idle(w, a)) {
         return reject_path(w, a);
      }
      a = has_left ? target : a + 1;
   }

   return (a < proof->p->size && w->landing[a] == w->places[block->successors[side]]) ||
          reject_path(w, MIN2(address, w->end - 1));
}

static bool
run_stretch(struct walk *w, unsigned address)
{
   const unsigned *successors = w->proof->source->blocks[w->proof->block].successors;

   while (address < w->end) {
      const struct op *op = &w->ops[address];

      if (!w->loop_end[address] && !is_flow(op->instr)) {
         if (!is_idle(w, address) && !ir3_check_execute(w->proof, address))
            return false;
         address++;
      } else if (!w->loop_end[address] && is_idle(w, address)) {
         address++;
      } else if (op->instr->opc == OPC_JUMP && op->next[0] > address && op->next[0] < w->end) {
         address = op->next[0];
      } else if (branch_record(w, address) || is_jump(op)) {
         break;
      } else if (w->loop_end[address] || is_branch(op->instr)) {
         if (!run_macro(w, &address))
            return false;
      } else if (!ir3_check_execute(w->proof, address++)) {
         return false;
      }
   }

   for (unsigned side = 0; side < 2 && successors[side] != NO_BLOCK; side++) {
      if (!check_exit(w, address, side))
         return false;
   }
   return true;
}

bool
ir3_check_paths(struct proof *proof)
{
   const unsigned size = proof->p->size, block_count = proof->source->block_count;
   unsigned *space = rzalloc_array(proof, unsigned, 2 * (size + block_count + 1));
   struct walk w = {
      proof,
      proof->p->ops,
      space,
      space + size,
      space + 2 * size,
      space + 2 * size + block_count + 1,
      0,
   };

   find_landings(&w);
   if (!find_stretches(&w))
      return false;

   for (proof->block = 0; proof->block < block_count; proof->block++) {
      proof->cells = &proof->exits[(size_t)proof->block * proof->cell_count];
      w.end = w.starts[proof->block + 1];
      if (!proof->block && !ir3_check_load_inputs(proof))
         return false;
      if (w.starts[proof->block] < w.end && !run_stretch(&w, w.starts[proof->block]))
         return false;
   }
   return true;
}
