/* SPDX-License-Identifier: MIT */

/* What sink.c and split.c share: both give a reader another instance of the value that it reads. */

#ifndef NIR_SCHED_REWRITE_H
#define NIR_SCHED_REWRITE_H

#include "function.h"
#include "nir_builder.h"

struct nir_sched_rewriter {
   struct nir_sched_function *f;
   nir_builder b; /* its cursor is before the reader */
   /* What to read in place of a result or a decl_reg. No def for no change. */
   nir_scalar (*substitute)(struct nir_sched_rewriter *r, nir_scalar original);
};

/* Substitutes what `reader` reads, or if that is NULL, what the branch after `block` does. */
void nir_sched_rewrite_reader(struct nir_sched_rewriter *r, nir_block *block, nir_instr *reader);

/* Computes `instr` again at the builder's cursor, from substitutes. The clone has no role. */
nir_def *nir_sched_repeat(struct nir_sched_rewriter *r, nir_instr *instr);

/* A copy of a result or a decl_reg that takes a register of its own. */
nir_scalar nir_sched_copy(struct nir_sched_rewriter *r, nir_scalar from, nir_cursor cursor);

/* Whether `source` leads to `block`, without leaving a loop. */
bool nir_sched_reaches(const struct nir_sched_function *f, nir_block *source, nir_block *block);

/* Returns how many changes it has made. */
typedef unsigned (*nir_sched_rewrite_cb)(struct nir_sched_function *f, const struct sched_run *run,
                                         const void *ctx);

/* If the policy of `pass` allows, calls `rewrite` on each function under the checker. */
unsigned nir_sched_rewrite_shader(nir_shader *shader, enum sched_pass pass,
                                  nir_sched_rewrite_cb rewrite, const void *ctx);

#endif
