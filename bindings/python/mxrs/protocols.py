"""The protocols through which NumPy, PyTorch and others take an array today."""

from __future__ import annotations

import ctypes
import sys
from typing import Any

import numpy

CPU = 1, 0
BOOL = 6, 8, 1


class Tensor(ctypes.Structure):
    """The start of a `DLTensor`."""

    _fields_ = [
        ("data", ctypes.c_void_p),
        ("device", ctypes.c_int * 2),
        ("ndim", ctypes.c_int),
        ("code", ctypes.c_uint8),
        ("bits", ctypes.c_uint8),
        ("lanes", ctypes.c_uint16),
    ]


# What comes before the tensor, by the name of the capsule.
HEADER_SIZES = {b"dltensor": 0, b"dltensor_versioned": 32}
capsule_name = ctypes.PYFUNCTYPE(ctypes.c_char_p, ctypes.py_object)(
    ("PyCapsule_GetName", ctypes.pythonapi)
)
capsule_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


class Export:
    """Keeps an array's memory alive, and describes it to NumPy as unsigned integers."""

    def __init__(self, array: Any) -> None:
        base = sys.modules["mxnet.base"]
        self.free, self.managed = base._LIB.MXNDArrayCallDLPackDeleter, ctypes.c_void_p()
        if array.stype != "default":
            raise BufferError(f"DLPack cannot share a {array.stype} array: use tostype('default')")
        base.check_call(base._LIB.MXNDArrayWaitToWrite(array.handle))
        base.check_call(base._LIB.MXNDArrayToDLPack(array.handle, ctypes.byref(self.managed)))
        self.tensor = ctypes.cast(self.managed, ctypes.POINTER(Tensor)).contents
        self.__array_interface__ = {
            "version": 3,
            "data": (self.tensor.data or 0, False),
            "shape": array.shape,
            "typestr": numpy.dtype(f"uint{max(self.tensor.bits, 8)}").str,
        }

    def __del__(self) -> None:
        self.free(self.managed)

    def capsule(self, max_version: tuple[int, int] | None) -> Any:
        """NumPy makes it, without reading the memory, and this corrects the device and the dtype.

        The frontend's own capsules are unversioned, which NumPy takes as read-only. Their
        destructor is Python code, which loses the exception of a consumer that refuses them.
        """
        view: Any = numpy.asarray(self)
        try:
            capsule = view.__dlpack__(max_version=max_version)
        except TypeError:  # NumPy 2.1 added that argument.
            capsule = view.__dlpack__()
        name = capsule_name(capsule)
        theirs = Tensor.from_address(capsule_pointer(capsule, name) + HEADER_SIZES[name])
        ours = self.tensor
        theirs.device = ours.device
        theirs.code, theirs.bits, theirs.lanes = (
            BOOL if ours.bits == 1 else (ours.code, ours.bits, ours.lanes)
        )
        return capsule


def __array__(self: Any, dtype: Any = None, copy: bool | None = None) -> Any:
    if copy is False:
        raise ValueError(
            "an NDArray is always copied to NumPy: numpy.from_dlpack shares its memory"
        )
    return numpy.asarray(self.asnumpy(), dtype)


def __dlpack_device__(self: Any) -> tuple[int, ...]:
    # The library knows CUDA's number for a GPU, which need not be the context's.
    export = Export(self)
    return tuple(export.tensor.device)


def __dlpack__(
    self: Any,
    stream: object = None,
    *,
    max_version: tuple[int, int] | None = None,
    dl_device: tuple[int, int] | None = None,
    copy: bool | None = None,
) -> Any:
    """It waits for the array, so the consumer may use any stream."""
    if dl_device is not None and tuple(dl_device) != __dlpack_device__(self):
        if tuple(dl_device) != CPU or copy is False:
            raise BufferError(f"an array on {self.context} cannot be shared with {dl_device}")
        self = self.copyto(sys.modules["mxnet.context"].cpu())
    elif copy:
        self = self.copy()
    return Export(self).capsule(max_version)


def add_protocols(ndarray: Any) -> None:
    for method in __array__, __dlpack__, __dlpack_device__:
        setattr(ndarray.NDArray, method.__name__, method)
