"""Long sweeps of seeded cases, of which `make test` runs a share and `make sweep` runs all."""

import zlib

import pytest

QUICK_ONE_IN = 3


def sweep(argument, cases):
    """Like `pytest.mark.parametrize`, but marks about two cases in three as `sweep`.

    The choice goes by a hash of the seed or name. Taking every third case would lose whole kinds
    of problem, since the generators pick their options by the seed's remainders. A hash also
    keeps the same problems in every test, so that brute force solves only those.
    """

    def marks(case):
        return [pytest.mark.sweep] if zlib.crc32(str(case).encode()) % QUICK_ONE_IN else []

    return pytest.mark.parametrize(argument, [pytest.param(one, marks=marks(one)) for one in cases])
