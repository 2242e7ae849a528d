# SPDX-License-Identifier: MIT

files_libnir += files(
  'address_reuse.c',
  'cluster.c',
  'commit.c',
  'effects.c',
  'graph.c',
  'liveness.c',
  'lock.c',
  'machine.c',
  'offsets.c',
  'plan.c',
  'rewrite.c',
  'roles.c',
  'rotate.c',
  'sink.c',
  'split.c',
  'step.c',
  'timeline.c',
  'widths.c',
)
