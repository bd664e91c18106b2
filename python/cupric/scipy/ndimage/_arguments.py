"""The arguments that the routines of `ndimage` share."""

import operator
import warnings
from collections.abc import Iterable, Sequence
from typing import Any, TypeAlias

import numpy as np

import cupric as cp
from cupric._core import ndarray
from cupric._limits import bounded, check_nesting
from cupric._typing import ArrayLike

# An array to write into, the dtype of a new one, or None.
Output: TypeAlias = Any
Modes: TypeAlias = str | Sequence[str]


def per_axis(value: Any, count: int) -> list[Any]:
    """Returns `count` values: those of a sequence, or repeats of a single one."""
    value = bounded("the values for each axis", value)
    if isinstance(value, ndarray | np.ndarray):
        value = value.tolist()
    if isinstance(value, str) or not isinstance(value, Iterable):
        return [value] * count
    values = list(value)
    if len(values) != count:
        raise RuntimeError(f"expected a value for each of {count} axes, got {len(values)}")
    if any(isinstance(each, list | tuple) for each in values):
        raise TypeError("expected one value for each axis, got a sequence for one of them")
    return values


def check_axes(axes: Any, ndim: int) -> tuple[int, ...]:
    """Returns distinct axes counted from the first. None stands for all."""
    if axes is None:
        return tuple(range(ndim))
    axes = bounded("the axes", axes)
    given = [operator.index(axis) for axis in (axes if isinstance(axes, Iterable) else [axes])]
    if any(not -ndim <= axis < ndim for axis in given):
        raise ValueError(f"axes {given} are out of range for {ndim} dimensions")
    found = tuple(axis % ndim for axis in given)
    if len(set(found)) < len(found):
        raise ValueError(f"axes must be unique, got {given}")
    return found


def on_host(values: ArrayLike, dtype: Any = None) -> np.ndarray:
    """Returns a few coefficients, such as a footprint, which decide what is launched."""
    check_nesting(values)
    return np.asarray(values.get() if isinstance(values, ndarray) else values, dtype)


def real_input(input: ArrayLike) -> ndarray:
    """Returns `input` as an array, which may not be complex."""
    array = cp.asarray(input)
    if array.dtype.kind == "c":
        raise TypeError(f"this routine takes real input, got {array.dtype}")
    return array


def output_dtype(
    output: Output, default: np.dtype, shape: tuple[int, ...], is_complex: bool = False
) -> np.dtype:
    """Checks `output` against a result's shape, and returns the dtype that the result must have."""
    if output is None:
        return np.promote_types(default, np.complex64) if is_complex else default
    if isinstance(output, np.ndarray):
        raise TypeError("output must be a cupric array or a dtype, got a NumPy array")
    if isinstance(output, ndarray) and output.shape != shape:
        raise RuntimeError(f"output has shape {output.shape}, but the result has {shape}")
    dtype = output.dtype if isinstance(output, ndarray) else np.dtype(output)
    if not is_complex or dtype.kind == "c":
        return dtype
    if not isinstance(output, type | np.dtype):
        raise RuntimeError(f"output must have a complex dtype, got {dtype}")
    warnings.warn(f"promoting the output dtype {dtype} to complex", stacklevel=3)
    return np.promote_types(dtype, np.complex64)


def deliver(result: ndarray, output: Output) -> ndarray:
    """Returns `result`, or `output` overwritten with it if that is an array."""
    if not isinstance(output, ndarray):
        return result
    output[...] = result
    return output
