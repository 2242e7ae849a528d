# SPDX-License-Identifier: MIT

libbroadcom_compiler_files += files(
  'flow_check.c',
  'flow_condition.c',
  'flow_facts.c',
  'flow_lane.c',
  'qpu_check.c',
  'qpu_check_dispatch.c',
  'qpu_check_hook.c',
  'qpu_check_instr.c',
  'qpu_check_layout.c',
  'qpu_check_live.c',
  'qpu_check_machine.c',
  'qpu_check_meaning.c',
  'qpu_check_source.c',
  'qpu_check_term.c',
  'qpu_check_timing.c',
  'qpu_check_untried.c',
)
