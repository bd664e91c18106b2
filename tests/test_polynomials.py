"""Polynomials in both orders of coefficients."""

import numpy as np
import pytest

import cupric as cp
from tests.support import assert_matches, check, counting, values

P, Q = [2, -3, 0, 5], [1.5, 0, -1]
X = np.linspace(-1, 2, 12)
Y = np.stack([np.sin(X), X**3], axis=1)


def f4(*numbers):
    return np.array(numbers, "float32")


def power_series(xp):
    return xp.polynomial.polynomial


def call_id(call):
    return call[0]


@pytest.mark.parametrize(
    "call",
    [
        ("poly", [1, 2, 3]),
        ("poly", []),
        ("poly", f4(1, 2)),
        ("poly", [1j, 2, -1j]),
        ("poly", [1j, 2]),
        ("poly", np.array([[1, 2], [-3, 4]])),
        ("poly", np.ones((2, 3))),
        ("polyadd", P, Q),
        ("polyadd", [], [1]),
        ("polysub", 1, P),
        ("polymul", [0, *P], Q),
        ("polymul", f4(0), f4(1, 2)),
        ("polydiv", P, Q),
        ("polydiv", Q, P),
        ("polydiv", f4(1, 2, 1), f4(1, 1)),
        ("polydiv", [1j, 2], [2]),
        ("polydiv", values(700, "float64"), np.r_[900, values(299, "float64")]),
        ("polyder", P),
        ("polyder", f4(*P), 2),
        ("polyder", P, 9),
        ("polyder", f4()),
        ("polyder", P, -1),
        ("polyint", P),
        ("polyint", f4(*P), 2, 3),
        ("polyint", P, 2, [1, 2j, 3]),
        ("polyint", P, 3, [1, 2]),
        ("polyval", P, X),
        ("polyval", f4(*P), 2),
        ("polyval", [], X),
        ("polyval", [3], np.inf),
        ("polyval", Y, [2, 3]),
        ("polyval", [True, False], [True, False]),
        ("polyval", 3, 2),
        ("polyfit", X, Y[:, 0], 3),
        ("polyfit", X.astype("float32"), Y, 2, None, False, X + 2),
        ("polyfit", X, Y, 2, None, False, None, True),
        ("polyfit", X, Y[:, 0], 2, None, False, X + 2, "unscaled"),
        ("polyfit", [1, 2], [1, 2], 1, None, False, None, True),
        ("polyfit", [], [], 1),
        ("polyfit", X, Y[1:], 1),
        ("polyfit", X, Y, -1),
        ("roots", [0, 0]),
        ("roots", [3, 0, 0]),
        ("roots", [0, 2, 1, 0]),
        ("roots", [[1, 2]]),
    ],
    ids=call_id,
)
def test_highest_power_first(call):
    name, *arguments = call
    check(
        lambda xp, *given: getattr(xp, name)(*given),
        *arguments,
        ulps=16,
        atol=1e-12,
        host_bytes=128,
    )


@pytest.mark.parametrize("p", [P, [1, 0, 1], [1j, 2, 3], f4(1, -3, 2)], ids=str)
def test_roots(p):
    # NumPy 2.5 gives complex numbers even if all the roots are real.
    def body(xp):
        return xp.sort(xp.roots(p) * (1 + 0.3j)), power_series(xp).polyroots(p[::-1]) * (1 + 0j)

    check(body, ulps=32, atol=1e-14, host_bytes=128)


@pytest.mark.parametrize("degree", [31, 32, 100])
def test_polyval_rounds_as_numpy_does(degree):
    check(
        lambda xp, p, x: xp.polyval(p, x), values(degree + 1, "float32"), values(50, "float32") / 9
    )


def test_polyval_takes_coefficients_in_blocks():
    p, x = cp.asarray(values(1000, "float64")), cp.asarray(X / 2)
    with counting() as n:
        cp.eval(cp.polyval(p, x))
    assert (n.launches, n.bytes_to_host) == (32, 0) and n.compiles <= 3
    with counting() as n:
        cp.eval(cp.polyval(p[:5], x + 1) * 2)
    assert n.launches == 1


def test_fit_diagnostics():
    for fit in (
        lambda xp: xp.polyfit(X, Y, 2, full=True),
        lambda xp: power_series(xp).polyfit(X, Y, 2, full=True)[1],
    ):
        for ours, theirs in zip(fit(cp), fit(np), strict=True):
            np.testing.assert_allclose(cp.asnumpy(ours), theirs, atol=1e-12)
    with pytest.warns(np.exceptions.RankWarning):
        cp.polyfit([1, 1, 2], [1, 2, 3], 2)


@pytest.mark.parametrize(
    "body",
    [
        lambda poly1d: poly1d([0, 0]),
        lambda poly1d: poly1d([]),
        lambda poly1d: poly1d([1, 2], r=True, variable="z"),
        lambda poly1d: -poly1d(P) + Q,
        lambda poly1d: 2 - poly1d(P) - poly1d(P[:1]),
        lambda poly1d: 2 * poly1d(P) * Q * poly1d(Q) / 4,
        lambda poly1d: (poly1d(P) / poly1d(Q))[0],
        lambda poly1d: (P / poly1d(Q))[1],
        lambda poly1d: poly1d(P) ** 5,
        lambda poly1d: poly1d(Q) ** 0,
        lambda poly1d: poly1d(P)(poly1d(Q)),
        lambda poly1d: poly1d(P).deriv(2),
        lambda poly1d: poly1d(P).deriv(5),
        lambda poly1d: poly1d(P).integ(2, [1, 2]),
    ],
)
def test_poly1d_arithmetic(body):
    ours, theirs = body(cp.poly1d), body(np.poly1d)
    assert isinstance(ours, cp.poly1d)
    assert_matches(ours.coeffs, theirs.coeffs, ulps=4)
    assert (str(ours), repr(ours), len(ours)) == (str(theirs), repr(theirs), len(theirs))


def test_poly1d_as_a_container():
    def body(xp):
        p = xp.poly1d(Q)
        p[4] = 7
        p.coeffs *= 2
        equalities = bool(p == xp.poly1d(p)), bool(p != xp.poly1d(Q)), p == Q
        return p.c, p.order, p[0], p[9], p[-1], list(p), p(X), equalities, xp.polyval(p, 2)

    check(body, ulps=4, raises=False, host_bytes=128)
    check(lambda xp, a: (a * xp.poly1d(Q), a - xp.poly1d(Q)), X[:3], raises=False)
    check(lambda xp: xp.poly1d(P) ** -1, raises=ValueError)
    check(lambda xp: xp.poly1d([P]), raises=ValueError)
    with pytest.raises(MemoryError):
        cp.poly1d(P) ** 2**45


CUBE = values((2, 3, 4), "int8")


@pytest.mark.parametrize(
    "call",
    [
        ("polyadd", P, [1, 1, 1, -5]),
        ("polysub", f4(1), f4(*P)),
        ("polymul", P, Q),
        ("polymulx", P),
        ("polymulx", [0]),
        ("polydiv", P, Q),
        ("polydiv", Q, P),
        ("polydiv", P, [2]),
        ("polydiv", P, [0]),
        ("polypow", Q, 5),
        ("polypow", f4(1, 2), 0),
        ("polypow", Q, 5, 4),
        ("polypow", Q, 0.5),
        ("polyline", 1, 0),
        ("polyline", 1, 2.5),
        ("polyfromroots", []),
        ("polyfromroots", [3, 1j, -1j]),
        ("polyfromroots", f4(1, 2)),
        ("polyder", CUBE, 2, 0.5, -1),
        ("polyder", f4(*P), 1),
        ("polyder", P, 4),
        ("polyder", P, 1.5),
        ("polyint", CUBE, 2, [1], 2, 0.5, 1),
        ("polyint", f4(*P)),
        ("polyint", [0], 2, [1, 2]),
        ("polyint", P, 1, [1, 2]),
        ("polyval", 2, f4(*P)),
        ("polyval", Y, CUBE),
        ("polyval", X[:4], CUBE, False),
        ("polyval", 2, []),
        ("polyval2d", X, X + 1, CUBE),
        ("polyval2d", X, X[1:], CUBE),
        ("polyval3d", 1, 2, 3, CUBE),
        ("polygrid3d", X, [1, 2], 3, CUBE),
        ("polyvalfromroots", X, CUBE),
        ("polyvalfromroots", 2, []),
        ("polyvalfromroots", X[:4], CUBE, False),
        ("polyvalfromroots", Y, P, False),
        ("polyvander", Y, 3),
        ("polyvander", 2, 0),
        ("polyvander", X, -1),
        ("polyvander2d", X, X + 1, [1, 2]),
        ("polyvander3d", Y, Y + 1, -Y, [1, 2, 1]),
        ("polyfit", X, Y, 3),
        ("polyfit", X, Y[:, 0], [3, 0], None, False, X + 2),
        ("polyfit", X, Y, 1.5),
        ("polycompanion", P),
        ("polycompanion", [1, 2]),
        ("polycompanion", [1, 0]),
        ("polyroots", [1]),
        ("polyroots", [1, 2]),
        ("polytrim", [1, 0.1, 0], 0.1),
        ("polytrim", [0, 0]),
    ],
    ids=call_id,
)
def test_constant_term_first(call):
    name, *arguments = call
    check(
        lambda xp, *given: getattr(power_series(xp), name)(*given), *arguments, ulps=16, atol=1e-12
    )


def test_many_roots_on_a_circle():
    roots = np.exp(2j * np.pi * np.arange(128) / 128)
    expected = np.r_[-1, np.zeros(127), 1 + 0j]
    assert_matches(cp.polynomial.polynomial.polyfromroots(roots), expected, atol=1e-9)


@pytest.mark.parametrize(
    "call",
    [
        ("as_series", [1, [1, 0], f4(1)]),
        ("as_series", [f4(1, 0)], False),
        ("as_series", [[]]),
        ("as_series", [[True]]),
        ("trimseq", [0, 0]),
        ("trimseq", f4(1, 0, 2, 0)),
        ("trimcoef", [1], -1),
        ("getdomain", P),
        ("getdomain", [1j, 2]),
        ("mapparms", (0, 1), (2, 5)),
        ("mapdomain", X, (0, 2), (2, 5)),
    ],
    ids=call_id,
)
def test_polyutils(call):
    name, *arguments = call
    check(lambda xp, *given: getattr(xp.polynomial.polyutils, name)(*given), *arguments)


@pytest.mark.parametrize("degree", [0, 1, 5, 8, 70])
@pytest.mark.parametrize("dtype", ["float32", "float64", "complex128"])
def test_powers_and_their_launches(dtype, degree):
    x = values(300, dtype) / 9
    x[:3] = 0, -1, 1e-30
    on_device = cp.asarray(x)
    with counting() as counted:
        found = power_series(cp).polyvander(on_device, degree)
        cp.eval(found)
    exact = power_series(np).polyvander(x.astype(np.promote_types(dtype, "g")), degree)
    limits = np.finfo(dtype)
    np.testing.assert_allclose(found.get(), exact, 70 * limits.eps, limits.tiny)
    assert found.dtype == dtype
    assert counted.launches == 1 or (degree > 7 and dtype != "float32")


def test_coordinates_share_a_dtype_and_a_shape():
    check(lambda xp, x: power_series(xp).polyvander2d(x.astype("f4"), x, [3, 1]), X, ulps=4)
    check(lambda xp, x: power_series(xp).polyvander2d(x, x[:1], [1, 1]), X, raises=ValueError)
