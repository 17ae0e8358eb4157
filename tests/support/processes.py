"""Runs a test's function in a new process, for what would spoil or end the one that runs tests."""

import os
import signal
import subprocess
import sys
import traceback
from pathlib import Path


def command(function, *arguments):
    module, name = function.__module__, function.__name__
    setup = f"import sys; sys.path.insert(0, {str(Path(__file__).parents[1])!r})"
    return [sys.executable, "-c", f"{setup}; from {module} import {name}; {name}(*{arguments!r})"]


def run_apart(function, *arguments):
    subprocess.run(command(function, *arguments), check=True, timeout=250)


def resident(field="VmRSS"):
    """In megabytes."""
    status = dict(line.split(":") for line in Path("/proc/self/status").read_text().splitlines())
    return int(status[field].split()[0]) / 1024


def assert_works_in_a_child(work):
    child = os.fork()
    if child == 0:
        try:
            signal.signal(signal.SIGALRM, signal.SIG_DFL)
            signal.alarm(60)  # Ends a child that hangs.
            work()
        except BaseException:
            os.write(2, traceback.format_exc().encode())
            os._exit(1)
        os._exit(0)
    assert os.waitpid(child, 0)[1] == 0
