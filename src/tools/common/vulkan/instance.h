/* SPDX-License-Identifier: MIT */

#ifndef VULKAN_INSTANCE_H
#define VULKAN_INSTANCE_H

#include <stdbool.h>
#include <vulkan/vulkan.h>

/* Hears that a shader declares what the GPU lacks. If that is fatal, it must end the process. */
typedef void (*lack_listener)(const char *lack, bool is_fatal);

/* With no caches and no implicit layers. */
VkInstance instance_create(lack_listener on_lack);

#endif
