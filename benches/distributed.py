"""Times ResNet-50's training step with a distributed store, and says how much it sends.

mpirun -n 8 python -m benches.distributed float16
"""

from __future__ import annotations

import argparse
import os

import numpy as np

from . import libraries
from .race.jobs import LEARNING_RATE, MOMENTUM, Job, Runner
from .race.worker import seconds_each


def measure(job: Job, kind: str) -> None:
    from .race.gluon_side import MODELS, Shared, mx  # type: ignore[attr-defined]

    store = mx.kv.create(kind)
    context = mx.gpu(store.rank % mx.context.num_gpus())
    x, net = mx.nd.array(job.data(), context, job.dtype), MODELS[job.model]()
    net.initialize(Shared(), context)
    net.cast(job.dtype)
    net.hybridize()
    settings = {"learning_rate": LEARNING_RATE, "momentum": MOMENTUM}
    trainer = mx.gluon.Trainer(net.collect_params(), "sgd", settings, kvstore=store)

    def forward() -> mx.nd.NDArray:
        with mx.autograd.record():
            return net(x).astype("float32").square().mean()

    def step() -> None:
        forward().backward()
        trainer.step(1)

    parts = {"the step": step, "to the gradients": lambda: forward().backward(), "forward": forward}
    runners = {name: Runner(part, mx.nd.waitall) for name, part in parts.items()}
    times = {name: [seconds_each(it, 10) for _ in range(4)][-1] for name, it in runners.items()}
    gradients = [it.grad() for it in net.collect_params().values() if it.grad_req != "null"]
    megabytes = sum(it.size * np.dtype(it.dtype).itemsize for it in gradients) / 1e6
    if store.rank == 0:
        print(f"{store.num_workers} workers, {len(gradients)} gradients of {megabytes:.0f} MB")
        print(", ".join(f"{name} {1e3 * seconds:.1f} ms" for name, seconds in times.items()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dtype", choices=["float16", "float32"])
    parser.add_argument("--store", default="dist_device_sync")
    libraries.add_argument(parser)
    options = parser.parse_args()
    os.environ["MXNET_LIBRARY_PATH"] = str(options.library)
    measure(Job("resnet50", 128, dtype=options.dtype), options.store)


if __name__ == "__main__":
    main()
