"""CachedOp and Executor: whatever they fuse, fold or cache, they act like imperative code."""

import ctypes

import numpy as np
import pytest

from support.compare import assert_close, assert_equal
from support.frontend import mx, nd
from support.networks import classifier_block, classifier_symbol, nn, noise

sym = mx.sym
pytestmark = pytest.mark.usefixtures("device")

# Rounding accumulates over a network's layers and steps.
NETWORK_TOLERANCE = 1e-4


@pytest.fixture(
    params=[{}, {"static_alloc": True, "static_shape": True}], ids=["dynamic", "static"]
)
def twins(request):
    """The same network, imperative and hybridized."""
    hybridized = classifier_block()
    hybridized.hybridize(**request.param)
    return classifier_block(), hybridized


def assert_twins_agree(twins, shape=(2, 3, 8, 8)):
    want, got = (net(nd.array(noise(*shape))) for net in twins)
    assert_close(got, want, tolerance=NETWORK_TOLERANCE)


def train_step(net):
    trainer = mx.gluon.Trainer(net.collect_params(), "sgd", {"learning_rate": 0.01})
    with mx.autograd.record():
        loss = nd.square(net(nd.array(noise(4, 3, 8, 8, seed=1))))
    loss.backward()
    trainer.step(4)


def test_shapes_may_change_between_calls(twins):
    for shape in [(2, 3, 8, 8), (1, 3, 5, 9), (7, 3, 8, 8), (2, 3, 8, 8)]:
        assert_twins_agree(twins, shape)


def through_a_view(array):
    array[:1] += 1


def from_the_host(array):
    array[:] = array.asnumpy() * 2


def by_an_optimizer(array):
    nd.sgd_update(array, -nd.ones_like(array), lr=0.5, out=array)


@pytest.mark.parametrize("change", [through_a_view, from_the_host, by_an_optimizer])
def test_weights_changed_after_a_call_take_effect(twins, change):
    """The expected values come from a fresh network, which can have nothing cached."""
    names = list(twins[0].collect_params())
    assert_twins_agree(twins)
    for name in names:
        fresh = classifier_block()
        for net in twins:
            change(net.collect_params()[name].data())
        for key, parameter in twins[0].collect_params().items():
            fresh.collect_params()[key].set_data(nd.array(parameter.data().asnumpy()))
        for net in twins:
            assert_twins_agree((fresh, net))


def test_training_and_prediction_alternate(twins):
    for _ in range(3):
        assert_twins_agree(twins)
        for net in twins:
            train_step(net)
    assert_twins_agree(twins)


def test_each_call_keeps_its_own_outputs_and_saved_values():
    x = sym.var("x")
    operator = nd.CachedOp(sym.exp(x) * x, [("inline_limit", 0)])
    inputs = [nd.array(noise(5, seed=seed)) for seed in range(3)]
    for array in inputs:
        array.attach_grad()
    with mx.autograd.record():
        outputs = [operator(array) for array in inputs]
    for array, output in zip(inputs, outputs):
        output.backward()
        values = array.asnumpy()
        assert_close(output, np.exp(values) * values)
        assert_close(array.grad, np.exp(values) * (values + 1))


def test_outputs_may_repeat_or_be_inputs():
    x = sym.var("x")
    doubled = x * 2
    array = nd.array([1, 2])
    array.attach_grad()
    with mx.autograd.record():
        outputs = nd.CachedOp(sym.Group([doubled, x, doubled]))(array)
    mx.autograd.backward(outputs)
    assert_equal(nd.stack(*outputs), [[2, 4], [1, 2], [2, 4]])
    assert_equal(array.grad, [5, 5])


def test_every_call_and_every_node_draws_afresh():
    x = sym.var("x")
    operator = nd.CachedOp(sym.Group([sym.Dropout(x, mode="always") for _ in range(2)]))
    masks = [mask.asnumpy().tobytes() for _ in range(3) for mask in operator(nd.ones(200))]
    assert len(set(masks)) == 6


class SumOfPositiveSquares(nn.HybridBlock):
    def hybrid_forward(self, F, x):
        kept = F.contrib.boolean_mask(x * 1, x > 0)
        return F.square(kept), F.sum(F.square(kept))


def test_a_data_dependent_shape_inside_a_graph():
    net = SumOfPositiveSquares()
    net.hybridize()
    for values in np.array([[1, -2, 3, -4], [1, 2, 3, -4], [-1, -2, -3, 4]], "float32"):
        x = nd.array(values)
        x.attach_grad()
        with mx.autograd.record():
            squares, total = net(x)
        total.backward()
        assert_equal(squares, values[values > 0] ** 2)
        assert_equal(x.grad, 2 * np.maximum(values, 0))


def test_an_executor_reads_and_writes_its_bound_arrays(device):
    a, b = nd.array([1, 2]), nd.array([3, 4])
    executor = (sym.var("a") * sym.var("b")).bind(device, [a, b])
    (output,) = executor.forward()
    assert_equal(output, [3, 8])
    a[:] = 10
    executor.forward()
    assert_equal(output, [30, 40])


def test_an_output_used_only_for_its_shape(device):
    graph = sym.zeros_like(sym.transpose(sym.var("x")))
    assert_equal(graph.bind(device, [nd.ones((2, 3))]).forward()[0], np.zeros((3, 2)))


def test_simple_bind_allocates_what_was_asked_for(device):
    executor = classifier_symbol().simple_bind(
        device, {"conv_weight": "add"}, {"data": "float64"}, data=(2, 1, 8, 8)
    )
    assert [name for name, grad in executor.grad_dict.items() if grad is not None] == [
        "conv_weight"
    ]
    assert_equal(executor.grad_dict["conv_weight"], np.zeros((4, 1, 3, 3)))
    assert executor.aux_dict["norm_moving_var"].dtype == np.float64


def test_a_reshaped_executor_shares_the_weights(device):
    dense = sym.FullyConnected(sym.var("x"), num_hidden=2, no_bias=True, name="dense")
    large = dense.simple_bind(device, x=(5, 3))
    small = large.reshape(x=(1, 3))
    large.arg_dict["dense_weight"][:] = 2
    assert_equal(small.forward(x=nd.ones((1, 3)))[0], [[6, 6]])


@pytest.mark.parametrize(
    ("optimizer", "settings"),
    [("sgd", {"learning_rate": 0.1, "momentum": 0.9}), ("adam", {"learning_rate": 0.02})],
)
def test_a_module_learns(device, optimizer, settings):
    labels = np.arange(96) % 3
    images = noise(3, 1, 8, 8)[labels] + 0.5 * noise(96, 1, 8, 8, seed=1)
    batches = mx.io.NDArrayIter(images, labels, batch_size=16)
    module = mx.mod.Module(classifier_symbol(), context=device)
    mx.random.seed(0)
    module.fit(
        batches,
        optimizer=optimizer,
        optimizer_params=settings,
        initializer=mx.init.Xavier(),
        num_epoch=8,
    )
    assert dict(module.score(batches, "accuracy"))["accuracy"] > 0.95


def test_a_reshaped_executor_shares_its_outputs():
    whole = (mx.sym.var("x") + 1).simple_bind(mx.current_context(), x=(3,))
    whole.reshape(x=(2,)).forward(x=nd.array([4, 5]))
    assert whole.outputs[0].asnumpy().tolist() == [5, 6, 0]


def test_backward_without_a_forward_pass_runs_one():
    executor = sym.square(sym.var("x")).simple_bind(mx.current_context(), x=(2,))
    executor.arg_dict["x"][:] = [1, 3]
    executor.backward(nd.array([1, 10]))
    assert executor.grad_dict["x"].asnumpy().tolist() == [2, 60]


def test_head_gradients_past_the_outputs_are_ignored():
    executor = (sym.var("x") * 3).simple_bind(mx.current_context(), x=(1,))
    executor.forward(is_train=True)
    executor.backward([nd.array([2]), nd.array([5])])
    assert executor.grad_dict["x"].asnumpy().tolist() == [6]


def test_a_monitor_sees_each_variable_just_before_its_use():
    dense = sym.FullyConnected(sym.var("x"), num_hidden=2, no_bias=True, name="dense")
    graph = sym.Activation(dense, act_type="relu", name="relu")
    executor = graph.simple_bind(mx.current_context(), grad_req="null", x=(1, 3))
    names = []
    executor.set_monitor_callback(lambda name, _: names.append(name.decode()), monitor_all=True)
    executor.forward()
    assert names == [
        "x", "dense_data", "dense_weight", "dense_weight", "dense_output", "relu_input0",
        "relu_output",
    ]  # fmt: skip


def test_a_monitor_sees_gradients():
    x, y = sym.var("x"), sym.var("y")
    graph = sym.square(sym.elemwise_mul(x, y, name="product"), name="square")
    executor, seen = graph.simple_bind(mx.current_context(), x=(1,), y=(1,)), {}

    def note(name, handle):
        seen[name.decode()] = nd.NDArray(ctypes.c_void_p(handle)).asscalar()

    executor.set_monitor_callback(note)
    executor.forward(is_train=True, x=nd.array([2]), y=nd.array([3]))
    executor.backward(nd.ones(1))
    assert seen == {
        "product_output": 6, "square_output": 36, "square_backward_output": 12,
        "product_backward_output0": 36, "product_backward_output1": 24,
    }  # fmt: skip
    assert executor.grad_dict["y"].asscalar() == 24


def test_repeated_work_is_merged_unless_it_is_random():
    x = sym.var("x")
    drawn = sym.random.uniform(shape=9) - sym.random.uniform(shape=9)
    executor = sym.Group([sym.exp(x) * sym.exp(x), drawn]).simple_bind(mx.current_context(), x=(1,))
    square, difference = executor.forward(is_train=True, x=nd.ones(1))
    executor.backward([nd.ones(1), nd.ones(9)])
    assert executor.get_optimized_symbol().tojson().count('"op": "exp"') == 1
    assert_close(square, [np.e**2])
    assert_close(executor.grad_dict["x"], [2 * np.e**2])
    assert difference.asnumpy().all()


@pytest.mark.parametrize("name", ["_CachedOp", "_CachedOpThreadSafe"])
def test_a_recorded_block_becomes_one_node_that_saves_and_runs(name):
    net, images = classifier_block(), nd.array(noise(2, 3, 8, 8))
    net.hybridize()
    with mx.autograd.record(train_mode=False):
        want = net(images)
    graph = sym.load_json(mx.autograd.get_symbol(want).tojson().replace("_CachedOp", name))
    assert graph.attr("op_name") == name
    assert_close(
        nd.CachedOp(graph)(images, *(p.data() for p in net.collect_params().values())), want
    )


def test_binding_refuses_a_gradient_that_does_not_exist():
    taken = sym.batch_take(sym.var("x"), sym.var("at"), name="taken")
    shapes = {"x": (2, 2), "at": (2,), "type_dict": {"at": np.int32}}
    sym.stop_gradient(taken).simple_bind(mx.current_context(), **shapes)
    with pytest.raises(RuntimeError, match="batch_take 'taken'.*not differentiable"):
        taken.simple_bind(mx.current_context(), **shapes)


@pytest.mark.parametrize(("request_", "want"), [("write", 6), ("add", 7)])
def test_a_bound_gradient_may_have_another_dtype(request_, want):
    x, gradient = nd.array([3], dtype="float16"), nd.ones(1, dtype="float64")
    executor = sym.square(sym.var("x")).bind(mx.current_context(), [x], [gradient], request_)
    executor.forward(is_train=True)
    executor.backward(nd.ones(1, dtype="float16"))
    assert gradient.asscalar() == want
