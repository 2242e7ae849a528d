/* SPDX-License-Identifier: MIT */

#include "instance.h"

#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "pipeline.h"

#define MAX_LACK 256
#define MAX_GPUS 16

static lack_listener hear_lack;

/* Mesa only warns of a capability that the GPU lacks, and goes on to compile what it cannot. There
 * is no way to stop it from here but to leave. Narrow integers are let through: shaders declare
 * them to unpack and convert, which v3dv can do.
 */
static VKAPI_ATTR VkBool32 VKAPI_CALL
hear_driver(VkDebugUtilsMessageSeverityFlagBitsEXT severity, VkDebugUtilsMessageTypeFlagsEXT types,
            const VkDebugUtilsMessengerCallbackDataEXT *message, void *data)
{
   (void)types, (void)data;
   static const char mark[] = " SPIR-V capability: ", prefix[] = "SpvCapability";

   const char *name = strstr(message->pMessage, mark);
   if (name) {
      name += strlen(mark);
      name += strncmp(name, prefix, strlen(prefix)) == 0 ? strlen(prefix) : 0;
      char lack[MAX_LACK];
      snprintf(lack, sizeof(lack), "the SPIR-V capability %.*s", (int)strcspn(name, " \n"), name);
      hear_lack(lack, strncmp(name, "Int8", 4) != 0 && strncmp(name, "Int16", 5) != 0);
      return VK_FALSE;
   }

   if (severity == VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT)
      fprintf(stderr, "%s\n", message->pMessage);
   return VK_FALSE;
}

static VkInstance
create_instance(void)
{
   /* Every pipeline is to be compiled, and by the driver alone. */
   setenv("MESA_SHADER_CACHE_DISABLE", "true", 1);
   setenv("V3DV_ENABLE_PIPELINE_CACHE", "off", 1);
   setenv("VK_LOADER_LAYERS_DISABLE", "~implicit~", 1);

   const VkApplicationInfo application = {
      .sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
      .pEngineName = "mesa-sched",
      .apiVersion = VK_API_VERSION_1_3,
   };
   const VkInstanceCreateInfo info = {
      .sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
      .pApplicationInfo = &application,
      .enabledExtensionCount = 1,
      .ppEnabledExtensionNames = &(const char *){VK_EXT_DEBUG_UTILS_EXTENSION_NAME},
   };
   VkInstance instance;
   REQUIRE(vkCreateInstance(&info, NULL, &instance));

   const VkDebugUtilsMessengerCreateInfoEXT listener = {
      .sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_MESSENGER_CREATE_INFO_EXT,
      .messageSeverity = VK_DEBUG_UTILS_MESSAGE_SEVERITY_WARNING_BIT_EXT |
                         VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT,
      .messageType = VK_DEBUG_UTILS_MESSAGE_TYPE_GENERAL_BIT_EXT |
                     VK_DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT,
      .pfnUserCallback = hear_driver,
   };
   const PFN_vkCreateDebugUtilsMessengerEXT create_messenger =
      (PFN_vkCreateDebugUtilsMessengerEXT)vkGetInstanceProcAddr(instance,
                                                                "vkCreateDebugUtilsMessengerEXT");
   VkDebugUtilsMessengerEXT messenger;
   REQUIRE(create_messenger(instance, &listener, NULL, &messenger));
   return instance;
}

VkPhysicalDevice
instance_choose_gpu(lack_listener on_lack, VkPhysicalDeviceProperties *properties,
                    VkPhysicalDeviceDriverProperties *driver)
{
   hear_lack = on_lack;
   uint32_t count = MAX_GPUS;
   VkPhysicalDevice all[MAX_GPUS];
   if (vkEnumeratePhysicalDevices(create_instance(), &count, all) < 0 || !count)
      errx(2, "there is no Vulkan device");

   driver->sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DRIVER_PROPERTIES;
   VkPhysicalDeviceProperties2 both = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2,
                                       .pNext = driver};
   for (uint32_t i = 0;; i++) {
      vkGetPhysicalDeviceProperties2(all[i], &both);
      *properties = both.properties;
      if (properties->deviceType != VK_PHYSICAL_DEVICE_TYPE_CPU || i + 1 == count)
         return all[i];
   }
}

VkDevice
instance_create_device(VkPhysicalDevice gpu, const VkPhysicalDeviceFeatures2 *features,
                       const char *extension)
{
   const VkDeviceQueueCreateInfo queue = {
      .sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
      .queueCount = 1,
      .pQueuePriorities = &(float){1},
   };
   const VkDeviceCreateInfo info = {
      .sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
      .pNext = features,
      .queueCreateInfoCount = 1,
      .pQueueCreateInfos = &queue,
      .enabledExtensionCount = extension != NULL,
      .ppEnabledExtensionNames = &extension,
   };
   VkDevice device;
   REQUIRE(vkCreateDevice(gpu, &info, NULL, &device));
   return device;
}
