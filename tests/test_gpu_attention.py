"""On a GPU, attention and its gradients are kernels that store no scores."""

import numpy as np
import pytest

from support import attention
from support.attention import as_symbol, inputs, mixed, plain, scores
from support.compare import error_relative_to_largest
from support.frontend import mx, nd
from support.networks import noise
from support.oracle import in_new_process

pytestmark = pytest.mark.gpu

TRAINED = ["q", "k", "v", "tokens", "qkv"]


def with_dropout(F, x):
    return mixed(F, x, F.Dropout(F.softmax(scores(F, x) / 4), 0.3, mode="always"))


def with_capped_scores(F, x):
    return mixed(F, x, F.softmax(F.tanh(scores(F, x) / 5) * 5))


def with_a_mask_of_infinities(F, x):
    by_head = scores(F, x).reshape((-4, attention.BATCH, attention.HEADS, 0, 0))
    masked = F.broadcast_add(by_head, F.log(F.cumsum(x["mask"], 2).sign()).expand_dims(1))
    return mixed(F, x, F.softmax(masked).reshape((-3, 0, 0)))


def results(function, x, context, dtype, trained=TRAINED):
    """The output, and the gradients of the trained inputs that it reads."""
    x = {
        name: it if name == "lengths" else it.astype("float16").astype(dtype)
        for name, it in x.items()
    }
    x = {name: it.copyto(context) for name, it in x.items()}
    read = function(mx.sym, {name: mx.sym.var(name) for name in x}).list_inputs()
    trained = [x[name] for name in read if name in trained]
    for array in trained:
        array.attach_grad()
    mx.random.seed(3, context)
    with mx.autograd.record():
        y = as_symbol(function, x)
    y.backward(nd.array(noise(*y.shape, seed=9), context, "float16").astype(dtype))
    return [it.asnumpy() for it in [y, *(array.grad for array in trained)]]


def check(function, x, dtype="float16", trained=TRAINED):
    got = results(function, x, mx.gpu(), dtype, trained)
    for ours, exact in zip(got, results(function, x, mx.cpu(), "float64", trained)):
        assert error_relative_to_largest(ours, exact) < 4e-3


def kernels(schedules, work):
    text = "".join(schedules(work))
    return [text.count(f"= {name} ") for name in ("attention", "attention_grad")]


OTHERS = [with_dropout, with_capped_scores, with_a_mask_of_infinities]


@pytest.mark.parametrize("function", attention.SPELLINGS + OTHERS)
def test_every_spelling(function, schedules):
    """A second kind of scores needs a gradient, which the kernels do not give."""
    x, is_fused = inputs(), function is not attention.with_two_kinds_of_scores
    x["mask"][:, :, 70] = 1
    x["mask"][:, :, :70] = 0
    assert kernels(schedules, lambda: check(function, x)) == [is_fused] * 2


def arrays(matrices, queries, keys, depth, value_depth):
    sizes = {"q": (queries, depth), "k": (keys, depth), "v": (keys, value_depth)}
    x = {name: noise(matrices, *size, seed=ord(name)) for name, size in sizes.items()}
    x["mask"] = noise(matrices, queries, keys) > -0.5
    return {name: nd.array(it) for name, it in x.items()}


def masked(F, x):
    return mixed(F, x, F.softmax(F.where(x["mask"], scores(F, x), -1e4 * (1 - x["mask"])) / 4))


SIZES = [
    (64, 16, 16, 8, 8),
    (2, 128, 128, 64, 64),
    (3, 67, 131, 24, 40),
    (2, 130, 65, 128, 80),
    (128, 257, 17, 32, 32),
]


@pytest.mark.parametrize("sizes", SIZES, ids=str)
def test_every_size(sizes, schedules):
    assert kernels(schedules, lambda: check(masked, arrays(*sizes))) == [1, 1]


def test_a_selection_after_the_softmax_discards_empty_rows():
    def attend(F, x):
        def keep(values, otherwise):
            arrays = x["mask"].as_np_ndarray(), values.as_np_ndarray()
            return F.np.where(*arrays, otherwise).as_nd_ndarray()

        return mixed(F, x, keep(F.softmax(keep(scores(F, x), -np.inf)), 0))

    x = arrays(2, 100, 96, 16, 16)
    x["mask"][:, :3] = 0
    check(attend, x)


def test_padding_may_have_an_infinite_slope():
    x = {name: it.abs() + 0.1 for name, it in arrays(2, 100, 96, 16, 16).items()}
    check(lambda F, x: mixed(F, x, F.softmax(F.sqrt(scores(F, x)))), x, trained=["k"])


def test_a_large_factor_does_not_overflow():
    x = {**arrays(2, 100, 128, 16, 16), "mask": nd.zeros((2, 100, 128))}
    x["mask"][:, :, 99] = 2.9
    attend = lambda F, x: mixed(F, x, F.softmax(scores(F, x) / 99 + x["mask"]) * 8192)  # noqa: E731
    check(attend, x)


def check_float32():
    for sizes in (8, 128, 128, 64, 64), (24, 99, 97, 20, 4):
        check(masked, arrays(*sizes), "float32")
    check(attention.with_lengths, inputs(), "float32")


def test_float32_is_fused_only_where_tf32_is_allowed(schedules, monkeypatch):
    monkeypatch.setenv("NVIDIA_TF32_OVERRIDE", "0")
    assert kernels(schedules, check_float32) == [0, 0]
    with_tf32 = lambda: in_new_process(check_float32, NVIDIA_TF32_OVERRIDE=None)  # noqa: E731
    assert kernels(schedules, with_tf32) == [3, 3]


def test_a_trained_bias_gets_its_gradient():
    check(attention.with_padding_and_a_bias, inputs(), trained=["q", "bias"])


def test_operands_need_not_be_aligned():
    def shifted(array):
        flat = nd.concat(nd.zeros(1), array.reshape(-1), dim=0)
        return flat.astype("float16").copyto(mx.gpu())[1:].reshape(array.shape)

    x = arrays(2, 128, 96, 32, 32)
    got = as_symbol(masked, {name: shifted(it) for name, it in x.items()})
    assert error_relative_to_largest(got.asnumpy(), masked(nd, x).asnumpy()) < 4e-3


def test_nan_stays_in_its_row():
    with mx.gpu():
        x = inputs("float16")
        x["q"][0, 0, 0] = np.nan
        spoiled = np.isnan(as_symbol(plain, x).asnumpy())
    assert spoiled[0, 0].all() and spoiled.sum() == attention.DEPTH


def second_derivative(context, dtype):
    x = {name: it.astype(dtype).copyto(context) for name, it in arrays(2, 96, 96, 16, 16).items()}
    x["q"].attach_grad()
    with mx.autograd.record():
        (first,) = mx.autograd.grad(as_symbol(plain, x).square(), [x["q"]], create_graph=True)
    first.backward(x["k"])
    return x["q"].grad.asnumpy()


def test_second_derivatives():
    got, exact = second_derivative(mx.gpu(), "float16"), second_derivative(mx.cpu(), "float64")
    assert error_relative_to_largest(got, exact) < 1e-2


@pytest.mark.parametrize("offset", [-1e4, -130, 120, 3e3])
def test_large_logits_keep_their_digits(offset):
    def function(F, x):
        return mixed(F, x, F.softmax(scores(F, x) + offset))

    check(function, arrays(4, 100, 300, 64, 64))
