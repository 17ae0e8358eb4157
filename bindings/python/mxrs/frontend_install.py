"""Installs MXNet's Python frontend through pip, on any platform, and changes no other package.

Options that are not listed here go to `pip download`, such as --index-url or --find-links.
"""

from __future__ import annotations

import re
import subprocess
import sys
import sysconfig
from argparse import ArgumentParser, ArgumentTypeError
from importlib.metadata import distributions
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

from .frontend_wheel import repack
from .versions import is_supported

# Every release has a wheel for this platform, and its Python files run anywhere.
PLATFORM = "manylinux2014_x86_64"


def requirement(version: str) -> str:
    if not re.fullmatch(r"\d+\.\d+(\.\d+(\.post\d+)?)?", version) or not is_supported(version):
        raise ArgumentTypeError(f"{version} is not a release of MXNet 1.4 to 1.9")
    # Some releases were published only with a suffix, as 1.7.0.post2 was.
    return f"mxnet=={version}" if "post" in version else f"mxnet=={version}.*"


def other_frontends() -> list[str]:
    """Packages such as mxnet-cu112, whose files pip would overwrite without uninstalling them."""
    named = ((it.metadata["Name"] or "", it) for it in distributions())
    return [
        name
        for name, package in named
        if name.lower() != "mxnet" and "mxnet" in (package.read_text("top_level.txt") or "").split()
    ]


def pip(*arguments: str) -> bool:
    """Whether it succeeded. It prints its own reasons."""
    return subprocess.run([sys.executable, "-m", "pip", *arguments]).returncode == 0


def install(wanted: str, download_options: list[str]) -> str | None:
    """Returns what went wrong."""
    if not find_spec("pip"):
        return f"This environment has no pip: run `{sys.executable} -m ensurepip`"
    if others := " ".join(other_frontends()):
        return f"Another package provides `mxnet`: run `pip uninstall {others}` first"
    with TemporaryDirectory() as downloads, TemporaryDirectory() as repacked:
        only_it = "--no-deps", "--only-binary=:all:", f"--platform={PLATFORM}"
        if not pip("download", *download_options, *only_it, f"--dest={downloads}", wanted):
            return f"pip could not download {wanted}, and nothing was changed"
        # Where the original library runs, MXRS_DISABLE and `compare` have a use for it.
        keep_libraries = sysconfig.get_platform() == "linux-x86_64"
        version = repack(next(Path(downloads).glob("mxnet-*.whl")), Path(repacked), keep_libraries)
        # Given a path instead, pip would record it, and `pip freeze` would name a deleted file.
        source = "--no-index", f"--find-links={repacked}"
        if not pip("install", "--no-deps", "--force-reinstall", *source, f"mxnet=={version}"):
            return "pip could not install the frontend"
    return None


def main(arguments: list[str]) -> str | None:
    parser = ArgumentParser(
        "python -m mxrs install-frontend", description=__doc__, allow_abbrev=False
    )
    parser.add_argument(
        "--release", type=requirement, default="1.9.1", help="of MXNet (default: %(default)s)"
    )
    options, download_options = parser.parse_known_args(arguments)
    return install(options.release, download_options)
