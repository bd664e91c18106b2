"""The CPU's plain loop for extremes, against NumPy and its kernels."""

import numpy as np
import pytest

import cupric as cp
from tests.support import BFLOAT16, DTYPES, assert_same_bits, counting, values

pytestmark = pytest.mark.skipif(cp.device_name() != "cpu", reason="only the CPU has this loop")

SEARCHES = {name: lambda xp, name=name: getattr(xp, name) for name in ("min", "max", "any", "all")}
SEARCHES |= {"argmin": lambda xp: xp.argmin, "argmax": lambda xp: xp.argmax}
SEARCHES |= {"fmin": lambda xp: xp.fmin.reduce, "fmax": lambda xp: xp.fmax.reduce}
VIEWS = [
    lambda a: a,
    lambda a: a[::-2, 3:-1],
    lambda a: a.T,
    lambda a: a.reshape(2, -1, 150)[:, 1:],
]
every_search = pytest.mark.parametrize("name", SEARCHES)


def awkward(dtype):
    """Rows that are plain, or full of ties, or hold the ends of the dtype's range."""
    a = values((12, 4500), dtype)
    a[0], a[1] = 0, 1
    a[2, :4400] = 0
    if dtype.kind in "iu":
        a[3], a[4] = np.iinfo(dtype).min, np.iinfo(dtype).max
        a[5, 4200], a[6, 33] = a[3, 0], a[4, 0]
    elif dtype.kind != "b":
        a[3], a[4], a[5] = np.nan, -np.inf, -0.0
        a[6, [700, 4499]], a[7, 0], a[8, 4100] = -np.nan, np.nan, np.inf
        a[9], a[10] = a[0], a[5]
        a[9, 2100:], a[10, 2100:] = a[5, 0], 0
    return a


@every_search
@pytest.mark.parametrize("dtype", [*(t for t in DTYPES if t.kind != "c"), BFLOAT16], ids=str)
def test_stored_and_pending_operands_agree_with_numpy(name, dtype):
    host, search = awkward(dtype), SEARCHES[name](cp)
    # Only the kernels take elements that are not contiguous.
    stored, spaced = cp.asarray(host), cp.asarray(host.repeat(2, 1))[:, ::2]
    for view in VIEWS:
        for axis in (None, 0, -1):
            found = search(view(stored), axis=axis)
            assert_same_bits(found, search(view(cp.where(cp.True_, stored, stored)), axis=axis))
            assert_same_bits(found, search(view(spaced), axis=axis))
            exact = host.astype("f4") if dtype == BFLOAT16 else host
            expected = SEARCHES[name](np)(view(exact), axis=axis)
            np.testing.assert_array_equal(found.get().astype(expected.dtype), expected)


@every_search
@pytest.mark.parametrize("places", [[0], [2_999_999], [1_400_000, 1_400_700, 2_900_000]])
@pytest.mark.parametrize("odd", [0, 2, np.nan])
def test_threads_find_the_first_extreme_in_one_launch(name, places, odd):
    host = np.ones(3_000_000, "f4")
    host[places] = odd
    stored = cp.asarray(host)
    with counting() as counted:
        found = SEARCHES[name](cp)(stored)
    assert_same_bits(found, SEARCHES[name](np)(host))
    assert (counted.launches, counted.compiles) == (1, 0)


@every_search
def test_any_byte_but_zero_is_true(name):
    host = values((5, 600), "u1", low=0, high=3) * np.uint8(80)
    host[0] = np.maximum(host[0], 7)
    found = SEARCHES[name](cp)(cp.asarray(host).view(bool), axis=1)
    assert_same_bits(found, SEARCHES[name](np)(host != 0, axis=1))


def test_only_a_small_pending_operand_is_stored_first():
    x = cp.asarray(np.arange(3000.0))
    with counting() as counted:
        gaps = x[:, None] - x
        found = gaps[7].max().item(), gaps[:1000].max().item()
        del gaps
    assert found == (7, 999)
    assert counted.peak_bytes < 2 << 20
    with counting() as counted:
        assert (x >= 0).all()
    assert counted.launches == 2
