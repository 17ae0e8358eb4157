"""On the CPU, long attention is computed a block of queries at a time, however it is spelled."""

import numpy as np
import pytest

from support.compare import assert_close, error_relative_to_largest
from support.frontend import mx, nd
from support.networks import noise
from support.oracle import in_new_process
from support.processes import resident

# No block size divides the queries.
BATCH, HEADS, QUERIES, KEYS, DEPTH = 2, 3, 401, 450, 16
MATRICES = BATCH * HEADS


def scores(F, x):
    return F.batch_dot(x["q"], x["k"], transpose_b=True)


def mixed(F, x, weights):
    return F.batch_dot(weights, x["v"])


def plain(F, x):
    return mixed(F, x, F.softmax(scores(F, x) / DEPTH**0.5))


def with_lengths(F, x):
    return mixed(F, x, F.softmax(scores(F, x), x["lengths"], use_length=True, temperature=3))


def with_a_mask_for_all_heads(F, x):
    """As GluonNLP has it."""
    mask = x["mask"].expand_dims(1).broadcast_axes(1, HEADS).reshape((-3, 0, 0))
    masked = F.where(mask, scores(F, x), F.ones_like(mask) * -1e18)
    return mixed(F, x, F.softmax(masked) * mask)


def with_padding_and_a_bias(F, x):
    by_head = scores(F, x).reshape((-4, BATCH, HEADS, 0, 0))
    biased = F.broadcast_add(F.broadcast_add(by_head, x["padding"]), x["bias"])
    return mixed(F, x, F.softmax(biased).reshape((-3, 0, 0)))


def with_two_kinds_of_scores(F, x):
    return mixed(F, x, F.softmax(scores(F, x) + F.batch_dot(x["q"], x["v"], transpose_b=True)))


def with_heads_split_off(F, x):
    q, k, v = (
        x["tokens"].reshape((0, 0, HEADS, -1)).transpose((0, 2, 1, 3)).reshape((-3, 0, 0)) * scale
        for scale in (1, 0.5, 2)
    )
    return plain(F, {"q": q, "k": k, "v": v})


def interleaved(F, x):
    products = F.contrib.interleaved_matmul_selfatt_qk(x["qkv"], heads=HEADS)
    return F.contrib.interleaved_matmul_selfatt_valatt(x["qkv"], F.softmax(products), heads=HEADS)


def without_a_batch(F, x):
    q, k, v = (x[name].reshape((-1, DEPTH)) for name in "qkv")
    return F.dot(F.softmax(F.dot(q, k, transpose_b=True)), v)


def along_the_queries(F, x):
    return mixed(F, x, F.softmax(scores(F, x), axis=1))


def with_weights_read_twice(F, x):
    weights = F.softmax(scores(F, x))
    return F.broadcast_add(mixed(F, x, weights), weights.max(axis=1, keepdims=True).mean(2, True))


IN_BLOCKS = [
    plain,
    with_lengths,
    with_a_mask_for_all_heads,
    with_padding_and_a_bias,
    with_two_kinds_of_scores,
    with_heads_split_off,
    interleaved,
    without_a_batch,
]
SHAPES = {
    "q": (MATRICES, QUERIES, DEPTH),
    "k": (MATRICES, KEYS, DEPTH),
    "v": (MATRICES, KEYS, DEPTH),
    "padding": (BATCH, 1, 1, KEYS),
    "bias": (1, HEADS, QUERIES, KEYS),
    "tokens": (BATCH, KEYS, HEADS * DEPTH),
    "qkv": (KEYS, BATCH, 3 * HEADS * DEPTH),
}


def inputs(dtype="float32"):
    shapes = enumerate(SHAPES.items())
    x = {name: nd.array(noise(*shape, seed=seed), dtype=dtype) for seed, (name, shape) in shapes}
    x["mask"] = nd.array(noise(BATCH, QUERIES, KEYS) > 0, dtype=dtype)
    lengths = np.random.default_rng(0).integers(0, KEYS + 1, (MATRICES, QUERIES))
    return {**x, "lengths": nd.array(lengths, dtype="int32")}


def as_symbol(function, x):
    symbol = function(mx.sym, {name: mx.sym.var(name) for name in x})
    return nd.CachedOp(symbol)(*(x[name] for name in symbol.list_inputs()))


def check(function):
    want = function(nd, inputs("float64")).asnumpy()
    assert error_relative_to_largest(as_symbol(function, inputs()).asnumpy(), want) < 1e-5


@pytest.mark.parametrize("function", [*IN_BLOCKS, along_the_queries, with_weights_read_twice])
def test_values(function, schedules):
    assert any("loop" in it for it in schedules(lambda: check(function))) == (function in IN_BLOCKS)


def check_all():
    for function in IN_BLOCKS:
        check(function)


@pytest.mark.parametrize("threads", ["1", "5", "16"])
def test_other_numbers_of_threads(threads):
    """They take whole matrices, or blocks, or parts of a block's kernels."""
    in_new_process(check_all, OMP_NUM_THREADS=threads)


def test_float16():
    got, want = as_symbol(plain, inputs("float16")), plain(nd, inputs("float64"))
    assert error_relative_to_largest(got.asnumpy(), want.asnumpy()) < 3e-3


def test_nan_stays_in_its_row():
    x = inputs()
    x["q"][0, 0, 0] = np.nan
    spoiled = np.isnan(as_symbol(plain, x).asnumpy())
    assert spoiled[0, 0].all() and spoiled.sum() == DEPTH


@pytest.mark.parametrize("keys", [43691, 65536, 65537])
def test_many_keys(keys):
    x = {"q": nd.ones((1, 48, 4)), "k": nd.ones((1, keys, 4)), "v": nd.ones((1, keys, 4))}
    assert_close(as_symbol(plain, x), np.ones((1, 48, 4)), tolerance=1e-3)


def test_few_queries_leave_the_keys_where_they_are(schedules):
    x = {"q": nd.ones((300, 4, 8)), "k": nd.ones((300, 999, 8)), "v": nd.ones((300, 999, 8))}
    (schedule,) = schedules(lambda: as_symbol(plain, x))
    assert "loop" not in schedule


def growth_of_a_loop():
    body = lambda x, _: (mx.sym.sort(mx.sym.dot(x, x, transpose_b=True)).sum(), [])  # noqa: E731
    loop = nd.CachedOp(mx.sym.contrib.foreach(body, mx.sym.var("x"), [])[0])
    before = resident("VmHWM")
    assert_close(loop(nd.ones((16, 1500, 2))), np.full((16, 1), 2 * 1500**2))
    return resident("VmHWM") - before


def test_threads_do_not_each_hold_a_large_step():
    assert in_new_process(growth_of_a_loop, OMP_NUM_THREADS="16") < 150


def growth_at(length):
    x = {name: nd.ones((2, length, DEPTH)) for name in "qkv"}
    before = resident("VmHWM")
    assert_close(as_symbol(plain, x), np.ones((2, length, DEPTH)))
    return resident("VmHWM") - before


def test_memory_is_linear_in_the_length():
    """All the scores would take 2 GB."""
    assert in_new_process(growth_at, 16384, OMP_NUM_THREADS="2") < 64
