# SPDX-License-Identifier: MIT
"""Makes a driver print its dumps to stderr, some of which go through Mesa's logger."""

import re
from collections.abc import Mapping

from ..build.environment import with_flag

_LOGGER_PREFIX = re.compile('^MESA: info: ?')


def dumping(environment: Mapping[str, str], variable: str, flags: str) -> dict[str, str]:
    return {name: value for name, value in with_flag(environment, variable, flags).items()
            if name not in ('MESA_LOG', 'MESA_LOG_FILE')} | {'MESA_LOG_LEVEL': 'info'}


def without_logger(line: str) -> str:
    return _LOGGER_PREFIX.sub('', line)
