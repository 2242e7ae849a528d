/* SPDX-License-Identifier: MIT */

/* Checks that every block is a permutation of itself that means the same.
 *
 * No dependency graph is built. The instructions are visited in their old order, and every piece
 * of state remembers, for each kind of access, the visitor that now stands furthest down the block.
 * An instruction that stands above a visitor it conflicts with has overtaken it. Linear time.
 */

#include "nir_schedule_check.h"

#include "nir_check_access.h"
#include "util/hash_table.h"
#include "util/u_dynarray.h"

struct record {
   nir_instr *instr;
   const nir_block *block;
   struct definitions *by_def; /* those of its function */
   uint64_t fingerprint;
   unsigned position; /* in the new order, from 1 and through the whole shader; 0 if not found */
};

struct definitions {
   unsigned count;
   struct record *records[]; /* by nir_def.index */
};

struct nir_check_snapshot {
   nir_shader *shader;
   const nir_schedule_options *options;
   enum nir_check_contract contract;
   struct util_dynarray records; /* in the old order */
   /* Each function's by_def, and the record of each instruction that defines nothing. */
   struct hash_table *by_pointer;
};

struct visitors {
   const struct record *furthest[NIR_CHECK_MODE_COUNT];
};

static const char *const rule_of_space[NIR_CHECK_SPACE_COUNT] = {
   [NIR_CHECK_REGISTER] = "register-order",   [NIR_CHECK_CALLBACK] = "callback-order",
   [NIR_CHECK_OUTPUT_SLOT] = "output-order",  [NIR_CHECK_OUTPUTS] = "output-order",
   [NIR_CHECK_SHARED_IO] = "shared-io-order", [NIR_CHECK_LIVE_LANES] = "discard-order",
   [NIR_CHECK_SHARED] = "shared-order",       [NIR_CHECK_SCRATCH] = "scratch-order",
   [NIR_CHECK_BUFFERS] = "memory-order",      [NIR_CHECK_TEXELS] = "texture-order",
};

static const struct nir_check_fault no_fault;

static void
fold(uint64_t *hash, uint64_t word)
{
   *hash = (*hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
   *hash ^= *hash >> 29;
}

static bool
fold_src(nir_src *src, void *hash)
{
   fold(hash, (uintptr_t)src->ssa);
   return true;
}

static uint64_t
fingerprint(nir_instr *instr)
{
   uint64_t hash = instr->type;
   nir_foreach_src(instr, fold_src, &hash);

   const nir_def *def = nir_instr_def(instr);
   if (def)
      fold(&hash, def->num_components << 16 | def->bit_size << 8 | def->divergent);

   if (instr->type == nir_instr_type_alu) {
      fold(&hash, nir_instr_as_alu(instr)->op);
   } else if (instr->type == nir_instr_type_intrinsic) {
      const nir_intrinsic_instr *intr = nir_instr_as_intrinsic(instr);
      fold(&hash, intr->intrinsic);
      for (unsigned i = 0; i < nir_intrinsic_infos[intr->intrinsic].num_indices; i++)
         fold(&hash, (uint32_t)intr->const_index[i]);
   }
   return hash;
}

struct nir_check_snapshot *
nir_check_take_snapshot(nir_shader *shader, const nir_schedule_options *options,
                        enum nir_check_contract contract)
{
   struct nir_check_snapshot *s = rzalloc(NULL, struct nir_check_snapshot);
   s->shader = shader;
   s->options = options;
   s->contract = contract;
   s->by_pointer = _mesa_pointer_hash_table_create(s);
   util_dynarray_init(&s->records, s);

   nir_foreach_function_impl (impl, shader) {
      struct definitions *by_def =
         rzalloc_size(s, sizeof(*by_def) + impl->ssa_alloc * sizeof(struct record *));
      by_def->count = impl->ssa_alloc;
      _mesa_hash_table_insert(s->by_pointer, impl, by_def);

      nir_foreach_block (block, impl) {
         nir_foreach_instr (instr, block) {
            struct record *r = util_dynarray_grow(&s->records, struct record, 1);
            *r = (struct record){instr, block, by_def, fingerprint(instr), 0};
         }
      }
   }

   util_dynarray_foreach (&s->records, struct record, r) {
      const nir_def *def = nir_instr_def(r->instr);
      if (def)
         r->by_def->records[def->index] = r;
      else
         _mesa_hash_table_insert(s->by_pointer, r->instr, r);
   }
   return s;
}

static void *
find(struct hash_table *table, const void *key)
{
   const struct hash_entry *entry = _mesa_hash_table_search(table, key);
   return entry ? entry->data : NULL;
}

static struct record *
definition(const struct definitions *by_def, const nir_def *def)
{
   return by_def && def->index < by_def->count ? by_def->records[def->index] : NULL;
}

static struct nir_check_fault
locate_block(struct nir_check_snapshot *s, const struct definitions *by_def, nir_block *block,
             unsigned *position)
{
   const nir_instr *above = NULL;

   nir_foreach_instr (instr, block) {
      const nir_def *def = nir_instr_def(instr);
      struct record *r = def ? definition(by_def, def) : find(s->by_pointer, instr);
      if (!r || r->instr != instr || r->block != block || instr->block != block)
         return (struct nir_check_fault){"permutation", instr, NULL};
      if (r->fingerprint != fingerprint(instr))
         return (struct nir_check_fault){"unchanged", instr, NULL};
      if (above && above->type == nir_instr_type_jump)
         return (struct nir_check_fault){"jump-last", instr, above};
      if (above && above->type != nir_instr_type_phi && instr->type == nir_instr_type_phi)
         return (struct nir_check_fault){"phis-first", instr, above};

      r->position = ++*position;
      above = instr;
   }
   return no_fault;
}

static struct nir_check_fault
locate_instructions(struct nir_check_snapshot *s)
{
   unsigned position = 0;

   nir_foreach_function_impl (impl, s->shader) {
      const struct definitions *by_def = find(s->by_pointer, impl);
      nir_foreach_block (block, impl) {
         const struct nir_check_fault fault = locate_block(s, by_def, block, &position);
         if (fault.rule)
            return fault;
      }
   }

   /* A lost instruction may have been freed, so it cannot be named. */
   if (position != util_dynarray_num_elements(&s->records, struct record))
      return (struct nir_check_fault){"permutation", NULL, NULL};
   return no_fault;
}

struct source_walk {
   const struct record *user, *producer;
};

static bool
is_defined_above(nir_src *src, void *data)
{
   struct source_walk *walk = data;
   walk->producer = definition(walk->user->by_def, src->ssa);
   return walk->producer->block != walk->user->block ||
          walk->producer->position < walk->user->position;
}

static struct nir_check_fault
check_sources(const struct record *r)
{
   struct source_walk walk = {r, NULL};

   /* A phi reads its sources at the end of a predecessor. */
   if (r->instr->type == nir_instr_type_phi || nir_foreach_src(r->instr, is_defined_above, &walk))
      return no_fault;
   return (struct nir_check_fault){"def-before-use", walk.producer->instr, r->instr};
}

/* Positions rise from block to block, so the visitors of earlier blocks need no clearing. */
static struct nir_check_fault
check_accesses(struct nir_check_snapshot *s, struct hash_table_u64 *places, const struct record *r)
{
   struct nir_check_accesses accesses;
   nir_check_list_accesses(s->shader, s->options, s->contract, r->instr, &accesses);

   for (unsigned i = 0; i < accesses.count; i++) {
      const struct nir_check_access *access = &accesses.list[i];
      const uint64_t key = (uint64_t)access->space << 32 | access->place;
      struct visitors *visitors = _mesa_hash_table_u64_search(places, key);
      if (!visitors) {
         visitors = rzalloc(s, struct visitors);
         _mesa_hash_table_u64_insert(places, key, visitors);
      }

      for (enum nir_check_mode mode = 0; mode < NIR_CHECK_MODE_COUNT; mode++) {
         const struct record *other = visitors->furthest[mode];
         const bool commutes = mode == access->mode && mode != NIR_CHECK_WRITE;
         if (other && !commutes && other->position > r->position)
            return (struct nir_check_fault){rule_of_space[access->space], other->instr, r->instr};
      }

      const struct record **furthest = &visitors->furthest[access->mode];
      if (!*furthest || (*furthest)->position < r->position)
         *furthest = r;
   }
   return no_fault;
}

struct nir_check_fault
nir_check_order(struct nir_check_snapshot *s)
{
   struct nir_check_fault fault = locate_instructions(s);
   struct hash_table_u64 *places = _mesa_hash_table_u64_create(NULL);

   util_dynarray_foreach (&s->records, struct record, r) {
      if (!fault.rule)
         fault = check_sources(r);
      if (!fault.rule)
         fault = check_accesses(s, places, r);
   }

   _mesa_hash_table_u64_destroy(places);
   return fault;
}
