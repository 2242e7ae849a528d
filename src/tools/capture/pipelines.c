/* SPDX-License-Identifier: MIT */

#include "pipelines.h"

#include <search.h>
#include <stdbool.h>

/* From the SPIR-V specification. */
enum {
   HEADER_WORDS = 5,
   OP_SPEC_CONSTANT_TRUE = 48,
   OP_SPEC_CONSTANT_FALSE = 49,
   OP_SPEC_CONSTANT = 50,
   OP_DECORATE = 71,
   DECORATION_SPEC_ID = 1,
};

static int
compare_handles(const void *one, const void *other)
{
   const uint64_t a = *(const uint64_t *)one, b = *(const uint64_t *)other;
   return (a > b) - (a < b);
}

struct object *
object_for(uint64_t handle)
{
   static void *objects;
   struct object **found = tfind(&handle, &objects, compare_handles);
   if (found)
      return *found;

   struct object *object = capture_allocated(calloc(1, sizeof(*object)));
   object->handle = handle;
   capture_allocated(tsearch(object, &objects, compare_handles));
   return object;
}

struct code
code_copy(const uint32_t *words, size_t size)
{
   return (struct code){size ? memcpy(capture_allocated(malloc(size)), words, size) : NULL, size};
}

const void *
find_in_chain(const void *chain, VkStructureType type)
{
   const VkBaseInStructure *link = chain;
   while (link && link->sType != type)
      link = link->pNext;
   return link;
}

static void
specialise(struct code code, const VkSpecializationMapEntry *entry, const char *data)
{
   uint64_t value = 0;
   memcpy(&value, data + entry->offset, entry->size < sizeof(value) ? entry->size : sizeof(value));

   uint32_t id = 0; /* decorations come before constants */
   const uint32_t *end = code.words + code.size / sizeof(uint32_t);
   for (uint32_t *at = code.words + HEADER_WORDS; at < end && *at >> 16; at += *at >> 16) {
      const uint32_t opcode = *at & 0xffff, length = *at >> 16;
      if (opcode == OP_DECORATE && at[2] == DECORATION_SPEC_ID && at[3] == entry->constantID)
         id = at[1];
      else if ((opcode == OP_SPEC_CONSTANT_TRUE || opcode == OP_SPEC_CONSTANT_FALSE) && at[2] == id)
         *at = length << 16 | (value ? OP_SPEC_CONSTANT_TRUE : OP_SPEC_CONSTANT_FALSE);
      else if (opcode == OP_SPEC_CONSTANT && at[2] == id)
         memcpy(&at[3], &value, length > 4 ? sizeof(uint64_t) : sizeof(uint32_t));
   }
}

static struct code
code_of(const VkPipelineShaderStageCreateInfo *stage)
{
   const VkShaderModuleCreateInfo *given =
      find_in_chain(stage->pNext, VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO);
   const struct code module = object_for((uint64_t)stage->module)->module;
   const struct code code = given && !stage->module ? code_copy(given->pCode, given->codeSize)
                                                    : code_copy(module.words, module.size);

   const VkSpecializationInfo *constants = stage->pSpecializationInfo;
   for (uint32_t i = 0; code.size && constants && i < constants->mapEntryCount; i++)
      specialise(code, &constants->pMapEntries[i], constants->pData);
   return code;
}

static void
forget_stages(struct object *pipeline)
{
   for (unsigned place = 0; place < NUM_STAGES; place++) {
      free(pipeline->stages[place].words);
      pipeline->stages[place] = (struct code){0};
   }
   pipeline->entry_points = 0;
}

void
pipeline_remember(struct object *pipeline, const VkPipelineShaderStageCreateInfo *stages,
                  uint32_t num_stages, const void *chain)
{
   forget_stages(pipeline); /* of an earlier library at this address */

   for (uint32_t i = 0; i < num_stages; i++) {
      const int place = __builtin_ctz(stages[i].stage);
      if (place < NUM_STAGES)
         pipeline->stages[place] = code_of(&stages[i]);
      pipeline->entry_points += capture_hash(HASH_START, stages[i].pName, strlen(stages[i].pName));
   }

   const VkPipelineLibraryCreateInfoKHR *libraries =
      find_in_chain(chain, VK_STRUCTURE_TYPE_PIPELINE_LIBRARY_CREATE_INFO_KHR);
   for (uint32_t i = 0; libraries && i < libraries->libraryCount; i++) {
      const struct object *library = object_for((uint64_t)libraries->pLibraries[i]);
      pipeline->entry_points += library->entry_points;
      for (unsigned place = 0; place < NUM_STAGES; place++) {
         const struct code code = library->stages[place];
         if (!pipeline->stages[place].size)
            pipeline->stages[place] = code_copy(code.words, code.size);
      }
   }
}

void
pipeline_save(struct object *pipeline, char name[NAME_SIZE])
{
   static const char *const suffixes[NUM_STAGES] = {"vert", "tesc", "tese", "geom", "frag", "comp"};

   uint64_t hash = capture_hash(HASH_START, &pipeline->entry_points, sizeof(uint64_t));
   for (unsigned place = 0; place < NUM_STAGES; place++)
      hash = capture_hash(hash, pipeline->stages[place].words, pipeline->stages[place].size);
   capture_name(name, hash);
   pipeline->draws = capture_draws(name);

   for (unsigned place = 0; place < NUM_STAGES; place++) {
      const struct code code = pipeline->stages[place];
      if (!code.size)
         continue;
      char *path = capture_path("%s.%s.spv", name, suffixes[place]);
      FILE *file = fopen(path, "wbe");
      if (!file || fwrite(code.words, code.size, 1, file) != 1 || fclose(file) != 0)
         err(2, "cannot write %s", path);
      free(path);
   }
   forget_stages(pipeline);
}

uint64_t
pipeline_hash_state(const VkGraphicsPipelineCreateInfo *info)
{
   const VkPipelineVertexInputStateCreateInfo *inputs = info->pVertexInputState;
   const VkPipelineColorBlendStateCreateInfo *blend = info->pColorBlendState;

   uint64_t hash = HASH_START;
   if (inputs && inputs->pVertexAttributeDescriptions) {
      hash = capture_hash(hash, inputs->pVertexAttributeDescriptions,
                          inputs->vertexAttributeDescriptionCount *
                             sizeof(VkVertexInputAttributeDescription));
   }
   if (blend && blend->pAttachments) {
      hash = capture_hash(hash, blend->pAttachments,
                          blend->attachmentCount * sizeof(VkPipelineColorBlendAttachmentState));
   }
   if (info->pInputAssemblyState)
      hash = capture_hash(hash, &info->pInputAssemblyState->topology, sizeof(VkPrimitiveTopology));
   if (info->pMultisampleState) {
      hash = capture_hash(hash, &info->pMultisampleState->rasterizationSamples,
                          sizeof(VkSampleCountFlagBits));
   }
   return hash;
}
