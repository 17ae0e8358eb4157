"""Builds the library, Python's fast path and im2rec with Cargo, and puts them into the wheel.

`make dist` sets MXRS_TARGET to the Rust target of another platform, which may end with a version
of glibc, and MXRS_CARGO_BUILD to the command that builds for it.
"""

from __future__ import annotations

import json
import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class Cargo(BuildHookInterface):  # type: ignore[misc]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":
            raise SystemExit("mxrs has no editable install: set MXNET_LIBRARY_PATH to your build")
        if not shutil.which("cargo"):
            raise SystemExit("Building mxrs needs Rust: install it from https://rustup.rs")
        self.folder = tempfile.TemporaryDirectory()
        other = os.environ.get("MXRS_TARGET")
        target = other or output(self.root, "rustc --print host-tuple").strip()
        # A native build on Linux shares its files with `make`, which keeps their symbols.
        is_stripped = bool(other) or "linux" not in target
        command = os.environ.get("MXRS_CARGO_BUILD", "cargo build")
        command += " --profile dist" if is_stripped else " --release"
        command += f" --target {other}" if other else ""
        # Each package is built apart, so that the features of their dependencies stay apart.
        built = {**build(self.root, command, "mxrs"), **build(self.root, command, "mxrs-python")}

        binaries = []
        for name, installed in file_names(target).items():
            binaries.append(Path(self.folder.name, installed))
            shutil.copy(built[name], binaries[-1])
        if not is_stripped:
            subprocess.run(["strip", *binaries], check=True)
        *libraries, tool = binaries
        build_data["force_include"].update({str(path): f"mxrs/{path.name}" for path in libraries})
        build_data["shared_scripts"][str(tool)] = tool.name
        build_data.update(pure_python=False, tag=f"cp38-abi3-{platform_tag(target, binaries)}")

    def finalize(self, *_: object) -> None:
        self.folder.cleanup()


def output(root: str, command: str) -> str:
    return subprocess.check_output(command.split(), cwd=root, encoding="utf-8")


def build(root: str, command: str, package: str) -> dict[str, str]:
    """The path of each file that Cargo has built, by its name."""
    log = output(root, f"{command} --locked -p {package} --message-format json-render-diagnostics")
    paths = (path for line in log.splitlines() for path in json.loads(line).get("filenames", []))
    return {Path(path).name: path for path in paths}


def file_names(target: str) -> dict[str, str]:
    """Cargo's names for the library, the fast path and the tool, each with its name in a wheel."""
    if "windows" in target:
        names = "mxrs_python.dll", "im2rec.exe"
        return {"mxnet.dll": "libmxnet.dll", **{name: name for name in names}}
    ending = "dylib" if "apple" in target else "so"
    return {name: name for name in (f"libmxnet.{ending}", f"libmxrs_python.{ending}", "im2rec")}


def platform_tag(target: str, binaries: list[Path]) -> str:
    """On Linux it goes by the newest glibc that the binaries ask for."""
    machine = target.partition("-")[0]
    if "windows" in target:
        return "win_arm64" if machine == "aarch64" else "win_amd64"
    if "apple" in target:
        return "macosx_11_0_arm64" if machine == "aarch64" else "macosx_11_0_x86_64"
    contents = b"".join(path.read_bytes() for path in binaries)
    minors = [int(minor) for minor in re.findall(rb"GLIBC_2\.(\d+)", contents)]
    if not minors:
        return f"linux_{machine}"
    if max(minors) <= 17:
        # Before version 20.3, pip knows only the first of these names.
        return f"manylinux2014_{machine}.manylinux_2_17_{machine}"
    return f"manylinux_2_{max(minors)}_{machine}"
