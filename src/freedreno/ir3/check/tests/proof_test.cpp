/* SPDX-License-Identifier: MIT */

/* A test gives a source and a program, both in assembly and with the same branches. The source is
 * turned into SSA. In the program, "{good/bad}" is as in hardware_test.cpp. Only the proof is on
 * trial, so the programs have no nops or waits, and the rules about those are taken for passes.
 */

#include <set>

#include "assembly_fixture.h"

namespace {

using classes = struct ir3_instruction; /* C++ scopes the barrier classes inside it. */

/* Gives every register a phi at every join. r0.x to r0.w are the input. */
class ssa_builder {
public:
   explicit ssa_builder(struct ir3 *ir)
   {
      instruction input = meta(ir3_before_block(ir3_start_block(ir)), OPC_META_INPUT, 0, 0);
      input->dsts[0]->wrmask = 0xf;
      define(input->dsts[0], input);

      foreach_block (block, &ir->block_list) {
         if (block->predecessors_count == 1)
            values = exits[block->predecessors[0]];
         const std::vector<instruction> code = instructions_of(block);
         for (auto &value : values) {
            if (block->predecessors_count > 1) {
               instruction phi =
                  meta(ir3_before_block(block), OPC_META_PHI, value.second->flags, 2);
               phis.push_back({phi, value.first});
               value.second = phi->dsts[0];
            }
         }
         for (instruction instr : code)
            convert(instr);
         exits[block] = values;
      }

      for (auto &phi : phis) {
         ir3_block *block = phi.first->block;
         for (unsigned i = 0; i < block->predecessors_count; i++)
            ir3_src_create(phi.first, 0, IR3_REG_SSA)->def =
               exits[block->predecessors[i]][phi.second];
      }
   }

private:
   static std::vector<instruction> instructions_of(ir3_block *block)
   {
      std::vector<instruction> code;
      foreach_instr (instr, &block->instr_list) {
         if (!is_meta(instr))
            code.push_back(instr);
      }
      return code;
   }

   static instruction meta(ir3_cursor cursor, opc_t opc, unsigned flags, unsigned sources)
   {
      instruction instr = ir3_instr_create_at(cursor, opc, 1, sources);
      ir3_dst_create(instr, 0, flags | IR3_REG_SSA)->instr = instr;
      return instr;
   }

   static unsigned name(const ir3_register *reg, unsigned element)
   {
      return 2 * (reg->num + element) + !!(reg->flags & IR3_REG_HALF);
   }

   void define(ir3_register *dst, instruction instr)
   {
      dst->instr = instr;
      u_foreach_bit (element, dst->wrmask) {
         instruction split = meta(ir3_after_instr(instr), OPC_META_SPLIT, dst->flags, 1);
         ir3_src_create(split, 0, IR3_REG_SSA)->def = dst;
         split->split.off = element;
         values[name(dst, element)] = split->dsts[0];
      }
   }

   void convert(instruction instr)
   {
      instr->line = 0;
      if (is_nop(instr))
         list_del(&instr->node);
      foreach_src (src, instr) {
         if (src->flags & (IR3_REG_CONST | IR3_REG_IMMED))
            continue;
         instruction collect = meta(ir3_before_instr(instr), OPC_META_COLLECT, src->flags, 4);
         u_foreach_bit (element, src->wrmask)
            ir3_src_create(collect, 0, IR3_REG_SSA)->def = values.at(name(src, element));
         collect->dsts[0]->wrmask = src->wrmask;
         src->flags |= IR3_REG_SSA;
         src->def = collect->dsts[0];
      }
      foreach_dst (dst, instr)
         define(dst, instr);

      if (instr->opc == OPC_STL || instr->opc == OPC_LDL) {
         const unsigned writes = classes::IR3_BARRIER_SHARED_W,
                        reads = classes::IR3_BARRIER_SHARED_R;
         const bool is_write = instr->opc == OPC_STL;
         instr->barrier_class = decltype(instr->barrier_class)(is_write ? writes : reads);
         instr->barrier_conflict = decltype(instr->barrier_class)(writes | (is_write ? reads : 0));
      }
   }

   std::map<unsigned, ir3_register *> values;
   std::map<ir3_block *, std::map<unsigned, ir3_register *>> exits;
   std::vector<std::pair<instruction, unsigned>> phis;
};

class ir3_proof : public assembly_fixture {
protected:
   std::string proved(const std::string &source_text, const std::string &text)
   {
      std::vector<instruction> originals, code;
      ir3_shader_variant *before = assemble(source_text, originals), *after = assemble(text, code);
      if (!before || !after)
         return "does not assemble";

      if (adjust_source)
         adjust_source(before);
      const ssa_builder converted(before->ir);
      const ir3_source *source = ir3_source_take(before);
      tag(code, originals);
      move_into_blocks(after->ir, before->ir);

      after->inputs_count = 1;
      after->inputs[0].compmask = 0xf;
      after->info.max_reg = MAX2(after->info.max_reg, 0);
      after->pvtmem_size = 16;
      if (adjust)
         adjust(after, code);

      static const std::set<std::string> timing = {
         "read-delay",    "read-ss",         "read-sy",          "const-wait",
         "address-delay", "predicate-delay", "write-after-read", "write-after-write"};
      const ir3_fault fault = ir3_verify(after, source);
      return fault.rule && !timing.count(fault.rule) ? fault.rule : "ok";
   }

   /* The nth instruction with an opcode stands for the source's nth, or its last. */
   static void tag(const std::vector<instruction> &code, const std::vector<instruction> &originals)
   {
      std::map<opc_t, unsigned> seen;
      for (instruction instr : code) {
         unsigned left = ++seen[instr->opc];
         instr->line = 0;
         for (instruction original : originals) {
            if (original->opc == instr->opc && !is_alu(instr) && left && left--)
               instr->line = original->line;
         }
      }
   }

   static void move_into_blocks(struct ir3 *program, struct ir3 *source)
   {
      std::map<ir3_block *, ir3_block *> counterpart;
      list_head *node = &source->block_list;
      foreach_block (block, &program->block_list)
         counterpart[block] = list_entry(node = node->next, ir3_block, node);

      for (auto &pair : counterpart) {
         list_replace(&pair.first->instr_list, &pair.second->instr_list);
         foreach_instr (instr, &pair.second->instr_list) {
            instr->block = pair.second;
            if (has_target(instr))
               instr->cat0.target = counterpart[instr->cat0.target];
         }
      }
      list_replace(&source->block_list, &program->block_list);
   }

   void expect_caught(const char *rule, const std::string &source, const std::string &text)
   {
      EXPECT_EQ(proved(source, choose(text, false)), "ok") << text;
      EXPECT_EQ(proved(source, choose(text, true)), rule) << text;
   }

   /* The source is the good version. */
   void expect_caught(const char *rule, const std::string &text)
   {
      expect_caught(rule, choose(text, false), text);
   }

   std::function<void(ir3_shader_variant *)> adjust_source;
};

const std::string STORE = "stl.u32 l[r0.x], r1.x, 1 | ", SUM = "add.f r1.x, r0.y, r0.z | ";
const std::string TEST = "cmps.s.eq p0.x, r0.w, 0 | ";

TEST_F(ir3_proof, an_operation_keeps_its_operands_and_options)
{
   for (std::string text :
        {"add.f r1.x, r0.y, r0.{z/w}", "add.f r1.{x/y}, r0.y, r0.z", "{add/mul}.f r1.x, r0.y, r0.z",
         "add.f r1.x, r0.y, {/(neg)}r0.z", "add.u {/(ei)}r1.x, r0.y, r0.z",
         "add.u r1.x, r0.y, {1/2}", "add.f r1.x, r0.y, c0.{x/y}", "cmps.f.{lt/le} r1.x, r0.y, r0.z",
         "mov.u32u32 r1.x, 0x{1/2}0000", "cov.{u/s}32f32 r1.x, r0.y",
         "sam (f32)(x)r1.x, r0.{y/z}, s#0, t#0"})
      expect_caught("wrong-value", text + "|" + STORE);
}

TEST_F(ir3_proof, values_pass_through_copies_and_swaps)
{
   const std::string source = SUM + STORE, start = "add.f r2.x, r0.y, r0.z | ";
   expect_caught("wrong-value", source, start + "{mov.u32u32 r1.x, r2.x/nop} |" + STORE);
   expect_caught("wrong-value", source,
                 start + "swz.u32u32 {r1.x, r2.x/r2.x, r1.x}, r2.x, r1.x |" + STORE);
   expect_caught("wrong-value", source,
                 start + "xor.b r1.x, r1.x, r2.x | xor.b r2.x, r2.x, r1.x | " +
                    "xor.b r1.x, r1.x, {r2.x/r0.x} |" + STORE);
   expect_caught("wrong-value", source,
                 start + "cov.u32u16 hr2.x, r2.x | shr.b hr2.y, r2.x, {16/15} |" + STORE);
}

TEST_F(ir3_proof, half_registers_overlay_full_ones_from_a6xx)
{
   const std::string text = SUM + "mov.u16u16 hr2.{z/y}, 0 |" + STORE;
   expect_caught("wrong-value", SUM + STORE, text);
   gpu = A530;
   EXPECT_EQ(proved(SUM + STORE, choose(text, true)), "ok");
}

TEST_F(ir3_proof, values_pass_through_spill_slots)
{
   const std::string start =
      SUM + "mov.u32u32 r2.x, 0 | stp.u32 p[r2.x+4], r1.x, 1 | mov.u32u32 r1.x, 0 |";
   expect_caught("wrong-value", SUM + STORE, start + "ldp.u32 r1.x, p[r2.x+{4/8}], 1 |" + STORE);
   expect_caught("wrong-value", SUM + STORE, start + "ldp.u32 r1.x, p[r{2/0}.x+4], 1 |" + STORE);
   expect_caught("spill-slot", SUM + STORE, start + "ldp.u32 r1.x, p[r2.x+{4/16}], 1 |" + STORE);
}

TEST_F(ir3_proof, a_repeat_is_its_elements)
{
   const std::string source = "add.f r1.x, r0.z, c0.x |" + STORE;
   expect_caught("wrong-value", source, "(rpt1)add.f r0.w, {(r)/}r0.y, c0.x |" + STORE);
   expect_caught("repeat-overlap", source,
                 "mov.u32u32 r0.w, r0.z | (rpt1)add.f r0.w, (r)r0.{y/z}, c0.x |" + STORE);
}

TEST_F(ir3_proof, a_clone_needs_its_address)
{
   const std::string first = "cov.u32s16 hr8.x, r0.y | cov.u32s16 hr8.y, r0.z | mova a0.x, hr8.x |";
   const std::string read = "(ul)add.f r1.x, c<a0.x + 4>, r0.w | ";
   expect_caught("wrong-value", first + read + STORE,
                 first + read + "mova a0.x, hr8.y | mova a0.x, hr8.{x/y} |" + read + STORE);
}

TEST_F(ir3_proof, a_lookup_reads_its_aliases)
{
   const std::string lookup = "sam (f32)(x)r1.x, r2.x, s#0, t#0 | " + STORE;
   gpu = A730;
   expect_caught("wrong-value", "mov.u32u32 r2.x, c0.y |" + lookup,
                 "alias.tex.b32.0 r2.x, c0.{y/z} |" + lookup);
}

TEST_F(ir3_proof, a_constant_is_read_after_its_store)
{
   const std::string store = "stc.u32 c[4], r0.y, 1 | ", read = "mov.u32u32 r1.x, c1.x | ";
   expect_caught("wrong-value", "{" + store + read + "/" + read + store + "}" + STORE);
}

TEST_F(ir3_proof, a_constant_is_the_immediate_that_the_preamble_always_stores)
{
   const std::string store = "mov.u32u32 r2.x, 70000 | stc.u32 c[4], r2.x, 1 | ";
   const std::string end = "(ss)(sy)shpe | ";
   const std::string use = "mov.u32u32 r2.y, 70000 | add.u r1.x, r0.x, r2.y | " + STORE;
   const std::string folded = "add.u r1.x, r0.x, c1.x | " + STORE;

   expect_caught("wrong-value", store + end + use,
                 store + end + "add.u r1.x, r0.x, {c1.x/c1.y} | " + STORE);
   for (const std::string &preamble : {store + "stc.u32 c[4], r0.y, 1 | " + end, store,
                                       "br p0.x, #past | " + store + "past: | " + end}) {
      const std::string before = "cmps.s.eq p0.x, r0.x, 0 | " + preamble;
      expect_caught("wrong-value", before + use, before + "{" + use + "/" + folded + "}");
   }
}

TEST_F(ir3_proof, a_phi_is_its_operand_on_each_edge)
{
   expect_caught("wrong-value",
                 TEST + SUM + "br p0.x, #to | mov.u32u32 r1.{x/y}, 0 | to: |" + STORE);
   expect_caught("wrong-value",
                 TEST + SUM + "to: | add.f r1.x, {r1.x/r0.y}, r0.z | br p0.x, #to |" + STORE);
}

TEST_F(ir3_proof, the_value_of_an_earlier_trip_is_another)
{
   const std::string start = TEST + SUM + "mov.u32u32 r2.x, r1.x | to: |";
   const std::string step = "add.f r2.x, r2.x, r0.z | ", keep = "mov.u32u32 r1.x, r2.x | ";
   expect_caught("wrong-value",
                 start + "{" + step + keep + "/" + keep + step + "} br p0.x, #to |" + STORE);
}

TEST_F(ir3_proof, arithmetic_may_change_block_and_effects_may_not)
{
   const std::string branch = TEST + "br p0.x, #to | ", end = "to: | nop";
   expect_caught("effect-moved", branch + SUM + STORE + end,
                 SUM + "{" + branch + STORE + "/" + STORE + branch + "nop |}" + end);
}

TEST_F(ir3_proof, a_derivative_needs_its_neighbours)
{
   const std::string branch = TEST + "br p0.x, #to | ";
   const std::string rest = "dsx (f32)(x)r1.x, r1.x |" + STORE + "to: | nop";
   expect_caught("neighbours", "{" + SUM + branch + "/" + branch + SUM + "}" + rest);
}

TEST_F(ir3_proof, a_branch_keeps_its_condition_and_its_sides)
{
   const std::string rest = ", #to |" + SUM + STORE + "to: | nop";
   expect_caught("wrong-value", "cmps.s.eq p0.x, r0.{w/z}, 0 | br p0.x" + rest);
   expect_caught("control-flow", TEST + "br {/!}p0.x" + rest);
}

TEST_F(ir3_proof, each_effect_is_there_once_and_in_order)
{
   const std::string load = "ldl.u32 r2.x, l[r0.y], 1 | ";
   expect_caught("effect-lost", SUM + "{" + STORE + "/}");
   expect_caught("effect-added", SUM + STORE + "{/" + STORE + "}");
   expect_caught("effect-added", SUM + "{/" + STORE + "}");
   expect_caught("effect-changed", SUM + "stl.u32 l[r0.x+{4/8}], r1.x, 1");
   expect_caught("effect-order", SUM + "{" + STORE + load + "/" + load + STORE + "}");
   expect_caught("effect-order", SUM + "{" + STORE + "(ss)(sy)shpe/(ss)(sy)shpe |" + STORE + "}");
}

TEST_F(ir3_proof, only_a_uniform_value_passes_through_a_shared_register)
{
   expect_caught("shared-value", SUM + STORE,
                 SUM + "mov.u32u32 {r2.x/r48.x}, r1.x | mov.u32u32 r1.x, {r2.x/r48.x} |" + STORE);
}

TEST_F(ir3_proof, an_if_leaves_its_else_the_shared_registers)
{
   const std::string text = TEST + "mov.u32u32 r48.x, c0.x | br p0.x, #else | " +
                            "mov.u32u32 r48.{y/x}, 0 | jump #join | else: | " +
                            "(jp)mov.u32u32 r1.x, r48.x |" + STORE + "join: | (jp)nop";
   EXPECT_EQ(proved(choose(text, false), choose(text, true)), "ok");
   divergent = true;
   expect_caught("wrong-value", text);
}

TEST_F(ir3_proof, a_thread_that_has_left_a_loop_loses_its_shared_registers)
{
   const std::string start = TEST + "mov.u32u32 r48.x, 0 | top: | add.u r48.x, r48.x, 1 | ";
   const std::string keep = "mov.u32u32 r1.x, r48.x | ", back = "br p0.x, #top | (jp)nop |";
   gpu = A660;
   divergent = true;
   adjust_source = [](ir3_shader_variant *v) {
      ir3_start_block(v->ir)->successors[0]->loop_depth = 1;
   };
   expect_caught("shared-value", start + "{" + keep + back + "/" + back + keep + "}" + STORE);
}

TEST_F(ir3_proof, inputs_and_registers_are_those_that_the_variant_names)
{
   adjust = [](ir3_shader_variant *v, const std::vector<instruction> &) { v->inputs[0].regid++; };
   EXPECT_EQ(proved(SUM + STORE, SUM + STORE), "wrong-value");
   adjust = [](ir3_shader_variant *v, const std::vector<instruction> &) { v->info.max_reg--; };
   EXPECT_EQ(proved(SUM + STORE, SUM + STORE), "footprint");
}

} /* namespace */
