"""The jobs in PyTorch, at its best: channels-last, TF32, fused SGD and cuDNN's autotuning.

ONNX Runtime and OpenVINO run the same networks, exported.
"""

from __future__ import annotations

import io
import os
from typing import Any, Callable

import torch
import torchvision
from torch import nn

from . import jobs
from .jobs import HEADS, STATE, WIDTH, Job, Runner


class EncoderLayer(nn.Module):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__()
        self.query, self.key, self.value, self.out = (nn.Linear(WIDTH, WIDTH) for _ in range(4))
        self.up, self.down = nn.Linear(WIDTH, 4 * WIDTH), nn.Linear(4 * WIDTH, WIDTH)
        self.first, self.second = nn.LayerNorm(WIDTH), nn.LayerNorm(WIDTH)

    def forward(self, x: Any) -> Any:
        layers = (self.query, self.key, self.value)
        by_head = [layer(x).unflatten(2, (HEADS, -1)).transpose(1, 2) for layer in layers]
        mixed = nn.functional.scaled_dot_product_attention(*by_head).transpose(1, 2).flatten(2)
        x = self.first(x + self.out(mixed))
        return self.second(x + self.down(nn.functional.gelu(self.up(x))))


class Pointwise(nn.Module):  # type: ignore[misc]
    def forward(self, x: Any) -> Any:
        return jobs.pointwise_chain(x, torch.tanh)


def resnet50() -> Any:
    """As in Gluon's v1, a block strides in its first convolution."""
    net = torchvision.models.resnet50()
    for stage in (net.layer2, net.layer3, net.layer4):
        stage[0].conv1.stride, stage[0].conv2.stride = (2, 2), (1, 1)
    return net


def mobilenet2() -> Any:
    """As in Gluon, the first block has a pointwise layer before its depthwise one too."""
    net = torchvision.models.mobilenet_v2()
    layer = torchvision.ops.Conv2dNormActivation(32, 32, 1, activation_layer=nn.ReLU6)
    net.features[1].conv.insert(0, layer)
    return net


MODELS: dict[str, Callable[[], Any]] = {
    "resnet50": resnet50,
    "resnet18": torchvision.models.resnet18,
    "mobilenet2": mobilenet2,
    "encoder": lambda: nn.Sequential(*(EncoderLayer() for _ in range(jobs.LAYERS))),
    "lstm": lambda: nn.LSTM(STATE, STATE, 2),
    "lstmp": lambda: nn.LSTM(STATE, 2 * STATE, 2, proj_size=STATE),
    "pointwise": Pointwise,
}


def exported(net: Any, x: Any) -> bytes:
    # The exporter would merge equal biases and statistics.
    for weight in net.state_dict().values():
        if weight.is_floating_point() and weight.ndim == 1:
            weight += torch.rand_like(weight) / 100
    file = io.BytesIO()
    torch.onnx.export(net, (x,), file, input_names=["x"], opset_version=20, dynamo=False)
    return file.getvalue()


def on_onnxruntime(model: bytes, x: jobs.Array, _: str) -> Runner:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = len(os.sched_getaffinity(0))
    session = onnxruntime.InferenceSession(model, options)
    return Runner(lambda: session.run(None, {"x": x}))


def on_openvino(model: bytes, x: jobs.Array, dtype: str) -> Runner:
    import openvino

    core, precision = openvino.Core(), {"float32": "f32", "bfloat16": "bf16"}[dtype]
    settings = {"INFERENCE_PRECISION_HINT": precision, "PERFORMANCE_HINT": "LATENCY"}
    request = core.compile_model(core.read_model(model), "CPU", settings).create_infer_request()
    return Runner(lambda: request.infer(x))


RUNTIMES = {"onnxruntime": on_onnxruntime, "openvino": on_openvino}


def decode(x: Any, weights: list[Any]) -> Any:
    keys = x
    for _ in range(jobs.DECODING_STEPS):
        keys = torch.cat([keys, x], 1)
        for weight in weights:
            x = torch.tanh(x + torch.softmax(x @ keys.transpose(1, 2), -1) @ keys @ weight)
    return x


def prepare(side: str, device: str, job: Job) -> Runner:
    torch.backends.cudnn.benchmark = torch.backends.cuda.matmul.allow_tf32 = True
    where = {"device": "cuda" if device == "gpu" else "cpu", "dtype": getattr(torch, job.dtype)}
    wait = torch.cuda.synchronize if device == "gpu" else lambda: None
    x = torch.from_numpy(job.data()).to(**where)
    weights = [torch.from_numpy(weight).to(**where) for weight in jobs.decoding_weights()]
    loops: dict[str, Callable[[], Any]] = {
        "additions": lambda: jobs.many_times(lambda: x + x),
        "indexings": lambda: jobs.many_times(lambda: x[3, 2:5].clone()),
        "decoding": lambda: decode(x, weights),
    }
    if job.model in loops:
        return Runner(loops[job.model], wait)

    net = MODELS[job.model]().to(**where).train(job.trains)
    if side in RUNTIMES:
        return RUNTIMES[side](exported(net.float(), x.float()), job.data(), job.dtype)
    if x.ndim == 4:
        net, x = (part.to(memory_format=torch.channels_last) for part in (net, x))
    is_recurrent = isinstance(net, nn.LSTM)
    if side == "torch-compile" and not is_recurrent:
        torch._inductor.config.freezing = not job.trains
        net = torch.compile(net, mode=None if job.model == "pointwise" else "reduce-overhead")
    if not job.trains:
        return Runner(torch.no_grad()(lambda: net(x)), wait)

    optimizer = torch.optim.SGD(net.parameters(), jobs.LEARNING_RATE, jobs.MOMENTUM, fused=True)

    def step() -> None:
        optimizer.zero_grad()
        (net(x)[0] if is_recurrent else net(x)).float().square().mean().backward()
        optimizer.step()

    return Runner(step, wait)
