"""The Python package, built as a wheel and installed in new environments."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from support.programs import ROOT, run

WHICH = "import mxnet; print(mxnet.base._LIB._name)"
# Python itself may load an encoding to read a .pth file.
MODULES = "import sys; print(sorted(it for it in sys.modules if 'encodings' not in it))"
# It prints whether `import mxnet` brought back a removed name, and checks that no other changed.
RESTORED = """
import collections, contextlib, importlib.util, numpy
importlib.util.find_spec("mxnet")
assert not hasattr(collections, "Iterable")
before = {name: value for name, value in vars(numpy).items() if name != "__all__"}
with contextlib.suppress(AttributeError):
    import mxnet
assert all(vars(numpy)[name] is value for name, value in before.items())
print(hasattr(collections, "Iterable"))
"""
# These files test what depends on the versions of Python, NumPy and onnx.
ADAPTED = ["tests/test_adaptations.py", "tests/test_protocols.py", "tests/test_onnx.py"]
# Each older frontend, with its release on PyPI.
OLDER = {
    "1.4.1": "1.4.1",
    "1.5.1": "1.5.1.post0",
    "1.6.0": "1.6.0",
    "1.7.0": "1.7.0.post2",
    "1.8.0": "1.8.0.post0",
}

pytestmark = pytest.mark.long


def find_python(version):
    """A shim of pyenv's may be on the path and not work."""
    for folder in os.get_exec_path():
        python = shutil.which(f"python{version}", path=folder)
        if python and not subprocess.run([python, "-V"], capture_output=True).returncode:
            return python
    pytest.skip(f"Python {version} is not installed")


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    run("cargo", "--version")
    folder = tmp_path_factory.mktemp("wheel")
    run(sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", folder, ROOT)
    return next(folder.glob("mxrs-*-cp38-abi3-manylinux_*.whl"))


def check_the_newest_packages(python):
    python("-m", "pip", "install", "--no-compile", "onnx", "onnxruntime", "pytest")
    library = python("-c", WHICH).splitlines()[-1]
    python("-m", "pytest", *ADAPTED, cwd=ROOT, MXNET_LIBRARY_PATH=library)


def check_other_frontends(python, folder):
    def install(release):
        options = "--no-compile", "--no-deps", "--target", folder / release
        python("-m", "pip", "install", *options, f"mxnet=={release}")
        return folder / release

    program = ROOT / "tests/support/older_frontend.py"
    for version, release in OLDER.items():
        python("-P", program, version, PYTHONPATH=install(release))
    refusal = python("-c", WHICH, PYTHONPATH=install("2.0.0b1"), status=[1])
    assert "python -m mxrs install-frontend" in refusal


@pytest.mark.parametrize("version, numpy", [("3.11", "numpy==1.23.5"), ("3.13", "numpy>=2")])
def test_from_installing_to_uninstalling(version, numpy, wheel, tmp_path):
    def python(*arguments, **options):
        options = {"MXNET_LIBRARY_PATH": None, "PYTHONPATH": None, "cwd": tmp_path, **options}
        return run(tmp_path / "bin/python", *arguments, **options).strip()

    def loaded(**variables):
        return Path(python("-c", WHICH, **variables).splitlines()[-1]).parent.name

    run(find_python(version), "-m", "venv", tmp_path)
    modules = python("-c", MODULES)
    python("-m", "pip", "install", "--no-compile", wheel, numpy, "scikit-learn")
    assert python("-c", MODULES) == modules
    assert "python -m mxrs install-frontend" in python("-m", "mxrs", status=[1])

    packages = set(python("-m", "pip", "freeze").splitlines())
    python("-m", "mxrs", "install-frontend")
    python("-m", "pip", "install", "mxnet==1.9.1")
    assert set(python("-m", "pip", "freeze").splitlines()) == {*packages, "mxnet==1.9.1+mxrs"}
    python("-m", "pip", "check")
    report = python("-m", "mxrs")
    assert all(word in report for word in ["mxrs/libmxnet.so", "CPU: ", "GPUs: ", "cuDNN"])
    assert "Fast path: on" in report
    assert "mxrs/libmxnet.so" in python(ROOT / "examples/digits/train.py", tmp_path)
    assert python("-c", RESTORED).endswith("True")
    assert python("-c", RESTORED, MXRS_DISABLE=1).endswith("False")
    assert "RecordIO" in run(tmp_path / "bin/im2rec", "--help")
    assert loaded(MXNET_LIBRARY_PATH="/absent/libmxnet.so") == "mxrs"
    assert "MXRS_DISABLE" in python("-m", "mxrs", status=[1], MXRS_DISABLE=1)

    if version == "3.13":
        check_the_newest_packages(python)
        check_other_frontends(python, tmp_path)

    original_imports = version == "3.11"
    assert not original_imports or loaded(MXRS_DISABLE=1) == "mxnet"
    python("-m", "pip", "uninstall", "--yes", "mxrs")
    assert not original_imports or loaded() == "mxnet"
    assert [path.name for path in tmp_path.rglob("*mxrs*")] == ["mxnet-1.9.1+mxrs.dist-info"]
