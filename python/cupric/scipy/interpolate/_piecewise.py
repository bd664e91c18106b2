"""Piecewise polynomials of one variable, in the power and Bernstein bases."""

import math
from typing import Any, Self

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

import cupric as cp
from cupric._limits import check_count
from cupric._operands import natural
from cupric._typing import ArrayLike

from ._bspline import as_spline
from ._common import (
    confined,
    doubles,
    extrapolation,
    integral,
    interval,
    padded,
    placed,
    reals,
    require_increasing,
    rows,
)
from ._roots import piecewise_roots


def _combined(matrix: list[list[float]], c: Any) -> Any:
    return cp.tensordot(cp.asarray(matrix, dtype=c.dtype), c, 1)


class _Piecewise:
    c: Any
    x: Any

    def __init__(self, c: ArrayLike, x: ArrayLike, extrapolate: Any = None, axis: int = 0) -> None:
        c, x = doubles(c), reals(x)
        if c.ndim < 2 or x.ndim != 1:
            raise ValueError(f"c needs two axes and x one, but have shapes {c.shape}, {x.shape}")
        axis = normalize_axis_index(axis, c.ndim - 1)
        c = cp.moveaxis(c, (axis, axis + 1), (0, 1))
        if 0 in c.shape[:2] or c.shape[1] != len(x) - 1:
            raise ValueError(f"coefficients of shape {c.shape} do not fit {len(x)} breakpoints")
        if not ((x[1:] >= x[:-1]).all() or (x[1:] <= x[:-1]).all()):
            raise ValueError("the breakpoints x must increase or decrease")
        self._hold(cp.ascontiguousarray(c), x, extrapolate, axis)

    def _hold(
        self, c: Any, x: Any, extrapolate: Any, axis: int, ascending: bool | None = None
    ) -> None:
        self.c, self.x, self.axis = c, x, axis
        self.extrapolate = extrapolation(extrapolate, True)
        self._ascending = bool(x[-1] >= x[0]) if ascending is None else ascending

    def _with(self, c: Any, extrapolate: Any) -> Self:
        """Other polynomials on the same intervals."""
        other = object.__new__(type(self))
        other._hold(doubles(c), reals(self.x), extrapolate, self.axis, self._ascending)
        return other

    @classmethod
    def construct_fast(cls, c: Any, x: Any, extrapolate: Any = None, axis: int = 0) -> Self:
        """Makes one with no checks, from `c` whose first axes are the power and the interval."""
        self = object.__new__(cls)
        self._hold(doubles(c), reals(x), extrapolate, axis)
        return self

    def __call__(self, x: ArrayLike, nu: int = 0, extrapolate: Any = None) -> Any:
        """The values, or those of the derivative of order `nu`."""
        x = confined(reals(x), *self._ends(), extrapolation(extrapolate, self.extrapolate))
        piece = interval(self.x, x) if self._ascending else interval(-self.x, -x)
        offset = padded(x - rows(self.x, piece), x.ndim + self.c.ndim - 2)
        values = self._values(piece, offset, natural("nu", nu))
        return placed(cp.where(cp.isnan(offset), cp.nan, values), x.ndim, self.axis)

    def _ends(self) -> tuple[Any, Any]:
        return (self.x[0], self.x[-1]) if self._ascending else (self.x[-1], self.x[0])

    def _widths(self) -> Any:
        return padded(cp.diff(self.x), self.c.ndim - 1)

    def _values(self, piece: Any, offset: Any, nu: int) -> Any:
        raise NotImplementedError

    def _differentiated(self, c: Any) -> Any:
        raise NotImplementedError

    def _integrated(self, c: Any) -> Any:
        raise NotImplementedError

    def _raised(self, c: Any) -> Any:
        raise NotImplementedError

    def derivative(self, nu: int = 1) -> Self:
        """The derivative of order `nu`."""
        if nu < 0:
            return self.antiderivative(-int(nu))
        c = self.c.copy()
        for _ in range(min(nu, len(c))):
            c = self._differentiated(c) if len(c) > 1 else cp.zeros_like(c)
        return self._with(c, self.extrapolate)

    def antiderivative(self, nu: int = 1) -> Self:
        """The continuous antiderivative of order `nu` that is 0 at the first breakpoint."""
        if nu <= 0:
            return self.derivative(-int(nu))
        check_count("the integrations", nu)
        c = self.c
        for _ in range(nu):
            c = self._integrated(c)
        return self._with(c, self.extrapolate is True)

    def integrate(self, a: Any, b: Any, extrapolate: Any = None) -> Any:
        """The integral from `a` to `b`."""
        extrapolate = extrapolation(extrapolate, self.extrapolate)
        return integral(self.antiderivative(), a, b, *self._ends(), extrapolate)

    def extend(self, c: ArrayLike, x: ArrayLike) -> None:
        """Adds intervals at one end; `x` has the far breakpoint of each."""
        parts, x = [self.c, doubles(c)], reals(x)
        if x.ndim != 1 or parts[1].shape[1:] != (len(x), *self.c.shape[2:]):
            raise ValueError(f"cannot extend by c of shape {parts[1].shape} and x of {x.shape}")
        if not len(x):
            return
        if not (len(parts[0]) and len(parts[1])):
            raise ValueError("cannot extend polynomials that have no coefficients")
        check_count("the coefficients of an interval", len(parts[1]))
        for i in (0, 1):
            while len(parts[i]) < len(parts[1 - i]):
                parts[i] = self._raised(parts[i])
        sign = 1 if self._ascending else -1
        side = 1 if sign * (x[0] - self.x[-1]) >= 0 else -1
        joined = cp.concatenate([self.x, x][::side])
        if (sign * cp.diff(joined) < 0).any():
            raise ValueError("the new breakpoints must continue the old ones at one end")
        self.c, self.x = cp.concatenate(parts[::side], axis=1), joined


def _preceding(totals: Any) -> Any:
    return cp.concatenate([cp.zeros_like(totals[:1]), totals[:-1].cumsum(axis=0)])


class PPoly(_Piecewise):
    """On interval `i`, the polynomial in `x - x[i]` with coefficients `c[:, i]`, highest first."""

    def _values(self, piece: Any, offset: Any, nu: int) -> Any:
        degree = len(self.c) - 1
        total = rows(self.c[0], piece) * float(math.perm(degree, nu))
        for j in range(1, degree - nu + 1):
            total = total * offset + rows(self.c[j], piece) * float(math.perm(degree - j, nu))
        return total

    def _differentiated(self, c: Any) -> Any:
        return c[:-1] * padded(cp.arange(len(c) - 1, 0, -1), c.ndim)

    def _integrated(self, c: Any) -> Any:
        c, widths = c / padded(cp.arange(len(c), 0, -1.0), c.ndim), self._widths()
        return cp.concatenate([c, _preceding(cp.polyval(c, widths) * widths)[None]])

    def _raised(self, c: Any) -> Any:
        return cp.concatenate([cp.zeros_like(c[:1]), c])

    def solve(self, y: float = 0.0, discontinuity: bool = True, extrapolate: Any = None) -> Any:
        """The real points at which the value is `y`, and those where it jumps across `y`.

        Several curves give a NumPy array of objects, with a device array for each.
        """
        if self.c.dtype.kind == "c":
            raise ValueError("solve needs real coefficients, not complex")
        c = cp.concatenate([self.c[:-1], self.c[-1:] - y])
        extrapolate, found = (
            extrapolation(extrapolate, self.extrapolate),
            np.empty(c.shape[2:], object),
        )
        for curve in np.ndindex(found.shape):
            found[curve] = piecewise_roots(c[:, :, *curve], self.x, discontinuity, extrapolate)
        return found[()]

    def roots(self, discontinuity: bool = True, extrapolate: Any = None) -> Any:
        """The real points at which the value is 0, and those where it jumps across 0."""
        return self.solve(0, discontinuity, extrapolate)

    @classmethod
    def from_spline(cls, tck: Any, extrapolate: Any = None) -> Self:
        """The pieces of a `BSpline`, or of a tuple `(t, c, k)`."""
        spline = as_spline(tck)
        starts = spline.t[:-1]
        c = [spline._values(starts, nu) / math.factorial(nu) for nu in range(spline.k, -1, -1)]
        extrapolate = extrapolation(extrapolate, spline.extrapolate)
        return cls.construct_fast(cp.stack(c), spline.t, extrapolate, spline.axis)

    @classmethod
    def from_bernstein_basis(cls, bp: "BPoly", extrapolate: Any = None) -> Self:
        """The same polynomials as a `BPoly`."""
        if not isinstance(bp, BPoly):
            raise TypeError(f"expected a BPoly, not {type(bp).__name__}")
        k = len(bp.c) - 1
        matrix = [
            [(-1.0) ** (s - a) * math.comb(k, s) * math.comb(s, a) for a in range(k + 1)]
            for s in range(k, -1, -1)
        ]
        c = _combined(matrix, bp.c) / bp._widths() ** padded(cp.arange(k, -1, -1), bp.c.ndim)
        return cls.construct_fast(c, bp.x, extrapolation(extrapolate, bp.extrapolate), bp.axis)


def _table_of_derivatives(yi: Any) -> tuple[Any, Any]:
    """A row for each point, filled up with zeros, and how many derivatives each point has."""
    if getattr(yi, "ndim", 0) > 1:
        return doubles(yi), np.full(len(yi), yi.shape[1])
    given = [doubles(point) for point in yi]
    if not all(point.ndim for point in given):
        raise ValueError("yi needs a sequence of derivatives for each point; try reshape(-1, 1)")
    counts = np.array([len(point) for point in given])
    flat = cp.concatenate(given)
    table = cp.zeros((len(given), counts.max(), *flat.shape[1:]), flat.dtype)
    table[np.arange(counts.max()) < counts[:, None]] = flat
    return table, counts


def _derivatives_used(counts: Any, orders: Any) -> Any:
    """How many derivatives each interval takes from its left end, and from its right."""
    left, right = counts[:-1], counts[1:]
    given = [orders] * len(left) if np.ndim(orders) == 0 else list(orders)[: len(left)]
    if len(given) < len(left) or any(order is not None and order <= 0 for order in given):
        raise ValueError(f"orders must be positive, and one for each interval, not {orders}")
    total = np.array([-1 if order is None else order + 1 for order in given])
    total = np.where(total < 0, left + right, total)
    if (total > left + right).any() or not total.all():
        raise ValueError(f"yi has too few derivatives for the orders {orders}")
    left = np.clip(total // 2, total - right, left)
    return np.stack([left, total - left], axis=1)


def _from_one_end(y: Any, widths: Any, count: int, k: int) -> list[Any]:
    """The first Bernstein coefficients of degree `k`, from so many derivatives at that end."""
    differences = [y[:, j] * widths**j / float(math.perm(k, j)) for j in range(count)]
    return [
        sum(float(math.comb(q, j)) * differences[j] for j in range(q + 1)) for q in range(count)
    ]


class BPoly(_Piecewise):
    """On interval `i`, the sum of its Bernstein polynomials with coefficients `c[:, i]`."""

    def _values(self, piece: Any, offset: Any, nu: int) -> Any:
        c = self.derivative(nu).c if nu else self.c
        share, k = offset / rows(self._widths(), piece), len(c) - 1
        return sum(
            rows(c[a], piece) * (float(math.comb(k, a)) * share**a * (1 - share) ** (k - a))
            for a in range(k + 1)
        )

    def _differentiated(self, c: Any) -> Any:
        return (len(c) - 1) * cp.diff(c, axis=0) / self._widths()

    def _integrated(self, c: Any) -> Any:
        sums = cp.cumulative_sum(c, axis=0, include_initial=True) * self._widths() / len(c)
        return sums + _preceding(sums[-1])

    def _raised(self, c: Any) -> Any:
        share = padded(cp.arange(1, len(c)) / len(c), c.ndim)
        return cp.concatenate([c[:1], share * c[:-1] + (1 - share) * c[1:], c[-1:]])

    @classmethod
    def from_derivatives(
        cls, xi: ArrayLike, yi: Any, orders: Any = None, extrapolate: Any = None
    ) -> Self:
        """The polynomials that have the derivative `yi[i][j]` of order `j` at each `xi[i]`.

        `orders` limits the degree of each, which then drops the highest derivatives.
        """
        x = reals(xi)
        if x.ndim != 1 or len(x) != len(yi):
            raise ValueError(f"xi of shape {x.shape} does not match the {len(yi)} entries of yi")
        require_increasing(x)
        y, counts = _table_of_derivatives(yi)
        used = _derivatives_used(counts, orders)
        c = cp.empty((int((counts[:-1] + counts[1:]).max()), len(x) - 1, *y.shape[2:]), y.dtype)
        self = cls.construct_fast(c, x, extrapolate)
        for left, right in np.unique(used, axis=0).tolist():
            pieces = cp.asarray(np.flatnonzero((used == (left, right)).all(axis=1)))
            widths, k = self._widths()[pieces], left + right - 1
            start = _from_one_end(y[pieces], widths, left, k)
            part = cp.stack(start + _from_one_end(y[pieces + 1], -widths, right, k)[::-1])
            while len(part) < len(c):
                part = self._raised(part)
            self.c[:, pieces] = part
        return self

    @classmethod
    def from_power_basis(cls, pp: PPoly, extrapolate: Any = None) -> Self:
        """The same polynomials as a `PPoly`."""
        if not isinstance(pp, PPoly):
            raise TypeError(f"expected a PPoly, not {type(pp).__name__}")
        k = len(pp.c) - 1
        matrix = [
            [math.comb(a, s) / math.comb(k, s) for s in range(k, -1, -1)] for a in range(k + 1)
        ]
        c = _combined(matrix, pp.c * pp._widths() ** padded(cp.arange(k, -1, -1), pp.c.ndim))
        return cls.construct_fast(c, pp.x, extrapolation(extrapolate, pp.extrapolate), pp.axis)
