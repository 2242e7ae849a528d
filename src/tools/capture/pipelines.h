/* SPDX-License-Identifier: MIT */

/* What the Vulkan module remembers of shader modules and pipelines. All of it needs
 * capture_enter().
 */

#ifndef TOOLS_CAPTURE_PIPELINES_H
#define TOOLS_CAPTURE_PIPELINES_H

#include "capture.h"

#include <vulkan/vulkan.h>

#define NUM_STAGES 6

struct code {
   uint32_t *words;
   size_t size; /* in bytes */
};

/* What is known of a handle. Each kind uses its own fields. */
struct object {
   uint64_t handle;

   struct code module;

   struct code stages[NUM_STAGES]; /* of a pipeline, by the place of the stage's bit */
   uint64_t entry_points;          /* a hash of their names */
   _Atomic uint64_t *draws;

   _Atomic uint64_t *bound[2]; /* of a command buffer: the counters of graphics and of compute */
   _Atomic uint64_t **uses;    /* a counter for each draw that it holds */
   size_t num_uses, capacity;
};

/* An empty one for a new handle. */
struct object *object_for(uint64_t handle);

struct code code_copy(const uint32_t *words, size_t size);
const void *find_in_chain(const void *chain, VkStructureType type);

/* `chain` may name libraries, whose stages are the pipeline's too. */
void pipeline_remember(struct object *pipeline, const VkPipelineShaderStageCreateInfo *stages,
                       uint32_t num_stages, const void *chain);

/* Writes its shaders, with the constants as they were specialised, and gives it a counter. */
void pipeline_save(struct object *pipeline, char name[NAME_SIZE]);

uint64_t pipeline_hash_state(const VkGraphicsPipelineCreateInfo *info);

#endif
