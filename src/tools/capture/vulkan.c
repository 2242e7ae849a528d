/* SPDX-License-Identifier: MIT */

/* A driver for Vulkan's loader, which is the one in MESA_CAPTURE_DRIVER but for the calls that make
 * pipelines and use them. A draw counts each time that its command buffer is submitted.
 */

#include "pipelines.h"

#include <inttypes.h>
#include <stdbool.h>

#include "../common/vulkan/executables.h"

/* VK_KHR_maintenance5's, which is newer than Debian 12's headers. */
#define FLAGS_2_TYPE ((VkStructureType)1000470005)
struct flags_2 {
   VkStructureType sType;
   const void *pNext;
   uint64_t flags;
};

/* clang-format off */
#define COMMANDS VkCommandBuffer commands
#define INDIRECT COMMANDS, VkBuffer buffer, VkDeviceSize at
#define COUNTED  INDIRECT, VkBuffer count, VkDeviceSize count_at, uint32_t most, uint32_t step

#define DRAWS(X) \
   X(CmdDraw, (COMMANDS, uint32_t n, uint32_t instances, uint32_t first, uint32_t base), \
     (commands, n, instances, first, base)) \
   X(CmdDrawIndexed, (COMMANDS, uint32_t n, uint32_t instances, uint32_t first, int32_t vertex, uint32_t base), \
     (commands, n, instances, first, vertex, base)) \
   X(CmdDrawIndirect, (INDIRECT, uint32_t n, uint32_t step), (commands, buffer, at, n, step)) \
   X(CmdDrawIndexedIndirect, (INDIRECT, uint32_t n, uint32_t step), (commands, buffer, at, n, step)) \
   X(CmdDrawIndirectCount, (COUNTED), (commands, buffer, at, count, count_at, most, step)) \
   X(CmdDrawIndexedIndirectCount, (COUNTED), (commands, buffer, at, count, count_at, most, step)) \
   X(CmdDrawMultiEXT, (COMMANDS, uint32_t n, const VkMultiDrawInfoEXT *draws, uint32_t instances, uint32_t base, \
                       uint32_t step), (commands, n, draws, instances, base, step)) \
   X(CmdDrawMultiIndexedEXT, (COMMANDS, uint32_t n, const VkMultiDrawIndexedInfoEXT *draws, uint32_t instances, \
                              uint32_t base, uint32_t step, const int32_t *vertex), \
     (commands, n, draws, instances, base, step, vertex))

#define DISPATCHES(X) \
   X(CmdDispatch, (COMMANDS, uint32_t x, uint32_t y, uint32_t z), (commands, x, y, z)) \
   X(CmdDispatchBase, (COMMANDS, uint32_t a, uint32_t b, uint32_t c, uint32_t x, uint32_t y, uint32_t z), \
     (commands, a, b, c, x, y, z)) \
   X(CmdDispatchIndirect, (INDIRECT), (commands, buffer, at))

#define OTHERS(X) \
   X(GetDeviceProcAddr,,) X(CreateShaderModule,,) X(CreateGraphicsPipelines,,) X(CreateComputePipelines,,) \
   X(BeginCommandBuffer,,) X(CmdBindPipeline,,) X(CmdExecuteCommands,,) X(QueueSubmit,,) X(QueueSubmit2,,)

#define USED(X) \
   X(CreatePipelineCache,,) X(DestroyPipelineCache,,) X(GetPipelineExecutablePropertiesKHR,,) \
   X(GetPipelineExecutableStatisticsKHR,,)
/* clang-format on */

/* Mesa's serve every device, and those of an extension work though the program has not asked. */
#define DECLARE(name, parameters, arguments) PFN_vk##name name;
static struct {
   DRAWS(DECLARE) DISPATCHES(DECLARE) OTHERS(DECLARE) USED(DECLARE)
} mesa;

static VkResult
wrap_CreateShaderModule(VkDevice device, const VkShaderModuleCreateInfo *info,
                        const VkAllocationCallbacks *allocator, VkShaderModule *module)
{
   const VkResult result = mesa.CreateShaderModule(device, info, allocator, module);
   if (result == VK_SUCCESS) {
      capture_enter();
      struct object *object = object_for((uint64_t)*module);
      free(object->module.words);
      object->module = code_copy(info->pCode, info->codeSize);
      capture_leave();
   }
   return result;
}

/* The program's cache could hold what it compiled on another day, and Turnip has one of its own for
 * those who give none.
 */
static VkPipelineCache
empty_cache(VkDevice device)
{
   const VkPipelineCacheCreateInfo info = {.sType = VK_STRUCTURE_TYPE_PIPELINE_CACHE_CREATE_INFO};
   VkPipelineCache cache = VK_NULL_HANDLE;
   mesa.CreatePipelineCache(device, &info, NULL, &cache);
   return cache;
}

/* The driver takes the first flags in a chain, so these go in front of the program's. */
static struct flags_2
with_statistics(const void *chain, VkPipelineCreateFlags flags)
{
   const struct flags_2 *given = find_in_chain(chain, FLAGS_2_TYPE);
   return (struct flags_2){
      FLAGS_2_TYPE,
      chain,
      (given ? given->flags : flags) | VK_PIPELINE_CREATE_CAPTURE_STATISTICS_BIT_KHR,
   };
}

static void
report(VkDevice device, VkPipeline pipeline, const struct flags_2 *flags,
       const VkPipelineShaderStageCreateInfo *stages, uint32_t num_stages, uint64_t state)
{
   struct object *object = object_for((uint64_t)pipeline);
   if (pipeline)
      pipeline_remember(object, stages, num_stages, flags);
   if (!pipeline || (flags->flags & VK_PIPELINE_CREATE_LIBRARY_BIT_KHR)) {
      send_record("done", "%s", "");
      return;
   }

   char name[NAME_SIZE];
   pipeline_save(object, name);
   const struct executable_queries queries = {
      .device = device,
      .get_executables = mesa.GetPipelineExecutablePropertiesKHR,
      .get_statistics = mesa.GetPipelineExecutableStatisticsKHR,
   };
   send_executables(&queries, pipeline);
   send_record("done", "%s %" PRIx64, name, state);
}

/* One at a time, so that the driver's output can be told apart. */
#define WRAP_CREATE(kind, stages, num_stages, state)                                               \
   static VkResult wrap_Create##kind##Pipelines(                                                   \
      VkDevice device, VkPipelineCache cache, uint32_t count,                                      \
      const Vk##kind##PipelineCreateInfo *infos, const VkAllocationCallbacks *allocator,           \
      VkPipeline *pipelines)                                                                       \
   {                                                                                               \
      VkResult worst = VK_SUCCESS;                                                                 \
      for (uint32_t i = 0; i < count; i++) {                                                       \
         Vk##kind##PipelineCreateInfo info = infos[i];                                             \
         const struct flags_2 flags = with_statistics(info.pNext, info.flags);                     \
         info.pNext = &flags;                                                                      \
         capture_enter();                                                                          \
         send_record("done", "%s", "");                                                            \
         cache = empty_cache(device);                                                              \
         const VkResult result =                                                                   \
            mesa.Create##kind##Pipelines(device, cache, 1, &info, allocator, &pipelines[i]);       \
         mesa.DestroyPipelineCache(device, cache, NULL);                                           \
         report(device, pipelines[i], &flags, stages, num_stages, state);                          \
         capture_leave();                                                                          \
         worst = result == VK_SUCCESS || worst < 0 ? worst : result;                               \
      }                                                                                            \
      return worst;                                                                                \
   }
WRAP_CREATE(Graphics, info.pStages, info.stageCount, pipeline_hash_state(&info))
WRAP_CREATE(Compute, &info.stage, 1, 0)

static struct object *
enter_commands(VkCommandBuffer commands)
{
   capture_enter();
   return object_for((uintptr_t)commands);
}

static void
add_use(struct object *commands, _Atomic uint64_t *counter)
{
   if (commands->num_uses == commands->capacity) {
      commands->capacity = 2 * commands->capacity + 1;
      commands->uses =
         capture_allocated(reallocarray(commands->uses, commands->capacity, sizeof(counter)));
   }
   if (counter)
      commands->uses[commands->num_uses++] = counter;
}

static VkResult
wrap_BeginCommandBuffer(VkCommandBuffer commands, const VkCommandBufferBeginInfo *info)
{
   enter_commands(commands)->num_uses = 0;
   capture_leave();
   return mesa.BeginCommandBuffer(commands, info);
}

static void
wrap_CmdBindPipeline(VkCommandBuffer commands, VkPipelineBindPoint point, VkPipeline pipeline)
{
   struct object *object = enter_commands(commands);
   object->bound[point == VK_PIPELINE_BIND_POINT_COMPUTE] = object_for((uint64_t)pipeline)->draws;
   capture_leave();
   mesa.CmdBindPipeline(commands, point, pipeline);
}

#define WRAP(name, parameters, arguments, is_compute)                                              \
   static void wrap_##name parameters                                                              \
   {                                                                                               \
      struct object *object = enter_commands(commands);                                            \
      add_use(object, object->bound[is_compute]);                                                  \
      capture_leave();                                                                             \
      mesa.name arguments;                                                                         \
   }
#define WRAP_DRAW(name, parameters, arguments)     WRAP(name, parameters, arguments, false)
#define WRAP_DISPATCH(name, parameters, arguments) WRAP(name, parameters, arguments, true)
DRAWS(WRAP_DRAW)
DISPATCHES(WRAP_DISPATCH)

static void
wrap_CmdExecuteCommands(VkCommandBuffer commands, uint32_t count, const VkCommandBuffer *others)
{
   struct object *object = enter_commands(commands);
   for (uint32_t i = 0; i < count; i++) {
      const struct object *other = object_for((uintptr_t)others[i]);
      for (size_t use = 0; use < other->num_uses; use++)
         add_use(object, other->uses[use]);
   }
   capture_leave();
   mesa.CmdExecuteCommands(commands, count, others);
}

static void
count_draws(VkCommandBuffer commands)
{
   const struct object *object = enter_commands(commands);
   for (size_t use = 0; use < object->num_uses; use++)
      ++*object->uses[use];
   capture_leave();
}

static VkResult
wrap_QueueSubmit(VkQueue queue, uint32_t count, const VkSubmitInfo *submits, VkFence fence)
{
   for (uint32_t i = 0; i < count; i++) {
      for (uint32_t j = 0; j < submits[i].commandBufferCount; j++)
         count_draws(submits[i].pCommandBuffers[j]);
   }
   return mesa.QueueSubmit(queue, count, submits, fence);
}

static VkResult
wrap_QueueSubmit2(VkQueue queue, uint32_t count, const VkSubmitInfo2 *submits, VkFence fence)
{
   for (uint32_t i = 0; i < count; i++) {
      for (uint32_t j = 0; j < submits[i].commandBufferInfoCount; j++)
         count_draws(submits[i].pCommandBufferInfos[j].commandBuffer);
   }
   return mesa.QueueSubmit2(queue, count, submits, fence);
}

static PFN_vkVoidFunction wrap_GetDeviceProcAddr(VkDevice device, const char *name);

static PFN_vkVoidFunction
wrapped(const char *asked, PFN_vkVoidFunction function)
{
#define CHOOSE(name, parameters, arguments)                                                        \
   if (function && capture_is_function(asked, "vk" #name)) {                                       \
      mesa.name = (PFN_vk##name)function;                                                          \
      return (PFN_vkVoidFunction)wrap_##name;                                                      \
   }
   DRAWS(CHOOSE) DISPATCHES(CHOOSE) OTHERS(CHOOSE) return function;
}

static PFN_vkVoidFunction
wrap_GetDeviceProcAddr(VkDevice device, const char *name)
{
   return wrapped(name, mesa.GetDeviceProcAddr(device, name));
}

static void *
driver_symbol(const char *name)
{
   return capture_driver_symbol(getenv("MESA_CAPTURE_DRIVER"), name);
}

EXPORT PFN_vkVoidFunction
vk_icdGetInstanceProcAddr(VkInstance instance, const char *asked)
{
   const PFN_vkGetInstanceProcAddr lookup = (PFN_vkGetInstanceProcAddr)driver_symbol(__func__);
#define FIND(name, parameters, arguments)                                                          \
   if (instance && !mesa.name)                                                                     \
      mesa.name = (PFN_vk##name)lookup(instance, "vk" #name);
   USED(FIND) return wrapped(asked, lookup(instance, asked));
}

EXPORT PFN_vkVoidFunction
vk_icdGetPhysicalDeviceProcAddr(VkInstance instance, const char *name)
{
   return ((PFN_vkGetInstanceProcAddr)driver_symbol(__func__))(instance, name);
}

EXPORT VkResult
vk_icdNegotiateLoaderICDInterfaceVersion(uint32_t *version)
{
   return ((VkResult(*)(uint32_t *))driver_symbol(__func__))(version);
}
