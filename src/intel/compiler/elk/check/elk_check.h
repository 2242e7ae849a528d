/* SPDX-License-Identifier: MIT */

/* Proves that a schedule, before or after register allocation, is a permutation of each block that
 * keeps every dependency. It uses nothing of elk's dependency graph. docs/checker-mali-intel.md
 * lists the rules.
 */

#ifndef ELK_CHECK_H
#define ELK_CHECK_H

#include <vector>

class elk_fs_inst;
class elk_fs_visitor;
struct sched_check;

struct elk_schedule_fault {
   const char *rule; /* NULL when the schedule is right */
   const char *reason;
   const elk_fs_inst *inst, *other; /* either may be NULL */
};

class elk_schedule_snapshot {
public:
   explicit elk_schedule_snapshot(const elk_fs_visitor *shader);
   elk_schedule_fault compare() const;

   const elk_fs_visitor *const shader;

private:
   struct entry {
      const elk_fs_inst *inst;
      unsigned digest;
   };

   elk_schedule_fault locate(std::vector<unsigned> &positions) const;

   std::vector<entry> entries;
   std::vector<unsigned> block_ends;
};

/* The hooks that sched/check.h describes. */
sched_check *elk_check_begin(const elk_fs_visitor *shader);
void elk_check_end(sched_check *check);

#endif
