"""Seeded programs with shared subgraphs, aliased arrays and several backward passes.

MXRS_PROGRAMS says how many.
"""

import os

import numpy as np
import pytest

from support.oracle import original
from support.tapes import REFUSED, Reference, generate, outcomes

PROGRAMS = int(os.environ.get("MXRS_PROGRAMS", 1000))
PARTS = [range(first, min(first + 250, PROGRAMS)) for first in range(0, PROGRAMS, 250)]


def is_refused(outcome):
    return isinstance(outcome, str) and outcome == REFUSED


def agree(got, want):
    if is_refused(got) or is_refused(want):
        return is_refused(got) and is_refused(want)
    return np.allclose(got, want, rtol=0, atol=2e-5 * max(1, np.abs(want).max()))


@pytest.mark.parametrize("seeds", PARTS, ids=str)
def test_gradients_are_those_of_float64(seeds, device):
    programs = list(map(generate, seeds))
    expected = outcomes(programs, Reference)
    for program, got, want in zip(programs, outcomes(programs), expected):
        assert all(map(agree, got, want)), f"{program}\n{got}\n{want}"
    refusals = [is_refused(outcome) for passes in expected for outcome in passes]
    assert 0.05 < np.mean(refusals) < 0.4


@pytest.mark.original
@pytest.mark.parametrize("seeds", PARTS, ids=str)
def test_gradients_are_the_originals(seeds):
    """In the original a constant joins the graph that reads it, so a few passes that only one
    of the two refuses are left out, with the rest of their programs."""
    programs, compared, left_out = [generate(seed, is_plain=True) for seed in seeds], 0, 0
    for program, ours, theirs in zip(programs, outcomes(programs), original(outcomes, programs)):
        for got, want in zip(ours, theirs):
            if is_refused(want) != is_refused(got):
                left_out += 1
                break
            assert agree(got, want), f"{program}\n{ours}\n{theirs}"
            compared += 1
    assert compared > 2 * len(seeds) > 8 * left_out
