# SPDX-License-Identifier: MIT
"""Describes final code as patterns, to find those that we emit and no GPU is known to have run.

qpu.py, ir3.py and gp.py start from Mesa's disassembly, and know nothing of any scheduler or checker.
docs/census.md says what the patterns show and what they cannot.
"""
