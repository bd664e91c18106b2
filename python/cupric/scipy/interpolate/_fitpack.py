"""FITPACK's functions on tuples `(t, c, k)`. SciPy makes the fits, and the device does the rest.

A parametric curve has a list for `c`, and gives a list with a result for each coordinate.
"""

import importlib
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

import cupric as cp
from cupric._typing import ArrayLike

from ._bspline import BSpline, lengthened
from ._common import reals
from ._smoothing import UnivariateSpline


def _moved(value: Any, kind: type, move: Callable[[Any], Any]) -> Any:
    if isinstance(value, tuple | list):
        return type(value)(_moved(item, kind, move) for item in value)
    return move(value) if isinstance(value, kind) else value


def _fit(name: str, *arguments: Any, **options: Any) -> Any:
    fit = getattr(importlib.import_module("scipy.interpolate"), name)
    options = {key: _moved(value, cp.ndarray, cp.asnumpy) for key, value in options.items()}
    result = fit(*_moved(arguments, cp.ndarray, cp.asnumpy), **options)
    return _moved(result, np.ndarray, cp.asarray)


def splrep(
    x: ArrayLike,
    y: ArrayLike,
    w: ArrayLike = None,
    xb: float | None = None,
    xe: float | None = None,
    k: int = 3,
    task: int = 0,
    s: float | None = None,
    t: ArrayLike = None,
    full_output: int = 0,
    per: int = 0,
    quiet: int = 1,
) -> Any:
    """The `(t, c, k)` of a spline whose sum of squared residuals is at most `s`."""
    return _fit("splrep", x, y, w, xb, xe, k, task, s, t, full_output, per, quiet)


def splprep(
    x: Any,
    w: ArrayLike = None,
    u: ArrayLike = None,
    ub: float | None = None,
    ue: float | None = None,
    k: int = 3,
    task: int = 0,
    s: float | None = None,
    t: ArrayLike = None,
    full_output: int = 0,
    nest: int | None = None,
    per: int = 0,
    quiet: int = 1,
) -> Any:
    """The `(t, c, k)` of a curve near points with the coordinates `x`, and their parameters."""
    return _fit("splprep", x, w, u, ub, ue, k, task, s, t, full_output, nest, per, quiet)


def make_splrep(x: ArrayLike, y: ArrayLike, **options: Any) -> BSpline:
    """Like `splrep`, as a `BSpline`. The options are SciPy's: `w`, `k`, `s`, `t` and so on."""
    fit = _fit("make_splrep", x, y, **options)
    return BSpline.construct_fast(fit.t, fit.c, fit.k, fit.extrapolate)


def _for_each_curve(tck: Any, function: Callable[[UnivariateSpline], Any]) -> Any:
    t, c, k = tck.tck if isinstance(tck, BSpline) else tck
    if isinstance(tck, BSpline) and c.ndim > 1:
        raise ValueError(f"expected a BSpline with one curve, not c of shape {c.shape}")
    if len(c) and cp.ndim(c[0]):
        return [_for_each_curve((t, curve, k), function) for curve in c]
    return function(UnivariateSpline._of(BSpline(t, c, k)))


def splev(x: ArrayLike, tck: Any, der: int = 0, ext: int = 0) -> Any:
    """The values or a derivative's. Outside, `ext` 0 to 3 extrapolates, zeros, raises or holds."""
    if isinstance(tck, BSpline) and tck.c.ndim == 1 and ext == 0:
        return tck(x, der, extrapolate=True)
    return _for_each_curve(tck, lambda spline: spline(x, der, ext))


def splint(a: float, b: float, tck: Any, full_output: int = 0) -> Any:
    """The integral from `a` to `b`, and with `full_output` that of each B-spline too."""

    def integral(spline: UnivariateSpline) -> Any:
        total = spline.integral(a, b)
        return (total, _integrals_of_basis(spline._spline, a, b)) if full_output else total

    return _for_each_curve(tck, integral)


def _integrals_of_basis(spline: BSpline, a: float, b: float) -> Any:
    """Each is a multiple of the sum of the later B-splines of one degree more."""
    t, _, k = spline.tck
    ends = cp.clip(reals([a, b]), *spline._ends())
    start, end = BSpline.design_matrix(ends, cp.pad(t, 1, "edge"), k + 1).toarray()
    later = (end - start)[:0:-1].cumsum()[::-1]
    return cp.pad(later * (t[k + 1 :] - t[: -k - 1]) / (k + 1), (0, k + 1))


def sproot(tck: Any, mest: int = 10) -> Any:
    """The first `mest` zeros of a cubic spline, with a warning if there are more."""

    def roots(spline: UnivariateSpline) -> Any:
        if spline._spline.k != 3:
            raise ValueError(f"sproot needs a spline of degree 3, not {spline._spline.k}")
        if len(zeros := spline.roots()) > mest:
            warnings.warn("The number of zeros exceeds mest", RuntimeWarning, stacklevel=4)
        return zeros[:mest]

    return _for_each_curve(tck, roots)


def spalde(x: ArrayLike, tck: Any) -> Any:
    """All the derivatives at a point, or a list of those for several points."""
    if isinstance(tck, BSpline):
        raise TypeError("spalde takes a tuple (t, c, k), not a BSpline")

    def derivatives(spline: UnivariateSpline) -> Any:
        table = spline.derivatives(reals(x).ravel()).T
        return table[0] if len(table) == 1 else list(table)

    return _for_each_curve(tck, derivatives)


def insert(x: float, tck: Any, m: int = 1, per: int = 0) -> Any:
    """The same spline, in the same form, with the knot `x` added `m` times."""

    def inserted(checked: BSpline) -> Any:
        spline = BSpline.construct_fast(*checked.tck, "periodic" if per else True)
        t, c, k = spline.insert_knot(x, m).tck
        return t, lengthened(c, len(t)), k

    if isinstance(tck, BSpline):
        return BSpline.construct_fast(*inserted(BSpline(*tck.tck)))
    curves = _for_each_curve(tck, lambda spline: inserted(spline._spline))
    if isinstance(curves, tuple):
        return curves
    return curves[0][0], [curve[1] for curve in curves], curves[0][2]
