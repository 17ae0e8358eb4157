"""Small float32 matrix products of few rows, which have a kernel of our own, against NumPy."""

import pytest

from support.compare import error_relative_to_largest
from support.frontend import mx, nd
from support.networks import noise

pytestmark = pytest.mark.gpu

# The rows, the depth and the columns. The kernel leaves the last three to cuBLASLt.
SIZES = [(1, 256, 8), (7, 260, 24), (32, 256, 1024), (13, 1500, 40), (32, 2048, 16)]
SIZES += [(5, 32, 16), (9, 200, 800)]
SIZES += [(8, 258, 8), (8, 256, 12), (33, 256, 8)]


@pytest.mark.parametrize("offset", [0, 1, 4])
@pytest.mark.parametrize("transposed", [False, True])
@pytest.mark.parametrize("sizes", SIZES, ids=str)
def test_a_product_with_its_bias_and_residual(sizes, transposed, offset):
    """The first factor is a part of wider rows, which starts at the offset."""
    rows, depth, columns = sizes
    second = (columns, depth) if transposed else (depth, columns)
    shapes = [(rows, depth + 8), second, (1, columns), (rows, columns)]
    values = [noise(*shape, seed=at) for at, shape in enumerate(shapes)]
    a, b, bias, residual = map(mx.sym.var, ["a", "b", "bias", "residual"])
    product = mx.sym.dot(a.slice_axis(1, offset, offset + depth), b, transpose_b=transposed)
    function = nd.CachedOp(mx.sym.broadcast_add(product, bias) + residual)
    got = function(*(nd.array(it, mx.gpu()) for it in values)).asnumpy()
    a, b, bias, residual = (it.astype("float64") for it in values)
    want = a[:, offset : offset + depth] @ (b.T if transposed else b) + bias + residual
    assert error_relative_to_largest(got, want) < 1e-6
