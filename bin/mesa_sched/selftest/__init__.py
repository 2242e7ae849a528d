# SPDX-License-Identifier: MIT
"""The project's own tests, as `mesa-sched test` runs them."""
