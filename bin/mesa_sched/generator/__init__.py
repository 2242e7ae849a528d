# SPDX-License-Identifier: MIT
"""A seeded generator of valid GLSL ES. A seed and a dialect give one shader, always the same.

The shaders are compiled and never run, so their values need not be finite nor their races benign.
"""
