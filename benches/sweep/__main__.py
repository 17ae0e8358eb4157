"""Prints each operator's milliseconds in mxrs, its ratio to MXNet's time, and its growth.

    MXNET_LIBRARY_PATH=$PWD/target/release/libmxnet.so PYTHONPATH=tests python -m benches.sweep

"Both" is the forward and the backward pass. Growth is the time for each element on ten times the
input, relative to that on the first; leaving the caches alone makes it 2 or 3.
"""

from __future__ import annotations

import argparse
import os
import re
import signal
import statistics
from pathlib import Path
from typing import Any

from samples import SAMPLES
from support import oracle, registry

from . import calls
from .calls import Call
from .realistic import REALISTIC

ELEMENTS, SAMPLES_TRIED = 2**19, 8
SLOWER_LIMIT, GROWTH_LIMIT = 2, 4


def realistic_call(name: str) -> Call | None:
    def of_operator(samples: list[Any]) -> list[Any]:
        return [sample for sample in samples if registry.metadata(sample.operator).name == name]

    def is_plain(sample: Any) -> bool:
        return all(not data.label.startswith(("given", "tied")) for data in sample.inputs[:1])

    for sample in of_operator(REALISTIC):
        return Call.of(sample)
    samples = sorted(of_operator(SAMPLES), key=is_plain, reverse=True)[:SAMPLES_TRIED]
    return next(filter(None, (calls.enlarged(Call.of(s), ELEMENTS) for s in samples)), None)


def seconds_in(original: Any, call: Call) -> Any:
    """Between its turns the process is stopped, or its idle threads would spin on our cores."""
    if original.worker:
        original.worker.send_signal(signal.SIGCONT)
    times = original(calls.seconds, call.portable())
    original.worker.send_signal(signal.SIGSTOP)
    return times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pattern", nargs="?", default="", help="for the operators' names")
    parser.add_argument("--no-growth", action="store_true")
    options = parser.parse_args()
    paths = [str(Path(__file__).resolve().parents[2]), os.environ.get("PYTHONPATH", "")]
    original = oracle.Oracle(PYTHONPATH=os.pathsep.join(paths))

    ratios, growths, left_out = {}, {}, []
    print(f"{'':44}", *(f"{title:>8}" for title in ("forward", "ratio", "both", "ratio", "growth")))
    for name in sorted(filter(re.compile(options.pattern).search, registry.operators())):
        if not (call := realistic_call(name)):
            left_out.append(name)
            continue
        ours, cells = calls.seconds(call), [""] * 5
        cells[0 : 2 * len(ours) : 2] = [f"{1e3 * time:.3f}" for time in ours]
        try:
            slower = [a / b for a, b in zip(ours, seconds_in(original, call))]
            cells[1 : 2 * len(slower) : 2] = [f"{ratio:.2f}" for ratio in slower]
            ratios[name] = max(slower)
        except oracle.WorkerFailed:
            cells[1] = "fails"
        if not options.no_growth and (larger := calls.ten_times(call)):
            growths[name] = calls.seconds(larger[0])[-1] / ours[-1] / larger[1]
            cells[4] = f"{growths[name]:.1f}"
        print(f"{name:44}", *(f"{cell:>8}" for cell in cells), "", str(call)[:90], flush=True)
    original.stop()

    print(f"\n{len(ratios)} compared, at a median of {statistics.median(ratios.values()):.2f}")
    print("Too slow:", *(f"{name} {x:.1f}" for name, x in ratios.items() if x > SLOWER_LIMIT))
    print("Growing:", *(f"{name} {x:.1f}" for name, x in growths.items() if x > GROWTH_LIMIT))
    print("Without a large call:", *left_out)


if __name__ == "__main__":
    main()
