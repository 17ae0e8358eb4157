"""Copies to a GPU, and its pool of memory."""

import numpy as np
import pytest

from support.compare import assert_equal
from support.frontend import mx, nd
from support.networks import keep_busy
from support.oracle import WorkerFailed, in_new_process
from support.profiling import profiled

pytestmark = pytest.mark.gpu


@pytest.mark.parametrize("home", [mx.cpu(), mx.cpu_pinned()], ids=str)
@pytest.mark.parametrize("size", [3, 1 << 20])
def test_uploads_keep_their_order_while_the_gpu_is_busy(home, size):
    source, landed = nd.empty(size, home), nd.zeros(size, mx.gpu())
    total = landed * keep_busy(mx.gpu())
    for number in range(100):
        source[:] = number
        source.copyto(landed)
        total += landed
    assert_equal(total, np.full(size, sum(range(100))))


@pytest.mark.parametrize("written", [0, 1])
def test_a_read_waits_for_a_write_through_another_array_on_the_same_memory(written):
    first = nd.zeros(1 << 16, mx.gpu())
    arrays = [first, nd.from_dlpack(first.to_dlpack_for_write())]
    nd.waitall()
    keep_busy(mx.gpu())
    arrays[written][:] = 1
    assert_equal(arrays[1 - written], np.ones(1 << 16))


SPIN = """
extern "C" __global__ void spin(volatile float *out, float seconds) {
  unsigned long long start, now;
  asm volatile("mov.u64 %0, %globaltimer;" : "=l"(start));
  do asm volatile("mov.u64 %0, %globaltimer;" : "=l"(now)); while (now - start < seconds * 1e9);
  *out = 1;
}
"""


def copy_during_a_long_kernel():
    spin = mx.rtc.CudaModule(SPIN).get_kernel("spin", "float *out, float seconds")
    source, ended = nd.ones(1 << 22, mx.cpu_pinned()), nd.zeros(1 << 20, mx.gpu())
    landed = nd.empty(source.shape, mx.gpu())
    earlier = source.copyto(mx.gpu()) * 2
    ended *= 0  # Long enough work to be given a checkpoint.
    spin.launch([ended, 3.0], mx.gpu(), (1, 1, 1), (1, 1, 1))
    copies = mx.profiler.Event("copies")
    copies.start()
    source.copyto(landed)
    assert_equal(earlier, np.full(source.shape, 2))
    copies.stop()
    return landed


def test_copies_overlap_a_kernel(tmp_path):
    with profiled(tmp_path / "trace.json") as profile:
        landed = copy_during_a_long_kernel()
    (kernel,), (copies,) = profile.slices("CudaKernel"), profile.slices("copies")
    assert copies.start + copies.duration < kernel.start + kernel.duration
    assert_equal(landed, np.ones(landed.shape))


def memory_taken_by_an_array_then_left():
    nd.zeros(1, mx.gpu()).wait_to_read()
    before, _ = mx.context.gpu_memory_info()
    array = nd.empty(260 << 20, mx.gpu(), "uint8")
    during, _ = mx.context.gpu_memory_info()
    del array
    after, _ = mx.context.gpu_memory_info()
    mx.gpu().empty_cache()
    return [(before - free) >> 20 for free in (during, after, mx.context.gpu_memory_info()[0])]


@pytest.mark.alone
@pytest.mark.parametrize(
    ("settings", "megabytes"),
    [
        ({}, [260, 260, 0]),
        ({"MXNET_GPU_MEM_POOL_TYPE": "Unpooled"}, [260, 0, 0]),
        ({"MXNET_GPU_MEM_POOL_TYPE": "Round"}, [272, 272, 0]),
        ({"MXNET_GPU_MEM_LARGE_ALLOC_ROUND_SIZE": str(100 << 20)}, [300, 300, 0]),
    ],
    ids=str,
)
def test_pool_settings(settings, megabytes):
    taken = in_new_process(memory_taken_by_an_array_then_left, **settings)
    assert taken == pytest.approx(megabytes, abs=2)


def memory_taken_by_growing_arrays():
    nd.zeros(1, mx.gpu()).wait_to_read()
    before, _ = mx.context.gpu_memory_info()
    for megabytes in range(258, 288, 2):
        nd.empty(megabytes << 20, mx.gpu(), "uint8")
    return (before - mx.context.gpu_memory_info()[0]) >> 20


@pytest.mark.alone
def test_nearly_equal_sizes_share_one_block():
    assert in_new_process(memory_taken_by_growing_arrays) == pytest.approx(288, abs=2)


def test_a_wrong_pool_setting_is_named():
    with pytest.raises(WorkerFailed, match="MXNET_GPU_MEM_POOL_TYPE='Huge'"):
        in_new_process(memory_taken_by_an_array_then_left, MXNET_GPU_MEM_POOL_TYPE="Huge")
