/* SPDX-License-Identifier: MIT */

/* What a draw needs beyond its pipeline, as the command describes it in a text file. Numbers are
 * decimal, and enumerants have the values of Vulkan and of common/values.h.
 *
 *    pass WORKLOADS NAME    a bit for each workload that it times; its request is PATH.NAME
 *    group INVOCATIONS      in a work group
 *    buffer SET BINDING BYTES NAME
 *    values OFFSET COUNT STRIDE SCALAR BYTES COLUMNS ROWS COLUMN_STRIDE ROW_STRIDE
 *                           of the buffer above
 *    texture SET BINDING VIEW_TYPE FORMAT SCALAR BYTES CHANNELS INPUT_INDEX ELEMENT NAME
 *    sampler SET BINDING COMPARES
 *
 * The push constants are a buffer in PLAN_PUSH_SET. A texture's ELEMENT is how it is compared.
 */

#ifndef VULKAN_DRAW_PLAN_H
#define VULKAN_DRAW_PLAN_H

#include <vulkan/vulkan.h>

#include "../common/records.h"
#include "../common/values.h"

#define PLAN_MAX_PASSES 2
#define PLAN_PUSH_SET   9999
#define PLAN_NOISE      SCALAR_BOOL /* as a texture's scalar: any bits are a valid texel */
#define PLAN_NAME_SIZE  128

struct values {
   struct values *next;
   struct shape shape;
   size_t offset, count, stride, column_stride, row_stride;
};

struct texels {
   VkImageViewType view_type;
   VkFormat format;
   enum scalar scalar;
   unsigned bytes, channels;
   char element[16];
};

struct binding {
   struct binding *next;
   unsigned set, number;
   char name[PLAN_NAME_SIZE];

   size_t bytes;
   struct values *values;
   struct texels texels;
   unsigned input_index;
   unsigned compares;
};

struct plan {
   unsigned num_passes;
   struct {
      char name[PLAN_NAME_SIZE];
      unsigned workloads;
   } passes[PLAN_MAX_PASSES];
   unsigned group_size;
   struct binding *bindings;
};

/* Both end the process if the file is not as above, since the command wrote it. */
void plan_load(struct plan *plan, const char *path);
const struct binding *plan_find(const struct plan *plan, unsigned set, unsigned number);

#endif
