"""Norms and powers of sparse matrices."""

import math
import operator
from typing import Any

import cupric as cp
from cupric import ndarray
from cupric.scipy import sparse
from cupric.scipy.sparse.linalg._eigen import svds
from cupric.scipy.sparse.linalg._system import working_dtype


def norm(x: Any, ord: Any = None, axis: Any = None) -> ndarray:
    """Returns a matrix norm, or with one `axis` the vector norms along it."""
    if not sparse.issparse(x):
        raise TypeError(f"norm: a {type(x).__name__} is not sparse; use cupric.linalg.norm")
    axes = (0, 1) if axis is None else axis if isinstance(axis, tuple) else (axis,)
    distinct = {operator.index(each) % 2 for each in axes}
    if not axes or len(distinct) < len(axes) or not all(-2 <= each < 2 for each in axes):
        raise ValueError(f"norm: invalid axis {axis!r} for a matrix of shape {x.shape}")
    x = (x if x.format in ("csr", "csc") else x.tocsr()).astype(working_dtype(x.dtype), copy=False)
    if not x.has_canonical_format:
        x = x.copy()
        x.sum_duplicates()
    if len(axes) == 1:
        return _vector_norms(x, ord, axes[0] % 2)
    if ord in (None, "f", "fro"):
        is_real = x.dtype.kind == "f"
        return cp.sqrt(x.data.dot(x.data)) if is_real else cp.linalg.norm(x.data)
    if ord == 2:
        return svds(x, 1, return_singular_vectors=False)[0] if min(x.shape) > 1 else norm(x)
    if ord == -2:
        raise NotImplementedError("norm: the order -2 is not supported for sparse matrices")
    if ord not in (1, -1, math.inf, -math.inf):
        raise ValueError(f"norm: invalid order {ord!r} for a matrix")
    sums = _vector_norms(x, 1, axes[abs(ord) != 1] % 2)
    return sums.max() if ord > 0 else sums.min()


def _vector_norms(x: Any, order: Any, axis: int) -> ndarray:
    if isinstance(order, str):
        raise ValueError(f"norm: invalid order {order!r} for vectors")
    order = 2 if order is None else order
    if order == 1 and x.ndim == 2:
        ones = cp.ones(x.shape[axis], cp.finfo(x.dtype).dtype)
        return (x if axis else x.T)._times_wide(ones, of_sizes=True)
    if 0 < order < math.inf:
        powers = abs(x) if order == 1 else abs(x).power(order)
        return powers.sum(axis=axis).ravel() ** (1 / order)
    entries, count = x.tocoo(), x.shape[1 - axis]
    lines, sizes = entries.row if axis else entries.col, abs(entries.data)

    def fold(ufunc: Any, values: ndarray, initial: float = 0) -> ndarray:
        result = cp.full(count, initial, values.dtype)
        ufunc.at(result, lines, values)
        return result

    if order == math.inf:
        return fold(cp.maximum, sizes)
    nonzero = fold(cp.add, (sizes != 0).astype("int64"))
    if order == 0:
        return nonzero
    if order == -math.inf:
        stored = fold(cp.minimum, sizes, math.inf)
    else:
        stored = fold(cp.add, sizes**order) ** (1 / order)
    return cp.where(nonzero < x.shape[axis], 0, stored)


def matrix_power(A: Any, power: int) -> Any:
    """Multiplies a square sparse matrix by itself, by repeated squaring."""
    size, columns = A.shape
    if size != columns:
        raise TypeError(f"matrix_power: a sparse matrix of shape {A.shape} is not square")
    if not hasattr(power, "__index__") or power < 0:
        raise ValueError(f"matrix_power: the exponent must be an integer >= 0, not {power!r}")
    if power == 0:
        starts = cp.arange(size + 1)
        return sparse.csr_array((cp.ones(size, A.dtype), starts[:-1].copy(), starts), shape=A.shape)
    if power == 1:
        return A.copy()
    half = matrix_power(A, power // 2)
    return A @ half @ half if power % 2 else half @ half
