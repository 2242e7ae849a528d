# SPDX-License-Identifier: MIT

files_lima += files(
  'bound.c',
  'groups.c',
  'report.c',
  'search.c',
  'timetable.c',
  'trial.c',
)
