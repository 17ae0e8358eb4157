"""`python -m mxrs install-frontend`, on small made-up wheels. test_package.py has the real one."""

import sys
from importlib.metadata import distribution
from zipfile import ZipFile

import pytest

from support.programs import ROOT, run

PINS = ["numpy (<2.0.0,>1.16.0)", "graphviz (<0.9.0,>=0.8.1)"]
FRONTEND = ["mxnet/__init__.py", "mxnet/include/c_api.h"]
LIBRARIES = ["mxnet/libmxnet.so", "mxnet/libgfortran.so.3"]
# It takes the platform that Python is to report, and then the command's arguments.
COMMAND = """
import sys, sysconfig
from mxrs.frontend_install import main
sysconfig.get_platform = lambda: sys.argv[1]
sys.exit(main(sys.argv[2:]))
"""


def write_wheel(folder, name, version, requires=(), files=(), tag="py3-none-any"):
    stem = f"{name.replace('-', '_')}-{version}"
    needs = "".join(f"Requires-Dist: {it}\n" for it in requires)
    info = {
        "METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n{needs}",
        "WHEEL": f"Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: {tag}\n",
        "top_level.txt": "mxnet\n" if files else "",
        "RECORD": "",
    }
    with ZipFile(folder / f"{stem}-{tag}.whl", "w") as wheel:
        for path in files:
            wheel.writestr(path, f"# {path} of {version}\n")
        for path, text in info.items():
            wheel.writestr(f"{stem}.dist-info/{path}", text)


class Environment:
    """A new one with pip, which finds wheels in one folder and nowhere else."""

    def __init__(self, folder):
        self.folder, self.wheels = folder / "an environment", folder / "wheels"
        run(sys.executable, "-m", "venv", "--without-pip", self.folder)
        self.packages = next(self.folder.glob("lib/*/site-packages"))
        (self.packages / "pip").symlink_to(distribution("pip").locate_file("pip"))
        self.wheels.mkdir()
        for name, versions in {"numpy": ["1.26", "2.6"], "graphviz": ["0.8.4", "0.20"]}.items():
            for version in versions:
                write_wheel(self.wheels, name, version)
        for version, platform in {"1.9.1": "manylinux2014", "1.7.0.post2": "manylinux1"}.items():
            tag = f"py3-none-{platform}_x86_64"
            write_wheel(self.wheels, "mxnet", version, PINS, FRONTEND + LIBRARIES, tag)
        write_wheel(self.wheels, "mxnet-cu112", "1.9.1", files=FRONTEND)
        write_wheel(self.wheels, "toolkit", "1.0", ["mxnet==1.9.1"])

    def python(self, *arguments, **options):
        index = {"PIP_NO_INDEX": 1, "PIP_FIND_LINKS": self.wheels}
        command = self.folder / "bin/python", *arguments
        return run(
            *command, cwd=self.folder, PYTHONPATH=ROOT / "bindings/python", **index, **options
        )

    def pip(self, *arguments):
        return self.python("-m", "pip", *arguments)

    def install_frontend(self, *arguments, platform="linux-x86_64", **options):
        return self.python("-c", COMMAND, platform, *arguments, **options)

    def files(self):
        found = (path.relative_to(self.packages) for path in self.packages.glob("mxnet/**/*.*"))
        return {path.as_posix() for path in found if path.suffix != ".pyc"}


@pytest.fixture
def environment(tmp_path):
    return Environment(tmp_path)


@pytest.mark.parametrize("platform", ["linux-x86_64", "win-amd64"])
def test_nothing_conflicts_and_nothing_is_downgraded(environment, platform):
    environment.pip("install", "numpy", "graphviz")
    environment.install_frontend(platform=platform)
    assert environment.files() == {*FRONTEND, *LIBRARIES * (platform == "linux-x86_64")}
    environment.pip("install", "toolkit")
    environment.pip("check")
    frozen = ["graphviz==0.20", "mxnet==1.9.1+mxrs", "numpy==2.6", "toolkit==1.0"]
    assert environment.pip("freeze").split() == frozen


def test_an_installed_frontend_is_replaced_only_after_the_download(environment):
    installed = environment.packages / FRONTEND[0]
    environment.install_frontend("--release", "1.7.0")
    assert "1.7.0.post2" in installed.read_text()
    assert "nothing was changed" in environment.install_frontend("--release=1.8", status=[1])
    assert "1.7.0.post2" in installed.read_text()

    elsewhere = environment.wheels.rename(environment.wheels.with_name("elsewhere"))
    environment.install_frontend("--find-links", elsewhere)
    assert "1.9.1" in installed.read_text()
    environment.pip("uninstall", "--yes", "mxnet")
    assert not list(environment.packages.glob("mxnet*"))


def test_what_stands_in_the_way_is_named(environment):
    environment.pip("install", "mxnet-cu112")
    assert "pip uninstall mxnet-cu112" in environment.install_frontend(status=[1])
    (environment.packages / "pip").unlink()
    assert "ensurepip" in environment.install_frontend(status=[1])


@pytest.mark.parametrize("release", ["1.3.1", "2.0.0", "latest", "1.9.1 numpy"])
def test_a_release_that_is_not_served_is_refused(release):
    command = sys.executable, "-m", "mxrs", "install-frontend", "--release", release
    assert f"{release} is not a release of MXNet 1.4 to 1.9" in run(*command, status=[2])
