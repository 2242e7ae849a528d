# SPDX-License-Identifier: MIT
"""Final code on an axis of cycles, with its live registers and idle cycles.

Stock's scheduler prints no trace, so both sides are read from Mesa's disassembly alone, by the same code.
"""
