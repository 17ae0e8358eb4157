"""What must hold on each emulated platform."""

import pytest

from support.harness import CASES, assert_same, on_every_route
from support.programs import ROOT

C_TESTS = sorted([*ROOT.glob("ctests/*.c"), *ROOT.glob("ctests/*.cc")])
# These are about fork, file descriptors and signals.
NEED_UNIX = {"shared.c", "writing.c"}


@pytest.fixture(scope="module")
def worker(platform):
    worker = platform.worker()
    yield worker
    worker.stop()


@pytest.mark.parametrize("source", C_TESTS, ids=lambda path: path.name)
def test_c_program(source, platform, tmp_path):
    if platform.home == "python-windows" and source.name in NEED_UNIX:
        pytest.skip("it needs Unix")
    platform.run(platform.compile(source, tmp_path), cwd=tmp_path)


def test_the_wheel_reports_its_fast_path_and_simd(platform):
    report = platform.run(platform.python, "-m", "mxrs")
    assert f"Library: {platform.library}" in report
    assert "Fast path: on" in report
    assert ("NEON" in report) == (platform.home == "python-arm")


@pytest.mark.parametrize("case", CASES, ids=str)
def test_sample_agrees_with_this_machine(case, worker):
    for got, want in zip(worker(on_every_route, case), on_every_route(case)):
        assert_same(case, got, want)
