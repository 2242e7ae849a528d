# SPDX-License-Identifier: MIT
import pytest

import wrong_code
from mesa_sched.base import targets


@pytest.mark.parametrize('target', [name for name, target in targets.ALL.items() if target.family == 'adreno'])
def test_each_input_compiles_to_right_code(target):
    wrong_code.check(target)
