"""Matrices of special forms."""

import math
import operator
from typing import Any, Literal

import numpy as np

import cupric as cp
from cupric import _core
from cupric._core import as_operand, ndarray
from cupric._typing import ArrayLike, DTypeLike

__all__ = [
    "bandwidth",
    "block_diag",
    "circulant",
    "companion",
    "convolution_matrix",
    "dft",
    "fiedler",
    "fiedler_companion",
    "hadamard",
    "hankel",
    "helmert",
    "hilbert",
    "khatri_rao",
    "leslie",
    "toeplitz",
]


def toeplitz(c: ArrayLike, r: ArrayLike | None = None) -> ndarray:
    """Returns the matrix with constant diagonals, first column `c` and first row `r`."""
    c = cp.atleast_1d(c)
    r = c.conj() if r is None else cp.atleast_1d(r)
    return _shifted(_joined(c[..., ::-1], r[..., 1:]), c.shape[-1], r.shape[-1], falls=True)


def circulant(c: ArrayLike) -> ndarray:
    """Returns the matrix whose columns are `c` rolled down by one place after another."""
    backwards = cp.atleast_1d(c)[..., ::-1]
    n = backwards.shape[-1]
    return _shifted(_joined(backwards, backwards), n, n, falls=True)


def hankel(c: ArrayLike, r: ArrayLike | None = None) -> ndarray:
    """Returns the matrix with constant antidiagonals, first column `c` and last row `r`."""
    c = as_operand(c).ravel()
    r = cp.zeros_like(c) if r is None else as_operand(r).ravel()
    return _shifted(_joined(c, r[1:]), c.size, r.size, falls=False)


def convolution_matrix(
    a: ArrayLike, n: int, mode: Literal["full", "valid", "same"] = "full"
) -> ndarray:
    """Returns the matrix whose product with a vector `v` of `n` is `convolve(a, v, mode)`."""
    a = _vectors("convolution_matrix", a, 1)
    n, taps = _side("convolution_matrix", n), a.shape[-1]
    rows = {"full": n + taps - 1, "same": max(n, taps), "valid": abs(n - taps) + 1}.get(mode)
    if rows is None:
        raise ValueError(f"convolution_matrix: mode {mode!r} is not 'full', 'valid' or 'same'")
    start = (n + taps - 1 - rows) // 2
    values = cp.zeros((*a.shape[:-1], taps + 2 * n - 2), a.dtype, device=a.device)
    values[..., n - 1 : n - 1 + taps] = a
    return _shifted(values[..., start : start + rows + n - 1][..., ::-1], rows, n, falls=True)


def companion(a: ArrayLike) -> ndarray:
    """Returns the companion matrix of the polynomial with coefficients `a`, the highest first."""
    row = _monic("companion", _vectors("companion", a, 2))
    i, j = _grid(row.shape[-1], row.device)
    return cp.where(i == 0, row[..., None, :], i == j + 1)


def fiedler_companion(a: ArrayLike) -> ndarray:
    """Returns Fiedler's companion matrix, with five diagonals, of the polynomial `a`."""
    a = cp.atleast_1d(a)
    if a.shape[-1] < 2:
        return cp.empty((*a.shape[:-1], 0), a.dtype, device=a.device)
    row = _monic("fiedler_companion", a)
    i, j = _grid(row.shape[-1], row.device)
    is_even = i % 2 == 0
    has_term = is_even & (abs(i - j) == 1) | (i == 0) & (j == 0)
    has_one = cp.where(is_even, j == i + 2, j == cp.maximum(i - 2, 0))
    return cp.where(has_term, cp.where(j > i, row[..., None, :], row[..., None]), has_one)


def fiedler(a: ArrayLike) -> ndarray:
    """Returns the matrix of the distances `abs(a[i] - a[j])`."""
    a = cp.atleast_1d(a)
    if a.size == 0:
        return cp.empty(0, device=a.device)
    distances = abs(a[..., None] - a[..., None, :])
    return distances.astype(np.float64) if a.size == 1 else distances


def leslie(f: ArrayLike, s: ArrayLike) -> ndarray:
    """Returns the matrix with fecundities `f` in its first row, and survivals `s` below."""
    f, s = _vectors("leslie", f, 2), cp.atleast_1d(s)
    if f.shape[-1] != s.shape[-1] + 1:
        raise ValueError(f"leslie: s must be one shorter than f, not {s.shape} beside {f.shape}")
    n, f = f.shape[-1], f.astype(np.promote_types(f.dtype, s.dtype), copy=False)
    if f.shape[:-1] != s.shape[:-1]:
        f = cp.broadcast_to(f, (*np.broadcast_shapes(f.shape[:-1], s.shape[:-1]), n))
    none = [[0, 0]] * f.ndim
    flat = _core.pad(f, [*none[1:], [0, n * n - n]], "constant", none)
    flat[..., n :: n + 1] = s
    return flat.reshape(*f.shape, n)


def hadamard(n: int, dtype: DTypeLike = int) -> ndarray:
    """Returns Sylvester's Hadamard matrix, whose side `n` is a power of two."""
    return _core.hadamard(_side("hadamard", n), dtype)


def helmert(n: int, full: bool = False) -> ndarray:
    """Returns Helmert's orthogonal matrix, without its constant first row unless `full`."""
    i, j = _grid(_side("helmert", n))
    i = i if full else i[1:]
    contrasts = cp.where(j < i, 1, cp.where(j == i, -i, 0)) / cp.sqrt(i * (i + 1))
    return cp.where(i == 0, 1 / math.sqrt(n), contrasts)


def hilbert(n: int) -> ndarray:
    """Returns the matrix of `1 / (i + j + 1)`."""
    i, j = _grid(n)
    return 1 / (i + j + 1)


def dft(n: int, scale: Literal["sqrtn", "n"] | None = None) -> ndarray:
    """Returns the matrix of the Fourier transform of `n` points, divided by `scale`."""
    if scale not in (None, "sqrtn", "n"):
        raise ValueError(f"dft: scale must be None, 'sqrtn' or 'n', not {scale!r}")
    i, j = _grid(n)
    n = max(n, 1)
    divisor = {None: 1, "sqrtn": math.sqrt(n), "n": n}[scale]
    return cp.take(cp.exp(j * (-2j * math.pi / n)) / divisor, i * j % n, mode="clip")


def block_diag(*arrs: ArrayLike) -> ndarray:
    """Returns the matrix with these blocks along its diagonal, and zeros elsewhere."""
    blocks = [cp.atleast_2d(block) for block in arrs or [np.empty(0)]]
    stack = np.broadcast_shapes(*(block.shape[:-2] for block in blocks))
    sides = [sum(block.shape[axis] for block in blocks) for axis in (-2, -1)]
    result = cp.zeros((*stack, *sides), cp.result_type(*blocks), device=blocks[0].device)
    rest = result
    for block in blocks:
        rows, columns = block.shape[-2:]
        rest[..., :rows, :columns] = block
        rest = rest[..., rows:, columns:]
    return result


def khatri_rao(a: ArrayLike, b: ArrayLike) -> ndarray:
    """Returns the Kronecker product of each column of `a` with the same column of `b`."""
    a, b = as_operand(a), as_operand(b)
    if min(a.ndim, b.ndim) < 2 or a.shape[-1] != b.shape[-1]:
        raise ValueError(f"khatri_rao: {a.shape} and {b.shape} are not matrices of equal widths")
    products = cp.multiply(a[..., None, :], b[..., None, :, :], order="C")
    return products.reshape(*products.shape[:-3], a.shape[-2] * b.shape[-2], a.shape[-1])


def bandwidth(a: ArrayLike) -> tuple[Any, Any]:
    """Returns how many diagonals below and above the main one reach the last that is not zero.

    They are Python's integers for one matrix, and arrays for a stack.
    """
    a = as_operand(a)
    if a.ndim < 2:
        raise ValueError(f"bandwidth: expected a matrix, but the shape is {a.shape}")
    side = max(a.shape[-2:])
    indices = cp.arange(side, dtype=np.int16 if side < 2**15 else np.int64, device=a.device)
    if _core.is_on_cpu(a):
        # The CPU would count narrow integers anew for each row.
        cp.eval(indices)
    heights = cp.where(a != 0, indices[: a.shape[-1]] - indices[: a.shape[-2], None], 0)
    # The diagonal has the height zero, unless there is none.
    initial: dict[str, Any] = {} if a.size else {"initial": 0}
    least, above = heights.min((-2, -1), **initial), heights.max((-2, -1), **initial)
    return (-int(least), int(above)) if a.ndim == 2 else (-least.astype(int), above.astype(int))


def _grid(n: int, device: Any = None) -> tuple[ndarray, ndarray]:
    indices = cp.arange(operator.index(n), device=device)
    return indices[:, None], indices


def _side(name: str, n: int) -> int:
    if operator.index(n) < 1:
        raise ValueError(f"{name}: n must be a positive integer, not {n}")
    return n


def _vectors(name: str, a: ArrayLike, least: int) -> ndarray:
    vectors = cp.atleast_1d(a)
    if vectors.shape[-1] < least:
        raise ValueError(f"{name}: the length must be at least {least}, not {vectors.shape[-1]}")
    return vectors


def _monic(name: str, a: ndarray) -> ndarray:
    """Returns the negated lower coefficients of the polynomial over its leading one."""
    if not a[..., 0].all():
        raise ValueError(f"{name}: the leading coefficient must not be zero")
    return -(a[..., 1:] / a[..., :1])


def _joined(first: ndarray, second: ndarray) -> ndarray:
    if first.shape[:-1] != second.shape[:-1]:
        stack = np.broadcast_shapes(first.shape[:-1], second.shape[:-1])
        first, second = (cp.broadcast_to(x, stack + x.shape[-1:]) for x in (first, second))
    return cp.concatenate([first, second], -1)


def _shifted(values: ndarray, rows: int, columns: int, falls: bool) -> ndarray:
    """Returns rows that are successive windows on `values`, in reverse order if `falls`."""
    if rows == 0 or columns == 0:
        return cp.empty((*values.shape[:-1], rows, columns), values.dtype, device=values.device)
    windows = cp.lib.stride_tricks.sliding_window_view(values, columns, -1)[..., :rows, :]
    return (windows[..., ::-1, :] if falls else windows).copy()
