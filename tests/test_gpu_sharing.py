"""Sharing a process with other users of CUDA. MXRS_SHARING_SECONDS lengthens the serving loop."""

import ctypes
import os
import sys
import threading
import time

import numpy as np
import pytest

from support.compare import assert_equal
from support.frontend import mx, nd
from support.networks import classifier_block, keep_busy, noise
from support.oracle import in_new_process
from support.programs import run

pytestmark = pytest.mark.gpu


def current_context():
    context = ctypes.c_void_p()
    assert ctypes.CDLL("libcuda.so.1").cuCtxGetCurrent(ctypes.byref(context)) == 0
    return context.value


def serve(rounds):
    """Each round makes new plans, and runs them often enough to be captured."""
    for number in rounds:
        net = classifier_block()
        net.collect_params().reset_ctx(mx.gpu())
        net.hybridize(static_alloc=True)
        x = nd.array(noise(1 + number % 4, 3, 8, 8), mx.gpu())
        for _ in range(6):
            with mx.autograd.record():
                y = net(x)
            y.backward()
            y.wait_to_read()


def work_beside_a_context_of_the_hosts():
    driver, own = ctypes.CDLL("libcuda.so.1"), ctypes.c_void_p()
    assert driver.cuInit(0) == 0 and driver.cuCtxCreate_v2(ctypes.byref(own), 0, 0) == 0
    serve(range(1))
    matrix = nd.eye(3, ctx=mx.gpu()) * 4
    assert_equal(nd.linalg.inverse(nd.linalg.potrf(matrix)), np.eye(3) / 2)
    return own.value, current_context()


def test_the_hosts_context_stays_current():
    own, current = in_new_process(work_beside_a_context_of_the_hosts)
    assert own == current


def serve_beside_a_thread_that_synchronises(seconds):
    driver, statuses, end = ctypes.CDLL("libcuda.so.1"), [], time.monotonic() + seconds

    def synchronise():
        context = ctypes.c_void_p()
        assert driver.cuInit(0) == driver.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0) == 0
        driver.cuCtxSetCurrent(context)
        while time.monotonic() < end:
            statuses.append(driver.cuCtxSynchronize())

    thread = threading.Thread(target=synchronise)
    thread.start()
    serve(number for number, _ in enumerate(iter(thread.is_alive, False)))
    return set(statuses)


def test_another_thread_may_wait_for_the_device():
    seconds = float(os.environ.get("MXRS_SHARING_SECONDS", 15))
    assert in_new_process(serve_beside_a_thread_that_synchronises, seconds) == {0}


def test_small_uploads_arrive_while_the_device_is_busy():
    keep_busy(mx.gpu())
    arrays = [nd.array(np.full(100, number), mx.gpu()) for number in range(200)]
    assert_equal(nd.stack(*arrays), np.arange(200).repeat(100).reshape(200, 100))


def work_on_another_gpu_than_pytorchs():
    import torch

    torch.ones(1, device="cuda")
    before = torch.cuda.current_device(), current_context()
    (nd.ones(2, mx.gpu(mx.context.num_gpus() - 1)) + 1).wait_to_read()
    return before, (torch.cuda.current_device(), current_context())


def test_pytorchs_device_stays_current():
    pytest.importorskip("torch", reason="PyTorch is not installed")
    before, after = in_new_process(work_on_another_gpu_than_pytorchs)
    assert before == after


def test_the_packages_check_computes():
    assert "gpu(0) ran a kernel and a convolution" in run(sys.executable, "-m", "mxrs")
