/* SPDX-License-Identifier: MIT */

/* Creates the pipeline that a request describes. One that is not drawn keeps its statistics. */

#ifndef VULKAN_PIPELINE_H
#define VULKAN_PIPELINE_H

#include <err.h>

#include "request.h"

#define REQUIRE(call) require_success(call, #call)

#define PIPELINE_ATTRIBUTE_BYTES 16 /* none is wider */
#define PIPELINE_DEPTH_FORMAT    VK_FORMAT_D16_UNORM

struct pipeline {
   VkPipeline handle;
   VkDescriptorSetLayout sets[REQUEST_MAX_SETS];
   VkPipelineLayout layout;
   VkRenderPass pass; /* its attachments are the colours, the inputs and any depth buffer */
};

/* Ends the process on an error. */
static inline void
require_success(VkResult result, const char *call)
{
   if (result < 0)
      errx(1, "%s gave VkResult %d", call, result);
}

/* An error is the driver's failure to compile. Destroy the pipeline either way. */
VkResult pipeline_create(VkDevice device, const struct request *request, struct pipeline *pipeline);
void pipeline_destroy(VkDevice device, const struct pipeline *pipeline);

#endif
