"""Prints each job's median time on every side, and how many times faster mxrs is than the best.

python -m benches.race cpu --peers PYTHON_WITH_TORCH
"""

from __future__ import annotations

import argparse
import os
import signal
import statistics
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from .. import libraries
from .jobs import JOBS, Job

SIDES = {
    "cpu": ["mxrs", "mxnet", "mxnet-onednn", "torch", "onnxruntime", "openvino"],
    "gpu": ["mxrs", "torch", "torch-compile"],
}
# Not hybridized, with each primitive a kernel of its own. It is checked against, and not timed.
UNOPTIMISED = {"MXNET_USE_FUSION": "0", "MXRS_CPU_WINOGRAD": "0"}


class Worker:
    def __init__(self, side: str, job: str, options: argparse.Namespace, folder: str) -> None:
        environment, python, module = dict(os.environ), sys.executable, "gluon_side"
        if side.startswith(("torch", "onnx", "openvino")):
            python, module = options.peers, "torch_side"
            environment.pop("PYTHONPATH", None)
        is_original = side.startswith("mxnet")
        library = libraries.original() if is_original else options.library
        environment.update(UNOPTIMISED if side == "unoptimised" else {})
        environment.update(MXNET_LIBRARY_PATH=str(library), MXNET_SUBGRAPH_VERBOSE="0")
        self.side, self.results = side, Path(folder, f"{side}.npy")
        arguments = [module, side, options.device, job, str(self.results)]
        self.process = subprocess.Popen(
            [python, "-W", "ignore", "-m", f"{__package__}.worker", *arguments],
            cwd=Path(__file__).resolve().parents[2],
            env=environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )

    def answer(self) -> str:
        assert self.process.stdout
        return self.process.stdout.readline() or sys.exit(f"{self.side} failed")

    def milliseconds(self) -> float:
        """Between its turns it is stopped, or its idle threads would spin on the others' cores."""
        self.process.send_signal(signal.SIGCONT)
        print(file=self.process.stdin, flush=True)
        answer = self.answer()
        self.process.send_signal(signal.SIGSTOP)
        return float(answer)


def runs(side: str, job: Job) -> bool:
    is_inference = not job.trains and job.model != "pointwise"
    if side in ("mxnet-onednn", "onnxruntime", "openvino") and not is_inference:
        return False
    return side in job.sides or not job.sides


def gpu_megabytes() -> int:
    query = ["nvidia-smi", "--query-gpu=memory.used", "--format=csv,noheader,nounits"]
    return sum(map(int, subprocess.check_output(query).split()))


class Outcome(NamedTuple):
    milliseconds: dict[str, float]
    # Of mxrs's results, and of MXNet's, from the unoptimised ones.
    errors: list[Any]
    # What each side holds of the GPU once it is warm. Their pools keep the most that they needed.
    megabytes: dict[str, int]


def race(name: str, options: argparse.Namespace) -> Outcome:
    job = JOBS[options.device][name]
    sides = [side for side in options.sides if runs(side, job)]
    weighs, megabytes = options.device == "gpu" and job.trains, {}
    with tempfile.TemporaryDirectory() as folder, ExitStack() as running:
        workers = {}
        for side in ["unoptimised", *sides]:
            before = gpu_megabytes() if weighs else 0
            workers[side] = Worker(side, name, options, folder)
            running.enter_context(workers[side].process)
            running.callback(workers[side].process.send_signal, signal.SIGCONT)
            workers[side].answer()
            if side == "unoptimised":
                workers[side].process.communicate()
            elif weighs:
                workers[side].milliseconds()
                megabytes[side] = gpu_megabytes() - before
        rounds = [[workers[side].milliseconds() for side in sides] for _ in range(options.rounds)]
        checked = [workers[side].results for side in ("mxrs", "mxnet") if side in sides]
        plain = np.load(workers["unoptimised"].results).astype(float)
        errors = [np.linalg.norm(np.load(path) - plain) / np.linalg.norm(plain) for path in checked]
    times = {side: statistics.median(column) for side, column in zip(sides, zip(*rounds))}
    return Outcome(times, errors, megabytes)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("device", choices=JOBS)
    parser.add_argument("jobs", nargs="*")
    parser.add_argument("--sides", nargs="+", help="the peers to run; by default, all")
    parser.add_argument("--peers", default=sys.executable, help="a Python that has PyTorch")
    parser.add_argument("--rounds", type=int, default=7)
    libraries.add_argument(parser)
    options = parser.parse_intermixed_args()
    wanted = ["mxrs", *(options.sides or SIDES[options.device])]
    options.sides = [side for side in SIDES[options.device] if side in wanted]

    titles = [*options.sides, "ratio", "target", "error", "MXNet's error"]
    print(f"{'milliseconds':20}", *(f"{title:>13}" for title in titles))
    for name in options.jobs or JOBS[options.device]:
        times, errors, megabytes = race(name, options)
        cells = [f"{times[side]:.4g}" if side in times else "" for side in options.sides]
        ours = times.pop("mxrs")
        cells.append(f"{min(times.values()) / ours:.2f}" if times else "")
        cells += [f"{JOBS[options.device][name].target:g}", *(f"{error:.0e}" for error in errors)]
        print(f"{name:20}", *(f"{cell:>13}" for cell in cells), flush=True)
        if megabytes:
            print(f"{'  megabytes':20}", *(f"{size:13}" for size in megabytes.values()))


if __name__ == "__main__":
    main()
