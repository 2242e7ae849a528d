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

static qc_instr
translate(const v3d_device_info &devinfo, const Instruction &instr)
{
   qc_instr out;
   qc_translate(&devinfo, &instr.qpu, &out);

   qc_alu &alu = out.alu[out.alu[0].op == V3D_QPU_A_NOP];
   if (instr.dest)
      (alu.op == V3D_QPU_A_NOP ? out.signal_dest : alu.dest) = instr.dest;
   for (unsigned i = 0; i < 2; i++)
      alu.src[i].place = instr.src[i] ? instr.src[i] : alu.src[i].place;

   out.uniform = instr.uniform;
   out.switches = instr.qpu.sig.thrsw;
   out.words = instr.words;
   out.defines_ssa = instr.defines_ssa;
   return out;
}

std::string
verdict(const v3d_device_info &devinfo, const Assembly &s, const Assembly &b,
        const Adjustment &adjust)
{
   if (s.blocks.size() != b.blocks.size())
      return "the test's programs differ in their blocks";

   std::vector<qc_instr> instrs(s.instrs.size());
   for (size_t i = 0; i < instrs.size(); i++)
      instrs[i] = translate(devinfo, s.instrs[i]);

   qpu_check_source source = {
      &devinfo, instrs.data(), s.blocks.data(), unsigned(s.blocks.size()), NUM_TEMPS, 0,
   };
   qpu_check_binary binary = {};
   binary.words = b.words.data();
   binary.num_words = b.words.size();
   binary.uniforms = b.uniforms.data();
   binary.num_uniforms = b.uniforms.size();
   binary.block_ends = b.block_ends.data();
   binary.threads = 4;
   binary.spill_size = 128;
   binary.starts_in_last_section = !b.switches;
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
   devinfo.qpu_count = 8;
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
