/* SPDX-License-Identifier: MIT */

/* Runs a program on numbers, to tell whether a planted fault changes a result. It shares only the
 * decoder with the proof. The integer operations that steer branches and make addresses are real,
 * and any other is a hash of its operands.
 */

#ifndef QPU_CHECK_TEST_ORACLE_H
#define QPU_CHECK_TEST_ORACLE_H

#include <array>
#include <map>
#include <vector>

#include "../qpu_check.h"

/* One quad is enough to diverge. Bit 32 of a lane says that the source leaves it undefined. */
using Lanes = std::array<uint64_t, 4>;

struct Outcome {
   std::map<uint64_t, std::vector<Lanes>> sent; /* by port, or by row of the VPM */
   std::vector<unsigned> words;                 /* that each lookup returns */
   bool has_ended = false;
};

/* The seed chooses every input. A run that takes many branches is cut short. */
Outcome run_source(const qpu_check_source &source, unsigned seed);
bool has_outcome(const qpu_check_source &source, const qpu_check_binary &binary, unsigned seed,
                 const Outcome &wanted);

#endif
