"""Building and running programs with the tools that this machine has."""

import fcntl
import os
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
JNA = Path(os.environ.get("JNA", "/usr/share/java/jna.jar"))
# The Scala compiler ends before the JVM's optimising compiler pays for itself.
QUICK_JVM = {"JAVA_TOOL_OPTIONS": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"}


def run(*command, cwd=ROOT, status=(0,), timeout=None, **variables):
    """Its output. The test is skipped without the program; a variable that is None is unset."""
    if not shutil.which(command[0]):
        pytest.skip(f"{command[0]} is not installed")
    environment = {k: str(v) for k, v in {**os.environ, **variables}.items() if v is not None}
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    ended = subprocess.run(
        list(map(str, command)), cwd=cwd, env=environment, timeout=timeout, **streams
    )
    assert ended.returncode in status, ended.stdout
    return ended.stdout


def run_scala(source, folder, *arguments):
    """Compiles it into the folder, against the bindings' jar."""
    if not JNA.exists():
        pytest.skip(f"{JNA} is absent")
    if not shutil.which("scalac"):
        pytest.skip("scalac is not installed")
    # Tests in other processes wait, and then find the jar built.
    with open(ROOT / "Makefile") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        run("make", "scala", f"JNA={JNA}", **QUICK_JVM)
    classes = "-nobootcp", "-classpath", f"{JNA}:{ROOT}/target/scala/mxrs.jar:{folder}"
    run("scalac", *classes, "-d", folder, source, **QUICK_JVM)
    return run("scala", *classes, source.stem, *arguments)


def run_julia(*arguments):
    return run("julia", "--startup-file=no", "--project=bindings/julia", *arguments)
