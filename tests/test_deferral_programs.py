"""Seeded imperative programs give the same results with their calls deferred and without.

MXRS_PROGRAMS says how many.
"""

import os
import pickle
import subprocess
import sys
from functools import partial

import numpy as np
import pytest

from support.frontend import mx
from support.imperative import generate, outcome
from support.processes import command

PROGRAMS = int(os.environ.get("MXRS_PROGRAMS", 200))
PART = min(max(PROGRAMS // 2, 1), 2000)
PARTS = [range(first, min(first + PART, PROGRAMS)) for first in range(0, PROGRAMS, PART)]


def write_outcomes(seeds, device):
    with mx.Context(device):
        pickle.dump(list(map(outcome, seeds)), sys.stdout.buffer)


def outcomes(seeds, **variables):
    program = command(write_outcomes, seeds, mx.current_context().device_type)
    ended = subprocess.run(program, env={**os.environ, **variables}, capture_output=True)
    assert ended.returncode == 0 and b"one by one" not in ended.stderr, ended.stderr.decode()
    return pickle.loads(ended.stdout)


def agree(got, want):
    if isinstance(got, str) or isinstance(want, str):
        return got == want
    return np.allclose(got, want, rtol=0, atol=2e-5 * max(1, np.abs(want).max()))


@pytest.mark.parametrize("seeds", PARTS, ids=str)
def test_deferring_changes_only_the_rounding(seeds, device):
    deferred, direct = outcomes(seeds), outcomes(seeds, MXNET_ENGINE_TYPE="NaiveEngine")
    for seed, got, want in zip(seeds, deferred, direct):
        assert len(got) == len(want) and all(map(agree, got, want)), f"{seed}: {generate(seed)}"


def test_most_programs_get_plans_for_their_series(schedules, device):
    """Their single calls are planned in the first steps, so any later plan is a series'."""
    planned = 0
    for seed in range(20):
        device.empty_cache()
        outcome(seed, steps=2)
        planned += bool(schedules(partial(outcome, seed)))
    assert planned > 10
