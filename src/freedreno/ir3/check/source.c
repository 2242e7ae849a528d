/* SPDX-License-Identifier: MIT */

/* Takes the source from the SSA, in one sweep. Blocks are listed so that only a loop's back edges
 * point upwards, so every operand but those of a loop's phis has been seen before it is used.
 */

#include "source.h"

#include "ir3/ir3_shader.h"
#include "util/hash_table.h"
#include "util/ralloc.h"

#include "ir3_check.h"

struct reader {
   struct ir3_source *source;
   struct util_dynarray *symbols;
   struct constants constants;
   struct ir3_instruction *instr;
   unsigned block;
};

static unsigned
size_of(const struct ir3_register *reg)
{
   return reg_elems(reg) * width_of(reg);
}

static void
push_undefined(struct reader *r, unsigned count)
{
   while (count--)
      push_symbol(r->symbols, UNDEFINED);
}

static void
push_again(struct reader *r, unsigned first, unsigned count)
{
   for (unsigned i = 0; i < count; i++)
      push_symbol(r->symbols, *symbols_at(r->symbols, first + i));
}

/* Pushes `count` parts of a definition, from its part `skipped`. */
static void
push_parts(struct reader *r, const struct ir3_register *def, unsigned skipped, unsigned count)
{
   if (def && !def->instr->line)
      r->source->defect = "the source uses a value before its definition";
   if (!def || !def->instr->line) {
      push_undefined(r, count);
      return;
   }

   const struct record *record = record_at(r->source, def->instr->line);
   for (unsigned n = 0; n + 1 < def->instr->dsts_count && def->instr->dsts[n] != def; n++)
      skipped += size_of(def->instr->dsts[n]);
   for (unsigned part = skipped; part - skipped < count; part++) {
      push_symbol(r->symbols, part < record->result_count
                                 ? *symbols_at(r->symbols, record->first_result + part)
                                 : UNDEFINED);
   }
}

static const struct ir3_register *
definition(const struct ir3_register *src)
{
   return src->flags & (IR3_REG_SSA | IR3_REG_ARRAY) ? src->def : NULL;
}

static void
push_operand(struct reader *r, const struct ir3_register *src)
{
   const unsigned width = width_of(src);

   if (src->flags & (IR3_REG_CONST | IR3_REG_IMMED)) {
      u_foreach_bit (element, src->wrmask)
         ir3_check_push_literal(r->symbols, &r->constants, src, element,
                                is_half_literal(r->instr, src));
   } else if (src->flags & IR3_REG_RELATIV) {
      push_symbol(r->symbols, immediate(src->array.offset));
      push_parts(r, src->def, 0, size_of(src));
   } else if (src->flags & IR3_REG_ARRAY) {
      push_parts(r, src->def, src->array.offset * width, width);
   } else {
      u_foreach_bit (element, src->wrmask)
         push_parts(r, definition(src), element * width, width);
   }
}

/* A source of a phi or a collect, whose size is not its own to say. */
static void
push_whole(struct reader *r, const struct ir3_register *src, unsigned size)
{
   if (src->flags & (IR3_REG_CONST | IR3_REG_IMMED))
      ir3_check_push_literal(r->symbols, &r->constants, src, 0, size == 1);
   else
      push_parts(r, definition(src), 0, size);
}

static const struct ir3_register *
old_array(const struct ir3_register *dst)
{
   return dst->tied ? dst->tied->def : NULL;
}

static bool
reads_neighbours(const struct ir3_instruction *instr)
{
   return opc_cat(instr->opc) == 5 || instr->opc == OPC_SHFL || instr->opc == OPC_WMM ||
          instr->opc == OPC_WMM_ACCU || ir3_check_is_movs(instr);
}

/* Makes the symbols from `first` on the operands of the record. */
static void
set_operands(struct reader *r, struct record *record, unsigned first)
{
   const symbol kept = reads_neighbours(record->instr) ? ~0u : ~FOR_NEIGHBOURS;
   record->formula.first_operand = first;
   record->formula.operand_count = symbol_count(r->symbols) - first;

   for (unsigned i = 0; i < record->formula.operand_count; i++) {
      symbol *operand = symbols_at(r->symbols, first + i);
      *operand &= kept;
      if (kind_of(*operand) == SYMBOL_VALUE)
         record->loop = MAX2(record->loop, record_at(r->source, index_of(*operand))->loop);
   }
}

static unsigned
add_record(struct reader *r, enum record_kind kind, struct operation operation, unsigned operands)
{
   struct record *record = util_dynarray_grow(&r->source->records, struct record, 1);
   *record = (struct record){
      .formula.operation = operation, .kind = kind, .instr = r->instr, .block = r->block};
   set_operands(r, record, operands);
   return record_count(r->source) - 1;
}

/* Adds a record whose operands were just pushed, and pushes its result. Returns where that is. */
static unsigned
compute(struct reader *r, enum record_kind kind, struct operation operation, unsigned operands,
        unsigned size)
{
   const unsigned index = add_record(r, kind, operation, operands);
   const unsigned first = symbol_count(r->symbols);
   const symbol flag = kind == RECORD_PURE ? FOR_NEIGHBOURS : 0;

   if (index > MAX_INDEX || size > BITFIELD_BIT(PART_BITS))
      r->source->defect = "the source is too large";
   for (unsigned part = 0; part < size; part++)
      push_symbol(r->symbols,
                  r->source->defect ? UNDEFINED : make_symbol(SYMBOL_VALUE, index, part) | flag);
   return first;
}

/* The helpers for macros take and return positions among the symbols. */
static unsigned
resize(struct reader *r, unsigned value, unsigned from, unsigned to)
{
   if (to <= from)
      return value;
   const unsigned operands = symbol_count(r->symbols);
   push_again(r, value, from);
   return compute(r, RECORD_PURE, ir3_check_conversion(true, false), operands, to);
}

static unsigned
arithmetic(struct reader *r, opc_t opc, unsigned width, unsigned a, unsigned b, const unsigned *c)
{
   const unsigned operands = symbol_count(r->symbols);
   push_again(r, a, width);
   push_again(r, b, width);
   if (c)
      push_again(r, *c, width);
   return compute(r, RECORD_PURE, ir3_check_arithmetic(opc, width == 1), operands, width);
}

static unsigned
combine(struct reader *r, const struct ir3_register *src, unsigned carried)
{
   static const opc_t opcodes[] = {
      [REDUCE_OP_ADD_U] = OPC_ADD_U,   [REDUCE_OP_ADD_F] = OPC_ADD_F, [REDUCE_OP_MUL_F] = OPC_MUL_F,
      [REDUCE_OP_MUL_U] = OPC_MUL_S24, [REDUCE_OP_MIN_U] = OPC_MIN_U, [REDUCE_OP_MIN_S] = OPC_MIN_S,
      [REDUCE_OP_MIN_F] = OPC_MIN_F,   [REDUCE_OP_MAX_U] = OPC_MAX_U, [REDUCE_OP_MAX_S] = OPC_MAX_S,
      [REDUCE_OP_MAX_F] = OPC_MAX_F,   [REDUCE_OP_AND_B] = OPC_AND_B, [REDUCE_OP_OR_B] = OPC_OR_B,
      [REDUCE_OP_XOR_B] = OPC_XOR_B,
   };
   const unsigned width = width_of(r->instr->dsts[1]), own = symbol_count(r->symbols);
   push_whole(r, src, width);

   if (r->instr->cat1.reduce_op != REDUCE_OP_MUL_U || width == 1)
      return arithmetic(r, opcodes[r->instr->cat1.reduce_op], width, own, carried, NULL);
   unsigned product = arithmetic(r, OPC_MULL_U, width, own, carried, NULL);
   product = arithmetic(r, OPC_MADSH_M16, width, own, carried, &product);
   return arithmetic(r, OPC_MADSH_M16, width, carried, own, &product);
}

/* Each of the functions below pushes the results of r->instr last, and returns where they start. */
static unsigned
read_scan(struct reader *r)
{
   struct ir3_register **srcs = r->instr->srcs;
   const bool by_clusters = r->instr->opc == OPC_SCAN_CLUSTERS_MACRO;
   const unsigned width = width_of(r->instr->dsts[1]), operands = symbol_count(r->symbols);

   push_whole(r, srcs[!by_clusters], 2);
   push_undefined(r, 2);
   const unsigned found = compute(r, RECORD_CONVERGENT, scan_in_turns(by_clusters), operands, 4);
   const unsigned inclusive = combine(r, srcs[by_clusters], found);
   const unsigned replacement = resize(r, inclusive, width, 2);
   for (unsigned i = 0; i < 2; i++)
      *symbols_at(r->symbols, operands + 2 + i) =
         *symbols_at(r->symbols, replacement + i) & ~FOR_NEIGHBOURS;
   const unsigned exclusive = r->instr->srcs_count > 2 ? combine(r, srcs[2], found) : found;

   const unsigned results = symbol_count(r->symbols);
   push_again(r, by_clusters ? found + 2 : exclusive, by_clusters ? 2 : width);
   push_again(r, inclusive, width);
   push_again(r, by_clusters ? exclusive : found + 2, by_clusters ? width : 2);
   return results;
}

static unsigned
read_guarded_write(struct reader *r, opc_t branch)
{
   const struct ir3_instruction *instr = r->instr;
   const bool is_ballot = instr->opc == OPC_BALLOT_MACRO;
   const bool is_read = instr->opc == OPC_READ_COND_MACRO || instr->opc == OPC_READ_GETLAST_MACRO;
   const unsigned size = size_of(instr->dsts[0]);
   unsigned written = symbol_count(r->symbols);

   if (is_ballot) {
      compute(r, RECORD_PURE, ir3_check_arithmetic(OPC_MOVMSK, false), written, size);
   } else if (is_read) {
      const struct ir3_register *src = instr->srcs[instr->srcs_count - 1];
      push_whole(r, src, width_of(src));
      written = resize(r, written, width_of(src), size);
   } else {
      push_symbol(r->symbols, immediate(1));
      push_symbol(r->symbols, immediate(0));
   }

   const unsigned operands = symbol_count(r->symbols);
   if (branch != OPC_GETONE && branch != OPC_GETLAST)
      push_whole(r, instr->srcs[0], 1);
   push_again(r, written, size);
   for (unsigned i = 0; i < size; i++)
      push_symbol(r->symbols, is_read ? UNDEFINED : immediate(0));
   return compute(r, RECORD_CONVERGENT, guarded_write(branch, is_ballot ? OPC_MOVMSK : OPC_MOV),
                  operands, size);
}

/* Only the threads that run a move get its result, so there is nothing to keep for the others. */
static unsigned
read_copy(struct reader *r, unsigned part)
{
   const struct ir3_register *dst = r->instr->dsts[0];
   const unsigned value = symbol_count(r->symbols) + part, width = width_of(dst);
   push_operand(r, r->instr->srcs[0]);
   push_undefined(r, 1);

   const unsigned results = symbol_count(r->symbols);
   const unsigned offset = dst->flags & IR3_REG_ARRAY ? dst->array.offset * width : 0;
   push_parts(r, dst->flags & IR3_REG_ARRAY ? old_array(dst) : NULL, 0, size_of(dst));
   for (unsigned i = 0; i < width && offset + i < size_of(dst); i++)
      *symbols_at(r->symbols, results + offset + i) =
         *symbols_at(r->symbols, value + i) & ~FOR_NEIGHBOURS;
   return results;
}

static enum record_kind
kind_of_instruction(struct ir3_instruction *instr)
{
   if (is_terminator(instr) && instr->opc != OPC_SHPE)
      return RECORD_BRANCH;
   const unsigned category = opc_cat(instr->opc);
   const bool is_arithmetic = instr->opc == OPC_MOV || (category >= 2 && category <= 4);
   return is_arithmetic && !reads_neighbours(instr) && instr->opc != OPC_SETRM ? RECORD_PURE
                                                                               : RECORD_PINNED;
}

/* Some macros stand for one instruction, which legalization puts in their place. */
static struct operation
lowered_operation(const struct ir3_instruction *instr)
{
   if (instr->opc == OPC_READ_FIRST_MACRO)
      return ir3_check_conversion(width_of(instr->srcs[0]) == 1, width_of(instr->dsts[0]) == 1);

   struct operation operation = ir3_check_operation(instr);
   if (instr->opc == OPC_DSXPP_MACRO || instr->opc == OPC_DSYPP_MACRO)
      operation.opc = instr->opc == OPC_DSXPP_MACRO ? OPC_DSXPP_1 : OPC_DSYPP_1;
   return operation;
}

static bool
ends_preamble(struct ir3_block *block)
{
   foreach_instr_rev (instr, &block->instr_list) {
      if (instr->opc == OPC_SHPE)
         return true;
   }
   return false;
}

/* `data` is where the instruction's second source starts among the symbols. */
static void
note_stores(struct reader *r, const struct ir3_instruction *instr, symbol a1, unsigned data)
{
   const bool is_plain = instr->opc == OPC_STC && width_of(instr->srcs[1]) == 2 &&
                         type_size(instr->cat6.type) == 32 && ends_preamble(instr->block);
   BITSET_DECLARE(stored_before, CONST_COUNT);
   if (is_plain)
      BITSET_COPY(stored_before, r->constants.stored);

   const struct cell_range range = ir3_check_note_stores(&r->constants, instr, a1);
   for (unsigned i = 0; i < range.count; i++) {
      const symbol *parts = is_plain && 2 * range.count == size_of(instr->srcs[1])
                               ? symbols_at(r->symbols, data + 2 * i)
                               : NULL;
      const bool is_known = parts && is_immediate(parts[0]) && is_immediate(parts[1]) &&
                            !BITSET_TEST(stored_before, range.first + i);
      if (is_known && !r->source->immediates) {
         r->constants.immediates = r->source->immediates =
            rzalloc_array_size(r->source, sizeof(*r->source->immediates), CONST_COUNT);
      }
      for (unsigned part = 0; r->source->immediates && part < 2; part++)
         r->source->immediates[range.first + i][part] = is_known ? parts[part] : UNDEFINED;
   }
}

static unsigned
read_operation(struct reader *r, struct ir3_instruction *instr)
{
   const struct ir3_register *dst = instr->dsts_count ? instr->dsts[0] : NULL;
   const unsigned operands = symbol_count(r->symbols);
   unsigned second_source = 0;
   symbol a1 = UNDEFINED;

   foreach_src_n (src, n, instr) {
      second_source = n == 1 ? symbol_count(r->symbols) : second_source;
      if (!is_old_array(instr, src))
         push_operand(r, src);
      else if (!(src->flags & IR3_REG_ARRAY))
         r->source->defect = "arithmetic has a tied source that is no array";
      if (src == instr->address)
         a1 = *symbols_at(r->symbols, symbol_count(r->symbols) - 1);
      if (instr->opc == OPC_END || instr->opc == OPC_CHMASK)
         push_symbol(r->symbols, immediate(instr->end.outidxs[n]));
      if (instr->opc == OPC_CHMASK)
         push_symbol(r->symbols, immediate(src->num));
   }
   if (dst && (dst->flags & IR3_REG_RELATIV)) {
      push_symbol(r->symbols, immediate(dst->array.offset));
      push_parts(r, old_array(dst), 0, size_of(dst));
   }

   const enum record_kind kind = kind_of_instruction(instr);
   if (kind == RECORD_PINNED)
      note_stores(r, instr, a1, second_source);
   if (!dst || !(dst->flags & IR3_REG_ARRAY) || (dst->flags & IR3_REG_RELATIV))
      return compute(r, kind, lowered_operation(instr), operands, dst ? size_of(dst) : 0);

   const unsigned width = width_of(dst), offset = dst->array.offset * width;
   const unsigned value = compute(r, kind, lowered_operation(instr), operands, width);
   const unsigned results = symbol_count(r->symbols);
   push_parts(r, old_array(dst), 0, size_of(dst));
   for (unsigned i = 0; i < width && offset + i < size_of(dst); i++)
      *symbols_at(r->symbols, results + offset + i) = *symbols_at(r->symbols, value + i);
   return results;
}

static unsigned
read_push_constants(struct reader *r)
{
   const struct ir3_instruction *macro = r->instr;
   struct ir3_register to = {.flags = IR3_REG_IMMED, .wrmask = 1}, from = to;
   struct ir3_register *srcs[] = {&to, &from};
   struct ir3_instruction stsc = {.opc = OPC_STSC, .srcs = srcs, .srcs_count = 2};

   to.uim_val = macro->push_consts.dst_base;
   from.uim_val = macro->push_consts.src_base;
   memset(&stsc.cat6, 0, sizeof(stsc.cat6));
   stsc.cat6.type = TYPE_U32;
   stsc.cat6.iim_val = macro->push_consts.src_size;
   r->source->push_constants = record_count(r->source);
   return read_operation(r, &stsc);
}

static void
read_phi_operands(struct reader *r, struct record *phi)
{
   const unsigned operands = symbol_count(r->symbols);
   foreach_src (src, phi->instr)
      push_whole(r, src, size_of(phi->instr->dsts[0]));
   set_operands(r, phi, operands);
}

static bool
is_loop_header(const struct ir3_source *source, unsigned b)
{
   const struct source_block *block = &source->blocks[b];
   bool has_back_edge = false;
   for (unsigned i = 0; i < block->predecessor_count; i++)
      has_back_edge |= *util_dynarray_element(&source->edges, unsigned, block->first_edge + i) >= b;
   return has_back_edge;
}

static unsigned
read_results(struct reader *r)
{
   struct ir3_instruction *instr = r->instr;
   const struct ir3_register *dst = instr->dsts_count ? instr->dsts[0] : NULL;
   const unsigned first = symbol_count(r->symbols);

   switch (instr->opc) {
   case OPC_META_INPUT:
      return compute(
         r, RECORD_PURE,
         (struct operation){.opc = instr->opc, .options = {instr->input.inidx, width_of(dst) == 1}},
         first, size_of(dst));
   case OPC_META_TEX_PREFETCH: {
      const unsigned bases = 1 << 16 | instr->prefetch.tex_base << 8 | instr->prefetch.samp_base;
      push_symbol(r->symbols, immediate(instr->prefetch.input_offset));
      return compute(r, RECORD_PURE,
                     ir3_check_prefetch(instr->prefetch.tex, instr->prefetch.samp,
                                        instr->flags & IR3_INSTR_B ? bases : 0, width_of(dst) == 1),
                     first, size_of(dst));
   }
   case OPC_META_SPLIT:
      push_parts(r, definition(instr->srcs[0]), instr->split.off * width_of(dst), width_of(dst));
      return first;
   case OPC_META_COLLECT:
      foreach_src (src, instr)
         push_whole(r, src, width_of(dst));
      return first;
   case OPC_META_PHI: {
      const unsigned index = add_record(r, RECORD_PHI, (struct operation){0}, first);
      if (is_loop_header(r->source, r->block))
         record_at(r->source, index)->loop = r->block;
      else
         read_phi_operands(r, record_at(r->source, index));

      const unsigned results = symbol_count(r->symbols);
      for (unsigned part = 0; part < size_of(dst); part++)
         push_symbol(r->symbols, make_symbol(SYMBOL_VALUE, index, part));
      return results;
   }
   case OPC_BALLOT_MACRO:
   case OPC_READ_COND_MACRO:
      return read_guarded_write(r, OPC_BR);
   case OPC_ANY_MACRO:
      return read_guarded_write(r, OPC_BALL);
   case OPC_ALL_MACRO:
      return read_guarded_write(r, OPC_BANY);
   case OPC_ELECT_MACRO:
      return read_guarded_write(r, OPC_GETONE);
   case OPC_READ_GETLAST_MACRO:
      return read_guarded_write(r, OPC_GETLAST);
   case OPC_SCAN_MACRO:
   case OPC_SCAN_CLUSTERS_MACRO:
      return read_scan(r);
   case OPC_PUSH_CONSTS_LOAD_MACRO:
      return read_push_constants(r);
   default: {
      const int part = ir3_check_copied_part(instr);
      return part < 0 ? read_operation(r, instr) : read_copy(r, part);
   }
   }
}

static void
mark_uniform(struct reader *r, unsigned first, unsigned count)
{
   for (unsigned i = 0; i < count; i++) {
      const symbol value = *symbols_at(r->symbols, first + i);
      if (kind_of(value) == SYMBOL_VALUE)
         record_at(r->source, index_of(value))->is_uniform = true;
   }
}

static void
read_instruction(struct reader *r, struct ir3_instruction *instr)
{
   r->instr = instr;
   unsigned index = record_count(r->source);
   const unsigned results = read_results(r), end = symbol_count(r->symbols);

   if (index == record_count(r->source))
      add_record(r, RECORD_COPY, (struct operation){0}, end);
   struct record *record = record_at(r->source, index);
   record->first_result = results;
   record->result_count = end - results;
   instr->line = index;

   for (; index < record_count(r->source); index++) {
      record_at(r->source, index)->barrier_class = instr->barrier_class;
      record_at(r->source, index)->barrier_conflict = instr->barrier_conflict;
   }

   unsigned first = results;
   foreach_dst (dst, instr) {
      if (dst->flags & IR3_REG_SHARED)
         mark_uniform(r, first, MIN2(size_of(dst), end - first));
      first = MIN2(first + size_of(dst), end);
   }
}

static unsigned
index_of_block(const struct ir3_source *source, const struct ir3_block *block)
{
   const struct hash_entry *entry =
      block ? _mesa_hash_table_search(source->block_index, block) : NULL;
   return entry ? (uintptr_t)entry->data : NO_BLOCK;
}

static void
add_edge(struct ir3_source *source, struct source_block *to, const struct ir3_block *from)
{
   const unsigned index = index_of_block(source, from);
   if (index == NO_BLOCK)
      source->defect = "the source has an edge from a block that it does not list";
   *(unsigned *)util_dynarray_grow(&source->edges, unsigned, 1) = index == NO_BLOCK ? 0 : index;
   to->edge_count++;
}

static void
read_edges(struct ir3_source *source, unsigned b)
{
   struct source_block *to = &source->blocks[b];
   const struct ir3_block *block = to->block;

   for (unsigned i = 0; i < 2; i++)
      to->successors[i] = index_of_block(source, block->successors[i]);

   to->first_edge = util_dynarray_num_elements(&source->edges, unsigned);
   to->predecessor_count = block->predecessors_count;
   for (unsigned i = 0; i < block->predecessors_count; i++)
      add_edge(source, to, block->predecessors[i]);
   for (unsigned i = 0; i < block->physical_predecessors_count; i++) {
      const struct ir3_block *from = block->physical_predecessors[i];
      if (from->successors[0] != block && from->successors[1] != block)
         add_edge(source, to, from);
   }

   to->divergent_loop = NO_BLOCK;
   while (block->reconvergence_point && b-- &&
          source->blocks[b].block->loop_depth > block->loop_depth)
      to->divergent_loop = b;
}

struct ir3_source *
ir3_source_take(const struct ir3_shader_variant *variant)
{
   struct ir3 *ir = variant->ir;
   struct ir3_source *source = rzalloc(ir, struct ir3_source);
   struct reader r = {.source = source, .symbols = &source->symbols};
   unsigned instruction_count = 0;

   source->private_size = variant->pvtmem_size;
   source->blocks = rzalloc_array(source, struct source_block, list_length(&ir->block_list));
   source->block_index = _mesa_pointer_hash_table_create(source);
   foreach_block (block, &ir->block_list) {
      _mesa_hash_table_insert(source->block_index, block, (void *)(uintptr_t)source->block_count);
      source->blocks[source->block_count++].block = block;
      instruction_count += list_length(&block->instr_list);
   }

   util_dynarray_init(&source->records, source);
   util_dynarray_init(&source->symbols, source);
   util_dynarray_init(&source->edges, source);
   reserve(&source->records, (instruction_count + 1) * sizeof(struct record));
   reserve(&source->symbols, instruction_count * TYPICAL_SYMBOLS * sizeof(symbol));
   *(struct record *)util_dynarray_grow(&source->records, struct record, 1) = (struct record){0};

   for (r.block = 0; r.block < source->block_count; r.block++) {
      struct source_block *block = &source->blocks[r.block];
      read_edges(source, r.block);
      block->first_record = record_count(source);
      foreach_instr (instr, &block->block->instr_list)
         read_instruction(&r, instr);
      block->end_record = record_count(source);
   }

   for (unsigned i = 1; i < record_count(source); i++) {
      struct record *phi = record_at(source, i);
      if (phi->kind != RECORD_PHI)
         continue;
      if (!phi->formula.operand_count)
         read_phi_operands(&r, phi);
      if (phi->formula.operand_count !=
          phi->result_count * source->blocks[phi->block].predecessor_count)
         source->defect = "a phi of the source has not one operand for each predecessor";
      if (phi->is_uniform && (phi->instr->dsts[0]->flags & IR3_REG_SHARED))
         mark_uniform(&r, phi->formula.first_operand, phi->formula.operand_count);
   }
   return source;
}
