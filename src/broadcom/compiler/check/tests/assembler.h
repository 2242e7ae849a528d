/* SPDX-License-Identifier: MIT */

/* Builds the checker's input from text, through Mesa's packer.
 *
 * "|" ends an instruction, and "--" in place of one ends a block. The parts of an instruction are
 * separated by ";":
 *
 *    fadd.ifa.pushz rf1.l, rf2.abs, 1   an operation; "a:" or "m:" in front chooses the ALU
 *    not t1, s2                         temps, in the source; one named "s" is written only once
 *    ldtmu rf3                          a signal
 *    u7   #7                            the uniform: user uniform 7, or the constant 7
 *    spill_offset   spill_size          the uniforms that locate a thread's spill memory
 *    words 4                            what a lookup returns
 *    b.anya.p 2                         a branch to block 2, which may go on to give a number of
 *                                       instructions to skip and an error for its uniform
 *    end                                the thread end; a binary without one gets a last switch, if
 *                                       it needs one, and "end | nop | nop"
 *    raw 0x0                            a word as it is
 */

#ifndef QPU_CHECK_TEST_ASSEMBLER_H
#define QPU_CHECK_TEST_ASSEMBLER_H

#include <string>
#include <vector>

#include "../qpu_check.h"

constexpr unsigned NUM_TEMPS = 16;

struct Instruction {
   v3d_qpu_instr qpu;
   qpu_check_uniform uniform;
   unsigned words;
   /* For the destination and each operand: its temp's place, or 0. */
   unsigned dest, src[2];
   bool defines_ssa;
};

struct Assembly {
   std::vector<Instruction> instrs;
   std::vector<qpu_check_source_block> blocks;

   /* Only for a binary. */
   std::vector<uint64_t> words;
   std::vector<qpu_check_uniform> uniforms;
   std::vector<unsigned> block_ends;
   bool switches;
};

Assembly assemble_source(const v3d_device_info &devinfo, const std::string &text);
Assembly assemble_binary(const v3d_device_info &devinfo, const std::string &text);

#endif
