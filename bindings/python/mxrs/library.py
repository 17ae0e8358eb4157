"""Gives the frontend our library, as its own version of MXNet declared it."""

from __future__ import annotations

from ctypes import POINTER, byref, c_bool, c_char_p, c_int, c_uint
from typing import Any, Callable

from . import library_path
from .patching import wrap
from .versions import frontend

Function = Callable[..., int]

# The operators that only MXNet 1.6 has, with the later name of each.
RENAMED_OPERATORS = {
    b"_np__random_shuffle": b"_npi_shuffle",
    b"_np_broadcast_to": b"_npi_broadcast_to",
    b"_np_ones_like": b"ones_like",
    b"_np_zeros_like": b"zeros_like",
}
# Arguments that a later release put before older ones, where they would take their positions.
INSERTED_ARGUMENTS = {
    b"RNN": ((1, 5), b"sequence_length"),
    b"_contrib_BilinearResize2D": ((1, 5), b"like"),
    b"_contrib_box_nms": ((1, 5), b"background_id"),
    b"_contrib_requantize": ((1, 5), b"out_type"),
    b"norm": ((1, 5), b"out_dtype"),
    b"softmax": ((1, 6), b"length"),
    b"_npx_reshape": ((1, 7), b"reverse"),
}


def choose(libinfo: Any) -> None:
    """Unlike setting the frontend's variable, this does not reach other programs."""

    def find_lib_path(find_other: Callable[[str], Any], prefix: str = "libmxnet") -> Any:
        return [str(library_path())] if prefix == "libmxnet" else find_other(prefix)

    wrap(libinfo, "find_lib_path", find_lib_path)


def intercept(base: Any, name: str, replacement: Function) -> None:
    """MXNET_LIBRARY_PATH may name the library that came with the frontend, which needs no help."""
    if hasattr(base._LIB, "mxrs_report"):
        wrap(base._LIB, name, replacement)


def adapt_quantize(base: Any) -> None:
    def quantize(call: Function, symbol: Any, result: Any, *rest: Any) -> int:
        if frontend() >= (1, 6):
            return call(symbol, result, *rest[:-2], b"tensor-wise", *rest[-2:])
        device, excluded_operators = byref(c_int(1)), (c_uint(0), None)
        calibrated = byref(c_uint()), byref(POINTER(c_char_p)())
        arguments = *rest[:2], *excluded_operators, *rest[2:], b"full", b"tensor-wise"
        return call(symbol, result, device, *arguments, *calibrated)

    intercept(base, "MXQuantizeSymbol", quantize)


def adapt_optimize_for(base: Any) -> None:
    def optimize(call: Function, *arguments: Any) -> int:
        none = c_uint(0)
        if frontend() == (1, 6):
            auxiliary, new_arrays = (none, None), (None,) * 6
            arguments = *arguments[:6], *auxiliary, *arguments[6:], *new_arrays
        shapes, dtypes, stypes = (none, None, None, None), (none, None, None), (none, None, None)
        return call(*arguments[:11], *shapes, *dtypes, *stypes, c_bool(False), *arguments[11:])

    intercept(base, "MXOptimizeForBackend", optimize)


def list_renamed_operators(base: Any) -> None:
    def list_names(call: Function, count: Any, names: Any) -> int:
        status = call(count, names)
        if status == 0:
            listed = [*names._obj[: count._obj.value], *RENAMED_OPERATORS]
            count._obj.value = len(listed)
            point_to(names._obj, listed)
        return status

    def get_handle(call: Function, name: c_char_p, handle: Any) -> int:
        return call(RENAMED_OPERATORS.get(name.value or b"", name), handle)

    intercept(base, "MXListAllOpNames", list_names)
    intercept(base, "NNGetOpHandle", get_handle)


def hide_inserted_arguments(base: Any) -> None:
    def describe(call: Function, handle: Any, *outputs: Any) -> int:
        status = call(handle, *outputs)
        name, _, count, *columns = (output._obj for output in outputs[:6])
        since, argument = INSERTED_ARGUMENTS.get(name.value, ((), b""))
        if status == 0 and frontend() < since:
            position = columns[0][: count.value].index(argument)
            for column in columns:
                point_to(column, column[:position] + column[position + 1 : count.value])
            count.value -= 1
        return status

    intercept(base, "MXSymbolGetAtomicSymbolInfo", describe)


def point_to(pointer: Any, strings: list[bytes]) -> None:
    """The pointer keeps them alive."""
    pointer.contents = c_char_p.from_buffer((c_char_p * len(strings))(*strings))
