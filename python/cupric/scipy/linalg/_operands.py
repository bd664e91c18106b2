"""What the solvers share: SciPy's rules for their operands, and substitution."""

import functools
import math
import operator
from collections.abc import Callable

import numpy as np

import cupric as cp
from cupric._core import as_operand, ndarray, solve_lower, substitute_on_cpu
from cupric._typing import ArrayLike

# From this many matrices on, one batched elimination beats a library call for each.
_MANY, _LONGEST_BATCHED = 8, 128


def operands(
    name: str, check_finite: bool, *given: ArrayLike, square: bool = True
) -> list[ndarray]:
    """Returns matrices and any right sides in the dtype that LAPACK would work in."""
    arrays = [as_operand(array) for array in given]
    dtype = functools.reduce(np.promote_types, (np.promote_types(x.dtype, "f") for x in arrays))
    arrays = [array.astype(dtype, copy=False) for array in arrays]
    shape = arrays[0].shape
    if len(shape) < 2 or (square and shape[-2] != shape[-1]):
        raise ValueError(f"{name}: expected a {'square ' * square}matrix, but the shape is {shape}")
    if check_finite and not functools.reduce(operator.and_, (cp.isfinite(x).all() for x in arrays)):
        raise ValueError(f"{name}: array must not contain infs or NaNs")
    return arrays


def solved(name: str, a: ndarray, b: ndarray, solve: Callable[[ndarray], ndarray]) -> ndarray:
    """Returns `solve` of `b`, which it gets as matrices that are broadcast to the stack of `a`."""
    columns = b[:, None] if b.ndim == 1 else b
    if columns.ndim < 2 or columns.shape[-2] != a.shape[-1]:
        raise ValueError(f"{name}: shapes {a.shape} and {b.shape} are incompatible")
    if columns.shape[:-2] != a.shape[:-2]:
        stack = np.broadcast_shapes(a.shape[:-2], columns.shape[:-2])
        columns = cp.broadcast_to(columns, stack + columns.shape[-2:])
    x = solve(columns)
    return x[..., 0] if b.ndim == 1 else x


def transposed_as(name: str, a: ndarray, trans: int | str) -> tuple[ndarray, bool]:
    """Returns `a`, its transpose or its adjoint, and whether its triangles changed places."""
    if trans not in (0, 1, 2, "N", "T", "C"):
        raise ValueError(f"{name}: trans must be 0, 1, 2, 'N', 'T' or 'C', not {trans!r}")
    if trans in (0, "N"):
        return a, False
    return (a.mT if trans in (1, "T") else adjoint(a)), True


def adjoint(a: ndarray) -> ndarray:
    return a.conj().mT if a.dtype.kind == "c" else a.mT


def heights(a: ndarray) -> ndarray:
    """Returns how far each element of a matrix like `a` lies above the diagonal."""
    rows, columns = (cp.arange(n, device=a.device) for n in a.shape[-2:])
    return columns - rows[:, None]


def substitute(a: ndarray, b: ndarray, lower: bool, unit_diagonal: bool = False) -> ndarray:
    """Solves with one triangle of `a`, whose stack can be broadcast to that of `b`."""
    if (x := substitute_on_cpu(a, b, bool(lower), bool(unit_diagonal))) is not None:
        return x
    if unit_diagonal:
        a = cp.where(heights(a) == 0, 1, a)
    if a.shape[:-2] != b.shape[:-2]:
        a = cp.broadcast_to(a, b.shape[:-2] + a.shape[-2:])
    # Reversing the rows and columns swaps the triangles. Eliminating an upper one pivots nothing.
    is_batched = math.prod(a.shape[:-2]) >= _MANY and a.shape[-1] <= _LONGEST_BATCHED
    reverses = bool(lower) == is_batched
    if reverses:
        a, b = a[..., ::-1, ::-1], b[..., ::-1, :]
    x = cp.linalg.solve(cp.triu(a), b) if is_batched else solve_lower(a, b)
    return x[..., ::-1, :].copy(order="K") if reverses else x
