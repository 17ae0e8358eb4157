"""Shared memory, and DataLoader's worker processes."""

import gc
import os
import pickle
import threading
import time
from contextlib import suppress
from multiprocessing.reduction import ForkingPickler
from pathlib import Path

import numpy as np
import pytest

from support.compare import assert_equal
from support.frontend import MXNetError, mx, nd
from support.networks import classifier_block, noise
from support.oracle import in_new_process

SHARED = mx.Context("cpu_shared")
DataLoader = mx.gluon.data.DataLoader


def sent(array):
    return pickle.loads(ForkingPickler.dumps(array))


@pytest.mark.parametrize("dtype", ["float16", "float64", "uint8", "int64"])
def test_a_sent_array_is_the_same_memory(dtype):
    ours = nd.array([[1, 2], [3, 4]], SHARED, dtype)
    theirs = sent(ours)
    theirs += 1
    assert theirs.context == SHARED and theirs.dtype == ours.dtype
    assert_equal(ours, [[2, 3], [4, 5]])
    assert (theirs + 1).context == mx.cpu()


def test_a_sent_view_holds_its_own_rows():
    assert_equal(sent(nd.arange(6, ctx=SHARED).reshape(3, 2)[1:]), [[2, 3], [4, 5]])


def test_an_empty_array_can_be_sent():
    with mx.np_shape():
        assert sent(nd.zeros((0, 3))).shape == (0, 3)


def test_a_descriptor_opened_twice_is_closed_by_neither_too_early():
    first = nd.array([1, 2], SHARED)
    second = nd.NDArray(nd.ndarray._new_from_shared_mem(*first._to_shared_mem()))
    del first
    assert_equal(sent(second), [1, 2])


def test_a_model_sees_weights_that_another_holder_writes():
    weight = nd.ones((2, 2), SHARED)
    layer = mx.sym.FullyConnected(mx.sym.var("x"), mx.sym.var("w") * 2, num_hidden=2, no_bias=True)
    model = nd.CachedOp(layer, [("data_indices", [0]), ("param_indices", [1])])
    assert_equal(model(nd.ones((1, 2)), weight), [[4, 4]])
    sent(weight)[:] = 2
    assert_equal(model(nd.ones((1, 2)), weight), [[8, 8]])


def test_too_much_shared_memory_is_an_error():
    with pytest.raises(MXNetError, match="shared memory"):
        nd.empty((1 << 23, 1 << 23), SHARED)


def send_as_on_macos():
    from mxrs.system import send_descriptors

    send_descriptors(mx.gluon.data.dataloader)
    shared = nd.zeros(2, SHARED)
    sent(shared)[:] = 3
    # Each of these is copied into a segment, which the next replaces.
    arrays = sent([nd.ones(1), mx.np.full(1, 2), shared])
    return [(type(array).__name__, array.asnumpy().tolist()) for array in arrays]


def test_arrays_can_be_sent_as_on_macos():
    want = [("NDArray", [1]), ("ndarray", [2]), ("NDArray", [3, 3])]
    assert in_new_process(send_as_on_macos) == want


class Images(mx.gluon.data.Dataset):
    def __len__(self):
        return 64

    def __getitem__(self, number):
        return nd.dot(nd.ones((96, 8)), nd.full((8, 96), number / 8)), np.float32(number)


def holdings(pid):
    """A process's open descriptors, and its descriptors and mappings of segments."""
    links = []
    for link in Path(f"/proc/{pid}/fd").iterdir():
        with suppress(FileNotFoundError):
            links.append(os.readlink(link))
    mapped = Path(f"/proc/{pid}/maps").read_text().count("memfd:mxrs")
    return len(links), sum("memfd:mxrs" in link for link in links) + mapped


def settled_holdings(pids):
    """Workers close their copies of descriptors a moment after handing them over."""
    gc.collect()
    deadline = time.monotonic() + 20
    while any(holdings(pid)[1] for pid in pids) and time.monotonic() < deadline:
        time.sleep(0.02)
    time.sleep(0.1)
    return [holdings(pid) for pid in pids]


def load_while_computing(device_type, new_workers):
    device, done, results = mx.Context(device_type), threading.Event(), []

    def compute():
        with device:
            net, images = classifier_block(), nd.array(noise(8, 3, 32, 32))
            net.hybridize()
            while not done.is_set():
                results.append(net(images).sum().asscalar())

    def epoch(loader):
        seen = []
        for images, labels in loader:
            assert_equal(images.as_in_context(device).mean(axis=(1, 2)), labels)
            seen += labels.asnumpy().tolist()
        assert sorted(seen) == list(range(64))

    def create():
        return DataLoader(Images(), 8, shuffle=True, num_workers=4, pin_memory=device_type == "gpu")

    thread = threading.Thread(target=compute)
    thread.start()
    try:
        loader, held = create(), []
        for number in range(20):
            loader = create() if new_workers else loader
            epoch(loader)
            if number in (1, 19):
                workers = [worker.pid for worker in loader._worker_pool._pool]
                held.append(settled_holdings([os.getpid(), *workers]))
    finally:
        done.set()
        thread.join()
    return held, results


@pytest.mark.parametrize("new_workers", [False, True])
def test_twenty_epochs_beside_a_computing_thread_leak_nothing(device, new_workers):
    (early, late), results = in_new_process(load_while_computing, device.device_type, new_workers)
    assert not any(segments for _, segments in late)
    assert late[0][0] <= early[0][0]
    assert max(late[1:]) <= max(early[1:])
    assert len(results) > 1 and len(set(results)) == 1
