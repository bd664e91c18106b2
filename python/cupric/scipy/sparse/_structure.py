"""A matrix's index arrays, and what has been worked out from them."""

from collections.abc import Callable, Hashable, Iterable
from typing import Any, TypeVar

import numpy as np

import cupric as cp
from cupric import ndarray
from cupric._core import is_capturing, write_count
from cupric._typing import ArrayLike

T = TypeVar("T")


class Structure:
    """Index arrays that never change, and once a user has asked for them, watched copies."""

    def __init__(self, *arrays: ndarray, is_valid: bool = True) -> None:
        self.arrays = arrays
        # Equal to `arrays` as of the last look. Libraries and other matrices may hold on to these.
        self.frozen = arrays
        self.is_valid = is_valid
        self.derived: dict[Hashable, Any] = {}
        self.write_counts: list[int | None] = []

    @property
    def is_lent(self) -> bool:
        return self.arrays is not self.frozen

    @property
    def is_known_canonical(self) -> bool:
        return bool(self.derived.get("is_canonical"))

    def lend(self, which: int) -> ndarray:
        if not self.is_lent:
            self.arrays = copies(self.frozen)
            self.write_counts = list(map(write_count, self.arrays))
        return self.arrays[which]

    def replaced(self, which: int, array: ndarray) -> "Structure":
        """A structure with one array that the user has too."""
        arrays = [array if at == which else self.lend(at) for at in range(len(self.arrays))]
        structure = Structure(*copies(arrays), is_valid=False)
        structure.arrays, structure.write_counts = tuple(arrays), list(map(write_count, arrays))
        return structure

    def copy(self) -> "Structure":
        """As of the last look."""
        copy = Structure(*self.frozen)
        if "is_canonical" in self.derived:
            copy.derived["is_canonical"] = self.derived["is_canonical"]
        return copy

    def notice_changes(self) -> None:
        counts = list(map(write_count, self.arrays))
        # Only a comparison shows another library's writes, and a capture cannot wait for it.
        if counts == self.write_counts and (None not in counts or is_capturing()):
            return
        if not all(map(cp.array_equal, self.arrays, self.frozen)):
            self.is_valid = False
            self.derived.clear()
            self.frozen = copies(self.arrays)
        self.write_counts = counts

    def remember(self, key: Hashable, compute: Callable[[], T]) -> T:
        """What is computed during a capture is not kept, since it may never run."""
        if key in self.derived:
            return self.derived[key]
        value = compute()
        if not is_capturing():
            self.derived[key] = value
        return value


def copies(arrays: Iterable[ndarray]) -> tuple[ndarray, ...]:
    return tuple(array.copy() for array in arrays)


def as_indices(name: str, given: ArrayLike) -> ndarray:
    """A vector of int32 or int64."""
    array = cp.asarray(given)
    if array.ndim != 1 or (array.size and array.dtype.kind not in "iu"):
        raise ValueError(f"{name} must be a vector of integers, not {array.dtype}{array.shape}")
    return array.astype(np.int32 if np.can_cast(array.dtype, np.int32) else np.int64, copy=False)


def are_outside(indices: ndarray, extent: int) -> ndarray:
    return (indices < 0) | (indices > extent - 1)


def is_any_outside(indices: ndarray, extent: int) -> ndarray | bool:
    # Taken as unsigned, a negative index is greater than any that is valid.
    unsigned, limit = indices.view(f"u{indices.itemsize}"), 1 << 8 * indices.itemsize - 1
    return indices.size > 0 and unsigned.max() >= min(extent, limit)


def check_range(name: str, indices: ndarray, extent: int) -> None:
    if is_any_outside(indices, extent):
        low, high = int(indices.min()), int(indices.max())
        raise ValueError(f"{name} must lie in [0, {extent}), but go from {low} to {high}")


def are_astray(indptr: ndarray, count: int) -> ndarray:
    return (indptr[0] != 0) | (indptr[-1] != count) | (indptr[1:] < indptr[:-1]).any()


def check_pointers(indptr: ndarray, runs: int, count: int) -> None:
    if indptr.size != runs + 1:
        raise ValueError(f"indptr must have {runs + 1} elements, not {indptr.size}")
    if are_astray(indptr, count):
        raise ValueError(f"indptr must go from 0 to {count} and never decrease, but is {indptr}")


def are_valid_lines(indices: ndarray, indptr: ndarray, runs: int, extent: int) -> bool:
    """Whether both checks would pass, for one wait."""
    if indptr.size != runs + 1:
        return False
    return not is_any_outside(indices, extent) | are_astray(indptr, indices.size)


def lent_array(which: int, name: str) -> Any:
    """The property through which users read and assign an index array."""

    def assign(matrix: Any, given: ArrayLike) -> None:
        matrix._structure = matrix._structure.replaced(which, as_indices(name, given))

    return property(lambda matrix: matrix._structure.lend(which), assign, doc=f"The {name}.")
