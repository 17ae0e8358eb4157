"""Threads and fork."""

import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from support.compare import assert_close, assert_equal
from support.frontend import MXNetError, mx, nd
from support.networks import classifier_block, noise
from support.processes import assert_works_in_a_child

THREADS = 4


def in_threads(work, device):
    start = threading.Barrier(THREADS)

    def on_device(number):
        start.wait()
        with mx.Context(device):
            work(number)

    with ThreadPoolExecutor(THREADS) as pool:
        list(pool.map(on_device, range(THREADS)))


def test_updates_from_many_threads_lose_nothing(device):
    total = nd.zeros(50_000)

    def work(_):
        for _ in range(200):
            nd._internal._plus_scalar(total, scalar=1, out=total)

    in_threads(work, device)
    assert_equal(total, np.full(50_000, 200 * THREADS))


def test_opposite_copies_do_not_deadlock(device):
    pair = nd.ones(1000), nd.ones(1000)

    def work(number):
        for _ in range(500):
            pair[number % 2].copyto(pair[1 - number % 2])

    in_threads(work, device)
    assert_equal(nd.stack(*pair), np.ones((2, 1000)))


def test_threads_share_a_hybridized_block(device):
    net = classifier_block()
    net.hybridize()
    inputs = [noise(number + 1, 3, 8, 8, seed=number) for number in range(THREADS)]
    answers = [net(nd.array(images)).asnumpy() for images in inputs]

    def work(number):
        for _ in range(50):
            assert_close(net(nd.array(inputs[number])), answers[number])

    in_threads(work, device)


def test_each_thread_has_its_own_tape_and_modes(device):
    def work(number):
        assert not (mx.autograd.is_recording() or mx.autograd.is_training())
        x = nd.array([number])
        x.attach_grad()
        for _ in range(100):
            with mx.autograd.record():
                y = x * x
            y.backward()
            assert_equal(x.grad, [2 * number])

    with mx.autograd.record():
        in_threads(work, device)


def test_each_thread_sees_its_own_error(device):
    def work(number):
        for _ in range(100):
            with pytest.raises(MXNetError, match=f"thread{number}"):
                nd.Activation(nd.ones(1), act_type=f"thread{number}")

    in_threads(work, device)


def compute_on_the_pool():
    square = nd.ones((256, 256))
    assert_equal(nd.dot(square, square) + 1, np.full((256, 256), 257))


def test_children_and_grandchildren_compute():
    compute_on_the_pool()
    inherited = nd.array([1, 2]) * 2

    def work():
        assert_equal(inherited + 1, [3, 5])
        compute_on_the_pool()
        assert_works_in_a_child(compute_on_the_pool)

    assert_works_in_a_child(work)
    compute_on_the_pool()


def test_forking_while_other_threads_compute():
    done = threading.Event()

    def work(number):
        if number:
            while not done.is_set():
                compute_on_the_pool()
            return
        try:
            for _ in range(20):
                assert_works_in_a_child(compute_on_the_pool)
        finally:
            done.set()

    in_threads(work, mx.cpu())


@pytest.mark.parametrize("update", ["add", "add to dense", "lazy step", "lazy step of dense"])
def test_sparse_updates_from_many_threads_lose_nothing(update, device):
    total = nd.zeros((THREADS + 1, 64), stype="default" if "dense" in update else "row_sparse")

    def work(number):
        rows = nd.sparse.row_sparse_array((np.ones((2, 64)), [number, THREADS]), shape=total.shape)
        rows = rows.astype("float32")
        for _ in range(100):
            if "lazy" in update:
                nd.sgd_update(total, rows, lr=-1, lazy_update=True, out=total)
            else:
                nd.elemwise_add(total, rows, out=total)

    in_threads(work, device)
    assert_equal(total, np.outer([100] * THREADS + [100 * THREADS], np.ones(64)))
