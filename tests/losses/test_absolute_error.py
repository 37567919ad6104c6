import pytest
from loss_checks import CHECKS

from certree.losses import VALUE_LOSSES


def formula(y, p):
    return max(y - p, p - y)


@pytest.mark.parametrize("check", CHECKS)
def test_it_agrees_with_its_formula(check):
    check(VALUE_LOSSES["absolute_error"], formula)
