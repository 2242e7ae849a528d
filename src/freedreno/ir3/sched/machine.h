/* SPDX-License-Identifier: MIT */

/* What an order of one block costs on an Adreno: the nops and the (ss) and (sy) waits that
 * ir3_legalize() will add, and the stalls at those waits.
 *
 * There are two clocks. Ticks count vector ALU instructions, nops and most flow instructions, and
 * only ticks fill delay slots. Slots count everything that issues, and run down the wait for
 * asynchronous results. A wait is for all the results of its kind that are in flight.
 */

#ifndef IR3_SCHED_MACHINE_H
#define IR3_SCHED_MACHINE_H

#include "classify.h"

/* Stands for whatever an earlier block left in flight. */
#define IR3_BEFORE_BLOCK (UINT32_MAX - 1)

/* Asynchronous instructions beyond this many in a block share tags, which can only add waits. */
#define IR3_MAX_TAGS 512

/* A wait that crosses a block boundary is the worst over all paths, and may yet be covered. So each
 * side is charged this part of it. At half, a shader of the corpus is 5% longer.
 */
#define IR3_CARRIED_STALL_DIVISOR 4

enum ir3_sched_hazard_kind {
   IR3_HAZARD_NOPS,
   IR3_HAZARD_SS,
   IR3_HAZARD_SY,
   /* Overwrites a source of a load: (ss), unless a (sy) has shown that the load is over. */
   IR3_HAZARD_SS_UNLESS_SY,
};

struct ir3_sched_hazard {
   uint32_t producer; /* a label for nops, otherwise a tag */
   uint8_t kind;
   uint8_t ticks;
};

struct ir3_sched_node {
   uint32_t first_hazard;
   uint32_t hazard_count;
   uint16_t tag; /* 0 if synchronous: that tag is IR3_BEFORE_BLOCK's */
   uint8_t slots;
   uint8_t ticks;
   uint8_t first_tick; /* the earliest that results from earlier blocks allow */
   uint8_t ss_latency;
   uint8_t sy_latency;
   bool ss_needs_nop;  /* the encoding has no (ss) bit */
   bool waits_for_all; /* it always carries both flags */
   bool next_waits;    /* so does whatever follows it */
};

struct ir3_sched_timing {
   struct ir3_sched_node *nodes;
   struct ir3_sched_hazard *hazards;
   uint32_t hazard_count;
   uint32_t hazard_capacity;
   uint32_t tag_count;
   /* The waits that are running when the block starts. */
   uint8_t entry_ss_left;
   uint8_t entry_sy_left;
   uint8_t entry_prefetch_left; /* in the block after a preamble, which most waves skip */
};

/* Only the first ir3_sched_clock_size() bytes are used. */
struct ir3_sched_clock {
   /* A short label of the node that ended on each of the last ticks, the latest in the low bits. */
   uint64_t ended;
   uint8_t tick; /* it stops at IR3_MAX_DELAY_SLOTS, so that equal futures compare equal */
   uint8_t ss_left;
   uint8_t sy_left;
   bool must_wait;
   bool only_prefetches; /* are what `sy_left` waits for */
   /* The tags issued since the last wait of each kind. */
   struct {
      BITSET_WORD ss, sy;
   } in_flight[BITSET_WORDS(IR3_MAX_TAGS)];
};

/* What precedes an instruction. */
struct ir3_sched_wait {
   uint8_t nops;
   uint8_t ss_stall;
   uint8_t sy_stall;
   bool ss;
   bool sy;
};

/* Nodes are described in index order, each followed by its hazards. */
void ir3_sched_describe(struct ir3_sched_timing *timing, uint32_t node,
                        struct ir3_instruction *instr);
void ir3_sched_add_hazard(struct ir3_sched_timing *timing, uint32_t node, uint32_t producer,
                          enum ir3_sched_hazard_kind kind, int ticks);

size_t ir3_sched_clock_size(const struct ir3_sched_timing *timing);
void ir3_sched_clock_start(const struct ir3_sched_timing *timing, struct ir3_sched_clock *clock);
struct ir3_sched_wait ir3_sched_clock_wait(const struct ir3_sched_timing *timing,
                                           const struct ir3_sched_clock *clock, uint32_t node);
void ir3_sched_clock_issue(const struct ir3_sched_timing *timing, struct ir3_sched_clock *clock,
                           uint32_t node, struct ir3_sched_wait wait);
/* Both of the above. */
struct ir3_sched_wait ir3_sched_clock_step(const struct ir3_sched_timing *timing,
                                           struct ir3_sched_clock *clock, uint32_t node);
/* Passes the time of `count` nops. */
void ir3_sched_clock_idle(struct ir3_sched_clock *clock, unsigned count);

/* Whether the result or the sources of an issued node are still in flight, for that flag. */
bool ir3_sched_clock_awaits(const struct ir3_sched_timing *timing,
                            const struct ir3_sched_clock *clock, uint32_t producer,
                            enum ir3_sched_hazard_kind kind);

/* The wait for loads that runs on into the next block. */
static inline uint8_t
ir3_sched_sy_carried(const struct ir3_sched_clock *clock)
{
   return clock->only_prefetches ? 0 : clock->sy_left;
}

static inline uint32_t
ir3_sched_wait_cycles(struct ir3_sched_wait wait)
{
   return wait.nops + wait.ss_stall + wait.sy_stall;
}

#endif
