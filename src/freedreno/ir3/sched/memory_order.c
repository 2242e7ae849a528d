/* SPDX-License-Identifier: MIT */

/* Turns barrier classes into `deps[]`, which is all that orders memory from here on.
 *
 * Accesses of one class keep their order, loads too, since ir3 does not record which are volatile
 * or coherent. So an access needs an edge only to the latest conflicting one of each class, and
 * looks no further back than the last access just like it, which has the same conflicts. The work
 * is the number of accesses times the number of kinds of access.
 */

#include "block.h"

#include "util/hash_table.h"
#include "util/ralloc.h"

#include "compat.h"

#define ARRAY_CLASSES (IR3_BARRIER_ARRAY_R | IR3_BARRIER_ARRAY_W)
#define NO_ARRAY      (-1)

/* Remembering more linked classes than this would only spare redundant edges. */
#define MAX_LINKED_CLASSES 16

struct access {
   struct ir3_instruction *instr;
   unsigned effects;
   unsigned conflicts;
   int array;
};

static struct access
describe(struct ir3_instruction *instr)
{
   struct access access = {instr, instr->barrier_class, instr->barrier_conflict, NO_ARRAY};
   if (!((access.effects | access.conflicts) & ARRAY_CLASSES))
      return access;

   foreach_src (reg, instr) {
      if (reg->flags & IR3_REG_ARRAY)
         access.array = reg->array.id;
   }
   foreach_dst (reg, instr) {
      if (reg->flags & IR3_REG_ARRAY)
         access.array = reg->array.id;
   }
   return access;
}

static bool
must_follow(const struct access *later, const struct access *earlier)
{
   if (later->effects == earlier->effects)
      return true;
   if (earlier->effects && ((later->effects | earlier->effects) & IR3_BARRIER_EVERYTHING))
      return true;

   const bool separate_arrays = !(later->effects & ~ARRAY_CLASSES) && later->array != NO_ARRAY &&
                                earlier->array != NO_ARRAY && later->array != earlier->array;
   return (later->effects & earlier->conflicts) && !separate_arrays;
}

/* ir3_instr_add_dep() searches for repeats, which is quadratic behind a long run of stores. */
static void
add_dep(struct ir3_instruction *later, struct ir3_instruction *earlier)
{
   if (!later->deps_count || later->deps[later->deps_count - 1] != earlier)
      array_insert(ir3_sched_deps_owner(later), later->deps, earlier);
}

static void
link_access(const struct access *accesses, unsigned index)
{
   const struct access *later = &accesses[index];
   unsigned linked[MAX_LINKED_CLASSES];
   unsigned linked_count = 0;

   while (index--) {
      const struct access *earlier = &accesses[index];
      bool implied = false;
      for (unsigned i = 0; i < linked_count; i++)
         implied |= linked[i] == earlier->effects;

      if (!implied && must_follow(later, earlier)) {
         add_dep(later->instr, earlier->instr);
         /* Instructions with no class of their own are not chained to each other. */
         if (earlier->effects && linked_count < MAX_LINKED_CLASSES)
            linked[linked_count++] = earlier->effects;
      }
      if (earlier->effects == later->effects && earlier->array == later->array)
         break;
   }
}

/* stc holds the low byte of its destination, and a1 the rest. `cat6.dst_offset` has the sum only
 * from Mesa 25.1.
 */
static unsigned
first_constant(const struct ir3_instruction *stc)
{
   const unsigned high = stc->address ? stc->address->def->instr->srcs[0]->uim_val : 0;
   return high + stc->srcs[0]->uim_val;
}

static void
follow_store(struct hash_table_u64 *stores, struct ir3_instruction *instr, unsigned constant)
{
   struct ir3_instruction *store = _mesa_hash_table_u64_search(stores, constant);
   if (store)
      add_dep(instr, store);
}

/* `stores` maps each constant to the last stc that wrote it. */
static bool
link_constants(struct hash_table_u64 *stores, struct ir3_instruction *instr)
{
   const unsigned deps_before = instr->deps_count;

   foreach_src (src, instr) {
      if (!(src->flags & IR3_REG_CONST))
         continue;
      if (src->flags & IR3_REG_RELATIV) {
         /* It may read any constant. */
         hash_table_u64_foreach (stores, entry)
            add_dep(instr, entry.data);
      } else {
         follow_store(stores, instr, src->num);
      }
   }

   for (int i = 0; instr->opc == OPC_STC && i < instr->cat6.iim_val; i++) {
      const unsigned constant = first_constant(instr) + i;
      follow_store(stores, instr, constant);
      _mesa_hash_table_u64_insert(stores, constant, instr);
   }
   return instr->deps_count != deps_before;
}

bool
ir3_sched_order_memory(struct ir3_block *block)
{
   unsigned count = 0;
   foreach_instr (instr, &block->instr_list)
      count += instr->barrier_class || instr->barrier_conflict || instr->opc == OPC_STC;
   if (!count)
      return false;

   struct access *accesses = ralloc_array(NULL, struct access, count);
   struct hash_table_u64 *stores = NULL;
   bool ordered = false;

   count = 0;
   foreach_instr (instr, &block->instr_list) {
      if (instr->opc == OPC_STC && !stores)
         stores = _mesa_hash_table_u64_create(accesses);
      if (stores)
         ordered |= link_constants(stores, instr);

      if (instr->barrier_class || instr->barrier_conflict)
         accesses[count++] = describe(instr);
      if (instr->barrier_class) {
         link_access(accesses, count - 1);
         ordered = true;
      }
   }

   ralloc_free(accesses);
   return ordered;
}
