/* SPDX-License-Identifier: MIT */

#include "program.h"

#include "broadcom/compiler/check/qpu_check.h"

#include "compiler/nir/nir_builder.h"

extern "C" {
#include "broadcom/qpu/qpu_disasm.h"
}

void
Program::SetUp()
{
   setenv("MESA_SCHED_DEBUG", "check", 1);
   unsetenv("MESA_SCHED_POLICY");
   devinfo.ver = GetParam();
   devinfo.has_accumulators = devinfo.ver < 71;
   devinfo.qpu_count = 8;
   restart();
}

void
Program::TearDown()
{
   for (size_t ip = 0; HasFailure() && ip < code.size(); ip++)
      printf("%3zu: %s\n", ip, code[ip].c_str());
   destroy();
}

void
Program::destroy()
{
   if (!c)
      return;
   vir_for_each_inst_inorder_safe (inst, c)
      free(inst);
   ralloc_free(c);
}

void
Program::restart()
{
   static const nir_shader_compiler_options options = {};

   destroy();
   c = rzalloc(NULL, struct v3d_compile);
   c->devinfo = &devinfo;
   c->s = nir_builder_init_simple_shader(MESA_SHADER_COMPUTE, &options, "test").shader;
   ralloc_steal(c, c->s);
   c->threads = 4;
   list_inithead(&c->blocks);
   vir_set_emit_block(c, vir_new_block(c));
}

qreg
Program::rf(unsigned index)
{
   return vir_reg(QFILE_REG, index);
}

qreg
Program::port(v3d_qpu_waddr waddr)
{
   return vir_magic_reg(waddr);
}

qreg
Program::implicit_register() const
{
   return devinfo.has_accumulators ? port(V3D_QPU_WADDR_R5) : rf(0);
}

qinst *
Program::signal(qreg dst)
{
   qinst *inst = vir_NOP(c);
   inst->dst = dst;
   return inst;
}

void
Program::uniform(qreg dst, unsigned index)
{
   qinst *inst = signal(dst);
   inst->qpu.sig.ldunif = true;
   inst->uniform = vir_get_uniform_index(c, QUNIFORM_UNIFORM, index);
}

void
Program::constant(qreg dst, uint32_t value)
{
   qinst *inst = signal(dst);
   inst->qpu.sig.ldunif = true;
   inst->uniform = vir_get_uniform_index(c, QUNIFORM_CONSTANT, value);
}

void
Program::ldtmu(qreg dst)
{
   signal(dst)->qpu.sig.ldtmu = true;
}

void
Program::varying(qreg dst, qreg scratch)
{
   signal(scratch)->qpu.sig.ldvary = true;
   vir_FMUL_dest(c, scratch, scratch, rf(3));
   vir_FADD_dest(c, dst, scratch, implicit_register());
}

void
Program::thrsw(bool is_last)
{
   qinst *inst = vir_NOP(c);
   inst->qpu.sig.thrsw = true;
   inst->is_last_thrsw = is_last;
   c->last_thrsw = inst;
}

void
Program::lookup(qreg address)
{
   vir_MOV_dest(c, port(V3D_QPU_WADDR_TMUA), address)->ldtmu_count = 1;
}

void
Program::store(qreg value)
{
   vir_MOV_dest(c, port(V3D_QPU_WADDR_TMUD), value);
}

void
Program::test_zero(qreg value)
{
   vir_set_pf(c, vir_MOV_dest(c, vir_nop_reg(), value), V3D_QPU_PF_PUSHZ);
}

void
Program::use_immediate(qinst *inst, uint32_t value)
{
   uint32_t packed = 0;
   ASSERT_TRUE(v3d_qpu_small_imm_pack(&devinfo, value, &packed));

   inst->src[1] = vir_reg(QFILE_SMALL_IMM, value);
   inst->qpu.raddr_b = packed;
   if (devinfo.has_accumulators || vir_is_add(inst))
      inst->qpu.sig.small_imm_b = true;
   else
      inst->qpu.sig.small_imm_d = true;
}

void
Program::branch(v3d_qpu_branch_cond cond, qblock *target)
{
   vir_BRANCH(c, cond);
   vir_link_blocks(c->cur_block, target);
}

void
Program::enter(qblock *block)
{
   const list_head *list = &c->cur_block->instructions;
   const qinst *last = list_is_empty(list) ? nullptr : list_last_entry(list, qinst, link);

   if (!last || last->qpu.type != V3D_QPU_INSTR_TYPE_BRANCH ||
       last->qpu.branch.cond != V3D_QPU_BRANCH_COND_ALWAYS)
      vir_link_blocks(c->cur_block, block);
   vir_set_emit_block(c, block);
}

void
Program::schedule()
{
   qpu_check_begin(c);
   v3d_vir_to_qpu(c, nullptr);
   ASSERT_NE(c->compilation_result, V3D_COMPILATION_FAILED);

   code.clear();
   for (uint32_t ip = 0; ip < c->qpu_inst_count; ip++) {
      const char *text = v3d_qpu_disasm(&devinfo, c->qpu_insts[ip]);
      code.emplace_back(text);
      ralloc_free((void *)text);
   }
}

std::vector<int>
Program::all(const std::string &text) const
{
   std::vector<int> found;
   for (size_t ip = 0; ip < code.size(); ip++) {
      if (code[ip].find(text) != std::string::npos)
         found.push_back(int(ip));
   }
   return found;
}

int
Program::at(const std::string &text) const
{
   const std::vector<int> found = all(text);
   EXPECT_FALSE(found.empty()) << "no instruction has " << text;
   return found.empty() ? -1 : found[0];
}

int
Program::count(const std::string &text) const
{
   return int(all(text).size());
}

int
Program::cycles() const
{
   return int(c->qpu_inst_count + c->qpu_inst_stalled_count);
}
