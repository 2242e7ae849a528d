/* SPDX-License-Identifier: MIT */

/* Tries the proof on broken programs. Under IR3_PLANT_FAULTS=N, each variant gets N faults, one at
 * a time and chosen by its words, and each prints a line:
 *
 *    planted fault: KIND changed|same RULE|missed at ADDRESS
 *
 * Whether a fault changes a result is decided with none of the proof's code: one thread runs both
 * programs on numbers, with a hash for each operation and random branches, and their effects are
 * compared.
 */

#include "plant.h"

#include "freedreno/isa/isa.h"
#include "ir3/check/compat.h"
#include "ir3/ir3_shader.h"
#include "util/ralloc.h"

#define RUNS           12
#define STEPS_PER_RUN  20000
#define MAX_PENDING    256
#define PRIVATE_HALVES 8192

/* An instruction whose result lands, and whose sources are read, as late as the waits allow. */
struct pending {
   unsigned address, read_by, written_by;
   uint64_t sources, result;
};

struct thread {
   const struct ir3_shader_variant *v;
   struct ir3_instruction **code;
   uint16_t halves[4 * MAX_REG], private[PRIVATE_HALVES];
   uint64_t effects;
   struct pending pending[MAX_PENDING];
   unsigned pending_count;
};

static uint64_t
mix(uint64_t hash, uint64_t value)
{
   hash = (hash ^ value) * 0x9e3779b97f4a7c15ull + 1;
   return hash ^ hash >> 29;
}

static uint16_t *
storage(struct thread *t, unsigned num, bool half)
{
   num %= MAX_REG;
   if (num >= NONGPR_REG_START || !half)
      return &t->halves[2 * num];
   if (num >= SHARED_REG_START)
      return &t->halves[SHARED_REG_START + num];
   return &t->halves[t->v->mergedregs ? num : 2 * MAX_REG + num];
}

static unsigned
number(struct thread *t, const struct ir3_register *reg, unsigned element)
{
   if (!(reg->flags & IR3_REG_RELATIV))
      return reg->num + element;
   const unsigned index = *storage(t, regid(REG_A0, 0), true) + reg->array.offset + element;
   return reg->flags & IR3_REG_CONST ? index : reg->array.base + index % reg->size;
}

static uint32_t
get(struct thread *t, const struct ir3_register *reg, unsigned element)
{
   const bool half = reg->flags & (IR3_REG_HALF | IR3_REG_PREDICATE);
   if (reg->flags & IR3_REG_IMMED)
      return reg->uim_val + element;
   if (reg->flags & IR3_REG_CONST)
      return mix(number(t, reg, element), half);
   const uint16_t *halves = storage(t, number(t, reg, element), half);
   return halves[0] | (half ? 0 : (uint32_t)halves[1] << 16);
}

static void
set(struct thread *t, const struct ir3_register *reg, unsigned element, uint32_t value)
{
   const bool half = reg->flags & (IR3_REG_HALF | IR3_REG_PREDICATE);
   if ((reg->flags & IR3_CHECK_NO_REGISTER) ||
       (reg->num == INVALID_REG && !(reg->flags & IR3_REG_RELATIV)))
      return;
   uint16_t *halves = storage(t, number(t, reg, element), half);
   halves[0] = value;
   if (!half)
      halves[1] = value >> 16;
}

static uint64_t
hash_sources(struct thread *t, unsigned address)
{
   uint64_t hash = t->code[address]->opc;
   foreach_src (src, t->code[address]) {
      u_foreach_bit (element, src->wrmask) {
         const struct ir3_register *reg = src;
         for (unsigned a = address;
              a-- && t->code[a]->opc == OPC_ALIAS && is_tex(t->code[address]);) {
            const struct ir3_register *alias = t->code[a]->dsts[0];
            if (alias->num == src->num + element && !(src->flags & IR3_REG_IMMED) &&
                !((alias->flags ^ src->flags) & IR3_REG_HALF))
               reg = t->code[a]->srcs[0];
         }
         /* A descriptor's prefetch has a source that nothing writes. */
         if (t->code[address]->opc != OPC_SAM || t->code[address]->dsts[0]->num != INVALID_REG)
            hash = mix(hash, get(t, reg, reg == src ? element : 0));
      }
   }
   return hash;
}

static void
set_result(struct thread *t, const struct ir3_instruction *instr, uint64_t hash)
{
   for (unsigned n = 0; n < instr->dsts_count; n++) {
      u_foreach_bit (element, instr->dsts[n]->wrmask)
         set(t, instr->dsts[n], element, mix(hash, element));
   }
}

static void
wait(struct thread *t, unsigned flags)
{
   unsigned kept = 0;
   for (unsigned i = 0; i < t->pending_count; i++) {
      struct pending *p = &t->pending[i];
      if ((p->read_by & flags) && hash_sources(t, p->address) != p->sources)
         t->effects++;
      if (p->written_by & flags)
         set_result(t, t->code[p->address], p->result);
      p->read_by = p->read_by & flags ? 0 : p->read_by;
      p->written_by &= ~flags;
      if (p->read_by | p->written_by)
         t->pending[kept++] = *p;
   }
   t->pending_count = kept;
}

static void
run_arithmetic(struct thread *t, const struct ir3_instruction *instr)
{
   for (unsigned element = 0; element <= instr->repeat; element++) {
      uint32_t in[3] = {0};
      uint64_t result = instr->opc;
      for (unsigned n = 0; n < MIN2(instr->srcs_count, 3); n++) {
         const struct ir3_register *src = instr->srcs[n];
         if (!src->tied)
            result = mix(result, in[n] = get(t, src, src->flags & IR3_REG_R ? element : 0));
         if (instr->opc == OPC_BARY_F && n == 1)
            result = mix(result, get(t, src, 1));
      }

      if (instr->opc == OPC_MOV &&
          (instr->cat1.src_type == instr->cat1.dst_type ||
           (instr->cat1.src_type == TYPE_U32 && instr->cat1.dst_type == TYPE_U16)))
         result = in[0];
      else if (instr->opc == OPC_XOR_B)
         result = in[0] ^ in[1];
      else if (instr->opc == OPC_SHR_B && in[1] == 16)
         result = in[0] >> 16;
      set(t, instr->dsts[0], element, result);
   }
}

static void
run_spill_or_fill(struct thread *t, const struct ir3_instruction *instr)
{
   const unsigned width = type_size(instr->cat6.type) / 16;
   const unsigned offset = instr->opc == OPC_STP ? instr->cat6.dst_offset : instr->srcs[1]->iim_val;
   const unsigned first = (get(t, instr->srcs[0], 0) + offset) / 2;

   for (unsigned element = 0; element < instr->srcs[2]->uim_val; element++) {
      uint16_t *slot = &t->private[(first + element * width) % (PRIVATE_HALVES - 1)];
      if (instr->opc == OPC_LDP) {
         set(t, instr->dsts[0], element, slot[0] | (uint32_t)slot[1] << 16);
      } else {
         slot[width - 1] = get(t, instr->srcs[1], element) >> 16;
         slot[0] = get(t, instr->srcs[1], element);
      }
   }
}

static void
run_instruction(struct thread *t, unsigned address)
{
   struct ir3_instruction *instr = t->code[address];
   const bool is_spill = (instr->opc == OPC_STP || instr->opc == OPC_LDP) && !instr->barrier_class;

   if (instr->opc == OPC_SWZ) {
      const uint32_t first = get(t, instr->srcs[0], 0), second = get(t, instr->srcs[1], 0);
      set(t, instr->dsts[0], 0, first);
      set(t, instr->dsts[1], 0, second);
   } else if (is_spill) {
      run_spill_or_fill(t, instr);
   } else if (is_alu(instr) && instr->opc != OPC_MOVMSK) {
      run_arithmetic(t, instr);
   } else if (instr->opc != OPC_NOP && (instr->opc != OPC_ALIAS || instr->cat7.alias_scope)) {
      const uint64_t hash = hash_sources(t, address);
      const bool is_slow = is_sfu(instr) || is_tex(instr) || is_mem(instr);
      const unsigned wait_flag = is_ss_producer(instr) && !is_sy_producer(instr) ? IR3_INSTR_SS
                                 : is_sy_producer(instr) && !is_local_atomic(instr->opc)
                                    ? IR3_INSTR_SY
                                    : 0;
      if (!is_sfu(instr) && !is_tex(instr))
         t->effects = mix(t->effects, hash);
      set_result(t, instr, wait_flag ? ~hash : hash);
      if (is_slow && t->pending_count < MAX_PENDING) {
         t->pending[t->pending_count++] = (struct pending){
            address, IR3_INSTR_SS | wait_flag, wait_flag, hash_sources(t, address), hash};
      }
   }
}

static bool
holds(struct thread *t, const struct ir3_instruction *branch, unsigned n, uint64_t luck)
{
   return (mix(get(t, branch->srcs[n], 0), luck) & 1) !=
          (n ? branch->cat0.inv2 : branch->cat0.inv1);
}

static unsigned
next_address(struct thread *t, unsigned address, uint64_t luck, bool *is_predicated)
{
   const struct ir3_instruction *instr = t->code[address];
   bool is_taken = instr->opc == OPC_JUMP;

   if (instr->opc == OPC_PREDT || instr->opc == OPC_PREDF) {
      if (!*is_predicated && (mix(*storage(t, REG_P0_X, true), luck) & 1)) {
         *is_predicated = true;
         return address + 1;
      }
      do
         address++;
      while (t->code[address]->opc < OPC_PREDT || t->code[address]->opc > OPC_PREDE);
      *is_predicated = false;
      return address + 1;
   }
   if (instr->opc == OPC_PREDE)
      *is_predicated = false;

   if (!is_terminator((struct ir3_instruction *)instr))
      return address + 1;
   if (instr->opc == OPC_BRAA || instr->opc == OPC_BRAO)
      is_taken = holds(t, instr, 0, luck) + holds(t, instr, 1, luck) > (instr->opc == OPC_BRAA);
   else if (instr->srcs_count)
      is_taken = holds(t, instr, 0, luck);
   else if (!is_taken)
      is_taken = mix(luck, address) & 1;

   /* No thread is killed, so none takes the branch that follows a kill. */
   if (instr->opc == OPC_BR && !instr->line && address && t->code[address - 1]->opc == OPC_KILL)
      is_taken = false;
   return address + (is_taken ? instr->cat0.immed : 1);
}

static uint64_t
effects_of(const struct ir3_shader_variant *v, struct ir3_instruction **code, unsigned size)
{
   struct thread *t = rzalloc(NULL, struct thread);
   t->v = v;
   t->code = code;

   for (uint64_t run = 0; run < RUNS; run++) {
      uint64_t luck = mix(run, 0);
      bool is_predicated = false;
      for (unsigned i = 0; i < ARRAY_SIZE(t->halves); i++)
         t->halves[i] = mix(luck, i);
      memset(t->private, 0, sizeof(t->private));
      t->pending_count = 0;

      for (unsigned a = 0, step = 0; a < size && step < STEPS_PER_RUN; step++) {
         wait(t,
              code[a]->flags & (supports_ss(code[a]) || is_barrier(code[a]) ? ~0u : IR3_INSTR_SY));
         run_instruction(t, a);
         /* A branch and its inverse, which follows it, must agree. */
         if (!a || !is_terminator(code[a - 1]) || code[a - 1]->block != code[a]->block)
            luck = mix(luck, step);
         a = next_address(t, a, luck, &is_predicated);
      }
   }

   const uint64_t effects = t->effects;
   ralloc_free(t);
   return effects;
}

enum fault {
   SOURCE,
   DESTINATION,
   COPY,
   FILL,
   MOVA,
   WAIT,
   FAULT_KINDS
};
static const char *const fault_names[] = {"source", "destination", "copy", "fill", "mova", "wait"};

static bool
renumber(const struct ir3_shader_variant *v, struct ir3_register *reg, uint64_t choice)
{
   const bool half = reg->flags & IR3_REG_HALF;
   unsigned first = 0, count = 4 * (v->info.max_reg + 1);
   if ((reg->flags & (IR3_CHECK_NO_REGISTER | IR3_REG_RELATIV)) || reg->tied ||
       reg->num >= NONGPR_REG_START)
      return false;

   if (reg->num >= SHARED_REG_START)
      first = SHARED_REG_START, count = SHARED_REG_SIZE;
   else if (half)
      count = v->mergedregs ? MIN2(2 * count, GPR_REG_SIZE) : 4 * (v->info.max_half_reg + 1);

   const unsigned old = reg->num;
   if (count > reg_elems(reg))
      reg->num = first + choice % (count + 1 - reg_elems(reg));
   return reg->num != old;
}

static bool
plant(const struct ir3_shader_variant *v, struct ir3_instruction *instr, enum fault kind,
      uint64_t choice)
{
   const unsigned wait_flag = choice & 1 ? IR3_INSTR_SS : IR3_INSTR_SY;
   const bool is_mova = writes_addr0(instr) || writes_addr1(instr);

   switch (kind) {
   case SOURCE:
      return instr->srcs_count && !is_flow(instr) &&
             renumber(v, instr->srcs[(choice >> 32) % instr->srcs_count], choice);
   case DESTINATION:
      return instr->dsts_count && renumber(v, instr->dsts[0], choice);
   case WAIT:
      instr->flags ^= wait_flag;
      return !(instr->flags & wait_flag);
   default:
      if (kind == COPY   ? instr->opc != OPC_SWZ && !is_same_type_mov(instr)
          : kind == MOVA ? !is_mova
                         : instr->opc != OPC_LDP || instr->barrier_class)
         return false;
      instr->opc = OPC_NOP;
      instr->repeat += instr->nop;
      instr->srcs_count = instr->dsts_count = instr->nop = instr->line = 0;
      memset(&instr->cat0, 0, sizeof(instr->cat0));
      return true;
   }
}

/* False if the instruction has no place for this kind of fault. */
static bool
try_fault(struct ir3_shader_variant *v, const struct ir3_source *source,
          struct ir3_instruction **code, unsigned size, unsigned address, enum fault kind,
          uint64_t choice, uint64_t right_effects)
{
   struct ir3_instruction *instr = code[address];
   const struct ir3_instruction saved = *instr;
   uint16_t nums[64];
   const unsigned operands = MIN2(saved.dsts_count + saved.srcs_count, ARRAY_SIZE(nums));
#define OPERAND(n) ((n) < saved.dsts_count ? saved.dsts[n] : saved.srcs[(n)-saved.dsts_count])

   for (unsigned n = 0; n < operands; n++)
      nums[n] = OPERAND(n)->num;

   const bool is_planted = plant(v, instr, kind, choice);
   if (is_planted) {
      uint32_t *right_words = v->bin;
      v->bin = isa_assemble(v);
      const char *rule = ir3_verify(v, source).rule;
      fprintf(stderr, "planted fault: %s %s %s at %u\n", fault_names[kind],
              effects_of(v, code, size) == right_effects ? "same" : "changed",
              rule ? rule : "missed", address);
      ralloc_free(v->bin);
      v->bin = right_words;
   }

   *instr = saved;
   for (unsigned n = 0; n < operands; n++)
      OPERAND(n)->num = nums[n];
   return is_planted;
}

void
ir3_plant_faults(struct ir3_shader_variant *v, const struct ir3_source *source)
{
   const unsigned wanted = debug_get_num_option("IR3_PLANT_FAULTS", 0);
   if (!wanted)
      return;

   struct ir3_instruction **code =
      ralloc_array(v->ir, struct ir3_instruction *, v->ir->instr_count);
   unsigned size = 0;
   uint64_t choice = 0;
   foreach_block (block, &v->ir->block_list) {
      foreach_instr (instr, &block->instr_list) {
         choice = mix(choice, v->bin[2 * size]);
         code[size++] = instr;
      }
   }

   const uint64_t right_effects = effects_of(v, code, size);
   for (unsigned turn = 0, planted = 0; planted < wanted && turn < FAULT_KINDS * wanted; turn++) {
      bool is_planted = false;
      for (unsigned tries = 0; tries < 2 * size && !is_planted; tries++) {
         choice = mix(choice, tries);
         is_planted = try_fault(v, source, code, size, (choice >> 16) % size, turn % FAULT_KINDS,
                                mix(choice, 0), right_effects);
      }
      planted += is_planted;
   }
}
