"""Recording and differentiating imperative code."""

import numpy as np
import pytest

from support import registry
from support.compare import assert_close, assert_equal
from support.frontend import MXNetError, mx, nd
from support.networks import noise

autograd = mx.autograd
pytestmark = pytest.mark.usefixtures("device")


def variable(values, request="write"):
    array = nd.array(values)
    array.attach_grad(request)
    return array


def test_an_input_used_many_times_gets_the_sum():
    x = variable([1, 2])
    with autograd.record():
        y = x * x + 3 * x + x
    y.backward(nd.array([1, 10]))
    assert_equal(x.grad, [6, 80])


@pytest.mark.parametrize(("request_", "want"), [("write", 2), ("add", 6)])
def test_repeated_steps(request_, want):
    x = variable([1], request_)
    for _ in range(3):
        with autograd.record():
            y = 2 * x
        y.backward()
    assert_equal(x.grad, [want])


def test_several_heads_with_and_without_gradients():
    x = variable([1, 2])
    with autograd.record():
        heads = [x * 2, x * x]
    autograd.backward(heads, [None, nd.array([10, 10])])
    assert_equal(x.grad, [22, 42])


def test_an_unused_output_contributes_zero():
    x = variable([[1, 2, 3, 4]])
    with autograd.record():
        y = nd.split(x, 2)[1] * 3
    y.backward()
    assert_equal(x.grad, [[0, 0, 3, 3]])


def test_detached_and_paused_values_are_constants():
    x = variable([3])
    with autograd.record():
        with autograd.pause():
            paused = x * 1
        y = x * (x * 1).detach() * paused
    y.backward()
    assert_equal(x.grad, [9])


def test_views_are_recorded():
    x = variable(np.ones((3, 2)))
    with autograd.record():
        y = x[1].sum() + 2 * x[1:].reshape((4,)).sum() + 4 * x[:, 0].sum()
    y.backward()
    assert_equal(x.grad, [[4, 0], [7, 3], [6, 2]])


def test_copies_between_devices_are_recorded():
    x = variable([1, 2])
    with autograd.record():
        y = x.copyto(mx.cpu(1)) * 3
    y.backward()
    assert_equal(x.grad, [3, 3])


def test_only_a_retained_graph_can_be_differentiated_again():
    x = variable([3])
    with autograd.record():
        y = x * x
    y.backward(retain_graph=True)
    y.backward(nd.array([2]))
    assert_equal(x.grad, [12])
    with pytest.raises(MXNetError, match="retain_graph"):
        y.backward()


def test_grad_leaves_the_attached_buffer_alone():
    x = variable([3])
    with autograd.record():
        y = x * x
    assert_equal(autograd.grad(y, [x])[0], [6])
    assert_equal(x.grad, [0])


def logistic(x):
    return 1 / (1 + np.exp(-x))


@pytest.mark.parametrize(
    ("function", "second_derivative"),
    [
        pytest.param(nd.sin, lambda x: -np.sin(x), id="sin"),
        pytest.param(nd.log, lambda x: -1 / x**2, id="log"),
        pytest.param(lambda x: x * x * x, lambda x: 6 * x, id="product"),
        pytest.param(lambda x: nd.exp(2 * x), lambda x: 4 * np.exp(2 * x), id="exp"),
        pytest.param(
            nd.sigmoid, lambda x: logistic(x) * logistic(-x) * (1 - 2 * logistic(x)), id="sigmoid"
        ),
    ],
)
def test_second_order(function, second_derivative):
    points = noise(7) + 2
    x = variable(points)
    with autograd.record():
        (slope,) = autograd.grad(function(x), [x], create_graph=True)
    slope.backward()
    assert_close(x.grad, second_derivative(points))


def test_third_order():
    x = variable(noise(7))
    with autograd.record():
        y = nd.sin(x)
        for _ in range(2):
            (y,) = autograd.grad(y, [x], create_graph=True)
    y.backward()
    assert_close(x.grad, -np.cos(noise(7)))


def test_a_gradient_penalty_reaches_the_weights():
    x, weight = variable(noise(5, 3)), variable(noise(2, 3, seed=1))
    with autograd.record():
        y = nd.FullyConnected(x, weight, num_hidden=2, no_bias=True)
        penalty = nd.square(autograd.grad(y, [x], create_graph=True)[0]).sum()
    penalty.backward()
    assert_close(weight.grad, np.tile(2 * 5 * weight.asnumpy().sum(axis=0), (2, 1)))


@pytest.mark.parametrize("channels", [3, 8])
def test_max_pooling_has_a_second_derivative(channels, device):
    """The gradient of half the squares is each maximum, once for each window that it wins."""
    x = variable(noise(2, channels, 7, 6))
    pool = lambda: nd.Pooling(x, kernel=(3, 3), stride=(2, 2), pad=(1, 1))  # noqa: E731
    with autograd.record():
        (wins,) = autograd.grad(pool(), [x], retain_graph=True)
        (slope,) = autograd.grad(pool().square() / 2, [x], create_graph=True)
    slope.backward()
    assert wins.max() > 1 and wins.sum() == 2 * channels * 4 * 3
    assert_close(slope, wins * x)
    assert_close(x.grad, wins)


@pytest.mark.parametrize(("mode", "gates", "states"), [("lstm", 4, 2), ("gru", 3, 1)])
def test_a_recurrent_layer_has_a_second_derivative(mode, gates, states):
    random = np.random.RandomState(0)
    data, start = (nd.array(random.randn(n, 2, 3), dtype="float64") for n in (4, 1))
    weights, direction = (nd.array(random.randn(gates * 24), dtype="float64") for _ in range(2))

    def gradient(weights):
        weights.attach_grad()
        with mx.autograd.record():
            y = nd.RNN(data, weights, *[start] * states, mode=mode, state_size=3, num_layers=1)
            first = mx.autograd.grad((y * y).sum(), [weights], create_graph=True)[0]
            return first, (first * direction).sum()

    gradient(weights)[1].backward()
    above, below = (gradient(weights + step * direction)[0] for step in (1e-6, -1e-6))
    assert_close(weights.grad, (above - below) / 2e-6, tolerance=1e-6)


@pytest.mark.parametrize("modulo", [nd.broadcast_mod, nd._internal._mod])
def test_the_remainder_of_integers_has_no_gradient(modulo):
    operands = [nd.array(values, dtype="int32") for values in ([7, 9], [2, 4])]
    for operand in operands:
        operand.attach_grad()
    with mx.autograd.record():
        remainder = modulo(*operands)
    remainder.backward()
    assert_equal(remainder, [1, 1])
    assert_equal(nd.stack(*(operand.grad for operand in operands)), np.zeros((2, 2)))


def test_training_is_independent_of_recording():
    ones = nd.ones(1000)
    with autograd.record(train_mode=False):
        assert autograd.is_recording() and not autograd.is_training()
        assert_equal(nd.Dropout(ones), ones)
    with autograd.train_mode():
        assert set(nd.Dropout(ones).asnumpy()) == {0, 2}


def test_rrelu_predicts_with_its_mean_slope():
    outputs = nd.LeakyReLU(nd.array([[-1, 2]]), act_type="rrelu", lower_bound=0.25, upper_bound=0.5)
    assert_equal(outputs[0], [[-0.375, 2]])


def test_batch_norm_updates_its_statistics_once_in_forward():
    x, mean, variance = variable([[8], [12]]), nd.zeros(1), nd.ones(1)
    with autograd.record():
        y = nd.BatchNorm(x, nd.ones(1), nd.zeros(1), mean, variance, momentum=0.5)
    assert_close(nd.concat(mean, variance, dim=0), [5, 2.5])
    y.backward()
    assert_close(nd.concat(mean, variance, dim=0), [5, 2.5])


@pytest.mark.parametrize("route", ["imperative", "hybridized", "bound"])
@pytest.mark.parametrize("name", ["BatchNorm", "BatchNorm_v1", "_contrib_SyncBatchNorm"])
def test_training_mode_alone_moves_statistics_only_on_a_gpu(name, route, device):
    arrays = [nd.array([[[[8]]], [[[12]]]]), nd.ones(1), nd.zeros(1), nd.zeros(1), nd.ones(1)]
    options = {"momentum": 0.5, "eps": 0, **({"key": "layer"} if "Sync" in name else {})}
    symbol = registry.compose(name, list(map(mx.sym.var, "abcde")), options)
    forward = {
        "imperative": lambda: registry.invoke(name, arrays, options)[0],
        "hybridized": lambda: nd.CachedOp(symbol)(*arrays),
        "bound": lambda: symbol.bind(device, arrays[:3], aux_states=arrays[3:]).forward(True)[0],
    }
    with autograd.train_mode():
        assert_close(forward[route]().reshape(-1), [-1, 1])
    assert_close(nd.concat(*arrays[3:], dim=0), [0, 1] if device == mx.cpu() else [5, 2.5])


def test_writing_into_a_recorded_array_is_refused():
    x = variable([1])
    with autograd.record():
        y = x * 2
        with pytest.raises(MXNetError, match="record"):
            y += 1
    y.backward()
    assert_equal(x.grad, [2])


def test_backward_of_an_unrecorded_array_is_refused():
    with pytest.raises(MXNetError, match="record"):
        (variable([1]) * 2).backward()


def test_a_head_gradient_of_the_wrong_shape_is_refused():
    x = variable(noise(4, 5))
    with autograd.record():
        y = x * 2
    with pytest.raises(MXNetError, match="(?i)shape"):
        y.backward(nd.ones(3))


def test_a_very_long_tape_needs_no_deep_stack():
    x = variable([0])
    with autograd.record():
        y = x
        for _ in range(20_000):
            y = y + 1
    y.backward(retain_graph=True)
    del y
    assert_equal(x.grad, [1])


def test_the_tape_becomes_a_symbol_that_computes_the_same():
    x, scale = nd.array([[1, 2], [3, 4]]), nd.array([5, 6])
    x.attach_grad()
    doubled = nd.CachedOp(mx.sym.var("a") * 2)
    with mx.autograd.record():
        y = doubled(x[1] * scale + scale)
    symbol = mx.autograd.get_symbol(y)
    assert len(symbol.list_arguments()) == 2
    assert symbol.bind(mx.current_context(), [x, scale]).forward()[0].asnumpy().tolist() == [40, 60]


def test_overwriting_a_constant_factor_keeps_its_value_for_backward():
    x, factor = nd.array([2, 3]), nd.array([5, 7])
    x.attach_grad()
    with mx.autograd.record():
        product = nd.elemwise_mul(factor, x, out=factor.reshape(2))
    product.backward()
    assert (factor.asnumpy().tolist(), x.grad.asnumpy().tolist()) == ([10, 21], [5, 7])


def test_constants_may_change_in_place_until_a_recorded_call_reads_them():
    x = nd.array([2, 3])
    x.attach_grad()
    with mx.autograd.record():
        mask = nd.ones(2) * 2
        mask += 1
        mask[0] = 0
        with pytest.raises(MXNetError, match="Inplace"):
            mask += x
        product = mask * x
        with pytest.raises(MXNetError, match="Inplace"):
            mask += 1
    product.backward()
    assert x.grad.asnumpy().tolist() == [0, 3]
    with mx.autograd.record():
        mask += 1


@pytest.mark.parametrize("hybridized", [False, True])
def test_a_trunk_that_was_freed_is_an_error_that_changes_nothing(hybridized):
    x, weight = variable([1], "add"), variable([10], "add")
    double = nd.CachedOp(mx.sym.var("a") * 2) if hybridized else lambda a: a * 2
    with autograd.record():
        trunk = double(x)
        first, second = double(trunk), trunk * weight
    first.backward()
    with pytest.raises(MXNetError, match="freed.*retain_graph"):
        second.backward()
    assert_equal(nd.concat(x.grad, weight.grad, dim=0), [4, 0])


def test_a_state_from_an_earlier_iteration_is_a_constant():
    weight, state = variable([2]), nd.ones(1)
    for before in [1, 2, 4]:
        with autograd.record():
            state = state * weight
        state.backward()
        assert_equal(weight.grad, [before])


def test_a_gradient_may_be_a_factor_of_the_graph():
    x, weight = variable([1]), variable([1])
    x.grad[:] = 7
    with autograd.record():
        y = weight * x.grad + x * 3
    y.backward()
    assert_equal(nd.concat(x.grad, weight.grad, dim=0), [3, 7])


def test_a_sparse_gradient_that_two_tables_share_gets_both():
    tables, gradient = [nd.ones((4, 1)), nd.ones((4, 1))], nd.zeros((4, 1), stype="row_sparse")
    autograd.mark_variables(tables, [gradient] * 2, "add")
    with autograd.record():
        rows = [
            nd.Embedding(nd.array([at, 3]), table, 4, 1, sparse_grad=True)
            for at, table in enumerate(tables)
        ]
    autograd.backward(rows)
    assert_equal(gradient, [[1], [1], [0], [2]])


def test_a_variable_that_is_asked_for_twice_gets_two_arrays():
    x = variable([3])
    with autograd.record():
        y = x * x
    first, second = autograd.grad(y, [x, x])
    first += 1
    assert_equal(second, [6])


def test_a_head_gradient_with_surplus_rows_is_refused():
    x = variable([[1], [1]])
    with autograd.record():
        doubled = x * 2
    with pytest.raises(MXNetError, match=r"head gradient 0.*\(3, 1\).*\(2, 1\)"):
        doubled.backward(nd.ones((3, 1)))
    doubled.backward(nd.array([1, 2]))
    assert_equal(x.grad, [[2], [4]])


def test_only_a_concat_of_one_array_takes_surplus_rows():
    x = variable([[1], [1]])
    with autograd.record():
        one, two = nd.concat(x, dim=0), nd.concat(x, x, dim=0)
    with pytest.raises(MXNetError, match="head gradient 0"):
        two.backward(nd.ones((5, 1)))
    one.backward(nd.array([[1], [2], [3]]))
    assert_equal(x.grad, [[1], [2]])


def test_a_head_gradient_that_a_loss_ignores_may_have_any_shape():
    x = nd.ones(2)
    x.attach_grad()
    with mx.autograd.record():
        loss = nd.make_loss(x * 3)
    loss.backward(nd.zeros((4, 5)))
    assert x.grad.asnumpy().tolist() == [3, 3]


def test_a_variable_that_wants_no_gradient_has_none_after_backward():
    x, y = nd.ones(2), nd.ones(2)
    x.attach_grad()
    y.attach_grad("null")
    with mx.autograd.record():
        product = x * y
    product.backward()
    assert y.grad is None


def test_an_input_that_no_gradient_reads_may_be_overwritten():
    x, v = nd.array([1, 2, 3]), mx.sym.var("x")
    x.attach_grad()
    with autograd.record():
        y = nd.CachedOp(v.sigmoid() * v.tanh())(x)
    sigmoid, tanh = x.sigmoid().asnumpy(), x.tanh().asnumpy()
    x[:] = -5
    y.backward()
    assert_close(x.grad, sigmoid * (1 - sigmoid) * tanh + sigmoid * (1 - tanh**2))


@pytest.mark.parametrize("columns, saved", [(1, 2), (6, 1)])
def test_an_array_is_saved_in_place_of_its_functions_if_it_is_smaller(columns, saved, schedules):
    z = mx.sym.dot(mx.sym.var("x"), mx.sym.var("w")).slice_axis(1, 0, columns)
    graph, x, weight = nd.CachedOp(z.sigmoid() * z.tanh()), nd.ones((5, 3)), nd.ones((3, 6))
    x.attach_grad()
    with autograd.record():
        (forward,) = schedules(lambda: graph(x, weight))
    assert f"out{saved}" in forward and f"out{saved + 1}" not in forward


def test_dropout_gives_zeros_where_its_factor_overflows():
    assert_equal(nd.Dropout(nd.ones(4, dtype="float16"), 0.99999, mode="always"), np.zeros(4))
