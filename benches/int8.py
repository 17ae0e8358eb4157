"""Times a model zoo network in float32 and in int8, in turns, on the CPU.

MXNET_LIBRARY_PATH=$PWD/target/release/libmxnet.so python benches/int8.py --batch 1 8
"""

from __future__ import annotations

import argparse
import statistics
import time
import warnings

import mxnet as mx
from mxnet.contrib.quantization import quantize_net
from mxnet.gluon import HybridBlock
from mxnet.ndarray import NDArray


def networks(model: str, images: NDArray) -> dict[str, HybridBlock]:
    """The network with random weights, and its int8 form calibrated on the images."""
    original = mx.gluon.model_zoo.vision.get_model(model)
    original.initialize(mx.init.MSRAPrelu())
    batches = mx.io.NDArrayIter(images, batch_size=len(images))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        quantized = quantize_net(original, calib_mode="naive", calib_data=batches)
    for network in (original, quantized):
        network.hybridize(static_alloc=True, static_shape=True)
    return {"float32": original, "int8": quantized}


def milliseconds(network: HybridBlock, images: NDArray) -> float:
    start = time.perf_counter()
    network(images).wait_to_read()
    return 1000 * (time.perf_counter() - start)


def compare(model: str, batch: int, rounds: int) -> None:
    images = mx.nd.random.uniform(-1, 1, (batch, 3, 224, 224))
    both = networks(model, images)
    want, got = (network(images) for network in both.values())
    error = ((got - want).norm() / want.norm()).asscalar()
    times: dict[str, list[float]] = {name: [] for name in both}
    for _ in range(rounds):
        for name, network in both.items():
            times[name] += [milliseconds(network, images) for _ in range(3)]
    print(f"{model}, batch {batch}: the int8 outputs are {error:.1%} from the float32 ones")
    for name, taken in times.items():
        print(f"  {name:8} least {min(taken):7.2f} ms, median {statistics.median(taken):7.2f} ms")
    print(f"  int8 is {min(times['float32']) / min(times['int8']):.2f} times as fast")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="resnet50_v1")
    parser.add_argument("--batch", type=int, nargs="+", default=[1, 8])
    parser.add_argument("--rounds", type=int, default=20)
    arguments = parser.parse_args()
    mx.random.seed(0)
    for batch in arguments.batch:
        compare(arguments.model, batch, arguments.rounds)


if __name__ == "__main__":
    main()
