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
# What uses the names that NumPy has dropped.
OLD_IDIOMS = """
import sys, numpy
names = set(vars(numpy))
import mxnet as mx
assert not {"PZERO", "int", "msort"} & set(vars(numpy)) - names
assert sys.modules["numpy"] is numpy and "distutils" not in sys.modules

header, _ = mx.recordio.unpack(mx.recordio.pack(mx.recordio.IRHeader(0, [1, 2], 3, 0), b""))
assert list(header.label) == [1, 2]
mx.npx.set_np()
x = mx.np.array([[3, 1], [0, 2]])
assert x[x > 1].tolist() == [3, 2] and isinstance(numpy.prod(x), mx.np.ndarray)
assert mx.np.pad(x, ((0, 0), (1, 0)), mode="edge").shape == (2, 3)
assert mx.np.msort(x).tolist() == [[0, 1], [3, 2]]
assert mx.np.trapz(x).tolist() == [2, 1] and mx.np.in1d(x, x[0]).sum() == 2
assert mx.np.empty_like(x).shape == (2, 2)
"""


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
    return next(folder.glob("mxrs-*-py3-none-manylinux_*.whl"))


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
    assert "pip install --no-deps mxnet==1.9.1" in python("-m", "mxrs", status=[1])

    python("-m", "pip", "install", "--no-deps", "mxnet==1.9.1")
    report = python("-m", "mxrs")
    assert all(word in report for word in ["mxrs/libmxnet.so", "CPU: ", "GPUs: ", "cuDNN"])
    assert "mxrs/libmxnet.so" in python(ROOT / "examples/digits/train.py", tmp_path)
    python("-c", OLD_IDIOMS)
    assert "RecordIO" in run(tmp_path / "bin/im2rec", "--help")
    assert loaded(MXNET_LIBRARY_PATH="/absent/libmxnet.so") == "mxrs"
    assert "MXRS_DISABLE" in python("-m", "mxrs", status=[1], MXRS_DISABLE=1)

    original_imports = version == "3.11"
    assert not original_imports or loaded(MXRS_DISABLE=1) == "mxnet"
    python("-m", "pip", "uninstall", "--yes", "mxrs")
    assert not original_imports or loaded() == "mxnet"
    assert not list(tmp_path.rglob("*mxrs*"))
