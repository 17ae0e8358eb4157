"""The GPU's kernels give the CPU's results at the sizes where they change their method."""

import numpy as np
import pytest

from support.compare import assert_close, assert_equal
from support.frontend import mx, nd
from support.networks import noise
from support.oracle import in_new_process

pytestmark = pytest.mark.gpu

DTYPES = ["float16", "float32", "float64", "int32", "int64"]


def on_both(function, *arrays):
    """The results on the GPU and on the CPU, with the same random numbers."""
    results = []
    for context in mx.gpu(), mx.cpu():
        with mx.Context(context):
            mx.random.seed(7, context)
            results.append(function(*(nd.array(it, dtype=it.dtype) for it in arrays)).asnumpy())
    return results


def rows_of_every_kind(length, dtype):
    """Distinct values, few values, one value, ascending ones, and zeros, infinities and NaN."""
    wide, steps = noise(length) * 1e3, np.arange(length)
    odd = np.resize([0.0, -0.0, np.inf, 1, -np.inf, np.nan, -1], length)
    rows = [wide, np.round(noise(length, seed=1) * 2), np.full(length, 3), steps % 2000, -wide]
    return np.array(rows + [odd] * dtype.startswith("float")).astype(dtype)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("length", [1, 3, 256, 257, 2048, 2049, 4096, 9001])
@pytest.mark.parametrize("is_ascend", [True, False])
def test_a_sort_is_stable(is_ascend, length, dtype):
    order = lambda x: nd.argsort(x, is_ascend=is_ascend, dtype="int32")  # noqa: E731
    assert_equal(*on_both(order, rows_of_every_kind(length, dtype)))


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("is_ascend", [True, False])
def test_sorted_values_keep_their_bits(is_ascend, dtype):
    got, want = on_both(lambda x: nd.sort(x, is_ascend=is_ascend), rows_of_every_kind(5000, dtype))
    assert got.tobytes() == want.tobytes()


@pytest.mark.parametrize("dtype", ["float32", "int64"])
@pytest.mark.parametrize("k", [1, 5, 256, 300, 512, 513])
@pytest.mark.parametrize("length", [600, 4097, 30000])
def test_the_first_k_are_those_of_a_sort(length, k, dtype):
    first = lambda x: nd.topk(x, k=k, dtype="int32")  # noqa: E731
    assert_equal(*on_both(first, rows_of_every_kind(length, dtype)))


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("name", ["argmax", "argmin"])
def test_a_search_finds_the_first_extreme_of_a_long_row(name, dtype):
    assert_equal(*on_both(lambda x: getattr(nd, name)(x, 1), rows_of_every_kind(8200, dtype)))


@pytest.mark.parametrize("dtype", ["float32", "int64"])
@pytest.mark.parametrize(
    "shape", [(3, 64, 2), (3, 65, 1), (2, 513, 3), (2, 4096, 1), (2, 9001, 3), (1, 2200000, 1)]
)
def test_running_sums_are_exact_on_whole_numbers(shape, dtype):
    x = np.round(noise(*shape) * 3).astype(dtype)
    assert_equal(*on_both(lambda x: nd.cumsum(x, 1), x))
    assert_equal(*on_both(lambda x: gradient(lambda x: nd.cumsum(x, 1), x, x), x.astype("float32")))


def test_an_infinity_spoils_only_the_sums_after_it():
    x = np.ones(10000, "float32")
    x[5000] = np.inf
    assert_equal(*on_both(lambda x: nd.cumsum(x, 0), x))


def gradient(function, x, head):
    x.attach_grad()
    with mx.autograd.record():
        y = function(x)
    y.backward(head)
    return x.grad


@pytest.mark.parametrize("lists, count", [(1, 255), (2, 1500), (140, 600)])
@pytest.mark.parametrize("threshold", [0.05, 0.5])
def test_suppression_keeps_the_same_boxes(threshold, lists, count):
    corners, sizes = noise(lists, count, 2) * 10, abs(noise(lists, count, 2, seed=1)) * 4 + 1
    classes, scores = noise(lists, count, 1, seed=2) > 0, noise(lists, count, 1, seed=3)
    boxes = np.concatenate([classes, scores, corners, corners + sizes], 2).astype("float32")
    keep = lambda x: nd.contrib.box_nms(x, threshold, valid_thresh=-0.8, id_index=0)  # noqa: E731
    assert_equal(*on_both(keep, boxes))


def test_suppression_follows_a_chain_of_neighbours():
    left = np.arange(700, dtype="float32")
    boxes = np.stack([0 * left, 1000 - left, left, 0 * left, left + 1.5, 0 * left + 1], 1)
    kept, want = on_both(lambda x: nd.contrib.box_nms(x, 0.1), boxes)
    assert_equal(kept, want)
    assert (kept[:, 1] > 0).sum() == 350


@pytest.mark.parametrize("align_corners", [True, False])
@pytest.mark.parametrize("size", [(1, 1), (3, 40), (24, 5), (61, 64)])
def test_resizing_and_its_gradient(size, align_corners):
    def resize(x):
        options = {"height": size[0], "width": size[1], "align_corners": align_corners}
        return nd.contrib.BilinearResize2D(x, **options)

    x, head = noise(2, 3, 9, 12), noise(2, 3, *size, seed=1)
    assert_close(*on_both(resize, x))
    assert_close(*on_both(lambda x, head: gradient(resize, x, head), x, head))


@pytest.mark.parametrize("dtype", ["float16", "float32"])
@pytest.mark.parametrize("shape", [(8, 4096, 64), (22, 49, 2048), (30, 6006, 12)])
def test_a_large_transposition(shape, dtype):
    assert_equal(*on_both(lambda x: x.transpose((0, 2, 1)), noise(*shape).astype(dtype)))


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
@pytest.mark.parametrize("shape", [(7,), (3, 6), (5, 64)])
@pytest.mark.parametrize(
    "view", [lambda it: it, mx.sym.transpose, lambda it: it.reshape(-1).slice_axis(0, 1, 5)]
)
def test_random_numbers_do_not_depend_on_how_they_are_read(view, shape, dtype):
    symbol = view(mx.sym.random.uniform(shape=shape, dtype=dtype)) * 2
    assert_equal(*on_both(lambda: symbol.eval(mx.current_context())[0]))


@pytest.mark.parametrize("dtype", ["int8", "uint8"])
@pytest.mark.parametrize(
    "shape, filters, options",
    [
        ((2, 3, 17, 19), 64, {"kernel": (7, 7), "stride": (2, 2), "pad": (3, 3)}),
        ((3, 48, 9, 8), 150, {"kernel": (3, 2), "dilate": (2, 1), "pad": (1, 2)}),
        ((9, 3, 200, 201), 24, {"kernel": (7, 7), "stride": (2, 2), "pad": (3, 3)}),
        ((8, 64, 39, 40), 136, {"kernel": (3, 3), "pad": (1, 1)}),
        ((2, 272, 10, 10), 144, {"kernel": (1, 1)}),
        ((1, 16, 4, 5, 6), 5, {"kernel": (2, 3, 2), "pad": (1, 0, 1)}),
        ((2, 24, 6, 6), 12, {"kernel": (3, 3), "num_group": 3}),
    ],
    ids=str,
)
def test_integer_convolutions_are_exact(shape, filters, options, dtype):
    def convolve(x, weight):
        ranges = [nd.array([it]) for it in (0, 1, -1, 1)]
        inputs = dict(zip(["min_data", "max_data", "min_weight", "max_weight"], ranges))
        symbol = mx.sym.contrib.quantized_conv(
            **{name: mx.sym.var(name) for name in ["data", "weight", *inputs]},
            num_filter=filters,
            no_bias=True,
            **options,
        )
        return symbol[0].eval(mx.current_context(), data=x, weight=weight, **inputs)[0]

    draw = np.random.default_rng(0).integers
    channels = shape[1] // options.get("num_group", 1)
    weight = draw(-127, 128, (filters, channels, *options["kernel"])).astype("int8")
    assert_equal(*on_both(convolve, draw(0, 256, shape).astype(dtype), weight))


@pytest.mark.parametrize("dtype", ["float16", "float64"])
@pytest.mark.parametrize("sizes", [(3, 1, 70, 9), (3, 9, 70, 1), (1, 1, 3000, 1)])
def test_products_with_vectors(sizes, dtype):
    stack, rows, depth, columns = sizes
    factors = [noise(stack, rows, depth), noise(stack, depth, columns, seed=1)]
    got, want = on_both(nd.batch_dot, *(it.astype(dtype) for it in factors))
    assert_close(got, want, tolerance=1e-3 if dtype == "float16" else 1e-12)


def upload_while_the_device_works():
    values = np.arange(5_000_011, dtype="int32")
    for _ in range(2):
        assert_equal(nd.array(values, mx.gpu(), "int32"), values)
        nd.ones((1 << 20,), mx.gpu()).sort()


def test_a_long_upload_arrives_whole():
    in_new_process(upload_while_the_device_works, OMP_NUM_THREADS="4")


@pytest.mark.parametrize("axis", [0, 1, 2])
def test_the_gradient_of_a_cross_entropy(axis):
    x = noise(5, 6, 7)
    labels = np.delete(x.shape, axis)
    labels, head = (abs(noise(*labels)) * 9).astype("int32") % 5, noise(*labels, seed=1)

    def of_loss(x, labels, head):
        loss = mx.sym.pick(mx.sym.var("x").log_softmax(axis=axis), mx.sym.var("y"), axis=axis)
        return gradient(lambda x: nd.CachedOp(loss)(x, labels), x, head)

    assert_close(*on_both(of_loss, x, labels, head))


@pytest.mark.parametrize("dtype", ["float16", "float32"])
@pytest.mark.parametrize("shape", [(5, 8203), (3, 1_000_001)])
def test_a_search_reaches_both_ends_of_rows_that_are_not_aligned(shape, dtype):
    for position in [0, 1, shape[1] // 2, shape[1] - 2, shape[1] - 1]:
        x = nd.zeros(shape, mx.gpu(), dtype)
        x[:, position] = 1
        assert_equal(x.as_np_ndarray().argmax(1).asnumpy(), np.full(shape[0], position))


@pytest.mark.parametrize("bins", [1, 7, 100, 1024, 1025])
def test_many_values_in_few_bins(bins):
    count = lambda x: nd.histogram(x, bins, range=(-2, 2))[0]  # noqa: E731
    assert_equal(*on_both(count, np.round(noise(300_001) * 64) / 64 + 2**-8))


@pytest.mark.parametrize("kind", ["max", "sum"])
@pytest.mark.parametrize(
    "options",
    [
        {"kernel": (3, 3), "stride": (2, 2), "pad": (1, 1)},
        {"kernel": (2, 3), "stride": (3, 1), "pooling_convention": "full"},
        {"kernel": (13, 5), "stride": (1, 1), "pad": (6, 2)},
        {"kernel": (31, 9), "stride": (4, 2), "pad": (15, 0)},
    ],
    ids=str,
)
def test_pooling_and_its_gradient(options, kind):
    def pool(x):
        x.attach_grad()
        with mx.autograd.record():
            y = nd.Pooling(x, pool_type=kind, **options)
        y.backward(y)
        return nd.concat(y.reshape(-1), x.grad.reshape(-1), dim=0)

    assert_equal(*on_both(pool, np.round(noise(2, 8, 11, 20) * 4)))


@pytest.mark.parametrize("shape", [(4, 64), (7, 9), (3, 4)])
@pytest.mark.parametrize("p", [0.001, 0.3])
def test_dropout_drops_the_same_elements(p, shape):
    assert_equal(*on_both(lambda x: nd.Dropout(x, p, mode="always"), noise(1000, *shape)))


def test_gelu_is_as_exact_as_its_formula_in_float32():
    x = np.concatenate([np.linspace(-12, 12, 100_001), [1e-20, 1e30, -1e30, np.inf]]).astype(
        "float32"
    )
    want = nd.LeakyReLU(nd.array(x, dtype="float64"), act_type="gelu").asnumpy()
    got = nd.LeakyReLU(nd.array(x, mx.gpu()), act_type="gelu").asnumpy()
    assert got[-1] == np.inf
    assert np.all(np.abs(got[:-1] - want[:-1]) <= 3e-7 * np.abs(x[:-1]))


@pytest.mark.parametrize("width", [384, 768, 1536, 6144])
@pytest.mark.parametrize("dtype", ["float16", "float32"])
def test_layer_norm_of_rows_in_three_parts(width, dtype):
    arrays = [noise(*shape, seed=at) for at, shape in enumerate([(9, width), (width,), (width,)])]
    assert_close(*on_both(nd.LayerNorm, *(it.astype(dtype) for it in arrays)))


def test_factorisations_that_are_too_large_for_the_host():
    a = noise(2, 260, 270).astype("float64")
    u, s, vt = (it.asnumpy() for it in mx.np.linalg.svd(mx.np.array(a, a.dtype, mx.gpu())))
    assert_close(u * s[:, None] @ vt, a, tolerance=1e-10)
    square = a @ a.transpose(0, 2, 1)
    vectors, values = (it.asnumpy() for it in nd.linalg.syevd(nd.array(square, mx.gpu(), a.dtype)))
    assert_close(vectors.transpose(0, 2, 1) * values[:, None] @ vectors, square, tolerance=1e-10)
