/* SPDX-License-Identifier: MIT */

#include "plan.h"

#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Each of these takes the next word of the line. */
static size_t
number(char **line)
{
   const char *start = *line;
   const size_t value = (size_t)strtoull(start, line, 10);
   if (*line == start)
      errx(2, "a plan has \"%s\" in place of a number", start);
   return value;
}

static void
word(char **line, char *out, size_t size)
{
   *line += strspn(*line, " ");
   const size_t length = strcspn(*line, " \n");
   snprintf(out, size, "%.*s", (int)length, *line);
   *line += length;
}

static struct binding *
binding_at(struct plan *plan, char **line)
{
   const unsigned set = (unsigned)number(line), at = (unsigned)number(line);
   struct binding *binding = plan->bindings;
   if (!binding || binding->set != set || binding->number != at) {
      binding = allocate(sizeof(*binding));
      *binding = (struct binding){.next = plan->bindings, .set = set, .number = at};
      plan->bindings = binding;
   }
   return binding;
}

static void
read_values(struct binding *buffer, char **line)
{
   struct values *values = allocate(sizeof(*values));
   values->offset = number(line);
   values->count = number(line);
   values->stride = number(line);
   values->shape.scalar = (enum scalar)number(line);
   values->shape.bytes = (unsigned)number(line);
   values->shape.columns = (unsigned)number(line);
   values->shape.rows = (unsigned)number(line);
   values->column_stride = number(line);
   values->row_stride = number(line);
   values->next = buffer->values;
   buffer->values = values;
}

static void
read_texture(struct binding *texture, char **line)
{
   texture->texels.view_type = (VkImageViewType)number(line);
   texture->texels.format = (VkFormat)number(line);
   texture->texels.scalar = (enum scalar)number(line);
   texture->texels.bytes = (unsigned)number(line);
   texture->texels.channels = (unsigned)number(line);
   texture->input_index = (unsigned)number(line);
   word(line, texture->texels.element, sizeof(texture->texels.element));
   word(line, texture->name, sizeof(texture->name));
}

static void
read_line(struct plan *plan, char *line)
{
   char keyword[16];
   word(&line, keyword, sizeof(keyword));

   if (strcmp(keyword, "pass") == 0 && plan->num_passes < PLAN_MAX_PASSES) {
      plan->passes[plan->num_passes].workloads = (unsigned)number(&line);
      word(&line, plan->passes[plan->num_passes++].name, PLAN_NAME_SIZE);
   } else if (strcmp(keyword, "group") == 0) {
      plan->group_size = (unsigned)number(&line);
   } else if (strcmp(keyword, "buffer") == 0) {
      struct binding *buffer = binding_at(plan, &line);
      buffer->bytes = number(&line);
      word(&line, buffer->name, sizeof(buffer->name));
   } else if (strcmp(keyword, "values") == 0 && plan->bindings) {
      read_values(plan->bindings, &line);
   } else if (strcmp(keyword, "texture") == 0) {
      read_texture(binding_at(plan, &line), &line);
   } else if (strcmp(keyword, "sampler") == 0) {
      struct binding *sampler = binding_at(plan, &line);
      sampler->compares = (unsigned)number(&line);
   } else {
      errx(2, "a plan cannot have the line \"%s\" here", keyword);
   }
}

void
plan_load(struct plan *plan, const char *path)
{
   FILE *file = fopen(path, "r");
   if (!file)
      err(2, "%s", path);

   char *line = NULL;
   size_t capacity = 0;
   while (getline(&line, &capacity, file) > 0)
      read_line(plan, line);
   free(line);
   fclose(file);
}

const struct binding *
plan_find(const struct plan *plan, unsigned set, unsigned number)
{
   for (const struct binding *binding = plan->bindings; binding; binding = binding->next) {
      if (binding->set == set && binding->number == number)
         return binding;
   }
   errx(2, "the plan lacks binding %u of set %u", number, set);
}
