"""Imperative calls that recur run as one plan, and nothing but the speed shows it."""

import ctypes
import os
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from support.compare import assert_close, assert_equal
from support.frontend import MXNetError, mx, nd
from support.networks import noise
from support.processes import assert_works_in_a_child, resident, run_apart
from support.profiling import profiled

SHAPE = (512, 512)
# After this many steps, each series of these tests runs as one plan.
STEPS = 6


@pytest.fixture(autouse=True)
def no_plans():
    mx.cpu().empty_cache()


def chain(x, scale=2):
    return nd.sin(x * scale) + 1


def expected(x, scale=2):
    return np.sin(x * np.float32(scale)) + 1


def pending():
    """Values, an array of them, and a result whose calls have been deferred."""
    values = noise(*SHAPE)
    x = nd.array(values)
    for _ in range(STEPS):
        chain(x).wait_to_read()
    return values, x, chain(x)


def network():
    net = mx.gluon.nn.HybridSequential()
    for _ in range(2):
        net.add(mx.gluon.nn.Conv2D(32, 3, padding=1), mx.gluon.nn.BatchNorm())
        net.add(mx.gluon.nn.HybridLambda(lambda F, x: F.clip(x, 0, 6)))
    net.initialize(mx.init.Xavier())
    return net


def test_a_recurring_chain_becomes_one_kernel_whatever_its_scalars(schedules):
    x = nd.array(noise(*SHAPE))
    step = lambda scale: assert_close(chain(x, scale), expected(x.asnumpy(), scale))  # noqa: E731
    step(1)
    (schedule,) = schedules(lambda: [step(scale) for scale in range(2, 3 * STEPS)])
    assert schedule.count("= map") == 1 and "sin(" in schedule


def test_layers_get_the_plan_of_a_hybridized_network(schedules):
    net, x = network(), nd.array(noise(2, 32, 40, 40))
    first = net(x).asnumpy()
    *_, schedule = schedules(lambda: [net(x) for _ in range(STEPS)] and nd.waitall())
    assert "clamp(0,6)" in schedule or "chain" in schedule
    assert schedule.count("= map") <= 2
    assert_close(net(x), first, tolerance=1e-4)


def test_changed_and_other_weights_are_seen():
    nets, x = [network(), network()], nd.array(noise(2, 32, 40, 40))
    for _ in range(3):
        for net in nets:
            net(x)
            net[0].weight.data()[:] *= -0.5
            net[4].running_mean.data()[:] += 0.1
        firsts = [net(x[:1]).asnumpy() for net in nets]
        for _ in range(STEPS):
            for net, first in zip(nets, firsts):
                assert_close(net(x).asnumpy()[:1], first, tolerance=1e-4)


def test_a_result_that_nobody_keeps_is_still_computed(schedules):
    x = nd.array(noise(*SHAPE))
    chain(x)
    (schedule,) = schedules(lambda: [chain(x) is None for _ in range(STEPS)] and nd.waitall())
    assert "sin(" in schedule


def test_a_loop_on_its_own_result_gets_a_plan(schedules):
    def iterate(x, steps, module):
        for _ in range(steps):
            x = module.cos(x * 0.5)
        return x

    values, results = noise(*SHAPE), []
    x = iterate(nd.array(values), 1, nd)
    nd.waitall()
    assert schedules(lambda: results.append(iterate(x, 99, nd)))
    assert_close(results[0], iterate(values, 100, np))


def test_an_input_that_is_overwritten_was_read_first():
    values, x, y = pending()
    x[:] = np.zeros(SHAPE)
    assert_close(y, expected(values))


def raw_view(array):
    address = ctypes.c_void_p()
    mx.base.check_call(mx.base._LIB.MXNDArrayGetData(array.handle, ctypes.byref(address)))
    return np.ctypeslib.as_array(ctypes.cast(address, ctypes.POINTER(ctypes.c_float)), SHAPE)


def test_raw_pointers_see_and_change_current_data():
    values, x, y = pending()
    raw_view(x)[:] = 0
    assert_close(raw_view(y), expected(values))
    for value in range(STEPS):
        raw_view(x)[:] = value
        y = chain(x)
        raw_view(x)[:] = -1
        assert_close(y, expected(np.full(SHAPE, value, "float32")))


def test_a_forked_child_and_its_parent_both_get_the_result():
    values, x, y = pending()

    def work():
        assert_close(y, expected(values))
        assert_close(pending()[2], expected(values))

    assert_works_in_a_child(work)
    assert_close(y, expected(values))


def test_the_result_of_a_thread_that_has_ended_is_there():
    with ThreadPoolExecutor(1) as pool:
        values, _, y = pool.submit(pending).result()
    assert_close(y, expected(values))


def test_threads_share_a_network_while_another_rewrites_its_weights():
    net, x, is_done = network(), nd.array(noise(2, 32, 40, 40)), threading.Event()
    want, weight = net(x).asnumpy(), net[0].weight.data()

    def rewrite():
        while not is_done.wait(0.02):
            weight[:] = (weight * 2) * 0.5

    with ThreadPoolExecutor(5) as pool:
        writer = pool.submit(rewrite)
        try:
            for got in pool.map(lambda _: net(x), range(200)):
                assert_close(got, want, tolerance=1e-4)
        finally:
            is_done.set()
        writer.result()


def test_a_wrong_call_fails_at_once_and_spoils_nothing():
    values, x, y = pending()
    with pytest.raises(MXNetError, match="elemwise_add"):
        nd.elemwise_add(y, nd.ones(3))
    assert_close(y, expected(values))


def test_an_error_spreads_only_to_what_depends_on_it():
    x, good = nd.array(noise(*SHAPE)), nd.zeros(SHAPE[0])
    for indices in [good] * STEPS + [good + SHAPE[0]]:
        rows = nd.take(x, indices, mode="raise")
        spoiled, sound = chain(rows), nd.cos(x) * 3
        assert_close(sound, np.cos(x.asnumpy()) * 3)
    with pytest.raises(MXNetError, match="take"):
        spoiled.wait_to_read()


def test_the_profiler_names_each_operator(tmp_path):
    _, x, earlier = pending()
    with profiled(tmp_path / "profile.json", profile_imperative=True) as profile:
        for _ in range(STEPS):
            chain(x).wait_to_read()
    counts = {name: totals["Count"] for name, totals in profile.operators.items()}
    assert counts == dict.fromkeys(["_mul_scalar", "sin", "_plus_scalar"], STEPS)


def test_random_draws_are_those_of_single_calls():
    def draws(is_read_at_once):
        mx.random.seed(5)
        for _ in range(2 * STEPS):
            first = nd.random_uniform(shape=SHAPE)
            if is_read_at_once:
                first.wait_to_read()
            yield (nd.Dropout(first, mode="always") - nd.random_uniform(-1, 1, SHAPE)).asnumpy()

    for got, want in zip(list(draws(False)), list(draws(True))):
        assert_equal(got, want)


def leave_work_pending(is_complete):
    x = nd.ones((4096, 4096))
    for _ in range(STEPS):
        y = nd.cos(nd.sin(x))
        y.wait_to_read()
    _kept, before = y, resident()
    y = nd.cos(nd.sin(x)) if is_complete else nd.sin(x)
    deadline = time.monotonic() + 60
    while resident() < before + 60:
        assert time.monotonic() < deadline
        time.sleep(0.01)


@pytest.mark.parametrize("is_complete", [True, False])
def test_work_starts_without_a_wait(is_complete):
    run_apart(leave_work_pending, is_complete)


def never_read():
    total, batch = nd.zeros((1024, 1024)), np.ones((1024, 1024), "float32")
    before = resident()
    for _ in range(300):
        total = total * 0.5 + nd.array(batch)
    assert resident("VmHWM") < before + 60
    assert_close(total, 2 * batch)


def serve_and_free():
    x = nd.ones((8, 2048))
    before = resident()
    for _ in range(4):
        layers = [nd.ones((2048, 2048)) / 2048 for _ in range(4)]
        for _ in range(STEPS):
            y = x
            for weight in layers:
                y = nd.relu(nd.FullyConnected(y, weight, num_hidden=2048, no_bias=True))
            assert_close(y, x)
    assert resident("VmHWM") < before + 250


@pytest.mark.parametrize("loop", [never_read, serve_and_free])
def test_memory_stays_bounded(loop):
    run_apart(loop)


def count_plans():
    x = nd.ones(SHAPE)
    for _ in range(STEPS):
        chain(x).wait_to_read()


@pytest.mark.parametrize("engine, plans", [("ThreadedEnginePerDevice", 5), ("NaiveEngine", 4)])
def test_the_naive_engine_defers_nothing(engine, plans, schedules, monkeypatch):
    monkeypatch.setitem(os.environ, "MXNET_ENGINE_TYPE", engine)
    assert len(schedules(lambda: run_apart(count_plans))) == plans
