"""Small recurrent layers, whose steps all run in one kernel, against float64 on the CPU."""

import numpy as np
import pytest

from support.compare import assert_equal, error_relative_to_largest
from support.frontend import mx, nd
from support.networks import noise

pytestmark = pytest.mark.gpu

TOLERANCES = {"float16": 1e-2, "float32": 5e-6}
# The mode, the state's size, the steps and the batch. The kernel leaves the last two to the others.
LAYERS = [
    ("lstm", 128, 9, 3),
    ("lstm", 40, 31, 1),
    ("lstm", 1, 8, 2),
    ("gru", 67, 12, 5),
    ("rnn_tanh", 250, 10, 2),
    ("rnn_relu", 7, 9, 200),
    ("lstm", 129, 8, 2),
    ("gru", 5, 8, 600),
]


def assert_passes_agree(program, values, dtype):
    """Compares the results of inference and of training, and the gradients."""
    values = [it.astype(dtype) for it in values]

    def passes(context, dtype):
        arrays = [nd.array(it, context, dtype) for it in values]
        inferred = program(*arrays)
        for array in arrays:
            array.attach_grad()
        with mx.autograd.record():
            results = program(*arrays)
        mx.autograd.backward(
            results, [nd.array(noise(*it.shape), context, dtype) for it in results]
        )
        return [it.asnumpy() for it in [*inferred, *results, *(array.grad for array in arrays)]]

    for got, want in zip(passes(mx.gpu(), dtype), passes(mx.cpu(), "float64")):
        assert error_relative_to_largest(got, want) < TOLERANCES[dtype]


@pytest.mark.parametrize("dtype", TOLERANCES)
@pytest.mark.parametrize("has_lengths", [False, True])
@pytest.mark.parametrize("sizes", LAYERS, ids=str)
def test_both_directions_of_a_layer(sizes, has_lengths, dtype):
    mode, width, steps, batch = sizes
    options = {"mode": mode, "state_size": width, "num_layers": 1, "bidirectional": True}
    shapes = mx.sym.RNN(mx.sym.var("x"), **options).infer_shape(x=(steps, batch, 6))[0]
    values = [noise(*shape, seed=at) for at, shape in enumerate(shapes)]
    values[1] /= (width + 6) ** 0.5

    def layer(x, *rest):
        lengths = [nd.array(steps - np.arange(batch) % 5, x.context, "int32")] * has_lengths
        options.update(state_outputs=True, use_sequence_length=has_lengths)
        return nd.RNN(x, *rest, *lengths, **options)

    assert_passes_agree(layer, values, dtype)


CELLS = {
    "a bias for each row": lambda F, h, x: F.broadcast_add(h, x.slice_axis(1, 0, 1)).tanh(),
    "reversed columns": lambda F, h, x: (h.flip(1) + x).tanh(),
    "reversed rows": lambda F, h, x: (h.flip(0) + x).tanh(),
    "transposed": lambda F, h, x: (h.transpose() + x).tanh(),
    "the first row": lambda F, h, x: F.broadcast_add(h.slice_axis(0, 0, 1), x).tanh(),
    "a mean of the rows": lambda F, h, x: F.broadcast_sub(h + x, h.mean(0, keepdims=True)).tanh(),
}


@pytest.mark.parametrize("name", CELLS)
def test_a_cell_that_may_mix_its_rows(name):
    data, first, weights = map(mx.sym.var, ["data", "first", "weights"])

    def step(x, state):
        return [CELLS[name](mx.sym, mx.sym.dot(state, weights), x)] * 2

    loop = mx.sym.Group(list(mx.sym.contrib.foreach(step, data, first)))
    values = {"data": noise(11, 12, 12), "first": noise(12, 12), "weights": noise(12, 12) / 4}
    assert_passes_agree(nd.CachedOp(loop), [values[it] for it in loop.list_inputs()], "float32")


def test_a_stack_of_one_product():
    data, first, weights = map(mx.sym.var, ["data", "first", "weights"])
    _, last = mx.sym.contrib.foreach(
        lambda x, state: ([], (mx.sym.batch_dot(state, weights) + x).tanh()), data, first
    )
    loop = mx.sym.Group([last, last * 2])
    values = {"data": noise(9, 1, 3, 5), "first": noise(1, 3, 5), "weights": noise(1, 5, 5)}
    assert_passes_agree(nd.CachedOp(loop), [values[it] for it in loop.list_inputs()], "float32")


def test_nan_stays_in_its_row():
    layer = mx.gluon.rnn.LSTM(30)
    layer.initialize(ctx=mx.gpu())
    x = nd.array(noise(10, 3, 4), mx.gpu())
    clean = layer(x).asnumpy()
    x[6, 1, 0] = clean[6:, 1] = np.nan
    assert_equal(layer(x), clean)
