"""Writes to the long columns of a narrow array share a kernel, and nothing sees them late."""

import random

import numpy as np
import pytest

import cupric as cp
from cupric._core import refuse_allocations
from tests.support import counting, values

ROWS = 1 << 16

# `i` and `j` are columns of `a` and `b`, and `t` is a vector. All results are exact.
STATEMENTS = """
a[:, i] = t + j
a[:, i] = t + j
a[:, i] = a[:, j]
a[:, i] = b[:, j] - a[:, i]
a[:, i] += a[:, j]
a[:, i] = j
a[:, i] = xp.roll(a[:, i], j)
a[:, i] = xp.roll(a[:, j] + t, 1)
a[:, i] = a[::-1, j] * 3
a[:, i] = a.sum(axis=1)
a[:, i] = t - a[:, j].max()
a[1:, i] = a[:-1, j]
a[:, i : i + 2] = t[:, None]
a.view("i2")[:, 2 * i + 1] = t.astype("i2")
a[:, i], a[:, j] = a[:, j] + 0, a[:, i] + 0
b[:, i] = a[:, j] ^ t
t = a[:, i] * 2
a[:, j] = t = a[:, i] - t
t = xp.pad(a[:, i], 1)[2:]
t = xp.pad(a[:, i], 1, "reflect")[:-2]
t = xp.cumsum(a[:, i], dtype="i4")
t = xp.take(a[:, i], t, mode="wrap")
t = t + int(a[j, i]) % 5
t[j] = i
a[j, i] = 7
a[...] = b
a -= b
a[a[:, i] > 0, j] = 1
a, b = b, a
a = a + 1
a = xp.zeros_like(a)
a = b.copy()
a = xp.roll(a, 1, 1)
a = xp.stack([t, a[:, i], b[:, j] + 1, t - 1], axis=-1)
for k in range(4): a[:, (i + k) % 4] = xp.roll(a[:, (i + k) % 4], j) - t
for k in range(4): a[:, k] = b[:, (j + k) % 4] + t
kept.append(a[:, i] + t)
kept.append(a[j, i])
kept.append(xp.concatenate([a[:3, i], a[:3, j]]))
""".strip().splitlines()


def operands(xp):
    a, b = (xp.asarray(values((ROWS + 1, 4), "i4", seed=seed)) for seed in range(2))
    return {"xp": xp, "a": a, "b": b, "t": xp.arange(ROWS + 1, dtype="i4"), "kept": []}


def run_both(seed):
    rng, scopes, program = random.Random(seed), [operands(np), operands(cp)], []
    for _ in range(24):
        statement = rng.choice(STATEMENTS[: rng.choice([12, None])])
        program.append(f"i, j = {rng.randrange(4)}, {rng.randrange(4)}\n{statement}")
        for scope in scopes:
            exec(program[-1], scope)
    want, got = ([scope["a"], scope["b"], scope["t"], *scope["kept"]] for scope in scopes)
    assert all(map(np.array_equal, map(cp.asnumpy, got), want)), "\n".join(program)


@pytest.mark.parametrize("seed", range(12))
def test_random_statements_on_columns(seed):
    run_both(seed)


def test_formulas_for_all_columns_are_one_launch():
    host = values(ROWS, "f8")
    x, table = cp.asarray(host), cp.empty((ROWS, 3))
    with counting() as n:
        for k in range(3):
            table[:, k] = x * k + 1
        cp.eval(table)
    assert (n.launches, n.allocations) == (1, 0)
    assert np.array_equal(table.get(), host[:, None] * np.arange(3) + 1)


def test_rolling_each_channel_in_place_is_one_launch():
    host = values((256, 256, 5), "f4")
    image = cp.asarray(host)
    with counting() as n:
        for k in range(5):
            image[..., k] = cp.roll(image[..., k], (k, 1), (0, 1))
        cp.eval(image)
    assert n.launches == 1
    for k in range(5):
        assert np.array_equal(image[..., k].get(), np.roll(host[..., k], (k, 1), (0, 1)))


@pytest.mark.parametrize(
    ("dtype", "count"), [("?", 16), ("i1", 3), ("f2", 5), ("f4", 2), ("f8", 9), ("c16", 8)]
)
def test_stacking_formulas_along_the_last_axis_is_one_launch(dtype, count):
    hosts = [values((3, ROWS // 3 + 1), dtype, seed=seed) for seed in range(count)]
    parts = [cp.asarray(host)[::-1].copy() for host in hosts]
    with counting() as n:
        stacked = cp.stack(parts, axis=-1)
        del parts
        cp.eval(stacked)
    assert n.launches == 1
    assert np.array_equal(stacked.get(), np.stack(hosts, axis=-1)[::-1])


def test_misaligned_columns():
    def write(xp):
        memory = xp.zeros(ROWS * 9, "u1")
        table = memory.reshape(ROWS, 9)[:, 1:].view("i4")
        table[:, 0], table[:, 1] = xp.arange(ROWS), -1
        return memory

    assert np.array_equal(write(cp).get(), write(np))


def test_changing_an_operand_writes_its_column_instead_of_a_copy():
    host = values(ROWS, "f8")
    x, table = cp.asarray(host), cp.empty((ROWS, 2))
    with counting() as n:
        table[:, 1] = x
        x[3] = 0
    assert (n.launches, n.allocations) == (2, 0)
    assert np.array_equal(table[:, 1].get(), host)


def test_columns_do_not_keep_all_their_operands():
    x, table = cp.asarray(values(ROWS, "f8")), cp.empty((ROWS, 8))
    pool = cp.get_default_memory_pool()
    before = pool.used_bytes()
    for k in range(8):
        table[:, k] = (x[:, None] + cp.arange(10.0)).sum(axis=1) * 2
        assert pool.used_bytes() - before <= 3 * x.nbytes


@pytest.mark.parametrize("see", ["export", "stream", "flush", "scalars"])
def test_every_way_to_the_memory_finds_a_column_written(see):
    table = cp.zeros((ROWS, 2))
    assert [float(table[k, 1]) for k in range(8)] == [0] * 8
    table[:, 0] = 1
    if see == "export":
        table = cp.from_dlpack(table)
    elif see == "stream":
        with cp.cuda.Stream():
            table = table + 0
    elif see == "flush":
        cp.cuda.Device().synchronize()
        with counting() as n:
            cp.eval(table)
        assert n.launches == 0
    assert [float(table[k, 0]) for k in range(8)] == [1] * 8


def test_columns_outlast_a_lack_of_memory():
    host = values((ROWS, 2), "f8")
    table = cp.asarray(host)
    table[:, 0] = table[::-1, 0]
    refuse_allocations(0, 1 << 60)
    try:
        with pytest.raises(MemoryError):
            cp.eval(table)
    finally:
        refuse_allocations(0, 0)
    assert np.array_equal(table.get(), np.stack([host[::-1, 0], host[:, 1]], axis=1))
