"""When memory runs out a call fails, and once some is freed the library works again."""

import copy
import ctypes
import json
import resource
from pathlib import Path

import pytest

from support import registry
from support.compare import assert_equal
from support.frontend import MXNetError, mx, nd
from support.processes import assert_works_in_a_child, run_apart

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
    steps, state = nd.ones((2_000_000, 1, 1)), nd.ones((1, 1, 8))
    leave_only(200)
    # A reduction holds the wide totals of only a few results at a time.
    assert nd.sum(pairs, axis=0)[-1].asscalar() == 2
    # Each has room for its result, but not for what it needs on the way.
    for work in [
        lambda: nd.argsort(row[:, : count // 4]),
        lambda: nd.contrib.fft(row[:, :3_000_017]),
        lambda: nd.RNN(steps, nd.ones(352), state, state, state_size=8, num_layers=1, mode="lstm"),
        lambda: nd._internal._sample_unique_zipfian(range_max=2**30, shape=(1, 2**24))[0],
        lambda: nd.array(levels.__getstate__()["handle"]),
    ]:
        with pytest.raises(MXNetError, match="out of memory"):
            work().wait_to_read()
        assert_equal(nd.ones(2) + 1, [2, 2])


def test_working_space_that_does_not_fit():
    run_apart(outgrow_memory)


def work_on_large_graphs():
    depth, x = 150_000, nd.ones(2)
    step = {"op": "Activation", "name": "a", "attrs": {"act_type": "relu"}}
    nodes = [{"op": "null", "name": "x", "inputs": []}]
    nodes += [{**step, "inputs": [[at, 0]]} for at in range(depth)]
    text = json.dumps({"nodes": nodes, "arg_nodes": [0], "heads": [[depth, 0]]})
    symbol = mx.sym.load_json(text)
    x.attach_grad()
    with mx.autograd.record():
        for _ in range(depth):
            x = x * 1

    def is_refused(work):
        leave_only(20)
        with pytest.raises(RuntimeError, match="out of memory"):
            work()
        assert_equal(nd.ones(2) + 1, [2, 2])

    for work in [
        lambda: mx.sym.load_json(text),
        symbol.tojson,
        symbol.attr_dict,
        symbol.debug_str,
        lambda: copy.deepcopy(symbol),
        lambda: symbol.infer_shape(x=(2,)),
        lambda: symbol.simple_bind(mx.cpu(), x=(2,)),
        lambda: symbol.get_backend_symbol("MKLDNN"),
        lambda: nd.CachedOp(symbol),
        lambda: mx.sym.add_n(num_args=400_000),  # Its missing inputs become variables.
        lambda: mx.autograd.get_symbol(x),
        x.backward,
    ]:
        assert_works_in_a_child(lambda work=work: is_refused(work))


def test_a_graph_too_large_for_what_is_left():
    run_apart(work_on_large_graphs)
