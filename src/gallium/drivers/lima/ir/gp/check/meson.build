# SPDX-License-Identifier: MIT

files_lima += files(
  'binary.c',
  'hook.c',
  'order.c',
  'terms.c',
  'verify.c',
)
