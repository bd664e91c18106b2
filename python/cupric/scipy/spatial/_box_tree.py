"""A balanced tree of boxes, built on the device."""

import math

import cupric as cp
from cupric._core import arrange_tree, ndarray, search_tree
from cupric._typing import ArrayLike


def real_array(values: ArrayLike, operation: str) -> ndarray:
    """`values` as float64 on the device."""
    array = cp.asarray(values)
    if array.dtype.kind == "c":
        raise TypeError(f"{operation} takes real coordinates, not {array.dtype}")
    return array.astype(cp.float64, order="C", copy=False)


def _packed(array: ndarray) -> ndarray:
    flags = array.flags
    return array if flags.c_contiguous and flags.aligned else array.copy()


def _by_sorting(low: ndarray, high: ndarray, depth: int) -> list[ndarray]:
    """The order of the items, and each node's box and axis, from one sort for each level."""
    count, dims = low.shape
    slots = max(-(-count >> depth), 1) << depth
    # NaNs fill the last leaves. They are sorted last, and widen no box.
    padding = cp.full((dims, slots - count), math.nan)
    low, high = (cp.concatenate([corner.T, padding], axis=1) for corner in (low, high))
    centers = (low + high).ravel()
    order = cp.arange(slots)
    boxes = cp.zeros((2 << depth, 2, dims))
    axes = cp.zeros(1 << depth, cp.int64)
    for level in range(depth + 1):
        nodes = slice(1 << level, 2 << level)
        order = order.reshape(1 << level, -1)
        boxes[nodes, 0] = cp.fmin.reduce(low[:, order], axis=2).T
        boxes[nodes, 1] = cp.fmax.reduce(high[:, order], axis=2).T
        if level < depth:
            axes[nodes] = (boxes[nodes, 1] - boxes[nodes, 0]).argmax(axis=1)
            keys = centers[axes[nodes, None] * slots + order]
            order = cp.take_along_axis(order, keys.argsort(axis=1), axis=1)
    return [order.ravel()[:count], boxes, axes]


class BoxTree:
    """Arranges `items`, whose boxes span from `low` to `high`, in leaves of equal size."""

    def __init__(
        self,
        items: ndarray,
        low: ndarray,
        high: ndarray,
        leaf_size: int,
        periods: ndarray | None = None,
    ) -> None:
        depth = (max(len(low) - 1, 0) // leaf_size).bit_length()
        self.order, boxes, axes = arrange_tree(low, high, depth) or _by_sorting(low, high, depth)
        self.boxes = boxes
        self._arrays = (cp.ascontiguousarray(items[self.order]), boxes, axes, periods)

    @property
    def items(self) -> ndarray:
        """Leaf after leaf. Searches from points in this order take much the same turns."""
        return self._arrays[0]

    def search(
        self,
        goal: str,
        points: ndarray,
        limits: ArrayLike,
        power: float,
        slack: float,
        room: int = 0,
        starts: ndarray | None = None,
    ) -> tuple[ndarray, ndarray]:
        """Searches from each row of `points`, and names items by their place in `order`."""
        limits = cp.broadcast_to(cp.asarray(limits, cp.float64), points.shape[:1])
        search = (_packed(points), limits.copy(), power, slack)
        return search_tree(self._arrays, search, goal, room, starts, None)

    def locate(
        self, points: ndarray, margin: ndarray, tol: float, mesh: tuple[ndarray, ndarray, ndarray]
    ) -> ndarray:
        """The simplex that holds each row, or -1. `mesh` has transforms, neighbours and cells."""
        search = (_packed(points), margin, math.inf, tol)
        return search_tree(self._arrays, search, "simplex", 0, None, (self.order, *mesh))[0]

    def indices(self, places: ndarray, missing: int) -> ndarray:
        """The original index of the item at each place, and `missing` past the last."""
        count = self.order.size
        if count == 0:
            return cp.full_like(places, missing)
        return cp.where(places < count, self.order.take(places, mode="clip"), missing)
