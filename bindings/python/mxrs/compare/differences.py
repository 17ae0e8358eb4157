"""Measures how far mxrs's arrays are from the original's."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from functools import partial
from typing import Callable, Iterator, NamedTuple

import numpy

from . import Problem
from .recording import Array, Recording

LARGEST_INDEX = 2**20
ALL_ZERO = "zero in both"


def worst_element(got: Array, want: Array) -> float:
    """Each error is relative to its element's size plus the array's median size.

    The median allows for cancellation, and unlike the maximum lets no huge value hide the others.
    Whole numbers are indices or classes, of which no two are close.
    """
    errors, sizes = numpy.abs(got - want), numpy.abs(want)
    if not sizes.any() or sizes.max() < LARGEST_INDEX and is_whole(got) and is_whole(want):
        return float(errors.max())
    return float((errors / (sizes + numpy.median(sizes[sizes > 0]))).max())


def whole_array(got: Array, want: Array, floor: float = 0) -> float:
    """The root mean square of the errors, relative to that of the array."""
    return root_mean_square(got - want) / (max(root_mean_square(want), floor) or 1)


def is_whole(array: Array) -> bool:
    return bool((array == array.round()).all())


def root_mean_square(array: Array) -> float:
    finite = array[numpy.isfinite(array)].astype("float64")
    return float(numpy.sqrt(numpy.square(finite).mean())) if finite.size else 0


class Measure(NamedTuple):
    error: Callable[[Array, Array], float]
    tolerance: float


# By the model's precision. In the narrow types, rounding alone moves single elements far.
OF_OUTPUTS = {
    "float32": Measure(worst_element, 1e-3),
    "float16": Measure(whole_array, 1e-2),
    "int8": Measure(whole_array, 1e-1),
}
GRADIENT_TOLERANCE = 1e-2


class Difference(NamedTuple):
    name: str
    error: float
    is_past: bool
    remark: str

    @classmethod
    def between(cls, name: str, got: Array, want: Array, measure: Measure) -> Difference:
        if (got.shape, got.dtype) != (want.shape, want.dtype):
            remark = f"{got.dtype} {got.shape}, but the original's is {want.dtype} {want.shape}"
            return cls(name, numpy.inf, True, remark)
        got, want = got.astype("float64").ravel(), want.astype("float64").ravel()
        are_finite = numpy.isfinite(got) & numpy.isfinite(want)
        are_alike = (got == want) | numpy.isnan(got) & numpy.isnan(want)
        if unlike := numpy.count_nonzero(~are_finite & ~are_alike):
            return cls(name, numpy.inf, True, f"{unlike} of {want.size} differ in NaN or infinity")
        if not are_finite.any():
            return cls(name, 0, False, "neither has a finite value")
        if not got.any() and not want.any():
            return cls(name, 0, False, ALL_ZERO)
        got, want = got[are_finite], want[are_finite]
        error, at = measure.error(got, want), numpy.abs(got - want).argmax()
        is_past = error > measure.tolerance
        remark = f"{got[at]:.7g} where the original has {want[at]:.7g}" if is_past else ""
        return cls(name, error, is_past, remark)


def differences(
    ours: Recording, theirs: Recording, group: str, measure: Measure, our_group: str = ""
) -> Iterator[Difference]:
    for name, got, want in pairs(ours, our_group or group, theirs, group):
        yield Difference.between(name, got, want, measure)


def gradient_differences(ours: Recording, theirs: Recording, tolerance: float) -> list[Difference]:
    """A gradient that should be zero, such as that of a bias before BatchNorm, is rounding noise.

    So none counts as smaller than a share of its layer's largest, or a lesser one of the model's.
    Rounding also moves values across a ReLU's corner, and with them all the gradients before it. So
    ours may differ as far as the original's own do when the weights are nudged.
    """
    largest: dict[str, float] = defaultdict(float)
    for name, array in theirs.arrays("gradients"):
        largest[layer_of(name)] = max(largest[layer_of(name)], root_mean_square(array))
    of_model, rows = max(largest.values()), []
    for at, (name, got, want) in enumerate(pairs(ours, "gradients", theirs, "gradients")):
        floor = max(1e-2 * largest[layer_of(name)], 1e-4 * of_model)
        measure = Measure(partial(whole_array, floor=floor), tolerance)
        row = Difference.between(name, got, want, measure)
        noise = Difference.between(name, theirs.array("nudged", at), want, measure).error
        if row.is_past and row.error <= noise < numpy.inf:
            row = row._replace(
                is_past=False, remark=f"rounding moves the original's by {noise:.1e}"
            )
        rows.append(row)
    return rows


def layer_of(weight: str) -> str:
    return re.sub(r"[._][^._]*$", "", weight)


def pairs(
    ours: Recording, our_group: str, theirs: Recording, group: str
) -> Iterator[tuple[str, Array, Array]]:
    """In the original's order. Only two arrays are in memory at a time."""
    places = {key: at for at, key in enumerate(numbered(ours.names(our_group)))}
    for at, key in enumerate(numbered(theirs.names(group))):
        if key in places:
            yield key[0], ours.array(our_group, places[key]), theirs.array(group, at)
        elif group != "nodes":
            raise Problem(f"the original has {key[0]} among its {group}, and mxrs has not")


def numbered(names: list[str]) -> Iterator[tuple[str, int]]:
    """A graph may give several nodes one name."""
    counts: Counter[str] = Counter()
    for name in names:
        counts[name] += 1
        yield name, counts[name]
