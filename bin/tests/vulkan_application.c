/* SPDX-License-Identifier: MIT */

/* Makes two pipelines of the compute shader on stdin, with its constants 0 and 1 as (7, true) and
 * (9, false). The first is dispatched 6 times, through a secondary command buffer, and the second
 * never.
 */

#include <assert.h>
#include <stdio.h>
#include <vulkan/vulkan.h>

#define INFO(type, name, ...)                                                                      \
   &(Vk##type)                                                                                     \
   {                                                                                               \
      .sType = VK_STRUCTURE_TYPE_##name, __VA_ARGS__                                               \
   }

int
main(void)
{
   static uint32_t code[4096];
   const size_t size = fread(code, 1, sizeof(code), stdin);

   VkInstance instance;
   VkPhysicalDevice gpu;
   VkDevice device;
   VkQueue queue;
   assert(!vkCreateInstance(INFO(InstanceCreateInfo, INSTANCE_CREATE_INFO), NULL, &instance));
   assert(!vkEnumeratePhysicalDevices(instance, &(uint32_t){1}, &gpu));
   assert(!vkCreateDevice(
      gpu,
      INFO(DeviceCreateInfo, DEVICE_CREATE_INFO, .queueCreateInfoCount = 1,
           .pQueueCreateInfos = INFO(DeviceQueueCreateInfo, DEVICE_QUEUE_CREATE_INFO,
                                     .queueCount = 1, .pQueuePriorities = &(float){1})),
      NULL, &device));
   vkGetDeviceQueue(device, 0, 0, &queue);

   VkShaderModule module;
   VkPipelineLayout layout;
   vkCreateShaderModule(
      device,
      INFO(ShaderModuleCreateInfo, SHADER_MODULE_CREATE_INFO, .codeSize = size, .pCode = code),
      NULL, &module);
   vkCreatePipelineLayout(device, INFO(PipelineLayoutCreateInfo, PIPELINE_LAYOUT_CREATE_INFO), NULL,
                          &layout);

   const uint32_t values[2][2] = {{7, VK_TRUE}, {9, VK_FALSE}};
   const VkSpecializationMapEntry entries[] = {{0, 0, 4}, {1, 4, 4}};
   const VkSpecializationInfo constants[] = {{2, entries, 8, values[0]},
                                             {2, entries, 8, values[1]}};
   VkComputePipelineCreateInfo infos[2];
   VkPipeline pipelines[2];
   for (int i = 0; i < 2; i++) {
      infos[i] =
         *INFO(ComputePipelineCreateInfo, COMPUTE_PIPELINE_CREATE_INFO, .layout = layout,
               .stage = *INFO(PipelineShaderStageCreateInfo, PIPELINE_SHADER_STAGE_CREATE_INFO,
                              .stage = VK_SHADER_STAGE_COMPUTE_BIT, .module = module,
                              .pName = "main", .pSpecializationInfo = &constants[i]));
   }
   assert(!vkCreateComputePipelines(device, VK_NULL_HANDLE, 2, infos, NULL, pipelines));

   VkCommandPool pool;
   VkCommandBuffer commands[2];
   vkCreateCommandPool(device, INFO(CommandPoolCreateInfo, COMMAND_POOL_CREATE_INFO), NULL, &pool);
   for (int level = 0; level < 2; level++) {
      vkAllocateCommandBuffers(device,
                               INFO(CommandBufferAllocateInfo, COMMAND_BUFFER_ALLOCATE_INFO,
                                    .commandPool = pool, .level = level, .commandBufferCount = 1),
                               &commands[level]);
      vkBeginCommandBuffer(commands[level],
                           INFO(CommandBufferBeginInfo, COMMAND_BUFFER_BEGIN_INFO,
                                .pInheritanceInfo = INFO(CommandBufferInheritanceInfo,
                                                         COMMAND_BUFFER_INHERITANCE_INFO)));
   }
   vkCmdBindPipeline(commands[1], VK_PIPELINE_BIND_POINT_COMPUTE, pipelines[0]);
   vkCmdDispatch(commands[1], 1, 1, 1);
   vkCmdDispatch(commands[1], 1, 1, 1);
   vkEndCommandBuffer(commands[1]);
   vkCmdExecuteCommands(commands[0], 1, &commands[1]);
   vkEndCommandBuffer(commands[0]);

   for (int i = 0; i < 3; i++) {
      assert(!vkQueueSubmit(
         queue, 1,
         INFO(SubmitInfo, SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = commands),
         VK_NULL_HANDLE));
      assert(!vkQueueWaitIdle(queue));
   }
   vkDestroyCommandPool(device, pool, NULL);
   vkDestroyDevice(device, NULL);
   return 0;
}
