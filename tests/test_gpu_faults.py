"""What goes wrong around a GPU, and must not take the process with it."""

import os
import random
from contextlib import suppress

import numpy as np
import pytest

from samples import SAMPLES
from support import harness, registry
from support.compare import assert_close, assert_equal
from support.frontend import MXNetError, mx, nd
from support.networks import classifier_block, noise
from support.oracle import in_new_process

pytestmark = pytest.mark.gpu


def training_step(device_type="gpu", size=16):
    """The loss and every gradient."""
    with mx.Context(device_type):
        net = classifier_block()
        net.hybridize()
        # One element in, so that the array is not aligned for vectors.
        images = nd.array(noise(1 + 4 * 3 * size * size))[1:].reshape(4, 3, size, size)
        with mx.autograd.record():
            loss = mx.gluon.loss.SoftmaxCrossEntropyLoss()(net(nd.tanh(images)), nd.arange(4))
        loss.backward()
        trained = [it for it in net.collect_params().values() if it.grad_req != "null"]
        return np.concatenate([it.asnumpy().ravel() for it in [loss, *(p.grad() for p in trained)]])


def assert_trains(got, size=16):
    assert_close(got, training_step("cpu", size), tolerance=1e-3)


# Compiling


def test_a_fused_kernel_that_does_not_compile_runs_unfused(capfd):
    """The macro is a syntax error in any kernel of more than four terms."""
    assert_trains(in_new_process(training_step, MXRS_NVRTC_OPTIONS="-Dt4=@"))
    assert capfd.readouterr().err.count("running unfused") == 1


def test_fusion_can_be_turned_off():
    assert_trains(in_new_process(training_step, MXNET_USE_FUSION="0"))


def test_a_damaged_kernel_cache_is_mended(tmp_path):
    want = in_new_process(training_step, MXRS_KERNEL_CACHE=str(tmp_path))
    files = {path: path.read_bytes() for path in tmp_path.iterdir()}
    damages = [lambda it: b"", lambda it: it[:-9], lambda it: it[:200] + bytes(64) + it[264:]]
    for number, (path, whole) in enumerate(files.items()):
        path.write_bytes(damages[number % 3](whole))
    assert_close(in_new_process(training_step, MXRS_KERNEL_CACHE=str(tmp_path)), want)
    assert len(files) > 3 and files == {path: path.read_bytes() for path in tmp_path.iterdir()}


def test_a_kernel_cache_that_cannot_be_written_is_harmless(tmp_path, capfd):
    (tmp_path / "file").touch()
    assert_trains(in_new_process(training_step, MXRS_KERNEL_CACHE=str(tmp_path / "file/cache")))
    assert "mxrs" not in capfd.readouterr().err


def test_convolutions_run_without_cudnn():
    assert_trains(in_new_process(training_step, MXRS_USE_CUDNN="0"))


# Bad calls


def bad_call(generator):
    """A sample whose indices, values, shapes or sizes have been spoilt."""
    number = generator.randrange(len(SAMPLES))
    sample = SAMPLES[number]
    arrays = harness.Case(number, sample.dtypes[0]).inputs()
    parameters, kind = harness.parameters_of(sample), generator.choice("vvsp")
    numeric = [key for key, it in parameters.items() if type(it) in (int, tuple)]
    if kind == "p" and numeric:
        key, size = generator.choice(numeric), generator.choice([0, -7, 1 << 40, (1 << 63) - 1])
        old = parameters[key]
        parameters[key] = (size,) * len(old) if isinstance(old, tuple) else size
    elif kind == "s" and arrays:
        at = generator.randrange(len(arrays))
        shape = [generator.choice([1, 2, 33]) for _ in range(generator.randint(1, 4))]
        arrays[at] = np.resize(arrays[at], shape)
    else:
        for array in arrays:
            wild = [-(2**31), 2**31 - 1, -1000, 1000]
            wild += [np.nan, np.inf, 1e30] if array.dtype.kind == "f" else []
            for at in range(0, array.size, 2):
                array.flat[at] = np.array(generator.choice(wild)).astype(array.dtype)
    with mx.np_shape(sample.numpy):
        inputs = [harness.to_device(array) for array in arrays]
        wanted = harness.Case(number, sample.dtypes[0]).differentiated()
        for at in wanted:
            inputs[at].attach_grad()
        with mx.autograd.record():
            outputs = registry.invoke(sample.operator, inputs, parameters)
        if wanted:
            mx.autograd.backward(outputs)


def fill_the_gpu(leave=0):
    spare, hoard = nd.empty(max(leave, 1), mx.gpu(), "uint8"), []
    for size in (1 << 32, 1 << 28, 1 << 24, 1 << 21):
        with pytest.raises(MXNetError, match=r"out of memory: .* on gpu\(0\)"):
            while True:
                hoard.append(nd.empty(size, mx.gpu(), "uint8"))
    del spare
    return hoard


def make_bad_calls(count, exhausting):
    generator, errors, hoard = random.Random(0), [], []
    with mx.gpu():
        for number in range(count):
            if exhausting and number % 200 in (150, 175):
                hoard.clear() if hoard else hoard.extend(fill_the_gpu())
            for attempt in (lambda: bad_call(generator), nd.waitall):
                try:
                    attempt()
                except (MXNetError, ValueError, TypeError, IndexError) as error:
                    errors.append(str(error))
    return errors, training_step()


@pytest.mark.alone
def test_training_is_right_after_a_thousand_bad_calls(record_property):
    errors, got = in_new_process(make_bad_calls, 1000, True)
    record_property("errors", len(errors))
    assert len(errors) > 200 and any("out of memory" in error for error in errors)
    assert not [error for error in errors if "CUDA_ERROR" in error or "internal error" in error]
    assert_trains(got)


def train_in_little_memory():
    first = training_step(size=128)
    mx.gpu().empty_cache()
    results = []
    for leave in (96 << 20, 32 << 20, 0):
        hoard = fill_the_gpu(leave)
        with suppress(MXNetError):
            results.append(training_step(size=128))
        with suppress(MXNetError):
            nd.waitall()
        del hoard
    return [first, *results, training_step(size=128)]


@pytest.mark.alone
def test_short_of_memory_a_step_is_right_or_an_error():
    results = in_new_process(train_in_little_memory)
    assert len(results) >= 3
    for got in results:
        assert_trains(got, size=128)


def allocate_what_the_pool_holds():
    free, _ = mx.context.gpu_memory_info()
    for share in (0.6, 0.7, 0.8):
        nd.empty(int(free * share), mx.gpu(), "uint8")
    return True


@pytest.mark.alone
@pytest.mark.parametrize("reserve", ["0", "5"])
def test_the_pool_is_freed_before_memory_runs_out(reserve):
    assert in_new_process(allocate_what_the_pool_holds, MXNET_GPU_MEM_POOL_RESERVE=reserve)


def test_a_deferred_error_names_its_node():
    taken = mx.sym.take(mx.sym.var("table"), mx.sym.var("rows"), mode="raise", name="lookup")
    with mx.gpu():
        result = nd.CachedOp(mx.sym.sqrt(taken))(nd.ones((2, 2)), nd.array([5]))
        with pytest.raises(MXNetError, match="take 'lookup'"):
            result.copyto(mx.cpu()).asnumpy()


def test_a_forked_child_says_that_it_has_no_gpu():
    inherited, pinned = nd.ones(3, mx.gpu()), nd.ones(1 << 20, mx.cpu_pinned())
    child = os.fork()
    if child == 0:
        status = 1
        try:
            assert_equal(pinned + 1, np.full(1 << 20, 2))
            with pytest.raises(MXNetError, match="forked process"):
                inherited.asnumpy()
            del inherited, pinned
            mx.cpu().empty_cache()
            status = 0
        finally:
            os._exit(status)
    assert os.waitpid(child, 0)[1] == 0
    assert_equal(inherited + pinned[:3].copyto(mx.gpu()), [2, 2, 2])
