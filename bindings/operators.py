"""The operators and data iterators that the bindings offer, as the library describes them."""

from __future__ import annotations

import re
import struct
from typing import Any, NamedTuple

from support import registry

# These families are public in Python too, as submodules or as functions that wrap them.
PUBLIC_INTERNALS = re.compile(r"_(contrib_\w+|image_\w+|zeros|ones|full|arange|eye|linspace)")


class Argument(NamedTuple):
    name: str
    kind: str
    """Its type as the registry spells it, such as `Shape(tuple)` or `{'avg', 'max'}`."""
    default: str | None
    help: str

    @property
    def is_input(self) -> bool:
        return self.kind.startswith(("NDArray", "Symbol"))

    @property
    def is_variadic(self) -> bool:
        return self.kind.endswith("[]")

    @property
    def documentation(self) -> str:
        """Its help, with its choices and its default."""
        choices = f" One of {self.kind[1:-1]}." * self.kind.startswith("{")
        default = f" Default: {self.default}." * bool(self.default)
        return (self.help + choices.replace("'", '"') + default).strip()


class Operator(NamedTuple):
    name: str
    """What the library calls it."""
    public_names: list[str]
    internal_names: list[str]
    description: str
    inputs: list[Argument]
    parameters: list[Argument]


def shortest(number: str) -> str:
    """The registry prints a float32 with nine digits: 0.9 is 0.899999976."""
    candidates = (float(f"{float(number):.{digits}g}") for digits in range(1, 10))
    bits = struct.pack("f", float(number))
    return str(next(it for it in candidates if struct.pack("f", it) == bits))


def argument(name: str, declared: str, help: str) -> Argument:
    kind, is_optional, default = re.sub(r", ?optional, default=", "\n", declared).partition("\n")
    default = default.strip("'")
    if re.fullmatch(r"-?\d\.\d{8,}(e-\d+)?", default):
        default = shortest(default)
    elif kind.startswith("boolean"):
        default = {"0": "false", "1": "true"}.get(default, default)
    return Argument(name, kind.replace(", required", ""), default if is_optional else None, help)


def operator(described: Any, names: set[str]) -> Operator:
    """The library counts variadic inputs itself, so the parameter for that is left out."""
    pairs = zip(described.arguments, described.helps)
    listed = (argument(name, declared, help) for (name, declared), help in pairs)
    arguments = {it.name: it for it in listed if it.name != described.variadic_count}.values()
    public = {name for name in names if not name.startswith("_")}
    exposed = {name[1:] for name in names if PUBLIC_INTERNALS.fullmatch(name)}
    return Operator(
        described.name,
        sorted(public or exposed),
        sorted(names - public),
        described.description,
        [it for it in arguments if it.is_input],
        [it for it in arguments if not it.is_input],
    )


def operators() -> list[Operator]:
    built = sorted(registry.operators().items())
    return [operator(registry.metadata(name), names) for name, names in built]


def iterators() -> list[Operator]:
    return [operator(described, {described.name}) for described in registry.iterators()]
