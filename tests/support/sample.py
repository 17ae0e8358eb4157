"""The vocabulary of `samples/`: what to call an operator with, and what is special about it."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Callable, NamedTuple

import numpy as np

# The original has some operators in these dtypes only.
SINGLE = ("float32",)
WIDE_FLOATS = ("float32", "float64")
WIDE = (*WIDE_FLOATS, "int32", "int64")
FLOATS = ("float32", "float64", "float16")
SIGNED = ("int32", "int64", "int8")
INTEGERS = (*SIGNED, "uint8")
NUMBERS = FLOATS + INTEGERS
EVERY_DTYPE = (*NUMBERS, "bool")

NAN, INF = float("nan"), float("inf")


@dataclass(frozen=True, eq=False)
class Input:
    label: str
    draw: Callable  # (random generator, whether whole numbers are wanted) -> values
    dtype: str | dict | None = None  # fixed, or a replacement for some of the sample's dtypes
    differentiated: bool = True
    mutated: bool = False

    def array(self, dtype, seed):
        if isinstance(self.dtype, dict):
            dtype = self.dtype.get(dtype, dtype)
        dtype = np.dtype(self.dtype if isinstance(self.dtype, str) else dtype)
        drawn = np.asarray(self.draw(np.random.RandomState(seed), dtype.kind != "f"))
        with np.errstate(over="ignore"):
            return np.asarray(np.abs(drawn) if dtype.kind == "u" else drawn).astype(dtype)


def shape_label(shape):
    return "x".join(map(str, shape)) or "scalar"


def uniform(*shape, low=-2, high=2):
    """Values in [low, high). Integer dtypes get whole numbers in [2 * low, 2 * high]."""

    def draw(generator, whole):
        drawn = generator.uniform(low, high, shape)
        return np.round(2 * drawn) if whole else drawn

    return Input(shape_label(shape), draw)


def positive(*shape):
    return uniform(*shape, low=0.5, high=2)


def tied(*shape):
    """Only -1, 0, 1 and 2, so that there are ties and zeros everywhere."""
    return Input(f"tied{shape_label(shape)}", lambda generator, _: generator.randint(-1, 3, shape))


def values(literal):
    literal = np.asarray(literal)
    return Input(f"given{shape_label(literal.shape)}", lambda *_: literal)


def constant(data, dtype=None):
    """An input that takes no gradient. `data` is an Input or literal values."""
    data = data if isinstance(data, Input) else values(data)
    return replace(data, differentiated=False, dtype=dtype or data.dtype)


def index(literal, dtype="float32"):
    return constant(literal, dtype)


def state(data):
    """An input that the operator may write to."""
    return replace(data, differentiated=False, mutated=True)


def widened(data):
    """An input that stays float32 when the rest are float16."""
    return replace(data, dtype={"float16": "float32"})


class Distribution(NamedTuple):
    mean: float
    std: float
    low: float = -INF
    high: float = INF
    kurtosis: float | None = None


class Sample:
    """One call of `operator`. Keywords other than these are its parameters.

    dtypes: the dtypes to try. Inputs without one of their own take each in turn.
    gradient: False if the operator refuses gradients.
    heads: how many leading outputs get a head gradient (default: all).
    training: False to run in prediction mode.
    numpy: run with NumPy's shape semantics.
    dynamic: the output's shape depends on the data.
    into: the destination of an operator that only works with `out=`.
    mixed: the original runs float16 as it is, because it treats float32 differently.
    symbolic: False for an operator without outputs, which no symbol can hold.
    updates: the inputs that the outputs are shaped like, where the original cannot infer that.
    random: the Distribution of the output, which then is not compared with the original's.
    reference: a NumPy function of the inputs, giving the outputs where the original is wrong.
    reference_gradient: likewise, of the head gradient and the inputs, giving their gradients.
    reference_states: likewise, of the inputs, giving the new values of the mutated ones.
    tolerance: by dtype, where the default one does not apply; say why beside it.
    """

    def __init__(
        self,
        operator,
        *inputs,
        dtypes=FLOATS,
        gradient=True,
        heads=None,
        training=True,
        numpy=False,
        dynamic=False,
        into=None,
        mixed=False,
        symbolic=True,
        updates=(),
        random=None,
        reference=None,
        reference_gradient=None,
        reference_states=None,
        tolerance=None,
        **parameters,
    ):
        self.operator, self.inputs, self.parameters = operator, inputs, parameters
        self.dtypes = dtypes if inputs or into else dtypes[:1]
        self.gradient, self.heads, self.training = gradient, heads, training
        self.numpy, self.dynamic, self.random = numpy, dynamic, random
        self.into, self.updates, self.mixed = into, updates, mixed
        self.reference, self.reference_gradient = reference, reference_gradient
        self.symbolic, self.reference_states = symbolic and not into, reference_states
        self.tolerance = tolerance or {}

    def __str__(self):
        words = [data.label for data in self.inputs]
        words += [f"{key}={value}".replace(" ", "") for key, value in self.parameters.items()]
        words += [data.dtype for data in self.inputs if isinstance(data.dtype, str)]
        words += [] if self.training else ["predicting"]
        return f"{self.operator}({','.join(words)})"


# For operators in which the original does part of a float64 computation in float32.
FLOAT32_CONSTANTS = {"float64": 1e-6}
