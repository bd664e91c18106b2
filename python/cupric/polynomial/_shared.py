"""What the two orders of coefficients have in common."""

import warnings
from typing import Any, NamedTuple

import numpy as np

from cupric._core import convolve, ndarray, poly_powers, sqrt, where
from cupric._creation import ones
from cupric._operands import inexact
from cupric._typing import ArrayLike
from cupric.linalg import eigvals, lstsq

# Past this degree, repeated squaring loses more of a double's digits than a running product does.
_MOST_SQUARED = 7


def powers(x: ndarray, degree: int) -> ndarray:
    """The powers of `x` from 0 to `degree`, along a new first axis."""
    if degree <= _MOST_SQUARED or x.dtype.char not in "dD":
        return poly_powers(x, degree)
    result = ones((degree + 1, *x.shape), x.dtype)
    result[1:] = x
    return result.cumprod(0)


def whole_power(coefficients: ndarray, exponent: int) -> ndarray:
    """A polynomial to a power, by repeated squaring."""
    # Room for the result is asked for first, so that an absurd power is refused at once.
    result = ones((len(coefficients) - 1) * exponent + 1, coefficients.dtype)[:1]
    for bit in f"{exponent:b}":
        result = convolve(result, result, "full")
        if bit == "1":
            result = convolve(result, coefficients, "full")
    return result


def eigenvalues(companion: ndarray) -> ndarray:
    """The roots that a companion matrix stands for, as real numbers if it and they all are."""
    roots = eigvals(companion)
    is_real = companion.dtype.kind != "c" and not roots.imag.any()
    return roots.real.copy() if is_real else roots


class Fit(NamedTuple):
    coefficients: ndarray
    residuals: ndarray
    rank: Any
    singular_values: ndarray
    rcond: Any
    design: ndarray
    """The weighted matrix of powers, with columns of unit length."""
    lengths: ndarray
    """What its columns were divided by."""


def fit(
    x: ArrayLike, y: ArrayLike, degree: int, terms: Any, rcond: Any, w: ArrayLike, least: Any
) -> Fit:
    """The least-squares coefficients of the `terms`, a subscript of the powers up to `degree`.

    The powers are taken in at least the precision of the dtype `least`.
    """
    x, y = inexact(x), inexact(y)
    if x.ndim != 1 or x.size == 0 or y.ndim not in (1, 2) or len(y) != len(x):
        raise TypeError(
            f"polyfit: x must be a non-empty vector, and y have an element or a row for each of "
            f"its own, but their shapes are {x.shape} and {y.shape}"
        )
    rcond = len(x) * np.finfo(x.dtype).eps if rcond is None else rcond
    rows = powers(x.astype(np.result_type(x.dtype, least)), degree)[terms]
    if w is not None:
        w = inexact(w)
        if w.shape != x.shape:
            raise TypeError(f"polyfit: w has shape {w.shape}, but x has shape {x.shape}")
        rows, y = rows * w, (y.T * w).T
    # Powers differ widely in size, so the system is far better conditioned once they are scaled.
    lengths = sqrt((abs(rows) ** 2).sum(1))
    lengths = where(lengths == 0, 1, lengths)
    design = rows.T / lengths
    solution, residuals, rank, singular_values = lstsq(design, y, rcond)
    return Fit((solution.T / lengths).T, residuals, rank, singular_values, rcond, design, lengths)


def warn_if_deficient(found: Fit) -> None:
    if found.rank != len(found.lengths):
        warnings.warn("The fit may be poorly conditioned", np.exceptions.RankWarning, stacklevel=3)
