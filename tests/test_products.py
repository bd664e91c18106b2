"""The products besides `einsum`, on small integers, for which every order of summing is exact."""

import pickle

import numpy as np
import pytest

import cupric as cp
from tests.support import BFLOAT16, Input, assert_matches, check, counting, values, whole

SHAPES = {"a": (10, 9), "b": (9, 11), "v": (9,), "s": (4, 10, 9), "t": (5, 3), "u": (2, 1, 3)}


def run(expression, dtype="float32", raises=False):
    """Checks an expression of those arrays of `SHAPES` that it names."""
    names = [name for name in compile(expression, "", "eval").co_names if name in SHAPES]
    arrays = [whole(SHAPES[name], dtype, seed) for seed, name in enumerate(names)]
    return check(eval(f"lambda xp, {', '.join(names)}: {expression}"), *arrays, raises=raises)


@pytest.mark.parametrize(
    "expression",
    [
        *["xp.vecdot(s, a)", "xp.matvec(s, v)", "xp.vecmat(v, b)", "xp.vdot(a, a[::-1])"],
        *["xp.inner(s, a)", "xp.outer(a, v)", "xp.kron(t, u)", "xp.cross(t, u)", "xp.trace(s)"],
        *["xp.tensordot(s, a)", "xp.linalg.multi_dot([a, b, b.T, v])"],
    ],
)
@pytest.mark.parametrize("kind", ["uint8", "float64", "complex64"])
def test_dtypes(expression, kind):
    run(expression, kind)


@pytest.mark.parametrize("name", ["vecdot", "matvec", "vdot", "inner", "outer", "kron"])
@pytest.mark.parametrize("kind", ["bool", "float16", BFLOAT16], ids=str)
def test_narrow_dtypes(name, kind):
    run(f"xp.{name}(t, t)", kind)


@pytest.mark.parametrize(
    "expression",
    [
        "xp.vecdot(s, s, axis=0)",
        "xp.vecdot(s, v, keepdims=True)",
        "xp.vecdot(s, a, axis=-2, keepdims=True)",
        "xp.vecdot(a, b[:, :10], axes=[1, (0,)])",
        "xp.vecdot(s, s, axes=[0, 0, 1], keepdims=True)",
        "xp.vecdot(v, v, out=...).flags.writeable",
        "xp.vecdot(a, v, out=xp.ones((2, 10)))",
        "xp.vecdot(a[:, :0], v[:0])",
        "xp.vecdot([1j, 2], [3, 4])",
        "xp.vecdot(s.T, s.T).strides",
        "xp.matvec(s, a[:4])",
        "xp.matvec(a, v, xp.ones(10))",
        "xp.matvec(s, a, axes=[(0, 2), 1, 0])",
        "xp.vecmat(s, b)",
        "xp.vecmat(v, a, axes=[0, (1, 0), 0])",
        "xp.matmul(a, s, axes=[(0, 1), (2, 1), (2, 0)])",
        "xp.matmul(a, s, axes=[(0, 1), (2, 1), (2, 0)], out=xp.ones((10, 4, 10), 'f'))",
        "xp.matmul(b, v, axes=[(1, 0), 0, 0])",
        "xp.matmul(a, b, dtype='d')",
        "xp.matmul(a + 0.0001 * (a != 0), b, dtype='e')",
        "xp.matmul(a * 1.5, b, dtype='i', casting='unsafe')",
        "xp.matmul(a, b, signature='dd->d')",
        "xp.matmul(a, b, out=(xp.ones((10, 11), 'i'),), casting='unsafe')",
        "xp.matmul(s, b, order='F').strides",
        "xp.matmul(b.T, a.T, order='A').strides",
        "xp.matmul(xp.ones((3, 2, 4, 5)).T, xp.ones((2, 3, 4, 5)).T).strides",
        "[np.vecdot(a, v), np.matvec(a, v), np.vecmat(v, b), np.matmul(a, b)]",
        "[(f.__name__, f.nin, f.nout, f.signature, repr(f)) for f in (xp.matmul, xp.vecmat)]",
        *["xp.tensordot(a, b, 1)", "xp.tensordot(t, u, 0)", "xp.tensordot(a, a)"],
        "xp.tensordot(s, a.T, ([2, -2], [0, 1]))",
        "xp.tensordot(s, s, (1, 1))",
        "xp.tensordot(s, s, ([], []))[0]",
        "xp.tensordot(2, 3, 0)",
        *["xp.inner(v, v)", "xp.inner(2, a)", "xp.vdot(a, a.T)", "xp.vdot(2j, [3])"],
        *["xp.outer(2, v)", "xp.outer(a.T, v[:0])", "xp.outer(v, v, out=xp.ones((9, 9)))"],
        *["xp.kron(2, 3)", "xp.kron(2, t)", "xp.kron(t, 1.5)", "xp.kron(v, t.T)"],
        *["xp.kron(u, v)", "xp.kron(t[:0], t)", "xp.kron([[1, 2]], t).strides"],
        "xp.kron(v.reshape((1,) * 30 + (9,)), t).shape",
        *["xp.cross(t[0], [1, 2, 3])", "xp.cross(t.T, t.T[::-1], axis=0)", "xp.cross(t[:0], u)"],
        "xp.cross(t.T, u, axisa=0, axisc=1)",
        *["xp.trace(a, 2)", "a.trace(-3, dtype='d')", "xp.trace(s, 1, 2, 0)", "xp.trace(a, 99)"],
        "xp.trace(s, out=xp.ones(9))",
        *["xp.linalg.matmul(a, b)", "xp.linalg.vecdot(s, s, axis=1)", "xp.linalg.outer(v, v)"],
        *["xp.linalg.tensordot(a, b, axes=1)", "xp.linalg.cross(t.T, t.T[::-1], axis=0)"],
        *["xp.linalg.trace(s, offset=1, dtype='d')", "xp.linalg.diagonal(s, offset=-1)"],
        *["xp.linalg.matrix_transpose(s)", "xp.linalg.multi_dot((s, b))"],
        *["xp.linalg.multi_dot([v, b, b.T, v])", "xp.linalg.multi_dot([v, b, b.T])"],
        "xp.linalg.multi_dot([a, b, b.T], out=xp.ones((10, 9), 'f'))",
    ],
)
def test_arguments(expression):
    run(expression)


@pytest.mark.parametrize(
    "expression",
    [
        *["xp.vecdot(a, b)", "xp.vecdot(a, v[:1])", "xp.vecdot(2, v)", "xp.vecdot(s, a[:3])"],
        *["xp.vecdot(a, a, axis=2)", "xp.vecdot(a, a, axis=None)", "xp.vecdot(a, a, keepdims=1)"],
        *["xp.vecdot(a, a, axes=[0])", "xp.vecdot(a, a, axes=(0, 0))", "xp.vecdot(a, a, a, a)"],
        *["xp.vecdot(a, a, axes=[0, 0, 0])", "xp.vecdot(a, a, axes=[0, 0], axis=0)"],
        *["xp.vecdot(a, a, out=xp.ones(9))", "xp.matvec(v, v)", "xp.vecmat(v, v)"],
        *["xp.matvec(a, v, axis=0)", "xp.matvec(a, v, out=xp.ones(()))", "xp.matvec(a)"],
        *["xp.matmul(a, b, keepdims=False)", "xp.matmul(a, b, where=True)"],
        *["xp.matmul(a, b, dtype='i')", "xp.matmul(a, b, dtype='d', casting='no')"],
        *["xp.matmul(a, b, signature='fd->d')", "xp.matmul(a, b, axes=[(0, 1), (0, 1)])"],
        "xp.matmul(a, b, axes=[(0, 1), (1, 1), (0, 1)])",
        *["xp.tensordot(a, b)", "xp.tensordot(a, a, 3)", "xp.tensordot(a, a, ([0], [0, 1]))"],
        *["xp.tensordot(a, a, ([0, 0], [0, 0]))", "xp.tensordot(a, a, (0, 0, 0))"],
        *["xp.inner(a, b)", "xp.vdot(a, v)", "xp.outer(v, v, out=xp.ones(9))", "xp.trace(v)"],
        *["xp.cross(v, v)", "xp.cross(2, t)", "xp.cross(t, t[:2])", "xp.cross(t, t, axisc=2)"],
        *["xp.cross(t > 0, t > 1)", "xp.linalg.cross(t, t[:, :2])", "xp.linalg.outer(a, v)"],
        *["xp.linalg.multi_dot([a])", "xp.linalg.multi_dot([a, v, b])"],
        *["xp.linalg.multi_dot([a, b, b])", "xp.trace(s, out=xp.ones(4))"],
    ],
)
def test_bad_arguments(expression):
    run(expression, raises=(ValueError, TypeError, IndexError))


def test_cross_takes_vectors_in_a_plane_with_a_warning():
    with pytest.deprecated_call():
        assert cp.cross([[1, 2], [0, 1]], [4, 5]).tolist() == [-3, -4]
    with pytest.deprecated_call():
        assert cp.cross([1, 2], [4, 5, 6]).tolist() == [12, -6, -3]


def test_gufuncs_pickle_by_name():
    assert pickle.loads(pickle.dumps(cp.vecdot)) is cp.vecdot


def test_16_bit_operands_give_either_width():
    a = whole((40, 300), BFLOAT16) * 9
    exact = a @ a.T
    assert_matches(cp.matmul(a, a.T, dtype=BFLOAT16), exact.astype(BFLOAT16))
    assert_matches(cp.matmul(a.astype("float16"), a.T.astype("float16"), dtype="float32"), exact)


@pytest.mark.parametrize("kind", ["bool", "int8", "uint16", "int32", "int64"])
def test_large_integer_products(kind):
    """Their sides leave ragged tiles on a GPU, and the sums wrap."""
    high = 1 if kind == "bool" else np.iinfo(kind).max
    a = values((2, 3, 70, 41), kind, low=0 if kind == "uint16" else -high, high=high)
    a = a * (values(a.shape, seed=1) > 5)
    padded = Input(a, lambda xp, base: base[:, :2, 1:, 2:])
    check(lambda xp, a: [a[0, 0] @ a[1, 1].T, a.mT @ a, a[:, None, 0].mT @ a[0]], padded)


@pytest.mark.parametrize("call", ["cp.outer(t, t)", "cp.cross(t[:, None], t)"])
def test_products_without_a_sum_fuse_with_their_consumers(call):
    t = cp.array(whole((20, 3)))
    with counting() as n:
        result = eval(call, {"cp": cp, "t": t}) + 1
        cp.eval(result)
    assert (n.launches, n.bytes_allocated) == (1, result.nbytes)


def test_a_conjugate_is_not_stored():
    z = cp.array(whole((500, 8), "complex64"))
    with counting() as n:
        result = cp.vecdot(z, z)
    assert (n.launches, n.bytes_allocated) == (1, result.nbytes)


def test_multi_dot_takes_the_cheapest_order():
    tall = cp.array(whole((300, 2)))
    with counting() as n:
        cp.eval(cp.linalg.multi_dot([tall, tall.T, tall, tall.T, tall]))
    assert n.bytes_allocated < 2 * tall.nbytes


@pytest.mark.parametrize("call", [cp.kron, cp.outer, lambda a, b: cp.tensordot(a, b, 0)])
def test_an_absurd_result_is_refused(call):
    v = cp.broadcast_to(cp.ones(1), 2**25)
    with pytest.raises(cp.cuda.OutOfMemoryError):
        call(v, v)


@pytest.mark.parametrize("kind", ["complex64", "complex128"])
def test_a_long_vdot_conjugates_its_first_operand(kind):
    parts = np.random.default_rng(0).integers(-3, 4, (2, 300_001, 2))
    a, b = (parts @ [1, 1j]).astype(kind)
    found = cp.vdot(cp.asarray(a)[1:], cp.asarray(b)[1:])
    assert (found.dtype, found.shape, found.item()) == (kind, (), np.vdot(a[1:], b[1:]))


@pytest.mark.parametrize("kind", ["float32", "float64", "complex64", "complex128"])
@pytest.mark.parametrize("length", [4096, 4097, 300_001])
def test_a_long_dot_product_has_every_term(kind, length):
    parts = np.random.default_rng(0).integers(-3, 4, (2, 2 * length, 2))
    a, b = (parts @ [1, 1j if kind[0] == "c" else 0]).astype(kind)
    check(lambda xp, a, b: [a[:length] @ other for other in (b[length:], b[::-2])], a, b)
