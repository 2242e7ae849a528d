/* SPDX-License-Identifier: MIT */

/* Follows each demand backwards until it is met. A term meets it if it has the value's operation,
 * and then demands the value's operands of its own. What a block inherits is demanded of each of
 * its predecessors, and there a phi of the block becomes its operand.
 *
 * A value always means the one from the latest run of its definition. An older one cannot pass for
 * it, since its demand would go on along the path on which the definition has not yet run.
 *
 * No demand is followed twice, so the cost is that of the live ranges.
 */

#include "util/hash_table.h"

#include "proof.h"

/* Of a term or of an inherited cell, and not yet followed. */
struct demand {
   symbol content, value;
   unsigned block, reader;
};

static const struct record *
origin_of(const struct proof *proof, symbol value)
{
   return kind_of(value) == SYMBOL_VALUE ? record_at(proof->source, index_of(value)) : NULL;
}

static bool
reject_demand(struct proof *proof, const struct demand *d, const char *rule, const char *reason)
{
   return reject_for(proof, d->reader, origin_of(proof, d->value), rule, reason);
}

/* Nearly every place is asked for one value only. */
static bool
is_new(struct proof *proof, uint32_t *first_asked, uint32_t place, uint32_t value)
{
   if (!*first_asked) {
      *first_asked = value;
      return true;
   }
   if (*first_asked == value)
      return false;

   const uint64_t key = (uint64_t)place << 32 | value;
   if (!proof->also_asked)
      proof->also_asked = _mesa_hash_table_u64_create(proof);
   if (_mesa_hash_table_u64_search(proof->also_asked, key))
      return false;
   _mesa_hash_table_u64_insert(proof->also_asked, key, proof);
   return true;
}

static inline bool
add_demand(struct proof *proof, struct demand d)
{
   if (d.value == UNDEFINED)
      return true;

   const struct record *record = origin_of(proof, d.value);
   if ((d.content & VIA_SHARED) && record && !record->is_uniform)
      return reject_demand(proof, &d, "shared-value", "it may differ between threads");
   d.content &= ~VIA_SHARED;

   if (kind_of(d.content) == SYMBOL_INHERITED) {
      const unsigned place = d.block * proof->cell_count + index_of(d.content);
      if (!is_new(proof, &proof->asked[place], place, d.value))
         return true;
   } else if (kind_of(d.content) == SYMBOL_TERM && record &&
              part_of(d.content) == part_of(d.value)) {
      struct term *term = term_at(proof, index_of(d.content));
      if ((d.value & FOR_NEIGHBOURS) && term->block > record->block)
         return reject_demand(proof, &d, "neighbours", "fewer threads compute what it reads");
      if (!is_new(proof, &term->proved, ~index_of(d.content), index_of(d.value)))
         return true;
   } else {
      return d.content == (d.value & ~FOR_NEIGHBOURS) ||
             reject_demand(proof, &d, "wrong-value", "it does not read what the source did");
   }

   *(struct demand *)util_dynarray_grow(&proof->demands, struct demand, 1) = d;
   return true;
}

bool
ir3_check_demand(struct proof *proof, symbol content, symbol value)
{
   return add_demand(proof, (struct demand){content, value, proof->block, proof->address});
}

static bool
demand_each(struct proof *proof, const struct record *record, unsigned first, unsigned block,
            unsigned reader)
{
   const symbol *contents = symbols_at(&proof->symbols, first);
   const symbol *values = symbols_at(&proof->source->symbols, record->formula.first_operand);

   for (unsigned i = 0; i < record->formula.operand_count; i++) {
      if (!add_demand(proof, (struct demand){contents[i], values[i], block, reader}))
         return false;
   }
   return true;
}

bool
ir3_check_demand_operands(struct proof *proof, const struct record *record, unsigned first)
{
   if (symbol_count(&proof->symbols) - first != record->formula.operand_count)
      return reject_for(proof, proof->address, record, "wrong-value",
                        "its operands differ in size");
   return demand_each(proof, record, first, proof->block, proof->address);
}

static bool
follow_term(struct proof *proof, const struct demand *d)
{
   const struct term *term = term_at(proof, index_of(d->content));
   const struct record *record = origin_of(proof, d->value);

   if ((record->kind != RECORD_PURE && record->kind != RECORD_CONVERGENT) ||
       !is_same_operation(&term->formula.operation, &record->formula.operation) ||
       term->formula.operand_count != record->formula.operand_count)
      return reject_demand(proof, d, "wrong-value", "it reads the result of another operation");

   if (record->kind == RECORD_CONVERGENT) {
      if (term->block != record->block)
         return reject_for(proof, term->address, record, "effect-moved", "it has changed block");
      proof->runs[index_of(d->value)].address = term->address + 1;
   }
   return demand_each(proof, record, term->formula.first_operand, term->block, term->address);
}

static bool
follow_edges(struct proof *proof, const struct demand *d)
{
   const struct ir3_source *source = proof->source;
   const struct source_block *block = &source->blocks[d->block];
   const struct record *record = origin_of(proof, d->value);
   const unsigned cell = index_of(d->content);
   const bool is_shared = cell >= SHARED_CELLS && cell < FULL_CELLS;

   if (!d->block)
      return reject_demand(proof, d, "wrong-value", "on some path nothing writes what it reads");
   if (is_shared && record && record->loop >= block->divergent_loop && record->loop < d->block)
      return reject_demand(proof, d, "shared-value", "threads still in the loop overwrite it");

   /* While a thread waits, the wave runs other blocks with the same shared registers. */
   for (unsigned i = 0; i < (is_shared ? block->edge_count : block->predecessor_count); i++) {
      const unsigned from = *util_dynarray_element(&source->edges, unsigned, block->first_edge + i);
      const symbol *exits = &proof->exits[(size_t)from * proof->cell_count];
      symbol value = d->value;

      if (record && record->kind == RECORD_PHI && record->block == d->block &&
          i < block->predecessor_count) {
         value = *symbols_at(&source->symbols, record->formula.first_operand +
                                                  i * record->result_count + part_of(value));
      }
      if (!add_demand(proof, (struct demand){content_of(exits, cell), value, from, d->reader}))
         return false;
   }
   return true;
}

bool
ir3_check_settle(struct proof *proof)
{
   while (proof->demands.size) {
      const struct demand d = util_dynarray_pop(&proof->demands, struct demand);
      if (!(kind_of(d.content) == SYMBOL_TERM ? follow_term : follow_edges)(proof, &d))
         return false;
   }
   return true;
}
