/* SPDX-License-Identifier: MIT */

/* sched_qpu_plant FILE COUNT SEED
 *
 * Plants faults, one at a time, in the final code that a debug driver has saved under
 * MESA_SCHED_QPU_PROGRAMS=FILE. Fails if the proof passes one that changes a result.
 */

#include <algorithm>
#include <climits>
#include <fstream>
#include <iostream>
#include <list>
#include <random>

#include "oracle.h"

namespace {

constexpr unsigned NUM_INPUTS = 6, MAX_TRIES = 100000;
enum Kind {
   SOURCE,
   DESTINATION,
   COPY,
   FILL,
   WAIT,
   NUM_KINDS
};
const char *const kind_names[] = {"source", "destination", "copy", "fill", "wait"};

struct Program {
   qpu_check_source source;
   qpu_check_binary binary;
   v3d_device_info devinfo;
   std::vector<qpu_check_source_block> blocks;
   std::vector<qc_instr> instrs;
   std::vector<unsigned> block_ends;
   std::vector<uint64_t> words;
   std::vector<qpu_check_uniform> uniforms;

   std::map<unsigned, Outcome> outcomes; /* by seed, for those that the right code reproduces */
};

template <typename T>
const T *
load(std::istream &file, std::vector<T> &array, size_t count)
{
   array.resize(count);
   file.read(reinterpret_cast<char *>(array.data()), count * sizeof(T));
   return array.data();
}

bool
load(std::istream &file, Program &p)
{
   file.read(reinterpret_cast<char *>(&p.source), sizeof(p.source));
   file.read(reinterpret_cast<char *>(&p.binary), sizeof(p.binary));
   if (!file.read(reinterpret_cast<char *>(&p.devinfo), sizeof(p.devinfo)))
      return false;

   p.source.devinfo = &p.devinfo;
   p.source.blocks = load(file, p.blocks, p.source.num_blocks);
   p.source.instrs = load(file, p.instrs, p.blocks.back().end);
   p.binary.block_ends = load(file, p.block_ends, p.source.num_blocks);
   p.binary.words = load(file, p.words, p.binary.num_words);
   p.binary.uniforms = load(file, p.uniforms, p.binary.num_uniforms);

   /* Neither of these may be what catches a fault. */
   p.binary.strict = false;
   p.binary.reported_stalls = UINT_MAX;
   return bool(file);
}

/* A register that the code nearby writes, as a wrong allocation would choose. */
unsigned
nearby_register(const Program &p, unsigned ip, std::mt19937 &random)
{
   qc_instr other;
   qc_decode(&p.devinfo, p.words[(ip + p.words.size() * 32 + random() % 32 - 24) % p.words.size()],
             &other);
   const unsigned dest = std::min({other.alu[0].dest, other.alu[1].dest, other.signal_dest});
   return dest < QC_R5 ? dest : random() % 32;
}

template <typename Unit>
void
change_source(const Program &p, v3d_qpu_instr &qpu, Unit &unit, bool second, unsigned reg)
{
   v3d_qpu_input &input = second ? unit.b : unit.a;
   if (p.devinfo.ver >= 71)
      input.raddr = reg;
   else if (reg >= QC_R0)
      input.mux = v3d_qpu_mux(reg - QC_R0);
   else if (input.mux >= V3D_QPU_MUX_A)
      (input.mux == V3D_QPU_MUX_A ? qpu.raddr_a : qpu.raddr_b) = reg;
}

/* False if the instruction offers no fault of this kind. */
bool
plant(Program &p, unsigned ip, Kind kind, std::mt19937 &random)
{
   const uint64_t word = p.words[ip];
   v3d_qpu_instr qpu = {};
   qc_instr instr;
   uint64_t repacked = 0;

   qc_decode(&p.devinfo, word, &instr);
   if ((instr.traits & QC_BRANCH) || instr.alu[0].op == V3D_QPU_A_IID ||
       !v3d_qpu_instr_unpack(&p.devinfo, word, &qpu) ||
       !v3d_qpu_instr_pack(&p.devinfo, &qpu, &repacked) || repacked != word)
      return false;

   const unsigned unit = random() % 2, operand = random() % 2, reg = nearby_register(p, ip, random);
   const qc_alu &alu = instr.alu[unit];
   const bool by_signal = kind == FILL || (instr.signal_dest < QC_RTOP && random() % 2);
   const bool is_copy =
      alu.op == V3D_QPU_A_MOV || (alu.op == V3D_QPU_A_OR && alu.src[0].place == alu.src[1].place);
   const auto write_to = [&](unsigned waddr, bool magic) {
      auto &add = qpu.alu.add;
      auto &mul = qpu.alu.mul;
      (by_signal ? qpu.sig_addr : unit ? mul.waddr : add.waddr) = waddr;
      (by_signal ? qpu.sig_magic : unit ? mul.magic_write : add.magic_write) = magic;
   };

   if (kind == SOURCE && operand < alu.num_srcs && alu.src[operand].place != QC_IMMEDIATE) {
      if (unit)
         change_source(p, qpu, qpu.alu.mul, operand, reg);
      else
         change_source(p, qpu, qpu.alu.add, operand, reg);
   } else if (kind == DESTINATION && (by_signal || alu.dest < QC_RTOP)) {
      /* The packer asserts that a VPM load writes the register file. */
      write_to(reg % QC_R0, reg >= QC_R0 && !(instr.traits & QC_VPM_LOAD));
   } else if ((kind == COPY && !by_signal && is_copy && alu.dest < QC_RTOP) ||
              (kind == FILL && qpu.sig.ldtmu && p.binary.spill_size > p.source.scratch_size)) {
      write_to(V3D_QPU_WADDR_NOP, true);
   } else if (kind == WAIT && (instr.traits & QC_TMUWT)) {
      qpu.alu.add = {V3D_QPU_A_NOP, {}, {}, V3D_QPU_WADDR_NOP, true, V3D_QPU_PACK_NONE};
   }

   if (!v3d_qpu_instr_pack(&p.devinfo, &qpu, &repacked) || repacked == word)
      return false;
   p.words[ip] = repacked;
   return true;
}

} // namespace

int
main(int argc, char **argv)
{
   std::ifstream file(argc == 4 ? argv[1] : "", std::ios::binary);
   std::list<Program> loaded;
   std::vector<Program *> programs;

   while (load(file, loaded.emplace_back())) {
      Program &p = loaded.back();
      for (unsigned seed = 0; seed < NUM_INPUTS; seed++) {
         Outcome outcome = run_source(p.source, seed);
         if (has_outcome(p.source, p.binary, seed, outcome))
            p.outcomes[seed] = outcome;
      }
      if (!p.outcomes.empty() && !qpu_check(&p.source, &p.binary).rule)
         programs.push_back(&p);
   }
   if (programs.empty()) {
      std::cerr << "usage: sched_qpu_plant FILE COUNT SEED, with a FILE that holds programs\n";
      return 2;
   }

   std::mt19937 random(atoi(argv[3]));
   unsigned counts[NUM_KINDS][2][2] = {}; /* by whether it changes a result, and is caught */

   for (int n = 0; n < atoi(argv[2]); n++) {
      const Kind kind = Kind(n % 8 < 3 ? SOURCE : n % 8 < 5 ? DESTINATION : n % 8 - 3);
      for (unsigned tries = 0; tries < MAX_TRIES; tries++) {
         Program &p = *programs[random() % programs.size()];
         const unsigned ip = random() % p.words.size();
         const uint64_t word = p.words[ip];
         if (!plant(p, ip, kind, random))
            continue;

         bool changes = false;
         for (auto &[seed, outcome] : p.outcomes)
            changes = changes || !has_outcome(p.source, p.binary, seed, outcome);
         counts[kind][changes][!!qpu_check(&p.source, &p.binary).rule]++;
         p.words[ip] = word;
         break;
      }
   }

   unsigned missed = 0;
   std::cout << programs.size() << " of " << loaded.size() - 1 << " programs\n";
   for (unsigned kind = 0; kind < NUM_KINDS; kind++) {
      const auto &[harmless, harmful] = counts[kind];
      std::cout << kind_names[kind] << ": " << harmful[0] + harmful[1] << " change a result, "
                << harmful[0] << " missed; " << harmless[0] + harmless[1] << " change none, "
                << harmless[1] << " refused\n";
      missed += harmful[0];
   }
   return missed != 0;
}
