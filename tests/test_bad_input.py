"""Faults that `python -m tests.bad_input` has found, and a short run of it."""

import numpy as np
import pytest

import cupric as cp
from tests.bad_input.verdict import NAMES, REFUSED, RETURNED
from tests.support.processes import succeed

on_the_host = pytest.mark.skipif(cp.device_name() == "cuda", reason="workers limit their memory")


@on_the_host
def test_a_sample_of_mistakes_is_refused_cleanly():
    arguments = ("0", "8", "--share", "0.03", "--seconds", "20")
    summary = succeed("-m", "tests.bad_input", *arguments, OPENBLAS_NUM_THREADS="1")
    assert "refused" in summary and "returned" in summary


@on_the_host
def test_planted_faults_are_found():
    planted = {
        "floats(2) + 1": RETURNED,
        "floats(2) + floats(3)": REFUSED,
        "cp._core._panic('planted')": "bug in cupric",
        "__import__('os').abort()": "died",
        "sum(range(10**15))": "too slow",
        "(floats(2).fill(0), floats(2) + floats(3))": "changed an array",
    }
    program = (
        f"from tests.bad_input.worker import Worker; print(*Worker(1).run({[*planted]}), sep='\\n')"
    )
    verdicts = succeed("-c", program).splitlines()
    assert all(part in found for part, found in zip(planted.values(), verdicts, strict=True))


def cases(table):
    """The expressions of a table whose keys are an exception's type and a part of its message."""
    lines = ((key, line) for key, text in table.items() for line in text.strip().splitlines())
    return [(line.strip(), *key) for key, line in lines]


REFUSALS = {
    (ValueError, "too many elements to go through"): """
        stretched(2**59).sum()
        cp.argmax(stretched((2,) * 59))
        cp.einsum("i,i", stretched(2**59), stretched(2**59))
        cp.count_nonzero(stretched(2**63 - 1, bool))
        cp.polyval(stretched(2**59) + 1, 2)
    """,
    (ValueError, "too many to go through"): """
        iter(stretched((2**29, 2)))
        iter(stretched((2**59, 0)))
        iter(stretched(2**59) + 1)
        cp.stack(stretched((2**31, 2)))
        cp.column_stack(range(2**62))
        cp.array_split(floats(4), 2**31)
        cp.tile(floats(4), range(2**62))
        cp.average(matrix(), axis=np.broadcast_to(1, 2**59))
        cp.apply_along_axis(cp.sum, 0, stretched((2,) * 59))
        cp.savetxt(None, stretched((2**59, 0)))
        cp.random.default_rng(range(2**62))
        cp.random.XORWOW(0).spawn(2**31)
        cp.polynomial.polynomial.polyint([1], 2**62)
        cp.polyval(stretched(2**29), 2)
        cp.scipy.fft.fftn(matrix(), axes=range(2**62))
        cp.scipy.ndimage.gaussian_filter(matrix(), 1, axes=range(2**62))
        cp.scipy.signal.sos2tf(stretched((2**59, 0)))
        cp.scipy.signal.windows.taylor(4, nbar=2**31)
        cp.scipy.interpolate.PPoly(floats(3, 3), floats(4)).antiderivative(2**40)
        cp.scipy.sparse.vstack(range(2**62))
        cp.scipy.spatial.KDTree(stretched((0, 2**59)))
    """,
    (ValueError, "nested deeper"): """
        cp.random.default_rng(holding_itself())
        cp.scipy.sparse.linalg.svds(matrix(), 1, rng=holding_itself())
        cp.min_scalar_type(holding_itself())
        cp.may_share_memory(holding_itself(), 1)
        cp.scipy.ndimage.convolve(floats(4), holding_itself())
        cp.asnumpy(holding_itself())
        cp.pad(floats(4), holding_itself())
        cp.scipy.signal.sosfilt_zi(holding_itself())
        cp.scipy.ndimage.sum(floats(4), ints(4), holding_itself())
    """,
    (
        MemoryError,
        "nested sequences of shape",
    ): "cp.array([[[[0] * 10**4] * 10**4] * 10**4] * 10**4)",
    (MemoryError, "out of memory"): "cp.scipy.signal.lfilter([1], [1, 0.5], stretched(2**59))",
    (np.exceptions.AxisError, "out of bounds"): """
        cp.linalg.cross(1, 2)
        cp.scipy.fft.fht(floats(), 1, 1)
        cp.scipy.fftpack.irfft(floats(4), axis=3)
        cp.scipy.signal.argrelmax(0.5)
    """,
    (ValueError, "at most"): """
        cp.einsum_path(",".join("i" * 500), *[floats(2)] * 500)
        cp.einsum(",".join("i" * 20), *[floats(2)] * 20, optimize=("optimal", 100))
    """,
    (TypeError, "nested too deeply"): """
        cp.jit.cuda.jit(define(extreme("sum", 2000), False))[1, 1](floats(4), 0, 0, 0)
    """,
    (
        TypeError,
        "from 0 to 1024 items",
    ): 'cp.jit.cuda.jit("void(UniTuple(i4, 2147483648))")(lambda x: 0)',
    (ValueError, "too narrow"): """
        cp.scipy.signal.remez(31, [0, 0.1, 0.2, 0.5], [1, 0], fs=2**32)
        cp.scipy.signal.remez(31, [0, 0.1, 0.2, 0.5], [1, 0], fs=nan)
    """,
    (ValueError, "no coefficients"): """
        cp.scipy.interpolate.PPoly(floats(3, 3), floats(4)).extend(floats(0, 1), device([2]))
    """,
    (TypeError, "one value for each axis"): """
        cp.scipy.ndimage.generic_filter(matrix(), cp.max, holding_itself())
    """,
    (ValueError, "negative dimensions"): "cp.fromfunction(cp.add, (2, -1))",
    (ValueError, "must be positive"): "cp.scipy.signal.wiener(floats(4), -3)",
    (ValueError, "detrend made shape"): "cp.scipy.signal.periodogram(floats(4), detrend=len)",
    (KeyError, "require: 'BAD' is none of"): "cp.require(floats(4), requirements=['bad'])",
    (TypeError, "shuffle takes"): "cp.random.shuffle({1: 2})",
    (TypeError, "float"): """
        cp.scipy.interpolate.UnivariateSpline(floats(9), floats(9)).set_smoothing_factor([])
    """,
}


@pytest.mark.parametrize(("source", "error", "message"), cases(REFUSALS))
def test_refusal(source, error, message):
    with pytest.raises(error, match=message):
        eval(source, dict(NAMES))


def test_a_huge_view_can_still_be_indexed_and_its_few_rows_iterated():
    rows = list(cp.broadcast_to(cp.arange(2)[:, None], (2, 2**58)))
    assert [row[-5:].sum() for row in rows] == [0, 5]


def test_an_array_that_stands_for_a_number_is_not_changed():
    width, axis, rank = cp.asarray(40), cp.asarray(-1), cp.asarray(-1)
    cp.array_repr(cp.arange(3), max_line_width=width)
    knots = cp.arange(3.0)
    cp.scipy.interpolate.NdPPoly(cp.ones((2, 2, 2, 2)), (knots, knots)).integrate_1d(0, 1, axis)
    cp.scipy.ndimage.rank_filter(knots, rank, 3)
    assert (width, axis, rank) == (40, -1, -1)
