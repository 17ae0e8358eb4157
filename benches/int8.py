"""Times a model zoo network in float32 and in int8, in turns. On a GPU, float16 runs too.

MXNET_LIBRARY_PATH=$PWD/target/release/libmxnet.so python benches/int8.py --batch 1 8 --device cpu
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
    """The network with random weights, and its int8 form calibrated on some of the images."""
    original = mx.gluon.model_zoo.vision.get_model(model)
    original.initialize(mx.init.MSRAPrelu())
    batches = mx.io.NDArrayIter(images[:8].copyto(mx.cpu()), batch_size=len(images[:8]))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        quantized = quantize_net(original, calib_mode="naive", calib_data=batches)
    found = {"float32": original, "int8": quantized}
    if images.context.device_type == "gpu":
        half = mx.gluon.model_zoo.vision.get_model(model)
        half.initialize(mx.init.MSRAPrelu())
        half.cast("float16")
        found["float16"] = mx.gluon.nn.HybridSequential()
        found["float16"].add(mx.gluon.nn.HybridLambda(lambda _, x: x.astype("float16")), half)
    for network in found.values():
        network.collect_params().reset_ctx(images.context)
        network.hybridize(static_alloc=True, static_shape=True)
    return found


def milliseconds(network: HybridBlock, images: NDArray) -> float:
    start = time.perf_counter()
    network(images).wait_to_read()
    return 1000 * (time.perf_counter() - start)


def compare(model: str, batch: int, rounds: int, device: str) -> None:
    images = mx.nd.random.uniform(-1, 1, (batch, 3, 224, 224), ctx=mx.Context(device))
    forms = networks(model, images)
    want, got = forms["float32"](images), forms["int8"](images)
    error = ((got - want).norm() / want.norm()).asscalar()
    times: dict[str, list[float]] = {name: [] for name in forms}
    for _ in range(rounds):
        for name, network in forms.items():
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
    parser.add_argument("--device", choices=["cpu", "gpu"], default="cpu")
    arguments = parser.parse_args()
    mx.random.seed(0)
    for batch in arguments.batch:
        compare(arguments.model, batch, arguments.rounds, arguments.device)


if __name__ == "__main__":
    main()
