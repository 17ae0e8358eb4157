"""The CPU's tuned kernels, at sizes that reach their blocking, threads and transforms."""

import itertools
import os
import subprocess
import sys
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

from support.compare import assert_equal
from support.frontend import BFLOAT16, mx, nd
from support.networks import noise
from support.oracle import in_new_process
from support.profiling import profiled

# Batch, channels, height, width, filters, groups, kernel, stride, padding and dilation.
CONVOLUTIONS = [
    (1, 64, 28, 28, 64, 1, 3, 1, 1, 1),
    (3, 77, 13, 18, 150, 1, 3, 1, 1, 1),
    (2, 100, 23, 10, 83, 1, 3, 1, 0, 1),
    (1, 130, 14, 15, 70, 1, 3, 1, 2, 1),
    (1, 512, 7, 7, 200, 1, 3, 1, 1, 1),
    (2, 3, 61, 45, 24, 1, 7, 2, 3, 1),
    (2, 700, 9, 9, 90, 1, 1, 2, 0, 1),
    (2, 48, 19, 21, 40, 4, 3, 2, 2, 2),
    (2, 117, 20, 23, 117, 117, 3, 1, 1, 1),
    (1, 37, 33, 30, 37, 37, 5, 2, 4, 2),
    (1, 16, 4, 3, 16, 16, 7, 1, 3, 1),
    # In these, groups are narrower than a vector.
    (2, 70, 9, 14, 70, 35, 3, 1, 1, 1),
    (3, 116, 15, 13, 116, 29, 3, 2, 1, 1),
    (2, 56, 12, 30, 56, 7, 5, 1, 4, 2),
    (2, 64, 7, 7, 64, 8, 1, 1, 0, 1),
    (2, 30, 11, 12, 30, 10, 3, 1, 1, 1),
    (2, 24, 11, 12, 48, 12, 3, 2, 1, 1),
    (2, 21, 11, 12, 63, 21, 3, 2, 1, 1),
    (2, 42, 11, 12, 21, 21, 3, 1, 1, 1),
    # In these, the filters are too few for a vector.
    (2, 64, 13, 17, 1, 1, 3, 1, 1, 1),
    (1, 32, 20, 23, 3, 1, 9, 1, 4, 1),
    (2, 70, 21, 14, 2, 1, 7, 2, 1, 2),
    (2, 3, 12, 15, 48, 1, 5, 1, 3, 1),
    # The gradients of these enlarge an image.
    (2, 21, 40, 32, 21, 21, 16, 8, 4, 1),
    (2, 5, 23, 30, 5, 5, 12, 4, 1, 1),
    (1, 1, 14, 9, 1, 1, 4, 4, 0, 1),
    # In these, some taps read only padding.
    (9, 40, 1, 1, 50, 1, 3, 1, 1, 1),
    (5, 24, 2, 2, 33, 1, 3, 2, 1, 1),
    (2, 20, 5, 9, 12, 2, 3, 1, 6, 6),
    (3, 3, 2, 3, 8, 1, 7, 2, 3, 1),
    (40, 32, 2, 2, 32, 1, 5, 1, 2, 1),
    (2, 5, 3, 3, 7, 1, 2, 3, 1, 4),
]
# The data's shape; then each layer's filters, groups, kernel, stride, padding and dilation.
CHAINS = [
    [(1, 3, 200, 90), (32, 1, 3, 2, 1, 1), (32, 32, 3, 1, 1, 1), (37, 1, 1, 1, 0, 1)],
    [(5, 9, 47, 31), (83, 1, 1, 1, 0, 1), (83, 83, 5, 2, 4, 2), (9, 1, 1, 1, 0, 1)],
    [(4, 8, 70, 41), (24, 2, 3, 1, 0, 1), (24, 4, 2, 3, 0, 1)],
    [(2, 8, 300, 30), (12, 1, 1, 1, 0, 1), (12, 12, 1, 1, 3, 1), (12, 12, 3, 1, 5, 1)],
    [(3, 8, 70, 41), (44, 1, 1, 1, 0, 1), (44, 11, 3, 1, 1, 1), (9, 1, 1, 1, 0, 1)],
    [(700, 8, 3, 5), (70, 1, 1, 1, 0, 1), (8, 1, 3, 1, 1, 1)],
]


def convolved(x, w, head, groups, stride, pad, dilate):
    """The result and both gradients, tap by tap in float64."""
    padded = np.pad(x.astype("float64"), [(0, 0), (0, 0), (pad, pad), (pad, pad)])
    split = lambda a, axis: a.reshape(*a.shape[:axis], groups, -1, *a.shape[axis + 1 :])  # noqa: E731
    xs, ws, heads = split(padded, 1), split(w.astype("float64"), 0), split(head, 1)
    y, dx, dw = np.zeros(heads.shape), np.zeros(xs.shape), np.zeros(ws.shape)
    for i, j in np.ndindex(w.shape[2:]):
        window = [
            slice(tap * dilate, tap * dilate + (size - 1) * stride + 1, stride)
            for tap, size in zip((i, j), head.shape[2:])
        ]
        at = (..., *window)
        y += np.einsum("ngchw,goc->ngohw", xs[at], ws[..., i, j], optimize=True)
        dx[at] += np.einsum("ngohw,goc->ngchw", heads, ws[..., i, j], optimize=True)
        dw[..., i, j] = np.einsum("ngohw,ngchw->goc", heads, xs[at], optimize=True)
    dx = dx.reshape(padded.shape)[..., pad : pad + x.shape[2], pad : pad + x.shape[3]]
    return y.reshape(head.shape), dx, dw.reshape(w.shape)


@pytest.mark.parametrize(("dtype", "limit"), [("float32", 5e-6), ("float64", 1e-13)])
@pytest.mark.parametrize("sizes", CONVOLUTIONS, ids=str)
def test_convolution(sizes, dtype, limit):
    batch, channels, height, width, filters, groups, kernel, stride, pad, dilate = sizes
    x = nd.array(noise(batch, channels, height, width), dtype=dtype)
    w = nd.array(noise(filters, channels // groups, kernel, kernel), dtype=dtype)
    options = {"kernel": kernel, "stride": stride, "pad": pad, "dilate": dilate}
    options = {name: (value, value) for name, value in options.items()}
    x.attach_grad(), w.attach_grad()
    with mx.autograd.record():
        y = nd.Convolution(x, w, no_bias=True, num_filter=filters, num_group=groups, **options)
    head = noise(*y.shape).astype(dtype)
    y.backward(nd.array(head, dtype=dtype))
    wanted = convolved(x.asnumpy(), w.asnumpy(), head, groups, stride, pad, dilate)
    for got, want in zip((y, x.grad, w.grad), wanted):
        assert np.abs(got.asnumpy() - want).max() <= limit * np.abs(want).max()


@pytest.mark.parametrize("depth", [2, 3, 4, 8])
def test_nan_stays_in_its_group(depth):
    x, w = np.ones((1, 9 * depth, 12)), nd.ones((9 * depth, depth, 1))
    x[0, 4 * depth + 1] = np.nan
    w.attach_grad()
    with mx.autograd.record():
        y = nd.Convolution(nd.array(x), w, kernel=1, num_filter=len(w), num_group=9, no_bias=True)
    y.backward()
    groups = x.reshape(9, depth, 12).repeat(depth, axis=0).astype("float32")
    assert_equal(y[0], groups.sum(1))
    assert_equal(w.grad, groups.sum(2, keepdims=True))


@pytest.mark.parametrize(("filters", "groups"), [(84, 1), (84, 21), (84, 84), (3, 1)])
def test_convolution_with_an_epilogue(filters, groups):
    x, w, bias = noise(2, 84, 18, 15), noise(filters, 84 // groups, 3, 3), noise(filters)
    data = mx.sym.var("x")
    options = {"kernel": (3, 3), "pad": (1, 1), "num_filter": filters, "num_group": groups}
    y = mx.sym.Convolution(data, mx.sym.var("w"), mx.sym.var("bias"), **options)
    y, residual = y + data.slice_axis(1, 0, filters), x[:, :filters]
    (got,) = y.clip(-1, 9).eval(x=nd.array(x), w=nd.array(w), bias=nd.array(bias))
    want = convolved(x, w, residual, groups, 1, 1, 1)[0] + bias[:, None, None] + residual
    assert np.abs(got.asnumpy() - want.clip(-1, 9)).max() < 5e-6 * np.abs(want).max()


def in_bfloat16(values):
    """The rounded array, and its values."""
    array = nd.cast(nd.array(values), BFLOAT16)
    return array, nd.cast(array, "float32").asnumpy()


def assert_rounded_once(got, want):
    """bfloat16 has 8 bits, and the sums before that rounding have those of float32."""
    error = np.abs(nd.cast(got, "float32").asnumpy() - want)
    assert (error <= np.abs(want) / 2**8 + 5e-6 * np.abs(want).max()).all()


@pytest.mark.parametrize("sizes", [*CONVOLUTIONS, (2, 15, 9, 8, 21, 3, 3, 1, 1, 1)], ids=str)
def test_convolution_of_bfloat16(sizes):
    batch, channels, height, width, filters, groups, kernel, stride, pad, dilate = sizes
    options = {"kernel": kernel, "stride": stride, "pad": pad, "dilate": dilate}
    options = {name: (value, value) for name, value in options.items()}
    y = mx.sym.Convolution(mx.sym.var("x"), num_filter=filters, num_group=groups, **options)
    shapes, (shape,), _ = y.infer_shape(x=(batch, channels, height, width))
    arrays, (x, w, bias, residual) = zip(*(in_bfloat16(noise(*it)) for it in [*shapes, shape]))
    got = nd.CachedOp((y + mx.sym.var("residual")).relu())(*arrays)
    sums = convolved(x, w, residual, groups, stride, pad, dilate)[0]
    assert_rounded_once(got, np.maximum(sums + bias[:, None, None] + residual, 0))


@pytest.mark.parametrize(("rows", "inputs", "outputs"), [(1, 1, 1), (1, 999, 600), (50, 4097, 70)])
def test_dense_layer_of_bfloat16(rows, inputs, outputs):
    (data, x), (weight, w) = in_bfloat16(noise(rows, inputs)), in_bfloat16(noise(outputs, inputs))
    y = mx.sym.FullyConnected(mx.sym.var("x"), num_hidden=outputs, no_bias=True)
    layer = nd.CachedOp(y, [("data_indices", [0]), ("param_indices", [1])])
    assert_rounded_once(layer(data, weight), x.astype("float64") @ w.T)


def test_an_infinite_bfloat16_reaches_only_its_own_results():
    """Three channels are padded to four, and so lie next to the following pixel's."""
    x = np.ones((1, 3, 6))
    x[0, 0, 2], x[0, 2, 4] = np.inf, np.nan
    arrays = in_bfloat16(x)[0], in_bfloat16(np.ones((5, 3, 1)))[0]
    got = nd.Convolution(*arrays, kernel=1, num_filter=5, no_bias=True)
    assert_equal(nd.cast(got, "float32"), x.sum(1, keepdims=True).repeat(5, axis=1))


@pytest.mark.parametrize("dtype", ["float16", BFLOAT16], ids=["float16", "bfloat16"])
@pytest.mark.parametrize("channels", [3, 43])
def test_max_pooling_of_halves(dtype, channels):
    values = np.array([np.nan, -np.nan, np.inf, -np.inf, 0, 1e-7, -1e-7, *range(-40, 9)])
    x = nd.cast(nd.array(np.random.default_rng(0).choice(values, (2, channels, 9, 40))), dtype)
    pooled = lambda x: nd.cast(nd.Pooling(x, (2, 2), "max", pad=(1, 1)), "float32")  # noqa: E731
    assert_equal(pooled(x), pooled(nd.cast(x, "float32")))


def test_every_small_window_on_a_short_row():
    for size, kernel, stride, pad, dilate in itertools.product(
        *[range(1, 4)] * 3, range(5), [1, 3]
    ):
        if size + 2 * pad > (kernel - 1) * dilate:
            test_convolution(
                (2, 3, size, size, 4, 1, kernel, stride, pad, dilate), "float64", 1e-13
            )


def chained(F, x, layers, arrays):
    """A layer with an odd number of filters has a residual."""
    y = x
    for filters, groups, *window in layers:
        options = dict(zip(("kernel", "stride", "pad", "dilate"), zip(window, window)))
        operands = next(arrays), next(arrays)
        y = F.Convolution(y.clip(-1, 2), *operands, num_filter=filters, num_group=groups, **options)
        y = y + next(arrays) if filters % 2 else y
    return y


def check_chains(trace):
    for dtype, (shape, *layers) in itertools.product(("float32", "float64"), CHAINS):
        variables = (mx.sym.var(f"v{at}") for at in itertools.count())
        last = chained(mx.sym, next(variables), layers, variables)
        shapes = enumerate(last.infer_shape(v0=shape)[0])
        x, *arrays = [nd.array(noise(*it, seed=at), dtype=dtype) for at, it in shapes]
        with profiled(trace) as profile:
            got = nd.CachedOp(last)(x, *arrays)
        starts = Counter(it.start for it in profile.slices("Convolution"))
        assert max(starts.values()) > 1, f"no two of {layers} share a kernel"
        assert_equal(got, chained(nd, x, layers, iter(arrays)), str(layers))


@pytest.mark.parametrize("threads", ["1", "3"])
def test_convolutions_in_a_chain(threads, tmp_path):
    """Which are chained depends on the number of threads."""
    in_new_process(check_chains, tmp_path / "trace.json", OMP_NUM_THREADS=threads)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_convolution_passes_nan_through_its_clamp(dtype):
    values = np.array([np.nan, -np.inf, np.inf, -2, 3, 7]).reshape(1, 1, 6)
    y = mx.sym.Convolution(mx.sym.var("x"), mx.sym.var("w"), kernel=1, num_filter=37, no_bias=True)
    (got,) = y.clip(0, 6).eval(x=nd.array(values, dtype=dtype), w=nd.ones((37, 1, 1), dtype=dtype))
    assert_equal(got, values.clip(0, 6).repeat(37, axis=1))


@pytest.mark.parametrize("dtype", ["uint8", "float16", "float32", "float64"])
@pytest.mark.parametrize("shape", [(70, 67, 3, 3), (2, 3, 130, 41), (9, 8, 1, 600)])
def test_transposition(shape, dtype):
    x = (noise(*shape) * 40).astype(dtype)
    for axes, flipped in itertools.product(itertools.permutations(range(4)), [(1,), (2, 3)]):
        symbol = mx.sym.var("x").flip(flipped).transpose(axes)
        assert_equal(
            symbol.eval(x=nd.array(x, dtype=dtype))[0], np.flip(x, flipped).transpose(axes)
        )


@pytest.mark.parametrize("dtype", ["uint8", "float16", "float32"])
@pytest.mark.parametrize("together", [2, 3, 4, 8])
def test_transposition_of_a_few_elements_at_a_time(together, dtype):
    """The array starts one element into its memory, so that they are not aligned."""
    shape = (3, 70, 41, together)
    flat = (noise(1 + np.prod(shape)) * 40).astype(dtype)
    x, array = flat[1:].reshape(shape), nd.array(flat, dtype=dtype)[1:].reshape(shape)
    for axes, flipped in itertools.product(itertools.permutations(range(3)), range(4)):
        symbol = mx.sym.var("x").flip(flipped).transpose((*axes, 3))
        assert_equal(symbol.eval(x=array)[0], np.flip(x, flipped).transpose((*axes, 3)))


@pytest.mark.parametrize("dtype", ["int8", "float16", "int32"])
def test_rows_of_narrow_elements_are_copied(dtype):
    x = (noise(41, 90, 701) * 100).astype(dtype)
    array = nd.array(x, dtype=dtype)
    assert_equal(array[::-2, 3:, 5:-1], x[::-2, 3:, 5:-1])
    array[1:, :, 7:] = array[:-1, :1, :-7]
    x[1:, :, 7:] = x[:-1, :1, :-7].copy()
    assert_equal(array, x)


@pytest.mark.parametrize("large", [2**31 - 128, 2**31, -(2**31), -(2**31) - 256, 2**40])
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_casts_on_either_side_of_32_bits(dtype, large):
    x = (noise(3000) * 9).astype(dtype)
    x[1500] = large
    whole = nd.array(x, dtype=dtype).astype("int64")
    assert_equal(whole, x.astype("int64"))
    assert_equal(whole.astype(dtype), np.trunc(x))


@pytest.mark.parametrize("large", [1, 2**31 + 256, -(2**40)])
@pytest.mark.parametrize("dtype", ["int8", "uint8", "int32", "bool"])
def test_casts_next_to_loads_and_stores(dtype, large):
    """Each value is stored, and read by another step of the same kernel."""
    x = (noise(50, 70) * 200).astype("float32")
    x[20, 3], x[0, 0] = large, 0
    whole = np.where(np.abs(x) < 2**31, x, -(2**31)).astype("int64")
    narrow = x != 0 if dtype == "bool" else whole.astype(dtype)
    floats, integers = mx.sym.var("floats"), mx.sym.var("integers")
    stored, loaded = (floats * 1).astype(dtype), integers.astype("float32")
    again, strided = stored.astype("float32") + loaded, floats.transpose().astype(dtype)
    outputs = [stored, again, loaded.transpose(), strided]
    results = mx.sym.Group(outputs).eval(floats=nd.array(x), integers=nd.array(narrow, dtype=dtype))
    as_floats = narrow.astype("float32")
    for result, expected in zip(results, [narrow, 2 * as_floats, as_floats.T, narrow.T]):
        assert_equal(result, expected)


@pytest.mark.parametrize("dtype", ["int8", "uint8", "int32"])
def test_an_integer_wraps_before_it_is_stored_or_read(dtype):
    x = np.iinfo(dtype).max - np.arange(3000).astype(dtype) % 100
    data = mx.sym.var("data")
    twice = data + data
    outputs = [data * data, twice, twice.astype("float32"), (data + data * data).max()]
    results = mx.sym.Group(outputs).eval(data=nd.array(x, dtype=dtype))
    wrapped = [x * x, x + x, (x + x).astype("float32"), (x + x * x).max(keepdims=True)]
    for result, expected in zip(results, wrapped):
        assert_equal(result, expected)


@pytest.mark.parametrize(
    "setting", ["MXRS_CPU_ISA=avx2", "MXRS_CPU_ISA=portable", "OMP_NUM_THREADS=5"]
)
def test_other_processors(setting):
    files = [__file__, Path(__file__).with_name("test_receptive_fields.py")]
    command = [sys.executable, "-m", "pytest", *files, "-k", "test_convolution or (zeros and cpu)"]
    settings = {**os.environ, **dict([setting.split("=")])}
    run = subprocess.run(command, env=settings, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout
