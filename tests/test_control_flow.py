"""Loops and branches in symbols act like the same ones written in Python."""

import json

import pytest

from support.compare import assert_close, assert_equal
from support.frontend import MXNetError, mx, nd
from support.networks import noise
from support.oracle import original

pytestmark = pytest.mark.usefixtures("device")


def scan(F, rows, state, weight):
    def step(row, state):
        state = F.tanh(F.broadcast_add(row, state * weight))
        return state * 2, state

    return list(F.contrib.foreach(step, rows, state))


def double_until_large(F, rows, state, weight):
    outputs, states = F.contrib.while_loop(
        lambda x: F.sum(F.abs(x)) < 20,
        lambda x: ([x * weight], [x * 2 + F.sum(rows, axis=0) / 9]),
        [state],
        max_iterations=9,
    )
    return [F.slice_axis(outputs[0], axis=0, begin=0, end=3), states[0]]


def branch(sign):
    def choose(F, rows, state, weight):
        test = F.sum(F.square(state)) * sign > 0
        return [F.contrib.cond(test, lambda: state * weight, lambda: F.exp(rows))]

    return choose


def loop_in_loop(F, rows, state, weight):
    def step(row, state):
        stack, state = scan(F, F.stack(row, row * row), state, weight)
        return F.sum(stack, axis=0), state

    return list(F.contrib.foreach(step, rows, state))


PROGRAMS = [scan, double_until_large, branch(1), branch(-1), loop_in_loop]
SHAPES = {"rows": (4, 3), "state": (3,), "weight": (3,)}


def arguments():
    return {name: nd.array(noise(*SHAPES[name], seed=at)) for at, name in enumerate(SHAPES)}


def symbol_of(program):
    return mx.sym.Group(program(mx.sym, *map(mx.sym.var, SHAPES)))


def run_saved(text):
    """The outputs, then the gradients."""
    gradients = {name: nd.full(shape, 7) for name, shape in SHAPES.items()}
    executor = mx.sym.load_json(text).bind(mx.current_context(), arguments(), gradients)
    outputs = executor.forward(is_train=True)
    executor.backward([nd.ones_like(output) for output in outputs])
    return [array.asnumpy() for array in (*outputs, *gradients.values())]


@pytest.mark.parametrize("program", PROGRAMS)
def test_values_and_gradients_equal_the_imperative_ones(program):
    arrays = arguments().values()
    for array in arrays:
        array.attach_grad()
    with mx.autograd.record():
        outputs = program(nd, *arrays)
    mx.autograd.backward(outputs)
    want = [*outputs, *(array.grad for array in arrays)]
    got = run_saved(symbol_of(program).tojson())
    assert len(got) == len(want)
    for pair in zip(got, want):
        assert_close(*pair)


def saved_and_run(number):
    text = symbol_of(PROGRAMS[number]).tojson()
    return text, run_saved(text)


@pytest.mark.original
@pytest.mark.parametrize("number", [0, 1, 4])
def test_saved_loops_run_in_either_library(number):
    theirs, want = original(saved_and_run, number)
    ours = symbol_of(PROGRAMS[number]).tojson()
    for got in run_saved(theirs), original(run_saved, ours):
        for pair in zip(got, want):
            assert_close(*pair)


def test_shapes_are_inferred_through_a_loop():
    inputs, outputs, _ = symbol_of(scan).infer_shape(rows=(4, 3), state=(3,))
    assert (inputs, outputs) == (list(SHAPES.values()), [(4, 3), (3,)])


def test_a_loop_that_never_runs_gives_zeros_and_its_state():
    outputs, states = mx.sym.contrib.while_loop(
        lambda x: mx.sym.sum(x) < 0, lambda x: ([x], [x + 1]), [mx.sym.var("x")], max_iterations=2
    )
    got = mx.sym.Group(outputs + states).eval(mx.current_context(), x=nd.array([1, 2, 3]))
    assert_equal(got[0], [[0, 0, 0], [0, 0, 0]])
    assert_equal(got[1], [1, 2, 3])


def test_a_condition_must_be_one_value():
    x = mx.sym.var("x")
    with pytest.raises(MXNetError, match=r"_cond.*one value.*\(2"):
        mx.sym.contrib.cond(x > 0, lambda: x + 1, lambda: x - 1).eval(x=nd.ones(2))


@pytest.mark.parametrize(
    ("key", "value"), [("in_state_locs", "[9]"), ("num_outputs", "3"), ("num_args", "-1")]
)
def test_a_saved_loop_that_does_not_fit_its_graph_is_refused(key, value):
    saved = json.loads(symbol_of(scan).tojson())
    saved["nodes"][-1]["attrs"][key] = value
    with pytest.raises(MXNetError, match="_foreach"):
        mx.sym.load_json(json.dumps(saved))
