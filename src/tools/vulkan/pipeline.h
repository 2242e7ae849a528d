/* SPDX-License-Identifier: MIT */

/* Creates the pipeline that a request describes, with its statistics kept. */

#ifndef VULKAN_PIPELINE_H
#define VULKAN_PIPELINE_H

#include "request.h"

#define REQUIRE(call) require_success(call, #call)

/* Ends the process on an error. */
void require_success(VkResult result, const char *call);

/* An error is the driver's failure to compile. */
VkResult pipeline_create(VkDevice device, const struct request *request, VkPipeline *pipeline);

#endif
