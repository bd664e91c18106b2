"""Running sums and products, over the shapes that each schedule serves."""

import numpy as np
import pytest

import cupric as cp
from tests.support import (
    BFLOAT16,
    assert_same_bits,
    check,
    counting,
    sample,
    to_host,
    values,
    whole,
)

SCANS = ["cumsum", "cumprod"]

# Flat, in rows that fill tiles or straddle them, in few columns or many, and along a middle axis.
SHAPES = [
    ((1,), 0),
    ((97,), 0),
    ((8192,), 0),
    ((8193,), 0),
    ((40_000,), 0),
    ((40_001,), 0),
    ((9000, 3), 1),
    ((300, 100), 1),
    ((30, 1001), 1),
    ((7, 5000), 1),
    ((3, 20_000), 1),
    ((20_000, 3), 0),
    ((9000, 8), 0),
    ((17_000, 32), 0),
    ((700, 100), 0),
    ((600, 33), 0),
    ((300, 40), 0),
    ((5, 9000), 0),
    ((66, 66_000), 0),
    ((9, 700, 12), 1),
    ((900, 10, 3), 1),
    ((5, 300, 40), 1),
]


@pytest.mark.parametrize("name", SCANS)
def test_dtypes(name, dtype):
    check(lambda xp, a: getattr(xp, name)(a, 1), whole((3, 6), dtype))


@pytest.mark.parametrize("axis", [None, 0, 1, -1, 3])
def test_layouts(layout, axis):
    check(lambda xp, a: a.cumsum(axis), sample((3, 4, 5), "int16", layout))


@pytest.mark.parametrize("axis", [0, 1, 2])
def test_the_result_keeps_the_order_of_axes(axis):
    check(lambda xp, a: a.transpose(1, 2, 0).cumsum(axis).strides, values((3, 4, 5)))


@pytest.mark.parametrize(("shape", "axis"), SHAPES)
def test_shapes(shape, axis):
    check(lambda xp, a: a.cumsum(axis), whole(shape, "float32"))


@pytest.mark.parametrize(("shape", "axis"), [((50_000,), 0), ((5, 7001), 1), ((3000, 20), 0)])
@pytest.mark.parametrize("kind", ["bool", "int8", "uint64", "float64", "complex64", "complex128"])
def test_large_arrays_of_each_size_of_element(shape, axis, kind):
    check(lambda xp, a: a.cumsum(axis, kind), whole(shape, kind))


@pytest.mark.parametrize("axis", [None, 0, 1])
@pytest.mark.parametrize("layout", ["F", "sliced", "reversed", "broadcast", "offset"])
def test_large_layouts(layout, axis):
    check(lambda xp, a: a.cumsum(axis, "int32"), sample((400, 120), "int32", layout))


def test_more_tiles_than_one_level_of_the_tree_holds():
    check(lambda xp, a: a.cumsum(), whole(1_200_000, "int64"))


@pytest.mark.parametrize("kind", ["float16", BFLOAT16, "float32"])
def test_narrow_floats_are_rounded_once(kind):
    a = values(30_000, kind, low=0, high=1)
    exact = a.astype("float64").cumsum()
    error = abs(to_host(cp.cumsum(a)).astype("float64") - exact)
    assert (error <= np.spacing(exact.astype(kind)).astype("float64") * 0.51).all()


def test_sums_of_doubles_do_not_drift_or_step_back():
    a = values(100_000, low=0, high=1) * (np.arange(100_000) % 3 == 0)
    totals = to_host(cp.cumsum(a))
    np.testing.assert_allclose(totals, a.astype(np.longdouble).cumsum(), rtol=3e-16)
    assert (np.diff(totals) >= 0).all()


@pytest.mark.parametrize("kind", ["float32", "float64"])
def test_special_values(kind):
    a = np.full(20_000, -0.0, kind)
    a[[9000, 9001, 12_000, 18_000]] = 1, -1, np.inf, -np.inf
    with np.errstate(invalid="ignore"):
        assert_same_bits(cp.cumsum(a), a.cumsum())


@pytest.mark.parametrize("kind", ["float32", "float64", "complex128"])
def test_a_partial_product_never_overflows_on_its_own(kind):
    check(lambda xp: xp.arange(20_000).astype(kind).cumprod())


def test_products_near_the_ends_of_the_range():
    factors = np.tile(np.repeat([2.0**-10, 2.0**10, 2.0**10, 2.0**-10], 102), 50)
    check(lambda xp, a: a.cumprod(), factors)
    check(lambda xp, a: a.cumprod(), np.array([5e-324, 2.0**1000, 2.0**1000, 1e300]))
    check(lambda xp, a: a.cumprod(), np.array([1e-300, 1e-20, -1e-20, 3]))


@pytest.mark.parametrize(("shape", "axis"), [((40_000,), 0), ((2000, 24), 0), ((400, 100), 1)])
def test_bits_do_not_depend_on_fusion_or_addresses(shape, axis):
    a = cp.asarray(values(np.prod(shape) + 1, "float32"))
    stored = cp.exp(a[1:].reshape(shape))
    cp.eval(stored)
    shifted = cp.exp(a)
    cp.eval(shifted)
    expected = stored.cumsum(axis)
    assert_same_bits(cp.exp(a[1:].reshape(shape)).cumsum(axis), expected)
    assert_same_bits(shifted[1:].reshape(shape).cumsum(axis), expected)


def test_a_producer_is_fused_and_a_small_scan_is_one_launch():
    a = cp.asarray(values((4, 90)))
    with counting() as count:
        cp.nancumsum(a * a + 1, axis=1)
    assert count.launches == 1
    # The CPU's plain loop stores its operand.
    assert count.allocations == 1 or cp.device_name() == "cpu"


@pytest.mark.parametrize("length", [3000, 90_000])
@pytest.mark.parametrize("kind", ["float32", "float64"])
def test_running_sums_keep_what_rounding_drops(kind, length):
    terms = np.zeros(length, kind)
    terms[0], terms[100::100], terms[-1] = 4 / np.finfo(kind).eps, 1, -4 / np.finfo(kind).eps
    assert cp.cumsum(cp.asarray(terms))[-1].item() == length // 100 - 1
    check(lambda xp, a: a.cumsum(), np.array([-0.0, -0.0, 1, np.inf, 1, -np.inf], kind))


@pytest.mark.parametrize("name", SCANS)
def test_dtype_and_out(name):
    def into(xp, a, out):
        return getattr(xp, name)(a, out=out) is out

    check(lambda xp, a: getattr(xp, name)(a, dtype="int8"), values(9, "float64"))
    check(lambda xp, a: getattr(xp, name)(a, dtype=bool), np.array([1, 0, -1]))
    check(into, np.array([1.5, 2.5, 2.5]), np.zeros(3, "int32"))
    check(into, np.array([100, 100], "int8"), np.zeros(2, "int16"))
    check(into, np.ones(3), np.zeros(4), raises=ValueError)
    check(lambda xp, a: getattr(a, name)(out=a[::-1]), np.arange(1.0, 6))


@pytest.mark.parametrize("name", ["nancumsum", "nancumprod"])
@pytest.mark.parametrize("axis", [None, 0, 1])
def test_nan_counts_as_neutral(name, axis):
    a = np.array([[np.nan, 2, 3], [4, np.nan, np.inf]], "float32")
    check(lambda xp, a: getattr(xp, name)(a, axis), a)
    check(lambda xp: getattr(xp, name)([[True, False]], axis))


@pytest.mark.parametrize("name", ["cumulative_sum", "cumulative_prod"])
@pytest.mark.parametrize("include_initial", [False, True])
@pytest.mark.parametrize("axis", [None, 0, -1, 2])
@pytest.mark.parametrize("shape", [(), (0,), (4,), (2, 3)])
def test_array_api_names(name, include_initial, axis, shape):
    def body(xp, a):
        return getattr(xp, name)(a, axis=axis, include_initial=include_initial)

    check(body, whole(shape, "int8"))
