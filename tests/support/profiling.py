"""Running the profiler, and reading what it saved."""

import json
from contextlib import contextmanager
from typing import NamedTuple

from support.frontend import mx


class Slice(NamedTuple):
    name: str
    track: str
    lane: int
    start: float  # microseconds
    duration: float
    args: dict


class Profile:
    def __init__(self, path):
        self.path, self.totals = path, None

    @property
    def events(self):
        return json.loads(self.path.read_text())["traceEvents"]

    @property
    def operators(self):
        return self.totals["Time"]["operator"]

    def slices(self, name=None):
        events = self.events
        tracks = {it["pid"]: it["args"]["name"] for it in events if it["name"] == "process_name"}
        return [
            Slice(it["name"], tracks[it["pid"]], it["tid"], it["ts"], it["dur"], it["args"])
            for it in events
            if it["ph"] == "X" and name in (None, it["name"])
        ]


@contextmanager
def profiled(path, **settings):
    """Gives a Profile, which can be read once the block has ended."""
    profile = Profile(path)
    mx.profiler.set_config(filename=str(path), aggregate_stats=True, **settings)
    mx.profiler.set_state("run")
    try:
        yield profile
    finally:
        mx.profiler.dump()
        profile.totals = json.loads(mx.profiler.dumps(reset=True, format="json"))
