"""How each side of the sweep times a call."""

from __future__ import annotations

import time
from typing import Any, Callable


def least_seconds(step: Callable[[], Any], wait: Callable[[], Any], calls: int = 1) -> float:
    """After one round to warm up. Other work on the machine only ever adds time."""
    times: list[float] = []
    while len(times) < 3 or (len(times) < 30 and sum(times[1:]) * calls < 0.04):
        start = time.perf_counter()
        for _ in range(calls):
            step()
            wait()
        times.append((time.perf_counter() - start) / calls)
    return min(times[1:])
