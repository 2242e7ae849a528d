/* SPDX-License-Identifier: MIT */

#include "request.h"

#include <err.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define MAX_NUMBERS  4

struct line {
   uint64_t numbers[MAX_NUMBERS];
   const char *rest;
};

/* False unless the line is the keyword and that many numbers. */
static bool
match(const char *text, const char *keyword, unsigned count, struct line *line)
{
   const size_t length = strlen(keyword);
   if (strncmp(text, keyword, length) != 0 || text[length] != ' ')
      return false;

   text += length;
   for (unsigned i = 0; i < count; i++) {
      char *end;
      line->numbers[i] = strtoull(text, &end, 10);
      if (end == text)
         return false;
      text = end;
   }
   line->rest = text + (*text == ' ');
   return true;
}

static bool
has_room(struct request *request, uint64_t index, unsigned most, const char *things)
{
   if (index >= most)
      snprintf(request->lack, sizeof(request->lack), "over %u %s", most, things);
   return index < most;
}

static void
check_limit(struct request *request, const VkPhysicalDeviceLimits *limits, const struct line *line)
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
      if (strcmp(known[i].name, line->rest) != 0)
         continue;
      if (known[i].value < line->numbers[0]) {
         snprintf(request->lack, sizeof(request->lack), "%s of %" PRIu64 ", not %u", known[i].name,
                  line->numbers[0], known[i].value);
      }
      return;
   }
   errx(2, "unknown limit %s", line->rest);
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
add_stage(struct request *request, const struct line *line, const char *path)
{
   if (!has_room(request, request->num_stages, REQUEST_MAX_STAGES, "stages"))
      return;

   struct request_stage *stage = &request->stages[request->num_stages++];
   stage->bit = (VkShaderStageFlagBits)line->numbers[0];
   stage->entry_point = strdup(line->rest);
   if (!stage->entry_point)
      err(2, "%s", path);
   request->stage_bits |= stage->bit;
   read_code(stage, path);
}

static void
add_binding(struct request *request, const struct line *line)
{
   if (!has_room(request, line->numbers[0], REQUEST_MAX_SETS, "descriptor sets"))
      return;
   struct request_set *set = &request->sets[line->numbers[0]];
   if (!has_room(request, set->num_bindings, REQUEST_MAX_BINDINGS, "bindings in a set"))
      return;

   if (request->num_sets <= line->numbers[0])
      request->num_sets = (uint32_t)line->numbers[0] + 1;
   set->bindings[set->num_bindings++] = (VkDescriptorSetLayoutBinding){
      .binding = (uint32_t)line->numbers[1],
      .descriptorType = (VkDescriptorType)line->numbers[2],
      .descriptorCount = (uint32_t)line->numbers[3],
      .stageFlags = line->numbers[2] == VK_DESCRIPTOR_TYPE_INPUT_ATTACHMENT
                       ? VK_SHADER_STAGE_FRAGMENT_BIT
                       : request->stage_bits,
   };
}

static void
add_attribute(struct request *request, const struct line *line)
{
   if (!has_room(request, request->num_attributes, REQUEST_MAX_ATTRIBUTES, "vertex attributes"))
      return;
   request->attributes[request->num_attributes++] = (VkVertexInputAttributeDescription){
      .location = (uint32_t)line->numbers[0],
      .format = (VkFormat)line->numbers[1],
   };
}

static void
add_attachment(struct request *request, struct request_attachments *list, const struct line *line)
{
   if (!has_room(request, line->numbers[0], REQUEST_MAX_ATTACHMENTS, "attachments"))
      return;
   if (list->count <= line->numbers[0])
      list->count = (uint32_t)line->numbers[0] + 1;
   list->formats[line->numbers[0]] = (VkFormat)line->numbers[1];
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
      struct line line;
      text[strcspn(text, "\n")] = '\0';

      if (match(text, "stage", 1, &line))
         add_stage(request, &line, path);
      else if (match(text, "robust", 1, &line))
         request->is_robust = line.numbers[0];
      else if (match(text, "subgroup", 2, &line))
         request->subgroup_size = line.numbers[0], request->invocations = line.numbers[1];
      else if (match(text, "binding", 4, &line))
         add_binding(request, &line);
      else if (match(text, "push", 1, &line))
         request->push_bytes = (uint32_t)line.numbers[0];
      else if (match(text, "attribute", 2, &line))
         add_attribute(request, &line);
      else if (match(text, "colour", 2, &line))
         add_attachment(request, &request->colours, &line);
      else if (match(text, "input", 2, &line))
         add_attachment(request, &request->inputs, &line);
      else if (match(text, "topology", 1, &line))
         request->topology = (VkPrimitiveTopology)line.numbers[0];
      else if (match(text, "limit", 1, &line))
         check_limit(request, limits, &line);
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
