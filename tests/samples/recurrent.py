"""Recurrent layers, and the operators on sequences."""

import numpy as np

from support.sample import (
    FLOAT32_CONSTANTS,
    FLOATS,
    NAN,
    NUMBERS,
    Distribution,
    Sample,
    constant,
    index,
    uniform,
    values,
)

GATES = {"rnn_relu": 1, "rnn_tanh": 1, "gru": 3, "lstm": 4}
STEPS, BATCH, INPUT, SIZE = 4, 3, 2, 3
LENGTHS = [2, 4, 1]


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


class Recurrent:
    """The layer in NumPy. It also takes complex numbers, which give exact derivatives."""

    def __init__(self, mode, num_layers=1, bidirectional=False, lengths=None, **options):
        self.mode, self.layers, self.directions = mode, num_layers, 1 + bidirectional
        self.lengths, self.options = lengths, options
        self.width = options.get("projection_size", SIZE)
        rows, passes = GATES[mode] * SIZE, num_layers * self.directions
        self.shapes = []
        for at in range(passes):
            columns = INPUT if at < self.directions else self.directions * self.width
            projected = options.get("projection_size", 0)
            self.shapes += [(rows, columns), (rows, self.width), (projected, SIZE)]
        self.shapes += [(rows,)] * (2 * passes)
        self.states = [(passes, BATCH, self.width)] + [(passes, BATCH, SIZE)] * (mode == "lstm")

    def step(self, driven, echo, projection, states):
        if self.mode == "gru":
            reset, update = np.split(sigmoid(driven + echo), 3, axis=1)[:2]
            fresh = np.tanh(driven[:, -SIZE:] + reset * echo[:, -SIZE:])
            return [(1 - update) * fresh + update * states[0]]
        total = driven + echo
        if self.mode != "lstm":
            return [np.tanh(total) if self.mode == "rnn_tanh" else total * (total.real > 0)]
        admit, forget, fresh, emit = np.split(total, 4, axis=1)
        cell = sigmoid(forget) * states[1] + sigmoid(admit) * np.tanh(fresh)
        low = self.options.get("lstm_state_clip_min", -np.inf)
        high = self.options.get("lstm_state_clip_max", np.inf)
        cell = np.where(cell.real > high, high, np.where(cell.real >= low, cell, low))
        hidden = sigmoid(emit) * np.tanh(cell)
        return [hidden @ projection.T if projection.size else hidden, cell]

    def run(self, data, parameters, *first):
        ends = np.cumsum([np.prod(shape) for shape in self.shapes])
        parts = [part.reshape(s) for part, s in zip(np.split(parameters, ends), self.shapes)]
        biases, finals = parts[3 * len(first[0]) :], []
        for layer in range(self.layers):
            outputs = np.zeros((self.directions, STEPS, BATCH, self.width), complex)
            for direction in range(self.directions):
                at = layer * self.directions + direction
                inward, around, projection = parts[3 * at : 3 * at + 3]
                states = [state[at] for state in first]
                for t in range(STEPS)[:: 1 - 2 * direction]:
                    live = t < np.array(self.lengths or [STEPS] * BATCH)[:, None]
                    driven = data[t] @ inward.T + biases[2 * at]
                    echo = states[0] @ around.T + biases[2 * at + 1]
                    new = self.step(driven, echo, projection, states)
                    states = [np.where(live, *pair) for pair in zip(new, states)]
                    outputs[direction, t] = states[0] * live
                finals.append(states)
            data = np.concatenate(outputs, axis=2)
        return [data, *map(np.stack, zip(*finals))]

    def operands(self, inputs):
        return [array.astype(complex) for array in inputs[: 2 + len(self.states)]]

    def outputs(self, *inputs):
        return [out.real.astype(inputs[0].dtype) for out in self.run(*self.operands(inputs))]

    def gradients(self, head, *inputs):
        operands = self.operands(inputs)
        for array in operands:
            gradient = np.zeros(array.shape)
            for at in np.ndindex(array.shape):
                array[at] += 1e-30j
                gradient[at] = np.sum(self.run(*operands)[0].imag * head) * 1e30
                array[at] = array[at].real
            yield gradient

    def inputs(self):
        count = sum(np.prod(shape) for shape in self.shapes)
        given = [uniform(STEPS, BATCH, INPUT), uniform(count, low=-0.7, high=0.7)]
        given += [uniform(*shape) for shape in self.states]
        return given + ([index(self.lengths, "int32")] if self.lengths else [])


def rnn(mode, num_layers=1, bidirectional=False, **options):
    """Without oneDNN the original's layer works only in float64, and its ReLU rounds to float32."""
    inputs = Recurrent(mode, num_layers, bidirectional).inputs()
    shape = {"state_size": SIZE, "num_layers": num_layers, "bidirectional": bidirectional}
    tolerance = FLOAT32_CONSTANTS if mode == "rnn_relu" else None
    return Sample(
        "RNN", *inputs, mode=mode, dtypes=("float64",), tolerance=tolerance, **shape, **options
    )


def against_numpy(mode, num_layers=2, bidirectional=True, lengths=None, **options):
    """On the CPU the original ignores lengths and clipping, and cannot train a projection."""
    layer = Recurrent(mode, num_layers, bidirectional, lengths, **options)
    return Sample(
        "RNN",
        *layer.inputs(),
        mode=mode,
        state_size=SIZE,
        num_layers=num_layers,
        bidirectional=bidirectional,
        use_sequence_length=bool(lengths),
        state_outputs=True,
        heads=1,
        reference=layer.outputs,
        reference_gradient=layer.gradients,
        **options,
    )


CLIPPED = {"lstm_state_clip_min": -0.25, "lstm_state_clip_max": 0.5}
NAN_LAYER = Recurrent("lstm", **CLIPPED)
SEQUENCES = [(uniform(4, 3, 5), 0), (uniform(4, 3), 0), (uniform(3, 4, 2, 2), 1)]

SAMPLES = [
    *(rnn(mode) for mode in GATES),
    *(rnn(mode, 2, True, state_outputs=True) for mode in GATES),
    rnn("lstm", 3, p=0.5, training=False, gradient=False),
    *(against_numpy(mode, lengths=lengths) for mode in GATES for lengths in (None, LENGTHS)),
    against_numpy("lstm", projection_size=2),
    against_numpy("lstm", 1, False, [0, 4, 3], projection_size=2, **CLIPPED),
    Sample(
        "RNN",
        *NAN_LAYER.inputs()[:3],
        values(np.full((1, BATCH, SIZE), NAN)),
        mode="lstm",
        state_size=SIZE,
        num_layers=1,
        state_outputs=True,
        lstm_state_clip_nan=True,
        gradient=False,
        reference=NAN_LAYER.outputs,
        **CLIPPED,
    ),
    # Two layers that pass their input on, so that only the dropout between them shows.
    Sample(
        "RNN",
        constant(np.ones((2, 10_000, 1))),
        constant([1, 0, 1, 0, 0, 0, 0, 0]),
        constant(np.zeros((2, 10_000, 1))),
        mode="rnn_relu",
        state_size=1,
        num_layers=2,
        p=0.2,
        dtypes=("float32",),
        random=Distribution(mean=1, std=0.5, low=0, high=1.25),
    ),
    Sample("_rnn_param_concat", uniform(6), uniform(9), uniform(3), dim=0, num_args=3),
    *(
        Sample(name, data, index(LENGTHS, dtype), use_sequence_length=True, axis=axis, dtypes=types)
        for name in ("SequenceMask", "SequenceLast", "SequenceReverse")
        for data, axis in SEQUENCES
        for dtype, types in (("float32", NUMBERS), ("int32", FLOATS[:1]))
        if axis == 0 or name != "SequenceReverse"
    ),
    *(Sample(name, uniform(4, 3, 2)) for name in ("SequenceMask", "SequenceReverse")),
    Sample("SequenceLast", uniform(4, 3, 2), axis=1, gradient=False),
    # Without lengths, the original's gradient reads memory that is not there.
    Sample(
        "SequenceLast",
        uniform(4, 3, 2),
        reference_gradient=lambda head, _: [np.stack([0 * head] * 3 + [head])],
    ),
    Sample(
        "SequenceMask",
        values([[1, NAN, 3], [NAN, NAN, 6]]),
        index([1, 0, 2]),
        use_sequence_length=True,
        value=-1.5,
    ),
]
