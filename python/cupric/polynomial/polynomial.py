"""Arithmetic, calculus, evaluation and fitting of power series, from the constant term up."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from cupric import _core
from cupric._axes import pointing
from cupric._core import as_operand, asarray, concatenate, moveaxis, ndarray, stack
from cupric._creation import arange, eye, ones, zeros
from cupric._limits import bounded, check_count
from cupric._manipulation import atleast_1d
from cupric._operands import inexact, natural
from cupric._runtime import asnumpy
from cupric._typing import ArrayLike
from cupric.polynomial._shared import eigenvalues, fit, powers, warn_if_deficient, whole_power
from cupric.polynomial.polyutils import as_series, trimcoef, trimseq

__all__ = [
    "polyadd",
    "polycompanion",
    "polyder",
    "polydiv",
    "polyfit",
    "polyfromroots",
    "polygrid2d",
    "polygrid3d",
    "polyint",
    "polyline",
    "polymul",
    "polymulx",
    "polypow",
    "polyroots",
    "polysub",
    "polytrim",
    "polyval",
    "polyval2d",
    "polyval3d",
    "polyvalfromroots",
    "polyvander",
    "polyvander2d",
    "polyvander3d",
]

polytrim = trimcoef

_GOLDEN_SECTION = (5**0.5 - 1) / 2


def polyline(off: ArrayLike, scl: ArrayLike) -> ndarray:
    """Returns the series of the line `off + scl * x`."""
    return stack([off, scl] if scl != 0 else [off])


def polyfromroots(roots: ArrayLike) -> ndarray:
    """Returns the series with these roots whose last coefficient is one."""
    if len(roots) == 0:
        return ones(1)
    [roots] = as_series([roots], trim=False)
    # A run of neighbouring roots would give huge coefficients that later ones must cancel.
    scattered = (arange(len(roots)) * _GOLDEN_SECTION % 1).argsort()
    roots = roots[roots.argsort()[scattered]].astype(np.result_type(roots.dtype, float))
    return _core.poly_from_roots(roots)[::-1].copy()


def polyadd(c1: ArrayLike, c2: ArrayLike) -> ndarray:
    """Returns the sum of two series."""
    shorter, longer = sorted(as_series([c1, c2], trim=False), key=len)
    longer[: len(shorter)] += shorter
    return trimseq(longer)


def polysub(c1: ArrayLike, c2: ArrayLike) -> ndarray:
    """Returns the difference of two series."""
    c1, c2 = as_series([c1, c2], trim=False)
    return polyadd(c1, -c2)


def polymulx(c: ArrayLike) -> ndarray:
    """Returns a series times `x`."""
    [c] = as_series([c], trim=False)
    return trimseq(concatenate((zeros(1, c.dtype), c)))


def polymul(c1: ArrayLike, c2: ArrayLike) -> ndarray:
    """Returns the product of two series."""
    c1, c2 = as_series([c1, c2])
    return trimseq(_core.convolve(c1, c2, "full"))


def polydiv(c1: ArrayLike, c2: ArrayLike) -> tuple[ndarray, ndarray]:
    """Returns the quotient and the remainder of two series."""
    c1, c2 = as_series([c1, c2])
    if c2[-1] == 0:
        raise ZeroDivisionError("polydiv: the divisor is zero")
    if len(c1) < len(c2):
        return c1[:1] * 0, c1
    quotient, rest = _core.polydiv(c1[::-1], c2[::-1])
    remainder = trimseq(rest[len(quotient) :][::-1]) if len(c2) > 1 else c1[:1] * 0
    return quotient[::-1].copy(), remainder.copy()


def polypow(c: ArrayLike, pow: int, maxpower: int | None = None) -> ndarray:
    """Returns a series to a whole power, which may not exceed `maxpower`."""
    [c] = as_series([c])
    if pow != int(pow) or pow < 0 or (maxpower is not None and pow > maxpower):
        raise ValueError(f"polypow: the power {pow} is not a whole number within {maxpower=}")
    return whole_power(c, int(pow))


def polyder(c: ArrayLike, m: int = 1, scl: ArrayLike = 1, axis: int = 0) -> ndarray:
    """Returns the `m`-th derivative of the series along an axis, times `scl` at each step."""
    c, m = inexact(atleast_1d(c)), natural("polyder: the order", m)
    c = moveaxis(c, normalize_axis_index(axis, c.ndim), 0).copy()
    if m >= len(c):
        return moveaxis(c[:1] * 0, 0, axis)
    for _ in range(m):
        c *= scl
        c = c[1:] * pointing(arange(1, len(c)).astype(c.dtype), 0, c.ndim)
    return moveaxis(c, 0, axis)


def polyint(
    c: ArrayLike,
    m: int = 1,
    k: ArrayLike = (),
    lbnd: ArrayLike = 0,
    scl: ArrayLike = 1,
    axis: int = 0,
) -> ndarray:
    """Returns the `m`-th integral of the series along an axis, times `scl` at each step.

    The integrals take the values `k`, and after those zero, at `lbnd`.
    """
    c, m = inexact(atleast_1d(c)), natural("polyint: the order", m)
    check_count("the integrations of polyint", m)
    constants = list(bounded("the constants of polyint", k)) if np.iterable(k) else [k]
    if len(constants) > m or as_operand(lbnd).ndim or as_operand(scl).ndim:
        raise ValueError(f"polyint: lbnd and scl must be scalars, and k have at most {m} values")
    c = moveaxis(c, normalize_axis_index(axis, c.ndim), 0).copy()
    for constant in constants + [0] * (m - len(constants)):
        c *= scl
        if len(c) > 1 or c.any():
            terms = c / pointing(arange(1, len(c) + 1).astype(c.dtype), 0, c.ndim)
            c = concatenate((c[:1] * 0, terms))
        c[0] += constant - polyval(lbnd, c)
    return moveaxis(c, 0, axis)


def _points(x: ArrayLike, series: ndarray, tensor: bool) -> tuple[ndarray, ndarray]:
    """The points as an array, and the series with an axis for each of theirs if `tensor`."""
    if type(x) in (int, float, complex):
        return asarray(x, np.result_type(series.dtype, x)), series
    x = asarray(x)
    return x, series.reshape(series.shape + (1,) * x.ndim) if tensor else series


def polyval(x: ArrayLike, c: ArrayLike, tensor: bool = True) -> ndarray:
    """Returns the values at `x` of the series along the first axis of `c`.

    With `tensor` every series meets every point. Without, they are broadcast together.
    """
    x, c = _points(x, inexact(atleast_1d(c)), tensor)
    if len(c) == 0:
        raise IndexError("polyval: the series has no coefficients")
    return _core.polyval(bounded("the coefficients", c)[::-1], x)


def polyvalfromroots(x: ArrayLike, r: ArrayLike, tensor: bool = True) -> ndarray:
    """Like `polyval`, for the polynomials whose roots lie along the first axis of `r`."""
    x, r = _points(x, inexact(atleast_1d(r)), tensor)
    if x.ndim >= r.ndim:
        raise ValueError(f"polyvalfromroots: x of shape {x.shape} needs fewer axes than {r.shape}")
    return (x - r).prod(0)


def _at_points(c: ArrayLike, *coordinates: ArrayLike) -> ndarray:
    arrays = [asarray(each) for each in coordinates]
    if len({each.shape for each in arrays}) > 1:
        raise ValueError(f"the coordinates differ in shape: {[each.shape for each in arrays]}")
    for position, each in enumerate(arrays):
        c = polyval(each, c, tensor=position == 0)
    return c


def polyval2d(x: ArrayLike, y: ArrayLike, c: ArrayLike) -> ndarray:
    """Returns the sum of `c[i, j] * x**i * y**j` at each point."""
    return _at_points(c, x, y)


def polyval3d(x: ArrayLike, y: ArrayLike, z: ArrayLike, c: ArrayLike) -> ndarray:
    """Returns the sum of `c[i, j, k] * x**i * y**j * z**k` at each point."""
    return _at_points(c, x, y, z)


def polygrid2d(x: ArrayLike, y: ArrayLike, c: ArrayLike) -> ndarray:
    """Like `polyval2d`, at every pair of an `x` and a `y`."""
    return polyval(y, polyval(x, c))


def polygrid3d(x: ArrayLike, y: ArrayLike, z: ArrayLike, c: ArrayLike) -> ndarray:
    """Like `polyval3d`, at every triple of an `x`, a `y` and a `z`."""
    return polyval(z, polygrid2d(x, y, c))


def polyvander(x: ArrayLike, deg: int) -> ndarray:
    """Returns the powers of `x` from 0 to `deg`, along a new last axis."""
    return moveaxis(powers(inexact(atleast_1d(x)), natural("polyvander: deg", deg)), 0, -1)


def _products_of_powers(coordinates: Sequence[ArrayLike], degrees: Sequence[int]) -> ndarray:
    if len(degrees) != len(coordinates):
        raise ValueError(f"{len(coordinates)} coordinates need as many degrees, not {degrees}")
    arrays = [asarray(each) for each in coordinates]
    if len(shapes := {array.shape for array in arrays}) > 1:
        raise ValueError(f"the coordinates must have one shape, not {sorted(shapes)}")
    dtype = np.result_type(*(array.dtype for array in arrays))
    result, *others = map(polyvander, (x.astype(dtype, copy=False) for x in arrays), degrees)
    for other in others:
        terms = result.shape[-1] * other.shape[-1]
        result = (result[..., None] * other[..., None, :]).reshape((*other.shape[:-1], terms))
    return result


def polyvander2d(x: ArrayLike, y: ArrayLike, deg: Sequence[int]) -> ndarray:
    """Returns every `x**i * y**j` up to the two degrees, along a new last axis."""
    return _products_of_powers((x, y), deg)


def polyvander3d(x: ArrayLike, y: ArrayLike, z: ArrayLike, deg: Sequence[int]) -> ndarray:
    """Returns every `x**i * y**j * z**k` up to the three degrees, along a new last axis."""
    return _products_of_powers((x, y, z), deg)


def polyfit(
    x: ArrayLike,
    y: ArrayLike,
    deg: Any,
    rcond: float | None = None,
    full: bool = False,
    w: ArrayLike = None,
) -> Any:
    """Returns the series of degree `deg`, or of just the terms that it lists, nearest to the data.

    With `full` there is also a list of the residuals, rank, singular values and `rcond`.
    """
    degrees = asnumpy(deg)
    if degrees.ndim > 1 or degrees.dtype.kind not in "iu" or degrees.size == 0:
        raise TypeError(f"polyfit: deg must be an integer or a non-empty vector of them, not {deg}")
    natural("polyfit: deg", degrees.min())
    degree, terms = int(degrees.max()), np.sort(degrees) if degrees.ndim else slice(None)
    found = fit(x, y, degree, terms, rcond, w, np.float16)
    c = zeros((degree + 1, *found.coefficients.shape[1:]), found.coefficients.dtype)
    c[terms] = found.coefficients
    if full:
        return c, [found.residuals, found.rank, found.singular_values, found.rcond]
    warn_if_deficient(found)
    return c


def polycompanion(c: ArrayLike) -> ndarray:
    """Returns the companion matrix of a series, whose eigenvalues are its roots."""
    [c] = as_series([c])
    if len(c) < 2:
        raise ValueError("polycompanion: the series must have a degree of at least 1")
    matrix = eye(len(c) - 1, k=-1, dtype=c.dtype)
    matrix[:, -1] -= c[:-1] / c[-1]
    return matrix


def polyroots(c: ArrayLike) -> ndarray:
    """Returns the roots of a series, in ascending order."""
    [c] = as_series([c])
    if len(c) <= 2:
        return -c[:-1] / c[-1]
    roots = eigenvalues(polycompanion(c))
    roots.sort()
    return roots
