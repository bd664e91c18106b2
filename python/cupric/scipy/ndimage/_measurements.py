"""Statistics of labelled regions.

Each takes all of `input` without `labels`, the elements with positive labels without `index`, and
otherwise each region that `index` names.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

import cupric as cp
from cupric._core import ndarray
from cupric._histograms import _Bins
from cupric._limits import check_nesting
from cupric._typing import ArrayLike, DTypeLike

from ._arguments import real_input
from ._regions import OneRegion, Regions, regions, regions_to_sum

__all__ = [
    "center_of_mass",
    "extrema",
    "histogram",
    "labeled_comprehension",
    "maximum",
    "maximum_position",
    "mean",
    "median",
    "minimum",
    "minimum_position",
    "standard_deviation",
    "sum",
    "sum_labels",
    "variance",
]

Labels = ArrayLike | None


def sum_labels(input: ArrayLike, labels: Labels = None, index: Any = None) -> ndarray:
    """Returns the sum of each region."""
    found = regions_to_sum(input, labels, index)
    return found.pick(found.total(found.values))


sum = sum_labels


def mean(input: ArrayLike, labels: Labels = None, index: Any = None) -> ndarray:
    """Returns the mean of each region."""
    found = regions_to_sum(input, labels, index)
    return found.pick(found.total(found.values) / found.sizes())


def variance(input: ArrayLike, labels: Labels = None, index: Any = None) -> ndarray:
    """Returns the mean squared distance of each region's values from their mean."""
    found = regions_to_sum(input, labels, index)
    sizes = found.sizes()
    deviations = abs(found.values - found.spread(found.total(found.values) / sizes))
    return found.pick(found.total(deviations * deviations) / sizes)


def standard_deviation(input: ArrayLike, labels: Labels = None, index: Any = None) -> ndarray:
    """Returns the square root of each region's variance."""
    return cp.sqrt(variance(input, labels, index))


def minimum(input: ArrayLike, labels: Labels = None, index: Any = None) -> ndarray:
    """Returns the least value of each region."""
    found = regions(real_input(input), labels, index)
    return found.pick(found.extreme(is_max=False))


def maximum(input: ArrayLike, labels: Labels = None, index: Any = None) -> ndarray:
    """Returns the greatest value of each region."""
    found = regions(real_input(input), labels, index)
    return found.pick(found.extreme(is_max=True))


def median(input: ArrayLike, labels: Labels = None, index: Any = None) -> ndarray:
    """Returns the median of each region."""
    found = regions(real_input(input), labels, index)
    return found.pick(found.median())


def _as_points(found: OneRegion | Regions, coordinates: list[ndarray]) -> Any:
    """A tuple of Python numbers, or a list with one for each region."""
    table = found.pick(cp.stack(coordinates, axis=-1))
    if isinstance(found, OneRegion):
        return tuple(table.tolist())
    return list(map(tuple, table.reshape(-1, len(coordinates)).tolist()))


def _locate(found: OneRegion | Regions, extreme: ndarray) -> Any:
    values, target = found.values, found.spread(extreme)
    places = found.first((values == target) | ((values != values) & (target != target)))
    return _as_points(found, list(cp.unravel_index(places, values.shape)))


def minimum_position(input: ArrayLike, labels: Labels = None, index: Any = None) -> Any:
    """Returns the coordinates of each region's first least value."""
    found = regions(real_input(input), labels, index)
    return _locate(found, found.extreme(is_max=False))


def maximum_position(input: ArrayLike, labels: Labels = None, index: Any = None) -> Any:
    """Returns the coordinates of each region's first greatest value."""
    found = regions(real_input(input), labels, index)
    return _locate(found, found.extreme(is_max=True))


def extrema(input: ArrayLike, labels: Labels = None, index: Any = None) -> tuple[Any, ...]:
    """Returns the regions' minimums, their maximums, and the coordinates of both."""
    found = regions(real_input(input), labels, index)
    low, high = found.extreme(is_max=False), found.extreme(is_max=True)
    return found.pick(low), found.pick(high), _locate(found, low), _locate(found, high)


def center_of_mass(input: ArrayLike, labels: Labels = None, index: Any = None) -> Any:
    """Returns the mean coordinates of each region, weighted by its values."""
    found = regions(input, labels, index)
    masses = found.total(found.values)
    axes = cp.indices(found.values.shape, float, sparse=True)
    return _as_points(found, [found.total(found.values * axis) / masses for axis in axes])


def histogram(
    input: ArrayLike, min: float, max: float, bins: int, labels: Labels = None, index: Any = None
) -> Any:
    """Counts each region's values in equal bins from `min` to `max`.

    For several regions it returns a NumPy array of objects, with None where a label is absent.
    """
    found, edges = regions(real_input(input), labels, index), cp.linspace(min, max, bins + 1)
    values = found.values
    if isinstance(found, OneRegion):
        counts = cp.histogram(values if found.mask is None else values[found.mask], edges)[0]
        return counts if found.mask is None or found.mask.any() else None
    if min > max:
        raise ValueError(f"the bins must increase, but go from {min} to {max}")
    column = _Bins(edges, (float(min), float(max)) if bins else None).of(values)
    counts = found.histograms(column, bins, column >= 0)
    rows, sizes = found.pick(counts), found.pick(found.sizes()).get()
    result = np.empty(sizes.shape, object)
    for place in np.argwhere(sizes).tolist():
        result[tuple(place)] = rows[tuple(place)]
    return result


def labeled_comprehension(
    input: ArrayLike,
    labels: Labels,
    index: Any,
    func: Callable[..., Any],
    out_dtype: DTypeLike,
    default: Any,
    pass_positions: bool = False,
) -> Any:
    """Calls `func` with each region's values, and with `pass_positions` their flat positions.

    A label that is absent gives `default`.
    """
    if labels is None and index is not None:
        raise ValueError("an index needs labels")
    check_nesting(index)
    is_single = index is not None and np.ndim(index) == 0
    found = regions(input, labels, cp.asarray(index)[None] if is_single else index)
    flat = found.values.ravel()

    def call(places: ndarray) -> Any:
        return func(flat[places], places) if pass_positions else func(flat[places])

    if isinstance(found, OneRegion):
        if found.mask is not None:
            return call(cp.flatnonzero(found.mask))
        whole = found.values
        return (
            func(whole, cp.arange(whole.size).reshape(whole.shape))
            if pass_positions
            else func(whole)
        )
    places, *bounds = found.grouped()
    starts, ends = (found.pick(bound).get() for bound in bounds)
    result: Any = (np if np.dtype(out_dtype) == object else cp).empty(starts.shape, out_dtype)
    result[...] = default
    for place in map(tuple, np.argwhere(ends > starts).tolist()):
        result[place] = call(places[starts[place] : ends[place]])
    return result[0] if is_single else result
