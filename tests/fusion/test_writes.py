"""A write never changes a value that was recorded before it, and overlap gives NumPy's result."""

import numpy as np
import pytest

import cupric as cp
from tests.support import check, counting, values

# Past a megabyte, a write to most of an array moves it to a new buffer.
SIZES = [12, 300_000]


def assign_slice(xp, x):
    x[:1] = 9


def assign_all(xp, x):
    x[...] = 9


def assign_most(xp, x):
    x[1:] = 9


def assign_element(xp, x):
    x[0] = 9


def assign_by_indices(xp, x):
    x[xp.asarray([0, 2])] = 9


def update_all(xp, x):
    x += 9


def update_view(xp, x):
    x[::2] *= 9


def ufunc_out(xp, x):
    xp.negative(x[:2], out=x[:2])


def ufunc_where(xp, x):
    xp.add(x, 9, out=x, where=x > 0)


def reduction_out(xp, x):
    xp.ones((3, 2)).sum(axis=0, out=x[:2])


def matmul_out(xp, x):
    xp.matmul(xp.ones((2, 2)), xp.ones((2, 2)), out=x[:4].reshape(2, 2))


def fill(xp, x):
    x.fill(9)


def copy_to(xp, x):
    xp.copyto(x[:3], 9)


def through_bytes(xp, x):
    x.view(xp.uint8)[7] = 9


def set_from_host(xp, x):
    nines = np.full(x.shape, 9.0)
    x.set(nines) if xp is cp else np.copyto(x, nines)


def through_export(xp, x):
    xp.from_dlpack(x)[:1] = 9


def user_kernel(xp, x):
    cp.ElementwiseKernel("", "T y", "y = 9")(x[:2]) if xp is cp else x[:2].fill(9)


def user_kernel_raw(xp, x):
    cp.ElementwiseKernel("", "raw T y", "y[i] = 9")(x, size=2) if xp is cp else x[:2].fill(9)


def user_reduction(xp, x):
    total = cp.ReductionKernel("T x", "T y", "x", "a + b", "y = a", "0")
    total(cp.ones((9, 2)), axis=0, out=x[:2]) if xp is cp else x[:2].fill(9)


ROUTES = [
    *(user_kernel, user_kernel_raw, user_reduction),
    *(assign_slice, assign_all, assign_most, assign_element, assign_by_indices, update_all),
    *(update_view, ufunc_out, ufunc_where, reduction_out, matmul_out, fill, copy_to),
    *(through_bytes, set_from_host, through_export),
]


@pytest.mark.parametrize("size", SIZES)
@pytest.mark.parametrize("write", ROUTES)
def test_write_leaves_earlier_values_alone(write, size):
    def body(xp, x):
        direct = x + 10
        indirect = (x * 2) - 1
        rolled = xp.roll(x, 1)
        first = x[0]
        write(xp, x)
        return direct, indirect, rolled, first

    check(body, values(size, "f8"), raises=False)


@pytest.mark.parametrize("between", [10, 20, 40])
def test_write_finds_both_old_and_recent_readers(between):
    def body(xp, x, other):
        old = (x * 2) - 1
        unrelated = [other[:1] + step for step in range(between)]
        other[-1] = 9
        recent = (old * 2) - (x + 1)
        del old
        x[0] = 9
        return recent, x, unrelated[-1]

    check(body, values(12, "f8"), values(5, "f8"), raises=False)


@pytest.mark.parametrize("write", ROUTES)
def test_write_to_a_pending_array(write):
    def body(xp, a):
        x = a * 3
        reader = x + 10
        write(xp, x)
        return x, reader

    check(body, values(12, "f8"), raises=False)


def shifted(a):
    a[1:] += a[:-1]


def transposed(a):
    a += a.T


def mirrored(a):
    a[:] = a[::-1] * 2


def first_row(a):
    a -= a[0]


def read_after_update(a):
    t = a * 2
    a += t
    return t + 1


def column_to_column(a):
    a[:, 1] = a[:, 3]


def interior_from_neighbours(a):
    a[1:-1, 1:-1] += a[2:, 1:-1] + a[:-2, 1:-1] - a[1:-1, 2:]


def reversed_interior(a):
    a[-2:0:-1, :-1] = a[1:-1, 1:]


def shifted_bytes(a):
    raw = a.view("u1")
    raw[:, 4:] = raw[:, :-4]


def bytes_to_elements(a):
    a[...] = a.view("u1")[:, 3::4]


def swapped_elements(a):
    a[0, 0], a[0, 1] = a[0, 1], a[0, 0]


def scattered_from_itself(a):
    a[[1, 0, 3, 2]] = a[:4]


@pytest.mark.parametrize("side", [5, 600])
@pytest.mark.parametrize(
    "program",
    [
        *(shifted, transposed, mirrored, first_row, read_after_update, column_to_column),
        *(interior_from_neighbours, reversed_interior, shifted_bytes, bytes_to_elements),
        *(swapped_elements, scattered_from_itself),
    ],
)
def test_overlap(program, side):
    check(lambda xp, a: (program(a), program(a)), values((side, side), "i4"), raises=False)


@pytest.mark.parametrize("size", SIZES)
def test_overlap_through_complex_parts_and_zero_strides(size):
    def body(xp, z):
        z.real[1:] = z.imag[:-1]
        z.imag = z.real[::-1] + z.imag
        z += xp.broadcast_to(z[3:4], z.shape)

    check(body, values(size, "c8"), raises=False)


def test_write_through_a_view_of_a_pending_value():
    def body(xp, x):
        y = x + 1
        v = y[::2]
        v[...] = 0
        return y, v

    check(body, values(9, "f4"))


def test_equal_expressions_stay_apart():
    def body(xp, x):
        first, second = x + 1, x + 1
        first[0] = 100
        second += 1
        return first, second

    check(body, values(9, "f4"))


def test_updating_a_slice_is_one_launch():
    a, b = cp.asarray(values(10, "f4")), cp.asarray(values(4, "f4"))
    with counting() as n:
        a[2:6] += b * 2
    assert (n.launches, n.allocations) == (1, 0)


def test_disjoint_parts_of_one_array_need_no_temporary():
    a = cp.asarray(values((6, 6), "f4"))
    with counting() as n:
        a[:, 1] = a[:, 4] * 2
        a[::2] += a[1::2]
    assert (n.launches, n.allocations) == (2, 0)


def test_write_spares_readers_of_other_elements():
    a = cp.asarray(np.arange(10.0))
    with counting() as n:
        tail = a[5:] * 2
        a[:5] = 0
    assert n.launches == 1
    assert tail.tolist() == [10, 12, 14, 16, 18]


def test_large_stencil_in_place_makes_one_pass():
    u = cp.asarray(values((600, 600), "f8"))
    with counting() as n:
        u[1:-1, 1:-1] += 0.1 * (u[2:, 1:-1] + u[:-2, 1:-1] + u[1:-1, 2:] + u[1:-1, :-2])
        cp.eval(u)
    # The interior, then the border in three pieces.
    assert (n.launches, n.allocations, n.bytes_in_use) == (3, 1, 0)
