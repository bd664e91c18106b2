"""Finding and measuring peaks."""

import numpy as np
import pytest
import scipy.signal

from cupric.scipy import signal

from .signal_support import agree, noise, refuse

X, STEPS = noise(500), (noise(500) // 8).astype(int)
EVERYTHING = dict.fromkeys(
    ["height", "threshold", "prominence", "width", "plateau_size"], (None,) * 2
)


@pytest.mark.parametrize(
    "conditions",
    [
        {},
        EVERYTHING,
        {"height": (2, 12), "threshold": 1},
        {"height": noise(500, seed=1), "plateau_size": (1, 2)},
        {"prominence": (1, np.full(500, 30)), "wlen": 8.5},
        {"width": 1.5, "rel_height": 1},
        {"height": 1000, "width": 1, "distance": 2},
    ],
)
def test_conditions(conditions):
    for x in (X, STEPS, X.astype("f4")):
        agree("find_peaks", x, **conditions)


@pytest.mark.parametrize("x", [[], [1], [0, 1, 1], [0, 2, 2, 2, 2, 1], [0, 3, 1, np.nan, 0, 2, 1]])
def test_edges(x):
    agree("find_peaks", np.array(x), **EVERYTHING)


@pytest.mark.parametrize("distance", [1, 4.5, 40, 10**6])
def test_distance(distance):
    agree("find_peaks", X, distance=distance, height=0)


def test_distance_among_falling_peaks():
    t = np.arange(3000)
    agree("find_peaks", t % 2 * (4000 - t), distance=5)


def test_long_walks_pass_whole_blocks():
    x = np.round(9 * np.sin(np.arange(20_000) / 1500) + noise(20_000) / 30).astype("f4")
    x[17_000] = np.nan
    peaks = scipy.signal.find_peaks(x)[0][::40].copy()
    agree("peak_prominences", x, peaks)
    agree("peak_widths", x, peaks, 0.9)


def test_peaks_that_threads_share():
    agree("find_peaks", noise(12_000).cumsum(), wlen=301, **EVERYTHING)


@pytest.mark.gpu
def test_many_peaks():
    agree("find_peaks", noise(1_000_000).cumsum(), distance=20, **EVERYTHING)


def test_given_peaks():
    peaks = np.arange(0, 500, 7)
    agree("peak_prominences", X, peaks, 11)
    agree("peak_widths", X, peaks, 0.7, scipy.signal.peak_prominences(X, peaks))
    with pytest.warns(RuntimeWarning, match="prominence of 0"):
        signal.peak_prominences(X, [0])


def test_bad_input():
    refuse(ValueError, "find_peaks", X.reshape(2, -1))
    refuse(ValueError, "find_peaks", X, distance=0.5)
    refuse(ValueError, "find_peaks", X, height=X[1:])
    refuse(ValueError, "peak_prominences", X, [500])
    refuse(TypeError, "peak_prominences", X, [1.5])
    refuse(ValueError, "peak_prominences", X, [1], wlen=1)
    refuse(ValueError, "peak_widths", X, [1], -1)
    refuse(ValueError, "peak_widths", X, [1], 1, (np.ones(1), np.array([2]), np.array([3])))
    refuse(ValueError, "argrelmax", X, order=0)


@pytest.mark.parametrize("mode", ["clip", "wrap"])
def test_relative_extrema(mode):
    agree("argrelmax", X, mode=mode)
    agree("argrelmin", X.reshape(20, 25), 1, 3, mode)
    agree("argrelextrema", STEPS, np.greater_equal, mode=mode)
