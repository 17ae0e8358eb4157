"""The jobs in MXNet's stock frontend, on whichever library MXNET_LIBRARY_PATH names."""

from __future__ import annotations

import os
from typing import Any, Callable

import numpy as np

from . import jobs
from .jobs import HEADS, STATE, WIDTH, Job, Runner

# NumPy 1.24 dropped these aliases, which the frontend uses.
for alias in (bool, int, float, object):
    vars(np).setdefault(alias.__name__, alias)

import mxnet as mx  # noqa: E402
from mxnet.contrib import amp  # noqa: E402
from mxnet.gluon import nn, rnn  # noqa: E402
from mxnet.gluon.model_zoo import vision  # noqa: E402

assert mx.base._LIB._name == os.environ["MXNET_LIBRARY_PATH"]


class Shared(mx.init.Initializer):  # type: ignore[misc]
    """The same weights in every library. Smaller ones would fade into denormal numbers."""

    random = np.random.default_rng(0)

    def _init_weight(self, _: str, weight: Any) -> None:
        reach = (3 * weight.shape[0] / weight.size) ** 0.5
        weight[:] = (2 * self.random.random(weight.shape, dtype=np.float32) - 1) * reach


def chain(*layers: Any) -> Any:
    net = nn.HybridSequential()
    net.add(*layers)
    return net


def block(forward: Callable[..., Any], *children: Any) -> Any:
    """A function of `F` and the input, which owns the layers that it calls."""
    net = nn.HybridLambda(forward)
    for child in children:
        net.register_child(child)
    return net


def resnet50() -> Any:
    """Each residual branch starts small. At full size, rounding would swamp the gradients."""
    net = vision.resnet50_v1()
    for stage in net.features[4:8]:
        for unit in stage:
            unit.body[-1].gamma.init = mx.init.Constant(0.05)
    return net


def encoder_layer() -> Any:
    query, key, value, out, down = (nn.Dense(WIDTH, flatten=False) for _ in range(5))
    up, first, second = nn.Dense(4 * WIDTH, flatten=False), nn.LayerNorm(), nn.LayerNorm()

    def by_head(x: Any) -> Any:
        return x.reshape((0, 0, HEADS, -1)).transpose((0, 2, 1, 3)).reshape((-3, 0, 0))

    def forward(F: Any, x: Any) -> Any:
        scores = F.batch_dot(by_head(query(x)), by_head(key(x)), transpose_b=True)
        mixed = F.batch_dot(F.softmax(scores / (WIDTH // HEADS) ** 0.5), by_head(value(x)))
        mixed = mixed.reshape((-4, -1, HEADS, 0, 0)).transpose((0, 2, 1, 3)).reshape((0, 0, -1))
        x = first(x + out(mixed))
        return second(x + down(F.LeakyReLU(up(x), act_type="gelu")))

    return block(forward, query, key, value, out, up, down, first, second)


def yolo3(classes: int = 80) -> Any:
    """Darknet-53 and its three heads, up to the boxes' offsets and scores."""

    def conv(channels: int, kernel: int, stride: int = 1) -> Any:
        layer = nn.Conv2D(channels, kernel, stride, kernel // 2, use_bias=False)
        return chain(layer, nn.BatchNorm(), nn.LeakyReLU(0.1))

    def residual(channels: int) -> Any:
        body = chain(conv(channels // 2, 1), conv(channels, 3))
        return block(lambda F, x: x + body(x), body)

    def stage(channels: int, depth: int) -> Any:
        return chain(conv(channels, 3, 2), *(residual(channels) for _ in range(depth)))

    stages = [chain(conv(32, 3), stage(64, 1), stage(128, 2), stage(256, 8))]
    stages += [stage(512, 8), stage(1024, 4)]
    widths = (512, 256, 128)
    necks = [chain(*(conv(n * (1 + i % 2), 1 + i % 2 * 2) for i in range(5))) for n in widths]
    heads = [chain(conv(2 * n, 3), nn.Conv2D(3 * (5 + classes), 1)) for n in widths]
    laterals = [conv(n, 1) for n in widths[1:]]

    def forward(F: Any, x: Any) -> Any:
        routes: list[Any] = []
        boxes = []
        for layers in stages:
            x = layers(x)
            routes.insert(0, x)
        for scale, route in enumerate(routes):
            if scale:
                doubled = laterals[scale - 1](x).repeat(2, axis=2).repeat(2, axis=3)
                route = F.concat(doubled, route)
            x = necks[scale](route)
            boxes.append(heads[scale](x).transpose((0, 2, 3, 1)).reshape((0, -1, 5 + classes)))
        return F.sigmoid(F.concat(*boxes))

    return block(forward, *stages, *necks, *heads, *laterals)


MODELS: dict[str, Callable[[], Any]] = {
    "resnet50": resnet50,
    "resnet18": vision.resnet18_v1,
    "mobilenet2": vision.mobilenet_v2_1_0,
    "densenet121": vision.densenet121,
    "inception3": vision.inception_v3,
    "yolo3": yolo3,
    "encoder": lambda: chain(*(encoder_layer() for _ in range(jobs.LAYERS))),
    "lstm": lambda: rnn.LSTM(STATE, 2),
    "lstmp": lambda: rnn.LSTM(2 * STATE, 2, projection_size=STATE),
    "pointwise": lambda: block(lambda F, x: jobs.pointwise_chain(x, F.tanh)),
}


def inference(step: Callable[[], Any]) -> Runner:
    """The results are those of a step that has recurred, since its calls then run together."""
    return Runner(step, mx.nd.waitall, [step().asnumpy() for _ in range(4)][-1:])


def decode(x: Any, weights: list[Any]) -> Any:
    nd, keys = mx.nd, x
    for _ in range(jobs.DECODING_STEPS):
        keys = nd.concat(keys, x, dim=1)
        for weight in weights:
            seen = nd.batch_dot(nd.softmax(nd.batch_dot(x, keys, transpose_b=True)), keys)
            x = nd.tanh(x + nd.dot(seen, weight))
    return x


def prepare(side: str, device: str, job: Job) -> Runner:
    context = mx.Context(device)
    is_mixed = job.dtype == "bfloat16"
    x = mx.nd.array(job.data(), context).astype("float32" if is_mixed else job.dtype)
    weights = [mx.nd.array(weight, context) for weight in jobs.decoding_weights()]
    loops: dict[str, Callable[[], Any]] = {
        "additions": lambda: jobs.many_times(lambda: x + x),
        "indexings": lambda: jobs.many_times(lambda: x[3, 2:5]),
        "decoding": lambda: decode(x, weights),
    }
    if job.model in loops:
        return inference(loops[job.model])

    net = MODELS[job.model]()
    net.initialize(Shared(), context)
    net.cast(x.dtype)
    if is_mixed and side != "unoptimised":
        net.hybridize()
        net(x)
        net = amp.convert_hybrid_block(net, job.dtype, ctx=context)
    net.hybridize(job.hybridizes and side != "unoptimised", static_alloc=True, static_shape=True)
    if side == "mxnet-onednn":
        net(x)
        net.optimize_for(x, backend="MKLDNN", clear=True, static_alloc=True, static_shape=True)
    if not job.trains:
        return inference(lambda: net(x))

    parameters = net.collect_params()
    settings = {"learning_rate": jobs.LEARNING_RATE, "momentum": jobs.MOMENTUM}
    trainer = mx.gluon.Trainer(parameters, "sgd", settings)

    def step() -> None:
        with mx.autograd.record():
            loss = net(x).astype("float32").square().mean()
        loss.backward()
        trainer.step(1)

    step()
    gradients = [p.grad().asnumpy() for p in parameters.values() if p.grad_req != "null"]
    return Runner(step, mx.nd.waitall, gradients)
