"""NumPy and PyTorch take an NDArray itself."""

import gc

import numpy as np
import pytest

from support.compare import assert_equal
from support.frontend import BFLOAT16, mx, nd

DTYPES = ["bool", "float16", "float32", "float64", "int8", "uint8", "int32", "int64"]
NUMPY = np.lib.NumpyVersion(np.__version__)
VALUES = [[0, 1, 1], [1, 0, 0]]

with_options = pytest.mark.skipif(NUMPY < "2.2.5", reason="np.from_dlpack is too old")


@pytest.mark.parametrize("make", [nd.array, mx.np.array])
@pytest.mark.parametrize("dtype", DTYPES)
def test_numpy_copies_an_array(device, make, dtype):
    theirs = np.array(make(VALUES, dtype=dtype))
    assert (theirs.dtype, theirs.tolist()) == (dtype, VALUES)


def test_lists_of_arrays_and_sparse_ones_are_copied_too():
    assert_equal(np.array([nd.ones(2), nd.zeros(2)]), [[1, 1], [0, 0]])
    assert_equal(np.asarray(nd.array(VALUES).tostype("csr"), "int8"), VALUES)
    with pytest.raises(ValueError, match="from_dlpack"):
        nd.ones(1).__array__(copy=False)


def test_a_numpy_scalar_still_leaves_arithmetic_to_the_array():
    assert all(type(it * nd.ones(2)) is nd.NDArray for it in (np.float32(2), np.float64(2)))


@pytest.mark.parametrize("dtype", DTYPES)
def test_numpy_shares_an_array(dtype):
    if dtype == "bool" and NUMPY < "1.25.0":
        pytest.skip("this NumPy's DLPack has no bool")
    ours = nd.array(VALUES, dtype=dtype)
    theirs = np.from_dlpack(ours[1:])
    ours[:] = np.ones((2, 3))
    ours.wait_to_read()
    del ours
    gc.collect()
    assert (theirs.dtype, theirs.tolist()) == (dtype, [[1, 1, 1]])


@pytest.mark.parametrize("shape", [(), (0, 3)])
@mx.util.use_np
def test_scalars_and_empty_arrays_are_shared(shape):
    assert_equal(np.from_dlpack(mx.np.ones(shape)), np.ones(shape))


@with_options
def test_numpy_may_write_or_ask_for_a_copy():
    ours = nd.zeros(2)
    np.from_dlpack(ours)[0] = 1
    np.from_dlpack(ours, copy=True)[1] = 1
    assert_equal(ours, [1, 0])


def test_a_sparse_array_is_not_shared():
    with pytest.raises(BufferError, match="csr"):
        np.from_dlpack(nd.ones((1, 1)).tostype("csr"))


@with_options
@pytest.mark.gpu
def test_numpy_takes_a_copy_from_a_gpu():
    ours = nd.array(VALUES, mx.gpu())
    assert_equal(np.from_dlpack(ours, device="cpu"), VALUES)
    with pytest.raises(BufferError, match="gpu"):
        np.from_dlpack(ours, device="cpu", copy=False)
    with pytest.raises((BufferError, RuntimeError), match="device"):
        np.from_dlpack(ours)


@pytest.mark.parametrize("dtype", [*DTYPES, "bfloat16"])
def test_pytorch_shares_an_array(device, dtype):
    torch = pytest.importorskip("torch", reason="PyTorch is not installed")
    ours = nd.cast(nd.array(VALUES), BFLOAT16 if dtype == "bfloat16" else dtype)
    theirs = torch.from_dlpack(ours)
    assert (theirs.dtype, theirs.is_cuda) == (getattr(torch, dtype), device == mx.gpu())
    theirs[0, 0] = 1
    assert theirs.tolist() == nd.cast(ours, "int32").asnumpy().tolist() == [[1, 1, 1], [1, 0, 0]]
