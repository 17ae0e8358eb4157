"""Shows the frontend's exporter and importer the onnx package that they were written for."""

from __future__ import annotations

import builtins
from functools import lru_cache
from types import ModuleType, SimpleNamespace
from typing import Any, Sequence

import numpy

from .patching import overlay
from .versions import frontend

# The operator set whose nodes each exporter writes, and the file format that goes with it.
OPSETS: dict[tuple[int, ...], tuple[int, int]] = {(1, 9): (13, 7), (1, 8): (12, 7)}
OLDER_OPSET = 8, 3


def redirect_imports(module: ModuleType) -> None:
    # A module's import statements call the `__import__` of its own builtins.
    vars(module)["__builtins__"] = {**vars(builtins), "__import__": import_module}


def import_module(
    name: str, globals: Any = None, locals: Any = None, fromlist: Sequence[str] = (), level: int = 0
) -> Any:
    package, _, submodule = name.partition(".")
    if level or package != "onnx":
        return builtins.__import__(name, globals, locals, fromlist, level)
    return getattr(old_onnx(), submodule) if submodule and fromlist else old_onnx()


@lru_cache(None)
def old_onnx() -> ModuleType:
    import onnx

    opset, ir_version = OPSETS.get(frontend(), OLDER_OPSET)
    opset = min(opset, onnx.defs.onnx_opset_version())

    def make_model(graph: Any) -> Any:
        imports = [onnx.helper.make_opsetid("", opset)]
        return onnx.helper.make_model(graph, opset_imports=imports, ir_version=ir_version)

    def check_graph(graph: Any) -> None:
        context = onnx.checker.C.CheckerContext()
        context.ir_version, context.opset_imports = ir_version, {"": opset}
        onnx.checker.check_graph(graph, context)

    return overlay(
        onnx,
        checker=overlay(onnx.checker, check_graph=check_graph),
        defs=overlay(onnx.defs, onnx_opset_version=lambda: opset),
        helper=overlay(onnx.helper, make_model=make_model),
        mapping=mapping(onnx.TensorProto),
    )


def mapping(codes: Any) -> SimpleNamespace:
    integers = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
    names = ["bool", "double", "float16", *integers]
    dtypes = {getattr(codes, name.upper()): numpy.dtype(name) for name in names}
    dtypes[codes.FLOAT] = numpy.dtype("float32")
    return SimpleNamespace(
        TENSOR_TYPE_TO_NP_TYPE=dtypes,
        NP_TYPE_TO_TENSOR_TYPE={dtype: code for code, dtype in dtypes.items()},
    )


def keep_float16(translations: Any) -> None:
    """Their only use of uint16 is to view a float16 as its bits."""
    translations.np = overlay(numpy, uint16=numpy.float16)
