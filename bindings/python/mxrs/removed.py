"""Names that NumPy and Python have removed. Only those that are missing are added."""

from __future__ import annotations

import base64
import collections
import collections.abc
import configparser
import ctypes
import fractions
import gc
import inspect
import math
import os
import sys
import threading
import time
import warnings
from functools import partial, update_wrapper
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType, SimpleNamespace
from typing import Any, Callable, Mapping, NamedTuple, NoReturn

import numpy

# Each name of NumPy's, with the old spellings of it.
RENAMED = {
    "inf": "Inf Infinity PINF infty",
    "nan": "NAN NaN",
    "bool_": "bool8",
    "bytes_": "bytes0 string_",
    "str_": "str0 unicode_",
    "object_": "object0",
    "void": "void0",
    "intp": "int0",
    "uintp": "uint0",
    "float64": "float_",
    "longdouble": "longfloat",
    "complex64": "singlecomplex",
    "complex128": "cfloat complex_",
    "clongdouble": "clongfloat longcomplex",
    "all": "alltrue",
    "any": "sometrue",
    "asmatrix": "mat",
    "cumprod": "cumproduct",
    "prod": "product",
    "round": "round_",
    "trapezoid": "trapz",
    "vstack": "row_stack",
}
MOVED_TO_EXCEPTIONS = "AxisError ComplexWarning RankWarning TooHardError VisibleDeprecationWarning"
FINANCIAL = "fv ipmt irr mirr nper npv pmt ppmt pv rate"


def restore_numpy(_: ModuleType) -> None:
    added = add_missing(numpy, {**renamed(), **dropped_functions()})
    vars(numpy)["__all__"] = [*vars(numpy)["__all__"], *added]
    # `from numpy import *` never gave these.
    add_missing(numpy, {kind.__name__: kind for kind in (bool, complex, float, int, object, str)})
    add_missing(numpy, {"long": int, "unicode": str, "math": math, "warnings": warnings})
    add_missing(numpy, {"compat": SimpleNamespace(basestring=str, long=int, unicode=str)})
    add_missing(numpy, {name: partial(refuse_financial, name) for name in FINANCIAL.split()})
    add_missing(numpy.lib, {"pad": numpy.pad})
    restore_array_methods()


def restore_python(_: ModuleType) -> None:
    abstract = set(collections.abc.__all__) - {"Buffer", "ByteString"}
    add_missing(collections, {name: getattr(collections.abc, name) for name in abstract})
    add_missing(base64, {"encodestring": base64.encodebytes, "decodestring": base64.decodebytes})
    add_missing(configparser, {"SafeConfigParser": configparser.ConfigParser})
    add_missing(configparser.RawConfigParser, {"readfp": configparser.RawConfigParser.read_file})
    add_missing(fractions, {"gcd": math.gcd})
    add_missing(inspect, {"ArgSpec": ArgSpec, "getargspec": getargspec})
    add_missing(threading.Thread, {"isAlive": threading.Thread.is_alive})
    add_missing(time, {"clock": time.process_time})
    if sys.version_info >= (3, 12) and DistutilsFinder not in sys.meta_path:
        sys.meta_path.append(DistutilsFinder)


def add_missing(owner: object, names: Mapping[str, object]) -> list[str]:
    missing = [name for name in names if not has(owner, name)]
    for name in missing:
        setattr(owner, name, names[name])
    return missing


def has(owner: object, name: str) -> bool:
    # Asking for a name that is on its way out gives a warning.
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return hasattr(owner, name)


def renamed() -> dict[str, object]:
    names: dict[str, object] = {"NINF": -numpy.inf, "NZERO": -0.0, "PZERO": 0.0}
    for name, spellings in RENAMED.items():
        value: Any = getattr(numpy, name, None)
        # A function gets an identity of its own, since the frontend keeps a table by function.
        is_function = callable(value) and not isinstance(value, type)
        for spelling in spellings.split():
            names[spelling] = update_wrapper(partial(value), value) if is_function else value
    exceptions = getattr(numpy, "exceptions", None)
    return {**names, **{it: getattr(exceptions, it, None) for it in MOVED_TO_EXCEPTIONS.split()}}


def dropped_functions() -> dict[str, object]:
    functions = alen, asfarray, asscalar, find_common_type, in1d, issubclass_, issubsctype, msort
    widths = [8, 16, 32, 64]
    return {
        **{function.__name__: function for function in functions},
        "typeDict": numpy.sctypeDict,
        "sctypes": {
            "int": [getattr(numpy, f"int{bits}") for bits in widths],
            "uint": [getattr(numpy, f"uint{bits}") for bits in widths],
            "float": [numpy.float16, numpy.float32, numpy.float64, numpy.longdouble],
            "complex": [numpy.complex64, numpy.complex128, numpy.clongdouble],
            "others": [bool, object, bytes, str, numpy.void],
        },
    }


def alen(a: Any) -> int:
    return len(numpy.atleast_1d(a))


def asfarray(a: Any, dtype: Any = float) -> Any:
    return numpy.asarray(a, dtype if numpy.issubdtype(dtype, numpy.inexact) else float)


def asscalar(a: Any) -> Any:
    return a.item()


def find_common_type(array_types: list[Any], scalar_types: list[Any]) -> Any:
    """Scalars count only if they are of a higher kind than the arrays."""
    if not array_types or not scalar_types:
        return numpy.result_type(*array_types, *scalar_types)
    arrays, scalars = numpy.result_type(*array_types), numpy.result_type(*scalar_types)
    is_higher = "buifcSUVO".find(scalars.kind) > "buifcSUVO".find(arrays.kind)
    return numpy.result_type(arrays, scalars) if is_higher else arrays


def in1d(ar1: Any, ar2: Any, assume_unique: bool = False, invert: bool = False) -> Any:
    return numpy.isin(ar1, ar2, assume_unique, invert).reshape(-1)


def issubclass_(arg1: object, arg2: Any) -> bool:
    return isinstance(arg1, type) and issubclass(arg1, arg2)


def issubsctype(arg1: Any, arg2: Any) -> bool:
    return numpy.issubdtype(
        *(it.dtype if isinstance(it, numpy.ndarray) else it for it in (arg1, arg2))
    )


def msort(a: Any) -> Any:
    return numpy.sort(a, axis=0)


def refuse_financial(name: str, *_: object, **__: object) -> NoReturn:
    raise RuntimeError(f"NumPy no longer has {name}: it is in the package numpy-financial")


def restore_array_methods() -> None:
    def itemset(array: Any, *arguments: Any) -> None:
        *index, value = arguments
        where = index[0] if len(index) == 1 else tuple(index)
        if not index and array.size == 1:
            array[...] = value
        elif isinstance(where, tuple) and len(where) == array.ndim:
            array[where] = value
        elif isinstance(where, tuple):
            raise ValueError(f"itemset needs one index or {array.ndim}")
        else:
            array.flat[where] = value

    methods: dict[str, Callable[..., Any]] = {
        "itemset": itemset,
        "newbyteorder": lambda array, order="S": array.view(array.dtype.newbyteorder(order)),
        "ptp": lambda array, *arguments, **options: numpy.ptp(array, *arguments, **options),
        "tostring": lambda array, order="C": array.tobytes(order),
    }
    # A type written in C refuses `setattr`, so this writes to the dictionary behind its proxy.
    (namespace,) = gc.get_referents(vars(numpy.ndarray))
    namespace.update({name: it for name, it in methods.items() if not has(numpy.empty(1), name)})
    ctypes.pythonapi.PyType_Modified(ctypes.py_object(numpy.ndarray))


class ArgSpec(NamedTuple):
    args: list[str]
    varargs: str | None
    keywords: str | None
    defaults: tuple[Any, ...] | None


def getargspec(func: Callable[..., Any]) -> ArgSpec:
    return ArgSpec(*inspect.getfullargspec(func)[:4])


class DistutilsFinder:
    """The last finder to be asked, so that setuptools' whole distutils comes first."""

    @staticmethod
    def find_spec(name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        folder = os.path.join(os.path.dirname(__file__), "stand_ins")
        return PathFinder.find_spec(name, [folder]) if name == "distutils" else None
