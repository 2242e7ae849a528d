/* SPDX-License-Identifier: MIT */

/* The worker of `mesa-sched run --vulkan`: see common/serve.h. Each path is a request, as in
 * common/vulkan/request.h. Its records are:
 *
 *    executable NAME           one of VK_KHR_pipeline_executable_properties
 *    statistic VALUE NAME      of the executable above
 *    lacks TEXT                what the driver does not advertise, and is given all the same
 *    skipped TEXT              what the driver lacks
 *    rejected TEXT             the driver gave no pipeline
 *    leaving                   the process ends after "done"
 */

#include <err.h>
#include <unistd.h>

#include "../common/serve.h"
#include "../common/vulkan/executables.h"
#include "../common/vulkan/instance.h"
#include "../common/vulkan/pipeline.h"

struct runner {
   VkDevice device;
   VkPhysicalDeviceLimits limits;
   VkPhysicalDeviceFeatures features;
   VkPhysicalDeviceSubgroupSizeControlProperties subgroups;
   struct executable_queries queries;
   char identity[1024];
};

static void
hear_lack(const char *lack, bool is_fatal)
{
   if (!is_fatal) {
      send_record("lacks", "%s", lack);
      return;
   }
   send_record("skipped", "needs %s", lack);
   send_record("leaving", "%s", "");
   send_record("done", "0");
   _exit(0);
}

static void
create_device(struct runner *runner)
{
   runner->subgroups.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_PROPERTIES;
   VkPhysicalDeviceDriverProperties driver = {.pNext = &runner->subgroups};
   VkPhysicalDeviceProperties properties;
   const VkPhysicalDevice gpu = instance_choose_gpu(hear_lack, &properties, &driver);
   runner->limits = properties.limits;

   char uuid[2 * VK_UUID_SIZE + 1];
   for (size_t i = 0; i < VK_UUID_SIZE; i++)
      snprintf(&uuid[2 * i], 3, "%02x", properties.pipelineCacheUUID[i]);
   snprintf(runner->identity, sizeof(runner->identity), "%s; %s; pipeline cache %s",
            properties.deviceName, driver.driverInfo, uuid);

   /* Robust access adds bounds checks to the code, and most applications leave it off. */
   vkGetPhysicalDeviceFeatures(gpu, &runner->features);
   runner->features.robustBufferAccess = VK_FALSE;
   VkPhysicalDevicePipelineExecutablePropertiesFeaturesKHR statistics = {
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PIPELINE_EXECUTABLE_PROPERTIES_FEATURES_KHR,
      .pipelineExecutableInfo = VK_TRUE,
   };
   const VkPhysicalDeviceFeatures2 all = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, &statistics,
                                          runner->features};
   runner->device =
      instance_create_device(gpu, &all, VK_KHR_PIPELINE_EXECUTABLE_PROPERTIES_EXTENSION_NAME);

   runner->queries.device = runner->device;
   runner->queries.narrow_subgroup = runner->subgroups.minSubgroupSize;
   runner->queries.get_executables = (PFN_vkGetPipelineExecutablePropertiesKHR)vkGetDeviceProcAddr(
      runner->device, "vkGetPipelineExecutablePropertiesKHR");
   runner->queries.get_statistics = (PFN_vkGetPipelineExecutableStatisticsKHR)vkGetDeviceProcAddr(
      runner->device, "vkGetPipelineExecutableStatisticsKHR");
}

/* The time is that of creating the pipeline. v3dv disassembles it when asked for statistics. */
static double
measure(const struct runner *runner, const struct request *request)
{
   struct pipeline pipeline;
   const double start = cpu_seconds(CLOCK_PROCESS_CPUTIME_ID);
   const VkResult result = pipeline_create(runner->device, request, &pipeline);
   const double seconds = cpu_seconds(CLOCK_PROCESS_CPUTIME_ID) - start;

   if (result == VK_SUCCESS)
      send_executables(&runner->queries, pipeline.handle);
   else
      send_record("rejected", "the driver gave no pipeline, but VkResult %d", result);
   pipeline_destroy(runner->device, &pipeline);
   return seconds;
}

static bool
has_subgroups(const VkPhysicalDeviceSubgroupSizeControlProperties *gpu,
              const struct request *request)
{
   const uint64_t size = request->subgroup_size;
   return !size ||
          (size >= gpu->minSubgroupSize && size <= gpu->maxSubgroupSize && !(size & (size - 1)) &&
           request->invocations <= size * gpu->maxComputeWorkgroupSubgroups);
}

static double
serve_request(void *data, const char *path)
{
   const struct runner *runner = data;
   struct request *request = request_load(path, &runner->limits);
   double seconds = 0;

   /* v3dv looks at the stages before it reads their capabilities. */
   if ((request->stage_bits & VK_SHADER_STAGE_TESSELLATION_CONTROL_BIT) &&
       !runner->features.tessellationShader)
      send_record("skipped", "needs tessellation shaders");
   else if (request->lack[0])
      send_record("skipped", "needs %s", request->lack);
   else if (!has_subgroups(&runner->subgroups, request))
      send_record("skipped", "needs subgroups of that size, and enough of them (--subgroup-size)");
   else
      seconds = measure(runner, request);

   request_free(request);
   return seconds;
}

int
main(int argc, char **argv)
{
   if (argc != 2 || strcmp(argv[1], "--serve") != 0)
      errx(2, "this is the worker of `mesa-sched run --vulkan`, and takes only --serve");

   buffer_by_line();
   struct runner runner = {0};
   create_device(&runner);
   serve_paths(runner.identity, serve_request, &runner);
   return 0;
}
