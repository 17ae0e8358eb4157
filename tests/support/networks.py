"""Small networks for tests that are not about any one operator."""

import math

import numpy as np

from support.frontend import mx, nd

nn = mx.gluon.nn


def noise(*shape, seed=0):
    return np.random.RandomState(seed).uniform(-1, 1, shape).astype("float32")


def draw_parameter(generator, name, shape):
    if name.endswith("weight"):
        return generator.standard_normal(shape, "float32") * (2 / math.prod(shape[1:])) ** 0.5
    low, high = {"gamma": (0.5, 1), "var": (0.5, 1.5)}.get(name.split("_")[-1], (-0.2, 0.2))
    return generator.uniform(low, high, shape).astype("float32")


def classifier_symbol():
    """Takes `data` of shape (n, c, 8, 8)."""
    data = mx.sym.var("data")
    net = mx.sym.Convolution(data, kernel=(3, 3), num_filter=4, name="conv")
    net = mx.sym.BatchNorm(net, fix_gamma=False, name="norm")
    net = mx.sym.Activation(net, act_type="relu", name="relu")
    net = mx.sym.Pooling(net, kernel=(2, 2), stride=(2, 2), name="pool")
    net = mx.sym.FullyConnected(net, num_hidden=3, name="dense")
    return mx.sym.SoftmaxOutput(net, name="softmax")


def classifier_block():
    """Takes arrays of shape (n, 3, h, w). Equal in every process, names included."""
    net = nn.HybridSequential(prefix="net_")
    with net.name_scope():
        net.add(
            nn.Conv2D(16, 3, padding=1, in_channels=3),
            nn.BatchNorm(in_channels=16),
            nn.Activation("relu"),
            nn.Conv2D(16, 1, in_channels=16),
            nn.GlobalAvgPool2D(),
            nn.Dense(4, in_units=16),
        )
    net.initialize(mx.init.Zero(), ctx=mx.current_context())
    for seed, (name, parameter) in enumerate(net.collect_params().items()):
        values = noise(*parameter.shape, seed=seed)
        parameter.set_data(nd.array(values + 2 if name.endswith("var") else values))
    return net


def branching_symbol():
    """Takes `data` of shape (n, 3, 12, 12). It has a residual, a depthwise layer and a join."""

    def layer(data, name, filters, size, **options):
        options.update(kernel=(size, size), pad=(size // 2,) * 2, num_filter=filters, name=name)
        convolved = mx.sym.Convolution(data, **options)
        return mx.sym.BatchNorm(convolved, fix_gamma=False, name=f"{name}_norm")

    def relu(data):
        return mx.sym.Activation(data, act_type="relu", name=f"{data.name}_relu")

    stem = relu(layer(mx.sym.var("data"), "stem", 24, 3, no_bias=True))
    stem = mx.sym.Pooling(stem, kernel=(2, 2), stride=(2, 2), name="pool")
    inner = layer(stem, "depthwise", 24, 3, num_group=24).clip(0, 6, name="clip")
    net = relu(mx.sym.elemwise_add(stem, layer(inner, "point", 24, 1), name="sum"))
    left = mx.sym.LeakyReLU(layer(net, "left", 10, 1), name="leaky")
    net = mx.sym.concat(left, relu(layer(net, "right", 70, 3)), name="join")
    net = mx.sym.Pooling(net, kernel=(3, 3), stride=(3, 3), pool_type="avg", name="mean")
    net = mx.sym.Dropout(mx.sym.flatten(net, name="flat"), name="dropout")
    net = relu(mx.sym.FullyConnected(net, num_hidden=32, name="hidden"))
    return mx.sym.FullyConnected(net, num_hidden=10, name="out")


def seeded_parameters(symbol, data_shape):
    """By name, for every input but `data`."""
    arguments, _, states = symbol.infer_shape(data=data_shape)
    names = symbol.list_arguments() + symbol.list_auxiliary_states()
    shapes, generator = dict(zip(names, arguments + states)), np.random.default_rng(0)
    del shapes["data"]
    return {name: draw_parameter(generator, name, shapes[name]) for name in sorted(shapes)}


def keep_busy(device):
    """Queues some tens of milliseconds of work, and returns an array that it leaves at 1."""
    square = nd.full((2048, 2048), 1 / 2048, device, "float64")
    for _ in range(40):
        square = nd.dot(square, square)
    return nd.cast(square[0, :1] * 2048, "float32")
