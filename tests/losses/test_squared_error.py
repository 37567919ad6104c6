import pytest
from loss_checks import CHECKS, check_gradient

from certree.losses import VALUE_LOSSES


def formula(y, p):
    return (y - p) * (y - p)


@pytest.mark.parametrize("check", [*CHECKS, check_gradient])
def test_it_agrees_with_its_formula(check):
    check(VALUE_LOSSES["squared_error"], formula)
