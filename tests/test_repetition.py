"""A plan that runs again and again on the same memory, which a GPU replays from a recording."""

import threading

import numpy as np
import pytest

from support.compare import assert_close, assert_equal
from support.frontend import MXNetError, mx, nd
from support.networks import branching_symbol, noise, seeded_parameters

CALLS = 12
SHAPE = (2, 3, 12, 12)


def bound_network(device):
    arrays = {k: nd.array(v) for k, v in seeded_parameters(branching_symbol(), SHAPE).items()}
    arrays["data"] = nd.zeros(SHAPE)
    symbol = branching_symbol()
    states = {name: arrays[name] for name in symbol.list_auxiliary_states()}
    return symbol.bind(
        device, {name: arrays[name] for name in symbol.list_arguments()}, aux_states=states
    )


def first_result(device, data, changes=()):
    network = bound_network(device)
    for name, value in dict(changes).items():
        network.arg_dict[name][:] = value
    return network.forward(data=data)[0].asnumpy()


def test_each_call_reads_the_present_data_and_weights(device):
    network, changes = bound_network(device), {}
    for call in range(CALLS):
        if call == CALLS // 2:
            network.arg_dict["point_weight"][:] = changes["point_weight"] = 0.125
        data = noise(*SHAPE, seed=call)
        assert_equal(network.forward(data=data)[0], first_result(device, data, changes))


def test_each_call_draws_new_random_numbers(device):
    network = bound_network(device)
    results = [network.forward(True, data=noise(*SHAPE))[0].asnumpy() for _ in range(CALLS)]
    assert len({result.tobytes() for result in results}) == CALLS


def test_each_call_takes_its_own_scalars(device):
    weights = [nd.zeros(5) for _ in range(8)]
    arrays = [array for weight in weights for array in (weight, nd.ones(5))]
    rates = [1, 1, 1, 1, 2, 1, 4, 4, 4, 4, 1]
    for rate in rates:
        nd.multi_sgd_update(*arrays, lrs=[rate] * 8, wds=[0] * 8, num_weights=8, out=weights)
    assert_equal(nd.stack(*weights), np.full((8, 5), -sum(rates)))


def test_each_call_checks_its_indices(device):
    symbol = mx.sym.take(mx.sym.var("table"), mx.sym.var("rows"), mode="raise")
    for _ in range(8):
        symbol = mx.sym.dot(symbol, symbol)
    network = symbol.bind(device, {"table": nd.eye(2), "rows": nd.zeros(2)})
    for _ in range(CALLS):
        assert_equal(network.forward(rows=nd.array([0, 1]))[0], np.eye(2))
    with pytest.raises((MXNetError, IndexError), match="take"):
        network.forward(rows=nd.array([0, 2]))[0].wait_to_read()
    assert_equal(network.forward(rows=nd.array([1, 0]))[0], np.eye(2))


def trained_lstm():
    net = mx.gluon.rnn.LSTM(64, 2, input_size=32, prefix="lstm_")
    net.initialize(ctx=mx.current_context())
    for seed, parameter in enumerate(net.collect_params().values()):
        parameter.set_data(nd.array(noise(*parameter.shape, seed=seed) / 8))
    net.hybridize()
    trainer = mx.gluon.Trainer(net.collect_params(), "sgd", {"learning_rate": 0.01})
    for step in range(CALLS):
        with mx.autograd.record():
            loss = net(nd.array(noise(9, 4, 32, seed=step))).square().sum()
        loss.backward()
        trainer.step(1)
    return nd.concat(*(p.data().reshape(-1) for p in net.collect_params().values()), dim=0)


@pytest.mark.gpu
def test_training_follows_the_cpu():
    with mx.gpu():
        on_gpu = trained_lstm()
    assert_close(on_gpu, trained_lstm())


def test_threads_repeat_their_own_plans_at_once(device):
    data = [noise(*SHAPE, seed=seed) for seed in range(4)]
    results = [[] for _ in data]

    def serve(at):
        with mx.Context(device):
            network = bound_network(device)
            results[at] += [network.forward(data=data[at])[0].asnumpy() for _ in range(CALLS)]

    threads = [threading.Thread(target=serve, args=[at]) for at in range(len(data))]
    for step in (threading.Thread.start, threading.Thread.join):
        [*map(step, threads)]
    for own, got in zip(data, results):
        assert_equal(np.stack(got), np.stack([first_result(device, own)] * CALLS))
