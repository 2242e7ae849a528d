# SPDX-License-Identifier: MIT

files_sched_engine = files(
  'support/check.c',
  'support/fallback.c',
  'support/options.c',
  'support/run.c',
  'support/settings.c',
  'support/sort.c',
  'graph/builder.c',
  'graph/length_bound.c',
  'graph/model.c',
  'graph/paths.c',
  'graph/register_need.c',
  'pressure/profile.c',
  'pressure/tracker.c',
  'list/advance.c',
  'list/policies.c',
  'list/walk.c',
  'improve/compact.c',
  'improve/lowest.c',
  'improve/shift.c',
  'improve/slide.c',
  'search.c',
  'trace.c',
)
files_mesa_util += files_sched_engine

# Each back end's directory, and the library that exists when it is built.
sched_back_ends = {
  'compiler/nir' : '_libnir',
  'broadcom/compiler' : 'libbroadcom_compiler',
  'freedreno/ir3' : 'libfreedreno_ir3',
  'gallium/drivers/lima/ir/gp' : 'liblima',
  'intel/compiler/elk' : 'libintel_compiler_elk',
}
