"""Ways to change what a module of the frontend calls."""

from __future__ import annotations

import functools
from types import ModuleType
from typing import Any, Callable


def around(original: Callable[..., Any], replacement: Callable[..., Any]) -> Callable[..., Any]:
    """A function that looks like the original, and calls `replacement(original, …)`."""

    @functools.wraps(original)
    def wrapper(*arguments: Any, **options: Any) -> Any:
        return replacement(original, *arguments, **options)

    return wrapper


def wrap(owner: Any, name: str, replacement: Callable[..., Any]) -> None:
    """Does that to a function of a module or a method of a class."""
    setattr(owner, name, around(getattr(owner, name), replacement))


def overlay(module: ModuleType, **names: object) -> ModuleType:
    """A stand-in for a module, with these names replaced. The module itself stays as it is."""
    stand_in = ModuleType(module.__name__)
    vars(stand_in).update(vars(module), **names, __getattr__=functools.partial(getattr, module))
    return stand_in
