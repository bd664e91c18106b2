"""Float reductions against a result in higher precision: at least as accurate as NumPy's."""

import numpy as np
import pytest

import cupric as cp
from tests.support import COMPLEXES, FLOATS, check, values

SHAPES = [((200_000,), None), ((50_000, 3), 0), ((3, 50_000), 1), ((2000, 40), 0), ((2000, 40), 1)]

over_shapes = pytest.mark.parametrize(("shape", "axis"), SHAPES, ids=str)


def assert_accurate(name, operand, axis, ulps):
    """The worst relative error is within `ulps`, or else no more than NumPy's."""
    precise = operand.astype(np.clongdouble if operand.dtype.kind == "c" else np.longdouble)
    exact = getattr(precise, name)(axis)
    ours = cp.asnumpy(getattr(cp.asarray(operand), name)(axis))
    with np.errstate(all="ignore"):
        theirs = getattr(operand, name)(axis)

    def error(result):
        return np.max(abs(result - exact) / abs(exact)) / np.finfo(result.dtype).eps

    assert error(ours) <= max(ulps, np.nan_to_num(error(theirs), posinf=0))


@over_shapes
@pytest.mark.parametrize("name", ["sum", "mean", "var"])
@pytest.mark.parametrize("dtype", FLOATS + COMPLEXES[:1], ids=str)
def test_uniform_data(name, dtype, shape, axis):
    assert_accurate(name, values(shape, dtype, low=0, high=0.5), axis, ulps=2)


@over_shapes
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_sum_of_one_value_whose_rounding_errors_add_up(dtype, shape, axis):
    assert_accurate("sum", np.full(shape, 0.1, dtype), axis, ulps=2)


@over_shapes
@pytest.mark.parametrize(("dtype", "mean"), [("float32", 1e5), ("float64", 1e9)])
def test_variance_around_a_huge_mean(dtype, mean, shape, axis):
    assert_accurate("var", values(shape, dtype, low=mean, high=mean + 1), axis, ulps=4)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("position", [0, 77_777, -1])
def test_deviation_with_one_outlier(dtype, position):
    operand = values(200_000, dtype, low=0, high=1)
    operand[position] = 1e6
    assert_accurate("std", operand, None, ulps=4)


@over_shapes
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_constant_data_has_no_variance(dtype, shape, axis):
    assert not cp.asnumpy(cp.asarray(np.full(shape, 1e6 / 3, dtype)).var(axis)).any()


def test_half_precision_does_not_overflow_on_the_way():
    check(lambda xp, a: a.mean(), np.full(10_000, 60_000, "float16"), raises=False)


@pytest.mark.parametrize(("dtype", "value"), [("float32", 1e30), ("float64", 1e200)])
def test_variance_does_not_square_the_values(dtype, value):
    check(lambda xp, a: a.var(), np.full(64, 2.0 ** np.floor(np.log2(value)), dtype), raises=False)


def test_moments_of_large_integers_do_not_wrap():
    operand = values(1000, "int64", low=2**61, high=2**62)
    check(lambda xp, a: (a.mean(), a.std()), operand, ulps=8, raises=False)


@pytest.mark.parametrize("kind", ["float32", "float64", "complex128"])
@pytest.mark.parametrize(("shape", "axis"), [((100_000,), 0), ((3000, 5), 0), ((5, 3000), 1)])
def test_no_partial_product_overflows_against_a_zero(kind, shape, axis):
    factors = np.full(shape, 1e30, kind)
    np.moveaxis(factors, axis, 0)[0] = 0
    check(lambda xp, a: (a.prod(axis), xp.multiply.reduce(a, axis), xp.nanprod(a, axis)), factors)
    check(lambda xp, a: (a + 1).prod(axis, initial=0), factors)


@pytest.mark.parametrize("kind", ["float32", "float64"])
@pytest.mark.parametrize("length", [6, 64, 40_000])
def test_a_product_stays_in_range_if_its_running_ones_do(kind, length):
    large = 2.0 ** (np.finfo(kind).maxexp - 2)
    check(lambda xp, a: a.prod(), np.resize([large, 1 / large], length).astype(kind))


@pytest.mark.parametrize("factor", [1e300, -1e-300, 5e-324, -0.0, np.inf, np.nan])
def test_products_that_leave_the_range(factor):
    check(lambda xp, a: (a.prod(), a[:1].prod()), np.full(101, factor))


@pytest.mark.parametrize("kind", ["complex64", "complex128"])
def test_factors_that_are_left_out_do_not_spoil_an_infinity(kind):
    factors = np.full(50, np.inf, kind)
    assert cp.prod(cp.asarray(factors), where=np.arange(50) == 21).item() == np.inf
