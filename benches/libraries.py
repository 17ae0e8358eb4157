"""The two builds of libmxnet.so that the benchmarks compare."""

from __future__ import annotations

import argparse
from importlib.util import find_spec
from pathlib import Path


def add_argument(parser: argparse.ArgumentParser) -> None:
    built = Path(__file__).resolve().parents[1] / "target/release/libmxnet.so"
    parser.add_argument("--library", type=lambda path: Path(path).resolve(True), default=str(built))


def original() -> Path:
    frontend = find_spec("mxnet")
    assert frontend and frontend.origin, "install mxnet==1.9.1"
    return Path(frontend.origin).with_name("libmxnet.so")
