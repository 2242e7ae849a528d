/* SPDX-License-Identifier: MIT */

/* Finds the groups by union-find over names. A group's root is its lowest name. */

#include "groups.h"

static uint32_t
root_of(uint32_t *parent, uint32_t name)
{
   while (parent[name] != name)
      name = parent[name] = parent[parent[name]];
   return name;
}

/* A merge set still lists what the shared allocator has deleted, under names that are out of date,
 * and what it has taken out of the set.
 */
static bool
join(const struct ir3_liveness *live, uint32_t *parent, const struct ir3_register *def,
     const struct ir3_register *other)
{
   if (other->name >= live->definitions_count || live->definitions[other->name] != other ||
       other->merge_set != def->merge_set)
      return false;

   const uint32_t a = root_of(parent, def->name), b = root_of(parent, other->name);
   parent[MAX2(a, b)] = MIN2(a, b);
   return true;
}

static void
join_relatives(const struct ir3_liveness *live, uint32_t *parent, const struct ir3_register *def,
               bool with_repeats)
{
   for (unsigned i = 0; with_repeats && i < def->merge_set->regs_count; i++) {
      if (join(live, parent, def, def->merge_set->regs[i]))
         return;
   }
   if (!is_meta(def->instr))
      return;

   foreach_src_if (src, def->instr, ra_reg_is_src) {
      if (src->def->interval_start < def->interval_end &&
          def->interval_start < src->def->interval_end)
         join(live, parent, def, src->def);
   }
}

static void
measure(struct ir3_sched_group *g)
{
   if (g->count == 1) {
      *g = ir3_sched_alone(g->members);
      return;
   }

   unsigned start = UINT_MAX, end = 0;
   for (unsigned i = 0; i < g->count; i++) {
      start = MIN2(start, g->members[i]->merge_set_offset);
      end = MAX2(end, g->members[i]->merge_set_offset + reg_size(g->members[i]));
      g->alignment = MAX2(g->alignment, reg_elem_size(g->members[i]));
   }
   g->start = start - start % g->alignment;
   g->size = end - g->start;
}

struct ir3_sched_group *
ir3_sched_find_groups(void *mem_ctx, const struct ir3_liveness *live,
                      const struct ir3_sched_lifetime *lifetimes, bool with_repeats,
                      uint32_t *count)
{
   const uint32_t names = live->definitions_count;
   struct ir3_sched_group *groups = rzalloc_array(mem_ctx, struct ir3_sched_group, names);
   struct ir3_register **members = ralloc_array(groups, struct ir3_register *, names);
   uint32_t *parent = ralloc_array(groups, uint32_t, names);

   for (uint32_t name = 0; name < names; name++)
      parent[name] = name;
   for (uint32_t name = 0; name < names; name++) {
      if (lifetimes[name].last && live->definitions[name]->merge_set)
         join_relatives(live, parent, live->definitions[name], with_repeats);
   }

   /* Each group is at its root's index until it is complete. */
   for (uint32_t name = 0; name < names; name++)
      groups[root_of(parent, name)].count += lifetimes[name].last != NULL;
   for (uint32_t name = 0; name < names; name++) {
      groups[name].members = members;
      members += groups[name].count;
      groups[name].count = 0;
      struct ir3_sched_group *g = &groups[root_of(parent, name)];
      if (lifetimes[name].last)
         g->members[g->count++] = live->definitions[name];
   }

   *count = 0;
   for (uint32_t name = 0; name < names; name++) {
      if (groups[name].count) {
         measure(&groups[name]);
         groups[(*count)++] = groups[name];
      }
   }
   return groups;
}
