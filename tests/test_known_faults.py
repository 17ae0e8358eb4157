"""Faults from MXNet's public bug reports, each in a process of its own."""

import runpy
import subprocess
import sys

import pytest

from support.published import SHARED

SCRIPT = SHARED / "known_faults.py"
ABSENT = pytest.param(None, marks=pytest.mark.skip(reason="../shared/known_faults.py is absent"))
# Importing the frontend first checks which library it loaded.
RUN = "import runpy, sys, support.frontend; runpy.run_path(sys.argv.pop(1), run_name='__main__')"


@pytest.mark.long
@pytest.mark.parametrize("case", runpy.run_path(SCRIPT)["CASES"] if SCRIPT.exists() else [ABSENT])
def test_a_known_fault_is_absent(case, request):
    command = [sys.executable, "-c", RUN, SCRIPT, "run", case]
    subprocess.run(command, cwd=request.path.parent, timeout=120, check=True)
