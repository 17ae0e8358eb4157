"""Row-sparse and CSR arrays give what dense ones do, and cost what their entries do."""

import subprocess
import sys
from functools import partial
from typing import Callable, NamedTuple

import numpy as np
import pytest

from support.compare import assert_close, assert_equal
from support.frontend import MXNetError, mx, nd
from support.networks import noise
from support.oracle import original

pytestmark = pytest.mark.usefixtures("device")

DENSE, ROWS, CSR = "default", "row_sparse", "csr"
# No dense array of this many rows fits in memory.
VAST = 10**12


def holed(*shape, seed=0):
    """Has empty rows, and zeros in the others."""
    values = noise(*shape, seed=seed)
    values[noise(*shape, seed=seed + 50) > 0] = 0
    values[seed % 3 :: 3] = 0
    return values


class Call(NamedTuple):
    name: str
    function: Callable
    storage: tuple
    result: str
    shapes: tuple = ((7, 5),) * 3

    def inputs(self, dense=False):
        arrays = [holed(*self.shapes[at], seed=at) for at in range(len(self.storage))]
        stored = zip(arrays, self.storage)
        return [nd.array(array).tostype(DENSE if dense else stype) for array, stype in stored]

    def __str__(self):
        return f"{self.name}({','.join(self.storage)})"


def product(left, right, result, shapes, **flags):
    return Call(
        f"dot{list(flags)}", lambda a, b: nd.dot(a, b, **flags), (left, right), result, shapes
    )


CALLS = [
    *(
        call
        for stype in (ROWS, CSR)
        for call in [
            Call("square", nd.square, (stype,), stype),
            Call("scaled", lambda x: x * 3, (stype,), stype),
            Call("shifted", lambda x: x + 3, (stype,), DENSE),
            Call("clip", lambda x: nd.clip(x, -0.5, 0.5), (stype,), stype),
            Call("exp", nd.exp, (stype,), DENSE),
            Call("zeros_like", nd.zeros_like, (stype,), stype),
            Call("add", nd.elemwise_add, (stype, stype), stype),
            Call("subtract", nd.elemwise_sub, (DENSE, stype), DENSE),
        ]
    ),
    Call("multiply", nd.elemwise_mul, (ROWS, DENSE), ROWS),
    Call("multiply", nd.elemwise_mul, (ROWS, ROWS), ROWS),
    Call("add_n", nd.add_n, (ROWS, ROWS, ROWS), ROWS),
    Call("broadcast_mul", nd.broadcast_mul, (CSR, DENSE), CSR, ((7, 5), (7, 1))),
    Call("sum_rows", lambda x: nd.sum(x, axis=0), (CSR,), DENSE),
    Call("mean_columns", lambda x: nd.mean(x, axis=1), (CSR,), DENSE),
    Call("norm", nd.norm, (ROWS,), DENSE),
    Call("slice", lambda x: nd.slice(x, begin=(1, 1), end=(6, 4)), (CSR,), CSR),
    Call("take", lambda x: nd.take(x, nd.array([4, 1, 4, 0])), (CSR,), CSR),
    Call("concat", lambda a, b: nd.concat(a, b, dim=0), (CSR, CSR), CSR),
    product(CSR, DENSE, DENSE, ((7, 5), (5, 4))),
    product(CSR, ROWS, DENSE, ((7, 5), (5, 4))),
    product(CSR, DENSE, ROWS, ((7, 5), (7, 4)), transpose_a=True),
    product(DENSE, CSR, CSR, ((4, 7), (7, 5))),
    product(DENSE, CSR, CSR, ((4, 5), (7, 5)), transpose_b=True),
]


@pytest.mark.parametrize("call", CALLS, ids=str)
def test_a_call_gives_the_dense_result(call):
    got = call.function(*call.inputs())
    assert got.stype == call.result
    assert_close(got, call.function(*call.inputs(dense=True)))
    if got.stype != DENSE:
        got.check_format()


@pytest.mark.parametrize("call", CALLS, ids=str)
def test_a_call_gives_the_dense_gradients(call):
    def gradients(inputs):
        for array in inputs:
            array.attach_grad(stype=DENSE)
        with mx.autograd.record():
            output = call.function(*inputs)
        output.backward(nd.array(noise(*output.shape, seed=9)))
        return [array.grad for array in inputs]

    for got, want in zip(gradients(call.inputs()), gradients(call.inputs(dense=True))):
        assert_close(got, want)


def result_storage_types():
    return [call.function(*call.inputs()).stype for call in CALLS]


@pytest.mark.original
def test_the_storage_types_are_the_originals():
    assert [call.result for call in CALLS] == original(result_storage_types)


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64", "int32", "uint8"])
@pytest.mark.parametrize("stype", [ROWS, CSR])
def test_conversion_stores_just_what_is_not_zero(stype, dtype):
    values = np.abs(holed(9, 4) * 9).astype(dtype)
    array = nd.array(values, dtype=dtype).tostype(stype)
    assert_equal(array.data, values[values != 0] if stype == CSR else values[values.any(axis=1)])
    assert_equal(array.tostype(DENSE), values)
    assert_equal(array.copyto(mx.cpu(1)), values)


def test_retain_keeps_the_named_rows_and_their_gradient():
    values = holed(7, 2)
    array = nd.array(values).tostype(ROWS)
    array.attach_grad()
    with mx.autograd.record():
        kept = nd.sparse.retain(array, nd.array([5, 1]))
    kept.backward(nd.ones((7, 2)))
    is_named = np.isin(np.arange(7), [1, 5])[:, None]
    assert_equal(kept, values * is_named)
    assert_equal(array.grad, np.ones((7, 2)) * is_named)
    assert_equal(array.grad.indices, [1, 5])


@pytest.mark.parametrize("axis", [None, 0, 1])
def test_getnnz_counts_entries(axis):
    values = holed(7, 5)
    counts = nd.contrib.getnnz(nd.array(values).tostype(CSR), axis=axis)
    assert_equal(counts, np.atleast_1d(np.count_nonzero(values, axis)))


@pytest.mark.parametrize("request_", ["write", "add"])
@pytest.mark.parametrize(
    "embed", [partial(nd.Embedding, sparse_grad=True), nd.contrib.SparseEmbedding]
)
def test_an_embeddings_gradient_has_the_rows_that_were_read(embed, request_):
    table, head = nd.array(noise(9, 3)), noise(4, 3, seed=1)
    table.attach_grad(request_, stype=ROWS)
    for _ in range(2):
        with mx.autograd.record():
            rows = embed(nd.array([7, 2, 7, 0]), table, 9, 3)
        rows.backward(nd.array(head))
    passes = 2 if request_ == "add" else 1
    assert_equal(table.grad.indices, [0, 2, 7])
    assert_close(table.grad.data, passes * np.stack([head[3], head[1], head[0] + head[2]]))


@pytest.mark.parametrize("name", ["sgd", "adam", "ftrl", "adagrad"])
def test_a_lazy_step_leaves_other_rows_alone(name):
    def stepped(weight, gradient):
        options = {"sgd": {"momentum": 0.9, "wd": 0.1}, "adam": {"wd": 0.1}}.get(name, {})
        update = mx.optimizer.get_updater(mx.optimizer.create(name, **options))
        for _ in range(2):
            update(0, gradient, weight)
        return weight.asnumpy()

    weight, rows = noise(8, 3), noise(2, 3, seed=1)
    want = weight.copy()
    want[[1, 6]] = stepped(nd.array(weight[[1, 6]]), nd.array(rows))
    gradient = nd.sparse.row_sparse_array((rows, [1, 6]), shape=(8, 3))
    assert_close(stepped(nd.array(weight).tostype(ROWS), gradient), want)


def test_the_cost_follows_the_entries():
    def vast(rows, indices):
        indices = nd.array(np.array(indices), dtype="int64")
        return nd.sparse.row_sparse_array((rows, indices), shape=(VAST, 2))

    total = vast([[1, 2], [3, 4]], [5, VAST - 1]) + vast([[10, 20]], [5]) * 2
    assert_equal(total.data, [[21, 42], [3, 4]])
    columns = nd.array(np.array([5, 6, VAST - 1]), dtype="int64")
    matrix = nd.sparse.csr_matrix(([1, 7, 2], columns, [0, 2, 3]), shape=(2, VAST))
    assert_equal(nd.dot(matrix, total), [[21, 42], [6, 8]])
    gradient = nd.dot(matrix, nd.array([[1, 2], [3, 4]]), transpose_a=True)
    assert_equal(gradient.indices, columns)
    assert_equal(gradient.data, [[1, 2], [7, 14], [6, 8]])


def test_a_store_gives_just_the_rows_asked_for():
    store, values = mx.kv.create("device"), noise(6, 2)
    store.init("table", nd.array(values).tostype(ROWS))
    out = nd.sparse.zeros(ROWS, (6, 2))
    store.row_sparse_pull("table", out, row_ids=nd.array([4, 1, 4]))
    assert_equal(out.indices, [1, 4])
    assert_equal(out.data, values[[1, 4]])


@pytest.mark.parametrize(
    ("indices", "indptr", "cause"),
    [
        ([0, 3], [0, 1, 2], "not below 3"),
        ([0, -1], [0, 1, 2], "negative"),
        ([0, 1], [0, 3, 2], "indptr"),
        ([0, 1], [1, 1, 2], "indptr"),
        ([0, 1], [0, 1, 9], "indptr"),
    ],
)
def test_a_damaged_pattern_is_refused(indices, indptr, cause):
    matrix = nd.sparse.csr_matrix(([1, 2], indices, indptr), shape=(2, 3))
    with pytest.raises(MXNetError, match=f"dot.*{cause}"):
        nd.dot(matrix, nd.ones((3, 1))).wait_to_read()


def save_both(path):
    arrays = [nd.array(holed(7, 5)).tostype(stype) for stype in (ROWS, CSR)]
    nd.waitall()  # The original writes the count of stored values before it waits for them.
    nd.save(path, arrays)


@pytest.mark.original
def test_files_equal_the_originals(tmp_path):
    ours, theirs = tmp_path / "ours", tmp_path / "theirs"
    with mx.cpu():
        save_both(str(ours))
    original(save_both, str(theirs))
    assert ours.read_bytes() == theirs.read_bytes()
    for array, stype in zip(nd.load(str(theirs)), (ROWS, CSR)):
        assert array.stype == stype
        assert_equal(array, holed(7, 5))


def test_falling_back_to_dense_warns_once(pytestconfig):
    script = """
from support.frontend import nd
for _ in range(2):
    nd.softmax(nd.ones((2, 2)).tostype("csr")).wait_to_read()
"""
    folder = pytestconfig.rootpath / "tests"
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=folder, capture_output=True, text=True
    )
    assert done.returncode == 0
    assert done.stderr.count("Storage type fallback detected: operator = softmax") == 1
