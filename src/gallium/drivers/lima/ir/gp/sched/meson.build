# SPDX-License-Identifier: MIT

files_lima += files(
  'commit.c',
  'graph.c',
  'machine.c',
  'plan.c',
  'print.c',
  'report.c',
  'trial.c',
)
