"""On the CPU, long attention is computed a block of queries at a time, however it is spelled."""

import numpy as np
import pytest

from support.attention import (
    DEPTH,
    SPELLINGS,
    along_the_queries,
    as_symbol,
    inputs,
    plain,
    with_weights_read_twice,
)
from support.compare import assert_close, error_relative_to_largest
from support.frontend import mx, nd
from support.oracle import in_new_process
from support.processes import resident


def check(function):
    want = function(nd, inputs("float64")).asnumpy()
    assert error_relative_to_largest(as_symbol(function, inputs()).asnumpy(), want) < 1e-5


@pytest.mark.parametrize("function", [*SPELLINGS, along_the_queries, with_weights_read_twice])
def test_values(function, schedules):
    assert any("loop" in it for it in schedules(lambda: check(function))) == (function in SPELLINGS)


def check_all():
    for function in SPELLINGS:
        check(function)


@pytest.mark.parametrize("threads", ["1", "5", "16"])
def test_other_numbers_of_threads(threads):
    """They take whole matrices, or blocks, or parts of a block's kernels."""
    in_new_process(check_all, OMP_NUM_THREADS=threads)


def test_float16():
    got, want = as_symbol(plain, inputs("float16")), plain(nd, inputs("float64"))
    assert error_relative_to_largest(got.asnumpy(), want.asnumpy()) < 3e-3


def test_nan_stays_in_its_row():
    x = inputs()
    x["q"][0, 0, 0] = np.nan
    spoiled = np.isnan(as_symbol(plain, x).asnumpy())
    assert spoiled[0, 0].all() and spoiled.sum() == DEPTH


@pytest.mark.parametrize("keys", [43691, 65536, 65537])
def test_many_keys(keys):
    x = {"q": nd.ones((1, 48, 4)), "k": nd.ones((1, keys, 4)), "v": nd.ones((1, keys, 4))}
    assert_close(as_symbol(plain, x), np.ones((1, 48, 4)), tolerance=1e-3)


def test_few_queries_leave_the_keys_where_they_are(schedules):
    x = {"q": nd.ones((300, 4, 8)), "k": nd.ones((300, 999, 8)), "v": nd.ones((300, 999, 8))}
    (schedule,) = schedules(lambda: as_symbol(plain, x))
    assert "loop" not in schedule


def growth_of_a_loop():
    body = lambda x, _: (mx.sym.sort(mx.sym.dot(x, x, transpose_b=True)).sum(), [])  # noqa: E731
    loop = nd.CachedOp(mx.sym.contrib.foreach(body, mx.sym.var("x"), [])[0])
    before = resident("VmHWM")
    assert_close(loop(nd.ones((16, 1500, 2))), np.full((16, 1), 2 * 1500**2))
    return resident("VmHWM") - before


def test_threads_do_not_each_hold_a_large_step():
    assert in_new_process(growth_of_a_loop, OMP_NUM_THREADS="16") < 150


def growth_at(length):
    x = {name: nd.ones((2, length, DEPTH)) for name in "qkv"}
    before = resident("VmHWM")
    assert_close(as_symbol(plain, x), np.ones((2, length, DEPTH)))
    return resident("VmHWM") - before


def test_memory_is_linear_in_the_length():
    """All the scores would take 2 GB."""
    assert in_new_process(growth_at, 16384, OMP_NUM_THREADS="2") < 64
