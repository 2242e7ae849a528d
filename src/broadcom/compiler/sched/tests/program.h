/* SPDX-License-Identifier: MIT */

/* A fixture that builds allocated code with Mesa's VIR builders and takes it through
 * v3d_vir_to_qpu(). The checker and Mesa's validator see every program, so each test also proves
 * its schedule legal.
 */

#ifndef QPU_SCHED_TEST_PROGRAM_H
#define QPU_SCHED_TEST_PROGRAM_H

#include <gtest/gtest.h>
#include <string>
#include <vector>

#include "compiler/nir/nir.h"

extern "C" {
#include "broadcom/compiler/v3d_compiler.h"
}

/* The parameter is the V3D version. */
class Program : public testing::TestWithParam<int> {
protected:
   void SetUp() override;
   void TearDown() override;

   /* Drops the program, and starts an empty compute shader for four threads. */
   void restart();

   static qreg rf(unsigned index);
   static qreg port(v3d_qpu_waddr waddr);
   qreg implicit_register() const;

   qinst *signal(qreg dst);
   void uniform(qreg dst, unsigned index);
   void constant(qreg dst, uint32_t value);
   void ldtmu(qreg dst);
   void varying(qreg dst, qreg scratch);
   void thrsw(bool is_last = false);
   void lookup(qreg address);
   void store(qreg value);
   void test_zero(qreg value);
   void use_immediate(qinst *inst, uint32_t value); /* for its second operand */
   void branch(v3d_qpu_branch_cond cond, qblock *target);
   void enter(qblock *block);

   void schedule();

   /* The addresses of the instructions whose disassembly holds `text`, and the first of them. */
   std::vector<int> all(const std::string &text) const;
   int at(const std::string &text) const;
   int count(const std::string &text) const;
   int cycles() const;

   struct v3d_compile *c = nullptr;
   std::vector<std::string> code;

private:
   void destroy();

   v3d_device_info devinfo = {};
};

#define FOR_BOTH_VERSIONS(suite)                                                                   \
   INSTANTIATE_TEST_SUITE_P(V3d, suite, testing::Values(42, 71), testing::PrintToStringParamName())

#endif
