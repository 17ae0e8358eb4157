"""Arrays as the frontend uses them: views, indexing, copies and parameter strings."""

import numpy as np
import pytest

from support import registry
from support.compare import assert_equal
from support.frontend import MXNetError, mx, nd
from support.networks import noise

KEYS = [1, -1, np.s_[1:3], np.s_[::-1], np.s_[:, 2], np.s_[1:, ::2, -1], np.s_[..., None, 1:]]


@pytest.mark.parametrize("key", [*KEYS, [2, 0], ([0, 3], [1, 4])], ids=str)
def test_reading_by_index(key, device):
    assert_equal(nd.array(noise(4, 5, 6))[key], noise(4, 5, 6)[key])


@pytest.mark.parametrize("key", KEYS, ids=str)
def test_writing_by_index(key, device):
    want = noise(4, 5, 6)
    array, replacement = nd.array(want), noise(*want[key].shape, seed=1)
    array[key] = want[key] = 7
    assert_equal(array, want)
    array[key], want[key] = nd.array(replacement), replacement
    assert_equal(array, want)


def test_views_share_storage_and_results_do_not(device):
    array = nd.zeros((3, 2))
    views = array[1], array[1:2], array.reshape((6,))[2:4], array.detach()[1]
    results = nd.reshape(array, (6,)), nd.identity(array), nd.flatten(array), array.copy()
    for view in views:
        view += 1
    assert_equal(array, [[0, 0], [4, 4], [0, 0]])
    assert not any(result.asnumpy().any() for result in results)


def test_overlapping_rows_are_read_before_they_are_written(device):
    want = noise(600, 40)
    array = nd.array(want)
    array[1:], want[1:] = array[:-1], want[:-1].copy()
    assert_equal(array, want)
    nd.elemwise_add(array[:-1], array[1:], out=array[1:])
    assert_equal(array[1:], want[:-1] + want[1:])


@pytest.mark.parametrize("dtype", ["float16", "float64", "int32", "uint8"])
def test_copies_convert_the_dtype(dtype, device):
    destination = nd.array([1.5, 200], ctx=mx.cpu()).copyto(nd.zeros(2, dtype=dtype))
    assert_equal(destination, np.array([1.5, 200]).astype(dtype))


def test_any_cpu_id_is_kept_and_may_be_mixed():
    other = nd.ones(2, ctx=mx.cpu(3))
    assert (other * 2).context == mx.cpu(3)
    assert_equal(other + nd.ones(2), [2, 2])


@pytest.mark.parametrize(
    "text", ["(3,2)", "[3, 2]", "(3, 2,)", "(3L, 2L)", " ( 3 , -1 ) ", "(np.int64(3), 2)"]
)
def test_spellings_of_a_tuple(text):
    assert registry.invoke("Reshape", [nd.ones(6)], {"shape": text})[0].shape == (3, 2)


@pytest.mark.parametrize("text", [".5", "+0.5", "5.0E-1", "5.0000000000000000e-01", "0.5f"])
def test_spellings_of_a_float(text):
    assert_equal(registry.invoke("clip", [nd.ones(1)], {"a_min": 0, "a_max": text})[0], [0.5])


@pytest.mark.parametrize("text", ["True", "true", "TRUE", "1"])
def test_spellings_of_true(text):
    assert registry.invoke("sum", [nd.ones((2, 3))], {"axis": 1, "keepdims": text})[0].shape == (
        2,
        1,
    )


@pytest.mark.parametrize(
    ("operator", "key", "text"),
    [
        *(("Reshape", "shape", text) for text in ["3,2", "[3 2]", "(3.0,2.0)"]),
        *(("expand_dims", "axis", text) for text in ["1.0", "True", "0x1", ""]),
        *(("sum", "keepdims", text) for text in ["yes", "2"]),
        ("Cast", "dtype", "0"),
    ],
)
def test_misspelt_parameters_are_refused(operator, key, text):
    with pytest.raises(MXNetError, match=key):
        registry.invoke(operator, [nd.ones(6)], {key: text})


@pytest.mark.parametrize(("earlier", "value", "want"), [(1, 2, 1), (0, 2, 0), (1, np.inf, 0)])
def test_all_finite_can_add_to_an_earlier_verdict(earlier, value, want, device):
    verdict = nd.array([earlier])
    nd.multi_all_finite(nd.ones(2), nd.array([value]), num_arrays=2, init_output=False, out=verdict)
    assert verdict.asscalar() == want
