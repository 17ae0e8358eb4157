"""`mx.np` as programs use it: packed functions, mistakes, and what no single sample shows."""

import numpy as np
import pytest

from support.compare import assert_close, assert_equal
from support.frontend import MXNetError, mx, nd
from support.oracle import original

xp = mx.np


@pytest.fixture(autouse=True)
def numpy_mode(device):
    with mx.util.np_shape(True), mx.util.np_array(True):
        yield


@pytest.mark.parametrize("shape", [3, (), (2, 0), [2, np.int64(3)]], ids=str)
@pytest.mark.parametrize("dtype", [None, "int8", np.bool_])
def test_zeros(shape, dtype, device):
    zeros = xp.zeros(shape, dtype)
    assert (zeros.dtype, zeros.ctx) == (np.dtype(dtype or "float32"), device)
    assert_equal(zeros, np.zeros(shape))


@pytest.mark.parametrize("axes", [0, 1, (0, -1), ((1, 0), [0, 1]), ((), ())], ids=str)
def test_tensordot_is_recorded(axes):
    a, b = np.arange(6.0).reshape(2, 3), np.arange(6.0).reshape(3, 2)
    left = xp.array(a)
    left.attach_grad()
    with mx.autograd.record():
        product = xp.tensordot(left, xp.array(b), axes)
    product.backward()
    assert_equal(product, np.tensordot(a, b, axes))
    # The product is linear in its first operand.
    assert (left.grad * left).sum() == product.sum()


def three():
    return xp.arange(3)


MISTAKES = {
    "zeros.*-2": lambda: xp.zeros((-2, 3)),
    "zeros.*complex64": lambda: xp.zeros(2, "complex64"),
    "zeros.*2.5": lambda: xp.zeros(2.5),
    "tensordot.*pair": lambda: xp.tensordot(three(), three(), (0, 0, 0)),
    "tensordot.*axis -2": lambda: xp.tensordot(three(), three(), 2),
    r"matmul.*\(3,\) and \(2, 2\)": lambda: xp.matmul(three(), xp.ones((2, 2))),
    "einsum.*'ij' do not fit 1": lambda: xp.einsum("ij", three()),
    "einsum.*only letters": lambda: xp.einsum("i..", three()),
    "einsum.*distinct letters": lambda: xp.einsum("i->ii", three()),
    "einsum.*not for 1 inputs": lambda: xp.einsum("i,i", three()),
    "einsum.*diagonal": lambda: xp.einsum("ii", xp.ones((1, 3))),
    "bitwise_and.*float32": lambda: xp.bitwise_and(three(), three()),
    r"vstack.*\(3,\) and \(2,\)": lambda: xp.vstack([three(), xp.ones(2)]),
    "pad.*negative": lambda: xp.pad(three(), (1, -1)),
    "pad.*empty": lambda: xp.pad(xp.ones(0), (1, 1), "edge"),
    "insert.*at 4 of 3": lambda: xp.insert(three(), 4, 0),
    "insert.*out of range": lambda: xp.insert(three(), xp.array([0, -4]), 0),
    "delete.*position 3 of 3": lambda: xp.delete(three(), 3),
    "bincount.*negative": lambda: xp.bincount(three() - 1),
    "average.*weights": lambda: xp.average(three(), weights=xp.ones(2)),
    "choice.*4 from 3": lambda: xp.random.choice(3, 4, replace=False),
    "choice.*p has 3": lambda: xp.random.choice(4, p=three()),
    "multinomial.*pvals": lambda: xp.random.multinomial(5, [0.75, 0.75, 0]),
    r"normal.*\(3,\).*\(2,\)": lambda: xp.random.normal(three(), size=2),
}


@pytest.mark.parametrize("cause", MISTAKES)
def test_a_mistake_is_named(cause):
    with pytest.raises(MXNetError, match=cause):
        MISTAKES[cause]().asnumpy()


@pytest.mark.parametrize(
    ("kind", "mistake"),
    [
        (ValueError, lambda: xp.percentile(three(), 101)),
        (ValueError, lambda: xp.random.weibull(three())),
        (TypeError, lambda: xp.isnan(three(), out=three())),
    ],
)
def test_some_mistakes_have_pythons_own_classes(kind, mistake):
    with pytest.raises(kind, match="_npi_"):
        mistake().asnumpy()


def test_a_mask_that_does_not_fit_its_values_leaves_the_array_alone():
    data = three()
    data[data > 0] = xp.array([7, 8, 9])
    with pytest.raises(MXNetError, match="3 places"):
        data.wait_to_read()
    assert_equal(data, [0, 1, 2])


def test_views_share_memory_where_they_overlap():
    data = xp.zeros(9)
    assert xp.shares_memory(data[:5], data[4:])
    assert not xp.shares_memory(data[:4], data[4:])


# The host computes with up to 2,048 elements or bins, and the device with more.
@pytest.mark.parametrize("dtype", ["float16", "float32", "float64", "int8", "int64", "bool"])
@pytest.mark.parametrize("shape", [(0, 3), (2048,), (2049,), (4, 7, 9), (40, 7, 9)], ids=str)
def test_nonzero_of_few_and_of_many_elements(shape, dtype):
    choices = [0, -0.0, np.nan, 1e-7, -1] if "float" in dtype else [0, 0, 1, -128]
    x = np.random.RandomState(0).choice(choices, shape).astype(dtype)
    assert_equal(mx.npx.nonzero(xp.array(x, dtype=dtype)), np.argwhere(x))


@pytest.mark.parametrize("dtype", ["float32", "float64", "int32", "int64"])
@pytest.mark.parametrize(
    ("size", "end", "least"),
    [(2048, 1, 0), (2049, 9, 12), (9, 2048, 0), (9, 2049, 0), (9, 9, 2049)],
)
def test_bincount_of_few_and_of_many_elements(size, end, least, dtype):
    x = np.append(np.random.RandomState(0).randint(end, size=size - 1), end - 1)
    got = xp.bincount(xp.array(x + 0.5, dtype=dtype), minlength=least)
    assert got.dtype == dtype
    assert_equal(got, np.bincount(x, minlength=least))


def test_choice_without_replacement_repeats_nothing():
    weights = xp.array([0, 1, 2, 0, 3, 4]) / 10
    assert sorted(xp.random.choice(50, 50, replace=False).tolist()) == list(range(50))
    assert sorted(xp.random.choice(6, 4, replace=False, p=weights).tolist()) == [1, 2, 4, 5]


def test_a_draw_has_the_gradient_of_its_noise():
    loc, scale = xp.full((50,), 1.0), xp.full((50,), 2.0)
    loc.attach_grad()
    scale.attach_grad()
    with mx.autograd.record():
        drawn = xp.random.gumbel(loc, scale)
    drawn.backward()
    assert_equal(loc.grad, np.ones(50))
    assert_close(scale.grad, (drawn - 1) / 2)


def weight_shape(product):
    with mx.util.np_shape(True):
        weight = mx.sym.var("weight", shape=(-1, 5)).as_np_ndarray()
        result = getattr(mx.sym.np, product)(mx.sym.var("x").as_np_ndarray(), weight)
        return result.infer_shape(x=(2, 3))[0][1]


@pytest.mark.parametrize("product", ["dot", "matmul"])
def test_a_product_infers_its_weights_size(product):
    assert weight_shape(product) == (3, 5)


def names_in_a_symbol():
    """Checkpoints and graph surgery depend on these."""
    x, sym = mx.sym.var("x").as_np_ndarray(), mx.sym.np
    with mx.util.np_shape(True), mx.name.NameManager():
        results = [sym.var(x), sym.std(x), sym.average(x), sym.matmul(x, x), sym.unique(x)]
        results += [join([x, x]) for join in (sym.concatenate, sym.hstack, sym.vstack, sym.stack)]
        results += [sym.random.normal(x), sym.random.uniform(x), sym.random.pareto(x)]
        return [result.list_outputs() for result in results]


@pytest.mark.original
def test_outputs_are_named_as_in_the_original():
    assert names_in_a_symbol() == original(names_in_a_symbol)


def shapes_outside_numpy_mode():
    with mx.util.np_array(False), mx.util.np_shape(False):
        x, matrix = xp.array([1, 2]), xp.array([[2, 1], [1, 3]])
        results = [x.sum(), x.mean(), x.std(), x.max(), x.argmax(), x.any(), xp.quantile(x, 0.5)]
        results += [xp.dot(x, x), xp.einsum("i,i", x, x), xp.trace(matrix), xp.linalg.norm(x)]
        return [result.shape for result in [*results, x.as_nd_ndarray().sum()]]


@pytest.mark.original
def test_scalars_have_rank_0_outside_numpy_mode_too():
    assert shapes_outside_numpy_mode() == original(shapes_outside_numpy_mode)


def test_a_repeated_axis_of_transpose_is_a_value_error():
    with pytest.raises(ValueError, match="repeated"):
        mx.np.ones((2, 2)).transpose((0, 0))


def test_a_scalar_can_be_squeezed_and_be_the_result_of_a_reshape():
    with mx.np_shape():
        assert mx.np.array(3).squeeze(axis=-1).shape == ()
    assert mx.npx.reshape(mx.np.ones((1, 1)), (-3, -3)).shape == ()


@pytest.mark.parametrize("hybridized", [False, True])
@pytest.mark.parametrize("dtype", ["bool", "uint8", "int32", "int64"])
@pytest.mark.parametrize(
    "formula",
    [
        "x * s", "s * x", "x + s", "x - s", "s - x", "x ** s", "s ** x", "x % s",
        "np.maximum(x, s)", "np.minimum(s, x)", "np.clip(x, 0, s - 2)", "np.copysign(s, x)",
        "np.where(x > 0, x, s)", "np.where(x > 0, s, x)",
    ],
)  # fmt: skip
def test_a_fraction_is_not_truncated_beside_integers(formula, dtype, hybridized, device):
    """A whole scalar comes first, so that its plan is there to be mistaken for the other's."""
    values = np.array([0, 1, 3]).astype(dtype)
    for scalar in [2, 2.5]:
        with mx.np_shape(True):
            x = mx.sym.var("x").as_np_ndarray() if hybridized else mx.np.array(values, dtype)
            got = eval(formula, {"np": mx.sym.np if hybridized else mx.np, "x": x, "s": scalar})
            got = nd.CachedOp(got)(mx.np.array(values, dtype)) if hybridized else got
        want = eval(formula, {"np": np, "x": values.astype("float64"), "s": scalar})
        if scalar == 2.5:
            assert_close(got, want)
        elif not hybridized:
            assert got.dtype.kind != "f"
