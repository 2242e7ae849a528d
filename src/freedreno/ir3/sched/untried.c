/* SPDX-License-Identifier: MIT */

/* Neighbours that break no known rule, but that stock's code lacks, so that no GPU is known to have
 * run them. docs/census.md says how they are found. They are too rare for the schedulers to price.
 *
 * One walk in address order remembers the ALU results of the last few cycles, and carries them a
 * little way into each branch's target. A nop only ever lengthens a path, so none undoes another.
 */

#include "untried.h"

#include "ir3.h"
#include "ir3_compiler.h"
#include "sched/nir_shader.h"
#include "sched/options.h"

enum kind {
   ARITHMETIC = 1 << 0,
   MOVE = 1 << 1,
   SWAP = 1 << 2,
   VARYING = 1 << 3,
   SFU = 1 << 4,
   TEXTURE = 1 << 5,
   DERIVATIVE = 1 << 6,
   LOAD = 1 << 7,
   STORE = 1 << 8,
   ATOMIC = 1 << 9,
   LOCAL_ACCESS = 1 << 10,
   QUERY = 1 << 11,
   BARRIER = 1 << 12,
   BRANCH = 1 << 13,
   JUMP = 1 << 14,
   KILL = 1 << 15,
   PREDICATION = 1 << 16,
   PREAMBLE_END = 1 << 17,
   END = 1 << 18,
   START = 1 << 19, /* what the first instruction follows */
   OTHER = 1 << 20,
};

#define MEMORY (LOAD | STORE | ATOMIC | LOCAL_ACCESS | QUERY)

/* No rule reaches further back, in cycles. */
#define HISTORY 8
/* A walk into a target that meets this many more branches waits there for every result. */
#define BRANCHES_FOLLOWED 6

/* Storage counts in half registers. Where the files are separate, the half one comes second.
 * Predicates come last.
 */
struct cells {
   uint16_t first, count;
};

struct result {
   struct cells cells;
   enum kind producer;
};

struct walk {
   const struct ir3_compiler *compiler;
   bool merged;
   enum kind previous;
   unsigned cycle;
   struct result results[HISTORY]; /* by cycle */
   unsigned quiet_cycle;           /* from here on, no rule concerns any of them */
   unsigned a1_cycle;              /* the first in which a constant store may read a1 */
   /* In predicated code, the first cycle of each arm. The second's threads never ran the first. */
   unsigned arms, arm_start[2];
};

static enum kind
kind_of(struct ir3_instruction *instr)
{
   /* clang-format off */
   switch (instr->opc) {
   case OPC_SWZ: case OPC_GAT: case OPC_SCT:
      return SWAP;
   case OPC_BARY_F: case OPC_FLAT_B:
      return VARYING;
   case OPC_DSX: case OPC_DSY: case OPC_DSXPP_1: case OPC_DSYPP_1:
      return DERIVATIVE;
   case OPC_LDL: case OPC_LDLW: case OPC_STL: case OPC_STLW:
      return LOCAL_ACCESS;
   case OPC_RESINFO:
      return QUERY;
   case OPC_JUMP:
      return JUMP;
   case OPC_KILL: case OPC_DEMOTE:
      return KILL;
   case OPC_PREDT: case OPC_PREDF: case OPC_PREDE:
      return PREDICATION;
   case OPC_SHPE:
      return PREAMBLE_END;
   case OPC_END: case OPC_CHMASK:
      return END;
   case OPC_LDLV:
      return OTHER;
   default:
      break;
   }
   /* clang-format on */

   if (is_flow(instr))
      return instr->cat0.target ? BRANCH : OTHER;
   if (is_alu(instr))
      return opc_cat(instr->opc) == 1 ? MOVE : ARITHMETIC;
   if (is_atomic(instr->opc))
      return is_local_atomic(instr->opc) ? LOCAL_ACCESS : ATOMIC;
   if (is_mem(instr))
      return is_load(instr) || instr->opc == OPC_LDC ? LOAD : STORE;
   return is_sfu(instr) ? SFU : is_tex(instr) ? TEXTURE : is_barrier(instr) ? BARRIER : OTHER;
}

static unsigned
never_after(const struct walk *w)
{
   switch (w->previous) {
   case START:
      return MEMORY | DERIVATIVE | BARRIER | JUMP | KILL | PREDICATION;
   case KILL:
      return STORE | LOCAL_ACCESS | QUERY | BARRIER | JUMP |
             (w->compiler->gen < 6 ? MEMORY | SFU | KILL : 0);
   case PREAMBLE_END:
      return STORE | ATOMIC | LOCAL_ACCESS | DERIVATIVE | BRANCH | JUMP | KILL | PREDICATION;
   case PREDICATION:
      return VARYING | ATOMIC | KILL;
   case LOCAL_ACCESS:
   case QUERY:
      return END;
   default:
      return 0;
   }
}

static unsigned
never_reconverges(const struct walk *w)
{
   return ATOMIC | PREAMBLE_END | (w->compiler->gen < 6 ? VARYING | LOAD | STORE | QUERY : 0);
}

/* From an ALU instruction until any other can read its result. */
static unsigned
latency(const struct walk *w)
{
   return w->compiler->delay_slots.non_alu + 1;
}

/* Legalization lets anything overwrite an ALU result at once. */
static unsigned
soonest_overwrite(const struct walk *w, enum kind producer, enum kind user, bool same_size)
{
   const unsigned forwarded = w->compiler->delay_slots.alu_to_alu + 1;
   const bool plain = same_size && (producer & (ARITHMETIC | MOVE));

   if (plain && user == ARITHMETIC)
      return 2;
   if (user & (ARITHMETIC | MOVE))
      return producer == SWAP ? latency(w) : forwarded;
   if (user == SWAP && same_size && producer != VARYING)
      return forwarded;
   if (plain && (user & (VARYING | TEXTURE)))
      return producer == MOVE ? 5 : 4;
   return plain && producer == ARITHMETIC && user == SFU ? forwarded : latency(w);
}

/* Beyond the delays that legalization has kept. */
static unsigned
soonest_read(const struct walk *w, enum kind producer, enum kind user, bool same_size)
{
   const unsigned forwarded = w->compiler->delay_slots.alu_to_alu + 1;
   const bool is_a3xx = w->compiler->gen < 4;

   if (!same_size)
      return latency(w) + 1;

   switch (producer) {
   case SWAP:
      return user == SWAP ? 0 : latency(w) + 1;
   case VARYING:
      if (user & (MEMORY | VARYING | SWAP))
         return latency(w) + 1;
      return is_a3xx ? forwarded : 0;
   case MOVE:
      return is_a3xx && (user & (MEMORY | VARYING)) ? latency(w) + 1 : 0;
   default:
      return 0;
   }
}

/* Only ALU instructions take an element, or an operand, in each cycle. */
static unsigned
cycle_of(struct ir3_instruction *instr, enum kind kind, unsigned operand, unsigned element)
{
   return is_alu(instr) && instr->repeat ? element + (kind == SWAP ? operand : 0) : 0;
}

/* The elements of a general register or a predicate; none for any other. */
static unsigned
elements_of(const struct ir3_register *reg)
{
   const unsigned elsewhere =
      IR3_REG_CONST | IR3_REG_IMMED | IR3_REG_RELATIV | IR3_REG_SHARED | IR3_REG_RT;

   if (reg->flags & IR3_REG_PREDICATE)
      return reg->wrmask;
   return (reg->flags & elsewhere) || reg->num >= GPR_REG_SIZE ? 0 : reg->wrmask;
}

static struct cells
cells_of(const struct walk *w, const struct ir3_register *reg, unsigned element)
{
   if (reg->flags & IR3_REG_PREDICATE)
      return (struct cells){3 * GPR_REG_SIZE + reg_comp(reg) + element, 1};
   if (reg->flags & IR3_REG_HALF)
      return (struct cells){(w->merged ? 0 : 2 * GPR_REG_SIZE) + reg->num + element, 1};
   return (struct cells){2 * (reg->num + element), 2};
}

static unsigned
delay_for_operand(const struct walk *w, struct ir3_instruction *instr, enum kind kind, unsigned n,
                  bool is_write)
{
   const struct ir3_register *reg = is_write ? instr->dsts[n] : instr->srcs[n];
   unsigned delay = 0;

   u_foreach_bit (element, elements_of(reg)) {
      const struct cells used = cells_of(w, reg, element);

      for (unsigned age = 1; age < HISTORY; age++) {
         const unsigned cycle = w->cycle - age;
         const struct result *result = &w->results[cycle % HISTORY];
         if ((w->arms == 2 && cycle >= w->arm_start[0] && cycle < w->arm_start[1]) ||
             result->cells.first >= used.first + used.count ||
             used.first >= result->cells.first + result->cells.count)
            continue;

         const unsigned distance = age + cycle_of(instr, kind, n, element);
         const unsigned soonest = (is_write ? soonest_overwrite : soonest_read)(
            w, result->producer, kind, result->cells.count == used.count);
         delay = MAX2(delay, MAX2(soonest, distance) - distance);
      }
   }
   return delay;
}

static void
pass_cycles(struct walk *w, unsigned count)
{
   for (unsigned i = 0; i < count; i++)
      w->results[w->cycle++ % HISTORY] = (struct result){0};
}

/* The nops take over the point of reconvergence. Returns the first. */
static struct ir3_instruction *
pad(struct walk *w, struct ir3_instruction *instr, unsigned cycles)
{
   const unsigned longest_nop = 6;
   struct ir3_instruction *first = instr;

   pass_cycles(w, cycles);
   for (; cycles; cycles -= first->repeat + 1) {
      struct ir3_builder build = ir3_builder_at(ir3_before_instr(first));
      first = ir3_NOP(&build);
      first->repeat = MIN2(cycles, longest_nop) - 1;
   }

   first->flags |= instr->flags & IR3_INSTR_JP;
   instr->flags &= ~IR3_INSTR_JP;
   return first;
}

static void
issue(struct walk *w, struct ir3_instruction *instr, enum kind kind)
{
   const bool is_vector_alu =
      is_alu(instr) && !is_shared(instr) && !is_scalar_alu(instr, w->compiler);
   const unsigned start = w->cycle;

   w->previous = kind;
   if (instr->opc == OPC_PREDE)
      w->arms = 0;
   else if (kind == PREDICATION && w->arms < 2)
      w->arm_start[w->arms++] = start;

   if (!is_vector_alu && !is_nop(instr) && !(kind & (KILL | PREDICATION)))
      return;

   if (writes_addr1(instr) && w->compiler->gen == 6)
      w->quiet_cycle = w->a1_cycle = start + latency(w) + 1;

   pass_cycles(w, 1 + instr->repeat);
   foreach_dst_n (dst, n, instr) {
      u_foreach_bit (element, elements_of(dst)) {
         w->results[(start + cycle_of(instr, kind, n, element)) % HISTORY] =
            (struct result){cells_of(w, dst, element), kind};
         w->quiet_cycle = w->cycle + latency(w);
      }
   }
   pass_cycles(w, instr->nop);
}

static void
step(struct walk *w, struct ir3_instruction *instr, bool reconverges)
{
   const enum kind kind = kind_of(instr);
   const bool moves_wait =
      kind == VARYING && (instr->flags & IR3_INSTR_SY) && w->compiler->gen >= 5;
   unsigned delay =
      moves_wait || (kind & (never_after(w) | (reconverges ? never_reconverges(w) : 0)));

   /* The hardware takes the outputs when it is ready for them. */
   for (unsigned n = 0; kind != END && n < instr->srcs_count; n++)
      delay = MAX2(delay, delay_for_operand(w, instr, kind, n, false));
   for (unsigned n = 0; n < instr->dsts_count; n++)
      delay = MAX2(delay, delay_for_operand(w, instr, kind, n, true));

   if (instr->opc == OPC_STC && (instr->flags & IR3_INSTR_A1EN) && w->a1_cycle > w->cycle)
      delay = MAX2(delay, w->a1_cycle - w->cycle);

   if (delay) {
      struct ir3_instruction *nop = pad(w, instr, delay);
      if (moves_wait) {
         nop->flags |= instr->flags & (IR3_INSTR_SS | IR3_INSTR_SY);
         instr->flags &= ~IR3_INSTR_SY;
      }
   }
   issue(w, instr, kind);
}

static struct ir3_block *
next_block(struct ir3_block *block)
{
   struct list_head *next = block->node.next;
   return next == &block->shader->block_list ? NULL : list_entry(next, struct ir3_block, node);
}

/* Goes on from the start of `block` to the end of the program, or until cycle `until`. */
static void
walk_from(struct walk w, struct ir3_block *block, unsigned until, unsigned branches)
{
   const bool is_main = until == UINT_MAX;
   bool reconverges = false;

   for (; block; block = next_block(block)) {
      reconverges |= block->reconvergence_point;

      foreach_instr (instr, &block->instr_list) {
         if (is_meta(instr))
            continue;
         if (w.cycle >= until)
            return;

         step(&w, instr, reconverges || (instr->flags & IR3_INSTR_JP));
         reconverges = false;
         if (!(w.previous & (BRANCH | JUMP)))
            continue;

         if (!is_main && ++branches > BRANCHES_FOLLOWED) {
            pad(&w, instr, until - w.cycle);
            return;
         }
         walk_from(w, instr->cat0.target, MIN2(until, w.quiet_cycle), branches);
         if (instr->opc == OPC_JUMP && !is_main)
            return;
         if (instr->opc == OPC_JUMP)
            pass_cycles(&w, HISTORY);
      }
   }
}

bool
ir3_sched_needs_padding(const nir_shader *nir)
{
   const struct sched_shader shader = sched_shader_of(nir);

   return !sched_is_stock(SCHED_PASS_IR3, shader) || !sched_is_stock(SCHED_PASS_IR3_POST, shader);
}

void
ir3_sched_pad_untried(struct ir3 *ir, bool merged)
{
   const struct walk start = {.compiler = ir->compiler, .merged = merged, .previous = START};

   walk_from(start, ir3_start_block(ir), UINT_MAX, 0);
}
