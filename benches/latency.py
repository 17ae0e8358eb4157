"""Times what a steady loop hides: starting up, and shapes that change on every call.

python -m benches.latency cpu
"""

from __future__ import annotations

import argparse
import os
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import Any, Callable, Iterable

import numpy as np
from numpy.typing import NDArray

from . import libraries
from .race.jobs import STATE, WIDTH

LENGTHS = range(8, 129)
# The passes take minutes, in which a shared machine's speed drifts. This length corrects for that.
YARDSTICK = 7
# The calls with one length after which it has its plan for good, and on a GPU its CUDA graphs.
SETTLED_AFTER = 5
FIRST_RESULT = """
import time
from benches.race.gluon_side import MODELS, mx
start, context = time.perf_counter(), mx.Context("{device}")
net = MODELS["resnet50"]()
net.initialize(ctx=context)
net.hybridize()
net(mx.nd.ones((1, 3, 224, 224), context)).wait_to_read()
print(time.perf_counter() - start)
"""
IMPORT = """
import time
from benches.race.jobs import np
for alias in (bool, int, float, object):
    vars(np).setdefault(alias.__name__, alias)
start = time.perf_counter()
import mxnet
print(time.perf_counter() - start)
"""


def in_turns(code: str, builds: dict[str, Path], rounds: int) -> str:
    """The median of what the code prints, in a new process each time, with each library."""

    def seconds(library: Path) -> float:
        environment = {**os.environ, "MXNET_LIBRARY_PATH": str(library)}
        command = [sys.executable, "-W", "ignore", "-c", code]
        return float(subprocess.check_output(command, env=environment))

    times = [[seconds(library) for library in builds.values()] for _ in range(rounds + 1)][1:]
    medians = map(statistics.median, zip(*times))
    return ", ".join(f"{name} {median:.2f} s" for name, median in zip(builds, medians))


def changing_lengths(name: str, step: Callable[[int], Any]) -> None:
    """Compares passes over all lengths in random order with calls that repeat the last length."""

    def seconds(length: int) -> float:
        start = time.perf_counter()
        step(length).wait_to_read()
        return time.perf_counter() - start

    def total(lengths: Iterable[int], calls: int) -> NDArray[np.float64]:
        """Of each length's last call, and of a call after it that shows the machine's speed."""
        pairs = [([seconds(n) for _ in range(calls)][-1], seconds(YARDSTICK)) for n in lengths]
        return np.asarray(np.sum(pairs, axis=0))

    random = np.random.RandomState(0)
    total([YARDSTICK], SETTLED_AFTER)
    passes = [total(random.permutation(LENGTHS), 1) for _ in range(SETTLED_AFTER + 1)]
    fixed = total(LENGTHS, SETTLED_AFTER + 1)
    ratios = ", ".join(f"{np.divide(*(each / fixed)):.2f}" for each in passes)
    milliseconds = 1e3 * fixed[0] / len(LENGTHS)
    print(f"{name}, each pass over {len(LENGTHS)} lengths: {ratios} times {milliseconds:.3g} ms")


def sequences(device: str) -> None:
    from .race.gluon_side import MODELS, Shared, mx  # type: ignore[attr-defined]

    context, batch = mx.Context(device), 32 if device == "gpu" else 1
    encoder, lstm = MODELS["encoder"](), MODELS["lstm"]()
    for net in (encoder, lstm):
        net.initialize(Shared(), context)
        net.hybridize()

    def train(length: int) -> Any:
        with mx.autograd.record():
            loss = lstm(mx.nd.ones((length, max(batch, 16), STATE), context)).square().mean()
        loss.backward()
        return next(iter(lstm.collect_params().values())).grad()

    changing_lengths("Encoder", lambda n: encoder(mx.nd.ones((batch, n, WIDTH), context)))
    changing_lengths("LSTM training", train)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("device", choices=["cpu", "gpu"])
    parser.add_argument("--rounds", type=int, default=5)
    libraries.add_argument(parser)
    options = parser.parse_args()
    builds = {"mxrs": options.library}
    if options.device == "cpu":
        builds["MXNet"] = libraries.original()
    print("import mxnet:", in_turns(IMPORT, builds, options.rounds))
    first_result = FIRST_RESULT.format(device=options.device)
    print(
        "Building ResNet-50, to its first result:", in_turns(first_result, builds, options.rounds)
    )
    os.environ["MXNET_LIBRARY_PATH"] = str(options.library)
    sequences(options.device)


if __name__ == "__main__":
    main()
