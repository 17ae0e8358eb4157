"""Operators from a compiled library, which is built with the header in the frontend's package.

Loading it changes the registry for good, so each test's function runs in a worker process.
"""

import ctypes
import os
import re
from pathlib import Path

import numpy as np
import pytest

from support.compare import assert_close, assert_equal
from support.frontend import LIBRARY, MXNetError, mx, nd
from support.networks import noise
from support.oracle import ORIGINAL, Oracle, original
from support.programs import run


@pytest.fixture(scope="module")
def extension(tmp_path_factory):
    path, package = tmp_path_factory.mktemp("an extension") / "lib.so", ORIGINAL.parent
    sources = Path(__file__).with_name("support") / "extension.cc", package / "src/lib_api.cc"
    run("g++", "-shared", "-fPIC", "-std=c++11", f"-I{package}/include", *sources, "-o", path)
    return str(path)


def load(path):
    mx.library.load(path, verbose=False)


@pytest.fixture(scope="module")
def loaded(extension):
    worker = Oracle(MXNET_LIBRARY_PATH=str(LIBRARY))
    worker(load, extension)
    yield worker
    worker.stop()


def mix(route):
    arrays = [nd.array(noise(3, 4, seed=seed)) for seed in (0, 1)]
    a, b = map(mx.sym.var, "ab")
    symbol = mx.sym.load_json(mx.sym.ext_mix(a, b.sin(), scale=3, name="mix").tojson())
    heads = [nd.ones((3, 4)), nd.full((3, 4), 2)]
    if route == "bound":
        executor = symbol.simple_bind(mx.cpu(), a=(3, 4))
        outputs = executor.forward(True, a=arrays[0], b=arrays[1])
        executor.backward(heads)
        gradients = executor.grad_arrays
    else:
        for array in arrays:
            array.attach_grad()
        with mx.autograd.record():
            if route == "imperative":
                outputs = nd.ext_mix(arrays[0], arrays[1].sin(), scale=3)
            else:
                outputs = nd.CachedOp(symbol)(*arrays)
        mx.autograd.backward(outputs, heads)
        gradients = [array.grad for array in arrays]
    return symbol.list_outputs(), [array.asnumpy() for array in [*outputs, *gradients]]


@pytest.mark.parametrize("route", ["imperative", "hybridized", "bound"])
def test_an_operator_runs_forward_and_backward(route, loaded):
    a, b = noise(3, 4), noise(3, 4, seed=1)
    expected = [3 * a * np.sin(b), a + np.sin(b), 3 * np.sin(b) + 2, (3 * a + 2) * np.cos(b)]
    names, arrays = loaded(mix, route)
    assert names == ["mix_output0", "mix_output1"]
    for got, want in zip(arrays, expected):
        assert_close(got, want)


def count_passes(path):
    x, symbol = nd.ones(1), mx.sym.ext_counter(mx.sym.var("x"))
    seen = [nd.ext_counter(x).asscalar() for _ in range(2)]
    executor = symbol.bind(mx.cpu(), [x], [nd.zeros(1)])
    for _ in range(3):
        seen.append(executor.forward(True)[0].asscalar())
        executor.backward(x)
        seen.append(executor.grad_arrays[0].asscalar())
    seen.append(symbol.bind(mx.cpu(), [x]).forward()[0].asscalar())
    del executor
    nd.waitall()
    return seen, ctypes.CDLL(path).count_counters()


def test_a_state_lasts_as_long_as_its_executor(loaded, extension):
    assert loaded(count_passes, extension) == ([1, 1, 1, 1, 2, 2, 3, 3, 1], 0)


def tally():
    total, symbol = nd.zeros(2), mx.sym.ext_tally(*map(mx.sym.var, "xt"))
    results = [nd.ext_tally(nd.array([1, 2]), total).asnumpy().tolist() for _ in range(2)]
    return results, total.asnumpy().tolist(), symbol.list_auxiliary_states()


def test_an_input_can_be_mutated(loaded):
    assert loaded(tally) == ([[1, 2], [2, 4]], [2, 4], ["t"])


def negate(stype):
    y = nd.ext_negate(nd.array([[0, 1, 2], [0, 0, 0], [3, 0, 0]]).tostype(stype), shift=0)
    return y.stype, y.asnumpy().tolist()


@pytest.mark.parametrize("stype", ["csr", "row_sparse"])
def test_sparse_arrays_go_in_and_out(stype, loaded):
    assert loaded(negate, stype) == (stype, [[0, -1, -2], [0, 0, 0], [-3, 0, 0]])


def draw(*seeds):
    results = []
    for seed in seeds:
        mx.random.seed(seed)
        results += [nd.ext_noise(nd.zeros(1 << 20)).asnumpy() for _ in range(2)]
    return results


def test_the_generators_follow_the_seed(loaded):
    first, second, again, _, other, _ = loaded(draw, 1, 1, 2)
    assert_equal(again, first)
    for unrelated in second, other, np.roll(first, 1), np.roll(first, 1024):
        assert abs(np.corrcoef(first, unrelated)[0, 1]) < 0.01
    assert abs(first.mean() - 0.5) < 0.01 and abs(first.var() - 1 / 12) < 0.01


def differentiate_without_a_gradient(x):
    x.attach_grad()
    with mx.autograd.record():
        y = nd.ext_noise(x)
    y.backward()


FAILURES = {
    "ext_mix: .*failed to infer dtypes.*only float32": lambda x: nd.ext_mix(
        *[x.astype("int8")] * 2
    ),
    "ext_mix: it takes 2 inputs": lambda x: nd.ext_mix(x, scale=1),
    "ext_mix: .*shape": lambda x: nd.ext_mix(x, x[0], scale=1),
    "ext_mix: it takes only dense": lambda x: nd.ext_mix(x, x.tostype("csr"), scale=1),
    "ext_mix: .*threw an exception": lambda x: nd.ext_mix(x, x)[0].asnumpy(),
    "ext_mix: .*size": lambda x: nd.ext_mix(x, x, scale=-1)[0].asnumpy(),
    "ind(ex|ices)": lambda x: nd.ext_negate(x.tostype("csr"), shift=9).tostype("default").asnumpy(),
    "ext_noise: .*no Backward function": differentiate_without_a_gradient,
    "'ext_pass' is .* a graph pass": lambda x: mx.sym.var("x").exp().optimize_for("ext_pass"),
}


def fail(message):
    with pytest.raises(MXNetError, match=re.compile(message, re.DOTALL)):
        FAILURES[message](nd.ones((2, 2)))
    nd.waitall()
    return nd.ext_mix(nd.ones(1), nd.ones(1), scale=5)[0].asscalar()


@pytest.mark.parametrize("message", FAILURES)
def test_a_failure_is_an_error_and_calls_work_afterwards(message, loaded):
    assert loaded(fail, message) == 5


def test_what_is_no_suitable_extension_is_refused(extension, tmp_path, monkeypatch):
    (tmp_path / "text.so").write_text("not a library")
    for name, source in {"plain": "int x;", "old": "int _opVersion() { return 7; }"}.items():
        (tmp_path / "source.c").write_text(source)
        run("gcc", "-shared", "-fPIC", "source.c", "-o", f"{name}.so", cwd=tmp_path)
    monkeypatch.setitem(os.environ, "EXTENSION_REFUSES", "1")
    for path, message in {
        tmp_path / "text.so": "text.so: it cannot be loaded",
        tmp_path / "plain.so": "plain.so: it is not an extension library",
        tmp_path / "old.so": "old.so: it was built for version 7",
        extension: "failed to initialise.*not today",
    }.items():
        with pytest.raises(MXNetError, match=message):
            load(str(path))
    assert "ext_mix" not in mx.operator.get_all_registered_operators()


def everything(path):
    load(path)
    return mix("imperative"), count_passes(path)[0], tally(), negate("csr"), negate("row_sparse")


@pytest.mark.original
def test_the_original_gives_the_same(loaded, extension):
    try:
        (names, arrays), *theirs = original(everything, extension)
    finally:
        original.stop()
    (our_names, our_arrays), *ours = loaded(everything, extension)
    assert [our_names, *ours] == [names, *theirs]
    assert_close(np.array(our_arrays), np.array(arrays))
