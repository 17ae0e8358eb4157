"""When memory runs out a call fails, and once some is freed the library works again."""

import ctypes
import resource
from pathlib import Path

import pytest

from support import registry
from support.compare import assert_equal
from support.frontend import MXNetError, mx, nd
from support.processes import run_apart

LIB = registry.LIB


def leave_only(megabytes):
    nd.dot(nd.ones((256, 256)), nd.ones((256, 256))).wait_to_read()  # Starts the threads.
    mx.cpu().empty_cache()
    pages = int(Path("/proc/self/statm").read_text().split()[5])
    limit = pages * resource.getpagesize() + (megabytes << 20)
    resource.setrlimit(resource.RLIMIT_DATA, (limit, limit))


def fill_with(kind):
    """Python itself allocates nothing that lasts in this loop."""
    source, shape = nd.ones(4), (ctypes.c_uint * 1)(100)
    make, free = {
        "arrays": (lambda out: LIB.MXNDArrayCreate(shape, 1, 1, 0, 0, out), LIB.MXNDArrayFree),
        "views": (lambda out: LIB.MXNDArraySlice(source.handle, 0, 2, out), LIB.MXNDArrayFree),
        "symbols": (lambda out: LIB.MXSymbolCreateVariable(b"x" * 99, out), LIB.MXSymbolFree),
    }[kind]
    handles, count = (ctypes.c_void_p * 2_000_000)(), 0
    leave_only(20)
    while make(ctypes.byref(handles, 8 * count)) == 0:
        count += 1
    for at in range(count):
        assert free(ctypes.c_void_p(handles[at])) == 0
    assert count > 1000 and b"out of memory" in LIB.MXGetLastError()
    assert_equal(source + 1, [2] * 4)


@pytest.mark.parametrize("kind", ["arrays", "views", "symbols"])
def test_small_objects_fill_the_memory(kind):
    run_apart(fill_with, kind)


def outgrow_memory():
    count = 1 << 25
    pairs, row, levels = nd.ones((2, count), dtype="int8"), nd.ones((1, count)), nd.ones(count * 2)
    steps, state = nd.ones((2_000_000, 1, 1)), nd.ones((1, 1, 1))
    leave_only(200)
    # Each has room for its result, but not for what it needs on the way.
    for work in [
        lambda: nd.sum(pairs, axis=0),
        lambda: nd.argsort(row[:, : count // 4]),
        lambda: nd.contrib.fft(row[:, :3_000_017]),
        lambda: nd.RNN(steps, nd.ones(4), state, state_size=1, num_layers=1, mode="rnn_tanh"),
        lambda: nd._internal._sample_unique_zipfian(range_max=2**30, shape=(1, 2**24))[0],
        lambda: nd.array(levels.__getstate__()["handle"]),
    ]:
        with pytest.raises(MXNetError, match="out of memory"):
            work().wait_to_read()
        assert_equal(nd.ones(2) + 1, [2, 2])


def test_working_space_that_does_not_fit():
    run_apart(outgrow_memory)
