"""Replaces the frontend's most frequent ctypes calls with those of our extension module.

The extension is the crate in bindings/python/native. Each of its functions keeps the one that it
replaces, and calls that for unusual arguments, or once a name that it depends on is patched.
"""

from __future__ import annotations

import ctypes
import inspect
import os
import sys
import sysconfig
import warnings
from importlib import import_module
from importlib.machinery import ExtensionFileLoader
from importlib.util import module_from_spec, spec_from_loader
from pathlib import Path
from types import ModuleType, SimpleNamespace
from typing import Any, Sequence, Tuple

import numpy

from .system import EXTENSION

MODULE = "mxnet._cy3.ndarray"

# A class or the dictionary of a module, and a name in it.
Guard = Tuple[Any, str]

# For each method of arithmetic: the frontend's function, its operator for two arrays, its operator
# for an array and a number, and its operator for a number and an array if that is another.
ARITHMETIC = {
    "add": ("add", "broadcast_add", "_plus_scalar", None),
    "sub": ("subtract", "broadcast_sub", "_minus_scalar", "_rminus_scalar"),
    "mul": ("multiply", "broadcast_mul", "_mul_scalar", None),
    "truediv": ("divide", "broadcast_div", "_div_scalar", "_rdiv_scalar"),
    "mod": ("modulo", "broadcast_mod", "_mod_scalar", "_rmod_scalar"),
    "pow": ("power", "broadcast_power", "_power_scalar", "_rpower_scalar"),
}
COMPARISONS = {
    "eq": "equal",
    "ne": "not_equal",
    "gt": "greater",
    "ge": "greater_equal",
    "lt": "lesser",
    "le": "lesser_equal",
}


def is_on() -> bool:
    """Whether the frontend, which must have been imported, uses the fast path."""
    return hasattr(sys.modules.get(MODULE), "_native")


def load_extension(library: Path) -> Any:
    """A wheel has it in this package, and Cargo builds it beside the library."""
    if sys.implementation.name != "cpython" or sysconfig.get_config_var("Py_GIL_DISABLED"):
        return None  # These have no stable ABI.
    for path in Path(__file__).with_name(EXTENSION), library.with_name(EXTENSION):
        if path.is_file():
            loader = ExtensionFileLoader("mxrs._native", str(path))
            spec = spec_from_loader(loader.name, loader)
            assert spec
            try:
                return module_from_spec(spec)
            except ImportError as error:
                warnings.warn(f"mxrs goes without its fast path: {error}", stacklevel=2)
    return None


def supply(_: Any) -> None:
    """Makes the module that the frontend tries before it settles for ctypes."""
    base = import_module("mxnet.base")
    if int(os.environ.get("MXNET_ENABLE_CYTHON", 1)) == 0 or not hasattr(base._LIB, "mxrs_report"):
        return
    native = load_extension(Path(base._LIB._name))
    library = SimpleNamespace(
        address=lambda name: ctypes.cast(base._LIB[name], ctypes.c_void_p).value,
        handle_class=base.NDArrayHandle,
        check_call=base.check_call,
    )
    array_base = native and native.connect(library)
    if not array_base:
        # A frontend that is imported for a second time must not find the first one's module.
        sys.modules.pop(MODULE, None)
        return

    stock: Any = import_module("mxnet._ctypes.ndarray")
    array_base.__doc__ = stock.NDArrayBase.__doc__
    array_base.__reduce__ = stock.NDArrayBase.__reduce__
    # The code that we fall back on, and mxnet._ffi, recognise an array by this name.
    stock.NDArrayBase = array_base
    # The extension's module owns what these classes' methods use, so it must outlive them.
    array_base._fast_path = stock.CachedOp._fast_path = native
    replace(native, "cached op", stock.CachedOp, "__call__")

    module = sys.modules[MODULE] = ModuleType(MODULE)
    vars(module).update(
        NDArrayBase=array_base,
        CachedOp=stock.CachedOp,
        _imperative_invoke=replacement(native, "invoke", None, stock._imperative_invoke),
        _native=native,
    )
    vars(import_module("mxnet._cy3"))["ndarray"] = module


def replace_methods(_: Any) -> None:
    """This comes last, when both classes of arrays and all the operators exist."""
    if not is_on():
        return
    native, nd = sys.modules[MODULE]._native, import_module("mxnet.ndarray")
    ndarray, register, factories = nd.ndarray, nd.register, vars(import_module("mxnet._global_var"))
    frontend = SimpleNamespace(
        nd=(nd.NDArray, (factories, "_ndarray_cls")),
        np=(import_module("mxnet.numpy").ndarray, (factories, "_np_ndarray_cls")),
        context_class=ndarray.Context,
        context_text=(ndarray.Context, "__str__"),
        device_types=ndarray.Context.devtype2str,
        dtypes=ndarray._DTYPE_MX_TO_NP,
        stypes=ndarray._STORAGE_TYPE_ID_TO_STR,
        dtype_codes=ndarray._DTYPE_NP_TO_MX,
        numpy_dtype=numpy.dtype,
        numpy_class=numpy.ndarray,
        numpy_empty=numpy.empty,
    )
    if not native.describe(frontend):
        return  # The package is being reloaded, and its methods have been replaced.
    replace(native, "verify nd", register, "_verify_all_legacy_ndarrays")
    replace(native, "verify np", register, "_verify_all_np_ndarrays")
    replace(native, "allocate", ndarray, "_new_alloc_handle")
    replace(native, "wait for all", ndarray, "waitall")
    vars(nd)["waitall"] = vars(import_module("mxnet.numpy_extension"))["waitall"] = ndarray.waitall
    replace_attributes(native, ndarray.NDArray)
    replace_indexing(native, nd)
    replace_arithmetic(native, nd)


def replace_attributes(native: Any, array: type) -> None:
    for name in "shape", "dtype", "stype", "context", "_fresh_grad":
        replace(native, name, array, name)
    for name in "ndim", "size", "reshape":
        replace(native, name, array, name, [(array, "shape")])
    replace(native, "asnumpy", array, "asnumpy", [(array, "shape"), (array, "dtype")])


def replace_indexing(native: Any, nd: Any) -> None:
    def method(name: str, kind: str, helpers: str, *operators: str) -> None:
        guards = [(nd.NDArray, helper) for helper in ["shape", "reshape", *helpers.split()]]
        replace(native, kind, nd.NDArray, name, guards + operator_guards(nd, operators), operators)

    method("__getitem__", "index", "_at _slice _get_nd_basic_indexing", "slice")
    helpers = "_set_nd_basic_indexing _prepare_value_nd slice_assign_scalar slice_assign copyto"
    method("__setitem__", "assign", helpers, "_slice_assign_scalar", "_slice_assign", "_copyto")


def replace_arithmetic(native: Any, nd: Any) -> None:
    def method(name: str, kind: str, guards: list[Guard], *operators: str) -> None:
        guards = guards + operator_guards(nd, operators)
        replace(native, kind, nd.NDArray, f"__{name}__", guards, operators)

    def through(function: str) -> list[Guard]:
        return [(vars(nd.ndarray), function), (vars(nd.ndarray), "_ufunc_helper")]

    for name, (function, with_array, with_number, reflected) in ARITHMETIC.items():
        method(name, "arithmetic", through(function), with_array, with_number)
        commuted = [] if reflected else [(nd.NDArray, f"__{name}__")]
        method(f"r{name}", "arithmetic", through(function) + commuted, reflected or with_number)
        if name != "pow":
            alias = [(nd.NDArray, "__idiv__")] if name == "truediv" else []
            method(f"i{name}", "in place", alias, with_array, with_number)
    for name, function in COMPARISONS.items():
        operators = f"broadcast_{function}", f"_{function}_scalar"
        method(name, "arithmetic", through(function), *operators)


def operator_guards(nd: Any, operators: Sequence[str]) -> list[Guard]:
    """The names through which the frontend calls these operators. AMP patches some of them."""
    functions = [(vars(nd._internal if name[0] == "_" else nd.op), name) for name in operators]
    return [*functions, (vars(nd.register), "_imperative_invoke")]


def replace(
    native: Any,
    kind: str,
    owner: Any,
    name: str,
    guards: Sequence[Guard] = (),
    operators: Sequence[str] = (),
) -> None:
    """Replaces a function of a module, or a method or a property of a class."""
    original, cls = vars(owner)[name], owner if isinstance(owner, type) else None
    if isinstance(original, property):
        getter = replacement(native, kind, cls, original.fget, guards)
        setter = original.fset and replacement(native, f"set {kind}", cls, original.fset)
        setattr(owner, name, property(getter, setter))
    else:
        setattr(owner, name, replacement(native, kind, cls, original, guards, operators))


def replacement(
    native: Any,
    kind: str,
    cls: type | None,
    original: Any,
    guards: Sequence[Guard] = (),
    operators: Sequence[str] = (),
) -> Any:
    # Python reads the signature of a built-in function from the start of its documentation.
    signature = str(inspect.signature(original)).replace("(self", "($self")
    doc = f"{original.__name__}{signature}\n--\n\n{original.__doc__ or ''}"
    return native.replacement(kind, cls, original, doc, guards, [*map(operator_handle, operators)])


def operator_handle(name: str) -> int | None:
    base, handle = sys.modules["mxnet.base"], ctypes.c_void_p()
    base.check_call(base._LIB.NNGetOpHandle(name.encode(), ctypes.byref(handle)))
    return handle.value
