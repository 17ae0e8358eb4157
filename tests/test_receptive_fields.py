"""A convolution's result depends on its own window alone, whichever algorithm computes it."""

import numpy as np
import pytest

from support.compare import assert_close, assert_equal
from support.frontend import mx, nd
from support.networks import noise
from support.oracle import in_new_process

# The data's shape and the filters; then the groups, kernel, stride and padding.
LAYERS = [
    ((1, 32, 32, 32), 32, 1, 3, 1, 1),
    ((3, 70, 21, 30), 83, 1, 3, 1, 0),
    ((8, 64, 29, 28), 64, 1, 3, 1, 2),
    ((8, 3, 224, 224), 16, 1, 7, 2, 3),
    ((2, 3, 32, 32), 16, 1, 3, 1, 1),
    ((8, 64, 28, 28), 128, 1, 1, 1, 0),
    ((8, 32, 28, 28), 32, 32, 3, 1, 1),
    # An algorithm that keeps wide groups apart may not keep narrow ones apart.
    ((4, 512, 28, 28), 512, 16, 3, 1, 1),
    ((8, 256, 28, 28), 256, 32, 3, 1, 1),
    ((8, 128, 28, 28), 128, 32, 3, 1, 1),
    ((8, 128, 28, 28), 128, 32, 3, 2, 1),
]


def layer(name, sizes, dtype):
    """A function of NumPy arrays, whose weights are positive and whose bias counts its filters."""
    shape, filters, groups, kernel, stride, pad = sizes
    channels = (filters, shape[1]) if name == "Convolution" else (shape[1], filters)
    weight = (noise(channels[0], channels[1] // groups, kernel, kernel, seed=1) + 1.5) / 64
    options = {"kernel": kernel, "stride": stride, "pad": pad}
    options = {key: (value, value) for key, value in options.items()}

    def apply(x, dtype=dtype, context=None):
        arrays = [nd.array(it, context, dtype) for it in (x, weight, np.arange(filters))]
        options.update(num_filter=filters, num_group=groups, no_bias=False)
        return getattr(nd, name)(*arrays, **options).asnumpy()

    def reach(marked):
        """Which results read one of these elements."""
        return apply(np.where(marked, np.inf, 0), "float64", mx.cpu()) == np.inf

    return apply, reach


def one_pixel(shape):
    marked = np.zeros(shape, bool)
    marked[-1, 1, 13, 14] = True
    return marked


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("sizes", LAYERS[:3], ids=str)
@pytest.mark.parametrize("name", ["Convolution", "Deconvolution"])
def test_an_outlier_moves_only_the_results_that_read_it(name, sizes, dtype, device):
    (apply, reach), x, marked = layer(name, sizes, dtype), noise(*sizes[0]), one_pixel(sizes[0])
    clean, far = apply(x), ~reach(marked)
    for outlier in [30, -9999, 1e9, 3e38]:
        spoilt = np.where(marked, outlier, x)
        got = apply(spoilt)
        assert_close(got[far], clean[far], tolerance=1e-6 if dtype == "float32" else 1e-14)
        assert_close(got, apply(spoilt, "float64", mx.cpu()), tolerance=1e-5)


@pytest.mark.parametrize("sizes", LAYERS[:3], ids=str)
@pytest.mark.parametrize("name", ["Convolution", "Deconvolution"])
@pytest.mark.parametrize("hole", ["outside", "inside", "everywhere"])
def test_a_window_of_zeros_gives_the_bias(hole, name, sizes, device):
    (apply, reach), mask = layer(name, sizes, "float32"), np.zeros(sizes[0], bool)
    mask[:, :, 9:14, 10:17] = True
    mask = {"outside": mask, "inside": ~mask, "everywhere": mask & (noise(*mask.shape) > 0.99)}
    mask, x = mask[hole], noise(*sizes[0]) * mask[hole]
    got, empty = apply(x), ~reach(mask)
    assert empty.any()
    assert_equal((got - np.arange(sizes[1])[:, None, None])[empty], np.zeros(empty.sum()))
    assert_close(got, apply(x, "float64", mx.cpu()), tolerance=1e-5)


@pytest.mark.parametrize("dtype", ["float16", "float32"])
@pytest.mark.parametrize("sizes", LAYERS, ids=str)
@pytest.mark.parametrize("name", ["Convolution", "Deconvolution"])
def test_what_is_not_finite_is_neither_lost_nor_spread(name, sizes, dtype, device):
    (apply, reach), x, marked = layer(name, sizes, dtype), noise(*sizes[0]), one_pixel(sizes[0])
    near = reach(marked)
    for value in [np.inf, -np.inf, np.nan]:
        got = apply(np.where(marked, value, x))
        assert_equal(np.isfinite(got), ~near)
        assert_equal(got[near], np.full(near.sum(), value))


@pytest.mark.parametrize("dtype", ["float16", "float32"])
@pytest.mark.parametrize("sizes", [LAYERS[3], LAYERS[5]], ids=str)
def test_a_fused_relu_passes_nan_on(sizes, dtype, device):
    shape, filters, _, kernel, stride, _ = sizes
    options = {"kernel": (kernel, kernel), "stride": (stride, stride), "num_filter": filters}
    symbol = mx.sym.Convolution(*map(mx.sym.var, "xwb"), **options).relu()
    x = np.where(one_pixel(shape), np.nan, noise(*shape))
    arrays = [x, noise(filters, shape[1], kernel, kernel), noise(filters)]
    got, want = (
        nd.CachedOp(symbol)(*(nd.array(it, context, dtype) for it in arrays)).asnumpy()
        for context in (device, mx.cpu())
    )
    assert np.isnan(got).any()
    assert_equal(np.isnan(got), np.isnan(want))


def check_with_default_precision():
    with mx.gpu() as gpu:
        for name in ["Convolution", "Deconvolution"]:
            for sizes in LAYERS:
                test_what_is_not_finite_is_neither_lost_nor_spread(name, sizes, "float32", gpu)
            (apply, reach), marked = layer(name, LAYERS[2], "float32"), one_pixel(LAYERS[2][0])
            x, far = noise(*marked.shape), ~reach(marked)
            assert_close(apply(np.where(marked, 1e9, x))[far], apply(x)[far], tolerance=1e-6)
        test_a_fused_relu_passes_nan_on(LAYERS[5], "float32", gpu)


@pytest.mark.gpu
def test_the_same_holds_with_tf32():
    in_new_process(check_with_default_precision, NVIDIA_TF32_OVERRIDE=None)
