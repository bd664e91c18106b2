"""`cupric.scipy.linalg` against SciPy's."""

import itertools

import numpy as np
import pytest
import scipy.linalg

import cupric as cp
from cupric.scipy import linalg
from tests.support import assert_matches, to_host, values


def agree(name, *args, **options):
    expected = getattr(scipy.linalg, name)(*args, **options)
    actual = getattr(linalg, name)(*args, **options)
    if not isinstance(actual, tuple):
        actual, expected = [actual], [expected]
    for ours, theirs in zip(actual, expected, strict=True):
        eps = np.finfo(theirs.dtype).eps if theirs.dtype.kind in "fc" else 0
        assert_matches(ours, theirs, atol=10_000 * eps * np.abs(theirs).max(initial=0))


def dominant(shape, dtype="float64"):
    return values(shape, dtype) + 10 * shape[-1] * np.eye(shape[-1], dtype=dtype)


@pytest.mark.parametrize(
    "shape", [(4, 4), (40, 40), (40, 25), (5, 3), (25, 40), (1100, 3), (9, 6, 4)]
)
def test_lu(shape):
    a = values(shape)
    agree("lu_factor", a)
    agree("lu", a)
    agree("lu", a, p_indices=True)
    agree("lu", a, permute_l=True)


@pytest.mark.parametrize("n", [3, 20])
def test_singular_matrices_have_factors(n):
    a = values((n, n))
    a[:, 1] = 0
    p, lower, upper = map(to_host, linalg.lu(a))
    np.testing.assert_allclose(p @ lower @ upper, a, atol=1e-12)
    with pytest.warns(linalg.LinAlgWarning, match="Singular"):
        linalg.lu_factor(a)


@pytest.mark.parametrize(
    ("stack", "dtype"), [((), "complex128"), ((), "float32"), ((9,), "float64")]
)
def test_solvers(stack, dtype):
    a, b = dominant((*stack, 20, 20), dtype), values((20, 3), dtype, seed=1)
    factors = scipy.linalg.lu_factor(a[..., ::-1, :])
    for trans in range(3):
        agree("lu_solve", factors, b, trans)
        for lower in (False, True):
            agree("solve_triangular", a, b, trans, lower)
    agree("lu_solve", factors, b[:, 0])
    agree("solve_triangular", a / 200, b[:, 0], "T", unit_diagonal=True)
    a = a @ a.conj().mT
    for lower in (False, True):
        agree("cholesky", a, lower)
        x = linalg.cho_solve(linalg.cho_factor(a, lower), b)
        np.testing.assert_allclose(a @ to_host(x), np.broadcast_to(b, x.shape), atol=1e-3)


@pytest.mark.parametrize(
    "structure",
    [None, "sym", "her", "pos", "diagonal", "tridiagonal", "lower triangular", "upper triangular"],
)
def test_structures(structure):
    a, b = dominant((20, 20), "complex128"), values(20)
    np.fill_diagonal(a.imag, 0)
    for lower in (False, True):
        agree("solve", a, b, lower, assume_a=structure)
    agree("solve", a.real, b, assume_a=structure, transposed=True)


def test_inverse_and_determinant():
    a = dominant((20, 20))
    agree("inv", a)
    agree("inv", a + a.T, assume_a="pos")
    agree("det", a)
    assert float(linalg.det(a.astype("float32"))) == pytest.approx(np.linalg.det(a), rel=1e-5)


def test_expm():
    for scale in (0, 0.01, 1):
        agree("expm", values((20, 20)) * scale)
    agree("expm", values((20, 20), "complex64") / 9)
    agree("expm", values((3, 4, 4)) * np.array([0.01, 1, 3])[:, None, None])
    agree("expm", np.array([[1, 10**8], [0, -1]]))
    agree("expm", 2.0)
    assert cp.isnan(linalg.expm([[np.inf, 1], [1, 1]])).all()


def test_special_matrices():
    v, w = values(7), values(4, seed=1)
    for name in ("toeplitz", "circulant", "hankel", "companion", "fiedler", "fiedler_companion"):
        for a in (v, w, [3, 1]):
            agree(name, a)
    for name, n in itertools.product(["hadamard", "helmert", "hilbert", "dft"], [1, 8]):
        agree(name, n)
    for mode, n in itertools.product(["full", "same", "valid"], [2, 4, 7]):
        agree("convolution_matrix", w, n, mode)
    agree("toeplitz", values((2, 3), "complex128"), w)
    agree("toeplitz", [])
    agree("hankel", v, w)
    agree("helmert", 8, True)
    agree("dft", 8, "sqrtn")
    agree("leslie", w, v[:3])
    agree("khatri_rao", values((2, 3)), values((4, 3)))
    agree("block_diag", values((2, 3)), [], [1, 2], 5)
    agree("block_diag")


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("view", [np.s_[1:, 1:], np.s_[:0:-1, 1:], np.s_[:0:-1, :0:-1]], ids=str)
def test_one_right_side_reads_only_its_triangle(view, dtype):
    b = values(37, dtype)
    for lower, trans, unit in itertools.product([False, True], repeat=3):
        whole = np.full((38, 38), np.nan, dtype)
        is_read = np.tri(37, k=-unit, dtype=bool)
        whole[view] = np.where(is_read if lower else is_read.T, dominant((37, 37)) / 400, np.nan)
        options = int(trans), lower, unit, False, False
        expected = scipy.linalg.solve_triangular(whole[view], b, *options)
        found = linalg.solve_triangular(cp.asarray(whole)[view], b, *options)
        assert_matches(found, expected, atol=100 * np.finfo(dtype).eps * abs(expected).max())


def test_bandwidth():
    for a in (np.triu(np.tril(values((6, 9)), 3), -1), np.zeros((6, 9))):
        assert linalg.bandwidth(a) == scipy.linalg.bandwidth(a)
    for rows in (2**15 - 1, 2**15 + 9):
        assert linalg.bandwidth(cp.ones((rows, 2))) == (rows - 1, 1)
    assert linalg.bandwidth(cp.ones((0, 3))) == (0, 0)
    agree("bandwidth", np.stack([np.tri(300, k=7), np.tri(300, k=-2).T]))


def test_leslie_matrices_in_stacks():
    f, s = values((2, 5), "int32"), values((3, 1, 4), "float32")
    expected = [[scipy.linalg.leslie(row, survivals) for row in f] for survivals in s[:, 0]]
    assert_matches(linalg.leslie(f, s), np.array(expected))


@pytest.mark.parametrize(
    ("name", "args", "error"),
    [
        ("lu_factor", [[[np.nan, 1], [1, 1]]], ValueError),
        ("lu_solve", [(np.eye(2), np.arange(2)), [np.inf, 1]], ValueError),
        ("lu_solve", [(np.eye(2), np.arange(2)), np.ones(3)], ValueError),
        ("solve_triangular", [np.zeros((2, 2)), np.ones(2)], np.linalg.LinAlgError),
        ("solve", [np.ones((2, 3)), np.ones(2)], ValueError),
        ("inv", [np.ones((2, 2))], np.linalg.LinAlgError),
        ("cholesky", [-np.eye(2)], np.linalg.LinAlgError),
        ("expm", [np.ones((2, 3))], np.linalg.LinAlgError),
        ("companion", [[0, 1]], ValueError),
        ("hadamard", [6], ValueError),
        ("leslie", [[1, 2], [1, 2]], ValueError),
        ("khatri_rao", [np.eye(2), np.eye(3)], ValueError),
    ],
)
def test_bad_input(name, args, error):
    for module in (scipy.linalg, linalg):
        with pytest.raises(error):
            getattr(module, name)(*args)
