/* SPDX-License-Identifier: MIT */

#ifndef QPU_CHECK_TEST_CASE_H
#define QPU_CHECK_TEST_CASE_H

#include <functional>
#include <gtest/gtest.h>

#include "assembler.h"

enum Gpus {
   V42 = 1,
   V71 = 2,
   BOTH = V42 | V71,
};

using Adjustment = std::function<void(qpu_check_source &, qpu_check_binary &)>;

/* Returns the rule that the binary breaks, or "". Four threads, two spill slots, no stalls and not
 * strict unless adjusted.
 */
std::string verdict(const v3d_device_info &devinfo, const Assembly &source, const Assembly &binary,
                    const Adjustment &adjust = nullptr);
std::string verdict(Gpus gpu, const std::string &source, const std::string &binary,
                    const Adjustment &adjust = nullptr);

/* "{good/bad}" in the binary gives two versions of it. The first must pass, and the second must
 * break the rule, so that the difference between them is seen to be the cause.
 */
void expect_caught(Gpus gpus, const char *rule, const std::string &source,
                   const std::string &binary, const Adjustment &adjust = nullptr);

void expect_accepted(Gpus gpus, const std::string &source, const std::string &binary);

#endif
