"""Argument handling and gathers that the interpolators share."""

from typing import Any

from numpy.lib.array_utils import normalize_axis_index

import cupric as cp
from cupric._typing import ArrayLike


def doubles(values: ArrayLike) -> Any:
    """A float64 or complex128 array."""
    array = cp.asarray(values)
    return array.astype(complex if array.dtype.kind == "c" else float, copy=False)


def reals(values: ArrayLike) -> Any:
    array = doubles(values)
    if array.dtype.kind == "c":
        raise ValueError("coordinates must be real, not complex")
    return array


def samples(x: ArrayLike, y: ArrayLike, axis: int) -> tuple[Any, Any, int]:
    """A vector `x`, then `y` with the axis along `x` moved to the front, and that axis."""
    x, y = reals(x), doubles(y)
    axis = normalize_axis_index(axis, y.ndim)
    if x.shape != (y.shape[axis],):
        raise ValueError(f"x of shape {x.shape} does not match axis {axis} of y, of {y.shape}")
    return x, cp.moveaxis(y, axis, 0), axis


def require_finite(*arrays: Any) -> None:
    if not all(cp.isfinite(array).all() for array in arrays):
        raise ValueError("the data to interpolate must be finite")


def are_ends_finite(x: Any) -> Any:
    """If `x` ascends, all of it is then finite."""
    return cp.isfinite(x[:1]) & cp.isfinite(x[-1:])


def require_increasing(x: Any) -> None:
    if len(x) < 2 or not (x[1:] > x[:-1]).all():
        raise ValueError("x must be a strictly increasing sequence of at least 2 points")


def rows(table: Any, index: Any) -> Any:
    """`table[index]` as a pending value, for indices that need no check."""
    return cp.take(table, index, axis=0, mode="clip")


def padded(array: Any, ndim: int) -> Any:
    """Appends axes of length 1, so that `array` broadcasts against the leading axes of another."""
    return array.reshape(array.shape + (1,) * (ndim - array.ndim))


def placed(values: Any, leading: int, axis: int) -> Any:
    """Moves the `leading` axes of the query points to `axis`."""
    return cp.moveaxis(values, tuple(range(leading)), tuple(range(axis, axis + leading)))


def interval(edges: Any, x: Any) -> Any:
    """The interval of ascending `edges` that holds each point, or else the nearest."""
    return cp.clip(cp.searchsorted(edges, x, side="right") - 1, 0, len(edges) - 2)


def confined(x: Any, low: Any, high: Any, extrapolate: Any) -> Any:
    """Wraps points outside the domain into it, or makes them NaN, as `extrapolate` asks."""
    if extrapolate == "periodic":
        return low + (x - low) % (high - low)
    return x if extrapolate else cp.where((x < low) | (x > high), cp.nan, x)


def extrapolation(given: Any, default: Any) -> Any:
    return default if given is None else given if given == "periodic" else bool(given)


def integral(primitive: Any, a: Any, b: Any, low: Any, high: Any, extrapolate: Any) -> Any:
    """The integral from `a` to `b` of a function on [low, high] with that antiderivative."""
    if extrapolate != "periodic":
        return primitive(b, extrapolate=extrapolate) - primitive(a, extrapolate=extrapolate)
    (first, a), (last, b) = (cp.divmod(end - low, high - low) for end in (a, b))
    whole = integral(primitive, low, high, low, high, True)
    return (last - first) * whole + integral(primitive, low + a, low + b, low, high, True)


def points_array(xi: Any, ndim: int) -> Any:
    """Points with their coordinates along the last axis, from such an array or from a tuple."""
    if isinstance(xi, tuple) and len(xi) == 1:
        xi = xi[0]
    if isinstance(xi, tuple):
        points = cp.stack(cp.broadcast_arrays(*map(reals, xi)), axis=-1)
    else:
        points = reals(xi)
        points = points.reshape(-1, ndim) if points.ndim < 2 else points
    if points.shape[-1] != ndim:
        raise ValueError(f"the points have {points.shape[-1]} coordinates, not {ndim}")
    return points


def coordinates(xi: Any, ndim: int) -> list[Any]:
    """One array for each coordinate of the points."""
    points = points_array(xi, ndim)
    return [points[..., i] for i in range(ndim)]
