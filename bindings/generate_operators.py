"""Writes the operators and data iterators of Scala and Julia: `make operators` runs it."""

from __future__ import annotations

import re
import textwrap
from pathlib import Path

from .operators import Argument, Operator, iterators, operators

NOTICE = (
    "Generated from the registry by bindings/generate_operators.py; `make operators` updates it."
)

# The first pattern that matches the start of a parameter's kind gives the `T` of its `Param[T]`.
SCALA_TYPES = {
    r"tuple of <(float|double)>|$": "Seq[Double]",
    r"Shape|tuple of": "Seq[Long]",
    r"int|long": "Long",
    r"float|double": "Double",
    r"boolean": "Boolean",
    r"string|\{": "String",
}
SCALA_KEYWORDS = {"type", "val", "var"}
JULIA_KEYWORDS = {"begin", "end"}


def scala_name(argument: Argument) -> str:
    return f"`{argument.name}`" if argument.name in SCALA_KEYWORDS else argument.name


def scala_parameter(parameter: Argument) -> str:
    kind = next(name for start, name in SCALA_TYPES.items() if re.match(start, parameter.kind))
    if (parameter.name, parameter.kind) == ("ctx", "string"):
        kind = "Context"
    return f"{scala_name(parameter)}: Param[{kind}]" + " = omitted" * (
        parameter.default is not None
    )


def scala_method(name: str, operator: Operator) -> str:
    """The registry does not say which inputs are optional, so all but the first may be left out."""
    inputs, parameters = operator.inputs, operator.parameters
    if inputs and inputs[0].is_variadic:
        declared, passed = [f"{inputs[0].name}: Seq[NDArray]"], inputs[0].name
    else:
        declared = [
            f"{scala_name(it)}: NDArray" + " = null" * (at > 0) for at, it in enumerate(inputs)
        ]
        passed = f"Seq({', '.join(map(scala_name, inputs))})"
    signature = ", ".join([*declared, *map(scala_parameter, parameters)])
    pairs = "".join(f', ("{it.name}", {scala_name(it)})' for it in parameters)
    helps = [f"@param {it.name} {it.documentation}" for it in parameters]
    comment = "\n    * ".join([operator.description, *helps])
    comment = comment.replace("/*", "/ *").replace("*/", "* /")
    body = f'call("{operator.name}", {passed}{pairs})'
    return f"  /** {comment} */\n  def {name}({signature}): R = {body}\n"


def scala(class_name: str, listed: list[Operator]) -> str:
    methods = "\n".join(scala_method(name, it) for it in listed for name in it.public_names)
    head = f"// {NOTICE}\n\npackage mxrs\n\nimport Param.omitted\n\n"
    return f"{head}abstract class {class_name}[R] extends Calls[R] {{\n{methods}}}\n"


def julia_function(macro: str, operator: Operator) -> str:
    name, *aliases = operator.public_names

    def signature(inputs: list[str], optional: str) -> str:
        keywords = [
            (f'var"{it.name}"' if it.name in JULIA_KEYWORDS else it.name)
            + optional * (it.default is not None)
            for it in operator.parameters
        ]
        return f"{name}({', '.join(inputs)}{'; ' * bool(keywords)}{', '.join(keywords)})"

    shown = signature([it.name + "..." * it.is_variadic for it in operator.inputs], "")
    helps = (f"- `{it.name}`: {it.documentation}\n" for it in operator.parameters)
    text = f"    {shown}\n\n{operator.description}\n\n{''.join(helps)}".rstrip()
    text = re.sub(r'[\\$]|"(?="")', r"\\\g<0>", text)
    defined = f'"""\n{text}\n"""\n@{macro} {signature([], " = omitted")} "{operator.name}"\n'
    return defined + "".join(f"const {it} = {name}\n" for it in aliases + operator.internal_names)


def julia(macro: str, listed: list[Operator]) -> str:
    parts = [julia_function(macro, it) for it in listed if it.public_names]
    if internal := [name for it in listed if not it.public_names for name in it.internal_names]:
        lines = textwrap.fill(
            " ".join(internal), 100, initial_indent="    ", subsequent_indent="    "
        )
        parts.append(f'@internal_operators "\n{lines}\n"\n')
    return "\n".join([f"# {NOTICE}\n", *parts])


def files() -> dict[Path, str]:
    folder = Path(__file__).parent
    return {
        folder / "scala/src/OperatorMethods.scala": scala("OperatorMethods", operators()),
        folder / "scala/src/IteratorMethods.scala": scala("IteratorMethods", iterators()),
        folder / "julia/src/operator_functions.jl": julia("operator", operators()),
        folder / "julia/src/iterator_functions.jl": julia("iterator", iterators()),
    }


if __name__ == "__main__":
    for path, contents in files().items():
        path.write_text(contents, "utf-8")
