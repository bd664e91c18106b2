"""Large reductions share kernels with each other and with their readers, and keep their bits."""

import numpy as np
import pytest

import cupric as cp
from cupric import profiler
from tests.stress.allocation import FOR_GOOD, refusing
from tests.support import assert_matches, assert_same_bits, counting

# Just past the size from which reductions wait. Rows of the first span several warps.
SHAPE = (523, 516)
SHORT_ROWS = (20_003, 14)

on_grids = pytest.mark.skipif(cp.device_name() == "cpu", reason="the CPU reduces at once")


def numbers(shape=SHAPE, dtype="f4"):
    return (4 * np.random.default_rng(0).standard_normal(shape)).astype(dtype)


def softmax(xp, x, axis=-1):
    e = xp.exp(x - x.max(axis, keepdims=True))
    return e / e.sum(axis, keepdims=True)


def log_sum_exp(xp, x):
    largest = x.max(1)
    return largest + xp.log(xp.exp(x - largest[:, None]).sum(1))


def layer_norm(xp, x):
    return (x - x.mean(-1, keepdims=True)) / xp.sqrt(x.var(-1, keepdims=True) + 1e-5)


def payoffs(xp, x):
    paths = xp.exp(x / 8)
    return paths.mean(1), (paths < 5).all(1), paths.min(1), paths.argmax(1)


def correlation(xp, x):
    dx, dy = (z - z.mean(1, keepdims=True) for z in (x, x * x))
    return (dx * dy).mean(1) / x.std(1)


def centred_again_and_again(xp, x):
    for _ in range(5):
        x = x * 0.5 - x.mean(1, keepdims=True)
    return x


# An expression, the shape and dtype of its `x`, and its launches where there are grids.
CASES = [
    ("x.mean(1), x.std(1)", SHAPE, "f4", 1),
    ("x.min(), x.max(), x.sum()", SHAPE, "f8", 4),
    ("x.min(0), x.sum(0), (x > 0).sum(0)", SHAPE, "f4", 1),
    ("(x * x).sum(1), x.sum(1, where=x > 0), x.max(1, initial=9)", SHORT_ROWS, "f8", 1),
    ("x.sum(1), x.argmin(1), x.mean(1)", SHAPE, "i1", 1),
    ("x.argmax(1), (x < 3).argmin(1), x.view('u1').argmin(1)", (523, 528), "i1", 1),
    ("x.mean(0), x.std(0)", SHAPE, "f4", 1),
    ("((x[:, None] - x[:16]) ** 2).sum(2)", (9001, 14), "f8", 1),
    ("payoffs(xp, x)", SHAPE, "f8", 1),
    ("[(x + k).sum(1) for k in range(10)]", SHAPE, "i4", 2),
    ("(y := x * x + 1), y.sum(0), y.min(0)", SHAPE, "f4", 1),
    ("(y := x[::-1] + 1), y.mean()", 300_007, "f4", 2),
    ("softmax(xp, x)", SHAPE, "f4", 1),
    ("softmax(xp, x)", SHORT_ROWS, "f8", 1),
    ("softmax(xp, x.T, 0)", (3, 173, 521), "f2", 1),
    ("softmax(xp, x.transpose(1, 0, 2))", (3, 173, 521), "f4", 1),
    ("layer_norm(xp, x)", SHAPE, "f4", 1),
    ("x - x.mean(1, keepdims=True)", SHAPE, "c8", 1),
    ("log_sum_exp(xp, x)", SHAPE, "f4", 2),
    ("correlation(xp, x)", SHAPE, "f8", 2),
    ("centred_again_and_again(xp, x)", SHAPE, "f8", 2),
    # These cannot share a kernel.
    ("x.sum(1), x.sum(0)", SHAPE, "f8", 2),
    ("x.sum(1), x[:, ::-1].sum(1)", SHAPE, "f4", 2),
    ("x - x.mean(1, keepdims=True)[::-1]", SHAPE, "f4", 2),
    ("(x - x.max(1)).sum(1)", (520, 520), "f8", 2),
    ("softmax(xp, x, None)", SHAPE, "f4", 5),
]


def results(expression, xp, x):
    found = eval(expression, globals() | {"xp": xp, "x": x})
    return list(found) if isinstance(found, list | tuple) else [found]


@pytest.mark.parametrize(("expression", "shape", "dtype", "launches"), CASES, ids=str)
def test_shared_kernels_keep_the_bits(expression, shape, dtype, launches):
    host = numbers(shape, dtype)
    x = cp.asarray(host)
    with counting() as change:
        fused = results(expression, cp, x)
        cp.eval(*fused)
    with cp.fusion(False):
        unfused = results(expression, cp, x)
    for ours, alone, expected in zip(fused, unfused, results(expression, np, host), strict=True):
        assert_same_bits(ours, alone)
        np.testing.assert_allclose(ours.get(), expected, rtol=2e-3, atol=1e-3)
    if cp.device_name() != "cpu":
        assert change.launches == launches


@pytest.mark.parametrize("write", ["x[3] = 9", "x += 1", "x[x > 0] = 0", "x.sort()"])
def test_a_waiting_reduction_sees_no_later_write(write):
    host = numbers()
    x = cp.asarray(host)
    largest, first = x.max(1), x.argmin(1) + 1
    exec(write, {"x": x})
    cp.eval(x)
    assert_matches(largest, host.max(1))
    assert_matches(first, host.argmin(1) + 1)


def test_exported_memory_is_reduced_at_once():
    x = cp.asarray(numbers())
    assert x.data.ptr
    for reduce in x.sum, lambda: cp.einsum("ij,ij->i", x, x):
        with counting() as change:
            kept = reduce()
        assert change.launches > 0, kept


def test_rows_are_normalised_in_place():
    host = numbers()
    x = cp.asarray(host)
    with counting() as change:
        x -= x.max(1, keepdims=True)
        x *= x.min(1, keepdims=True)
        cp.eval(x)
    host -= host.max(1, keepdims=True)
    assert_matches(x, host * host.min(1, keepdims=True))
    assert change.peak_bytes < x.nbytes / 10
    assert change.launches == 1 or cp.device_name() == "cpu"


def test_each_replay_reduces_anew():
    x = cp.asarray(numbers())
    with cp.cuda.Stream(non_blocking=True) as stream:
        stream.begin_capture()
        weights, spread = softmax(cp, x), x.std(1)
        graph = stream.end_capture()
        x[::2] *= 0.5
        graph.launch()
        assert_same_bits(weights, softmax(cp, x))
        assert_same_bits(spread, x.std(1))


def test_a_dropped_operand_is_freed_before_the_next_allocation():
    host = numbers()
    with counting() as change:
        totals = [cp.asarray(host).max(1) for _ in range(4)]
    assert change.peak_bytes < 1.1 * host.nbytes
    assert_matches(totals[0], host.max(1))


@on_grids
def test_any_launch_takes_the_waiting_reductions_first():
    x, other = cp.asarray(numbers()), cp.ones(3)
    with counting() as change:
        total = x.sum(1)
    assert change.launches == 0
    with counting() as change:
        total = x.sum(1)
        cp.eval(other + 1)
    assert change.launches == 2, total


@pytest.mark.parametrize("granted", range(4))
def test_a_refused_allocation_loses_nothing(granted):
    host = numbers()
    x, other = cp.asarray(host), cp.asarray([1, 2])
    low, high = x.min(1, keepdims=True), x.max(1, keepdims=True)
    x -= low + high
    with refusing(granted, FOR_GOOD):
        cp.eval(x)
    assert (other + 1).tolist() == [2, 3]
    assert_matches(x, host - (host.min(1, keepdims=True) + host.max(1, keepdims=True)))
    assert_matches(high, host.max(1, keepdims=True))


@on_grids
@pytest.mark.parametrize(
    "use", ["y.cumsum(1)", "y.cumsum(0)", "cp.bincount(bins, y.ravel(), 256)", "y.sum(1)"]
)
def test_an_operand_that_is_needed_again_is_stored_on_the_way(use):
    host = numbers()
    x, bins = cp.asarray(host), cp.zeros(host.size, "u1")
    with profiler.trace() as trace:
        y = cp.sin(x) * cp.exp(cp.cos(x)) / cp.tanh(x)
        for _ in range(4):
            cp.eval(eval(use, {"cp": cp, "y": y, "bins": bins}))
    computing = [span.name for span in trace.spans if "tanh" in span.operations]
    assert len(computing) == 2, computing
    assert not any(name.startswith("map") for name in computing)
    assert_same_bits(y, cp.sin(x) * cp.exp(cp.cos(x)) / cp.tanh(x))


@pytest.mark.parametrize(
    ("shape", "dtype"), [((130, 70, 3), "f8"), ((301, 459, 2), "f4"), ((3, 40_001, 3), "f4")]
)
@pytest.mark.parametrize("reduce", ["sum", "var", "argmax", "centre"])
def test_rows_of_short_vectors(shape, dtype, reduce):
    def reduced(x):
        return x - x.mean(1, keepdims=True) if reduce == "centre" else getattr(x, reduce)(axis=1)

    host = numbers(shape, dtype) + 9
    got = reduced(cp.asarray(host) * 2).get()
    np.testing.assert_allclose(got, reduced(host.astype("f8") * 2), rtol=1e-5, atol=1e-5)
    cp.eval(stored := cp.asarray(host) * 2)
    assert np.array_equal(got, reduced(stored).get())
