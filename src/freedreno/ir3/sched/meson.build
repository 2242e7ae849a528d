# SPDX-License-Identifier: MIT

libfreedreno_ir3_files += files(
  'address_order.c',
  'block.c',
  'classify.c',
  'memory_order.c',
  'prepare.c',
  'print.c',
  'regs_carry.c',
  'regs_graph.c',
  'regs_pressure.c',
  'search.c',
  'ssa_clone.c',
  'ssa_commit.c',
  'ssa_graph.c',
  'ssa_hoist.c',
  'ssa_live.c',
  'ssa_tier.c',
  'ssa_time.c',
  'timing.c',
)
