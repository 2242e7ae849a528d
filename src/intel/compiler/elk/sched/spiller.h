/* SPDX-License-Identifier: MIT */

/* elk's allocator spills one value for each colouring that fails. An order of low pressure has many
 * short ranges, and may need hundreds of them spilled. So each failure is
 * answered with enough values to lower the peak of the whole program.
 */

#ifndef ELK_SCHED_SPILLER_H
#define ELK_SCHED_SPILLER_H

#include <cstdint>
#include <vector>

class elk_fs_visitor;

class elk_sched_spiller {
public:
   /* Before anything is spilled. Unless it is `wanted`, every batch is empty. */
   elk_sched_spiller(const elk_fs_visitor *v, bool wanted);

   /* The allocator has spilled a VGRF of its own choice. */
   void note(unsigned vgrf);

   /* The VGRFs to spill after a failed colouring. If there are none, the allocator chooses. */
   std::vector<unsigned> next_batch();

private:
   struct range {
      int start, end, size;
      float cost; /* 0 if it cannot be spilled, or has been */
   };

   void take_out(unsigned vgrf);

   std::vector<range> ranges;      /* by VGRF */
   std::vector<uint32_t> by_start; /* the VGRFs */
   std::vector<int> pressure;      /* after each instruction, without the spilled values */
   int target;
};

#endif
