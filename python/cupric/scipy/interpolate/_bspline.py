"""Splines in the B-spline basis."""

from typing import Any, Self

from numpy.lib.array_utils import normalize_axis_index

import cupric as cp
from cupric._core import evaluate_bspline
from cupric._limits import check_count
from cupric._operands import natural
from cupric._typing import ArrayLike

from ._common import (
    are_ends_finite,
    confined,
    doubles,
    extrapolation,
    integral,
    interval,
    padded,
    placed,
    reals,
    rows,
)

# Higher degrees, and complex or vector values, are composed of array operations.
HIGHEST_KERNEL_DEGREE = 7
# From so many points on, the CPU runs those operations faster than the kernel.
MANY_POINTS = 2048


def checked_knots(t: ArrayLike, k: int) -> Any:
    t = reals(t)
    if t.ndim != 1 or len(t) < 2 * k + 2:
        raise ValueError(f"degree {k} needs a vector of {2 * k + 2} knots, not shape {t.shape}")
    if not ((t[1:] >= t[:-1]) & are_ends_finite(t) & (t[k] < t[-k - 1])).all():
        raise ValueError("the knots must be finite, must not decrease, and must span an interval")
    return t


def clamped_knots(x: Any, inner: Any, k: int) -> Any:
    return cp.concatenate([cp.repeat(x[:1], k + 1), inner, cp.repeat(x[-1:], k + 1)])


def repeated_knots(cycle: Any, period: Any, k: int) -> Any:
    """The knots of one period, continued at both ends as far as the degree `k` needs."""
    turns, place = cp.divmod(cp.arange(-k, len(cycle) + k + 1), len(cycle))
    return rows(cycle, place) + turns * period


def basis(t: Any, k: int, x: Any, nu: int = 0) -> tuple[Any, list[Any]]:
    """The first of the `k + 1` B-splines that reach each point, and their `nu`-th derivatives."""
    first = interval(t[k : len(t) - k], x)
    near = [rows(t[j:], first) for j in range(1, 2 * k + 1)]
    values = [cp.where(cp.isnan(x), x, float(nu <= k))]
    for degree in range(1, k + 1):
        raised: list[Any] = [0.0]
        for value, left, right in zip(values, near[k - degree :], near[k:], strict=False):
            scaled = value / cp.where(right == left, cp.inf, right - left)
            falling, rising = (-degree, degree) if degree > k - nu else (right - x, x - left)
            raised[-1:] = [raised[-1] + scaled * falling, scaled * rising]
        values = raised
    return first, values


def collocation(t: Any, k: int, x: Any, nu: int = 0) -> tuple[Any, Any]:
    """The columns and entries of the equation at each point."""
    first, weights = basis(t, k, x, nu)
    return first[:, None] + cp.arange(k + 1), cp.stack(weights, axis=1)


def sparse_rows(columns: Any, entries: Any, width: int) -> Any:
    """The CSR array that has each row's `entries` in its `columns`."""
    from ..sparse import csr_array

    parts = entries.ravel(), columns.ravel(), cp.arange(len(entries) + 1) * entries.shape[1]
    return csr_array(parts, shape=(len(entries), width))


class BSpline:
    """The sum of the B-splines of degree `k` on the knots `t`, with coefficients `c`."""

    def __init__(
        self, t: ArrayLike, c: ArrayLike, k: int, extrapolate: Any = True, axis: int = 0
    ) -> None:
        k, c = natural("the degree k", k), doubles(c)
        t, axis = checked_knots(t, k), normalize_axis_index(axis, c.ndim)
        if c.shape[axis] < len(t) - k - 1:
            raise ValueError(f"{c.shape[axis]} coefficients are too few for {len(t)} knots")
        self._hold(t, cp.moveaxis(c, axis, 0), k, extrapolate, axis)

    def _hold(self, t: Any, c: Any, k: int, extrapolate: Any, axis: int) -> None:
        self.t, self.c, self.k, self.axis = t, c, k, axis
        self.extrapolate = extrapolation(extrapolate, False)

    @classmethod
    def construct_fast(cls, t: Any, c: Any, k: int, extrapolate: Any = True, axis: int = 0) -> Self:
        """Makes one with no checks, from `c` whose first axis runs along the knots."""
        self = object.__new__(cls)
        self._hold(reals(t), doubles(c), k, extrapolate, axis)
        return self

    @classmethod
    def basis_element(cls, t: ArrayLike, extrapolate: Any = True) -> Self:
        """The one B-spline with the knots `t`."""
        t = reals(t)
        k = natural("the degree", len(t) - 2)
        t = cp.concatenate([cp.repeat(t[:1] - 1, k), t, cp.repeat(t[-1:] + 1, k)])
        return cls(t, cp.arange(len(t)) == k, k, extrapolate)

    @classmethod
    def design_matrix(cls, x: ArrayLike, t: ArrayLike, k: int, extrapolate: Any = False) -> Any:
        """A sparse array with the value of each B-spline, in columns, at each point."""
        t = checked_knots(t, natural("the degree k", k))
        x = confined(reals(x), t[k], t[-k - 1], extrapolate)
        if x.ndim != 1 or not cp.isfinite(x).all():
            raise ValueError("x must be a finite vector, within the knots unless extrapolating")
        return sparse_rows(*collocation(t, k, x), len(t) - k - 1)

    @classmethod
    def from_power_basis(cls, pp: Any, bc_type: str = "not-a-knot") -> Self:
        """The same function as a `CubicSpline` that has the boundary conditions `bc_type`."""
        from ._cubic import CubicSpline

        if not isinstance(pp, CubicSpline):
            raise NotImplementedError(f"from_power_basis takes a CubicSpline, not {type(pp)}")
        if bc_type not in ("not-a-knot", "natural", "clamped", "periodic"):
            raise TypeError(f"from_power_basis: unknown boundary condition {bc_type!r}")
        x, is_periodic = pp.x, bc_type == "periodic"
        if is_periodic:
            t = repeated_knots(x[:-1], x[-1] - x[0], 3)
        else:
            t = clamped_knots(x, x[2:-2] if bc_type == "not-a-knot" else x[1:-1], 3)
        # A coefficient is the blossom of its three inner knots, here expanded about the middle one.
        value, slope, bend = (
            cp.moveaxis(pp(t[2:-2], nu, "periodic" if is_periodic else True), pp.axis, 0)
            for nu in range(3)
        )
        before, after = (padded(side - t[2:-2], value.ndim) for side in (t[1:-3], t[3:-1]))
        c = value + (before + after) / 3 * slope + before * after / 6 * bend
        return cls.construct_fast(t, c, 3, pp.extrapolate, pp.axis)

    def insert_knot(self, x: float, m: int = 1) -> Self:
        """The same spline, with the knot `x` added `m` times."""
        (t, c, k), (low, high) = self.tck, self._ends()
        if not (low <= x) & (x <= high) or m < 1:
            raise ValueError(f"cannot insert {m} knots at {x} in a spline from {low} to {high}")
        check_count("the knots to insert", m)
        for _ in range(m):
            j = cp.arange(len(t) - k)
            start, end = t[: len(j)], t[k:]
            share = cp.where(end <= x, 1, cp.where(start >= x, 0, (x - start) / (end - start)))
            share = padded(share, c.ndim)
            c = share * rows(c, j) + (1 - share) * rows(c, j - 1)
            j = cp.arange(len(t) + 1)
            t = cp.clip(x, rows(t, j - 1), rows(t, j))
            if self.extrapolate == "periodic" and k:
                _wrap_around(t, c, k, x)
        c = lengthened(c, len(self.c) + m)
        return self.construct_fast(t, c, k, self.extrapolate, self.axis)

    @property
    def tck(self) -> tuple[Any, Any, int]:
        """The knots, coefficients and degree."""
        return self.t, self.c, self.k

    def _ends(self) -> tuple[Any, Any]:
        return self.t[self.k], self.t[-self.k - 1]

    def _values(self, x: Any, nu: int) -> Any:
        t, c, k = self.tck
        has_kernel = c.ndim == 1 and c.dtype == t.dtype == float and k <= HIGHEST_KERNEL_DEGREE
        if has_kernel and (x.size < MANY_POINTS or x.device.name != "cpu"):
            return evaluate_bspline(t, c, x, k, min(nu, k + 1)).reshape(x.shape)
        first, weights = basis(self.t, self.k, x, nu)
        ndim = x.ndim + self.c.ndim - 1
        return sum(rows(self.c[j:], first) * padded(w, ndim) for j, w in enumerate(weights))

    def __call__(self, x: ArrayLike, nu: int = 0, extrapolate: Any = None) -> Any:
        """The values, or those of the derivative of order `nu`."""
        x = confined(reals(x), *self._ends(), extrapolation(extrapolate, self.extrapolate))
        return placed(self._values(x, natural("nu", nu)), x.ndim, self.axis)

    def derivative(self, nu: int = 1) -> Self:
        """The derivative of order `nu`, a spline of lower degree."""
        if nu < 0:
            return self.antiderivative(-int(nu))
        if nu > self.k:
            raise ValueError(f"a spline of degree {self.k} has no derivative of order {nu}")
        t, c, k = self.tck
        for _ in range(nu):
            spans = padded(t[k + 1 : -1] - t[1 : -k - 1], c.ndim)
            if not spans.all():
                raise ValueError(f"repeated knots leave the spline no derivative of order {nu}")
            c = cp.diff(c[: len(spans) + 1], axis=0) * k / spans
            t, k = t[1:-1], k - 1
        return self.construct_fast(t, lengthened(c, len(t)), k, self.extrapolate, self.axis)

    def antiderivative(self, nu: int = 1) -> Self:
        """The antiderivative of order `nu`, a spline of higher degree."""
        if nu <= 0:
            return self.derivative(-int(nu))
        check_count("the integrations", nu)
        t, c, k = self.tck
        for _ in range(nu):
            spans = padded(t[k + 1 :] - t[: -k - 1], c.ndim)
            c = cp.cumulative_sum(c[: len(spans)] * spans, axis=0, include_initial=True) / (k + 1)
            t, k = cp.pad(t, 1, "edge"), k + 1
        c = rows(c, cp.arange(len(t)))
        return self.construct_fast(t, c, k, self.extrapolate is True, self.axis)

    def integrate(self, a: Any, b: Any, extrapolate: Any = None) -> Any:
        """The integral from `a` to `b`. Without extrapolation, the spline is 0 outside."""
        extrapolate = extrapolation(extrapolate, self.extrapolate)
        if not extrapolate:
            a, b = (cp.clip(reals(end), *self._ends()) for end in (a, b))
        return integral(self.antiderivative(), a, b, *self._ends(), extrapolate)


def _wrap_around(t: Any, c: Any, k: int, x: float) -> None:
    """Repeats at the other end of a periodic spline what the new knot `x` has changed at one."""
    n = len(c)
    is_early, is_late, period = bool(x < t[2 * k + 1]), bool(x >= t[n - k + 1]), t[n] - t[k]
    if is_early and is_late:
        raise ValueError(f"a periodic spline with so few knots cannot take one at {x}")
    if is_late:
        t[:k], c[:k] = t[n - k : n] - period, c[n - k :]
    elif is_early:
        t[n + 1 :], c[n - k :] = t[k + 1 : 2 * k + 1] + period, c[:k]


def lengthened(c: Any, length: int) -> Any:
    return cp.pad(c, [(0, max(length - len(c), 0))] + [(0, 0)] * (c.ndim - 1))


def as_spline(tck: Any) -> BSpline:
    return tck if isinstance(tck, BSpline) else BSpline(*tck)


def splder(tck: Any, n: int = 1) -> Any:
    """The derivative of order `n` of a `BSpline` or a tuple `(t, c, k)`, in the same form."""
    result = as_spline(tck).derivative(n)
    return result if isinstance(tck, BSpline) else result.tck


def splantider(tck: Any, n: int = 1) -> Any:
    """The antiderivative of order `n` of a `BSpline` or a tuple `(t, c, k)`, in the same form."""
    return splder(tck, -n)
