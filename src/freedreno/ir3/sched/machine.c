/* SPDX-License-Identifier: MIT */

/* The cost model of both passes. Its nops and flags are ir3_legalize()'s, and its stalls are those
 * of ir3_collect_info() with two loopholes closed: a short load does not cut short the wait for a
 * long one, and a wait keeps running into the next block.
 */

#include "machine.h"

#include "sched/graph.h"

#define INITIAL_HAZARDS 32

/* Mesa's statistics take a prefetch to be free. It starts before the shader, by how much is not
 * known, so a wait for one alone counts for little: enough to put other work first, but seldom
 * worth a nop. That guess costs 0.2% by Mesa's count.
 */
#define PREFETCH_STALL_DIVISOR 8

/* Nodes a multiple of LABELS apart share a label, which can only add nops. */
#define LABEL_BITS 10
#define LABELS     BITFIELD_MASK(LABEL_BITS)
#define ALL_LABELS BITFIELD64_MASK(IR3_MAX_DELAY_SLOTS *LABEL_BITS)
#define LOW_BITS   (ALL_LABELS / LABELS)

static inline uint32_t
label_of(uint32_t node)
{
   return 1 + node % LABELS;
}

/* The ticks since the labelled node ended, or IR3_MAX_DELAY_SLOTS. The subtraction borrows into the
 * top bit of the first field that is zero.
 */
static inline unsigned
age_of(uint64_t ended, uint32_t label)
{
   const uint64_t fields = ended ^ (label * LOW_BITS);
   const uint64_t zero = (fields - LOW_BITS) & ~fields & (LOW_BITS << (LABEL_BITS - 1));
   return (unsigned)(ffsll(zero | (ALL_LABELS + 1)) - 1) / LABEL_BITS;
}

static bool
is_branch_or_jump(const struct ir3_instruction *instr)
{
   return instr->opc == OPC_JUMP || instr->opc == OPC_BR || instr->opc == OPC_BRAA ||
          instr->opc == OPC_BRAO;
}

void
ir3_sched_describe(struct ir3_sched_timing *timing, uint32_t node, struct ir3_instruction *instr)
{
   struct ir3_sched_node *timed = &timing->nodes[node];
   *timed = (struct ir3_sched_node){.first_hazard = timing->hazard_count};
   if (!instr)
      return;

   struct ir3 *ir = instr->block->shader;
   if (is_war_hazard_producer(instr) || is_sy_producer(instr))
      timed->tag = 1 + timing->tag_count++ % (IR3_MAX_TAGS - 1);
   if (is_sy_producer(instr) && instr->dsts_count && instr->dsts[0]->wrmask)
      timed->sy_latency = soft_sy_delay(instr, ir);
   if (is_meta(instr))
      return;

   timed->slots = 1 + instr->repeat;
   /* Branches may yet be deleted, so legalization does not let them fill a delay slot. */
   if (is_flow(instr) ? !is_branch_or_jump(instr)
                      : is_alu(instr) && !is_scalar_alu(instr, ir->compiler))
      timed->ticks = timed->slots;
   if (is_ss_producer(instr))
      timed->ss_latency = soft_ss_delay(instr);
   timed->ss_needs_nop = !supports_ss(instr);
   timed->waits_for_all = instr->opc == OPC_SHPE;
   timed->next_waits = is_barrier(instr);
}

static unsigned
tag_of(const struct ir3_sched_timing *timing, uint32_t producer)
{
   return producer == IR3_BEFORE_BLOCK ? 0 : timing->nodes[producer].tag;
}

void
ir3_sched_add_hazard(struct ir3_sched_timing *timing, uint32_t node, uint32_t producer,
                     enum ir3_sched_hazard_kind kind, int ticks)
{
   struct ir3_sched_node *timed = &timing->nodes[node];
   assert(timed->first_hazard + timed->hazard_count == timing->hazard_count);

   if (kind != IR3_HAZARD_NOPS) {
      producer = tag_of(timing, producer);
   } else if (ticks <= 0) {
      return;
   } else if (producer == IR3_BEFORE_BLOCK) {
      timed->first_tick = MAX2(timed->first_tick, ticks);
      return;
   } else {
      producer = label_of(producer);
   }
   assert(ticks <= IR3_MAX_DELAY_SLOTS);

   /* Repeats come from the parts of one operand, so they are close together. */
   const unsigned recent = MIN2(timed->hazard_count, 4);
   for (unsigned i = timing->hazard_count - recent; i < timing->hazard_count; i++) {
      struct ir3_sched_hazard *known = &timing->hazards[i];
      if (known->producer == producer && known->kind == kind) {
         known->ticks = MAX2(known->ticks, ticks);
         return;
      }
   }

   if (timing->hazard_count == timing->hazard_capacity) {
      timing->hazard_capacity = MAX2(2 * timing->hazard_capacity, INITIAL_HAZARDS);
      timing->hazards =
         reralloc(timing->nodes, timing->hazards, struct ir3_sched_hazard, timing->hazard_capacity);
   }
   timing->hazards[timing->hazard_count++] = (struct ir3_sched_hazard){producer, kind, ticks};
   timed->hazard_count++;
}

static unsigned
tag_words(const struct ir3_sched_timing *timing)
{
   return BITSET_WORDS(MIN2(timing->tag_count + 1, IR3_MAX_TAGS));
}

size_t
ir3_sched_clock_size(const struct ir3_sched_timing *timing)
{
   return offsetof(struct ir3_sched_clock, in_flight) + tag_words(timing) * 2 * sizeof(BITSET_WORD);
}

void
ir3_sched_clock_start(const struct ir3_sched_timing *timing, struct ir3_sched_clock *clock)
{
   memset(clock, 0, ir3_sched_clock_size(timing));
   clock->ss_left = timing->entry_ss_left / IR3_CARRIED_STALL_DIVISOR;
   clock->only_prefetches = !timing->entry_sy_left && timing->entry_prefetch_left;
   clock->sy_left = clock->only_prefetches ? timing->entry_prefetch_left
                                           : timing->entry_sy_left / IR3_CARRIED_STALL_DIVISOR;
   clock->in_flight[0].ss = clock->in_flight[0].sy = 1;
}

static inline bool
in_flight(const struct ir3_sched_clock *clock, unsigned tag, enum ir3_sched_hazard_kind kind)
{
   const BITSET_WORD ss = clock->in_flight[BITSET_BITWORD(tag)].ss;
   const BITSET_WORD sy = clock->in_flight[BITSET_BITWORD(tag)].sy;
   return BITSET_BIT(tag) & (kind == IR3_HAZARD_SS ? ss : kind == IR3_HAZARD_SY ? sy : ss & sy);
}

bool
ir3_sched_clock_awaits(const struct ir3_sched_timing *timing, const struct ir3_sched_clock *clock,
                       uint32_t producer, enum ir3_sched_hazard_kind kind)
{
   return in_flight(clock, tag_of(timing, producer), kind);
}

struct ir3_sched_wait
ir3_sched_clock_wait(const struct ir3_sched_timing *timing, const struct ir3_sched_clock *clock,
                     uint32_t node)
{
   const struct ir3_sched_node *timed = &timing->nodes[node];
   const bool all = timed->waits_for_all || (clock->must_wait && timed->slots);
   bool ss = all, sy = all, overwrites_load_source = false;
   unsigned nops = sched_excess(timed->first_tick, clock->tick);

   for (uint32_t i = 0; i < timed->hazard_count; i++) {
      const struct ir3_sched_hazard *hazard = &timing->hazards[timed->first_hazard + i];
      if (hazard->kind == IR3_HAZARD_NOPS) {
         nops = MAX2(nops, sched_excess(hazard->ticks, age_of(clock->ended, hazard->producer)));
      } else if (in_flight(clock, hazard->producer, hazard->kind)) {
         ss |= hazard->kind == IR3_HAZARD_SS;
         sy |= hazard->kind == IR3_HAZARD_SY;
         overwrites_load_source |= hazard->kind == IR3_HAZARD_SS_UNLESS_SY;
      }
   }

   struct ir3_sched_wait wait = {
      .nops = nops, .ss = ss || (overwrites_load_source && !sy), .sy = sy};
   if (wait.ss && timed->ss_needs_nop) {
      /* The nop that carries the flag comes first, and fills a delay slot. */
      wait.nops = MAX2(nops, 1);
      wait.ss_stall = clock->ss_left;
   } else if (wait.ss) {
      wait.ss_stall = sched_excess(clock->ss_left, nops);
   }
   if (wait.sy)
      wait.sy_stall = sched_excess(clock->sy_left, wait.nops) /
                      (clock->only_prefetches ? PREFETCH_STALL_DIVISOR : 1);
   return wait;
}

static inline void
pass_time(struct ir3_sched_clock *clock, unsigned slots, unsigned ticks)
{
   clock->ss_left = sched_excess(clock->ss_left, slots);
   clock->sy_left = sched_excess(clock->sy_left, slots);
   clock->tick = MIN2(clock->tick + ticks, IR3_MAX_DELAY_SLOTS);
   clock->ended = clock->ended << MIN2(ticks, IR3_MAX_DELAY_SLOTS) * LABEL_BITS & ALL_LABELS;
}

void
ir3_sched_clock_idle(struct ir3_sched_clock *clock, unsigned count)
{
   pass_time(clock, count, count);
}

void
ir3_sched_clock_issue(const struct ir3_sched_timing *timing, struct ir3_sched_clock *clock,
                      uint32_t node, struct ir3_sched_wait wait)
{
   const struct ir3_sched_node *timed = &timing->nodes[node];

   pass_time(clock, wait.nops + timed->slots, wait.nops + timed->ticks);
   if (timed->ticks)
      clock->ended |= label_of(node);
   if (timed->slots)
      clock->must_wait = timed->next_waits;

   if (wait.ss) {
      clock->ss_left = 0;
      for (unsigned i = 0; i < tag_words(timing); i++)
         clock->in_flight[i].ss = 0;
   }
   if (wait.sy) {
      clock->sy_left = 0;
      clock->only_prefetches = false;
      for (unsigned i = 0; i < tag_words(timing); i++)
         clock->in_flight[i].sy = 0;
   }

   if (timed->tag) {
      clock->in_flight[BITSET_BITWORD(timed->tag)].ss |= BITSET_BIT(timed->tag);
      clock->in_flight[BITSET_BITWORD(timed->tag)].sy |= BITSET_BIT(timed->tag);
      clock->ss_left = MAX2(clock->ss_left, timed->ss_latency);
      clock->sy_left = MAX2(clock->sy_left, timed->sy_latency);
      if (timed->sy_latency)
         clock->only_prefetches = !timed->slots;
   }
}

FLATTEN struct ir3_sched_wait
ir3_sched_clock_step(const struct ir3_sched_timing *timing, struct ir3_sched_clock *clock,
                     uint32_t node)
{
   const struct ir3_sched_wait wait = ir3_sched_clock_wait(timing, clock, node);
   ir3_sched_clock_issue(timing, clock, node, wait);
   return wait;
}
