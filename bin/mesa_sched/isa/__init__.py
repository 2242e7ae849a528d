# SPDX-License-Identifier: MIT
"""The one reader of each GPU's disassembly. It knows Mesa's syntax, and nothing of any scheduler or checker."""
