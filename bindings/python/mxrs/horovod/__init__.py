"""Serves `horovod.mxnet`. The rest of Horovod is its own where it is installed, or else absent."""

from __future__ import annotations

import sys
import traceback
from importlib.abc import Loader
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Sequence

from .. import is_enabled


def find_spec(name: str, path: Sequence[str] | None) -> ModuleSpec | None:
    """`mxrs.pth` calls this for `horovod` and `horovod.mxnet`."""
    if not is_enabled():
        return None
    if name == "horovod.mxnet":
        return ModuleSpec(name, ApiLoader())
    others = (it for it in sys.meta_path if type(it).__name__ != "MxrsFinder")
    if any(hasattr(it, "find_spec") and it.find_spec(name, path) for it in others):
        return None
    # An empty package stands in, but a program of another framework must not take it for Horovod.
    is_for_mxnet = "mxnet" in sys.modules or is_importing("horovod.mxnet")
    return ModuleSpec(name, None, is_package=True) if is_for_mxnet else None


class ApiLoader(Loader):
    def exec_module(self, module: ModuleType) -> None:
        from . import collectives, job, training

        module.__doc__ = "Horovod's API for MXNet, over the distributed store of mxrs."
        for part in (collectives, job, training):
            vars(module).update({name: getattr(part, name) for name in part.__all__})


def is_importing(name: str) -> bool:
    """A finder is asked for the parent package first, and is not told for whose sake."""
    return any(
        frame.f_globals.get("__package__") == "importlib" and frame.f_locals.get("name") == name
        for frame, _ in traceback.walk_stack(None)
    )
