"""One side of one job, in a process of its own, since a process loads only one libmxnet.so.

It warms up and saves its results. Then it answers each line of input with a time in milliseconds.
"""

from __future__ import annotations

import importlib
import os
import sys
import time

import numpy as np

from .jobs import JOBS, Runner

ROUND_SECONDS = 0.25


def seconds_each(runner: Runner, steps: int) -> float:
    start = time.perf_counter()
    for _ in range(steps):
        runner.step()
    runner.wait()
    return (time.perf_counter() - start) / steps


def serve(module: str, side: str, device: str, job: str, results: str) -> None:
    answers = os.fdopen(os.dup(sys.stdout.fileno()), "w", buffering=1)
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    runner = importlib.import_module(f".{module}", __package__).prepare(
        side, device, JOBS[device][job]
    )
    if runner.results:
        np.save(results, np.concatenate([part.ravel() for part in runner.results]))
    print("ready", file=answers)
    steps = 0
    for _ in sys.stdin:
        if not steps:
            seconds_each(runner, 4 if device == "gpu" else 2)
            steps = max(1, round(ROUND_SECONDS / seconds_each(runner, 1)))
        # The first step after another side's turn finds the caches cold and its threads asleep.
        seconds_each(runner, 1)
        print(1e3 * seconds_each(runner, steps), file=answers)


if __name__ == "__main__":
    serve(*sys.argv[1:])
