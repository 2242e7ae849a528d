/* SPDX-License-Identifier: MIT */

#include "vulkan_draw.h"

#include <stdlib.h>
#include <string.h>

/* The elements of a longer array of descriptors share this many resources. */
#define MAX_DISTINCT         16
#define NUM_DESCRIPTOR_TYPES (VK_DESCRIPTOR_TYPE_INPUT_ATTACHMENT + 1)

enum sampler {
   SAMPLER_LINEAR,
   SAMPLER_NEAREST,
   SAMPLER_SHADOW,
};

static struct resource *
keep(struct round *round, struct resource *resource)
{
   resource->next = round->resources;
   round->resources = resource;
   return resource;
}

static struct stream
stream_for(const struct round *round, unsigned set, unsigned number, size_t part)
{
   char *name = format_text("%u %u %zu", set, number, part);
   const struct stream stream = open_stream(round->options, round->number, name);
   free(name);
   return stream;
}

static struct block
fill_members(const struct round *round, const struct binding *binding, unsigned element)
{
   struct block block = make_block(binding->bytes);
   for (const struct values *v = binding->values; v; v = v->next) {
      struct stream stream =
         stream_for(round, binding->set, binding->number, v->offset * MAX_DISTINCT + element);
      for (size_t i = 0; i < v->count; i++)
         fill_value(&block, &stream, &v->shape, v->offset + i * v->stride, v->column_stride,
                    v->row_stride);
   }
   return block;
}

static struct block
fill_texels(struct stream stream, const struct texels *texels, size_t count)
{
   const struct block block = make_block(count * texels->channels * texels->bytes);
   if (texels->scalar != PLAN_NOISE)
      next_texels(&stream, texels->scalar, texels->bytes, count * texels->channels, block.data);
   for (size_t i = 0; texels->scalar == PLAN_NOISE && i < block.size; i++)
      block.data[i] = (uint8_t)next_bits(&stream);
   return block;
}

static struct resource *
make_texture(const struct round *round, const struct binding *binding, VkDescriptorType type,
             unsigned element)
{
   const struct stream stream = stream_for(round, binding->set, binding->number, element);
   struct texels texels = binding->texels;
   VkImageUsageFlags usage = VK_IMAGE_USAGE_SAMPLED_BIT;
   uint32_t size = IMAGE_SIZE, levels = 1;

   if (type == VK_DESCRIPTOR_TYPE_STORAGE_IMAGE) {
      usage = VK_IMAGE_USAGE_STORAGE_BIT;
   } else if (type == VK_DESCRIPTOR_TYPE_INPUT_ATTACHMENT) {
      usage = VK_IMAGE_USAGE_INPUT_ATTACHMENT_BIT;
      size = round->size;
   } else {
      levels = round->options->is_flat ? 1 : NUM_LEVELS;
      if (texels.format == VK_FORMAT_R8G8B8A8_UNORM && has_bright_textures(round->number))
         texels = (struct texels){
            texels.view_type, VK_FORMAT_R16G16B16A16_SFLOAT, SCALAR_FLOAT, 2, 4, ""};
   }
   return make_image(round->gpu,
                     fill_texels(stream, &texels, count_texels(texels.view_type, size, levels)),
                     &texels, size, levels, usage);
}

static const struct resource *
make_resource(struct round *round, const struct binding *binding, VkDescriptorType type,
              unsigned element)
{
   static const struct resource none;
   struct resource *resource;
   switch (type) {
   case VK_DESCRIPTOR_TYPE_SAMPLER:
      return &none;
   case VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER:
   case VK_DESCRIPTOR_TYPE_STORAGE_BUFFER:
      resource =
         make_buffer(round->gpu, fill_members(round, binding, element),
                     VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT | VK_BUFFER_USAGE_STORAGE_BUFFER_BIT,
                     VK_FORMAT_UNDEFINED);
      break;
   case VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER:
   case VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER:
      resource = make_buffer(round->gpu,
                             fill_texels(stream_for(round, binding->set, binding->number, element),
                                         &binding->texels, UNSIZED_LENGTH),
                             type == VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER
                                ? VK_BUFFER_USAGE_UNIFORM_TEXEL_BUFFER_BIT
                                : VK_BUFFER_USAGE_STORAGE_TEXEL_BUFFER_BIT,
                             binding->texels.format);
      break;
   default:
      resource = make_texture(round, binding, type, element);
   }

   if (type == VK_DESCRIPTOR_TYPE_STORAGE_BUFFER || type == VK_DESCRIPTOR_TYPE_STORAGE_IMAGE ||
       type == VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER) {
      resource->name = format_text("%s %s (%u.%u.%u)", resource->image ? "image" : "buffer",
                                   binding->name, binding->set, binding->number, element);
      resource->role = OUTPUT_MEMORY;
      if (type != VK_DESCRIPTOR_TYPE_STORAGE_BUFFER)
         resource->format = (struct output_format){binding->texels.element, 0, 1};
   }
   if (type == VK_DESCRIPTOR_TYPE_INPUT_ATTACHMENT)
      round->inputs[binding->input_index + element] = resource->view;
   return keep(round, resource);
}

static void
write_binding(struct round *round, uint32_t set, const VkDescriptorSetLayoutBinding *declared)
{
   const struct binding *binding = plan_find(round->plan, set, declared->binding);
   const bool has_integers = binding->texels.scalar == SCALAR_UINT;
   const enum sampler sampler = binding->compares ? SAMPLER_SHADOW
                                : has_integers    ? SAMPLER_NEAREST
                                                  : SAMPLER_LINEAR;
   const struct resource *distinct[MAX_DISTINCT] = {0};

   for (uint32_t element = 0; element < declared->descriptorCount; element++) {
      if (element < MAX_DISTINCT)
         distinct[element] = make_resource(round, binding, declared->descriptorType, element);
      const struct resource *resource = distinct[element % MAX_DISTINCT];

      const VkWriteDescriptorSet write = {
         .sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
         .dstSet = round->sets[set],
         .dstBinding = declared->binding,
         .dstArrayElement = element,
         .descriptorCount = 1,
         .descriptorType = declared->descriptorType,
         .pImageInfo = &(VkDescriptorImageInfo){round->samplers[sampler], resource->view,
                                                VK_IMAGE_LAYOUT_GENERAL},
         .pBufferInfo = &(VkDescriptorBufferInfo){resource->buffer, 0, VK_WHOLE_SIZE},
         .pTexelBufferView = &resource->buffer_view,
      };
      vkUpdateDescriptorSets(round->gpu->device, 1, &write, 0, NULL);
   }
}

static void
make_samplers(struct round *round)
{
   for (size_t i = 0; i < COUNT(round->samplers); i++) {
      const bool is_linear = i != SAMPLER_NEAREST;
      const VkSamplerCreateInfo info = {
         .sType = VK_STRUCTURE_TYPE_SAMPLER_CREATE_INFO,
         .magFilter = is_linear ? VK_FILTER_LINEAR : VK_FILTER_NEAREST,
         .minFilter = is_linear ? VK_FILTER_LINEAR : VK_FILTER_NEAREST,
         .mipmapMode = is_linear ? VK_SAMPLER_MIPMAP_MODE_LINEAR : VK_SAMPLER_MIPMAP_MODE_NEAREST,
         .compareEnable = i == SAMPLER_SHADOW,
         .compareOp = VK_COMPARE_OP_LESS_OR_EQUAL,
         .maxLod = VK_LOD_CLAMP_NONE,
      };
      REQUIRE(vkCreateSampler(round->gpu->device, &info, NULL, &round->samplers[i]));
   }
}

static void
make_descriptors(struct round *round)
{
   const struct request *request = round->request;
   VkDescriptorPoolSize sizes[NUM_DESCRIPTOR_TYPES];
   for (int type = 0; type < NUM_DESCRIPTOR_TYPES; type++)
      sizes[type] = (VkDescriptorPoolSize){(VkDescriptorType)type, 1};
   for (uint32_t set = 0; set < request->num_sets; set++) {
      for (uint32_t i = 0; i < request->sets[set].num_bindings; i++) {
         const VkDescriptorSetLayoutBinding *declared = &request->sets[set].bindings[i];
         sizes[declared->descriptorType].descriptorCount += declared->descriptorCount;
      }
   }

   const VkDescriptorPoolCreateInfo pool = {
      .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
      .maxSets = request->num_sets,
      .poolSizeCount = NUM_DESCRIPTOR_TYPES,
      .pPoolSizes = sizes,
   };
   REQUIRE(vkCreateDescriptorPool(round->gpu->device, &pool, NULL, &round->pool));
   const VkDescriptorSetAllocateInfo sets = {
      .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO,
      .descriptorPool = round->pool,
      .descriptorSetCount = request->num_sets,
      .pSetLayouts = round->pipeline->sets,
   };
   REQUIRE(vkAllocateDescriptorSets(round->gpu->device, &sets, round->sets));

   make_samplers(round);
   for (uint32_t set = 0; set < request->num_sets; set++) {
      for (uint32_t i = 0; i < request->sets[set].num_bindings; i++)
         write_binding(round, set, &request->sets[set].bindings[i]);
   }
}

/* Vulkan lists each width of 32-bit formats as unsigned, signed and then float. */
static enum scalar
scalar_of(VkFormat format)
{
   return (enum scalar[]){SCALAR_UINT, SCALAR_INT, SCALAR_FLOAT}[(format - VK_FORMAT_R32_UINT) % 3];
}

static void
make_vertices(struct round *round)
{
   const size_t count = round->request->num_attributes;
   const struct block block =
      make_block((round->num_vertices * count + 1) * PIPELINE_ATTRIBUTE_BYTES);

   for (size_t i = 0; i < count; i++) {
      const VkVertexInputAttributeDescription *attribute = &round->request->attributes[i];
      const struct shape shape = {scalar_of(attribute->format), sizeof(float), 1, 4};
      struct stream stream = stream_for(round, REQUEST_MAX_SETS, attribute->location, 0);
      for (size_t vertex = 0; vertex < round->num_vertices; vertex++)
         next_attribute(&stream, &shape,
                        block.data + (vertex * count + i) * PIPELINE_ATTRIBUTE_BYTES);
   }
   round->vertices = keep(round, make_buffer(round->gpu, block, VK_BUFFER_USAGE_VERTEX_BUFFER_BIT,
                                             VK_FORMAT_UNDEFINED));
}

static VkImageView
make_target(struct round *round, char *name, VkFormat format)
{
   static const struct texels targets[] = {
      {.format = VK_FORMAT_R8G8B8A8_UNORM, .bytes = 1, .channels = 4, .element = "uint8"},
      {.format = VK_FORMAT_R32G32B32A32_UINT, .bytes = 4, .channels = 4, .element = "uint32"},
      {.format = VK_FORMAT_R32G32B32A32_SINT, .bytes = 4, .channels = 4, .element = "int32"},
      {.format = VK_FORMAT_R32G32B32A32_SFLOAT, .bytes = 4, .channels = 4, .element = "float32"},
      {.format = PIPELINE_DEPTH_FORMAT, .bytes = 2, .channels = 1, .element = "uint16"},
   };
   const struct texels *target = targets;
   while (target < &targets[COUNT(targets) - 1] && target->format != format)
      target++;
   struct texels texels = *target;
   texels.view_type = VK_IMAGE_VIEW_TYPE_2D;

   const struct block block =
      make_block(count_texels(texels.view_type, round->size, 1) * texels.bytes * texels.channels);
   memset(block.data, UNWRITTEN_BYTE, block.size);
   struct resource *resource =
      keep(round,
           make_image(round->gpu, block, &texels, round->size, 1,
                      format == PIPELINE_DEPTH_FORMAT ? VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT
                                                      : VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT));
   resource->name = name;
   resource->role = OUTPUT_PIXELS;
   resource->format = (struct output_format){target->element, round->size, texels.channels};
   return resource->view;
}

static void
make_framebuffer(struct round *round)
{
   const struct request *request = round->request;
   VkImageView views[2 * REQUEST_MAX_ATTACHMENTS + 1];
   uint32_t count = 0;
   for (uint32_t i = 0; i < request->colours.count; i++) {
      if (request->colours.formats[i] != VK_FORMAT_UNDEFINED)
         views[count++] =
            make_target(round, format_text("colour %u", i), request->colours.formats[i]);
   }
   for (uint32_t i = 0; i < request->inputs.count; i++) {
      if (request->inputs.formats[i] != VK_FORMAT_UNDEFINED)
         views[count++] = round->inputs[i];
   }
   views[count++] = make_target(round, format_text("depth"), PIPELINE_DEPTH_FORMAT);

   const VkFramebufferCreateInfo info = {
      .sType = VK_STRUCTURE_TYPE_FRAMEBUFFER_CREATE_INFO,
      .renderPass = round->pipeline->pass,
      .attachmentCount = count,
      .pAttachments = views,
      .width = round->size,
      .height = round->size,
      .layers = 1,
   };
   REQUIRE(vkCreateFramebuffer(round->gpu->device, &info, NULL, &round->framebuffer));
}

void
round_begin(struct round *round)
{
   if (round->request->num_sets)
      make_descriptors(round);
   if (round->request->push_bytes)
      round->push = fill_members(round, plan_find(round->plan, PLAN_PUSH_SET, 0), 0);
   if (round->pipeline->pass) {
      make_vertices(round);
      make_framebuffer(round);
   }
   gpu_barrier(round->gpu);
}

static void
record_draws(const struct round *round, unsigned repeats)
{
   VkCommandBuffer commands = round->gpu->commands;
   const VkRenderPassBeginInfo begin = {
      .sType = VK_STRUCTURE_TYPE_RENDER_PASS_BEGIN_INFO,
      .renderPass = round->pipeline->pass,
      .framebuffer = round->framebuffer,
      .renderArea = {.extent = {round->size, round->size}},
   };
   VkViewport viewport = {.width = (float)round->size, .height = (float)round->size, .maxDepth = 1};
   if (!shows_back_faces(round->number)) {
      viewport.y = viewport.height;
      viewport.height = -viewport.height;
   }

   vkCmdBeginRenderPass(commands, &begin, VK_SUBPASS_CONTENTS_INLINE);
   vkCmdSetViewport(commands, 0, 1, &viewport);
   vkCmdSetScissor(commands, 0, 1, &begin.renderArea);
   vkCmdBindVertexBuffers(commands, 0, 1, &round->vertices->buffer, &(VkDeviceSize){0});
   for (unsigned i = 0; i < repeats; i++)
      vkCmdDraw(commands, round->num_vertices, 1, 0, 0);
   vkCmdEndRenderPass(commands);
}

/* Groups lie along x alone: a shader that indexes by x would otherwise race with itself. */
void
round_submit(const struct round *round, unsigned repeats)
{
   VkCommandBuffer commands = round->gpu->commands;
   const struct request *request = round->request;
   const struct pipeline *pipeline = round->pipeline;
   const VkPipelineBindPoint point =
      pipeline->pass ? VK_PIPELINE_BIND_POINT_GRAPHICS : VK_PIPELINE_BIND_POINT_COMPUTE;

   vkCmdBindPipeline(commands, point, pipeline->handle);
   if (request->num_sets)
      vkCmdBindDescriptorSets(commands, point, pipeline->layout, 0, request->num_sets, round->sets,
                              0, NULL);
   if (request->push_bytes)
      vkCmdPushConstants(commands, pipeline->layout, request->stage_bits, 0, request->push_bytes,
                         round->push.data);

   if (pipeline->pass)
      record_draws(round, repeats);
   for (unsigned i = 0; !pipeline->pass && i < repeats; i++) {
      vkCmdDispatch(commands, round->num_groups, 1, 1);
      gpu_barrier(round->gpu);
   }
   gpu_finish(round->gpu);
}

void
round_send_outputs(const struct round *round, const char *pass)
{
   for (const struct resource *r = round->resources; r; r = r->next) {
      if (r->name && r->image)
         vkCmdCopyImageToBuffer(round->gpu->commands, r->image, VK_IMAGE_LAYOUT_GENERAL, r->buffer,
                                1, &r->first_level);
   }
   gpu_finish(round->gpu);

   for (const struct resource *r = round->resources; r; r = r->next) {
      const struct output_label label = {pass, r->name, round->number, r->role};
      if (r->name && r->format.element)
         send_output(&label, r->format, r->contents.data, r->mapped, r->contents.size);
      else if (r->name)
         send_buffer(&label, r->contents.float_sizes, r->contents.data, r->mapped,
                     r->contents.size);
   }
}

void
round_end(struct round *round)
{
   VkDevice device = round->gpu->device;
   vkDestroyFramebuffer(device, round->framebuffer, NULL);
   vkDestroyDescriptorPool(device, round->pool, NULL);
   for (size_t i = 0; i < COUNT(round->samplers); i++)
      vkDestroySampler(device, round->samplers[i], NULL);
   while (round->resources) {
      struct resource *resource = round->resources;
      round->resources = resource->next;
      destroy_resource(round->gpu, resource);
   }
   free(round->push.data);
   free(round->push.float_sizes);
}
