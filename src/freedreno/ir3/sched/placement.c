/* SPDX-License-Identifier: MIT */

/* Gives the allocator a register hint for each value.
 *
 * The allocator takes values as they come, so it lets a scalar settle where a vector will have to
 * be, and reuses a register that a lookup or a special function is still reading. The one costs
 * moves and the other a wait, and no later order can undo either. Once the order is fixed, every
 * live range is known, so they can be packed like shapes on a sheet of registers by time: vectors
 * first, by falling area, then scalars in program order, each where it is least in the way.
 *
 * A *group* is one of the allocator's merge sets, whose members have fixed offsets, or a value
 * alone. A *misfit* is a value that found no room in its group's place. These are only hints: the
 * allocator takes a register if it is free, and otherwise chooses as it would have. The work is the
 * total length of the live ranges. Registers are counted in halves.
 */

#include "placement.h"

#include "sched/graph.h"
#include "sched/sort.h"

#include "attempt.h"
#include "ranges.h"

/* Values this many slots apart get different registers if they can, so that the second pass is free
 * to exchange them. Without that, shaders are up to 13% longer.
 */
#define ELBOW_ROOM 6

/* Each round puts the groups that had misfits first. The last ones care for nothing but fitting.
 * With two rounds, or one careful one, a shader is 5% longer or loses waves.
 */
#define ROUNDS         4
#define CAREFUL_ROUNDS 2

/* Each outweighs several of the one before. With the first two equal, a shader loses waves. */
#define NEARBY_PRICE    1
#define IN_FLIGHT_PRICE 16
#define MISFIT_PRICE    (1 << 16)

/* The state that describes a prefetch has six bits for its destination. */
#define PREFETCH_REGISTERS 64

#define MAX_WORDS DIV_ROUND_UP(RA_FULL_SIZE, 64)

/* The registers that a value would share with others, by how near they come. */
struct clashes {
   uint64_t live[MAX_WORDS], in_flight[MAX_WORDS], nearby[MAX_WORDS];
};

struct group {
   struct ir3_register *const *members;
   unsigned count;
   unsigned size, alignment;
};

struct sheet {
   const struct ir3_sched_lifetime *lifetimes; /* by name, as `plan` is */
   physreg_t *plan;
   unsigned size, words;
   uint32_t slots;
   uint64_t *live, *in_flight; /* by word of registers, then by slot */
   struct clashes *clashes;    /* by member of the group in hand */
   bool careful;
};

static unsigned
offset_in(const struct group *group, const struct ir3_register *def)
{
   return group->count > 1 ? def->merge_set_offset : 0;
}

static bool
lacks_place(const struct sheet *s, const struct ir3_register *def)
{
   return ra_reg_is_dst(def) && s->lifetimes[def->name].last &&
          s->plan[def->name] == IR3_RA_NO_HINT;
}

/* The register of an input that the hardware or another variant has fixed, or of a part of one. */
static unsigned
fixed_register(const struct ir3_register *def)
{
   const bool is_part = def->instr->opc == OPC_META_SPLIT;
   const struct ir3_register *whole = is_part ? def->instr->srcs[0]->def : def;
   if (!whole || whole->instr->opc != OPC_META_INPUT || whole->num == INVALID_REG ||
       whole->merge_set != def->merge_set)
      return IR3_RA_NO_HINT;
   return ra_reg_get_physreg(whole) + (is_part ? def->instr->split.off * reg_elem_size(def) : 0);
}

/* The part of `size` registers from `first` that lies in one word. */
static uint64_t
bits_in(unsigned word, unsigned first, unsigned size)
{
   const unsigned from = MAX2(first, 64 * word), to = MIN2(first + size, 64 * word + 64);
   return from < to ? BITFIELD64_RANGE(from % 64, to - from) : 0;
}

static bool
overlaps(const uint64_t *registers, unsigned first, unsigned size)
{
   for (unsigned reg = first; reg < first + size; reg++) {
      if (registers[reg / 64] >> reg % 64 & 1)
         return true;
   }
   return false;
}

static void
gather(const struct sheet *s, const uint64_t *layer, uint32_t start, uint32_t end,
       uint64_t *registers)
{
   for (unsigned word = 0; word < s->words; word++, layer += s->slots) {
      uint64_t used = 0;
      for (uint32_t slot = start; slot < end; slot++)
         used |= layer[slot];
      registers[word] |= used;
   }
}

static void
settle(struct sheet *s, const struct ir3_register *def, unsigned reg)
{
   assert(reg + reg_size(def) <= s->size);
   s->plan[def->name] = reg;
   for (unsigned word = reg / 64; 64 * word < reg + reg_size(def); word++) {
      const uint64_t bits = bits_in(word, reg, reg_size(def));
      const size_t row = (size_t)word * s->slots;
      for (const struct ir3_sched_range *r = s->lifetimes[def->name].last; r; r = r->earlier) {
         for (uint32_t slot = r->start; slot < r->end; slot++)
            s->live[row + slot] |= bits;
         for (uint32_t slot = r->end; slot < r->landed; slot++)
            s->in_flight[row + slot] |= bits;
      }
   }
}

static void
find_clashes(const struct sheet *s, const struct ir3_register *def, struct clashes *clashes)
{
   *clashes = (struct clashes){0};
   for (const struct ir3_sched_range *r = s->lifetimes[def->name].last; r; r = r->earlier) {
      gather(s, s->live, r->start, r->end, clashes->live);
      if (s->careful) {
         gather(s, s->live, r->end, r->landed, clashes->in_flight);
         gather(s, s->in_flight, r->start, r->start + 1, clashes->in_flight);
         gather(s, s->live, sched_excess(r->start, ELBOW_ROOM), r->start, clashes->nearby);
         gather(s, s->live, r->end, MIN2(r->end + ELBOW_ROOM, s->slots), clashes->nearby);
      }
   }
}

/* Whether the value would take over from an operand of its own, or hand over to its last reader.
 * Those two are in order already.
 */
static bool
is_handover(const struct sheet *s, const struct ir3_register *def, unsigned reg)
{
   foreach_src_if (src, def->instr, ra_reg_is_src) {
      if (s->lifetimes[src->def->name].heir == def && s->plan[src->def->name] == reg)
         return true;
   }
   const struct ir3_register *heir = s->lifetimes[def->name].heir;
   return heir && s->plan[heir->name] == reg;
}

static bool
is_encodable(const struct ir3_register *def, unsigned reg)
{
   if (def->instr->opc == OPC_META_TEX_PREFETCH && reg >= PREFETCH_REGISTERS * reg_elem_size(def))
      return false;
   return !(def->flags & IR3_REG_HALF) || reg + reg_size(def) <= RA_HALF_SIZE;
}

static uint32_t
price(const struct sheet *s, const struct ir3_register *def, const struct clashes *clashes,
      unsigned reg)
{
   const unsigned size = reg_size(def);
   if (!is_encodable(def, reg) || overlaps(clashes->live, reg, size))
      return MISFIT_PRICE;
   if (overlaps(clashes->in_flight, reg, size))
      return IN_FLIGHT_PRICE;
   return overlaps(clashes->nearby, reg, size) && !is_handover(s, def, reg) ? NEARBY_PRICE : 0;
}

/* Returns the misfits, which stay without a place. */
static uint32_t
place(struct sheet *s, const struct group *g)
{
   if (g->size > s->size)
      return g->count;

   /* A fixed member decides for the rest, which may overlap it where they hold the same value. */
   unsigned first = 0, last = s->size - g->size;
   uint64_t own[MAX_WORDS] = {0};
   for (unsigned i = 0; i < g->count; i++) {
      const struct ir3_register *def = g->members[i];
      const unsigned reg = s->plan[def->name], base = reg - offset_in(g, def);
      if (base >= first && base <= last) {
         first = last = base;
         for (unsigned word = 0; word < s->words; word++)
            own[word] |= bits_in(word, reg, reg_size(def));
      }
   }
   for (unsigned i = 0; i < g->count; i++) {
      find_clashes(s, g->members[i], &s->clashes[i]);
      for (unsigned word = 0; word < s->words; word++)
         s->clashes[i].live[word] &= ~own[word];
   }

   unsigned best = first;
   uint64_t best_price = UINT64_MAX;
   for (unsigned base = first; base <= last && best_price; base += g->alignment) {
      uint64_t total = 0;
      for (unsigned i = 0; i < g->count && total < best_price; i++) {
         if (lacks_place(s, g->members[i]))
            total += price(s, g->members[i], &s->clashes[i], base + offset_in(g, g->members[i]));
      }
      if (total < best_price) {
         best = base;
         best_price = total;
      }
   }

   for (unsigned i = 0; i < g->count; i++) {
      const unsigned reg = best + offset_in(g, g->members[i]);
      if (lacks_place(s, g->members[i]) &&
          price(s, g->members[i], &s->clashes[i], reg) < MISFIT_PRICE)
         settle(s, g->members[i], reg);
   }
   return best_price / MISFIT_PRICE;
}

static struct group
alone(struct ir3_register *const *def)
{
   return (struct group){def, 1, reg_size(*def), reg_elem_size(*def)};
}

/* What the hardware loads before the program starts gets the lowest registers, as it does with no
 * hints. The binning variant shares its inputs' registers, and pays for any below them.
 */
static bool
is_preloaded(const struct ir3_register *def)
{
   return def->instr->opc == OPC_META_INPUT || def->instr->opc == OPC_META_TEX_PREFETCH;
}

/* The groups in order of placing: preloaded ones, those that had misfits, and the rest. */
enum rank {
   PRELOADED,
   MISFITTED,
   FITTED,
};

struct packing {
   const struct ir3_liveness *live;
   struct group *groups;
   uint32_t *order, *rank; /* enum rank, once a round is over */
   uint32_t count;
};

/* A merge set still lists what the shared allocator has deleted, under names that are out of date,
 * and what it has taken out of the set.
 */
static bool
is_member(const struct ir3_liveness *live, const struct ir3_merge_set *set, unsigned i)
{
   const struct ir3_register *def = set->regs[i];
   return def->name < live->definitions_count && live->definitions[def->name] == def &&
          def->merge_set == set;
}

static bool
leads_its_set(const struct ir3_liveness *live, const struct ir3_register *def)
{
   for (unsigned i = 0; i < def->merge_set->regs_count; i++) {
      if (is_member(live, def->merge_set, i))
         return def->merge_set->regs[i] == def;
   }
   return false;
}

static struct group
group_of(struct sheet *s, const struct ir3_liveness *live, struct ir3_register *const *def)
{
   const struct ir3_merge_set *set = (*def)->merge_set;
   if (!set || set->regs_count == 1)
      return alone(def);

   struct ir3_register **members = ralloc_array(s, struct ir3_register *, set->regs_count);
   unsigned count = 0;
   for (unsigned i = 0; i < set->regs_count; i++) {
      if (is_member(live, set, i))
         members[count++] = set->regs[i];
   }
   return count > 1 ? (struct group){members, count, set->size, set->alignment} : alone(def);
}

static struct packing
find_groups(struct sheet *s, const struct ir3_liveness *live)
{
   struct packing p = {
      .live = live,
      .groups = ralloc_array(s, struct group, live->definitions_count),
      .order = ralloc_array(s, uint32_t, live->definitions_count),
      .rank = ralloc_array(s, uint32_t, live->definitions_count),
   };
   unsigned largest = 1;

   for (unsigned name = 0; name < live->definitions_count; name++) {
      const struct ir3_register *def = live->definitions[name];
      if (!s->lifetimes[name].last || (def->merge_set && !leads_its_set(live, def)))
         continue;

      const struct group g = group_of(s, live, &live->definitions[name]);
      uint32_t area = 0;
      bool preloaded = false;
      for (unsigned i = 0; i < g.count; i++) {
         area += s->lifetimes[g.members[i]->name].area;
         preloaded |= is_preloaded(g.members[i]);
      }
      p.rank[p.count] = preloaded ? PRELOADED : g.size > 2 ? ~area : UINT32_MAX;
      p.groups[p.count++] = g;
      largest = MAX2(largest, g.count);
   }

   s->clashes = ralloc_array(s, struct clashes, largest);
   sched_sort_indices(p.order, p.count, p.rank);
   return p;
}

/* Returns the misfits. */
static uint32_t
pack(struct sheet *s, struct packing *p)
{
   struct ir3_register *const *defs = p->live->definitions;
   const unsigned names = p->live->definitions_count;
   uint32_t all_misfits = 0;

   memset(s->live, 0, (size_t)2 * s->words * s->slots * sizeof(*s->live));
   memset(s->plan, 0xff, names * sizeof(*s->plan));
   for (unsigned name = 0; name < names; name++) {
      if (s->lifetimes[name].last && fixed_register(defs[name]) + reg_size(defs[name]) <= s->size)
         settle(s, defs[name], fixed_register(defs[name]));
   }

   for (uint32_t i = 0; i < p->count; i++) {
      const uint32_t misfits = place(s, &p->groups[p->order[i]]);
      uint32_t *rank = &p->rank[p->order[i]];
      *rank = *rank == PRELOADED ? PRELOADED : misfits ? MISFITTED : FITTED;
      all_misfits += misfits;
   }
   sched_sort(p->order, p->count, p->rank);
   return all_misfits;
}

const physreg_t *
ir3_sched_place_values(void *mem_ctx, void *data, const struct ir3_liveness *live,
                       unsigned file_size)
{
   const struct ir3_sched_attempt *attempt = data;
   struct sheet *s = rzalloc(NULL, struct sheet);
   s->lifetimes = ir3_sched_find_lifetimes(s, attempt->v, live, &s->slots);
   s->size = file_size;
   assert(file_size <= RA_FULL_SIZE);
   s->words = DIV_ROUND_UP(file_size, 64);
   s->plan = ralloc_array(s, physreg_t, live->definitions_count);
   s->live = ralloc_array(s, uint64_t, (size_t)2 * s->words * s->slots);
   s->in_flight = s->live + (size_t)s->words * s->slots;

   struct packing packing = find_groups(s, live);
   physreg_t *best = ralloc_array(mem_ctx, physreg_t, live->definitions_count);
   uint32_t fewest = UINT32_MAX;
   for (unsigned round = 0; round < ROUNDS && fewest; round++) {
      s->careful = round < CAREFUL_ROUNDS;
      const uint32_t misfits = pack(s, &packing);
      if (misfits < fewest) {
         fewest = misfits;
         memcpy(best, s->plan, live->definitions_count * sizeof(*best));
      }
   }
   ralloc_free(s);

   /* With misfits the allocator usually does better by itself, but only an attempt can tell. */
   const bool contrary = attempt->variations & IR3_VARY_HINTS;
   return (fewest == 0) != contrary ? best : NULL;
}
