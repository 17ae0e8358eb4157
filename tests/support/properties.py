"""What must hold of every call, valid or not, and a worker that checks it for a range of seeds."""

import ctypes
import math
import os
import resource
import signal
from subprocess import PIPE, Popen

import numpy as np

from support import registry
from support.compare import TOLERANCE, assert_close
from support.frontend import MXNetError, mx, nd
from support.generator import generate
from support.harness import STALE
from support.processes import command

ERRORS = (MXNetError, ValueError, IndexError, TypeError)
ACCEPTED, REFUSED = "accepted", "refused"
# A call that samples a gigabyte takes a third of this.
SECONDS_FOR_A_CALL = 60
# Low, so that allocations fail often.
MEMORY = 1 << 30
LARGEST_READ = 1 << 20

here = mx.current_context


def made(array):
    """The frontend's own constructors do not take every shape."""
    dense = nd.NDArray(mx.nd.ndarray._new_alloc_handle(array.shape, here(), False, array.dtype))
    values = array.values
    if values.size:
        pointer, size = values.ctypes.data_as(ctypes.c_void_p), ctypes.c_size_t(values.size)
        registry.check(registry.LIB.MXNDArraySyncCopyFromCPU(dense.handle, pointer, size))
    return dense if array.storage == "default" else dense.tostype(array.storage)


def read(array):
    """Its shape stands for one that is empty or very large. Waiting raises any deferred error."""
    array.wait_to_read()
    shape = array.shape
    if shape is None or not 0 < math.prod(shape) <= LARGEST_READ:
        return np.array(shape or ())
    array = array.astype("float32") if np.dtype(array.dtype).kind == "V" else array
    try:
        return array.asnumpy()
    except MemoryError:
        # NumPy shares the limit with the library's pool.
        mx.cpu().empty_cache()
        return array.asnumpy()


def is_float(array):
    return np.dtype(array.dtype).kind == "f"


def stale(array):
    return nd._internal._full(array.shape, value=STALE, dtype=array.dtype, ctx=here())


def imperatively(call, inputs):
    into = call.into
    if into is not None:
        into = inputs[into : into + 1] if isinstance(into, int) else [made(into)]
    return registry.invoke(call.operator, inputs, parameters_of(call), into or None)


def symbol_of(call):
    variables = [mx.sym.var(f"in{at}") for at in range(len(call.inputs))]
    return registry.compose(call.operator, variables, parameters_of(call))


def writes_over_an_input(call):
    """Other than a state, which the operator writes to as well."""
    is_input = isinstance(call.into, int) and call.into < len(call.inputs)
    return is_input and f"in{call.into}" not in symbol_of(call).list_auxiliary_states()


def in_a_graph(call, inputs):
    symbol = mx.sym.load_json(symbol_of(call).tojson(remove_amp_cast=False))
    # Inference from the last input alone goes through the rules that work backwards.
    known = {f"in{len(inputs) - 1}": inputs[-1].shape} if inputs else {}
    symbol.infer_shape_partial(**known)
    outputs = nd.CachedOp(symbol)(*inputs)
    return outputs if isinstance(outputs, list) else [outputs]


def parameters_of(call):
    placed = call.inputs or call.into or here() == mx.cpu()
    return call.parameters if placed else {**call.parameters, "ctx": here()}


def run(call, route, request):
    """The outputs, and the gradients if `request` asks for them and there are any."""
    with mx.np_shape(True):
        inputs = list(map(made, call.inputs))
        wanted = [x for x in inputs if request and is_float(x)]
        gradients = list(map(stale, wanted))
        mx.autograd.mark_variables(wanted, gradients, request or "null")
        mx.random.seed(0)
        scope = mx.autograd._RecordingStateScope(bool(wanted), call.training)
        with mx.np_shape(call.numpy), scope:
            outputs = route(call, inputs)
        results = list(map(read, outputs))
        if wanted:
            with mx.np_shape(call.numpy):
                mx.autograd.backward(outputs, train_mode=call.training)
        return results, list(map(read, gradients))


def outcome(call, route, request=None):
    """`None` stands for a clear error."""
    try:
        return run(call, route, request)
    except ERRORS as error:
        assert "internal error" not in str(error), str(error)
        return None
    finally:
        try:
            nd.waitall()
        except ERRORS as error:
            assert "internal error" not in str(error), str(error)


def assert_all_close(got, want, what, call):
    for at, (ours, theirs) in enumerate(zip(got, want)):
        if ours.shape == theirs.shape and ours.tobytes() == theirs.tobytes():
            continue
        if ours.shape == theirs.shape and has_huge_numbers(call):
            # Whether a sum overflows, and to what, depends on the order of its terms.
            is_finite = np.isfinite(ours) & np.isfinite(theirs)
            ours, theirs = ours[is_finite], theirs[is_finite]
        assert_close(ours, theirs, f"{what} {at}", TOLERANCE["float16"])


def has_huge_numbers(call):
    elements = [it for array in call.inputs for it in array.special if math.isfinite(it)]
    numbers = [*call.parameters.values(), *elements]
    return any(isinstance(it, (int, float)) and abs(it) > 6e4 for it in numbers)


def check(call):
    """Returns whether the call was accepted."""
    plain, graph = outcome(call, imperatively), outcome(call, in_a_graph)
    if plain and graph and call.into is None:
        assert_all_close(graph[0], plain[0], "in a graph, output", call)
    if plain and graph and writes_over_an_input(call):
        assert_all_close(plain[0], graph[0], "in place, output", call)
    if plain and (written := outcome(call, imperatively, "write")):
        added = outcome(call, in_a_graph, "add") if graph and call.into is None else None
        if added:
            sums = [old + old.dtype.type(STALE * is_float(old)) for old in written[1]]
            assert_all_close(added[1], sums, "added gradient", call)
    return plain is not None


def work(device, start, stop, step):
    """Prints a line for each seed."""
    if device == "cpu":
        resource.setrlimit(resource.RLIMIT_DATA, (MEMORY, MEMORY))
    with mx.Context(device), np.errstate(all="ignore"):
        for seed in range(start, stop, step):
            signal.alarm(SECONDS_FOR_A_CALL)
            try:
                print(ACCEPTED if check(generate(seed)) else REFUSED, flush=True)
            except AssertionError as error:
                print(*str(error).split(), flush=True)


def survey(device, seeds):
    """Gives each seed with its verdict. A worker that dies is replaced."""
    quiet = {"MXNET_STORAGE_FALLBACK_LOG_VERBOSE": "0"}
    while seeds:
        arguments = command(work, device, seeds.start, seeds.stop, seeds.step)
        with Popen(arguments, stdout=PIPE, text=True, env={**os.environ, **quiet}) as worker:
            for line in worker.stdout:
                yield seeds[0], line.strip()
                seeds = seeds[1:]
        if seeds:
            yield seeds[0], f"the process ended with status {worker.returncode}"
            seeds = seeds[1:]
