import math

import pytest
from loss_checks import CHECKS, check_gradient

from certree.losses import VALUE_LOSSES


def formula(y, p):
    return 2 * (y * math.log(y / p) - y + p) if y else 2 * p


@pytest.mark.parametrize("check", [*CHECKS, check_gradient])
def test_it_agrees_with_its_formula(check):
    check(VALUE_LOSSES["poisson"], formula)
