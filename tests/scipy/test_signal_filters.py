"""Recursive filters, convolution, resampling, smoothing and splines, against SciPy."""

import numpy as np
import pytest
import scipy.signal as reference

import cupric as cp
from cupric.scipy import signal

from .signal_support import noise

B, A = reference.butter(4, 0.2)
SOS = reference.ellip(6, 0.5, 60, 0.1, output="sos")
MODES = ["full", "same", "valid"]


def agree(name, *args, within=None, **options):
    """Errors are relative to the largest element."""
    expected = getattr(reference, name)(*args, **options)
    moved = [cp.asarray(arg) if isinstance(arg, np.ndarray) else arg for arg in args]
    actual = getattr(signal, name)(*moved, **options)
    pairs = zip(actual, expected, strict=True) if type(expected) is tuple else [(actual, expected)]
    for got, wanted in pairs:
        assert (got.shape, got.dtype) == (wanted.shape, wanted.dtype)
        share = within or (1e-4 if wanted.dtype.char in "fF" else 1e-11)
        scale = np.abs(np.nan_to_num(wanted * 1.0)).max(initial=1)
        np.testing.assert_allclose(got.get(), wanted, rtol=0, atol=share * scale)


@pytest.mark.parametrize("dtype", "fdD")
@pytest.mark.parametrize("shape, axis", [(7, 0), (5003, 0), ((3, 700, 2), 1), ((600, 9), 0)])
def test_recursive_filters_with_states(dtype, shape, axis):
    x, states = noise(shape, dtype), np.array(shape, ndmin=1)
    real = x.real.dtype
    agree("lfilter", B.astype(real), A.astype(real), x, axis)
    states[axis] = 4
    agree("lfilter", B * 2, A * 2, x, axis, noise(states, dtype))
    states[axis] = 2
    agree("sosfilt", SOS.astype(real), x, axis, noise((3, *states), dtype))


@pytest.mark.parametrize("nb, na", [(1, 1), (9, 1), (50, 3), (3, 40), (60, 40)])
@pytest.mark.parametrize("n", [5, 130])
def test_long_polynomials(nb, na, n):
    a = np.r_[2, noise(na - 1) / 500]
    agree("lfilter", noise(nb), a, noise((2, n, 3)), 1, noise((2, max(na, nb) - 1, 3)))


def test_complex_coefficients_many_sections_and_views():
    agree("lfilter", [1, 2j], [1, -0.7 - 0.7j], noise(3000))
    agree("sosfilt", reference.butter(22, 0.3, output="sos"), noise(900), -1, noise((11, 2)))
    x = noise((4, 2000))
    got = signal.sosfilt(SOS, cp.asarray(x)[::2, ::-3])
    np.testing.assert_allclose(got.get(), reference.sosfilt(SOS, x[::2, ::-3]), atol=1e-10)


@pytest.mark.parametrize("order, cutoff", [(8, 0.05), (6, 0.01), (12, 0.1), (10, 0.02)])
def test_ill_conditioned_filters_are_as_accurate_as_serial_ones(order, cutoff):
    (b, a), x = reference.butter(order, cutoff), noise(20_000)
    exact = reference.lfilter(b, a, x.astype(np.longdouble))
    serial = abs(reference.lfilter(b, a, x) - exact).max()
    assert abs(signal.lfilter(b, a, x).get() - exact).max() < 5 * serial


def test_unstable_filters_and_nans():
    x = np.zeros(4000)
    x[-5] = 1
    agree("lfilter", [1.0], [1, -2], x)
    agree("lfilter", [1.0], [1, -1], noise(4000))
    x[1000] = np.nan
    agree("lfilter", B, A, x)


@pytest.mark.gpu
def test_long_signals():
    agree("sosfilt", SOS, noise(6_000_001))
    agree("lfilter", B, A, noise((70_000, 40)))


@pytest.mark.parametrize("padtype", ["odd", "even", "constant", None])
def test_both_directions(padtype):
    agree("filtfilt", B, A, noise((90, 3)), 0, padtype)
    agree("sosfiltfilt", SOS, noise((3, 90)), -1, padtype)


def test_states_and_their_uses():
    agree("filtfilt", B, A, noise((2, 200)), method="gust", within=1e-8)
    agree("filtfilt", B, A, noise(300), method="gust", irlen=100, within=1e-8)
    agree("lfilter_zi", B, A)
    agree("sosfilt_zi", SOS)
    agree("lfiltic", B, 2 * A, noise(3), noise(6))
    agree("deconvolve", noise(12), np.array([3.0, 1, 1]))


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize(
    "shapes, dtype",
    [
        ((30, 4), "d"),
        ((5, 12), "D"),
        (((9, 8), (3, 4)), "f"),
        (((2, 3), (6, 5)), "D"),
        (((9, 8), (4, 3)), "q"),
        (((5, 6, 7), (2, 3, 1)), "d"),
    ],
)
def test_convolve(mode, shapes, dtype):
    a, b = noise(shapes[0], dtype), noise(shapes[1], dtype, 1)
    for method in ("direct", "fft"):
        agree("convolve", a, b, mode, method)
        agree("correlate", a, b, mode, method)


@pytest.mark.parametrize("mode", MODES)
def test_fourier_convolution(mode):
    agree("fftconvolve", noise(700), noise(900), mode)
    agree("fftconvolve", noise((1, 20)), noise((3, 6)), mode, 1)
    agree("oaconvolve", noise((4, 20), "f"), noise((1, 6), "f"), mode, axes=-1)
    for lengths in [(4, 4), (4, 5), (5, 4), (3, 5), (5, 2)]:
        agree("correlation_lags", *lengths, mode)


def test_blocks_and_the_choice_of_method():
    a, b = noise(270_000, "f"), noise(600, "f")
    agree("oaconvolve", a, b, "same")
    assert [signal.choose_conv_method(a, taps) for taps in (b, b[:9])] == ["fft", "direct"]


def test_a_weight_of_zero_hides_no_nan():
    image = np.ones((4, 4))
    image[1, 2] = np.nan
    assert int(cp.isnan(signal.convolve2d(image, np.eye(2), "same")).sum()) == 4


def test_direct_sums_keep_tiny_weights_and_large_integers():
    got = signal.convolve2d(np.ones((3, 3)), np.full((2, 2), 1e-30), "valid")
    np.testing.assert_allclose(got.get(), np.full((2, 2), 4e-30))
    assert signal.convolve([[2**60 + 1, 2]], [[1, 1]], "valid").item() == 2**60 + 3


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("boundary", ["fill", "wrap", "symm"])
def test_planar(mode, boundary):
    for dtype in "di":
        agree("convolve2d", noise((7, 8), dtype), noise((3, 4), dtype), mode, boundary, 2)
        agree("correlate2d", noise((7, 8), dtype), noise((3, 4), dtype), mode, boundary, 2)
    agree("correlate2d", noise((2, 3)), noise((3, 4)), mode, boundary)


@pytest.mark.parametrize(
    "mode", "constant symmetric reflect edge wrap smooth line antireflect antisymmetric".split()
)
def test_upfirdn(mode):
    agree("upfirdn", noise(11), noise((9, 2)), 3, 2, 0, mode, 1.5)


@pytest.mark.parametrize("dtype", "fD")
def test_upfirdn_of_long_lines(dtype):
    x = noise((3, 1300), dtype)
    for taps, up, down in [(31, 1, 1), (2, 5, 1), (31, 2, 3), (1500, 1, 7), (64, 6, 4), (9, 2, 13)]:
        agree("upfirdn", noise(taps, dtype), x, up, down)
    lines = cp.asarray(x)[::-2, 5:]
    expected = reference.resample_poly(x[::-2, 5:], 3, 2, 1)
    np.testing.assert_allclose(signal.resample_poly(lines, 3, 2, 1).get(), expected, atol=1e-4)


def test_rates():
    x = noise((3, 120))
    agree("upfirdn", noise(2, "F"), x.astype("f"), 5, 3)
    agree("resample_poly", x.astype("f"), 4, 6, 1)
    agree("resample_poly", x, 3, 7, 1, noise(10), "mean")
    agree("resample_poly", x, 3, 1, 1, padtype="line")
    for ftype in ("iir", "fir", reference.dlti(B, A)):
        agree("decimate", x, 7, ftype=ftype)
        agree("decimate", x, 7, ftype=ftype, zero_phase=False)


@pytest.mark.parametrize("dtype", "dD")
@pytest.mark.parametrize("n, num", [(8, 4), (8, 13), (9, 6), (9, 12), (8, 8), (8, 2), (8, 1)])
def test_resample(dtype, n, num):
    agree("resample", noise((n, 2), dtype), num, np.arange(n) / 2, window="hann")
    agree("resample", noise(n, dtype), num, domain="freq")


def test_smoothing():
    image = noise((12, 15))
    agree("medfilt", image[0], 5)
    agree("medfilt2d", image.astype("f"))
    agree("order_filter", image, np.eye(3), 2)
    agree("wiener", image)
    agree("wiener", image, (4, 3), 20.0)
    agree("savgol_filter", image, 7, 3, 1, 0.5, 0)
    agree("savgol_filter", image.astype("f"), 6, 2)
    agree("savgol_filter", image, 5, 2, mode="mirror")
    agree("savgol_coeffs", 7, 3, 2, pos=1, use="dot")
    agree("detrend", image, 0, bp=[4, 5])
    agree("detrend", image.astype("f"), type="constant")


def test_splines():
    image, points = noise((60, 70)), np.linspace(-9, 20, 50)
    agree("sepfir2d", image, noise(3), noise(5))
    agree("symiirorder1", image, 2.0, 0.3)
    agree("symiirorder2", image, 0.3, 0.7, within=1e-6)
    agree("cspline1d", image[0], 2.0, within=1e-6)
    agree("spline_filter", image, within=3e-3)
    agree("gauss_spline", points, 3)
    for kind in "cq":
        agree(f"{kind}spline1d", image[0, :6])
        agree(f"{kind}spline2d", image, within=1e-6)
        agree(f"{kind}spline1d_eval", image[0, :6], points, 0.9, 1)


@pytest.mark.parametrize(
    "name, args",
    [
        ("sosfilt", ([0.5, 0.25], np.ones(9))),
        ("sosfilt", (2 * SOS, np.ones(9))),
        ("sosfilt", (SOS, np.ones(9), -1, np.ones(6))),
        ("lfilter", (B, [0, 1], np.ones(9))),
        ("lfilter", (B, A, np.ones(9), -1, np.ones(3))),
        ("filtfilt", (B, A, np.ones(9))),
        ("convolve", (np.ones((2, 3)), np.ones((3, 2)), "valid")),
        ("convolve", (np.ones(3), np.ones((3, 2)))),
        ("upfirdn", ([1], [1], 0)),
        ("medfilt", (np.ones(9), 4)),
        ("savgol_filter", (np.ones(9), 3, 3)),
        ("symiirorder1", (np.ones(3), 1, 0.9)),
    ],
)
def test_bad_arguments(name, args):
    for library in (reference, signal):
        with pytest.raises(ValueError):
            getattr(library, name)(*args)
