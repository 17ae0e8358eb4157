"""The packages that `make dist` has built for other platforms, installed under their emulators."""

import shutil
import sys
from functools import cached_property
from pathlib import Path

from .oracle import Oracle
from .programs import ROOT, run

PACKAGES = ROOT / "target/packages"
PIP = sys.executable, "-m", "pip", "--disable-pip-version-check", "--quiet"
# What the frontend, the harness and MXNet's own tests import. The host's pip fetches them.
REQUIRED = [
    "numpy==1.23.5",
    "scipy==1.10.1",
    "pillow",
    "pynose",
    "pytest",
    "pytest-timeout",
    "colorama",
]


def newest(pattern):
    return max(PACKAGES.glob(pattern), key=lambda path: path.stat().st_mtime)


class Platform:
    # Nothing of the checkout's own package or library may reach the emulated programs.
    variables = {"MXNET_LIBRARY_PATH": None, "PYTHONPATH": None}
    for_worker = ()

    def __init__(self, folder):
        self.folder = folder
        shutil.unpack_archive(newest(f"mxrs-*-{self.target}.*"), folder)
        self.prefix = next(folder.glob(f"mxrs-*-{self.target}"))
        self.wheel = newest(f"mxrs-*{self.tag}*.whl")
        self.for_pip = f"--platform={self.tag}", "--python-version=3.11", "--only-binary=:all:"

    def run(self, *command, **options):
        options = {"timeout": 3600, "cwd": self.folder, **self.variables, **options}
        return run(*self.emulator, *command, **options)

    def compile(self, source, folder):
        compiler, standard = ("g++", "c++11") if source.suffix == ".cc" else ("gcc", "c99")
        program = folder / f"{source.stem}{self.ending}"
        flags = f"-std={standard} -O1 -Wall -Wextra -Werror -pthread -lmxnet -lm".split()
        folders = f"-I{self.prefix}/include", f"-I{ROOT}/ctests", f"-L{self.prefix}/lib"
        run(f"{self.toolchain}-{compiler}", source, "-o", program, *folders, *flags, *self.linking)
        return program

    def copy_python(self):
        home = self.folder / "python"
        return Path(shutil.copytree(ROOT / "target/cross" / self.home, home, symlinks=True))

    def worker(self):
        """Like `original`, it runs functions of the tests."""
        python = *self.for_worker, *self.emulator, str(self.python)
        return Oracle(python, **{**self.variables, "MXNET_LIBRARY_PATH": self.library})


class Arm(Platform):
    target, tag, home = "aarch64-unknown-linux-gnu", "manylinux2014_aarch64", "python-arm"
    toolchain, ending = "aarch64-linux-gnu", ""
    emulator = "qemu-aarch64", "-L", "/usr/aarch64-linux-gnu"

    @property
    def linking(self):
        return [f"-Wl,-rpath,{self.prefix}/lib"]

    @cached_property
    def python(self):
        """A program under qemu cannot start another, so the host's pip installs."""
        home = self.copy_python()
        site = home / "lib/python3.11/site-packages"
        install = *PIP, "install", f"--target={site}"
        run(*install, *self.for_pip, self.wheel, *REQUIRED)
        run(*install, "--no-deps", "mxnet==1.9.1")
        self.library = str(site / "mxrs/libmxnet.so")
        return home / "bin/python3.11"


class Windows(Platform):
    target, tag, home = "x86_64-pc-windows-gnu", "win_amd64", "python-windows"
    toolchain, ending = "x86_64-w64-mingw32", ".exe"
    emulator = ("wine",)
    # Under Wine, Python does not start with pytest's file as stderr, so it gets a pipe.
    for_worker = "bash", "-c", 'exec "$@" 2> >(cat >&2)', "bash"
    linking = "-static-libgcc", "-static-libstdc++", "-Wl,-Bstatic", "-lwinpthread"

    def __init__(self, folder):
        super().__init__(folder)
        self.variables = {
            **self.variables,
            "WINEPREFIX": str(folder / "wine"),
            "WINEDEBUG": "-all",
            "WINEPATH": self.path(self.prefix / "bin"),
            "LC_ALL": "C.UTF-8",
            "PYTHONIOENCODING": "utf-8",
        }
        self.run("wineboot", "--init", WINEDLLOVERRIDES="mscoree,mshtml=")
        stand_in = folder / "wine/drive_c/windows/system32/bcryptprimitives.dll"
        if not stand_in.exists():
            self.compile_library(ROOT / "tests/emulated/process_prng.c", stand_in)

    @staticmethod
    def path(path):
        return f"Z:{path}".replace("/", "\\")

    def compile_library(self, source, library, *others):
        library.parent.mkdir(parents=True, exist_ok=True)
        run(f"{self.toolchain}-gcc", "-shared", source, *others, "-o", library)

    @cached_property
    def python(self):
        """It follows docs/install.md, with a folder of wheels for an index."""
        home, wheels = self.copy_python(), self.folder / "wheels"
        download = *PIP, "download", f"--dest={wheels}"
        run(*download, *self.for_pip, self.wheel, *REQUIRED)
        run(*download, "--no-deps", "mxnet==1.9.1")
        python, offline = home / "python.exe", ("--no-index", f"--find-links={self.path(wheels)}")
        self.run(python, "-m", "ensurepip", "--default-pip")
        self.run(python, "-m", "pip", "install", "--no-compile", *offline, "mxrs", *REQUIRED)
        self.run(python, "-m", "mxrs", "install-frontend", *offline)
        self.library = self.path(home / "Lib/site-packages/mxrs/libmxnet.dll")
        return python
