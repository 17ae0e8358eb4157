"""The CPU's maps against NumPy, in each way that they cut blocks, hold values and merge passes."""

import itertools
import math
import os
import subprocess
import sys

import numpy as np
import pytest

from support.compare import assert_equal
from support.frontend import mx, nd

EDGES = np.array([np.nan, np.inf, -np.inf, 0.0, -0.0, 1, -1, 2.5], "float32")


def array(values):
    return nd.array(values, dtype=values.dtype)


def whole(*shape, dtype="float32", seed=0):
    """Whole numbers, whose sums are exact in any order."""
    return np.random.RandomState(seed).randint(-4, 5, shape).astype(dtype)


def fused(symbol, **inputs):
    return symbol.eval(**{name: array(values) for name, values in inputs.items()})[0]


@pytest.mark.parametrize("dtype", ["float32", "float64", "int32", "int8"])
@pytest.mark.parametrize(
    "shape", [(5, 97, 67), (3, 2, 4099), (1500, 3, 2), (40, 70, 4, 5), (2, 300, 17)], ids=str
)
def test_every_way_to_broadcast(shape, dtype):
    shapes = list(itertools.product(*((1, size) for size in shape)))
    for first, second in zip(shapes, [*shapes[::-1][:3], *shapes[1:]]):
        a, b, c = whole(*first, dtype=dtype), whole(*second, dtype=dtype, seed=1), whole(*shape)
        assert_equal(array(a) - array(b), a - b)
        assert_equal(array(a).broadcast_to(shape), np.broadcast_to(a, shape))
        c = c.astype(dtype)
        updated = array(c)
        updated *= array(a)
        assert_equal(updated, c * a)


@pytest.mark.parametrize("width", [16, 17, 64, 257, 3000])
@pytest.mark.parametrize("name", ["add", "subtract", "multiply", "divide"])
def test_arithmetic_with_a_value_for_each_row(name, width):
    values, ours, theirs = whole(50, 1) + 0.5, getattr(nd, name), getattr(np, name)
    for x in whole(3, 50, width, seed=1) + 0.25, whole(3, 1, width, seed=2) + 0.25:
        assert_equal(ours(array(x), array(values)), theirs(x, values))
        assert_equal(ours(array(values), array(x)), theirs(values, x))


@pytest.mark.parametrize("width", [2, 5, 6, 12, 16, 17, 31, 32, 49, 64, 255, 512, 513])
@pytest.mark.parametrize("dtype", ["float32", "float64", "int32"])
def test_reductions_of_many_rows(width, dtype):
    x = whole(7, 3, 9000 // width, width, dtype=dtype)
    if dtype != "int32":
        x[0, 0, 1, 0] = x[1, 1, 2, -1] = np.nan
        x[2, 2, 3, width // 2] = np.inf
    for axes in 3, (1, 3), (0, 3), (0, 1, 2), (1, 2), None:
        for name in "sum", "max", "min":
            wanted = getattr(np, name)(x, axes, keepdims=True)
            assert_equal(getattr(nd, name)(array(x), axis=axes, keepdims=True), wanted)
        if dtype != "int32":
            wanted = np.nansum(x, axes, keepdims=True)
            assert_equal(nd.nansum(array(x), axis=axes, keepdims=True), wanted)


@pytest.mark.parametrize("axis", [0, 1])
@pytest.mark.parametrize("shape", [(3000, 8), (70, 300), (3, 9001)], ids=str)
def test_squares_are_summed_in_float64(shape, axis):
    x = whole(*shape) * np.float32(2.0**100)
    wanted = np.sqrt(np.square(x.astype("float64")).sum(axis)).astype("float32")
    assert_equal(nd.norm(array(x), axis=axis), wanted)


@pytest.mark.parametrize("dtype", ["float32", "float64", "int32", "int64"])
@pytest.mark.parametrize(
    "name", ["equal", "not_equal", "lesser", "lesser_equal", "greater", "greater_equal"]
)
def test_a_choice_by_a_comparison(name, dtype):
    values = EDGES if dtype[0] == "f" else np.array([-(2**31), -1, 0, 1, 2**31 - 1])
    a, b = (np.tile(it.ravel(), 50).astype(dtype) for it in np.meshgrid(values, values))
    yes = np.arange(len(a), dtype=dtype)
    condition = getattr(mx.sym, f"broadcast_{name}")(mx.sym.var("a"), mx.sym.var("b"))
    symbol = mx.sym.where(condition, mx.sym.var("yes"), mx.sym.var("no"))
    with np.errstate(invalid="ignore"):
        wanted = np.where(getattr(np, name.replace("lesser", "less"))(a, b), yes, -yes)
    assert_equal(fused(symbol, a=a, b=b, yes=yes, no=-yes), wanted)


@pytest.mark.parametrize("limits", [{}, {"posinf": 7.0}, {"posinf": -3.0, "neginf": 5.0}], ids=str)
@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
def test_nan_to_num(dtype, limits):
    x = np.tile([*EDGES, np.finfo(dtype).max, np.finfo(dtype).min], 300).astype(dtype)
    data = mx.np.array(x, dtype=dtype)
    data.attach_grad()
    with mx.autograd.record():
        y = mx.np.nan_to_num(data, nan=4.0, **limits)
    y.backward()
    assert_equal(y, np.nan_to_num(x, nan=4.0, **limits))
    assert_equal(data.grad, np.isfinite(x))


@pytest.mark.parametrize(
    ("dtype", "largest"),
    [("int8", 127), ("int32", 2**31 - 1), ("int64", 2**31 - 1), ("int64", 2**31), ("int64", 2**62)],
)
def test_integers_are_divided_exactly(dtype, largest):
    sizes = [0, 1, 2, 3, 7, largest // 3, largest // 2 + 1, largest - 1, largest]
    values = sizes + [-size for size in sizes] + [-largest - 1] * (dtype != "int64")
    pairs = list(itertools.product(values, values))
    a, b = (array(np.array(column, dtype)) for column in zip(*pairs))

    def truncated(a, b):
        return b and abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)

    assert_equal(nd.broadcast_div(a, b), np.array([truncated(*it) for it in pairs]).astype(dtype))
    assert_equal(nd.broadcast_mod(a, b), np.array([b and a % b for a, b in pairs], dtype))


@pytest.mark.parametrize("dtype", ["uint8", "int8", "int32"])
def test_narrow_integers_wrap_after_each_function(dtype):
    limits, random = np.iinfo(dtype), np.random.RandomState(0)
    a, b = (random.randint(limits.min, limits.max + 1, 5003).astype(dtype) for _ in range(2))
    x, y = mx.sym.var("a"), mx.sym.var("b")
    symbol = mx.sym.maximum(x * y, mx.sym.abs(x - y))
    wanted = np.maximum(a * b, np.abs(a - b))
    for to in "int64", "float64", "float32":
        assert_equal(fused(symbol.astype(to), a=a, b=b), wanted.astype(to))
    x, y = (mx.np.array(it, dtype=dtype) for it in (a, b))
    assert_equal(mx.np.bitwise_xor(mx.np.bitwise_not(x), y), ~a ^ b)
    for number in 3, -77, 300, 2**40 + 5:
        assert_equal(mx.np.bitwise_or(x, number), (a.astype("int64") | number).astype(dtype))


def test_booleans_are_inverted():
    assert_equal(mx.np.bitwise_not(mx.np.array([True, False], dtype="bool")), [False, True])


def test_gamma_functions_agree_with_their_float64_forms():
    sizes = [
        0,
        1e-40,
        1e-9,
        1,
        2,
        2.4570248,
        1.4616321,
        34.5,
        35.1,
        41.5,
        1e7,
        3e38,
        np.inf,
        np.nan,
    ]
    x = np.concatenate([sizes, np.linspace(0, 12, 3001)]).astype("float32")
    x = np.concatenate([x, -x])

    def results(dtype):
        data = array(x.astype(dtype))
        data.attach_grad()
        with mx.autograd.record():
            y = nd.gammaln(data)
        y.backward()
        # Just below zero, the digamma function of float64 loses the argument's digits.
        return y.asnumpy(), nd.gamma(data).asnumpy(), data.grad.asnumpy()[(x >= 0) | (x < -1e-3)]

    for got, wanted in zip(results("float32"), results("float64")):
        with np.errstate(over="ignore"):
            np.testing.assert_allclose(got, wanted.astype("float32"), 1.3e-7, 2e-45)
    assert_equal(nd.gamma(nd.arange(1, 14)), [math.factorial(n) for n in range(13)])


@pytest.mark.parametrize("dtype", ["float32", "float16", "int8"])
@pytest.mark.parametrize("width", [5, 16, 3001])
def test_rows_are_written_backwards(width, dtype):
    x, target = whole(9, width, dtype=dtype), nd.zeros((9, width + 2), dtype=dtype)
    target[:, -2:0:-1] = array(x)
    assert_equal(target, np.pad(x[:, ::-1], [(0, 0), (1, 1)]))


def test_tiling_many_axes():
    x = whole(*[1] * 15, 2, 3)
    assert_equal(nd.tile(array(x), reps=[2] * 17).reshape(-1), np.tile(x, [2] * 17).ravel())


@pytest.mark.parametrize(("threads", "isa"), [(7, "avx2"), (1, "portable")])
def test_other_processors(threads, isa):
    command = [sys.executable, "-m", "pytest", __file__, "-k", "not other_processors"]
    settings = {**os.environ, "OMP_NUM_THREADS": str(threads), "MXRS_CPU_ISA": isa}
    run = subprocess.run(command, env=settings, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout
