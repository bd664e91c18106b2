"""Banded linear systems, solved by block cyclic reduction, or on a CPU row after row."""

import math
from typing import Any

import cupric as cp
from cupric._core import solve_band, solve_tridiagonal

from ._common import rows

_LARGEST_DENSE = 256
_DOMINANT_STEPS = 7


def by_rotations(columns: Any, entries: Any, right: Any, width: int) -> Any:
    """The least-squares solution for a matrix of right sides; None unless the device is a CPU."""
    solution = solve_band(columns, entries, cp.ascontiguousarray(right).view(float), width)
    return None if solution is None else solution.view(right.dtype)


def solve_banded(columns: Any, entries: Any, right: Any) -> Any:
    """Solves the system whose row `i` has `entries[i]` in `columns[i]`, near the diagonal.

    Pivots are chosen only within a block, which suits the totally positive matrices of splines.
    """
    n, flat = len(right), right.reshape(len(right), -1)
    if right.device.name == "cpu":
        # Rotations mix the rows, so those need one scale.
        scale = abs(entries).max(axis=1, keepdims=True, initial=math.ulp(0))
        if (solution := by_rotations(columns, entries / scale, flat / scale, n)) is not None:
            return solution.reshape(right.shape)
    row = cp.arange(n)[:, None]
    if n <= _LARGEST_DENSE:
        matrix = cp.zeros((n, n))
        cp.add.at(matrix, (row, columns), entries)
        return cp.linalg.solve(matrix, flat).reshape(right.shape)
    columns = cp.where(entries == 0, row, columns)
    size = max(int(abs(columns - row).max()), 1)
    count = -(-n // size)
    band = cp.zeros((count * size, 3 * size))
    cp.add.at(band, (row, columns - (row // size - 1) * size), entries)
    spare = cp.arange(n, count * size)
    band[spare, size + spare % size] = 1
    below, diagonal, above = cp.split(band.reshape(count, size, -1), 3, axis=2)
    flat = cp.pad(flat, ((0, len(spare)), (0, 0))).reshape(count, size, -1)
    solution = _reduce(below, diagonal, above, flat)
    return solution.reshape(count * size, -1)[:n].reshape(right.shape)


def solve_cyclic(columns: Any, entries: Any, right: Any) -> Any:
    """As `solve_banded`, for a band that wraps around. Folding the ring flat makes it plain."""
    n = len(right)
    index = cp.arange(n)
    place = cp.minimum(2 * index, 2 * (n - index) - 1)
    source = cp.where(index % 2, n - 1 - index // 2, index // 2)
    folded = (rows(part, source) for part in (rows(place, columns % n), entries, right))
    return rows(solve_banded(*folded), place)


def solve_dominant(below: Any, above: Any, right: Any) -> Any:
    """Solves a tridiagonal system with a unit diagonal and the dominance of a cubic spline's.

    Each step of parallel cyclic reduction squares the coupling, which starts at about a half.
    """
    if right.device.name == "cpu":
        parts = right[..., None].view(float)
        if (solution := solve_tridiagonal(below, above, parts)) is not None:
            return solution.view(right.dtype)[..., 0]
    index = cp.arange(len(right))
    for step in range(min(len(right).bit_length(), _DOMINANT_STEPS)):
        before, after = index - (1 << step), index + (1 << step)
        scale = 1 / (1 - below * rows(above, before) - above * rows(below, after))
        below, above, right = (
            -below * rows(below, before) * scale,
            -above * rows(above, after) * scale,
            (right - below * rows(right, before) - above * rows(right, after)) * scale,
        )
        del before, after, scale
        cp.eval(below, above, right)
    return right


def _product(a: Any, b: Any) -> Any:
    return sum(a[:, :, i, None] * b[:, None, i] for i in range(a.shape[2]))


def _quotient(a: Any, b: Any) -> Any:
    return b / a if a.shape[1] == 1 else cp.linalg.solve(a, b)


def _reduce(below: Any, diagonal: Any, above: Any, right: Any) -> Any:
    """Eliminates the odd blocks of a block tridiagonal system, and recurses on the even ones."""
    if len(right) == 1:
        return _quotient(diagonal, right)
    evens, odds = (len(right) + 1) // 2, len(right) // 2
    low, high, known = (_quotient(diagonal[1::2], part[1::2]) for part in (below, above, right))

    def from_before(part: Any) -> Any:
        return _product(below[::2], cp.pad(part, ((1, 0), (0, 0), (0, 0)))[:evens])

    def from_after(part: Any) -> Any:
        return _product(above[::2], cp.pad(part, ((0, 1), (0, 0), (0, 0)))[:evens])

    even = _reduce(
        -from_before(low),
        diagonal[::2] - from_before(high) - from_after(low),
        -from_after(high),
        right[::2] - from_before(known) - from_after(known),
    )
    solution = cp.empty(right.shape, right.dtype)
    solution[::2] = even
    following = rows(even, cp.arange(1, odds + 1))
    solution[1::2] = known - _product(low, even[:odds]) - _product(high, following)
    return solution
