"""Which pending values are computed again, which are stored on the way, and which first."""

import numpy as np
import pytest

import cupric as cp
from tests.support import assert_matches, check, counting, sample, values

on_grids = pytest.mark.skipif(cp.device_name() == "cpu", reason="the CPU's prices differ")


def test_updating_an_element_is_one_launch():
    a, b = cp.asarray(values(10, "f8")), cp.asarray(values(10, "f8", seed=1))
    with counting() as n:
        a[3] -= b[2] * a[2]
    assert n.launches == 1


def test_a_named_value_is_stored_by_the_first_kernel_that_computes_it():
    host = values(100, "f8")
    y = cp.asarray(host) * 2 + 1
    with counting() as n:
        cp.eval(y * y)
        assert_matches(y, host * 2 + 1)
    assert n.launches == 1


def test_disjoint_slices_of_a_costly_value_do_not_store_it():
    x = cp.asarray(values((300, 400), "f4"))
    with counting() as n:
        gate, state = cp.split(cp.tanh(x + 1), 2, axis=1)
        result = gate * state
        del gate, state
        cp.eval(result)
    assert (n.launches, n.bytes_allocated) == (1, result.nbytes)


def test_one_column_of_a_costly_value_does_not_store_it():
    paths = cp.exp(cp.sin(cp.asarray(values((1000, 200), "f8"))))
    with counting() as n:
        for column in range(8):
            cp.eval(paths[:, column] + 1)
    assert n.bytes_allocated == 8 * 1000 * 8


@on_grids
def test_a_loop_learns_to_store_what_it_carries():
    x, state = (cp.asarray(values((300, 300), "f4", seed=seed)) for seed in range(2))
    rounds = []
    for _ in range(8):
        state = cp.tanh(state) * cp.exp(x / 9) + cp.sin(x)
        before = cp.stats()
        cp.eval(state * 2)
        after = cp.stats()
        rounds.append((after.launches - before.launches, after.allocations - before.allocations))
    assert rounds[3:] == [(1, 1)] * 5 and cp.stats().launches == after.launches
    with counting() as n:
        cp.eval(state)
    assert n.launches == 0


def test_a_short_reduction_fuses_with_both_sides():
    host = values((60, 3), "f8")
    p = cp.asarray(host)
    with counting() as n:
        lengths = cp.sqrt(((p[:, None] - p) ** 2).sum(axis=2))
        cp.eval(lengths)
    assert (n.launches, n.bytes_allocated) == (1, lengths.nbytes)
    assert_matches(lengths, np.sqrt(((host[:, None] - host) ** 2).sum(axis=2)), ulps=2)


REDUCTIONS = "sum mean prod var std min max all any argmin argmax".split()


@pytest.mark.parametrize("name", REDUCTIONS)
@pytest.mark.parametrize(
    ("shape", "axis", "layout", "dtype"),
    [
        ((400, 3), 1, "C", "f4"),
        ((9, 20, 7), 0, "F", "i1"),
        ((30, 2, 20), 1, "reversed", "c16"),
        ((1100, 1), -1, "sliced", "?"),
    ],
)
def test_short_reductions(name, shape, axis, layout, dtype):
    body = lambda xp, a: getattr(a, name)(axis=axis, keepdims=layout == "C")  # noqa: E731
    check(body, sample(shape, dtype, layout), ulps=8, atol=1e-5, raises=False)


def test_short_reductions_of_special_values():
    rows = [[-0.0, -0.0, -0.0], [1, np.nan, np.nan], [np.inf, -np.inf, 2], [3, 3, 1]]
    table = np.tile(rows, (100, 1))
    for name in ("min", "max", "argmin", "argmax", "sum"):
        check(lambda xp, a, name=name: getattr(a, name)(axis=1), table)
    check(
        lambda xp, a: (a.sum(axis=(0, 2), initial=5), a.max((0, 2), initial=2)),
        values((2, 300, 3), "i4"),
    )


@pytest.mark.parametrize("layout", ["C", "F", "sliced", "reversed"])
@pytest.mark.parametrize("axes", [(0, 1), (2, 0), (1, 1), (0, 2, 1), ((0, 1), 2), (None, 0)])
def test_rolls_of_rolls(layout, axes):
    def body(xp, a):
        rolled = a
        for shift, axis in enumerate(axes, start=2):
            rolled = xp.roll(rolled, shift, axis)
        a[0] = 7
        return rolled, xp.pad(xp.roll(a, 1, 0), ((0, 0), (1, 2), (0, 0)), "wrap")

    check(body, sample((4, 5, 8), "f4", layout))


def test_a_roll_of_a_roll_is_one_gather():
    a = cp.asarray(values((20, 30), "f4"))
    with counting() as n:
        cp.eval(cp.roll(cp.roll(a, 1, 0), -1, 1) + a)
    assert (n.launches, n.allocations) == (1, 1)


@on_grids
def test_logging_a_few_elements_stores_a_long_formula():
    state, log = cp.asarray(values(1000, "f8")), cp.empty(2)
    for _ in range(10):
        state = state * 0.5 + 1
    log[:] = state[:2]
    with counting() as n:
        cp.eval(state)
    assert n.launches == 0


@pytest.mark.parametrize("rows", [4, 70_000])
def test_assigning_a_formula_of_the_same_elements_is_one_launch(rows):
    host = values((rows, 2), "f8")
    a = cp.asarray(host)
    with counting() as n:
        clipped = cp.clip(a[:, 0], -1, 1)
        shifted = clipped + 1
        a[:, 0] = clipped
        cp.eval(a)
    assert (n.launches, n.allocations) == (1, 0)
    a[1:] = 5
    expected = host[:, 0].clip(-1, 1)
    assert_matches(
        (clipped, shifted, a[0]), (expected, expected + 1, np.r_[expected[0], host[0, 1]])
    )


def rolled_difference(xp, flux):
    return xp.roll(flux, 1, 0) - xp.roll(flux, -1, 0)


def sliced_difference(xp, flux):
    return flux[2:] - flux[:-2]


@pytest.mark.parametrize("difference", [rolled_difference, sliced_difference])
def test_the_fluxes_of_a_large_stencil_share_a_launch(difference):
    def step(xp, h, q):
        return sum(difference(xp, q**2 / h + k * h) for k in range(1, 4))

    hosts = [abs(values((400, 400), "f8", seed=seed)) + 1 for seed in range(2)]
    h, q = map(cp.asarray, hosts)
    with counting() as n:
        cp.eval(result := step(cp, h, q))
    assert n.launches == 2
    assert np.array_equal(result.get(), step(np, *hosts))


@pytest.mark.parametrize("changed", ["operand", "source"])
def test_a_roll_of_a_large_pending_value_is_not_changed_by_writes(changed):
    host = values((400, 400), "f8")
    operand = cp.asarray(host)
    source = operand * 2
    rolled = cp.roll(source, 1, 1)
    {"operand": operand, "source": source}[changed][5] = 0
    assert np.array_equal(rolled.get(), np.roll(host * 2, 1, 1))


def test_a_small_formula_of_new_fields_is_not_stored_with_them():
    u, v = (cp.asarray(values((300, 300), "f4", seed=seed)) for seed in range(2))
    with counting() as n:
        u, v = u + cp.roll(v, 1, 0), v + cp.roll(u, 1, 0)
        for k in range(8):
            u, v = u * k + v, v * k - u
        product = u * v
        u.get()
    assert (n.launches, n.bytes_allocated) == (1, 2 * u.nbytes)
    assert np.array_equal(product.get(), u.get() * v.get())
