"""Periodicity in samples and events at uneven times."""

import math
from typing import Any

import cupric as cp
from cupric import ndarray
from cupric._typing import ArrayLike

__all__ = ["lombscargle", "vectorstrength"]

# The most pairs of a frequency and a sample whose phases are held at once.
_MOST_PAIRS = 1 << 26


def _moments(x: ndarray, freqs: ndarray, y: ndarray, w: Any, has_mean: bool) -> list[ndarray]:
    """Each frequency's weighted sums of its phasors: times `y`, squared, and for a mean alone."""
    phases = freqs[:, None] * x
    phasors = cp.cos(phases) + 1j * cp.sin(phases)
    terms = [phasors * (w * y), phasors * phasors * w] + ([phasors * w] if has_mean else [])
    del phases, phasors
    return [term.sum(1) for term in terms]


def lombscargle(
    x: ArrayLike,
    y: ArrayLike,
    freqs: ArrayLike,
    *,
    precenter: bool = False,
    normalize: bool | str = False,
    weights: ArrayLike = None,
    floating_mean: bool = False,
) -> ndarray:
    """Returns the power of the sinusoid that best fits `y` at times `x`, for angular frequencies.

    `normalize` is "power" (False), "normalize" (True) for the share of `y`'s power, or "amplitude".
    """
    x, y, freqs = (cp.asarray(values, float) for values in (x, y, freqs))
    w: Any = y if weights is None else cp.asarray(weights, float)
    if not (x.ndim == freqs.ndim == 1 and x.size and freqs.size and x.shape == y.shape == w.shape):
        shapes = f"x {x.shape}, y {y.shape}, weights {w.shape} and freqs {freqs.shape}"
        raise ValueError(f"lombscargle: needs vectors of matching, nonzero lengths, not {shapes}")
    if weights is not None and not ((w >= 0).all() & (w.sum() > 0)):
        raise ValueError("lombscargle: the weights must not be negative, nor all zero")
    if normalize not in (False, True, "power", "normalize", "amplitude"):
        raise ValueError(f"lombscargle: there is no normalization {normalize!r}")
    w = 1 / x.size if weights is None else w / w.sum()
    if precenter:
        y = y - y.mean()
    if floating_mean:
        y = y - (w * y).sum()
    batch = max(_MOST_PAIRS // x.size, 1)
    starts = range(0, freqs.size, batch)
    parts = [_moments(x, freqs[at : at + batch], y, w, floating_mean) for at in starts]
    fit, squares, *mean = (
        parts[0] if len(parts) == 1 else map(cp.concatenate, zip(*parts, strict=True))
    )
    half: Any = 0.5
    if floating_mean:
        squares, half = squares - mean[0] * mean[0], 0.5 - 0.5 * (mean[0] * mean[0].conj()).real
    # Turning the phases by `tau` makes the cosines and the sines orthogonal.
    tau, spread = 0.5 * cp.arctan2(squares.imag, squares.real), 0.5 * abs(squares)
    cos, sin = cp.cos(tau), cp.sin(tau)
    YC, YS = fit.real * cos + fit.imag * sin, fit.imag * cos - fit.real * sin
    a, b = YC / cp.maximum(half + spread, 2**-53), YS / cp.maximum(half - spread, 2**-53)
    if normalize == "amplitude":
        return (a + 1j * b) * (cos + 1j * sin)
    power = a * YC + b * YS
    return power * (x.size / 2) if normalize in (False, "power") else power / (w * y * y).sum()


def vectorstrength(events: ArrayLike, period: ArrayLike) -> tuple[ndarray, ndarray]:
    """Waits, and returns for each period how closely the events keep one phase, and that phase."""
    events, period = cp.atleast_1d(events), cp.asarray(period)
    if events.ndim > 1 or period.ndim > 1:
        raise ValueError(f"vectorstrength: needs vectors, not {events.shape} and {period.shape}")
    if (period <= 0).any():
        raise ValueError("vectorstrength: periods must be positive")
    mean = cp.exp(2j * math.pi / period[..., None] * events).mean(-1)
    return abs(mean), cp.angle(mean)
