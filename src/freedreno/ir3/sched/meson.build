# SPDX-License-Identifier: MIT

libfreedreno_ir3_files += files(
)
