/* SPDX-License-Identifier: MIT */

/* Proves that no instruction, on any path, meets work that an earlier one has not finished.
 *
 * The state at a point is all that may be unfinished there on some path. Stretches of straight code
 * are run in address order, and run again whenever an edge adds to the state at their start. States
 * only grow, so a fault that is seen early is real, and each level of loops adds about one sweep.
 */

#include "binary.h"

#include "ir3/ir3_shader.h"
#include "util/bitset.h"
#include "util/ralloc.h"

/* An ALU result reaches an ALU operand of the same size this many cycles before anything else. */
#define FORWARDING_GAIN 3

#define BOTH_WAITS (IR3_INSTR_SS | IR3_INSTR_SY)

static const unsigned ended_by[FLIGHT_COUNT] = {
   [RESULT_UNTIL_SS] = IR3_INSTR_SS,    [RESULT_UNTIL_SY] = IR3_INSTR_SY,
   [SCALAR_HALF_RESULT] = IR3_INSTR_SS, [SCALAR_FULL_RESULT] = IR3_INSTR_SS,
   [SOURCE_UNTIL_SS] = IR3_INSTR_SS,    [SOURCE_UNTIL_SY] = IR3_INSTR_SY,
   [SOURCE_UNTIL_EITHER] = BOTH_WAITS,  [SCALAR_SOURCE] = IR3_INSTR_SS,
};

/* What may be so, on some path, that belongs to no cell. */
enum condition {
   BARRIER_NEEDS_SS = 1 << 0,
   BARRIER_NEEDS_SY = 1 << 1,
   PREVIOUS_STAGE_NEEDS_SS = 1 << 2,
   PREVIOUS_STAGE_NEEDS_SY = 1 << 3,
   VARYING_LOAD_NEEDS_SS = 1 << 4,
   A0_UNSET = 1 << 5,
   A1_UNSET = 1 << 6,
   A0_RELEASED = 1 << 7, /* by (ul) */
   A0_HELD = 1 << 8,     /* by an indexed access that had no (ul) */
   ALIAS_SINCE_MOVA = 1 << 9,
};

struct unfinished {
   unsigned conditions;
   BITSET_WORD flights[FLIGHT_COUNT][BITSET_WORDS(BINARY_CELL_COUNT)];
};

/* The start of a stretch of code that is entered only there, and left only at its end. */
struct entry {
   struct unfinished unfinished;
   uint8_t slots_left[2][CELL_COUNT]; /* as machine.ready, counted from here */
   bool is_stale;
};

struct machine {
   struct binary *b;
   struct entry **entries; /* by address; NULL inside a stretch */
   unsigned alu_latency;

   struct unfinished unfinished;
   unsigned cycle;
   /* The cycle from which any unit may read a full [0] or a half [1] ALU result in each cell. */
   unsigned ready[2][CELL_COUNT];
};

static bool
is_in_flight(const struct machine *m, enum flight flight, struct cell_range cells)
{
   for (unsigned cell = cells.first; cell < cells.first + cells.count; cell++) {
      if (BITSET_TEST(m->unfinished.flights[flight], cell))
         return true;
   }
   return false;
}

static void
wait_for(struct machine *m, unsigned flags)
{
   for (unsigned flight = 0; flight < FLIGHT_COUNT; flight++) {
      if (flags & ended_by[flight])
         BITSET_ZERO(m->unfinished.flights[flight]);
   }
   if (flags & IR3_INSTR_SS)
      m->unfinished.conditions &=
         ~(BARRIER_NEEDS_SS | PREVIOUS_STAGE_NEEDS_SS | VARYING_LOAD_NEEDS_SS);
   if (flags & IR3_INSTR_SY)
      m->unfinished.conditions &= ~(BARRIER_NEEDS_SY | PREVIOUS_STAGE_NEEDS_SY);
}

static bool
meets_result_needing_ss(const struct machine *m, const struct op *op, const struct access *access)
{
   const bool is_scalar = op->unit == UNIT_SCALAR_ALU;
   return is_in_flight(m, RESULT_UNTIL_SS, access->cells) ||
          (!(is_scalar && access->half) && is_in_flight(m, SCALAR_HALF_RESULT, access->cells)) ||
          (!(is_scalar && !access->half) && is_in_flight(m, SCALAR_FULL_RESULT, access->cells));
}

static bool
has_its_delay(const struct machine *m, const struct op *op, const struct access *read)
{
   /* Outputs are taken from their registers later. */
   if (read->cells.first >= CONST_CELLS || op->instr->opc == OPC_END ||
       op->instr->opc == OPC_CHMASK)
      return true;

   const bool is_forwarded = op->unit != UNIT_OTHER && read->cells.first < SHARED_CELLS;
   const unsigned cycle = m->cycle + read->cycle;
   for (unsigned cell = read->cells.first; cell < read->cells.first + read->cells.count; cell++) {
      if (m->ready[read->half][cell] > cycle + (is_forwarded ? FORWARDING_GAIN : 0) ||
          m->ready[!read->half][cell] > cycle)
         return false;
   }
   return true;
}

static bool
check_read(struct machine *m, unsigned address, const struct access *read)
{
   struct binary *b = m->b;
   const struct op *op = &b->ops[address];
   const unsigned cell = read->cells.first;
   const bool is_constant = cell >= CONST_CELLS;

   if (meets_result_needing_ss(m, op, read))
      return reject_at(b, address, is_constant ? "const-wait" : "read-ss", "a source needs (ss)");
   if (is_in_flight(m, RESULT_UNTIL_SY, read->cells))
      return reject_at(b, address, is_constant ? "const-wait" : "read-sy", "a source needs (sy)");

   if (m->unfinished.conditions & (cell == A0_CELL ? A0_UNSET : cell == A1_CELL ? A1_UNSET : 0))
      return reject_at(b, address, "address-unset", "on some path nothing has written its address");

   if (!has_its_delay(m, op, read)) {
      const char *rule = cell < SPECIAL_CELLS                 ? "read-delay"
                         : cell == A0_CELL || cell == A1_CELL ? "address-delay"
                                                              : "predicate-delay";
      return reject_at(b, address, rule, "it follows the write of a source too closely");
   }
   return true;
}

static bool
check_write(struct machine *m, unsigned address, const struct access *write)
{
   const struct op *op = &m->b->ops[address];
   const struct cell_range cells = write->cells;

   if (cells.first >= CONST_CELLS)
      return true;

   if (meets_result_needing_ss(m, op, write) || is_in_flight(m, RESULT_UNTIL_SY, cells))
      return reject_at(m->b, address, "write-after-write", "an earlier result can land after it");

   if (is_in_flight(m, SOURCE_UNTIL_SS, cells) || is_in_flight(m, SOURCE_UNTIL_SY, cells) ||
       is_in_flight(m, SOURCE_UNTIL_EITHER, cells) ||
       (op->unit != UNIT_SCALAR_ALU && is_in_flight(m, SCALAR_SOURCE, cells)))
      return reject_at(m->b, address, "write-after-read",
                       "an earlier instruction may not have read that register yet");
   return true;
}

/* These touch neither memory nor a result, so a wait that is owed may come after them. */
static bool
only_steers(const struct ir3_instruction *instr)
{
   return instr->opc == OPC_NOP || instr->opc == OPC_PREDE || is_branch(instr) ||
          starts_predication(instr) || is_alias(instr, ALIAS_TEX);
}

static bool
check_conditions(struct machine *m, unsigned address)
{
   struct binary *b = m->b;
   const struct op *op = &b->ops[address];
   const unsigned conditions = m->unfinished.conditions;

   if (!only_steers(op->instr) && (conditions & (BARRIER_NEEDS_SS | BARRIER_NEEDS_SY)))
      return reject_at(b, address, "barrier-wait", "it follows a barrier without (ss) and (sy)");
   if (!only_steers(op->instr) &&
       (conditions & (PREVIOUS_STAGE_NEEDS_SS | PREVIOUS_STAGE_NEEDS_SY)))
      return reject_at(b, address, "stage-wait", "it follows chsh without (ss) and (sy)");
   if (op->instr->opc == OPC_SHPE && (op->flags & BOTH_WAITS) != BOTH_WAITS)
      return reject_at(b, address, "preamble-wait", "the preamble ends without (ss) and (sy)");
   if (releases_varyings(op->instr) && (conditions & VARYING_LOAD_NEEDS_SS))
      return reject_at(b, address, "varying-release", "an ldlv may still be reading the varyings");

   if (op->is_indexed && (conditions & A0_RELEASED))
      return reject_at(b, address, "address-release", "it uses a0 after (ul)");
   if (op->is_indexed && (conditions & ALIAS_SINCE_MOVA))
      return reject_at(b, address, "alias-address", "an alias.tex stands between it and its mova");
   const bool is_held = op->is_indexed || (conditions & A0_HELD);
   if (writes_addr0(op->instr) && is_held && !(op->flags & IR3_INSTR_UL))
      return reject_at(b, address, "address-release", "the last use of the old a0 has no (ul)");
   return true;
}

static void
update_conditions(struct machine *m, const struct op *op)
{
   struct ir3_instruction *instr = op->instr;
   unsigned *conditions = &m->unfinished.conditions;

   /* lock and unlock only bracket the end of a compute shader. */
   if (is_barrier(instr) && instr->opc != OPC_LOCK && instr->opc != OPC_UNLOCK)
      *conditions |= BARRIER_NEEDS_SS | BARRIER_NEEDS_SY;
   if (instr->opc == OPC_LDLV)
      *conditions |= VARYING_LOAD_NEEDS_SS;
   if (is_alias(instr, ALIAS_TEX))
      *conditions |= ALIAS_SINCE_MOVA;

   if (op->flags & IR3_INSTR_UL)
      *conditions = (*conditions & ~A0_HELD) | A0_RELEASED;
   else if (op->is_indexed)
      *conditions |= A0_HELD;

   if (writes_addr0(instr))
      *conditions &= ~(A0_UNSET | A0_RELEASED | ALIAS_SINCE_MOVA);
   if (writes_addr1(instr))
      *conditions &= ~A1_UNSET;
}

static void
start_access(struct machine *m, const struct op *op, const struct access *access)
{
   const unsigned first = access->cells.first, end = first + access->cells.count;
   const unsigned flights = access->is_write ? op->result_flights : op->source_flights;

   if (!access->is_write && first >= CONST_CELLS)
      return;
   u_foreach_bit (flight, flights) {
      for (unsigned cell = first; cell < end; cell++)
         BITSET_SET(m->unfinished.flights[flight], cell);
   }

   for (unsigned cell = first; access->is_write && cell < MIN2(end, CELL_COUNT); cell++) {
      unsigned *ready = &m->ready[access->half][cell];
      if (op->unit == UNIT_OTHER) /* its result lands behind any ALU result */
         m->ready[0][cell] = m->ready[1][cell] = 0;
      else if (!flights)
         *ready = MAX2(*ready, m->cycle + access->cycle + 1 + m->alu_latency);
   }
}

/* The later parts of a lookup that Mesa has split share their operands with the first. */
static bool
continues_a_lookup(const struct ir3_instruction *instr)
{
   const bool is_fine_derivative = instr->opc == OPC_DSXPP_1 || instr->opc == OPC_DSYPP_1;
   return (is_fine_derivative && (instr->flags & IR3_INSTR_P)) ||
          (instr->opc > OPC_SAMGP0 && instr->opc <= OPC_SAMGP3);
}

static bool
run_instruction(struct machine *m, unsigned address)
{
   const struct op *op = &m->b->ops[address];
   const struct access *accesses = m->b->accesses.data;

   wait_for(m, op->flags);
   if (!check_conditions(m, address))
      return false;

   for (unsigned i = op->first_access; i < op->end_access && !continues_a_lookup(op->instr); i++) {
      if (!(accesses[i].is_write ? check_write : check_read)(m, address, &accesses[i]))
         return false;
   }

   for (unsigned i = op->first_access; i < op->end_access; i++)
      start_access(m, op, &accesses[i]);
   update_conditions(m, op);
   m->cycle += op->cycles;
   return true;
}

static void
follow_thread_edge(const struct machine *m, struct entry *to)
{
   to->is_stale |= (m->unfinished.conditions & ~to->unfinished.conditions) != 0;
   to->unfinished.conditions |= m->unfinished.conditions;

   for (unsigned flight = 0; flight < FLIGHT_COUNT; flight++) {
      for (unsigned w = 0; w < BITSET_WORDS(BINARY_CELL_COUNT); w++) {
         BITSET_WORD *known = &to->unfinished.flights[flight][w];
         to->is_stale |= (m->unfinished.flights[flight][w] & ~*known) != 0;
         *known |= m->unfinished.flights[flight][w];
      }
   }

   for (unsigned half = 0; half < 2; half++) {
      for (unsigned cell = 0; cell < CELL_COUNT; cell++) {
         if (m->ready[half][cell] > m->cycle + to->slots_left[half][cell]) {
            to->slots_left[half][cell] = m->ready[half][cell] - m->cycle;
            to->is_stale = true;
         }
      }
   }
}

/* Other threads run next, and all that they have in common with these is the shared registers. */
static void
follow_wave_edge(const struct machine *m, struct entry *to)
{
   for (unsigned flight = 0; flight < FLIGHT_COUNT; flight++) {
      for (unsigned cell = SHARED_CELLS; cell < SPECIAL_CELLS; cell++) {
         if (BITSET_TEST(m->unfinished.flights[flight], cell) &&
             !BITSET_TEST(to->unfinished.flights[flight], cell)) {
            BITSET_SET(to->unfinished.flights[flight], cell);
            to->is_stale = true;
         }
      }
   }
}

static void
enter(struct machine *m, struct entry *entry)
{
   entry->is_stale = false;
   m->unfinished = entry->unfinished;
   m->cycle = 0;
   for (unsigned half = 0; half < 2; half++) {
      for (unsigned cell = 0; cell < CELL_COUNT; cell++)
         m->ready[half][cell] = entry->slots_left[half][cell];
   }
}

/* Runs each stale stretch once. Sets *ran if there was any. */
static bool
sweep(struct machine *m, bool *ran)
{
   const struct binary *b = m->b;
   const struct wave_edge *edges = b->wave_edges.data;
   const unsigned edge_count = util_dynarray_num_elements(&b->wave_edges, struct wave_edge);
   bool is_running = false;

   for (unsigned address = 0, e = 0; address < b->size; address++) {
      if (m->entries[address]) {
         is_running = m->entries[address]->is_stale;
         if (is_running)
            enter(m, m->entries[address]);
      }
      if (!is_running)
         continue;

      *ran = true;
      if (!run_instruction(m, address))
         return false;

      for (unsigned i = 0; i < 2; i++) {
         const unsigned next = b->ops[address].next[i];
         if (next != NO_ADDRESS && m->entries[next])
            follow_thread_edge(m, m->entries[next]);
      }
      for (; e < edge_count && edges[e].from <= address; e++) {
         if (edges[e].from == address)
            follow_wave_edge(m, m->entries[edges[e].to]);
      }
   }
   return true;
}

static void
add_entry(struct machine *m, unsigned address)
{
   if (address < m->b->size && !m->entries[address]) {
      m->entries[address] = rzalloc(m, struct entry);
      m->entries[address]->is_stale = true;
   }
}

static void
find_entries(struct machine *m)
{
   const struct binary *b = m->b;
   m->entries = rzalloc_array(m, struct entry *, b->size);

   add_entry(m, 0);
   for (unsigned address = 0; address < b->size; address++) {
      const unsigned *next = b->ops[address].next;
      if (next[0] != address + 1 || next[1] != NO_ADDRESS) {
         add_entry(m, address + 1);
         add_entry(m, next[0]);
         add_entry(m, next[1]);
      }
   }
   util_dynarray_foreach (&b->wave_edges, struct wave_edge, edge)
      add_entry(m, edge->to);
}

/* Prefetched lookups, and the stage that chains to this one, are running before it starts. */
static void
describe_start(const struct ir3_shader_variant *variant, struct unfinished *start)
{
   start->conditions = A0_UNSET | A1_UNSET;
   if (variant->type == MESA_SHADER_TESS_CTRL || variant->type == MESA_SHADER_GEOMETRY)
      start->conditions |= PREVIOUS_STAGE_NEEDS_SS | PREVIOUS_STAGE_NEEDS_SY;

   for (unsigned i = 0; i < variant->num_sampler_prefetch; i++) {
      const struct ir3_sampler_prefetch *prefetch = &variant->sampler_prefetch[i];
      u_foreach_bit (element, prefetch->wrmask) {
         const struct cell_range cells =
            cells_of(prefetch->dst + element, prefetch->half_precision, variant->mergedregs);
         for (unsigned cell = cells.first; cell < cells.first + cells.count; cell++)
            BITSET_SET(start->flights[RESULT_UNTIL_SY], cell);
      }
   }
}

bool
ir3_check_hazards(struct binary *b)
{
   struct machine *m = rzalloc(b, struct machine);
   m->b = b;
   m->alu_latency = b->variant->compiler->gen == 7 ? 5 : 6;
   find_entries(m);
   describe_start(b->variant, &m->entries[0]->unfinished);

   for (bool ran = true; ran;) {
      ran = false;
      if (!sweep(m, &ran))
         return false;
   }
   return true;
}
