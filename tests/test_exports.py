"""The library exports the original's functions, and some test calls each."""

import re
import subprocess
from pathlib import Path

import pytest

from support.frontend import LIBRARY
from support.oracle import ORIGINAL

ROOT = Path(__file__).parents[1]


def output_of(*command):
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def exports(library):
    return set(re.findall(r" T ((?:MX|NN)\w+)", output_of("nm", "-D", "--defined-only", library)))


@pytest.mark.original
def test_exports_are_the_originals():
    assert exports(LIBRARY) == exports(ORIGINAL)
    assert len(exports(LIBRARY)) == 294


def test_every_export_is_named_by_a_test():
    sources = [*ROOT.glob("ctests/*"), *ROOT.glob("tests/**/*.py")]
    words = {word for source in sources for word in re.findall(r"\w+", source.read_text())}
    assert exports(LIBRARY) - words == set()


def test_the_library_links_nothing_but_the_c_runtime():
    needed = re.findall(r"NEEDED.*\[(.+?)\.so", output_of("readelf", "-d", LIBRARY))
    runtime = {"libc", "libm", "libdl", "libpthread", "librt", "libgcc_s"}
    assert {name for name in needed if not name.startswith("ld-linux")} <= runtime
