"""The whole list of operators: against MXNet's, and as the manual gives it."""

import os
from pathlib import Path

import pytest

from support import registry
from support.frontend import MXNetError
from support.published import SHARED

TABLE = SHARED / "abi/operators.tsv"
PAGE = Path(__file__).parents[1] / "docs/operators.md"
PREFACE = """# Operators

`make operators` generates this page from the registry. `…` marks any number of inputs.
A parameter without a default is required. The frontends' own help describes each one.

| Operator | Aliases | Arguments | What it does |
| --- | --- | --- | --- |
"""


def rows():
    """Each operator's metadata, with its aliases."""
    aliases = {}
    for name in registry.all_names():
        aliases.setdefault(registry.metadata(name).name, set()).add(name)
    return [(registry.metadata(name), aliases[name] - {name}) for name in sorted(aliases)]


@pytest.mark.skipif(not TABLE.is_file(), reason="../shared/abi is absent")
def test_names_and_arguments_are_mxnets():
    def listed(metadata, aliases):
        arguments = "; ".join(f"{name}: {kind}" for name, kind in metadata.arguments)
        return aliases, metadata.variadic_count, arguments

    table = (line.split("\t") for line in TABLE.read_text().splitlines()[1:])
    want = {name: (set(aliases.split()), *rest) for name, aliases, *rest in table}
    forward = [row for row in rows() if not row[0].name.startswith("_backward_")]
    assert {row[0].name: listed(*row) for row in forward} == want
    assert (len(forward), sum(1 + len(aliases) for _, aliases in forward)) == (611, 892)


@pytest.mark.parametrize("name", [row.name for row, _ in rows() if not row.built])
def test_a_refused_operator_gives_its_reason(name):
    with pytest.raises(MXNetError, match=rf"{name}: mxrs does not support this operator: \w"):
        registry.invoke(name, [], {})


def shown(name, kind):
    _, has_default, default = kind.partition("default=")
    return f"{name}={default.strip(chr(39))}" if has_default else name + "…" * kind.endswith("[]")


def page_row(metadata, aliases):
    arguments = ", ".join(shown(*argument) for argument in metadata.arguments)
    cells = [metadata.name, " ".join(sorted(aliases)), arguments]
    cells = [f"`{cell}`" if cell else "" for cell in cells] + [metadata.description]
    return "| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |\n"


def test_the_manual_is_current():
    page = PREFACE + "".join(page_row(*row) for row in rows())
    if os.environ.get("MXRS_UPDATE_DOCS"):
        PAGE.write_text(page, "utf-8")
    is_current = PAGE.read_text("utf-8") == page
    assert is_current, "run `make operators`"
