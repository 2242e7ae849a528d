/* SPDX-License-Identifier: MIT */

/* What a back end may tell nir_schedule() through options->target, and what it learns in
 * return. None of it changes which orders are legal.
 */

#ifndef NIR_SCHED_TARGET_H
#define NIR_SCHED_TARGET_H

#include "nir.h"
#include "nir_schedule.h"

#ifdef __cplusplus
extern "C" {
#endif

struct nir_sched_target {
   /* Scalar registers that keep their value while the thread waits for a lookup. */
   unsigned registers;
   /* Further registers, which do not. */
   unsigned accumulators;
   /* Those that take turns while one waits. 0 stands for four. */
   unsigned threads;
   /* The most lookups, and words of their results, that can be outstanding. */
   unsigned batch_lookups;
   unsigned batch_words;
   /* The caller will discard a shader of this pressure, so effort on one is wasted. 0 for none. */
   unsigned useless_pressure;
   /* Where each vertex input starts, in the words that outputs are addressed by. May be NULL. */
   const unsigned *input_addresses;
   unsigned input_count;

   /* Set by nir_schedule(): the most registers in use at once, and the sum over all instructions of
    * those in use beyond what there is room for.
    */
   unsigned peak_pressure;
   uint64_t excess;
   /* Also set: the peak before lookups were batched, and how many lookups there are. */
   unsigned base_pressure;
   unsigned lookups;
   /* And the batches that one run makes: as ordered, and at the least if they held twice the words.
    */
   uint64_t batches, fewest_double_batches;
};

#ifdef __cplusplus
}
#endif

#endif
