"""What the frontend needs and NumPy or Python has dropped. Only the frontend's imports see it."""

from __future__ import annotations

import builtins
import re
from functools import lru_cache
from types import FunctionType, ModuleType, SimpleNamespace
from typing import Any, Callable, Mapping, NoReturn, Sequence

import numpy


def import_module(
    name: str,
    globals: Mapping[str, object] | None = None,
    locals: Mapping[str, object] | None = None,
    fromlist: Sequence[str] = (),
    level: int = 0,
) -> Any:
    if level == 0 and name == "numpy":
        return old_numpy()
    if level == 0 and name == "distutils.version" and fromlist:
        return SimpleNamespace(LooseVersion=version, StrictVersion=version)
    return builtins.__import__(name, globals, locals, fromlist, level)


def version(text: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", text)]


@lru_cache(None)
def old_numpy() -> ModuleType:
    module = ModuleType("numpy")
    # NumPy imports some of its submodules at their first use.
    vars(module).update(dropped_names(), **vars(numpy))
    vars(module).update(bool=bool, __getattr__=lambda name: getattr(numpy, name))
    return module


def dropped_names() -> dict[str, object]:
    def in1d(first: Any, second: Any, assume_unique: bool = False, invert: bool = False) -> Any:
        return numpy.isin(first, second, assume_unique, invert).reshape(-1)

    return {
        "int": int,
        "compat": SimpleNamespace(basestring=str),
        **dict.fromkeys(["Inf", "PINF"], numpy.inf),
        **dict.fromkeys(["NAN", "NaN"], numpy.nan),
        "NINF": -numpy.inf,
        "PZERO": 0.0,
        "NZERO": -0.0,
        "alltrue": alias("all"),
        "sometrue": alias("any"),
        "product": alias("prod"),
        "round_": alias("round"),
        "trapz": alias("trapezoid"),
        "in1d": in1d,
        "msort": lambda array: numpy.sort(array, axis=0),
        **{name: financial(name) for name in ["mirr", "npv", "pmt", "ppmt", "pv", "rate"]},
    }


def alias(name: str) -> Callable[..., Any]:
    """A function of its own, since the frontend keeps a table by NumPy's functions."""
    return lambda *arguments, **options: getattr(numpy, name)(*arguments, **options)


def financial(name: str) -> Callable[..., NoReturn]:
    def refuse(*_: object, **__: object) -> NoReturn:
        raise RuntimeError(f"NumPy no longer has {name}: it is in the package numpy-financial")

    return refuse


def replace_tostring(*functions: FunctionType) -> None:
    """Arrays have lost that method. It was another name for `tobytes`."""
    for function in functions:
        code = function.__code__
        names = tuple("tobytes" if name == "tostring" else name for name in code.co_names)
        function.__code__ = code.replace(co_names=names)
