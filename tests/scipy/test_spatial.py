"""Distances against SciPy."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import spatial as reference

import cupric as cp
from cupric.scipy import spatial
from cupric.scipy.spatial import distance
from tests.support import counting

METRICS = """braycurtis canberra chebyshev cityblock correlation cosine euclidean hamming jaccard
    jensenshannon minkowski russellrao seuclidean sqeuclidean""".split()
BOOLEAN = ["dice", "rogerstanimoto", "sokalsneath", "yule"]


def points(*shape):
    return np.random.default_rng(shape).random(shape)


def same(actual, expected):
    assert_allclose(cp.asnumpy(actual), expected, rtol=1e-10, atol=1e-13, strict=True)


@pytest.mark.parametrize("features", [3, 20])
@pytest.mark.parametrize("metric", METRICS + BOOLEAN)
def test_metrics(metric, features):
    a, b = points(7, features), points(5, features)
    if metric in ("hamming", "jaccard", "russellrao", *BOOLEAN):
        a, b = a > 0.3, b > 0.5
    options = {"p": 3} if metric == "minkowski" else {}
    if metric not in ("jensenshannon", "seuclidean") and features == 20:
        options["w"] = points(features)
    for name, sets in ("cdist", (a, b)), ("pdist", (a,)):
        expected = getattr(reference.distance, name)(*sets, metric, **options)
        same(getattr(distance, name)(*sets, metric, **options), expected)
    if metric != "seuclidean":
        same(getattr(distance, metric)(a[0], a[1], **options), expected[0])


@pytest.mark.parametrize("count", [0, 1, 2, 131, 300])
def test_sets_that_span_several_tiles(count):
    a, b = points(count, 5), points(140, 5)
    same(distance.cdist(a, b), reference.distance.cdist(a, b))
    same(distance.pdist(a, "minkowski", p=1), reference.distance.pdist(a, "cityblock"))
    same(spatial.distance_matrix(b, a, 3), reference.distance.cdist(b, a, "minkowski", p=3))


def test_metrics_that_scipy_lacks():
    u, v = np.array([0.0, 0.25, 0.75]), np.array([0.5, 0.25, 0.25])
    same(distance.kl_divergence(u, v), 0.75 * np.log(3))
    same(distance.hellinger(u, v), np.sqrt(1 - np.sqrt(u * v).sum()))


def test_cdist_is_exact_far_from_the_origin_and_needs_no_temporary():
    a = points(200, 64) + 1e8
    on_device = cp.asarray(a)
    before = cp.stats().bytes_allocated
    same(distance.cdist(on_device, on_device), reference.distance.cdist(a, a))
    assert cp.stats().bytes_allocated - before < 200 * 200 * 64 * 8 / 4


def test_squareform():
    condensed = points(10)
    same(distance.squareform(condensed), reference.distance.squareform(condensed))
    same(distance.squareform(distance.squareform(condensed)), condensed)
    same(distance.squareform(points(190)), reference.distance.squareform(points(190)))
    for bad in points(4), points(3, 3):
        with pytest.raises(ValueError, match="squareform"):
            distance.squareform(bad)


@pytest.mark.parametrize("metric", ["euclidean", "sqeuclidean"])
def test_long_vectors_keep_their_digits_in_clusters_and_at_extremes(metric):
    a = points(70, 67)
    a[10:30] = a[10] + 1e-9 * a[10:30]
    a[30:40] = 1e7 + a[30:40]
    a[40], a[41, 3], a[42, 5], a[43] = 1e154, np.nan, np.inf, a[44]
    b = np.concatenate([a[::-1], points(65, 67)])
    for scale in 1, 1e-150:
        expected = reference.distance.cdist(scale * a, scale * b, metric)
        assert_allclose(distance.cdist(scale * a, scale * b, metric), expected, rtol=1e-13)
    both = cp.asarray(b)
    assert_allclose(
        distance.cdist(both, both, metric), reference.distance.cdist(b, b, metric), 1e-13
    )
    whole = np.floor(1000 * points(70, 67))
    assert np.array_equal(
        distance.cdist(whole, whole, metric), reference.distance.cdist(whole, whole, metric)
    )


def test_the_distances_within_a_set_of_long_vectors_are_symmetric():
    a = cp.asarray(points(150, 128))
    with counting() as change:
        table = distance.cdist(a, a)
    assert (change.launches, change.bytes_to_host) in [(1, 0), (3, 0)]
    same(distance.squareform(table), reference.distance.pdist(a.get()))
    same(distance.cdist(a, a, "cosine"), reference.distance.cdist(a.get(), a.get(), "cosine"))


@pytest.mark.parametrize("metric", [*BOOLEAN, "jaccard", "russellrao"])
def test_boolean_metrics_take_other_numbers_as_scipy_does(metric):
    a = points(4, 6) * (points(6, 4).T > 0.3)
    same(distance.pdist(a, metric), reference.distance.pdist(a, metric))
    same(getattr(distance, metric)(*a[:2]), getattr(reference.distance, metric)(*a[:2]))


def test_mahalanobis():
    a, b, weights = points(9, 3), points(4, 3), points(3, 3) + 3 * np.eye(3)
    same(distance.pdist(a, "mahalanobis"), reference.distance.pdist(a, "mahalanobis"))
    far = a + 1e8, b + 1e8, "mahalanobis"
    same(distance.cdist(*far, VI=weights), reference.distance.cdist(*far, VI=weights))
    same(
        distance.mahalanobis(a[0], b[0], weights),
        reference.distance.mahalanobis(a[0], b[0], weights),
    )
    with pytest.raises(ValueError, match="singular"):
        distance.pdist(a[:3], "mahalanobis")


def test_a_metric_may_be_a_function():
    a, b = points(4, 3), points(2, 3)
    same(distance.cdist(a, b, lambda u, v, by: by * (u @ v), by=2), 2 * a @ b.T)
    same(distance.pdist(a, lambda u, v: u[0] - v[1]), (a[:, :1] - a[:, 1])[np.triu_indices(4, 1)])
    same(distance.pdist(a, distance.cityblock), reference.distance.pdist(a, "cityblock"))


def test_validity_of_distances():
    table = reference.distance.squareform(points(6))
    assert distance.num_obs_dm(table) == distance.num_obs_y(points(6)) == 4
    candidates = table, table + np.eye(4), np.triu(table), table[1:]
    assert [distance.is_valid_dm(each) for each in candidates] == [True, False, False, False]
    with pytest.raises(ValueError, match="each pair"):
        distance.is_valid_y(points(5), throw=True)


def test_a_tree_gives_its_sparse_distances_in_every_type():
    a, b = points(9, 2), points(12, 2)
    ours, theirs = ((m.KDTree(a), m.KDTree(b), 0.4) for m in (spatial, reference))
    find, oracle = (m.KDTree.sparse_distance_matrix for m in (spatial, reference))
    same(find(*ours).toarray(), oracle(*theirs).toarray())
    records, expected = (
        np.sort(f(*given, output_type="ndarray")) for f, given in [(find, ours), (oracle, theirs)]
    )
    for field in "ijv":
        assert_allclose(records[field], expected[field], strict=True)


@pytest.mark.parametrize("metric", ["cosine", "correlation"])
def test_nearly_parallel_vectors_keep_their_angle(metric):
    u, away = np.resize([1.0, -1, 1, -1], 10_000), np.resize([1.0, 1, -1, -1], 10_000)
    found = getattr(distance, metric)(3 * u, u + 2**-20 * away)
    np.testing.assert_allclose(found.item(), 2**-41, rtol=1e-8)
