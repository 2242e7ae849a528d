# SPDX-License-Identifier: MIT
"""A comparison as text, as a page and as JSON."""
