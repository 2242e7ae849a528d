# SPDX-License-Identifier: MIT

files_libnir += files(
)
