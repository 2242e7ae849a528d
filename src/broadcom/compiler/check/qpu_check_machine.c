/* SPDX-License-Identifier: MIT */

/* Executes one instruction: all of its reads, then all of its writes.
 *
 * A side effect is a write to a history, made of the history so far, a message, and the current
 * value of whatever the effect must not pass. Two programs that end with the same histories have
 * therefore made the same effects in an equivalent order, and no list of dependencies is needed.
 */

#include "qpu_check_machine.h"

/* More than two ALUs and a pair of signals can make. */
#define MAX_WRITES 16

struct step {
   struct qc_machine *m;
   const struct qc_instr *instr;
   const qc_value *at;
   unsigned num_writes;
   struct {
      unsigned place;
      qc_value value;
   } writes[MAX_WRITES];
};

static void
put(struct step *s, unsigned place, qc_value value)
{
   assert(s->num_writes < MAX_WRITES);
   s->writes[s->num_writes].place = place;
   s->writes[s->num_writes++].value = value;
}

static qc_value
event(struct qc_machine *m, unsigned history, qc_value so_far, qc_value message, qc_value fence)
{
   return qc_term(m->terms, QC_TERM_EVENT, history, 0, so_far, message, fence);
}

static qc_value
record(struct step *s, unsigned history, qc_value message, qc_value fence)
{
   const qc_value next = event(s->m, history, s->at[history], message, fence);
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
   return qc_term(s->m->terms, QC_TERM_LOAD, 0, which, from, NULL, NULL);
}

static qc_value
uniform(struct step *s)
{
   const struct qpu_check_uniform *u = &s->instr->uniform;
   if (u->is_constant)
      return qc_constant(s->m->terms, u->data);
   return qc_term(s->m->terms, QC_TERM_UNIFORM, u->contents, u->data, NULL, NULL, NULL);
}

static qc_value
flag_of(const struct step *s, unsigned cond)
{
   if (cond == V3D_QPU_COND_NONE)
      return NULL;
   return s->at[cond == V3D_QPU_COND_IFA || cond == V3D_QPU_COND_IFNA ? QC_FLAG_A : QC_FLAG_B];
}

static void
send(struct step *s, unsigned waddr, qc_value value, unsigned cond, unsigned pack)
{
   const uint32_t traits = qc_port_traits(waddr);
   const qc_value config = v3d_qpu_magic_waddr_loads_unif(waddr) ? uniform(s) : NULL;
   const qc_value message = qc_term(s->m->terms, QC_TERM_MESSAGE, waddr, cond << 8 | pack, value,
                                    flag_of(s, cond), config);

   if (traits & QC_WRITES_UNIFA) {
      put(s, QC_UNIFA, event(s->m, QC_UNIFA, cond ? s->at[QC_UNIFA] : NULL, message, NULL));
   } else if (traits & QC_SFU_PORT) {
      put(s, QC_R4, load(s, message, 0));
   } else if (traits & QC_TLB_WRITE) {
      record(s, QC_TLB, message, in_section(s, NULL));
   } else if (traits & QC_SYNC_BY_MUL) {
      record(s, QC_TMU_SEQUENCE, message, in_section(s, NULL));
      record(s, QC_TMU_RESULTS, message, NULL);
   } else if (traits & QC_TMUC_WRITE) {
      record(s, QC_TMU_CONFIG, message, in_section(s, s->at[QC_TMU_SEQUENCE]));
   } else if ((traits & QC_TMU_LOOKUP) || waddr == V3D_QPU_WADDR_TMUD) {
      record(s, QC_TMU_SEQUENCE, message, in_section(s, NULL));
      if (traits & QC_TMU_LOOKUP)
         record(s, QC_TMU_LOOKUPS, message, NULL);
   } else {
      record(s, QC_TMU_PARAMETER + waddr - V3D_QPU_WADDR_TMUT, message,
             in_section(s, s->at[QC_TMU_SEQUENCE]));
   }
}

static void
deliver(struct step *s, unsigned dest, qc_value value, unsigned cond, unsigned pack)
{
   struct qc_terms *terms = s->m->terms;

   if (dest >= QC_PORT)
      send(s, dest - QC_PORT, value, cond, pack);
   if (dest >= QC_NOWHERE)
      return;

   const qc_value old = s->at[dest];
   if (pack)
      value = qc_replace_half(terms, pack, value, old);
   if (cond == V3D_QPU_COND_IFA || cond == V3D_QPU_COND_IFB)
      value = qc_select(terms, flag_of(s, cond), value, old);
   else if (cond)
      value = qc_select(terms, flag_of(s, cond), old, value);
   put(s, dest, value);
}

/* Folding by row number forgets the order in which different rows were stored. */
static qc_value
vpm_contents(struct qc_machine *m)
{
   qc_value *history = &m->state.at[QC_VPM];
   unsigned row;

   BITSET_FOREACH_SET (row, m->stored_rows, QC_VPM_ROWS)
      *history = event(m, QC_VPM, *history, m->rows[row], NULL);
   BITSET_ZERO(m->stored_rows);
   return *history;
}

static void
store_to_vpm(struct step *s, const struct qc_alu *alu, qc_value address, qc_value data)
{
   struct qc_machine *m = s->m;
   const qc_value message = qc_term(m->terms, QC_TERM_MESSAGE, QC_PORT + alu->op, alu->cond << 8,
                                    address, data, flag_of(s, alu->cond));
   const uint32_t row = address->is.number;

   if (alu->op == V3D_QPU_A_STVPMV && address->is.kind == QC_TERM_CONSTANT && row < QC_VPM_ROWS) {
      const bool again = BITSET_TEST(m->stored_rows, row);
      m->rows[row] = again ? event(m, QC_VPM, m->rows[row], message, NULL) : message;
      BITSET_SET(m->stored_rows, row);
   } else {
      put(s, QC_VPM, event(m, QC_VPM, vpm_contents(m), message, NULL));
   }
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
          qc_term(m->terms, QC_TERM_ALU, alu->op, alu->cond, a, b, flag_of(s, alu->cond)));
      return NULL;
   case QC_MUL + V3D_QPU_M_UMUL24:
      put(s, QC_RTOP, qc_constant(m->terms, 0));
      return s->at[QC_RTOP];

   case V3D_QPU_A_SETMSF: {
      const qc_value message = qc_term(m->terms, QC_TERM_MESSAGE, QC_PORT + alu->op, alu->cond << 8,
                                       a, flag_of(s, alu->cond), NULL);
      record(s, QC_TMU_SEQUENCE, message, NULL);
      record(s, QC_TLB, message, NULL);
      return record(s, QC_SAMPLE_MASK, message, NULL);
   }
   case V3D_QPU_A_MSF:
      return event(m, QC_SAMPLE_MASK, s->at[QC_TLB], NULL, NULL);
   case V3D_QPU_A_BALLOT:
   case V3D_QPU_A_BCASTF:
   case V3D_QPU_A_ALLEQ:
   case V3D_QPU_A_ALLFEQ:
      return event(m, QC_SAMPLE_MASK, s->at[QC_SAMPLE_MASK], NULL, NULL);

   case V3D_QPU_A_TMUWT:
      return record(s, QC_TMU_RESULTS, qc_constant(m->terms, 0),
                    in_section(s, s->at[QC_TMU_LOOKUPS]));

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
   struct qc_terms *terms = s->m->terms;
   const qc_value value =
      src->place == QC_IMMEDIATE ? qc_constant(terms, src->immediate) : s->at[src->place];
   return src->unpack ? qc_term(terms, QC_TERM_UNPACK, src->unpack, 0, value, NULL, NULL) : value;
}

static void
run_alu(struct step *s, const struct qc_alu *alu)
{
   if (alu->op == V3D_QPU_A_NOP && !alu->push && !alu->update)
      return;

   struct qc_terms *terms = s->m->terms;
   const qc_value a = read_operand(s, alu, 0), b = read_operand(s, alu, 1);
   const qc_value operation = qc_operation(terms, alu, a, b, touch_hidden_state(s, alu, a, b));

   deliver(s, alu->dest, qc_result(operation), alu->cond, alu->pack);

   if (alu->push || alu->update) {
      put(s, QC_FLAG_A,
          qc_term(terms, QC_TERM_FLAG, alu->push, alu->update, qc_tested(terms, alu, operation),
                  alu->update ? s->at[QC_FLAG_A] : NULL, NULL));
   }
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
      word = load(s, record(s, QC_UNIFA, NULL, NULL), 0);
   }

   if (instr->sig.ldvary) {
      const qc_value varying = record(s, QC_VARYINGS, NULL, NULL);
      loaded = load(s, varying, 0);
      coefficient = load(s, varying, 1);
   } else if (instr->sig.ldtmu) {
      loaded = load(s, record(s, QC_TMU_RESULTS, NULL, in_section(s, s->at[QC_TMU_LOOKUPS])), 0);
   } else if (instr->traits & QC_TLB_READ) {
      const qc_value config = instr->sig.ldtlbu ? uniform(s) : NULL;
      loaded = load(s, record(s, QC_TLB, config, in_section(s, NULL)), 0);
   }

   if (instr->sig.wrtmuc)
      record(s, QC_TMU_CONFIG, uniform(s), in_section(s, s->at[QC_TMU_LOOKUPS]));

   deliver(s, instr->implicit_dest, word, V3D_QPU_COND_NONE, V3D_QPU_PACK_NONE);
   deliver(s, instr->signal_dest, loaded ? loaded : word, V3D_QPU_COND_NONE, V3D_QPU_PACK_NONE);
   return coefficient;
}

static void
land_coefficient(struct qc_machine *m)
{
   if (m->late_coefficient)
      m->state.at[qc_implicit_place(m->devinfo)] = m->late_coefficient;
   m->late_coefficient = NULL;
}

static void
switch_threads(struct qc_machine *m)
{
   if (!m->pending_switch)
      return;

   qc_value *at = m->state.at;
   for (unsigned place = QC_R0; place <= QC_R5; place++)
      at[place] = m->terms->garbage;
   at[QC_RTOP] = qc_constant(m->terms, 0);
   at[QC_SECTION] = qc_term(m->terms, QC_TERM_EVENT, QC_SECTION,
                            1 + m->pending_switch->switches_last, at[QC_SECTION], NULL, NULL);
   m->pending_switch = NULL;

   /* Mesa's scheduler takes the flags to be destroyed, yet vir_opt_redundant_flags leaves programs
    * that need them. So a flag survives only if the source carries it through the same switch.
    */
   for (unsigned flag = QC_FLAG_A; flag <= QC_FLAG_B; flag++) {
      const qc_value carried = event(m, flag, at[QC_SECTION], at[flag], NULL);
      if (!carried->in_source || carried->is.arg[1] != at[flag])
         at[flag] = m->terms->garbage;
   }
}

bool
qc_execute(struct qc_machine *m, const struct qc_instr *instr)
{
   struct step s = {.m = m, .instr = instr, .at = m->state.at};
   m->terms->for_source = m->is_source;

   if ((instr->traits & QC_BRANCH) && instr->branch.cond != V3D_QPU_BRANCH_COND_ALWAYS)
      m->branch_flag = s.at[QC_FLAG_A];
   run_alu(&s, &instr->alu[0]);
   run_alu(&s, &instr->alu[1]);
   const qc_value coefficient = run_signals(&s);

   for (unsigned i = 0; i < s.num_writes; i++) {
      for (unsigned j = 0; j < i; j++) {
         if (s.writes[i].place == s.writes[j].place)
            return false;
      }
      m->state.at[s.writes[i].place] = s.writes[i].value;
   }

   land_coefficient(m);
   m->late_coefficient = coefficient;
   if (m->is_source)
      land_coefficient(m);

   if (instr->switches) {
      m->pending_switch = instr;
      m->slots_before_switch = m->is_source ? 0 : QC_THRSW_SLOTS;
   }
   if (m->pending_switch && m->slots_before_switch-- == 0)
      switch_threads(m);
   return true;
}

void
qc_settle(struct qc_machine *m)
{
   m->terms->for_source = m->is_source;
   land_coefficient(m);
   switch_threads(m);
   vpm_contents(m);
}
