/* SPDX-License-Identifier: MIT */

#ifndef VULKAN_INSTANCE_H
#define VULKAN_INSTANCE_H

#include <stdbool.h>
#include <vulkan/vulkan.h>

/* Hears that a shader declares what the GPU lacks. If that is fatal, it must end the process. */
typedef void (*lack_listener)(const char *lack, bool is_fatal);

/* In an instance with no caches and no implicit layers. A software device is the last choice. */
VkPhysicalDevice instance_choose_gpu(lack_listener on_lack, VkPhysicalDeviceProperties *properties,
                                     VkPhysicalDeviceDriverProperties *driver);

/* With one queue. `extension` may be NULL. */
VkDevice instance_create_device(VkPhysicalDevice gpu, const VkPhysicalDeviceFeatures2 *features,
                                const char *extension);

#endif
