/* SPDX-License-Identifier: MIT */

/* Sequences that no known rule forbids, but that no GPU is known to have run. Code in our order is
 * held to these. Mesa's is not: whatever it emits, boards have run.
 */

#include "program.h"

#include "ir3/ir3_shader.h"

/* The walk from a result gives up after this many instructions, on all its paths together. */
#define MOST_STEPS 32

static bool
is_swap(const struct ir3_instruction *instr)
{
   return instr->opc == OPC_SWZ || instr->opc == OPC_GAT || instr->opc == OPC_SCT;
}

static bool
is_interpolation(const struct ir3_instruction *instr)
{
   return instr->opc == OPC_BARY_F || instr->opc == OPC_FLAT_B;
}

static bool
is_derivative(const struct ir3_instruction *instr)
{
   return instr->opc == OPC_DSX || instr->opc == OPC_DSY || instr->opc == OPC_DSXPP_1 ||
          instr->opc == OPC_DSYPP_1;
}

static bool
accesses_memory(struct ir3_instruction *instr)
{
   return is_mem(instr) && instr->opc != OPC_LDLV;
}

static bool
is_local(struct ir3_instruction *instr)
{
   return instr->opc == OPC_LDL || instr->opc == OPC_LDLW || instr->opc == OPC_STL ||
          instr->opc == OPC_STLW || is_local_atomic(instr->opc);
}

static bool
is_global_atomic(struct ir3_instruction *instr)
{
   return is_atomic(instr->opc) && !is_local(instr);
}

static bool
steers(struct ir3_instruction *instr)
{
   return instr->opc == OPC_JUMP || is_kill_or_demote(instr) || starts_predication(instr);
}

/* `before` is NULL at the start of the program. */
static bool
has_followed(unsigned gen, struct ir3_instruction *before, struct ir3_instruction *instr)
{
   if (!before)
      return !accesses_memory(instr) && !is_derivative(instr) && !steers(instr) &&
             (!is_barrier(instr) || instr->opc == OPC_LOCK);
   if (before->opc == OPC_SHPE)
      return !is_store(instr) && !is_atomic(instr->opc) && !is_local(instr) &&
             !is_derivative(instr) && !steers(instr) && !is_branch(instr);
   if (is_kill_or_demote(before))
      return !is_store(instr) && !is_local(instr) && instr->opc != OPC_RESINFO &&
             !is_barrier(instr) && instr->opc != OPC_JUMP &&
             (gen >= 6 || !(accesses_memory(instr) || is_sfu(instr) || is_kill_or_demote(instr)));
   if (starts_predication(before) || before->opc == OPC_PREDE)
      return !is_interpolation(instr) && !is_global_atomic(instr) && !is_kill_or_demote(instr);
   return (instr->opc != OPC_END && instr->opc != OPC_CHMASK) ||
          !(is_local(before) || before->opc == OPC_RESINFO);
}

static bool
check_place(struct program *p, unsigned address)
{
   const unsigned gen = p->variant->compiler->gen;
   const struct op *op = &p->ops[address];
   struct ir3_instruction *instr = op->instr;

   if (!has_followed(gen, address ? op[-1].instr : NULL, instr))
      return reject_at(p, address, "untried-neighbour", "no GPU has run it straight after that");

   if ((op->flags & IR3_INSTR_JP) &&
       (is_global_atomic(instr) || instr->opc == OPC_SHPE ||
        (gen < 6 && (is_interpolation(instr) || (accesses_memory(instr) && !is_local(instr))))))
      return reject_at(p, address, "untried-flag", "no GPU has reconverged on it");
   if (gen >= 5 && is_interpolation(instr) && (op->flags & IR3_INSTR_SY))
      return reject_at(p, address, "untried-flag", "no GPU has waited for a load on it");
   return true;
}

static bool
overlap(const struct access *a, const struct access *b)
{
   return a->cells.first < b->cells.first + b->cells.count &&
          b->cells.first < a->cells.first + a->cells.count;
}

/* An SFU reads late, and a repeat has no room for the wait that anything else would need. */
static bool
check_sfu_repeat(struct program *p, unsigned address)
{
   const struct op *op = &p->ops[address];
   const struct access *accesses = p->accesses.data;

   for (unsigned r = op->first_access; r < op->end_access; r++) {
      for (unsigned w = r + 1; w < op->end_access; w++) {
         if (!accesses[r].is_write && accesses[w].is_write &&
             accesses[r].half == accesses[w].half && accesses[w].cycle > accesses[r].cycle &&
             overlap(&accesses[r], &accesses[w]))
            return reject_at(p, address, "untried-repeat", "it overwrites its own earlier source");
      }
   }
   return true;
}

/* From an ALU instruction until any other can read its result. */
static unsigned
landing_distance(const struct program *p)
{
   return p->variant->compiler->gen == 7 ? 6 : 7;
}

/* The least distance at which stock's code has this use of an ALU result. */
static unsigned
tried_distance(const struct program *p, struct ir3_instruction *producer,
               const struct access *result, struct ir3_instruction *user, const struct access *use)
{
   const unsigned landed = landing_distance(p), forwarded = landed - 3;
   const bool is_a3xx = p->variant->compiler->gen < 4;
   const bool from_move = opc_cat(producer->opc) == 1;
   const bool is_plain = !is_swap(producer) && !is_interpolation(producer);

   if (result->cells.first == A1_CELL)
      return user->opc == OPC_STC && p->variant->compiler->gen == 6 ? landed + 1 : 0;
   if (result->cells.first < FULL_CELLS) /* a predicate */
      return use->is_write ? 2 : 0;

   if (!use->is_write) {
      if (use->half != result->half)
         return landed + 1;
      if (is_swap(producer))
         return is_swap(user) ? 0 : landed + 1;
      if (is_interpolation(producer) || (from_move && is_a3xx))
         return accesses_memory(user) || is_interpolation(user) ? landed + 1 : 0;
      return 0;
   }

   if (is_alu(user) && !is_interpolation(user) && !is_swap(user)) {
      if (is_plain && use->half == result->half && opc_cat(user->opc) != 1)
         return 2;
      return is_swap(producer) ? landed : forwarded;
   }
   if (use->half != result->half || is_interpolation(producer))
      return landed;
   if (is_swap(user))
      return forwarded;
   if (is_plain && (is_interpolation(user) || (is_tex(user) && !is_derivative(user))))
      return from_move ? 5 : 4;
   return is_sfu(user) && !from_move ? forwarded : landed;
}

struct stop {
   unsigned address;
   unsigned cycle; /* since the producer's first */
};

/* Follows one result down every path, until it has landed or other threads take over. */
static bool
check_result(struct program *p, unsigned address, const struct access *result)
{
   const struct access *accesses = p->accesses.data;
   struct ir3_instruction *producer = p->ops[address].instr;
   struct stop stops[MOST_STEPS + 1] = {{address + 1, p->ops[address].cycles}};

   for (unsigned count = 1, steps = 0; count && steps < MOST_STEPS; steps++) {
      const struct stop stop = stops[--count];
      if (stop.address >= p->size || stop.cycle > result->cycle + landing_distance(p))
         continue;

      const struct op *op = &p->ops[stop.address];
      if (starts_predication(op->instr) || op->instr->opc == OPC_END ||
          op->instr->opc == OPC_CHMASK)
         continue;

      for (unsigned i = op->first_access; i < op->end_access && !op->is_indexed; i++) {
         const struct access *use = &accesses[i];
         if (overlap(result, use) &&
             stop.cycle + use->cycle <
                result->cycle + tried_distance(p, producer, result, op->instr, use))
            return reject_at(p, stop.address, use->is_write ? "untried-overwrite" : "untried-read",
                             "no GPU has run it so soon after that result");
      }

      if (op->instr->opc != OPC_JUMP)
         stops[count++] = (struct stop){stop.address + 1, stop.cycle + op->cycles};
      if (is_branch(op->instr))
         stops[count++] = (struct stop){target_of(p, stop.address), stop.cycle + op->cycles};
   }
   return true;
}

bool
ir3_check_untried(struct program *p)
{
   const struct access *accesses = p->accesses.data;

   for (unsigned address = 0; address < p->size; address++) {
      const struct op *op = &p->ops[address];
      if (!check_place(p, address) ||
          (is_sfu(op->instr) && op->instr->repeat && !check_sfu_repeat(p, address)))
         return false;
      if (op->unit != UNIT_VECTOR_ALU || op->is_indexed)
         continue;

      for (unsigned i = op->first_access; i < op->end_access; i++) {
         if (accesses[i].is_write &&
             (accesses[i].cells.first >= FULL_CELLS || writes_pred(op->instr) ||
              writes_addr1(op->instr)) &&
             !check_result(p, address, &accesses[i]))
            return false;
      }
   }
   return true;
}
