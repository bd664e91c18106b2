"""FITPACK's splines, which SciPy fits on the host and cupric evaluates on the device."""

import copy
import importlib
from typing import Any, Self

import cupric as cp
from cupric._limits import bounded, check_nesting
from cupric._typing import ArrayLike

from ._bspline import BSpline
from ._common import reals
from ._piecewise import PPoly

_MODES = {"extrapolate": 0, "zeros": 1, "raise": 2, "const": 3}


def _mode(ext: Any) -> int:
    if _MODES.get(ext, ext) not in _MODES.values():
        raise ValueError(f"unknown extrapolation mode {ext!r}")
    return _MODES.get(ext, ext)


class UnivariateSpline:
    """A spline with enough knots to bring the sum of squared residuals down to `s`."""

    def __init__(
        self,
        x: ArrayLike,
        y: ArrayLike,
        w: ArrayLike = None,
        bbox: Any = (None, None),
        k: int = 3,
        s: float | None = None,
        ext: Any = 0,
        check_finite: bool = False,
    ) -> None:
        self._fit("UnivariateSpline", (x, y, w), bbox, k, ext, s=s, check_finite=check_finite)

    def _fit(self, name: str, arrays: Any, bbox: Any, k: int, ext: Any, **options: Any) -> None:
        self.ext, self._k = _mode(ext), k
        fit = getattr(importlib.import_module("scipy.interpolate"), name)
        on_host = [None if array is None else cp.asnumpy(array) for array in arrays]
        # FITPACK's wrappers crash on a list that holds itself.
        check_nesting([k, *options.values()])
        ends = [end if end is None else float(end) for end in bounded("the ends of bbox", bbox)]
        self._host = fit(*on_host, ends, k, **options)
        self._upload()

    @classmethod
    def _of(cls, spline: BSpline, ext: Any = 0) -> Self:
        self = object.__new__(cls)
        self._spline, self._host, self.ext = spline, None, _mode(ext)
        return self

    def _upload(self) -> None:
        t = cp.pad(cp.asarray(self._host.get_knots()), self._k, "edge")
        self._spline = BSpline.construct_fast(t, self._host.get_coeffs(), self._k)

    def __call__(self, x: ArrayLike, nu: int = 0, ext: Any = None) -> Any:
        """The values, or those of the derivative of order `nu`."""
        x, (low, high) = reals(x), self._spline._ends()
        mode = self.ext if ext is None else _mode(ext)
        if nu > self._spline.k:
            raise ValueError(f"a spline of degree {self._spline.k} has no derivative {nu}")
        outside = (x < low) | (x > high)
        if mode == _MODES["raise"] and outside.any():
            raise ValueError(f"a point lies outside the range {low} to {high}")
        # FITPACK extrapolates derivatives even where it holds the value constant.
        is_held = mode == _MODES["const"] and nu == 0
        values = self._spline(cp.clip(x, low, high) if is_held else x, nu)
        return cp.where(outside, 0, values) if mode == _MODES["zeros"] else values

    def set_smoothing_factor(self, s: float) -> None:
        """Continues the fit with another `s`."""
        if self._host is None:
            raise ValueError("a derivative or antiderivative has no data to fit")
        self._host.set_smoothing_factor(float(s))
        self._upload()

    def get_knots(self) -> Any:
        """The knots, without the repeats at the ends."""
        t, _, k = self._spline.tck
        return t[k : len(t) - k]

    def get_coeffs(self) -> Any:
        """The coefficients of the B-splines."""
        t, c, k = self._spline.tck
        return c[: len(t) - k - 1]

    def get_residual(self) -> float | None:
        """The sum of the squared, weighted residuals of the fit."""
        return self._host and self._host.get_residual()

    def integral(self, a: Any, b: Any) -> Any:
        """The integral from `a` to `b`, taking the spline for 0 outside its knots."""
        return self._spline.integrate(a, b, extrapolate=False)

    def derivatives(self, x: Any) -> Any:
        """All the derivatives at one point, from order 0."""
        x, orders = reals(x), range(1, self._spline.k + 1)
        return cp.stack([self(x, 0, "raise"), *(self._spline._values(x, nu) for nu in orders)])

    def roots(self) -> Any:
        """The zeros of a cubic spline, between its first and last knot."""
        if self._spline.k != 3:
            raise NotImplementedError(f"roots needs a spline of degree 3, not {self._spline.k}")
        zeros = PPoly.from_spline(self._spline).roots(discontinuity=False, extrapolate=False)
        return zeros[~cp.isnan(zeros)]

    def derivative(self, n: int = 1) -> Self:
        """The derivative of order `n`."""
        result = copy.copy(self)
        result._spline, result._host = self._spline.derivative(n), None
        if n > 0 and self.ext == _MODES["const"]:
            result.ext = _MODES["zeros"]
        return result

    def antiderivative(self, n: int = 1) -> Self:
        """The antiderivative of order `n`."""
        return self.derivative(-n)


class InterpolatedUnivariateSpline(UnivariateSpline):
    """The `UnivariateSpline` that passes through every point."""

    def __init__(
        self,
        x: ArrayLike,
        y: ArrayLike,
        w: ArrayLike = None,
        bbox: Any = (None, None),
        k: int = 3,
        ext: Any = 0,
        check_finite: bool = False,
    ) -> None:
        super().__init__(x, y, w, bbox, k, 0, ext, check_finite)


class LSQUnivariateSpline(UnivariateSpline):
    """The spline with the inner knots `t` that is nearest to the points."""

    def __init__(
        self,
        x: ArrayLike,
        y: ArrayLike,
        t: ArrayLike,
        w: ArrayLike = None,
        bbox: Any = (None, None),
        k: int = 3,
        ext: Any = 0,
        check_finite: bool = False,
    ) -> None:
        self._fit("LSQUnivariateSpline", (x, y, t, w), bbox, k, ext, check_finite=check_finite)
