"""SyncBatchNorm on several devices gives what BatchNorm gives on one with the whole batch."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from support.compare import assert_close
from support.frontend import MXNetError, mx, nd
from support.networks import noise
from support.oracle import in_new_process

nn = mx.gluon.nn
BATCH = noise(7, 3, 24, 24) + np.arange(7, dtype="float32").reshape(7, 1, 1, 1) / 4


def network(contexts, is_hybridized, dtype="float32"):
    def norm(**options):
        if len(contexts) == 1:
            return nn.BatchNorm(in_channels=8, **options)
        return mx.gluon.contrib.nn.SyncBatchNorm(8, len(contexts), **options)

    net = nn.HybridSequential()
    net.add(nn.Conv2D(8, 3, in_channels=3, use_bias=False), norm(), nn.Activation("tanh"))
    net.add(nn.Conv2D(8, 1, in_channels=8, use_bias=False), norm(scale=False))
    net.add(nn.Activation("tanh"), nn.GlobalAvgPool2D())
    net.initialize(ctx=contexts)
    net.cast(dtype)
    for seed, (name, parameter) in enumerate(net.collect_params().items()):
        parameter.set_data(nd.array(noise(*parameter.shape, seed=seed) + 2 * ("var" in name)))
    net.hybridize(is_hybridized)
    return net


def parts_of(contexts):
    return mx.gluon.utils.split_and_load(BATCH, contexts, even_split=False)


def forward(net, x):
    x.attach_grad()
    with mx.autograd.record():
        y = net(x)
        return y, y.square().sum()


def in_one_call(net, parts):
    outputs, losses = zip(*(forward(net, x) for x in parts))
    mx.autograd.backward(list(losses))
    return outputs


def in_turn(net, parts):
    """Even a device's backward pass comes before the next one's forward pass."""
    return [in_one_call(net, [x])[0] for x in parts]


def on_threads(net, parts):
    def work(x):
        y, loss = forward(net, x)
        y.wait_to_read()
        loss.backward()
        x.grad.wait_to_read()
        return y

    with ThreadPoolExecutor(len(parts)) as pool:
        return list(pool.map(work, parts))


def train(contexts, is_hybridized, issue):
    net, seen = network(contexts, is_hybridized), []
    trainer = mx.gluon.Trainer(net.collect_params(), "sgd", {"learning_rate": 0.1})
    joined = lambda arrays: np.concatenate([array.asnumpy() for array in arrays])  # noqa: E731
    if is_hybridized:
        net(nd.array(BATCH, contexts[0]))  # Gluon's first call is not safe on several threads.
    for _ in range(6):
        parts = parts_of(contexts)
        outputs = issue(net, parts)
        trainer.step(len(BATCH))
        seen += [joined(outputs), joined(x.grad for x in parts)]
    seen += [parameter.data(contexts[-1]).asnumpy() for parameter in net.collect_params().values()]
    return [*seen, joined(map(net, parts_of(contexts)))]


def assert_trains_as_one_device(kind, devices, is_hybridized, issue):
    contexts = [mx.Context(kind, device) for device in range(devices)]
    whole = train(contexts[:1], is_hybridized, in_one_call)
    for got, want in zip(train(contexts, is_hybridized, issue), whole):
        assert_close(got, want, tolerance=1e-3)


@pytest.mark.parametrize("issue", [in_one_call, in_turn, on_threads])
@pytest.mark.parametrize("is_hybridized", [False, True])
@pytest.mark.parametrize("devices", [2, 3])
def test_cpu_contexts_train_as_one(devices, is_hybridized, issue):
    assert_trains_as_one_device("cpu", devices, is_hybridized, issue)


@pytest.mark.gpu
@pytest.mark.parametrize("issue", [in_one_call, in_turn, on_threads])
@pytest.mark.parametrize("is_hybridized", [False, True])
def test_gpus_train_as_one(is_hybridized, issue):
    ordinals = "0,1" if mx.context.num_gpus() > 1 else "0,0"
    in_new_process(assert_trains_as_one_device, "gpu", 2, is_hybridized, issue, MXRS_GPUS=ordinals)


def normalize(x, key, devices=2):
    ones = [nd.ones(x.shape[1], x.context) for _ in range(4)]
    with mx.autograd.train_mode():
        return nd.contrib.SyncBatchNorm(x, *ones, ndev=devices, key=key, eps=0)


@pytest.mark.parametrize("dtype", ["float32", "float16"])
def test_a_layer_may_be_called_twice_before_the_next_device_comes(dtype):
    calls = [[[1], [5]], [[7], [3]]]
    results = [
        [normalize(nd.array([x], mx.cpu(i), dtype), "twice") for x in calls[i]] for i in (0, 1)
    ]
    assert [[y.asscalar() for y in row] for row in results] == [[0, 2], [2, 0]]


def test_devices_that_disagree_are_refused():
    first = normalize(nd.array([[1, 1]], mx.cpu(0)), "odd")
    for x, devices in [(nd.ones((1, 3), mx.cpu(1)), 2), (nd.ones((1, 2), mx.cpu(1)), 3)]:
        with pytest.raises(MXNetError, match=r"SyncBatchNorm: odd: cpu\(1\) and cpu\(0\) disagree"):
            normalize(x, "odd", devices)
    normalize(nd.array([[3, 3]], mx.cpu(1)), "odd")
    assert first.asnumpy().tolist() == [[0, 0]]
    with pytest.raises(MXNetError, match="ndev must be from 1"):
        normalize(first, "odd", 0)


@pytest.mark.long
def test_a_device_that_never_takes_part_is_an_error():
    contexts = [mx.cpu(0), mx.cpu(1)]
    net, parts = network(contexts, False), parts_of(contexts)
    (y,) = in_one_call(net, parts[:1])
    with pytest.raises(MXNetError, match="SyncBatchNorm .* only 1 of its 2 devices took part"):
        y.asnumpy()
    with pytest.raises(MXNetError, match="only 1 of its 2"):
        nd.waitall()
    statistics = net[1].running_mean.list_data()
    assert_close(*statistics)
    (whole,) = in_one_call(network(contexts[:1], False), parts_of(contexts[:1]))
    assert_close(
        np.concatenate([y.asnumpy() for y in in_one_call(net, parts)]), whole, tolerance=1e-3
    )
