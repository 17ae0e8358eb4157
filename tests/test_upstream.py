"""The quick part of MXNet's own tests, when its source is at hand."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from support.frontend import LIBRARY
from support.published import SHARED

RUNNER = SHARED / "upstream-suite/run.py"
SOURCE = Path(os.environ.get("MXNET_SOURCE", SHARED.with_name("mxnet")))

FILES = """
    attr autograd base contrib_control_flow exc_handling executor gluon gluon_data
    gluon_data_vision gluon_rnn gluon_trainer higher_order_grad image infer_shape infer_type init
    io kvstore loss metric module ndarray optimizer predictor profiler random recordio rnn
    sparse_ndarray sparse_operator symbol thread_local
"""

# It expects the second derivative with the wrong sign.
FAILING = {"test_arcsinh"}


@pytest.mark.long
@pytest.mark.skipif(not RUNNER.is_file(), reason="../shared/upstream-suite is absent")
@pytest.mark.skipif(not (SOURCE / "tests").is_dir(), reason="MXNET_SOURCE has no tests folder")
@pytest.mark.skipif(sys.version_info < (3, 10), reason="the runner needs Python 3.10")
@pytest.mark.skipif(np.__version__ >= "2", reason="a few of them need NumPy 1 themselves")
@pytest.mark.parametrize("file", FILES.split())
def test_upstream(file, tmp_path):
    report = tmp_path / "report.tsv"
    command = [sys.executable, RUNNER, "--tests", SOURCE / "tests", "--lib", LIBRARY]
    subprocess.run([*command, "--under", "1", "--out", report, f"test_{file}"])
    rows = [line.split("\t") for line in report.read_text().splitlines()]
    assert rows
    assert {test for _, test, outcome, *_ in rows if outcome != "passed"} <= FAILING
