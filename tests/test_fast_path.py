"""The fast path does what the frontend's own code does.

Each function `observe_…` runs here, and in a worker that has the same library and no fast path.
"""

import copy
import ctypes
import gc
import importlib
import inspect
import json
import operator
import os
import pickle
import random
import shutil
import subprocess
import sys
import threading
import time
import tracemalloc
import warnings
import weakref
from unittest import mock

import numpy as np
import pytest
from mxrs import fast_path

from support import oracle
from support.frontend import LIBRARY, mx, nd
from support.processes import assert_works_in_a_child, run_apart

pytestmark = pytest.mark.skipif(
    os.environ.get("MXNET_ENABLE_CYTHON") == "0", reason="the fast path is switched off"
)

ARITHMETIC = ["add", "sub", "mul", "truediv", "mod", "pow"]
OPERATORS = [*ARITHMETIC, *(f"i{name}" for name in ARITHMETIC), "eq", "ne", "lt", "le", "gt", "ge"]
DTYPES = ["float16", "float32", "float64", "int8", "uint8", "int32", "int64"]
SHAPES = [(1,), (5,), (4, 5), (1, 3), (3, 1), (3, 4, 2), (2, 1, 3, 2)]


class Subclass(nd.NDArray):
    pass


@pytest.fixture(scope="module")
def stock():
    worker = oracle.Oracle(MXNET_LIBRARY_PATH=str(LIBRARY), MXNET_ENABLE_CYTHON="0")
    yield worker
    worker.stop()


def assert_same(stock, observe, *arguments):
    ours, theirs = list_of(observe, *arguments), stock(list_of, observe, *arguments)
    assert len(ours) == len(theirs) > 0
    for our, their in zip(ours, theirs):
        assert our == their


def list_of(observe, *arguments):
    return list(observe(*arguments))


def described(value):
    if isinstance(value, nd.NDArray):
        about = value.stype, value.writable, str(value.context), value.shape
        return type(value).__name__, *about, described(value.asnumpy())
    if isinstance(value, np.ndarray):
        return str(value.dtype), value.shape, value.flags.owndata, repr(value.tolist())
    if isinstance(value, (list, tuple)):
        return type(value).__name__, [described(item) for item in value]
    return type(value).__name__, repr(value)


def outcome(function, *arguments, **options):
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("error", RuntimeWarning)
            return described(function(*arguments, **options))
    except Exception as error:
        return "raises", type(error).__name__, str(error)


def counting(shape, dtype="float32"):
    return nd.array(np.arange(1, 1 + np.prod(shape)).reshape(shape), dtype=dtype)


def read_only(array):
    array.writable = False
    return array


def as_subclass(array):
    array, handle = Subclass(array.handle), array
    handle.handle = None
    return array


def with_numpy_shape(shape):
    with mx.np_shape():
        return nd.ones(shape)


ARRAYS = {
    **{dtype: lambda dtype=dtype: counting((2, 3), dtype) for dtype in DTYPES},
    "row": lambda: counting((3,)),
    "misfit": lambda: counting((4,)),
    "one": lambda: counting((1,)),
    "read-only": lambda: read_only(counting((2, 3))),
    "subclass": lambda: as_subclass(counting((2, 3))),
    "csr": lambda: counting((2, 3)).tostype("csr"),
    "row_sparse": lambda: counting((2, 3)).tostype("row_sparse"),
    "mx.np": lambda: counting((2, 3)).as_np_ndarray(),
    "bool": lambda: nd.array([1, 0, 1], dtype="bool"),
    "cpu(1)": lambda: counting((2, 3)).copyto(mx.cpu(1)),
    "no axes": lambda: with_numpy_shape(()),
    "no elements": lambda: with_numpy_shape((2, 0)),
    "placeholder": lambda: nd.NDArray(nd._new_empty_handle()),
    "no handle": lambda: nd.NDArray(None),
    "not initialized": lambda: nd.NDArray.__new__(nd.NDArray),
}
NUMBERS = [2, -3, 0, 0.1, 1e300, -0.0, float("nan"), float("inf"), 2**53 + 1, 2**64, 10**400]
OTHERS = [*NUMBERS, True, np.float32(0.1), np.int64(2), 1j, "2", None, [1], np.ones(3, "float32")]


def recorded(function, *arrays):
    """The result, the operators that autograd saw with their parameters, and the gradients."""
    for array in arrays:
        array.attach_grad()
    with mx.autograd.record():
        result = function(*arrays)
        total = result * counting(result.shape)
    nodes = json.loads(mx.autograd.get_symbol(total).tojson())["nodes"]
    total.backward()
    graph = [(node["op"], sorted(node.get("attrs", {}).items())) for node in nodes]
    return result, graph, [array.grad for array in arrays]


def test_it_is_on(stock):
    assert fast_path.is_on(), "the extension is missing: run `make library`"
    assert not stock(fast_path.is_on)
    assert nd._internal.NDArrayBase.__module__ == "mxnet._cy3.ndarray"
    assert mx._ffi._ctypes.function.NDArrayBase is nd._internal.NDArrayBase


def test_usual_calls_run_no_python_code():
    x, row, graph = counting((4, 5)), counting((5,)), nd.CachedOp(mx.sym.var("x") * 2)
    called = []
    sys.setprofile(lambda frame, event, _: event == "call" and called.append(frame.f_code.co_name))
    try:
        x += x * 2 - row / 0.5 + (1 - x) ** 2 % 3 + (x > 1)
        x[1], x[2, 1:3] = row, 7
        results = x[1], x[1:3], x[3, 2:5], x[..., ::2, None], x.reshape(-1, 2), graph(x), nd.relu(x)
        about = x.shape, x.ndim, x.size, x.dtype, x.stype, x.asnumpy().shape, x._fresh_grad
        del results
    finally:
        sys.setprofile(None)
    assert called == ["relu"]
    assert about == ((4, 5), 2, 20, np.float32, "default", (4, 5), 0)


def base_class_with(**variables):
    program = "import mxnet as mx; (mx.nd.ones(2) + 1)[0]; print(mx.nd._internal.NDArrayBase)"
    environment = {**os.environ, **{name: str(value) for name, value in variables.items()}}
    command = [sys.executable, "-W", "error::UserWarning", "-c", program]
    return subprocess.run(command, env=environment, check=True, stdout=subprocess.PIPE).stdout


def test_the_switch_turns_it_off():
    assert b"_cy3" in base_class_with(MXNET_ENABLE_CYTHON=1)
    assert b"_ctypes" in base_class_with(MXNET_ENABLE_CYTHON=0)


def test_it_is_off_without_the_extension(tmp_path):
    shutil.copy(LIBRARY, tmp_path)
    assert b"_ctypes" in base_class_with(MXNET_LIBRARY_PATH=tmp_path / LIBRARY.name)


@pytest.mark.original
def test_it_is_off_for_the_original_library(tmp_path):
    for path in [*oracle.ORIGINAL.parent.glob("lib*.so*"), LIBRARY.with_name(fast_path.EXTENSION)]:
        (tmp_path / path.name).symlink_to(path)
    assert b"_ctypes" in base_class_with(MXNET_LIBRARY_PATH=tmp_path / oracle.ORIGINAL.name)


@pytest.mark.skipif(np.__version__ >= "1.24", reason="the frontend alone needs NumPy 1.23")
def test_it_is_off_when_mxrs_is_disabled():
    assert b"_ctypes" in base_class_with(MXRS_DISABLE=1)


def observe_attributes():
    names = "shape", "ndim", "size", "dtype", "stype", "context", "ctx", "writable", "_fresh_grad"
    for numpy_shape in False, True:
        for kind, make in ARRAYS.items():
            with mx.np_shape(numpy_shape):
                for name in names:
                    yield kind, name, outcome(getattr, make(), name)
                for name in "asnumpy", "asscalar", "copy", "__len__":
                    yield kind, name, outcome(getattr(make(), name))
    for state in True, False, 1, 0, 2**40, None, 1.0:
        x = counting((2,))
        x.attach_grad()
        yield outcome(setattr, x, "_fresh_grad", state), x._fresh_grad
    yield x.context is x.context, outcome(setattr, x, "shape", (2,))[:2]
    x = counting((2, 3))
    x.asnumpy()[:] = 0
    yield described(x)


def observe_arithmetic(name):
    function = getattr(operator, name)

    def apply(left, right):
        result = function(left, right)
        return result, result is left, left

    for kind, make in ARRAYS.items():
        for other in "float32", "int32", "row":
            yield kind, other, outcome(apply, make(), ARRAYS[other]())
            yield other, kind, outcome(apply, ARRAYS[other](), make())
        for other in OTHERS:
            yield kind, repr(other), outcome(apply, make(), other)
            yield repr(other), kind, outcome(function, copy.copy(other), make())
    for program in function, lambda x, _: function(x * 1, 3), lambda x, _: function(0.5, x):
        yield outcome(recorded, program, counting((2, 3)), counting((3,)))


def random_key(rng, shape):
    def bound(size):
        return rng.choice([None, rng.randint(-size - 2, size + 2)])

    def index(size):
        step = rng.choice([None] * 6 + [1, 1, 2, 3, -1, -2, 0, 2**63 - 1, -(2**63), 2**70])
        usual = [rng.randint(-size - 1, size), slice(bound(size), bound(size), step), slice(None)]
        odd = [None, None, ..., ..., np.int64(0), True, [0], 1.0, slice(np.int32(1)), 2**63]
        return rng.choice(odd if rng.random() < 0.15 else usual)

    key = tuple(map(index, (*shape, 2)[: rng.choice([*range(len(shape) + 2), len(shape)])]))
    return key[0] if len(key) == 1 and rng.random() < 0.7 else key


def aliased(array, make_view):
    """The result, and what writing into it does to the array."""
    view = make_view(array)
    before = described(view), view is array
    nd._internal._full(view.shape, value=-1, dtype=view.dtype, out=view)
    return before, array


def observe_indexing(shape, numpy_shape):
    rng = random.Random(str(shape))
    with mx.np_shape(numpy_shape):
        for _ in range(300):
            key = random_key(rng, shape)
            array, index = counting(shape), operator.itemgetter(key)
            array.writable = rng.random() < 0.8
            yield repr(key), outcome(aliased, array, index)
            yield repr(key), outcome(recorded, index, counting(shape))
        for kind, make in ARRAYS.items():
            for key in 0, -1, slice(1, None), (0, 1), (slice(None), 1), (), ..., None:
                yield kind, repr(key), outcome(operator.getitem, make(), key)


def assigned(array, key, value):
    array[key] = value
    return array


def observe_assignment(shape, numpy_shape):
    rng = random.Random(str(shape))
    with mx.np_shape(numpy_shape):
        for _ in range(100):
            key, dtype = random_key(rng, shape), rng.choice(DTYPES)
            try:
                fitting = np.empty(shape)[key].shape or (1,)
            except (IndexError, OverflowError, ValueError):
                fitting = shape
            part = nd.array(-np.arange(np.prod(fitting)).reshape(fitting), dtype=dtype)
            arrays = part, part.astype("float64"), part.copyto(mx.cpu(1)), counting((1,), dtype)
            others = np.full(shape, 0.5), np.ones(fitting), rng.choice(OTHERS), 7, 0.5
            for value in arrays + others:
                yield repr(key), outcome(assigned, counting(shape, dtype), key, value)
            for value in part.astype("float32"), 7:
                program = lambda x, key=key, value=value: assigned(x * 1, key, value)  # noqa: E731
                yield repr(key), outcome(recorded, program, counting(shape))
        x = counting((4, 3))
        yield outcome(assigned, x, slice(None), x), outcome(assigned, x, slice(1, None), x[:3])
        yield outcome(assigned, x, slice(None), x.reshape(4, 3)), outcome(assigned, x, 0, x[3])
        for kind, make in ARRAYS.items():
            for key in 0, slice(None), (0, 1):
                yield kind, outcome(assigned, make(), key, 2)
                yield kind, outcome(assigned, counting((2, 3)), key, make())


def observe_reshape():
    shapes = [(6,), [3, 2], (-1, 2), (0, -1), (-3,), (-4, 1, 2, -2), (2, 2), (7,), (), (2**64,)]
    shapes += [(np.int64(6),), (6.0,), (True, 6), ((6,),), (-1, -1), (-9,)]
    for kind, make in ARRAYS.items():
        for shape in shapes:
            yield kind, outcome(aliased, make(), operator.methodcaller("reshape", shape))
            yield kind, outcome(make().reshape, *shape)
    x = counting((2, 3))
    yield outcome(x.reshape, shape=(-1, 0), reverse=True), outcome(x.reshape, 6, order="C")
    yield outcome(recorded, lambda x: x.reshape(3, -1), x)


def observe_allocation():
    for shape in (2, 3), [2], 3, (), (0,), (-2,), (2.0,), (np.int64(2),), (2**62, 8), None:
        for dtype in [*DTYPES, None, bool, float, np.dtype("int32"), "uint16", "none", object]:
            for context in None, mx.cpu(1), mx.cpu_pinned(), mx.gpu(99), "cpu":

                def about(shape=shape, dtype=dtype, context=context):
                    array = nd.empty(shape, context, dtype)
                    return array.shape, array.dtype, array.context

                yield outcome(about)


def observe_operators():
    class Unprintable:
        def __str__(self):
            raise KeyError("no text")

    x, out, pair = counting((2, 4)), nd.zeros((2, 4)), [nd.zeros((1, 4)), nd.zeros((1, 4))]
    for kind, make in ARRAYS.items():
        yield kind, outcome(nd.abs, make()), outcome(mx.np.abs, make())
        yield kind, outcome(nd.abs, counting((2, 3)), out=make())
    yield nd.relu(x, out=out) is out, nd.split(x, 2, axis=0, out=pair) is pair, described(pair)
    for given in [], (out,), [out, out], [None], 3, iter([out]):
        yield outcome(nd.relu, x, out=given)
    for axis in 1, (0,), [0], None, "1", 5, "é", "\ud800", "1\0x", Unprintable(), np.int64(1):
        yield outcome(nd.sum, x, axis=axis)
    # An error repeats the text of the value.
    for value in (), (-1,), (2, 3), (1, (2,)), (1, None), (True,), 2**70, True, mx.cpu_pinned(3):
        yield outcome(nd.Activation, x, act_type=value)
    with mock.patch.object(mx.Context, "__str__", lambda _: "patched"):
        yield outcome(nd.Activation, x, act_type=mx.cpu())
    yield outcome(nd.split, x, 2), outcome(nd.split, x, 1), outcome(nd.add_n, *[x] * 40)
    yield outcome(nd.relu, x, unknown=1), outcome(nd.relu), outcome(nd.relu, 1)
    yield outcome(nd.cast_storage, x, "csr"), outcome(mx.np.split, x.as_np_ndarray(), 1)
    yield outcome(lambda: nd.take(x, nd.array([9]), mode="raise").asnumpy())


def observe_cached_graphs():
    a, b = mx.sym.var("a"), mx.sym.var("b")
    x, out = counting((2, 3)), nd.zeros((2, 3))
    # Errors name the nodes, whose numbers would otherwise depend on the tests that ran before.
    with mx.name.NameManager():
        symbols = a * b, mx.sym.Group([a + b, mx.sym.cast_storage(a, "csr")])
    for symbol in symbols:
        graph = nd.CachedOp(symbol)
        for kind, make in ARRAYS.items():
            yield kind, outcome(graph, x, make())
        yield outcome(graph), outcome(graph, x, 1), outcome(graph, x, x, unknown=1)
        yield outcome(graph, x, x, out=out), outcome(graph, x, x, out=None)
    yield outcome(recorded, nd.CachedOp(a * b), counting((2, 3)), counting((2, 3)))
    yield outcome(nd.CachedOp(a.as_np_ndarray() * 2), x.as_np_ndarray())


def observe_handles():
    x, y = counting((2,)) + 1, counting((3,))
    yield type(x.handle) is ctypes.c_void_p, x.handle is x.handle, x.handle.value > 0
    x.handle, y.handle = y.handle, x.handle
    yield described(x + 1), described(y)
    x.handle.value, y.handle.value = y.handle.value, x.handle.value
    yield described(x + 1), described(y)
    filled = nd.NDArray(ctypes.c_void_p(), writable=0)
    mx.base.check_call(mx.base._LIB.MXNDArrayDetach(x.handle, ctypes.byref(filled.handle)))
    yield described(filled), described(filled[0]), outcome(operator.iadd, filled, 1)
    yield outcome(nd.NDArray, 1), outcome(nd.NDArray)[:2], outcome(setattr, x, "other", 1)
    yield outcome(weakref.ref, x), weakref.ref(kept := as_subclass(x + 1))() is kept
    for kind, make in ARRAYS.items():
        yield kind, outcome(lambda make=make: pickle.loads(pickle.dumps(make())))
        yield kind, outcome(copy.deepcopy, make())

    class Borrower(nd.NDArray):
        def __del__(self):
            pass

    Borrower(x.handle)
    yield described(x), hash(x) == id(x) // 16


def observe_documentation():
    for name in "reshape", "asnumpy", "__getitem__", "__add__", "shape", "context":
        member = getattr(nd.NDArray, name)
        yield name, inspect.getdoc(member)
    for name in "reshape", "asnumpy":
        yield str(inspect.signature(getattr(counting((1,)), name)))


def observe_patches():
    def program():
        x = counting((2, 3))
        x += 2 + x * x / 2
        x /= 2
        x[0], x[:, 1], x[:] = x[1], 3, x - 1
        return x[0], x[1:], x[:, 1], x[0, 1:], x.size, x.asnumpy(), x > 1

    places = {
        nd.op: "broadcast_add broadcast_mul slice",
        nd._internal: "_plus_scalar _div_scalar _greater_scalar _slice_assign _copyto",
        nd.ndarray: "add multiply greater _ufunc_helper",
        nd.register: "_imperative_invoke",
        mx._global_var: "_ndarray_cls",
        nd.NDArray: "__init__ __add__ __idiv__ reshape _at _slice slice_assign_scalar copyto",
    }
    for owner, names in places.items():
        for name in names.split():
            calls, original = [], getattr(owner, name)

            def spy(*arguments, calls=calls, original=original, **options):
                calls.append(None)
                return original(*arguments, **options)

            with mock.patch.object(owner, name, spy):
                result = program()
            assert calls, name
            yield name, len(calls), described(result)


@pytest.mark.parametrize(
    "observe",
    [
        observe_allocation,
        observe_attributes,
        observe_cached_graphs,
        observe_documentation,
        observe_handles,
        observe_operators,
        observe_patches,
        observe_reshape,
    ],
)
def test_same_as_the_frontend(stock, observe):
    assert_same(stock, observe)


@pytest.mark.parametrize("name", OPERATORS)
def test_same_arithmetic(stock, name):
    assert_same(stock, observe_arithmetic, name)


@pytest.mark.parametrize("numpy_shape", [False, True])
@pytest.mark.parametrize("shape", SHAPES, ids=str)
@pytest.mark.parametrize("observe", [observe_indexing, observe_assignment])
def test_same_indexing(stock, observe, shape, numpy_shape):
    assert_same(stock, observe, shape, numpy_shape)


def test_the_last_reference_frees_the_memory():
    def view_of_numpy(use):
        source = np.ones((2, 3), "float32")
        return weakref.ref(source), use(nd.from_numpy(source))

    for use in lambda x: x[0], lambda x: x[1, 1:], lambda x: as_subclass(x.reshape(6)):
        source, view = view_of_numpy(use)
        assert source() is not None
        del view
        assert source() is None
    # The library calls back into Python to free it, while an exception is on its way.
    with pytest.raises(ZeroDivisionError):
        print(view_of_numpy(lambda x: x[0]), 1 / 0)


def test_no_python_object_leaks():
    x = counting((4, 5))

    def work():
        y = nd.sum(x * 1.5, axis=(0,)) + x[1]
        y[1:3] = 1e3
        assert y.handle and y.context and x[:, 1].reshape(2, 2).asnumpy().shape == (2, 2)
        for failing in (
            lambda: x + x.T,
            lambda: x[9],
            lambda: nd.NDArray(1),
            lambda: nd.NDArray.__new__(nd.NDArray).handle,
        ):
            assert outcome(failing)[0] == "raises"

    def usage():
        for _ in range(1000):
            work()
        gc.collect()
        return tracemalloc.get_traced_memory()[0], sys.getrefcount(x), sys.getrefcount(nd.NDArray)

    tracemalloc.start()
    try:
        memory, *references = zip(*(usage() for _ in range(3)))
    finally:
        tracemalloc.stop()
    # A leak grows in every round. The whole process is traced, so one round may grow without one.
    assert min(np.diff(memory)) < 8000
    assert all(len(set(counts)) == 1 for counts in references)


def observe_waiting():
    for wait in nd.waitall, nd.ndarray.waitall, mx.npx.waitall:
        yield outcome(wait), outcome(wait, 1)
        nd.linalg.potrf(-nd.ones((2, 2)))
        yield outcome(wait), outcome(wait)


def test_waiting_for_everything(stock):
    assert inspect.isbuiltin(nd.waitall)
    assert_same(stock, observe_waiting)


def test_a_forked_child_uses_it():
    x = counting((2, 3))

    def work():
        assert (x + x)[1, 1:].asnumpy().tolist() == [10, 12]

    assert_works_in_a_child(work)


def test_other_threads_run_during_an_operator():
    x, out, ticks, done = nd.ones((700, 700)), nd.zeros((700, 700)), [], threading.Event()

    def tick():
        while not done.wait(0.0001):
            ticks.append(None)

    interval, thread = sys.getswitchinterval(), threading.Thread(target=tick)
    # With this interval, the thread runs only when the GIL is given up.
    sys.setswitchinterval(1000)
    try:
        thread.start()
        ticks.clear()
        for _ in range(200):
            if not ticks:
                nd.dot(x, x, out=out)
        assert ticks
    finally:
        sys.setswitchinterval(interval)
        done.set()
        thread.join()


def exit_while_daemons_work():
    x = counting((4, 5))

    def work(step):
        while True:
            step()

    for step in lambda: x + x, lambda: x[[0, 1]], lambda: nd.zeros(2), lambda: x.context:
        threading.Thread(target=work, args=[step], daemon=True).start()
    time.sleep(0.1)


@pytest.mark.parametrize("attempt", range(3))
def test_python_exits_while_daemon_threads_use_it(attempt):
    run_apart(exit_while_daemons_work)


def test_open_files_are_flushed_at_exit(tmp_path):
    program = """if True:
        import sys, mxnet as mx
        mx.nd.NDArray.added = mx.nd.CachedOp.added = mx.nd.op.added = lambda self: None
        array, file = mx.nd.ones(2) + 1, open(sys.argv[1], "w")
        file.write("kept")
    """
    subprocess.run([sys.executable, "-c", program, tmp_path / "file"], check=True)
    assert (tmp_path / "file").read_text() == "kept"


def reload_the_frontend():
    added = nd.NDArray.__add__
    importlib.reload(mx)
    assert nd.NDArray.__add__ is added and (nd.ones(1) + 1).asscalar() == 2


def test_the_frontend_can_be_reloaded():
    run_apart(reload_the_frontend)
