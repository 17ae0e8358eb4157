"""Writes the low level of the Scala and Julia bindings from the headers: `make headers` runs it."""

from __future__ import annotations

import re
from pathlib import Path
from typing import NamedTuple

from .header import Declaration, Function, all_headers, declaration, functions

NOTICE = "Generated from the C headers by bindings/generate.py; `make headers` updates it."


class Type(NamedTuple):
    scala: str
    julia: str


# JNA would pass a Boolean as an int with all its bits set.
NUMBERS = {
    "bool": Type("Byte", "Bool"),
    "char": Type("Byte", "Cchar"),
    "float": Type("Float", "Cfloat"),
    "int": Type("Int", "Cint"),
    "int64_t": Type("Long", "Int64"),
    "size_t": Type("Long", "Csize_t"),
    "uint32_t": Type("Int", "UInt32"),
    "uint64_t": Type("Long", "UInt64"),
    "unsigned int": Type("Int", "Cuint"),
    "void": Type("Unit", "Cvoid"),
}
RESERVED = {"begin", "end", "type", "val", "var", "function", "module", "object", "local", "global"}


class Types:
    """Handles, structs and callbacks are untyped pointers."""

    def __init__(self, text: str) -> None:
        aliases = map(declaration, re.findall(r"(?m)^typedef ([\w *]+);", text))
        self.aliases = {alias.name: alias for alias in aliases}
        self.callbacks = set(re.findall(r"typedef \w+ \(\*?(\w+)\)", text))
        self.structs = set(re.findall(r"typedef struct (\w+)", text))

    def of(self, declared: Declaration) -> Type:
        base, stars = declared.base, declared.stars
        if declared.is_text:
            return Type("String", "Cstring")
        if alias := self.aliases.get(base):
            base, stars = alias.base, stars + alias.stars
        if base in self.callbacks | self.structs:
            base, stars = "void", stars + (base in self.callbacks)
        number = NUMBERS[base]
        return Type("Pointer", "Ptr{" * stars + number.julia + "}" * stars) if stars else number


def names(function: Function) -> list[str]:
    return [it.name + "_" * (it.name in RESERVED) for it in function.parameters]


def scala(types: Types, listed: list[Function]) -> str:
    def method(function: Function) -> str:
        pairs = zip(names(function), map(types.of, function.parameters))
        # Scala would read the colon as part of a name that ends with an underscore.
        parameters = ", ".join(f"{name}: {it.scala}".replace("_:", "_ :") for name, it in pairs)
        return f"  def {function.name}({parameters}): {types.of(function.result).scala}\n"

    head = "package mxrs\n\nimport com.sun.jna.{Library, Pointer}\n\n"
    body = "".join(map(method, listed))
    return f"// {NOTICE}\n\n{head}trait LibMxnet extends Library {{\n{body}}}\n"


def julia(types: Types, listed: list[Function]) -> str:
    def method(function: Function) -> str:
        pairs = zip(names(function), map(types.of, function.parameters))
        typed = ", ".join(f"{name}::{it.julia}" for name, it in pairs)
        call = f"@ccall library.{function.name}({typed})::{types.of(function.result).julia}"
        return f"{function.name}({', '.join(names(function))}) = {call}\n"

    return f"# {NOTICE}\n\n{''.join(map(method, listed))}"


def files() -> dict[Path, str]:
    text, folder = all_headers(), Path(__file__).parent
    # Two headers declare MXGetLastError.
    types, listed = Types(text), list({it.name: it for it in functions(text)}.values())
    return {
        folder / "scala/src/LibMxnet.scala": scala(types, listed),
        folder / "julia/src/functions.jl": julia(types, listed),
    }


if __name__ == "__main__":
    for path, contents in files().items():
        path.write_text(contents)
