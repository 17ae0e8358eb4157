"""Random graphs give the same values and gradients as one plan as they do operator by operator.

Fusion, layouts, epilogues, in-place writes and memory reuse happen only in the former.
"""

import numpy as np
import pytest

from support.compare import assert_close, assert_equal
from support.frontend import mx, nd
from support.generator import CALLS
from support.networks import noise

SIZES = [1, 2, 3, 4, 16, 33]
STEPS = 14


class Builder:
    """Grows a symbol over four-dimensional values, and runs each operator as it is added."""

    def __init__(self, seed):
        self.random = np.random.RandomState(seed)
        self.inputs, self.values = {}, []
        self.values.append(self.variable(*self.random.choice(SIZES, 4)))

    def pick(self, options):
        return options[self.random.randint(len(options))]

    def variable(self, *shape, low=-1):
        name = f"v{len(self.inputs)}"
        self.inputs[name] = nd.array(self.random.uniform(low, 1, shape), dtype="float64")
        self.inputs[name].attach_grad()
        return mx.sym.var(name), self.inputs[name]

    def apply(self, name, *inputs, **parameters):
        return tuple(
            getattr(space, name)(*arguments, **parameters)
            for space, arguments in zip((mx.sym, nd), zip(*inputs))
        )

    def partner(self, shape):
        """An earlier value that broadcasts to the shape, or a new one."""
        fitting = [
            value
            for value in self.values
            if all(size in (1, wanted) for size, wanted in zip(value[1].shape, shape))
        ]
        fresh = [self.pick([1, size]) for size in shape]
        return self.pick(fitting) if self.random.rand() < 0.6 else self.variable(*fresh)

    def joined(self, x, axis):
        """Parts that nothing else reads, which are computed where they end up."""
        parts = [self.apply(name, x) for name in ("sin", "cos", "abs")]
        parts[1] = self.apply("softmax", parts[1], axis=self.random.randint(4))
        inner = self.apply("concat", parts[0], self.pick([parts[1], parts[0], x]), dim=axis)
        return self.apply("concat", *[inner, parts[2]][:: self.pick([1, -1])], dim=axis)

    def step(self):
        x = self.values[-1] if self.random.rand() < 0.7 else self.pick(self.values)
        shape, axis = x[1].shape, self.random.randint(4)
        channels, filters, size = shape[1], self.pick(SIZES), self.pick([1, 3])
        window = {
            "kernel": (size, size),
            "pad": (size // 2,) * 2,
            "stride": (self.pick([1, 2]),) * 2,
        }
        steps = [self.pick([1, 1, -1, 2]) for _ in shape]
        choices = [
            lambda: self.apply(self.pick(["relu", "tanh", "negative", "identity"]), x),
            lambda: self.apply("clip", x, a_min=-0.5, a_max=0.75),
            lambda: self.apply(
                f"broadcast_{self.pick(['add', 'sub', 'mul'])}", x, self.partner(shape)
            ),
            lambda: self.apply("broadcast_add", self.partner(shape), x),
            lambda: self.apply("broadcast_mul", x, self.variable(1, channels, 1, 1)),
            lambda: self.apply("transpose", x, axes=tuple(self.random.permutation(4))),
            lambda: self.apply("reshape", x, shape=tuple(self.random.permutation(shape))),
            lambda: self.apply("slice", x, begin=(None,) * 4, end=(None,) * 4, step=steps),
            lambda: self.apply("mean", x, axis=axis, exclude=self.pick([0, 1]), keepdims=True),
            lambda: self.apply("softmax", x, axis=axis),
            lambda: self.apply("concat", x, self.apply("sin", x), dim=axis),
            lambda: self.joined(x, axis),
            lambda: self.apply("Pooling", x, pool_type="avg", **window),
            lambda: self.apply(
                "Convolution",
                x,
                self.variable(filters, channels, size, size),
                self.variable(filters),
                num_filter=filters,
                **window,
            ),
            lambda: self.apply(
                "FullyConnected",
                x,
                self.variable(filters, shape[3]),
                self.variable(filters),
                num_hidden=filters,
                flatten=False,
            ),
        ]
        self.values.append(self.pick(choices)())


@pytest.mark.parametrize("seed", range(CALLS // 80))
def test_a_random_graph(seed, device):
    builder = Builder(seed)
    with mx.autograd.record():
        for _ in range(STEPS):
            builder.step()
    symbols, wanted = zip(builder.values[-1], builder.pick(builder.values[1:]))
    heads = [nd.array(builder.random.uniform(-1, 1, y.shape), dtype="float64") for y in wanted]
    mx.autograd.backward(list(wanted), heads)

    symbol = mx.sym.Group(symbols)
    arguments = [builder.inputs[name].detach() for name in symbol.list_arguments()]
    gradients = [nd.ones_like(argument) for argument in arguments]
    training = symbol.bind(device, arguments, gradients, grad_req="add")
    for executor in (symbol.bind(device, arguments), training):
        for got, want in zip(executor.forward(), wanted):
            assert_close(got, want)
    training.backward(heads)
    for name, got in zip(symbol.list_arguments(), gradients):
        assert_close(got, builder.inputs[name].grad + 1, name)


@pytest.mark.parametrize("is_read_twice", [False, True])
@pytest.mark.parametrize("layer", ["BatchNorm", "LayerNorm"])
def test_a_relu_shares_the_gradient_of_the_normalisation_before_it(layer, is_read_twice, device):
    def forward(F, x, gamma, beta, *statistics):
        options = {"fix_gamma": False} if layer == "BatchNorm" else {}
        y = getattr(F, layer)(x, gamma, beta, *statistics, axis=1, **options)
        return F.Activation(y, act_type="relu") * (y if is_read_twice else 3)

    def derivatives(function):
        shapes = [(5, 8, 3, 7)] + [(8,)] * (4 if layer == "BatchNorm" else 2)
        inputs = [nd.array(noise(*it, seed=at), dtype="float64") for at, it in enumerate(shapes)]
        for array in inputs[:3]:
            array.attach_grad()
        with mx.autograd.record():
            firsts = mx.autograd.grad(function(*inputs).sin(), inputs[:3], create_graph=True)
            total = sum(first.square().sum() for first in firsts)
        total.backward()
        return [*firsts, *(array.grad for array in inputs[:3])]

    variables = map(mx.sym.var, "abcde" if layer == "BatchNorm" else "abc")
    planned = derivatives(nd.CachedOp(forward(mx.sym, *variables)))
    for got, want in zip(planned, derivatives(lambda *inputs: forward(nd, *inputs))):
        assert_close(got, want)


@pytest.mark.parametrize("no_bias", [False, True])
def test_dense_layers_with_one_input_follow_their_weights(no_bias, device):
    """They become one product, but for the one whose width would leave the others unaligned."""
    x, widths = mx.sym.var("x"), [16, 5, 8, 24]
    layers = [
        mx.sym.FullyConnected(x, num_hidden=it, no_bias=no_bias, name=f"n{it}") for it in widths
    ]
    executor = mx.sym.Group(layers).simple_bind(device, grad_req="null", x=(3, 7))
    arrays = executor.arg_dict
    for seed, array in enumerate(arrays.values()):
        array[:] = noise(*array.shape, seed=seed)
    for _ in range(2):
        for got, width in zip(executor.forward(), widths):
            bias = 0 if no_bias else arrays[f"n{width}_bias"]
            assert_close(got, nd.dot(arrays["x"], arrays[f"n{width}_weight"].T) + bias)
        arrays["n8_weight"] += 1


@pytest.mark.parametrize("dtype", ["float16", "float32"])
@pytest.mark.parametrize("twist", ["none", "unaligned", "crossed", "shared"])
def test_weights_updated_together_equal_those_updated_apart(twist, dtype, device):
    """A GPU launches them at once, so none may overwrite what another has yet to read."""
    start = int(twist == "unaligned")
    triples = [
        [nd.array(noise(size + start, seed=3 * at + it), dtype=dtype)[start:] for it in range(3)]
        for at, size in enumerate([4104, 4104, 8, 5, 64, 2048])
    ]
    if twist == "shared":
        triples[0][1] = triples[1][0]
    rates = [0.1 * (1 + at) for at in range(len(triples))]
    copies = [[array.copy() for array in triple] for triple in triples]
    for triple, rate in zip(copies, rates):
        nd.sgd_mom_update(*triple, lr=rate, wd=rate / 2, momentum=0.9, out=triple[0])

    weights = [weight for weight, _, _ in triples]
    if twist == "crossed":
        weights[:2] = weights[1::-1]
    settings = {"lrs": rates, "wds": [rate / 2 for rate in rates], "momentum": 0.9}
    nd.multi_sgd_mom_update(*sum(triples, []), num_weights=len(rates), out=weights, **settings)
    for weight, (_, _, momentum), (new_weight, _, new_momentum) in zip(weights, triples, copies):
        assert_equal(weight, new_weight)
        assert_equal(momentum, new_momentum)


@pytest.mark.parametrize(
    "layout", [(1, 6, 1, 1), (1, 6, 5, 3), (2, 6, 5), (2, 6, 2, 3, 4)], ids=str
)
def test_a_pointwise_convolution_keeps_its_epilogue(layout, device):
    def forward(F, x, weight, bias):
        y = F.Convolution(x, weight, bias, kernel=(1,) * (len(layout) - 2), num_filter=6)
        return F.clip(y + x, -0.5, 1)

    shapes = [layout, (6, 6) + (1,) * (len(layout) - 2), (6,)]
    x, weight, bias = (noise(*shape, seed=at) for at, shape in enumerate(shapes))
    want = np.moveaxis(np.moveaxis(x, 1, -1) @ weight.reshape(6, 6).T + bias, -1, 1) + x
    planned = nd.CachedOp(forward(mx.sym, *map(mx.sym.var, "abc")))
    assert_close(planned(*map(nd.array, (x, weight, bias))), want.clip(-0.5, 1))


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
@pytest.mark.parametrize("epilogue", ["none", "bias", "all"])
@pytest.mark.parametrize(
    "shape, window",
    [
        ((2, 8, 9, 7), {"kernel": (3, 3), "pad": (1, 1)}),
        ((1, 6, 9, 11), {"kernel": (5, 4), "pad": (2, 3), "stride": (2, 3), "dilate": (1, 2)}),
        ((3, 4, 12), {"kernel": (2,)}),
        ((2, 12, 4, 5, 6), {"kernel": (3, 2, 3), "pad": (1, 0, 1), "stride": (2, 1, 1)}),
    ],
)
def test_a_depthwise_convolution_of_fixed_weights(shape, window, epilogue, dtype, device):
    channels = shape[1]

    def forward(F, x, weight, bias, residual):
        options = {"num_filter": channels, "num_group": channels, **window}
        if epilogue == "none":
            return F.Convolution(x, weight, no_bias=True, **options)
        y = F.Convolution(x, weight, bias, **options)
        return F.clip(y + residual, -0.5, 1) if epilogue == "all" else y

    names = ["x", "weight", "bias", "residual"]
    symbol = forward(mx.sym, *map(mx.sym.var, names))
    shapes = [
        shape,
        (channels, 1, *window["kernel"]),
        (channels,),
        symbol.infer_shape(x=shape)[1][0],
    ]
    # With eighths, every sum is exact.
    values = [np.round(noise(*it, seed=at) * 4) / 8 for at, it in enumerate(shapes)]
    values[0].flat[5] = np.nan
    arrays = {name: nd.array(value, dtype=dtype) for name, value in zip(names, values)}
    flags = [("data_indices", [0]), ("param_indices", list(range(1, len(symbol.list_inputs()))))]
    got = nd.CachedOp(symbol, flags)(*map(arrays.get, symbol.list_inputs()))
    assert_equal(got, forward(nd, *(array.as_in_context(mx.cpu()) for array in arrays.values())))


@pytest.mark.parametrize("dtypes", [("float32", "float16"), ("int32", "int8"), ("int8", "int64")])
def test_a_cast_there_and_back_loses_what_it_should(dtypes, device):
    own, other = dtypes
    values = (noise(50) * 1000).astype("int64").astype(own) * np.array(7, own)
    planned = nd.CachedOp(mx.sym.var("x").astype(other).astype(own))
    assert_equal(planned(nd.array(values, dtype=own)), values.astype(other).astype(own))


@pytest.mark.parametrize("also_read", [None, 0, 1, 2])
@pytest.mark.parametrize(
    "shape, first, strides",
    [
        ((2, 16, 12, 12), {"kernel": (3, 3), "pad": (1, 1)}, [(2, 2)]),
        ((1, 16, 11, 14), {"kernel": (3, 1), "pad": (2, 0), "dilate": (2, 1)}, [(3, 2), (3, 2)]),
        ((2, 16, 9, 10), {"kernel": (3, 3), "pad": (1, 1), "num_group": 16}, [(1, 20)]),
        ((2, 16, 13), {"kernel": (1,)}, [(2,), (4,)]),
        ((1, 16, 4, 5, 6), {"kernel": (1, 3, 1), "pad": (0, 1, 0)}, [(2, 2, 1)]),
    ],
)
def test_only_the_pixels_that_a_stride_reads_are_computed(shape, first, strides, also_read, device):
    ones = (1,) * (len(shape) - 2)

    def forward(F, x, filter, mixer, row):
        options = {"num_filter": 16, "no_bias": True}
        steps = [F.relu(F.Convolution(x, filter, **first, **options))]
        steps += [F.broadcast_mul(F.Convolution(steps[0], mixer, kernel=ones, **options), row)]
        steps += [F.relu(steps[1] + x)]
        readers = [
            F.Convolution(steps[2], mixer, kernel=ones, stride=it, **options) for it in strides
        ]
        return readers + ([] if also_read is None else [steps[also_read]])

    channels = 16 // first.get("num_group", 1)
    shapes = [shape, (16, channels, *first["kernel"]), (16, 16, *ones), shape[-1:]]
    arrays = [noise(*it, seed=at) / 4 for at, it in enumerate(shapes)]
    outputs = mx.sym.Group(forward(mx.sym, *map(mx.sym.var, "abcd")))
    got = outputs.bind(device, dict(zip("abcd", map(nd.array, arrays)))).forward()
    want = forward(nd, *(nd.array(it, mx.cpu(), "float64") for it in arrays))
    for got_one, want_one in zip(got, want):
        assert_close(got_one, want_one.astype("float32"))
