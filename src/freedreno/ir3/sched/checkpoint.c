/* SPDX-License-Identifier: MIT */

/* Takes a shader back to an earlier state, or forward again to a later one.
 *
 * ir3 frees no instruction or register before the whole shader, and neither scheduling nor
 * allocation changes the graph of blocks. So a checkpoint needs only the bytes of each object, and
 * writing them back where they came from makes every pointer true again. `deps[]` is the exception,
 * since it moves as it grows.
 */

#include "checkpoint.h"

#include "util/u_dynarray.h"

#include "compat.h"

struct ir3_sched_checkpoint {
   struct util_dynarray records; /* each followed by its bytes */
};

struct record {
   void *object;
   uint32_t size;
   bool is_deps; /* of the instruction `object` */
};

static void
save_bytes(struct ir3_sched_checkpoint *c, struct record record, const void *bytes)
{
   if (!record.size)
      return;
   struct record *saved =
      util_dynarray_grow_bytes(&c->records, 1, sizeof(record) + align(record.size, sizeof(void *)));
   *saved = record;
   memcpy(saved + 1, bytes, record.size);
}

static void
save(struct ir3_sched_checkpoint *c, void *object, size_t size)
{
   save_bytes(c, (struct record){object, size}, object);
}

static void
save_instr(struct ir3_sched_checkpoint *c, struct ir3_instruction *instr)
{
   save(c, instr, sizeof(*instr));
   save(c, instr->dsts, instr->dsts_count * sizeof(*instr->dsts));
   save(c, instr->srcs, instr->srcs_count * sizeof(*instr->srcs));
   foreach_dst (dst, instr)
      save(c, dst, sizeof(*dst));
   foreach_src (src, instr)
      save(c, src, sizeof(*src));
   save_bytes(c, (struct record){instr, instr->deps_count * sizeof(*instr->deps), true},
              instr->deps);
}

struct ir3_sched_checkpoint *
ir3_sched_save(void *mem_ctx, struct ir3_shader_variant *v)
{
   struct ir3_sched_checkpoint *c = ralloc(mem_ctx, struct ir3_sched_checkpoint);
   util_dynarray_init(&c->records, c);

   save(c, &v->pvtmem_size, sizeof(v->pvtmem_size));
   save(c, &v->ir->instr_count, sizeof(v->ir->instr_count));
   foreach_block (block, &v->ir->block_list) {
      save(c, &block->instr_list, sizeof(block->instr_list));
      foreach_instr (instr, &block->instr_list)
         save_instr(c, instr);
   }
   return c;
}

void
ir3_sched_restore(const struct ir3_sched_checkpoint *c, struct ir3_shader_variant *v)
{
   for (const char *at = c->records.data; at != util_dynarray_end(&c->records);) {
      const struct record *record = (const struct record *)at;
      at += sizeof(*record) + align(record->size, sizeof(void *));

      if (record->is_deps) {
         struct ir3_instruction *instr = record->object;
         instr->deps = ralloc_memdup(ir3_sched_deps_owner(instr), record + 1, record->size);
      } else {
         memcpy(record->object, record + 1, record->size);
      }
   }

   foreach_block (block, &v->ir->block_list) {
      foreach_instr (instr, &block->instr_list) {
         instr->deps = instr->deps_count ? instr->deps : NULL;
         instr->deps_sz = instr->deps_count;
      }
   }
}
