# SPDX-License-Identifier: MIT

libfreedreno_ir3_files += files(
  'address_order.c',
  'classify.c',
  'commit.c',
  'graph.c',
  'machine.c',
  'memory_order.c',
  'plan.c',
  'prepare.c',
  'print.c',
  'regs_carry.c',
  'regs_graph.c',
  'regs_pressure.c',
  'ssa_clone.c',
  'ssa_graph.c',
  'ssa_hoist.c',
  'ssa_live.c',
  'ssa_tier.c',
  'ssa_time.c',
)
