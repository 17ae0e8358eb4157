"""When algorithms are timed and kernels compiled, against mocks of the driver and cuDNN."""

import pytest

pytestmark = pytest.mark.long

LAYERS = 8


def passes(sizes, hybrid=True, groups=1):
    """A pass of identical layers for each size. Without groups they are large from a size of 43."""
    return f"""
net = mx.gluon.nn.HybridSequential()
for _ in range({LAYERS}):
    net.add(mx.gluon.nn.Conv2D(32, 3, padding=1, groups={groups}, in_channels=32))
    net.add(mx.gluon.nn.Activation("relu"))
net.initialize()
net.hybridize({hybrid})
images = {{size: nd.ones((1, 32, size, size)) for size in {sizes}}}
for size in {sizes}:
    net(images[size]).wait_to_read()
"""


@pytest.fixture
def count(mock_machine, tmp_path):
    """Runs programs that share a cache of their own."""
    return lambda program, **variables: mock_machine.run(
        program, MXRS_KERNEL_CACHE=tmp_path, **variables
    )[1]


@pytest.mark.parametrize("hybrid", [True, False])
def test_only_a_shape_that_recurs_is_timed(count, hybrid):
    assert count(passes([48, 50, 52, 54], hybrid))["timings"] == 0
    third = count(passes([48] * 3, hybrid))["timings"]
    assert third > 0 and count(passes([50] * 9, hybrid))["timings"] == third


@pytest.mark.parametrize(
    "variables", [{"MXNET_CUDNN_AUTOTUNE_DEFAULT": 0}, {"MXNET_ENFORCE_DETERMINISM": 1}], ids=str
)
def test_timing_can_be_turned_off(count, variables):
    counts = count(passes([48] * 12), **variables)
    assert counts["timings"] == 0 and counts["captures"] > 0


def test_a_graph_is_captured_after_tuning(count):
    counts = count(passes([48] * 12))
    assert counts["timings"] > 0 and 0 < counts["captures"] < counts["graph_launches"]


def test_a_later_process_times_only_what_is_new_stale_or_damaged(count, tmp_path):
    program = passes([48] * 4)
    first = count(program)["timings"]
    assert first > 0 and count(program)["timings"] == 0
    assert count(program, MOCK_CUDNN=91200)["timings"] == first
    assert count(program, MOCK_GPUS=80)["timings"] == first
    for path in tmp_path.iterdir():
        path.write_bytes(path.read_bytes()[:-1])
    assert count(program)["timings"] == first


def test_a_depthwise_layer_needs_neither_cudnn_nor_a_kernel_for_each_size(count, tmp_path):
    assert count(passes([16], groups=32))["engine_runs"] == 0
    kernels = set(tmp_path.iterdir())
    assert count(passes([24, 40, 304], groups=32))["engine_runs"] == 0
    assert set(tmp_path.iterdir()) == kernels


def test_cudnns_plans_for_ever_new_shapes_do_not_pile_up(count):
    program = """
filters = nd.ones((8, 4, 3, 3))
for size in range({}):
    x = nd.empty((1, 4, 3 + size // 80, 3 + size % 80))
    nd.Convolution(x, filters, kernel=(3, 3), num_filter=8, no_bias=True)
"""
    fewer, more = (count(program.format(sizes))["live_descriptors"] for sizes in (4200, 6000))
    assert 4000 < fewer == more


@pytest.mark.parametrize(
    ("sizes", "variables", "competes"),
    [
        ([48] * 3, {}, True),
        ([48, 50, 52], {}, False),
        ([48], {"MXRS_HOPPER_PRODUCTS": 1}, True),
        ([48] * 3, {"MXRS_HOPPER_PRODUCTS": 0}, False),
        ([48] * 3, {"NVIDIA_TF32_OVERRIDE": 0}, False),
        ([48] * 3, {"MXNET_ENFORCE_DETERMINISM": 1}, False),
        ([48] * 3, {"MOCK_GPUS": 80}, False),
    ],
    ids=str,
)
def test_when_hoppers_kernel_competes(count, sizes, variables, competes):
    counts = count(passes(sizes), **{"NVIDIA_TF32_OVERRIDE": 1, **variables})
    assert (counts["tensor_maps"] > 0) == competes


def test_a_later_process_knows_who_has_won(count):
    first, later = (count(passes([48] * 4), NVIDIA_TF32_OVERRIDE=1) for _ in range(2))
    assert first["timings"] > 0 and later["timings"] == later["tensor_maps"] == 0
