/* SPDX-License-Identifier: MIT */

/* Every image stays in the general layout. */

#include "vulkan_draw.h"

#include <stdlib.h>
#include <string.h>

struct resource *
make_buffer(const struct gpu *gpu, struct block contents, VkBufferUsageFlags usage,
            VkFormat texel_format)
{
   struct resource *resource = allocate(sizeof(*resource));
   resource->contents = contents;
   const VkBufferCreateInfo info = {
      .sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
      .size = contents.size,
      .usage = usage,
   };
   REQUIRE(vkCreateBuffer(gpu->device, &info, NULL, &resource->buffer));

   VkMemoryRequirements needs;
   void *mapped;
   vkGetBufferMemoryRequirements(gpu->device, resource->buffer, &needs);
   resource->buffer_memory = gpu_allocate(gpu, needs, true);
   REQUIRE(vkBindBufferMemory(gpu->device, resource->buffer, resource->buffer_memory, 0));
   REQUIRE(vkMapMemory(gpu->device, resource->buffer_memory, 0, VK_WHOLE_SIZE, 0, &mapped));
   resource->mapped = memcpy(mapped, contents.data, contents.size);

   const VkBufferViewCreateInfo view = {
      .sType = VK_STRUCTURE_TYPE_BUFFER_VIEW_CREATE_INFO,
      .buffer = resource->buffer,
      .format = texel_format,
      .range = VK_WHOLE_SIZE,
   };
   if (texel_format != VK_FORMAT_UNDEFINED)
      REQUIRE(vkCreateBufferView(gpu->device, &view, NULL, &resource->buffer_view));
   return resource;
}

static VkImageType
image_type(VkImageViewType type)
{
   if (type == VK_IMAGE_VIEW_TYPE_1D || type == VK_IMAGE_VIEW_TYPE_1D_ARRAY)
      return VK_IMAGE_TYPE_1D;
   return type == VK_IMAGE_VIEW_TYPE_3D ? VK_IMAGE_TYPE_3D : VK_IMAGE_TYPE_2D;
}

static bool
is_cube(VkImageViewType type)
{
   return type == VK_IMAGE_VIEW_TYPE_CUBE || type == VK_IMAGE_VIEW_TYPE_CUBE_ARRAY;
}

/* All of the copy but its place in the buffer and its aspect. */
static VkBufferImageCopy
whole_level(VkImageViewType type, uint32_t size, uint32_t level)
{
   const uint32_t width = size >> level, depth = NUM_LAYERS >> level;
   const uint32_t layers = type >= VK_IMAGE_VIEW_TYPE_1D_ARRAY ? NUM_LAYERS : 1;
   return (VkBufferImageCopy){
      .imageSubresource = {.mipLevel = level,
                           .layerCount = layers * (is_cube(type) ? NUM_FACES : 1)},
      .imageExtent = {width, image_type(type) == VK_IMAGE_TYPE_1D ? 1 : width,
                      type == VK_IMAGE_VIEW_TYPE_3D && depth ? depth : 1},
   };
}

/* Each level starts at a multiple of four texels, since a copy of depths must be aligned. */
size_t
count_texels(VkImageViewType type, uint32_t size, uint32_t levels)
{
   size_t count = 0;
   for (uint32_t level = 0; level < levels; level++) {
      const VkBufferImageCopy copy = whole_level(type, size, level);
      count += (size_t)copy.imageExtent.width * copy.imageExtent.height * copy.imageExtent.depth *
               copy.imageSubresource.layerCount;
      count = (count + 3) / 4 * 4;
   }
   return count;
}

static void
upload(const struct gpu *gpu, struct resource *resource, const struct texels *texels, uint32_t size,
       VkImageSubresourceRange all)
{
   const VkImageMemoryBarrier barrier = {
      .sType = VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
      .dstAccessMask = VK_ACCESS_TRANSFER_WRITE_BIT,
      .newLayout = VK_IMAGE_LAYOUT_GENERAL,
      .image = resource->image,
      .subresourceRange = all,
   };
   vkCmdPipelineBarrier(gpu->commands, VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT,
                        VK_PIPELINE_STAGE_TRANSFER_BIT, 0, 0, NULL, 0, NULL, 1, &barrier);

   for (uint32_t level = 0; level < all.levelCount; level++) {
      VkBufferImageCopy copy = whole_level(texels->view_type, size, level);
      copy.bufferOffset =
         count_texels(texels->view_type, size, level) * texels->bytes * texels->channels;
      copy.imageSubresource.aspectMask = all.aspectMask;
      vkCmdCopyBufferToImage(gpu->commands, resource->buffer, resource->image,
                             VK_IMAGE_LAYOUT_GENERAL, 1, &copy);
      if (level == 0)
         resource->first_level = copy;
   }
}

struct resource *
make_image(const struct gpu *gpu, struct block contents, const struct texels *texels, uint32_t size,
           uint32_t levels, VkImageUsageFlags usage)
{
   const VkBufferImageCopy first = whole_level(texels->view_type, size, 0);
   const VkImageCreateInfo info = {
      .sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
      .flags = is_cube(texels->view_type) ? VK_IMAGE_CREATE_CUBE_COMPATIBLE_BIT : 0,
      .imageType = image_type(texels->view_type),
      .format = texels->format,
      .extent = first.imageExtent,
      .mipLevels = levels,
      .arrayLayers = first.imageSubresource.layerCount,
      .samples = VK_SAMPLE_COUNT_1_BIT,
      .usage = usage | VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT,
   };
   if (vkGetPhysicalDeviceImageFormatProperties(gpu->physical, info.format, info.imageType,
                                                info.tiling, info.usage, info.flags,
                                                &(VkImageFormatProperties){0}) != VK_SUCCESS)
      skip_for_lack(format_text("images of VkFormat %d", info.format));

   struct resource *resource = make_buffer(
      gpu, contents, VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT,
      VK_FORMAT_UNDEFINED);
   VkMemoryRequirements needs;
   REQUIRE(vkCreateImage(gpu->device, &info, NULL, &resource->image));
   vkGetImageMemoryRequirements(gpu->device, resource->image, &needs);
   resource->image_memory = gpu_allocate(gpu, needs, false);
   REQUIRE(vkBindImageMemory(gpu->device, resource->image, resource->image_memory, 0));

   const VkImageViewCreateInfo view = {
      .sType = VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO,
      .image = resource->image,
      .viewType = texels->view_type,
      .format = info.format,
      .subresourceRange =
         {
            .aspectMask = info.format == PIPELINE_DEPTH_FORMAT ? VK_IMAGE_ASPECT_DEPTH_BIT
                                                               : VK_IMAGE_ASPECT_COLOR_BIT,
            .levelCount = levels,
            .layerCount = info.arrayLayers,
         },
   };
   REQUIRE(vkCreateImageView(gpu->device, &view, NULL, &resource->view));
   upload(gpu, resource, texels, size, view.subresourceRange);
   return resource;
}

void
destroy_resource(const struct gpu *gpu, struct resource *resource)
{
   vkDestroyImageView(gpu->device, resource->view, NULL);
   vkDestroyImage(gpu->device, resource->image, NULL);
   vkDestroyBufferView(gpu->device, resource->buffer_view, NULL);
   vkDestroyBuffer(gpu->device, resource->buffer, NULL);
   vkFreeMemory(gpu->device, resource->image_memory, NULL);
   vkFreeMemory(gpu->device, resource->buffer_memory, NULL);
   free(resource->contents.data);
   free(resource->contents.float_sizes);
   free(resource->name);
   free(resource);
}
