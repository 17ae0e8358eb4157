"""The time and the peak memory of loops over sequences, beside the original library.

python -m benches.loops
"""

from __future__ import annotations

import argparse
import os
import resource
import subprocess
import sys
import time
from functools import partial
from typing import Any, Callable, Sequence

import numpy as np

from . import libraries


def train_bilstm(mx: Any, lengths: Sequence[int]) -> None:
    net = mx.gluon.rnn.LSTM(64, 2, input_size=32, bidirectional=True)
    net.initialize()
    trainer = mx.gluon.Trainer(net.collect_params(), "sgd", {"learning_rate": 1e-4})
    for length in lengths:
        with mx.autograd.record():
            loss = net(mx.nd.ones((length, 4, 32))).square().mean()
        loss.backward()
        trainer.step(1)
        loss.wait_to_read()


def train_cell_in_foreach(mx: Any) -> None:
    cell, rows = mx.gluon.rnn.LSTMCell(128, input_size=64), mx.sym.var("rows", dtype="float32")
    cell.initialize()
    states = [mx.sym.zeros((16, 128)) for _ in range(2)]
    outputs = mx.sym.contrib.foreach(cell, rows, states)[0]
    net = mx.gluon.SymbolBlock(outputs, rows, cell.collect_params())
    for length in range(100, 130):
        with mx.autograd.record():
            y = net(mx.nd.ones((length, 16, 64)))
        y.backward()


def count_in_while_loop(mx: Any) -> None:
    last = mx.sym.contrib.while_loop(
        lambda x: x < 10000, lambda x: ([], [x + 1]), [mx.sym.var("x")], max_iterations=20000
    )[1]
    planned = mx.nd.CachedOp(last[0])
    for _ in range(5):
        planned(mx.nd.zeros(1)).wait_to_read()


JOBS: dict[str, Callable[[Any], None]] = {
    "BiLSTM training, 300 batches of 100 to 400 steps": partial(
        train_bilstm, lengths=np.random.RandomState(0).randint(100, 401, 300).tolist()
    ),
    "BiLSTM training, 3 batches of 2,000 steps": partial(train_bilstm, lengths=[2000] * 3),
    "BiLSTM training, 3 batches of 20,000 steps": partial(train_bilstm, lengths=[20000] * 3),
    "An LSTM cell in foreach, training on 30 lengths": train_cell_in_foreach,
    "while_loop, 5 times 10,000 steps": count_in_while_loop,
}


def measure(job: str) -> None:
    """Prints the seconds, and the megabytes that the job adds to the process's peak."""
    import mxnet as mx

    def peak() -> float:
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024

    mx.nd.ones(1).wait_to_read()
    before, start = peak(), time.perf_counter()
    JOBS[job](mx)
    mx.nd.waitall()
    print(f"{time.perf_counter() - start:.3g} s, {peak() - before:.0f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    libraries.add_argument(parser)
    builds = {"mxrs": parser.parse_args().library, "MXNet": libraries.original()}
    for job in JOBS:
        print(job)
        command = [sys.executable, "-c", f"from benches.loops import measure; measure({job!r})"]
        for name, library in builds.items():
            print(f"  {name}: ", end="", flush=True)
            subprocess.run(
                command, env={**os.environ, "MXNET_LIBRARY_PATH": str(library)}, check=True
            )


if __name__ == "__main__":
    main()
