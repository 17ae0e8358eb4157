"""Whole networks: published models with their own weights, and Gluon's with seeded ones."""

from functools import lru_cache

import numpy as np
import pytest

from support.compare import distance, error_relative_to_largest
from support.frontend import mx, nd
from support.networks import draw_parameter
from support.oracle import original, original_as_shipped
from support.published import MODELS, needs_models

OUTPUT_TOLERANCE = 1e-4
# How many times further from a float64 run our gradients may be than the peer's float32 ones.
GRADIENT_ALLOWANCE = 3
FLOAT64_TOLERANCE = 1e-6

# Prefix: input shape, largest pixel value.
PUBLISHED = {
    "mobileface/MobileFace_Identification_V1": ((2, 1, 100, 100), 1),
    "lffd/plate_small": ((1, 3, 160, 160), 255),
    "sagemaker-inference/mnist": ((4, 1, 28, 28), 1),
}

each_network = pytest.mark.parametrize("name", ["resnet50_v1", "mobilenetv2_1.0"])
each_mode = pytest.mark.parametrize("hybridized", [False, True], ids=["imperative", "hybridized"])


def pixels(shape, largest=1):
    return np.random.RandomState(1).uniform(0, largest, shape).astype("float32")


def run_published(prefix):
    symbol, weights, statistics = mx.model.load_checkpoint(str(MODELS / prefix), 0)
    shape, largest = PUBLISHED[prefix]
    executor = symbol.simple_bind(mx.current_context(), grad_req="null", data=shape)
    executor.copy_params_from(weights, statistics, allow_extra_params=True)
    return [output.asnumpy() for output in executor.forward(data=pixels(shape, largest))]


def seeded_network(name, hybridized, dtype="float32"):
    network = mx.gluon.model_zoo.vision.get_model(name)
    network.cast(dtype)
    network.initialize(mx.init.Zero(), ctx=mx.current_context())
    network(nd.zeros((1, 3, 32, 32), dtype=dtype))  # Settles the parameters' shapes.
    generator = np.random.default_rng(0)
    for key, parameter in network.collect_params().items():
        parameter.set_data(nd.array(draw_parameter(generator, key, parameter.shape), dtype=dtype))
    network.hybridize(hybridized)
    return network


def predict(name, hybridized, device="cpu"):
    with mx.Context(device):
        return seeded_network(name, hybridized)(nd.array(pixels((2, 3, 224, 224)))).asnumpy()


def gradients(name, hybridized, dtype, device="cpu"):
    """An even sample of all parameters' gradients in one training step."""
    with mx.Context(device):
        network = seeded_network(name, hybridized, dtype)
        images = nd.array(pixels((4, 3, 64, 64)), dtype=dtype)
        labels = nd.array([3, 141, 592, 653], dtype=dtype)
        with mx.autograd.record():
            loss = mx.gluon.loss.SoftmaxCrossEntropyLoss()(network(images), labels)
        loss.backward()
        trained = [p for p in network.collect_params().values() if p.grad_req != "null"]
        return np.concatenate([p.grad().asnumpy().ravel()[::7] for p in trained])


@lru_cache(maxsize=None)
def the_originals(function, *arguments):
    return original_as_shipped(function, *arguments)


@pytest.fixture
def check_outputs(record_property):
    def check(got, want):
        assert len(got) == len(want)
        errors = [error_relative_to_largest(*pair) for pair in zip(got, want)]
        record_property("error relative to the largest output", f"{np.max(errors):.1e}")
        assert np.max(errors) <= OUTPUT_TOLERANCE

    return check


@pytest.fixture
def check_gradients(record_property):
    def check(got, peer, peer_name, exact):
        ours, theirs = distance(got, exact), distance(peer, exact)
        record_property("distance from float64", f"{ours:.1e} ({peer_name}: {theirs:.1e})")
        assert ours <= GRADIENT_ALLOWANCE * theirs

    return check


@needs_models
@pytest.mark.original
@pytest.mark.parametrize("prefix", PUBLISHED)
def test_published_model(prefix, device, check_outputs):
    # Not as shipped: its oneDNN graph fusion gives the plate detector wrong outputs.
    check_outputs(run_published(prefix), original(run_published, prefix))


@pytest.mark.original
@each_mode
@each_network
def test_outputs(name, hybridized, check_outputs):
    check_outputs([predict(name, hybridized)], [the_originals(predict, name, False)])


@pytest.mark.original
@each_mode
@each_network
def test_gradients(name, hybridized, check_gradients):
    peer, exact = (the_originals(gradients, name, False, dtype) for dtype in ("float32", "float64"))
    check_gradients(gradients(name, hybridized, "float32"), peer, "the original", exact)


@pytest.mark.original
@each_network
def test_float64_gradients(name, record_property):
    """In float32, rounding flips enough ReLUs to hide an error of a few percent."""
    want = the_originals(gradients, name, False, "float64")
    error = distance(gradients(name, True, "float64"), want)
    record_property("distance from the original's", f"{error:.1e}")
    assert error <= FLOAT64_TOLERANCE


@pytest.mark.gpu
@each_mode
@each_network
def test_gpu_outputs(name, hybridized, check_outputs):
    check_outputs([predict(name, hybridized, "gpu")], [predict(name, False)])


@pytest.mark.gpu
@each_mode
@each_network
def test_gpu_gradients(name, hybridized, check_gradients):
    peer, exact = (gradients(name, False, dtype) for dtype in ("float32", "float64"))
    check_gradients(gradients(name, hybridized, "float32", "gpu"), peer, "the CPU", exact)
