/* SPDX-License-Identifier: MIT */

/* Executes one instruction: all of its reads, then all of its writes.
 *
 * A side effect is a write to a history, made of the history so far, a message, and the current
 * value of whatever the effect must not pass. Two programs that end with the same histories have
 * therefore made the same effects in an equivalent order, and no list of dependencies is needed.
 * Spills and fills are no effects: they move values to and from places of their own.
 */

#include "qpu_check_machine.h"

#include "util/ralloc.h"

/* More than two ALUs and any signals can make. */
#define MAX_WRITES 24

#define TMU_FIFO_WORDS 16 /* in each direction, shared between the threads */
#define SLOT_SIZE      (QC_LANES * 4)

/* General accesses of one 32-bit word. The first takes in the helper lanes of each quad. */
#define CONFIG_PER_QUAD  0xffffff7f
#define CONFIG_PER_PIXEL 0xffffffff

struct step {
   struct qc_machine *m;
   const struct qc_instr *instr;
   qc_value *at;
   unsigned num_writes;
   struct {
      unsigned place;
      qc_value value;
   } writes[MAX_WRITES];
};

static void
put(struct step *s, unsigned place, qc_value value)
{
   s->writes[s->num_writes].place = place;
   s->writes[s->num_writes++].value = value;
}

static void
fail(struct qc_machine *m, const char *rule, const char *detail)
{
   if (!m->p->fault.rule)
      qc_fail(m->p, rule, m->terms.ip, detail);
}

static qc_value
event(struct qc_machine *m, unsigned history, qc_value so_far, qc_value message, qc_value fence)
{
   return qc_term(&m->terms, QC_TERM_EVENT, history, 0, so_far, message, fence);
}

static qc_value
record(struct step *s, unsigned history, qc_value message, qc_value fence)
{
   qc_value next = event(s->m, history, s->at[history], message, fence);
   put(s, history, next);
   return next;
}

/* A fence that also holds an effect in its thread section. */
static qc_value
in_section(struct step *s, qc_value fence)
{
   return event(s->m, QC_SECTION, s->at[QC_SECTION], NULL, fence);
}

static qc_value
load(struct step *s, qc_value from, unsigned which)
{
   return qc_term(&s->m->terms, QC_TERM_LOAD, 0, which, from, NULL, NULL);
}

static qc_value
uniform(struct step *s)
{
   const struct qpu_check_uniform *u = &s->instr->uniform;
   if (u->is_constant)
      return qc_constant(&s->m->terms, u->data);
   return qc_term(&s->m->terms, QC_TERM_UNIFORM, u->contents, u->data, NULL, NULL, NULL);
}

static qc_value
flag_of(const struct step *s, unsigned cond)
{
   if (cond == V3D_QPU_COND_NONE)
      return NULL;
   return s->at[cond == V3D_QPU_COND_IFA || cond == V3D_QPU_COND_IFNA ? QC_FLAG_A : QC_FLAG_B];
}

static bool
wants_flag_set(unsigned cond)
{
   return cond == V3D_QPU_COND_IFA || cond == V3D_QPU_COND_IFB;
}

static qc_value
overwrite(struct step *s, qc_value old, qc_value value, unsigned cond, unsigned pack)
{
   struct qc_terms *terms = &s->m->terms;

   if (pack)
      value = qc_term(terms, QC_TERM_HALF, pack, 0, value, old, NULL);
   return cond ? qc_select(terms, flag_of(s, cond), wants_flag_set(cond), value, old) : value;
}

/* Whether the address is in the thread's spill memory, beyond the source's own part of it. */
static bool
find_spill_offset(const struct qc_machine *m, qc_value address, uint32_t *offset)
{
   const unsigned scratch_size = m->p->source->scratch_size;
   bool found = false;

   qc_foreach_name(name, address)
   {
      const bool has_offset = name->is.kind == QC_TERM_OFFSET;
      if (name->in_source && scratch_size)
         return false;
      if ((has_offset ? name->is.arg[0] : name) == m->spill_base) {
         *offset = (has_offset ? name->is.number : 0) - scratch_size;
         found = true;
      }
   }
   return found;
}

static void
spill_or_fill(struct step *s, uint32_t offset, uint32_t config, unsigned cond)
{
   struct qc_machine *m = s->m;
   struct qc_tmu *tmu = &m->tmu;
   const unsigned slot = QC_TEMP + offset / SLOT_SIZE;
   const bool has_data = tmu->data && s->at[QC_TMU_SEQUENCE] == tmu->after_data;

   if (offset % SLOT_SIZE || offset / SLOT_SIZE >= m->num_slots) {
      fail(m, "spill-size", "the address is no slot of the thread's spill memory");
   } else if (config != (cond ? CONFIG_PER_PIXEL : CONFIG_PER_QUAD) || (cond && !has_data)) {
      fail(m, "spill-sequence", "a spill or fill of other lanes or bits than its value has");
   } else if (tmu->is_configured || tmu->operands != has_data || tmu->awaits_barrier ||
              (!has_data && tmu->queued)) {
      fail(m, "spill-sequence", "a spill or fill in the middle of a lookup or a barrier");
   } else if (has_data) {
      put(s, slot, overwrite(s, s->at[slot], tmu->data, cond, V3D_QPU_PACK_NONE));
      put(s, QC_TMU_SEQUENCE, tmu->before_data);
      tmu->is_spilling = true;
      tmu->sent--;
   } else {
      tmu->fill = s->at[slot];
   }
   tmu->has_switched = false;
}

/* An ldtmu makes room for a lookup beside it only if it cannot stall, which is known only of the
 * first one after a switch.
 */
static void
queue_results(struct step *s, qc_value lookup)
{
   struct qc_machine *m = s->m;
   const unsigned share = TMU_FIFO_WORDS / m->p->binary->threads;

   if (m->terms.for_source)
      lookup->words = s->instr->words;
   m->tmu.queued += lookup->names[0]->words;

   const bool may_stall = s->instr->sig.ldtmu && !m->tmu.result_is_waiting;
   if (!m->terms.for_source && (m->tmu.queued + may_stall > share || m->tmu.operands >= share))
      fail(m, "tmu-fifo", "the lookup can overflow the thread's share of a TMU FIFO");
}

static void
send_to_tmu(struct step *s, unsigned waddr, qc_value message, qc_value value, unsigned cond,
            unsigned pack)
{
   struct qc_machine *m = s->m;
   struct qc_tmu *tmu = &m->tmu;
   const uint32_t traits = qc_port_traits(waddr);
   uint32_t offset = 0;

   if (traits & QC_TMUC_WRITE) {
      record(s, QC_TMU_CONFIG, message, in_section(s, s->at[QC_TMU_SEQUENCE]));
      tmu->is_configured = true;
   } else if (waddr == V3D_QPU_WADDR_TMUD) {
      tmu->data = m->num_slots ? overwrite(s, m->terms.undefined, value, cond, pack) : NULL;
      tmu->before_data = s->at[QC_TMU_SEQUENCE];
      tmu->after_data = record(s, QC_TMU_SEQUENCE, message, in_section(s, NULL));
      tmu->operands++;
   } else if (!(traits & QC_TMU_LOOKUP)) {
      record(s, QC_TMU_PARAMETER + waddr - V3D_QPU_WADDR_TMUT, message,
             in_section(s, s->at[QC_TMU_SEQUENCE]));
      tmu->operands++;
   } else {
      const struct qpu_check_uniform *config = &s->instr->uniform;
      if (tmu->is_spilling || tmu->fill)
         fail(m, "spill-sequence", "a lookup before the end of a spill or fill");

      if (!m->terms.for_source && waddr == V3D_QPU_WADDR_TMUAU && config->is_constant && !pack &&
          find_spill_offset(m, value, &offset)) {
         spill_or_fill(s, offset, config->data, cond);
         tmu->sent--;
      } else {
         record(s, QC_TMU_SEQUENCE, message, in_section(s, NULL));
         queue_results(s, record(s, QC_TMU_LOOKUPS, message, NULL));
      }
      tmu->operands = 0;
      tmu->is_configured = false;
      tmu->data = NULL;
   }
   tmu->sent++;
}

/* What ldtmu or tmuwt gives. */
static qc_value
wait_for_tmu(struct step *s, bool takes_word)
{
   struct qc_tmu *tmu = &s->m->tmu;
   qc_value fill = tmu->fill;

   if (takes_word ? !!fill : tmu->is_spilling) {
      if (!tmu->has_switched)
         fail(s->m, "spill-sequence", "a spill or fill lacks its thread switch");
      tmu->is_spilling = false;
      tmu->fill = NULL;
      return takes_word ? fill : s->m->terms.undefined;
   }

   tmu->queued -= takes_word && tmu->queued;
   qc_value message = takes_word ? NULL : qc_constant(&s->m->terms, 0);
   return load(s, record(s, QC_TMU_RESULTS, message, in_section(s, s->at[QC_TMU_LOOKUPS])), 0);
}

static void
send(struct step *s, unsigned waddr, qc_value value, unsigned cond, unsigned pack)
{
   const uint32_t traits = qc_port_traits(waddr);
   if (traits & QC_WRITES_UNIFA) {
      put(s, QC_UNIFA, overwrite(s, s->at[QC_UNIFA], value, cond, pack));
      return;
   }

   qc_value config = v3d_qpu_magic_waddr_loads_unif(waddr) ? uniform(s) : NULL;
   qc_value message = qc_term(&s->m->terms, QC_TERM_MESSAGE, waddr, cond << 8 | pack, value,
                              flag_of(s, cond), config);

   if (traits & QC_SFU_PORT) {
      put(s, QC_R4, load(s, message, 0));
   } else if (traits & QC_TLB_WRITE) {
      record(s, QC_TLB, message, in_section(s, NULL));
      record(s, QC_COVERAGE, message, NULL);
   } else if (traits & QC_SYNC_BY_MUL) {
      record(s, QC_TMU_SEQUENCE, message, in_section(s, NULL));
      record(s, QC_TMU_RESULTS, message, NULL);
      s->m->tmu.sent++;
      s->m->tmu.awaits_barrier = true;
   } else {
      send_to_tmu(s, waddr, message, value, cond, pack);
   }
}

static void
deliver(struct step *s, unsigned dest, qc_value value, unsigned cond, unsigned pack)
{
   if (dest >= QC_PORT)
      send(s, dest - QC_PORT, value, cond, pack);
   else if (dest != QC_NOWHERE)
      put(s, dest, overwrite(s, s->at[dest], value, cond, pack));
}

/* Folding by row number forgets the order in which different rows were stored. */
static qc_value
vpm_contents(struct qc_machine *m)
{
   qc_value *history = &m->at[QC_VPM];
   unsigned row;

   BITSET_FOREACH_SET (row, m->stored_rows, QC_VPM_ROWS)
      *history = event(m, QC_VPM, *history, m->rows[row], NULL);
   BITSET_ZERO(m->stored_rows);
   return *history;
}

/* On a loop's first trip an address may be a constant by chance, so the source decides. */
static void
store_to_vpm(struct step *s, const struct qc_alu *alu, qc_value address, qc_value data)
{
   struct qc_machine *m = s->m;
   const unsigned port = QC_PORT + alu->op;

   qc_foreach_name(name, address)
   {
      qc_value meaning = name->meaning ? name->meaning : name;
      const uint32_t row = meaning->is.number;
      if (alu->op != V3D_QPU_A_STVPMV || alu->cond || meaning->is.kind != QC_TERM_CONSTANT ||
          row >= QC_VPM_ROWS)
         continue;

      qc_value message = qc_term(&m->terms, QC_TERM_MESSAGE, port, row, data, NULL, m->block_start);
      if (message->names[0]->in_source) {
         const bool again = BITSET_TEST(m->stored_rows, row);
         m->rows[row] = again ? event(m, QC_VPM, m->rows[row], message, NULL) : message;
         BITSET_SET(m->stored_rows, row);
         return;
      }
   }

   qc_value message = qc_term(&m->terms, QC_TERM_MESSAGE, port, alu->cond << 8, address, data,
                              flag_of(s, alu->cond));
   put(s, QC_VPM, event(m, QC_VPM, vpm_contents(m), message, NULL));
}

/* Makes an operation's side effects, and returns what it reads besides its operands, if anything.
 */
static qc_value
touch_hidden_state(struct step *s, const struct qc_alu *alu, qc_value a, qc_value b)
{
   struct qc_machine *m = s->m;

   switch (alu->op) {
   case QC_MUL + V3D_QPU_M_MULTOP:
      put(s, QC_RTOP,
          qc_term(&m->terms, QC_TERM_MESSAGE, QC_PORT + alu->op, alu->cond << 8, a, b,
                  flag_of(s, alu->cond)));
      return NULL;
   case QC_MUL + V3D_QPU_M_UMUL24:
      put(s, QC_RTOP, qc_constant(&m->terms, 0));
      return s->at[QC_RTOP];

   case V3D_QPU_A_SETMSF: {
      qc_value message = qc_term(&m->terms, QC_TERM_MESSAGE, QC_PORT + alu->op, alu->cond << 8, a,
                                 flag_of(s, alu->cond), NULL);
      record(s, QC_TMU_SEQUENCE, message, NULL);
      record(s, QC_TLB, message, NULL);
      record(s, QC_COVERAGE, message, NULL);
      return record(s, QC_SAMPLE_MASK, message, NULL);
   }
   case V3D_QPU_A_MSF:
      return event(m, QC_SAMPLE_MASK, s->at[QC_COVERAGE], NULL, NULL);
   case V3D_QPU_A_BALLOT:
   case V3D_QPU_A_BCASTF:
   case V3D_QPU_A_ALLEQ:
   case V3D_QPU_A_ALLFEQ:
      return event(m, QC_SAMPLE_MASK, s->at[QC_SAMPLE_MASK], NULL, flag_of(s, alu->cond));

   case V3D_QPU_A_TMUWT:
      return wait_for_tmu(s, false);

   case V3D_QPU_A_STVPMV:
   case V3D_QPU_A_STVPMD:
   case V3D_QPU_A_STVPMP:
      store_to_vpm(s, alu, a, b);
      return NULL;
   case V3D_QPU_A_VPMWT:
      return record(s, QC_VPM_WAITS, NULL, vpm_contents(m));

   default:
      if (alu == &s->instr->alu[0] && (s->instr->traits & QC_VPM_ACCESS))
         return event(m, QC_VPM, vpm_contents(m), NULL, a);
      if (alu->op == V3D_QPU_A_VFLB || alu->op == V3D_QPU_A_VFLNB || alu->op == V3D_QPU_A_FLBPUSH)
         return s->at[QC_FLAG_B];
      return qc_op_reads_flags(alu->op) ? s->at[QC_FLAG_A] : NULL;
   }
}

static qc_value
read_operand(struct step *s, const struct qc_alu *alu, unsigned i)
{
   if (i >= alu->num_srcs)
      return NULL;

   const struct qc_operand *src = &alu->src[i];
   struct qc_terms *terms = &s->m->terms;
   qc_value value =
      src->place == QC_IMMEDIATE ? qc_constant(terms, src->immediate) : s->at[src->place];

   /* The allocator need not keep the lanes that a conditional operation leaves alone. */
   if (alu->cond && !alu->push && !alu->update && qc_op_is_lanewise(alu->op) &&
       (alu->dest < QC_PORT || (qc_port_traits(alu->dest - QC_PORT) & QC_TMU_WRITE)))
      value = qc_within(terms, flag_of(s, alu->cond), wants_flag_set(alu->cond), value);
   return src->unpack ? qc_term(terms, QC_TERM_UNPACK, src->unpack, 0, value, NULL, NULL) : value;
}

/* A bitwise operation's zero flag is that of a move of its result. */
static bool
tests_only_result(const struct qc_alu *alu)
{
   const unsigned op = alu->op;
   return (op == V3D_QPU_A_MOV || op == V3D_QPU_A_AND || op == V3D_QPU_A_OR ||
           op == V3D_QPU_A_XOR || op == V3D_QPU_A_NOT) &&
          (alu->push ? alu->push == V3D_QPU_PF_PUSHZ : alu->update <= V3D_QPU_UF_NORZ);
}

static void
run_alu(struct step *s, const struct qc_alu *alu)
{
   struct qc_terms *terms = &s->m->terms;
   const struct qc_operand *src = alu->src;
   qc_value a = read_operand(s, alu, 0), b = read_operand(s, alu, 1);
   qc_value hidden = qc_op_is_lanewise(alu->op) ? NULL : touch_hidden_state(s, alu, a, b);
   qc_value result = alu->op == V3D_QPU_A_MOV ? a : NULL;

   if (b && src[0].place == src[1].place && src[0].immediate == src[1].immediate &&
       src[0].unpack == src[1].unpack)
      result = qc_with_itself(terms, alu->op, a);
   if (!result &&
       (alu->dest != QC_NOWHERE || ((alu->push || alu->update) && tests_only_result(alu))))
      result = qc_term(terms, QC_TERM_ALU, alu->op, 0, a, b, hidden);
   deliver(s, alu->dest, result, alu->cond, alu->pack);

   if (!alu->push && !alu->update)
      return;

   const bool uses_carry = alu->push == V3D_QPU_PF_PUSHC || alu->update >= V3D_QPU_UF_ANDC;
   qc_value tested = tests_only_result(alu)
                        ? result
                        : qc_term(terms, QC_TERM_TEST, alu->op, uses_carry, a, b, hidden);
   put(s, QC_FLAG_A,
       qc_term(terms, QC_TERM_FLAG, alu->push, alu->update, tested,
               alu->update ? s->at[QC_FLAG_A] : NULL, NULL));
   if (alu->push)
      put(s, QC_FLAG_B, s->at[QC_FLAG_A]);
}

/* Returns ldvary's C coefficient, if there is an ldvary. */
static qc_value
run_signals(struct step *s)
{
   const struct qc_instr *instr = s->instr;
   qc_value word = NULL, loaded = NULL, coefficient = NULL;

   if (instr->sig.ldunif || instr->sig.ldunifrf) {
      word = uniform(s);
   } else if (instr->traits & QC_LDUNIFA) {
      struct qc_terms *terms = &s->m->terms;
      word = load(s, s->at[QC_UNIFA], 2);
      put(s, QC_UNIFA,
          qc_term(terms, QC_TERM_ALU, V3D_QPU_A_ADD, 0, s->at[QC_UNIFA], qc_constant(terms, 4),
                  NULL));
      if (!word->names[0]->in_source)
         fail(s->m, "unifa-order", "ldunifa reads an address that the source does not");
   }

   if (instr->sig.ldvary) {
      qc_value varying = record(s, QC_VARYINGS, NULL, NULL);
      loaded = load(s, varying, 0);
      coefficient = load(s, varying, 1);
   } else if (instr->sig.ldtmu) {
      loaded = wait_for_tmu(s, true);
   } else if (instr->traits & QC_TLB_READ) {
      qc_value config = instr->sig.ldtlbu ? uniform(s) : NULL;
      loaded = load(s, record(s, QC_TLB, config, in_section(s, NULL)), 0);
   }

   if (instr->sig.wrtmuc) {
      record(s, QC_TMU_CONFIG, uniform(s), in_section(s, s->at[QC_TMU_LOOKUPS]));
      s->m->tmu.is_configured = true;
      s->m->tmu.sent++;
   }

   deliver(s, instr->implicit_dest, word, V3D_QPU_COND_NONE, V3D_QPU_PACK_NONE);
   deliver(s, instr->signal_dest, loaded ? loaded : word, V3D_QPU_COND_NONE, V3D_QPU_PACK_NONE);
   return coefficient;
}

static void
land_coefficient(struct qc_machine *m)
{
   if (m->late_coefficient)
      m->at[qc_implicit_place(m->p->devinfo)] = m->late_coefficient;
   m->late_coefficient = NULL;
}

/* The flags survive. A switch that follows no write of the TMU is in no history: the source has a
 * spare one, and each spill and fill adds one.
 */
static void
switch_threads(struct qc_machine *m)
{
   for (unsigned place = QC_R0; place <= QC_R5; place++)
      m->at[place] = m->terms.undefined;
   m->at[QC_RTOP] = qc_constant(&m->terms, 0);
   if (m->tmu.sent)
      m->at[QC_SECTION] =
         qc_term(&m->terms, QC_TERM_EVENT, QC_SECTION, 1, m->at[QC_SECTION], NULL, NULL);

   m->steps_to_switch = m->tmu.sent = 0;
   m->tmu.has_switched = m->tmu.result_is_waiting = true;
   m->tmu.awaits_barrier = false;
}

static void
execute(struct qc_machine *m, const struct qc_instr *instr)
{
   struct step s;
   s.m = m;
   s.instr = instr;
   s.at = m->at;
   s.num_writes = 0;

   if ((instr->traits & QC_BRANCH) && instr->branch.cond != V3D_QPU_BRANCH_COND_ALWAYS)
      m->branch_flag = s.at[QC_FLAG_A];

   /* An ldtmu takes its word before a lookup beside it adds any. */
   qc_value coefficient = instr->traits ? run_signals(&s) : NULL;
   for (const struct qc_alu *alu = instr->alu; alu < instr->alu + 2; alu++) {
      if (alu->op != V3D_QPU_A_NOP || alu->push || alu->update)
         run_alu(&s, alu);
   }
   m->tmu.result_is_waiting &= !instr->sig.ldtmu;

   for (unsigned i = 0; i < s.num_writes; i++) {
      for (unsigned j = 0; j < i; j++) {
         if (s.writes[i].place == s.writes[j].place)
            fail(m, "write-conflict", "two writes to one register or one queue");
      }
      m->at[s.writes[i].place] = s.writes[i].value;
   }

   land_coefficient(m);
   m->late_coefficient = coefficient;
   if (m->terms.for_source)
      land_coefficient(m);

   if (instr->switches)
      m->steps_to_switch = m->terms.for_source ? 1 : 1 + QC_THRSW_SLOTS;
   if (m->steps_to_switch && --m->steps_to_switch == 0)
      switch_threads(m);
}

bool
qc_run(struct qc_machine *m, const struct qc_instr *code, unsigned start, unsigned end)
{
   for (unsigned i = start; i < end && !m->p->fault.rule; i++) {
      if (!m->terms.for_source)
         m->terms.ip = i;
      execute(m, &code[i]);
   }

   land_coefficient(m);
   if (m->steps_to_switch)
      switch_threads(m);
   vpm_contents(m);
   if (m->tmu.is_spilling || m->tmu.fill)
      fail(m, "spill-sequence", "the block ends before its spill or fill does");
   return !m->p->fault.rule;
}

void
qc_start_block(struct qc_machine *m, unsigned block)
{
   m->block_start = qc_term(&m->terms, QC_TERM_ENTRY, QC_REGISTER_COUNT, block, NULL, NULL, NULL);
   for (unsigned place = QC_REGISTER_COUNT; place < QC_PLACE_COUNT; place++)
      m->at[place] = m->block_start;
   m->branch_flag = NULL;
   m->tmu = (struct qc_tmu){0};
}

void
qc_start_program(struct qc_machine *m)
{
   const struct qc_block *first = &m->p->blocks[0];
   const unsigned count = m->terms.for_source ? m->p->source->num_temps : m->num_slots;

   for (unsigned place = 0; place < QC_TEMP + count; place++)
      m->at[place] = m->terms.undefined;
   for (unsigned i = 0; i < first->num_live; i++) {
      if (first->live[i] < QC_REGISTER_COUNT)
         m->at[first->live[i]] =
            qc_term(&m->terms, QC_TERM_ENTRY, first->live[i], 0, NULL, NULL, NULL);
   }
   m->at[QC_RTOP] = qc_constant(&m->terms, 0);
}

/* The drivers give each thread a part of one buffer, in which a slot has a word for each lane. */
static qc_value
spill_base(struct qc_terms *terms)
{
#define ALU(op, a, b, c) qc_term(terms, QC_TERM_ALU, op, 0, a, b, c)
   qc_value buffer = qc_term(terms, QC_TERM_UNIFORM, QC_SPILL_OFFSET, 0, NULL, NULL, NULL);
   qc_value size = qc_term(terms, QC_TERM_UNIFORM, QC_SPILL_SIZE, 0, NULL, NULL, NULL);
   qc_value thread = ALU(V3D_QPU_A_TIDX, NULL, NULL, NULL);
   qc_value top =
      qc_term(terms, QC_TERM_MESSAGE, QC_PORT + QC_MUL + V3D_QPU_M_MULTOP, 0, thread, size, NULL);
   qc_value part = ALU(QC_MUL + V3D_QPU_M_UMUL24, thread, size, top);
   qc_value lane =
      ALU(V3D_QPU_A_SHL, ALU(V3D_QPU_A_EIDX, NULL, NULL, NULL), qc_constant(terms, 2), NULL);
   return ALU(V3D_QPU_A_ADD, ALU(V3D_QPU_A_ADD, part, lane, NULL), buffer, NULL);
}

void
qc_machine_init(struct qc_machine *m, struct qc_program *p)
{
   const unsigned scratch_size = p->source->scratch_size;

   m->p = p;
   qc_terms_init(&m->terms, p->mem_ctx, p->blocks[p->num_blocks - 1].source_end);
   m->num_slots = (MAX2(p->binary->spill_size, scratch_size) - scratch_size) / SLOT_SIZE;
   m->at = ralloc_array(p->mem_ctx, qc_value, QC_TEMP + MAX2(p->source->num_temps, m->num_slots));
   m->spill_base = spill_base(&m->terms);
}
