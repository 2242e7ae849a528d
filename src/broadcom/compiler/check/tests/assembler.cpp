/* SPDX-License-Identifier: MIT */

#include "assembler.h"

#include <gtest/gtest.h>

namespace {

using Words = std::vector<std::string>;

struct Line {
   Instruction instr = {};
   bool has_uniform = false, is_raw = false;
   uint64_t raw = 0;
   unsigned target = 0;
   int skip = 0, uniform_error = 0;
   unsigned ports_used = 0;
};

Words
split(const std::string &text, const std::string &separators)
{
   Words words;
   for (size_t at = 0; (at = text.find_first_not_of(separators, at)) != std::string::npos;) {
      const size_t end = text.find_first_of(separators, at);
      words.push_back(text.substr(at, end - at));
      at = end;
   }
   return words;
}

/* Finds an enumerator by the name that Mesa's disassembler gives it. */
template <typename Enum>
bool
look_up(const char *(*name_of)(Enum), int last, const std::string &name, Enum &out)
{
   for (int value = 0; value <= last; value++) {
      const char *candidate = name_of(Enum(value));
      if (candidate && name == candidate) {
         out = Enum(value);
         return true;
      }
   }
   return false;
}

unsigned
temp_named(const std::string &name)
{
   return (name[0] == 't' || name[0] == 's') && isdigit(name[1]) ? QC_TEMP + std::stoi(&name[1])
                                                                 : 0;
}

void
parse_address(const v3d_device_info &devinfo, const std::string &name, Line &line, uint8_t &waddr,
              bool &magic)
{
   if (temp_named(name)) {
      line.instr.dest = temp_named(name);
      line.instr.defines_ssa = name[0] == 's';
      return;
   }

   magic = name.rfind("rf", 0) != 0;
   if (!magic) {
      waddr = std::stoi(name.substr(2));
      return;
   }
   for (waddr = 0; waddr <= V3D_QPU_WADDR_R5REP; waddr++) {
      const char *candidate = v3d_qpu_magic_waddr_name(&devinfo, v3d_qpu_waddr(waddr));
      if (candidate && name == candidate)
         return;
   }
   ADD_FAILURE() << "no such address: " << name;
}

void
parse_operand(const v3d_device_info &devinfo, const std::string &text, unsigned number, Line &line,
              v3d_qpu_input &input)
{
   v3d_qpu_instr &qpu = line.instr.qpu;
   const Words parts = split(text, ".");
   const bool is_immediate = parts[0][0] != 'r', is_rf = parts[0].rfind("rf", 0) == 0;
   uint32_t address = 0;

   if (parts.size() > 1) {
      input.unpack = parts[1] == "abs"   ? V3D_QPU_UNPACK_ABS
                     : parts[1] == "sat" ? V3D71_QPU_UNPACK_SAT
                     : parts[1] == "h"   ? V3D_QPU_UNPACK_H
                                         : V3D_QPU_UNPACK_L;
   }
   if ((line.instr.src[number % 2] = temp_named(parts[0])))
      return;
   if (is_immediate)
      EXPECT_TRUE(v3d_qpu_small_imm_pack(&devinfo, std::stoi(parts[0]), &address));
   else
      address = std::stoi(parts[0].substr(is_rf ? 2 : 1));

   if (devinfo.ver >= 71) {
      input.raddr = address;
      qpu.sig.small_imm_a |= is_immediate && number == 0;
      qpu.sig.small_imm_b |= is_immediate && number == 1;
      qpu.sig.small_imm_c |= is_immediate && number == 2;
      qpu.sig.small_imm_d |= is_immediate && number == 3;
   } else if (!is_immediate && !is_rf) {
      input.mux = v3d_qpu_mux(V3D_QPU_MUX_R0 + address);
   } else if (is_rf && (!(line.ports_used & 1) || qpu.raddr_a == address)) {
      input.mux = V3D_QPU_MUX_A;
      qpu.raddr_a = address;
      line.ports_used |= 1;
   } else {
      EXPECT_TRUE(!(line.ports_used & 2) || qpu.raddr_b == address) << "out of read ports";
      input.mux = V3D_QPU_MUX_B;
      qpu.raddr_b = address;
      qpu.sig.small_imm_b = is_immediate;
      line.ports_used |= 2;
   }
}

template <typename Unit>
void
parse_arguments(const v3d_device_info &devinfo, const Words &words, bool has_dest, unsigned first,
                Line &line, Unit &unit)
{
   size_t next = 1;
   if (has_dest) {
      const Words dest = split(words.at(next++), ".");
      parse_address(devinfo, dest[0], line, unit.waddr, unit.magic_write);
      if (dest.size() > 1)
         unit.output_pack = dest[1] == "l" ? V3D_QPU_PACK_L : V3D_QPU_PACK_H;
   }
   if (next < words.size())
      parse_operand(devinfo, words[next++], first, line, unit.a);
   if (next < words.size())
      parse_operand(devinfo, words[next], first + 1, line, unit.b);
}

void
parse_operation(const v3d_device_info &devinfo, const Words &words, Line &line)
{
   v3d_qpu_instr &qpu = line.instr.qpu;
   const char unit = words[0][1] == ':' ? words[0][0] : 0;
   const Words name = split(words[0].substr(unit ? 2 : 0), ".");

   const bool may_add = unit ? unit == 'a' : name[0] != "mov" && name[0] != "fmov";
   const bool on_add =
      may_add && look_up(v3d_qpu_add_op_name, V3D_QPU_A_SHUFFLE, name[0], qpu.alu.add.op);
   if (on_add) {
      parse_arguments(devinfo, words, v3d_qpu_add_op_has_dst(qpu.alu.add.op), 0, line, qpu.alu.add);
   } else {
      ASSERT_TRUE(look_up(v3d_qpu_mul_op_name, V3D_QPU_M_FMUL, name[0], qpu.alu.mul.op)) << name[0];
      parse_arguments(devinfo, words, true, 2, line, qpu.alu.mul);
   }

   for (size_t i = 1; i < name.size(); i++) {
      const std::string suffix = "." + name[i];
      v3d_qpu_flags &f = qpu.flags;
      EXPECT_TRUE(look_up(v3d_qpu_cond_name, V3D_QPU_COND_IFNB, suffix, on_add ? f.ac : f.mc) ||
                  look_up(v3d_qpu_pf_name, V3D_QPU_PF_PUSHC, suffix, on_add ? f.apf : f.mpf) ||
                  look_up(v3d_qpu_uf_name, V3D_QPU_UF_NORC, suffix, on_add ? f.auf : f.muf));
   }
}

void
parse_branch(const Words &words, Line &line)
{
   v3d_qpu_instr &qpu = line.instr.qpu;
   const Words name = split(words[0], ".");

   qpu.type = V3D_QPU_INSTR_TYPE_BRANCH;
   qpu.branch = {};
   qpu.branch.bdi = qpu.branch.bdu = V3D_QPU_BRANCH_DEST_REL;
   qpu.branch.ub = true;
   qpu.branch.msfign = name.size() > 2 ? V3D_QPU_MSFIGN_P : V3D_QPU_MSFIGN_NONE;
   if (name.size() > 1) {
      EXPECT_TRUE(look_up(v3d_qpu_branch_cond_name, V3D_QPU_BRANCH_COND_ALLNA, "." + name[1],
                          qpu.branch.cond));
   }

   line.has_uniform = line.instr.uniform.is_constant = true;
   line.target = std::stoi(words.at(1));
   line.skip = words.size() > 2 ? std::stoi(words[2]) : 0;
   line.uniform_error = words.size() > 3 ? std::stoi(words[3]) : 0;
}

bool
parse_signal(const v3d_device_info &devinfo, const Words &words, Line &line)
{
   v3d_qpu_instr &qpu = line.instr.qpu;
   const std::string &name = words[0];
   bool found = false;

#define SIGNAL(field, condition)                                                                   \
   if (condition)                                                                                  \
      found = qpu.sig.field = true;
#define NAMED_SIGNAL(field) SIGNAL(field, name == #field)
   SIGNAL(thrsw, name == "thrsw" || name == "end")
   NAMED_SIGNAL(ldunif)
   NAMED_SIGNAL(ldunifrf)
   NAMED_SIGNAL(ldunifa)
   NAMED_SIGNAL(ldunifarf)
   NAMED_SIGNAL(ldtmu)
   NAMED_SIGNAL(ldvary)
   NAMED_SIGNAL(ldtlb)
   NAMED_SIGNAL(wrtmuc)

   if (found && words.size() > 1)
      parse_address(devinfo, words[1], line, qpu.sig_addr, qpu.sig_magic);
   return found;
}

Line
parse_line(const v3d_device_info &devinfo, const std::string &text)
{
   Line line;
   v3d_qpu_alu_instr &alu = line.instr.qpu.alu;
   alu.add.op = V3D_QPU_A_NOP;
   alu.mul.op = V3D_QPU_M_NOP;
   alu.add.waddr = alu.mul.waddr = V3D_QPU_WADDR_NOP;
   alu.add.magic_write = alu.mul.magic_write = true;

   for (const std::string &part : split(text, ";")) {
      const Words words = split(part, " ,");
      if (words.empty() || words[0] == "nop")
         continue;

      const std::string &name = words[0];
      if (name[0] == '#' || (name[0] == 'u' && isdigit(name[1]))) {
         line.has_uniform = true;
         line.instr.uniform = {name[0] == '#', name[0] != '#',
                               uint32_t(std::stoll(name.substr(1), nullptr, 0))};
      } else if (name == "spill_offset" || name == "spill_size") {
         line.has_uniform = true;
         line.instr.uniform.contents = name == "spill_size" ? QC_SPILL_SIZE : QC_SPILL_OFFSET;
      } else if (name == "words") {
         line.instr.words = std::stoi(words.at(1));
      } else if (name == "raw") {
         line.is_raw = true;
         line.raw = std::stoull(words.at(1), nullptr, 16);
      } else if (split(name, ".")[0] == "b") {
         parse_branch(words, line);
      } else if (!parse_signal(devinfo, words, line)) {
         parse_operation(devinfo, words, line);
      }
   }
   return line;
}

std::vector<Line>
parse(const v3d_device_info &devinfo, const std::string &text, Assembly &out)
{
   std::vector<Line> lines;
   out.blocks.push_back({});

   for (const std::string &line : split(text, "|")) {
      const Words words = split(line, " ");
      if (words.empty())
         continue;
      if (words[0] == "--") {
         out.blocks.push_back({unsigned(lines.size()), 0});
         continue;
      }

      lines.push_back(parse_line(devinfo, line));
      out.instrs.push_back(lines.back().instr);
      out.blocks.back().end = lines.size();
      if (lines.back().instr.qpu.type == V3D_QPU_INSTR_TYPE_BRANCH)
         out.blocks.back().target = lines.back().target;
   }
   return lines;
}

} // namespace

Assembly
assemble_source(const v3d_device_info &devinfo, const std::string &text)
{
   Assembly out = {};
   parse(devinfo, text, out);
   return out;
}

Assembly
assemble_binary(const v3d_device_info &devinfo, const std::string &text)
{
   Assembly out = {};
   const size_t last = text.rfind("thrsw"), none = std::string::npos;
   const bool is_marked = last == none || (last >= 8 && text.substr(last - 8, 8) == "thrsw | ");
   const std::string end =
      is_marked ? "| end | nop | nop" : "| nop | nop | thrsw | thrsw | nop | end | nop | nop";
   std::vector<Line> lines = parse(devinfo, text.find("end") == none ? text + end : text, out);
   out.switches = last != none;

   std::vector<int> uniforms_before = {0};
   for (const Line &line : lines)
      uniforms_before.push_back(uniforms_before.back() + line.has_uniform);
   for (const qpu_check_source_block &block : out.blocks)
      out.block_ends.push_back(block.end);

   for (int ip = 0; ip < int(lines.size()); ip++) {
      Line &line = lines[ip];
      if (line.instr.qpu.type == V3D_QPU_INSTR_TYPE_BRANCH) {
         const int to = (line.target ? out.block_ends.at(line.target - 1) : 0) + line.skip;
         line.instr.qpu.branch.offset = (to - ip - 4) * 8;
         line.instr.uniform.data =
            (uniforms_before.at(to) - uniforms_before[ip + 1] + line.uniform_error) * 4;
      }

      uint64_t word = line.raw;
      EXPECT_TRUE(line.is_raw || v3d_qpu_instr_pack(&devinfo, &line.instr.qpu, &word))
         << "instruction " << ip << " has no encoding";
      out.words.push_back(word);
      if (line.has_uniform)
         out.uniforms.push_back(line.instr.uniform);
   }
   return out;
}
