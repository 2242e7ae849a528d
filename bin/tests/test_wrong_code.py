# SPDX-License-Identifier: MIT
import pytest

import wrong_code
from mesa_sched import build
from mesa_sched.base import targets


@pytest.mark.parametrize('target', build.Flavour().offered(f'a{number}' for number in targets.ADRENO_IDS))
def test_each_input_compiles_to_right_code(target):
    wrong_code.check(target)
