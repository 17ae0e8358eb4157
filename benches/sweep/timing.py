"""How each side of the sweep times a call."""

from __future__ import annotations

import time
from typing import Any, Callable


def least_seconds(step: Callable[[], Any], wait: Callable[[], Any], calls: int = 1) -> float:
    """Of several rounds, since a GPU tunes in the third, and other work only ever adds time."""
    times: list[float] = []
    while len(times) < 5 or (len(times) < 30 and sum(times[3:]) * calls < 0.04):
        start = time.perf_counter()
        for _ in range(calls):
            step()
            wait()
        times.append((time.perf_counter() - start) / calls)
    return min(times[1:])
