"""`RNN`, `CTCLoss`, `foreach` and `while_loop` as one loop node, and its derivatives."""

import numpy as np
import pytest

from support.compare import assert_close, assert_equal
from support.frontend import mx, nd
from support.generator import CALLS
from support.networks import noise

pytestmark = pytest.mark.usefixtures("device")


def doubles(*shapes):
    return [nd.array(noise(*shape, seed=at), dtype="float64") for at, shape in enumerate(shapes)]


def hybridized(program, count):
    names = [f"x{at}" for at in range(count)]
    symbol = mx.sym.Group(program(mx.sym, *map(mx.sym.var, names)))
    planned, order = nd.CachedOp(symbol), [names.index(name) for name in symbol.list_inputs()]

    def call(*inputs):
        outputs = planned(*(inputs[at] for at in order))
        return outputs if isinstance(outputs, list) else [outputs]

    return call


def derivatives(function, inputs, order):
    """A total of the outputs and its gradients; then, for each further order, a total of those."""
    inputs = [array.copy() for array in inputs]
    for array in inputs:
        array.attach_grad()
    with mx.autograd.record():
        values = function(*inputs)
        for _ in range(order):
            total = sum((value + 1).sin().sum() for value in values)
            values = mx.autograd.grad(total, inputs, create_graph=True)
    return total.asscalar(), [value.asnumpy() for value in values]


def assert_derivatives_follow_differences(function, inputs, orders):
    step = 1e-6
    for order in range(1, orders + 1):
        _, gradients = derivatives(function, inputs, order)
        for at, (array, gradient) in enumerate(zip(inputs, gradients)):
            way = noise(*array.shape, seed=99).astype("float64")
            moved = (array + nd.array(way * sign * step, dtype="float64") for sign in (1, -1))
            after, before = (
                derivatives(function, [*inputs[:at], it, *inputs[at + 1 :]], order)[0]
                for it in moved
            )
            np.testing.assert_allclose(
                (gradient * way).sum(),
                (after - before) / (2 * step),
                1e-5,
                1e-6,
                err_msg=f"{order}",
            )


@pytest.mark.parametrize("has_lengths", [False, True])
@pytest.mark.parametrize("mode", ["lstm", "gru", "rnn_tanh", "projected"])
def test_rnn_has_three_derivatives(mode, has_lengths):
    options = {"mode": mode, "state_size": 3, "num_layers": 2, "bidirectional": True}
    if mode == "projected":
        options.update(mode="lstm", projection_size=2)
    shapes = mx.sym.RNN(mx.sym.var("x"), **options).infer_shape(x=(4, 2, 3))[0]
    lengths = [nd.array([4, 2], dtype="int32")] if has_lengths else []

    def layers(*inputs):
        return nd.RNN(
            *inputs, *lengths, state_outputs=True, use_sequence_length=has_lengths, **options
        )

    assert_derivatives_follow_differences(layers, [it / 2 for it in doubles(*shapes)], 3)


def test_ctc_has_three_derivatives():
    """The last example's labels cannot fit its steps."""
    labels, lengths = nd.array([[1, 2, 2], [3, 0, 0], [1, 1, 1]]), nd.array([6, 3, 4])

    def loss(x):
        return [nd.CTCLoss(x, labels, lengths, use_data_lengths=True)]

    assert_derivatives_follow_differences(loss, doubles((6, 3, 4)), 3)


def dense(F, x, weight):
    return F.FullyConnected(x, weight, num_hidden=3, no_bias=True)


def recurrence(F, rows, state, weight):
    def step(row, state):
        state = F.tanh(dense(F, row, weight) + dense(F, state, F.square(weight)))
        return F.softmax(state), state

    return list(F.contrib.foreach(step, rows, state))


def counted(limit):
    def repeat(F, rows, state, weight):
        def step(count, x):
            return [F.sin(x)], [count + 1, F.tanh(dense(F, x, weight)) + F.mean(rows, axis=0)]

        start = F.zeros(1, dtype="float64")
        outputs, states = F.contrib.while_loop(
            lambda count, _: count < limit, step, [start, state], max_iterations=5
        )
        return [outputs[0], states[1]]

    return repeat


def rnn_in_a_loop(F, rows, state, weight):
    def step(row, state):
        parameters = F.concat(*[F.reshape(weight, shape=-1)] * 3, dim=0)
        parameters = F.slice_axis(parameters, axis=0, begin=0, end=24)
        options = {"mode": "rnn_tanh", "state_size": 3, "num_layers": 1}
        y = F.RNN(F.stack(row, state), parameters, F.expand_dims(state, 0), **options)
        return y, F.sum(y, axis=0) / 2

    return list(F.contrib.foreach(step, rows, state))


@pytest.mark.parametrize("program", [recurrence, rnn_in_a_loop, *map(counted, [0, 1, 3, 9])])
def test_control_flow_has_three_derivatives(program):
    inputs = doubles((4, 2, 3), (2, 3), (3, 3))
    assert_derivatives_follow_differences(hybridized(program, 3), inputs, 3)


def random_body(F, seed, rows, states, weights):
    """Any of its values may be unused, given twice, or only passed through."""
    random, values = np.random.RandomState(seed), [*rows, *states]

    def pick(options):
        return options[random.randint(len(options))]

    choices = [
        lambda: F.tanh(pick(values)),
        lambda: pick(values) * pick(values),
        lambda: pick(values) + pick(values),
        lambda: F.broadcast_add(pick(values), F.mean(pick(weights), axis=0, keepdims=True)),
        lambda: dense(F, pick(values), pick(weights)),
        lambda: F.dot(pick(values), F.tanh(pick(weights))),
        lambda: F.reverse(pick(values), axis=1),
        lambda: F.concat(*[*F.split(pick(values), num_outputs=3, axis=1)][::-1], dim=1),
        lambda: F.log_softmax(pick(values)),
        lambda: F.stop_gradient(pick(values)),
        lambda: F.take(pick(weights), F.argmax(pick(values), axis=1)),
    ]
    for _ in range(8):
        values.append(pick(choices)())
    # The frontend wants every row and state to be read.
    unread = sum(F.zeros_like(value) for value in (*rows, *states))
    return [pick(values), pick(values) + unread], [pick(values) for _ in states]


@pytest.mark.parametrize("seed", range(CALLS // 100))
def test_a_random_loop_equals_its_steps(seed):
    def program(F, *inputs):
        def step(rows, states):
            return random_body(F, seed, rows, states, inputs[5:])

        outputs, states = F.contrib.foreach(step, list(inputs[:2]), list(inputs[2:5]))
        return [*outputs, *states, *(F.square(it) for it in inputs)][seed % 3 :]

    steps, batch = 1 + seed % 4, 1 + seed // 4 % 2
    inputs = doubles(*[(steps, batch, 3)] * 2, *[(batch, 3)] * 3, *[(3, 3)] * 2)
    planned, stepwise = hybridized(program, 7), lambda *inputs: program(nd, *inputs)
    for got, want in zip(planned(*inputs), stepwise(*inputs)):
        assert_close(got, want)
    for order in (1, 2):
        for got, want in zip(*(derivatives(it, inputs, order)[1] for it in (planned, stepwise))):
            np.testing.assert_allclose(got, want, 1e-7, 1e-7 * max(1, abs(want).max()))


def test_each_step_draws_its_own_numbers_and_its_gradient_follows_them():
    def program(F, rows):
        return [F.contrib.foreach(lambda row, _: (F.Dropout(row, p=0.5), []), rows, [])[0]]

    rows = nd.ones((6, 200))
    rows.attach_grad()
    with mx.autograd.record():
        (kept,) = hybridized(program, 1)(rows)
    kept.backward()
    assert_equal(rows.grad, kept)
    assert len(np.unique(kept.asnumpy(), axis=0)) == 6


def test_a_state_may_grow_from_step_to_step():
    def program(F, x):
        def step(x):
            return [], [F.concat(x, x, dim=0)]

        return F.contrib.while_loop(lambda x: F.sum(x) < 10, step, [x], max_iterations=9)[1]

    assert_equal(hybridized(program, 1)(nd.ones(2))[0], np.ones(16))


def test_a_loop_that_ends_early_takes_no_memory_for_its_other_steps():
    """Saving the state for each step that is allowed would take a terabyte."""

    def program(F, x):
        def step(x):
            return [], [x * x]

        return F.contrib.while_loop(lambda x: F.max(x) < 10, step, [x], max_iterations=2**30)[1]

    x, planned = nd.full(256, 2), hybridized(program, 1)
    assert_equal(planned(x)[0], np.full(256, 16))
    x.attach_grad()
    with mx.autograd.record():
        (y,) = planned(x)
    y.backward()
    assert_equal(x.grad, np.full(256, 32))


def test_a_condition_is_not_tested_after_the_last_step_that_is_allowed():
    def program(F, at, flags):
        def goes_on(at):
            return F.take(flags, at, mode="raise") > 0

        return F.contrib.while_loop(goes_on, lambda at: ([], [at + 1]), [at], max_iterations=3)[1]

    assert_equal(hybridized(program, 2)(nd.zeros(1), nd.ones(3))[0], [3])


def test_a_loop_that_never_runs_gives_its_weights_no_gradient():
    def program(F, x, weight):
        def step(x):
            return [], [x + 1 / weight]

        return F.contrib.while_loop(lambda x: x < 0, step, [x], max_iterations=2)[1]

    assert derivatives(hybridized(program, 2), [nd.ones(1), nd.zeros(1)], 1)[1][1] == 0
