"""The warnings when our own kernels stand in for cuDNN or cuBLASLt, against mocks of those."""

import pytest

pytestmark = pytest.mark.long

FOR_OLD_GPUS = "pip install 'nvidia-cudnn-cu12<9.11'"


def convolutions(sizes=(64, 66), dtype="float32"):
    """One on each GPU for each size. From a size of 45 they are large."""
    return f"""
for gpu in map(mx.gpu, range(mx.context.num_gpus())):
    for size in {sizes}:
        data, weight = (nd.ones(it, gpu, {dtype!r}) for it in [(1, 32, size, size), (32, 32, 3, 3)])
        nd.Convolution(data, weight, kernel=(3, 3), num_filter=32, no_bias=True).wait_to_read()
"""


def matrix_products(sizes):
    """From a size of 1024 they are large."""
    return f"""
for size in {sizes}:
    nd.dot(nd.ones((size, size)), nd.ones((size, size))).wait_to_read()
"""


@pytest.mark.parametrize(("gpus", "cudnn"), [(90, 90000), (75, 91100), (70, 91002)])
def test_a_cudnn_that_suits_is_used_without_a_warning(mock_machine, gpus, cudnn):
    warnings, counts = mock_machine.run(convolutions(), MOCK_GPUS=gpus, MOCK_CUDNN=cudnn)
    assert warnings == [] and counts["engine_runs"] > 0


@pytest.mark.parametrize(
    ("gpus", "cudnn", "built_for", "words"),
    [
        (90, 8907, 12080, ["cuDNN 9 is needed", "8907"]),
        (90, 8907, 12080, ["pip install", "nvidia-cudnn-cu12"]),
        (90, 91100, 13000, ["for CUDA 13, not 12", "pip install nvidia-cudnn-cu12"]),
        (70, 91100, 13000, ["not 12", FOR_OLD_GPUS]),
        (70, 91100, 12080, ["dropped this GPU in version 9.11", FOR_OLD_GPUS]),
        ("70 70", 91100, 12080, [FOR_OLD_GPUS]),
    ],
)
def test_a_cudnn_that_does_not_suit_gives_one_warning(mock_machine, gpus, cudnn, built_for, words):
    machine = {"MOCK_GPUS": gpus, "MOCK_CUDNN": cudnn, "MOCK_CUDNN_CUDA": built_for}
    warnings, counts = mock_machine.run(convolutions(), **machine)
    assert len(warnings) == 1 and counts["engine_runs"] == 0
    assert [it for it in words if it not in warnings[0]] == []


@pytest.mark.parametrize(
    ("engine", "dtype", "words"),
    [
        ("absent", "float64", ["no algorithm", "try float32"]),
        ("absent", "float32", ["no algorithm", "(1, 32, 62, 62)", "GPU: check its version"]),
        ("fails", "float64", ["CUDNN_STATUS_EXECUTION_FAILED", "python -m mxrs"]),
        ("fails", "float32", ["CUDNN_STATUS_EXECUTION_FAILED"]),
    ],
)
def test_large_convolutions_without_an_engine_give_one_warning(mock_machine, engine, dtype, words):
    warnings, _ = mock_machine.run(convolutions(dtype=dtype), MOCK_ENGINE=engine)
    assert len(warnings) == 1
    assert [it for it in ["stands in for cuDNN", dtype, *words] if it not in warnings[0]] == []


def test_large_matrix_products_without_an_algorithm_give_one_warning(mock_machine):
    warnings, _ = mock_machine.run(matrix_products([1024, 1040]))
    assert len(warnings) == 1
    assert "stands in for cuBLASLt" in warnings[0] and "no algorithm" in warnings[0]


def test_small_products_without_an_algorithm_give_no_warning(mock_machine):
    program = convolutions([8, 44]) + matrix_products([8, 1023])
    warnings, counts = mock_machine.run(program, MOCK_ENGINE="absent")
    assert warnings == [] and counts["kernel_launches"] >= 4


def test_a_cudnn_that_is_turned_off_gives_no_warning(mock_machine):
    warnings, counts = mock_machine.run(convolutions(), MXRS_USE_CUDNN=0)
    assert warnings == [] and counts["engine_runs"] == 0
