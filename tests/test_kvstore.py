"""Stores within one process, and training that is spread over devices."""

import numpy as np
import pytest

from support.compare import assert_close, assert_equal
from support.frontend import MXNetError, mx, nd

each_kind = pytest.mark.parametrize("kind", ["local", "device", "nccl"])


def pulled(store, key, shape=(2,)):
    out = nd.zeros(shape)
    store.pull(key, out)
    return out


@each_kind
@pytest.mark.parametrize("key", [3, "weight"])
def test_a_push_is_summed_over_devices_and_replaces_the_value(kind, key, device):
    store, initial = mx.kv.create(kind), nd.array([1, 2])
    store.init(key, initial)
    initial[:] = 0
    assert_equal(pulled(store, key), [1, 2])
    pushed = [nd.array([1, 10]), nd.array([2, 20], ctx=mx.cpu(1))]
    store.push(key, pushed)
    pushed[0][:] = 0
    assert_equal(pulled(store, key), [3, 30])


@each_kind
@pytest.mark.parametrize("key", [3, "weight"])
def test_an_optimizer_updates_the_value(kind, key, device):
    store, out = mx.kv.create(kind), nd.zeros(2)
    store.init(key, nd.ones(2))
    store.set_optimizer(mx.optimizer.SGD(learning_rate=0.5))
    store.pushpull(key, [nd.array([1, 2]), nd.array([3, 4])], out=out)
    assert_equal(out, [-1, -2])


def test_compression_carries_over_what_it_leaves_out(device):
    store, sent = mx.kv.create("device"), []
    store.set_gradient_compression({"type": "2bit", "threshold": 1.0})
    store.init(0, nd.zeros(3))
    for _ in range(3):
        store.push(0, nd.array([0.375, -0.5, 4]))
        sent.append(pulled(store, 0, (3,)).asnumpy())
    assert_equal(sent, [[0, 0, 1], [0, -1, 1], [1, 0, 1]])


@pytest.mark.parametrize(
    ("mistake", "cause"),
    [
        (lambda store: store.init(1, nd.ones(2)), "key 1 has been initialised"),
        (lambda store: store.push(2, nd.ones(2)), "key 2: it has not been initialised"),
        (lambda store: store.push(1, nd.ones(5)), r"key 1: .*\(5,\)"),
        (lambda store: store.init("name", nd.ones(2)), "numbers and names"),
        (lambda store: mx.kv.create("dist_async"), "dist_async.*use dist_sync"),
    ],
)
def test_a_mistake_leaves_the_value_alone(mistake, cause):
    store = mx.kv.create("local")
    store.init(1, nd.array([4, 5]))
    with pytest.raises(MXNetError, match=cause):
        mistake(store)
    assert_equal(pulled(store, 1), [4, 5])


def trained_weight(contexts):
    layer = mx.gluon.nn.Dense(1, in_units=3)
    layer.initialize(mx.init.One(), ctx=contexts)
    trainer = mx.gluon.Trainer(layer.collect_params(), "adam", {"learning_rate": 0.1})
    batch = nd.array(np.random.RandomState(0).uniform(-1, 1, (8, 3)))
    for _ in range(5):
        with mx.autograd.record():
            losses = [layer(x).square() for x in mx.gluon.utils.split_and_load(batch, contexts)]
        mx.autograd.backward(losses)
        trainer.step(8)
    return layer.weight.data(contexts[-1])


def test_two_devices_train_as_one_does(device):
    assert_close(trained_weight([device, mx.cpu(1)]), trained_weight([mx.cpu()]))


def test_groups_run_on_their_own_devices(device):
    def run(groups):
        with mx.AttrScope(ctx_group="first"):
            hidden = mx.sym.FullyConnected(mx.sym.var("x"), num_hidden=3, name="a").tanh()
        symbol = mx.sym.broadcast_add(mx.sym.FullyConnected(hidden, num_hidden=2), hidden.sum())
        executor = symbol.simple_bind(mx.cpu(), group2ctx=groups, x=(1, 4))
        for seed, array in enumerate(executor.arg_arrays):
            array[:] = np.random.RandomState(seed).uniform(-1, 1, array.shape)
        executor.forward(is_train=True)
        executor.backward(nd.ones((1, 2), ctx=mx.cpu()))
        return executor

    spread, whole = run({"first": device}), run(None)
    assert spread.arg_dict["a_weight"].context == device
    for got, want in zip(spread.outputs + spread.grad_arrays, whole.outputs + whole.grad_arrays):
        assert_close(got, want)
