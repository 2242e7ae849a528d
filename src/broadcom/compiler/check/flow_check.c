/* SPDX-License-Identifier: MIT */

/* Notes which NIR block each instruction of VIR is emitted for, and runs the check on a copy. */

#include "flow_program.h"

#include "sched/check.h"
#include "sched/nir_shader.h"
#include "tests/flow_plant.h"
#include "util/ralloc.h"

#define UNTAGGED (-1)

struct flow_check *
flow_check_begin(struct v3d_compile *c)
{
   struct sched_check *check = sched_check_begin(c, SCHED_PASS_QPU, sched_shader_of(c->s));
   if (!check)
      return NULL;

   struct flow_check *f = rzalloc(check, struct flow_check);
   f->c = c;
   f->check = check;
   f->impl = nir_shader_get_entrypoint(c->s);
   nir_index_blocks(f->impl);
   util_dynarray_init(&f->masks, f);
   util_dynarray_init(&f->claims, f);
   return f;
}

static void
tag_new_instructions(const struct flow_check *f)
{
   vir_for_each_block_rev (block, f->c) {
      vir_for_each_inst_rev (inst, block) {
         if (inst->ip != UNTAGGED)
            return;
         inst->ip = (int)f->owner;
      }
   }
}

void
flow_check_block(struct flow_check *f, nir_block *block)
{
   if (!f)
      return;

   tag_new_instructions(f);
   f->owner = block->index;
   if (vir_in_nonuniform_control_flow(f->c))
      *(unsigned *)util_dynarray_grow(&f->masks, unsigned, 1) = QC_TEMP + f->c->execute.index;
}

void
flow_check_claim(struct flow_check *f, nir_def *boolean, enum v3d_qpu_cond cond)
{
   if (f) {
      *(struct flow_claim *)util_dynarray_grow(&f->claims, struct flow_claim, 1) =
         (struct flow_claim){boolean, cond,
                             list_last_entry(&f->c->cur_block->instructions, struct qinst, link)};
   }
}

/* It takes the tags off, and gives each claim its address in place of its instruction. */
static void
copy_code(struct flow_check *f)
{
   unsigned *position = rzalloc_array(f, unsigned, f->c->next_block_index);
   vir_for_each_block (block, f->c) {
      position[block->index] = f->num_blocks++;
      f->size += list_length(&block->instructions);
   }
   f->code = rzalloc_array(f, struct flow_instr, f->size + 1);
   f->blocks = ralloc_array(f, struct flow_block, f->num_blocks);

   struct flow_claim *claim = util_dynarray_begin(&f->claims);
   unsigned ip = 0, owner = 0;
   vir_for_each_block (block, f->c) {
      struct flow_block *copy = &f->blocks[position[block->index]];
      *copy = (struct flow_block){ip, ip + list_length(&block->instructions), FLOW_NONE};
      vir_for_each_inst (inst, block) {
         qc_from_vir(f->c, inst, &f->code[ip].is);
         f->code[ip].owner = owner = inst->ip == UNTAGGED ? owner : inst->ip;
         inst->ip = UNTAGGED;
         if (f->code[ip].is.traits & QC_BRANCH)
            copy->target = position[block->successors[0]->index];
         for (; claim != util_dynarray_end(&f->claims) && claim->after == inst; claim++)
            *claim = (struct flow_claim){claim->boolean, claim->cond, NULL, ip};
         ip++;
      }
   }
}

bool
flow_is_right(struct flow_check *f)
{
   flow_find_facts(f);
   return flow_check_claims(f) && (f->impl->num_blocks == 1 || flow_check_lanes(f));
}

void
flow_check_end(struct flow_check *f)
{
   if (!f)
      return;

   tag_new_instructions(f);
   if (f->impl->num_blocks == 1 && !f->claims.size) {
      vir_for_each_inst_inorder (inst, f->c)
         inst->ip = UNTAGGED;
   } else {
      copy_code(f);
      if (!flow_is_right(f)) {
         sched_check_fail(f->check, f->rule, "%s, instruction %d of the VIR, from 0",
                          vir_get_stage_name(f->c), (int)f->fault_ip);
      } else if (MESA_DEBUG) {
         flow_plant_faults(f);
      }
   }
   ralloc_free(f->check);
}
