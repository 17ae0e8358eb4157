"""Host memory goes back to the system when it is no longer in use, and stays while it is."""

import ctypes
import resource
import time

import pytest

from support.frontend import mx, nd
from support.processes import assert_works_in_a_child, resident, run_apart

MEGABYTE = 1 << 20


def convolve(side):
    x, weight = nd.ones((1, 16, side, side)), nd.ones((16, 16, 3, 3))
    for _ in range(3):
        x = nd.Convolution(x, weight, kernel=(3, 3), pad=(1, 1), num_filter=16, no_bias=True).relu()
    x.wait_to_read()


def serve_a_large_request(then):
    convolve(64)
    before = resident()
    convolve(1000)
    assert resident("VmHWM") > before + 150
    if then == "works on":
        for side in range(64, 84):
            convolve(side)
    deadline = time.monotonic() + 30 * (then == "idles")
    while resident() > before + 30:
        assert time.monotonic() < deadline, f"{resident() - before} MB are still held"
        time.sleep(0.1)


@pytest.mark.parametrize("then", ["works on", "idles"])
def test_a_large_request_leaves_nothing_behind(then):
    run_apart(serve_a_large_request, then)


def hold_arrays(megabytes):
    nd.ones(MEGABYTE).wait_to_read()
    before = resident()
    arrays = [nd.ones(int(megabytes * MEGABYTE / 4)) for _ in range(100)]
    nd.waitall()
    assert resident() - before < 1.1 * megabytes * len(arrays)


@pytest.mark.parametrize("megabytes", [1.1, 2.3, 4.5])
def test_an_array_holds_little_more_than_its_size(megabytes):
    run_apart(hold_arrays, megabytes)


def serve_in_a_child():
    convolve(500)
    assert_works_in_a_child(lambda: serve_a_large_request("idles"))


def test_a_forked_child_gives_memory_back_too():
    run_apart(serve_in_a_child)


def train_steadily():
    pr_set_thp_disable = 41
    ctypes.CDLL(None).prctl(pr_set_thp_disable, 1, 0, 0, 0)  # So that each small page counts.

    def page_faults():
        before = resource.getrusage(resource.RUSAGE_SELF).ru_minflt
        convolve(500)
        for _ in range(100):
            nd.ones(10)
        return resource.getrusage(resource.RUSAGE_SELF).ru_minflt - before

    faults = [page_faults() for _ in range(10)]
    assert sorted(faults[3:])[3] <= faults[0] / 20, faults


def test_a_steady_loop_keeps_its_memory():
    run_apart(train_steadily)


def resize(side):
    image, before = nd.ones((1, 3, side, side)), resident()
    result = mx.nd.contrib.BilinearResize2D(image, height=2160, width=3840)
    result.wait_to_read()
    assert resident("VmHWM") - before < 1.2 * result.size * 4 / MEGABYTE


@pytest.mark.parametrize("side", [100, 2000])
def test_resizing_takes_little_more_than_its_result(side):
    run_apart(resize, side)


def loop_over_large_values(kind):
    """No step's large value is needed by the next."""
    steps = {
        "draws": lambda row: mx.sym.random.uniform(shape=(100, 5000)),
        "product": lambda row: mx.sym.dot(row, mx.sym.var("weight")),
    }

    def step(row, _):
        return mx.sym.max(steps[kind](row)) + mx.sym.sum(row), []

    symbol = mx.sym.contrib.foreach(step, mx.sym.var("rows"), [])[0]
    arrays, before = {"rows": nd.ones((200, 100, 2)), "weight": nd.ones((2, 5000))}, resident()
    symbol.eval(**arrays)[0].wait_to_read()
    assert resident("VmHWM") < before + 100


@pytest.mark.parametrize("kind", ["draws", "product"])
def test_a_loop_holds_large_values_for_one_step_at_a_time(kind):
    run_apart(loop_over_large_values, kind)
