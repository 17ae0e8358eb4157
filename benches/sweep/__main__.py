"""Prints each operator's milliseconds in mxrs, their ratios to each peer's, and their growth.

    MXNET_LIBRARY_PATH=$PWD/target/release/libmxnet.so PYTHONPATH=tests python -m benches.sweep

An operator has a small call and a large one, and some have more with long and short axes. "Both" is
the forward and the backward pass. Growth is the time for each element on ten times the input,
relative to that on the first; leaving the caches alone makes it 2 or 3.
"""

from __future__ import annotations

import argparse
import contextlib
import re
import statistics
from typing import Any

from samples import SAMPLES
from support import registry
from support.frontend import mx

from . import calls
from .calls import Call
from .peers import Original, PyTorch
from .realistic import REALISTIC
from .shapes import SHAPES

ELEMENTS, SAMPLES_TRIED = 2**19, 8
SLOWER_LIMIT, GROWTH_LIMIT = 1.5, 4
KINDS = ["small", "large", "axes"]


def calls_of(name: str, kind: str) -> list[Call]:
    def of_operator(samples: list[Any]) -> list[Any]:
        return [sample for sample in samples if registry.metadata(sample.operator).name == name]

    def is_plain(sample: Any) -> bool:
        return all(not data.label.startswith(("given", "tied")) for data in sample.inputs[:1])

    if kind == "axes":
        return [Call.of(sample) for sample in of_operator(SHAPES)]
    if kind == "large" and (realistic := of_operator(REALISTIC)):
        return [Call.of(realistic[0])]
    for sample in sorted(of_operator(SAMPLES), key=is_plain, reverse=True)[:SAMPLES_TRIED]:
        call = Call.of(sample)
        if found := calls.enlarged(call, ELEMENTS) if kind == "large" else call.elements() and call:
            return [found]
    return []


def in_turns(sides: list[Any], call: Call, rounds: int) -> list[list[float]]:
    """Each side's least times."""
    turns = [[side.seconds(call) for side in sides] for _ in range(rounds)]
    return [[min(times) for times in zip(*side)] for side in zip(*turns)]


def sweep(names: list[str], kind: str, peers: list[Any], options: argparse.Namespace) -> None:
    def show(name: str, cells: list[str], call: str) -> None:
        print(f"{name:44}", *(f"{cell:>8}" for cell in cells), "", call, flush=True)

    titles = [peer.name for peer in peers]
    show(f"\n{kind} calls".ljust(45), ["forward", *titles, "both", *titles, "growth"], "")
    ratios: dict[str, list[float]] = {title: [] for title in titles}
    slow, growing, left_out = [], [], []
    for name in names:
        found = calls_of(name, kind)
        left_out += [name] * (not found)
        for call in found:
            ours, *theirs = in_turns([calls, *peers], call, options.rounds)
            slower = [[a / b for a, b in zip(ours, times)] for times in theirs]
            columns = [[f"{1e3 * time:.3f}" for time in ours]]
            columns += [[f"{ratio:.2f}" for ratio in passes] for passes in slower]
            cells = [[*column, "", ""][at] for at in (0, 1) for column in columns]
            for title, passes in zip(titles, slower):
                ratios[title] += [max(passes)] if passes else []
            if (worst := max(sum(slower, [0.0]))) > SLOWER_LIMIT:
                slow.append(f"{name} {worst:.1f}")
            growth = 0.0
            if kind == "large" and not options.no_growth and (larger := calls.ten_times(call)):
                growth = calls.seconds(larger[0])[-1] / ours[-1] / larger[1]
                growing += [f"{name} {growth:.1f}"] * (growth > GROWTH_LIMIT)
            show(name, [*cells, f"{growth:.1f}" if growth else ""], str(call)[:90])

    for title, all_ratios in ratios.items():
        if all_ratios:
            median, over = statistics.median(all_ratios), sum(x > SLOWER_LIMIT for x in all_ratios)
            print(f"{len(all_ratios)} compared with {title}: median {median:.2f}, {over} too slow")
    print("Too slow:", *slow)
    if kind == "large":
        print("Growing:", *growing)
        print("Without a large call:", *left_out)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pattern", nargs="?", default="", help="for the operators' names")
    parser.add_argument("--device", choices=["cpu", "gpu"], default="cpu")
    parser.add_argument("--peers", help="a Python that has PyTorch")
    parser.add_argument("--calls", nargs="+", choices=KINDS, default=KINDS)
    parser.add_argument("--rounds", type=int, default=1, help="how many turns each side has")
    parser.add_argument("--no-original", action="store_true")
    parser.add_argument("--no-growth", action="store_true")
    options = parser.parse_args()
    names = sorted(filter(re.compile(options.pattern).search, registry.operators()))

    with mx.Context(options.device), contextlib.ExitStack() as stack:
        # The original's wheel has no GPU kernels.
        peers: list[Any] = [] if options.device == "gpu" or options.no_original else [Original()]
        peers += [PyTorch(options.peers, options.device)] if options.peers else []
        for peer in peers:
            stack.callback(peer.stop)
        for kind in options.calls:
            sweep(names, kind, peers, options)


if __name__ == "__main__":
    main()
