/* SPDX-License-Identifier: MIT */

#include "request.h"

#include <err.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

static bool
has_room(struct request *request, uint64_t index, unsigned most, const char *things)
{
   if (index >= most)
      snprintf(request->lack, sizeof(request->lack), "over %u %s", most, things);
   return index < most;
}

static void
check_limit(struct request *request, const VkPhysicalDeviceLimits *limits, const char *name,
            uint64_t least)
{
#define LIMIT(name) #name, limits->name
   const struct {
      const char *name;
      uint32_t value;
   } known[] = {
      {LIMIT(maxBoundDescriptorSets)},
      {LIMIT(maxColorAttachments)},
      {LIMIT(maxComputeSharedMemorySize)},
      {LIMIT(maxComputeWorkGroupInvocations)},
      {LIMIT(maxFragmentInputComponents)},
      {LIMIT(maxGeometryInputComponents)},
      {LIMIT(maxGeometryOutputComponents)},
      {LIMIT(maxPerStageDescriptorInputAttachments)},
      {LIMIT(maxPerStageDescriptorSampledImages)},
      {LIMIT(maxPerStageDescriptorSamplers)},
      {LIMIT(maxPerStageDescriptorStorageBuffers)},
      {LIMIT(maxPerStageDescriptorStorageImages)},
      {LIMIT(maxPerStageDescriptorUniformBuffers)},
      {LIMIT(maxPushConstantsSize)},
      {LIMIT(maxVertexInputAttributes)},
      {LIMIT(maxVertexOutputComponents)},
   };
#undef LIMIT

   for (size_t i = 0; i < COUNT(known); i++) {
      if (strcmp(known[i].name, name) != 0)
         continue;
      if (known[i].value < least) {
         snprintf(request->lack, sizeof(request->lack), "%s of %" PRIu64 ", not %u", name, least,
                  known[i].value);
      }
      return;
   }
   errx(2, "unknown limit %s", name);
}

static void
read_code(struct request_stage *stage, const char *request_path)
{
   char *path;
   if (asprintf(&path, "%s.%u", request_path, (unsigned)stage->bit) < 0)
      err(2, "%s", request_path);

   struct stat status;
   FILE *file = fopen(path, "rb");
   if (!file || fstat(fileno(file), &status) != 0)
      err(2, "%s", path);
   stage->code_size = (size_t)status.st_size;
   stage->code = malloc(stage->code_size);
   if (!stage->code || fread(stage->code, stage->code_size, 1, file) != 1)
      err(2, "%s", path);
   fclose(file);
   free(path);
}

static void
add_stage(struct request *request, VkShaderStageFlagBits bit, const char *entry_point,
          const char *path)
{
   if (!has_room(request, request->num_stages, REQUEST_MAX_STAGES, "stages"))
      return;

   struct request_stage *stage = &request->stages[request->num_stages++];
   stage->bit = bit;
   stage->entry_point = strdup(entry_point);
   if (!stage->entry_point)
      err(2, "%s", path);
   request->stage_bits |= stage->bit;
   read_code(stage, path);
}

static void
add_binding(struct request *request, uint64_t set_number, uint32_t binding, VkDescriptorType type,
            uint32_t count)
{
   if (!has_room(request, set_number, REQUEST_MAX_SETS, "descriptor sets"))
      return;
   struct request_set *set = &request->sets[set_number];
   if (!has_room(request, set->num_bindings, REQUEST_MAX_BINDINGS, "bindings in a set"))
      return;

   if (request->num_sets <= set_number)
      request->num_sets = (uint32_t)set_number + 1;
   set->bindings[set->num_bindings++] = (VkDescriptorSetLayoutBinding){
      .binding = binding,
      .descriptorType = type,
      .descriptorCount = count,
      .stageFlags = type == VK_DESCRIPTOR_TYPE_INPUT_ATTACHMENT ? VK_SHADER_STAGE_FRAGMENT_BIT
                                                                : request->stage_bits,
   };
}

static void
add_attribute(struct request *request, uint32_t location, VkFormat format)
{
   if (!has_room(request, request->num_attributes, REQUEST_MAX_ATTRIBUTES, "vertex attributes"))
      return;
   request->attributes[request->num_attributes++] =
      (VkVertexInputAttributeDescription){.location = location, .format = format};
}

static void
add_attachment(struct request *request, struct request_attachments *list, uint64_t index,
               VkFormat format)
{
   if (!has_room(request, index, REQUEST_MAX_ATTACHMENTS, "attachments"))
      return;
   if (list->count <= index)
      list->count = (uint32_t)index + 1;
   list->formats[index] = format;
}

struct request *
request_load(const char *path, const VkPhysicalDeviceLimits *limits)
{
   struct request *request = calloc(1, sizeof(*request));
   FILE *file = fopen(path, "r");
   if (!request || !file)
      err(2, "%s", path);

   char *text = NULL;
   size_t capacity = 0;
   while (!request->lack[0] && getline(&text, &capacity, file) > 0) {
      uintmax_t n[4];
      int name_start = (int)strcspn(text, "\n");
      text[name_start] = '\0';

      if (sscanf(text, "stage %ju%*c%n", &n[0], &name_start) == 1)
         add_stage(request, n[0], text + name_start, path);
      else if (sscanf(text, "robust %ju", &n[0]) == 1)
         request->is_robust = n[0];
      else if (sscanf(text, "subgroup %ju %ju", &n[0], &n[1]) == 2)
         request->subgroup_size = n[0], request->invocations = n[1];
      else if (sscanf(text, "binding %ju %ju %ju %ju", &n[0], &n[1], &n[2], &n[3]) == 4)
         add_binding(request, n[0], n[1], n[2], n[3]);
      else if (sscanf(text, "push %ju", &n[0]) == 1)
         request->push_bytes = n[0];
      else if (sscanf(text, "attribute %ju %ju", &n[0], &n[1]) == 2)
         add_attribute(request, n[0], n[1]);
      else if (sscanf(text, "colour %ju %ju", &n[0], &n[1]) == 2)
         add_attachment(request, &request->colours, n[0], n[1]);
      else if (sscanf(text, "input %ju %ju", &n[0], &n[1]) == 2)
         add_attachment(request, &request->inputs, n[0], n[1]);
      else if (sscanf(text, "topology %ju", &n[0]) == 1)
         request->topology = n[0];
      else if (sscanf(text, "limit %ju %n", &n[0], &name_start) == 1)
         check_limit(request, limits, text + name_start, n[0]);
      else
         errx(2, "%s: cannot read \"%s\"", path, text);
   }

   free(text);
   fclose(file);
   return request;
}

void
request_free(struct request *request)
{
   for (uint32_t i = 0; i < request->num_stages; i++) {
      free(request->stages[i].entry_point);
      free(request->stages[i].code);
   }
   free(request);
}
