"""Each example gives Python's answers, or trains to its accuracy. Those in C and C++ are built
against an installed copy."""

import re
import shutil
import sys

import pytest

from support.programs import ROOT, run, run_julia, run_scala

DIGITS = ROOT / "examples/digits"
AGREED = "360 of 360 answers equal Python's"


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("digits")
    assert "exported" in run(sys.executable, DIGITS / "train.py", folder)
    return folder


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """Staged, as packagers do, so that nothing may depend on the prefix's own name."""
    stage = tmp_path_factory.mktemp("stage")
    run("make", "install", f"DESTDIR={stage}", "PREFIX=/opt/mxrs")
    return stage / "opt/mxrs"


def assert_works(program, trained, is_static):
    assert AGREED in run(program, trained)
    assert ("libmxnet.so" in run("readelf", "-d", program)) != is_static


def test_the_installed_files(prefix):
    assert (prefix / "lib/libmxnet.so").stat().st_size < 30e6
    assert "RecordIO" in run(prefix / "bin/im2rec", "--help")


@pytest.mark.parametrize("package", ["mxnet", "mxnet-static"])
def test_c_through_pkg_config(package, prefix, trained, tmp_path):
    flags = run(
        "pkg-config", "--cflags", "--libs", package, PKG_CONFIG_PATH=prefix / "lib/pkgconfig"
    )
    run("cc", DIGITS / "classify.c", "-o", tmp_path / "classify", *flags.split())
    assert_works(tmp_path / "classify", trained, package != "mxnet")


@pytest.mark.skipif(not shutil.which("c++"), reason="c++ is not installed")
def test_cpp_through_cmake(prefix, trained, tmp_path):
    run("cmake", "-S", DIGITS, "-B", tmp_path, f"-DCMAKE_PREFIX_PATH={prefix}")
    run("cmake", "--build", tmp_path)
    assert_works(tmp_path / "classify", trained, False)
    assert_works(tmp_path / "classify-static", trained, True)


def test_scala(trained, tmp_path):
    assert AGREED in run_scala(DIGITS / "Classify.scala", tmp_path, trained)


def test_julia(trained):
    assert AGREED in run_julia(DIGITS / "classify.jl", trained)


def assert_has_learned(output):
    right = re.search(r"(\d+) of 360 held-out digits are right", output)
    assert int(right[1]) / 360 >= 0.97, output


def test_scala_trains(trained, tmp_path):
    assert_has_learned(run_scala(DIGITS / "Train.scala", tmp_path, trained))


def test_julia_trains(trained):
    assert_has_learned(run_julia(DIGITS / "train.jl", trained))


@pytest.mark.long
def test_rust(trained):
    assert AGREED in run("cargo", "run", "--release", "--example", "classify", trained)
