"""Streams, memory, several GPUs, determinism and programs' own kernels."""

import hashlib

import numpy as np
import pytest

from support.compare import TOLERANCE, assert_close, assert_equal
from support.frontend import MXNetError, mx, nd
from support.networks import classifier_block, noise
from support.oracle import WorkerFailed, in_new_process
from support.profiling import profiled

pytestmark = pytest.mark.gpu


def keep_busy(device):
    """Queues some tens of milliseconds of work, and returns an array that it leaves at 1."""
    square = nd.full((2048, 2048), 1 / 2048, device, "float64")
    for _ in range(40):
        square = nd.dot(square, square)
    return nd.cast(square[0, :1] * 2048, "float32")


# Copies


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


# Memory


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
        ({}, [288, 288, 0]),
        ({"MXNET_GPU_MEM_POOL_TYPE": "Unpooled"}, [260, 0, 0]),
        ({"MXNET_GPU_MEM_POOL_TYPE": "Round"}, [272, 272, 0]),
        ({"MXNET_GPU_MEM_LARGE_ALLOC_ROUND_SIZE": str(100 << 20)}, [300, 300, 0]),
    ],
    ids=str,
)
def test_pool_settings(settings, megabytes):
    taken = in_new_process(memory_taken_by_an_array_then_left, **settings)
    assert taken == pytest.approx(megabytes, abs=2)


def test_a_wrong_pool_setting_is_named():
    with pytest.raises(WorkerFailed, match="MXNET_GPU_MEM_POOL_TYPE='Huge'"):
        in_new_process(memory_taken_by_an_array_then_left, MXNET_GPU_MEM_POOL_TYPE="Huge")


# Several GPUs. Two ids on one device have their own streams and pools, as two devices do.


def on_two_gpus(function, *arguments):
    ordinals = "0,1" if mx.context.num_gpus() > 1 else "0,0"
    return in_new_process(function, *arguments, MXRS_GPUS=ordinals)


def pass_back_and_forth():
    first, second = mx.gpu(0), mx.gpu(1)
    results = []
    for _ in range(3):
        written_late = keep_busy(first) * 5
        results.append(written_late.copyto(second))
        busy, source = keep_busy(second), nd.array([7], first)
        results.append(source.copyto(second) * busy)
        source[:] = 0  # This must wait for the copy, which waits for the other device.
    return [result.asscalar() for result in results]


def test_peer_copies_are_ordered_with_both_devices():
    assert on_two_gpus(pass_back_and_forth) == [5, 7] * 3


def train_on(ids, store):
    devices = [mx.gpu(number) for number in ids]
    net = classifier_block()[3:]
    net.collect_params().reset_ctx(devices)
    net.hybridize()
    options = {"learning_rate": 0.1, "momentum": 0.9}
    trainer = mx.gluon.Trainer(net.collect_params(), "sgd", options, kvstore=store)
    for step in range(10):
        parts = mx.gluon.utils.split_and_load(nd.array(noise(8, 16, 8, 8, seed=step)), devices)
        keep_busy(devices[step % len(devices)])
        with mx.autograd.record():
            losses = [net(part).square() for part in parts]
        mx.autograd.backward(losses)
        trainer.step(80)
    return [net[0].weight.data(device).asnumpy() for device in devices]


@pytest.mark.parametrize("store", ["device", "local", "nccl"])
def test_two_gpus_train_as_one(store):
    first, second = on_two_gpus(train_on, [0, 1], store)
    assert_equal(first, second)
    assert_close(first, train_on([0], store)[0])


def make_mistakes_on_two_gpus():
    bad = nd.take(nd.ones((2, 2), mx.gpu(0)), nd.array([9], mx.gpu(0)), mode="raise")
    with pytest.raises(MXNetError, match="take"):
        (bad.copyto(mx.gpu(1)) + 1).asnumpy()
    with pytest.raises(MXNetError, match=r"input 1 is on gpu\(1\)"):
        nd.ones(1, mx.gpu(0)) + nd.ones(1, mx.gpu(1))


def test_errors_cross_between_gpus():
    on_two_gpus(make_mistakes_on_two_gpus)


# Determinism


def crowded_gradients(device_type):
    """Those of operators whose kernels would otherwise add in any order."""
    with mx.Context(device_type):
        table, images = nd.array(noise(7, 64)), nd.array(noise(16, 32, 28, 28))
        filters, rows = nd.array(noise(32, 32, 3, 3)), nd.array(noise(20_000) * 3 + 3.5).floor()
        for array in (table, images, filters):
            array.attach_grad()
        with mx.autograd.record():
            embedded = nd.Embedding(rows, table, input_dim=7, output_dim=64)
            features = nd.Convolution(images, filters, kernel=(3, 3), num_filter=32, no_bias=True)
            pooled = nd.Pooling(features, kernel=(5, 5), pool_type="max")
        outputs = [embedded, pooled]
        mx.autograd.backward(outputs, [nd.array(noise(*it.shape) + 2) for it in outputs])
        last = nd.scatter_nd(nd.arange(20_000), rows.reshape(1, -1), shape=(7,))
        return [it.asnumpy() for it in (table.grad, last, images.grad, filters.grad)]


def test_determinism_gives_the_same_bits_in_every_process():
    runs = [in_new_process(crowded_gradients, "gpu", MXNET_ENFORCE_DETERMINISM="1") for _ in "abc"]
    assert len({hashlib.sha1(b"".join(map(bytes, run))).digest() for run in runs}) == 1
    for got, want in zip(runs[0][:2], crowded_gradients("cpu")):
        assert_close(got, want)


def convolve(seed):
    with mx.gpu():
        images, filters = nd.array(noise(16, 32, 28, 28)), nd.array(noise(32, 32, 3, 3, seed=seed))
        return nd.Convolution(images, filters, kernel=(3, 3), num_filter=32, no_bias=True).asnumpy()


def test_autotuning_changes_only_rounding():
    tuned, plain = (in_new_process(convolve, 1, MXNET_CUDNN_AUTOTUNE_DEFAULT=it) for it in "10")
    assert_close(tuned, plain)


# Programs' own kernels

AXPY = """
template <class T> __global__ void axpy(char sign, const T *x, T by, T *y, int count) {
  extern __shared__ char spare[];
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) y[i] += sign * by * x[i] * SCALE;
}
"""


def axpy_kernel(name="axpy<double>"):
    module = mx.rtc.CudaModule(AXPY, options=["-DSCALE=10"], exports=["axpy<double>"])
    return module.get_kernel(name, "int8_t sign, const double *x, double by, double *y, int count")


def test_a_kernel_takes_arrays_and_numbers_of_any_width():
    x, y = nd.arange(300, ctx=mx.gpu(), dtype="float64"), nd.ones(300, mx.gpu(), "float64")
    axpy_kernel().launch([-1, x, 0.5, y, 300], mx.gpu(), (2, 1, 1), (256, 1, 1), 64 << 10)
    assert_equal(y, 1 - 5 * np.arange(300))


def test_mistakes_with_kernels_are_errors():
    y, launch = nd.ones(3, mx.gpu(), "float64"), (mx.gpu(), (1, 1, 1), (3, 1, 1))
    with pytest.raises(MXNetError, match='(?s)CudaModule.*"SCALE" is undefined'):
        mx.rtc.CudaModule(AXPY, exports=["axpy<float>"])
    with pytest.raises(MXNetError, match="kernel 'axpy': the module has no such kernel"):
        axpy_kernel("axpy").launch([1, y, 1, y, 3], *launch)
    for wrong in (y.astype("float32"), y.copyto(mx.cpu())):
        with pytest.raises(MXNetError, match=r"argument 1 must be float64 on gpu\(0\)"):
            axpy_kernel().launch([1, wrong, 1, y, 3], *launch)
    with pytest.raises(MXNetError, match="failed to launch"):
        axpy_kernel().launch([1, y, 1, y, 3], mx.gpu(), (1, 1, 1), (5000, 1, 1))
    assert_equal(y + 1, [2, 2, 2])


# Arithmetic


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_whole_results_are_exact(dtype):
    whole = np.arange(1, 11, dtype=dtype)
    inputs = {"log2": 2**whole, "log10": 10**whole, "cbrt": whole**3}
    for name, values in inputs.items():
        assert_equal(getattr(nd, name)(nd.array(np.rint(values), mx.gpu(), dtype)), whole, name)
    assert_equal(nd.gamma(nd.array(whole + 1, mx.gpu(), dtype)), np.cumprod(whole))


def test_sizes_are_64_bit():
    size = (1 << 32) + 6
    ones = nd.ones(size, mx.gpu(), "uint8")
    ones[size - 2] = 7
    total = nd.sum(ones.reshape(2, -1).T.astype("float16") > 1, axis=0)
    assert_equal(total, [0, 1])
    assert_equal(nd.take(ones, nd.array([size - 2, size + 9], mx.gpu(), "int64")), [7, 1])


@pytest.mark.parametrize("dtype", ["float16", "float32"])
def test_a_large_convolution_of_few_channels(dtype):
    """Padding its channels must not spread the infinity. cuDNN can lose a negative one."""

    def results(device):
        x, w = (nd.array(noise(*it), device, dtype) for it in [(8, 3, 224, 224), (16, 3, 7, 7)])
        options = {"kernel": (7, 7), "stride": (2, 2), "num_filter": 16, "no_bias": True}
        w.attach_grad()
        with mx.autograd.record():
            y = nd.Convolution(x, w, **options)
        y.backward(y / 1024)
        x[3, 2, 50, 51] = np.inf
        return y, w.grad, nd.contrib.isfinite(nd.Convolution(x, w.abs(), **options))

    for got, want in zip(results(mx.gpu()), results(mx.cpu())):
        assert_close(got, want, tolerance=max(TOLERANCE[dtype], 1e-4))
