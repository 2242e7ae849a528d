/* SPDX-License-Identifier: MIT */

#include "case.h"

static std::string
choose(std::string text, bool bad)
{
   for (size_t open; (open = text.find('{')) != std::string::npos;) {
      const size_t slash = text.find('/', open), close = text.find('}', open);
      const size_t from = bad ? slash : open, to = bad ? close : slash;
      text.replace(open, close - open + 1, text.substr(from + 1, to - from - 1));
   }
   return text;
}

std::string
verdict(const v3d_device_info &devinfo, const Assembly &s, const Assembly &b,
        const Adjustment &adjust)
{
   if (s.blocks.size() != b.blocks.size())
      return "the test's programs differ in their blocks";

   qpu_check_source source = {
      &devinfo, 4, false, s.instrs.data(), s.blocks.data(), unsigned(s.blocks.size()),
   };
   qpu_check_binary binary = {
      b.words.data(),
      unsigned(b.words.size()),
      b.uniforms.data(),
      unsigned(b.uniforms.size()),
      b.block_ends.data(),
      0,
      false,
   };
   if (adjust)
      adjust(source, binary);

   const qpu_check_fault fault = qpu_check(&source, &binary);
   return fault.rule ? fault.rule : "";
}

std::string
verdict(Gpus gpu, const std::string &source, const std::string &binary, const Adjustment &adjust)
{
   v3d_device_info devinfo = {};
   devinfo.ver = gpu == V42 ? 42 : 71;
   devinfo.has_accumulators = gpu == V42;
   return verdict(devinfo, assemble_source(devinfo, source), assemble_binary(devinfo, binary),
                  adjust);
}

void
expect_caught(Gpus gpus, const char *rule, const std::string &source, const std::string &binary,
              const Adjustment &adjust)
{
   for (Gpus gpu : {V42, V71}) {
      if (!(gpus & gpu))
         continue;
      SCOPED_TRACE((gpu == V42 ? "4.2: " : "7.1: ") + binary);
      EXPECT_EQ(verdict(gpu, source, choose(binary, false), adjust), "");
      EXPECT_EQ(verdict(gpu, source, choose(binary, true), adjust), rule);
   }
}

void
expect_accepted(Gpus gpus, const std::string &source, const std::string &binary)
{
   expect_caught(gpus, "", source, binary);
}
