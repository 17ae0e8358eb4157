"""Single numbers that compute and print as they did on NumPy 1.

There, a NumPy scalar and a Python number gave 64 bits. NumPy 2 keeps the scalar's width, so
`total += loss.asscalar()` would add in float32, and a uint8 would wrap around.
"""

from __future__ import annotations

from typing import Any, Callable

import numpy

WIDE: dict[type, type] = {
    **dict.fromkeys([numpy.float16, numpy.float32], numpy.float64),
    **dict.fromkeys([numpy.int8, numpy.uint8, numpy.int32, numpy.int64], numpy.int64),
    numpy.float64: numpy.float64,
}
ARITHMETIC = ["add", "sub", "mul", "truediv", "floordiv", "mod", "pow"]


def as_on_numpy_1(value: Any) -> Any:
    """A scalar or an array of one element gets a subclass; anything else stays as it is."""
    kind = type(value)
    if kind in SUBCLASSES:
        return SUBCLASSES[kind](value)
    return value.view(array) if kind is numpy.ndarray and value.size == 1 else value


def widened(value: Any) -> Any:
    is_narrow = isinstance(value, numpy.generic) and value.dtype.type in WIDE
    return WIDE[value.dtype.type](value) if is_narrow else value


def subclass(narrow: type, wide: type) -> type:
    def operator(name: str) -> Callable[..., Any]:
        keeping, widening = getattr(narrow, name), getattr(wide, name)

        def method(self: Any, *other: Any) -> Any:
            if other and type(other[0]) in (int, float):
                return widening(wide(self), *other)
            result = keeping(narrow(self), *other)
            return as_on_numpy_1(result) if isinstance(result, SCALARS) else result

        return method

    names = ["neg", "pos", "abs", *ARITHMETIC, *(f"r{name}" for name in ARITHMETIC)]
    methods = {f"__{name}__": operator(f"__{name}__") for name in names}
    common = {"__module__": "numpy", "__slots__": (), "__repr__": narrow.__str__}
    return type(narrow.__name__, (narrow,), {**methods, **common})


SCALARS = tuple(WIDE)
SUBCLASSES = {narrow: subclass(narrow, wide) for narrow, wide in WIDE.items()}


class array(numpy.ndarray):  # type: ignore[type-arg]
    """An array of one element that converts to a number. Its name is the one that `repr` shows."""

    def __float__(self) -> float:
        return float(self.item())

    def __int__(self) -> int:
        return int(self.item())
