"""What a GPU's results keep: exactness, large sizes and, when asked, the same bits."""

import hashlib

import numpy as np
import pytest

from support.compare import TOLERANCE, assert_close, assert_equal
from support.frontend import mx, nd
from support.networks import noise
from support.oracle import in_new_process

pytestmark = pytest.mark.gpu


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_whole_results_are_exact(dtype):
    whole = np.arange(1, 11, dtype=dtype)
    inputs = {"log2": 2**whole, "log10": 10**whole, "cbrt": whole**3}
    for name, values in inputs.items():
        assert_equal(getattr(nd, name)(nd.array(np.rint(values), mx.gpu(), dtype)), whole, name)
    assert_equal(nd.gamma(nd.array(whole + 1, mx.gpu(), dtype)), np.cumprod(whole))


def test_sizes_are_64_bit():
    size = (1 << 32) + 6
    ones = nd.ones(size, mx.gpu(), "uint8")
    ones[size - 2] = 7
    total = nd.sum(ones.reshape(2, -1).T.astype("float16") > 1, axis=0)
    assert_equal(total, [0, 1])
    assert_equal(nd.take(ones, nd.array([size - 2, size + 9], mx.gpu(), "int64")), [7, 1])


@pytest.mark.parametrize("dtype", ["float16", "float32"])
def test_a_large_convolution_of_few_channels(dtype):
    """Padding its channels must not spread the infinity."""

    def results(device):
        x, w = (nd.array(noise(*it), device, dtype) for it in [(8, 3, 224, 224), (16, 3, 7, 7)])
        options = {"kernel": (7, 7), "stride": (2, 2), "num_filter": 16, "no_bias": True}
        w.attach_grad()
        with mx.autograd.record():
            y = nd.Convolution(x, w, **options)
        y.backward(y / 1024)
        x[3, 2, 50, 51] = -np.inf
        return y, w.grad, nd.contrib.isfinite(nd.Convolution(x, w, **options))

    for got, want in zip(results(mx.gpu()), results(mx.cpu())):
        assert_close(got, want, tolerance=max(TOLERANCE[dtype], 1e-4))


@pytest.mark.parametrize(
    "shape, window",
    [
        ((8, 224, 224), {"kernel": (7, 7), "stride": (2, 2), "pad": (3, 3)}),
        ((8, 230, 211), {"kernel": (11, 4), "stride": (4, 4), "pad": (2, 0)}),
        ((8, 211, 230), {"kernel": (3, 5), "stride": (1, 3), "pad": (4, 1)}),
        ((8, 211, 230), {"kernel": (3, 1), "stride": (2, 2), "dilate": (2, 1)}),
        ((8, 211, 230), {"kernel": (3, 3), "pad": (1, 1)}),
        ((8, 50001), {"kernel": (5,), "stride": (3,), "pad": (1,)}),
        ((4, 9, 100, 101), {"kernel": (3, 5, 2), "stride": (1, 2, 2), "pad": (1, 2, 0)}),
    ],
)
def test_the_filters_gradient_for_large_colour_images(shape, window):
    def gradient(device):
        x = nd.array(noise(shape[0], 3, *shape[1:]).round(), device)
        w = nd.zeros((8, 3, *window["kernel"]), device)
        w.attach_grad()
        with mx.autograd.record():
            y = nd.Convolution(x, w, num_filter=8, no_bias=True, **window)
        y.backward(nd.array(noise(*y.shape, seed=1).round(), device))
        return w.grad

    assert_equal(gradient(mx.gpu()), gradient(mx.cpu()))


@pytest.mark.parametrize("dtype", ["float16", "float32"])
@pytest.mark.parametrize("shape", [(32772, 64), (32771, 64), (3, 100000, 7), (2, 1028, 1026)])
def test_a_large_array_meets_several_values_for_each_column(shape, dtype):
    x = noise(*shape).round().astype(dtype)
    columns = [noise(*shape[:-2], 1, shape[-1], seed=at).round().astype(dtype) for at in range(4)]
    names = [mx.sym.var(name) for name in "xabcd"]
    formula = names[0]
    for name, operator in zip(names[1:], ["sub", "mul", "add", "maximum"]):
        formula = getattr(mx.sym, f"broadcast_{operator}")(formula, name)
    got = nd.CachedOp(formula)(*(nd.array(it, mx.gpu(), dtype) for it in [x, *columns]))
    assert_equal(got, np.maximum((x - columns[0]) * columns[1] + columns[2], columns[3]))


def crowded_gradients(device_type):
    """Those of operators whose kernels would otherwise add in any order."""
    with mx.Context(device_type):
        table, images = nd.array(noise(7, 64)), nd.array(noise(16, 32, 28, 28))
        filters, rows = nd.array(noise(32, 32, 3, 3)), nd.array(noise(20_000) * 3 + 3.5).floor()
        for array in (table, images, filters):
            array.attach_grad()
        with mx.autograd.record():
            embedded = nd.Embedding(rows, table, input_dim=7, output_dim=64)
            features = nd.Convolution(images, filters, kernel=(3, 3), num_filter=32, no_bias=True)
            pooled = nd.Pooling(features, kernel=(5, 5), pool_type="max")
        outputs = [embedded, pooled]
        mx.autograd.backward(outputs, [nd.array(noise(*it.shape) + 2) for it in outputs])
        last = nd.scatter_nd(nd.arange(20_000), rows.reshape(1, -1), shape=(7,))
        return [it.asnumpy() for it in (table.grad, last, images.grad, filters.grad)]


def test_determinism_gives_the_same_bits_in_every_process():
    runs = [in_new_process(crowded_gradients, "gpu", MXNET_ENFORCE_DETERMINISM="1") for _ in "abc"]
    assert len({hashlib.sha1(b"".join(map(bytes, run))).digest() for run in runs}) == 1
    for got, want in zip(runs[0][:2], crowded_gradients("cpu")):
        assert_close(got, want)


def convolve(seed):
    with mx.gpu():
        images, filters = nd.array(noise(16, 32, 28, 28)), nd.array(noise(32, 32, 3, 3, seed=seed))
        return nd.Convolution(images, filters, kernel=(3, 3), num_filter=32, no_bias=True).asnumpy()


def test_autotuning_changes_only_rounding():
    tuned, plain = (in_new_process(convolve, 1, MXNET_CUDNN_AUTOTUNE_DEFAULT=it) for it in "10")
    assert_close(tuned, plain)
