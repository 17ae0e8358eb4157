"""Products give the same values as guesses, once they are tuned, and from choices on disk."""

import numpy as np
import pytest

from support.compare import assert_close, assert_equal
from support.frontend import mx, nd
from support.networks import noise
from support.oracle import in_new_process

pytestmark = pytest.mark.gpu

TOLERANCES = {"float16": 2e-3, "float32": 1e-5, "float64": 1e-12}


def layer(size, groups=1, dtype="float32"):
    """A function that runs a large convolution, with its whole epilogue, several times."""
    options = {"kernel": (3, 3), "num_filter": 64, "num_group": groups}
    convolved = mx.sym.Convolution(mx.sym.var("x"), name="conv", **options)
    graph = (convolved + mx.sym.var("residual")).clip(0, 6 if groups > 1 else np.inf)
    data = (2, 64, *size)
    shapes, _, _ = graph.infer_shape(x=data, residual=convolved.infer_shape(x=data)[1][0])
    values = [noise(*shape, seed=at).astype(dtype) for at, shape in enumerate(shapes)]

    def runs(count, context=None, dtype=dtype):
        function = nd.CachedOp(graph)
        arrays = [nd.array(it, context or mx.gpu(), dtype) for it in values]
        return [function(*arrays).asnumpy() for _ in range(count)]

    return runs


def assert_right(runs, count, dtype):
    (want,) = runs(1, mx.cpu(), "float64")
    for got in runs(count):
        assert_close(got.astype("float64"), want, tolerance=TOLERANCES[dtype])


@pytest.mark.parametrize("dtype", TOLERANCES)
@pytest.mark.parametrize("groups", [1, 4])
def test_similar_sizes_are_right_before_and_after_tuning(groups, dtype):
    for size, count in [((34, 34), 1), ((35, 41), 1), ((43, 37), 5)]:
        assert_right(layer(size, groups, dtype=dtype), count, dtype)


def products(count):
    a, b = (nd.array(noise(1024, 1024, seed=at), mx.gpu()) for at in range(2))
    return layer((40, 40))(count), [nd.dot(a, b).asnumpy() for _ in range(count)]


def test_a_later_process_starts_with_the_tuned_choices(tmp_path):
    def written():
        return {path: path.stat().st_mtime_ns for path in tmp_path.iterdir()}

    first, files = in_new_process(products, 5, MXRS_KERNEL_CACHE=str(tmp_path)), written()
    second = in_new_process(products, 5, MXRS_KERNEL_CACHE=str(tmp_path))
    assert written() == files
    for before, after in zip(first, second):
        assert_close(before[0], before[-1], tolerance=1e-5)
        assert_close(after[0], before[-1], tolerance=1e-5)
        assert_close(after[-1], before[-1], tolerance=1e-5)


def test_deterministic_products_never_change_their_bits():
    for runs in in_new_process(products, 5, MXNET_ENFORCE_DETERMINISM="1"):
        for later in runs[1:]:
            assert_equal(later, runs[0])
