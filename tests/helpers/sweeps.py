"""Long sweeps of seeded cases, of which `make test` runs a share and `make sweep` the rest."""

import zlib

import pytest

QUICK_ONE_IN = 8


def sweep(arguments, cases):
    """Like `pytest.mark.parametrize`, but marks about seven cases in eight as `sweep`.

    The choice goes by a hash of the seed or name. Taking every eighth case would lose whole kinds
    of problem, since the generators pick their options by the seed's remainders. A hash also
    keeps the same problems in every test, so that brute force solves only those.
    """
    cases = list(cases)
    is_quick = [zlib.crc32(str(case).encode()) % QUICK_ONE_IN == 0 for case in cases]
    is_quick[0] |= not any(is_quick)
    values = [[case] for case in cases] if isinstance(arguments, str) else cases
    marks = [[] if quick else [pytest.mark.sweep] for quick in is_quick]
    marked = [pytest.param(*one, marks=own) for one, own in zip(values, marks, strict=True)]
    return pytest.mark.parametrize(arguments, marked)
