/* SPDX-License-Identifier: MIT */

/* Proves that no instruction, on any path, meets work that an earlier one has not finished.
 *
 * The state at a point is all that may be unfinished there on some path. Stretches of straight code
 * are run in address order, and run again whenever an edge adds to the state at their start. States
 * only grow, so a fault that is seen early is real, and each level of loops adds about one sweep.
 */

#include "program.h"

#include "ir3/ir3_shader.h"
#include "util/bitset.h"
#include "util/ralloc.h"

/* An ALU result reaches an ALU operand of the same size this many cycles before anything else. */
#define FORWARDING_GAIN 3

#define BOTH_WAITS (IR3_INSTR_SS | IR3_INSTR_SY)

#define ENDED_BY_SY (RESULT_UNTIL_SY | SOURCE_UNTIL_SY | SOURCE_UNTIL_EITHER)
#define ENDED_BY_SS (UINT8_MAX & ~(RESULT_UNTIL_SY | SOURCE_UNTIL_SY))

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

/* A cell that something may still be using. */
struct busy_cell {
   uint16_t cell;
   uint8_t flights;
   uint8_t slots_left[2]; /* as cell_state.ready, counted from the stretch's start */
};

/* The start of a stretch of code that is entered only there, and left only at its end. */
struct entry {
   unsigned conditions;
   struct util_dynarray busy; /* struct busy_cell */
   bool is_stale;
};

struct cell_state {
   /* The cycle from which any unit may read a full [0] or a half [1] ALU result in the cell. */
   unsigned ready[2];
   uint8_t flights;
   bool is_merged;
};

struct machine {
   struct program *p;
   struct entry **entries; /* by address; NULL inside a stretch */
   unsigned alu_latency;

   unsigned conditions;
   unsigned cycle;

   /* Few cells are busy at once, so only those are listed, and only they have a state. */
   BITSET_DECLARE(is_busy, PROGRAM_CELL_COUNT);
   bool has_stored_constants;
   unsigned busy_count;
   uint16_t busy[PROGRAM_CELL_COUNT];
   struct cell_state states[PROGRAM_CELL_COUNT];
};

static const struct cell_state idle;

static inline const struct cell_state *
state_of(const struct machine *m, unsigned cell)
{
   return BITSET_TEST(m->is_busy, cell) ? &m->states[cell] : &idle;
}

static inline struct cell_state *
occupy(struct machine *m, unsigned cell)
{
   if (!BITSET_TEST(m->is_busy, cell)) {
      BITSET_SET(m->is_busy, cell);
      m->busy[m->busy_count++] = cell;
      m->states[cell] = idle;
   }
   return &m->states[cell];
}

static inline unsigned
flights_over(const struct machine *m, struct cell_range cells)
{
   unsigned flights = 0;
   if (cells.first >= CONST_CELLS && !m->has_stored_constants)
      return 0;
   for (unsigned cell = cells.first; cell < cells.first + cells.count; cell++)
      flights |= state_of(m, cell)->flights;
   return flights;
}

/* Ends these flights, and forgets the cells that are then idle. */
static void
land(struct machine *m, unsigned flights)
{
   unsigned kept = 0;
   m->has_stored_constants = false;
   for (unsigned i = 0; i < m->busy_count; i++) {
      const unsigned cell = m->busy[i];
      struct cell_state *state = &m->states[cell];
      state->flights &= ~flights;
      if (state->flights || MAX2(state->ready[0], state->ready[1]) > m->cycle) {
         m->busy[kept++] = cell;
         m->has_stored_constants |= cell >= CONST_CELLS;
      } else {
         BITSET_CLEAR(m->is_busy, cell);
      }
   }
   m->busy_count = kept;
}

static void
wait_for(struct machine *m, unsigned flags)
{
   if (flags & BOTH_WAITS)
      land(m, (flags & IR3_INSTR_SS ? ENDED_BY_SS : 0) | (flags & IR3_INSTR_SY ? ENDED_BY_SY : 0));
   if (flags & IR3_INSTR_SS)
      m->conditions &= ~(BARRIER_NEEDS_SS | PREVIOUS_STAGE_NEEDS_SS | VARYING_LOAD_NEEDS_SS);
   if (flags & IR3_INSTR_SY)
      m->conditions &= ~(BARRIER_NEEDS_SY | PREVIOUS_STAGE_NEEDS_SY);
}

static unsigned
results_needing_ss(const struct op *op, const struct access *access)
{
   if (op->unit != UNIT_SCALAR_ALU)
      return RESULT_UNTIL_SS | SCALAR_HALF_RESULT | SCALAR_FULL_RESULT;
   return RESULT_UNTIL_SS | (access->half ? SCALAR_FULL_RESULT : SCALAR_HALF_RESULT);
}

static bool
has_its_delay(const struct machine *m, const struct op *op, const struct access *read)
{
   /* Outputs are taken from their registers later. */
   if (read->cells.first >= CONST_CELLS || op->instr->opc == OPC_END ||
       op->instr->opc == OPC_CHMASK)
      return true;

   const bool is_forwarded = op->unit != UNIT_OTHER && read->cells.first >= FULL_CELLS;
   const unsigned cycle = m->cycle + read->cycle;
   for (unsigned cell = read->cells.first; cell < read->cells.first + read->cells.count; cell++) {
      const unsigned *ready = state_of(m, cell)->ready;
      if (ready[read->half] > cycle + (is_forwarded ? FORWARDING_GAIN : 0) ||
          ready[!read->half] > cycle)
         return false;
   }
   return true;
}

static bool
check_read(struct machine *m, unsigned address, const struct access *read)
{
   struct program *p = m->p;
   const struct op *op = &p->ops[address];
   const unsigned cell = read->cells.first;
   const bool is_constant = cell >= CONST_CELLS;
   const unsigned flights = flights_over(m, read->cells);

   if (flights & results_needing_ss(op, read))
      return reject_at(p, address, is_constant ? "const-wait" : "read-ss", "a source needs (ss)");
   if (flights & RESULT_UNTIL_SY)
      return reject_at(p, address, is_constant ? "const-wait" : "read-sy", "a source needs (sy)");

   if (m->conditions & (cell == A0_CELL ? A0_UNSET : cell == A1_CELL ? A1_UNSET : 0))
      return reject_at(p, address, "address-unset", "on some path nothing has written its address");

   if (!has_its_delay(m, op, read)) {
      const char *rule = cell >= SHARED_CELLS                 ? "read-delay"
                         : cell == A0_CELL || cell == A1_CELL ? "address-delay"
                                                              : "predicate-delay";
      return reject_at(p, address, rule, "it follows the write of a source too closely");
   }
   return true;
}

static bool
check_write(struct machine *m, unsigned address, const struct access *write)
{
   const struct op *op = &m->p->ops[address];
   const struct cell_range cells = write->cells;

   if (cells.first >= CONST_CELLS)
      return true;

   const unsigned flights = flights_over(m, cells);
   if (flights & (results_needing_ss(op, write) | RESULT_UNTIL_SY))
      return reject_at(m->p, address, "write-after-write", "an earlier result can land after it");

   if (flights & (SOURCE_UNTIL_SS | SOURCE_UNTIL_SY | SOURCE_UNTIL_EITHER |
                  (op->unit == UNIT_SCALAR_ALU ? 0 : SCALAR_SOURCE)))
      return reject_at(m->p, address, "write-after-read",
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
   struct program *p = m->p;
   const struct op *op = &p->ops[address];
   const unsigned conditions = m->conditions;

   if (!only_steers(op->instr) && (conditions & (BARRIER_NEEDS_SS | BARRIER_NEEDS_SY)))
      return reject_at(p, address, "barrier-wait", "it follows a barrier without (ss) and (sy)");
   if (!only_steers(op->instr) &&
       (conditions & (PREVIOUS_STAGE_NEEDS_SS | PREVIOUS_STAGE_NEEDS_SY)))
      return reject_at(p, address, "stage-wait", "it follows chsh without (ss) and (sy)");
   if (op->instr->opc == OPC_SHPE && (op->flags & BOTH_WAITS) != BOTH_WAITS)
      return reject_at(p, address, "preamble-wait", "the preamble ends without (ss) and (sy)");
   if (releases_varyings(op->instr) && (conditions & VARYING_LOAD_NEEDS_SS))
      return reject_at(p, address, "varying-release", "an ldlv may still be reading the varyings");

   if (op->is_indexed && (conditions & A0_RELEASED))
      return reject_at(p, address, "address-release", "it uses a0 after (ul)");
   if (op->is_indexed && (conditions & ALIAS_SINCE_MOVA))
      return reject_at(p, address, "alias-address", "an alias.tex stands between it and its mova");
   const bool is_held = op->is_indexed || (conditions & A0_HELD);
   if (writes_addr0(op->instr) && is_held && !(op->flags & IR3_INSTR_UL))
      return reject_at(p, address, "address-release", "the last use of the old a0 has no (ul)");
   return true;
}

static void
update_conditions(struct machine *m, const struct op *op)
{
   struct ir3_instruction *instr = op->instr;
   unsigned *conditions = &m->conditions;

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

   if (!access->is_write && (!flights || first >= CONST_CELLS))
      return;

   m->has_stored_constants |= first >= CONST_CELLS;
   for (unsigned cell = first; cell < end; cell++) {
      struct cell_state *state = occupy(m, cell);
      unsigned *ready = &state->ready[access->half];

      state->flights |= flights;
      if (access->is_write && op->unit == UNIT_OTHER) /* its result lands behind any ALU result */
         state->ready[0] = state->ready[1] = 0;
      else if (access->is_write && !flights)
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
   const struct op *op = &m->p->ops[address];
   const struct access *accesses = m->p->accesses.data;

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
merge_cell(const struct machine *m, struct entry *to, struct busy_cell *known, bool by_wave)
{
   const struct cell_state *state = state_of(m, known->cell);
   to->is_stale |= (state->flights & ~known->flights) != 0;
   known->flights |= state->flights;

   for (unsigned half = 0; half < 2 && !by_wave; half++) {
      if (state->ready[half] > m->cycle + known->slots_left[half]) {
         known->slots_left[half] = state->ready[half] - m->cycle;
         to->is_stale = true;
      }
   }
}

/* On an edge of the wave other threads run next, which share only the shared registers with these.
 */
static void
follow_edge(struct machine *m, struct entry *to, bool by_wave)
{
   const unsigned first = by_wave ? SHARED_CELLS : 0;
   const unsigned end = by_wave ? FULL_CELLS : PROGRAM_CELL_COUNT;

   if (!by_wave) {
      to->is_stale |= (m->conditions & ~to->conditions) != 0;
      to->conditions |= m->conditions;
   }

   land(m, 0);
   util_dynarray_foreach (&to->busy, struct busy_cell, known) {
      if (BITSET_TEST(m->is_busy, known->cell) && known->cell >= first && known->cell < end) {
         m->states[known->cell].is_merged = true;
         merge_cell(m, to, known, by_wave);
      }
   }

   for (unsigned i = 0; i < m->busy_count; i++) {
      const unsigned cell = m->busy[i];
      if (!m->states[cell].is_merged && cell >= first && cell < end) {
         struct busy_cell *added = util_dynarray_grow(&to->busy, struct busy_cell, 1);
         *added = (struct busy_cell){.cell = cell};
         merge_cell(m, to, added, by_wave);
      }
      m->states[cell].is_merged = false;
   }
}

static void
enter(struct machine *m, struct entry *entry)
{
   m->cycle = UINT_MAX;
   land(m, UINT8_MAX);

   entry->is_stale = false;
   m->conditions = entry->conditions;
   m->cycle = 0;
   util_dynarray_foreach (&entry->busy, struct busy_cell, known) {
      *occupy(m, known->cell) = (struct cell_state){
         .ready = {known->slots_left[0], known->slots_left[1]}, .flights = known->flights};
      m->has_stored_constants |= known->cell >= CONST_CELLS;
   }
}

/* Runs each stale stretch once. Sets *ran if there was any. */
static bool
sweep(struct machine *m, bool *ran)
{
   const struct program *p = m->p;
   const struct wave_edge *edges = p->wave_edges.data;
   const unsigned edge_count = util_dynarray_num_elements(&p->wave_edges, struct wave_edge);
   bool is_running = false;

   for (unsigned address = 0, e = 0; address < p->size; address++) {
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
         const unsigned next = p->ops[address].next[i];
         if (next != NO_ADDRESS && m->entries[next])
            follow_edge(m, m->entries[next], false);
      }
      for (; e < edge_count && edges[e].from <= address; e++) {
         if (edges[e].from == address)
            follow_edge(m, m->entries[edges[e].to], true);
      }
   }
   return true;
}

static void
add_entry(struct machine *m, unsigned address)
{
   if (address < m->p->size && !m->entries[address]) {
      m->entries[address] = rzalloc(m, struct entry);
      m->entries[address]->is_stale = true;
      util_dynarray_init(&m->entries[address]->busy, m);
   }
}

static void
find_entries(struct machine *m)
{
   const struct program *p = m->p;
   m->entries = rzalloc_array(m, struct entry *, p->size);

   add_entry(m, 0);
   for (unsigned address = 0; address < p->size; address++) {
      const unsigned *next = p->ops[address].next;
      if (next[0] != address + 1 || next[1] != NO_ADDRESS) {
         add_entry(m, address + 1);
         add_entry(m, next[0]);
         add_entry(m, next[1]);
      }
   }
   util_dynarray_foreach (&p->wave_edges, struct wave_edge, edge)
      add_entry(m, edge->to);
}

/* Prefetched lookups, and the stage that chains to this one, are running before it starts. */
static void
describe_start(struct machine *m)
{
   const struct ir3_shader_variant *variant = m->p->variant;

   m->conditions = A0_UNSET | A1_UNSET;
   if (variant->type == MESA_SHADER_TESS_CTRL || variant->type == MESA_SHADER_GEOMETRY)
      m->conditions |= PREVIOUS_STAGE_NEEDS_SS | PREVIOUS_STAGE_NEEDS_SY;

   for (unsigned i = 0; i < variant->num_sampler_prefetch; i++) {
      const struct ir3_sampler_prefetch *prefetch = &variant->sampler_prefetch[i];
      u_foreach_bit (element, prefetch->wrmask) {
         const struct cell_range cells =
            cells_of(prefetch->dst + element, prefetch->half_precision, variant->mergedregs);
         for (unsigned cell = cells.first; cell < cells.first + cells.count; cell++)
            occupy(m, cell)->flights = RESULT_UNTIL_SY;
      }
   }
   follow_edge(m, m->entries[0], false);
}

bool
ir3_check_hazards(struct program *p)
{
   struct machine *m = ralloc(p, struct machine);
   memset(m, 0, offsetof(struct machine, busy));
   m->p = p;
   m->alu_latency = p->variant->compiler->gen == 7 ? 5 : 6;
   find_entries(m);
   describe_start(m);

   for (bool ran = true; ran;) {
      ran = false;
      if (!sweep(m, &ran))
         return false;
   }
   return true;
}
