"""Faults from MXNet's public bug reports, each in a process of its own."""

import runpy
import subprocess
import sys

import pytest

from support.published import SHARED

# Importing the frontend first checks which library it loaded.
RUN = "import runpy, sys, support.frontend; runpy.run_path(sys.argv.pop(1), run_name='__main__')"


def cases(file, is_wanted=lambda _: True):
    if not (SHARED / file).exists():
        absent = pytest.mark.skip(reason=f"../shared/{file} is absent")
        return [pytest.param(file, None, marks=absent)]
    found = runpy.run_path(SHARED / file)["CASES"]
    return [(file, name) for name, case in found.items() if is_wanted(case)]


@pytest.mark.long
@pytest.mark.parametrize(
    ("file", "case"),
    cases("known_faults.py")
    + cases("more_faults.py", lambda case: case[0] in ("results", "hosts")),
)
def test_a_known_fault_is_absent(file, case, request):
    command = [sys.executable, "-c", RUN, SHARED / file, "run", case]
    subprocess.run(command, cwd=request.path.parent, timeout=120, check=True)
