# SPDX-License-Identifier: MIT

libintel_compiler_elk_files += files(
)
