"""Adapts each module of the frontend as it is imported, and changes no file or other module."""

from __future__ import annotations

import builtins
import sys
from importlib.machinery import ModuleSpec, SourceFileLoader
from types import ModuleType
from typing import Any, Sequence

from . import is_enabled, legacy, library_path


def find_spec(
    name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
) -> ModuleSpec | None:
    """What the other finders give, with our loader. `mxrs.pth` calls this."""
    if not is_enabled():
        return None
    for finder in sys.meta_path:
        is_other = type(finder).__name__ != "MxrsFinder" and hasattr(finder, "find_spec")
        if is_other and (spec := finder.find_spec(name, path, target)):
            if isinstance(spec.loader, SourceFileLoader):
                spec.loader = Loader(spec.loader.name, spec.loader.path)
            return spec
    return None


class Loader(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        # A module's import statements call the `__import__` of its own builtins.
        vars(module)["__builtins__"] = {**vars(builtins), "__import__": legacy.import_module}
        super().exec_module(module)
        if module.__name__ == "mxnet.libinfo":
            choose_library(module)
        elif module.__name__ == "mxnet.recordio":
            legacy.replace_tostring(module.pack, module.pack_img)


def choose_library(libinfo: Any) -> None:
    """Unlike setting the frontend's variable, this does not reach other programs."""
    find_other = libinfo.find_lib_path

    def find_lib_path(prefix: str = "libmxnet") -> Any:
        return [str(library_path())] if prefix == "libmxnet" else find_other(prefix)

    libinfo.find_lib_path = find_lib_path
