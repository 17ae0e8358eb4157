"""Small networks for tests that are not about any one operator."""

import numpy as np

from support.frontend import mx, nd

nn = mx.gluon.nn


def noise(*shape, seed=0):
    return np.random.RandomState(seed).uniform(-1, 1, shape).astype("float32")


def draw_parameter(generator, name, shape):
    if name.endswith("weight"):
        return generator.standard_normal(shape, "float32") * (2 / np.prod(shape[1:])) ** 0.5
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
