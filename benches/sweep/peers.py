"""The libraries that mxrs is timed against, each in a process of its own.

Between its turns a peer is stopped, or its idle threads would spin on our cores.
"""

from __future__ import annotations

import io
import os
import pickle
import signal
import subprocess
from pathlib import Path
from typing import Any

import numpy as np

from support import oracle, registry

from . import calls
from .calls import Call

ROOT = Path(__file__).resolve().parents[2]


class Original:
    name = "MXNet"

    def __init__(self) -> None:
        paths = [str(ROOT), os.environ.get("PYTHONPATH", "")]
        self.oracle = oracle.Oracle(PYTHONPATH=os.pathsep.join(paths))

    def seconds(self, call: Call) -> list[float]:
        """As `calls.seconds`, or no times if the call fails."""
        if self.oracle.worker:
            self.oracle.worker.send_signal(signal.SIGCONT)
        try:
            return list(self.oracle(calls.seconds, call.portable()))
        except oracle.WorkerFailed:
            return []
        finally:
            if self.oracle.worker:
                self.oracle.worker.send_signal(signal.SIGSTOP)

    def stop(self) -> None:
        self.oracle.stop()


class PyTorch:
    name = "PyTorch"

    def __init__(self, python: str, device: str) -> None:
        self.command = [python, "-m", f"{__package__}.torch_side", device]
        self.start()

    def start(self) -> None:
        self.worker: Any = subprocess.Popen(
            self.command,
            env={**os.environ, "PYTHONPATH": str(ROOT)},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        self.operators = set(pickle.load(self.worker.stdout))

    def seconds(self, call: Call) -> list[float]:
        """As `calls.seconds`, or no times if PyTorch has no such call."""
        name = registry.metadata(call.sample.operator).name
        if name not in self.operators:
            return []
        files = [saved(array) for array in [*call.arrays, call.result()]]
        self.worker.send_signal(signal.SIGCONT)
        oracle.send((name, files, call.parameters, call.differentiated()), self.worker.stdin)
        try:
            times: list[float] = pickle.load(self.worker.stdout)
        except EOFError:
            # On a GPU, an index out of range ends PyTorch's process.
            self.stop()
            self.start()
            times = []
        self.worker.send_signal(signal.SIGSTOP)
        return times

    def stop(self) -> None:
        with self.worker:
            self.worker.kill()


def saved(array: Any) -> bytes:
    """Pickled arrays do not pass between NumPy's versions."""
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()
