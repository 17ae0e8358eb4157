"""Automatic mixed precision."""

import json

import numpy as np
import pytest
from sklearn.datasets import load_digits

from support.compare import assert_close, error_relative_to_largest
from support.frontend import MXNetError, mx, nd
from support.networks import branching_symbol, classifier_block, nn, noise, seeded_parameters
from support.oracle import in_new_process, original
from support.profiling import profiled

amp = mx.contrib.amp

SHAPE = (2, 3, 12, 12)
# A few roundings of each type, whose last bits are 2^-11 and 2^-8.
TOLERANCE = {"float16": 5e-3, "bfloat16": 4e-2}


def converted_outline(options):
    symbol = mx.sym.softmax(branching_symbol())
    symbol = mx.sym.Activation(symbol, act_type="softrelu") * mx.sym.var("scale")
    converted = amp.convert_symbol(symbol, data_names=["data"], **options)
    graph = json.loads(converted.tojson(remove_amp_cast=False))
    return [
        (node["op"], [entry[:2] for entry in node["inputs"]])
        + tuple(node.get("attrs", {}).get(key) for key in ("dtype", "__dtype__"))
        for node in graph["nodes"]
    ]


@pytest.mark.original
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"cast_optional_params": True},
        {"excluded_sym_names": ["point", "out"]},
        {"target_dtype_ops": ["FullyConnected"], "fp32_ops": ["Pooling"]},
    ],
    ids=str,
)
def test_casts_and_dtypes_are_the_originals(options):
    assert converted_outline(options) == original(converted_outline, options)


def predict(symbol, arguments, states):
    arguments = {**arguments, "data": nd.array(noise(*SHAPE))}
    return symbol.bind(mx.current_context(), arguments, aux_states=states).forward()[0]


@pytest.mark.parametrize("stored", [False, True])
@pytest.mark.parametrize("half", TOLERANCE)
def test_convert_model(device, half, stored):
    symbol = branching_symbol()
    arrays = {name: nd.array(it) for name, it in seeded_parameters(symbol, SHAPE).items()}
    states = {name: arrays.pop(name) for name in symbol.list_auxiliary_states()}
    want = predict(symbol, arrays, states).asnumpy()
    model = amp.convert_model(symbol, arrays, states, half, cast_optional_params=stored)
    got = predict(*model)
    assert got.dtype == np.float32 and (model[1]["stem_weight"].dtype != np.float32) == stored
    assert 0 < error_relative_to_largest(got.asnumpy(), want) < TOLERANCE[half]


@pytest.mark.parametrize("half", TOLERANCE)
def test_convert_hybrid_block(device, half):
    net, images = classifier_block(), nd.array(noise(*SHAPE))
    net.hybridize()
    want = net(images).asnumpy()
    got = amp.convert_hybrid_block(net, half, ctx=device)(images).asnumpy()
    assert 0 < error_relative_to_largest(got, want) < TOLERANCE[half]


def test_casts_fuse_into_their_neighbours(device, tmp_path):
    layer = mx.sym.FullyConnected(mx.sym.exp(mx.sym.var("x")), num_hidden=8, no_bias=True)
    model = nd.CachedOp(amp.convert_symbol(mx.sym.log(layer)))
    inputs = nd.zeros((4, 8)), nd.ones((8, 8))
    model(*inputs)
    with profiled(tmp_path / "trace.json") as profile:
        result = model(*inputs)
    assert_close(result, np.full((4, 8), np.log(8)))
    kernels = [it.args.get("fused") for it in profile.slices("amp_cast")]
    assert kernels and None not in kernels


def test_an_unknown_data_name_is_an_error():
    with pytest.raises(MXNetError, match="no argument 'picture'"):
        amp.convert_symbol(branching_symbol(), data_names=["picture"])


def train_digits(device_type, half, hybridize):
    """The held-out accuracy, and the first convolution's dtype."""
    if half:
        amp.init(half)
    device, digits = mx.Context(device_type), load_digits()
    order = np.random.RandomState(0).permutation(len(digits.target))
    images = nd.array(digits.images[order, np.newaxis] / 16, device)
    labels = nd.array(digits.target[order], device)
    mx.random.seed(0)
    net = nn.HybridSequential()
    for channels in (16, 32):
        net.add(nn.Conv2D(channels, 3, padding=1), nn.BatchNorm(), nn.Activation("relu"))
    net.add(nn.MaxPool2D(), nn.Dense(10))
    net.initialize(mx.init.Xavier(), ctx=device)
    net.hybridize(hybridize)
    trainer = mx.gluon.Trainer(net.collect_params(), "adam", {"learning_rate": 2e-3})
    loss = mx.gluon.loss.SoftmaxCrossEntropyLoss()
    if half:
        amp.init_trainer(trainer)
    for step in range(400):
        batch = slice(step % 40 * 32, (step % 40 + 1) * 32)
        with mx.autograd.record():
            losses = loss(net(images[batch]), labels[batch])
            if half:
                with amp.scale_loss(losses, trainer) as scaled:
                    mx.autograd.backward(scaled)
            else:
                losses.backward()
        trainer.step(32)
    right = net(images[1280:]).astype("float32").argmax(axis=1) == labels[1280:]
    return right.mean().asscalar(), np.dtype(net[0](images[:1]).dtype).itemsize


@pytest.mark.long
@pytest.mark.parametrize("hybridize", [False, True])
@pytest.mark.parametrize("half", TOLERANCE)
def test_training_reaches_the_accuracy_of_float32(device, half, hybridize, record_property):
    want, _ = train_digits(device.device_type, None, hybridize)
    got, width = in_new_process(train_digits, device.device_type, half, hybridize)
    record_property("accuracy", f"{got:.4f} against {want:.4f}")
    assert width == 2 and want > 0.97 and got > want - 0.01


def step_past_an_overflow(device_type):
    amp.init()
    layer = nn.Dense(1, in_units=1, use_bias=False)
    layer.initialize(mx.init.One(), ctx=mx.Context(device_type))
    trainer = mx.gluon.Trainer(layer.collect_params(), "sgd", {"learning_rate": 0.5})
    amp.init_trainer(trainer)
    weights = []
    for _ in range(3):
        with mx.autograd.record():
            loss = layer(nd.ones((1, 1), mx.Context(device_type))).astype("float32")
            with amp.scale_loss(loss, trainer) as scaled:
                scaled.backward()
        trainer.step(1)
        weights.append(layer.weight.data()[0].asscalar())
    return weights


def test_loss_scaling_skips_a_step_that_overflows(device):
    """The first scale, 2^16, is past float16's range. The frontend halves it a step later."""
    assert in_new_process(step_past_an_overflow, device.device_type) == [1, 1, 0.5]
