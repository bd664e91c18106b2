"""Each metric as an expression on two arrays that broadcast, with the features first."""

import functools
import math
from collections.abc import Callable
from typing import Any

import cupric as cp

Term = Callable[..., Any]
# Up to this many features are folded by one elementwise kernel, which beats a short reduction.
_UNROLLED = 8


def _total(term: Term, a: Any, b: Any, w: Any = None) -> Any:
    if w is None and 0 < len(a) <= _UNROLLED:
        return functools.reduce(cp.add, map(term, a, b))
    return (term(a, b) if w is None else term(a, b) * per_feature(w, a)).sum(axis=0)


def per_feature(values: Any, a: Any) -> Any:
    values = cp.asarray(values, dtype=float)
    if values.shape != (len(a),):
        raise ValueError(f"expected a value for each of {len(a)} features, not {values.shape}")
    return values.reshape(-1, *[1] * (a.ndim - 1))


def _mean(term: Term, a: Any, b: Any, w: Any) -> Any:
    return _total(term, a, b, w) / total_weight(a, w)


def sqeuclidean(a: Any, b: Any, w: Any = None) -> Any:
    return _total(lambda u, v: cp.square(u - v), a, b, w)


def euclidean(a: Any, b: Any, w: Any = None) -> Any:
    return cp.sqrt(sqeuclidean(a, b, w))


def seuclidean(a: Any, b: Any, V: Any) -> Any:
    return euclidean(a, b, 1 / cp.asarray(V, dtype=float))


def cityblock(a: Any, b: Any, w: Any = None) -> Any:
    return _total(lambda u, v: abs(u - v), a, b, w)


def chebyshev(a: Any, b: Any, w: Any = None) -> Any:
    gaps = abs(a - b)
    return (gaps if w is None else cp.where(per_feature(w, a) > 0, gaps, 0)).max(axis=0)


def minkowski(a: Any, b: Any, p: float = 2, w: Any = None) -> Any:
    if not p > 0:
        raise ValueError(f"minkowski: p must be greater than 0, not {p}")
    if special := {1: cityblock, 2: euclidean, math.inf: chebyshev}.get(p):
        return special(a, b, w)
    return _total(lambda u, v: abs(u - v) ** p, a, b, w) ** (1 / p)


def canberra(a: Any, b: Any, w: Any = None) -> Any:
    def term(u: Any, v: Any) -> Any:
        return abs(u - v) / cp.where((u == 0) & (v == 0), 1, abs(u) + abs(v))

    return _total(term, a, b, w)


def braycurtis(a: Any, b: Any, w: Any = None) -> Any:
    return cityblock(a, b, w) / cityblock(a, -b, w)


def unit(a: Any, w: Any = None) -> Any:
    if a.ndim == 1 and w is None and len(a) > _UNROLLED:
        # An error in this factor changes a chord only by its square.
        return a * (1 / cp.sqrt(a.dot(a)))
    return a / cp.sqrt(_total(cp.multiply, a, a, w))


def cosine(a: Any, b: Any, w: Any = None) -> Any:
    # Half the squared chord between unit vectors keeps the digits that 1 - cos would cancel.
    return cp.minimum(sqeuclidean(unit(a, w), unit(b, w), w) / 2, 2)


def centred(a: Any, w: Any) -> Any:
    return a - _mean(lambda u, _: u, a, a, w)


def correlation(a: Any, b: Any, w: Any = None) -> Any:
    return cosine(centred(a, w), centred(b, w), w)


def hamming(a: Any, b: Any, w: Any = None) -> Any:
    return _mean(lambda u, v: (u != v).astype(float), a, b, w)


def mahalanobis(a: Any, b: Any, VI: Any) -> Any:
    VI = cp.atleast_2d(cp.asarray(VI, dtype=float))
    if VI.shape != (len(a), len(a)):
        raise ValueError(f"mahalanobis: VI of shape {VI.shape} does not fit {len(a)} features")
    if a.ndim == 1:
        # The transpose gives the same form, and products along contiguous rows are the quicker.
        gap, rows = a - b, VI.T if VI.flags.f_contiguous else VI
        return cp.sqrt(gap.dot(rows.dot(gap)))
    # Moving the origin among the points keeps the digits of their images' differences.
    first = a[:, :1].sum(axis=1, keepdims=True)
    images = [cp.tensordot(VI, x - cp.where(cp.isfinite(first), first, 0), 1) for x in (a, b)]
    return cp.sqrt(((a - b) * (images[0] - images[1])).sum(axis=0))


def truth(a: Any) -> Any:
    return (a != 0).astype(float)


def _together(a: Any, b: Any, w: Any) -> Any:
    """The weight of the features at which both are true. For two sets it is a matrix product."""
    return cp.einsum("i...,i...->...", a if w is None else a * per_feature(w, a), b)


def _agreement(a: Any, b: Any, w: Any) -> tuple[Any, Any]:
    """The weights of the features at which both are true, and at which only one is."""
    return _together(a, b, w), _together(a, 1 - b, w) + _together(1 - a, b, w)


def total_weight(a: Any, w: Any) -> Any:
    return len(a) if w is None else per_feature(w, a).sum()


def russellrao(a: Any, b: Any, w: Any = None) -> Any:
    return (total_weight(a, w) - _together(a, b, w)) / total_weight(a, w)


def jaccard(a: Any, b: Any, w: Any = None) -> Any:
    both, one = _agreement(truth(a), truth(b), w)
    return one / cp.where(both + one == 0, 1, both + one)


def dice(a: Any, b: Any, w: Any = None) -> Any:
    both, one = _agreement(a, b, w)
    return one / (2 * both + one)


def rogerstanimoto(a: Any, b: Any, w: Any = None) -> Any:
    _, one = _agreement(a, b, w)
    return 2 * one / (total_weight(a, w) + one)


def sokalsneath(a: Any, b: Any, w: Any = None) -> Any:
    both, one = _agreement(a, b, w)
    return 2 * one / (both + 2 * one)


def yule(a: Any, b: Any, w: Any = None) -> Any:
    apart = _together(a, 1 - b, w) * _together(1 - a, b, w)
    alike = _together(a, b, w) * _together(1 - a, 1 - b, w)
    return cp.where(apart == 0, 0, 2 * apart / (alike + apart))


def _relative_entropy(u: Any, v: Any) -> Any:
    inside = cp.where(u == 0, 0, u * cp.log(u / v))
    return cp.where((u < 0) | (v < 0), math.inf, inside)


def kl_divergence(a: Any, b: Any) -> Any:
    return _relative_entropy(a, b).sum(axis=0)


def jensenshannon(a: Any, b: Any) -> Any:
    a, b = a / a.sum(axis=0), b / b.sum(axis=0)
    terms = _relative_entropy(a, (a + b) / 2) + _relative_entropy(b, (a + b) / 2)
    return cp.sqrt(cp.maximum(terms.sum(axis=0), 0) / 2)


def hellinger(a: Any, b: Any) -> Any:
    return cp.sqrt(sqeuclidean(cp.sqrt(a), cp.sqrt(b)) / 2)


_ALIASES: dict[Term, str] = {
    braycurtis: "",
    canberra: "",
    chebyshev: "chebychev cheby cheb ch",
    cityblock: "cblock cb c",
    correlation: "co",
    cosine: "cos",
    dice: "",
    euclidean: "euclid eu e",
    hamming: "matching hamm ha h",
    hellinger: "",
    jaccard: "jacc ja j",
    jensenshannon: "js",
    kl_divergence: "",
    mahalanobis: "mahal mah",
    minkowski: "mi m pnorm",
    rogerstanimoto: "",
    russellrao: "",
    seuclidean: "se s",
    sokalsneath: "",
    sqeuclidean: "sqe sqeuclid",
    yule: "",
}
BY_NAME = {name: f for f, others in _ALIASES.items() for name in (f.__name__, *others.split())}
