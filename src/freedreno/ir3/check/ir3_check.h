/* SPDX-License-Identifier: MIT */

/* Proves that the assembled words do what the shader's SSA did before it was scheduled, and that
 * they keep the hardware's rules. docs/checker-adreno.md has the argument.
 *
 * The only thing written to the shader is a tag in each instruction's `line`, which no pass reads.
 * Tags say where to look. Nothing is believed on their word.
 */

#ifndef IR3_CHECK_H
#define IR3_CHECK_H

#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

struct ir3_instruction;
struct ir3_shader_variant;
struct ir3_source;
struct nir_shader;

struct ir3_fault {
   const char *rule; /* NULL when the program is right */
   const char *reason;
   unsigned address;                 /* of the word at fault; past the end if there is none */
   struct ir3_instruction *expected; /* the source's instruction that it concerns, or NULL */
};

/* A ralloc child of the variant's IR. */
struct ir3_source *ir3_source_take(const struct ir3_shader_variant *variant);

/* Takes an assembled variant that still has its IR. With no source, it checks only the rules of the
 * hardware.
 */
struct ir3_fault ir3_verify(const struct ir3_shader_variant *variant,
                            const struct ir3_source *source);

/* The same for code in our order, which may hold no sequence that is untried. */
struct ir3_fault ir3_verify_strictly(const struct ir3_shader_variant *variant,
                                     const struct ir3_source *source);

/* The hooks of sched/check.h: before scheduling, and once the variant is assembled. */
void ir3_check_begin(struct ir3_shader_variant *variant, const struct nir_shader *nir);
void ir3_check_end(struct ir3_shader_variant *variant);

/* False if the IR is not fit for the allocator, or for legalization, which could crash on it. */
bool ir3_check_schedule(const struct ir3_shader_variant *variant);
bool ir3_check_terminators(const struct ir3_shader_variant *variant);

#ifdef __cplusplus
}
#endif

#endif
