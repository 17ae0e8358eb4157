"""Adapts each module of the frontend as it is imported, and changes none of its files."""

from __future__ import annotations

import sys
from importlib.machinery import ModuleSpec, SourceFileLoader
from types import ModuleType
from typing import Sequence

from . import is_enabled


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
        # A program that only looks for mxnet does not get this far, and so loads no NumPy.
        from .adaptations import adapt

        adapt(module, early=True)
        super().exec_module(module)
        adapt(module, early=False)
