/* SPDX-License-Identifier: MIT */

/* The state that shaders do not decide is the plainest: one sample, one view, no blending and no
 * depth test.
 */

#include "pipeline.h"

#include <err.h>

#define PATCH_CONTROL_POINTS 3

static void
create_layout(VkDevice device, const struct request *request, struct pipeline *pipeline)
{
   for (uint32_t i = 0; i < request->num_sets; i++) {
      const VkDescriptorSetLayoutCreateInfo set = {
         .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
         .bindingCount = request->sets[i].num_bindings,
         .pBindings = request->sets[i].bindings,
      };
      REQUIRE(vkCreateDescriptorSetLayout(device, &set, NULL, &pipeline->sets[i]));
   }

   const VkPipelineLayoutCreateInfo info = {
      .sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
      .setLayoutCount = request->num_sets,
      .pSetLayouts = pipeline->sets,
      .pushConstantRangeCount = request->push_bytes > 0,
      .pPushConstantRanges = &(VkPushConstantRange){request->stage_bits, 0, request->push_bytes},
   };
   REQUIRE(vkCreatePipelineLayout(device, &info, NULL, &pipeline->layout));
}

static void
describe_attachments(const struct request_attachments *list, VkAttachmentReference *references,
                     VkAttachmentDescription *descriptions, uint32_t *num_descriptions)
{
   for (uint32_t i = 0; i < list->count; i++) {
      references[i] = (VkAttachmentReference){VK_ATTACHMENT_UNUSED, VK_IMAGE_LAYOUT_GENERAL};
      if (list->formats[i] == VK_FORMAT_UNDEFINED)
         continue;

      references[i].attachment = (*num_descriptions)++;
      descriptions[references[i].attachment] = (VkAttachmentDescription){
         .format = list->formats[i],
         .samples = VK_SAMPLE_COUNT_1_BIT,
         .initialLayout = VK_IMAGE_LAYOUT_GENERAL,
         .finalLayout = VK_IMAGE_LAYOUT_GENERAL,
      };
   }
}

static VkRenderPass
create_render_pass(VkDevice device, const struct request *request)
{
   VkAttachmentDescription attachments[2 * REQUEST_MAX_ATTACHMENTS + 1];
   VkAttachmentReference colours[REQUEST_MAX_ATTACHMENTS], inputs[REQUEST_MAX_ATTACHMENTS], depth;
   uint32_t count = 0;
   describe_attachments(&request->colours, colours, attachments, &count);
   describe_attachments(&request->inputs, inputs, attachments, &count);
   describe_attachments(&(struct request_attachments){request->is_drawn, {PIPELINE_DEPTH_FORMAT}},
                        &depth, attachments, &count);

   const VkSubpassDescription subpass = {
      .inputAttachmentCount = request->inputs.count,
      .pInputAttachments = inputs,
      .colorAttachmentCount = request->colours.count,
      .pColorAttachments = colours,
      .pDepthStencilAttachment = request->is_drawn ? &depth : NULL,
   };
   const VkRenderPassCreateInfo info = {
      .sType = VK_STRUCTURE_TYPE_RENDER_PASS_CREATE_INFO,
      .attachmentCount = count,
      .pAttachments = attachments,
      .subpassCount = 1,
      .pSubpasses = &subpass,
   };
   VkRenderPass pass;
   REQUIRE(vkCreateRenderPass(device, &info, NULL, &pass));
   return pass;
}

static VkPipelineCreateFlags
flags_for(const struct request *request)
{
   return request->is_drawn ? 0 : VK_PIPELINE_CREATE_CAPTURE_STATISTICS_BIT_KHR;
}

static VkResult
create_graphics(VkDevice device, const struct request *request,
                const VkPipelineShaderStageCreateInfo *stages, VkPipelineCache cache,
                struct pipeline *pipeline)
{
   VkPipelineColorBlendAttachmentState blends[REQUEST_MAX_ATTACHMENTS];
   for (uint32_t i = 0; i < request->colours.count; i++)
      blends[i] = (VkPipelineColorBlendAttachmentState){.colorWriteMask = 0xf};

   VkVertexInputAttributeDescription attributes[REQUEST_MAX_ATTRIBUTES];
   VkVertexInputBindingDescription vertices = {.stride = PIPELINE_ATTRIBUTE_BYTES};
   for (uint32_t i = 0; i < request->num_attributes; i++) {
      attributes[i] = request->attributes[i];
      attributes[i].offset = request->is_drawn ? i * PIPELINE_ATTRIBUTE_BYTES : 0;
      vertices.stride = attributes[i].offset + PIPELINE_ATTRIBUTE_BYTES;
   }

   const VkPipelineVertexInputStateCreateInfo input = {
      .sType = VK_STRUCTURE_TYPE_PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO,
      .vertexBindingDescriptionCount = 1,
      .pVertexBindingDescriptions = &vertices,
      .vertexAttributeDescriptionCount = request->num_attributes,
      .pVertexAttributeDescriptions = attributes,
   };
   const VkPipelineInputAssemblyStateCreateInfo assembly = {
      .sType = VK_STRUCTURE_TYPE_PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO,
      .topology = request->topology,
   };
   const VkPipelineTessellationStateCreateInfo tessellation = {
      .sType = VK_STRUCTURE_TYPE_PIPELINE_TESSELLATION_STATE_CREATE_INFO,
      .patchControlPoints = PATCH_CONTROL_POINTS,
   };
   const VkPipelineViewportStateCreateInfo viewport = {
      .sType = VK_STRUCTURE_TYPE_PIPELINE_VIEWPORT_STATE_CREATE_INFO,
      .viewportCount = 1,
      .pViewports = &(VkViewport){.width = 1, .height = 1, .maxDepth = 1},
      .scissorCount = 1,
      .pScissors = &(VkRect2D){.extent = {1, 1}},
   };
   const VkPipelineRasterizationStateCreateInfo raster = {
      .sType = VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_STATE_CREATE_INFO,
      .lineWidth = 1,
   };
   const VkPipelineMultisampleStateCreateInfo samples = {
      .sType = VK_STRUCTURE_TYPE_PIPELINE_MULTISAMPLE_STATE_CREATE_INFO,
      .rasterizationSamples = VK_SAMPLE_COUNT_1_BIT,
   };
   const VkPipelineColorBlendStateCreateInfo blend = {
      .sType = VK_STRUCTURE_TYPE_PIPELINE_COLOR_BLEND_STATE_CREATE_INFO,
      .attachmentCount = request->colours.count,
      .pAttachments = blends,
   };
   const VkPipelineDepthStencilStateCreateInfo depth = {
      .sType = VK_STRUCTURE_TYPE_PIPELINE_DEPTH_STENCIL_STATE_CREATE_INFO,
      .depthTestEnable = VK_TRUE,
      .depthWriteEnable = VK_TRUE,
      .depthCompareOp = VK_COMPARE_OP_ALWAYS,
   };
   const VkPipelineDynamicStateCreateInfo dynamic = {
      .sType = VK_STRUCTURE_TYPE_PIPELINE_DYNAMIC_STATE_CREATE_INFO,
      .dynamicStateCount = 2,
      .pDynamicStates = (VkDynamicState[]){VK_DYNAMIC_STATE_VIEWPORT, VK_DYNAMIC_STATE_SCISSOR},
   };
   pipeline->pass = create_render_pass(device, request);
   const VkGraphicsPipelineCreateInfo info = {
      .sType = VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO,
      .flags = flags_for(request),
      .stageCount = request->num_stages,
      .pStages = stages,
      .pVertexInputState = &input,
      .pInputAssemblyState = &assembly,
      .pTessellationState = &tessellation,
      .pViewportState = &viewport,
      .pRasterizationState = &raster,
      .pMultisampleState = &samples,
      .pColorBlendState = &blend,
      .pDepthStencilState = request->is_drawn ? &depth : NULL,
      .pDynamicState = request->is_drawn ? &dynamic : NULL,
      .layout = pipeline->layout,
      .renderPass = pipeline->pass,
   };
   return vkCreateGraphicsPipelines(device, cache, 1, &info, NULL, &pipeline->handle);
}

static VkResult
create_compute(VkDevice device, const struct request *request,
               const VkPipelineShaderStageCreateInfo *stage, VkPipelineCache cache,
               struct pipeline *pipeline)
{
   const VkComputePipelineCreateInfo info = {
      .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
      .flags = flags_for(request),
      .stage = *stage,
      .layout = pipeline->layout,
   };
   return vkCreateComputePipelines(device, cache, 1, &info, NULL, &pipeline->handle);
}

static VkPipelineShaderStageCreateInfo
create_stage(VkDevice device, const struct request_stage *stage, const void *options)
{
   const VkShaderModuleCreateInfo module = {
      .sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
      .codeSize = stage->code_size,
      .pCode = stage->code,
   };
   VkPipelineShaderStageCreateInfo info = {
      .sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
      .pNext = options,
      .stage = stage->bit,
      .pName = stage->entry_point,
   };
   REQUIRE(vkCreateShaderModule(device, &module, NULL, &info.module));
   return info;
}

VkResult
pipeline_create(VkDevice device, const struct request *request, struct pipeline *pipeline)
{
   /* Mesa's drivers honour both of these without their features being enabled. */
   const VkPipelineShaderStageRequiredSubgroupSizeCreateInfo subgroups = {
      .sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO,
      .requiredSubgroupSize = (uint32_t)request->subgroup_size,
   };
   const VkPipelineRobustnessCreateInfoEXT robustness = {
      .sType = VK_STRUCTURE_TYPE_PIPELINE_ROBUSTNESS_CREATE_INFO_EXT,
      .pNext = request->subgroup_size ? &subgroups : NULL,
      .storageBuffers = VK_PIPELINE_ROBUSTNESS_BUFFER_BEHAVIOR_ROBUST_BUFFER_ACCESS_EXT,
      .uniformBuffers = VK_PIPELINE_ROBUSTNESS_BUFFER_BEHAVIOR_ROBUST_BUFFER_ACCESS_EXT,
      .images = VK_PIPELINE_ROBUSTNESS_IMAGE_BEHAVIOR_ROBUST_IMAGE_ACCESS_EXT,
   };
   const void *options = request->is_robust ? &robustness : robustness.pNext;

   VkPipelineShaderStageCreateInfo stages[REQUEST_MAX_STAGES] = {0};
   for (uint32_t i = 0; i < request->num_stages; i++)
      stages[i] = create_stage(device, &request->stages[i], options);
   *pipeline = (struct pipeline){0};
   create_layout(device, request, pipeline);

   /* Given no cache, Turnip uses one of its own, and would not compile a repeated shader. */
   const VkPipelineCacheCreateInfo empty = {.sType = VK_STRUCTURE_TYPE_PIPELINE_CACHE_CREATE_INFO};
   VkPipelineCache cache;
   REQUIRE(vkCreatePipelineCache(device, &empty, NULL, &cache));

   const VkResult result = request->stage_bits == VK_SHADER_STAGE_COMPUTE_BIT
                              ? create_compute(device, request, &stages[0], cache, pipeline)
                              : create_graphics(device, request, stages, cache, pipeline);

   vkDestroyPipelineCache(device, cache, NULL);
   for (uint32_t i = 0; i < request->num_stages; i++)
      vkDestroyShaderModule(device, stages[i].module, NULL);
   return result;
}

void
pipeline_destroy(VkDevice device, const struct pipeline *pipeline)
{
   vkDestroyPipeline(device, pipeline->handle, NULL);
   vkDestroyRenderPass(device, pipeline->pass, NULL);
   vkDestroyPipelineLayout(device, pipeline->layout, NULL);
   for (uint32_t i = 0; i < REQUEST_MAX_SETS; i++)
      vkDestroyDescriptorSetLayout(device, pipeline->sets[i], NULL);
}
