/* SPDX-License-Identifier: MIT */

/* The allocator reloads one uniform for each colouring that fails, which takes minutes where
 * hundreds are live at once. Nearly all of those will be reloaded, so this does it in one sweep.
 */

#include "compiler/nir/sched/loops.h"
#include "parts.h"

/* Half as many again as the largest register file. */
#define HOPELESS_UNIFORMS 96

static const struct qinst *
load_of(const struct v3d_compile *c, struct qreg reg)
{
   const struct qinst *def = reg.file == QFILE_TEMP ? c->defs[reg.index] : NULL;
   return def && def->qpu.sig.ldunif ? def : NULL;
}

static unsigned
most_live_uniforms(struct v3d_compile *c)
{
   BITSET_WORD *live = rzalloc_array(NULL, BITSET_WORD, BITSET_WORDS(c->num_temps));
   unsigned count = 0, most = 0;

   vir_for_each_block_rev (block, c) {
      vir_for_each_inst_rev (inst, block) {
         if (load_of(c, inst->dst) && BITSET_TEST(live, inst->dst.index))
            count--;
         for (int i = 0; i < vir_get_nsrc(inst); i++) {
            if (load_of(c, inst->src[i]) && !BITSET_TEST(live, inst->src[i].index)) {
               BITSET_SET(live, inst->src[i].index);
               count++;
               most = MAX2(most, count);
            }
         }
      }
   }
   ralloc_free(live);
   return most;
}

void
v3d_flow_reload_uniforms(struct v3d_compile *c)
{
   if (c->num_uniforms <= HOPELESS_UNIFORMS || most_live_uniforms(c) <= HOPELESS_UNIFORMS ||
       !nir_sched_may_rewrite(c->s))
      return;

   /* vir_uniform() reuses a load from the last few instructions of its block. */
   vir_for_each_block (block, c) {
      c->cur_block = block;
      vir_for_each_inst (inst, block) {
         for (int i = 0; i < vir_get_nsrc(inst); i++) {
            const struct qinst *load = load_of(c, inst->src[i]);
            if (load) {
               c->cursor = vir_before_inst(inst);
               inst->src[i] = vir_uniform(c, c->uniform_contents[load->uniform],
                                          c->uniform_data[load->uniform]);
            }
         }
      }
   }
   vir_opt_dead_code(c);
}
