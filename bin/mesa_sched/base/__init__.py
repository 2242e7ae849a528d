# SPDX-License-Identifier: MIT
"""What every package needs: errors, paths, progress, child processes, targets and releases."""
