"""The C headers declare what the original's do, and work alone or together in C and C++."""

import os
import re
import shutil
import subprocess
from itertools import permutations

import numpy as np
import pytest
from bindings.header import INCLUDE

from support.frontend import mx
from support.oracle import ORIGINAL

API, PREDICT, NNVM = HEADERS = ["mxnet/c_api.h", "mxnet/c_predict_api.h", "nnvm/c_api.h"]
UPSTREAM = ORIGINAL.with_name("include")
COMPILERS = {
    "c": [*os.environ.get("CC", "cc").split(), "-xc", "-std=c99"],
    "c++": [*os.environ.get("CXX", "c++").split(), "-xc++", "-std=c++11"],
}
STRICT = ["-fsyntax-only", "-Wall", "-Wextra", "-Wundef", "-pedantic", "-Werror"]
STANDARD = ["stdbool.h", "stddef.h", "stdint.h"]
WITH_TVM = "-DMXNET_USE_TVM_OP=1"

pytestmark = pytest.mark.skipif(
    not all(shutil.which(command[0]) for command in COMPILERS.values()),
    reason="a C or C++ compiler is missing",
)
needs_upstream = pytest.mark.skipif(
    not all((UPSTREAM / header).exists() for header in HEADERS),
    reason="the original's headers are not installed",
)


def compiled(language, folder, headers, *flags, code=""):
    """What the compiler prints, for a source that includes the headers and goes on with `code`."""
    source = "".join(f"#include <{header}>\n" for header in headers) + code
    command = [*COMPILERS[language], f"-I{folder}", *flags, "-"]
    result = subprocess.run(command, input=source, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return result.stdout


def macros(language, folder, header):
    """The definitions that a header adds to those of the standard ones."""
    before, after = (
        set(compiled(language, folder, headers, "-E", "-dM").splitlines())
        for headers in (STANDARD, [*STANDARD, header])
    )
    return after - before


def declarations(folder, header):
    """A header's own declarations as C++ sees them, without their semicolons."""
    text = compiled("c++", folder, [*STANDARD, header], "-E", WITH_TVM)
    parts = re.split(r'(?m)^# \d+ "(.*)".*\n', text)[1:]
    own = "".join(body for file, body in zip(parts[::2], parts[1::2]) if file.endswith(header))
    inside = re.fullmatch(r'(?s)(.*)extern "C" \{(.*)\}\s*', own).expand(r"\1\2")
    inside = re.sub(r"__attribute__\(\(.*?\)\)\)", "", inside)
    return [" ".join(it.split()) for it in re.findall(r"((?:[^;{]|\{[^}]*\})+);", inside)]


def declared_name(declaration):
    """The name of a pointer to a function or of a function's type, a function, or anything else."""
    patterns = [r"^[^(]*\(\*{0,2}(\w+)\) ?\(", r"(\w+) ?\(", r"(\w+)$"]
    return next(filter(None, (re.search(pattern, declaration) for pattern in patterns)))[1]


def questions(declaration):
    """C++ expressions whose values pin a declaration down. Pointers keep `const` in a typeid."""
    block = re.fullmatch(r"(?:typedef )?(struct|enum) (\w+) \{(.*)\} ?(\w*)", declaration)
    if not block:
        name = declared_name(declaration)
        kind = name if declaration.startswith("typedef") else f"decltype({name})"
        return [f"typeid({kind} *).name()"]
    keyword, tag, body, alias = block.groups()
    asked = [f"sizeof({keyword} {tag})", f"typeid({alias or tag} *).name()"]
    if keyword == "enum":
        return asked + re.findall(r"\w+", body)
    for field in (declared_name(it.strip()) for it in body.split(";")[:-1]):
        asked += [f"typeid(&{tag}::{field}).name()", f"offsetof({tag}, {field})"]
    return asked


def answers(folder, header, asked, program):
    lines = "".join(f'std::cout << {expression} << "\\n";\n' for expression in asked)
    headers, code = [*STANDARD, header, "iostream", "typeinfo"], f"int main() {{\n{lines}}}"
    compiled("c++", folder, headers, WITH_TVM, "-o", program, code=code)
    return dict(zip(asked, subprocess.check_output([program], text=True).splitlines()))


def default_arguments(folder, header):
    """The defaults of each function that has any. They can only be those of its last arguments."""
    functions = [it for it in declarations(folder, header) if "{" not in it and "=" in it]
    return {declared_name(it): re.findall(r"= (\w+)", it) for it in functions}


@needs_upstream
@pytest.mark.parametrize("header", HEADERS)
def test_every_name_has_the_originals_type_layout_and_value(header, tmp_path):
    asked = [question for it in declarations(UPSTREAM, header) for question in questions(it)]
    theirs = answers(UPSTREAM, header, asked, tmp_path / "theirs")
    assert answers(INCLUDE, header, asked, tmp_path / "ours") == theirs
    # No name was misread as another, and a plainer reading finds no function that was overlooked.
    assert len(theirs) == len(asked)
    marked = re.findall(r"(?m)^\w+_DLL [^(]*?(\w+) ?\(", (UPSTREAM / header).read_text())
    assert marked and {f"typeid(decltype({name}) *).name()" for name in marked} <= set(theirs)


@needs_upstream
def test_default_arguments_are_the_originals():
    assert default_arguments(INCLUDE, API) == default_arguments(UPSTREAM, API) != {}


@needs_upstream
@pytest.mark.parametrize("language", COMPILERS)
@pytest.mark.parametrize("header", HEADERS)
def test_macros_are_the_originals(header, language):
    expected = macros(language, UPSTREAM, header)
    if header == NNVM:  # Ours includes the main header.
        expected |= macros(language, UPSTREAM, API)
    assert macros(language, INCLUDE, header) == expected


@pytest.mark.parametrize("language", COMPILERS)
def test_the_predict_header_stands_alone(language, tmp_path):
    shutil.copy(INCLUDE / PREDICT, tmp_path / "alone.h")
    code = """
    const char *serve(PredictorHandle model, mx_float *out, mx_uint size) {
      int dtype;
      if (MXPredGetOutputType(model, 0, &dtype) || dtype != MXRS_DTYPE_FLOAT32) return "dtype";
      return MXPredGetOutput(model, 0, out, size) ? MXGetLastError() : "";
    }"""
    compiled(language, tmp_path, ["alone.h"], *STRICT, code=code)
    names = {definition.split()[1] for definition in macros(language, tmp_path, "alone.h")}
    assert names == {"MXNET_C_PREDICT_API_H_", "MXNET_DLL"}


@pytest.mark.parametrize("language", COMPILERS)
@pytest.mark.parametrize("order", permutations(HEADERS), ids=" ".join)
def test_headers_combine_in_any_order(order, language):
    code = (
        "NDArrayHandle array; mx_uint size = MXRS_DEVICE_CPU; PredictorHandle model; OpHandle op;"
    )
    compiled(language, INCLUDE, order * 2, *STRICT, "-Wredundant-decls", code=code)


def test_named_codes_are_the_frontends():
    arrays = mx.nd.ndarray
    dtypes = {np.dtype(it).name: code for it, code in arrays._DTYPE_NP_TO_MX.items() if it}
    dtypes["bfloat16"] = dtypes.pop("void16")
    tables = {
        "DTYPE": {**dtypes, "unknown": arrays._DTYPE_NP_TO_MX[None]},
        "DEVICE": mx.Context.devstr2type,
        "STORAGE": arrays._STORAGE_TYPE_STR_TO_ID,
        "REQUEST": {**arrays._GRAD_REQ_MAP, "inplace": 2},
    }
    expected = {
        f"MXRS_{kind}_{name.upper()}": code
        for kind, table in tables.items()
        for name, code in table.items()
    }
    named = re.findall(r"(MXRS_\w+) = (-?\d+)", (INCLUDE / API).read_text())
    assert {name: int(code) for name, code in named} == expected
