"""Makes a call of any operator from a seed: one of its samples, after a few random changes."""

from __future__ import annotations

import math
import os
import random
import re
from collections import defaultdict
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np

from samples import SAMPLES
from support import registry
from support.sample import EVERY_DTYPE, INF, NAN, Input, uniform

CALLS = int(os.environ.get("MXRS_CALLS", 24_000))

SIZES = [0, 0, 1, 1, 2, 3, 4, 5, 7, 16, 17, 33]
SMALL = [-4, -3, -2, -1, -1, 0, 0, 1, 1, 2, 2, 3, 4, 5, 6, 8, 33, 200]
ABSURD = [2**31 - 1, -(2**31), 2**32 - 1, 2**32, 2**40, 2**56, 2**62, 2**63 - 1, -(2**63)]
FRACTIONS = [0.0, -0.0, 0.1, 0.5, 0.999, 1.0, 1.5, -0.5, 1e-40, 1e-8, 1e10, 3e38, -3e38]
SPECIAL = [NAN, INF, -INF, 0, -1, 1, 0.5, 127, 255, 65504, 3e38, -3e38, 1e-45, *ABSURD]
NONSENSE = [
    "",
    " ",
    "None",
    "x",
    "()",
    "(,)",
    "((1,),)",
    "[1",
    "1.5",
    "-",
    "1e999",
    "\u00e9",
    "9" * 30,
]
# What the parameters that are plain strings hold.
WORDS = ["ij,jk->ik", "...i,...i", "ii->i", "i->ii", "->", ",", "a...b...->", "C", "F", "cpu(0)"]


@lru_cache(None)
def drawn(source, dtype, seed):
    return source.array(dtype, seed)


@dataclass(frozen=True)
class Array:
    """`source`'s values, repeated or cut to the shape, with `special` ones strewn among them."""

    source: Input
    shape: tuple
    dtype: str
    seed: int = 0
    special: tuple = ()
    storage: str = "default"

    @cached_property
    def values(self):
        """Flat, since NumPy's arrays cannot have every shape."""
        size, source = math.prod(self.shape), drawn(self.source, self.dtype, self.seed).ravel()
        values = np.resize(source if source.size else [1], size).astype(self.dtype)
        for at, value in enumerate(self.special):
            values[at % 3 :: at + 2] = np.asarray(value).astype(self.dtype)
        return values

    def __repr__(self):
        stored = "" if self.storage == "default" else f" {self.storage}"
        return f"{self.dtype}{list(self.shape)}{stored}{list(self.special) or ''}"


@dataclass
class Call:
    seed: int
    operator: str
    inputs: list
    parameters: dict
    numpy: bool = False
    training: bool = True
    into: Array | int | None = None  # a destination, or the position of the input that is one


@lru_cache(None)
def samples_by_operator():
    found = defaultdict(list)
    for sample in SAMPLES:
        found[registry.metadata(sample.operator).name].append(sample)
    return found


def array_of(source, dtype, seed=0):
    values = drawn(source, dtype, seed)
    return Array(source, values.shape, values.dtype.name, seed)


class Generator(random.Random):
    def call(self, seed, operator):
        self.seed(seed)
        self.arguments = dict(registry.metadata(operator).arguments)
        self.settings = [name for name, kind in self.arguments.items() if "NDArray" not in kind]
        samples = samples_by_operator()[operator]
        call = Call(seed, operator, [], {})
        if samples and self.random() < 0.95:
            self.start_from(call, self.choice(samples))
        else:
            self.start_afresh(call)
        changes = [self.new_size] * 3 + [self.new_parameter] * 5 + [self.new_values] * 2
        changes += [self.new_shape, self.new_rank, self.new_dtype, self.new_storage, self.new_use]
        for change in self.choices(changes, k=self.choice([1, 1, 1, 2, 2, 3, 5])):
            change(call)
        call.inputs = [self.affordable(array) for array in call.inputs]
        return call

    def start_from(self, call, sample):
        dtype = self.choice(sample.dtypes)
        call.inputs = [array_of(source, dtype, seed) for seed, source in enumerate(sample.inputs)]
        call.parameters, call.numpy = dict(sample.parameters), sample.numpy
        call.training, call.into = sample.training, sample.into and array_of(sample.into, dtype)

    def start_afresh(self, call):
        first = self.array()
        count = len(self.arguments) - len(self.settings)
        call.inputs = [self.choice([first, first, self.array()]) for _ in range(count)]
        required = [name for name in self.settings if "required" in self.arguments[name]]
        call.parameters = {name: self.value(self.arguments[name]) for name in required}

    def shape(self):
        return tuple(self.choices(SIZES[:-3], k=self.choice([0, 1, 1, 2, 2, 3, 4, 5, 6])))

    def array(self):
        return Array(NOISE, self.shape(), "float32", self.randrange(9))

    def affordable(self, array):
        """Only an array without elements may have enormous sizes."""
        shape = list(array.shape)
        while math.prod(shape) > 200_000:
            shape[np.argmax(shape)] //= 2
        return replace(array, shape=tuple(shape))

    def integer(self):
        return self.choice(ABSURD if self.random() < 0.2 else SMALL)

    def number(self):
        return self.choice([self.integer(), self.choice(FRACTIONS), self.choice(SPECIAL)])

    def value(self, kind, old=None):
        """Mostly of the kind, and then often only one element away from the old value."""
        kind = re.split(r",\s*(?:optional|required)", kind)[0]
        if self.random() < 0.04:
            return self.choice(NONSENSE)
        if "None" in kind and self.random() < 0.15:
            return None
        if kind.startswith("{"):
            return self.choice(re.findall(r"'(.*?)'", kind))
        if kind.startswith("boolean"):
            return self.random() < 0.5
        if kind.startswith("string"):
            return self.choice(WORDS + NONSENSE)
        element = self.number if re.search("float|double", kind) else self.integer
        if not re.match("Shape|tuple|$", kind):
            return element()
        if isinstance(old, (tuple, list)) and old and self.random() < 0.7:
            at = self.randrange(len(old))
            return (*old[:at], element(), *old[at + 1 :])
        length = self.choice([0, 1, 1, 2, 2, 2, 3, 3, 4, 5, 32, 33])
        return (
            (element(),) * length if self.random() < 0.4 else (*(element() for _ in range(length)),)
        )

    def new_parameter(self, call):
        if not self.settings or self.random() < 0.02:
            call.parameters["unheard_of"] = 1
        elif (name := self.choice(self.settings)) in call.parameters and self.random() < 0.05:
            del call.parameters[name]
        else:
            call.parameters[name] = self.value(self.arguments[name], call.parameters.get(name))

    def change_inputs(self, call, change):
        """One input, or all alike."""
        chosen = self.randrange(-len(call.inputs), len(call.inputs)) if call.inputs else 0
        for at, array in enumerate(call.inputs):
            if chosen < 0 or chosen == at:
                call.inputs[at] = replace(array, **change(array))

    def new_size(self, call):
        """Replaces one size wherever it occurs, which often leaves the call valid."""
        sizes = [size for array in call.inputs for size in array.shape]
        if not sizes:
            return self.new_parameter(call)
        old, new = self.choice(sizes), self.choice(SIZES)
        if 0 in sizes and old and self.random() < 0.5:
            new = self.choice([2**31, 2**40])

        def swapped(value):
            if isinstance(value, tuple):
                return tuple(map(swapped, value))
            return new if type(value) is int and value == old else value

        call.inputs = [replace(array, shape=swapped(array.shape)) for array in call.inputs]
        if self.random() < 0.5:
            call.parameters = {name: swapped(value) for name, value in call.parameters.items()}
        call.numpy |= new == 0 and self.random() < 0.7

    def new_shape(self, call):
        shape = self.shape()
        self.change_inputs(call, lambda _: {"shape": shape})

    def new_rank(self, call):
        at, dropped = self.randrange(4), self.choice([0, 0, 1, 1, 9])
        added = self.choice([(), (), (0,), (1,), (2,), (1,) * 28, (1,) * 30, (1,) * 31])
        self.change_inputs(
            call, lambda x: {"shape": x.shape[:at] + added + x.shape[at + dropped :]}
        )

    def new_dtype(self, call):
        dtype = self.choice(EVERY_DTYPE)
        self.change_inputs(call, lambda _: {"dtype": dtype})

    def new_values(self, call):
        special = tuple(self.choices(SPECIAL, k=self.choice([1, 2, 8])))
        self.change_inputs(call, lambda _: {"special": special})

    def new_storage(self, call):
        storage = self.choice(["csr", "row_sparse"])
        self.change_inputs(
            call, lambda x: {"storage": storage if len(x.shape) == 2 else "row_sparse"}
        )

    def new_use(self, call):
        choice = self.randrange(6)
        if choice == 0:
            call.inputs = call.inputs[:-1]
        elif choice == 1:
            call.inputs.append(self.choice([self.array(), *call.inputs]))
        elif choice == 2:
            call.into = self.choice([self.array(), *call.inputs, *range(len(call.inputs))])
        elif choice == 3:
            call.training = not call.training
        else:
            call.numpy = not call.numpy


NOISE = uniform(97)


@lru_cache(None)
def operator_names():
    return sorted(registry.operators())


def operator_of(seed):
    """Consecutive seeds go through all the operators in turn."""
    return operator_names()[seed % len(operator_names())]


def generate(seed):
    return Generator().call(seed, operator_of(seed))
