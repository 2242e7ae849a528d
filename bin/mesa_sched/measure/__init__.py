# SPDX-License-Identifier: MIT
"""Compiling a corpus, and comparing the logs of two such runs. See docs/measuring.md."""
