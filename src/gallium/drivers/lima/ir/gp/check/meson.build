# SPDX-License-Identifier: MIT

files_lima += files(
)
