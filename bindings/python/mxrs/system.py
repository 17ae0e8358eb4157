"""What differs between Linux, macOS and Windows."""

from __future__ import annotations

import os
import sys
from typing import Any

# The files of the library and of the fast path.
LIBRARY, EXTENSION = {
    "darwin": ("libmxnet.dylib", "libmxrs_python.dylib"),
    "win32": ("libmxnet.dll", "mxrs_python.dll"),
}.get(sys.platform, ("libmxnet.so", "libmxrs_python.so"))


def share_by_descriptor(dataloader: Any) -> None:
    """On macOS the frontend sends another process two numbers, which name a shared array. Ours
    have no name, since that would outlast a worker that is killed."""
    if sys.platform == "darwin" and hasattr(sys.modules["mxnet.base"]._LIB, "mxrs_report"):
        send_descriptors(dataloader)


def send_descriptors(dataloader: Any) -> None:
    from multiprocessing.resource_sharer import DupFd

    def reduce(array: Any) -> Any:
        _, descriptor, shape, dtype = array._to_shared_mem()
        return receive_descriptor, (type(array), DupFd(descriptor), shape, dtype)

    dataloader.ForkingPickler.register(dataloader.nd.NDArray, reduce)
    if hasattr(dataloader, "_mx_np"):
        dataloader.ForkingPickler.register(dataloader._mx_np.ndarray, reduce)


def receive_descriptor(array_class: type, sent: Any, shape: Any, dtype: Any) -> Any:
    open_shared = sys.modules["mxnet.ndarray.ndarray"]._new_from_shared_mem
    return array_class(open_shared(os.getpid(), sent.detach(), shape, dtype))
