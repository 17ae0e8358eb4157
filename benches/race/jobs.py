"""What is timed. Every side builds its network from these sizes."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, Callable

import numpy as np
from numpy.typing import NDArray

WIDTH, HEADS, TOKENS, LAYERS = 768, 12, 128, 12
TIME_STEPS, STATE = 35, 512
SMALL_CALLS = 1000
DECODING_STEPS = 32
LEARNING_RATE, MOMENTUM = 1e-4, 0.9

Array = NDArray[np.float32]


@dataclass(frozen=True)
class Job:
    model: str
    batch: int
    trains: bool = False
    dtype: str = "float32"
    hybridizes: bool = True
    # How many times faster than the fastest peer mxrs means to be.
    target: float = 1.0
    # If any are given, only these sides run it.
    sides: tuple[str, ...] = ()

    def data(self) -> Array:
        side = {"inception3": 299, "yolo3": 416, "resnet18": 32}.get(self.model, 224)
        shape = {
            "encoder": (self.batch, TOKENS, WIDTH),
            "lstm": (TIME_STEPS, self.batch, STATE),
            "lstmp": (TIME_STEPS, self.batch, STATE),
            "pointwise": (self.batch,),
            "additions": (self.batch,),
            "indexings": (self.batch, self.batch),
            "decoding": (self.batch, 1, STATE),
        }.get(self.model, (self.batch, 3, side, side))
        return np.random.default_rng(0).standard_normal(shape, dtype=np.float32)


@dataclass
class Runner:
    """A job that one side has made ready."""

    step: Callable[[], Any]
    wait: Callable[[], Any] = lambda: None
    # What the first step gave: its outputs, or in training the gradients.
    results: list[Array] = field(default_factory=list)


MXNETS = ("mxrs", "mxnet", "mxnet-onednn")


def imperative(model: str, batch: int, target: float, **options: Any) -> Job:
    """A job that is not hybridized, which races PyTorch without its compiler."""
    sides = ("mxrs", "mxnet", "torch")
    return Job(model, batch, hybridizes=False, target=target, sides=sides, **options)


def mixed(model: str, batch: int) -> Job:
    """Inference in bfloat16. For mxrs, `amp` converts the network."""
    return Job(model, batch, dtype="bfloat16", sides=("mxrs", "torch", "openvino"))


JOBS = {
    "cpu": {
        "resnet50-b1": Job("resnet50", 1),
        "resnet50-b8": Job("resnet50", 8),
        "mobilenet2-b1": Job("mobilenet2", 1),
        "encoder": Job("encoder", 1),
        "resnet50-train": Job("resnet50", 4, trains=True),
        "lstm-train": Job("lstm", 16, trains=True),
        "pointwise": Job("pointwise", 2**23, target=3),
        "densenet121-b1": Job("densenet121", 1, sides=MXNETS),
        "inception3-b1": Job("inception3", 1, sides=MXNETS),
        "yolo3-b1": Job("yolo3", 1, sides=MXNETS),
        "resnet50-b1-bf16": mixed("resnet50", 1),
        "resnet50-b8-bf16": mixed("resnet50", 8),
        "mobilenet2-b1-bf16": mixed("mobilenet2", 1),
        "encoder-bf16": mixed("encoder", 1),
        "imp-resnet50-b1": imperative("resnet50", 1, 2),
        "imp-resnet50-train": imperative("resnet50", 4, 1.3, trains=True),
        "imp-resnet18-train": imperative("resnet18", 32, 1, trains=True),
        "imp-decoding": imperative("decoding", 16, 1),
        "imp-additions": imperative("additions", 16, 0.7),
        "imp-indexings": imperative("indexings", 16, 0.7),
    },
    "gpu": {
        "resnet50-train-f16": Job("resnet50", 128, trains=True, dtype="float16", target=1.35),
        "resnet50-train": Job("resnet50", 128, trains=True, target=1.25),
        "resnet50-b128-f16": Job("resnet50", 128, dtype="float16", target=1.5),
        "resnet50-b128": Job("resnet50", 128),
        "resnet50-b1": Job("resnet50", 1, target=1.3),
        "mobilenet2-b1": Job("mobilenet2", 1),
        "encoder": Job("encoder", 32, target=1.25),
        "lstm-train": Job("lstm", 64, trains=True, target=1.3),
        "lstmp-train": Job("lstmp", 64, trains=True, target=1.3),
        "pointwise": Job("pointwise", 2**26),
        "imp-resnet50-b1": imperative("resnet50", 1, 0.9),
        "imp-resnet50-train": imperative("resnet50", 64, 1.3, trains=True, dtype="float16"),
        "imp-resnet18-train": imperative("resnet18", 128, 1.5, trains=True),
        "imp-decoding": imperative("decoding", 16, 1.2),
        "imp-additions": imperative("additions", 16, 1.5),
        "imp-indexings": imperative("indexings", 16, 1),
    },
}


def pointwise_chain(x: Any, tanh: Callable[[Any], Any]) -> Any:
    return 0.5 * x * (1 + tanh(0.79788 * (x + 0.044715 * x * x * x)))


def many_times(call: Callable[[], Any]) -> Any:
    for _ in range(SMALL_CALLS):
        result = call()
    return result


def decoding_weights() -> list[Array]:
    draws = np.random.default_rng(1).standard_normal((4, STATE, STATE), dtype=np.float32)
    return list(draws / np.float32(4 * STATE**0.5))
