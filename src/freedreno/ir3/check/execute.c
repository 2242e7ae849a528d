/* SPDX-License-Identifier: MIT */

/* Runs one instruction on symbols. Copies, swaps, spills and fills move them. Arithmetic makes a
 * term, once for each element of a repeat. Anything else must be an instruction of the source.
 */

#include "ir3/ir3_shader.h"

#include "proof.h"

#define NO_CELL (~0u)

/* It equals no value of the source. */
#define GARBAGE make_symbol(SYMBOL_VALUE, 0, 1)

/* NO_CELL for a register that the hardware is not told to give the shader. */
static inline unsigned
first_cell(const struct proof *proof, unsigned num, bool half)
{
   if (num >= INVALID_REG)
      return NO_CELL;

   const unsigned cell = cells_of(num, half, proof->p->variant->mergedregs).first;
   if (cell < HALF_CELLS)
      return cell < proof->half_cells ? cell : NO_CELL;
   const unsigned packed = cell - HALF_CELLS + proof->half_cells;
   return packed < proof->spill_cells ? packed : NO_CELL;
}

static inline unsigned
cells_in(unsigned num, bool half)
{
   return half || num >= NONGPR_REG_START ? 1 : 2;
}

static inline void
push_register(struct proof *proof, unsigned num, bool half)
{
   const unsigned cell = first_cell(proof, num, half);
   for (unsigned i = 0; i < cells_in(num, half); i++)
      push_symbol(&proof->symbols, cell == NO_CELL ? GARBAGE : content_of(proof->cells, cell + i));
}

static inline bool
write_register(struct proof *proof, unsigned num, bool half, const symbol *contents)
{
   const unsigned cell = first_cell(proof, num, half);
   if (cell == NO_CELL)
      return num == INVALID_REG || reject_at(proof->p, proof->address, "footprint",
                                             "the variant does not ask for that register");

   const symbol flag = cell >= SHARED_CELLS && cell < FULL_CELLS ? VIA_SHARED : 0;
   for (unsigned i = 0; i < cells_in(num, half); i++)
      proof->cells[cell + i] = contents[i] | flag;
   return true;
}

/* Writes the elements in `mask` with the parts that follow `first`. */
static bool
write_parts(struct proof *proof, unsigned num, bool half, unsigned mask, symbol first)
{
   u_foreach_bit (element, mask) {
      const symbol low = first + element * cells_in(num, half), parts[] = {low, low + 1};
      if (!write_register(proof, num == INVALID_REG ? num : num + element, half, parts))
         return false;
   }
   return true;
}

bool
ir3_check_write_result(struct proof *proof, const struct ir3_register *dst, symbol first)
{
   return (dst->flags & IR3_CHECK_NO_REGISTER) ||
          write_parts(proof, dst->num, dst->flags & IR3_REG_HALF, dst->wrmask, first);
}

void
ir3_check_push_result(struct proof *proof, const struct ir3_register *dst)
{
   u_foreach_bit (element, dst->wrmask)
      push_register(proof, dst->num + element, dst->flags & IR3_REG_HALF);
}

static void
push_array(struct proof *proof, const struct ir3_register *reg, unsigned element)
{
   push_symbol(&proof->symbols, immediate(reg->array.offset + element - reg->array.base));
   for (unsigned i = 0; i < reg->size; i++)
      push_register(proof, reg->array.base + i, reg->flags & IR3_REG_HALF);
}

static inline void
push_element(struct proof *proof, const struct ir3_instruction *instr,
             const struct ir3_register *src, unsigned element)
{
   if (src->flags & (IR3_REG_CONST | IR3_REG_IMMED))
      ir3_check_push_literal(&proof->symbols, &proof->constants, src, element,
                             is_half_literal(instr, src));
   else if (src->flags & IR3_REG_RELATIV)
      push_array(proof, src, element);
   else
      push_register(proof, src->num + element, src->flags & IR3_REG_HALF);
}

/* Before a6xx, varyings are packed after scheduling. Returns where this one was before that. */
static symbol
unpacked_varying(const struct ir3_shader_variant *variant, symbol location)
{
   if (variant->compiler->gen >= 6 || !is_immediate(location))
      return location;
   for (unsigned i = 0; i < variant->inputs_count; i++) {
      const unsigned component = (uint16_t)location - variant->inputs[i].inloc;
      if (variant->inputs[i].bary && component < util_last_bit(variant->inputs[i].compmask))
         return immediate(4 * i + component);
   }
   return GARBAGE;
}

static void
push_vector(struct proof *proof, const struct ir3_instruction *instr,
            const struct ir3_register *src)
{
   const bool may_be_alias = opc_cat(instr->opc) == 5 && !(src->flags & IR3_CHECK_NO_REGISTER);

   u_foreach_bit (element, src->wrmask) {
      const struct ir3_register *alias =
         may_be_alias
            ? find_alias(proof->p, proof->address, src->num + element, src->flags & IR3_REG_HALF)
            : NULL;
      push_element(proof, instr, alias ? alias : src, alias ? 0 : element);
   }
}

/* The hardware takes an output from the register that the variant names. */
static void
push_output(struct proof *proof, const struct ir3_instruction *end, unsigned n)
{
   const struct ir3_shader_output *output = &proof->p->variant->outputs[end->end.outidxs[n]];
   u_foreach_bit (element, end->srcs[n]->wrmask)
      push_register(proof, output->regid + element, output->half);
   push_symbol(&proof->symbols, immediate(end->end.outidxs[n]));
   if (end->opc == OPC_CHMASK)
      push_symbol(&proof->symbols, immediate(output->regid));
}

void
ir3_check_push_operands(struct proof *proof, const struct ir3_instruction *instr, unsigned element)
{
   const unsigned first = symbol_count(&proof->symbols);
   const bool repeats = is_repeatable(instr);

   for (unsigned n = 0; n < instr->srcs_count; n++) {
      const struct ir3_register *src = instr->srcs[n];
      if (is_old_array(instr, src))
         continue;
      if (repeats && !is_barycentrics(instr, n))
         push_element(proof, instr, src, src->flags & IR3_REG_R ? element : 0);
      else if (instr->opc == OPC_END || instr->opc == OPC_CHMASK)
         push_output(proof, instr, n);
      else
         push_vector(proof, instr, src);
   }

   if (instr->dsts_count && (instr->dsts[0]->flags & IR3_REG_RELATIV))
      push_array(proof, instr->dsts[0], element);
   if (is_input((struct ir3_instruction *)instr)) {
      symbol *location = symbols_at(&proof->symbols, first);
      *location = unpacked_varying(proof->p->variant, *location);
   }
}

symbol
ir3_check_add_term(struct proof *proof, struct operation operation, unsigned first_operand)
{
   const unsigned index = util_dynarray_num_elements(&proof->terms, struct term);
   if (index > MAX_INDEX)
      return GARBAGE;

   *(struct term *)util_dynarray_grow(&proof->terms, struct term, 1) = (struct term){
      .formula = {operation, first_operand, symbol_count(&proof->symbols) - first_operand},
      .address = proof->address,
      .block = proof->block,
   };
   return make_symbol(SYMBOL_TERM, index, 0);
}

bool
ir3_check_load_inputs(struct proof *proof)
{
   const struct ir3_shader_variant *v = proof->p->variant;

   for (unsigned i = 0; i < v->inputs_count; i++) {
      const struct operation input = {.opc = OPC_META_INPUT, .options = {i, v->inputs[i].half}};
      if (!v->inputs[i].bary && v->inputs[i].regid != INVALID_REG &&
          !write_parts(proof, v->inputs[i].regid, v->inputs[i].half, v->inputs[i].compmask,
                       ir3_check_add_term(proof, input, symbol_count(&proof->symbols))))
         return false;
   }

   for (unsigned i = 0; i < v->num_sampler_prefetch; i++) {
      const struct ir3_sampler_prefetch *fetch = &v->sampler_prefetch[i];
      const struct operation lookup =
         fetch->bindless
            ? ir3_check_prefetch(fetch->tex_bindless_id, fetch->samp_bindless_id,
                                 1 << 16 | fetch->tex_id << 8 | fetch->samp_id,
                                 fetch->half_precision)
            : ir3_check_prefetch(fetch->tex_id, fetch->samp_id, 0, fetch->half_precision);
      push_symbol(&proof->symbols, unpacked_varying(v, immediate(fetch->src)));
      if (!write_parts(proof, fetch->dst, fetch->half_precision, fetch->wrmask,
                       ir3_check_add_term(proof, lookup, symbol_count(&proof->symbols) - 1)))
         return false;
   }
   return true;
}

/* Three xors swap two registers, because (a ^ b) ^ b is a. Returns a, or 0. */
static symbol
cancel_xor(const struct proof *proof, const struct operation * xor, symbol mixed, symbol b,
           unsigned part)
{
   if (kind_of(mixed) != SYMBOL_TERM || part_of(mixed) != part)
      return 0;
   const struct formula *inner = &term_at(proof, index_of(mixed))->formula;
   const unsigned width = xor->modifiers &IR3_REG_HALF ? 1 : 2;
   if (!is_same_operation(&inner->operation, xor) || inner->operand_count != 2 * width)
      return 0;

   const symbol *operands = symbols_at(&proof->symbols, inner->first_operand + part);
   if (!((operands[0] ^ b) & ~VIA_SHARED))
      return operands[width];
   return (operands[width] ^ b) & ~VIA_SHARED ? 0 : operands[0];
}

static bool
run_element(struct proof *proof, const struct ir3_instruction *instr, unsigned element,
            const struct formula *formula)
{
   const struct ir3_register *dst = instr->dsts[0];
   const bool half = dst->flags & IR3_REG_HALF;
   const unsigned width = half ? 1 : 2;
   const symbol term = ir3_check_add_term(proof, formula->operation, formula->first_operand);

   if (dst->flags & IR3_REG_RELATIV) {
      for (unsigned i = 0; i < dst->size; i++) {
         if (!write_parts(proof, dst->array.base + i, half, 1, term + i * width))
            return false;
      }
      return true;
   }

   symbol parts[] = {term, term + 1};
   const struct operation xor = ir3_check_arithmetic(OPC_XOR_B, half);
   if (instr->opc == OPC_XOR_B && !instr->line && is_same_operation(&formula->operation, &xor) &&
       formula->operand_count == 2 * width) {
      const symbol *operands = symbols_at(&proof->symbols, formula->first_operand);
      for (unsigned i = 0; i < width; i++) {
         const symbol a = operands[i], b = operands[width + i];
         const symbol left = cancel_xor(proof, &xor, a, b, i);
         const symbol right = cancel_xor(proof, &xor, b, a, i);
         parts[i] = left ? left : right ? right : parts[i];
      }
   }
   return write_register(proof, dst->num == INVALID_REG ? dst->num : dst->num + element, half,
                         parts);
}

/* Whether an element gets what an earlier one wrote, or what was there, is a matter of timing. */
static bool
reads_own_result(const struct proof *proof, const struct ir3_instruction *instr, unsigned element,
                 symbol before[][2])
{
   const struct ir3_register *dst = instr->dsts[0];
   const unsigned start = first_cell(proof, dst->num, dst->flags & IR3_REG_HALF);
   const unsigned width = cells_in(dst->num, dst->flags & IR3_REG_HALF);

   for (unsigned n = 0; n < instr->srcs_count && start != NO_CELL; n++) {
      const struct ir3_register *src = instr->srcs[n];
      const unsigned num = src->num + (src->flags & IR3_REG_R ? element : 0);
      const unsigned cell = first_cell(proof, num, src->flags & IR3_REG_HALF);
      if ((src->flags & IR3_CHECK_NO_REGISTER) || cell == NO_CELL)
         continue;
      for (unsigned i = cell - start, left = width_of(src); left--; i++) {
         if (i < element * width &&
             before[i / width][i % width] != content_of(proof->cells, start + i))
            return true;
      }
   }
   return false;
}

static bool
run_arithmetic(struct proof *proof, const struct ir3_instruction *instr)
{
   const struct ir3_register *dst = instr->dsts[0];
   const bool half = dst->flags & IR3_REG_HALF;
   const int copied = ir3_check_copied_part(instr);
   struct formula formula;
   symbol before[4][2];

   if (copied < 0)
      formula.operation = ir3_check_operation(instr);

   for (unsigned element = 0; element <= instr->repeat; element++) {
      if (element < instr->repeat) {
         push_register(proof, dst->num + element, half);
         for (unsigned i = cells_in(dst->num + element, half); i--;)
            before[element][i] = util_dynarray_pop(&proof->symbols, symbol);
      }
      if (element && reads_own_result(proof, instr, element, before))
         return reject_at(proof->p, proof->address, "repeat-overlap", "it reads its own result");

      formula.first_operand = symbol_count(&proof->symbols);
      ir3_check_push_operands(proof, instr, element);
      formula.operand_count = symbol_count(&proof->symbols) - formula.first_operand;

      if (copied < 0) {
         if (!run_element(proof, instr, element, &formula))
            return false;
         continue;
      }
      push_symbol(&proof->symbols, GARBAGE);
      if (!write_register(proof, dst->num + element, half,
                          symbols_at(&proof->symbols, formula.first_operand + copied)))
         return false;
      proof->symbols.size = formula.first_operand * sizeof(symbol);
   }
   return true;
}

static bool
run_swap(struct proof *proof, const struct ir3_instruction *swz)
{
   const bool half = swz->dsts[0]->flags & IR3_REG_HALF;
   const bool converts = swz->cat1.src_type != swz->cat1.dst_type;
   symbol contents[2][2] = {{GARBAGE, GARBAGE}, {GARBAGE, GARBAGE}};

   for (unsigned n = 0; n < 2 && !converts; n++) {
      push_register(proof, swz->srcs[n]->num, half);
      for (unsigned i = cells_in(swz->srcs[n]->num, half); i--;)
         contents[n][i] = util_dynarray_pop(&proof->symbols, symbol);
   }
   return write_register(proof, swz->dsts[0]->num, half, contents[0]) &&
          write_register(proof, swz->dsts[1]->num, half, contents[1]);
}

/* The base is an immediate that this block has set, or else must turn out to be zero. */
static bool
run_spill_or_fill(struct proof *proof, const struct ir3_instruction *instr)
{
   const bool is_spill = instr->opc == OPC_STP;
   const bool half = is_half_type(instr->cat6.type);
   const unsigned width = half ? 1 : 2, count = instr->srcs[2]->uim_val;
   const unsigned first = symbol_count(&proof->symbols);
   uint32_t byte = is_spill ? instr->cat6.dst_offset : instr->srcs[1]->iim_val;

   push_register(proof, instr->srcs[0]->num, false);
   push_symbol(&proof->symbols, GARBAGE);
   for (unsigned i = 0; i < 2; i++) {
      const symbol base = *symbols_at(&proof->symbols, first + i);
      if (is_immediate(base))
         byte += (uint32_t)(uint16_t)base << 16 * i;
      else if (!ir3_check_demand(proof, base, immediate(0)))
         return false;
   }

   const uint64_t slot = proof->spill_cells + (uint64_t)(byte - proof->source->private_size) / 2;
   if (byte < proof->source->private_size || byte % (2 * width) || count > 4 ||
       type_size(instr->cat6.type) < 16 || slot + count * width > proof->cell_count)
      return reject_at(proof->p, proof->address, "spill-slot", "it is outside the spill area");

   for (unsigned element = 0; element < count; element++) {
      const unsigned cell = slot + element * width;
      if (is_spill) {
         push_register(proof, instr->srcs[1]->num + element, half);
         for (unsigned i = cells_in(instr->srcs[1]->num + element, half); i--;)
            proof->cells[cell + i % width] = util_dynarray_pop(&proof->symbols, symbol);
      } else {
         const symbol contents[] = {content_of(proof->cells, cell),
                                    content_of(proof->cells, cell + width - 1)};
         if (!write_register(proof, instr->dsts[0]->num + element, half, contents))
            return false;
      }
   }
   return true;
}

/* Legalization splits two kinds of lookup into steps. Says which this is, and of how many. */
static unsigned
join_steps(struct operation *operation, unsigned *step)
{
   *step = 0;
   if (operation->opc >= OPC_SAMGP0 && operation->opc <= OPC_SAMGP3) {
      *step = operation->opc - OPC_SAMGP0;
      operation->opc = OPC_SAMGQ;
      return 4;
   }
   if (operation->opc != OPC_DSXPP_1 && operation->opc != OPC_DSYPP_1)
      return 1;
   *step = !!(operation->flags & IR3_INSTR_P);
   operation->flags &= ~IR3_INSTR_P;
   return 2;
}

static bool
run_pinned(struct proof *proof, const struct ir3_instruction *instr, unsigned index)
{
   const struct record *record = record_at(proof->source, index);
   const struct ir3_register *dst = instr->dsts_count ? instr->dsts[0] : NULL;
   struct run *run = &proof->runs[index];
   struct operation operation = ir3_check_operation(instr);
   unsigned step;
   const unsigned steps = join_steps(&operation, &step);

   if (!is_same_operation(&operation, &record->formula.operation) ||
       (step && (!dst || dst->num != run->dst)) || (instr->repeat && instr->opc != OPC_MOVMSK))
      return reject_for(proof, proof->address, record, "effect-changed", "it is not the source's");
   if (record->block != proof->block)
      return reject_for(proof, proof->address, record, "effect-moved", "it has changed block");
   /* Some GPUs need stsc twice. */
   if (run->count++ != step && instr->opc != OPC_STSC)
      return reject_for(proof, proof->address, record, "effect-added", "it runs twice");

   const unsigned first = symbol_count(&proof->symbols);
   ir3_check_push_operands(proof, instr, 0);
   if (!ir3_check_demand_operands(proof, record, first))
      return false;
   proof->symbols.size = first * sizeof(symbol);
   ir3_check_note_stores(&proof->constants, instr, proof->cells[A1_CELL]);

   run->dst = dst ? dst->num : 0;
   if (step + 1 < steps)
      return true;
   run->address = proof->address + 1;
   return !dst || ir3_check_write_result(proof, dst, make_symbol(SYMBOL_VALUE, index, 0));
}

bool
ir3_check_execute(struct proof *proof, unsigned address)
{
   const struct ir3_instruction *instr = proof->p->ops[address].instr;
   const unsigned tag = instr->opc == OPC_STSC ? proof->source->push_constants : instr->line;

   proof->address = address;
   if (tag < record_count(proof->source) && record_at(proof->source, tag)->kind == RECORD_PINNED)
      return run_pinned(proof, instr, tag);

   switch (instr->opc) {
   case OPC_SWZ:
      return run_swap(proof, instr);
   case OPC_STP:
   case OPC_LDP:
      return run_spill_or_fill(proof, instr);
   case OPC_MOVMSK:
      return ir3_check_write_result(
         proof, instr->dsts[0],
         ir3_check_add_term(proof, ir3_check_operation(instr), symbol_count(&proof->symbols)));
   default:
      if (is_repeatable(instr) && instr->opc != OPC_SETRM)
         return run_arithmetic(proof, instr);
      return reject_at(proof->p, address, "effect-added", "the source has no such instruction");
   }
}
