# SPDX-License-Identifier: MIT
"""The overlay: its series of commits, and how they get into a Mesa tree."""
