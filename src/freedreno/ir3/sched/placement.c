/* SPDX-License-Identifier: MIT */

/* Chooses the allocator's registers.
 *
 * The allocator takes values as they come, so it lets a scalar settle where a vector will have to
 * be, and reuses a register that a lookup or a special function is still reading. The one costs
 * moves and the other a wait, and no later order can undo either. Once the order is fixed, every
 * live range is known, so they can be packed like shapes on a sheet of registers by time: vectors
 * first, by falling area, then scalars in program order, each where it is least in the way.
 *
 * A *group* is some values with fixed offsets: see groups.h. A *misfit* is a value that found no
 * room in its group's place. It, and any value that it then displaces, gets the register that
 * disturbs the plan least when the allocator comes to it. The work is the total length of the live
 * ranges. Registers are counted in halves.
 */

#include "placement.h"

#include "sched/graph.h"
#include "sched/sort.h"

#include "classify.h"
#include "context.h"
#include "groups.h"
#include "tiers.h"

/* Values this many slots apart get different registers if they can, so that the second pass is free
 * to exchange them. Without that, shaders are up to 13% longer.
 */
#define ELBOW_ROOM 6

/* What a round avoids where it can, beside misfits. Each puts the groups that had any first. */
enum care {
   NUISANCES,    /* waits and ties */
   MISALIGNMENT, /* a vector that is not at a multiple of its size, and so leaves a useless gap */
   NOTHING,
};

static const enum care rounds[] = {NUISANCES,    NUISANCES, NUISANCES, MISALIGNMENT,
                                   MISALIGNMENT, NOTHING,   NOTHING};

/* A guess at the copies for each register that has no place at all, since making room moves others.
 */
#define HOMELESS_COPIES 3

/* The state that describes a prefetch has six bits for its destination. */
#define PREFETCH_REGISTERS 64

#define MAX_WORDS DIV_ROUND_UP(RA_FULL_SIZE, 64)

struct sheet {
   const struct ir3_sched_lifetime *lifetimes; /* by name, as `plan` is */
   physreg_t *plan;
   unsigned size, words;
   uint32_t slots;
   const struct ir3_liveness *values;
   uint64_t *live, *in_flight; /* by word of registers, then by slot */
   enum care care;
   bool shares_inputs; /* with a binning variant, which pays for any gap between them */
   bool packs_inputs;
   bool allocating; /* from then on, `in_flight` holds what `live` has of groups and vectors */
};

static bool
lacks_place(const struct sheet *s, const struct ir3_register *def)
{
   return ra_reg_is_dst(def) && s->lifetimes[def->name].last &&
          s->plan[def->name] == IR3_RA_NO_ADVICE;
}

/* The register of an input that the hardware or another variant has fixed, or of a part of one. */
static unsigned
fixed_register(const struct ir3_register *def)
{
   const bool is_part = def->instr->opc == OPC_META_SPLIT;
   const struct ir3_register *whole = is_part ? def->instr->srcs[0]->def : def;
   if (!whole || whole->instr->opc != OPC_META_INPUT || whole->num == INVALID_REG ||
       whole->merge_set != def->merge_set)
      return IR3_RA_NO_ADVICE;
   return ra_reg_get_physreg(whole) + (is_part ? def->instr->split.off * reg_elem_size(def) : 0);
}

/* The part of `size` registers from `first` that lies in one word. */
static uint64_t
bits_in(unsigned word, unsigned first, unsigned size)
{
   const unsigned from = MAX2(first, 64 * word), to = MIN2(first + size, 64 * word + 64);
   return from < to ? BITFIELD64_RANGE(from % 64, to - from) : 0;
}

/* Marks each base from which `size` registers at `offset` would meet one of `taken`. */
static void
rule_out(const struct sheet *s, const uint64_t *taken, unsigned offset, unsigned size,
         uint64_t *bases)
{
   for (unsigned shift = offset; shift < offset + size; shift++) {
      for (unsigned word = shift / 64; word < s->words; word++) {
         const uint64_t above = word + 1 < s->words ? taken[word + 1] << 1 << (63 - shift % 64) : 0;
         bases[word - shift / 64] |= taken[word] >> shift % 64 | above;
      }
   }
}

static bool
has(const uint64_t *registers, unsigned reg)
{
   return registers[reg / 64] >> reg % 64 & 1;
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
draw(const struct sheet *s, uint64_t *layer, const struct ir3_register *def, uint32_t start,
     uint32_t end)
{
   const unsigned reg = s->plan[def->name], size = reg_size(def);
   assert(reg + size <= s->size);
   for (unsigned word = reg / 64; start < end && 64 * word < reg + size; word++) {
      const uint64_t bits = bits_in(word, reg, size);
      uint64_t *row = layer + (size_t)word * s->slots;
      for (uint32_t slot = start; slot < end; slot++)
         row[slot] |= bits;
   }
}

static void
settle(struct sheet *s, const struct ir3_register *def, unsigned reg)
{
   s->plan[def->name] = reg;
   for (const struct ir3_sched_range *r = s->lifetimes[def->name].last; r; r = r->earlier) {
      draw(s, s->live, def, r->start, r->end);
      draw(s, s->in_flight, def, r->end, r->landed);
   }
}

static void
gather_life(const struct sheet *s, const uint64_t *layer, const struct ir3_register *def,
            uint64_t *registers)
{
   for (const struct ir3_sched_range *r = s->lifetimes[def->name].last; r; r = r->earlier)
      gather(s, layer, r->start, r->end, registers);
}

/* The end of the registers that can hold the value. */
static unsigned
reach_of(const struct sheet *s, const struct ir3_register *def)
{
   const bool is_prefetch = def->instr->opc == OPC_META_TEX_PREFETCH;
   return MIN3(s->size, def->flags & IR3_REG_HALF ? RA_HALF_SIZE : RA_FULL_SIZE,
               is_prefetch ? (PREFETCH_REGISTERS - 1) * reg_elem_size(def) + reg_size(def)
                           : RA_FULL_SIZE);
}

/* The bases at which a member is a misfit. It may lie on `own`, which holds the same value. */
static void
find_misfits(const struct sheet *s, const struct ir3_sched_group *g, const struct ir3_register *def,
             const uint64_t *own, uint64_t *bases)
{
   uint64_t taken[MAX_WORDS] = {0};
   gather_life(s, s->live, def, taken);
   for (unsigned word = 0; word < s->words; word++)
      taken[word] = (taken[word] & ~own[word]) | bits_in(word, reach_of(s, def), RA_FULL_SIZE);
   rule_out(s, taken, ir3_sched_offset_in(g, def), reg_size(def), bases);
}

/* A value and the result of its last reader are in order already, so they may be neighbours. */
static void
allow_handover(const struct sheet *s, const struct ir3_register *other, uint64_t *nearby)
{
   const unsigned reg = s->plan[other->name];
   if (reg != IR3_RA_NO_ADVICE)
      nearby[reg / 64] &= ~bits_in(reg / 64, reg, reg_size(other));
}

/* The bases at which a member adds a wait, and those at which it only ties the second pass. */
static void
find_nuisances(const struct sheet *s, const struct ir3_sched_group *g,
               const struct ir3_register *def, uint64_t *waits, uint64_t *ties)
{
   uint64_t in_flight[MAX_WORDS] = {0}, nearby[MAX_WORDS] = {0};
   const struct ir3_sched_lifetime *life = &s->lifetimes[def->name];

   for (const struct ir3_sched_range *r = life->last; r; r = r->earlier) {
      gather(s, s->live, r->end, r->landed, in_flight);
      gather(s, s->in_flight, r->start, r->start + 1, in_flight);
      gather(s, s->live, sched_excess(r->start, ELBOW_ROOM), r->start, nearby);
      gather(s, s->live, r->end, MIN2(r->end + ELBOW_ROOM, s->slots), nearby);
   }
   foreach_src_if (src, def->instr, ra_reg_is_src) {
      if (s->lifetimes[src->def->name].heir == def)
         allow_handover(s, src->def, nearby);
   }
   if (life->heir)
      allow_handover(s, life->heir, nearby);

   rule_out(s, in_flight, ir3_sched_offset_in(g, def), reg_size(def), waits);
   rule_out(s, nearby, ir3_sched_offset_in(g, def), reg_size(def), ties);
}

/* The first base from `first` to `last` that none of the first `count` masks has. */
static unsigned
first_clear(const struct ir3_sched_group *g, unsigned first, unsigned last,
            uint64_t (*masks)[MAX_WORDS], unsigned count)
{
   const uint64_t aligned = g->alignment == 1 ? UINT64_MAX : UINT64_MAX / 3;
   for (unsigned word = first / 64; word <= last / 64; word++) {
      uint64_t clear = bits_in(word, first, last + 1 - first) & aligned;
      for (unsigned i = 0; i < count; i++)
         clear &= ~masks[i][word];
      if (clear)
         return 64 * word + ffsll(clear) - 1;
   }
   return IR3_RA_NO_ADVICE;
}

/* A split stays inside its vector, but any other scalar can wait elsewhere, and be copied. */
static bool
can_stay_apart(const struct ir3_register *def)
{
   return reg_elems(def) == 1 && def->instr->opc != OPC_META_SPLIT;
}

static uint32_t
homeless_price(const struct ir3_register *def)
{
   return HOMELESS_COPIES * reg_elems(def);
}

/* For a group that fits nowhere whole. Returns the price of its misfits. */
static uint32_t
place_in_part(struct sheet *s, const struct ir3_sched_group *g, const uint64_t *own, unsigned first,
              unsigned last)
{
   uint64_t(*bases)[MAX_WORDS] = rzalloc_size(s, g->count * sizeof(*bases));
   for (unsigned i = 0; i < g->count; i++) {
      if (lacks_place(s, g->members[i]))
         find_misfits(s, g, g->members[i], own, bases[i]);
   }

   unsigned best = first;
   uint32_t fewest = UINT32_MAX;
   for (unsigned base = first; base <= last; base += g->alignment) {
      uint32_t misfits = 0;
      for (unsigned i = 0; i < g->count && misfits < fewest; i++) {
         if (has(bases[i], base))
            misfits +=
               g->count > 1 && can_stay_apart(g->members[i]) ? 1 : homeless_price(g->members[i]);
      }
      if (misfits < fewest) {
         best = base;
         fewest = misfits;
      }
   }

   for (unsigned i = 0; i < g->count; i++) {
      if (lacks_place(s, g->members[i]) && !has(bases[i], best))
         settle(s, g->members[i], best + ir3_sched_offset_in(g, g->members[i]));
   }
   for (unsigned i = 0; g->count > 1 && i < g->count; i++) {
      if (!lacks_place(s, g->members[i]) || !can_stay_apart(g->members[i]))
         continue;
      const struct ir3_sched_group apart = ir3_sched_alone(&g->members[i]);
      uint64_t misfits[1][MAX_WORDS] = {0};
      find_misfits(s, &apart, g->members[i], (uint64_t[MAX_WORDS]){0}, misfits[0]);
      const unsigned reg = first_clear(&apart, 0, s->size - apart.size, misfits, 1);
      if (reg == IR3_RA_NO_ADVICE)
         fewest += homeless_price(g->members[i]);
      else
         settle(s, g->members[i], reg);
   }
   ralloc_free(bases);
   return fewest;
}

/* Returns the misfits. */
static uint32_t
place(struct sheet *s, const struct ir3_sched_group *g)
{
   if (g->size > s->size)
      return HOMELESS_COPIES * g->count;

   /* A fixed member decides for the rest. */
   unsigned first = 0, last = s->size - g->size;
   uint64_t own[MAX_WORDS] = {0};
   for (unsigned i = 0; i < g->count; i++) {
      const struct ir3_register *def = g->members[i];
      const unsigned reg = s->plan[def->name], base = reg - ir3_sched_offset_in(g, def);
      if (base >= first && base <= last) {
         first = last = base;
         for (unsigned word = 0; word < s->words; word++)
            own[word] |= bits_in(word, reg, reg_size(def));
      }
   }

   /* The bases with a misfit, with a wait and with a tie. */
   uint64_t bases[3][MAX_WORDS] = {0};
   for (unsigned i = 0; i < g->count; i++) {
      if (!lacks_place(s, g->members[i]))
         continue;
      find_misfits(s, g, g->members[i], own, bases[0]);
      if (s->care == NUISANCES)
         find_nuisances(s, g, g->members[i], bases[1], bases[2]);
   }
   if (s->care == MISALIGNMENT) {
      const unsigned step = MIN2(util_next_power_of_two(g->size), 4 * g->alignment);
      for (unsigned word = 0; word < s->words; word++)
         bases[1][word] = ~(UINT64_MAX / BITFIELD64_MASK(step));
   }

   const bool stays_low = s->packs_inputs && g->members[0]->instr->opc == OPC_META_INPUT;
   for (unsigned avoided = stays_low ? 1 : ARRAY_SIZE(bases); avoided; avoided--) {
      const unsigned base = first_clear(g, first, last, bases, avoided);
      if (base == IR3_RA_NO_ADVICE)
         continue;
      for (unsigned i = 0; i < g->count; i++) {
         if (lacks_place(s, g->members[i]))
            settle(s, g->members[i], base + ir3_sched_offset_in(g, g->members[i]));
      }
      return 0;
   }
   return place_in_part(s, g, own, first, last);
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
   struct ir3_sched_group *groups;
   uint32_t *order, *rank; /* enum rank, once a round is over */
   uint32_t count;
};

static struct packing
order_groups(struct sheet *s, bool with_repeats)
{
   struct packing p = {0};
   p.groups = ir3_sched_find_groups(s, s->values, s->lifetimes, with_repeats, &p.count);
   p.order = ralloc_array(s, uint32_t, 2 * p.count);
   p.rank = p.order + p.count;

   for (uint32_t n = 0; n < p.count; n++) {
      const struct ir3_sched_group *g = &p.groups[n];
      uint32_t area = 0;
      bool preloaded = false;
      for (unsigned i = 0; i < g->count; i++) {
         area += s->lifetimes[g->members[i]->name].area;
         preloaded |= is_preloaded(g->members[i]);
      }
      p.rank[n] = preloaded ? PRELOADED : g->size > 2 || g->count > 1 ? ~area : UINT32_MAX;
   }
   sched_sort_indices(p.order, p.count, p.rank);
   return p;
}

static void
clear(struct sheet *s)
{
   memset(s->live, 0, (size_t)2 * s->words * s->slots * sizeof(*s->live));
}

/* Returns the price of the misfits. */
static uint32_t
pack(struct sheet *s, struct packing *p)
{
   struct ir3_register *const *defs = s->values->definitions;
   const unsigned names = s->values->definitions_count;
   uint32_t all_misfits = 0;

   clear(s);
   memset(s->plan, 0xff, names * sizeof(*s->plan));
   for (unsigned name = 0; name < names; name++) {
      if (s->lifetimes[name].last && fixed_register(defs[name]) + reg_size(defs[name]) <= s->size)
         settle(s, defs[name], fixed_register(defs[name]));
   }

   for (unsigned name = 0; s->packs_inputs && name < names; name++) {
      if (s->lifetimes[name].last && defs[name]->instr->opc == OPC_META_INPUT &&
          lacks_place(s, defs[name])) {
         const struct ir3_sched_group input = ir3_sched_alone(&s->values->definitions[name]);
         place(s, &input);
      }
   }

   for (uint32_t i = 0; i < p->count; i++) {
      const uint32_t misfits = place(s, &p->groups[p->order[i]]);
      uint32_t *rank = &p->rank[p->order[i]];
      *rank = *rank == PRELOADED && s->care == NUISANCES ? PRELOADED : misfits ? MISFITTED : FITTED;
      all_misfits += misfits;
   }
   sched_sort(p->order, p->count, p->rank);
   return all_misfits;
}

/* Keeps the best round's plan, and returns its price. */
static uint32_t
pack_file(struct sheet *s, unsigned file_size)
{
   const unsigned names = s->values->definitions_count;
   assert(file_size <= RA_FULL_SIZE);
   s->size = file_size;
   s->words = DIV_ROUND_UP(file_size, 64);
   s->live = reralloc(s, s->live, uint64_t, (size_t)2 * s->words * s->slots);
   s->in_flight = s->live + (size_t)s->words * s->slots;
   s->plan = ralloc_array(s, physreg_t, names);

   struct packing packing = order_groups(s, true);
   physreg_t *best = ralloc_array(s, physreg_t, names);
   uint32_t lowest = UINT32_MAX;
   for (unsigned round = 0; round < ARRAY_SIZE(rounds) && lowest; round++) {
      /* A repeat group only shortens the encoding, so it is the first thing to give up. */
      if (round == 1)
         packing = order_groups(s, false);
      s->care = rounds[round];
      s->packs_inputs = s->shares_inputs && round > 0;
      const uint32_t price = pack(s, &packing);
      if (price < lowest) {
         lowest = price;
         SWAP(best, s->plan);
      }
   }
   s->plan = best;
   return lowest;
}

/* The registers of the next tier, if its waves are worth less than the copies. Otherwise 0. */
static unsigned
roomier_file(struct ir3_shader_variant *v, unsigned file_size, uint32_t cycles, uint32_t copies)
{
   const struct ir3_sched_tiers tiers = ir3_sched_list_tiers(v);
   const unsigned tier = ir3_sched_tier_for(&tiers, 0, file_size);
   const struct ir3_sched_length roomy = {cycles, {cycles}};
   const struct ir3_sched_length cramped = {cycles + copies, {cycles + copies}};

   return tier + 1 < tiers.count &&
                ir3_sched_is_worth_the_waves(&tiers, tier + 1, roomy, tier, cramped)
             ? tiers.registers[tier + 1]
             : 0;
}

static void *
make_plan(void *mem_ctx, void *data, const struct ir3_liveness *live, unsigned *file_size)
{
   const struct ir3_sched_context *ctx = data;
   struct sheet *s = rzalloc(mem_ctx, struct sheet);
   s->values = live;
   s->shares_inputs = ctx->v->type == MESA_SHADER_VERTEX && ctx->v->compiler->gen >= 6;
   s->lifetimes = ir3_sched_find_lifetimes(s, ctx->v, live, &s->slots);

   const uint32_t copies = pack_file(s, *file_size);
   /* Inputs that another variant has fixed look like misfits, and more room would not move them. */
   if (copies && s->shares_inputs && ctx->v->binning_pass)
      return NULL;

   const unsigned roomier = copies ? roomier_file(ctx->v, *file_size, ctx->cycles, copies) : 0;
   if (roomier)
      pack_file(s, *file_size = roomier);
   return s;
}

static bool
is_grouped(const struct ir3_register *def)
{
   return reg_elems(def) > 1 || (def->merge_set && def->merge_set->regs_count > 1);
}

/* Draws the plan that was kept, for the first value that has to leave it. */
static void
draw_plan(struct sheet *s)
{
   clear(s);
   for (unsigned name = 0; name < s->values->definitions_count; name++) {
      const struct ir3_register *def = s->values->definitions[name];
      for (const struct ir3_sched_range *r = s->lifetimes[name].last;
           r && s->plan[name] != IR3_RA_NO_ADVICE; r = r->earlier) {
         draw(s, s->live, def, r->start, r->end);
         if (is_grouped(def))
            draw(s, s->in_flight, def, r->start, r->end);
      }
   }
   s->allocating = true;
}

static physreg_t
choose(void *plan, const struct ir3_register *def, const BITSET_WORD *available)
{
   struct sheet *s = plan;
   if (!s)
      return IR3_RA_NO_ADVICE;

   if (!s)
      return IR3_RA_NO_ADVICE;
   const unsigned home = s->plan[def->name], size = reg_size(def);
   bool is_free = home != IR3_RA_NO_ADVICE;
   for (unsigned i = 0; is_free && i < size; i++)
      is_free = BITSET_TEST(available, home + i);
   if (is_free)
      return home;

   if (!s->allocating)
      draw_plan(s);
   uint64_t planned[MAX_WORDS] = {0}, for_groups[MAX_WORDS] = {0};
   gather_life(s, s->live, def, planned);
   gather_life(s, s->in_flight, def, for_groups);

   /* A copy is certain where a value is evicted, or a vector is collected away from its parts. It
    * is likely where a group will want the register, whereas a lone value just goes elsewhere.
    */
   enum {
      DISPLACES = 1,
      MAY_COPY = 4,
      COPIES = 8
   };
   const unsigned away = is_meta(def->instr) ? COPIES : 0;
   unsigned best = IR3_RA_NO_ADVICE, best_price = UINT_MAX;
   for (unsigned base = 0; base + size <= reach_of(s, def); base += reg_elem_size(def)) {
      unsigned price = 0;
      for (unsigned reg = base; reg < base + size; reg++) {
         price += BITSET_TEST(available, reg) ? 0 : COPIES + away;
         if (base != home)
            price += away + (has(for_groups, reg) ? MAY_COPY : has(planned, reg) ? DISPLACES : 0);
      }
      if (price < best_price) {
         best = base;
         best_price = price;
      }
   }
   return best;
}

const struct ir3_ra_advisor ir3_sched_placement = {make_plan, choose};
