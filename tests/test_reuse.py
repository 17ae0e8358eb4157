"""Plans and prepared weights are made once, and then only as far as something has changed."""

import numpy as np
import pytest

from support.compare import assert_close, assert_equal
from support.frontend import mx, nd
from support.networks import noise
from support.profiling import profiled

pytestmark = pytest.mark.usefixtures("device")


def test_a_plan_is_made_once_and_kept_until_the_cache_is_emptied(schedules, device):
    planned = nd.CachedOp(mx.sym.var("x").sin() + 1)
    inputs = [nd.array(np.ones(size)) for size in range(1, 101)]

    def see_all():
        for x in inputs:
            planned(x)

    assert [len(schedules(see_all)) for _ in range(2)] == [100, 0]
    device.empty_cache()
    assert len(schedules(see_all)) == 100


def lstm(x):
    weights = nd.array(noise(2 * 8 * (3 + 2 + 2)))
    states = [nd.array(np.zeros((2, 2, 2)))] * 2
    return nd.RNN(x, weights, *states, mode="lstm", state_size=2, num_layers=1, bidirectional=True)


def ctc(x):
    return nd.CTCLoss(x, nd.array([[1, 2], [2, 0]]))


def foreach(x):
    rows, state = mx.sym.var("rows"), mx.sym.var("state")
    symbol = mx.sym.contrib.foreach(lambda row, state: (row * state, state + row), rows, state)[0]
    return nd.CachedOp(symbol)(x, nd.array(np.ones((2, 3))))


@pytest.mark.parametrize("loop", [lstm, ctc, foreach])
def test_the_plans_of_a_loop_do_not_grow_with_its_steps(loop, schedules, device):
    def lines(steps):
        x = nd.array(noise(steps, 2, 3))
        x.attach_grad()

        def train():
            with mx.autograd.record():
                y = loop(x)
            y.backward()

        device.empty_cache()
        return sum(text.count("\n") for text in schedules(train))

    assert 0 < lines(2000) <= lines(20) + 2


def test_only_the_weight_that_has_changed_is_prepared_again(device, tmp_path):
    y = mx.sym.var("x")
    for name in "abc":
        y = mx.sym.Convolution(y, kernel=(3, 3), num_filter=4, no_bias=True, name=name).tanh()
    executor = y.simple_bind(device, grad_req="null", x=(1, 4, 9, 9))
    arrays = executor.arg_dict
    for seed, array in enumerate(arrays.values()):
        array[:] = noise(*array.shape, seed=seed)

    def preparations():
        with profiled(tmp_path / "profile.json", profile_all=True) as profile:
            executor.forward()[0].wait_to_read()
        return profile.operators.get("_prepare_weights", {"Count": 0})["Count"]

    assert [preparations(), preparations()] == [3, 0]
    arrays["b_weight"] *= 2
    assert preparations() == 1
    assert_close(executor.outputs[0], y.eval(device, **arrays)[0])
    # What has an address in other hands may change at any time.
    shared = arrays["c_weight"].to_dlpack_for_write()
    assert [preparations(), preparations()] == [1, 1]
    del shared


def bound_for_training(symbol, device):
    executor = symbol.simple_bind(device, x=(2, 4, 5, 5))
    for seed, array in enumerate(executor.arg_arrays + executor.aux_arrays):
        array[:] = 1.5 + noise(*array.shape, seed=seed) / 4
    return executor


def test_validation_runs_as_inference_and_can_still_be_differentiated(schedules, device):
    layer = mx.sym.Convolution(mx.sym.var("x"), kernel=(3, 3), num_filter=4)
    symbol = mx.sym.BatchNorm(layer, fix_gamma=False).relu()
    executor = bound_for_training(symbol, device)
    assert "+bias+clamp" in schedules(lambda: executor.forward(is_train=False))[-1]

    arrays = {name: array.copy() for name, array in executor.arg_dict.items()}
    for array in arrays.values():
        array.attach_grad()
    inputs = map({**arrays, **executor.aux_dict}.get, symbol.list_inputs())
    with mx.autograd.record(train_mode=False):
        want = nd.CachedOp(symbol)(*inputs)
    want.backward(train_mode=False)
    for _ in range(3):
        executor.backward(nd.ones_like(want))
        assert_close(executor.outputs[0], want)
        for name, array in arrays.items():
            assert_close(executor.grad_dict[name], array.grad, name)
            executor.grad_dict[name][:] = 0
        executor.forward(is_train=False)


def test_the_gradient_after_inference_follows_the_numbers_that_it_drew(device):
    executor = bound_for_training(mx.sym.Dropout(mx.sym.var("x"), mode="always"), device)
    (y,) = executor.forward(is_train=False)
    executor.backward(nd.ones_like(y))
    assert_equal(executor.grad_dict["x"] * executor.arg_dict["x"], y)


@pytest.mark.parametrize("lookup", ["Embedding", "take", "twice"])
def test_a_gradient_that_is_added_to_a_table_leaves_its_other_rows_alone(lookup):
    """Adding zero would turn -0 into 0."""
    table, rows = nd.ones((50, 4)), nd.array([3, 7, 3])
    table.attach_grad("add")
    table.grad[:] = np.full((50, 4), -0.0)
    looked_up = mx.sym.take(mx.sym.var("table"), mx.sym.var("rows"))
    functions = {
        "Embedding": lambda: nd.Embedding(rows, table, 50, 4),
        "take": lambda: nd.take(table, rows),
        "twice": lambda: nd.CachedOp(
            looked_up / 2 + mx.sym.take(*looked_up.get_children(), mode="wrap") / 2
        )(table, rows),
    }
    for _ in range(2):
        with mx.autograd.record():
            y = functions[lookup]()
        y.backward()
    want = np.zeros((50, 4))
    want[3], want[7] = 4, 2
    assert_equal(table.grad, want)
    assert_equal(np.signbit(table.grad.asnumpy()), want == 0)


def test_the_gradient_after_inference_is_for_the_inputs_that_it_had(device):
    x, gradient = nd.array([0, 1]), nd.zeros(2)
    executor = mx.sym.var("x").exp().bind(device, [x], [gradient])
    executor.forward(is_train=False)
    x[:] = [2, 3]
    executor.forward(is_train=False)
    x[:] = 5
    executor.backward(nd.ones(2))
    assert_close(gradient, np.exp([2, 3]))
