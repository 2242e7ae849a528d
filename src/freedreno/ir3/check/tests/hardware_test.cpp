/* SPDX-License-Identifier: MIT */

/* "{good/bad}" gives two versions of a program: the first must pass and the second must break the
 * rule, so that the difference between them is seen to be the cause.
 */

#include "assembly_fixture.h"

namespace {

std::string
times(unsigned count, const std::string &instr)
{
   return count ? instr + " | " + times(count - 1, instr) : "";
}

class ir3_hardware : public assembly_fixture {
protected:
   void expect_caught(const char *rule, const std::string &text)
   {
      EXPECT_EQ(verdict(choose(text, false)), "ok") << text;
      EXPECT_EQ(verdict(choose(text, true)), rule) << text;
   }

   void expect_accepted(const std::string &text)
   {
      EXPECT_EQ(verdict(text), "ok") << text;
   }
};

const std::string WRITE = "add.f r0.x, r1.x, r1.x | ", READ = "add.f r2.x, r0.x, r0.x | ";
const std::string SAMPLE = "sam (f32)(xy)r0.x, r4.x, s#0, t#0 | ";

TEST_F(ir3_hardware, delay_depends_on_the_reader)
{
   expect_caught("read-delay", WRITE + "(rpt{2/1})nop |" + READ);
   expect_caught("read-delay", "(nop{3/2})" + WRITE + READ);
   expect_caught("read-delay", WRITE + "(rpt{5/4})nop | rcp r2.x, r0.x");
   expect_caught("read-delay", WRITE + "(rpt{5/4})nop | stl.u32 l[r0.x], r1.x, 1");
   expect_caught("read-delay", WRITE + "{nop/} | mad.f32 r2.x, r1.x, r1.x, r0.x");
   expect_caught("read-delay", WRITE + "nop | {mad.f32/sel.b32} r2.x, r1.x, r1.x, r0.x");

   gpu = A730;
   expect_caught("read-delay", WRITE + "nop | {nop/} |" + READ);
   expect_caught("read-delay", WRITE + "(rpt{4/3})nop | rcp r2.x, r0.x");
   expect_caught("read-delay", WRITE + "{nop/} | mad.f32 r2.x, r1.x, r1.x, r0.x");
   expect_caught("read-delay", WRITE + "nop | {mad.f32/sel.b32} r2.x, r1.x, r1.x, r0.x");
}

TEST_F(ir3_hardware, only_alu_work_and_nops_fill_delay_slots)
{
   expect_caught("read-delay", WRITE + "(rpt1)nop | {sign.f/rcp} r3.x, r1.x |" + READ);
   expect_caught("read-delay", WRITE + "(rpt1)nop | {nop |/} jump #to | to: |" + READ);
}

TEST_F(ir3_hardware, a_read_at_another_size_is_not_forwarded)
{
   const std::string text = WRITE + "(rpt{5/4})nop | add.f hr2.x, hr0.y, hr0.y";
   expect_caught("read-delay", text);
   expect_caught("read-delay", "add.f hr0.y, hr2.x, hr2.x | (rpt{5/4})nop |" + READ);

   gpu = A530;
   expect_accepted(choose(text, true));
}

TEST_F(ir3_hardware, repeats_take_a_cycle_for_each_element)
{
   expect_caught("read-delay", "(rpt3)add.f r0.x, r1.x, r1.x | add.f r2.x, r1.x, r0.{x/y}");
   expect_caught("read-delay", "add.f r0.{w/z}, r1.x, r1.x | (rpt3)add.f r2.x, (r)r0.x, r1.x");
   expect_caught("read-delay", "add.f r0.y, r1.x, r1.x | (rpt1)add.f r2.x, {/(r)}r0.x, r1.x");
   expect_caught("read-delay", WRITE + "gat.u32u32 r2.x, r1.x, r1.x, {r1.x, r0.x/r0.x, r1.x}");
   expect_caught("read-delay", "sct.u32u32 {r0.x, r3.x/r3.x, r0.x}, r3.y, r3.z, r1.x |" + READ);
   expect_caught("read-delay",
                 "swz.u32u32 {r0.x, r3.x/r3.x, r0.x}, r1.x, r1.y | (rpt1)nop |" + READ);
}

TEST_F(ir3_hardware, a_waited_result_replaces_an_alu_result)
{
   expect_accepted(WRITE + "rcp r0.x, r1.x | (ss)" + READ);
   expect_caught("read-delay", WRITE + "rcp {r0.x, r1.x/hr0.x, hr2.x} | (ss)" + READ);
}

TEST_F(ir3_hardware, results_that_need_a_wait)
{
   for (std::string producer :
        {"rcp r0.x, r1.x", "ldl.u32 r0.x, l[r1.x], 1", "shfl.xor.u32 r0.x, r1.x, 1",
         "resinfo.b.untyped.2d.u32.1.imm r0.x, 0",
         "atomic.add.untyped.1d.u32.1.l r0.x, l[r1.x], r1.y"})
      expect_caught("read-ss", producer + "| {(ss)/(sy)}" + READ);

   for (std::string producer : {"sam (f32)(x)r0.x, r4.x, s#0, t#0", "ldg.u32 r0.x, g[r1.x], 1",
                                "ldp.u32 r0.x, p[r1.x], 1"})
      expect_caught("read-sy", producer + "| {(sy)/(ss)}" + READ);

   expect_caught("read-sy", SAMPLE + "add.f r2.x, r0.{z/y}, r1.x");
}

TEST_F(ir3_hardware, a_wait_that_the_encoding_drops_does_not_count)
{
   expect_caught("read-ss", "rcp r4.x, r1.x | {(ss)nop |/(ss)}" + SAMPLE);
}

TEST_F(ir3_hardware, outputs_need_waits_but_no_delay)
{
   adds_end = false;
   adjust = [](ir3_shader_variant *, const std::vector<instruction> &code) {
      ir3_src_create(code.back(), 0, 0);
   };
   expect_accepted(WRITE + "end");
   expect_caught("read-sy", SAMPLE + "{(sy)/}end");
}

TEST_F(ir3_hardware, prefetches_are_in_flight_at_the_start)
{
   adjust = [](ir3_shader_variant *variant, const std::vector<instruction> &) {
      variant->num_sampler_prefetch = 1;
      variant->sampler_prefetch[0].wrmask = 1;
   };
   expect_caught("read-sy", "{(sy)/}" + READ);
}

TEST_F(ir3_hardware, write_after_write)
{
   expect_caught("write-after-write", SAMPLE + "{(sy)/(ss)}" + WRITE);
   expect_caught("write-after-write", "rcp r0.x, r1.x | {(ss)/(sy)}" + WRITE);
   expect_caught("write-after-write", "dsxpp.1 (x)r0.x, r1.x | dsxpp.1{.p/} (x)r0.x, r1.x");
}

TEST_F(ir3_hardware, write_after_read)
{
   expect_caught("write-after-read", "rcp r2.x, r0.x | {(ss)/(sy)}" + WRITE);
   expect_caught("write-after-read", "stl.u32 l[r1.x], r0.x, 1 | {(ss)/(sy)}" + WRITE);
   expect_caught("write-after-read", "sam (f32)(x)r2.x, r0.x, s#0, t#0 | {(ss)/}" + WRITE);
   expect_caught("write-after-read", "sam (f32)(x)r2.x, r0.x, s#0, t#0 | {(sy)/}" + WRITE);

   gpu = A730;
   expect_caught("write-after-read",
                 "ray_intersection r8.x, [r0.x], r2.x, r4.x, r6.x | {(sy)/(ss)}" + WRITE);
}

TEST_F(ir3_hardware, the_scalar_alu_needs_no_wait_for_itself)
{
   const std::string produce = "add.u r48.x, r49.x, 1 | ";
   gpu = A660;
   expect_caught("read-ss", produce + "add.u {r48.y/r0.x}, r48.x, 1");
   expect_caught("read-ss", produce + "{(ss)/}add.u hr50.x, hr48.x, 1");
   expect_caught("read-ss", "mov.u32u32 r48.x, {r49.x/r0.x} | add.u r48.y, r48.x, 1");
   expect_caught("write-after-read", produce + "mov.u32u32 r49.x, {c0.x/r0.x}");

   gpu = A630;
   expect_caught("read-ss", "mov.u32u32 r48.x, 1 | {(ss)/}mov.u32u32 r48.y, r48.x");
}

TEST_F(ir3_hardware, stored_constants)
{
   const std::string store = "stc.u32 c[4], r0.x, 2 | ";
   expect_caught("const-wait", store + "{(ss)/(sy)}mov.u32u32 r1.x, c1.y");
   expect_caught("const-wait", store + "mov.u32u32 r1.x, c1.{z/y}");
   expect_caught("const-wait", store + "(rpt1)mov.u32u32 r1.x, (r)c0.{z/w}");
   expect_caught("const-wait",
                 "mova a0.x, 0 | (rpt5)nop |" + store + "{(ss)/}(ul)mov.u32u32 r1.x, c<a0.x + 64>");

   const std::string address = "mova1 a1.x, 256 | (rpt5)nop | ";
   expect_caught("const-wait",
                 address + "stc.u32 c[a1.x + 4], r0.x, 1 | mov.u32u32 r1.x, c{1/65}.x");
   expect_caught("const-wait",
                 address + "ldc.1.k.imm c[a1.x], 0, 0 | {(sy)/(ss)}mov.u32u32 r1.x, c64.w");
}

TEST_F(ir3_hardware, every_path_counts)
{
   expect_caught("read-sy", SAMPLE + "br p0.x, #to | (sy)nop | to: | {(sy)/}" + READ);
   expect_caught("read-delay", WRITE + "br p0.x, #to | (rpt5)nop | to: | (rpt{2/1})nop |" + READ);
   expect_accepted("br p0.x, #else |" + SAMPLE + "jump #join | else: |" + READ + "join: | nop");
}

TEST_F(ir3_hardware, opposite_branches_do_not_fall_through)
{
   pairs_branches = true;
   for (std::string pair :
        {"br p0.x, #one | br {!/}p0.x", "br p0.x, #one | br !p0.{x/y}",
         "bany p0.x, #one | {ball/bany} !p0.x", "braa p0.x, p0.y, #one | brao !p0.x, {!/}p0.y"})
      expect_caught("read-sy", SAMPLE + pair + ", #two |" + READ + "one: | nop | two: | nop");
}

TEST_F(ir3_hardware, hazards_go_round_loops)
{
   expect_caught("read-delay", "to: |" + READ + WRITE + "(rpt{2/1})nop | br p0.x, #to");
   expect_caught("read-ss", "outer: | nop | inner: | br p0.y, #skip | {(ss)/}" + READ +
                               "skip: | br p0.x, #inner | (ss)rcp r0.x, r1.x | br p0.z, #outer");
}

TEST_F(ir3_hardware, shared_registers_follow_the_wave)
{
   const std::string text = "br p0.x, #else | mov.u32u32 r48.x, r1.x | jump #join | "
                            "else: | {(ss)/}(jp)mov.u32u32 r48.x, r1.y | join: | (jp)nop";
   expect_accepted(choose(text, true));
   divergent = true;
   expect_caught("write-after-write", text);
   expect_accepted("br p0.x, #else |" + SAMPLE + "jump #join | else: | (jp)" + WRITE +
                   "join: | (jp)nop");
}

TEST_F(ir3_hardware, the_wave_goes_only_where_threads_can_be_waiting)
{
   adjust = [](ir3_shader_variant *, const std::vector<instruction> &code) {
      ir3_block_link_physical(code[1]->block, code[6]->block);
   };
   expect_caught("read-ss",
                 "top: | (ss)mov.u32u32 r48.x, r1.x | br p0.x, #out | (ss)br p0.y, #wait | "
                 "br p0.z, #{out/top} | nop | jump #out | "
                 "wait: | (jp)mov.u32u32 r0.x, r48.x | out: | nop");
}

TEST_F(ir3_hardware, barrier_wait)
{
   const std::string load = "ldl.u32 r0.x, l[r1.x], 1";
   expect_caught("barrier-wait", "bar.g | {(ss)(sy)nop/} |" + load);
   expect_caught("barrier-wait", "bar.g | {(ss)nop/} | (sy)" + load);
   expect_caught("barrier-wait", "fence.g.r.w | (ss){(sy)/}" + READ);
   expect_caught("barrier-wait", "bar.g | br p0.x, #to | (ss)(sy)nop | to: | {(ss)(sy)/}" + READ);

   gpu = A730;
   expect_accepted("(ss)(sy)(jp)lock | unlock");
}

TEST_F(ir3_hardware, preamble_wait)
{
   expect_caught("preamble-wait", "shps #to | getone #to | (ss){(sy)/}shpe | to: | nop");
   expect_caught("preamble-wait", "shps #to | getone #to | {(ss)/}(sy)shpe | to: | nop");
}

TEST_F(ir3_hardware, stage_wait)
{
   for (auto stage : {MESA_SHADER_TESS_CTRL, MESA_SHADER_GEOMETRY}) {
      adjust = [=](ir3_shader_variant *v, const std::vector<instruction> &) { v->type = stage; };
      expect_caught("stage-wait", "(ss){(sy)/}" + READ);
      expect_caught("stage-wait", "{(ss)nop |/(ss)} (sy)ldlw.u32 r0.x, l[r1.x], 1");
   }
}

const std::string MOVA = "mova a0.x, hr20.x | ", INDEXED = "mov.u32u32 r2.x, r<a0.x + 4> | ";

TEST_F(ir3_hardware, address_delay)
{
   expect_caught("address-delay", MOVA + "(rpt{5/4})nop |" + INDEXED);
   expect_caught("address-delay", MOVA + "br p0.x, #to | to: | (rpt{5/4})nop |" + INDEXED);
   expect_caught("address-delay", "mova1 a1.x, 0 | (rpt{5/4})nop | stc.u32 c[a1.x], r0.x, 1");
}

TEST_F(ir3_hardware, a1_needs_a_wait_in_an_early_preamble)
{
   gpu = A730;
   expect_caught("read-ss", "@earlypreamble | shps #to | mova1 a1.x, 0 | {(ss)/(rpt5)}nop | "
                            "stc.u32 c[a1.x], r48.x, 1 | (ss)(sy)shpe | to: | nop");
}

TEST_F(ir3_hardware, an_indexed_access_touches_its_whole_array)
{
   const std::string start = MOVA + "(rpt5)nop | ";
   expect_caught("read-delay", start + "mov.u32u32 {r2.x/r1.w}, 0 |" + INDEXED);
   expect_caught("read-delay",
                 start + "mov.u32u32 r<a0.x + 4>, r0.x | mov.u32u32 r3.x, {r2.x/r1.w}");
}

TEST_F(ir3_hardware, address_unset)
{
   expect_caught("address-unset",
                 "{" + MOVA + "/} br p0.x, #to |" + MOVA + "to: | (rpt5)nop |" + INDEXED);
   expect_caught("address-unset", "{mova1 a1.x, 0/} | (rpt5)nop | stc.u32 c[a1.x], r0.x, 1");
}

TEST_F(ir3_hardware, address_release)
{
   const std::string start = MOVA + "(rpt5)nop | ";
   expect_caught("address-release", start + "{/(ul)}" + INDEXED + "(ul)" + INDEXED);
   expect_caught("address-release", start + "{(ul)/}" + INDEXED + MOVA);
   expect_caught("address-release", start + "{(ul)/}mova a0.x, hc<a0.x + 4>");
}

TEST_F(ir3_hardware, predicate_delay)
{
   const std::string compare = "cmps.s.eq p0.x, r0.x, 0 | (rpt{5/4})nop | ";
   expect_caught("predicate-delay", compare + "br p0.x, #to | to: | nop");
   expect_caught("predicate-delay", compare + "kill p0.x");
   expect_caught("predicate-delay", compare + "predt | prede | (rpt6)nop");
}

TEST_F(ir3_hardware, each_thread_takes_one_predicated_side)
{
   const std::string end = "prede | (rpt6)nop | ";
   expect_accepted("predt |" + SAMPLE + "predf |" + READ + end);
   expect_caught("read-sy", "predt |" + SAMPLE + "predf | (sy)nop |" + end + "{(sy)/}" + READ);
   expect_caught("read-sy", SAMPLE + "predt | (sy)nop |" + end + "{(sy)/}" + READ);
}

TEST_F(ir3_hardware, predication)
{
   expect_caught("predication", "{predt/} | prede | (rpt6)nop");
   expect_caught("predication", "predt | {prede/} | (rpt6)nop");
   expect_caught("predication", "predt | pred{f/t} | prede | (rpt6)nop");
   expect_caught("predication", "predt | {/jump #to} | to: | prede | (rpt6)nop");
}

TEST_F(ir3_hardware, predication_nops)
{
   gpu = A660;
   expect_caught("predication-nops", "predt | predf | (rpt{4/3})nop | prede | (rpt6)nop");
   expect_caught("predication-nops", "predt | prede | (rpt5)nop | {nop/}");
   expect_caught("predication-nops", "predt | prede | jump #to | (rpt6)nop | to: | (rpt{6/5})nop");
}

TEST_F(ir3_hardware, varying_release)
{
   const std::string fetch = "bary.f r2.x, 0, r0.x | ", last = "bary.f (ei)r2.y, 1, r0.x | ";
   expect_caught("varying-release", "{" + fetch + last + "/" + last + fetch + "}");
   expect_caught("varying-release", "{" + last + "kill p0.x/kill p0.x |" + last + "}");
   expect_caught("varying-release", "ldlv.u32 r3.x, l[0], 1 | {(ss)/}" + last);
   expect_accepted(WRITE + "bary.f (ei)r63.x, 0, r0.x");
   expect_accepted(fetch);

   gpu = A730;
   expect_caught("varying-release", "{" + last + "/flat.b (ei)r2.y, 1, 1}");

   gpu = A307;
   expect_caught("varying-release", "{" + last + "/" + fetch + "}");
}

const std::string TABLE = "alias.tex.b32.1 r4.x, r1.x | alias.tex.b32.0 r4.y, c0.x | ";

TEST_F(ir3_hardware, a_lookup_reads_through_its_aliases)
{
   gpu = A730;
   expect_caught("read-delay", "mov.u32u32 r1.x, 0 | (rpt{4/3})nop |" + TABLE + SAMPLE);
   expect_caught("read-sy", "ldg.u32 r1.x, g[r2.x], 1 |" + TABLE + "{(sy)/}" + SAMPLE);
   expect_caught("write-after-read", TABLE + SAMPLE + "mov.u32u32 {r4.x/r1.x}, 0");
   expect_accepted("mov.u32u32 r4.x, 0 |" + TABLE + SAMPLE);
}

TEST_F(ir3_hardware, alias_table)
{
   gpu = A730;
   expect_caught("alias-table", TABLE + "{/nop |}" + SAMPLE);
   expect_caught("alias-table", "alias.tex.b32.{0/1} r4.x, r1.x |" + SAMPLE);
}

TEST_F(ir3_hardware, alias_cache_line)
{
   gpu = A730;
   expect_caught("alias-cache-line", times(13, "nop") + "{/nop |}" + TABLE + SAMPLE);
   expect_caught("alias-cache-line", times(15, "nop") + "{nop |/}" + TABLE + SAMPLE);
}

TEST_F(ir3_hardware, alias_address)
{
   const std::string use = "(rpt5)nop | (ul)" + INDEXED;
   gpu = A730;
   expect_caught("alias-address",
                 "{" + TABLE + SAMPLE + MOVA + "/" + MOVA + TABLE + SAMPLE + "}" + use);
   expect_accepted(MOVA + use + TABLE + SAMPLE);
}

TEST_F(ir3_hardware, alias_predicated)
{
   gpu = A730;
   expect_caught("alias-predicated", "predt | {/" + TABLE + "}" + SAMPLE + "prede | (rpt6)nop");
}

TEST_F(ir3_hardware, alias_rt)
{
   const std::string alias = "alias.rt.b32.0 rt0.x, c0.x | ";
   gpu = A730;
   expect_caught("alias-rt", "{" + alias + "(ss)(sy)shpe/(ss)(sy)shpe |" + alias + "}");
   expect_caught("alias-rt", alias + "{nop |/}" + TABLE + SAMPLE + "(ss)(sy)shpe");
}

TEST_F(ir3_hardware, end)
{
   adds_end = false;
   expect_caught("end", "nop | {end/nop}");
   expect_caught("end", "{chmask/end} | chsh");
}

TEST_F(ir3_hardware, end_reconvergence)
{
   const std::string text = "br p0.x, #to | nop | to: | (jp){nop |/} end";
   adds_end = false;
   divergent = true;
   expect_accepted(choose(text, true));
   gpu = A530;
   expect_caught("end-reconvergence", text);
}

TEST_F(ir3_hardware, reconvergence)
{
   expect_caught("reconvergence", "kill p0.x | br p0.x, #to | nop | to: | {(jp)/}nop");
   divergent = true;
   expect_caught("reconvergence", "br p0.x, #to | nop | to: | {(jp)/}nop");
}

TEST_F(ir3_hardware, killed_threads_need_no_results)
{
   expect_caught("read-sy", SAMPLE + "kill p0.x | br p0.{x/y}, #to | (sy)nop | to: | (jp)" + READ);
}

TEST_F(ir3_hardware, branch_target)
{
   const std::string text = "jump #to | to: | nop";
   expect_accepted(text);
   for (int error : {1, 5, -5}) {
      adjust = [=](ir3_shader_variant *v, const std::vector<instruction> &code) {
         v->bin[0] = code[0]->cat0.immed += error;
      };
      EXPECT_EQ(verdict(text), "branch-target");
   }
}

TEST_F(ir3_hardware, each_operand_is_read_from_the_word)
{
   const std::vector<std::pair<std::string, std::vector<unsigned>>> fields = {
      {"mov.u32u32 r1.x, c2.x", {0, 10, 32, 40, 46, 50, 53}},
      {"add.f r1.x, r2.x, (neg)c2.x", {0, 16, 28, 30, 32, 40, 46, 52, 53}},
      {"(rpt1)mad.f32 r1.x, (r)r2.x, r3.x, r4.x", {0, 15, 16, 32, 43, 47}},
      {"samb (f32)(x)r1.x, r2.x, r3.x, s#0, t#0", {1, 9, 32, 41}},
      {"stp.u32 p[r1.x+4], r2.x, 1", {1, 9, 25, 32, 41}},
      {"kill p0.y", {52, 53}},
   };
   for (const auto &entry : fields) {
      adjust = nullptr;
      expect_accepted(entry.first);
      for (unsigned bit : entry.second) {
         adjust = [=](ir3_shader_variant *v, const std::vector<instruction> &) {
            v->bin[bit / 32] ^= 1u << bit % 32;
         };
         EXPECT_EQ(verdict(entry.first), "encoding") << entry.first << ", bit " << bit;
      }
   }
}

TEST_F(ir3_hardware, residency)
{
   adjust = [](ir3_shader_variant *v, const std::vector<instruction> &) {
      v->info.double_threadsize = true;
   };
   gpu = A660;
   expect_caught("residency", "mov.u32u32 r{31/32}.x, 0");

   adjust = [](ir3_shader_variant *v, const std::vector<instruction> &) { v->has_barrier = true; };
   gpu = A530;
   expect_caught("residency", "@localsize 128, 1, 1 | mov.u32u32 r{23/24}.x, 0");
   expect_caught("residency",
                 "@localsize 128, 1, 1 | mov.u32u32 r23.x, 0 | mov.u16u16 hr{15/16}.x, 0");
}

} /* namespace */
