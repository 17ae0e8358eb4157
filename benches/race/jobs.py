"""What is timed. Every side builds its network from these sizes."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, Callable

import numpy as np
from numpy.typing import NDArray

WIDTH, HEADS, TOKENS, LAYERS = 768, 12, 128, 12
TIME_STEPS, STATE = 35, 512
ADDITIONS = 1000
LEARNING_RATE, MOMENTUM = 1e-4, 0.9

Array = NDArray[np.float32]


@dataclass(frozen=True)
class Job:
    model: str
    batch: int
    trains: bool = False
    dtype: str = "float32"
    # How many times faster than the fastest peer mxrs means to be.
    target: float = 1.0
    # If any are given, only these sides run it.
    sides: tuple[str, ...] = ()

    def data(self) -> Array:
        side = {"inception3": 299, "yolo3": 416}.get(self.model, 224)
        shape = {
            "encoder": (self.batch, TOKENS, WIDTH),
            "lstm": (TIME_STEPS, self.batch, STATE),
            "lstmp": (TIME_STEPS, self.batch, STATE),
            "pointwise": (self.batch,),
            "additions": (self.batch,),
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

JOBS = {
    "cpu": {
        "resnet50-b1": Job("resnet50", 1),
        "resnet50-b8": Job("resnet50", 8),
        "mobilenet2-b1": Job("mobilenet2", 1),
        "encoder": Job("encoder", 1),
        "resnet50-train": Job("resnet50", 4, trains=True),
        "lstm-train": Job("lstm", 16, trains=True),
        "pointwise": Job("pointwise", 2**23, target=3),
        "additions": Job("additions", 16, sides=MXNETS),
        "densenet121-b1": Job("densenet121", 1, sides=MXNETS),
        "inception3-b1": Job("inception3", 1, sides=MXNETS),
        "yolo3-b1": Job("yolo3", 1, sides=MXNETS),
    },
    "gpu": {
        "resnet50-train-f16": Job("resnet50", 128, trains=True, dtype="float16", target=1.2),
        "resnet50-train": Job("resnet50", 128, trains=True, target=1.1),
        "resnet50-b128-f16": Job("resnet50", 128, dtype="float16", target=1.1),
        "resnet50-b128": Job("resnet50", 128),
        "resnet50-b1": Job("resnet50", 1),
        "mobilenet2-b1": Job("mobilenet2", 1),
        "encoder": Job("encoder", 32),
        "lstm-train": Job("lstm", 64, trains=True, target=1.3),
        "lstmp-train": Job("lstmp", 64, trains=True, target=1.3),
        "pointwise": Job("pointwise", 2**26),
        "additions": Job("additions", 16),
    },
}


def pointwise_chain(x: Any, tanh: Callable[[Any], Any]) -> Any:
    return 0.5 * x * (1 + tanh(0.79788 * (x + 0.044715 * x * x * x)))


def add_many_times(x: Any) -> Any:
    for _ in range(ADDITIONS):
        total = x + x
    return total
