/* SPDX-License-Identifier: MIT */

/* Creates one Vulkan pipeline on the first device, from COMPUTE.spv or from VERTEX.spv and
 * FRAGMENT.spv. Every pipeline gets the same layout, so the shaders' bindings must lie in the
 * ranges below.
 */

#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#include <vulkan/vulkan.h>

#define REQUIRE(call) require(call, #call)

enum {
   FIRST_UNIFORM_BUFFER = 16, /* the bindings below it are samplers */
   FIRST_STORAGE_BUFFER = 20,
   FIRST_STORAGE_IMAGE = 28,
   BINDINGS = 32,
   ATTRIBUTES = 16,
   ATTRIBUTE_BYTES = 16,
   COLOUR_ATTACHMENTS = 2,
};

static void
require(VkResult result, const char *call)
{
   if (result < 0)
      errx(1, "%s gave VkResult %d", call, result);
}

static VkDevice
create_device(VkInstance instance)
{
   uint32_t count = 1;
   VkPhysicalDevice gpu;
   REQUIRE(vkEnumeratePhysicalDevices(instance, &count, &gpu));
   if (!count)
      errx(1, "there is no Vulkan device");

   VkPhysicalDeviceProperties properties;
   vkGetPhysicalDeviceProperties(gpu, &properties);
   printf("device: %s\n", properties.deviceName);

   const float priority = 1;
   const VkDeviceQueueCreateInfo queue = {
      .sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
      .queueCount = 1,
      .pQueuePriorities = &priority,
   };
   const VkDeviceCreateInfo info = {
      .sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
      .queueCreateInfoCount = 1,
      .pQueueCreateInfos = &queue,
   };
   VkPhysicalDeviceDriverProperties driver = {
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DRIVER_PROPERTIES,
   };
   VkPhysicalDeviceProperties2 properties = {
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2,
      .pNext = &driver,
   };
   vkGetPhysicalDeviceProperties2(gpu, &properties);
   fprintf(stderr, "driver: %s\npipeline cache: ", driver.driverInfo);
   for (unsigned i = 0; i < VK_UUID_SIZE; i++)
      fprintf(stderr, "%02x", properties.properties.pipelineCacheUUID[i]);
   fputc('\n', stderr);

   VkDevice device;
   REQUIRE(vkCreateDevice(gpu, &info, NULL, &device));
   return device;
}

static VkPipelineShaderStageCreateInfo
load_stage(VkDevice device, const char *path, VkShaderStageFlagBits stage)
{
   struct stat status;
   const int file = open(path, O_RDONLY);
   if (file < 0 || fstat(file, &status))
      err(1, "%s", path);
   void *code = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, file, 0);
   if (code == MAP_FAILED)
      err(1, "%s", path);

   const VkShaderModuleCreateInfo module = {
      .sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
      .codeSize = (size_t)status.st_size,
      .pCode = code,
   };
   VkPipelineShaderStageCreateInfo info = {
      .sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
      .stage = stage,
      .pName = "main",
   };
   REQUIRE(vkCreateShaderModule(device, &module, NULL, &info.module));
   munmap(code, module.codeSize);
   close(file);
   return info;
}

static VkPipelineLayout
create_layout(VkDevice device)
{
   VkDescriptorSetLayoutBinding bindings[BINDINGS];
   for (uint32_t i = 0; i < BINDINGS; i++) {
      bindings[i] = (VkDescriptorSetLayoutBinding){
         .binding = i,
         .descriptorType = i >= FIRST_STORAGE_IMAGE    ? VK_DESCRIPTOR_TYPE_STORAGE_IMAGE
                           : i >= FIRST_STORAGE_BUFFER ? VK_DESCRIPTOR_TYPE_STORAGE_BUFFER
                           : i >= FIRST_UNIFORM_BUFFER ? VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER
                                                       : VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER,
         .descriptorCount = 1,
         .stageFlags = VK_SHADER_STAGE_ALL,
      };
   }
   const VkDescriptorSetLayoutCreateInfo set_info = {
      .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
      .bindingCount = BINDINGS,
      .pBindings = bindings,
   };
   VkDescriptorSetLayout set;
   REQUIRE(vkCreateDescriptorSetLayout(device, &set_info, NULL, &set));

   const VkPipelineLayoutCreateInfo info = {
      .sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
      .setLayoutCount = 1,
      .pSetLayouts = &set,
   };
   VkPipelineLayout layout;
   REQUIRE(vkCreatePipelineLayout(device, &info, NULL, &layout));
   return layout;
}

static VkRenderPass
create_render_pass(VkDevice device)
{
   VkAttachmentDescription attachments[COLOUR_ATTACHMENTS];
   VkAttachmentReference references[COLOUR_ATTACHMENTS];
   for (uint32_t i = 0; i < COLOUR_ATTACHMENTS; i++) {
      attachments[i] = (VkAttachmentDescription){
         .format = VK_FORMAT_R8G8B8A8_UNORM,
         .samples = VK_SAMPLE_COUNT_1_BIT,
         .initialLayout = VK_IMAGE_LAYOUT_GENERAL,
         .finalLayout = VK_IMAGE_LAYOUT_GENERAL,
      };
      references[i] = (VkAttachmentReference){i, VK_IMAGE_LAYOUT_GENERAL};
   }
   const VkSubpassDescription subpass = {
      .colorAttachmentCount = COLOUR_ATTACHMENTS,
      .pColorAttachments = references,
   };
   const VkRenderPassCreateInfo info = {
      .sType = VK_STRUCTURE_TYPE_RENDER_PASS_CREATE_INFO,
      .attachmentCount = COLOUR_ATTACHMENTS,
      .pAttachments = attachments,
      .subpassCount = 1,
      .pSubpasses = &subpass,
   };
   VkRenderPass pass;
   REQUIRE(vkCreateRenderPass(device, &info, NULL, &pass));
   return pass;
}

static void
create_graphics_pipeline(VkDevice device, const char *vertex, const char *fragment)
{
   VkVertexInputAttributeDescription attributes[ATTRIBUTES];
   for (uint32_t i = 0; i < ATTRIBUTES; i++) {
      attributes[i] = (VkVertexInputAttributeDescription){
         .location = i,
         .format = VK_FORMAT_R32G32B32A32_SFLOAT,
         .offset = i * ATTRIBUTE_BYTES,
      };
   }
   VkPipelineColorBlendAttachmentState blends[COLOUR_ATTACHMENTS];
   for (uint32_t i = 0; i < COLOUR_ATTACHMENTS; i++)
      blends[i] = (VkPipelineColorBlendAttachmentState){.colorWriteMask = 0xf};

   const VkPipelineShaderStageCreateInfo stages[] = {
      load_stage(device, vertex, VK_SHADER_STAGE_VERTEX_BIT),
      load_stage(device, fragment, VK_SHADER_STAGE_FRAGMENT_BIT),
   };
   const VkVertexInputBindingDescription buffer = {.stride = ATTRIBUTES * ATTRIBUTE_BYTES};
   const VkPipelineVertexInputStateCreateInfo input = {
      .sType = VK_STRUCTURE_TYPE_PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO,
      .vertexBindingDescriptionCount = 1,
      .pVertexBindingDescriptions = &buffer,
      .vertexAttributeDescriptionCount = ATTRIBUTES,
      .pVertexAttributeDescriptions = attributes,
   };
   const VkPipelineInputAssemblyStateCreateInfo assembly = {
      .sType = VK_STRUCTURE_TYPE_PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO,
      .topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST,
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
      .attachmentCount = COLOUR_ATTACHMENTS,
      .pAttachments = blends,
   };
   const VkGraphicsPipelineCreateInfo info = {
      .sType = VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO,
      .stageCount = 2,
      .pStages = stages,
      .pVertexInputState = &input,
      .pInputAssemblyState = &assembly,
      .pViewportState = &viewport,
      .pRasterizationState = &raster,
      .pMultisampleState = &samples,
      .pColorBlendState = &blend,
      .layout = create_layout(device),
      .renderPass = create_render_pass(device),
   };
   VkPipeline pipeline;
   REQUIRE(vkCreateGraphicsPipelines(device, VK_NULL_HANDLE, 1, &info, NULL, &pipeline));
}

static void
create_compute_pipeline(VkDevice device, const char *path)
{
   const VkComputePipelineCreateInfo info = {
      .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
      .stage = load_stage(device, path, VK_SHADER_STAGE_COMPUTE_BIT),
      .layout = create_layout(device),
   };
   VkPipeline pipeline;
   REQUIRE(vkCreateComputePipelines(device, VK_NULL_HANDLE, 1, &info, NULL, &pipeline));
}

int
main(int argc, char **argv)
{
   if (argc != 2 && argc != 3)
      errx(2, "give COMPUTE.spv, or VERTEX.spv and FRAGMENT.spv");

   const VkApplicationInfo application = {
      .sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
      .pEngineName = "mesa-sched",
      .apiVersion = VK_API_VERSION_1_2,
   };
   const VkInstanceCreateInfo info = {
      .sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
      .pApplicationInfo = &application,
   };
   VkInstance instance;
   REQUIRE(vkCreateInstance(&info, NULL, &instance));
   VkDevice device = create_device(instance);

   /* A driver may compile shaders of its own while it makes the device. */
   fputs("creating the pipeline\n", stderr);
   if (argc == 2)
      create_compute_pipeline(device, argv[1]);
   else
      create_graphics_pipeline(device, argv[1], argv[2]);
   return 0;
}
