# SPDX-License-Identifier: MIT
"""Runs shaders and traces under Mesa's schedulers and under ours, and compares what they draw."""
