# SPDX-License-Identifier: MIT
"""What this machine provides: packages, downloads, git and its GPU."""
