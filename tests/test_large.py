"""Arrays of more than 2^31 elements. They are bytes, so each takes a little over 2 GB."""

import numpy as np

from support.compare import assert_equal
from support.frontend import mx, nd

ROWS, COLUMNS = 2**15 + 1, 2**16
SIZE = ROWS * COLUMNS
# Where `marked` is not zero.
MARKS = {5: 1, 2**31 - 1: 2, 2**31: 3, SIZE - 2: 7}


def marked():
    array = nd.zeros(SIZE, dtype="int8")
    for position, value in MARKS.items():
        array[position] = value
    return array


def positions(*listed):
    return nd.array(np.array(listed), dtype="int64")


def assert_marked(array, marks=MARKS):
    array = array.reshape(-1)
    assert array.shape == (SIZE,)
    assert_equal(nd.take(array, positions(*marks)), list(marks.values()))
    assert_equal(array.sum(), [sum(marks.values())])


def indexing(array):
    assert_equal(array[2**31 - 2 : 2**31 + 2], [0, 2, 3, 0])
    assert_equal(array[SIZE - 2 : 0 : 2**31 - SIZE + 2][:2], [7, 3])
    matrix = array.reshape(ROWS, COLUMNS)
    assert_equal(matrix[ROWS - 1, -3:], [0, 7, 0])
    assert_equal(nd.gather_nd(matrix, positions([ROWS - 1], [0])), [3])
    assert_equal(nd.pick(matrix, nd.zeros(ROWS))[-2:], [0, 3])
    matrix[positions(ROWS - 1), positions(9)] = 4
    assert_marked(array, {**MARKS, 2**31 + 9: 4})


def reducing(array):
    matrix = array.reshape(ROWS, COLUMNS)
    assert_equal(matrix.sum(axis=1)[-3:], [0, 2, 10])
    assert_equal(matrix.max(axis=0)[-3:], [0, 7, 2])
    with mx.np_shape(True):
        assert mx.np.argmax(array.as_np_ndarray()).item() == SIZE - 2


def computing(array):
    array += array
    assert_marked(array, {position: 2 * value for position, value in MARKS.items()})


def copying(array):
    assert_marked(array.copy())
    assert_marked(nd.concat(array[:7], array[7:], dim=0))
    turned = {at % COLUMNS * ROWS + at // COLUMNS: value for at, value in MARKS.items()}
    assert_marked(array.reshape(ROWS, COLUMNS).T, turned)
    assert_equal(array.asnumpy()[list(MARKS)], list(MARKS.values()))


def test_an_array_past_32_bits(device):
    """One test, so that no two of these arrays exist at once."""
    for check in (indexing, reducing, computing, copying):
        check(marked())
    device.empty_cache()
