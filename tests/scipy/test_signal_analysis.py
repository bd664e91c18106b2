"""Windows, spectra, transforms and waveforms."""

import numpy as np
import pytest
import scipy.signal

import cupric as cp
from cupric.scipy import signal
from tests.support import counting

from .signal_support import agree, assert_close, noise, refuse

X, Y, CUBE, T = noise(700), noise(700, seed=1), noise((2, 90, 3)), np.linspace(-3, 10, 301)
PLAIN = """barthann bartlett blackman blackmanharris bohman boxcar cosine exponential flattop
    hamming hann lanczos nuttall parzen taylor triang tukey"""
WINDOWS = [
    *((name,) for name in PLAIN.split()),
    *[("chebwin", 60), ("gaussian", 2), ("general_cosine", [1, 0.4]), ("general_hamming", 0.6)],
    *[("general_gaussian", 1.5, 3), ("kaiser", 6), ("tukey", 0), ("tukey", 2), ("taylor", 6, 50)],
    *[("taylor", 12, 60), ("general_cosine", [1, -2, 3, 4, 0.5, 6, 7, 8]), ("general_cosine", [])],
]


@pytest.mark.parametrize("window", WINDOWS, ids=str)
def test_windows(window):
    for length in (0, 1, 8, 9):
        for sym in (True, False):
            agree(f"windows.{window[0]}", length, *window[1:], sym=sym)
    agree("get_window", window, 12)


@pytest.mark.parametrize("norm", [2, "approximate", "subsample"])
def test_dpss(norm):
    agree("windows.dpss", 20, 2.5, 4, norm=norm, return_ratios=True)
    agree("windows.dpss", 20, 2.5, sym=False, norm=norm)
    refuse(ValueError, "windows.dpss", 20, 10)


@pytest.mark.parametrize(
    ("length", "NW", "count"),
    [(2, 0.5, 1), (3, 1, 3), (33, 16, 20), (5001, 4, 9), (20_000, 2.5, 3)],
)
def test_dpss_of_any_length(length, NW, count):
    found = signal.windows.dpss(length, NW, count, return_ratios=True)
    expected = scipy.signal.windows.dpss(length, NW, count, return_ratios=True)
    for ours, theirs in zip(found, expected, strict=True):
        np.testing.assert_allclose(ours.get(), theirs, atol=1e-9)
    np.testing.assert_allclose((found[0] @ found[0].T).get(), np.eye(count), atol=1e-14)


def test_a_window_takes_parameters_from_the_device():
    for name in ("gaussian", "kaiser", "general_hamming"):
        window = getattr(signal.windows, name)
        assert_close(window(9, cp.asarray(0.75)), window(9, 0.75).get())


def test_windows_by_other_names():
    for window in (4.0, "tri", ("ksr", 3), ("poisson", 2, 3)):
        agree("get_window", window, 12)
    agree("get_window", ("kbd", 4), 12, fftbins=False)
    assert_close(signal.get_window("hann_symmetric", 9), scipy.signal.windows.hann(9))
    for window in ("nothing", "kaiser", ("hann", 1), ("kbd", 4)):
        refuse(ValueError, "get_window", window, 12)
    refuse(ValueError, "windows.hann", -1)


OPTIONS = [
    {},
    {"fs": 8, "nperseg": 33, "noverlap": 7, "nfft": 41, "detrend": "linear"},
    {"window": np.hamming(20), "nperseg": 20, "detrend": False, "return_onesided": False},
    {"nperseg": 1000, "scaling": "spectrum", "detrend": lambda segment: segment - 1},
]


@pytest.mark.parametrize("options", OPTIONS)
def test_spectra(options):
    for name in ("welch", "spectrogram", "stft"):
        agree(name, X, **options)
    agree("csd", X, Y[:600], **options)


@pytest.mark.parametrize("dtype", ["f4", "c8", "i2"])
def test_dtypes_of_spectra(dtype):
    for name in ("welch", "spectrogram", "stft", "periodogram"):
        agree(name, noise(700, dtype))


def test_spectra_along_an_axis():
    for name in ("welch", "spectrogram", "stft"):
        agree(name, CUBE, nperseg=16, axis=1)
    agree("periodogram", CUBE, nfft=50, axis=-2)
    agree("csd", CUBE, CUBE[:1] ** 2, nperseg=16, axis=1, average="median")
    agree("coherence", CUBE, CUBE**2, nperseg=16, axis=1)


def test_variants_of_spectra():
    agree("welch", X, average="median")
    agree("welch", X[:0])
    agree("periodogram", X, nfft=801)
    agree("coherence", X, Y[:600], nperseg=64)
    for mode in ("complex", "magnitude", "angle", "phase"):
        agree("spectrogram", X + 1j * Y, mode=mode)
    for boundary in ("even", "odd", "constant", None):
        agree("stft", X, nperseg=33, boundary=boundary, scaling="psd", padded=boundary != "odd")


@pytest.mark.parametrize(
    "options", [{"noverlap": 256}, {"nfft": 9}, {"scaling": "?"}, {"nperseg": 0}, {"detrend": "?"}]
)
def test_bad_segments(options):
    for name in ("welch", "spectrogram", "stft"):
        refuse(ValueError, name, X, **options)


def test_welch_stays_on_the_device():
    x = cp.asarray(X)
    cp.eval(*signal.welch(x))
    with counting() as n:
        cp.eval(*signal.welch(x))
    assert n.bytes_to_host == n.bytes_to_device == 0


@pytest.mark.parametrize("options", [{}, {"nperseg": 33, "noverlap": 26, "scaling": "psd"}])
def test_istft(options):
    agree("istft", scipy.signal.stft(X.astype("f4"), **options)[2], **options)
    Z = scipy.signal.stft(X, return_onesided=False, **options)[2]
    agree("istft", Z, input_onesided=False, **options)


def test_istft_along_axes():
    Z = scipy.signal.stft(CUBE, nperseg=16, axis=1)[2]
    times, x = signal.istft(Z, freq_axis=1, time_axis=-1)
    assert_close(x, scipy.signal.istft(Z, freq_axis=1, time_axis=-1)[1])
    assert times.size == x.shape[-1]
    with pytest.warns(UserWarning, match="NOLA"):
        signal.istft(Z, freq_axis=1, noverlap=0)


def test_overlap_conditions():
    for window, noverlap in [("hann", 6), ("hann", 5), ("hann", 0), ("boxcar", 8)]:
        agree("check_COLA", window, 12, noverlap)
        agree("check_NOLA", window, 12, noverlap)


def test_hilbert():
    for N in (None, 51, 100):
        agree("hilbert", CUBE, N, axis=1)
    agree("hilbert", X.astype("f4"))
    for N in (None, 7, (6, 8)):
        agree("hilbert2", noise((8, 9)), N)
    refuse(ValueError, "hilbert", X + 1j)
    refuse(ValueError, "hilbert", X, 0)


def test_chirp_z():
    agree("czt", CUBE, axis=1)
    agree("czt", X[:30], 41, 0.999 * np.exp(-0.1j), 1.01j)
    agree("czt", X[:1])
    agree("zoom_fft", X, [0.1, 0.4], 50, endpoint=True)
    agree("zoom_fft", X, 3, fs=10)
    agree("czt_points", 9)
    assert_close(signal.ZoomFFT(9, [0.2, 1]).points(), scipy.signal.ZoomFFT(9, [0.2, 1]).points())
    refuse(ValueError, "czt", X, 0)


@pytest.mark.parametrize("normalize", [False, True, "amplitude"])
def test_lombscargle(normalize):
    freqs = np.linspace(0.1, 3, 20)
    agree("lombscargle", X, Y, freqs, normalize=normalize)
    agree("lombscargle", X, Y + 5, freqs, normalize=normalize, weights=abs(X), floating_mean=True)
    refuse(ValueError, "lombscargle", X, Y[1:], freqs)


def test_lombscargle_in_batches(monkeypatch):
    monkeypatch.setattr("cupric.scipy.signal._uneven._MOST_PAIRS", 7 * len(X))
    agree("lombscargle", X, Y, np.linspace(0.1, 3, 20), floating_mean=True)


@pytest.mark.skipif(cp.device_name() == "cpu", reason="the CPU reduces in several launches")
def test_lombscargle_is_two_sums_and_a_map():
    x, y, freqs = map(cp.asarray, (X, Y, np.linspace(0.1, 3, 200)))
    with counting() as counted:
        cp.eval(signal.lombscargle(x, y, freqs))
    assert counted.launches <= 3


def test_vectorstrength():
    agree("vectorstrength", X, 3.0)
    agree("vectorstrength", X, [1, 2.5])
    refuse(ValueError, "vectorstrength", X, 0)


def test_waveforms():
    for share in (0, 0.3, 1, 2, T / 9):
        agree("sawtooth", T, share)
        agree("square", T, share)
    for method in ("linear", "quadratic", "logarithmic", "hyperbolic"):
        agree("chirp", T, 2, 20, 3, method, 30, False)
    agree("chirp", T, 2, 20, 3, "quadratic", complex=True)
    agree("gausspulse", T, 2, retquad=True, retenv=True)
    agree("gausspulse", "cutoff")
    agree("sweep_poly", T, np.poly1d([0.1, 1, 2]), 10)
    for idx in (None, "mid", 1, (2, 0)):
        agree("unit_impulse", (3, 4), idx)
    refuse(ValueError, "chirp", T, -1, 1, 1, "logarithmic")


def test_max_len_seq():
    for nbits in (2, 5, 8, 32):
        agree("max_len_seq", nbits, length=300)
    agree("max_len_seq", 4, [0, 1, 1, 0], taps=[1])
    refuse(ValueError, "max_len_seq", 3, [0, 0, 0])
