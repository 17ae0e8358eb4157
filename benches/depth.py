"""How the time of each stage grows with the depth of a graph: `python -m benches.depth`."""

from __future__ import annotations

import sys
import time
from typing import Iterator

from support import deep


def seconds(kind: str, depth: int) -> Iterator[tuple[str, float]]:
    start = time.perf_counter()
    for stage in deep.stages(kind, depth):
        yield stage, time.perf_counter() - start
        start = time.perf_counter()


def main() -> None:
    depth, *kinds = sys.argv[1:] or ["100000"]
    print("Seconds at full depth, and how many times those at a tenth of it")
    for kind in kinds or deep.LAYERS:
        pairs = zip(dict(seconds(kind, int(depth) // 10)).values(), seconds(kind, int(depth)))
        cells = [f"{stage} {long:.2f} ({long / short:.0f})" for short, (stage, long) in pairs]
        print(f"{kind}: {', '.join(cells)}", flush=True)


if __name__ == "__main__":
    main()
