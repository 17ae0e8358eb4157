"""Operators on 8-bit integers.

The oracle runs without MKL-DNN, and so lacks most of the layers: those have NumPy references.
"""

import itertools

import numpy as np

from support.sample import Input, Sample, constant, positive, shape_label, state, uniform, values

BYTES = ("int8", "uint8")
LEVELS = {"int8": 127.5, "uint8": 255.5}
LARGEST = {"int8": 127, "uint8": 255, "int32": 2**31 - 1}


def integers(dtype, *shape):
    """The whole range, where a product that saturates at 16 bits would show."""
    limits = np.iinfo(dtype)

    def draw(generator, _):
        return generator.randint(limits.min, limits.max + 1, shape, "int64")

    return constant(Input(shape_label(shape), draw), dtype)


def span(dtype, reach):
    return constant([0 if dtype == "uint8" else -reach / 2]), constant([reach])


def sample(name, *inputs, **options):
    return Sample(f"_contrib_{name}", *inputs, dtypes=("float32",), gradient=False, **options)


def real(array, low, high):
    return array * (max(-low[0], high[0]) / np.float64(LEVELS[array.dtype.name]))


def rounded(array, dtype):
    return np.clip(np.rint(array), np.iinfo(dtype).min, np.iinfo(dtype).max).astype(dtype)


def with_range(array, low, high):
    return array, np.float32([low]), np.float32([high])


def narrowed(array, low, high, dtype):
    return with_range(rounded(array * LEVELS[dtype] / max(-low, high), dtype), low, high)


def product(name, dtype, shape, weight, bias, reference, **parameters):
    arrays = [integers(dtype, *shape), integers("int8", *weight)]
    ranges = [*span(dtype, 3), *span("int8", 0.5)]
    if bias:
        arrays, ranges = [*arrays, integers("int8", weight[0])], [*ranges, *span("int8", 0.25)]

    def with_ends(data, weight, *rest):
        start = np.trunc(rest[0] * (LEVELS[dtype] / 3 / 0.5 * 0.25)) if bias else np.zeros(1)
        sums = reference(data.astype("int64"), weight, start.astype("int64"))
        reach = 3 / LARGEST[dtype] * 0.5 / 127 * LARGEST["int32"]
        return with_range(sums.astype("int32"), -reach, reach)

    return sample(name, *arrays, *ranges, **parameters, no_bias=not bias, reference=with_ends)


def convolution(dtype, shape, filters, kernel, bias=False, **parameters):
    """The original refuses int8 data, doubles the range of uint8 data, and never scales a bias."""
    rank, groups = len(kernel), parameters.get("num_group", 1)
    stride, pad, dilate = (
        parameters.get(name, (least,) * rank)
        for name, least in (("stride", 1), ("pad", 0), ("dilate", 1))
    )

    def reference(data, weight, start):
        padded = np.pad(data, [(0, 0), (0, 0), *((n, n) for n in pad)])
        spans = [gap * (taps - 1) + 1 for gap, taps in zip(dilate, kernel)]
        windows = np.lib.stride_tricks.sliding_window_view(padded, spans, range(2, 2 + rank))
        windows = windows[(..., *(slice(None, None, step) for step in (*stride, *dilate)))]
        space = windows.shape[2 : 2 + rank]
        windows = windows.reshape(shape[0], groups, shape[1] // groups, np.prod(space), -1)
        weight = weight.reshape(groups, filters // groups, shape[1] // groups, -1)
        sums = np.einsum("ngcpt,gfct->ngfp", windows, weight).reshape(shape[0], filters, -1)
        return (sums + start[:, None]).reshape(shape[0], filters, *space)

    weight = (filters, shape[1] // groups, *kernel)
    parameters.update(kernel=kernel, num_filter=filters)
    return product("quantized_conv", dtype, shape, weight, bias, reference, **parameters)


def dense(dtype, shape, hidden, bias=False, flatten=True):
    """Without VNNI the original's products saturate."""
    size = int(np.prod(shape[1:])) if flatten else shape[-1]

    def reference(data, weight, start):
        return (data.reshape(len(data), -1) if flatten else data) @ weight.T + start

    name, parameters = "quantized_fully_connected", {"num_hidden": hidden, "flatten": flatten}
    return product(name, dtype, shape, (hidden, size), bias, reference, **parameters)


def binary(name, left, right, **options):
    arrays = integers(left, 3, 11), integers(right, 3, 11)
    return sample(name, *arrays, *span(left, 3.1), *span(right, 1.7), **options)


def added(left, right, calibrated):
    """The original works in float32, and rounds a uint8 term to int8 to add an int8 one."""

    def reference(a, b, *ranges):
        total = real(a, *ranges[:2]) + real(b, *ranges[2:])
        if calibrated:
            return narrowed(total, -2, 4, left if left == right else "int8")
        reach = (ranges[1] + ranges[3])[0]
        return with_range(rounded(total / reach * LARGEST["int32"], "int32"), -reach, reach)

    options = {"min_calib_range": -2, "max_calib_range": 4} if calibrated else {}
    return binary("quantized_elemwise_add", left, right, reference=reference, **options)


def multiplied(**options):
    """The original fails outside a symbol. It also truncates, and wraps on overflow."""

    def reference(a, b, *ranges):
        product = real(a, *ranges[:2]) * real(b, *ranges[2:])
        if "enable_float_output" in options:
            return [product.astype("float32")]
        reach = 3.1 / 127 * 1.7 / 127 * LARGEST["int32"]
        exact = with_range(a.astype("int32") * b, -reach, reach)
        return narrowed(product, -2, 3, "int8") if options else exact

    return binary("quantized_elemwise_mul", "int8", "int8", reference=reference, **options)


def batch_norm(dtype, calibrated):
    """The original needs a calibrated range, and first rounds uint8 data to int8."""

    def reference(data, gamma, beta, mean, variance, *ends):
        centred = np.moveaxis(real(data, *ends), 1, -1) - mean
        result = np.moveaxis(centred / np.sqrt(variance + 1e-3) * gamma + beta, -1, 1)
        return narrowed(result, *((-4, 5) if calibrated else (result.min(), result.max())), "int8")

    options = {"min_calib_range": -4, "max_calib_range": 5} if calibrated else {}
    parameters = [uniform(3), uniform(3), state(uniform(3)), state(positive(3))]
    inputs = integers(dtype, 2, 3, 4, 5), *parameters, *span(dtype, 3)
    return sample("quantized_batch_norm", *inputs, fix_gamma=False, reference=reference, **options)


def joined(*arrays):
    parts = [real(arrays[at], *arrays[2 + 2 * at : 4 + 2 * at]) for at in range(2)]
    dtype = "int8" if any(array.dtype == "int8" for array in arrays) else "uint8"
    return narrowed(np.concatenate(parts, 1), min(arrays[2][0], arrays[4][0]), 3.1, dtype)


def one_array(name, dtype, shape, **options):
    return sample(name, integers(dtype, *shape), *span(dtype, 3), **options)


def pooled(dtype, pool, **parameters):
    def reference(data, *ends):
        windows = data.reshape(2, 70, 3, 3, 2, 3).astype("float64")
        axes = (2, 3, 4, 5) if parameters.get("global_pool") else (3, 5)
        result = (windows.max if pool == "max" else windows.mean)(axes)
        return rounded(result.reshape(2, 70, *(result.shape[2:] or (1, 1))), dtype), *ends

    parameters.update(pool_type=pool, kernel=(3, 3), stride=(3, 3), reference=reference)
    return one_array("quantized_pooling", dtype, (2, 70, 9, 6), **parameters)


def lstm(layers, directions):
    steps, batch, size, width = 4, 2, 6, 5
    inputs = [size] * directions + [directions * width] * (directions * (layers - 1))
    matrices = [(4 * width, columns) for first in inputs for columns in (first, width)]
    ends = np.cumsum([rows * columns for rows, columns in matrices])

    def reference(data, parameters, first, cells, scale, shift):
        """In floats."""
        *weights, biases = np.split(parameters.astype("float64"), ends)
        biases = biases.reshape(-1, 2, 4 * width).sum(1)
        data, last, cells = (data - shift) / scale, first.copy(), cells.copy()
        for layer in range(layers):
            outputs = np.zeros((steps, batch, directions, width))
            for direction, step in itertools.product(range(directions), range(steps)):
                at, step = layer * directions + direction, -1 - step if direction else step
                left, right = (weights[2 * at + side].reshape(4 * width, -1) for side in (0, 1))
                gates = np.split(data[step] @ left.T + last[at] @ right.T + biases[at], 4, 1)
                enter, keep, _, leave = (1 / (1 + np.exp(-gate)) for gate in gates)
                cells[at] = keep * cells[at] + enter * np.tanh(gates[2])
                outputs[step, :, direction] = last[at] = leave * np.tanh(cells[at])
            data = outputs.reshape(steps, batch, -1)
        return data.astype("float32"), last, cells

    states = uniform(len(inputs), batch, width, low=-1, high=1)
    return sample(
        "quantized_rnn",
        integers("uint8", steps, batch, size),
        uniform(ends[-1] + 8 * width * len(inputs), low=-0.5, high=0.5),
        *(states, states, values([120]), values([100])),
        mode="lstm",
        state_size=width,
        num_layers=layers,
        bidirectional=directions == 2,
        state_outputs=True,
        reference=reference,
        # Weights and states are rounded to one part in 255 of their range, at every step.
        tolerance={"float32": 0.04},
    )


def histogram(bins, draw):
    counts, edges = np.histogram(draw(np.random.RandomState(0)), bins, range=(-8, 8))
    return values(counts), values(edges)


CALIBRATED = {"min_calib_range": -1.5, "max_calib_range": 1.25}
# The original sums in float32, over terms of both signs.
DIVERGENCE = {"float32": 1e-3}

SAMPLES = [
    *(sample("quantize", uniform(3, 4, 5), *span(to, 1.5), out_type=to) for to in BYTES),
    *(sample("quantize_v2", uniform(3, 4, 5), out_type=to, **CALIBRATED) for to in BYTES),
    sample("quantize_v2", uniform(2, 3, 4, 5, low=-1), out_type="auto"),
    sample("quantize_v2", positive(7), out_type="auto", min_calib_range=0, max_calib_range=1.7),
    sample("quantize_v2", integers("int8", 3, 4)),
    sample("quantize_v2", integers("uint8", 3, 4), out_type="uint8", **CALIBRATED),
    sample("quantize_asym", uniform(3, 4, 5)),
    sample("quantize_asym", uniform(3, 4, 5, low=-1, high=1), **CALIBRATED),
    *(one_array("dequantize", dtype, (2, 3, 4, 5)) for dtype in BYTES),
    one_array("requantize", "int32", (3, 4, 5)),
    *(one_array("requantize", "int32", (3, 4, 5), out_type=to, **CALIBRATED) for to in BYTES),
    *(
        sample("calibrate_entropy", *hist, num_quantized_bins=levels, tolerance=DIVERGENCE)
        for levels, hist in (
            (15, histogram(201, lambda generator: generator.laplace(size=3000))),
            (255, histogram(1001, lambda generator: generator.exponential(size=9000))),
        )
    ),
    *(
        layer
        for dtype in BYTES
        for layer in (
            convolution(dtype, (2, 3, 9, 8), 20, (3, 3), bias=True, pad=(1, 1), stride=(2, 2)),
            convolution(dtype, (1, 32, 7, 7), 128, (3, 3), pad=(1, 1)),
            convolution(dtype, (2, 18, 11, 9), 70, (3, 2), pad=(2, 0), dilate=(2, 3)),
            convolution(dtype, (1, 12, 5, 5), 9, (3, 3), bias=True, pad=(1, 1), num_group=3),
            convolution(dtype, (2, 43, 6, 5), 43, (3, 3), bias=True, pad=(1, 1), num_group=43),
            convolution(dtype, (1, 5, 4, 5, 6), 48, (2, 3, 1), pad=(1, 1, 0)),
            convolution(dtype, (2, 4, 200), 3, (5,), stride=(2,)),
            dense(dtype, (5, 3, 7), 33, bias=True),
            dense(dtype, (2, 3, 600), 10, flatten=False),
            one_array("quantized_flatten", dtype, (2, 3, 4)),
            one_array(
                "quantized_act",
                dtype,
                (3, 4, 5),
                act_type="relu",
                reference=lambda data, *ends: (np.maximum(data, 0), *ends),
            ),
            pooled(dtype, "max"),
            pooled(dtype, "avg"),
            pooled(dtype, "max", global_pool=True),
            batch_norm(dtype, calibrated=dtype == "int8"),
            sample(
                "quantized_concat",
                *(integers(dtype, 2, 3, 4), integers("uint8", 2, 5, 4)),
                *(*span(dtype, 3.1), *span("uint8", 1.7)),
                num_args=2,
                reference=joined,
            ),
        )
    ),
    *(added(left, "uint8", calibrated) for left in BYTES for calibrated in (False, True)),
    multiplied(),
    multiplied(enable_float_output=True),
    multiplied(min_calib_range=-2, max_calib_range=3),
    sample(
        "quantized_embedding",
        *(constant([[0, 4], [2, 2]]), integers("int8", 5, 3), *span("int8", 2)),
        input_dim=5,
        output_dim=3,
    ),
    lstm(1, 1),
    lstm(2, 2),
]
