"""Sharing arrays with NumPy and PyTorch, without a copy."""

import ctypes
import gc
import weakref

import numpy as np
import pytest

from support.compare import assert_equal
from support.frontend import MXNetError, mx, nd
from support.registry import LIB, check


def address(array):
    pointer = ctypes.c_void_p()
    check(LIB.MXNDArrayGetData(array.handle, ctypes.byref(pointer)))
    return pointer.value


class Exporter:
    """What NumPy wants around a capsule."""

    def __init__(self, array):
        self.array = array

    def __dlpack__(self, **_):
        return self.array.to_dlpack_for_write()


@pytest.fixture
def torch():
    return pytest.importorskip("torch", reason="PyTorch is not installed")


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64", "int8", "uint8", "int64"])
def test_numpy_to_us_and_back(dtype):
    theirs = np.arange(6, dtype=dtype).reshape(2, 3)
    ours = nd.from_dlpack(theirs.__dlpack__())
    ours += 1
    back = np.from_dlpack(Exporter(ours[1:]))
    assert address(ours) == theirs.ctypes.data and back.ctypes.data == theirs[1:].ctypes.data
    assert_equal(theirs, [[1, 2, 3], [4, 5, 6]])


def test_an_import_lives_as_long_as_any_view_of_it():
    theirs = np.arange(4, dtype="float32")
    view, alive = nd.from_dlpack(theirs.__dlpack__())[2:], weakref.ref(theirs)
    del theirs
    gc.collect()
    assert alive() is not None
    assert_equal(view, [2, 3])
    del view
    assert alive() is None


def test_a_strided_tensor_is_refused():
    with pytest.raises(MXNetError, match="not row-major"):
        nd.from_dlpack(np.ones((2, 3), "float32").T.__dlpack__())


@pytest.mark.parametrize("dtype", ["float16", "float32", "int32", "bool"])
def test_pytorch_and_back(torch, device, dtype):
    ours = nd.array([[0, 1, 1], [1, 0, 0]], dtype=dtype)
    if dtype == "bool":
        # MXNet's spelling of bool is not PyTorch's, so only this direction works.
        theirs = torch.tensor(ours.asnumpy(), device="cpu" if device == mx.cpu() else "cuda")
    else:
        theirs = torch.from_dlpack(ours.to_dlpack_for_write())
        assert theirs.data_ptr() == address(ours)
    back = nd.from_dlpack(torch.to_dlpack(theirs))
    assert (address(back), back.context, back.dtype) == (theirs.data_ptr(), device, ours.dtype)
    theirs[0, 0] = 1
    assert_equal(back, [[1, 1, 1], [1, 0, 0]])


def test_pytorchs_work_and_ours_keep_their_order(torch, device):
    size = 2048 if device == mx.gpu() else 64
    theirs = torch.zeros(size, size, device="cpu" if device == mx.cpu() else "cuda")
    ours = nd.from_dlpack(torch.to_dlpack(theirs))
    for _ in range(20):
        theirs += (torch.ones_like(theirs) @ torch.ones_like(theirs)) / size
        ours *= -1
    assert_equal(ours, np.zeros((size, size)))
