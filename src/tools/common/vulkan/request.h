/* SPDX-License-Identifier: MIT */

/* One pipeline to create, as the command describes it in a text file. Numbers are decimal, and
 * enumerants have Vulkan's values.
 *
 *    stage BIT ENTRY_POINT           its SPIR-V is the file PATH.BIT
 *    robust BOOLEAN                  for buffers and images
 *    subgroup SIZE INVOCATIONS       of the compute stage and its workgroup; SIZE is 0 for any
 *    binding SET BINDING TYPE COUNT
 *    push BYTES
 *    attribute LOCATION FORMAT
 *    colour LOCATION FORMAT
 *    input INDEX FORMAT              an input attachment
 *    topology TOPOLOGY
 *    limit LEAST NAME                a member of VkPhysicalDeviceLimits
 */

#ifndef VULKAN_REQUEST_H
#define VULKAN_REQUEST_H

#include <stdbool.h>
#include <vulkan/vulkan.h>

#define REQUEST_MAX_STAGES      5
#define REQUEST_MAX_SETS        32
#define REQUEST_MAX_BINDINGS    256 /* in a set */
#define REQUEST_MAX_ATTRIBUTES  32
#define REQUEST_MAX_ATTACHMENTS 16 /* of each kind */

struct request_stage {
   VkShaderStageFlagBits bit;
   char *entry_point;
   void *code;
   size_t code_size;
};

struct request_set {
   uint32_t num_bindings;
   VkDescriptorSetLayoutBinding bindings[REQUEST_MAX_BINDINGS];
};

/* A gap has VK_FORMAT_UNDEFINED. */
struct request_attachments {
   uint32_t count;
   VkFormat formats[REQUEST_MAX_ATTACHMENTS];
};

struct request {
   VkShaderStageFlags stage_bits;
   uint32_t num_stages, num_sets, num_attributes, push_bytes;
   struct request_stage stages[REQUEST_MAX_STAGES];
   struct request_set sets[REQUEST_MAX_SETS];
   VkVertexInputAttributeDescription attributes[REQUEST_MAX_ATTRIBUTES];
   struct request_attachments colours, inputs;
   VkPrimitiveTopology topology;
   uint64_t subgroup_size, invocations;
   bool is_robust;

   /* Not from the file. It gives each attribute a place of its own, and adds a depth buffer and a
    * dynamic viewport.
    */
   bool is_drawn;

   /* What it needs and cannot have, or empty. The rest is then incomplete. */
   char lack[128];
};

/* Ends the process if the file is not as above, since the command wrote it. */
struct request *request_load(const char *path, const VkPhysicalDeviceLimits *limits);
void request_free(struct request *request);

#endif
