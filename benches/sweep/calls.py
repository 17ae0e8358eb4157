"""One call of an operator on concrete arrays: making it larger, and timing it."""

from __future__ import annotations

import contextlib
import copy
import math
from dataclasses import dataclass, replace
from typing import Any, Callable

import numpy as np
from numpy.typing import NDArray

from support import registry
from support.frontend import MXNetError, mx, nd

from .timing import least_seconds

# The parameters that hold a size which may grow with the inputs'.
SIZES = ("shape", "size", "N", "M", "num")


@dataclass(frozen=True)
class Call:
    sample: Any
    arrays: list[NDArray[Any]]
    parameters: dict[str, Any]

    @staticmethod
    def of(sample: Any) -> Call:
        inputs = [*sample.inputs, *[sample.into] * bool(sample.into)]
        arrays = [data.array(sample.dtypes[0], seed) for seed, data in enumerate(inputs)]
        # The frontend counts the inputs of the operators that need to be told.
        counter = registry.metadata(sample.operator).variadic_count
        counted = {counter: len(sample.inputs)} if counter else {}
        return Call(sample, arrays, {**counted, **sample.parameters})

    def __str__(self) -> str:
        shapes = ["x".join(map(str, array.shape)) for array in self.arrays]
        return " ".join([*shapes, *(f"{key}={value}" for key, value in self.parameters.items())])

    def portable(self) -> Call:
        """Without the sample's functions, which cannot go to another process."""
        sample = copy.copy(self.sample)
        sample.inputs = [replace(data, draw=None) for data in sample.inputs]
        sample.into = bool(sample.into)
        sample.reference = sample.reference_gradient = sample.reference_states = None
        return replace(self, sample=sample)

    def lengths(self) -> list[int]:
        """The distinct lengths of its axes. Axes of one length are taken to belong together."""
        shapes: list[Any] = [array.shape for array in self.arrays]
        shapes += [np.ravel(self.parameters.get(key) or 0) for key in SIZES]
        return list(dict.fromkeys(int(n) for shape in shapes for n in shape if n > 1))

    def grown(self, factors: dict[int, int]) -> Call:
        """Repeats the data along each axis whose length has a factor."""

        def scaled(size: Any) -> Any:
            if isinstance(size, (tuple, list)):
                return tuple(map(scaled, size))
            return size and size * factors.get(size, 1)

        arrays = [np.tile(a, [factors.get(n, 1) for n in a.shape]) for a in self.arrays]
        sizes = {key: scaled(value) for key, value in self.parameters.items() if key in SIZES}
        return replace(self, arrays=arrays, parameters={**self.parameters, **sizes})

    def shaken(self) -> Call:
        """Makes the repeats of random data differ, or sorting and branching would be too easy."""
        arrays, random = list(self.arrays), np.random.RandomState(0)
        for at, data in enumerate(self.sample.inputs):
            if data.label[0].isdigit() or data.label.startswith("distinct"):
                arrays[at] = random.permutation(arrays[at].ravel()).reshape(arrays[at].shape)
                if arrays[at].dtype.kind == "f" and data.differentiated:
                    arrays[at] *= random.uniform(0.9, 1, arrays[at].shape)
        return replace(self, arrays=arrays)

    def function(self) -> tuple[list[Any], Callable[[], list[Any]]]:
        inputs = [nd.array(array, dtype=array.dtype) for array in self.arrays]
        updated = [inputs[at] for at in self.sample.updates]
        into = [inputs.pop()] if self.sample.into else updated or None
        name, parameters = self.sample.operator, self.parameters
        if not inputs and "ctx" in dict(registry.metadata(name).arguments):
            parameters = {**parameters, "ctx": mx.current_context()}
        # This is the call that the frontend's functions make, on its fast path if it has one.
        invoke, handle = nd._internal._imperative_invoke, registry.handle(name).value
        keys, values = list(parameters), list(parameters.values())
        return inputs, lambda: invoke(handle, inputs, keys, values, into, False, True)

    def differentiated(self) -> list[int]:
        """The positions of the inputs that get a gradient."""
        inputs = enumerate(zip(self.sample.inputs, self.arrays) if self.sample.gradient else [])
        return [at for at, (data, x) in inputs if data.differentiated and x.dtype.kind == "f"]

    def result(self) -> Any:
        """The first output."""
        with mx.np_shape(self.sample.numpy), mx.autograd.pause(train_mode=self.sample.training):
            return self.function()[1]()[0].asnumpy()

    def elements(self) -> int:
        """Those of its largest input or output; 0 if the call is refused."""
        with mx.np_shape(self.sample.numpy):
            try:
                outputs = self.function()[1]()
                nd.waitall()
            except MXNetError:
                return 0
            return max(int(math.prod(array.shape)) for array in [*self.arrays, *outputs])


def seconds(call: Call) -> list[float]:
    """The time of the forward pass; then, if it has a gradient, of both passes."""
    sample = call.sample
    with mx.np_shape(sample.numpy), mx.autograd.pause(train_mode=sample.training):
        inputs, forward = call.function()
        # An augmenter may do nothing on some calls, so one call says little.
        calls = 16 if "_image_random_" in sample.operator else 1
        times = [least_seconds(forward, nd.waitall, calls)]
        if not (wanted := [inputs[at] for at in call.differentiated()]):
            return times
        mx.autograd.mark_variables(wanted, [nd.zeros(x.shape, dtype=x.dtype) for x in wanted])
        heads = [nd.ones(y.shape, dtype=y.dtype) for y in forward()]

        def both() -> None:
            with mx.autograd.record(train_mode=sample.training):
                outputs = forward()
            mx.autograd.backward(outputs, heads, train_mode=sample.training)

        with contextlib.suppress(MXNetError):
            times.append(least_seconds(both, nd.waitall))
        return times


def enlarged(call: Call, elements: int) -> Call | None:
    """Doubles in turn each length that may grow, until an array has that many elements."""
    reached = call.elements()
    factors = {n: 1 for n in call.lengths() if call.grown({n: 2}).elements()}
    while 0 < reached < elements and factors:
        shortest = min(factors, key=lambda n: n * factors[n])
        factors[shortest] *= 2
        reached = call.grown(factors).elements() if factors[shortest] <= elements else 0
    return call.grown(factors).shaken() if reached >= elements else None


def ten_times(call: Call) -> tuple[Call, float] | None:
    """The call with one length ten times as long, and how much its largest array grew."""
    sizes = [n for key in SIZES for n in np.ravel(call.parameters.get(key) or 0)]
    shapes = [(*array.shape, *sizes) for array in call.arrays] or [tuple(sizes)]
    for length in call.lengths():
        if all(shape.count(length) < 2 for shape in shapes):
            larger = call.grown({length: 10}).shaken()
            if (growth := larger.elements() / call.elements()) >= 2:
                return larger, growth
    return None
