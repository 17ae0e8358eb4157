"""The operator registry, read and called by name through the C API.

Going by name reaches every operator in one way, whichever namespace the frontend puts it in.
"""

import ctypes
from functools import lru_cache
from typing import NamedTuple

from support.frontend import mx

LIB, check = mx.base._LIB, mx.base.check_call


class Metadata(NamedTuple):
    name: str
    arguments: list  # (name, type with its default), in order
    variadic_count: str
    description: str
    helps: list  # for each argument

    @property
    def built(self):
        return "does not support this operator" not in self.description


def all_names():
    count, names = ctypes.c_uint(), ctypes.POINTER(ctypes.c_char_p)()
    check(LIB.MXListAllOpNames(ctypes.byref(count), ctypes.byref(names)))
    return [name.decode() for name in names[: count.value]]


@lru_cache(None)
def handle(name):
    found = ctypes.c_void_p()
    check(LIB.NNGetOpHandle(name.encode(), ctypes.byref(found)))
    return found


def describe(function, creator, *more_results):
    canonical, description = ctypes.c_char_p(), ctypes.c_char_p()
    columns = [ctypes.POINTER(ctypes.c_char_p)() for _ in range(3)]
    count = ctypes.c_uint()
    results = canonical, description, count, *columns
    check(function(creator, *map(ctypes.byref, results), *more_results))
    names, types, helps = ([text.decode() for text in it[: count.value]] for it in columns)
    return Metadata(
        canonical.value.decode(), list(zip(names, types)), "", description.value.decode(), helps
    )


@lru_cache(None)
def metadata(name):
    counter = ctypes.c_char_p()
    found = describe(LIB.MXSymbolGetAtomicSymbolInfo, handle(name), ctypes.byref(counter), None)
    return found._replace(variadic_count=counter.value.decode())


def iterators():
    """The metadata of each kind of data iterator."""
    count, kinds = ctypes.c_uint(), ctypes.POINTER(ctypes.c_void_p)()
    check(LIB.MXListDataIters(ctypes.byref(count), ctypes.byref(kinds)))
    return [describe(LIB.MXDataIterGetIterInfo, ctypes.c_void_p(it)) for it in kinds[: count.value]]


@lru_cache(None)
def operators():
    """The canonical name of every operator that is built, with all the names that lead to it."""
    found = {}
    for name in all_names():
        if metadata(name).built:
            found.setdefault(metadata(name).name, set()).add(name)
    return found


def invoke(name, inputs, parameters, out=None):
    """Returns the list of visible outputs."""
    keys, values = list(parameters), list(parameters.values())
    return mx._ctypes.ndarray._imperative_invoke(
        handle(name).value, inputs, keys, values, out, is_np_op=False, output_is_list=True
    )


def compose(name, inputs, parameters):
    if count := metadata(name).variadic_count:
        parameters = {count: len(inputs), **parameters}
    keys, values = list(parameters), list(parameters.values())
    return mx._ctypes.symbol._symbol_creator(
        handle(name).value, inputs, None, keys, values, "node", False, False
    )
