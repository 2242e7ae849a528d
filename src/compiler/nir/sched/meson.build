# SPDX-License-Identifier: MIT

files_libnir += files(
  'commit.c',
  'effects.c',
  'graph.c',
  'liveness.c',
  'lock.c',
  'machine.c',
  'plan.c',
  'rewrite.c',
  'roles.c',
  'sink.c',
  'split.c',
  'timeline.c',
  'turnaround.c',
  'weave.c',
)
