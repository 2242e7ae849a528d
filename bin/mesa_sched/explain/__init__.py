# SPDX-License-Identifier: MIT
"""One shader's schedules as a page: Mesa's own disassembly, and what the engine says it did."""
