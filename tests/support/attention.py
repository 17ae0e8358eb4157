"""Attention as models spell it. Each function takes `nd` or `sym`, and the named inputs."""

import numpy as np

from support.frontend import mx, nd
from support.networks import noise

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


SPELLINGS = [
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
