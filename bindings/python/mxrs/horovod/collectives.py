"""Horovod's collectives. Every worker makes the same calls in the same order.

A name only appears in errors, and must be the same in every worker. Priorities have no effect.
Names that end in an underscore work in place.
"""

from __future__ import annotations

import pickle
from enum import IntEnum
from functools import reduce, wraps
from itertools import accumulate
from typing import Any, Callable, Sequence, TypeVar, cast

import mxnet as mx

from .job import ProcessSet, global_process_set, rank, size
from .store import Array, clear, dtype_of, gather, gather_bytes, gather_sizes, sum_now, with_an_axis

__all__ = [
    "Adasum",
    "Average",
    "Max",
    "Min",
    "Product",
    "Sum",
    "allgather",
    "allgather_object",
    "allreduce",
    "allreduce_",
    "alltoall",
    "broadcast",
    "broadcast_",
    "broadcast_object",
    "grouped_allgather",
    "grouped_allreduce",
    "grouped_allreduce_",
    "grouped_reducescatter",
    "reducescatter",
]

Op = IntEnum("Op", "Average Sum Adasum Min Max Product", start=0)
Average, Sum, Adasum, Min, Max, Product = Op

# The store only adds, so these are applied to the gathered arrays.
FOLDS = {Min: mx.nd.broadcast_minimum, Max: mx.nd.broadcast_maximum, Product: mx.nd.broadcast_mul}

Function = TypeVar("Function", bound=Callable[..., Any])


def collective(function: Function) -> Function:
    """It needs `init`, and is not differentiated."""

    @wraps(function)
    def call(*arguments: Any, **options: Any) -> Any:
        size()
        with mx.autograd.pause():
            return function(*arguments, **options)

    return cast(Function, call)


def classic(tensor: Array) -> Array:
    """An `mx.nd` view of either kind of array."""
    if not isinstance(tensor, mx.nd.NDArray):
        raise TypeError(f"Horovod's collectives take MXNet's arrays, not {type(tensor).__name__}")
    return tensor.as_nd_ndarray() if hasattr(tensor, "as_nd_ndarray") else tensor


def like(tensor: Array, result: Array) -> Array:
    return result.as_np_ndarray() if type(tensor).__module__.startswith("mxnet.numpy") else result


def rows(array: Array, start: int, end: int) -> Array:
    if start < end:
        return array[start:end].copy()
    return mx.nd.empty((0, *array.shape[1:]), array.context, array.dtype)


def scaled(array: Array, factor: float) -> Array:
    """Integers are multiplied as floats, and half floats are left in float32."""
    if factor == 1:
        return array
    dtype = "float32" if dtype_of(array) in ("float16", "float32") else "float64"
    return array.astype(dtype, copy=False) * factor


@collective
def grouped_allreduce_(
    tensors: Sequence[Array],
    average: bool | None = None,
    name: str | None = None,
    priority: int = 0,
    prescale_factor: float = 1.0,
    postscale_factor: float = 1.0,
    process_set: ProcessSet = global_process_set,
    op: Op | None = None,
) -> Sequence[Array]:
    """Reduces each tensor over the workers. The default is the average."""
    if average is not None and op is not None:
        raise ValueError("hvd.allreduce: give `op` or `average`, not both")
    op = Op(op) if op is not None else Average if average is None or average else Sum
    if op == Adasum:
        raise NotImplementedError("hvd.allreduce: mxrs does not have Adasum")
    arrays = [classic(tensor) for tensor in tensors]
    names = [f"{op.name} {at} of {name or 'allreduce'}" for at in range(len(arrays))]
    terms = [scaled(array, prescale_factor) for array in arrays]
    if op == Average:
        terms = [widened(term) for term in terms]
    if op in FOLDS:
        terms = [fold(op, term, name) for name, term in zip(names, terms)]
    else:
        sum_now(zip(names, terms))
    for array, term in zip(arrays, terms):
        result = scaled(term / size() if op == Average else term, postscale_factor)
        if result is not array and array.size:
            result.copyto(array)
    return tensors


def widened(array: Array) -> Array:
    """A sum may overflow a type that holds the average."""
    wider = {"float16": "float32", "int8": "int64", "uint8": "int64", "int32": "int64"}
    return array.astype(wider[dtype_of(array)]) if dtype_of(array) in wider else array


def fold(op: Op, array: Array, name: str) -> Array:
    if not array.size:
        return array
    each, _ = gather(array.reshape((1, -1)), f"{name} of shape {array.shape}")
    return reduce(FOLDS[op], each).reshape_like(array)


@collective
def grouped_allreduce(tensors: Sequence[Array], *arguments: Any, **options: Any) -> Sequence[Array]:
    copies = [like(tensor, classic(tensor).copy()) for tensor in tensors]
    return grouped_allreduce_(copies, *arguments, **options)


def allreduce_(tensor: Array, *arguments: Any, **options: Any) -> Array:
    return grouped_allreduce_([tensor], *arguments, **options)[0]


def allreduce(tensor: Array, *arguments: Any, **options: Any) -> Array:
    return grouped_allreduce([tensor], *arguments, **options)[0]


@collective
def allgather(
    tensor: Array,
    name: str | None = None,
    priority: int = 0,
    process_set: ProcessSet = global_process_set,
) -> Array:
    """The workers' tensors joined on the first axis, in which alone they may differ."""
    return like(tensor, gather(with_an_axis(classic(tensor)), name or "allgather")[0])


def grouped_allgather(tensors: Sequence[Array], *arguments: Any, **options: Any) -> list[Array]:
    return [allgather(tensor, *arguments, **options) for tensor in tensors]


def check_root(root_rank: int) -> None:
    if root_rank not in range(size()):
        raise ValueError(f"hvd.broadcast: root_rank is {root_rank}, but there are {size()} workers")


@collective
def broadcast_all(tensors: dict[str, Array], root_rank: int) -> None:
    """The root adds its tensors to the others' zeros. Those are copies, so an error loses none."""
    check_root(root_rank)
    arrays = [classic(tensor) for tensor in tensors.values()]
    terms = [array.copy() for array in arrays]
    if rank() != root_rank:
        terms = [clear(term) if term.size else term for term in terms]
    sum_now(zip((f"{name} from worker {root_rank}" for name in tensors), terms))
    for array, term in zip(arrays, terms):
        term.copyto(array)


def broadcast_(
    tensor: Array,
    root_rank: int,
    name: str | None = None,
    priority: int = 0,
    process_set: ProcessSet = global_process_set,
) -> Array:
    broadcast_all({name or "broadcast": tensor}, root_rank)
    return tensor


@collective
def broadcast(tensor: Array, *arguments: Any, **options: Any) -> Array:
    return broadcast_(like(tensor, classic(tensor).copy()), *arguments, **options)


@collective
def alltoall(
    tensor: Array,
    splits: Any = None,
    name: str | None = None,
    priority: int = 0,
    process_set: ProcessSet = global_process_set,
) -> Any:
    """Sends each worker its number of rows. With `splits`, it also returns the numbers received."""
    array, name = classic(tensor), name or "alltoall"
    given = splits.asnumpy() if isinstance(splits, mx.nd.NDArray) else splits
    sent = [len(array) // size()] * size() if splits is None else [int(count) for count in given]
    if len(sent) != size() or sum(sent) != len(array) or min(sent) < 0:
        raise ValueError(f"hvd.alltoall: {len(array)} rows cannot go to {size()} workers as {sent}")
    table = gather_sizes(sent, name)
    whole, starts = gather(array, name)
    counts = [row[rank()] for row in table]
    firsts = [start + sum(row[: rank()]) for start, row in zip(starts, table)]
    parts = [whole[first : first + count] for first, count in zip(firsts, counts) if count]
    received = like(tensor, mx.nd.concat(*parts, dim=0) if parts else rows(whole, 0, 0))
    if splits is None:
        return received
    return received, like(tensor, mx.nd.array(counts, mx.cpu(), "int32"))


@collective
def reducescatter(
    tensor: Array,
    op: Op = Average,
    name: str | None = None,
    priority: int = 0,
    process_set: ProcessSet = global_process_set,
    prescale_factor: float = 1.0,
    postscale_factor: float = 1.0,
) -> Array:
    """This worker's share of the reduced rows. The first workers get one more of an uneven rest."""
    if not classic(tensor).shape:
        raise ValueError("hvd.reducescatter: the tensor has no axis to split")
    whole = allreduce(classic(tensor), None, name, 0, prescale_factor, postscale_factor, op=op)
    share, rest = divmod(len(whole), size())
    starts = [0, *accumulate(share + (worker < rest) for worker in range(size()))]
    return like(tensor, rows(whole, starts[rank()], starts[rank() + 1]))


def grouped_reducescatter(tensors: Sequence[Array], *arguments: Any, **options: Any) -> list[Array]:
    return [reducescatter(tensor, *arguments, **options) for tensor in tensors]


@collective
def allgather_object(obj: object, name: str | None = None) -> list[Any]:
    return [pickle.loads(each) for each in gather_bytes(pickle.dumps(obj), name or "objects")]


@collective
def broadcast_object(obj: object, root_rank: int = 0, name: str | None = None) -> Any:
    check_root(root_rank)
    is_root = rank() == root_rank
    each = allgather_object(obj if is_root else None, f"{name or 'object'} from worker {root_rank}")
    return obj if is_root else each[root_rank]
