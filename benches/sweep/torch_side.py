"""PyTorch's side of the sweep, in a process of its own, since it needs a newer NumPy.

It answers each pickled request with the seconds of the forward pass, and of both passes if a
gradient is wanted; or with no times if PyTorch has no such call. Arrays come as `.npy` bytes.
"""

from __future__ import annotations

import io
import os
import pickle
import sys
from typing import Any

import numpy as np
import torch

from .timing import least_seconds
from .torch_operators import COMPARED, FORMS


def agrees(got: torch.Tensor, wanted: torch.Tensor) -> bool:
    """Whether it is the same function. A few elements may differ, at ties and at rounded edges."""
    if got.numel() != wanted.numel():
        return False
    got, wanted = got.detach().double().flatten(), wanted.double().flatten()
    is_close = got.isclose(wanted, rtol=1e-2, atol=1e-3, equal_nan=True)
    return bool(is_close.double().mean() > 0.95)


def seconds(
    name: str, files: list[bytes], parameters: dict[str, Any], differentiated: list[int]
) -> list[float]:
    """The last of the files is the result in mxrs."""
    *inputs, result = (torch.tensor(np.load(io.BytesIO(file))) for file in files)
    wait = torch.cuda.synchronize if result.is_cuda else lambda: None

    def forward() -> Any:
        return FORMS[name](*inputs, **parameters)

    def outputs() -> tuple[torch.Tensor, ...]:
        results = forward()
        return results if isinstance(results, tuple) else (results,)

    try:
        first = outputs()[0]
    except (KeyError, IndexError, TypeError, ValueError, AttributeError, RuntimeError):
        return []
    if name in COMPARED and not agrees(first, result):
        return []
    times = [least_seconds(forward, wait)]
    wanted = [inputs[at].requires_grad_() for at in differentiated]
    heads = [torch.ones_like(y) for y in outputs() if y.requires_grad]

    def both() -> None:
        for x in wanted:
            x.grad = None
        torch.autograd.backward([y for y in outputs() if y.requires_grad], heads)

    return [*times, least_seconds(both, wait)] if heads else times


def serve(device: str) -> None:
    answers = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    if device == "gpu":
        torch.set_default_device("cuda")
        torch.backends.cuda.matmul.allow_tf32 = torch.backends.cudnn.benchmark = True
    pickle.dump(sorted(FORMS), answers)
    answers.flush()
    while request := next_request():
        pickle.dump(seconds(*request), answers)
        answers.flush()


def next_request() -> Any:
    try:
        return pickle.load(sys.stdin.buffer)
    except EOFError:
        return None


if __name__ == "__main__":
    serve(*sys.argv[1:])
