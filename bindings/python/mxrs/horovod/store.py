"""Sums over the workers through a distributed store, and the exchanges that are made of sums."""

from __future__ import annotations

from itertools import accumulate
from typing import Any, Iterable, Sequence

import mxnet as mx
import numpy

# An `mx.nd` or `mx.np` array. The frontend has no type annotations.
Array = Any

STORE = "dist_device_sync"


class Summer:
    """A store that takes any name and shape. It holds the last sum of each while it lives."""

    def __init__(self) -> None:
        self.store = mx.kv.create(STORE)
        self.keys: set[str] = set()

    def __reduce__(self) -> tuple[type[Summer], tuple[()]]:
        return Summer, ()

    def sum(self, entries: Iterable[tuple[object, Sequence[Array]]], waits: bool = False) -> None:
        """Replaces each name's arrays by their sum, over them and over the workers.

        If the workers differ, a later call raises. With `waits` this one does, and writes nothing.
        """
        views = [
            (f"{name} of shape {arrays[0].shape}", [with_an_axis(array) for array in arrays])
            for name, arrays in entries
            if 0 not in arrays[0].shape
        ]
        for key, arrays in views:
            if key not in self.keys:
                # A push replaces the first value. A sparse one without rows costs nothing to send.
                self.store.init(key, mx.nd.zeros(arrays[0].shape, mx.cpu(), stype="row_sparse"))
                self.keys.add(key)
        for key, arrays in views:
            self.store.push(key, arrays)
        if waits:
            self.store._barrier()
        for key, arrays in views:
            self.store.pull(key, arrays, ignore_sparse=False)


def with_an_axis(array: Array) -> Array:
    return array if array.shape else array.reshape((1,))


def dtype_of(array: Array) -> str:
    return str(numpy.dtype(array.dtype))


def sum_now(entries: Iterable[tuple[object, Array]]) -> None:
    """In place, with a store that then goes, so that changing shapes do not fill memory."""
    Summer().sum(((name, [array]) for name, array in entries), waits=True)


def clear(array: Array) -> Array:
    """Fills it with what changes no bit of a number that it is added to, which is minus zero."""
    with_an_axis(array)[:] = -0.0
    return array


def gather_sizes(own: Sequence[int], name: str) -> list[list[int]]:
    """The numbers of each worker. All pass equally many."""
    store = mx.kv.create(STORE)
    table = numpy.zeros((store.num_workers, len(own)), "int64")
    table[store.rank] = own
    shared = mx.nd.array(table, mx.cpu(), "int64")
    sum_now([(f"the sizes of {name}", shared)])
    return [[int(size) for size in row] for row in shared.asnumpy()]


def gather(array: Array, name: str) -> tuple[Array, list[int]]:
    """The workers' `mx.nd` arrays joined on the first axis, and the row at which each starts."""
    rank = mx.kv.create(STORE).rank
    starts = [0, *accumulate(rows for (rows,) in gather_sizes(array.shape[:1], name))]
    whole = mx.nd.empty((starts[-1], *array.shape[1:]), array.context, array.dtype)
    if whole.size:
        clear(whole)
    if array.size:
        whole[starts[rank] : starts[rank + 1]] = array
    sum_now([(name, whole)])
    return whole, starts


def gather_bytes(own: bytes, name: str) -> list[bytes]:
    whole, starts = gather(mx.nd.array(numpy.frombuffer(own, "uint8"), mx.cpu(), "uint8"), name)
    joined = whole.asnumpy().tobytes()
    return [joined[start:end] for start, end in zip(starts, starts[1:])]
