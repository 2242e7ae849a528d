# SPDX-License-Identifier: MIT
"""Turns the files that people have into what the runners read. See docs/vulkan.md."""
