/* SPDX-License-Identifier: MIT */

/* Every operation, with every modifier that it takes, must mean the same after packing. This finds
 * faults in Mesa's packer and unpacker as well as in the checker.
 */

#include "case.h"

namespace {

class QpuEncoding : public testing::TestWithParam<int> {
protected:
   void SetUp() override
   {
      devinfo.ver = GetParam();
      devinfo.has_accumulators = devinfo.ver < 71;
   }

   std::vector<v3d_qpu_input_unpack> modifiers(const std::string &op) const
   {
      if (op == "mov")
         return {V3D_QPU_UNPACK_NONE, V3D_QPU_UNPACK_UL, V3D_QPU_UNPACK_UH, V3D_QPU_UNPACK_IL,
                 V3D_QPU_UNPACK_IH};

      std::vector<v3d_qpu_input_unpack> list = {V3D_QPU_UNPACK_NONE, V3D_QPU_UNPACK_ABS,
                                                V3D_QPU_UNPACK_L, V3D_QPU_UNPACK_H};
      if (op == "fmov" && devinfo.ver >= 71)
         list.insert(list.end(),
                     {V3D71_QPU_UNPACK_SAT, V3D71_QPU_UNPACK_NSAT, V3D71_QPU_UNPACK_MAX0});
      return list;
   }

   /* Tries the first instruction of the program with this opcode. */
   template <typename Unit, typename Op>
   void try_all_modifiers(const std::string &text, Unit v3d_qpu_alu_instr::*member, Op op,
                          const std::string &name, int num_srcs, bool has_result)
   {
      Assembly s = assemble_source(devinfo, text), b = assemble_binary(devinfo, text);
      Unit &unit = s.instrs[0].qpu.alu.*member;
      const std::vector<v3d_qpu_input_unpack> none = {V3D_QPU_UNPACK_NONE};
      unit.op = op;

      for (int pack = 0; pack <= (has_result ? V3D_QPU_PACK_H : 0); pack++) {
         for (v3d_qpu_input_unpack first : num_srcs > 0 ? modifiers(name) : none) {
            for (v3d_qpu_input_unpack second : num_srcs > 1 ? modifiers(name) : none) {
               unit.output_pack = v3d_qpu_output_pack(pack);
               unit.a.unpack = first;
               unit.b.unpack = second;
               if (!v3d_qpu_instr_pack(&devinfo, &s.instrs[0].qpu, &b.words[0]))
                  continue;

               packed++;
               EXPECT_EQ(verdict(devinfo, s, b), "")
                  << name << " in " << text << ", pack " << pack << ", unpack " << first << second;
            }
         }
      }
   }

   v3d_device_info devinfo = {};
   unsigned packed = 0;
};

/* The compiler emits none of these, and the packer aborts on some. */
bool
is_unused(const char *name)
{
   for (const char *unused : {"nop", "faddnf", "flpop", "lr", "setrevf", "vdwwt", "vpmsetup",
                              "vfmin", "vfmax", "vfmul"}) {
      if (!name || std::string(name) == unused)
         return true;
   }
   return false;
}

} // namespace

TEST_P(QpuEncoding, SurvivesPacking)
{
   for (std::string operands : {"rf4, rf5", "rf5, rf4", "rf4, rf4"}) {
      const std::string rest = " rf9, " + operands + " | nop | stvpmv rf9, rf9";

      for (int i = 0; i <= V3D_QPU_A_SHUFFLE; i++) {
         const v3d_qpu_add_op op = v3d_qpu_add_op(i);
         if (!is_unused(v3d_qpu_add_op_name(op))) {
            try_all_modifiers("add" + rest, &v3d_qpu_alu_instr::add, op, v3d_qpu_add_op_name(op),
                              v3d_qpu_add_op_num_src(op),
                              op != V3D_QPU_A_FCMP && op != V3D_QPU_A_VFPACK);
         }
      }
      for (int i = 0; i <= V3D_QPU_M_VFTOUNORM10HI; i++) {
         const v3d_qpu_mul_op op = v3d_qpu_mul_op(i);
         if (!is_unused(v3d_qpu_mul_op_name(op))) {
            try_all_modifiers("m:add" + rest, &v3d_qpu_alu_instr::mul, op, v3d_qpu_mul_op_name(op),
                              v3d_qpu_mul_op_num_src(op), true);
         }
      }
   }
   EXPECT_GT(packed, 1000u);
}

INSTANTIATE_TEST_SUITE_P(Gpus, QpuEncoding, testing::Values(42, 71));
