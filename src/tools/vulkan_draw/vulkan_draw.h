/* SPDX-License-Identifier: MIT */

/* What the files of mesa-sched-vulkan-draw share. Each calls only those above it.
 *
 *    plan.c       what the command asks for
 *    gpu.c        the device, and its one command buffer
 *    resources.c  buffers and images, filled from memory and read back
 *    round.c      one round's inputs, its draw and its outputs
 *    main.c       the passes, and timing
 */

#ifndef VULKAN_DRAW_H
#define VULKAN_DRAW_H

#include "../common/vulkan/pipeline.h"
#include "plan.h"

/* gpu.c. The command buffer is always open. */
struct gpu {
   VkPhysicalDevice physical;
   VkPhysicalDeviceProperties properties;
   VkPhysicalDeviceFeatures features;
   VkDevice device;
   VkQueue queue;
   VkCommandBuffer commands;
};

_Noreturn void skip_for_lack(const char *lack);
void gpu_open(struct gpu *gpu);
VkDeviceMemory gpu_allocate(const struct gpu *gpu, VkMemoryRequirements needs, bool is_mapped);
void gpu_barrier(const struct gpu *gpu);
/* Runs what has been recorded, and waits for it. */
void gpu_finish(const struct gpu *gpu);

/* resources.c. An image is filled from its buffer, and read back into it. */
struct resource {
   struct resource *next;
   struct block contents; /* as they were before the draw */
   uint8_t *mapped;
   VkBuffer buffer;
   VkBufferView buffer_view;
   VkImage image;
   VkImageView view;
   VkDeviceMemory buffer_memory, image_memory;
   VkBufferImageCopy first_level;

   char *name; /* NULL unless the draw may write it */
   enum output_role role;
   struct output_format format; /* of an image or a texel buffer */
};

/* Each takes over the block. An image's holds its levels one after another. */
struct resource *make_buffer(const struct gpu *gpu, struct block contents, VkBufferUsageFlags usage,
                             VkFormat texel_format);
struct resource *make_image(const struct gpu *gpu, struct block contents,
                            const struct texels *texels, uint32_t size, uint32_t levels,
                            VkImageUsageFlags usage);
size_t count_texels(VkImageViewType type, uint32_t size, uint32_t levels);
void destroy_resource(const struct gpu *gpu, struct resource *resource);

/* round.c. The caller fills in all that comes before the resources. */
struct round {
   const struct gpu *gpu;
   const struct options *options;
   const struct plan *plan;
   const struct request *request;
   const struct pipeline *pipeline;
   unsigned number;
   uint32_t size, num_vertices, num_groups;

   struct resource *resources, *vertices;
   struct block push;
   VkImageView inputs[REQUEST_MAX_ATTACHMENTS];
   VkSampler samplers[3];
   VkDescriptorPool pool;
   VkDescriptorSet sets[REQUEST_MAX_SETS];
   VkFramebuffer framebuffer;
};

void round_begin(struct round *round);
void round_submit(const struct round *round, unsigned repeats);
void round_send_outputs(const struct round *round, const char *pass);
void round_end(struct round *round);

#endif
