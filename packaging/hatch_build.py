"""Builds the library, Python's fast path and im2rec with Cargo, and puts them into the wheel."""

from __future__ import annotations

import json
import platform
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
        self.folder = tempfile.TemporaryDirectory()
        # Each package is built apart, so that the features of their dependencies stay apart.
        built = {**build(self.root, "mxrs"), **build(self.root, "mxrs-python")}
        names = "libmxnet.so", "libmxrs_python.so", "im2rec"
        *libraries, tool = binaries = [Path(self.folder.name, name) for name in names]
        for path in binaries:
            subprocess.run(["strip", "-o", path, built[path.name]], check=True)
        build_data["force_include"].update({str(path): f"mxrs/{path.name}" for path in libraries})
        build_data["shared_scripts"][str(tool)] = "im2rec"
        build_data.update(pure_python=False, tag=f"cp38-abi3-{platform_tag(*binaries)}")

    def finalize(self, *_: object) -> None:
        self.folder.cleanup()


def build(root: str, package: str) -> dict[str, str]:
    """The path of each file that Cargo has built, by its name."""
    if not shutil.which("cargo"):
        raise SystemExit("Building mxrs needs Rust: install it from https://rustup.rs")
    command = (
        f"cargo build --release --locked -p {package} --message-format json-render-diagnostics"
    )
    log = subprocess.run(command.split(), cwd=root, check=True, stdout=subprocess.PIPE).stdout
    paths = (path for line in log.splitlines() for path in json.loads(line).get("filenames", []))
    return {Path(path).name: path for path in paths}


def platform_tag(*binaries: Path) -> str:
    """By the newest glibc that they ask for."""
    contents = b"".join(path.read_bytes() for path in binaries)
    minors = [int(minor) for minor in re.findall(rb"GLIBC_2\.(\d+)", contents)]
    return f"{f'manylinux_2_{max(minors)}' if minors else 'linux'}_{platform.machine()}"
