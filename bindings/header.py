"""The prototypes of the C functions, read from the headers in `include/`."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Iterator, NamedTuple

INCLUDE = Path(__file__).parents[1] / "include"


class Declaration(NamedTuple):
    """A name and its type. `const` and `struct` are left out of the base."""

    base: str
    stars: int
    name: str
    is_const: bool

    @property
    def is_text(self) -> bool:
        return (self.base, self.stars, self.is_const) == ("char", 1, True)


class Function(NamedTuple):
    result: Declaration
    parameters: list[Declaration]

    @property
    def name(self) -> str:
        return self.result.name


def declaration(text: str) -> Declaration:
    *base, name = [word for word in re.findall(r"\w+", text) if word not in ("const", "struct")]
    return Declaration(" ".join(base), text.count("*"), name, "const" in text.split())


def functions(text: str) -> Iterator[Function]:
    text = re.sub(r" DEFAULT\(\w+\)", "", text)
    for head, listed in re.findall(r"(?m)^((?:int |void |const char \*)\w+)\(([^)]*)\);", text):
        parameters = [declaration(part) for part in listed.split(",") if part != "void"]
        yield Function(declaration(head), parameters)


def all_headers() -> str:
    return "".join(path.read_text() for path in sorted(INCLUDE.glob("*/*.h")))
