"""Runs a sample imperatively, through an Executor or through a CachedOp, in either library."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from samples import SAMPLES
from support import registry
from support.compare import TOLERANCE, assert_close
from support.frontend import mx, nd

# What destinations hold beforehand: a result must overwrite it, add to it or leave it alone.
STALE = 3


class Case(NamedTuple):
    """A sample in one dtype. It goes to the oracle's process, so it names the sample by number."""

    number: int
    dtype: str

    @property
    def sample(self):
        return SAMPLES[self.number]

    def __str__(self):
        return f"{self.sample}-{self.dtype}"

    def inputs(self):
        return [data.array(self.dtype, seed) for seed, data in enumerate(self.sample.inputs)]

    def differentiated(self):
        """The positions of the inputs that take a gradient."""
        if not (self.sample.gradient and self.dtype.startswith("float")):
            return []
        return [at for at, data in enumerate(self.sample.inputs) if data.differentiated]

    def head(self, position, shape, dtype):
        """A head gradient that every float dtype holds exactly."""
        if self.sample.heads is not None and position >= self.sample.heads:
            return np.zeros(shape, dtype)
        generator = np.random.RandomState(100 + position)
        signs = generator.choice([-1, 1], shape)
        return np.asarray(signs * generator.randint(32, 96, shape) / 64).astype(dtype)


CASES = [Case(number, dtype) for number, sample in enumerate(SAMPLES) for dtype in sample.dtypes]


class Result(NamedTuple):
    outputs: list
    inputs: list  # as they are after the call
    gradients: dict  # by the input's position


def to_device(array):
    return nd.array(array, dtype=array.dtype)


def stale_like(array):
    return to_device(np.full(array.shape, STALE, array.dtype))


def input_names(sample):
    return [f"in{at}" for at in range(len(sample.inputs))]


def parameters_of(sample):
    """An operator with neither inputs nor a destination is told to leave the CPU."""
    placed = sample.inputs or sample.into or mx.current_context() == mx.cpu()
    placement = {} if placed else {"ctx": mx.current_context()}
    return {**placement, **sample.parameters}


def symbol_of(sample):
    variables = [mx.sym.var(name) for name in input_names(sample)]
    return registry.compose(sample.operator, variables, parameters_of(sample))


def heads_for(case, outputs):
    return [to_device(case.head(at, out.shape, out.dtype)) for at, out in enumerate(outputs)]


def with_autograd(forward, case, gradients, requests, inputs):
    for at, gradient in gradients.items():
        mx.autograd.mark_variables([inputs[at]], [gradient], requests[at])
    if not gradients:
        with mx.autograd.pause(train_mode=case.sample.training):
            return forward()
    with mx.autograd.record(train_mode=case.sample.training):
        outputs = forward()
    mx.autograd.backward(outputs, heads_for(case, outputs), train_mode=case.sample.training)
    return outputs


def imperative(case, inputs, gradients, requests, destinations=None):
    sample = case.sample
    if destinations:
        out = destinations(inputs)
    else:
        out = [to_device(sample.into.array(case.dtype, seed=99))] if sample.into else None

    def forward():
        return registry.invoke(sample.operator, inputs, parameters_of(sample), out)

    return with_autograd(forward, case, gradients, requests, inputs)


def cached_op(case, inputs, gradients, requests):
    # The original inlines small graphs when recording, unless told not to.
    operator = nd.CachedOp(symbol_of(case.sample), [("inline_limit", 0)])

    def forward():
        outputs = operator(*inputs)
        return outputs if isinstance(outputs, list) else [outputs]

    return with_autograd(forward, case, gradients, requests, inputs)


def executor(case, inputs, gradients, requests):
    symbol, names = symbol_of(case.sample), input_names(case.sample)
    arrays = dict(zip(names, inputs))
    bound = symbol.bind(
        mx.current_context(),
        args=[arrays[name] for name in symbol.list_arguments()],
        args_grad={names[at]: gradient for at, gradient in gradients.items()},
        grad_req={names[at]: request for at, request in requests.items()},
        aux_states=[arrays[name] for name in symbol.list_auxiliary_states()],
    )
    outputs = bound.forward(is_train=case.sample.training)
    if gradients:
        bound.backward(heads_for(case, outputs), is_train=case.sample.training)
    return outputs


def routes(case):
    return [imperative, executor, cached_op] if case.sample.symbolic else [imperative]


def run(case, route=imperative, *, device="cpu", requests=None, inputs=None, seed=0, **options):
    """Runs forward, then backward for the inputs in `requests` (default: "write" for all)."""
    if requests is None:
        requests = dict.fromkeys(case.differentiated(), "write")
    with mx.Context(device), mx.np_shape(case.sample.numpy):
        arrays = [to_device(array) for array in inputs or case.inputs()]
        gradients = {at: stale_like(arrays[at]) for at in requests}
        mx.random.seed(seed)
        outputs = route(case, arrays, gradients, requests, **options)
        assert all(output.context.device_type == device for output in outputs)
        return Result(
            [output.asnumpy() for output in outputs],
            [array.asnumpy() for array in arrays],
            {at: gradient.asnumpy() for at, gradient in gradients.items()},
        )


def on_every_route(case):
    """With gradients and without, for which the library may choose other kernels."""
    return [run(case, route, requests=it) for route in routes(case) for it in (None, {})]


def output_dtypes(case):
    dtypes = dict(zip(input_names(case.sample), (array.dtype for array in case.inputs())))
    with mx.np_shape(case.sample.numpy):
        return symbol_of(case.sample).infer_type(**dtypes)[1]


def run_in_float32(case, **options):
    """The result of a float16 case, computed in float32 and rounded once."""
    inputs = case.inputs()
    wide = [array.astype("float32") if array.dtype == "float16" else array for array in inputs]
    result = run(case, inputs=wide, **options)
    dtypes = [inputs[at].dtype for at in case.sample.updates] or output_dtypes(case)
    with np.errstate(over="ignore"):
        return Result(
            [output.astype(dtype) for output, dtype in zip(result.outputs, dtypes)],
            [after.astype(before.dtype) for after, before in zip(result.inputs, inputs)],
            {at: gradient.astype(inputs[at].dtype) for at, gradient in result.gradients.items()},
        )


def expected(case):
    """The right result. Runs in the original, whose float16 kernels are missing or round often."""
    sample, inputs = case.sample, case.inputs()
    options = {"requests": {}} if sample.reference_gradient else {}
    if sample.updates:
        options["destinations"] = lambda arrays: [stale_like(arrays[at]) for at in sample.updates]
    if sample.reference:
        result = Result([np.asarray(output) for output in sample.reference(*inputs)], inputs, {})
    elif case.dtype == "float16" and sample.symbolic and not sample.mixed:
        result = run_in_float32(case, **options)
    else:
        result = run(case, **options)
    if sample.reference_gradient and case.differentiated():
        head = case.head(0, result.outputs[0].shape, result.outputs[0].dtype)
        for at, gradient in zip(case.differentiated(), sample.reference_gradient(head, *inputs)):
            result.gradients[at] = np.asarray(gradient).astype(inputs[at].dtype)
    if sample.reference_states:
        states = iter(sample.reference_states(*inputs))
        after = [next(states) if data.mutated else old for data, old in zip(sample.inputs, inputs)]
        result = result._replace(inputs=after)
    # Only a declared state may change. The original's BatchNorm also overwrites a fixed gamma.
    changed = zip(sample.inputs, inputs, result.inputs)
    return result._replace(inputs=[new if data.mutated else old for data, old, new in changed])


def tolerance(case, dtype):
    """That of the less precise of the case's dtype and the array's."""
    by_dtype = {**TOLERANCE, **case.sample.tolerance}
    return max(by_dtype.get(case.dtype, 0), by_dtype.get(dtype, 0))


def assert_same(case, got, want):
    assert len(got.outputs) == len(want.outputs), "number of outputs"
    assert got.gradients.keys() == want.gradients.keys()
    arrays = [(f"output {at}", *pair) for at, pair in enumerate(zip(got.outputs, want.outputs))]
    arrays += [(f"input {at}", *pair) for at, pair in enumerate(zip(got.inputs, want.inputs))]
    arrays += [(f"gradient {at}", got.gradients[at], want.gradients[at]) for at in got.gradients]
    for what, ours, right in arrays:
        assert ours.dtype == right.dtype, f"{what} is {ours.dtype}, not {right.dtype}"
        assert_close(ours, right, what, tolerance(case, ours.dtype.name))
