"""Very deep graphs of layers that leave a one as it is, and all that can be done to a graph."""

import copy

import numpy as np

from support.compare import assert_equal
from support.frontend import mx, nd

# By kind: the operators in a layer, and the layer. `new` makes another input.
LAYERS = {
    "pointwise": (1, lambda F, x, new: F.abs(x)),
    "views": (1, lambda F, x, new: F.transpose(x)),
    "weights": (1, lambda F, x, new: F.FullyConnected(x, new(), num_hidden=1, no_bias=True)),
    "forks": (4, lambda F, x, new: (F.relu(x) + F.abs(x)) * 0.5),
    "opaque": (3, lambda F, x, new: F.contrib.boolean_mask(F.abs(x), F.ones((1,)))),
}


def grown(space, kind, depth, new):
    operators, layer = LAYERS[kind]
    value = new()
    for _ in range(depth // operators):
        value = layer(space, value, new)
    return value


def variable(inputs):
    inputs.append(nd.ones((1, 1)))
    inputs[-1].attach_grad()
    return inputs[-1]


def assert_ones(arrays):
    assert_equal([array.asnumpy() for array in arrays], np.ones((len(arrays), 1, 1)))


def stages(kind, depth):
    """Gives the name of each stage once it has passed."""
    inputs = []
    with mx.autograd.record():
        output = grown(nd, kind, depth, lambda: variable(inputs))
    yield "record"
    assert_ones(mx.autograd.grad(output, inputs, retain_graph=True))
    yield "differentiate"
    del output
    yield "free the tape"

    names = (f"in{number}" for number in range(depth + 1))
    symbol = grown(mx.sym, kind, depth, lambda: mx.sym.var(next(names), shape=(1, 1)))
    yield "compose"
    text = copy.deepcopy(symbol).tojson()
    yield "save"
    symbol = mx.sym.load_json(text)
    yield "load"
    assert symbol.infer_shape_partial()[0] == [(1, 1)] * len(inputs)
    yield "infer"
    executor = symbol.bind(mx.current_context(), inputs, [x.grad for x in inputs])
    yield "bind"
    assert_ones(executor.forward(is_train=True))
    yield "forward"
    executor.backward(nd.ones((1, 1)))
    assert_ones([x.grad for x in inputs])
    yield "backward"
    assert_ones([nd.CachedOp(symbol)(*inputs)])
    yield "predict"
    del executor, symbol
    yield "free"
