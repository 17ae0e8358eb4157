"""Old idioms keep their meaning, on whichever NumPy and Python run this."""

import collections
import inspect
import json
import pickle
import time

import numpy as np
import pytest

from support.compare import assert_close, assert_equal
from support.frontend import mx, nd

# A float32 that is no round number, so that a total in float32 drifts.
STEP = float(np.float32(2.3))


def test_names_that_numpy_removed():
    assert (np.float, np.int, np.object, np.str, np.complex) == (float, int, object, str, complex)
    assert (np.float_, np.string_, np.bool8) == (np.float64, np.bytes_, np.bool_)
    assert np.isnan(np.NaN) and np.Inf == np.infty == -np.NINF == float("inf")
    assert np.product([2, 3]) == 6 and np.alltrue([1, 1]) and not np.sometrue([0])
    assert np.trapz([1, 3]) == 2 and np.round_(1.26, 1) == 1.3 and np.asscalar(np.ones(1)) == 1
    assert_equal(np.in1d([[1, 2]], [2]), [False, True])
    assert_equal(np.lib.pad([1], 1), [0, 1, 0])
    assert np.asfarray([1]).dtype == np.float64 and issubclass(np.AxisError, IndexError)
    assert np.find_common_type([np.float32], [np.int64, np.float64]) == np.float32
    assert np.find_common_type([np.int8], [np.float32]) == np.float32
    with pytest.raises(RuntimeError, match="numpy-financial"):
        np.npv(0.1, [1])


def test_a_star_import_gives_them_but_hides_no_builtin():
    names = {}
    exec("from numpy import *", names)
    assert "NaN" in names and not {"float", "int", "object", "str"} & set(names)


def test_methods_that_numpy_removed():
    array = np.array([[1, 2], [3, 4]], "<i2")
    array.itemset(1, 7)
    array.itemset((1, 0), 9)
    assert array.tostring() == b"\1\0\7\0\x09\0\4\0" and array.ptp() == 8
    assert array.newbyteorder()[0, 0] == 256


def test_names_that_python_removed():
    from distutils.util import strtobool
    from distutils.version import LooseVersion, StrictVersion

    assert isinstance([], collections.Iterable) and isinstance({}, collections.Mapping)
    assert inspect.getargspec(lambda a, b=1, **c: 0) == (["a", "b"], None, "c", (1,))
    assert time.clock() > 0 and (strtobool("Yes"), strtobool("off")) == (1, 0)
    assert LooseVersion("1.9.1") < LooseVersion("1.10") < "2.0" and LooseVersion("1.2") == "1.2"
    assert StrictVersion("1.6b1") < StrictVersion("1.6") == StrictVersion("1.6.0")


class Mean(mx.metric.EvalMetric):
    def update(self, labels, preds):
        self.sum_metric += preds[0].asnumpy().mean()
        self.num_inst += 1


@pytest.mark.parametrize(
    "make", [mx.metric.Loss, mx.metric.MAE, mx.metric.RMSE, lambda: Mean("mean")]
)
def test_a_metric_adds_in_float64(make):
    metric, labels, predictions = make(), [nd.zeros(1)], [nd.full(1, STEP)]
    for _ in range(1000):
        metric.update(labels, predictions)
    assert json.loads(json.dumps(metric.get()[1])) == pytest.approx(STEP, rel=1e-12)


def test_a_scripts_own_total_adds_in_64_bits():
    loss, pixel = nd.full(1, STEP).asscalar(), nd.full(1, 200, dtype="uint8").asscalar()
    assert sum([loss] * 1000) == sum([STEP] * 1000) and sum([pixel] * 3) == 600
    assert json.dumps([0.0 - abs(-loss), loss / 2]) == json.dumps([-STEP, STEP / 2])
    assert isinstance(loss, np.float32) and str([loss]) == "[2.3]"
    assert (loss * loss).dtype == (loss * np.ones(2, "float32")).dtype == np.float32
    assert type(pickle.loads(pickle.dumps(loss))) is np.float32
    assert_equal(loss * nd.ones(2), [STEP, STEP])


def test_asscalar_converts_at_any_rank():
    value = nd.full((1, 1), 3).asscalar()
    assert (float(value), int(value), value[0][0]) == (3, 3, 3)


def test_lbsgd_has_a_rate_for_a_float16_gradient_of_zero():
    weight, gradient = nd.ones(2, dtype="float16"), nd.zeros(2, dtype="float16")
    with np.errstate(all="raise"):
        assert mx.optimizer.LBSGD()._get_lars(weight, gradient, 0.0) == 100


def test_integers_wrap_around():
    assert_equal(nd.array([-1, 256], dtype="uint8"), [255, 0])
    assert_equal(mx.np.array([200], dtype="int8"), [-56])


def test_an_array_stands_for_its_dtype():
    like = nd.ones(1, dtype="int32")
    assert nd.ones(2).astype(like, copy=False).dtype == np.int32
    if np.__version__.startswith("2.3."):
        pytest.skip("on this NumPy alone, only astype takes an array for a dtype")
    assert nd.zeros(2, dtype=like).dtype == np.int32


@pytest.mark.parametrize("api", [mx.nd, mx.sym])
def test_a_custom_operator_gets_plain_numbers(api):
    seen = []

    @mx.operator.register("noting")
    class Noting(mx.operator.CustomOpProp):
        def __init__(self, **arguments):
            super().__init__()
            seen.append(arguments)

    data = nd.ones(1) if api is mx.nd else mx.sym.var("x")
    scales, sizes = tuple(np.array([1.0, 2.0])), {"a": [np.int64(3)]}
    api.Custom(data, op_type="noting", scales=scales, sizes=sizes, text="np.float64(1.0)")
    assert seen[0] == {"scales": "(1.0, 2.0)", "sizes": "{'a': [3]}", "text": "np.float64(1.0)"}


def test_records_pack_their_labels():
    header, _ = mx.recordio.unpack(mx.recordio.pack(mx.recordio.IRHeader(0, [1, 2], 3, 0), b""))
    assert list(header.label) == [1, 2]


@mx.util.use_np
def test_what_mx_np_leaves_to_numpy():
    x = mx.np.array([[3, 1], [0, 2]])
    assert x[x > 1].tolist() == [3, 2] and isinstance(np.prod(x), mx.np.ndarray)
    assert mx.np.pad(x, ((0, 0), (1, 0)), mode="edge").shape == (2, 3)
    assert mx.np.msort(x).tolist() == [[0, 1], [3, 2]]
    assert mx.np.trapz(x).tolist() == [2, 1] and mx.np.in1d(x, x[0]).sum() == 2
    assert mx.np.empty_like(x).shape == (2, 2)
    assert mx.np.resize(x, tuple(np.array([1, 3]))).tolist() == [[3, 1, 0]]
    assert_close(mx.np.dot(*mx.np.linalg.qr(x)), x)
    assert repr(mx.np.zeros(2000)) == "array([0., 0., 0., ..., 0., 0., 0.])"


@mx.util.use_np
def test_dividing_a_numpy_scalar_is_differentiable():
    x = mx.np.array([1, 2])
    x.attach_grad()
    with mx.autograd.record():
        y = np.float32(4) / x
    y.backward()
    assert_equal(x.grad, [-4, -1])


def test_entropy_calibration():
    pytest.importorskip("scipy")
    data = np.random.RandomState(0).normal(size=(4, 4, 16, 16)) * [
        [[[1]]],
        [[[2]]],
        [[[1]]],
        [[[3]]],
    ]
    symbol = mx.sym.Convolution(
        mx.sym.var("data"), kernel=(1, 1), num_filter=4, no_bias=True, name="c"
    )
    quantized, _, _ = mx.contrib.quantization.quantize_model(
        symbol,
        {"c_weight": nd.ones((4, 4, 1, 1))},
        {},
        label_names=[],
        calib_mode="entropy",
        calib_data=mx.io.NDArrayIter(data, batch_size=1),
    )
    threshold = float(quantized.attr_dict()["data_quantize"]["max_calib_range"])
    assert np.abs(data).max() / 4 < threshold < np.abs(data).max() * 1.01
