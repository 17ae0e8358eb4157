"""Chooses the library under test, and skips what this machine cannot run."""

import gc
import os
import runpy
from collections import Counter
from pathlib import Path

import pytest

BUILT = Path(__file__).resolve().parents[1] / "target/release/libmxnet.so"
SITE = Path(__file__).resolve().parent / "support/site"

# These must be set before the frontend is imported.
os.environ["MXNET_LIBRARY_PATH"] = os.path.abspath(os.environ.get("MXNET_LIBRARY_PATH", BUILT))
# With TF32 a GPU's results could not be held to the CPU's. test_gpu_tf32.py tests the default.
os.environ["NVIDIA_TF32_OVERRIDE"] = "0"
# Each pass of the compiler is then checked.
os.environ["MXRS_VERIFY_IR"] = "1"
# Or the idle threads of NumPy and the original spin on the cores that other tests need.
os.environ.update(OPENBLAS_NUM_THREADS="1", OMP_WAIT_POLICY="passive")
# The checkout's package adapts the frontend, here and in the programs that tests start.
os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [str(SITE), os.environ.get("PYTHONPATH")]))
runpy.run_path(str(SITE / "sitecustomize.py"))

from support import mocks, oracle  # noqa: E402
from support.frontend import LIBRARY, mx  # noqa: E402

assert LIBRARY != oracle.ORIGINAL, "MXNET_LIBRARY_PATH names the original library"


def pytest_report_header():
    return f"library: {LIBRARY}"


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items):
    """The GPU's tests are tens of thousands, so one of each file's stands for the rest."""
    if not mx.context.num_gpus():
        needing = [item for item in items if item.get_closest_marker("gpu")]
        counts = Counter(item.path for item in needing)
        left_out = set(needing)
        for path, item in {item.path: item for item in needing}.items():
            item.add_marker(
                pytest.mark.skip(reason=f"no GPU, for {counts[path]} tests of the file")
            )
            left_out.remove(item)
        items[:] = [item for item in items if item not in left_out]
    if reason := oracle.why_absent():
        for item in filter(lambda item: item.get_closest_marker("original"), items):
            item.add_marker(pytest.mark.skip(reason=reason))
    # Or each collection of garbage would walk over every test.
    gc.freeze()


def pytest_terminal_summary(terminalreporter):
    """Prints what tests measured with `record_property`."""
    for report in terminalreporter.getreports("passed") + terminalreporter.getreports("failed"):
        for name, value in report.user_properties:
            terminalreporter.line(f"{report.head_line}: {name} {value}")


def pytest_sessionfinish():
    oracle.original.stop()
    oracle.original_as_shipped.stop()


@pytest.fixture(params=["cpu", pytest.param("gpu", marks=pytest.mark.gpu)])
def device(request):
    """Runs a test once per device, with that device as the default."""
    with mx.Context(request.param) as context:
        yield context


@pytest.fixture(scope="session")
def mock_machine(tmp_path_factory):
    return mocks.Machine(tmp_path_factory.mktemp("mocks"))


@pytest.fixture
def schedules(monkeypatch, capfd):
    """Gives the text of each schedule that a call of a function makes."""

    def of(function):
        capfd.readouterr()
        with monkeypatch.context() as patch:
            patch.setenv("MXRS_DUMP_IR", "1")
            function()
        dumps = capfd.readouterr().err.split("mxrs: after ")
        return [text for text in dumps if text.startswith("scheduling")]

    return of
