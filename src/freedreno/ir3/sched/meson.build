# SPDX-License-Identifier: MIT

libfreedreno_ir3_files += files(
  'address_order.c',
  'block.c',
  'classify.c',
  'kill_order.c',
  'memory_order.c',
  'regs_carry.c',
  'regs_graph.c',
  'search.c',
  'ssa.c',
  'ssa_graph.c',
  'ssa_hoist.c',
  'ssa_tier.c',
  'timing.c',
)
