"""Chooses the library under test, and skips what this machine cannot run."""

import os
from pathlib import Path

import pytest

BUILT = Path(__file__).resolve().parents[1] / "target/release/libmxnet.so"

# These must be set before the frontend is imported.
os.environ["MXNET_LIBRARY_PATH"] = os.path.abspath(os.environ.get("MXNET_LIBRARY_PATH", BUILT))
os.environ["NVIDIA_TF32_OVERRIDE"] = "0"

from support import oracle  # noqa: E402
from support.frontend import LIBRARY, mx  # noqa: E402

assert LIBRARY != oracle.ORIGINAL, "MXNET_LIBRARY_PATH names the original library"


def pytest_report_header():
    return f"library: {LIBRARY}"


def pytest_collection_modifyitems(items):
    lacking = {}
    if not mx.context.num_gpus():
        lacking["gpu"] = pytest.mark.skip(reason="no GPU")
    if not oracle.ORIGINAL.exists():
        lacking["original"] = pytest.mark.skip(reason="the original library is not installed")
    for item in items:
        for need, skip in lacking.items():
            if item.get_closest_marker(need):
                item.add_marker(skip)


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
