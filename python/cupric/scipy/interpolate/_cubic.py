"""Piecewise cubics, which differ in how they choose the slope at each point."""

from typing import Any

import cupric as cp
from cupric._typing import ArrayLike

from ._banded import solve_dominant
from ._common import (
    are_ends_finite,
    doubles,
    extrapolation,
    padded,
    require_finite,
    require_increasing,
    samples,
)
from ._fitting import end_conditions, make_interp_spline
from ._piecewise import PPoly


def _checked(x: ArrayLike, y: ArrayLike, axis: int) -> tuple[Any, Any, int]:
    x, y, axis = samples(x, y, axis)
    if len(x) < 2 or not ((x[1:] > x[:-1]) & are_ends_finite(x)).all() & cp.isfinite(y).all():
        require_finite(x, y)
        require_increasing(x)
    return x, y, axis


def _chords(x: Any, y: Any) -> tuple[Any, Any]:
    """The width and slope of each interval."""
    widths = padded(cp.diff(x), y.ndim)
    return widths, cp.diff(y, axis=0) / widths


def _real_chords(x: Any, y: Any) -> tuple[Any, Any]:
    if y.dtype.kind == "c":
        raise ValueError("an interpolator that preserves shape needs real y, not complex")
    return _chords(x, y)


class CubicHermiteSpline(PPoly):
    """The piecewise cubic with the given values and slopes."""

    def __init__(
        self, x: ArrayLike, y: ArrayLike, dydx: ArrayLike, axis: int = 0, extrapolate: Any = None
    ) -> None:
        x, y, axis = _checked(x, y, axis)
        slopes = samples(x, dydx, axis)[1]
        require_finite(slopes)
        if slopes.shape != y.shape:
            raise ValueError(f"dydx has shape {slopes.shape}, but y has {y.shape}")
        self._join(x, y, slopes, axis, extrapolate)

    def _join(self, x: Any, y: Any, slopes: Any, axis: int, extrapolate: Any) -> None:
        widths, chords = _chords(x, y)
        bend = (slopes[:-1] + slopes[1:] - 2 * chords) / widths
        c = cp.stack([bend / widths, (chords - slopes[:-1]) / widths - bend, slopes[:-1], y[:-1]])
        self._hold(c, x.copy(), extrapolate, axis, ascending=True)


class CubicSpline(CubicHermiteSpline):
    """The piecewise cubic through the points that has a continuous second derivative."""

    def __init__(
        self,
        x: ArrayLike,
        y: ArrayLike,
        axis: int = 0,
        bc_type: Any = "not-a-knot",
        extrapolate: Any = None,
    ) -> None:
        x, y, axis = _checked(x, y, axis)
        ends = [bc_type] * 2 if isinstance(bc_type, str) else list(bc_type)
        names = [end if isinstance(end, str) else None for end in ends]
        if len(ends) != 2:
            raise ValueError(f"bc_type must be a name or two conditions, not {bc_type!r}")
        if names == ["periodic"] * 2:
            slopes = make_interp_spline(x, y, bc_type="periodic")(x, 1)
            extrapolate = extrapolation(extrapolate, "periodic")
        elif names == ["not-a-knot"] * 2 and len(x) == 3:
            slopes = make_interp_spline(x, y, 2)(x, 1)
        else:
            h, m = _chords(x, y)
            first, last = _end_row(ends[0], h, m, 1), _end_row(ends[1], h[::-1], m[::-1], -1)
            diagonal, zero = 2 * (h[:-1] + h[1:]), cp.zeros_like(h[:1])
            slopes = solve_dominant(
                cp.concatenate([zero, h[1:] / diagonal, last[0]]),
                cp.concatenate([first[0], h[:-1] / diagonal, zero]),
                cp.concatenate(
                    [first[1], 3 * (h[1:] * m[:-1] + h[:-1] * m[1:]) / diagonal, last[1]]
                ),
            )
        self._join(x, y, slopes, axis, extrapolate)


def _end_row(condition: Any, widths: Any, chords: Any, inwards: int) -> tuple[Any, Any]:
    """The equation of the slope at an end: the factor on its neighbour, and the right side."""
    near, chord = widths[:1], chords[:1]
    if isinstance(condition, str):
        if condition != "not-a-knot":
            condition = end_conditions(condition)[0]
        elif len(widths) == 1:
            return cp.zeros_like(near), chord
        else:
            far = widths[1:2]
            known = (3 * near + 2 * far) * chord + near * near / far * chords[1:2]
            return (near + far) / far, known / (near + far)
    order, value = condition[0], cp.broadcast_to(doubles(condition[1]), chord.shape)
    if order not in (1, 2):
        raise ValueError(f"the order of a boundary derivative must be 1 or 2, not {order}")
    if order == 1:
        return cp.zeros_like(near), value
    return cp.full_like(near, 0.5), 1.5 * chord - inwards * value * near / 4


def _end_slope(widths: Any, chords: Any) -> Any:
    """The slope of the parabola through the first three points, limited to keep their shape."""
    (near, far), (first, second) = widths[:2], chords[:2]
    slope = ((2 * near + far) * first - near * second) / (near + far)
    steep = (cp.sign(first) != cp.sign(second)) & (abs(slope) > 3 * abs(first))
    return cp.where(cp.sign(slope) != cp.sign(first), 0, cp.where(steep, 3 * first, slope))[None]


class PchipInterpolator(CubicHermiteSpline):
    """The piecewise cubic of Fritsch and Butland, which is monotonic wherever the data are."""

    def __init__(self, x: ArrayLike, y: ArrayLike, axis: int = 0, extrapolate: Any = None) -> None:
        x, y, axis = _checked(x, y, axis)
        h, m = _real_chords(x, y)
        parts = [m, m]
        if len(x) > 2:
            before, after = 2 * h[1:] + h[:-1], h[1:] + 2 * h[:-1]
            harmonic = (before + after) / (before / m[:-1] + after / m[1:])
            inner = cp.where(cp.sign(m[:-1]) * cp.sign(m[1:]) > 0, harmonic, 0)
            parts = [_end_slope(h, m), inner, _end_slope(h[::-1], m[::-1])]
        self._join(x, y, cp.concatenate(parts), axis, extrapolate)


def pchip_interpolate(
    xi: ArrayLike, yi: ArrayLike, x: ArrayLike, der: Any = 0, axis: int = 0
) -> Any:
    """Evaluates a `PchipInterpolator`, or its derivatives of the orders `der`, at `x`."""
    curve = PchipInterpolator(xi, yi, axis)
    return [curve(x, nu) for nu in der] if cp.ndim(der) else curve(x, der)


class Akima1DInterpolator(CubicHermiteSpline):
    """The piecewise cubic whose slopes favour the side on which the data bend less."""

    def __init__(
        self,
        x: ArrayLike,
        y: ArrayLike,
        axis: int = 0,
        *,
        method: str = "akima",
        extrapolate: Any = None,
    ) -> None:
        if method not in ("akima", "makima"):
            raise NotImplementedError(f"method must be 'akima' or 'makima', not {method!r}")
        x, y, axis = _checked(x, y, axis)
        m = _real_chords(x, y)[1]
        if len(m) == 1:
            slopes = cp.concatenate([m, m])
        else:
            for _ in range(2):
                m = cp.concatenate([2 * m[:1] - m[1:2], m, 2 * m[-1:] - m[-2:-1]])
            bends = abs(m[1:] - m[:-1]) + (abs(m[1:] + m[:-1]) / 2 if method == "makima" else 0)
            total = bends[2:] + bends[:-2]
            weighted = (bends[2:] * m[1:-2] + bends[:-2] * m[2:-1]) / total
            slopes = cp.where(total > 1e-9 * total.max(initial=0), weighted, (m[3:] + m[:-3]) / 2)
        self._join(x, y, slopes, axis, extrapolation(extrapolate, False))

    def extend(self, c: ArrayLike, x: ArrayLike) -> None:
        """Refuses, as new intervals would change the slopes of old ones."""
        raise NotImplementedError("an Akima interpolator cannot be extended")
