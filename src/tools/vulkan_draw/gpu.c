/* SPDX-License-Identifier: MIT */

#include "vulkan_draw.h"

#include <stdlib.h>

#include "../common/vulkan/instance.h"

void
skip_for_lack(const char *lack)
{
   send_record("skipped needs %s", lack);
   _Exit(0); /* this may be inside a call to the driver */
}

static void
hear_lack(const char *lack, bool is_fatal)
{
   if (is_fatal)
      skip_for_lack(lack);
}

static void
choose_gpu(struct gpu *gpu)
{
   VkPhysicalDeviceDriverProperties driver = {0};
   gpu->physical = instance_choose_gpu(hear_lack, &gpu->properties, &driver);
   send_record("renderer %s", gpu->properties.deviceName);
   send_record("version %s", driver.driverInfo);
   if (gpu->properties.apiVersion < VK_API_VERSION_1_2)
      skip_for_lack("Vulkan 1.2");
}

/* Every feature but robust access, which changes the code and is for a pipeline to ask for. */
static void
create_device(struct gpu *gpu)
{
   VkPhysicalDeviceVulkan13Features of_1_3 = {
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES,
   };
   VkPhysicalDeviceVulkan12Features of_1_2 = {
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES,
      .pNext = gpu->properties.apiVersion >= VK_API_VERSION_1_3 ? &of_1_3 : NULL,
   };
   VkPhysicalDeviceVulkan11Features of_1_1 = {
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES,
      .pNext = &of_1_2,
   };
   VkPhysicalDeviceFeatures2 all = {
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2,
      .pNext = &of_1_1,
   };
   vkGetPhysicalDeviceFeatures2(gpu->physical, &all);
   all.features.robustBufferAccess = of_1_3.robustImageAccess = VK_FALSE;
   gpu->features = all.features;
   gpu->device = instance_create_device(gpu->physical, &all, NULL);
   vkGetDeviceQueue(gpu->device, 0, 0, &gpu->queue);
}

static void
begin_commands(const struct gpu *gpu)
{
   const VkCommandBufferBeginInfo info = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
   REQUIRE(vkBeginCommandBuffer(gpu->commands, &info));
}

void
gpu_open(struct gpu *gpu)
{
   choose_gpu(gpu);
   create_device(gpu);

   const VkCommandPoolCreateInfo pool = {
      .sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
      .flags = VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT,
   };
   VkCommandBufferAllocateInfo commands = {
      .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
      .commandBufferCount = 1,
   };
   REQUIRE(vkCreateCommandPool(gpu->device, &pool, NULL, &commands.commandPool));
   REQUIRE(vkAllocateCommandBuffers(gpu->device, &commands, &gpu->commands));
   begin_commands(gpu);
}

VkDeviceMemory
gpu_allocate(const struct gpu *gpu, VkMemoryRequirements needs, bool is_mapped)
{
   const VkMemoryPropertyFlags wanted =
      is_mapped ? VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT : 0;
   VkPhysicalDeviceMemoryProperties kinds;
   vkGetPhysicalDeviceMemoryProperties(gpu->physical, &kinds);

   VkMemoryAllocateInfo info = {
      .sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
      .allocationSize = needs.size,
   };
   for (; info.memoryTypeIndex < kinds.memoryTypeCount; info.memoryTypeIndex++) {
      VkDeviceMemory memory;
      if ((needs.memoryTypeBits >> info.memoryTypeIndex & 1) &&
          (kinds.memoryTypes[info.memoryTypeIndex].propertyFlags & wanted) == wanted &&
          vkAllocateMemory(gpu->device, &info, NULL, &memory) == VK_SUCCESS)
         return memory;
   }
   give_up("the driver has no memory for its inputs");
}

void
gpu_barrier(const struct gpu *gpu)
{
   const VkMemoryBarrier barrier = {
      .sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
      .srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
      .dstAccessMask = VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT,
   };
   vkCmdPipelineBarrier(gpu->commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
                        VK_PIPELINE_STAGE_ALL_COMMANDS_BIT | VK_PIPELINE_STAGE_HOST_BIT, 0, 1,
                        &barrier, 0, NULL, 0, NULL);
}

void
gpu_finish(const struct gpu *gpu)
{
   gpu_barrier(gpu);
   REQUIRE(vkEndCommandBuffer(gpu->commands));
   const VkSubmitInfo submit = {
      .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
      .commandBufferCount = 1,
      .pCommandBuffers = &gpu->commands,
   };
   REQUIRE(vkQueueSubmit(gpu->queue, 1, &submit, VK_NULL_HANDLE));
   REQUIRE(vkQueueWaitIdle(gpu->queue));
   begin_commands(gpu);
}
