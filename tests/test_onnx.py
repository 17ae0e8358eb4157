"""Export to ONNX and import from it, with ONNX Runtime as the reference."""

import numpy as np
import pytest

from support.compare import error_relative_to_largest
from support.frontend import mx, nd

onnx = pytest.importorskip("onnx", reason="onnx is not installed")
onnxruntime = pytest.importorskip("onnxruntime", reason="onnxruntime is not installed")
node, nn = onnx.helper.make_node, mx.gluon.nn


class Encoder(nn.HybridBlock):
    """A layer of BERT, with the operators that GluonNLP builds it from."""

    def __init__(self):
        super().__init__()
        self.embed, self.norm = nn.Embedding(20, 8), nn.LayerNorm()
        self.project, self.expand = nn.Dense(24, flatten=False), nn.Dense(8, flatten=False)

    def hybrid_forward(self, F, tokens):
        x = self.norm(self.embed(F.floor(F.abs(tokens) * 4)))
        projected = self.project(x)
        weights = F.softmax(F.contrib.interleaved_matmul_selfatt_qk(projected, heads=2))
        x = x + F.contrib.interleaved_matmul_selfatt_valatt(projected, weights, heads=2)
        return F.LeakyReLU(self.expand(x), act_type="gelu")


def zoo(name):
    return lambda: mx.gluon.model_zoo.vision.get_model(name, classes=10)


NETWORKS = {
    "resnet": (zoo("resnet18_v1"), (1, 3, 32, 32)),
    "mobilenet": (zoo("mobilenetv2_0.25"), (1, 3, 32, 32)),
    "lstm": (lambda: mx.gluon.rnn.LSTM(6, input_size=4), (5, 2, 4)),
    "bert": (Encoder, (5, 2)),
}


def random(*shape):
    return np.random.RandomState(0).uniform(-1, 1, shape).astype("float32")


def predict(path, data):
    session = onnxruntime.InferenceSession(path)
    return session.run(None, {session.get_inputs()[0].name: data})[0]


def imported(path, data):
    return mx.contrib.onnx.import_to_gluon(path, mx.cpu())(nd.array(data)).asnumpy()


@pytest.mark.parametrize("name", NETWORKS)
def test_an_exported_network_agrees(name, tmp_path):
    make, shape = NETWORKS[name]
    network, data, prefix = nn.HybridSequential(), random(*shape), str(tmp_path / name)
    network.add(make())
    network.initialize(mx.init.Xavier(magnitude=6))
    network.hybridize()
    ours = network(nd.array(data)).asnumpy()
    network.export(prefix)
    files = f"{prefix}-symbol.json", f"{prefix}-0000.params"
    path = mx.onnx.export_model(*files, [shape], [np.float32], f"{prefix}.onnx")
    onnx.checker.check_model(path)
    assert error_relative_to_largest(predict(path, data), ours) < 1e-4
    if name in ("resnet", "mobilenet"):
        assert error_relative_to_largest(imported(path, data), ours) < 1e-4


def test_float16_constants_keep_their_values(tmp_path):
    symbol, data = mx.sym.clip(mx.sym.var("x") * 3 + 0.5, 0, 4), np.array([-1, 1, 2], "float16")
    path = mx.onnx.export_model(symbol, {}, [(3,)], [np.float16], str(tmp_path / "m.onnx"))
    assert predict(path, data).tolist() == [0, 3.5, 4]


def test_the_onnx_package_is_left_as_it_is(tmp_path):
    mx.onnx.export_model(-mx.sym.var("x"), {}, [(1,)], [np.float32], str(tmp_path / "m.onnx"))
    assert onnx.helper.make_model(onnx.GraphProto()).opset_import[0].version > 13


def save(folder, nodes, **constants):
    """A model from x to y as today's exporters write it, whose weights are not among its inputs."""
    x = onnx.helper.make_tensor_value_info("x", onnx.TensorProto.FLOAT, [1, 2, 6, 6])
    y = onnx.helper.make_tensor_value_info("y", onnx.TensorProto.FLOAT, None)
    tensors = [onnx.numpy_helper.from_array(np.array(v), k) for k, v in constants.items()]
    graph = onnx.helper.make_graph(nodes, "model", [x], [y], tensors)
    imports, path = [onnx.helper.make_opsetid("", 20)], str(folder / "model.onnx")
    onnx.save(onnx.helper.make_model(graph, opset_imports=imports, ir_version=9), path)
    return path


WINDOW = {"kernel_shape": [3, 3], "strides": [2, 2]}
GRAPHS = {
    "shared weights": [node("Identity", ["w"], ["v"]), node("Conv", ["x", "v", ""], ["y"])],
    "epsilon": [node("BatchNormalization", ["x", "c", "c", "m", "v"], ["y"], training_mode=0)],
    "axes": [
        node("Constant", [], ["a"], value_ints=[-1, -2]),
        node("ReduceMean", ["x", "a"], ["y"]),
    ],
    "ceil": [node("MaxPool", ["x"], ["y"], ceil_mode=1, dilations=[1, 1], **WINDOW)],
    "pads": [node("AveragePool", ["x"], ["y"], pads=[1, 1, 1, 1], **WINDOW)],
    "split": [node("Split", ["x"], ["a", "b", "y"], axis=2, num_outputs=3)],
    "last": [
        node("Constant", [], ["i"], value_ints=[-1]),
        node("Gather", ["x", "i"], ["y"], axis=1),
    ],
}


@pytest.mark.parametrize("name", GRAPHS)
def test_an_imported_graph_agrees(name, tmp_path):
    statistics = {"c": random(2), "m": random(2), "v": np.full(2, 1e-3, "float32")}
    constants = statistics if name == "epsilon" else {"w": random(3, 2, 3, 3)}
    path, data = save(tmp_path, GRAPHS[name], **constants), random(1, 2, 6, 6)
    assert error_relative_to_largest(imported(path, data), predict(path, data)) < 1e-5


@pytest.mark.parametrize("name, value", [("auto_pad", "SAME_UPPER"), ("dilations", [2, 2])])
def test_what_the_importer_would_misread_is_refused(name, value, tmp_path):
    path = save(tmp_path, [node("MaxPool", ["x"], ["y"], "pool", **WINDOW, **{name: value})])
    with pytest.raises(NotImplementedError, match=f"MaxPool 'pool' with {name}"):
        mx.contrib.onnx.import_model(path)
