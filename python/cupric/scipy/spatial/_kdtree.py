"""Nearest neighbours and neighbourhoods."""

import math
import operator
from itertools import pairwise
from typing import Any

import numpy as np

import cupric as cp
from cupric._core import ndarray
from cupric._limits import check_count
from cupric._typing import ArrayLike

from ._box_tree import BoxTree, real_array

_SPARSE_TYPES = ("dok_matrix", "dok_array", "coo_matrix", "coo_array")


class _Norm:
    """A Minkowski norm. Searches compare its p-th powers, which need no roots."""

    def __init__(self, p: float, eps: float = 0.0) -> None:
        if not p >= 1:
            raise ValueError(f"Only p-norms with 1<=p<=infinity permitted, not p={p}")
        if not eps >= 0:
            raise ValueError(f"eps must not be negative, but is {eps}")
        self.p = float(p)
        self._exponent = 1.0 if self.p == math.inf else self.p
        self.slack = (1 + float(eps)) ** self._exponent

    def raised(self, distance: ArrayLike) -> ndarray:
        distance = cp.asarray(distance, cp.float64)
        return cp.copysign(abs(distance) ** self._exponent, distance)

    def root(self, raised: ndarray) -> ndarray:
        return raised ** (1 / self._exponent)


def _check_workers(workers: int) -> None:
    if operator.index(workers) < 1 and workers != -1:
        raise ValueError(f"Invalid number of workers {workers}, must be -1 or > 0")


def _periods(boxsize: ndarray, data: ndarray) -> ndarray:
    periods = cp.where(boxsize > 0, boxsize, math.inf)
    if (data >= periods).any():
        raise ValueError("Some input data are greater than the size of the periodic box.")
    if ((data < 0) & (boxsize > 0)).any():
        raise ValueError("Negative input data are outside of the periodic box.")
    return periods


def _in_order(rows: ndarray, indices: ndarray, shape: tuple[int, int]) -> ndarray:
    """The permutation that sorts pairs by both of their numbers."""
    if math.prod(shape) < 2**63:
        return (rows * shape[1] + indices).argsort()
    return cp.lexsort((indices, rows))


def _split(rows: ndarray, indices: ndarray, shape: tuple[int, int]) -> list[list[int]]:
    """A sorted list of the indices for each row."""
    order = _in_order(rows, indices, shape)
    bounds = cp.searchsorted(rows[order], cp.arange(shape[0] + 1)).tolist()
    found = indices[order].tolist()
    return [found[start:end] for start, end in pairwise(bounds)]


class KDTree:
    """An index of the rows of `data` for finding neighbours. It is always balanced and compact."""

    def __init__(
        self,
        data: ArrayLike,
        leafsize: int = 10,
        compact_nodes: bool = True,
        copy_data: bool = False,
        balanced_tree: bool = True,
        boxsize: ArrayLike = None,
    ) -> None:
        data = real_array(data, "KDTree")
        if data.ndim != 2 or data.shape[1] == 0:
            raise ValueError(f"data must be of shape (n, m) with m > 0, not {data.shape}")
        check_count("the dimensions of a tree", data.shape[1])
        if leafsize < 1:
            raise ValueError(f"leafsize must be at least 1, not {leafsize}")
        if not cp.isfinite(data).all():
            raise ValueError("data must be finite, check for nan or inf values")
        self.data = data.copy() if copy_data else data
        self.n, self.m = data.shape
        self.leafsize = int(leafsize)
        self.boxsize = periods = None
        if boxsize is not None:
            self.boxsize = cp.broadcast_to(real_array(boxsize, "KDTree"), self.m).copy()
            periods = _periods(self.boxsize, data)
        self._tree = BoxTree(data, data, data, self.leafsize, periods)
        self.indices = self._tree.order
        self.mins, self.maxes = cp.nan_to_num(self._tree.boxes[1])
        self.size = len(self._tree.boxes) - 1

    def _rows(self, x: ArrayLike) -> tuple[ndarray, tuple[int, ...]]:
        """The points as rows inside the periodic box, and the shape that they were in."""
        x = real_array(x, "KDTree")
        if x.shape[-1:] != (self.m,):
            raise ValueError(
                f"x must consist of vectors of length {self.m} but has shape {x.shape}"
            )
        if not cp.isfinite(x).all():
            raise ValueError("'x' must be finite, check for nan or inf values")
        return self._wrapped(x).reshape(-1, self.m), x.shape[:-1]

    def _wrapped(self, x: ndarray) -> ndarray:
        return x if self.boxsize is None else cp.where(self.boxsize > 0, x % self.boxsize, x)

    def query(
        self,
        x: ArrayLike,
        k: ArrayLike = 1,
        eps: float = 0.0,
        p: float = 2.0,
        distance_upper_bound: float = math.inf,
        workers: int = 1,
    ) -> tuple[ndarray, ndarray]:
        """The distances and indices of the `k` nearest points; `inf` and `n` for missing ones."""
        _check_workers(workers)
        norm = _Norm(p, eps)
        ranks = cp.asnumpy(k)
        if ranks.ndim > 1 or ranks.size == 0 or (ranks < 1).any() or (ranks % 1).any():
            raise ValueError(f"k must be an integer of at least 1, or a list of them, not {k}")
        points, shape = self._rows(x)
        most = int(ranks.max())
        limit = norm.raised(distance_upper_bound)
        heaps = self._tree.search("nearest", points, limit, norm.p, norm.slack, most)
        places, raised = (heap.T for heap in heaps)
        if most > 1:
            order = raised.argsort(axis=1)
            if ranks.ndim:
                order = order[:, ranks.astype(np.intp) - 1]
            places, raised = (cp.take_along_axis(each, order, axis=1) for each in (places, raised))
        elif ranks.size > 1:
            places, raised = (each.repeat(ranks.size, axis=1) for each in (places, raised))
        if ranks.ndim or most > 1:
            shape += places.shape[1:]
        distances = cp.where(places < self.n, norm.root(raised), math.inf)
        return distances.reshape(shape)[()], self._tree.indices(places, self.n).reshape(shape)[()]

    def _count(self, points: ndarray, r: ArrayLike, norm: _Norm) -> ndarray:
        return self._tree.search("count", points, norm.raised(r), norm.p, norm.slack)[0]

    def _pairs(
        self, points: ndarray, numbers: ndarray, r: ArrayLike, norm: _Norm
    ) -> tuple[ndarray, ...]:
        """For each near pair, the number of its row of `points`, its index and raised distance."""
        search = points, norm.raised(r), norm.p, norm.slack
        counts = self._tree.search("count", *search)[0]
        rows = numbers.repeat(counts)
        places, raised = self._tree.search("list", *search, rows.size, counts.cumsum() - counts)
        return rows, self._tree.indices(places, self.n), raised

    def _check_other(self, other: "KDTree") -> None:
        if not isinstance(other, KDTree):
            raise TypeError(f"other must be cupric's KDTree, not {type(other)}")
        if other.m != self.m:
            raise ValueError(f"the trees have different dimensions: {self.m} and {other.m}")

    def _pairs_with(self, other: "KDTree", r: ArrayLike, norm: _Norm) -> tuple[ndarray, ...]:
        """Like `_pairs`, from the points of `other`, in this tree's periodic box."""
        self._check_other(other)
        return self._pairs(self._wrapped(other._tree.items), other._tree.order, r, norm)

    def query_ball_point(
        self,
        x: ArrayLike,
        r: ArrayLike,
        p: float = 2.0,
        eps: float = 0.0,
        workers: int = 1,
        return_sorted: bool | None = None,
        return_length: bool = False,
    ) -> Any:
        """Sorted lists of the points within `r` of each of `x`, or their lengths on the device."""
        _check_workers(workers)
        norm = _Norm(p, eps)
        points, shape = self._rows(x)
        radii = cp.broadcast_to(real_array(r, "KDTree"), shape).ravel()
        if return_length:
            return self._count(points, radii, norm).reshape(shape)[()]
        rows, indices, _ = self._pairs(points, cp.arange(len(points)), radii, norm)
        lists = _split(rows, indices, (len(points), self.n))
        return np.fromiter(lists, object, len(lists)).reshape(shape)[()]

    def query_ball_tree(
        self, other: "KDTree", r: float, p: float = 2.0, eps: float = 0.0
    ) -> list[list[int]]:
        """For each point of this tree, a list of the points of `other` within `r`."""
        others, own, _ = self._pairs_with(other, r, _Norm(p, eps))
        return _split(own, others, (self.n, other.n))

    def query_pairs(
        self, r: float, p: float = 2.0, eps: float = 0.0, output_type: str = "set"
    ) -> set[tuple[int, int]] | ndarray:
        """The pairs `i < j` of points within `r`, as a set or as the rows of a device array."""
        if output_type not in ("set", "ndarray"):
            raise ValueError(f"output_type must be 'set' or 'ndarray', not {output_type!r}")
        first, second, _ = self._pairs_with(self, r, _Norm(p, eps))
        first, second = (each[first < second] for each in (first, second))
        order = _in_order(first, second, (self.n, self.n))
        pairs = cp.stack([first[order], second[order]], axis=1)
        return pairs if output_type == "ndarray" else {(i, j) for i, j in pairs.tolist()}

    def count_neighbors(
        self,
        other: "KDTree",
        r: ArrayLike,
        p: float = 2.0,
        weights: ArrayLike = None,
        cumulative: bool = True,
    ) -> ndarray:
        """The number, or the weight, of the pairs with a point of `other` within each of `r`."""
        self._check_other(other)
        norm, radii = _Norm(p), real_array(r, "count_neighbors")
        if radii.ndim > 1 or radii.size == 0:
            raise ValueError(f"r must be a number or a vector of them, not of shape {radii.shape}")
        flat = radii.ravel()
        if not cumulative and (flat[1:] < flat[:-1]).any():
            raise ValueError("r must be non-decreasing for non-cumulative counting")
        if not isinstance(weights, tuple):
            if weights is not None and other is not self:
                raise ValueError(
                    "Two different trees are used. Specify weights for both in a tuple."
                )
            weights = (weights, weights)
        if all(each is None for each in weights):
            points = self._wrapped(other._tree.items)
            totals = [self._count(points, radius, norm).sum() for radius in flat]
        else:
            own_weights, other_weights = self._weights(weights[0]), other._weights(weights[1])
            others, own, raised = self._pairs_with(other, flat.max(), norm)
            products = own_weights[own] * other_weights[others]
            totals = [cp.where(raised <= limit, products, 0).sum() for limit in norm.raised(flat)]
        counts = cp.stack(totals)
        return (counts if cumulative else cp.diff(counts, prepend=0)).reshape(radii.shape)[()]

    def _weights(self, weights: ArrayLike) -> ndarray:
        array = cp.ones(self.n) if weights is None else real_array(weights, "count_neighbors")
        if array.shape != (self.n,):
            raise ValueError(f"{self.n} points cannot have weights of shape {array.shape}")
        return array

    def sparse_distance_matrix(
        self, other: "KDTree", max_distance: float, p: float = 2.0, output_type: str = "dok_matrix"
    ) -> Any:
        """The distances up to `max_distance`. A CSR matrix stands in for the DOK format.

        The types "dict" and "ndarray", whose records have `i`, `j` and `v`, are on the host.
        """
        if output_type not in (kinds := (*_SPARSE_TYPES, "dict", "ndarray")):
            raise ValueError(f"output_type must be one of {kinds}, not {output_type!r}")
        norm = _Norm(p)
        columns, rows, raised = self._pairs_with(other, max_distance, norm)
        distances = norm.root(raised)
        if output_type == "dict":
            keys = zip(rows.tolist(), columns.tolist(), strict=True)
            return dict(zip(keys, distances.tolist(), strict=True))
        if output_type == "ndarray":
            fields = [cp.asnumpy(field) for field in (rows, columns, distances)]
            return np.asarray(
                np.rec.fromarrays(fields, [("i", np.intp), ("j", np.intp), ("v", float)])
            )
        from cupric.scipy import sparse

        kind = getattr(sparse, output_type.replace("dok", "csr"))
        return kind((distances, (rows, columns)), shape=(self.n, other.n))
