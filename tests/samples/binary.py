"""Arithmetic and comparisons: of equal shapes, with broadcasting, and with a scalar."""

from support.sample import (
    FLOATS,
    INF,
    NAN,
    NUMBERS,
    SIGNED,
    Sample,
    constant,
    index,
    positive,
    tied,
    uniform,
    values,
)

COMPARISONS = ["equal", "not_equal", "greater", "greater_equal", "lesser", "lesser_equal"]
PIECEWISE = ["maximum", "minimum", "logical_and", "logical_or", "logical_xor", *COMPARISONS]
BROADCASTS = [
    ((2, 3, 4), (2, 3, 4)),
    ((2, 1, 4), (1, 3, 1)),
    ((5,), (2, 3, 5)),
    ((3, 130), (1,)),
]
LEFT = values([0, 0, 1, -1, 2, NAN, 1, NAN, INF, INF, -INF, 3])
RIGHT = values([0, 1, 0, -1, 2, 1, NAN, NAN, INF, 1, INF, -INF])
DIVIDENDS = values([7, -7, 7, -7, 6, -6, 0, 5])
DIVISORS = values([3, 3, -3, -3, 3, 3, 2, 0])
BASES = values([0, 0, 2, -2, -2, -2, 1, 4, NAN])
EXPONENTS = values([0, 2, 0, 2, 3, 0.5, NAN, -0.5, 0])


def same_shape(name):
    return f"elemwise_{name}" if name in ("add", "sub", "mul", "div") else f"_{name}"


def both_forms(name, *inputs, **options):
    return [Sample(form, *inputs, **options) for form in (same_shape(name), f"broadcast_{name}")]


def with_arrays(name, draw, *edges):
    return [
        Sample(same_shape(name), draw(3, 37), draw(3, 37), dtypes=NUMBERS),
        Sample(f"broadcast_{name}", draw(4, 1, 3), draw(5, 3), dtypes=NUMBERS),
        *(Sample(f"broadcast_{name}", draw(*left), draw(*right)) for left, right in BROADCASTS),
        *both_forms(name, *edges),
    ]


def with_scalar(name, draw, edges, scalars):
    return [
        Sample(f"_{name}_scalar", draw(3, 37), scalar=2, dtypes=FLOATS + SIGNED),
        *(Sample(f"_{name}_scalar", edges, scalar=scalar) for scalar in scalars),
    ]


SAMPLES = [
    *(
        sample
        for name in ["add", "sub", "mul"]
        for sample in with_arrays(name, uniform, LEFT, RIGHT)
    ),
    *(sample for name in PIECEWISE for sample in with_arrays(name, tied, LEFT, RIGHT)),
    *with_arrays("div", positive, LEFT, RIGHT),
    *with_arrays("mod", positive, DIVIDENDS, DIVISORS),
    *with_arrays("power", positive, BASES, EXPONENTS),
    *with_arrays("hypot", positive, LEFT, RIGHT),
    *with_scalar("hypot", uniform, LEFT, [0, -1.5]),
    *(
        Sample(name, uniform(3, 5), positive(3, 5), dtypes=NUMBERS)
        for name in ["_scatter_elemwise_div", "_identity_with_attr_like_rhs"]
    ),
    Sample("_grad_add", uniform(3, 5), uniform(3, 5), dtypes=NUMBERS, gradient=False),
    *with_scalar("scatter_plus", uniform, LEFT, [-1.5]),
    *with_scalar("scatter_minus", uniform, LEFT, [-1.5]),
    *both_forms("mod", DIVIDENDS, DIVISORS, dtypes=SIGNED),
    *both_forms("div", values([7, -7, 7, -7]), values([2, 2, -2, -2]), dtypes=SIGNED),
    *both_forms("add", values([2**53 + 1, -(2**62)]), values([2, 1]), dtypes=("int64",)),
    *both_forms("mul", values([100, -100]), values([2, 3]), dtypes=("int8", "uint8")),
    Sample("broadcast_mul", uniform(2, 1, 3, 1, 2), uniform(1, 4, 3, 5, 1)),
    Sample("broadcast_add", uniform(8, 33, 257), uniform(33, 1), dtypes=("float32",)),
    Sample("broadcast_add", uniform(), uniform(2, 3), numpy=True),
    *(
        sample
        for name in ["plus", "minus", "rminus", "mul"]
        for sample in with_scalar(name, uniform, LEFT, [-1.5, 0])
    ),
    *(sample for name in PIECEWISE for sample in with_scalar(name, tied, LEFT, [0, 1])),
    *(
        sample
        for name in ["div", "rdiv"]
        for sample in with_scalar(name, positive, LEFT, [-0.5, 0])
    ),
    *with_scalar("mod", positive, DIVIDENDS, [3, -3, 0.75]),
    *with_scalar("rmod", positive, values([3, -3, 2, 0.75, 7]), [7, -7]),
    *with_scalar("power", positive, BASES, [0, 0.5, 2, 3, -1]),
    *with_scalar("rpower", positive, EXPONENTS, [0.5, 1]),
    Sample("_mul_scalar", uniform(7), scalar=2.5, dtypes=("int32",)),
    Sample("_mul_scalar", uniform(7), scalar=2.5, is_int=False, dtypes=("float32", "int32")),
    *(Sample("add_n", *[uniform(3, 5)] * count, dtypes=NUMBERS) for count in (1, 2, 5, 11)),
    Sample("where", constant(tied(4, 5)), uniform(4, 5), uniform(4, 5), dtypes=NUMBERS),
    Sample("where", index([1, 0, 2], "int32"), uniform(3, 2, 2), uniform(3, 2, 2)),
    Sample("where", LEFT, RIGHT, LEFT),
]
