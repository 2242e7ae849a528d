# SPDX-License-Identifier: MIT

libbroadcom_compiler_files += files(
)
