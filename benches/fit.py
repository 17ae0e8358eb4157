"""Times `Module.fit` from JPEG records, beside the iterator alone and the training step alone.

python -m benches.fit --device gpu
"""

from __future__ import annotations

import argparse
import os
import tempfile
import time
from pathlib import Path
from typing import Any, Callable

import mxnet as mx

from .loading import photographs, write_records

SHAPE, SIZE = (3, 224, 224), (256, 341)
SGD = {"learning_rate": 1e-4, "momentum": 0.9}


def classifier(model: str, dtype: str) -> Any:
    net = mx.gluon.model_zoo.vision.get_model(model)
    net.cast(dtype)
    scores = net(mx.sym.var("data").astype(dtype))
    return mx.sym.SoftmaxOutput(scores.astype("float32"), name="softmax")


def rate(epoch: Callable[[], Any], images: int) -> float:
    """Images a second in the second of two epochs."""
    for _ in range(2):
        start = time.perf_counter()
        epoch()
        mx.nd.waitall()
    return images / (time.perf_counter() - start)


def compare(records: Path, options: argparse.Namespace) -> None:
    iterator = mx.io.ImageRecordIter(
        path_imgrec=str(records),
        data_shape=SHAPE,
        batch_size=options.batch,
        rand_crop=True,
        rand_mirror=True,
        preprocess_threads=os.cpu_count(),
        verbose=False,
    )
    context = mx.Context(options.device)
    module = mx.mod.Module(classifier(options.model, options.dtype), context=context)
    module.bind(iterator.provide_data, iterator.provide_label)
    module.init_params(mx.init.Xavier())
    module.init_optimizer(optimizer_params=SGD)
    first = iterator.next()
    batch = mx.io.DataBatch([first.data[0].copyto(context)], [first.label[0].copyto(context)])

    def steps() -> None:
        for _ in range(options.batches):
            module.forward_backward(batch)
            module.update()

    def batches() -> None:
        iterator.reset()
        for loaded in iterator:
            loaded.data[0].wait_to_read()

    # `fit` copies the weights to the host after each epoch, which a real epoch's length hides.
    marks: list[float] = []
    images = options.batch * options.batches
    alone, loading = rate(steps, images), rate(batches, images)
    iterator.reset()
    module.fit(
        iterator, num_epoch=1, batch_end_callback=lambda _: marks.append(time.perf_counter())
    )
    steady = marks[len(marks) // 4 :]
    fitting = options.batch * (len(steady) - 1) / (steady[-1] - steady[0])
    print(f"Images a second: the step alone {alone:.0f}, the iterator alone {loading:.0f},")
    print(f"fit {fitting:.0f}, which is {fitting / alone:.0%} of the step's rate")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="resnet50_v1")
    parser.add_argument("--dtype", default="float16")
    parser.add_argument("--batch", type=int, default=128)
    parser.add_argument("--batches", type=int, default=60, help="in an epoch")
    parser.add_argument("--device", choices=["cpu", "gpu"], default="gpu")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        records = Path(folder, "images.rec")
        write_records(records, photographs(*SIZE), options.batch * options.batches)
        compare(records, options)


if __name__ == "__main__":
    main()
