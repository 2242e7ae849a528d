/* SPDX-License-Identifier: MIT */

/* Builds the checker's input from text, through Mesa's packer.
 *
 * "|" ends an instruction, and "--" in place of one ends a block. The parts of an instruction are
 * separated by ";":
 *
 *    fadd.ifa.pushz rf1.l, rf2.abs, 1   an operation; "a:" or "m:" in front chooses the ALU
 *    ldtmu rf3                          a signal; "thrsw.last" is the source's last switch
 *    u7   #7                            the uniform: user uniform 7, or the constant 7
 *    words 4                            ldtmu_count
 *    b.anya.p 2                         a branch to block 2, which may go on to give a number of
 *                                       instructions to skip and an error for its uniform
 *    end                                the thread end; a binary without one gets "end | nop | nop"
 *    raw 0x0                            a word as it is
 */

#ifndef QPU_CHECK_TEST_ASSEMBLER_H
#define QPU_CHECK_TEST_ASSEMBLER_H

#include <string>
#include <vector>

#include "../qpu_check.h"

struct Assembly {
   std::vector<qpu_check_source_instr> instrs;
   std::vector<qpu_check_source_block> blocks;

   /* Only for a binary. */
   std::vector<uint64_t> words;
   std::vector<qpu_check_uniform> uniforms;
   std::vector<unsigned> block_ends;
};

Assembly assemble_source(const v3d_device_info &devinfo, const std::string &text);
Assembly assemble_binary(const v3d_device_info &devinfo, const std::string &text);

#endif
