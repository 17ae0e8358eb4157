"""Every operator in every dtype: it is refused at the call, or it has a kernel on both devices."""

import numpy as np
import pytest

from samples import SAMPLES
from support import harness, registry
from support.compare import assert_close
from support.frontend import BFLOAT16, MXNetError, mx, nd
from support.sample import EVERY_DTYPE

# bfloat16 has three bits fewer than float16.
TOLERANCE = {"float16": 1e-2, "bfloat16": 8e-2}
FAILURES = MXNetError, ValueError, TypeError, IndexError


def first_cases():
    """One for each operator and dtype. Operators without inputs get the dtype as a parameter."""
    numbers = {}
    for number, sample in enumerate(SAMPLES):
        numbers.setdefault(registry.metadata(sample.operator).name, number)
    dtypes = (*EVERY_DTYPE, "bfloat16")
    return [harness.Case(number, dtype) for number in numbers.values() for dtype in dtypes]


def on_device(data, dtype, seed):
    array = harness.to_device(data.array("float16" if dtype == "bfloat16" else dtype, seed))
    return nd.cast(array, BFLOAT16) if dtype == "bfloat16" and array.dtype == "float16" else array


def on_host(array):
    return nd.cast(array, "float32").asnumpy() if array.dtype == BFLOAT16 else array.asnumpy()


def head_for(case, position, output):
    return nd.cast(nd.array(case.head(position, output.shape, "float32")), output.dtype)


def outcome(case, device):
    """The outputs and gradients; or an error, and whether the call raised it or only the wait."""
    sample, stage = case.sample, "call"
    with mx.Context(device), mx.np_shape(sample.numpy):
        inputs = [on_device(data, case.dtype, seed) for seed, data in enumerate(sample.inputs)]
        parameters = harness.parameters_of(sample)
        if not inputs and "dtype" in dict(registry.metadata(sample.operator).arguments):
            parameters["dtype"] = case.dtype
        out = [on_device(sample.into, case.dtype, 99)] if sample.into else None
        wanted = harness.Case(case.number, case.dtype.replace("bfloat", "float")).differentiated()
        gradients = [nd.zeros_like(inputs[at]) for at in wanted]
        mx.autograd.mark_variables([inputs[at] for at in wanted], gradients)
        mx.random.seed(0)
        try:
            with (mx.autograd.record if wanted else mx.autograd.pause)(sample.training):
                outputs = registry.invoke(sample.operator, inputs, parameters, out)
            stage = "wait"
            if wanted:
                mx.autograd.backward(outputs, [head_for(case, *it) for it in enumerate(outputs)])
            nd.waitall()
        except FAILURES as error:
            return stage, str(error)
        return "done", [on_host(array) for array in [*outputs, *gradients]]


@pytest.mark.parametrize("case", first_cases(), ids=str)
def test_an_accepted_dtype_has_a_kernel(case, device):
    stage, result = outcome(case, device.device_type)
    if stage != "done":
        assert registry.metadata(case.sample.operator).name in result
        assert "internal error" not in result and "compile" not in result
        assert case.dtype not in case.sample.dtypes or not case.sample.inputs
        # Past the call, only the values may be wrong: a singular matrix of whole numbers, say.
        assert stage == "call" or "dtype" not in result
    if device == mx.gpu():
        cpu_stage, cpu_result = outcome(case, "cpu")
        assert stage == cpu_stage
        # A matrix of ones has repeated eigenvalues, and so no particular eigenvectors.
        is_unique = not (case.dtype == "bool" and case.sample.operator.endswith("eigh"))
        for got, want in zip(result, cpu_result) if stage == "done" and is_unique else []:
            assert got.dtype == want.dtype
            tolerance = TOLERANCE.get(case.dtype, 0), harness.tolerance(case, got.dtype.name)
            assert_close(got, want, tolerance=max(tolerance))


def scaled_results(case, dtype, scale):
    """The outputs, from inputs that float16 holds exactly."""
    sample, inputs = case.sample, []
    with mx.np_shape(sample.numpy):
        for data, array in zip(sample.inputs, case.inputs()):
            if array.dtype == "float16":
                factor = scale if data.differentiated else 1
                array = np.clip(array.astype(float) * factor, -6e4, 6e4)
                array = np.asarray(array).astype("float16").astype(dtype)
            inputs.append(harness.to_device(array))
        with mx.autograd.pause(sample.training):
            outputs = registry.invoke(sample.operator, inputs, harness.parameters_of(sample))
        return [output.asnumpy() for output in outputs]


def half_cases():
    fits = lambda it: "float16" in it.dtypes and it.inputs and not (it.random or it.into)  # noqa: E731
    return [harness.Case(number, "float16") for number, it in enumerate(SAMPLES) if fits(it)]


@pytest.mark.parametrize("case", half_cases(), ids=str)
def test_float16_overflows_only_where_its_result_does(case, device):
    for scale in (100, 20_000):
        try:
            wanted = scaled_results(case, "float32", scale)
        except FAILURES:
            continue
        for got, want in zip(scaled_results(case, "float16", scale), wanted):
            assert np.isfinite(got[np.abs(want) < 6e4]).all()
