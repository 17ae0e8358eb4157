"""Operators and autograd functions that the frontend defines."""

import gc
import weakref

import numpy as np
import pytest

from support.compare import assert_close, assert_equal
from support.frontend import MXNetError, mx, nd


class Scale(mx.operator.CustomOp):
    """Multiplies by a factor, counts its calls in a state, and keeps its input for backward."""

    def __init__(self, factor):
        self.factor = factor

    def forward(self, is_train, req, in_data, out_data, aux):
        assert not mx.autograd.is_recording()
        if self.factor == 0:
            raise ValueError("a factor of 0")
        self.kept = in_data[0].copy()
        aux[0][:] += 10 if is_train else 1
        self.assign(out_data[0], req[0], in_data[0] ** 2 * self.factor)

    def backward(self, req, out_grad, in_data, out_data, in_grad, aux):
        self.assign(in_grad[0], req[0], out_grad[0] * 2 * self.kept * self.factor)


@mx.operator.register("scaled_square")
class ScaleProperties(mx.operator.CustomOpProp):
    def __init__(self, factor):
        super().__init__()
        self.factor = float(factor)

    def list_auxiliary_states(self):
        return ["calls"]

    def infer_shape(self, in_shape):
        return in_shape, in_shape, [[1]]

    def create_operator(self, ctx, in_shapes, in_dtypes):
        return Scale(self.factor)


def scaled_square(space, x, calls, factor=3, **options):
    return space.Custom(x, calls, op_type="scaled_square", factor=factor, **options)


def test_forward_backward_and_state(device):
    x, calls = nd.array([1, 2]), nd.zeros(1)
    x.attach_grad()
    assert_equal(scaled_square(nd, x, calls), [3, 12])
    with mx.autograd.record():
        y = scaled_square(nd, x + 1, calls) * 2
    y.backward()
    assert_equal(x.grad, [24, 36])
    assert_equal(calls, [11])


def test_in_a_graph_its_missing_inputs_are_created_and_inferred(device):
    hidden = mx.sym.Custom(mx.sym.var("x") + 1, op_type="scaled_square", factor=3, name="op")
    symbol = hidden * 2
    assert symbol.list_auxiliary_states() == ["op_calls"]
    executor = symbol.simple_bind(device, grad_req="add", x=(2,))
    for _ in range(2):
        executor.forward(is_train=True, x=nd.array([1, 2]))
        executor.backward(nd.ones(2))
    assert_equal(executor.outputs[0], [24, 54])
    assert_equal(executor.grad_dict["x"], [48, 72])
    assert_equal(executor.aux_dict["op_calls"], [20])


def test_two_recorded_calls_of_one_graph_keep_their_own_objects():
    graph = nd.CachedOp(scaled_square(mx.sym, mx.sym.var("x"), mx.sym.var("calls"), factor=1))
    a, b, calls = nd.array([1]), nd.array([5]), nd.zeros(1)
    a.attach_grad()
    b.attach_grad()
    with mx.autograd.record():
        total = graph(a, calls) + graph(b, calls)
    total.backward()
    assert (a.grad.asscalar(), b.grad.asscalar()) == (2, 10)


def test_a_failed_callback_is_raised_at_the_wait():
    result = scaled_square(nd, nd.ones(2), nd.zeros(1), factor=0) + 1
    assert result.shape == (2,)
    with pytest.raises(MXNetError, match="Custom: the frontend failed to run forward"):
        result.wait_to_read()
    assert_equal(scaled_square(nd, nd.ones(2), nd.zeros(1)), [3, 3])


class Cube(mx.autograd.Function):
    def forward(self, x):
        self.x = x.detach()
        return x**3, x + 0

    def backward(self, of_cube, of_copy):
        return 3 * self.x**2 * of_cube + of_copy


def test_a_function_gets_zeros_for_an_unused_output(device):
    x = nd.array([1, 2])
    x.attach_grad()
    with mx.autograd.record():
        y = Cube()(x * 2)[0]
    y.backward()
    assert_close(x.grad, np.float32([24, 96]))


def test_a_function_is_freed_with_its_graph():
    x, function = nd.ones(1), Cube()
    x.attach_grad()
    with mx.autograd.record():
        y = function(x)[0]
    alive = weakref.ref(function)
    del function
    gc.collect()
    assert alive()
    y.backward()
    gc.collect()
    assert not alive()


def test_a_function_refuses_a_second_derivative():
    x = nd.ones(1)
    x.attach_grad()
    with mx.autograd.record():
        [slope] = mx.autograd.grad(Cube()(x)[0], [x], create_graph=True)
    with pytest.raises(MXNetError, match="higher-order"):
        slope.backward()


@pytest.mark.filterwarnings("ignore:.*deprecated")
@pytest.mark.parametrize("base", [mx.operator.NumpyOp, mx.operator.NDArrayOp])
def test_the_older_kinds_of_operator(base, device):
    class Square(base):
        def forward(self, in_data, out_data):
            out_data[0][:] = in_data[0] * in_data[0]

        def backward(self, out_grad, in_data, out_data, in_grad):
            in_grad[0][:] = 2 * in_data[0] * out_grad[0]

    symbol = Square()(mx.sym.var("x"), name="square")
    executor = mx.sym.load_json(symbol.tojson()).simple_bind(device, x=(2,))
    assert executor.forward(is_train=True, x=nd.array([2, 3]))[0].asnumpy().tolist() == [4, 9]
    executor.backward(nd.array([1, 10]))
    assert executor.grad_dict["x"].asnumpy().tolist() == [4, 60]
    with pytest.raises(mx.MXNetError, match="square.*another process"):
        mx.sym.load_json(symbol.tojson().replace(symbol.attr("info"), "1234"))


class Counting(mx.operator.CustomOp):
    passes = 0

    def forward(self, is_train, req, in_data, out_data, aux):
        self.passes += 1
        self.assign(out_data[0], req[0], in_data[0] * self.passes)


@mx.operator.register("counting_passes")
class CountingProperties(mx.operator.CustomOpProp):
    def create_operator(self, ctx, shapes, dtypes):
        return Counting()


def test_executors_of_one_symbol_have_their_own_objects():
    symbol = mx.sym.Custom(mx.sym.var("x"), op_type="counting_passes")
    first, second = (symbol.bind(mx.cpu(), [nd.ones(1)]) for _ in range(2))
    assert [it.forward()[0].asscalar() for it in (first, first, second, first)] == [1, 2, 1, 3]
