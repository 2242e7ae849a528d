# SPDX-License-Identifier: MIT

files_sched_engine = files(
  'advance.c',
  'beam.c',
  'bounds.c',
  'builder.c',
  'check.c',
  'compact.c',
  'floor.c',
  'graph.c',
  'model.c',
  'options.c',
  'policies.c',
  'profile.c',
  'refine.c',
  'register_need.c',
  'run.c',
  'search.c',
  'shift.c',
  'slide.c',
  'trace.c',
  'walk.c',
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
