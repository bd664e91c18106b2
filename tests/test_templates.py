"""Each schedule of each kernel template, on the smallest input that reaches it.

`python -m tests.stress sanitize --quick` runs these under NVIDIA's checkers. Extents are odd, so
that every tile has a ragged end.
"""

import numpy as np
import pytest
import scipy.ndimage

import cupric as cp
from cupric import profiler
from cupric.scipy import ndimage
from tests.support import check

# Past the size up to which one general kernel serves.
LARGE = 40_003
WIDE = (131, 259)

# A statement, the shape and dtype of its `x`, and how the name of a kernel that it needs starts.
CASES = [
    ("x * 2 + 1", 1001, "f4", "map"),
    ("x * 2 + 1", LARGE, "f4", "map"),
    ("x[1:] + x[:-1]", LARGE, "i1", "map"),
    ("x + x[::-1]", LARGE, "c16", "map"),
    ("x.T + xp.zeros(x.T.shape, x.dtype)", WIDE, "f4", "map"),
    ("x[:, ::2] * x[0, ::2]", WIDE, "f2", "map"),
    ("xp.stack([x, x[::-1], x + 1], -1)", 70_001, "i2", "map"),
    ("xp.stack([x.T + k for k in range(9)], -1)", (259, 257), "f8", "map"),
    ("x.sum()", 1001, "f8", "sum"),
    ("x.sum()", 300_007, "f4", "sum"),
    ("x.sum(0)", WIDE, "f4", "sum"),
    ("x.sum(1)", WIDE, "i1", "sum"),
    ("x.sum(1)", (3001, 11), "c8", "sum"),
    ("x.max(0)", (9001, 3), "f2", "max"),
    ("x.sum(1)", (67, 131, 3), "f4", "sum"),
    ("x.argmax()", LARGE, "i4", "argmax"),
    ("x.argmin(1)", (7, 31, 101), "f8", "argmin"),
    ("x.var(1)", (5, 9001), "f8", "var"),
    ("x.argmin(1)", (131, 272), "u1", "argmin"),
    ("x - x.max(1, keepdims=True) * x.min(1, keepdims=True)", (523, 517), "f4", "maximum_minimum"),
    ("(x - x.max(1, keepdims=True)).sum(1)", (20_003, 14), "i8", "maximum_sum"),
    ("x.cumsum()", 1001, "f8", "scan"),
    ("x.cumsum()", 300_007, "f4", "scan"),
    ("x.cumsum(0)", WIDE, "i8", "scan"),
    ("x.cumsum(1)", WIDE, "f4", "scan"),
    ("x.cumsum(1)", (9001, 3), "i4", "scan"),
    ("x.cumsum(0)", (9001, 3), "c16", "scan"),
    ("x.cumsum(0)", (7, 1001), "f4", "scan"),
    ("x[x > 9]", 1001, "f8", "compact"),
    ("x[x > 9]", 300_007, "i1", "compact"),
    ("xp.nonzero(x.T > 50)", WIDE, "f4", "compact"),
    ("xp.bincount(x)", 1001, "i8", "tally"),
    ("xp.bincount(x)", 70_001, "u1", "tally"),
    ("xp.bincount(x * 997)", LARGE, "i4", "tally"),
    ("xp.bincount(x, x * 0.5)", LARGE, "i4", "tally"),
    ("xp.bincount(x * 997, x * 0.5)", LARGE, "i8", "tally"),
    ("xp.concatenate([x[k:] for k in range(40)])", 1001, "i1", "join"),
    ("xp.concatenate([x[:, k:] for k in range(40)], 1)", (31, 67), "f8", "join"),
    ("xp.sort(x)", (301, 13), "f4", "sort short rows"),
    ("xp.argsort(x, kind='stable')", (67, 61), "f8", "sort short rows"),
    ("xp.sort(x)", (3, 301), "i2", "sort rows"),
    ("xp.sort(x)", 12_001, "f4", "sort rows"),
    ("xp.argsort(x, kind='stable')", (2, 3001), "f8", "sort rows"),
    ("xp.sort(x)", LARGE, "f4", "sort sweep"),
    ("xp.sort(x)", (2, 14_001), "u1", "sort histogram"),
    ("xp.argsort(x, kind='stable')", 14_001, "i8", "sort sweep"),
    ("xp.partition(x, 77)[77]", 20_001, "i4", "sort sweep"),
    ("xp.median(x, 1)", (3, 1000), "f4", "select in rows"),
    ("xp.median(x)", 5001, "f8", "select in rows"),
    ("xp.median(x)", LARGE + 1, "f4", "select in long rows"),
    ("x[x]", LARGE, "i4", "map"),
    ("x[x[0]]", WIDE, "u1", "map"),
    ("xp.searchsorted(xp.arange(101), x)", LARGE, "i8", "map"),
    ("x.__setitem__(x[::3] + 0, x[1::3][:333].sum())", 1001, "i8", "map"),
    ("x.__setitem__(x[::2] + 0, xp.arange(20_002))", LARGE, "i8", "map"),
    ("x.__setitem__(x > 9, x[x > 9] + 1)", WIDE, "f4", "compact"),
    ("xp.add.at(x, x + 0, 1)", LARGE, "i4", "map"),
    ("xp.subtract.reduce(x, 1)", (301, 13), "i4", "fold"),
    ("nd.correlate1d(x, [1, 2, 3])", WIDE, "f4", "stencil"),
    ("nd.correlate1d(x, np.ones(15), 0, mode='wrap')", (67, 131), "f8", "stencil"),
    ("nd.correlate(x, np.ones((3, 5)), mode='constant')", (67, 131), "f4", "stencil"),
    ("nd.maximum_filter(x, 3)", (11, 13, 37), "u1", "stencil"),
    ("nd.median_filter(x, 3)", (37, 67), "i2", "stencil"),
]


@pytest.mark.parametrize(("statement", "shape", "dtype", "kernel"), CASES, ids=str)
def test_schedule(statement, shape, dtype, kernel):
    def body(xp, x):
        nd = ndimage if xp is cp else scipy.ndimage
        return eval(statement, {"xp": xp, "x": x, "np": np, "nd": nd})

    # Whole numbers with these totals add up exactly.
    x = np.random.default_rng(0).integers(0, 100, shape).astype(dtype)
    x = x if "sum" not in statement or x.dtype.kind == "i" else (x.real % 7).astype(dtype)
    with profiler.trace() as trace:
        check(body, x, raises=False, ulps=4)
    if cp.device_name() != "cpu":
        names = [span.name for span in trace.spans]
        assert any(name.startswith(kernel) for name in names), names
