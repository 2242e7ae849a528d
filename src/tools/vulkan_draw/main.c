/* SPDX-License-Identifier: MIT */

/* Runs one plan on seeded inputs, for `mesa-sched verify --vulkan`: see plan.h and
 * common/records.h. A process draws one plan and ends, so pipelines are left for the driver to
 * free.
 */

#include "vulkan_draw.h"

#include <stdlib.h>

/* A pass has two, since the format of the colours is part of a pipeline. */
struct variant {
   struct request *request;
   struct pipeline pipeline;
};

struct draw {
   struct options options;
   struct plan plan;
   struct gpu gpu;
   struct variant variants[PLAN_MAX_PASSES][2];
   struct round timed;
};

/* Integers are compared exactly, which needs them whole. */
static void
widen_colours(struct request *request, bool floats_too)
{
   for (uint32_t i = 0; i < request->colours.count; i++) {
      VkFormat *format = &request->colours.formats[i];
      if (*format == VK_FORMAT_R8G8B8A8_UINT)
         *format = VK_FORMAT_R32G32B32A32_UINT;
      else if (*format == VK_FORMAT_R8G8B8A8_SINT)
         *format = VK_FORMAT_R32G32B32A32_SINT;
      else if (*format == VK_FORMAT_R8G8B8A8_UNORM && floats_too)
         *format = VK_FORMAT_R32G32B32A32_SFLOAT;
   }
}

static const struct variant *
variant_for(struct draw *draw, unsigned pass, unsigned round)
{
   const bool is_wide = !draw->plan.group_size && renders_to_floats(round);
   struct variant *variant = &draw->variants[pass][is_wide];
   if (variant->request)
      return variant;

   char *path = format_text("%s.%s", draw->options.path, draw->plan.passes[pass].name);
   struct request *request = variant->request = request_load(path, &draw->gpu.properties.limits);
   free(path);
   if (request->lack[0])
      skip_for_lack(request->lack);
   if ((request->stage_bits & VK_SHADER_STAGE_TESSELLATION_CONTROL_BIT) &&
       !draw->gpu.features.tessellationShader)
      skip_for_lack("tessellation shaders");

   request->is_drawn = true;
   widen_colours(request, is_wide);
   const VkResult result = pipeline_create(draw->gpu.device, request, &variant->pipeline);
   if (result != VK_SUCCESS) {
      send_record("failed the driver gave no pipeline, but VkResult %d", result);
      _Exit(0);
   }
   return variant;
}

static struct round
plan_round(struct draw *draw, unsigned pass, unsigned number)
{
   const struct variant *variant = variant_for(draw, pass, number);
   return (struct round){
      .gpu = &draw->gpu,
      .options = &draw->options,
      .plan = &draw->plan,
      .request = variant->request,
      .pipeline = &variant->pipeline,
      .number = number,
      .size = IMAGE_SIZE,
      .num_vertices = NUM_VERTICES,
      .num_groups = NUM_GROUPS,
   };
}

static void
prepare_timing(void *data, enum workload workload, int size)
{
   struct draw *draw = data;
   unsigned pass = 0;
   while (!(draw->plan.passes[pass].workloads >> workload & 1))
      pass++;
   if (draw->timed.gpu)
      round_end(&draw->timed);

   draw->timed = plan_round(draw, pass, TIMED_ROUND);
   draw->timed.size = workload == WORKLOAD_VERTEX ? 1 : (uint32_t)size;
   if (workload == WORKLOAD_VERTEX)
      draw->timed.num_vertices = count_timed_vertices(size);
   if (workload == WORKLOAD_COMPUTE)
      draw->timed.num_groups = count_timed_groups(size, draw->plan.group_size);
   round_begin(&draw->timed);
}

static double
run_batch(void *data, unsigned repeats)
{
   const struct draw *draw = data;
   round_submit(&draw->timed, repeats);
   return 0;
}

int
main(int argc, char **argv)
{
   static struct draw draw;
   draw.options = open_records(argc, argv);
   plan_load(&draw.plan, draw.options.path);
   gpu_open(&draw.gpu);

   struct timer timer = {
      .is_software = draw.gpu.properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU,
      .data = &draw,
      .prepare = prepare_timing,
      .run = run_batch,
   };
   for (unsigned pass = 0; pass < draw.plan.num_passes; pass++) {
      for (int workload = 0; workload < NUM_WORKLOADS; workload++)
         timer.has[workload] |= draw.plan.passes[pass].workloads >> workload & 1;

      for (unsigned number = 0; number < NUM_ROUNDS && !draw.options.is_timed; number++) {
         struct round round = plan_round(&draw, pass, number);
         round_begin(&round);
         round_submit(&round, 1);
         round_send_outputs(&round, draw.plan.passes[pass].name);
         round_end(&round);
      }
   }
   serve_timing(&timer);
   return 0;
}
