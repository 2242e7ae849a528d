/* SPDX-License-Identifier: MIT */

#include "oracle.h"

#include <algorithm>
#include <deque>
#include <optional>

namespace {

constexpr uint64_t UNDEFINED = 1ull << 32, INACTIVE = 1ull << 33;
constexpr uint32_t SPILL_MEMORY = 0x70000000, SPILL_SIZE = 1 << 20;
constexpr unsigned MAX_BRANCHES = 150;

#define EACH_LANE for (unsigned l = 0; l < std::tuple_size<Lanes>(); l++)
#define A(name)   V3D_QPU_A_##name
#define M(name)   (QC_MUL + V3D_QPU_M_##name)

uint64_t
mix(uint64_t a, uint64_t b)
{
   uint64_t x = (uint64_t(uint32_t(a)) << 32 | uint32_t(b)) + 0x9e3779b97f4a7c15;
   x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9;
   x = (x ^ x >> 27) * 0x94d049bb133111eb;
   return uint32_t(x >> 32) | ((a | b) & UNDEFINED);
}

Lanes
all(uint64_t value)
{
   return {value, value, value, value};
}

uint32_t
compute(unsigned op, uint32_t a, uint32_t b, uint32_t rtop, unsigned lane)
{
   const uint32_t low_product = (a & 0xffffff) * (b & 0xffffff);

   /* clang-format off */
   switch (op) {
   case A(MOV): case A(FMOV): return a;
   case A(ADD): return a + b;
   case A(SUB): return a - b;
   case A(NEG): return -a;
   case A(AND): return a & b;
   case A(OR): return a | b;
   case A(XOR): return a ^ b;
   case A(NOT): return ~a;
   case A(SHL): return a << (b & 31);
   case A(SHR): return a >> (b & 31);
   case A(ASR): return int32_t(a) >> (b & 31);
   case A(MIN): return std::min<int32_t>(a, b);
   case A(MAX): return std::max<int32_t>(a, b);
   case A(UMIN): return std::min(a, b);
   case A(UMAX): return std::max(a, b);
   case A(EIDX): return lane;
   case A(TIDX): return 0;
   case A(FCMP): return mix(a, b) % 3 - 1;
   case M(MULTOP): return a * b - low_product;
   case M(UMUL24): return low_product + rtop;
   case A(FMIN): case A(FMAX): return a == b ? a : mix(op, mix(a, 0) + mix(b, 0));
   case A(FADD): case M(FMUL): case M(SMUL24): return mix(op, mix(a, 0) + mix(b, 0));
   default: return mix(op, mix(a, b));
   }
   /* clang-format on */
}

struct Machine {
   const v3d_device_info &devinfo;
   const unsigned seed, scratch_size;
   const Outcome *source; /* null while the source itself runs */
   std::vector<Lanes> at;

   Outcome out = {};
   std::vector<std::pair<unsigned, Lanes>> operands = {}; /* of the next lookup */
   std::deque<Lanes> results = {};
   std::map<uint32_t, uint64_t> memory = {}, in_flight = {};
   unsigned stores = 0, stores_done = 0, reads = 0, tlb_reads = 0;
   std::optional<Lanes> coefficient = {};
   std::vector<std::pair<unsigned, Lanes>> writes = {};

   Lanes input(unsigned kind, unsigned number) const
   {
      Lanes value;
      EACH_LANE value[l] = mix(mix(seed, kind), mix(number, l));
      return value;
   }

   Lanes junk(unsigned number) const
   {
      return source ? input(0, number) : all(UNDEFINED);
   }

   Lanes uniform(const qpu_check_uniform &u) const
   {
      const uint64_t hash = mix(mix(seed, u.contents), u.data);
      return all(u.is_constant                   ? u.data
                 : u.contents == QC_SPILL_OFFSET ? SPILL_MEMORY
                 : hash & 16                     ? hash
                                                 : hash & 3);
   }

   void start()
   {
      for (unsigned place = 0; place < at.size(); place++)
         at[place] = place < 4 ? input(1, place) : junk(place);
      at[QC_RTOP] = all(0);
   }

   void switch_threads()
   {
      for (unsigned place = QC_R0; place <= QC_R5; place++)
         at[place] = junk(place);
      at[QC_RTOP] = all(0);
   }

   /* Private memory is no result. A spill reaches it only at the next tmuwt. */
   bool access_private_memory(const Lanes &address, const Lanes &active)
   {
      bool is_private = false;
      EACH_LANE is_private |= address[l] - SPILL_MEMORY < SPILL_SIZE;
      if (!is_private)
         return false;

      Lanes loaded = junk(0);
      EACH_LANE
      {
         if (active[l] != INACTIVE && !operands.empty())
            (address[l] - SPILL_MEMORY < scratch_size ? memory : in_flight)[address[l]] =
               operands[0].second[l];
         else if (active[l] != INACTIVE && memory.count(address[l]))
            loaded[l] = memory[address[l]];
      }
      if (operands.empty())
         results.push_back(loaded);
      return true;
   }

   void look_up(const qc_instr &instr, unsigned port, const Lanes &address, const Lanes &active)
   {
      Lanes hash = all(stores_done);
      operands.push_back({port, address});
      std::stable_sort(operands.begin(), operands.end(),
                       [](auto &a, auto &b) { return a.first < b.first; });

      for (auto &[operand, value] : operands) {
         EACH_LANE
         {
            hash[l] = active[l] == INACTIVE ? junk(0)[l] : mix(hash[l], value[l]);
            value[l] = active[l] == INACTIVE ? INACTIVE : value[l];
         }
         out.sent[operand].push_back(value);
         stores += operand == V3D_QPU_WADDR_TMUD;
      }

      const size_t n = out.words.size();
      out.words.push_back(!source ? instr.words : n < source->words.size() ? source->words[n] : 0);
      for (unsigned word = 0; word < out.words.back(); word++) {
         EACH_LANE hash[l] = mix(hash[l], word);
         results.push_back(hash);
      }
   }

   void deliver(const qc_instr &instr, unsigned dest, const Lanes &value, const qc_alu &how = {})
   {
      if (dest == QC_NOWHERE)
         return;
      if (dest == QC_PORT + V3D_QPU_WADDR_UNIFA)
         dest = QC_UNIFA;

      const bool on_a = how.cond == V3D_QPU_COND_IFA || how.cond == V3D_QPU_COND_IFNA;
      const bool when = how.cond == V3D_QPU_COND_IFA || how.cond == V3D_QPU_COND_IFB;
      Lanes merged = dest < QC_PORT ? at[dest] : all(INACTIVE);
      EACH_LANE
      {
         const uint64_t flag = at[on_a ? QC_FLAG_A : QC_FLAG_B][l];
         const uint64_t half = how.pack == V3D_QPU_PACK_L ? 0xffff : 0xffff0000;
         if (how.cond && (flag & UNDEFINED))
            merged[l] = UNDEFINED;
         else if (!how.cond || bool(flag) == when)
            merged[l] =
               how.pack ? (merged[l] & ~half) | (mix(value[l], 0) & (half | UNDEFINED)) : value[l];
      }
      if (dest < QC_PORT)
         return writes.push_back({dest, merged});

      const unsigned port = dest - QC_PORT;
      const uint32_t traits = port < 64 ? qc_port_traits(port) : 0;
      if (traits & QC_TMU_LOOKUP) {
         if (!access_private_memory(value, merged))
            look_up(instr, port, value, merged);
         operands.clear();
      } else if (traits & QC_TMU_WRITE) {
         operands.push_back({port, merged});
      } else {
         out.sent[port].push_back(merged);
      }
   }

   void run_alu(const qc_instr &instr, const qc_alu &alu)
   {
      Lanes in[2] = {}, result, flag = at[QC_FLAG_A];
      for (unsigned i = 0; i < alu.num_srcs; i++) {
         const qc_operand &src = alu.src[i];
         in[i] = src.place == QC_IMMEDIATE ? all(src.immediate) : at[src.place];
         EACH_LANE in[i][l] = src.unpack ? mix(in[i][l], src.unpack) : in[i][l];
      }

      EACH_LANE
      {
         result[l] = compute(alu.op, in[0][l], in[1][l], at[QC_RTOP][l], l) |
                     ((in[0][l] | in[1][l]) & UNDEFINED);
         if (qc_op_reads_flags(alu.op))
            result[l] = mix(alu.op, flag[l]);
         else if (instr.traits & QC_VPM_LOAD && &alu == instr.alu)
            result[l] = mix(result[l], input(2, 0)[l]);
      }

      if (alu.op == M(MULTOP) || alu.op == M(UMUL24))
         writes.push_back({QC_RTOP, alu.op == M(MULTOP) ? result : all(0)});
      if (alu.op == A(SETMSF))
         deliver(instr, QC_PORT + 64, in[0], alu);
      if (alu.op == A(STVPMV) && in[0][0] < 256)
         out.sent[256 + in[0][0]].push_back(in[1]);
      else if (alu.op == A(STVPMV) || alu.op == A(STVPMD) || alu.op == A(STVPMP))
         out.sent[65].insert(out.sent[65].end(), in, in + 2);
      if (alu.op == A(TMUWT)) {
         for (auto [address, value] : in_flight)
            memory[address] = value;
         in_flight.clear();
         stores_done = stores;
      }
      deliver(instr, alu.dest, result, alu);

      if (!alu.push && !alu.update)
         return;

      /* Each test has four updates: and, and not, nor not, nor. */
      const unsigned test = alu.push ? alu.push - 1 : (alu.update - 1) / 4;
      const unsigned form = (alu.update - 1) % 4;
      EACH_LANE
      {
         const uint32_t value = result[l];
         const bool bit = test == 0   ? !value
                          : test == 1 ? value >> 31
                                      : mix(in[0][l], in[1][l]) & 1;
         const uint64_t fresh = (bit ^ (alu.update && form % 2)) | (result[l] & UNDEFINED);
         const uint64_t old = alu.update ? flag[l] ^ (form >= 2) : 1;
         flag[l] = fresh && old ? 1 | ((fresh | old) & UNDEFINED) : 0;
      }
      writes.push_back({QC_FLAG_A, flag});
      if (alu.push)
         writes.push_back({QC_FLAG_B, at[QC_FLAG_A]});
   }

   void step(const qc_instr &instr)
   {
      const v3d_qpu_sig sig = instr.sig;
      Lanes loaded = uniform(instr.uniform);

      if (instr.traits & QC_LDUNIFA) {
         loaded = all(mix(seed, at[QC_UNIFA][0]));
         writes.push_back({QC_UNIFA, all(at[QC_UNIFA][0] + 4)});
      }
      deliver(instr, instr.implicit_dest, loaded);

      if (sig.ldvary) {
         loaded = input(3, ++reads);
      } else if (instr.traits & QC_TLB_READ) {
         loaded = input(4, ++tlb_reads);
      } else if (sig.ldtmu) {
         loaded = results.empty() ? junk(1) : results.front();
         results.erase(results.begin(), results.begin() + !results.empty());
      }
      deliver(instr, instr.signal_dest, loaded);

      for (const qc_alu &alu : instr.alu) {
         if (alu.op != A(NOP))
            run_alu(instr, alu);
      }
      for (auto &[place, value] : writes)
         at[place] = value;
      writes.clear();

      if (coefficient)
         at[qc_implicit_place(&devinfo)] = *coefficient;
      coefficient = sig.ldvary ? std::optional(input(5, reads)) : std::nullopt;
      if (coefficient && !source)
         step({0, {}, {{QC_NOWHERE, A(NOP)}, {QC_NOWHERE, A(NOP)}}, QC_NOWHERE, QC_NOWHERE});
   }

   bool takes(const v3d_qpu_branch_instr &branch) const
   {
      unsigned set = 0;
      EACH_LANE set |= (at[QC_FLAG_A][l] & 1) << l;
      const bool taken[] = {true, bool(set & 1), !(set & 1), set == 15, set != 15, set != 0, !set};
      return taken[branch.cond];
   }

   void end()
   {
      out.has_ended = true;
      out.sent[66].push_back(all(stores_done));
   }
};

} // namespace

Outcome
run_source(const qpu_check_source &source, unsigned seed)
{
   Machine m = {*source.devinfo, seed, source.scratch_size, nullptr,
                std::vector<Lanes>(QC_TEMP + source.num_temps)};
   m.start();

   for (unsigned b = 0, branches = 0; b < source.num_blocks;) {
      unsigned next = b + 1;
      for (unsigned i = b ? source.blocks[b - 1].end : 0; i < source.blocks[b].end; i++) {
         const qc_instr &instr = source.instrs[i];
         if (!(instr.traits & QC_BRANCH))
            m.step(instr);
         else if (++branches == MAX_BRANCHES)
            return m.out;
         else if (m.takes(instr.branch))
            next = source.blocks[b].target;
      }
      b = next;
   }
   m.end();
   return m.out;
}

bool
has_outcome(const qpu_check_source &source, const qpu_check_binary &binary, unsigned seed,
            const Outcome &wanted)
{
   const v3d_device_info &devinfo = *source.devinfo;
   Machine m = {devinfo, seed, source.scratch_size, &wanted, std::vector<Lanes>(QC_TEMP)};
   unsigned ip = 0, uniform = 0, branches = 0, to_switch = 0, to_jump = 0, target = 0;
   m.start();

   while (ip < binary.num_words && branches <= MAX_BRANCHES) {
      qc_instr instr;
      qc_decode(&devinfo, binary.words[ip++], &instr);
      if ((instr.traits & QC_NOT_MODELLED) || uniform + instr.num_uniforms > binary.num_uniforms)
         return false;
      if (instr.num_uniforms)
         instr.uniform = binary.uniforms[uniform++];

      if ((instr.traits & QC_BRANCH) && (branches++, m.takes(instr.branch))) {
         to_jump = 1 + QC_BRANCH_SLOTS;
         target = ip + QC_BRANCH_SLOTS + int32_t(instr.branch.offset) / 8;
         uniform += int32_t(instr.uniform.data) / 4;
      }
      m.step(instr);

      if (instr.sig.thrsw && !to_switch)
         to_switch = 1 + QC_THRSW_SLOTS;
      if (to_switch && !--to_switch)
         m.switch_threads();
      if (to_jump && !--to_jump)
         ip = target;
   }
   if (ip == binary.num_words)
      m.end();

   for (auto &[port, values] : wanted.sent) {
      const std::vector<Lanes> &got = m.out.sent[port];
      if (got.size() < values.size() || (wanted.has_ended && got.size() > values.size()))
         return false;
      for (size_t i = 0; i < values.size(); i++) {
         EACH_LANE
         {
            if (!(values[i][l] & UNDEFINED) && got[i][l] != values[i][l])
               return false;
         }
      }
   }
   return !wanted.has_ended || m.out.sent.size() == wanted.sent.size();
}
