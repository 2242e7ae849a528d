/* SPDX-License-Identifier: MIT */

/* Sends a pipeline's records "executable" and "statistic". */

#ifndef VULKAN_EXECUTABLES_H
#define VULKAN_EXECUTABLES_H

#include <inttypes.h>

#include "../serve.h"
#include "pipeline.h"

#define MAX_EXECUTABLES 16
#define MAX_STATISTICS  64

struct executable_queries {
   VkDevice device;
   PFN_vkGetPipelineExecutablePropertiesKHR get_executables;
   PFN_vkGetPipelineExecutableStatisticsKHR get_statistics;
   uint32_t narrow_subgroup; /* its size, or 0 if that is not known */
};

static inline void
send_statistics(const struct executable_queries *queries, VkPipeline pipeline, uint32_t executable)
{
   const VkPipelineExecutableInfoKHR info = {
      .sType = VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_INFO_KHR,
      .pipeline = pipeline,
      .executableIndex = executable,
   };
   uint32_t count = MAX_STATISTICS;
   VkPipelineExecutableStatisticKHR statistics[MAX_STATISTICS] = {0};
   for (uint32_t i = 0; i < count; i++)
      statistics[i].sType = VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_STATISTIC_KHR;
   REQUIRE(queries->get_statistics(queries->device, &info, &count, statistics));

   for (uint32_t i = 0; i < count; i++) {
      if (statistics[i].format == VK_PIPELINE_EXECUTABLE_STATISTIC_FORMAT_BOOL32_KHR)
         send_record("statistic", "%u %s", statistics[i].value.b32, statistics[i].name);
      else if (statistics[i].format == VK_PIPELINE_EXECUTABLE_STATISTIC_FORMAT_UINT64_KHR)
         send_record("statistic", "%" PRIu64 " %s", statistics[i].value.u64, statistics[i].name);
   }
}

static inline void
send_executables(const struct executable_queries *queries, VkPipeline pipeline)
{
   const VkPipelineInfoKHR info = {
      .sType = VK_STRUCTURE_TYPE_PIPELINE_INFO_KHR,
      .pipeline = pipeline,
   };
   uint32_t count = MAX_EXECUTABLES;
   VkPipelineExecutablePropertiesKHR executables[MAX_EXECUTABLES] = {0};
   for (uint32_t i = 0; i < count; i++)
      executables[i].sType = VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_PROPERTIES_KHR;
   REQUIRE(queries->get_executables(queries->device, &info, &count, executables));

   for (uint32_t i = 0; i < count; i++) {
      send_record("executable", "%s", executables[i].name);
      send_statistics(queries, pipeline, i);
      if (queries->narrow_subgroup) {
         send_record("statistic", "%d Wide subgroups",
                     executables[i].subgroupSize > queries->narrow_subgroup);
      }
   }
}

#endif
