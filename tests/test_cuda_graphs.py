"""When runs of kernels are captured as CUDA graphs, against a mock driver."""

import shutil

import pytest

pytestmark = pytest.mark.long

RUNS, LAYERS = 20, 8
# Pooling fuses with nothing, so each layer is a kernel.
SERVE = f"""
net = mx.gluon.nn.HybridSequential()
net.add(*[mx.gluon.nn.MaxPool2D(3, strides=1, padding=1) for _ in range({LAYERS})])
net.hybridize()
data = nd.ones((1, 4, 8, 8))
for _ in range({RUNS}):
    net(data).wait_to_read()
"""
HOST = 'driver = ctypes.CDLL("libcuda.so.1")'


@pytest.mark.parametrize(
    ("first", "mxnet", "mxrs", "is_captured"),
    [
        pytest.param("", None, None, True, id="alone"),
        pytest.param("", 0, None, False, id="alone, MXNET 0"),
        pytest.param("", None, 0, False, id="alone, MXRS 0"),
        pytest.param("", 1, 0, False, id="alone, MXRS 0 wins"),
        pytest.param(HOST, None, None, False, id="shared"),
        pytest.param(HOST, 1, None, True, id="shared, MXNET 1"),
        pytest.param(HOST, None, 1, True, id="shared, MXRS 1"),
        pytest.param(HOST, 0, 1, True, id="shared, MXRS 1 wins"),
    ],
)
def test_graphs_follow_the_variables_or_else_the_host(
    mock_machine, first, mxnet, mxrs, is_captured
):
    _, counts = mock_machine.run(
        SERVE, first, MXNET_ENABLE_CUDA_GRAPHS=mxnet, MXRS_CUDA_GRAPHS=mxrs
    )
    if is_captured:
        assert 0 < counts["captures"] < counts["graph_launches"]
        assert counts["kernel_launches"] < RUNS * LAYERS
    else:
        assert counts["captures"] == counts["graph_launches"] == 0
        assert counts["kernel_launches"] >= RUNS * LAYERS


def test_nothing_is_captured_beside_cudas_runtime(mock_machine, tmp_path):
    runtime = shutil.copy(mock_machine.folder / "libcudnn.so.9", tmp_path / "libcudart.so.12")
    _, counts = mock_machine.run(f"ctypes.CDLL({str(runtime)!r})" + SERVE)
    assert counts["captures"] == 0


@pytest.mark.parametrize("layer", ["LSTM(128)", "GRU(40)", "RNN(200)"])
def test_the_steps_of_a_small_recurrent_layer_take_one_launch(mock_machine, layer):
    program = f"""
net = mx.gluon.rnn.{layer}
net.initialize()
with mx.autograd.record():
    result = net(nd.ones((1000, 2, 8)))
result.backward()
"""
    _, counts = mock_machine.run(program, MOCK_GPUS="90")
    assert counts["kernel_launches"] < 100
