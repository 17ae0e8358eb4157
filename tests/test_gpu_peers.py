"""Several GPUs. Two ids on one device have their own streams and pools, as two devices do."""

import pytest

from support.compare import assert_close, assert_equal
from support.frontend import MXNetError, mx, nd
from support.networks import classifier_block, keep_busy, noise
from support.oracle import in_new_process

pytestmark = pytest.mark.gpu


def on_two_gpus(function, *arguments):
    ordinals = "0,1" if mx.context.num_gpus() > 1 else "0,0"
    return in_new_process(function, *arguments, MXRS_GPUS=ordinals)


def pass_back_and_forth():
    first, second = mx.gpu(0), mx.gpu(1)
    results = []
    for _ in range(3):
        written_late = keep_busy(first) * 5
        results.append(written_late.copyto(second))
        busy, source = keep_busy(second), nd.array([7], first)
        results.append(source.copyto(second) * busy)
        source[:] = 0  # This must wait for the copy, which waits for the other device.
    return [result.asscalar() for result in results]


def test_peer_copies_are_ordered_with_both_devices():
    assert on_two_gpus(pass_back_and_forth) == [5, 7] * 3


def train_on(ids, store):
    devices = [mx.gpu(number) for number in ids]
    net = classifier_block()[3:]
    net.collect_params().reset_ctx(devices)
    net.hybridize()
    options = {"learning_rate": 0.1, "momentum": 0.9}
    trainer = mx.gluon.Trainer(net.collect_params(), "sgd", options, kvstore=store)
    for step in range(10):
        parts = mx.gluon.utils.split_and_load(nd.array(noise(8, 16, 8, 8, seed=step)), devices)
        keep_busy(devices[step % len(devices)])
        with mx.autograd.record():
            losses = [net(part).square() for part in parts]
        mx.autograd.backward(losses)
        trainer.step(80)
    return [net[0].weight.data(device).asnumpy() for device in devices]


@pytest.mark.parametrize("store", ["device", "local", "nccl"])
def test_two_gpus_train_as_one(store):
    first, second = on_two_gpus(train_on, [0, 1], store)
    assert_equal(first, second)
    assert_close(first, train_on([0], store)[0])


def make_mistakes_on_two_gpus():
    bad = nd.take(nd.ones((2, 2), mx.gpu(0)), nd.array([9], mx.gpu(0)), mode="raise")
    with pytest.raises(MXNetError, match="take"):
        (bad.copyto(mx.gpu(1)) + 1).asnumpy()
    with pytest.raises(MXNetError, match=r"input 1 is on gpu\(1\)"):
        nd.ones(1, mx.gpu(0)) + nd.ones(1, mx.gpu(1))


def test_errors_cross_between_gpus():
    on_two_gpus(make_mistakes_on_two_gpus)
