/* SPDX-License-Identifier: MIT */

/* The machine state that an instruction reads and writes, as numbered cells. */

#ifndef ELK_CHECK_FOOTPRINT_H
#define ELK_CHECK_FOOTPRINT_H

#include <vector>

#include "../elk_fs.h"

class elk_footprint {
public:
   explicit elk_footprint(const elk_fs_visitor *shader);

   /* Fills in the fields below. */
   void describe(const elk_fs_inst *inst);

   unsigned cell_count() const;

   /* The rule that two accesses to a cell break by swapping. */
   static const char *rule(unsigned cell);

   std::vector<unsigned> reads, writes;

private:
   void add_operand(std::vector<unsigned> &cells, const elk_fs_reg &reg, unsigned registers,
                    unsigned bytes) const;

   const elk_fs_visitor *const shader;
   std::vector<unsigned> cell_size, first_vgrf_cell; /* by VGRF */
};

/* Nothing may cross it in either direction. */
bool elk_check_is_barrier(const elk_fs_inst *inst);

/* Its result depends on channels other than its own, or on which are enabled. */
bool elk_check_reads_other_channels(const elk_fs_inst *inst);

#endif
