# SPDX-License-Identifier: MIT
"""A seeded generator of valid GLSL. A seed and a dialect give one program, always the same.

Variables are written before they are read, loops are bounded and array indices are in range. Accesses
to memory race, so that they may alias, unless the dialect is `executable`. Values need not be finite.
"""
